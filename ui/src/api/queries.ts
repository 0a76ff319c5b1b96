import { keepPreviousData, QueryClient, queryOptions } from "@tanstack/react-query";
import { create } from "zustand";
import type { Details } from "./generated/Details";
import type { Page } from "./generated/Page";
import type { Session } from "./generated/Session";
import { runJob } from "./jobs";
import { call } from "./shell";

/** Nothing goes stale with time: the watcher says when to fetch again. */
export const queryClient = new QueryClient({
  defaultOptions: {
    queries: { staleTime: Infinity, gcTime: 20_000, retry: false, networkMode: "always" },
  },
});

export const startupQuery = queryOptions({
  queryKey: ["startup"],
  queryFn: () => call("startup", {}),
});

export const knownHomesQuery = queryOptions({
  queryKey: ["known-homes"],
  queryFn: () => call("known_homes", {}),
  staleTime: 0,
});

/** The prefix of every key whose data belongs to the open home. */
export const HOME = ["home"] as const;
/** The prefix of those that any change to the home can spoil. */
export const LIVE = [...HOME, "live"] as const;
/** The prefix of those that read the core's list, which the overview and the watcher keep up to date. */
export const LIST = [...HOME, "list"] as const;

/** When the list last changed. */
export const useListChangedAt = create(() => 0);

export async function refreshLists() {
  useListChangedAt.setState(Date.now(), true);
  // A first fetch would otherwise go on, though it may have read the list before the change.
  await queryClient.cancelQueries({ queryKey: LIST });
  await queryClient.invalidateQueries({ queryKey: LIST });
}

export const overviewQuery = queryOptions({
  queryKey: [...LIVE, "overview"],
  queryFn: async () => {
    const overview = await runJob("scan", (job) => call("overview", { job }));
    await refreshLists();
    return overview;
  },
});

export const trashQuery = queryOptions({
  queryKey: [...LIVE, "trash"],
  queryFn: () => call("trash", {}),
});

export const unreachableTrashQuery = queryOptions({
  queryKey: [...LIVE, "unreachable-trash"],
  queryFn: () => call("unreachable_trash", {}),
});

export const historyQuery = queryOptions({
  queryKey: [...LIVE, "history"],
  queryFn: () => call("history", {}),
});

export const diagnosisQuery = queryOptions({
  queryKey: [...LIVE, "diagnosis"],
  queryFn: () => runJob("scan", (job) => call("quick_doctor", { job })),
});

/** It indexes first, and so can take a while. */
export const secretsQuery = queryOptions({
  queryKey: [...LIVE, "secrets"],
  queryFn: ({ signal }) => runJob("scan", (job) => call("secrets", { ids: [], job }), signal),
  gcTime: 0,
});

export function inspectionQuery({ id, revision }: Session) {
  return queryOptions({
    queryKey: [...LIVE, "inspection", id, revision],
    queryFn: () => call("inspect", { id }),
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
}

export function detailsQuery({ id, revision }: Session) {
  return queryOptions({
    queryKey: [...LIVE, "details", id, revision],
    queryFn: () => call("details", { id }),
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
}

/** What is selected shares its equal parts with the last revision's, so only new entries are drawn. */
const keepUnchangedEntries = (page: Page) => page;

export function pageQuery({ session, edition, pages }: Details, number: number) {
  const version = number === pages - 1 ? session.revision : "complete";
  return queryOptions({
    queryKey: [...HOME, "page", session.id, edition, number, version],
    queryFn: () => call("page", { id: session.id, number }),
    select: keepUnchangedEntries,
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
}

const OUTLINE_TURNS = 40;

/** The part of a session's outline that has `turn`, which counts from 1. */
export function outlineQuery({ session, edition }: Details, turn: number) {
  const first = turn - ((turn - 1) % OUTLINE_TURNS);
  const version = first + OUTLINE_TURNS > session.turns ? session.revision : "complete";
  return queryOptions({
    queryKey: [...HOME, "outline", session.id, edition, first, version],
    queryFn: () => call("outline", { id: session.id, first, count: OUTLINE_TURNS }),
    placeholderData: keepPreviousData,
  });
}
