//! Tags: with undo, the trash, erasing and backups.

use serde_json::{Value, json};

use crate::stored::stored;
use crate::*;

fn tags(scratch: &Scratch) -> Value {
    scratch.ok(&["tag", "list"])["tags"].take()
}

fn tagged(scratch: &Scratch, tag: &str) -> Vec<Value> {
    column(&scratch.ok(&["list", "--tag", tag, "--sort=title"])["sessions"], "id")
}

#[test]
fn a_tag_filters_is_spelt_once_and_is_undone() {
    let scratch = sample();
    let logs = scratch.logs();
    scratch.ok(&["tag", "add", " Été  '发布' ", HEIGHTS]);
    scratch.ok(&["tag", "add", "éTÉ '发布'", OFFLINE]);
    assert_eq!(tags(&scratch), json!([{"tag": "Été '发布'", "sessions": 2}]));
    assert_eq!(tagged(&scratch, "ÉTÉ '发布'").len(), 2);
    scratch.ok(&["tag", "remove", "été '发布'", OFFLINE]);
    assert_eq!(tagged(&scratch, "été '发布'"), [HEIGHTS]);
    let hits = scratch.ok(&["search", "the", "--tag", "été '发布'"])["hits"].take();
    assert!(column(&hits, "sessionId").contains(&json!(HEIGHTS)));
    assert!(!column(&hits, "sessionId").contains(&json!(OFFLINE)));
    scratch.ok(&["undo"]);
    assert_eq!(scratch.row(OFFLINE)["tags"], json!(["Été '发布'"]));
    for bad in [" ", "\u{200b}", &"潮".repeat(21)] {
        scratch.refused(&["tag", "add", bad, HEIGHTS], "bad-tag");
    }
    assert_eq!(scratch.logs(), logs);
}

#[test]
fn a_tag_comes_back_from_the_trash_and_a_backup_and_is_erased_with_its_session() {
    let scratch = sample();
    scratch.ok(&["tag", "add", "quayside", HARMONICS]);
    let folder = scratch.ok(&["backup"])["folder"].take();
    scratch.ok(&["delete", HARMONICS, "--apply"]);
    assert_eq!(tags(&scratch), json!([]));
    scratch.ok(&["undo"]);
    assert_eq!(tagged(&scratch, "quayside"), [HARMONICS]);

    let other = Scratch::empty();
    other.ok(&["restore", string(&folder), "--mine"]);
    assert_eq!(tagged(&other, "quayside"), [HARMONICS]);

    scratch.ok(&["delete", HARMONICS, "--permanent", "--apply"]);
    for wrong in ["Harmonic constants", "session-sample-harm"] {
        scratch.refused(&["trash", "purge-backups", wrong, "--apply"], "in-no-backup");
    }
    for root in [scratch.home(), scratch.folder("own").join("cache")] {
        assert_eq!(files_holding(&root, "quayside"), Vec::<PathBuf>::new());
    }
}

#[test]
fn the_stored_tags_of_version_9_are_read() {
    let scratch = sample();
    scratch.write_all(files_under(&stored("v9").join("home")));
    assert_eq!(scratch.row(HEIGHTS)["tags"], json!(["to review", "发布"]));
}
