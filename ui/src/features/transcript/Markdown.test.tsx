import type { ReactNode } from "react";
import { renderToStaticMarkup } from "react-dom/server";
import { prerender } from "react-dom/static";
import { expect, it, vi } from "vitest";
import { HidingSecrets } from "@/features/secrets/HiddenSecrets";
import { Markdown } from "./Markdown";
import { Revealed } from "./sought";

// KaTeX draws into a document, which these tests lack.
vi.mock("./Typeset", () => ({ default: ({ tex }: { tex: string }) => <i>{tex}</i> }));

const render = (text: string) => renderToStaticMarkup(<Markdown text={text} />);

it("shows HTML as text", () => {
  const html = render("Use <b onclick='x()'>Vec<u8></b>\n\n<script>x()</script>");
  expect(html).toContain("Vec&lt;u8&gt;");
  expect(html).toContain("&lt;script&gt;");
  expect(html).not.toMatch(/<(script|b)\b/);
});

it("turns a remote image into a link", () => {
  const html = render("![chart](https://example.com/a.png)");
  expect(html).not.toContain("<img");
  expect(html).toMatch(/<a href="https:\/\/example.com\/a.png"[^>]*>chart</);
});

it.each(["javascript:x()", "file:///tmp/a", "src/main.rs", "//example.com"])(
  "does not link to %s",
  (url) => {
    expect(render(`[here](${url})`)).toMatch(/<p><span[^>]*>here<\/span><\/p>/);
  },
);

it("renders tables and keeps code as written", () => {
  const html = render("| a |\n| - |\n| 1 |\n\n```\nif a < b:\n  **c**\n```");
  expect(html).toContain("<td>1</td>");
  expect(html).toContain("<pre>if a &lt; b:\n  **c**</pre>");
});

it("strikes out only between two tildes", () => {
  const html = render("10~20 度，水深 3~5 米，~~旧值~~");
  expect(html).toContain("<p>10~20 度，水深 3~5 米，<del>旧值</del></p>");
});

/** Once all that loads on demand has come. */
async function loaded(node: ReactNode): Promise<string> {
  const html = await new Response((await prerender(<div>{node}</div>)).prelude).text();
  return html.replace(/<!--.*?-->/g, "");
}

async function formulasIn(text: string): Promise<string[]> {
  const html = await loaded(<Markdown text={text} />);
  const found = html.matchAll(/<span class="formula( display)?"><i>(.*?)<\/i>/gs);
  return Array.from(found, ([, display, tex = ""]) => (display ? `[${tex.trim()}]` : tex.trim()));
}

it.each([
  [
    "$E = mc^2$, $a*b + c*d$ and $\\{x \\mid x_i\\}$",
    ["E = mc^2", "a*b + c*d", "\\{x \\mid x_i\\}"],
  ],
  ["设\\( h_1 \\)为潮高，$$a_1$$ 或 \\[b_1\\]", ["h_1", "[a_1]", "[b_1]"]],
  ["So:\n$$\na \\\\\n=\n- b\n$$\nnext", ["[a \\\\\n=\n- b]"]],
  ["> \\[\n> a\n> =\n> b\n> \\]，其中 $b$", ["[a\n=\nb]", "b"]],
  ["1. One\n   $$\n   x\n   $$\n2. $y$", ["[x]", "y"]],
  [
    "$$\\begin{aligned}\nx\n\\end{aligned}$$\n\n$y$",
    ["[\\begin{aligned}\nx\n\\end{aligned}]", "y"],
  ],
  ["It costs $5, so $x = \\$5$", ["x = \\$5"]],
  ["\\( never closed, \\(x\\) \\[a \\\\[2pt] b\\]", ["x", "[a \\\\[2pt] b]"]],
  ["```math\nx^2\n```", ["[x^2]"]],
  ["| a | b |\n|-|-|\n| $|x|$ | 1 |", ["\\vert{}x\\vert{}"]],
])("finds the formulas of %j", async (text, formulas) => {
  expect(await formulasIn(text)).toEqual(formulas);
});

it.each([
  ["$5 and $10", "$5 and $10"],
  ["原价$5，现价$4。", "原价$5，现价$4。"],
  ["$HOME/$USER", "$HOME/$USER"],
  ["See \\[1\\] and \\$x\\$", "See [1] and $x$"],
  ["`$x$`", "<code>$x$</code>"],
])("keeps %j as text", (text, shown) => {
  expect(render(text)).toContain(`<p>${shown}</p>`);
});

it("shows the source of a formula with a secret or the match in it, or that is too long", async () => {
  const sought = { pattern: /omega/g, entry: "1.0", page: 0, nth: 0 };
  const html = await loaded(
    <HidingSecrets values={["hunter_2_tide"]}>
      <Revealed value={sought}>
        <Markdown text={`$k=hunter_2_tide$ $\\omega$ $x$\n\n$$\n${"y+".repeat(3000)}\n$$`} />
      </Revealed>
    </HidingSecrets>,
  );
  expect(html).not.toMatch(/hunter|HiddenSecret/);
  expect(html).toContain("<code>$\\omega$</code>");
  expect(html.match(/<i>.*?<\/i>/gs)).toEqual(["<i>x</i>"]);
});

it("reads emphasis beside Chinese punctuation, and keeps Python's names", () => {
  expect(render("**注意：**这里是**“重点”**内容 __init__")).toContain(
    "<strong>注意：</strong>这里是<strong>“重点”</strong>内容 __init__",
  );
});

it("breaks lines, also in a cell, and keeps the pipes of a cell's code", () => {
  expect(render("one\ntwo")).toContain("one<br/>\ntwo");
  expect(render("| a | b |\n|-|-|\n| x<br>y | `p|q` |")).toContain(
    "<td>x<br/>\ny</td><td><code>p|q</code></td>",
  );
});

it("ends an address at Chinese punctuation, and leaves code as it is", () => {
  const html = render(
    "详见https://example.com/潮，**然后**看https://example.com/b。`https://example.com/c，`",
  );
  const links = Array.from(html.matchAll(/<a [^>]*>(.*?)<\/a>/g), ([, text]) => text);
  expect(links).toEqual(["https://example.com/潮", "https://example.com/b"]);
  expect(html).toContain("</a>，<strong>然后</strong>");
  expect(html).toContain("<code>https://example.com/c，</code>");
});

it("shows the source of what is nested too deeply", () => {
  expect(render(`${">".repeat(5000)} deep`)).not.toContain("<blockquote");
});
