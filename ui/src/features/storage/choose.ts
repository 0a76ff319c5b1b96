import type { Day } from "@/api/generated/Day";
import type { Session } from "@/api/generated/Session";

const DAY = 86_400_000;

export interface Criteria {
  /** At least this many days since the last message. */
  days: number;
  /** At least this large. */
  bytes: number;
  empty: boolean;
}

/**
 * Largest first. A subagent goes with its parent, a log that cannot be read is not empty, and that
 * of a session in the SQLite store tells neither its age nor its size.
 */
export function choose(sessions: Session[], { days, bytes, empty }: Criteria, now: number) {
  return withSubagentBytes(sessions)
    .filter((it) => it.kind !== "subagent" && !it.inStore && it.bytes >= bytes)
    .filter((it) => days === 0 || now - it.updatedAt >= days * DAY)
    .filter((it) => !empty || (it.turns === 0 && it.trouble === null))
    .sort((a, b) => b.bytes - a.bytes);
}

/** Each session's size with that of its subagents, and of theirs. */
function withSubagentBytes(sessions: Session[]): Session[] {
  const subagentsOf = new Map<string | null, Session[]>();
  for (const subagent of sessions.filter(({ kind }) => kind === "subagent")) {
    const siblings = subagentsOf.get(subagent.parent) ?? [];
    siblings.push(subagent);
    subagentsOf.set(subagent.parent, siblings);
  }
  return sessions.map((session) => {
    const family = new Set([session]);
    let bytes = 0;
    for (const member of family) {
      bytes += member.bytes;
      for (const subagent of subagentsOf.get(member.id) ?? []) family.add(subagent);
    }
    return { ...session, bytes };
  });
}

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
