import { createContext, type RefObject, useEffect } from "react";

/** The match that a transcript is to show. */
export interface Sought {
  pattern: RegExp;
  entry: string;
  page: number;
  /** Which of the matches in that entry. */
  nth: number;
}

/** Set within the entry that is sought, so that what would hide the match gives way. */
export const Revealed = createContext<Sought | null>(null);

/** Drydock's own labels, summaries that repeat what they fold, and the glyphs of formulas. */
const NOT_SAID = "summary, button, small, .mark, .typeset";

/** Colours the matches without touching the elements, which are React's. */
export function useHighlights(content: RefObject<HTMLElement | null>, sought: Sought | null) {
  useEffect(() => {
    const root = content.current;
    // WebKit before Safari 17.2 cannot, and shows only the bar beside the entry.
    if (!root || !sought || !("highlights" in CSS)) return undefined;
    const paint = () => {
      const all = new Highlight();
      for (const entry of root.querySelectorAll(".entry")) {
        for (const range of rangesIn(entry, sought.pattern)) all.add(range);
      }
      const range = locate(root, sought)?.range;
      const current = range ? new Highlight(range) : new Highlight();
      current.priority = 1;
      CSS.highlights.set("match", all).set("current-match", current);
    };
    paint();
    const changes = new MutationObserver(paint);
    changes.observe(root, { childList: true, characterData: true, subtree: true });
    return () => {
      changes.disconnect();
      CSS.highlights.clear();
    };
  }, [content, sought]);
}

/** The match may not show as it was written, as in the address of a link. Then it has no range. */
export function locate(root: Element, { entry, pattern, nth }: Sought) {
  const element = root.querySelector(`[data-entry="${CSS.escape(entry)}"]`);
  if (!element) return undefined;
  const ranges = rangesIn(element, pattern);
  return { element, range: ranges[nth] ?? ranges.at(-1) };
}

/** Scrolls the boxes within `entry`, such as long output, until they show `range`. */
export function scrollWithin(entry: Element, range: Range) {
  let box = range.startContainer.parentElement;
  for (; box && box !== entry; box = box.parentElement) {
    const [inner, outer] = [range.getBoundingClientRect(), box.getBoundingClientRect()];
    if (inner.top < outer.top || inner.bottom > outer.bottom) {
      box.scrollTop += inner.top - outer.top - outer.height / 2;
    }
    if (inner.left < outer.left || inner.right > outer.right) {
      box.scrollLeft += inner.left - outer.left - outer.width / 2;
    }
  }
}

/** A match may run through several nodes, as in highlighted code. */
function rangesIn(entry: Element, pattern: RegExp): Range[] {
  const walker = document.createTreeWalker(entry, NodeFilter.SHOW_TEXT);
  const pieces: { node: Node; start: number; end: number }[] = [];
  let text = "";
  for (let node = walker.nextNode(); node; node = walker.nextNode()) {
    if (node.parentElement?.closest(NOT_SAID)) continue;
    const start = text.length;
    text += node.nodeValue;
    pieces.push({ node, start, end: text.length });
  }
  let passed = 0;
  const point = (offset: number): [Node, number] => {
    while ((pieces[passed]?.end ?? offset) < offset) passed++;
    const piece = pieces[passed];
    return piece ? [piece.node, offset - piece.start] : [entry, 0];
  };
  return Array.from(text.matchAll(pattern), ({ index, 0: match }) => {
    const range = new Range();
    const [first, afterFirst] = point(index + 1);
    range.setStart(first, afterFirst - 1);
    range.setEnd(...point(index + match.length));
    return range;
  });
}
