import type { Sort } from "@/api/generated/Sort";
import type { ListFilters } from "./listFilters";

export type Scope =
  { kind: "all" | "pinned" | "archived" | "ungrouped" } | { kind: "workspace"; path: string };

export const SORTS: Sort[] = ["updated", "created", "title", "folder", "size"];

export interface ListOptions {
  scope: Scope;
  listFilters: ListFilters;
  filter: string;
  sort: Sort;
  reversed: boolean;
  showSubagents: boolean;
}

export function sameScope(a: Scope, b: Scope): boolean {
  return a.kind === "workspace" && b.kind === "workspace" ? a.path === b.path : a.kind === b.kind;
}
