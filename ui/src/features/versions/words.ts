import type { Translation } from "@/i18n/en";

const en = {
  versions: {
    title: "Versions of {{what}}",
    lead: "Earlier states of this session, from undo copies and backups. Reading one changes nothing.",
    empty: "No earlier version",
    emptyHint: "Each backup keeps one, and so does each change that rewrites this session.",
    outOfReach: "{{path}} is out of reach, and may hold more versions.",
    backup: "Backup",
    before: "Before “{{action}}”",
    undoCopy: "Undo copy",
    restore: "Restore this version…",
    restoreTitle: "Restore the version of {{when}}",
    earlier: "See the earlier version",
  },
};

const zh: Translation<typeof en> = {
  versions: {
    title: "{{what}}的历史版本",
    lead: "这个会话以前的状态，来自撤销副本和备份。阅读不会改动任何内容。",
    empty: "没有更早的版本",
    emptyHint: "每次备份，以及每次改写这个会话的操作，都会留下一个版本。",
    outOfReach: "无法访问 {{path}}，其中可能还有更多版本。",
    backup: "备份",
    before: "“{{action}}”之前",
    undoCopy: "撤销副本",
    restore: "恢复这个版本…",
    restoreTitle: "恢复 {{when}} 的版本",
    earlier: "查看之前的版本",
  },
};

export const versionWords = { en, zh };

export const versionNotes = {
  en: {
    "version-in-place":
      "Nothing would be lost, so this version takes the place of {{session}}. Its present state becomes a version.",
    "version-as-copy": "{{session}} stays as it is, and this version becomes a new session.",
  },
  zh: {
    "version-in-place":
      "不会丢失任何内容，因此这个版本将替换{{session}}，当前状态会保留为一个版本。",
    "version-as-copy": "{{session}}保持不变，这个版本将成为一个新会话。",
  },
};
