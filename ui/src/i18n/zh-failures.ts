import type { Failure } from "@/api/generated/Failure";
import { linkZh } from "@/features/link/words";

export type FailureOf<Code> = Extract<Failure, { code: Code }>;

const QUIT_DSH = "请安装连接插件，或退出 DSH（桌面版需从托盘或程序坞退出）。";
const PICK_SESSION = "请从列表中选择一个会话。";
const SEE_HISTORY = "可以在操作历史中查看哪些操作能撤销。";
const NOTHING_TO_DO = "无需其他操作。";
const CHOOSE_ARCHIVE = "请选择导出文件、备份、会话日志、会话文件夹或 DSH 目录。";
const EXPORT_AGAIN = "请重新复制或导出这个压缩包。";
const DISTRUST = "正常导出的压缩包不会有这种条目，请勿信任此文件。";

/** The core words its errors in English. These are their Chinese sentences and hints. */
export const zhFailures: {
  [Code in Failure["code"]]: (failure: FailureOf<Code>) => [message: string, hint: string];
} = {
  "no-home": (f) => [`${f.path} 不是 DSH 目录。`, "请选择包含 sessions 的文件夹，通常是 ~/.dsh。"],
  "no-session": (f) => [`找不到会话 ${f.id}。`, PICK_SESSION],
  "ambiguous-id": (f) => [`有 ${f.count} 项与 ${f.id} 匹配。`, "请提供更完整的 ID。"],
  "no-trash-entry": (f) => [`回收站里没有 ${f.id}。`, "请打开回收站查看现有内容。"],
  "no-attachment": (f) => [
    `这个目录里没有附件 ${f.id}。`,
    "请从会话原来的 DSH 目录复制 attachments 文件夹。",
  ],
  "nothing-selected": () => ["没有选择任何会话。", PICK_SESSION],
  "no-folder": (f) => [`文件夹 ${f.path} 不存在。`, "请创建它，或另选一个文件夹。"],
  "folder-not-empty": (f) => [`${f.path} 不是空文件夹。`, "请选择新的或空的文件夹。"],
  "inside-home": (f) => [
    `${f.path} 位于 DSH 或 Drydock 自己的文件之中。`,
    "请选择 DSH 目录以外的位置。",
  ],
  "session-held": (f) => [`DSH 正在使用 ${f.id}。`, QUIT_DSH],
  "dsh-running": (f) => [`DSH 正在运行，可能正在写入 ${f.id}，而旧格式没有文件锁。`, QUIT_DSH],
  "session-busy": (f) => [
    `${f.id} 正忙：${linkZh.activity[f.activity]}。`,
    "请等它结束，或在 DSH 中停止它，然后重试。",
  ],
  "link-needed": () => [
    "这需要恰好一个正在运行、且装有连接插件的 DSH。",
    "请启动 DSH，并在设置中安装连接插件。",
  ],
  "link-failed": (f) => [
    `DSH 没有完成请求：${f.detail}`,
    "请确认 DSH 正在运行且有响应，然后重试。",
  ],
  "home-unknown": (f) => [
    `${f.path} 是会话文件夹，无法得知它属于哪个 DSH 目录。`,
    "请直接打开 DSH 目录。",
  ],
  "patch-not-editable": (f) => [
    `Drydock 无法安全地修改 ${f.path}：${f.detail}`,
    "文件未被改动，请在编辑器中改正。",
  ],
  "bad-message": (f) => [
    `消息不能为空，且不能超过 ${f.limit} 字节。`,
    "请把长文本存成文件，再发送它的路径。",
  ],
  "send-to-self": (f) => [`${f.id} 不能给自己发消息。`, "请另选一个会话。"],
  "send-to-archived": (f) => [`${f.id} 已归档，DSH 会丢弃发给它的消息。`, "请先取消归档。"],
  "not-the-sender": (f) => [
    `${f.request} 不是此发送方发给 ${f.id} 的请求。`,
    "只有发送方才能用它得到的请求 ID 等待回复。",
  ],
  "not-delivered": (f) => [
    `${f.id} 没有接收这条消息，也没有在处理它。`,
    "消息已被撤回，或 DSH 先退出了。请在 DSH 中查看这个会话。",
  ],
  "no-command": (f) => [
    `${f.path} 处没有 drydock 命令（即 MCP 服务器）。`,
    "请把它放在应用旁边，或运行 drydock mcp install。",
  ],
  "not-allowed": (f) => [`用户没有允许这样使用 ${f.tool}。`, "可以在 Drydock 的设置中开启。"],
  "bad-tool-call": (f) => [`工具调用有误：${f.detail}`, "请按照工具的参数定义调用。"],
  "not-a-workspace": (f) => [
    `${f.path} 不是工作区，工具也不能把它设为工作区。`,
    "请选择已有的工作区。",
  ],
  "dsh-too-old": (f) => [
    `正在运行的 DSH 版本是 ${f.release}，打不开 Drydock 写入的内容。`,
    "请升级 DSH 后重试。",
  ],
  "session-damaged": (f) => [`${f.id} 已损坏。`, "请先修复。"],
  "older-dsh-wrote": (f) => [
    `旧版 DSH 又向 ${f.id} 的旧文件写入了对话，此操作会遗漏它们。`,
    "请先修复。",
  ],
  "folder-gone": (f) => [
    `${f.id} 的文件夹 ${f.path} 不在本机。`,
    "请重新创建这个文件夹，或把会话移到别的文件夹。",
  ],
  "newer-format": (f) => [
    `${f.id} 由更新版本的 DSH 写入，格式为 v${f.format}。`,
    "请升级 Drydock。日志未被改动。",
  ],
  "from-newer-dsh": (f) => [
    `${f.id} 含有更新版本的 DSH 写入的记录，此更改可能损坏它们。`,
    "请升级 Drydock。日志未被改动。",
  ],
  "read-only-home": (f) =>
    f.reason === "cherry-studio"
      ? [
          `${f.path} 是只读的：Cherry Studio 为这些会话维护着自己的索引。`,
          "请在 Cherry Studio 中修改，或把会话导入另一个 DSH 目录。",
        ]
      : [
          `${f.path} 是只读的：隔着 WSL，Drydock 无法判断 DSH 是否正在使用它。`,
          "请在那个 DSH 所在的一侧运行 Drydock，或把会话导入另一个 DSH 目录。",
        ],
  "in-sqlite-store": (f) => [
    `${f.id} 在 DSH 的 SQLite 存储中，Drydock 不会读取或改动它。`,
    "请在 DSH 中操作。Drydock 只能整体备份和恢复该存储。",
  ],
  "store-damaged": (f) => [
    `${f.path} 中的 SQLite 存储已损坏，已按原样复制：${f.detail}`,
    "请保留该存储较早的备份。",
  ],
  "store-exists": (f) => [
    `这个 DSH 目录已有自己的 SQLite 存储 ${f.path}，两者无法合并。`,
    "请恢复到空的 DSH 目录，或先退出 DSH 并移走该文件夹。",
  ],
  "store-not-own": () => [
    "这份备份不是本机的 Drydock 写入的，而外来的 SQLite 存储无法检查。",
    "如果备份是你自己的，请勾选确认。",
  ],
  "store-would-hide": (f) => [
    `${f.id} 的日志可能含有备份的 SQLite 存储中没有的轮次，恢复存储会遮住它们。`,
    "请把存储的备份单独恢复到空的 DSH 目录。",
  ],
  "store-keeps-folder": (f) => [
    `SQLite 存储中的会话需要文件夹 ${f.path}，无法改用其他文件夹。`,
    "如需继续这些会话，请在能有该文件夹的电脑上恢复存储。",
  ],
  "is-subagent": (f) => [`${f.id} 是子智能体，跟随其父会话。`, "请改选它的父会话。"],
  "is-archived": (f) => [`${f.id} 已归档，DSH 不能置顶归档的会话。`, "请先取消归档。"],
  unchanged: (f) => [`${f.id} 已经是这个状态。`, NOTHING_TO_DO],
  "session-exists": (f) => [
    `这个目录里已有 ID 相同的会话：${f.id}。`,
    "请先删除那个会话，或保持现状。",
  ],
  unrepairable: (f) => [
    `无法把 ${f.id} 修复成 DSH 能打开的日志：${f.detail}`,
    "文件未被改动，仍可阅读和导出。",
  ],
  "empty-title": () => ["标题至少要有一个可见字符。", "请输入标题。"],
  "broken-registry": (f) => [
    `DSH 的工作区列表 ${f.path} 已损坏：${f.detail}`,
    "请修复这个 DSH 目录，能读出的名称和置顶都会保留。",
  ],
  interrupted: (f) => [
    `操作 ${f.operation} 被中断，部分会话可能暂时不在 DSH 目录中。`,
    "请重新打开 Drydock，它会完成或回滚这项操作。",
  ],
  "linked-folder": (f) => [
    `DSH 不会跟随链接 ${f.path}，放在那里的会话将无法显示。`,
    "请用文件夹本身替换这个链接。",
  ],
  "stale-plan": () => ["预览之后文件有变化。", "请重新预览。"],
  "nothing-to-undo": () => ["没有可撤销的操作。", SEE_HISTORY],
  "cannot-undo": (f) => [`操作 ${f.operation} 不存在或无法撤销。`, SEE_HISTORY],
  "changed-since": (f) => [
    `${f.id} 之后又有变化，撤销会丢失这些内容。`,
    f.earlier ? "它之前的版本可以恢复为副本。" : "请先撤销之后的改动，或保持现状。",
  ],
  "continued-since": (f) => [
    `排队之后 ${f.id} 又有了新的对话，这项改动会影响到预览之外的内容。`,
    "请取消这项改动；如仍需要，请重新操作。",
  ],
  "whole-id-needed": (f) => [`抹除需要完整的 ID，而 ${f.id} 只是开头部分。`, "请从列表中复制 ID。"],
  "no-version": (f) => [`${f.id} 没有版本 ${f.version}。`, "请重新打开历史版本。"],
  "title-too-long": () => ["标题太长：DSH 最多保留 26 个汉字或 80 个英文字母。", "请缩短标题。"],
  "backup-lost": (f) => [`备份 ${f.path} 已丢失、被改动或损坏。`, "请重新备份。"],
  "sessions-gone": (f) => [
    `有 ${f.count} 个会话已从目录中消失，且不是 Drydock 删除的。`,
    "它们之前的备份仍然保留。可以在健康检查中恢复，或不再提示。",
  ],
  "deleted-since": (f) => [`${f.id} 在备份之后已被删除。`, "如果仍要恢复，请单独选择这个会话。"],
  "not-erased": (f) => [
    `被抹除的会话内容仍留在 ${f.path} 中：${f.detail}`,
    "如果它所在的磁盘没有接上，请接上后重试；否则，不再需要其中的其他内容后，请删除它。",
  ],
  internal: () => ["Drydock 自身出现了故障。", "请重试。如果再次出现，请附上 Drydock 的日志反馈。"],
  cancelled: () => ["已取消，没有任何改动。", NOTHING_TO_DO],
  "not-zip": (f) => [`${f.path} 不是 ZIP 文件。`, CHOOSE_ARCHIVE],
  "damaged-archive": (f) => [`${f.path} 不完整或已损坏：${f.detail}`, EXPORT_AGAIN],
  "not-session-archive": (f) => [`${f.path} 不是 DSH 会话的压缩包：${f.detail}`, CHOOSE_ARCHIVE],
  "checksum-mismatch": (f) => [`${f.path} 中的 ${f.entry} 与校验和不符。`, EXPORT_AGAIN],
  "unsafe-entry": (f) => [`${f.path} 中的 ${f.entry} 指向压缩包之外。`, DISTRUST],
  "link-entry": (f) => [`${f.path} 中的 ${f.entry} 是符号链接。`, DISTRUST],
  "too-large": (f) => [`${f.path} 太大：${f.detail}`, "请减少每次导出的会话数量。"],
  duplicate: (f) => [
    `${f.id} 与这个目录里已有的 ${f.existing} 重复。`,
    "如仍要导入，请选择作为副本导入。",
  ],
  "workspace-needed": (f) => [
    f.path ? `${f.id} 的文件夹 ${f.path} 不在本机。` : `${f.id} 没有记录所在的文件夹。`,
    "请为它选择一个工作区。",
  ],
  "no-workspace": (f) => [`${f.path} 没有对应的工作区。`, "请从列表中选择一个工作区。"],
  "no-note": (f) => [`没有笔记 ${f.id}。`, "会话可能已有变化，请重新查看笔记。"],
  "empty-note": () => ["笔记不能为空。", "请输入内容，或丢弃这条笔记。"],
  "not-related": (f) => [
    `${f.path} 不是这些会话用到的项目文件。`,
    "只有工作区内的普通文件才能随会话一起删除。",
  ],
  "file-exists": (f) => [
    `${f.path} 已存在，因此同名文件留在回收站中。`,
    "请先重命名或移走该文件，再恢复一次。",
  ],
  "trash-unreachable": (f) => [
    `找不到回收站文件夹 ${f.path}。`,
    "请接上它所在的磁盘；如果磁盘已丢失，可以在回收站中放弃这一项。",
  ],
  "bad-setting": (f) => [
    `无法这样设置 ${f.key}：${f.detail}`,
    "可用 `drydock settings` 查看各项设置。",
  ],
  "no-chat": (f) => [`${f.path} 中没有 Drydock 能读取的对话。`, "请选择该工具保存消息的文件。"],
  "not-utf8": (f) => [
    `${f.path} 不是 UTF-8 文本，可能使用了 GBK 等其他编码。`,
    "请用文本编辑器另存一份 UTF-8 编码的副本，再导入该副本。",
  ],
  "unreadable-chat": (f) => [`无法把 ${f.path} 作为对话读取：${f.detail}`, "请重新复制或导出。"],
  "only-download-links": (f) => [
    `${f.path} 只有导出文件的下载链接，没有对话。`,
    "请下载其中列出的文件，再导入它们。",
  ],
  "unknown-source": (f) => [
    `Drydock 不认识名为 ${f.name} 的来源。`,
    "不指定来源时，会按内容判断。",
  ],
  "title-for-many": () => ["为多个对话指定了同一个标题。", "请单独导入该对话，或在导入后重命名。"],
  "chat-grown": (f) => [
    `${f.id} 在导入为 ${f.existing} 之后有了新内容。`,
    "可以追加新的轮次，或作为副本导入。",
  ],
  "chat-diverged": (f) => [
    `${f.id} 已导入为 ${f.existing}，此后两者各有不同的内容。`,
    "如仍要导入，请选择作为副本导入。",
  ],
  "not-a-share": (f) => [
    `${f.link} 不是 DeepSeek 的分享链接。`,
    "链接应以 https://chat.deepseek.com/share/ 开头。",
  ],
  "share-unavailable": (f) => [`分享 ${f.link} 未公开或已删除：${f.detail}`, "请对方重新分享。"],
  "share-blank": (f) => [`分享 ${f.link} 中没有消息。`, "请对方重新分享。"],
  "share-rate-limited": () => ["DeepSeek 正在限制请求。", "请过几分钟再试。"],
  "share-unreachable": (f) => [`无法获取分享 ${f.link}：${f.detail}`, "请检查网络连接后重试。"],
  "device-entry": (f) => [`${f.path} 中的 ${f.entry} 使用了 Windows 设备名。`, DISTRUST],
  "already-here": (f) => [`备份中 ${f.id} 的内容在这个目录里都已存在。`, NOTHING_TO_DO],
  "not-backup": (f) => [`${f.path} 不是 Drydock 制作的备份。`, "如果它是导出文件，请改用导入。"],
  "no-backup": (f) => [`${f.path} 里没有备份。`, "请选择存放备份的文件夹。"],
  "backup-folder-missing": (f) => [
    `找不到备份文件夹 ${f.path}。`,
    "请接上它所在的磁盘、自行创建它，或另选一个文件夹。",
  ],
  "bad-pattern": (f) => [`无法理解规则 ${f.pattern}：${f.detail}`, "请按 .gitignore 的写法填写。"],
  "unused-mapping": (f) => [
    `备份中没有位于 ${f.path} 的文件夹。`,
    "请使用预览中某个文件夹的开头部分。",
  ],
  "mapping-needed": (f) => [
    `无法在本机创建 ${f.id} 的文件夹 ${f.path}。`,
    "请为它指定一个本机的文件夹。",
  ],
  "sensitive-folder": (f) => [
    `程序会自动运行 ${f.path} 里的内容，因此外来的文件不会放到那里。`,
    "请为这些文件另选一个文件夹。",
  ],
  "disk-full": (f) => [`磁盘已满，无法写入 ${f.path}。`, "请释放一些空间后重试。"],
  "permission-denied": (f) => [
    `${f.path} 是只读的，或你没有访问权限。`,
    "请检查它的所有者、权限以及磁盘的挂载方式。",
  ],
  "file-in-use": (f) => [
    `其他程序正在使用 ${f.path} 或其中的文件。`,
    "请在那个程序中关闭它，然后重试。",
  ],
  "no-file": (f) => [`${f.path} 不存在。`, "请检查路径。"],
  io: (f) => [`无法读写 ${f.path}：${f.detail}`, "请检查磁盘后重试。"],
  "bad-record": (f) => [
    `Drydock 自己的文件 ${f.path} 已损坏，或来自更新版本的 Drydock：${f.detail}`,
    "请升级 Drydock，或把这个文件移走。",
  ],
};
