import { expect, test } from "vitest";
import { session } from "@/testing/session";
import { barsOf, choose } from "./choose";

test("sessions are chosen by age, size and emptiness together", () => {
  const now = Date.UTC(2026, 11, 31);
  const old = Date.UTC(2026, 0, 1);
  const all = [
    session("small", { bytes: 10, updatedAt: old, turns: 0 }),
    session("large", { bytes: 900, updatedAt: old, turns: 3 }),
    session("fresh", { bytes: 500, updatedAt: now, turns: 3 }),
    session("broken", { bytes: 20, updatedAt: old, turns: 0, trouble: "will-not-open" }),
    session("helper", { bytes: 999, updatedAt: old, kind: "subagent" }),
  ];
  const ids = (criteria: object) =>
    choose(all, { days: 0, bytes: 0, empty: false, ...criteria }, now).map(({ id }) => id);
  expect(ids({ bytes: 100 })).toEqual(["large", "fresh"]);
  expect(ids({ days: 30, bytes: 100 })).toEqual(["large"]);
  expect(ids({ empty: true })).toEqual(["small"]);
});

test("a session's size includes that of its subagents, but not of its forks", () => {
  const all = [
    session("parent", { bytes: 1 }),
    session("helper", { bytes: 20, kind: "subagent", parent: "parent" }),
    session("helper's helper", { bytes: 300, kind: "subagent", parent: "helper" }),
    session("fork", { bytes: 50, kind: "fork", parent: "parent" }),
  ];
  const chosen = choose(all, { days: 0, bytes: 40, empty: false }, 0);
  expect(chosen.map(({ id, bytes }) => `${id} ${bytes}`)).toEqual(["parent 321", "fork 50"]);
});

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
