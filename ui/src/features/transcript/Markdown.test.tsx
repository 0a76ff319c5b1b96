import { renderToStaticMarkup } from "react-dom/server";
import { expect, it } from "vitest";
import { Markdown } from "./Markdown";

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
