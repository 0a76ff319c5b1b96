import { expect, it } from "vitest";
import { keysBetween, roundUp } from "./axes";

it("has a bar for each day or month, also for those with no use", () => {
  expect(keysBetween("2028-02-28", "2028-03-01")).toEqual([
    "2028-02-28",
    "2028-02-29",
    "2028-03-01",
  ]);
  expect(keysBetween("2026-11", "2027-01")).toEqual(["2026-11", "2026-12", "2027-01"]);
  expect(keysBetween("1970-01-01", "2027-01-01")).toHaveLength(370);
});

it("ends the axis at a round number", () => {
  expect([0, 3.7, 40, 41, 870].map(roundUp)).toEqual([1, 4, 40, 60, 1000]);
});
