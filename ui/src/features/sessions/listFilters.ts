import type { Inclusion } from "@/api/generated/Inclusion";
import type { ListQuery } from "@/api/generated/ListQuery";
import type { SessionState } from "@/api/generated/SessionState";
import { type Period, startOf } from "@/features/search/filters";

/** What narrows the list with no search. Only the tag narrows a search too. */
export interface ListFilters {
  archived: Inclusion;
  period: Exclude<Period, "custom">;
  tag: string | null;
  state: SessionState | null;
  /** In bytes, with its subagents. */
  largerThan: number | null;
  empty: boolean;
  /** The end of the path of a file. */
  changed: string | null;
}

export const NO_LIST_FILTERS: ListFilters = {
  archived: "with",
  period: "any",
  tag: null,
  state: null,
  largerThan: null,
  empty: false,
  changed: null,
};

export function isNarrowed(filters: ListFilters): boolean {
  return JSON.stringify(filters) !== JSON.stringify(NO_LIST_FILTERS);
}

export function toListQuery(filters: ListFilters, now = new Date()): ListQuery {
  const { archived, period, tag, state, largerThan, empty, changed } = filters;
  return {
    tag,
    state,
    changed,
    since: startOf(period, now),
    ...(archived !== "with" && { archived }),
    ...((largerThan !== null || empty) && { storage: { largerThan, empty, olderThanDays: null } }),
  };
}
