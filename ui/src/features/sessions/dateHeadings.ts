import { useState } from "react";
import type { Rows } from "./useRows";

export type DateGroup = "today" | "yesterday" | "thisMonth" | "earlier";
/** The index of the first row of each group. */
export type GroupStarts = Partial<Record<DateGroup, number>>;

export function groupOf(time: number, now: number): DateGroup {
  const today = new Date(now);
  const startOfDay = (day: number) =>
    new Date(today.getFullYear(), today.getMonth(), day).getTime();
  if (time >= startOfDay(today.getDate())) return "today";
  if (time >= startOfDay(today.getDate() - 1)) return "yesterday";
  return time >= startOfDay(1) ? "thisMonth" : "earlier";
}

/** `held` has the groups of the rows from `offset` on. Beyond those, what was `known` stays. */
export function findStarts(known: GroupStarts, held: DateGroup[], offset: number): GroupStarts {
  const first = offset === 0 ? 0 : offset + 1;
  const starts: GroupStarts = {};
  for (const group of ["today", "yesterday", "thisMonth", "earlier"] as const) {
    const [found, earlier] = [offset + held.indexOf(group), known[group]];
    if (held.includes(group) && found >= first) starts[group] = found;
    else if (earlier !== undefined && (earlier < first || earlier >= offset + held.length)) {
      starts[group] = earlier;
    }
  }
  return starts;
}

/** They come with the rows, so that no row moves afterwards, and stay when those scroll away. */
export function useGroupStarts({ query, page }: Rows, now: number): GroupStarts {
  const [known, setKnown] = useState<GroupStarts>({});
  const isByDate = query?.sort === "updated" && !query.filter;
  const held = page.nesting.map(({ familyTime }) => groupOf(familyTime, now));
  const starts = isByDate ? findStarts(known, held, page.offset) : {};
  if (JSON.stringify(starts) === JSON.stringify(known)) return known;
  setKnown(starts);
  return starts;
}

export function groupStartingAt(starts: GroupStarts, index: number): DateGroup | undefined {
  return (Object.keys(starts) as DateGroup[]).find((group) => starts[group] === index);
}
