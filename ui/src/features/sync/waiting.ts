import type { WaitingSession } from "@/api/generated/WaitingSession";

export interface WaitingGroup {
  first: WaitingSession;
  count: number;
}

/** Sessions that wait for one folder, or for one answer, make one row. */
export function groupWaiting(waiting: WaitingSession[]): WaitingGroup[] {
  const groups = new Map<string, WaitingGroup>();
  for (const session of waiting) {
    const key = JSON.stringify(session.failure);
    const { first, count } = groups.get(key) ?? { first: session, count: 0 };
    groups.set(key, { first, count: count + 1 });
  }
  return [...groups.values()];
}

/** Whether continuing the session here would make a conflict. */
export function isNewerElsewhere({ failure }: WaitingSession): boolean {
  return failure.code !== "no-place-here";
}
