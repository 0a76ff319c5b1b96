import { expect, it } from "vitest";
import { NO_FILTERS, toQuery } from "./filters";
import { patternOf, placeAt, positionOf } from "./find";
import { inPaletteOrder } from "./paletteOrder";

it("steps through every match and wraps at both ends", () => {
  const matches = [
    { entry: "3.0", page: 0, count: 2 },
    { entry: "9.1", page: 4, count: 1 },
  ];
  const places = [-1, 0, 1, 2, 3].map((position) => placeAt(matches, position));
  const names = places.map((place) => `${place?.entry}/${place?.nth}`);
  expect(names).toEqual(["9.1/0", "3.0/0", "3.0/1", "9.1/0", "3.0/0"]);
  expect(places.map((place) => positionOf(matches, place))).toEqual([2, 0, 1, 2, 0]);
  expect(positionOf(matches, { entry: "gone", nth: 5 })).toBe(0);
  expect(placeAt([], 0)).toBeNull();
});

it("takes terms as text, and joins neighbours as the core does", () => {
  const pattern = patternOf(["of", "rule", "él", "f(x).*", "潮"]) ?? /$^/;
  expect("The RULE of; Él rules; f(x).* fx 海潮".match(pattern)).toEqual([
    "RULE of",
    "Él rule",
    "f(x).*",
    "潮",
  ]);
});

it("counts periods in local days, both ends included", () => {
  const now = new Date(2026, 2, 3, 15);
  const range = (filters: Partial<typeof NO_FILTERS>) => {
    const { since, before } = toQuery("a", { ...NO_FILTERS, ...filters }, { kind: "all" }, now);
    return [since, before];
  };
  const day = (month: number, date: number) => new Date(2026, month - 1, date).getTime();
  expect(range({ period: "week" })).toEqual([day(2, 25), null]);
  expect(range({ period: "custom", until: "2026-01-31" })).toEqual([null, day(2, 1)]);
  expect(range({ period: "any", from: "2026-01-01" })).toEqual([null, null]);
});

it("never puts first in the palette a command that acts on something", () => {
  const first = (typed: string, option: { label: string; acts?: boolean }) =>
    inPaletteOrder(typed, { options: [{ label: "a result" }] }, [{ options: [option] }])[0]
      ?.options[0]?.label;
  expect(first("删除", { label: "删除", acts: true })).toBe("a result");
  expect(first("undo", { label: "Undo", acts: true })).toBe("a result");
  expect(first("sett", { label: "Settings" })).toBe("Settings");
  expect(first("", { label: "Settings" })).toBe("a result");
});
