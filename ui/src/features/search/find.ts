import { create } from "zustand";
import type { Hit } from "@/api/generated/Hit";
import type { Match } from "@/api/generated/Match";
import type { SearchQuery } from "@/api/generated/SearchQuery";
import { KINDS, toQuery } from "./filters";

/** One of the matches in an entry of a transcript. */
export interface Place {
  entry: string;
  nth: number;
}

/** A search within the session that is being read. */
export interface Find {
  address: string;
  query: SearchQuery;
  /** Null for the first match. Each new object is a request to go there. */
  place: Place | null;
  /** The field is to take the keyboard. */
  wantsFocus: boolean;
}

export const useFind = create<{ find: Find | null }>(() => ({ find: null }));

export function changeFind(change: Partial<Find>) {
  useFind.setState(({ find }) => ({ find: find && { ...find, ...change } }));
}

export function stopFinding() {
  useFind.setState({ find: null });
}

/** Whatever a transcript shows can be found in it. */
export function inTranscript(text: string): SearchQuery {
  return { ...toQuery(text), kinds: KINDS };
}

export function startFinding(address: string) {
  const { find } = useFind.getState();
  const fresh = { address, query: inTranscript(""), place: null };
  useFind.setState({ find: { ...(find?.address === address ? find : fresh), wantsFocus: true } });
}

/** Has the transcript go to one of a hit's excerpts, once its session is open. */
export function findHit({ address, excerpts }: Hit, query: SearchQuery, excerpt = 0) {
  const entry = excerpts[excerpt]?.entry;
  if (entry === undefined) return stopFinding();
  useFind.setState({ find: { address, query, place: { entry, nth: 0 }, wantsFocus: false } });
}

/** Which of all the matches `place` is, counted from 0. The first, if it is none of them. */
export function positionOf(matches: Match[], place: Place | null): number {
  const index = matches.findIndex(({ entry }) => entry === place?.entry);
  const match = matches[index];
  if (!match || !place) return 0;
  return totalOf(matches.slice(0, index)) + Math.min(place.nth, match.count - 1);
}

/** Positions wrap around at both ends. */
export function placeAt(matches: Match[], position: number): (Match & Place) | null {
  const total = totalOf(matches);
  let nth = (position + total) % total;
  for (const match of matches) {
    if (nth < match.count) return { ...match, nth };
    nth -= match.count;
  }
  return null;
}

export function totalOf(matches: Match[]): number {
  return matches.reduce((sum, { count }) => sum + count, 0);
}

/** Marks as the core does: terms that touch, or have only a space between them, are one match. */
export function patternOf(terms: string[]): RegExp | null {
  const escaped = terms
    .toSorted((a, b) => b.length - a.length)
    .map((term) => term.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
  const any = `(?:${escaped.join("|")})`;
  return terms.length > 0 ? new RegExp(`${any}(?: ?${any})*`, "giu") : null;
}
