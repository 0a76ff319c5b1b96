import type { Session } from "./generated/Session";
import type { Update } from "./generated/Update";
import { LIVE, overviewQuery, queryClient } from "./queries";

export async function applyUpdate(update: Update) {
  // A fetch in flight may have read the home before this change, and would overwrite it.
  if (queryClient.isFetching(overviewQuery)) {
    await queryClient.prefetchQuery({ ...overviewQuery, staleTime: 0 });
  }
  if (update.kind === "everything") return refreshHome();
  queryClient.setQueryData(
    overviewQuery.queryKey,
    (overview) => overview && { ...overview, sessions: merge(overview.sessions, update.sessions) },
  );
}

export function refreshHome() {
  return queryClient.invalidateQueries({ queryKey: LIVE });
}

function merge(sessions: Session[], changed: Session[]): Session[] {
  return [...new Map([...sessions, ...changed].map((session) => [session.id, session])).values()];
}
