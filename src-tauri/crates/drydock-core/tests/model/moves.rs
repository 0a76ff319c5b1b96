//! All that can happen to a home. Each returns whether it succeeded, or none if it found nothing to act on.

use std::fs;

use drydock_core::api::*;
use drydock_testkit::{files_under, with_turn};

use crate::world::World;

pub type Move = (&'static str, fn(&mut World) -> Option<bool>);

macro_rules! request {
    ($world:ident, $request:expr) => {
        |$world| {
            let request = $request;
            $world.perform(request)
        }
    };
}

/// Undoing these, last first, must give the home as it was.
pub const REVERSIBLE: &[Move] = &[
    ("delete", request!(it, Request::Delete { ids: it.ids()?, files: Vec::new() })),
    ("restore", request!(it, Request::Restore { entries: vec![trash_entry(it)?], only: None })),
    ("move", request!(it, Request::Move { ids: it.ids()?, to: it.folder()? })),
    ("rename", request!(it, Request::Rename { id: it.id()?, title: title(it) })),
    ("archive", request!(it, Request::Archive { ids: it.ids()? })),
    (
        "unarchive",
        request!(it, Request::Unarchive { ids: vec![it.session_that(|it| it.archived)?.id] }),
    ),
    ("pin", request!(it, Request::Pin { ids: it.ids()? })),
    ("unpin", request!(it, Request::Unpin { ids: vec![it.session_that(|it| it.pinned)?.id] })),
    (
        "compact",
        request!(
            it,
            Request::Compact { ids: it.ids()?, keep_last_turns: None, mode: Some(Mode::Compact) }
        ),
    ),
    (
        "drop turns",
        request!(it, Request::Compact { ids: it.ids()?, keep_last_turns: Some(1), mode: None }),
    ),
    ("hide", request!(it, Request::Hide { choice: first_turn(it.id()?), shorten: false })),
    ("branch", request!(it, Request::Branch { id: it.id()?, at_turn: 1, title: None })),
    ("rewind", request!(it, Request::Rewind { id: it.id()?, to_turn: 1 })),
    ("salvage", request!(it, Request::Salvage { id: it.id()? })),
    (
        "import",
        request!(
            it,
            Request::Import(ImportRequest {
                paths: vec![it.export.clone()],
                duplicates: Duplicates::Copy,
                ..ImportRequest::default()
            })
        ),
    ),
    ("put away", request!(it, Request::PutAwayWorkspace { path: it.workspace()? })),
    ("restore workspace", request!(it, Request::RestoreWorkspace { path: put_away(it)? })),
    ("forget workspace", request!(it, Request::ForgetWorkspace { path: put_away(it)? })),
    (
        "relocate",
        request!(it, Request::RelocateWorkspace { from: it.workspace()?, to: it.folder()? }),
    ),
    (
        "rename workspace",
        request!(it, Request::RenameWorkspace { path: it.workspace()?, title: title(it) }),
    ),
    ("regroup", |it| it.perform(Request::Regroup)),
    ("restore version", restore_version),
    ("undo the last", |it| it.perform(Request::Undo { operation: None })),
];

pub const EVERY_OTHER: &[Move] = &[
    (
        "undo any",
        request!(
            it,
            Request::Undo { operation: Some(it.pick(it.drydock.journal.history().ok()?)?.id) }
        ),
    ),
    (
        "upgrade",
        request!(it, Request::Upgrade { ids: vec![it.session_that(|it| it.format < 4)?.id] }),
    ),
    ("delete permanently", request!(it, Request::DeletePermanently { ids: vec![it.id()?] })),
    ("purge", request!(it, Request::Purge { entries: vec![trash_entry(it)?] })),
    ("erase undo copies", erase_undo_copies),
    (
        "erase from backups",
        request!(it, Request::EraseFromBackups { ids: it.erased.iter().cloned().collect() }),
    ),
    ("back up", |it| Some(it.back_up())),
    ("restore backups", restore_backups),
    ("lose a session and restore it", |it| lose_session(it).and_then(|_| restore_backups(it))),
    (
        "lose a session and forget it",
        request!(it, Request::ForgetSessions { ids: vec![lose_session(it)?] }),
    ),
    ("lose the images and recover them", lose_and_recover_images),
    ("damage and repair", damage_and_repair),
    ("clean", clean),
    ("keep a note", request!(it, Request::KeepNotes { ids: vec![note(it)?] })),
    ("edit a note", request!(it, Request::EditNote { id: note(it)?, text: title(it) })),
    ("drop a note", request!(it, Request::DropNotes { ids: vec![note(it)?] })),
    ("DSH adds a turn", |it| add_turn(it).map(|_| true)),
    ("DSH adds a turn to a compacted session", compact_and_continue),
    ("DSH starts, and a change is queued", queue),
    ("DSH quits", |it| Some(it.quit_dsh())),
    ("DSH quits at once", |it| queue(it).map(|_| it.quit_dsh())),
    ("the drive is unplugged", |it| Some(it.set_drive(false))),
    ("the drive is plugged in", |it| Some(!it.set_drive(true))),
    ("the drive is plugged in for a backup", |it| Some(!it.set_drive(true) & it.back_up())),
    ("a file manager leaves litter", litter),
];

fn first_turn(id: String) -> MessageChoice {
    MessageChoice { id, messages: Vec::new(), turns: Some(TurnRange { first: 1, last: Some(1) }) }
}

fn title(world: &World) -> String {
    format!("Title {}", world.story.len())
}

fn trash_entry(world: &mut World) -> Option<String> {
    Some(world.pick(world.drydock.journal.trash().ok()?)?.id)
}

fn put_away(world: &mut World) -> Option<std::path::PathBuf> {
    Some(world.pick(world.drydock.put_away_workspaces().ok()?)?.path.into())
}

fn restore_version(world: &mut World) -> Option<bool> {
    let changed = world.drydock.journal.history().ok()?.into_iter().flat_map(|it| it.sessions);
    let id = world.pick(changed)?.id;
    let version = world.pick(world.drydock.versions(&id, &Job::default()).ok()?.versions)?.id;
    world.perform(Request::RestoreVersion { id, version })
}

fn erase_undo_copies(world: &mut World) -> Option<bool> {
    let outcome = world.outcome(Request::PurgeUndoCopies { older_than_days: 0 })?;
    let warns = |note: &Notice| matches!(note, Notice::UndoCopiesErased { turns: 1.., .. });
    world.has_agreed_to_lose_undo_copies = outcome.effect.notes.iter().any(warns);
    Some(outcome.operation.is_some())
}

fn restore_backups(world: &mut World) -> Option<bool> {
    let (paths, files) = (vec![world.drive.join("backups")], true);
    world.perform(Request::RestoreBackup(RestoreRequest {
        paths,
        files,
        ..RestoreRequest::default()
    }))
}

/// As another program would remove it. Only a backup can make up for that.
fn lose_session(world: &mut World) -> Option<String> {
    let id = world.id().filter(|_| world.back_up())?;
    fs::remove_dir_all(world.scratch.log_path(&id).parent()?).unwrap();
    Some(id)
}

fn lose_and_recover_images(world: &mut World) -> Option<bool> {
    if !world.back_up() {
        return None;
    }
    fs::remove_dir_all(world.scratch.home().join("attachments")).ok()?;
    world.perform(Request::RecoverAttachments)
}

fn damage_and_repair(world: &mut World) -> Option<bool> {
    let id = world.session_that(|it| it.format == 4 && it.trouble.is_none())?.id;
    fs::write(world.scratch.log_path(&id), [world.scratch.log(&id), vec![0; 64]].concat()).unwrap();
    world.perform(Request::Repair { ids: vec![id], split: false, folders: None })
}

fn clean(world: &mut World) -> Option<bool> {
    let leftover =
        world.scratch.home().join("storages").join(format!(".{}.tmp", world.story.len()));
    fs::File::create(leftover).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    world.perform(Request::Clean)
}

fn add_turn(world: &mut World) -> Option<String> {
    let id = world.session_that(|it| it.format == 4 && it.trouble.is_none())?.id;
    add_turn_to(world, &id);
    Some(id)
}

fn add_turn_to(world: &World, id: &str) {
    let prompt = format!("Always round height number {} to centimetres.", world.story.len());
    fs::write(world.scratch.log_path(id), with_turn(world.scratch.log(id), &prompt)).unwrap();
}

fn compact_and_continue(world: &mut World) -> Option<bool> {
    let id = world.session_that(|it| it.format == 4 && it.trouble.is_none() && it.turns > 1)?.id;
    let done = world.perform(Request::Compact {
        ids: vec![id.clone()],
        keep_last_turns: Some(1),
        mode: None,
    });
    add_turn_to(world, &id);
    done
}

fn note(world: &mut World) -> Option<String> {
    let selection = Selection::Sessions { ids: vec![add_turn(world)?] };
    let query = NoteQuery { selection, text: String::new(), suggestions: true };
    Some(world.pick(world.drydock.catalogue.notes(&query, &Job::default()).ok()?.notes)?.id)
}

fn queue(world: &mut World) -> Option<bool> {
    if !world.start_dsh() {
        return None;
    }
    let ids = vec![world.session_that(|it| it.format < 4).map(|it| it.id).or_else(|| world.id())?];
    let requests = [
        Request::Move { ids: ids.clone(), to: world.folder()? },
        Request::Compact { ids: ids.clone(), keep_last_turns: Some(1), mode: None },
        Request::Delete { ids, files: Vec::new() },
    ];
    let request = world.pick(requests)?;
    Some(world.outcome(request)?.operation?.state == OperationState::Pending)
}

fn litter(world: &mut World) -> Option<bool> {
    for root in [world.scratch.home().join("drydock"), world.drive.clone()] {
        for file in files_under(&root).into_keys() {
            for folder in file.ancestors().skip(1) {
                fs::write(root.join(folder).join(".DS_Store"), [0, 0xFF]).unwrap();
                fs::write(root.join(folder).join("._00000001.json"), [0, 0xFF]).unwrap();
            }
        }
    }
    Some(true)
}
