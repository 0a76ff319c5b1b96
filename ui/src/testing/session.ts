import type { Session } from "@/api/generated/Session";

export function session(id: string, fields: Partial<Session> = {}): Session {
  return {
    id,
    title: null,
    cwd: null,
    workspace: null,
    kind: "main",
    parent: null,
    format: 4,
    formatAge: "current",
    turns: 1,
    bytes: 100,
    images: 0,
    subagents: 0,
    createdAt: 0,
    updatedAt: 0,
    archived: false,
    pinned: false,
    imported: false,
    inStore: false,
    held: false,
    activity: null,
    pending: false,
    trouble: null,
    repairable: false,
    needsRepair: false,
    hasParent: false,
    maskedTitle: null,
    revision: "1",
    ...fields,
  };
}
