import { expect, it } from "vitest";
import {
  everything,
  extended,
  NO_SELECTION,
  only,
  type RowOrder,
  step,
  toggled,
} from "./selection";

const orderOf = (...ids: string[]): RowOrder => ({
  count: ids.length,
  indexOf: async (id) => ids.indexOf(id),
  ids: async (first, last) => ids.slice(first, last + 1),
});
const order = orderOf("a", "b", "c", "d");

it("selects every row of the list, and leaves the cursor", async () => {
  const all = await everything(only("hidden"), order);
  expect([[...all.ids], all.cursor]).toEqual([["a", "b", "c", "d"], "hidden"]);
});

it("pivots a range on its anchor", async () => {
  const down = await extended(only("b"), "d", order);
  expect([...down.ids]).toEqual(["b", "c", "d"]);
  expect([...(await extended(down, "a", order)).ids]).toEqual(["a", "b"]);
});

it("starts afresh when the filter hides the anchor", async () => {
  expect(await extended(only("hidden"), "c", order)).toEqual(only("c"));
});

it("toggles one row and leaves the rest, hidden or not", () => {
  const both = toggled(only("hidden"), "c");
  expect([...both.ids]).toEqual(["hidden", "c"]);
  expect([...toggled(both, "c").ids]).toEqual(["hidden"]);
});

it("carries on from where a deleted row was", async () => {
  expect(await step(only("deleted"), 1, order, 2)).toBe("c");
  expect(await step(only("deleted"), -1, order, 2)).toBe("b");
});

it("steps no further than the ends", async () => {
  expect(await step(only("b"), 10, order)).toBe("d");
  expect(await step(only("b"), -Infinity, order)).toBe("a");
  expect(await step(NO_SELECTION, 1, order)).toBe("a");
  expect(await step(NO_SELECTION, Infinity, order)).toBe("d");
  expect(await step(NO_SELECTION, 1, orderOf())).toBeUndefined();
});
