import { useEffect, useEffectEvent, useRef, useState } from "react";
import type { OutlineTurn } from "@/api/generated/OutlineTurn";
import { type PageRange, slide } from "./pageRange";

/** What must stay put while pages come, go and grow. WebKit anchors no scrolling by itself. */
type Anchor =
  | { kind: "end" }
  | { kind: "turn"; turn: number }
  | { kind: "element"; element: Element; top: number };

/** How many pixels from the bottom still count as the very end. */
const END_SLACK = 24;

/** Scrolls a transcript of any length through a few pages, from its end, following as it grows. */
export function usePagedScroll(pages: number) {
  const scroller = useRef<HTMLElement>(null);
  const content = useRef<HTMLDivElement>(null);
  const anchor = useRef<Anchor>({ kind: "end" });
  /** Tells this hook's own scrolling from the reader's. */
  const placedAt = useRef(0);
  const [range, setRange] = useState<PageRange>({ first: pages - 1, last: pages - 1 });
  const [turn, setTurn] = useState<number>();
  const [following, setFollowing] = useState(true);

  function hold(next: Anchor) {
    anchor.current = next;
    setFollowing(next.kind === "end");
  }

  function survey(view: HTMLElement) {
    const entry = anchor.current.kind === "end" ? entries(view).at(-1) : topEntry(view);
    if (entry) setTurn(Number(entry.dataset.turn));
    if (isLoading(view)) return;
    const [above, below] = [view.scrollTop, distanceToEnd(view)];
    const heights = [...view.querySelectorAll(".page")].map((page) => page.clientHeight);
    const next = slide(range, pages, { above, below, heights });
    if (next !== range) setRange(next);
  }

  function restore() {
    const view = scroller.current;
    if (!view) return;
    const held = anchor.current;
    if (held.kind === "end") view.scrollTop = view.scrollHeight;
    if (held.kind === "element" && held.element.isConnected) {
      view.scrollTop += held.element.getBoundingClientRect().top - held.top;
    }
    if (held.kind === "turn" && !isLoading(view)) {
      const element = entries(view).find(({ dataset }) => Number(dataset.turn) >= held.turn);
      const top = view.getBoundingClientRect().top + 16;
      anchor.current = element ? { kind: "element", element, top } : { kind: "end" };
      restore();
      return;
    }
    placedAt.current = view.scrollTop;
    survey(view);
  }

  function onScroll() {
    const view = scroller.current;
    if (!view || view.scrollTop === placedAt.current || anchor.current.kind === "turn") return;
    placedAt.current = view.scrollTop;
    const element = topEntry(view);
    if (range.last === pages - 1 && distanceToEnd(view) < END_SLACK) hold({ kind: "end" });
    else if (element) hold(at(element));
    survey(view);
  }

  function jump(to: Anchor, page: number) {
    hold(to);
    if (page >= range.first && page <= range.last) restore();
    else setRange({ first: page, last: page });
  }

  const onLayout = useEffectEvent(restore);
  // biome-ignore lint/correctness/useExhaustiveDependencies: observing afresh reports at once, which a new page needs
  useEffect(() => {
    if (!scroller.current || !content.current) return undefined;
    const sizes = new ResizeObserver(() => onLayout());
    const children = new MutationObserver(() => onLayout());
    sizes.observe(scroller.current);
    sizes.observe(content.current);
    children.observe(content.current, { childList: true, subtree: true });
    return () => {
      sizes.disconnect();
      children.disconnect();
    };
  }, [pages]);

  return {
    scroller,
    content,
    range,
    turn,
    following,
    onScroll,
    /** Keeps a fold that is being opened under the pointer, even at the end. */
    keepInPlace: (element: Element) => hold(at(element)),
    jumpToTurn: ({ turn, page }: OutlineTurn) => jump({ kind: "turn", turn }, page),
    jumpToEnd: () => jump({ kind: "end" }, pages - 1),
  };
}

function at(element: Element): Anchor {
  return { kind: "element", element, top: element.getBoundingClientRect().top };
}

function entries(view: HTMLElement): HTMLElement[] {
  return [...view.querySelectorAll<HTMLElement>("[data-turn]")];
}

function topEntry(view: HTMLElement): HTMLElement | undefined {
  const edge = view.getBoundingClientRect().top + 20;
  return entries(view).find((entry) => entry.getBoundingClientRect().bottom > edge);
}

function distanceToEnd(view: HTMLElement): number {
  return view.scrollHeight - view.clientHeight - view.scrollTop;
}

function isLoading(view: HTMLElement): boolean {
  return view.querySelector("[aria-busy]") !== null;
}
