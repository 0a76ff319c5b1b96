//! A reply's Markdown as HTML, read as the window reads it.

use comrak::nodes::{Node, NodeHtmlBlock, NodeMath, NodeValue};
use comrak::{Arena, Options};

use super::markdown_fixes::{END_OF_URL, as_written, prepared};
use super::{code_block, escape, formula};

/// Raw HTML shows as text, an image as a link, and a link that could start a program as its words.
pub fn render(markdown: &str) -> String {
    let (arena, options, source) = (Arena::new(), options(), prepared(markdown));
    let root = comrak::parse_document(&arena, &source, &options);
    let rewriter = NodeRewriter { arena: &arena, lines: source.lines().collect() };
    for node in root.descendants().collect::<Vec<_>>() {
        rewriter.rewrite(node);
    }
    let mut html = String::new();
    comrak::format_html(root, &options, &mut html).expect("a string takes any text");
    html
}

fn options() -> Options<'static> {
    let mut options = Options::default();
    let extension = &mut options.extension;
    extension.autolink = true;
    extension.cjk_friendly_emphasis = true;
    extension.footnotes = true;
    extension.math_dollars = true;
    extension.math_dollars_block = true;
    extension.math_latex = true;
    extension.math_latex_block = true;
    extension.strikethrough = true;
    extension.table = true;
    extension.tasklist = true;
    options.render.hardbreaks = true;
    // `NodeRewriter` replaces all the HTML that was parsed, so what is left is its own.
    options.render.r#unsafe = true;
    options
}

struct NodeRewriter<'a> {
    arena: &'a Arena<'a>,
    lines: Vec<&'a str>,
}

impl<'a> NodeRewriter<'a> {
    fn rewrite(&self, node: Node<'a>) {
        let value = node.data().value.clone();
        let rewritten = match value {
            NodeValue::HtmlInline(html) if html == END_OF_URL => text(String::new()),
            // A table's cell has no other way to break a line.
            NodeValue::HtmlInline(html) if is_line_break(&html) => {
                NodeValue::HtmlInline("<br>".to_owned())
            }
            NodeValue::HtmlInline(html) => text(as_written(&html)),
            NodeValue::HtmlBlock(block) => {
                html_block(format!("<p>{}</p>", escape(&as_written(&block.literal))))
            }
            NodeValue::Link(mut link) | NodeValue::Image(mut link) => {
                link.url = as_written(&link.url);
                if !["https://", "http://", "mailto:"].iter().any(|it| link.url.starts_with(it)) {
                    return self.replace_by_children(node, "");
                }
                NodeValue::Link(link)
            }
            NodeValue::Code(mut code) => {
                code.literal = as_written(&code.literal);
                NodeValue::Code(code)
            }
            NodeValue::CodeBlock(block) => {
                let code = as_written(&block.literal);
                html_block(match block.info.split([' ', ',']).next().unwrap_or_default() {
                    "math" => formula::render(&code, true),
                    language => code_block(language, &escape(&code)),
                })
            }
            NodeValue::Math(math) => inline_formula(node, &math),
            NodeValue::MathBlock(block) => {
                html_block(formula::render(&as_written(&block.literal), true))
            }
            NodeValue::Table(_) => {
                node.insert_before(self.new_node(html_block("<div class=\"table\">".to_owned())));
                return node.insert_after(self.new_node(html_block("</div>".to_owned())));
            }
            // One tilde is a range, as in `10~20`, or a home folder.
            NodeValue::Strikethrough(_) if width_of_mark(node) == Some(1) => {
                return self.replace_by_children(node, "~");
            }
            NodeValue::Strong(_) if self.is_python_name(node) => {
                return self.replace_by_children(node, "__");
            }
            _ => return,
        };
        node.data_mut().value = rewritten;
    }

    fn new_node(&self, value: NodeValue) -> Node<'a> {
        self.arena.alloc(value.into())
    }

    /// `mark` is written on both sides of them.
    fn replace_by_children(&self, node: Node<'a>, mark: &str) {
        node.insert_before(self.new_node(text(mark.to_owned())));
        while let Some(child) = node.first_child() {
            node.insert_before(child);
        }
        node.data_mut().value = text(mark.to_owned());
    }

    /// Such as `__init__`, which is no emphasis.
    fn is_python_name(&self, node: Node) -> bool {
        let place = node.data().sourcepos;
        let line = self.lines.get(place.start.line.saturating_sub(1));
        let columns = place.start.column.saturating_sub(1)..place.end.column;
        line.and_then(|line| line.get(columns)).is_some_and(|written| {
            written.starts_with("__")
                && written.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'_')
        })
    }
}

/// Neither `$HOME/$USER` nor `\[1\]` is a formula.
fn inline_formula(node: Node, math: &NodeMath) -> NodeValue {
    let tex = as_written(&math.literal);
    let is_before_word = node.next_sibling().is_some_and(|next| {
        let starts_word = |text: &str| text.starts_with(|it: char| it.is_ascii_alphanumeric());
        matches!(&next.data().value, NodeValue::Text(text) if starts_word(text))
    });
    if !math.latex && !math.display_math && is_before_word {
        return text(format!("${tex}$"));
    }
    if math.latex && math.display_math && !tex.contains(['\\', '^', '_', '=', '+', '<', '>', '(']) {
        return text(format!("[{tex}]"));
    }
    NodeValue::HtmlInline(formula::render(&tex, math.display_math))
}

fn width_of_mark(node: Node) -> Option<usize> {
    let inner = node.first_child()?.data().sourcepos.start.column;
    inner.checked_sub(node.data().sourcepos.start.column)
}

fn is_line_break(html: &str) -> bool {
    matches!(html.replace([' ', '/'], "").to_ascii_lowercase().as_str(), "<br>")
}

fn text(text: String) -> NodeValue {
    NodeValue::Text(text.into())
}

fn html_block(html: String) -> NodeValue {
    let mut block = NodeHtmlBlock::default();
    block.literal = html + "\n";
    NodeValue::HtmlBlock(block)
}

#[cfg(test)]
mod tests {
    use super::render;

    #[test]
    fn a_reply_gets_formatting_and_web_links_and_nothing_else() {
        assert_eq!(
            render("*a* <b onclick=x> [c](javascript:x) ![d](https://example.com/d)"),
            "<p><em>a</em> &lt;b onclick=x&gt; c <a href=\"https://example.com/d\">d</a></p>\n"
        );
        for markdown in ["<script>\nx", "```\"><script>\n<script>", "[<script>](x)", "$<script>$"] {
            assert!(!render(markdown).contains("<script"), "{markdown}");
        }
    }

    #[test]
    fn prose_reads_as_it_was_meant() {
        for (markdown, html) in [
            ("10~20 度，3~5 米，约 ~3~ 节，~~旧~~", "10~20 度，3~5 米，约 ~3~ 节，<del>旧</del>"),
            ("**注意：**这里 __init__", "<strong>注意：</strong>这里 __init__"),
            ("$5 and $10, $HOME/$USER", "$5 and $10, $HOME/$USER"),
            ("原价$5，现价$4。", "原价$5，现价$4。"),
            (r"See \[1\]", "See [1]"),
            ("one\ntwo", "one<br />\ntwo"),
            ("`https://example.com/c，`", "<code>https://example.com/c，</code>"),
            (
                "详见https://example.com/a，**然后**",
                "详见<a href=\"https://example.com/a\">https://example.com/a</a>，<strong>然后</strong>",
            ),
        ] {
            assert_eq!(render(markdown), format!("<p>{html}</p>\n"));
        }
    }

    #[test]
    fn formulas_are_drawn_in_every_notation() {
        let html = render("$a*b*c$ \\( h_1 \\)\n\n\\[\na\n=\nb\n\\]\n\n$$\n\\frac{1}{2}\n$$");
        assert_eq!(html.matches("<math>").count(), 2, "{html}");
        assert_eq!(html.matches("<math display=\"block\">").count(), 2, "{html}");
    }

    #[test]
    fn a_cell_keeps_its_pipes_and_breaks() {
        let html = render("| a | b | c |\n|-|-|-|\n| x<br>y | `p|q` | $|x|$ |");
        assert!(html.contains("<td>x<br>y</td>\n<td><code>p|q</code></td>\n<td><math>"), "{html}");
    }

    #[test]
    fn deep_nesting_is_no_harm() {
        assert!(render(&format!("{} deep", ">".repeat(20_000))).contains("deep"));
    }
}
