import { expect, it } from "vitest";
import type { TranscriptEntry } from "@/api/generated/TranscriptEntry";
import { i18n } from "@/i18n";
import { rowsOfPages } from "./useLoadedPages";
import { describeWork } from "./WorkingsLine";
import { type Row, rowsOf } from "./workings";

const at = (key: string, turn: number, seconds = 0) => ({
  key,
  turn,
  time: seconds * 1000,
  hidden: false,
  attachments: [],
});

function say(kind: "user" | "assistant", text: string, turn = 1, seconds = 0): TranscriptEntry {
  return { ...at(text.slice(0, 20), turn, seconds), kind, text };
}

function tool(name: string, subject: string, failed = false): TranscriptEntry {
  const diffs = name === "edit" ? [{ path: subject, lines: [] }] : [];
  const call = { name, subject, arguments: "", output: "", failed, diffs };
  return { ...at(`${name} ${subject}`, 1), ...call, kind: "tool" };
}

function context(turn: number): TranscriptEntry {
  return { ...at("context", turn), kind: "context", source: "system-prompt", text: "" };
}

/** What shows while every fold is closed. */
function closed(rows: Row[] = []): string[] {
  const shown = rows.filter(({ isFolded }) => !isFolded);
  return shown.map(({ entry, work }) => (work ? describeWork(work) : entry.key));
}

const TURN = [
  context(0),
  say("user", "Why?"),
  say("assistant", "I will look."),
  tool("read", "a.py"),
  tool("read", "b.py"),
  tool("read", "a.py"),
  tool("bash", "pytest"),
  say("assistant", "It floors."),
  tool("edit", "a.py"),
  say("assistant", "Fixed.", 1, 14),
];

it("shows a turn as its prompt, one line, and the answer with its edits", async () => {
  const line = "Worked for 14 s · read 2 files · ran 1 command";
  expect(closed(rowsOf(TURN))).toEqual(["Why?", line, "It floors.", "edit a.py", "Fixed."]);
  await i18n.changeLanguage("zh-CN");
  expect(closed(rowsOf(TURN))[1]).toBe("用时 14 秒 · 读取 2 个文件 · 运行 1 条命令");
});

it("loses no entry, and puts context from before the prompt under the line", () => {
  const keys = rowsOf(TURN).map(({ entry, work }) => (work ? "line" : entry.key));
  expect(keys).toEqual(["Why?", "line", "context", ...TURN.slice(2).map(({ key }) => key)]);
});

it("has one line for a turn that spans pages", () => {
  const pages = new Map([
    [4, TURN.slice(4)],
    [3, TURN.slice(0, 4)],
  ]);
  const { rowsByPage } = rowsOfPages(pages);
  expect(closed(rowsByPage.get(3))).toEqual(closed(rowsOf(TURN)).slice(0, 2));
  expect(closed(rowsByPage.get(4))).toEqual(["It floors.", "edit a.py", "Fixed."]);
});

it("keeps a long reply in sight, and the last words of a turn that is still going", () => {
  const long = say("assistant", "A whole report. ".repeat(40));
  const entries = [
    long,
    tool("edit", "a.py"),
    say("assistant", "Testing."),
    tool("bash", "x", true),
  ];
  expect(closed(rowsOf(entries))).toEqual([
    "Worked · changed 1 file · ran 1 command · 1 failed",
    long.key,
    "Testing.",
  ]);
});

it("gives each turn, and each prompt that interrupts one, a line of its own", () => {
  const entries = [
    say("user", "One"),
    tool("grep", "tide"),
    say("user", "Stop"),
    tool("read", "a.py"),
    say("assistant", "Done.", 1, 125),
    context(2),
    say("user", "Two", 2),
    say("user", "Three", 3),
    say("assistant", "Yes.", 3),
  ];
  expect(closed(rowsOf(entries))).toEqual([
    ...["One", "Worked · made 1 tool call", "Stop", "Worked for 2 min 5 s · read 1 file", "Done."],
    ...["Two", "Added context", "Three", "Yes."],
  ]);
});
