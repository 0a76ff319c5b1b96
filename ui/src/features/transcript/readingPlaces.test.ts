import { afterEach, beforeEach, expect, it, vi } from "vitest";

const PLACE = { page: 3, turn: 40, key: "812.0", offset: -25 };
let stored: string | null = null;

beforeEach(() => {
  vi.useFakeTimers();
  stored = null;
  vi.stubGlobal("localStorage", {
    getItem: () => stored,
    setItem: (_: string, value: string) => {
      stored = value;
    },
  });
});
afterEach(() => vi.useRealTimers());

function start() {
  vi.runAllTimers();
  vi.resetModules();
  return import("./readingPlaces");
}

it("keeps the places of the last 200 sessions for the next start, until one is read to its end", async () => {
  const first = await start();
  for (let number = 0; number <= 201; number++) first.keepReadingPlace(`s${number}`, PLACE);
  first.keepReadingPlace("s201", undefined);
  const { readingPlace } = await start();
  expect(["s0", "s1", "s201"].map(readingPlace)).toEqual([undefined, PLACE, undefined]);
});

it.each(["{", "7", '[["s", null]]', '[["s", {"page": -1}]]'])("passes over %s", async (text) => {
  stored = text;
  expect((await start()).readingPlace("s")).toBeUndefined();
});
