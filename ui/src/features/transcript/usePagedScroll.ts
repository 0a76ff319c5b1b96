import { useEffect, useEffectEvent, useRef, useState } from "react";
import type { OutlineTurn } from "@/api/generated/OutlineTurn";
import { type PageRange, slide } from "./pageRange";
import { keepReadingPlace, type ReadingPlace, readingPlace } from "./readingPlaces";
import { locate, type Sought, scrollWithin } from "./sought";

/** What must stay put while pages come, go and grow. WebKit anchors no scrolling by itself. */
type Anchor =
  | { kind: "end" }
  /** A place on a page that may have yet to load. */
  | { kind: "awaited"; page: number; find: (view: HTMLElement) => Anchor }
  | { kind: "element"; element: Element; top: number };

/** How many pixels from the bottom still count as the very end. */
const END_SLACK = 24;
const MATCH_MARGIN = 40;
const TURN_MARGIN = 16;

/**
 * Scrolls a transcript of any length through a few pages. It starts where the session was left, or
 * at its end, which it follows as it grows.
 */
export function usePagedScroll(session: string, pages: number) {
  const [start] = useState(() => startOf(readingPlace(session), pages));
  const scroller = useRef<HTMLElement>(null);
  const content = useRef<HTMLDivElement>(null);
  const anchor = useRef(start.anchor);
  /** Tells this hook's own scrolling from the reader's. */
  const placedAt = useRef(0);
  const [range, setRange] = useState<PageRange>({ first: start.page, last: start.page });
  const [turn, setTurn] = useState<number>();
  const [showsEnd, setShowsEnd] = useState(true);

  function isAtEnd(view: HTMLElement) {
    return range.last === pages - 1 && distanceToEnd(view) < END_SLACK;
  }

  function survey(view: HTMLElement) {
    const entry = anchor.current.kind === "end" ? entries(view).at(-1) : topEntry(view);
    if (entry) setTurn(Number(entry.dataset.turn));
    const isEnd = anchor.current.kind === "end" || isAtEnd(view);
    setShowsEnd(isEnd);
    if (isLoading(view)) return;
    keepReadingPlace(session, entry && !isEnd ? placeOf(view, entry) : undefined);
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
    if (held.kind === "awaited") {
      if (isLoading(view) || !view.querySelector(`[data-page="${held.page}"]`)) return;
      anchor.current = held.find(view);
      restore();
      return;
    }
    placedAt.current = view.scrollTop;
    survey(view);
  }

  function onScroll() {
    const view = scroller.current;
    if (!view || view.scrollTop === placedAt.current || anchor.current.kind === "awaited") return;
    placedAt.current = view.scrollTop;
    const element = topEntry(view);
    if (isAtEnd(view)) anchor.current = { kind: "end" };
    else if (element) anchor.current = at(element);
    survey(view);
  }

  function jump(to: Anchor, page: number) {
    anchor.current = to;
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
    showsEnd,
    onScroll,
    /** Keeps a fold that is being opened under the pointer, even at the end. */
    keepInPlace: (element: Element) => {
      anchor.current = at(element);
    },
    /** To its entry `key` instead, if that is loaded with it. */
    jumpToTurn: ({ turn, page }: OutlineTurn, key?: string) =>
      jump({ kind: "awaited", page, find: (view) => atTurn(view, turn, key) }, page),
    jumpToMatch: (sought: Sought) =>
      jump(
        { kind: "awaited", page: sought.page, find: (view) => atMatch(view, sought) },
        sought.page,
      ),
    jumpToStart: () => jump({ kind: "awaited", page: 0, find: atStart }, 0),
    jumpToEnd: () => jump({ kind: "end" }, pages - 1),
  };
}

function startOf(place: ReadingPlace | undefined, pages: number): { anchor: Anchor; page: number } {
  if (!place || place.page >= pages) return { anchor: { kind: "end" }, page: pages - 1 };
  const { page, turn, key, offset } = place;
  return {
    anchor: { kind: "awaited", page, find: (view) => atTurn(view, turn, key, offset) },
    page,
  };
}

function placeOf(view: HTMLElement, entry: HTMLElement): ReadingPlace {
  return {
    page: Number(entry.closest<HTMLElement>(".page")?.dataset.page),
    turn: Number(entry.dataset.turn),
    key: entry.dataset.entry ?? "",
    offset: Math.round(entry.getBoundingClientRect().top - view.getBoundingClientRect().top),
  };
}

function atStart(view: HTMLElement): Anchor {
  view.scrollTop = 0;
  return at(view.firstElementChild ?? view);
}

function at(element: Element): Anchor {
  return { kind: "element", element, top: element.getBoundingClientRect().top };
}

/** `offset` is that of the entry `key`. Without that entry, the turn starts at the top. */
function atTurn(view: HTMLElement, turn: number, key?: string, offset = TURN_MARGIN): Anchor {
  const from = entries(view).filter(({ dataset }) => Number(dataset.turn) >= turn);
  const named = from.find(({ dataset }) => dataset.entry === key);
  const element = named ?? from[0];
  const top = view.getBoundingClientRect().top + (named ? offset : TURN_MARGIN);
  return element ? { kind: "element", element, top } : { kind: "end" };
}

/** A match that is well in sight stays where it is. Any other goes a third of the way down. */
function atMatch(view: HTMLElement, sought: Sought): Anchor {
  const { element, range } = locate(view, sought) ?? {};
  if (!element) return { kind: "end" };
  if (range) scrollWithin(element, range);
  const frame = view.getBoundingClientRect();
  const depth = (range ?? element).getBoundingClientRect().top - frame.top;
  const isInSight = depth > MATCH_MARGIN && depth < frame.height - 2 * MATCH_MARGIN;
  const shift = isInSight ? 0 : frame.height / 3 - depth;
  return { kind: "element", element, top: element.getBoundingClientRect().top + shift };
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
