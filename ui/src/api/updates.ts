import type { Session } from "./generated/Session";
import type { Update } from "./generated/Update";
import { diagnosisQuery, LIVE, overviewQuery, queryClient } from "./queries";
import { joinGrowth, updateRows } from "./rows";

/** Null if more than rows has changed. */
let changedIds: Set<string> | null = null;

/** The sessions that have changed since this was last asked. Null if anything may have. */
export function takeChangedIds(): string[] | null {
  const ids = changedIds && [...changedIds];
  changedIds = new Set();
  return ids;
}

export async function applyUpdate(update: Update) {
  // A fetch in flight may have read the home before this change, and would overwrite it.
  if (queryClient.isFetching(overviewQuery)) {
    await queryClient.prefetchQuery({ ...overviewQuery, staleTime: 0 });
  }
  if (update.kind === "everything") return refreshHome();
  for (const { id } of update.sessions) changedIds?.add(id);
  const sessions = queryClient.getQueryData(overviewQuery.queryKey)?.sessions ?? [];
  const changed = withKnown(update.sessions, sessions);
  if (!changed) return refreshHome();
  // DSH appends many times a second. Only a new verdict is worth calling the doctor for.
  if (changed.some(hasNewVerdict)) {
    void queryClient.invalidateQueries({ queryKey: diagnosisQuery.queryKey });
  }
  updateRows(changed, sessions.length);
}

export function refreshHome() {
  changedIds = null;
  joinGrowth();
  return queryClient.invalidateQueries({ queryKey: LIVE });
}

/** Each row after the one that is known of it. Null if one is new. */
function withKnown(rows: Session[], known: Session[]): [Session, Session][] | null {
  const wanted = new Map(rows.map((row) => [row.id, row]));
  const pairs: [Session, Session][] = [];
  for (const before of known) {
    const row = wanted.get(before.id);
    if (row) pairs.push([before, row]);
    if (pairs.length === wanted.size) return pairs;
  }
  return null;
}

function hasNewVerdict([before, { trouble, repairable }]: [Session, Session]): boolean {
  return before.trouble !== trouble || before.repairable !== repairable;
}
