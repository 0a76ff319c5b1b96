//! What no known DSH writes is a newer DSH's where the home shows signs of one.

use std::fs;
use std::io::Read;
use std::path::Path;

use drydock_testkit::{RELEASES, Scratch, needs_dsh, pack, rows};
use serde_json::{Value, json};

use super::{Log, append, findings};
use crate::{Drydock, string, text};

fn from_newer_dsh() -> Value {
    json!(["from-newer-dsh", "harmless", false])
}

fn add_sign(scratch: &Scratch) {
    append(scratch, scratch.id("image"), "team/mode", json!({"enabled": true}));
}

#[test]
fn with_no_sign_an_unknown_event_is_a_plugins_and_is_marked_where_it_stands() {
    let scratch = Scratch::generated();
    let id = scratch.id("chat");
    append(&scratch, id, "session/mood", json!({"mood": "calm"}));
    let mut expected = Log::of(&scratch, id).rows;
    assert_eq!(
        findings(&scratch, &[], id),
        json!([["unknown-plugin-event", "will-not-open", true]])
    );
    scratch.ok(&["repair", "--apply"]);
    expected.last_mut().unwrap()["ignorable"] = true.into();
    assert_eq!(Log::of(&scratch, id).rows, expected);
    needs_dsh!();
    scratch.check_only(&[id]).accepted();
}

#[test]
fn each_sign_makes_it_a_newer_dshs_unless_its_name_is_a_plugins() {
    let signs: [fn(&Scratch); 3] = [
        add_sign,
        |scratch| fs::create_dir(scratch.home().join("sessions").join(".segments")).unwrap(),
        |scratch| {
            let schedule = json!({"unit": {"version": 2}}).to_string();
            scratch.write_all([(Path::new("storages").join("schedule.json"), schedule.into())]);
        },
    ];
    for sign in signs {
        let scratch = Scratch::generated();
        let [unknown, plugins] = ["chat", "tools"].map(|kind| scratch.id(kind));
        append(&scratch, unknown, "session/mood", json!({}));
        append(&scratch, plugins, "session/color", json!({}));
        assert_eq!(scratch.row(unknown)["trouble"], "will-not-open");
        sign(&scratch);
        assert_eq!(findings(&scratch, &[], unknown), json!([from_newer_dsh()]));
        assert_eq!(findings(&scratch, &[], plugins)[0][0], "unknown-plugin-event");
    }
}

#[test]
fn a_newer_dshs_log_is_read_exported_and_backed_up_and_never_rewritten() {
    let scratch = Scratch::generated();
    let kinds = ["chat", "tools", "file", "chinese", "compacted"];
    let ids = kinds.map(|kind| scratch.id(kind));
    add_sign(&scratch);
    append(&scratch, ids[0], "session/mood", json!({"seq": 3}));
    append(&scratch, ids[1], "subagent/catalog", json!({"version": 4, "child": "x"}));
    append(&scratch, ids[2], "sandbox/mode", json!({"mode": "network-only"}));
    for (id, key) in [(ids[3], "origin"), (ids[4], "color")] {
        let mut log = Log::of(&scratch, id);
        log.rows[0][key] = "scheduled".into();
        log.save(&scratch);
    }
    let (before, new) = (scratch.logs(), scratch.folder("new"));
    scratch.ok(&["doctor"]);
    assert_eq!(scratch.ok(&["repair", "--apply"])["applied"], false);
    for (id, kind) in ids.into_iter().zip(kinds) {
        assert_eq!(findings(&scratch, &[], id), json!([from_newer_dsh()]), "{kind}");
        let row = scratch.row(id);
        assert_eq!([&row["formatAge"], &row["trouble"]], [&json!("newer"), &Value::Null]);
        let found = scratch.ok(&["search", string(&scratch.session(kind)["word"])]);
        assert!(found.to_string().contains(id), "{kind}");

        let archive = scratch.export(&[id]);
        let mut zip = zip::ZipArchive::new(fs::File::open(&archive).unwrap()).unwrap();
        let mut exported = Vec::new();
        let mut log = zip.by_name(&format!("sessions/{id}/session.v4.jsonl")).unwrap();
        log.read_to_end(&mut exported).unwrap();
        assert!(exported == zstd::decode_all(&scratch.log(id)[..]).unwrap(), "{kind}");

        for change in [
            &["rename", id, "New"][..],
            &["move", id, "--to", text(&new), "--apply"],
            &["compact", id, "--apply"],
            &["repair", id, "--apply"],
            &["salvage", id, "--apply"],
            &["import", &archive, "--duplicates", "copy"],
        ] {
            scratch.refused(change, "from-newer-dsh");
        }
    }
    let backups = scratch.folder("backups");
    scratch.ok(&["backup", "--to", text(&backups), "--no-files"]);
    scratch.ok(&["delete", ids[0], "--apply"]);
    scratch.ok(&["undo"]);
    fs::remove_dir_all(scratch.log_path(ids[3]).parent().unwrap()).unwrap();
    scratch.ok(&["restore", text(&backups)]);
    assert!(scratch.logs() == before);
}

#[test]
fn real_damage_to_a_newer_dshs_log_is_reported_and_only_its_place_is_repaired() {
    let scratch = Scratch::generated();
    let [torn, misplaced] = ["chat", "tools"].map(|kind| scratch.id(kind));
    add_sign(&scratch);
    append(&scratch, torn, "session/mood", json!({}));
    append(&scratch, misplaced, "session/mood", json!({}));
    fs::write(scratch.log_path(torn), [scratch.log(torn), vec![0; 64]].concat()).unwrap();
    let (before, path) = (scratch.logs(), scratch.log_path(misplaced));
    fs::rename(&path, path.with_file_name("session.v3.jsonl.zstd")).unwrap();

    let zeros = json!(["zero-fill-tail", "will-not-open", false]);
    assert_eq!(findings(&scratch, &[], torn), json!([zeros, from_newer_dsh()]));
    scratch.ok(&["repair", "--apply"]);
    assert!(scratch.logs() == before);
}

#[test]
fn an_old_log_whose_end_dsh_drops_is_not_said_to_be_refused() {
    let scratch = Scratch::generated_by(RELEASES[1]);
    let [repeated, cut] = ["chat", "tools"].map(|kind| scratch.id(kind));
    for id in [repeated, cut] {
        let mut rows = rows(&scratch.log(id));
        let next_seq = rows.len() - 1;
        rows.push(rows[1].clone());
        if id == cut {
            rows.push(
                json!({"type": "plan/mode", "seq": next_seq, "time": 1, "data": {"active": true}}),
            );
        }
        fs::write(scratch.log_path(id), pack(rows)).unwrap();
    }
    assert_eq!(findings(&scratch, &[], repeated), json!([["seq-overlap", "harmless", true]]));
    assert_eq!(findings(&scratch, &[], cut)[0], json!(["seq-overlap", "opens-in-part", true]));
    needs_dsh!();
    scratch.check_only(&[repeated, cut]).accepted();

    scratch.ok(&["rename", repeated, "Renamed"]);
    scratch.ok(&["repair", "--apply"]);
    assert_eq!(Log::of(&scratch, cut).data_of("plan/mode"), [&json!({"active": true})]);
    scratch.check_only(&[repeated, cut]).accepted();
}

#[test]
fn the_sign_outlasts_the_log_that_gave_it_and_travels_with_backups() {
    let scratch = Scratch::generated();
    let id = scratch.id("chat");
    append(&scratch, id, "session/mood", json!({"mood": "calm"}));
    add_sign(&scratch);
    crate::backups::back_up(&scratch, &[]);
    scratch.ok(&["delete", scratch.id("image"), "--apply"]);
    assert_eq!(findings(&scratch, &[], id), json!([from_newer_dsh()]));

    let (target, backups) = (Scratch::empty(), scratch.folder("backups"));
    // As a stranger's, it would be rewritten.
    let refused = crate::failed(&target, &["restore", text(&backups), "--session", id]);
    assert_eq!(refused["error"]["code"], "from-newer-dsh");
    target.ok(&["restore", text(&backups), "--session", id, "--mine"]);
    assert_eq!(findings(&target, &[], id), json!([from_newer_dsh()]));
}
