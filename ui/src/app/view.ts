import { create } from "zustand";
import { persist } from "zustand/middleware";
import type { NoteSource } from "@/api/generated/NoteSource";
import type { Selection as Sessions } from "@/api/generated/Selection";
import { type ListFilters, NO_LIST_FILTERS } from "@/features/sessions/listFilters";
import { type ListOptions, type Scope, SORTS } from "@/features/sessions/scope";
import { NO_SELECTION, type Selection } from "@/features/sessions/selection";

export type ScreenName =
  | "sessions"
  | "workspaces"
  | "import"
  | "notes"
  | "backups"
  | "sync"
  | "health"
  | "storage"
  | "usage"
  | "trash"
  | "history";

/** With no key, the start of the turn. */
export type MessagePlace = Omit<NoteSource, "title" | "key"> & { key?: string };

/** What the user is looking at in the open home. The selection's cursor is the session being read. */
interface View extends ListOptions {
  screen: ScreenName;
  selection: Selection;
  showDetails: boolean;
  showHarmless: boolean;
  /** The files whose chats the import screen lists. With none, it looks in the usual places. */
  brought: string[];
  notesOf: Sessions;
  /** Where the transcript is to go once that session is open. */
  wanted: MessagePlace | null;
}

const FIRST_VIEW: View = {
  screen: "sessions",
  scope: { kind: "all" },
  listFilters: NO_LIST_FILTERS,
  filter: "",
  sort: "updated",
  reversed: false,
  showSubagents: false,
  selection: NO_SELECTION,
  showDetails: false,
  showHarmless: false,
  brought: [],
  notesOf: { kind: "all" },
  wanted: null,
};

/** How the list is arranged outlasts the window, and is the same in every home. */
function arrangementOf({ sort, reversed, showSubagents }: Partial<View>) {
  return {
    sort: SORTS.find((known) => known === sort) ?? FIRST_VIEW.sort,
    reversed: reversed === true,
    showSubagents: showSubagents === true,
  };
}

export const useView = create(
  persist(() => FIRST_VIEW, {
    name: "list-arrangement",
    version: 1,
    partialize: arrangementOf,
    merge: (stored, view) => ({ ...view, ...arrangementOf(stored ?? {}) }),
  }),
);

/** The list then has what the sidebar counts. */
export function showScope(scope: Scope, tag: string | null = null) {
  useView.setState(({ selection }) => ({
    screen: "sessions",
    scope,
    listFilters: { ...NO_LIST_FILTERS, tag },
    selection: { ...NO_SELECTION, cursor: selection.cursor },
  }));
}

export function setListFilters(change: Partial<ListFilters>) {
  useView.setState(({ listFilters }) => ({ listFilters: { ...listFilters, ...change } }));
}

export function clearListFilters() {
  setListFilters(NO_LIST_FILTERS);
}

/** It stands where a conversation would. */
export function showOverview() {
  useView.setState({ screen: "sessions", selection: NO_SELECTION });
}

export function showScreen(screen: ScreenName) {
  useView.setState({ screen, brought: [] });
}

/** Follows a link. The session need not be in the list, so it is read without being selected. */
export function openSession(id: string) {
  useView.setState({ screen: "sessions", selection: { ...NO_SELECTION, anchor: id, cursor: id } });
}

export function openMessage(wanted: MessagePlace) {
  openSession(wanted.sessionId);
  useView.setState({ wanted });
}

export function showNotes(notesOf: Sessions) {
  useView.setState({ screen: "notes", notesOf });
}

export function resetView() {
  useView.setState((view) => ({ ...FIRST_VIEW, ...arrangementOf(view) }));
}
