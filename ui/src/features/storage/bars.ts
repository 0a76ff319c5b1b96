import type { Day } from "@/api/generated/Day";

const DAY = 86_400_000;

export interface Bar {
  start: number;
  /** In days. */
  length: number;
  turns: number;
  tokens: number;
}

/** Up to the last day of use, in at least 30 and at most 90 bars of a day, a week or more. */
export function barsOf(days: Day[]): Bar[] {
  const numberOf = ({ date }: Day) => Date.parse(date) / DAY;
  const numbers = days.map(numberOf).filter(Number.isFinite);
  const [first, last] = [numbers[0], numbers.at(-1)];
  if (first === undefined || last === undefined) return [];
  const span = last - first + 1;
  const length = span <= 90 ? 1 : 7 * Math.ceil(span / 7 / 90);
  const count = Math.max(30, Math.ceil(span / length));
  const bars = Array.from({ length: count }, (_, at) => ({
    start: (last + 1 - (count - at) * length) * DAY,
    length,
    turns: 0,
    tokens: 0,
  }));
  for (const day of days) {
    const bar = bars[count - 1 - Math.floor((last - numberOf(day)) / length)];
    if (!bar) continue;
    bar.turns += day.turns;
    bar.tokens += day.tokens;
  }
  return bars;
}
