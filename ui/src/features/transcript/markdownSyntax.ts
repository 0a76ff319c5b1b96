import remarkGfm from "remark-gfm";
import remarkParse from "remark-parse";
import { type PluggableList, unified } from "unified";

/** Only two tildes strike text out. One is a range, as in `10~20`, or a home folder. */
export const PLUGINS: PluggableList = [[remarkGfm, { singleTilde: false }]];

interface SyntaxNode {
  type: string;
  value?: string;
  position?: { start: { offset?: number } };
  children?: SyntaxNode[];
}

/** The text of the code block that starts at `offset` of `markdown`. */
export function codeAt(markdown: string, offset: number): string | undefined {
  const waiting: SyntaxNode[] = [unified().use(remarkParse).use(PLUGINS).parse(markdown)];
  for (let node = waiting.pop(); node; node = waiting.pop()) {
    if (node.type === "code" && node.position?.start.offset === offset) return node.value;
    for (const child of node.children ?? []) waiting.push(child);
  }
  return undefined;
}
