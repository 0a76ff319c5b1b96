//! Undo and the queue, in sequences that once lost something or reversed the wrong thing.

use std::fs;

use drydock_testkit::{
    RELEASES, Scratch, fault_that_stops_dsh, more_turns, needs_dsh, pack, rows, with_turn,
};
use serde_json::json;

use crate::backups::own_project;
use crate::{Drydock, HARMONICS, HEIGHTS, OFFLINE, failed, has_note, items, sample, string, text};

#[test]
fn a_session_that_an_undo_leaves_out_can_be_undone_later() {
    let scratch = sample();
    let before = scratch.logs();
    scratch.ok(&["compact", HEIGHTS, OFFLINE, "--keep-last-turns", "1", "--apply"]);
    scratch.ok(&["rename", OFFLINE, "In the way"]);
    scratch.refused(&["undo", "1"], "changed-since");
    assert_eq!([HEIGHTS, OFFLINE].map(|id| scratch.row(id)["turns"].take()), [3, 1]);
    let compaction =
        || scratch.ok(&["history"])["operations"].as_array_mut().unwrap().pop().unwrap();
    assert_eq!(json!([compaction()["state"], compaction()["partlyUndone"]]), json!(["done", true]));

    scratch.ok(&["undo"]);
    scratch.ok(&["undo"]);
    assert!(scratch.logs() == before && compaction()["state"] == "undone");
}

#[test]
fn erasing_one_session_of_a_batch_leaves_the_undo_of_the_others() {
    for batch in
        [&["compact", "--keep-last-turns=1", "--apply"][..], &["delete", "--apply"], &["archive"]]
    {
        let scratch = sample();
        let (log, row) = (scratch.log(HEIGHTS), scratch.row(HEIGHTS));
        scratch.ok(&[batch, &[HEIGHTS, OFFLINE]].concat());
        let erase =
            if batch[0] == "delete" { ["trash", "purge"] } else { ["delete", "--permanent"] };
        scratch.ok(&[&erase[..], &[OFFLINE, "--apply"]].concat());
        scratch.ok(&["undo", "1"]);
        assert!(scratch.log(HEIGHTS) == log, "{batch:?}");
        assert_eq!(scratch.row(HEIGHTS)["archived"], row["archived"]);
        assert!(!scratch.registry().to_string().contains(OFFLINE), "{batch:?}");
    }
}

#[test]
fn a_bare_undo_never_passes_over_the_last_change() {
    let scratch = sample();
    scratch.ok(&["rename", HEIGHTS, "Stays"]);
    scratch.ok(&["delete", OFFLINE, "--permanent", "--apply"]);
    scratch.refused(&["undo"], "cannot-undo");

    let (drive, away) = (scratch.folder("drive"), scratch.folder("away").join("drive"));
    scratch.ok(&["settings", "trashFolder", text(&drive)]);
    scratch.ok(&["delete", HARMONICS, "--apply"]);
    fs::rename(&drive, &away).unwrap();
    scratch.refused(&["undo"], "trash-unreachable");
    assert_eq!(scratch.ok(&["history"])["operations"][0]["noUndo"], "unreachable");
    fs::rename(&away, &drive).unwrap();
    scratch.ok(&["undo"]);
    assert_eq!(
        json!([scratch.row(HARMONICS)["turns"], scratch.row(HEIGHTS)["title"]]),
        json!([2, "Stays"])
    );
}

#[test]
fn undoing_an_import_keeps_the_files_that_its_archive_no_longer_has() {
    let (source, target) = (Scratch::generated(), Scratch::empty());
    own_project(&source, "chat", &[("only.txt", "the only copy")]);
    let archive = source.export(&[source.id("chat"), "--files"]);
    let project = target.folder("project");
    target.ok(&["import", &archive, "--files", "--workspace", text(&project)]);
    fs::copy(source.export(&[source.id("tools")]), &archive).unwrap();
    assert!(has_note(&target.ok(&["undo"]), "files-stay"));
    assert_eq!(fs::read(project.join("only.txt")).unwrap(), b"the only copy");
}

#[test]
fn undo_keeps_what_a_plugin_has_put_beside_the_log_since() {
    let scratch = sample();
    let (log, beside) =
        (scratch.log(OFFLINE), |name| scratch.log_path(OFFLINE).with_file_name(name));
    fs::write(beside("marks.json"), "old").unwrap();
    scratch.ok(&["compact", OFFLINE, "--keep-last-turns", "1", "--apply"]);
    fs::write(beside("marks.json"), "newer").unwrap();
    fs::write(beside("stars.json"), "new").unwrap();
    scratch.ok(&["undo"]);
    assert!(scratch.log(OFFLINE) == log);
    assert_eq!(
        ["marks.json", "stars.json"].map(|it| fs::read_to_string(beside(it)).unwrap()),
        ["newer", "new"]
    );
}

#[test]
fn undoing_a_repair_says_whenever_dsh_will_not_start_again() {
    let mut stopped = 0;
    for case in Scratch::damage_cases() {
        let scratch = Scratch::damaged(&case);
        let findings = scratch.run(&["doctor", "--json"]).stdout;
        if fault_that_stops_dsh(&scratch.home()).is_some()
            || String::from_utf8(findings).unwrap().contains("stops-dsh")
        {
            scratch.run(&["repair", "--apply"]);
            assert!(has_note(&scratch.ok(&["undo"]), "stops-dsh-again"), "{case}");
            stopped += 1;
        }
    }
    assert!(stopped >= 3);
}

#[test]
fn a_queued_change_drops_nothing_that_its_preview_did_not_show() {
    needs_dsh!();
    let scratch = Scratch::generated_by(RELEASES[2]);
    let (compacted, deleted, untouched) =
        (scratch.id("chat"), scratch.id("tools"), scratch.id("image"));
    let dsh = scratch.web();
    for change in
        [&["compact", compacted, "--keep-last-turns", "1"][..], &["delete", deleted, untouched]]
    {
        assert_eq!(scratch.ok(&[change, &["--apply"]].concat())["waits"], "everything");
    }
    drop(dsh);
    for id in [compacted, deleted] {
        let (mut log, turns) = (scratch.log(id), scratch.row(id)["turns"].as_u64().unwrap());
        let events = rows(&log).iter().rev().find_map(|row| row["seq"].as_u64()).unwrap() + 1;
        log.extend(more_turns(events as usize, turns as usize, 4, |turn| format!("Prompt {turn}")));
        fs::write(scratch.log_path(id), log).unwrap();
    }
    let before = [compacted, deleted].map(|id| scratch.log(id));
    let pending = failed(&scratch, &["sync"])["pending"].take();
    let conflicts: Vec<_> =
        items(&pending).iter().map(|it| string(&it["conflict"]["code"])).collect();
    assert_eq!(conflicts, ["continued-since"; 2]);
    assert!(
        [compacted, deleted].map(|id| scratch.log(id)) == before
            && scratch.row(untouched).is_null()
    );
}

#[test]
fn a_queued_move_ends_with_its_session() {
    needs_dsh!();
    let scratch = sample();
    let (home, elsewhere) = (scratch.row(HARMONICS)["cwd"].take(), scratch.folder("elsewhere"));
    let dsh = scratch.web();
    scratch.ok(&["move", HARMONICS, OFFLINE, "--to", text(&elsewhere), "--apply"]);
    scratch.ok(&["delete", HARMONICS, "--apply"]);
    scratch.ok(&["trash", "restore", HARMONICS]);
    drop(dsh);
    assert_eq!(scratch.ok(&["sync"])["pending"], json!([]));
    let folders = [HARMONICS, "session-sample-harmonics-again", OFFLINE]
        .map(|id| scratch.row(id)["cwd"].take());
    assert_eq!(folders, [home.clone(), home, json!(elsewhere)]);
}

#[test]
fn a_title_that_dsh_would_cut_is_refused() {
    let scratch = sample();
    scratch.refused(&["rename", OFFLINE, &"潮".repeat(27)], "title-too-long");
    scratch.ok(&["rename", OFFLINE, &"潮".repeat(26)]);
}

#[test]
fn a_message_to_a_session_whose_folder_is_gone_is_refused() {
    let scratch = sample();
    fs::remove_dir_all(string(&scratch.row(OFFLINE)["cwd"])).unwrap();
    scratch.refused(&["send", OFFLINE, "Still there?"], "folder-gone");
}

#[test]
fn a_rename_appends_to_the_log_and_its_undo_cuts_only_what_is_of_no_note() {
    let scratch = sample();
    let (before, path) = (scratch.log(OFFLINE), scratch.log_path(OFFLINE));
    let add_row = |kind: &str| {
        let seq = rows(&scratch.log(OFFLINE)).len() - 1;
        let row = json!({"type": kind, "seq": seq, "time": 1, "data": {}});
        fs::write(&path, [scratch.log(OFFLINE), pack([row])].concat()).unwrap();
    };
    scratch.ok(&["rename", OFFLINE, "One"]);
    scratch.ok(&["rename", OFFLINE, "Two"]);
    assert!(scratch.log(OFFLINE).starts_with(&before));
    assert!(!scratch.home().join("drydock/undo").exists());
    scratch.refused(&["undo", "1"], "changed-since");
    // DSH writes this on merely opening a session.
    add_row("session/end-seed");
    scratch.ok(&["undo"]);
    assert_eq!(scratch.row(OFFLINE)["title"], "One");
    scratch.ok(&["undo"]);
    assert!(scratch.log(OFFLINE) == before);

    scratch.ok(&["rename", OFFLINE, "Three"]);
    let continued = with_turn(scratch.log(OFFLINE), "Go on.");
    fs::write(&path, &continued).unwrap();
    scratch.refused(&["undo"], "changed-since");
    assert!(scratch.log(OFFLINE) == continued);

    // Rows after half a frame would be lost to DSH.
    fs::write(&path, [&continued[..], &pack(["{}"])[..9]].concat()).unwrap();
    scratch.ok(&["rename", OFFLINE, "Four"]);
    scratch.ok(&["rename", OFFLINE, "Five"]);
    needs_dsh!();
    assert_eq!(scratch.check_only(&[OFFLINE]).accepted().session(OFFLINE)["title"], "Five");
}
