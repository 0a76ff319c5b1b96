/** The pages that are in the document, both ends included. */
export interface PageRange {
  first: number;
  last: number;
}

/** In pixels: what is out of sight above and below, and the height of each page in the range. */
export interface Layout {
  above: number;
  below: number;
  heights: number[];
}

/** How many pixels before an end the next page is fetched. */
const LOOKAHEAD = 900;

/**
 * The range once the reader has come near one of its ends. It grows by a page there, and sheds
 * the pages at the other end that are too far off to be wanted straight back.
 */
export function slide(range: PageRange, pages: number, layout: Layout): PageRange {
  const { first, last } = range;
  const { above, below, heights } = layout;
  if (below < LOOKAHEAD && last < pages - 1) {
    return { first: first + spare(heights, above), last: last + 1 };
  }
  if (above < LOOKAHEAD && first > 0) {
    return { first: first - 1, last: last - spare(heights.toReversed(), below) };
  }
  return range;
}

function spare(outermostFirst: number[], hidden: number): number {
  let room = hidden - 2 * LOOKAHEAD;
  return outermostFirst.filter((height) => {
    room -= height;
    return room >= 0;
  }).length;
}

export function pageNumbers({ first, last }: PageRange): number[] {
  return Array.from({ length: last - first + 1 }, (_, offset) => first + offset);
}
