import type { Translation } from "@/i18n/en";

const en = {
  lead: "Rename one, follow a project that has moved, or put one away until you need it.",
  manage: "Manage workspaces",
  actions: "Actions for {{title}}",
  empty: "There are no workspaces yet",
  missing: "folder missing",
  away: "put away",
  gone: "This workspace's folder is not on this machine.",
  locate: "Locate folder…",
  locateTitle: "Where is {{title}} now?",
  followTitle: "Follow “{{title}}”",
  followLead: "Its sessions move to {{folder}}, with their ids, pins and order.",
  putAwayTitle: "Put “{{title}}” away",
  putAwayLead:
    "Its sessions are archived, and it leaves DSH's sidebar. No file moves, and restoring brings it all back.",
  none: "DSH shows these in no workspace.",
  regroup: "Regroup…",
  regroupTitle: "Regroup sessions",
  regroupLead: "Each ungrouped session goes to the workspace of its folder.",
};

const zh: Translation<typeof en> = {
  lead: "重命名工作区、跟随已移动的项目，或把暂时不用的收起来。",
  manage: "管理工作区",
  actions: "{{title}} 的操作",
  empty: "还没有工作区",
  missing: "文件夹不存在",
  away: "已收起",
  gone: "这个工作区的文件夹不在本机。",
  locate: "定位文件夹…",
  locateTitle: "{{title}} 现在在哪里？",
  followTitle: "跟随“{{title}}”",
  followLead: "其中的会话会移到 {{folder}}，ID、置顶和顺序都不变。",
  putAwayTitle: "收起“{{title}}”",
  putAwayLead: "其中的会话会被归档，工作区从 DSH 侧边栏消失。不会移动任何文件，恢复后一切照旧。",
  none: "这些会话在 DSH 中不属于任何工作区。",
  regroup: "重新分组…",
  regroupTitle: "重新分组会话",
  regroupLead: "每个未分组的会话都会回到其文件夹对应的工作区。",
};

export const workspaceWords = { en, zh };
