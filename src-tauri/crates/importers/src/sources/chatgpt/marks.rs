//! ChatGPT's page draws names, links and citations from marks in a reply. A mark is U+E200, a kind
//! and fields that U+E202 parts, and U+E201.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::Value;

use crate::content::markdown_link;
use crate::json::{self, ChatJson};

/// What the marks that a message repeats may add to it, beyond four times its length.
const REPEATED_BYTES: usize = 16 << 10;

/// `text` as Markdown, with what each mark showed in its place.
pub fn spell_out(text: &str, metadata: &Value) -> String {
    static MARK: LazyLock<Regex> = LazyLock::new(|| {
        let pattern =
            "\u{E200}([^\u{E200}\u{E201}]*)\u{E201}|[\u{E200}-\u{E204}]|【[^【】]*†[^【】]*】";
        Regex::new(pattern).expect("the pattern is valid")
    });
    let references = metadata["content_references"].items().iter();
    let references = references.map(|it| (it["matched_text"].text(), it));
    let references: HashMap<_, _> =
        citations(text, metadata).into_iter().chain(references).collect();
    let shown = |mark: &Captures| {
        let reference = references.get(&mark[0]).copied().unwrap_or(&Value::Null);
        match mark.get(1) {
            Some(inside) => shown_for(inside.as_str(), reference),
            // The older form of a citation can be read as it is.
            None if mark[0].starts_with('【') => sources(reference).unwrap_or(mark[0].to_owned()),
            None => String::new(),
        }
    };
    // One mark may stand for much, and be repeated without end.
    let (mut known, mut left) = (HashMap::<_, String>::new(), REPEATED_BYTES + 4 * text.len());
    let shown_within_limit = |mark: &Captures| match known.get(&mark[0]) {
        None => known.entry(mark[0].to_owned()).or_insert(shown(mark)).clone(),
        Some(words) if words.len() <= left => {
            left -= words.len();
            words.clone()
        }
        Some(_) => String::new(),
    };
    MARK.replace_all(text, shown_within_limit).into_owned()
}

/// Older replies give the place of each citation, in characters, and the page that it names.
fn citations<'a>(text: &'a str, metadata: &'a Value) -> Vec<(&'a str, &'a Value)> {
    const MAX_MARK_BYTES: usize = 200;
    let citations = metadata["citations"].items();
    let starts = text.char_indices().map(|(at, _)| at).chain([text.len()]);
    let starts: Vec<_> = starts.take_while(|_| !citations.is_empty()).collect();
    let byte = |place: &Value| starts.get(usize::try_from(place.as_u64()?).ok()?).copied();
    let mark = |citation: &'a Value| {
        let mark = text.get(byte(&citation["start_ix"])?..byte(&citation["end_ix"])?)?;
        (mark.len() <= MAX_MARK_BYTES).then_some((mark, &citation["metadata"]))
    };
    citations.iter().filter_map(mark).collect()
}

/// `text` as digests count it.
pub fn without_marks(text: &str) -> String {
    static MARKS: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new("\u{E200}[^\u{E201}]*\u{E201}|[\u{E200}-\u{E204}]")
            .expect("the pattern is valid")
    });
    MARKS.replace_all(text, "").into_owned()
}

/// `reference` is what the message's metadata says of the mark, if anything.
fn shown_for(inside: &str, reference: &Value) -> String {
    let mut fields = inside.split('\u{E202}');
    let (kind, fields) = (fields.next().unwrap_or_default(), fields.collect::<Vec<_>>());
    let alt = reference["alt"].name().map(|alt| without_marks(&alt));
    if kind.ends_with("cite") {
        return alt.or_else(|| sources(reference)).unwrap_or_default();
    }
    let is_address = |field: &&str| field.starts_with("http://") || field.starts_with("https://");
    let words = fields.iter().copied().filter(|field| !is_address(field) && !is_result_id(field));
    let label = words.flat_map(words_in).collect::<Vec<_>>().join(", ");
    let own_address = fields.iter().copied().find(is_address);
    let address = own_address.or(addresses(reference).next().map(|(_, address)| address));
    let link = |address| markdown_link(if label.is_empty() { address } else { &label }, address);
    match alt {
        Some(alt) if own_address.is_none() && (kind != "url" || alt.contains("](")) => alt,
        _ => address.and_then(link).unwrap_or(label),
    }
}

/// Such as `turn0search3`, or a list of those.
fn is_result_id(field: &str) -> bool {
    field.strip_prefix("turn").is_some_and(|rest| rest.starts_with(|it: char| it.is_ascii_digit()))
}

/// A field is words, or JSON. A list names a thing: its kind, its name, and more.
fn words_in(field: &str) -> Vec<String> {
    fn gather(value: &Value) -> Vec<String> {
        let fields = value.as_object().into_iter().flatten();
        let words = fields.flat_map(|(key, value)| match key.as_str() {
            "content" | "title" | "name" if value.is_string() => vec![value.plain()],
            "selections" => value.items().iter().filter_map(|named| named[1].name()).collect(),
            _ => gather(value),
        });
        words.collect()
    }
    match json::parse(field) {
        Ok(Value::Array(named)) => named.get(1).and_then(ChatJson::name).into_iter().collect(),
        Ok(object @ Value::Object(_)) => gather(&object),
        _ => vec![field.to_owned()],
    }
}

/// The pages that a citation names, as links in brackets.
fn sources(reference: &Value) -> Option<String> {
    let link = |(title, address)| markdown_link(title, address);
    let links: Vec<_> = addresses(reference).filter_map(link).collect();
    (!links.is_empty()).then(|| format!("({})", links.join(", ")))
}

/// The title and the address of each page of a reference.
fn addresses(reference: &Value) -> impl Iterator<Item = (&str, &str)> {
    let pages = [reference, &reference["item"]].into_iter().chain(reference["items"].items());
    let mut pages = pages.filter(|page| page["url"].is_string()).peekable();
    let bare = if pages.peek().is_none() { reference["safe_urls"].items() } else { &[] };
    let pages = pages.map(|it| (it.any(&["title", "attribution", "url"]).text(), it["url"].text()));
    pages.chain(bare.iter().map(|address| (address.text(), address.text())))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn names_and_links_stay_in_their_sentences() {
        let marked = |text: &str| {
            text.replace('«', "\u{E200}").replace('»', "\u{E201}").replace('¦', "\u{E202}")
        };
        let page = json!({"title": "Tide [tables]", "url": "https://example.org/a(b)"});
        let metadata = json!({"content_references": [
            {"matched_text": marked("«url¦the tables¦turn0search1»"), "item": page},
            {"matched_text": marked("«cite¦turn0search1»"), "items": [page]},
            {"matched_text": marked("«cite¦turn0news2»"), "alt": "([News](https://example.org/n))"},
            {"matched_text": "【3†L1-L2】", "url": "https://example.org/old", "title": "Old"},
        ]});
        for (text, shown) in [
            (r#"At «entity¦["place", "青岛港", "port"]»."#, "At 青岛港."),
            (r#"«product_entity¦["turn0product1", "Tide Clock"]»"#, "Tide Clock"),
            (
                r#"«products¦{"selections": [["turn0product1", "Oar"], ["x", "Sail"]]}»"#,
                "Oar, Sail",
            ),
            (r#"«genui¦{"math_block": {"content": "h = a t"}}»"#, "h = a t"),
            ("«url¦the port¦https://example.org/»", "[the port](https://example.org/)"),
            ("«url¦the tables¦turn0search1»", "[the tables](https://example.org/a%28b%29)"),
            ("«video¦How tides work¦turn0search9»", "How tides work"),
            ("«cite¦turn0search1»", r"([Tide \[tables\]](https://example.org/a%28b%29))"),
            ("«cite¦turn0news2» «cite¦turn0search7»", "([News](https://example.org/n)) "),
            ("【3†L1-L2】【4†source】", "([Old](https://example.org/old))【4†source】"),
            ("Cut « short, but «cite¦turn0search7»whole", "Cut  short, but whole"),
        ] {
            assert_eq!(spell_out(&marked(text), &metadata), shown);
        }
    }

    #[test]
    fn an_older_citation_is_found_by_its_place() {
        let page = json!({"title": "Tides", "url": "https://example.org/"});
        let metadata = json!({"citations": [{"start_ix": 2, "end_ix": 7, "metadata": page}]});
        assert_eq!(spell_out("涨潮【1†a】", &metadata), "涨潮([Tides](https://example.org/))");
    }

    #[test]
    fn a_long_mark_is_not_repeated_without_end() {
        let (mark, alt) = ("\u{E200}cite\u{E201}", "word ".repeat(20_000));
        let metadata = json!({"content_references": [{"matched_text": mark, "alt": alt}]});
        assert_eq!(spell_out(&mark.repeat(1000), &metadata).trim(), alt.trim());
    }
}
