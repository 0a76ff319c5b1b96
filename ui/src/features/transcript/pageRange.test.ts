import { expect, it } from "vitest";
import { type PageRange, pageNumbers, slide } from "./pageRange";

const VIEW = 800;

/** Lets the range settle with the top of the view at `position` in the whole transcript. */
function settle(start: PageRange, position: number, pageHeight: number, pages: number): PageRange {
  let range = start;
  for (let round = 0; round < 200; round++) {
    const next = slide(range, pages, {
      above: position - range.first * pageHeight,
      below: (range.last + 1) * pageHeight - position - VIEW,
      heights: pageNumbers(range).map(() => pageHeight),
    });
    if (next === range) return range;
    range = next;
  }
  throw new Error("the range never settles");
}

it.each([40, 700, 5000])("holds a bounded height of %i px pages from end to start", (height) => {
  const pages = 300;
  let range = { first: pages - 1, last: pages - 1 };
  for (let position = pages * height - VIEW; position >= 0; position -= 200) {
    range = settle(range, position, height, pages);
    expect(range.first * height).toBeLessThanOrEqual(position);
    expect((range.last + 1) * height).toBeGreaterThanOrEqual(position + VIEW);
    expect(pageNumbers(range).length * height).toBeLessThan(4000 + 3 * height);
  }
  expect(range.first).toBe(0);
});

it("takes in a page that a live session has begun", () => {
  expect(settle({ first: 0, last: 1 }, 10_000 - VIEW, 5000, 3)).toEqual({ first: 1, last: 2 });
});
