import { expect, it } from "vitest";
import { extended, NO_SELECTION, only, step, toggled } from "./selection";

const order = ["a", "b", "c", "d"];

it("pivots a range on its anchor", () => {
  const down = extended(only("b"), "d", order);
  expect([...down.ids]).toEqual(["b", "c", "d"]);
  expect([...extended(down, "a", order).ids]).toEqual(["a", "b"]);
});

it("starts afresh when the filter hides the anchor", () => {
  expect(extended(only("hidden"), "c", order)).toEqual(only("c"));
});

it("toggles one row and leaves the rest, hidden or not", () => {
  const both = toggled(only("hidden"), "c");
  expect([...both.ids]).toEqual(["hidden", "c"]);
  expect([...toggled(both, "c").ids]).toEqual(["hidden"]);
});

it("carries on from where a deleted row was", () => {
  expect(step(only("deleted"), 1, order, 2)).toBe("c");
  expect(step(only("deleted"), -1, order, 2)).toBe("b");
});

it("steps no further than the ends", () => {
  expect(step(only("b"), 10, order)).toBe("d");
  expect(step(only("b"), -Infinity, order)).toBe("a");
  expect(step(NO_SELECTION, 1, order)).toBe("a");
  expect(step(NO_SELECTION, Infinity, order)).toBe("d");
  expect(step(NO_SELECTION, 1, [])).toBeUndefined();
});
