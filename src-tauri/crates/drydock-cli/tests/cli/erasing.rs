//! Erasing takes what was named and no more, leaves nothing, and is held up by nothing.

use std::fs;

use serde_json::json;

use crate::backups::{archive_of, back_up};
use crate::{
    Drydock, HARMONICS, HEIGHTS, OFFLINE, add_turn, failed, files_holding, has_note, sample,
    string, text,
};

#[test]
fn an_id_is_never_taken_for_the_start_of_another() {
    let scratch = sample();
    scratch.refused(&["delete", "sample-off", "--permanent", "--apply"], "whole-id-needed");
    scratch.ok(&["delete", "sample-harmonics", "--permanent", "--apply"]);
    scratch.refused(&["delete", HARMONICS, "--permanent", "--apply"], "no-session");
    scratch.refused(&["delete", HARMONICS, "--apply"], "no-session");

    scratch.ok(&["delete", "sample-harmonics-ag", "--apply"]);
    scratch.refused(&["trash", "purge", HARMONICS, "--apply"], "no-trash-entry");
    scratch.refused(&["trash", "purge", "sample-harmonics-ag", "--apply"], "whole-id-needed");
    scratch.ok(&["trash", "restore", "sample-harmonics-ag"]);
}

#[test]
fn a_damaged_record_holds_nothing_up_and_hides_no_undo_copy() {
    for folder in ["journal", "queue"] {
        let scratch = sample();
        add_turn(&scratch, OFFLINE, "barnacle");
        scratch.ok(&["compact", OFFLINE, "--keep-last-turns", "1", "--apply"]);
        fs::remove_file(scratch.home().join("drydock/journal/00000001.json")).unwrap();
        scratch.write_all([(format!("drydock/{folder}/00000001.json").into(), Vec::new())]);
        assert_eq!(scratch.ok(&["versions", OFFLINE])["versions"][0]["turns"], 3);

        scratch.ok(&["delete", OFFLINE, "--permanent", "--apply"]);
        assert_eq!(
            files_holding(&scratch.home(), "barnacle"),
            [""; 0].map(std::path::PathBuf::from)
        );
        scratch.ok(&["rename", HEIGHTS, "Still possible"]);
        scratch.export(&[HEIGHTS]);
        assert_eq!(scratch.ok(&["list"])["pending"], json!([]));
    }
}

#[test]
fn a_damaged_backup_is_named_and_the_others_are_cleared() {
    let scratch = sample();
    let project = string(&scratch.row(OFFLINE)["cwd"]).to_owned();
    let paths = ["First.", "Second."].map(|prompt| {
        add_turn(&scratch, OFFLINE, prompt);
        string(&archive_of(&back_up(&scratch, &[]), project.as_ref())["path"]).to_owned()
    });
    let mut bytes = fs::read(&paths[1]).unwrap();
    bytes[100] ^= 1;
    fs::write(&paths[1], bytes).unwrap();
    scratch.ok(&["delete", OFFLINE, "--permanent", "--apply"]);

    let answer = scratch.refused(&["trash", "purge-backups", OFFLINE, "--apply"], "not-erased");
    assert_eq!(answer["error"]["path"], paths[1]);
    assert!(!scratch.ok(&["backups", &paths[0]]).to_string().contains(OFFLINE));
    assert_eq!(scratch.ok(&["list"])["pending"], json!([]));
}

#[test]
fn backups_on_an_unplugged_drive_are_not_taken_for_cleared() {
    let scratch = sample();
    let drive = scratch.folder("drive");
    scratch.ok(&["backup", "--to", text(&drive.join("dsh"))]);
    fs::rename(&drive, drive.with_file_name("unplugged")).unwrap();
    assert!(has_note(&scratch.ok(&["delete", OFFLINE, "--permanent", "--apply"]), "text-may-stay"));
    assert_eq!(
        failed(&scratch, &["trash", "purge-backups", OFFLINE, "--apply"])["error"]["code"],
        "not-erased"
    );
}

#[test]
fn the_index_of_a_home_that_was_renamed_is_erased_too() {
    let scratch = sample();
    add_turn(&scratch, OFFLINE, "barnacle");
    scratch.ok(&["search", "barnacle"]);
    let caches = || fs::read_dir(scratch.folder("own/cache")).unwrap().map(|it| it.unwrap().path());
    let old: Vec<_> = caches().collect();
    let renamed = scratch.home().with_file_name("renamed");
    fs::rename(scratch.home(), &renamed).unwrap();
    scratch.ok(&["--home", text(&renamed), "delete", OFFLINE, "--permanent", "--apply"]);
    assert!(old.len() >= 2 && caches().all(|path| !old.contains(&path)));
}

#[test]
fn zipped_chats_are_unpacked_in_private_and_swept_after_a_kill() {
    let scratch = sample();
    let chat =
        json!([{"role": "user", "content": "barnacle"}, {"role": "assistant", "content": "Yes."}]);
    let archive = scratch.folder("downloads").join("chats.zip");
    crate::archives::zip(
        text(&archive),
        &vec![("chats/one.json".to_owned(), chat.to_string().into())],
    );
    // Nothing can be unpacked in a temporary folder that is not there.
    let nowhere = scratch.folder("downloads").join("absent");
    let mut discover = scratch.command();
    discover
        .args(["discover", text(&archive), "--json"])
        .envs(["TMPDIR", "TMP"].map(|name| (name, &nowhere)));
    let found: serde_json::Value =
        serde_json::from_slice(&discover.output().unwrap().stdout).unwrap();
    assert_eq!(crate::items(&found["found"]).len(), 1, "{found}");

    let left = scratch.folder("own/cache/unpacked/killed/files").join("one.json");
    fs::write(&left, chat.to_string()).unwrap();
    scratch.ok(&["list"]);
    assert!(!left.exists());
}

#[test]
fn a_chosen_backup_folder_that_is_not_there_is_not_taken_for_cleared() {
    let scratch = sample();
    let drive = scratch.folder("drive");
    scratch.ok(&["schedule", "daily", "--to", text(&drive)]);
    scratch.ok(&["backup"]);
    fs::rename(&drive, drive.with_file_name("unplugged")).unwrap();
    assert!(has_note(&scratch.ok(&["delete", OFFLINE, "--permanent", "--apply"]), "text-may-stay"));
    failed(&scratch, &["trash", "purge-backups", OFFLINE, "--apply"]);
}

#[test]
fn an_entry_on_an_unplugged_drive_is_named_and_can_be_given_up() {
    let scratch = sample();
    let drive = scratch.folder("drive");
    scratch.ok(&["settings", "trashFolder", text(&drive)]);
    back_up(&scratch, &[]);
    scratch.ok(&["delete", OFFLINE, "--apply"]);
    let entry = scratch.ok(&["trash", "list"])["entries"][0]["id"].take();
    scratch.ok(&["restore", text(&scratch.folder("backups")), "--session", OFFLINE]);
    fs::rename(&drive, drive.with_file_name("unplugged")).unwrap();

    scratch.refused(&["trash", "restore", OFFLINE], "trash-unreachable");
    assert!(has_note(&scratch.ok(&["delete", OFFLINE, "--permanent", "--apply"]), "text-may-stay"));
    scratch.ok(&["delete", HEIGHTS, "--apply"]);
    let emptied = failed(&scratch, &["trash", "purge", "--all", "--apply"]);
    assert_eq!(emptied["error"]["code"], "trash-unreachable");
    let left = scratch.ok(&["trash", "list"]);
    assert_eq!((&left["entries"], &left["unreachable"][0]["id"]), (&json!([]), &entry));
    assert!(has_note(&scratch.ok(&["trash", "purge", string(&entry), "--apply"]), "text-may-stay"));
    scratch.ok(&["clean", "--apply"]);
}

#[test]
fn sessions_that_were_made_from_the_erased_one_are_named() {
    let scratch = sample();
    let copy = scratch.log_path(HEIGHTS).with_file_name("session.v4.jsonl-LAPTOP.zstd");
    fs::write(copy, drydock_testkit::with_turn(scratch.log(HEIGHTS), "On the laptop.")).unwrap();
    add_turn(&scratch, HEIGHTS, "On the desktop.");
    scratch.ok(&["repair", "--apply"]);
    scratch.ok(&["salvage", OFFLINE, "--apply"]);
    for erase in [["delete", HEIGHTS, "--permanent"], ["trash", "purge", OFFLINE]] {
        let traces = scratch.ok(&erase)["traces"].take();
        assert!(crate::items(&traces).iter().any(|it| it["relation"] == "copy"), "{erase:?}");
    }
}
