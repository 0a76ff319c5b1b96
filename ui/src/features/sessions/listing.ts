import type { Session } from "@/api/generated/Session";
import type { Workspace } from "@/api/generated/Workspace";

export type Scope =
  { kind: "all" | "pinned" | "archived" | "ungrouped" } | { kind: "workspace"; path: string };

export const SORTS = ["updated", "created", "title", "folder", "size"] as const;
export type Sort = (typeof SORTS)[number];

export interface ListOptions {
  scope: Scope;
  filter: string;
  sort: Sort;
  reversed: boolean;
  showSubagents: boolean;
}

/** The rows of the list, in order. */
export function listSessions(
  { sessions, workspaces }: { sessions: Session[]; workspaces: Workspace[] },
  { scope, filter, sort, reversed, showSubagents }: ListOptions,
  language: string,
): Session[] {
  const words = fold(filter).split(/\s+/).filter(Boolean);
  const workspaceTitles = new Map(workspaces.map(({ path, title }) => [path, title]));
  const matches = ({ title, id, cwd, workspace }: Session) => {
    const text = fold([title, cwd, workspace && workspaceTitles.get(workspace)].join("\n"));
    return words.every((word) => text.includes(word) || matchesId(id, word));
  };
  const compare = comparer(sort, new Intl.Collator(language, { numeric: true }));
  const rows = sessions
    .filter((session) => isIn(session, scope, showSubagents))
    .filter((session) => words.length === 0 || matches(session))
    .sort((a, b) => compare(a, b) || b.updatedAt - a.updatedAt || (a.id < b.id ? -1 : 1));
  return reversed ? rows.reverse() : rows;
}

export function countIn(sessions: Session[], scope: Scope, showSubagents: boolean): number {
  return sessions.filter((session) => isIn(session, scope, showSubagents)).length;
}

export function sameScope(a: Scope, b: Scope): boolean {
  return a.kind === "workspace" && b.kind === "workspace" ? a.path === b.path : a.kind === b.kind;
}

function isIn(session: Session, scope: Scope, showSubagents: boolean): boolean {
  if (session.kind === "subagent" && !showSubagents) return false;
  switch (scope.kind) {
    case "all":
      return true;
    case "pinned":
      return session.pinned;
    case "archived":
      return session.archived;
    case "ungrouped":
      return session.workspace === null;
    case "workspace":
      return session.workspace === scope.path;
  }
}

/** Short words such as "add" turn up inside random ids, and "session" starts them all. */
function matchesId(id: string, word: string): boolean {
  const [bare, wanted] = [fold(id), word].map((text) => text.replace(/^session-/, ""));
  if (!bare || !wanted) return false;
  return wanted.length < 6 ? bare.startsWith(wanted) : bare.includes(wanted);
}

/** Also evens out the full-width letters that Chinese input methods type. */
function fold(text: string): string {
  return text.normalize("NFKC").toLowerCase();
}

function comparer(sort: Sort, collator: Intl.Collator): (a: Session, b: Session) => number {
  const blanksLast = (a: string | null, b: string | null) =>
    a === null || b === null ? Number(a === null) - Number(b === null) : collator.compare(a, b);
  switch (sort) {
    case "updated":
      return (a, b) => b.updatedAt - a.updatedAt;
    case "created":
      return (a, b) => b.createdAt - a.createdAt;
    case "title":
      return (a, b) => blanksLast(a.title, b.title);
    case "folder":
      return (a, b) => blanksLast(a.cwd, b.cwd);
    case "size":
      return (a, b) => b.bytes - a.bytes;
  }
}
