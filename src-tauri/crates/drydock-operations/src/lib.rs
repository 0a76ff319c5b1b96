//! The planners: from a view of the home and a request, to a plan.
//!
//! They change nothing themselves, and see neither the open home nor a record of the journal.

mod clean;
mod compact;
mod erase;
mod forget;
mod import;
mod lost_attachments;
mod marks;
mod messages;
mod notes;
mod relocate;
mod repair;
mod restore;
mod rewrite;
mod secrets;
pub mod sync;
mod tags;
mod trash;
mod version;
mod workspace;

use std::path::Path;

use drydock_backup::Backups;
use drydock_base::api::{Error, FolderFix, Request, Result};
use drydock_journal::{PlanBuilder, undo};
use drydock_search::SearchIndex;
use drydock_transfer::chats::ChatFinder;

use self::notes::NoteEdit;
use self::repair::RepairOptions;

pub fn plan(
    draft: &mut PlanBuilder,
    backups: &Backups,
    chats: &ChatFinder,
    search: &SearchIndex,
    request: Request,
) -> Result<()> {
    match request {
        Request::Import(request) => import::plan(draft, chats, request),
        Request::RestoreBackup(restoration) => restore::plan(draft, backups, restoration),
        Request::RestoreVersion { id, version } => version::restore(draft, backups, &id, &version),
        Request::Sync => Err(Error::NothingSelected),
        Request::ForgetSessions { ids } => forget::plan(draft, backups, &ids),
        Request::Delete { ids, files } => trash::delete(draft, &ids, &files),
        Request::DeletePermanently { ids } => erase::delete_permanently(draft, backups, &ids),
        Request::Restore { entries, only } => trash::restore(draft, &entries, only.as_deref()),
        Request::Purge { entries } => erase::purge(draft, backups, &entries),
        Request::EmptyTrash { older_than_days } => {
            erase::empty_trash(draft, backups, older_than_days)
        }
        Request::PurgeUndoCopies { older_than_days } => {
            erase::purge_undo_copies(draft, backups, older_than_days)
        }
        Request::EraseFromBackups { ids } => erase::erase_from_backups(draft, backups, &ids),
        Request::EraseSecrets { ids, text, backups: in_backups } => {
            secrets::erase(draft, backups, search, &ids, text, in_backups)
        }
        Request::Move { ids, to } => relocate::plan(draft, &ids, &workspace_path(draft, &to)?),
        Request::Repair { ids, split, folders } => {
            let move_to = match &folders {
                Some(FolderFix::MoveTo { path }) => Some(workspace_path(draft, path)?),
                _ => None,
            };
            let create_folders = folders == Some(FolderFix::Create);
            // If it is queued, it may be replayed from another directory.
            let folders =
                move_to.as_ref().map(|path| FolderFix::MoveTo { path: path.into() }).or(folders);
            draft.set_request(Request::Repair { ids: ids.clone(), split, folders });
            repair::sessions(
                draft,
                backups,
                &ids,
                &RepairOptions { split, create_folders, move_to, ..Default::default() },
            )
        }
        Request::Salvage { id } => repair::salvage(draft, backups, &id),
        Request::RepairHome => repair::home(draft, backups),
        Request::Upgrade { ids } => repair::upgrade(draft, backups, &ids),
        Request::Compact { ids, keep_last_turns, mode } => {
            compact::plan(draft, &ids, keep_last_turns, mode)
        }
        Request::Hide { choice, shorten } => messages::hide::hide(draft, &choice, shorten),
        Request::Unhide(choice) => messages::hide::unhide(draft, &choice),
        Request::Branch { id, at_turn, title } => {
            messages::cut::branch(draft, &id, at_turn, title.as_deref())
        }
        Request::Rewind { id, to_turn } => messages::cut::rewind(draft, &id, to_turn),
        Request::Rename { id, title } => marks::rename(draft, &id, &title),
        Request::Archive { ids } => marks::archive(draft, &ids, true),
        Request::Unarchive { ids } => marks::archive(draft, &ids, false),
        Request::Pin { ids } => marks::pin(draft, &ids, true),
        Request::Unpin { ids } => marks::pin(draft, &ids, false),
        Request::PutAwayWorkspace { path } => workspace::put_away(draft, &path),
        Request::RestoreWorkspace { path } => workspace::restore(draft, &path),
        Request::ForgetWorkspace { path } => workspace::forget(draft, &path),
        Request::RenameWorkspace { path, title } => workspace::rename(draft, &path, &title),
        Request::RelocateWorkspace { from, to } => {
            workspace::relocate(draft, &from, &workspace_path(draft, &to)?)
        }
        Request::Tag { ids, tag } => tags::plan(draft, &ids, &tag, true),
        Request::Untag { ids, tag } => tags::plan(draft, &ids, &tag, false),
        Request::Regroup => workspace::regroup(draft),
        Request::Clean => clean::plan(draft, backups),
        Request::RecoverAttachments => clean::recover(draft, backups),
        Request::KeepNotes { ids } => notes::plan(draft, &ids, NoteEdit::Keep),
        Request::AddNote(note) => notes::add(draft, &note),
        Request::EditNote { id, text } => notes::plan(draft, &[id], NoteEdit::Reword(&text)),
        Request::DropNotes { ids } => notes::plan(draft, &ids, NoteEdit::Drop),
        Request::Undo { operation } => undo::plan(draft, operation),
    }
}

/// The real path of `folder`, which is how DSH names a workspace.
fn workspace_path(draft: &PlanBuilder, folder: &Path) -> Result<String> {
    let real = dunce::canonicalize(folder).ok().filter(|real| real.is_dir());
    let real = real.and_then(|real| Some(dsh_home::names::plain(real.to_str()?).into_owned()));
    let real = real.ok_or_else(|| Error::NoFolder { path: folder.display().to_string() })?;
    draft.view.check_outside(real.as_ref()).map(|()| real)
}
