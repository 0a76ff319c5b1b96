import type { Update } from "./generated/Update";
import { replaceRows } from "./list";
import { diagnosisQuery, LIST, LIVE, overviewQuery, queryClient, refreshLists } from "./queries";

/** DSH appends many times a second. A row shows that at once; its place and the counts follow. */
const PAUSE_MS = 2000;

let refreshedAt = -Infinity;
let timer: ReturnType<typeof setTimeout> | undefined;

/** Null if more than rows has changed. */
let changedIds: Set<string> | null = null;

/** The sessions that have changed since this was last asked. Null if anything may have. */
export function takeChangedIds(): string[] | null {
  const ids = changedIds && [...changedIds];
  changedIds = new Set();
  return ids;
}

export async function applyUpdate(update: Update) {
  if (update.kind === "everything") {
    // A fetch in flight may have read the home before this change.
    if (queryClient.isFetching(overviewQuery)) {
      await queryClient.prefetchQuery({ ...overviewQuery, staleTime: 0 });
    }
    return refreshHome();
  }
  for (const { id } of update.sessions) changedIds?.add(id);
  replaceRows(update.sessions);
  if (update.hasNewVerdict) {
    void queryClient.invalidateQueries({ queryKey: diagnosisQuery.queryKey });
  }
  // A fetch in flight may have read the list before this change, and would overwrite it.
  const wait = queryClient.isFetching({ queryKey: LIST }) > 0 ? 0 : PAUSE_MS;
  clearTimeout(timer);
  timer = setTimeout(refreshAfterPause, refreshedAt + wait - performance.now());
}

function refreshAfterPause() {
  refreshedAt = performance.now();
  void refreshLists();
}

/** The lists follow the overview, which has the core look at the home. */
export function refreshHome() {
  changedIds = null;
  return queryClient.invalidateQueries({ queryKey: LIVE });
}
