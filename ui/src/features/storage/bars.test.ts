import { expect, test } from "vitest";
import { barsOf } from "./bars";

test("bars lose no day, however long the time", () => {
  const day = (date: string) => ({ date, turns: 2, tokens: 10 });
  for (const [first, length] of [
    ["2026-12-20", 1],
    ["2026-01-01", 7],
    ["2020-01-01", 35],
  ] as const) {
    const bars = barsOf([day(first), day("2026-12-30"), day("2026-12-31")]);
    expect(bars.reduce((sum, { turns }) => sum + turns, 0)).toBe(6);
    expect([bars[0]?.length, bars.length <= 90]).toEqual([length, true]);
  }
  expect(barsOf([])).toEqual([]);
});
