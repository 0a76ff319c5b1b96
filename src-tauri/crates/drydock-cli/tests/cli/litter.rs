//! Files that other programs leave in Drydock's folders, and beside logs.

use std::fs;
use std::path::PathBuf;

use drydock_testkit::{files_under, needs_dsh, with_turn};
use serde_json::json;

use crate::backups::back_up;
use crate::{Drydock, HARMONICS, HEIGHTS, OFFLINE, add_turn, failed, items, sample, string};

#[test]
fn what_file_managers_leave_in_drydocks_folders_breaks_nothing() {
    let scratch = sample();
    let workspace = string(&scratch.row("session-sample-retries")["cwd"]).to_owned();
    add_turn(&scratch, OFFLINE, "Always store heights in centimetres.");
    scratch.ok(&["notes", "keep", string(&scratch.ok(&["notes", OFFLINE])["notes"][0]["id"])]);
    scratch.ok(&["workspace", "archive", &workspace]);
    scratch.ok(&["rename", OFFLINE, "Renamed"]);
    scratch.ok(&["compact", OFFLINE, "--mode", "compact", "--apply"]);
    scratch.ok(&["delete", HARMONICS, "--apply"]);
    let own = scratch.home().join("drydock");
    let mut folders = vec![own.join("queue"), own.join("staging"), scratch.folder("backups")];
    for file in files_under(&own).into_keys() {
        folders.extend(file.ancestors().skip(1).map(|folder| own.join(folder)));
    }
    for folder in folders {
        let names = [".DS_Store", "Thumbs.db", "._x.json", "._x.drydock.zip"];
        scratch.write_all(names.map(|name| (folder.join(name), b"\0\x05\x16\x07\xff".to_vec())));
    }

    back_up(&scratch, &[]);
    assert_eq!(items(&scratch.ok(&["notes", "--kept"])["notes"]).len(), 1);
    scratch.ok(&["workspace", "restore", &workspace]);
    scratch.ok(&["clean", "--apply"]);
    scratch.ok(&["versions", OFFLINE]);
    scratch.ok(&["trash", "purge", "--all", "--apply"]);
    scratch.ok(&["delete", "session-sample-night", OFFLINE, "--permanent", "--apply"]);
    assert_eq!(scratch.ok(&["list"])["pending"], json!([]));
}

#[test]
fn the_turns_in_a_sync_tools_conflict_copy_are_recovered() {
    let scratch = sample();
    let copy_of = |id| scratch.log_path(id).with_file_name("session.v4.jsonl-LAPTOP.zstd");
    let [ahead, apart, behind] = [OFFLINE, HEIGHTS, HARMONICS].map(copy_of);
    fs::write(ahead.with_file_name("marks.json"), "{}").unwrap();
    let copies = [
        (ahead, with_turn(scratch.log(OFFLINE), "Only on the laptop.")),
        (apart, with_turn(scratch.log(HEIGHTS), "Also only on the laptop.")),
        (behind, scratch.log(HARMONICS)),
    ];
    for id in [HEIGHTS, HARMONICS] {
        add_turn(&scratch, id, "Only on the desktop.");
    }
    scratch.write_all(copies);

    let findings = failed(&scratch, &["doctor"])["findings"].take();
    let found: Vec<_> =
        items(&findings).iter().map(|it| json!([it["sessionId"], it["code"]])).collect();
    assert_eq!(found, [HEIGHTS, OFFLINE].map(|id| json!([id, "conflict-copy"])));
    scratch.refused(&["compact", OFFLINE, "--apply"], "session-damaged");
    let repaired = scratch.ok(&["repair", "--apply"])["sessions"].take();
    assert_eq!(scratch.ok(&["doctor"])["findings"], json!([]));
    for (words, sessions) in [("\"Only on the laptop\"", 2), ("\"Only on the desktop\"", 2)] {
        assert_eq!(items(&scratch.ok(&["search", words])["hits"]).len(), sessions, "{words}");
    }
    assert!(scratch.log_path(OFFLINE).with_file_name("marks.json").exists());
    needs_dsh!();
    let ids: Vec<_> = items(&repaired).iter().map(|it| string(&it["id"])).collect();
    assert_eq!(scratch.check_only(&ids).accepted().sessions().len(), 3);
}

#[test]
fn a_log_that_has_rotted_without_a_change_of_size_or_time_is_found_and_repaired() {
    let scratch = sample();
    let rot = |path: PathBuf| {
        let (mut bytes, time) =
            (fs::read(&path).unwrap(), path.metadata().unwrap().modified().unwrap());
        let middle = bytes.len() / 2;
        bytes[middle] ^= 0x55;
        let mut file = fs::File::options().write(true).open(&path).unwrap();
        std::io::Write::write_all(&mut file, &bytes).unwrap();
        file.set_modified(time).unwrap();
    };
    scratch.ok(&["doctor"]);
    rot(scratch.log_path(OFFLINE));
    assert_eq!(failed(&scratch, &["doctor"])["findings"][0]["sessionId"], OFFLINE);
    rot(scratch.log_path(HARMONICS));
    assert_eq!(scratch.ok(&["repair", HARMONICS])["sessions"][0]["id"], HARMONICS);
}

#[test]
fn litter_in_both_places_of_a_trash_entry_does_not_keep_it_from_coming_back() {
    let scratch = sample();
    let (drive, log) = (scratch.folder("drive"), scratch.log(OFFLINE));
    scratch.ok(&["settings", "trashFolder", crate::text(&drive)]);
    scratch.ok(&["delete", OFFLINE, "--apply"]);
    let entry = scratch.ok(&["trash", "list"])["entries"][0]["id"].take();
    for trash in [drive.join("drydock-trash"), scratch.home().join("drydock/trash")] {
        fs::write(trash.join(crate::string(&entry)).join(".DS_Store"), "x").unwrap();
    }
    scratch.ok(&["trash", "restore", OFFLINE]);
    assert!(scratch.log(OFFLINE) == log);
}

#[test]
fn a_damaged_file_of_notes_is_named_and_kept_and_hides_no_other_note() {
    let scratch = sample();
    crate::add_turn(&scratch, OFFLINE, "Always store heights in centimetres.");
    crate::add_turn(&scratch, crate::HEIGHTS, "Never round a tide table by hand.");
    let first_note = |id| scratch.ok(&["notes", id])["notes"][0]["id"].take();
    let (sound, damaged) = (first_note(OFFLINE), first_note(crate::HEIGHTS));
    scratch.ok(&["notes", "keep", string(&sound), string(&damaged)]);
    let file = scratch.home().join(format!("drydock/notes/{}.json", crate::HEIGHTS));
    fs::write(&file, "{").unwrap();

    let list = scratch.refused(&["notes", "--kept"], "bad-record");
    assert_eq!(crate::column(&list["notes"], "id"), std::slice::from_ref(&sound));
    scratch.ok(&["notes", "export", OFFLINE]);
    scratch.ok(&["notes", "drop", string(&sound)]);
    scratch.refused(&["notes", "keep", string(&damaged)], "bad-record");
    assert_eq!(fs::read(file).unwrap(), b"{");
}
