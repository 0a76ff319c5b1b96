//! Homes in which DSH keeps sessions in SQLite.

pub mod setting;

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use drydock_core::Environment;
use drydock_core::api::{Error, Job, Request};
use drydock_testkit::{Scratch, files_under, more_turns, pack, rows};
use rusqlite::Connection;
use serde_json::{Value, json};

use self::setting::*;
use crate::{Drydock, column, has_note, items, string, text};

fn members(scratch: &Scratch) -> Vec<Value> {
    let workspaces = scratch.registry()["tables"]["workspaces"].clone();
    workspaces.as_object().unwrap().values().map(|it| it["sessionIds"].clone()).collect()
}

#[test]
fn browsing_says_what_is_in_the_store_and_writes_nothing() {
    let Setting { scratch, database, moved, plain, .. } = Setting::new();
    let browse = || {
        let before = files_under(&scratch.home());
        let list = scratch.ok(&["list"]);
        let store = &list["sqliteStore"];
        assert_eq!((&store["sessions"], &store["unlisted"]), (&json!(2), &json!(1)));
        assert_eq!([&moved, &plain].map(|id| scratch.row(id)["inStore"].clone()), [true, false]);
        for command in [&["list"][..], &["show", &moved], &["search", "tides"]] {
            let said = String::from_utf8(scratch.run(command).stderr).unwrap();
            assert!(said.contains("SQLite store"), "{command:?}: {said}");
        }
        assert_eq!(column(&scratch.ok(&["doctor"])["findings"], "code"), ["sqlite-store"]);
        scratch.refused(&["show", "0a1b2c3d"], "in-sqlite-store");
        assert!(scratch.ok(&["storage"])["total"]["sqliteStore"].as_u64() > Some(0));
        scratch.ok(&["backup", "--to", text(&scratch.folder("backups"))]);
        let mut after = files_under(&scratch.home());
        after.retain(|name, _| before.contains_key(name) || !name.ends_with("drydock/home.json"));
        assert!(after == before);
    };
    browse();
    drop(database);
    browse();

    let env = Environment::under(&scratch.folder("own"));
    let drydock = drydock_core::Drydock::open(env, &scratch.home()).unwrap();
    let call = |tool, given: Value| {
        drydock.call_tool(tool, given.as_object().unwrap(), &Job::default()).unwrap()
    };
    assert_eq!(call("list", json!({}))["sqliteStore"]["unlisted"], 1);
    assert!(string(&call("read", json!({"id": moved}))["warning"]).contains("SQLite store"));
    assert_eq!(call("read", json!({"id": plain}))["warning"], Value::Null);
}

#[test]
fn a_session_in_the_store_is_not_changed_and_the_rest_of_a_batch_is() {
    let Setting { scratch, database: _open, moved, plain, project } = Setting::new();
    // A crash can come between a session's row and its marker.
    fs::remove_file(marker_of(&scratch.home(), &moved)).unwrap();
    let (before, elsewhere) = (files_under(&scratch.home()), scratch.folder("elsewhere"));
    for id in [&moved, NEW] {
        for command in [
            &["rename", id, "Other"][..],
            &["move", id, "--to", text(&elsewhere), "--apply"],
            &["delete", id, "--apply"],
            &["delete", id, "--permanent", "--apply"],
            &["compact", id, "--keep-last-turns", "1", "--apply"],
            &["repair", id, "--apply"],
            &["salvage", id, "--apply"],
        ] {
            scratch.refused(command, "in-sqlite-store");
        }
    }
    scratch.refused(&["undo", "1"], "in-sqlite-store");
    assert!(has_note(&scratch.ok(&["clean", "--apply"]), "attachments-kept-for-store"));
    scratch.ok(&["repair", "--apply"]);
    assert_eq!(
        column(&scratch.ok(&["storage", "--larger-than", "1B"])["sessions"], "id"),
        [&*plain]
    );
    assert!(files_under(&scratch.home()) == before);

    let (members_before, from) = (members(&scratch), text(&project));
    scratch.ok(&["workspace", "archive", from]);
    assert!(items(&scratch.registry()["global"]["archivedSessionIds"]).contains(&json!(NEW)));
    scratch.ok(&["workspace", "restore", from]);
    assert_eq!(members(&scratch), members_before);
    assert_eq!(scratch.registry()["global"]["pinnedSessionIds"], json!([NEW]));

    let relocate = ["workspace", "relocate", from, text(&elsewhere), "--apply"];
    assert_eq!(items(&scratch.refused(&relocate, "in-sqlite-store")["skipped"]).len(), 2);
    assert!(members(&scratch).contains(&json!([NEW, moved])));
    assert!(members(&scratch).contains(&json!([plain])));
}

#[test]
fn a_plan_is_stale_once_dsh_has_taken_its_session_into_the_store() {
    let Setting { scratch, database, plain, .. } = Setting::new();
    let env = Environment::under(&scratch.folder("own"));
    let (drydock, job) =
        (drydock_core::Drydock::open(env, &scratch.home()).unwrap(), Job::default());
    let request = Request::Delete { ids: vec![plain.clone()], files: Vec::new() };
    let preview = drydock.preview(request, &job).unwrap();
    add_session(&scratch.home(), &database, json!({"id": plain}));
    assert_eq!(drydock.apply(&preview.plan, &job).err(), Some(Error::StalePlan));
}

#[test]
fn with_a_database_that_cannot_be_read_the_markers_say_what_is_in_it() {
    let Setting { scratch, database, moved, .. } = Setting::new();
    database.execute_batch("PRAGMA user_version = 9; ALTER TABLE sessions RENAME TO logs").unwrap();
    drop(database);
    assert_eq!(scratch.ok(&["list"])["sqliteStore"]["sessions"], 2);
    scratch.refused(&["delete", &moved, "--apply"], "in-sqlite-store");
    let backups = scratch.folder("backups");
    scratch.ok(&["backup", "--to", text(&backups)]);
    let other = scratch.folder("other");
    scratch.ok(&["--home", text(&other), "restore", text(&backups)]);
    assert!(marker_of(&other, NEW).is_file());
    assert_eq!(count_events(&other, NEW), 1);

    fs::write(database_of(&scratch.home()), "not a database, though it is long enough").unwrap();
    let report =
        scratch.refused(&["backup", "--to", text(&backups), "--keep", "1"], "store-damaged");
    assert_eq!((items(&report["spared"]).len(), items(&report["removed"]).len()), (1, 0));
}

#[test]
fn the_first_schema_is_read_too() {
    let scratch = Scratch::empty();
    fs::create_dir_all(folder_of(&scratch.home())).unwrap();
    let database = Connection::open(database_of(&scratch.home())).unwrap();
    let schema = "PRAGMA user_version = 1;
        CREATE TABLE traces (trace_uuid, header, tail_segment_uuid, inherited_count);
        CREATE TABLE frames (segment_uuid, start_seq, end_seq, codec, payload);
        INSERT INTO traces VALUES ('session-a', '{}', 's', 0);";
    database.execute_batch(schema).unwrap();
    scratch.refused(&["delete", "session-a", "--apply"], "in-sqlite-store");
    let backups = scratch.folder("backups");
    scratch.ok(&["backup", "--to", text(&backups)]);
    database.execute_batch("INSERT INTO frames VALUES ('s', 0, 1, 0, zeroblob(9000))").unwrap();
    let report = scratch.ok(&["backup", "--to", text(&backups), "--keep", "1"]);
    assert_eq!(items(&report["removed"]).len(), 1);
}

#[test]
fn an_export_says_which_logs_are_stale_and_which_sessions_it_lacks() {
    let Setting { scratch, moved, plain, .. } = Setting::new();
    for name in ["a.zip", "a.md"] {
        let to = scratch.folder("exports").join(name);
        assert!(has_note(&scratch.ok(&["export", &moved, "-o", text(&to)]), "log-is-stale"));
    }
    let [one, all] = ["one.zip", "all.zip"].map(|name| scratch.folder("exports").join(name));
    assert!(!has_note(&scratch.ok(&["export", &plain, "-o", text(&one)]), "log-is-stale"));
    let answer = scratch.refused(&["export", "--all", "-o", text(&all)], "in-sqlite-store");
    assert_eq!(column(&answer["skipped"], "subject"), [NEW]);
}

#[test]
fn erasing_says_where_the_store_keeps_the_text() {
    let setting = Setting::new();
    let Setting { scratch, database, plain, .. } = &setting;
    add_session(&scratch.home(), database, json!({"id": "session-fork", "parentSession": plain}));
    setting.back_up(&[]);
    let erased = scratch.ok(&["delete", plain, "--permanent", "--apply"]);
    let notes = items(&erased["notes"]).iter().filter(|note| note["code"] == "text-stays-in-store");
    let places: Vec<_> = notes.map(|note| Path::new(string(&note["path"])).file_name()).collect();
    let backup = PathBuf::from(string(&setting.store_backups()[0]["path"]));
    assert_eq!(places, [Some("sessions.sqlite".as_ref()), backup.file_name()]);
    assert!(has_note(&erased, "store-not-erased"));
    scratch.refused(&["trash", "purge-backups", plain, "--apply"], "in-sqlite-store");
}

#[test]
fn the_store_is_restored_whole_into_another_home_and_that_can_be_undone() {
    let setting = Setting::new();
    let Setting { scratch, database, moved, .. } = &setting;
    add_event(database, NEW, "Only in the write-ahead log");
    assert_eq!(column(&setting.back_up(&[])["archives"], "sqliteStore"), [false, true]);
    assert_eq!(column(&setting.back_up(&[])["archives"], "unchanged"), [true, true]);

    let (other, backups) = (Scratch::empty(), setting.backups());
    let home = dunce::simplified(&other.home()).to_owned();
    let restore = ["--home", text(&home), "restore", text(&backups), "--mine"];
    other.refused(&[&restore[..4], &["--dry-run"]].concat(), "store-not-own");
    // DSH makes an empty store when it starts.
    drop(create_store(&home));
    let empty = other.logs();
    let restored = other.ok(&restore);
    assert!(has_note(&restored, "store-restored") && !has_note(&restored, "log-is-stale"));
    for id in [moved, NEW] {
        let marker: Value =
            serde_json::from_slice(&fs::read(marker_of(&home, id)).unwrap()).unwrap();
        assert_eq!(marker, json!({"id": id, "database": database_of(&home)}));
    }
    assert_eq!(fs::read(folder_of(&home).join(COLD)).unwrap(), b"cold");
    assert_eq!(fs::read(folder_of(&home).join(SET_ASIDE)).unwrap(), b"damaged");
    let attachments = |scratch: &Scratch| files_under(&scratch.home().join("attachments"));
    assert_eq!(attachments(&other), attachments(scratch));
    assert_eq!(members(&other), members(scratch));
    assert_eq!(other.registry()["global"]["pinnedSessionIds"], json!([NEW]));
    assert_eq!(other.ok(&restore)["operation"], Value::Null);

    other.ok(&["undo"]);
    assert!(other.logs() == empty);
    let trashed = files_under(&home.join("drydock").join("trash"));
    assert!(trashed.values().any(|bytes| bytes == b"cold"));
    other.ok(&restore);
    assert_eq!(count_events(&home, NEW), 2);
    let continued = Connection::open(database_of(&home)).unwrap();
    add_event(&continued, NEW, "Said after the restore");
    other.refused(&["undo"], "changed-since");
    drop(continued);
    other.refused(&["undo"], "changed-since");
    assert_eq!(count_events(&home, NEW), 3);
}

#[test]
fn no_file_of_another_database_comes_back_from_the_trash_into_a_store() {
    let setting = Setting::new();
    setting.back_up(&[]);
    let other = Scratch::empty();
    // As a DSH that crashed leaves it.
    let crashed = create_store(&other.folder("crashed"));
    other.copy_into("home", &other.folder("crashed"));
    drop(crashed);
    other.ok(&["restore", text(&setting.backups()), "--mine"]);
    let before = other.logs();
    let entry = other.ok(&["trash", "list"])["entries"][0].clone();
    assert!(entry["files"].to_string().contains("sessions.sqlite-wal"));
    other.refused(&["trash", "restore", string(&entry["id"])], "store-exists");
    assert!(other.logs() == before);
}

#[test]
fn an_import_from_a_home_or_a_backup_says_what_stays_in_the_store() {
    let setting = Setting::new();
    let report = setting.back_up(&[]);
    let [logs, store] = [0, 1].map(|at| string(&report["archives"][at]["path"]));
    let other = Scratch::empty();
    assert!(has_note(&other.ok(&["import", logs, "--dry-run"]), "log-is-stale"));
    other.refused(&["import", store], "not-session-archive");
    let answer = other.refused(&["import", text(&setting.scratch.home())], "in-sqlite-store");
    assert!(has_note(&answer, "log-is-stale"));
    assert_eq!(column(&answer["skipped"], "subject"), [NEW]);
    assert_eq!(items(&answer["sessions"]).len(), 2);
}

#[test]
fn a_restore_overwrites_no_store_and_hides_no_newer_log() {
    let setting = Setting::new();
    let (moved, backups) = (&setting.moved, setting.backups());
    let report = setting.back_up(&[]);
    let [logs, store] = [0, 1].map(|at| string(&report["archives"][at]["path"]));

    let other = Scratch::empty();
    add_session(&other.home(), &create_store(&other.home()), json!({"id": "session-theirs"}));
    let before = files_under(&folder_of(&other.home()));
    let answer = other.refused(&["restore", text(&backups), "--mine"], "store-exists");
    assert!(has_note(&answer, "log-is-stale"));
    assert!(files_under(&folder_of(&other.home())) == before);

    let other = Scratch::empty();
    other.ok(&["restore", logs, "--mine"]);
    let events = rows(&other.log(moved)).len() - 1;
    let longer = [other.log(moved), more_turns(events, 1, 1, |_| "Later".to_owned())].concat();
    fs::write(other.log_path(moved), longer).unwrap();
    other.refused(&["restore", store, "--mine"], "store-would-hide");
    other.refused(&["restore", store, "--mine", "--session", NEW], "in-sqlite-store");
    assert!(!folder_of(&other.home()).exists());

    let other = Scratch::empty();
    let map = format!("{}={}", setting.project.display(), other.folder("new").display());
    other.refused(&["restore", text(&backups), "--mine", "--map", &map], "store-keeps-folder");
    assert_eq!(count_events(&other.home(), NEW), 1);

    // The log of a session in the store stays as it is, even if the backup's is longer.
    let (scratch, log) = (&setting.scratch, setting.scratch.log_path(moved));
    let header = pack([rows(&scratch.log(moved)).remove(0)]);
    fs::write(&log, &header).unwrap();
    assert_eq!(scratch.ok(&["restore", logs, "--replace"])["operation"], Value::Null);
    assert_eq!(fs::read(log).unwrap(), header);
}

#[test]
fn a_backup_made_while_dsh_writes_is_of_one_moment() {
    let Setting { scratch, database, moved, .. } = Setting::new();
    let (stops, id) = (AtomicBool::new(false), moved.as_str());
    let backups = ["a", "b", "c"].map(|name| scratch.folder(name));
    let outputs = std::thread::scope(|scope| {
        let stops = &stops;
        scope.spawn(move || {
            // The write-ahead log starts anew every few commits.
            database.execute_batch("PRAGMA wal_autocheckpoint = 8").unwrap();
            while !stops.load(Ordering::Relaxed) {
                database.execute_batch("BEGIN").unwrap();
                [id, NEW].iter().for_each(|id| add_event(&database, id, &"word ".repeat(600)));
                database.execute_batch("COMMIT").unwrap();
                std::thread::sleep(std::time::Duration::from_millis(1));
            }
        });
        let outputs = backups.each_ref().map(|to| scratch.run(&["backup", "--to", text(to)]));
        stops.store(true, Ordering::Relaxed);
        outputs
    });
    let mut earlier = 1;
    for (folder, output) in backups.iter().zip(outputs) {
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        let other = Scratch::empty();
        other.ok(&["restore", text(folder), "--mine"]);
        let events = count_events(&other.home(), NEW);
        assert!(events >= earlier);
        assert_eq!(count_events(&other.home(), id), events);
        earlier = events;
    }
    assert!(earlier > 1);
}

#[test]
fn an_older_backup_of_the_store_goes_only_if_a_newer_has_all_of_it() {
    let setting = Setting::new();
    let Setting { scratch, database, .. } = &setting;
    setting.back_up(&[]);
    add_event(database, NEW, "More");
    assert_eq!(items(&setting.back_up(&["--keep", "1"])["removed"]).len(), 1);

    database.execute("DELETE FROM events WHERE session_id = ?", [NEW]).unwrap();
    assert_eq!(items(&setting.back_up(&["--keep", "1"])["spared"]).len(), 1);
    let (other, backups) = (Scratch::empty(), setting.backups());
    let preview = other.ok(&["restore", text(&backups), "--mine", "--dry-run"]);
    assert!(has_note(&preview, "older-backup-has-more"));

    fs::remove_file(folder_of(&scratch.home()).join(COLD)).unwrap();
    scratch.refused(&["backup", "--to", text(&backups), "--keep", "1"], "store-damaged");
    assert_eq!(setting.store_backups().len(), 3);
}

#[test]
fn a_backup_has_created_plugins_and_the_choice_of_store_and_no_consent_or_cache() {
    let setting = Setting::new();
    let chosen = "- id: session-persistence-jsonl\n  disabled: true\n- insert:\n    - {id: sqlite, name: '@deepseek-ai/dsh-session-persistence-sqlite'}\n";
    let left_out = [
        "storages/cua_permissions_0a1b.json",
        "dsh-runtimes/primary/runtime.json",
        "cache/attachments/a",
        "logs/dsh.log",
        "profiles/web/node_modules/a/index.js",
        "profiles/web/created-plugins/tides/node_modules/a/index.js",
    ];
    let plugin = "profiles/web/created-plugins/tides/index.js";
    setting.scratch.write_all(left_out.iter().chain([&plugin]).map(|it| (it.into(), b"{}".into())));
    let patch = format!("{chosen}- id: llm\n  config: {{apiKey: hidden}}\n");
    setting.scratch.write_all([("cordis.patch.yml".into(), patch.into())]);
    setting.back_up(&[]);
    for bytes in files_under(&setting.backups()).into_values() {
        let names = String::from_utf8_lossy(&bytes);
        assert!(names.contains(plugin) && left_out.iter().all(|name| !names.contains(name)));
    }
    let other = Scratch::empty();
    other.ok(&["restore", text(&setting.backups()), "--mine"]);
    assert!(other.home().join(plugin).is_file());
    assert_eq!(fs::read_to_string(other.home().join("cordis.patch.yml")).unwrap(), chosen);
}

#[test]
fn the_stored_backup_of_version_2_opens() {
    let stored = crate::stored::stored("v2");
    let scratch = Scratch::empty();
    let backups = scratch.copy_into("backups", &stored.join("backups"));
    assert_eq!(column(&scratch.ok(&["verify", text(&backups)])["archives"], "sessions"), [2, 1]);
    scratch.ok(&["restore", text(&backups), "--mine"]);
    let list = scratch.ok(&["list"]);
    assert_eq!(column(&list["sessions"], "inStore"), [true]);
    assert_eq!(list["sqliteStore"]["unlisted"], 1);
    assert_eq!(count_events(&scratch.home(), "session-new"), 1);
    assert!(folder_of(&scratch.home()).join(COLD).is_file());
}
