//! Every call that the UI can make. Each is the [`Shell`] method of the same name.

use std::path::PathBuf;

use drydock_core::api::*;
use serde::{Deserialize, Serialize};
use tauri::ipc::{InvokeError, Response};
use tauri::{AppHandle, Manager};
use ts_rs::TS;

use crate::jobs::JobId;
use crate::shell::{CleanupSettings, Shell, ShowRequest, Startup, TraySettings};

/// Declares each call once, for the dispatcher and for the UI's `Call` and `Replies` types.
macro_rules! calls {
    ($($name:ident($($arg:ident: $type:ty),*) -> $reply:ty;)*) => {
        #[derive(Deserialize, TS)]
        #[serde(tag = "name", content = "args")]
        #[ts(export)]
        #[expect(non_camel_case_types)]
        pub enum WindowCall {
            $($name { $($arg: $type),* },)*
        }

        #[cfg(test)]
        #[derive(TS)]
        #[ts(export)]
        #[expect(dead_code)]
        struct Replies {
            $($name: $reply,)*
        }

        /// Makes a call, and gives its reply as JSON. It blocks.
        pub fn answer(app: &AppHandle, call: WindowCall) -> Result<String, InvokeError> {
            let shell = app.state::<Shell>();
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
    set_upkeep(upkeep: CleanupSettings) -> Settings;
    forget_home(folder: PathBuf) -> Settings;

    overview(job: JobId) -> Overview;
    details(id: String) -> Details;
    page(id: String, number: u32) -> Page;
    outline(id: String, first: u32, count: u32) -> Vec<OutlineTurn>;
    search(query: SearchQuery, job: JobId) -> SearchResults;
    matches(id: String, query: SearchQuery, job: JobId) -> Matches;
    index(job: JobId) -> Indexed;
    index_sessions(ids: Vec<String>, job: JobId) -> Indexed;
    trash() -> Vec<TrashEntry>;
    unreachable_trash() -> Vec<UnreachableEntry>;
    history() -> Vec<Operation>;
    versions(id: String, job: JobId) -> Versions;
    version_page(id: String, version: String, number: u32, job: JobId) -> BackupPage;
    doctor(job: JobId) -> Diagnosis;
    quick_doctor(job: JobId) -> Diagnosis;
    inspect(id: String) -> Inspection;

    preview(request: Request, job: JobId) -> Preview;
    discard(plan: String) -> ();
    apply(plan: String, job: JobId) -> Outcome;
    perform(request: Request, job: JobId) -> Outcome;
    preview_export(selection: Selection, options: ExportOptions, job: JobId) -> ExportPreview;
    export(selection: Selection, options: ExportOptions, job: JobId) -> Option<Exported>;
    cancel(job: JobId) -> ();

    discover(paths: Vec<PathBuf>, job: JobId) -> Discovery;
    holds_chats(path: PathBuf, job: JobId) -> bool;
    preview_chat(path: PathBuf, id: String, job: JobId) -> Vec<TranscriptEntry>;

    put_away_workspaces() -> Vec<ArchivedWorkspace>;
    storage(job: JobId) -> Storage;
    attachments(job: JobId) -> AttachmentReport;
    related_files(ids: Vec<String>, job: JobId) -> Vec<RelatedFile>;
    notes(query: NoteQuery, job: JobId) -> NoteList;
    notes_as_markdown(selection: Selection, job: JobId) -> String;
    save_notes(selection: Selection, job: JobId) -> Option<PathBuf>;

    install_link(job: JobId) -> LinkStatus;
    uninstall_link(job: JobId) -> LinkStatus;
    send(id: String, text: String) -> SentMessage;
    agent_access() -> AgentAccess;
    allow_agents(permission: Permission, allowed: bool) -> AgentAccess;
    register_with_dsh(wanted: bool) -> AgentAccess;
    backup_status() -> BackupStatus;
    destination(folder: Option<PathBuf>) -> BackupDestination;
    set_backup_settings(settings: BackupSettings) -> BackupStatus;
    backups(job: JobId) -> Vec<BackupFile>;
    preview_backup(job: JobId) -> BackupReport;
    back_up(job: JobId) -> BackupReport;
    verify_backup(path: PathBuf, job: JobId) -> Vec<BackupFile>;
    holds_backups(path: PathBuf) -> bool;
    backup_contents(path: PathBuf, job: JobId) -> Vec<BackupContents>;
    backup_page(path: PathBuf, id: String, number: u32, job: JobId) -> BackupPage;
    close_backup() -> ();
    backup_offers(job: JobId) -> Vec<BackupOffer>;

    residence() -> TraySettings;
    set_residence(close_to_tray: bool, start_at_login: bool) -> TraySettings;
    take_place() -> Option<ShowRequest>;

    pick_folder(title: String) -> Option<PathBuf>;
    pick_archives(title: String) -> Vec<PathBuf>;
    copy_text(text: String) -> ();
    open_link(url: String) -> ();
    reveal_session(id: String) -> ();
    reveal_export(path: PathBuf) -> ();
    quit() -> ();
}

/// The core and the dialogs block, so each call gets a thread.
#[tauri::command]
pub async fn call(app: AppHandle, call: WindowCall) -> Result<Response, InvokeError> {
    tauri::async_runtime::spawn_blocking(move || answer(&app, call).map(Response::new)).await?
}

fn respond<T: Serialize>(call: &'static str, reply: Result<T>) -> Result<String, InvokeError> {
    let reply =
        reply.inspect_err(|error| crate::log::failure(call, error)).map_err(Failure::from)?;
    serde_json::to_string(&reply).map_err(InvokeError::from_error)
}
