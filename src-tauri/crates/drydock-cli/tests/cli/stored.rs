//! The files that earlier releases stored still open, whole.

use std::fs;
use std::path::{Path, PathBuf};

use drydock_testkit::{Scratch, files_under, needs_dsh, rows};
use serde_json::{Value, json};

use crate::{Drydock, column, has_note, items, string, text};

pub fn stored(version: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../tests/stored").join(version)
}

#[test]
fn version_1() {
    let stored = stored("v1");
    let scratch = Scratch::empty();
    let [_, _, backups, chats] =
        ["home", "own", "backups", "chats"].map(|it| scratch.copy_into(it, &stored.join(it)));
    // No test writes under /home, so the project's file is sent elsewhere.
    let project = scratch.folder("project");
    let labels =
        files_under(&scratch.home()).into_iter().filter(|(name, _)| name.ends_with("entry.json"));
    scratch.write_all(labels.map(|(name, label)| {
        let label = String::from_utf8(label).unwrap();
        (
            name,
            label
                .replace("/home/user/project/tides.py", &crate::escaped(&project.join("tides.py")))
                .into(),
        )
    }));

    let settings = scratch.ok(&["settings"]);
    assert_eq!(json!([settings["theme"], settings["trashDays"]]), json!(["dark", 90]));
    let actions =
        ["pin", "rename", "delete", "put-away-workspace", "keep-notes", "import", "import"];
    assert_eq!(column(&scratch.ok(&["history"])["operations"], "action"), actions);
    assert_eq!(
        column(&scratch.ok(&["notes", "--kept"])["notes"], "text"),
        ["Always store heights in centimetres."]
    );
    assert_eq!(column(&scratch.ok(&["workspace", "list"])["putAway"], "title"), ["attic"]);

    let synced = scratch.ok(&["sync"]);
    let id = string(&synced["applied"][0]["sessions"][0]["id"]);
    assert_eq!(scratch.registry()["global"]["pinnedSessionIds"], json!([id]));
    scratch.ok(&["undo", "6"]);
    assert_eq!(scratch.row(id)["title"], "Heights");
    scratch.ok(&["trash", "restore", string(&scratch.ok(&["trash", "list"])["entries"][0]["id"])]);
    assert_eq!(fs::read(project.join("tides.py")).unwrap(), b"ebb = 1\n");
    assert_eq!(
        column(&scratch.ok(&["discover", text(&chats)])["found"], "status"),
        ["imported"; 3]
    );

    assert_eq!(column(&scratch.ok(&["verify", text(&backups)])["archives"], "own"), [true; 2]);
    fs::remove_dir_all(scratch.home()).unwrap();
    let map = format!("/home/user={}", scratch.folder("user").display());
    scratch.ok(&["restore", text(&backups), "--files", "--map", &map]);
    assert_eq!(items(&scratch.ok(&["notes", "--kept"])["notes"]).len(), 1);
    assert!(scratch.folder("user/project").join("tides.py").is_file());
    needs_dsh!();
    assert_eq!(scratch.check().accepted().sessions().len(), 3);
}

#[test]
fn version_3() {
    let (stored, scratch) = (stored("v3"), Scratch::empty());
    let [_, _, backups] =
        ["home", "own", "backups"].map(|it| scratch.copy_into(it, &stored.join(it)));
    let turns = || {
        let mut rows = items(&scratch.ok(&["list"])["sessions"]).to_vec();
        rows.sort_by_key(|row| row["title"].to_string());
        Value::from_iter(rows.iter().map(|row| json!([row["title"], row["turns"]])))
    };
    let as_stored = json!([["Buoys", 2], ["Charts, renamed", 1], ["Tides", 2]]);
    assert_eq!(turns(), as_stored);
    assert_eq!(scratch.ok(&["schedule"])["settings"]["schedule"], "daily");
    let history = scratch.ok(&["history"])["operations"].take();
    let actions =
        ["forget-sessions", "restore-version", "compact", "undo", "rename", "compact", "import"];
    assert_eq!(column(&history, "action"), actions);
    assert_eq!(history[5]["partlyUndone"], true);
    for operation in ["6", "3", "2"] {
        scratch.ok(&["undo", operation]);
    }
    assert_eq!(turns(), json!([["Buoys", 1], ["Charts", 2], ["Tides", 2]]));

    fs::remove_dir_all(scratch.home()).unwrap();
    let map = format!("/home/user={}", scratch.folder("user").display());
    scratch.ok(&["restore", text(&backups), "--map", &map]);
    assert_eq!(turns(), as_stored);
    let spilled: Vec<_> = files_under(&scratch.folder("tmp")).into_values().collect();
    assert_eq!(spilled, [b"high water at noon\n"]);
    needs_dsh!();
    scratch.check().accepted();
}

#[test]
fn version_4_renames_that_appended_rows() {
    let scratch = Scratch::empty();
    scratch.copy_into("home", &stored("v4").join("home"));
    for title in ["Third", "First"] {
        assert_eq!(column(&scratch.ok(&["list"])["sessions"], "title"), [title]);
        scratch.ok(&["undo"]);
    }
    let at_first = files_under(&stored("v1").join("home/sessions"));
    assert!(scratch.logs().iter().any(|(name, log)| at_first.get(name) == Some(log)));
}

#[test]
fn version_3_backups_of_a_newer_dshs_log_and_of_a_corrupt_one() {
    let scratch = Scratch::empty();
    let backups = scratch.copy_into("backups", &stored("v3").join("marked-backups"));
    let map = format!("/home/user={}", scratch.folder("user").display());
    let restored = scratch.ok(&["restore", text(&backups), "--mine", "--map", &map]);
    assert_eq!(column(&restored["restored"], "title"), ["Tides", "Charts"]);
    assert_eq!(column(&restored["skipped"], "reason"), ["deleted-since"]);
    assert!(has_note(&restored, "from-older-backup"));
    let newer = scratch.log(string(&restored["restored"][0]["id"]));
    assert!(column(&json!(rows(&newer)), "type").contains(&json!("team/mode")));
}

#[test]
fn what_a_newer_drydock_wrote_is_kept_and_blocks_nothing() {
    let scratch = Scratch::generated();
    let (id, own) = (scratch.id("chat"), scratch.home().join("drydock"));
    let read = |name: &str| -> Value {
        serde_json::from_slice(&fs::read(own.join(name)).unwrap()).unwrap()
    };
    let write = |name: &str, record: &Value| {
        fs::create_dir_all(own.join(name).parent().unwrap()).unwrap();
        fs::write(own.join(name), record.to_string()).unwrap();
    };
    scratch.ok(&["delete", id, "--apply"]);
    let mut record = read("journal/00000001.json");
    let request = json!({"action": "delete", "ids": [id], "onlyIfEmpty": true});
    let unreadable = [
        (
            "queue/00000002.json",
            json!({"id": 2, "state": {"queued": request}, "steps": [], "inverse": []}),
        ),
        ("queue/00000003.json", json!({"id": 3, "version": 2})),
        ("journal/00000004.json", json!({"id": 4, "action": "tag"})),
    ]
    .map(|(name, changes)| {
        let mut newer = record.clone();
        newer.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
        write(name, &newer);
        (name, newer)
    });
    (record["tags"], record["steps"][0]["mode"]) = (json!(["red"]), json!("linked"));
    record["conflict"] = json!({"code": "from-a-later-release"});
    write("journal/00000001.json", &record);

    scratch.ok(&["undo", "1"]);
    scratch.ok(&["rename", id, "Still here"]);
    scratch.ok(&["undo"]);
    assert!(scratch.row(id).is_object());
    let undone = read("journal/00000001.json");
    assert_eq!(
        json!([undone["state"], undone["tags"], undone["steps"][0]["mode"]]),
        json!(["undone", ["red"], "linked"])
    );
    for (name, newer) in unreadable {
        assert_eq!(read(name), newer);
    }
    let pending = &crate::failed(&scratch, &["sync"])["pending"][0];
    assert_eq!(json!([pending["id"], pending["conflict"]["code"]]), json!([2, "bad-record"]));
    scratch.ok(&["undo", "2"]);
    assert_eq!(read("journal/00000002.json")["state"], "cancelled");
}
