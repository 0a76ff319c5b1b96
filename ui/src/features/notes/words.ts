import type { NoteKind } from "@/api/generated/NoteKind";
import type { Translation } from "@/i18n/en";

const en = {
  title: "Notes",
  lead: "A heuristic suggests decisions, conventions and snippets. Keep those that are right.",
  search: "Search the notes",
  of: "Notes of",
  show: "Show",
  all: "All",
  kept: "Kept",
  isKept: "kept",
  kind: {
    convention: "convention",
    decision: "decision",
    snippet: "snippet",
  } satisfies Record<NoteKind, string>,
  source: "{{title}}, turn {{turn}}",
  text: "The note, in Markdown",
  unreadable: "Some kept notes are not shown. {{why}}",
  none: "No notes here",
  noneHint: "Sentences such as “We decided to…” or “Always…”, and blocks of code, are suggested.",
  keepFirst: "Keep a note first.",
  copy: "Copy for AGENTS.md",
  copied: "Copied the kept notes as Markdown",
  save: "Save as Markdown…",
  saved: "Saved {{name}}",
};

const zh: Translation<typeof en> = {
  title: "笔记",
  lead: "按启发式规则挑出决定、约定和代码片段。请保留其中正确的。",
  search: "搜索笔记",
  of: "笔记范围",
  show: "显示",
  all: "全部",
  kept: "已保留",
  isKept: "已保留",
  kind: { convention: "约定", decision: "决定", snippet: "代码片段" },
  source: "{{title}}，第 {{turn}} 轮",
  text: "笔记内容（Markdown）",
  unreadable: "有些已保留的笔记无法显示。{{why}}",
  none: "这里没有笔记",
  noneHint: "“我们决定……”“一律……”之类的句子和代码块会作为建议出现。",
  keepFirst: "请先保留一条笔记。",
  copy: "复制，用于 AGENTS.md",
  copied: "已将保留的笔记复制为 Markdown",
  save: "另存为 Markdown…",
  saved: "已保存 {{name}}",
};

export const noteWords = { en, zh };
