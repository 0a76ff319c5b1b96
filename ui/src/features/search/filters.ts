import { create } from "zustand";
import type { Inclusion } from "@/api/generated/Inclusion";
import type { SearchQuery } from "@/api/generated/SearchQuery";
import type { TextKind } from "@/api/generated/TextKind";
import type { Scope } from "@/features/sessions/scope";

export const KINDS: TextKind[] = [
  "title",
  "prompt",
  "reply",
  "reasoning",
  "tool-input",
  "tool-output",
  "context",
];

export const PERIODS = ["any", "today", "week", "month", "year", "custom"] as const;
export type Period = (typeof PERIODS)[number];

const DAYS = { today: 1, week: 7, month: 30, year: 365 };

export interface Filters {
  kinds: TextKind[];
  period: Period;
  /** The days of a custom period, as YYYY-MM-DD. Either may be empty. */
  from: string;
  until: string;
  archived: Inclusion;
  trash: Inclusion;
}

export const NO_FILTERS: Filters = {
  kinds: [],
  period: "any",
  from: "",
  until: "",
  archived: "with",
  trash: "without",
};

export const useFilters = create<Filters>(() => NO_FILTERS);

export function toQuery(
  text: string,
  filters = NO_FILTERS,
  scope: Scope = { kind: "all" },
  now = new Date(),
): SearchQuery {
  const { kinds, period, from, until, archived, trash } = filters;
  const isCustom = period === "custom";
  return {
    text,
    kinds,
    since: isCustom ? midnight(new Date(`${from}T00:00`), 0) : startOf(period, now),
    before: isCustom ? midnight(new Date(`${until}T00:00`), 1) : null,
    workspace: scope.kind === "workspace" ? scope.path : null,
    ungrouped: scope.kind === "ungrouped",
    pinned: scope.kind === "pinned",
    tag: null,
    archived: scope.kind === "archived" ? "only" : archived,
    trash,
    limit: null,
  };
}

export function startOf(period: Exclude<Period, "custom">, now: Date): number | null {
  return period === "any" ? null : midnight(now, 1 - DAYS[period]);
}

/** The start of the local day that is `days` after `day`; null if that is no date. */
function midnight(day: Date, days: number): number | null {
  const time = new Date(day.getFullYear(), day.getMonth(), day.getDate() + days).getTime();
  return Number.isNaN(time) ? null : time;
}
