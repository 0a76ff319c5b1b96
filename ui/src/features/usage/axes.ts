const DAY = 86_400_000;
/** A log with a wrong clock could otherwise ask for decades of bars. */
const MOST_BARS = 370;

/** Every day, or every month, from `first` to `last`: the last 370 at most. */
export function keysBetween(first: string, last: string): string[] {
  const isMonth = first.length === "2026-12".length;
  const keys = [];
  let time = Date.parse(last);
  while (time >= Date.parse(first) && keys.length < MOST_BARS) {
    const key = new Date(time).toISOString().slice(0, first.length);
    keys.push(key);
    time = isMonth ? Date.parse(key) - DAY : time - DAY;
  }
  return keys.reverse();
}

/** The least round number that is no less than `amount`. Its half is round too. */
export function roundUp(amount: number): number {
  if (amount <= 0) return 1;
  const unit = 10 ** Math.floor(Math.log10(amount));
  return ([1, 2, 3, 4, 6, 8].find((step) => step * unit >= amount) ?? 10) * unit;
}
