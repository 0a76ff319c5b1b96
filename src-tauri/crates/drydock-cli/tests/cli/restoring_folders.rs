//! A folder of backups gives the newest sound copy of each session, from any computer.

use std::fs;

use drydock_testkit::{Scratch, files_under, frames, needs_dsh};
use serde_json::{Value, json};

use crate::backups::{archive_of, back_up, write};
use crate::{
    Drydock, HARMONICS, HEIGHTS, OFFLINE, add_turn, failed, has_note, items, sample, string, text,
};

fn restore(target: &Scratch, source: &Scratch, flags: &[&str]) -> Value {
    target.ok(&[&["restore", text(&source.folder("backups")), "--mine"], flags].concat())
}

fn workspaces(scratch: &Scratch) -> Vec<String> {
    items(&scratch.ok(&["list"])["workspaces"])
        .iter()
        .map(|it| string(&it["path"]).to_owned())
        .collect()
}

#[test]
fn a_new_computer_that_has_backed_up_into_the_folder_still_gets_the_old_sessions() {
    let (old, new) = (Scratch::generated(), sample());
    back_up(&old, &[]);
    new.ok(&["backup", "--to", text(&old.folder("backups"))]);
    assert_eq!(items(&restore(&new, &old, &[])["restored"]).len(), 14);
}

#[test]
fn two_computers_with_one_path_lose_nothing_of_each_other() {
    let (scratch, target) = (sample(), Scratch::empty());
    let logs = scratch.logs();
    add_turn(&scratch, OFFLINE, "Only on the desktop.");
    add_turn(&scratch, HEIGHTS, "On the desktop, and longer than that of the laptop.");
    back_up(&scratch, &[]);
    fs::remove_dir_all(scratch.folder("own")).unwrap();
    scratch.write_all(
        logs.into_iter().map(|(name, log)| (scratch.home().join("sessions").join(name), log)),
    );
    add_turn(&scratch, HEIGHTS, "On the laptop.");
    assert_eq!(back_up(&scratch, &["--keep", "1"])["removed"], json!([]));

    restore(&target, &scratch, &[]);
    assert_eq!(target.row(OFFLINE)["turns"], 3);
    assert!(target.log(HEIGHTS) == scratch.log(HEIGHTS));
    let copy = target.ok(&["search", "longer than that of the laptop"])["hits"].take();
    assert!(items(&copy).len() == 1 && copy[0]["sessionId"] != HEIGHTS, "{copy}");
}

#[test]
fn what_the_user_deleted_or_compacted_stays_so_even_if_the_home_is_lost() {
    let (scratch, target) = (sample(), Scratch::empty());
    back_up(&scratch, &[]);
    let (emptied, log) = ("session-sample-checklist-zh", scratch.log(OFFLINE));
    let workspace = string(&scratch.row(emptied)["cwd"]).to_owned();
    scratch.ok(&["compact", HEIGHTS, "--keep-last-turns", "1", "--apply"]);
    scratch.ok(&["delete", OFFLINE, "--apply"]);
    back_up(&scratch, &[]);
    // Nothing but the loss of a whole workspace has changed.
    scratch.ok(&["delete", emptied, "--apply"]);
    let registry = scratch.home().join("storages/workspace.json");
    let mut file: Value = fs::read_to_string(&registry).unwrap().parse().unwrap();
    file["tables"]["workspaces"].as_object_mut().unwrap().retain(|_, it| it["path"] != workspace);
    let kept = file["tables"]["workspaces"].clone();
    file["global"]["workspaceIds"]
        .as_array_mut()
        .unwrap()
        .retain(|id| kept.get(string(id)).is_some());
    fs::write(registry, file.to_string()).unwrap();
    back_up(&scratch, &[]);

    let answer = restore(&target, &scratch, &[]);
    let left = items(&answer["skipped"]).iter().filter(|it| it["reason"] == "deleted-since");
    assert_eq!(left.count(), 2, "{answer}");
    assert!(target.logs() == scratch.logs() && !workspaces(&target).contains(&workspace));
    restore(&target, &scratch, &["--session", OFFLINE]);
    assert!(target.log(OFFLINE) == log);
}

#[test]
fn a_damaged_backup_still_gives_the_sessions_that_are_sound_in_it() {
    let (scratch, target) = (sample(), Scratch::empty());
    let (project, older) = (string(&scratch.row(OFFLINE)["cwd"]).to_owned(), scratch.log(OFFLINE));
    back_up(&scratch, &[]);
    for id in [OFFLINE, HARMONICS] {
        add_turn(&scratch, id, "Only in the newest backup.");
    }
    let path = string(&archive_of(&back_up(&scratch, &[]), project.as_ref())["path"]).to_owned();
    let mut bytes = fs::read(&path).unwrap();
    let at = bytes.windows(older.len()).position(|part| part == older).unwrap();
    bytes[at + 20] ^= 1;
    fs::write(path, bytes).unwrap();
    failed(&target, &["restore", text(&scratch.folder("backups")), "--mine"]);
    assert!(target.log(OFFLINE) == older && target.log(HARMONICS) == scratch.log(HARMONICS));
}

#[test]
fn an_image_that_is_damaged_in_the_newest_backup_comes_from_the_one_before() {
    let (scratch, target) = (sample(), Scratch::empty());
    let images = |scratch: &Scratch| files_under(&scratch.home().join("attachments/v1/objects"));
    let project = string(&scratch.row(HEIGHTS)["cwd"]).to_owned();
    back_up(&scratch, &[]);
    add_turn(&scratch, HEIGHTS, "Only in the newest backup.");
    let path = string(&archive_of(&back_up(&scratch, &[]), project.as_ref())["path"]).to_owned();
    let (name, _) = images(&scratch).pop_first().unwrap();
    let hash = name.file_name().unwrap().as_encoded_bytes();
    let mut bytes = fs::read(&path).unwrap();
    // The first mention is the entry's name, which its contents follow.
    let at = bytes.windows(hash.len()).position(|part| part == hash).unwrap();
    bytes[at + 1000] ^= 1;
    fs::write(path, bytes).unwrap();
    failed(&target, &["restore", text(&scratch.folder("backups")), "--mine"]);
    assert!(images(&target) == images(&scratch) && target.log(HEIGHTS) == scratch.log(HEIGHTS));
}

#[test]
fn a_workspace_that_was_relocated_is_not_revived() {
    let (scratch, target) = (sample(), Scratch::empty());
    let (old, new) = (scratch.folder("old"), scratch.folder("parent").join("new"));
    scratch.ok(&["move", OFFLINE, "--to", text(&old), "--apply"]);
    write(&old, &[("a.txt", "one")]);
    back_up(&scratch, &[]);
    fs::rename(&old, &new).unwrap();
    scratch.ok(&["workspace", "relocate", text(&old), text(&new), "--apply"]);
    restore(&scratch, &scratch, &["--files"]);
    back_up(&scratch, &[]);
    assert!(has_note(&restore(&target, &scratch, &["--files"]), "workspace-left-out"));
    assert!(!old.exists());
    for home in [&scratch, &target] {
        assert!(!workspaces(home).contains(&text(&old).to_owned()));
    }
}

#[test]
fn files_that_are_brought_later_follow_the_mapping_of_their_sessions() {
    let (scratch, target) = (sample(), Scratch::empty());
    let (old, new) = (scratch.folder("old"), target.folder("new"));
    scratch.ok(&["move", OFFLINE, "--to", text(&old), "--apply"]);
    write(&old, &[("a.txt", "one")]);
    back_up(&scratch, &[]);
    back_up(&scratch, &["--no-files"]);
    fs::remove_dir_all(&old).unwrap();
    restore(&target, &scratch, &["--map", &format!("{}={}", text(&old), text(&new))]);
    assert!(has_note(&restore(&target, &scratch, &["--files"]), "mapped-as-before"));
    assert!(new.join("a.txt").exists() && !old.exists());
}

#[test]
fn what_one_computer_removes_hides_no_turn_of_another() {
    let (desktop, laptop, target) = (sample(), Scratch::empty(), Scratch::empty());
    back_up(&desktop, &[]);
    restore(&laptop, &desktop, &[]);
    for id in [OFFLINE, HEIGHTS] {
        add_turn(&laptop, id, "Only on the laptop.");
    }
    laptop.ok(&["backup", "--to", text(&desktop.folder("backups"))]);
    desktop.ok(&["delete", OFFLINE, "--apply"]);
    desktop.ok(&["compact", HEIGHTS, "--keep-last-turns", "1", "--apply"]);
    back_up(&desktop, &[]);

    restore(&target, &desktop, &[]);
    assert!(target.log(OFFLINE) == laptop.log(OFFLINE));
    assert!(target.log(HEIGHTS) == laptop.log(HEIGHTS));
}

#[test]
fn a_removal_that_was_undone_after_the_backup_counts_no_more() {
    let scratch = sample();
    let logs = scratch.logs();
    back_up(&scratch, &[]);
    scratch.ok(&["delete", OFFLINE, "--apply"]);
    scratch.ok(&["compact", HEIGHTS, "--keep-last-turns", "1", "--apply"]);
    back_up(&scratch, &[]);
    for (undone, id) in [("1", OFFLINE), ("2", HEIGHTS)] {
        scratch.ok(&["undo", undone]);
        fs::remove_dir_all(scratch.log_path(id).parent().unwrap()).unwrap();
    }
    restore(&scratch, &scratch, &[]);
    assert!(scratch.logs() == logs);
}

#[test]
fn a_sound_copy_keeps_the_id_and_a_later_damaged_one_comes_beside_it() {
    let (scratch, target) = (sample(), Scratch::empty());
    let sound = scratch.log(OFFLINE);
    let project = string(&scratch.row(OFFLINE)["cwd"]).to_owned();
    back_up(&scratch, &[]);
    add_turn(&scratch, OFFLINE, "After the damage.");
    let mut log = scratch.log(OFFLINE);
    let frames = frames(&sound);
    let fullest = frames.iter().max_by_key(|frame| frame.len()).unwrap();
    let start = log.windows(fullest.len()).position(|part| part == *fullest).unwrap();
    log[start + 8..start + fullest.len() - 8].fill(0xff);
    fs::write(scratch.log_path(OFFLINE), log).unwrap();
    let newest = archive_of(&back_up(&scratch, &[]), project.as_ref())["path"].clone();

    restore(&target, &scratch, &[]);
    assert!(target.log(OFFLINE) == sound);
    assert_eq!(items(&target.ok(&["search", "After the damage"])["hits"]).len(), 1);
    let alone = Scratch::empty().ok(&["restore", string(&newest), "--mine"]);
    assert!(has_note(&alone, "restored-damaged"), "{alone}");
    needs_dsh!();
    target.check().accepted();
}

#[test]
fn a_new_computer_deletes_for_the_one_that_it_restored_from() {
    let (old, new, target) = (sample(), Scratch::empty(), Scratch::empty());
    back_up(&old, &[]);
    restore(&new, &old, &[]);
    new.ok(&["delete", OFFLINE, "--apply"]);
    new.ok(&["backup", "--to", text(&old.folder("backups"))]);
    restore(&target, &old, &[]);
    assert!(target.logs() == new.logs());
}
