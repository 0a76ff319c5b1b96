import { keepPreviousData, queryOptions, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import type { ListPage } from "./generated/ListPage";
import type { ListQuery } from "./generated/ListQuery";
import type { ListRange } from "./generated/ListRange";
import type { Session } from "./generated/Session";
import { LIST, queryClient } from "./queries";
import { call } from "./shell";

const PAGES = [...LIST, "page"] as const;
const WHOLE: ListRange = { offset: 0, limit: 2 ** 32 - 1 };
/** A list holds one range, which moves by a step at a time and reaches past the view on both sides. */
const STEP = 40;
const HELD_ROWS = 140;

export function byIds(ids: string[]): ListQuery {
  return { ids, subagents: true };
}

export async function fetchSessions(query: ListQuery): Promise<Session[]> {
  return (await call("list", { query, range: WHOLE })).sessions;
}

export function fetchIds(query: ListQuery, range = WHOLE): Promise<string[]> {
  return call("list_ids", { query, range });
}

export function listQuery(query: ListQuery, range: ListRange) {
  return queryOptions({
    queryKey: [...PAGES, query, range],
    queryFn: () => call("list", { query, range }),
    gcTime: 0,
  });
}

export function countsQuery(subagents: boolean) {
  return queryOptions({
    queryKey: [...LIST, "counts", subagents],
    queryFn: () => call("counts", { subagents }),
    placeholderData: keepPreviousData,
  });
}

export function summaryQuery(selection: ListQuery) {
  return queryOptions({
    queryKey: [...LIST, "summary", selection],
    queryFn: () => call("summarise", { selection }),
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
}

/** The rows of a list near those in view. `showFrom` says which row is the first in view. */
export function usePagedList(query: ListQuery, enabled = true) {
  const [offset, setOffset] = useState(0);
  const result = useQuery({
    ...listQuery(query, { offset, limit: HELD_ROWS }),
    enabled,
    // The last rows stand in until the next come, but not a whole list for a search, nor the reverse.
    placeholderData: (page, previous) => {
      const earlier = previous?.queryKey[PAGES.length];
      const wasFiltered = typeof earlier === "object" && "filter" in earlier && !!earlier.filter;
      return wasFiltered === !!query.filter ? page : undefined;
    },
  });
  const showFrom = (first: number) => setOffset(Math.max(0, Math.floor(first / STEP) - 1) * STEP);
  return { result, showFrom };
}

/** Undefined while it is being fetched, and null if the home has no such session. */
export function useSession(id: string | null): Session | null | undefined {
  const { data, isPending } = useQuery({
    ...listQuery(byIds(id === null ? [] : [id]), { offset: 0, limit: 1 }),
    enabled: id !== null,
    select: ({ sessions }) => sessions[0] ?? null,
    placeholderData: () => heldPageOf(id),
  });
  if (id === null) return null;
  return isPending ? undefined : (data ?? null);
}

/** A session that is opened from a list is there at once. */
function heldPageOf(id: string | null): ListPage | undefined {
  const pages = queryClient.getQueriesData<ListPage>({ queryKey: PAGES });
  const session = pages.flatMap(([, page]) => page?.sessions ?? []).find((it) => it.id === id);
  return session && { sessions: [session], nesting: [], offset: 0, total: 1 };
}

/** Puts rows that have changed in the place of those that are held, until their lists are fetched again. */
export function replaceRows(rows: Session[]) {
  const byId = new Map(rows.map((row) => [row.id, row]));
  for (const [key, page] of queryClient.getQueriesData<ListPage>({ queryKey: PAGES })) {
    const query = key[PAGES.length];
    // The rows of such a list have other sizes.
    const isOfStorage = typeof query === "object" && query !== null && "storage" in query;
    if (!isOfStorage && page?.sessions.some(({ id }) => byId.has(id))) {
      const sessions = page.sessions.map((row) => byId.get(row.id) ?? row);
      queryClient.setQueryData(key, { ...page, sessions });
    }
  }
}
