import type { Translation } from "@/i18n/en";

const en = { panes: { sidebar: "Width of the sidebar", list: "Width of the list" } };

const zh: Translation<typeof en> = { panes: { sidebar: "侧边栏宽度", list: "列表宽度" } };

export const paneWords = { en, zh };
