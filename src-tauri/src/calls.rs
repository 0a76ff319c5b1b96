//! The window's own calls, each the [`Shell`] method of the same name, and the way to all calls.
//! Those on an open home are declared in the core.

use std::path::PathBuf;

use drydock_core::HomeCall;
use drydock_core::api::*;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tauri::ipc::{InvokeError, Response};
use tauri::{AppHandle, Manager};
use ts_rs::TS;

use crate::jobs::JobId;
use crate::shell::{CleanupSettings, Shell, ShowRequest, Startup, TraySettings};

/// Declares each call once, for the dispatcher and for the UI's types.
macro_rules! calls {
    ($($name:ident($($arg:ident: $type:ty),*) -> $reply:ty;)*) => {
        #[derive(Deserialize, TS)]
        #[serde(tag = "name", content = "args")]
        #[ts(export)]
        #[expect(non_camel_case_types)]
        enum WindowCall {
            $($name { $($arg: $type),* },)*
        }

        #[cfg(test)]
        #[derive(TS)]
        #[ts(export)]
        #[expect(dead_code)]
        struct WindowReplies {
            $($name: $reply,)*
        }

        fn answer_own(shell: &Shell, call: WindowCall) -> Result<String, InvokeError> {
            match call {
                $(WindowCall::$name { $($arg),* } => {
                    respond::<$reply>(stringify!($name), shell.$name($($arg),*))
                })*
            }
        }
    };
}

calls! {
    startup() -> Startup;
    known_homes() -> Vec<HomeFolder>;
    open_home(folder: PathBuf) -> HomeFolder;
    open_sample_home() -> HomeFolder;
    open_empty_home() -> HomeFolder;
    set_appearance(language: Language, theme: Theme) -> Settings;
    set_cleanup(cleanup: CleanupSettings) -> Settings;
    forget_home(folder: PathBuf) -> Settings;

    export(selection: Selection, options: ExportOptions, job: JobId) -> Option<Exported>;
    save_image(selection: Selection, png: String) -> Option<PathBuf>;
    cancel(job: JobId) -> ();

    save_notes(selection: Selection, job: JobId) -> Option<PathBuf>;
    save_usage(by: UsageGrouping, since: Option<When>, job: JobId) -> Option<PathBuf>;

    backup_status() -> BackupStatus;
    destination(folder: Option<PathBuf>) -> BackupDestination;
    set_backup_settings(settings: BackupSettings) -> BackupStatus;
    back_up(job: JobId) -> BackupReport;
    holds_backups(path: PathBuf) -> bool;

    tray_settings() -> TraySettings;
    set_tray_settings(close_to_tray: bool, start_at_login: bool) -> TraySettings;
    take_show_request() -> Option<ShowRequest>;

    pick_folder(title: String) -> Option<PathBuf>;
    pick_archives(title: String) -> Vec<PathBuf>;
    copy_text(text: String) -> ();
    copy_image(png: String) -> ();
    open_link(url: String) -> ();
    reveal_session(id: String) -> ();
    reveal_export(path: PathBuf) -> ();
    quit() -> ();
}

/// The core and the dialogs block, so each call gets a thread.
#[tauri::command]
pub async fn call(app: AppHandle, call: Value) -> Result<Response, InvokeError> {
    tauri::async_runtime::spawn_blocking(move || answer(&app, call).map(Response::new)).await?
}

/// Makes a call, and gives its reply as JSON. It blocks. Any call on the home that has a `job` among
/// its arguments reports its progress, and can be cancelled.
pub fn answer(app: &AppHandle, call: Value) -> Result<String, InvokeError> {
    let shell = app.state::<Shell>();
    let Some(name) = HomeCall::NAMES.iter().find(|name| call["name"] == **name) else {
        return answer_own(&shell, serde_json::from_value(call).map_err(InvokeError::from_error)?);
    };
    let job =
        Option::<JobId>::deserialize(&call["args"]["job"]).map_err(InvokeError::from_error)?;
    let call = serde_json::from_value(call).map_err(InvokeError::from_error)?;
    log_failure(name, shell.answer(call, job))
}

fn respond<T: Serialize>(call: &'static str, reply: Result<T>) -> Result<String, InvokeError> {
    serde_json::to_string(&log_failure(call, reply)?).map_err(InvokeError::from_error)
}

fn log_failure<T>(call: &'static str, reply: Result<T>) -> Result<T, InvokeError> {
    Ok(reply.inspect_err(|error| crate::log::failure(call, error)).map_err(Failure::from)?)
}
