import type { BlockedReason } from "@/api/generated/BlockedReason";
import type { FileUse } from "@/api/generated/FileUse";
import type { Relation } from "@/api/generated/Relation";
import type { Translation } from "@/i18n/en";

const en = {
  cleanup: {
    page: { general: "General", cleanup: "Exports and trash", link: "DSH and agents" },
    homes: "Homes that you have opened",
    forgetHome: "Take it off this list",
    exportMode: "Exports start with",
    exclusions: "Exclusions and size cap for project files",
    change: "Change…",
    trashDays: "Erase what is in the trash",
    undoDays: "Erase undo copies",
    after: "After {{count}} days",
    never: "Only when I ask",
    trashFolder: "Trash folder",
    inHome: "In the DSH home",
    erasedAfter: "What is here is erased after {{count}} days.",
    unreachable_one:
      "One entry is on a drive that is not there: {{folder}}. Plug it in, or give the entry up if the drive is lost.",
    unreachable_other:
      "{{count, number}} entries are on a drive that is not there: {{folder}}. Plug it in, or give them up if the drive is lost.",
    giveUp: "Give up…",
    eraseOld: "Erase old",
    noneSoOld: "Nothing is that old.",
    olderThan: "Older than",
    any: "Any age",
    days: "{{count}} days",
    undoLead:
      "A change keeps what it replaces. For a compacted session, that copy may be the only one with the full text.",
    read: "Read",
    files_one: "{{count, number}} file",
    files_other: "{{count, number}} files",
  },
  related: {
    lead: "Going by the tool calls that succeeded. What a shell command did is not known.",
    deleteTitle: "Move to the trash",
    deleteLead: "Tick the project files that are to go too. Restoring puts them back.",
    none: "No tool call names a file.",
    call: "{{tool}} in turn {{turn}}",
    others: "Also touched by {{what}}",
    touch: {
      read: "only read",
      presented: "presented",
      changed: "changed",
      created: "created",
    } satisfies Record<FileUse, string>,
    hindrance: {
      outside: "Outside the workspace",
      gone: "No longer there",
      "not-a-file": "Not a regular file",
    } satisfies Record<BlockedReason, string>,
  },
  traces: {
    later_one: "One fork, mention or backup also holds this text. You can erase it next.",
    later_other:
      "{{count}} forks, mentions or backups also hold this text. You can erase them next.",
    title: "These still hold its text",
    lead: "Drydock cannot see exports, other copies of a backup, or what the model's provider keeps.",
    relation: {
      fork: "A fork of it",
      mention: "It mentions the session, and so has a snapshot of it",
      copy: "A copy of it",
    } satisfies Record<Relation, string>,
    backup: "Backup of {{when}}",
    erase: "Erase…",
    backupsTitle: "Erase from the backups?",
    backupsLead: "Each is written anew without it, and keeps all else. This cannot be undone.",
  },
};

const zh: Translation<typeof en> = {
  cleanup: {
    page: { general: "通用", cleanup: "导出与回收站", link: "DSH 与智能体" },
    homes: "打开过的 DSH 目录",
    forgetHome: "从列表中移除",
    exportMode: "导出时默认包含",
    exclusions: "项目文件的排除规则和大小上限",
    change: "更改…",
    trashDays: "抹除回收站中的内容",
    undoDays: "抹除撤销副本",
    after: "{{count}} 天后",
    never: "仅在我要求时",
    trashFolder: "回收站文件夹",
    inHome: "在 DSH 目录中",
    erasedAfter: "这里的内容会在 {{count}} 天后抹除。",
    unreachable_other:
      "有 {{count, number}} 项在未连接的磁盘上：{{folder}}。请接上磁盘；如果磁盘已丢失，可以放弃它们。",
    giveUp: "放弃…",
    eraseOld: "抹除旧内容",
    noneSoOld: "没有这么旧的内容。",
    olderThan: "早于",
    any: "不限",
    days: "{{count}} 天",
    undoLead: "每次更改都会保留被替换的文件。对于精简过的会话，这份副本可能是完整内容的唯一一份。",
    read: "阅读",
    files_other: "{{count, number}} 个文件",
  },
  related: {
    lead: "依据是成功的工具调用。shell 命令做了什么无从得知。",
    deleteTitle: "移到回收站",
    deleteLead: "勾选要一并移走的项目文件。恢复时它们会回到原处。",
    none: "没有任何工具调用涉及文件。",
    call: "第 {{turn}} 轮的 {{tool}}",
    others: "{{what}}也用到了它",
    touch: { read: "仅读取", presented: "已交付", changed: "已修改", created: "已创建" },
    hindrance: { outside: "不在工作区内", gone: "已不存在", "not-a-file": "不是普通文件" },
  },
  traces: {
    later_other: "还有 {{count}} 个分支、引用或备份含有这些内容，稍后可以一并抹除。",
    title: "这些地方仍含有它的内容",
    lead: "导出的文件、备份的其他副本，以及模型服务商保存的内容，Drydock 无从得知。",
    relation: { fork: "它的分支", mention: "引用了该会话，因此含有其快照", copy: "它的副本" },
    backup: "{{when}} 的备份",
    erase: "抹除…",
    backupsTitle: "要从备份中抹除吗？",
    backupsLead: "每个备份都会重写，去掉该会话并保留其余内容。此操作无法撤销。",
  },
};

export const cleanupWords = { en, zh };
