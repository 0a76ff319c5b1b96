import type { Session } from "./generated/Session";
import type { Update } from "./generated/Update";
import { diagnosisQuery, LIVE, overviewQuery, queryClient } from "./queries";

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
  const known = queryClient.getQueryData(overviewQuery.queryKey)?.sessions ?? [];
  // DSH appends many times a second. Only a new verdict is worth calling the doctor for.
  if (update.sessions.some((session) => hasNewVerdict(session, known))) {
    void queryClient.invalidateQueries({ queryKey: diagnosisQuery.queryKey });
  }
  queryClient.setQueryData(
    overviewQuery.queryKey,
    (overview) => overview && { ...overview, sessions: merge(overview.sessions, update.sessions) },
  );
}

export function refreshHome() {
  changedIds = null;
  return queryClient.invalidateQueries({ queryKey: LIVE });
}

function hasNewVerdict({ id, trouble, repairable }: Session, known: Session[]): boolean {
  const before = known.find((session) => session.id === id);
  return before?.trouble !== trouble || before.repairable !== repairable;
}

function merge(sessions: Session[], changed: Session[]): Session[] {
  return [...new Map([...sessions, ...changed].map((session) => [session.id, session])).values()];
}
