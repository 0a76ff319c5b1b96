//! What the shell tells the UI without being asked.

use std::path::PathBuf;

use drydock_core::api::{Progress, SyncReport, Update};
use serde::Serialize;
use tauri::{AppHandle, Emitter};
use ts_rs::TS;

use crate::jobs::JobId;

#[derive(Clone, Serialize, TS)]
#[serde(tag = "kind", rename_all = "kebab-case")]
#[ts(export, rename = "ShellEvent")]
pub enum AppEvent {
    HomeChanged {
        update: Update,
    },
    Progress {
        job: JobId,
        progress: Progress,
    },
    FilesHover,
    FilesLeave,
    FilesDrop {
        paths: Vec<PathBuf>,
    },
    /// The tray, the menu bar or a launch has something for the window to show, which `take_show_request` gives.
    PlaceWaiting,
    BackupsChanged,
    /// The open home has looked at the other computers by itself.
    Synced {
        report: SyncReport,
    },
}

impl AppEvent {
    pub fn send(self, app: &AppHandle) {
        // This fails for a closed window, or a path that is not Unicode. Neither can be answered.
        let _ = app.emit("shell", self);
    }
}
