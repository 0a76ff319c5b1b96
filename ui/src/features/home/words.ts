import type { HomeApp } from "@/api/generated/HomeApp";
import type { ReadOnly } from "@/api/generated/ReadOnly";

export const homeWords = {
  en: {
    homeApp: {
      "anywhere-labs": "DSH Desktop (anywhere-labs)",
      dataelement: "DSH Desktop (dataelement)",
      "cherry-studio": "Cherry Studio",
      tui: "dsh-TUI",
    } satisfies Record<HomeApp, string>,
    readOnly: {
      label: "Read-only",
      stillWorks: "You can browse, search, export and back up.",
      why: {
        "cherry-studio": "Read-only: Cherry Studio keeps its own index of this home.",
        "across-wsl": "Read-only: across WSL, Drydock cannot see whether DSH is using this home.",
      } satisfies Record<ReadOnly, string>,
    },
    sqliteStore: {
      name: "SQLite store",
      lead: "DSH keeps sessions in its SQLite store. Drydock backs it up, and does not read or change it.",
      unlisted: "Not shown here: {{what}}.",
      stale: "Shown without their later turns: {{what}}.",
      badge: "In SQLite",
      banner:
        "This session has moved to DSH's SQLite store. You are reading its log from before, without any later turns.",
      blocked: "It is in DSH's SQLite store. Change it in DSH.",
      wholeOnly: "Its sessions cannot be read here, and are restored only all together.",
    },
  },
  zh: {
    homeApp: {
      "anywhere-labs": "DSH Desktop（anywhere-labs）",
      dataelement: "DSH Desktop（dataelement）",
      "cherry-studio": "Cherry Studio",
      tui: "dsh-TUI",
    },
    readOnly: {
      label: "只读",
      stillWorks: "仍可浏览、搜索、导出和备份。",
      why: {
        "cherry-studio": "只读：Cherry Studio 为这个目录维护着自己的索引。",
        "across-wsl": "只读：隔着 WSL，Drydock 无法判断 DSH 是否正在使用这个目录。",
      },
    },
    sqliteStore: {
      name: "SQLite 存储",
      lead: "DSH 把会话保存在 SQLite 存储中。Drydock 会备份它，但不会读取或改动其中的会话。",
      unlisted: "未在此列出：{{what}}。",
      stale: "缺少之后的轮次：{{what}}。",
      badge: "已转入 SQLite",
      banner: "这个会话已转入 DSH 的 SQLite 存储。这里显示的是转入前的日志，不含之后的轮次。",
      blocked: "它在 DSH 的 SQLite 存储中，请在 DSH 里修改。",
      wholeOnly: "其中的会话无法在此阅读，只能整体恢复。",
    },
  },
};

export const homeNotes = {
  en: {
    "attachments-kept-for-store":
      "DSH's SQLite store may refer to any attachment, so none is cleaned.",
    "log-is-stale":
      "{{session}} has moved to DSH's SQLite store. This is its log from before, without any later turns.",
    "store-restored":
      "DSH's SQLite store comes back with its sessions ({{count}}). DSH reads it only while its settings choose that store.",
    "text-stays-in-store": "The text of {{session}} stays in DSH's SQLite store, at {{path}}.",
    "store-not-erased":
      "Attachments stay, and so does any quotation in {{path}}: Drydock does not read or change DSH's SQLite store.",
  },
  zh: {
    "attachments-kept-for-store": "DSH 的 SQLite 存储可能引用任何附件，因此不清理附件。",
    "log-is-stale": "{{session}} 已转入 DSH 的 SQLite 存储。这是转入前的日志，不含之后的轮次。",
    "store-restored":
      "将恢复 DSH 的 SQLite 存储及其中的 {{count}} 个会话。只有在设置中选用该存储，DSH 才会读取它。",
    "text-stays-in-store": "{{session}} 的内容仍留在 DSH 的 SQLite 存储中：{{path}}。",
    "store-not-erased":
      "附件以及 {{path}} 中引用过的内容都会保留：Drydock 不会读取或改动 DSH 的 SQLite 存储。",
  },
};

export const homeCauses = {
  en: {
    "sqlite-store": "DSH keeps sessions in a SQLite database",
    "foreign-workspace": "a workspace has a folder of another operating system",
  },
  zh: {
    "sqlite-store": "DSH 把会话保存在 SQLite 数据库中",
    "foreign-workspace": "有工作区的文件夹路径属于另一种操作系统",
  },
};

export const homeAdvice = {
  en: {
    "sqlite-store":
      "Drydock backs that database up. It does not check or change the sessions in it.",
    "foreign-workspace":
      "Open that workspace in the sidebar, and choose its folder on this computer.",
  },
  zh: {
    "sqlite-store": "Drydock 会备份这个数据库，但不会检查或改动其中的会话。",
    "foreign-workspace": "请在侧边栏打开该工作区，并为它选择本机上的文件夹。",
  },
};
