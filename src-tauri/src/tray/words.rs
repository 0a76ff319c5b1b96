//! What the tray and the notifications say. They must speak while there is no window.

use drydock_core::api::Language;

pub struct TrayWords {
    pub back_up: &'static str,
    pub backing_up: &'static str,
    pub last_backup: &'static str,
    pub no_backup: &'static str,
    pub failed: &'static str,
    pub overdue: &'static str,
    pub untitled: &'static str,
    pub open: &'static str,
    pub quit: &'static str,
    pub backed_up: &'static str,
    pub see_why: &'static str,
    pub sessions_gone: &'static str,
    pub asks: &'static str,
    /// From how many workspaces were written, and how many had not changed.
    pub outcome: fn(usize, usize) -> String,
}

pub fn of(language: Language) -> &'static TrayWords {
    crate::language::pick(language, &EN, &ZH)
}

static EN: TrayWords = TrayWords {
    back_up: "Back up now",
    backing_up: "Backing up…",
    last_backup: "Last backup: ",
    no_backup: "No backup yet",
    failed: "The last backup failed",
    overdue: "A backup is overdue",
    untitled: "Untitled",
    open: "Open Drydock",
    quit: "Quit",
    backed_up: "Backed up",
    see_why: "Drydock's Backups screen says why.",
    sessions_gone: "Some sessions are gone from DSH. Health can restore them.",
    asks: "Some project files wait for your say in Drydock.",
    outcome: |written, unchanged| {
        format!("Workspaces written and verified: {written}. Unchanged: {unchanged}.")
    },
};

static ZH: TrayWords = TrayWords {
    back_up: "立即备份",
    backing_up: "正在备份…",
    last_backup: "上次备份：",
    no_backup: "还没有备份",
    failed: "上次备份失败",
    overdue: "备份已逾期",
    untitled: "未命名",
    open: "打开 Drydock",
    quit: "退出",
    backed_up: "备份完成",
    see_why: "原因见 Drydock 的“备份”页面。",
    sessions_gone: "有些会话已从 DSH 中消失，可以在“健康检查”中恢复。",
    asks: "有些项目文件需要你在 Drydock 中确认后才会备份。",
    outcome: |written, unchanged| {
        format!("已写入并校验 {written} 个工作区，{unchanged} 个没有变化。")
    },
};
