import type { Activity } from "@/api/generated/Activity";
import type { LinkLimit } from "@/api/generated/LinkLimit";
import type { Permission } from "@/api/generated/Permission";
import type { Translation } from "@/i18n/en";

export const linkEn = {
  title: "Link to DSH",
  lead: "A small plugin in this home. With it, changes apply while DSH is running, and you can send messages. DSH needs no restart.",
  install: "Install the link",
  upgrade: "Upgrade the link",
  uninstall: "Remove",
  connected: "DSH is running, linked",
  state: {
    absent: "Not installed",
    waiting: "Installed. It connects when DSH runs.",
    silent: "Installed, but DSH does not answer. It needs DSH 0.1.7 or later; try restarting DSH.",
    connected: "Connected",
  },
  limit: {
    "shared-home": "More than one DSH is using this home, so changes wait. Quit all but one.",
    "missing-calls": "This release of DSH lacks something that the link needs, so changes wait.",
  } satisfies Record<LinkLimit["code"], string>,
  installed: "The link is installed",
  held: "DSH has it open",
  offer: "With Drydock's link, a small plugin, you need not quit DSH.",
  activity: {
    idle: "idle",
    running: "running",
    "prompt-waiting": "prompt waiting",
    "subagent-running": "subagent running",
    "job-running": "job running",
  } satisfies Record<Activity, string>,
  composer: {
    label: "Send a message",
    send: "Send",
    needsLink: "Sending a message needs the link to DSH.",
    needsDsh: "Start DSH to send a message.",
    archived: "Unarchive this session to send it a message.",
    queued: "Sent. DSH takes it after the current turn.",
  },
  agents: {
    title: "Tools for agents",
    lead: "Lets DSH's agent search and read your sessions over MCP, with secrets masked. Other MCP clients can run “drydock mcp”.",
    register: "Add to DSH",
    unregister: "Remove",
    permission: {
      change: "Allow changes",
      send: "Allow messages between sessions",
    } satisfies Record<Permission, string>,
    permissionHint: {
      change: "Import, move, repair, delete to the trash and the like. Nothing is ever erased.",
      send: "An agent can then prompt a session that has wider permissions than its own.",
    } satisfies Record<Permission, string>,
  },
};

export const linkZh: Translation<typeof linkEn> = {
  title: "与 DSH 的连接",
  lead: "安装在此目录中的一个小插件。有了它，DSH 运行时改动也能立即生效，还可以发送消息。无需重启 DSH。",
  install: "安装连接插件",
  upgrade: "升级连接插件",
  uninstall: "移除",
  connected: "DSH 运行中，已连接",
  state: {
    absent: "未安装",
    waiting: "已安装，DSH 运行时会自动连接。",
    silent: "已安装，但 DSH 没有响应。需要 DSH 0.1.7 或更高版本；可以试试重启 DSH。",
    connected: "已连接",
  },
  limit: {
    "shared-home": "有多个 DSH 在使用此目录，改动需要等待。请只保留一个。",
    "missing-calls": "这个版本的 DSH 缺少连接插件所需的功能，改动需要等待。",
  },
  installed: "连接插件已安装",
  held: "DSH 正在使用它",
  offer: "安装 Drydock 的连接插件后，就不必退出 DSH。",
  activity: {
    idle: "空闲",
    running: "运行中",
    "prompt-waiting": "消息排队中",
    "subagent-running": "子代理运行中",
    "job-running": "后台任务运行中",
  },
  composer: {
    label: "发送消息",
    send: "发送",
    needsLink: "发送消息需要连接插件。",
    needsDsh: "启动 DSH 后即可发送消息。",
    archived: "取消归档后才能向这个会话发送消息。",
    queued: "已发送，DSH 会在当前一轮结束后处理。",
  },
  agents: {
    title: "供智能体使用的工具",
    lead: "让 DSH 的智能体通过 MCP 搜索和阅读你的会话，密钥会被隐去。其他 MCP 客户端可以运行“drydock mcp”。",
    register: "添加到 DSH",
    unregister: "移除",
    permission: { change: "允许改动", send: "允许会话之间发送消息" },
    permissionHint: {
      change: "导入、移动、修复、移到回收站等。绝不会永久删除任何内容。",
      send: "开启后，智能体可以向权限比自己更大的会话下达指令。",
    },
  },
};
