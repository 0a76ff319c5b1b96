import { expect, test } from "vitest";
import type { DiscoveredChat } from "@/api/generated/DiscoveredChat";
import { matching, sourcesOf } from "./candidates";

const chats = [
  { id: "a", source: "codex", label: "Codex", title: "Tide tables", folder: "/port" },
  { id: "b", source: "aider", label: "Aider", title: null, folder: "/port/tides" },
  { id: "c", source: "aider", label: "Aider", title: "潮汐", folder: null },
] as DiscoveredChat[];

test("every word must be in the title, the folder or the tool's name", () => {
  const ids = (filter: string, source: string | null = null) =>
    matching(chats, filter, source).map(({ id }) => id);
  expect(ids("")).toEqual(["a", "b", "c"]);
  expect(ids(" TIDE  aider")).toEqual(["b"]);
  expect(ids("tide", "codex")).toEqual(["a"]);
  expect(ids("null")).toEqual([]);
});

test("the tool with the most chats comes first", () => {
  expect(sourcesOf(chats).map(({ label, count }) => [label, count])).toEqual([
    ["Aider", 2],
    ["Codex", 1],
  ]);
});
