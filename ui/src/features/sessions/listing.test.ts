import { describe, expect, it } from "vitest";
import { session } from "@/testing/session";
import { type ListOptions, listSessions } from "./listing";

const home = {
  workspaces: [{ path: "/code/tide", title: "Harbour", missing: false }],
  sessions: [
    session("session-0add1234", {
      title: "Draft 10",
      updatedAt: 4,
      createdAt: 1,
      bytes: 5,
      cwd: "/code/tide",
      workspace: "/code/tide",
      pinned: true,
    }),
    session("session-b7777777", {
      title: "Draft 9",
      updatedAt: 3,
      createdAt: 3,
      bytes: 9,
      cwd: "/a",
      archived: true,
    }),
    session("session-c1111111", { title: "修复login错误", updatedAt: 2, createdAt: 2, bytes: 1 }),
    session("session-d2222222", { updatedAt: 1, createdAt: 4, bytes: 7 }),
    session("e3333333", { title: "Draft helper", kind: "subagent", updatedAt: 5 }),
  ],
};

/** The first character of each row's id. */
function list(options: Partial<ListOptions>): string {
  const defaults: ListOptions = {
    scope: { kind: "all" },
    filter: "",
    sort: "updated",
    reversed: false,
    showSubagents: false,
  };
  const rows = listSessions(home, { ...defaults, ...options }, "en");
  return rows.map(({ id }) => id.replace("session-", "").charAt(0)).join("");
}

describe("the list", () => {
  it("hides subagents until they are asked for", () => {
    expect(list({})).toBe("0bcd");
    expect(list({ showSubagents: true })).toBe("e0bcd");
  });

  it("keeps to its scope", () => {
    expect(list({ scope: { kind: "pinned" } })).toBe("0");
    expect(list({ scope: { kind: "archived" } })).toBe("b");
    expect(list({ scope: { kind: "ungrouped" } })).toBe("bcd");
    expect(list({ scope: { kind: "workspace", path: "/code/tide" } })).toBe("0");
  });

  it.each([
    ["draft", "0b"],
    ["DRAFT  harbour", "0"],
    ["/code", "0"],
    ["修复", "c"],
    ["ｌｏｇｉｎ错", "c"],
    ["b77", "b"],
    ["session-d2", "d"],
    ["dd1234", "0"],
    ["add", ""],
    ["session", ""],
    ["null", ""],
    [".*", ""],
  ])("filters by %s", (filter, rows) => {
    expect(list({ filter })).toBe(rows);
  });

  it("sorts numbers in titles by value, and blanks last", () => {
    expect(list({ sort: "title" })).toBe("b0cd");
    expect(list({ sort: "folder" })).toBe("b0cd");
    expect(list({ sort: "created" })).toBe("dbc0");
    expect(list({ sort: "size" })).toBe("bd0c");
    expect(list({ sort: "size", reversed: true })).toBe("c0db");
  });
});
