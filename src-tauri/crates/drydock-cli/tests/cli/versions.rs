//! A session's earlier versions.

use std::fs;

use drydock_testkit::{Scratch, needs_dsh};
use serde_json::{Value, json};

use crate::backups::back_up;
use crate::{Drydock, HEIGHTS, OFFLINE, add_turn, has_note, items, sample, string, text};

fn versions(scratch: &Scratch, id: &str) -> Vec<Value> {
    items(&scratch.ok(&["versions", id])["versions"]).to_vec()
}

#[test]
fn turns_that_undo_cannot_put_back_are_read_and_restored_as_a_copy() {
    let scratch = sample();
    let before = scratch.ok(&["show", HEIGHTS])["messages"].take();
    scratch.ok(&["compact", HEIGHTS, "--keep-last-turns", "1", "--apply"]);
    add_turn(&scratch, HEIGHTS, "And the datum?");
    let refusal = scratch.refused(&["undo"], "changed-since");
    let [version] = &versions(&scratch, HEIGHTS)[..] else { panic!() };
    assert_eq!(json!([version["turns"], version["source"]]), json!([3, "undo"]));
    assert_eq!(refusal["error"]["earlier"], version["id"]);

    let (version, present) = (string(&version["id"]), scratch.log(HEIGHTS));
    assert_eq!(scratch.ok(&["versions", "show", HEIGHTS, version])["messages"], before);
    let restored = scratch.ok(&["versions", "restore", HEIGHTS, version]);
    let copy = string(&restored["sessions"][0]["id"]);
    assert!(copy != HEIGHTS && scratch.log(HEIGHTS) == present);
    assert_eq!(scratch.ok(&["show", copy])["messages"], before);
    assert!(string(&scratch.row(copy)["title"]).starts_with("Heights are off by one metre (20"));
    assert_eq!(scratch.ok(&["versions", "restore", HEIGHTS, version])["applied"], false);
    scratch.refused(&["versions", "show", OFFLINE, version], "no-version");
    needs_dsh!();
    scratch.check_only(&[copy, HEIGHTS]).accepted();
}

#[test]
fn a_version_that_loses_nothing_comes_back_in_place_wherever_the_session_is_now() {
    let scratch = sample();
    let (log, before) = (scratch.log(OFFLINE), scratch.ok(&["show", OFFLINE])["messages"].take());
    scratch.ok(&["compact", OFFLINE, "--mode", "compact", "--keep-last-turns", "1", "--apply"]);
    let first = string(&versions(&scratch, OFFLINE)[0]["id"]).to_owned();
    assert!(has_note(&scratch.ok(&["versions", "restore", OFFLINE, &first]), "version-in-place"));
    assert!(scratch.log(OFFLINE) == log);

    scratch.ok(&["undo"]);
    scratch.ok(&["rename", OFFLINE, "Renamed"]);
    let elsewhere = scratch.folder("elsewhere");
    scratch.ok(&["move", OFFLINE, "--to", text(&elsewhere), "--apply"]);
    fs::write(scratch.log_path(OFFLINE).with_file_name("marks.json"), "{}").unwrap();
    scratch.ok(&["versions", "restore", OFFLINE, &first]);
    assert_eq!(scratch.ok(&["show", OFFLINE])["messages"], before);
    assert_eq!(scratch.row(OFFLINE)["cwd"], text(&elsewhere));
    assert_eq!(scratch.row(OFFLINE)["title"], "Renamed");
    assert!(scratch.log_path(OFFLINE).with_file_name("marks.json").exists());
    needs_dsh!();
    scratch.check_only(&[OFFLINE]).accepted();
}

#[test]
fn copies_in_backups_are_versions_too_also_of_a_session_that_is_gone() {
    let scratch = sample();
    back_up(&scratch, &[]);
    for (id, prompt) in [(HEIGHTS, "One more."), (OFFLINE, "This changes only the workspace.")] {
        add_turn(&scratch, id, prompt);
        back_up(&scratch, &[]);
    }
    let (found, log) = (versions(&scratch, HEIGHTS), scratch.log(HEIGHTS));
    let turns: Vec<_> = found.iter().map(|it| json!([it["turns"], it["source"]])).collect();
    assert_eq!(turns, [json!([4, "backup"]), json!([3, "backup"])]);
    let older = scratch.ok(&["versions", "restore", HEIGHTS, string(&found[1]["id"])]);
    assert!(has_note(&older, "version-as-copy") && older["sessions"][0]["turns"] == 3);

    fs::remove_dir_all(scratch.log_path(HEIGHTS).parent().unwrap()).unwrap();
    scratch.ok(&["versions", "restore", HEIGHTS, string(&found[0]["id"])]);
    assert!(scratch.log(HEIGHTS) == log);
}

#[test]
fn erasing_undo_copies_says_how_many_turns_exist_nowhere_else() {
    let scratch = sample();
    let turns = || scratch.ok(&["trash", "purge-undo"])["notes"][0]["turns"].take();
    scratch.ok(&["compact", HEIGHTS, "--mode", "compact", "--apply"]);
    assert_ne!(turns(), 0, "their tools' output is gone");
    scratch.ok(&["undo"]);
    // Two copies now have the same turns.
    scratch.ok(&["move", HEIGHTS, "--to", text(&scratch.folder("elsewhere")), "--apply"]);
    assert_eq!(turns(), 0);
    scratch.ok(&["compact", HEIGHTS, "--keep-last-turns", "1", "--apply"]);
    assert_eq!(turns(), 2);
    scratch.ok(&["undo"]);
    back_up(&scratch, &[]);
    scratch.ok(&["compact", HEIGHTS, "--keep-last-turns", "1", "--apply"]);
    assert_eq!(turns(), 0);
}
