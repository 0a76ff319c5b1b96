import { keepPreviousData, queryOptions, useQuery } from "@tanstack/react-query";
import { useEffect } from "react";
import { create } from "zustand";
import type { SearchQuery } from "@/api/generated/SearchQuery";
import { cancelJob, runJob } from "@/api/jobs";
import { byIds, fetchSessions } from "@/api/list";
import { LIVE, queryClient, useListChangedAt } from "@/api/queries";
import { call, isFailure } from "@/api/shell";
import { takeChangedIds } from "@/api/updates";
import { learnSecrets } from "@/features/secrets/homeSecrets";

const SEARCH = [...LIVE, "search"] as const;
/** How often results are fetched again while the index grows. */
const REFRESH_MS = 500;

export const useIndexing = create<{ job: number | null; error: unknown; hasRun: boolean }>(() => ({
  hasRun: false,
  job: null,
  error: null,
}));

/** Sessions that wait to be indexed, or the whole home. */
let due: Set<string> | "all" = new Set();

export function updateIndex() {
  due = "all";
  return indexWhatIsDue();
}

/** Looks only at the sessions that DSH has written to, if nothing else has happened. */
export function indexChanges() {
  const ids = takeChangedIds();
  due = ids && due !== "all" ? new Set([...due, ...ids]) : "all";
  return indexWhatIsDue();
}

/** Runs in the background. What falls due meanwhile is done afterwards. */
async function indexWhatIsDue() {
  if (useIndexing.getState().job !== null) return;
  while (due === "all" || due.size > 0) {
    const ids = due === "all" ? null : [...due];
    due = new Set();
    try {
      await runJob("scan", (job) => {
        useIndexing.setState({ job, error: null });
        return ids ? call("index_sessions", { ids, job }) : call("index", { job });
      });
      await learnSecrets(ids ?? []);
    } catch (error) {
      if (!isFailure(error, "cancelled")) useIndexing.setState({ error });
    }
    refreshResults();
  }
  useIndexing.setState({ job: null, hasRun: true });
}

export function stopIndexing() {
  due = new Set();
  useIndexing.setState({ hasRun: false });
  const { job } = useIndexing.getState();
  if (job !== null) cancelJob(job);
}

export function refreshResults() {
  void queryClient.invalidateQueries({ queryKey: SEARCH });
}

/** Searches what is indexed, and has the rest indexed. No data while the text is blank. */
export function useFound(query: SearchQuery) {
  const isIndexing = useIndexing(({ job }) => job !== null);
  const enabled = query.text.trim() !== "";
  const found = useQuery({
    queryKey: [...SEARCH, query],
    queryFn: async ({ signal }) => {
      const results = await runJob("scan", (job) => call("search", { query, job }), signal);
      const sessions = await fetchSessions(byIds(results.hits.map(({ address }) => address)));
      return { ...results, sessions };
    },
    enabled,
    placeholderData: enabled ? keepPreviousData : undefined,
    refetchInterval: isIndexing && REFRESH_MS,
    gcTime: 0,
  });
  const isBehind = Boolean(found.data?.unindexed);
  const changedAt = useListChangedAt((time) => (isBehind ? time : 0));
  useEffect(() => {
    if (changedAt) void updateIndex();
  }, [changedAt]);
  return found;
}

export function matchesQuery(id: string, revision: string, query: SearchQuery) {
  return queryOptions({
    queryKey: [...LIVE, "matches", id, revision, query],
    queryFn: ({ signal }) => runJob("scan", (job) => call("matches", { id, query, job }), signal),
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
}
