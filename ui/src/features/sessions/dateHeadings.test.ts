import { expect, it } from "vitest";
import { findStarts, groupOf } from "./dateHeadings";

it("groups by the local day, also on the first of a month", () => {
  const at = (month: number, day: number, hour: number) =>
    new Date(2026, month, day, hour).getTime();
  const groups = (now: number, ...times: number[]) => times.map((time) => groupOf(time, now));
  expect(groups(at(2, 10, 9), at(2, 10, 0), at(2, 9, 23), at(2, 1, 0), at(1, 28, 23))).toEqual([
    "today",
    "yesterday",
    "thisMonth",
    "earlier",
  ]);
  expect(groups(at(2, 1, 9), at(1, 28, 1), at(1, 27, 1))).toEqual(["yesterday", "earlier"]);
});

it("keeps the headings that have scrolled away, and drops one that no longer holds", () => {
  const top = findStarts({}, ["today", "today", "earlier"], 0);
  expect(top).toEqual({ today: 0, earlier: 2 });
  expect(findStarts(top, ["earlier", "earlier"], 40)).toEqual(top);
  expect(findStarts(top, ["yesterday", "yesterday", "earlier"], 0)).toEqual({
    yesterday: 0,
    earlier: 2,
  });
  expect(findStarts({}, ["thisMonth", "earlier"], 40)).toEqual({ earlier: 41 });
});
