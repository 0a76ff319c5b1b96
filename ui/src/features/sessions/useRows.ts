import { useMemo, useState } from "react";
import { useTranslation } from "react-i18next";
import type { Hit } from "@/api/generated/Hit";
import type { ListQuery } from "@/api/generated/ListQuery";
import type { RowNesting } from "@/api/generated/RowNesting";
import type { Session } from "@/api/generated/Session";
import { fetchIds, usePagedList } from "@/api/list";
import { call } from "@/api/shell";
import { NO_FILTERS, toQuery, useFilters } from "@/features/search/filters";
import { useFound } from "@/features/search/queries";
import { toListQuery } from "./listFilters";
import type { ListOptions } from "./scope";
import type { RowOrder } from "./selection";

const FIRST_LIMIT = 100;

/** A row of the list. A hit in the trash has no session; a match by folder or id has no hit. */
export type Row =
  | { id: string; session: Session; hit?: Hit; depth?: number }
  | { id: string; session?: undefined; hit: Hit; depth?: undefined };

/** The hits of a search, and then a list of which only the part near the view is held. */
export interface Rows extends RowOrder {
  hits: Row[];
  /** Of the part after the hits. Null if there is none. */
  query: ListQuery | null;
  /** The part of that which is held. */
  page: { nesting: RowNesting[]; offset: number };
  at: (index: number) => Row | undefined;
  /** The index of a row that is held, or else -1. */
  heldIndexOf: (id: string | null) => number;
  showFrom: (index: number) => void;
}

export function useRows(options: ListOptions) {
  const { scope, listFilters, filter, sort, reversed, showSubagents } = options;
  const { tag } = listFilters;
  const { i18n } = useTranslation();
  const isSearch = filter.trim() !== "";
  const filters = useFilters((filters) => (isSearch ? filters : NO_FILTERS));
  const search = useMemo(
    () => ({ ...toQuery(filter, filters, scope), tag }),
    [filter, filters, scope, tag],
  );
  const [raised, setRaised] = useState({ search, limit: FIRST_LIMIT });
  const limit = raised.search === search ? raised.limit : FIRST_LIMIT;
  const found = useFound({ ...search, limit });
  const hits = useMemo(() => hitRows(found.data?.hits, found.data?.sessions), [found.data]);

  // Titles, folders and ids say nothing of kinds and times, and the list has no trash.
  const { kinds, since, before, trash, workspace, ungrouped, pinned, archived } = search;
  const hasList = kinds.length === 0 && since === null && before === null && trash !== "only";
  const query: ListQuery = {
    workspace,
    ungrouped,
    pinned,
    archived,
    ...(isSearch ? { tag } : toListQuery(listFilters)),
    sort,
    reversed,
    nested: sort === "updated" && !isSearch,
    filter: filter.trim(),
    subagents: showSubagents,
    except: hits.map(({ id }) => id),
    language: i18n.language === "zh" ? "zh" : "en",
  };
  const isSearching = isSearch && (found.isPending || found.isPlaceholderData);
  const { result: listed, showFrom } = usePagedList(query, hasList && !isSearching);
  const { sessions = [], nesting = [], offset = 0, total = 0 } = (hasList && listed.data) || {};

  const held = new Map(hits.map((row, index) => [index, row]));
  for (const [index, session] of sessions.entries()) {
    // The rows of the last search stand in for a moment, and one of them may be a hit now.
    if (query.except?.includes(session.id)) continue;
    held.set(hits.length + offset + index, {
      id: session.id,
      session,
      depth: nesting[index]?.depth,
    });
  }
  const heldIndexOf = (id: string | null) => [...held].find(([, row]) => row.id === id)?.[0] ?? -1;
  const isCurrent = !listed.isPlaceholderData;

  const rows: Rows = {
    count: hits.length + total,
    hits,
    query: hasList ? query : null,
    page: { nesting, offset },
    at: (index) => held.get(index),
    heldIndexOf,
    showFrom: (index) => showFrom(index - hits.length),
    async indexOf(id) {
      if (!hasList || (isCurrent && heldIndexOf(id) >= 0)) return heldIndexOf(id);
      if (query.except?.includes(id)) return heldIndexOf(id);
      const position = await call("list_position", { query, id });
      return position === null ? -1 : hits.length + position;
    },
    async ids(first, last) {
      const only = first === last && isCurrent && held.get(first);
      if (only) return [only.id];
      const ofHits = hits.slice(first, last + 1).map(({ id }) => id);
      const offset = Math.max(0, first - hits.length);
      const limit = last + 1 - hits.length - offset;
      if (!hasList || limit <= 0) return ofHits;
      return [...ofHits, ...(await fetchIds(query, { offset, limit }))];
    },
  };
  const isPending = isSearch ? !found.data || (hasList && listed.isPending) : listed.isPending;
  const showMore = () => setRaised({ search, limit: limit * 4 });
  return { isSearch, isPending, search, found, listed, rows, showMore };
}

function hitRows(hits: Hit[] = [], sessions: Session[] = []): Row[] {
  const byId = new Map(sessions.map((session) => [session.id, session]));
  return hits.flatMap((hit): Row[] => {
    const session = byId.get(hit.address);
    if (session) return [{ id: hit.address, session, hit }];
    return hit.trashEntry === null ? [] : [{ id: hit.address, hit }];
  });
}
