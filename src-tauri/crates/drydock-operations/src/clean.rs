//! Frees the attachment store of what nothing refers to, and refills it from backups.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use drydock_backup::Backups;
use drydock_base::api::{Notice, Result};
use drydock_catalogue::{SessionEntry, health};
use drydock_journal::PlanBuilder;
use dsh_home::files;
use dsh_home::names::Generation;
use dsh_log::Code;
use jiff::{SignedDuration, Timestamp};

use crate::import::add_attachments;

/// No write takes this long, so an older temporary file belongs to none.
const STALE: SignedDuration = SignedDuration::from_hours(24);

pub fn plan(draft: &mut PlanBuilder, backups: &Backups) -> Result<()> {
    let (view, entry) = (draft.view, draft.env().new_folder_name());
    if let Some(error) = view.interruption() {
        return Err(error);
    }
    let mut stored = view.home.stored_attachments();
    let has_lost_frames = |entry: &Arc<SessionEntry>| entry.summary.has(Code::CorruptMiddleFrame);
    let unread = view.contents.entries.iter().find(has_lost_frames);
    let gone = backups.gone_sessions(view).len() as u32;
    let obstacle = match unread {
        _ if gone > 0 => Some(Notice::AttachmentsKeptForGone { count: gone }),
        _ if view.sqlite_store().is_some() => Some(Notice::AttachmentsKeptForStore),
        _ if view.presence.is_running() => Some(Notice::AttachmentsNeedDshStopped),
        unread => unread.map(|entry| Notice::AttachmentsNeedRepair { session: entry.id() }),
    };
    if let Some(obstacle) = obstacle.filter(|_| !stored.is_empty()) {
        draft.add_notice(obstacle);
    } else if !stored.is_empty() {
        let needed = draft.journal.needed_attachments(draft.job)?;
        stored.retain(|(digest, _)| !needed.contains(digest));
        if !stored.is_empty() {
            draft.require_dsh_stopped();
        }
        for (digest, path) in stored {
            draft.trash_file(&path, &entry)?;
            draft.expect_unused(digest);
        }
    }
    stale_temporaries(draft).iter().try_for_each(|path| draft.trash_file(path, &entry))
}

fn stale_temporaries(draft: &PlanBuilder) -> Vec<PathBuf> {
    let home = &draft.view.home;
    let named = |folder: &Path, is_wanted: fn(&str) -> bool| {
        let names = files::names_in(folder).unwrap_or_default().into_iter();
        names.filter(|name| is_wanted(name)).map(|name| folder.join(name)).collect::<Vec<_>>()
    };
    let mut paths = named(&home.attachment_store().join("tmp"), |_| true);
    paths.extend(named(&home.storages(), |name| name.starts_with('.') && name.ends_with(".tmp")));
    // Beside a sound log only: elsewhere it may be the one copy of a conversation, which repair uses.
    let sessions = draft.view.sessions().filter(|it| !draft.view.is_in_store(&it.id()));
    for session in sessions.filter(|it| health::is_sound(it)) {
        let names = session.folder.others.iter();
        let names = names.filter(|name| Generation::of_temporary(name).is_some());
        paths.extend(names.map(|name| session.path.join(name)));
    }
    let is_stale = |path: &PathBuf| {
        let modified = path.symlink_metadata().ok().filter(|it| it.is_file())?.modified().ok()?;
        Some(draft.env().now().duration_since(Timestamp::try_from(modified).ok()?) > STALE)
    };
    paths.retain(|path| is_stale(path) == Some(true));
    paths
}

pub fn recover(draft: &mut PlanBuilder, backups: &Backups) -> Result<()> {
    let (home, job) = (&draft.view.home, draft.job);
    let sessions = draft.view.sessions();
    let mut lost: BTreeSet<_> = sessions.flat_map(|it| it.summary.attachments.clone()).collect();
    lost.retain(|reference| !home.has_intact(reference));
    let total = lost.len();
    for backup in backups.known(job).own {
        let rows = backup.manifest.sessions.iter();
        let mut held = rows.flat_map(|row| row.facts.attachments.difference(&row.lacks));
        if held.any(|reference| lost.contains(reference)) {
            draft.attempt(&backup.path.display().to_string(), None, |draft| {
                let bundle = backup.narrowed(None, false).verify(job)?.bundle();
                let found =
                    lost.extract_if(.., |it| bundle.attachment(it, job).is_some()).collect();
                add_attachments(draft, &bundle, found);
                Ok(())
            })?;
        }
    }
    if lost.len() < total {
        draft.add_notice(Notice::AttachmentsRestored { count: (total - lost.len()) as u32 });
    }
    if !lost.is_empty() {
        draft.add_notice(Notice::InNoBackup { count: lost.len() as u32 });
    }
    Ok(())
}
