// What models write, and Markdown would misread. The HTML export has the same rules, in
// `drydock-transfer/src/export/html/markdown_fixes.rs`.

import type { Root } from "mdast";
import { visit } from "unist-util-visit";

/** Ends a bare address, as any `<` does. It is taken out again once the text is parsed. */
const END_OF_URL = "<!--end-of-url-->";
const URL_AND_PUNCTUATION =
  /(<|\]\()?https?:\/\/[^\s<>\u3000-\u3003\u3008-\u301f，；：！？（）“”‘’…]+([\u3001-\u3003\u3008-\u301f，；：！？（）“”‘’…])?/g;

const FENCE = /^\s*(```|~~~)/;
const RULE_OF_TABLE = /^\|?(\s*:?-+:?\s*\|)+(\s*:?-+:?)?$/;
const CODE_OR_FORMULA = /`[^`]+`|\$[^\s$](?:[^$]*[^\s$])?\$|\\\(.+?\\\)/g;
const BARE_PIPE = /(?<!\\)\|/g;

/** The text to parse in the place of `markdown`, with `remarkFixes` among the plugins. */
export function prepared(markdown: string): string {
  return keepPipesInCells(markdown).replace(URL_AND_PUNCTUATION, (whole, opener, punctuation) =>
    punctuation && !opener ? whole.slice(0, -1) + END_OF_URL + punctuation : whole,
  );
}

/** A row with too many cells would lose the last, so the `|` in its code and formulas parts none. */
function keepPipesInCells(markdown: string): string {
  let [columns, isFenced] = [0, false];
  const lines = markdown.split("\n").map((line) => {
    if (FENCE.test(line)) isFenced = !isFenced;
    if (isFenced || !line.includes("|")) columns = 0;
    else if (RULE_OF_TABLE.test(line.trim())) columns = countCells(line);
    if (columns === 0 || countCells(line) <= columns) return line;
    return line.replace(CODE_OR_FORMULA, (span) =>
      span.replace(BARE_PIPE, span.startsWith("`") ? "\\|" : "\\vert{}"),
    );
  });
  return lines.join("\n");
}

function countCells(row: string): number {
  return row
    .trim()
    .replace(/^\||\|$/g, "")
    .split(BARE_PIPE).length;
}

/** Takes out what `prepared` added to a value. */
export function asWritten(value: string): string {
  return value.replaceAll(END_OF_URL, "");
}

export function remarkFixes() {
  return (root: Root, file: { toString(): string }) => {
    const source = String(file);
    visit(root, (node, index, parent) => {
      if ("value" in node) node.value = asWritten(node.value);
      if ("url" in node) node.url = asWritten(node.url);
      if (!parent || index === undefined) return;
      // A table's cell has no other way to break a line.
      if (node.type === "html" && /^<br\s*\/?>$/i.test(node.value)) {
        parent.children[index] = { type: "break" };
      }
      // Python's `__init__` is no emphasis.
      if (node.type === "strong") {
        const value = source.slice(node.position?.start.offset, node.position?.end.offset);
        if (/^__[a-z_]+__$/.test(value)) parent.children[index] = { type: "text", value };
      }
    });
  };
}
