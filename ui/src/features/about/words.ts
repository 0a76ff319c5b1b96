import type { Translation } from "@/i18n/en";

const en = {
  about: {
    title: "About Drydock",
    version: "Version {{version}}",
    purpose: "Looks after the conversations that DeepSeek Harness keeps on disk.",
    licence: "MIT licence. Drydock is not affiliated with DeepSeek.",
    log: "The log file holds no conversation text, titles or searches:",
  },
};

const zh: Translation<typeof en> = {
  about: {
    title: "关于 Drydock",
    version: "版本 {{version}}",
    purpose: "管理 DeepSeek Harness 保存在磁盘上的会话。",
    licence: "采用 MIT 许可证。Drydock 与 DeepSeek 没有隶属关系。",
    log: "运行日志不含任何会话内容、标题或搜索词：",
  },
};

export const aboutWords = { en, zh };
