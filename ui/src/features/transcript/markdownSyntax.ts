import remarkBreaks from "remark-breaks";
import remarkCjkFriendly from "remark-cjk-friendly/parseOnly";
import remarkGfm from "remark-gfm";
import remarkParse from "remark-parse";
import { type PluggableList, unified } from "unified";
import { remarkFormulas } from "./formulaSyntax";
import { asWritten, remarkFixes } from "./markdownFixes";

export const PLUGINS: PluggableList = [
  // Only two tildes strike text out. One is a range, as in `10~20`, or a home folder.
  [remarkGfm, { singleTilde: false }],
  remarkCjkFriendly,
  remarkFormulas,
  remarkFixes,
  remarkBreaks,
];

interface SyntaxNode {
  type: string;
  value?: string;
  tagName?: string;
  properties?: object;
  position?: { start: { offset?: number } };
  children?: SyntaxNode[];
}

/** The text of the code block that starts at `offset` of `markdown`. */
export function codeAt(markdown: string, offset: number): string | undefined {
  const waiting: SyntaxNode[] = [unified().use(remarkParse).use(PLUGINS).parse(markdown)];
  for (let node = waiting.pop(); node; node = waiting.pop()) {
    if (node.type === "code" && node.position?.start.offset === offset) {
      return asWritten(node.value ?? "");
    }
    for (const child of node.children ?? []) waiting.push(child);
  }
  return undefined;
}

/** A step of rehype that makes a `data` element of each text that `isWanted`, outside code blocks. */
export function wrapTexts(isWanted: (text: string) => boolean) {
  return (root: SyntaxNode) => {
    const waiting = [root];
    for (let node = waiting.pop(); node; node = waiting.pop()) {
      if (node.value !== undefined && isWanted(node.value)) {
        const properties = { value: node.value };
        Object.assign(node, { type: "element", tagName: "data", properties, children: [] });
      } else if (node.tagName !== "pre") {
        for (const child of node.children ?? []) waiting.push(child);
      }
    }
  };
}
