//! Faults of the whole home: the doctor names each, repair mends it, and undo brings it back.

use std::fs;
use std::path::PathBuf;

use drydock_testkit::{
    RELEASES, Scratch, Verdict, files_under, frames, needs_dsh, pack, project_key, rows,
};
use serde_json::{Value, json};

use crate::{Drydock, Files, has_note, items, string, text};

/// The codes that the doctor reports, sorted, and whether it exits with 1.
pub fn diagnose(scratch: &Scratch) -> (Vec<String>, bool) {
    let output = scratch.run(&["doctor", "--json"]);
    let answer: Value = serde_json::from_slice(&output.stdout).unwrap();
    let mut codes: Vec<_> = items(&answer["findings"])
        .iter()
        .map(|finding| string(&finding["code"]).to_owned())
        .collect();
    codes.sort();
    codes.dedup();
    (codes, !output.status.success())
}

fn dshs_files(scratch: &Scratch) -> Files {
    let is_dshs = |name: &PathBuf| {
        !name.starts_with("drydock")
            && !name.starts_with("storages/session_projcache")
            && !name.ends_with("workspace.json")
    };
    files_under(&scratch.home()).into_iter().filter(|(name, _)| is_dshs(name)).collect()
}

/// Asserts that the doctor finds exactly `codes`, that one repair mends them all, and that it can
/// be undone. Returns DSH's verdict on `ids` and on any session that the repair added.
fn mend(scratch: &Scratch, codes: &[&str], flags: &[&str], ids: &[&str]) -> (Verdict, Vec<String>) {
    let before = (dshs_files(scratch), diagnose(scratch));
    assert_eq!(before.1.0, codes);
    let answer = scratch.ok(&[&["repair", "--apply"], flags].concat());
    assert_eq!(
        items(&scratch.ok(&["doctor"])["findings"])
            .iter()
            .find(|finding| finding["repairable"] == true),
        None
    );
    let added = items(&answer["sessions"]).iter().filter(|session| session["sourceId"].is_string());
    let added: Vec<_> = added.map(|session| string(&session["id"]).to_owned()).collect();
    let verdict = scratch
        .check_only(
            &ids.iter().copied().chain(added.iter().map(String::as_str)).collect::<Vec<_>>(),
        )
        .accepted();

    scratch.ok(&["undo"]);
    assert!((dshs_files(scratch), diagnose(scratch)) == before);
    (verdict, added)
}

fn edit(scratch: &Scratch, id: &str, change: impl FnOnce(&mut Vec<Value>)) -> Vec<Value> {
    let mut rows = rows(&scratch.log(id));
    change(&mut rows);
    rows
}

fn relocate(scratch: &Scratch, id: &str, cwd: &str) {
    let rows = edit(scratch, id, |rows| rows[0]["cwd"] = cwd.into());
    fs::remove_dir_all(scratch.log_path(id).parent().unwrap()).unwrap();
    let project = project_key(cwd);
    scratch.write_all([(
        ["sessions", &project, id, "session.v4.jsonl.zstd"].iter().collect(),
        pack(rows),
    )]);
    // DSH's record of its title is for the old folder.
    assert!(has_note(&scratch.ok(&["repair", "--apply"]), "titles-restored"));
}

#[test]
fn healthy_homes_raise_no_alarm() {
    for release in &RELEASES[..3] {
        assert_eq!(diagnose(&Scratch::generated_by(release)), (Vec::new(), false), "{release}");
    }
    let scratch = Scratch::generated();
    let (id, log) = (scratch.id("tools"), scratch.log(scratch.id("tools")));
    fs::write(scratch.log_path(id), &log[..log.len() - 30]).unwrap();
    assert_eq!(diagnose(&scratch), (Vec::new(), false));
    assert_eq!(items(&scratch.ok(&["inspect", id])["frames"]).last().unwrap()["state"], "torn");
    assert_eq!(scratch.ok(&["repair", "--apply"])["applied"], false);
}

#[test]
fn every_misplaced_log_goes_where_dsh_expects_it() {
    let scratch = Scratch::generated();
    let ids = ["chat", "tools", "image", "file", "pinned", "renamed", "archived", "chinese"]
        .map(|kind| scratch.id(kind));
    let paths = ids.map(|id| scratch.log_path(id));
    let folder = |at: usize| paths[at].parent().unwrap();
    let logs = ids.map(|id| scratch.log(id));
    fs::create_dir(scratch.home().join("sessions/.trash")).unwrap();
    fs::rename(folder(0), scratch.home().join("sessions/.trash").join(ids[0])).unwrap();
    fs::rename(&paths[1], folder(1).join("session.v3.jsonl.zstd")).unwrap();
    fs::rename(&paths[2], folder(2).with_extension("jsonl.zstd")).unwrap();
    fs::rename(&paths[3], folder(3).join("session.v4.jsonl.zstd.0123456789ab.tmp")).unwrap();
    fs::write(folder(4).join("session.v4.jsonl"), zstd::decode_all(&logs[4][..]).unwrap()).unwrap();
    fs::write(
        &paths[5],
        pack(edit(&scratch, ids[5], |rows| rows[0]["sandboxMode"] = "read-only".into())),
    )
    .unwrap();
    fs::create_dir(folder(6).join("session.v5.jsonl.zstd")).unwrap();
    fs::write(folder(0).with_file_name(ids[7]), "a file").unwrap();

    let codes = [
        "flat-layout",
        "mixed-encoding",
        "name-clash",
        "not-a-file",
        "orphan-tmp",
        "retired-header-field",
        "wrong-directory",
        "wrong-filename",
    ];
    needs_dsh!();
    let (verdict, added) = mend(&scratch, &codes, &[], &ids);
    assert_eq!(added, [""; 0]);
    for expected in items(&scratch.expected()["sessions"])
        .iter()
        .filter(|session| ids.contains(&string(&session["id"])))
    {
        let session = verdict.session(string(&expected["id"]));
        assert_eq!(
            (&session["turns"], &session["workspace"]["path"]),
            (&expected["turns"], &expected["cwd"])
        );
    }
}

#[test]
fn of_two_copies_the_longer_stays_and_one_that_differs_gets_a_new_id() {
    let scratch = Scratch::generated();
    let [shorter, differing] = ["chat", "tools"].map(|kind| scratch.id(kind));
    let copy = scratch
        .log_path(shorter)
        .parent()
        .unwrap()
        .with_extension("bak")
        .join("session.v4.jsonl.zstd");
    scratch.write_all([(copy, frames(&scratch.log(shorter))[..6].concat())]);
    let other =
        edit(&scratch, differing, |rows| rows[0]["cwd"] = text(&scratch.folder("laptop")).into());
    scratch.add_log(
        &other[0],
        pack(
            other.iter().map(|row| row.to_string().replace("Write a test for it.", "Document it.")),
        ),
    );

    needs_dsh!();
    let (verdict, added) =
        mend(&scratch, &["duplicate-id", "wrong-directory"], &[], &[shorter, differing]);
    assert_eq!(verdict.session(shorter)["turns"], 3);
    assert!(verdict.sent_to_model(differing).contains("Write a test for it."));
    assert_eq!(added.len(), 1);
    assert!(verdict.sent_to_model(&added[0]).contains("Document it."));
    assert_eq!(verdict.session(&added[0])["workspace"]["title"], "laptop");
}

#[test]
fn a_broken_registry_keeps_the_names_and_pins_that_can_be_read() {
    let scratch = Scratch::generated();
    let path = scratch.home().join("storages/workspace.json");
    let whole = fs::read_to_string(&path).unwrap().replacen(
        r#""title": "tide-app""#,
        r#""title": "My name for it""#,
        1,
    );
    let cut = &whole[..whole.find("My name for it").unwrap() + 90];
    fs::write(&path, cut).unwrap();
    let ids = ["pinned", "archived", "chat", "chinese"].map(|kind| scratch.id(kind));

    needs_dsh!();
    let (verdict, _) = mend(&scratch, &["broken-workspace-json"], &[], &ids);
    assert_eq!(
        (&verdict.session(ids[0])["pinned"], &verdict.session(ids[1])["archived"]),
        (&json!(true), &json!(true))
    );
    assert_eq!(
        [ids[2], ids[3]].map(|id| verdict.session(id)["workspace"]["title"].clone()),
        ["My name for it", "航海 笔记"]
    );
    assert_eq!(fs::read_to_string(&path).unwrap(), cut);

    fs::write(&path, whole.replace(r#""version": 2"#, r#""version": 3"#)).unwrap();
    scratch.refused(&["repair", "--apply"], "broken-registry");
}

#[test]
fn what_is_missing_around_sessions_is_mended_in_bulk() {
    let scratch = Scratch::generated();
    let [image, preset, ungrouped, gone, empty] =
        ["image", "chat", "tools", "renamed", "compacted"].map(|kind| scratch.id(kind));
    fs::remove_dir_all(scratch.home().join("attachments/v1/objects")).unwrap();
    fs::write(
        scratch.log_path(preset),
        pack(edit(&scratch, preset, |rows| rows[0]["agentPreset"] = "uninstalled".into())),
    )
    .unwrap();
    fs::write(scratch.log_path(empty), "").unwrap();
    fs::remove_dir_all(scratch.log_path(gone).parent().unwrap()).unwrap();
    let registry = scratch.home().join("storages/workspace.json");
    fs::write(
        &registry,
        fs::read_to_string(&registry).unwrap().replace(&format!("\"{ungrouped}\","), ""),
    )
    .unwrap();
    fs::write(scratch.home().join("storages/.0f0f.tmp"), "{").unwrap();
    fs::write(scratch.log_path(image).with_added_extension("0123456789ab.tmp"), "x").unwrap();
    needs_dsh!();
    let refusals = scratch.check_in_web(&[image, preset]);
    assert!(refusals.sessions().iter().all(|session| session["ok"] == false));

    let codes = [
        "empty-log",
        "missing-attachment",
        "missing-preset",
        "not-in-workspace",
        "orphan-tmp",
        "stale-registry-entry",
    ];
    let (verdict, _) = mend(&scratch, &codes, &[], &[image, preset, ungrouped]);
    assert_eq!(verdict.session(ungrouped)["workspace"]["title"], "tide-app");
}

#[test]
fn missing_folders_are_made_or_replaced_only_on_request() {
    let scratch = Scratch::generated();
    let [local, foreign] = ["chat", "tools"].map(|kind| scratch.id(kind));
    let (gone, new) = (scratch.folder("projects").join("gone"), scratch.folder("new"));
    relocate(&scratch, local, text(&gone));
    assert_eq!(scratch.ok(&["repair", "--apply"])["applied"], false);
    scratch.refused(&["repair", local, "--apply"], "folder-gone");
    needs_dsh!();
    mend(&scratch, &["missing-cwd"], &["--create-folders"], &[local]);
    assert!(!gone.exists());

    relocate(&scratch, foreign, crate::FOREIGN.0);
    let (verdict, _) =
        mend(&scratch, &["foreign-cwd", "missing-cwd"], &["--to", text(&new)], &[local, foreign]);
    assert!(verdict.sessions().iter().all(|session| session["workspace"]["path"] == text(&new)));
}

#[test]
fn a_patch_is_called_invalid_exactly_when_dsh_will_not_start_with_it() {
    needs_dsh!();
    for (patch, codes) in [
        ("[]\n- insert: []\n", &["invalid-patch"][..]),
        ("# only a comment\n", &["invalid-patch"]),
        ("- just text\n", &["invalid-patch"]),
        (
            "\u{feff}- insert:\r\n    - {id: gone, name: ./gone.mjs, disabled: !!js \"false\"}\r\n",
            &["missing-plugin"],
        ),
    ] {
        let scratch = Scratch::empty();
        fs::write(scratch.home().join("cordis.patch.yml"), patch).unwrap();
        let (found, is_serious) = diagnose(&scratch);
        assert_eq!(found, codes, "{patch}");
        assert_eq!(is_serious, !scratch.web_starts(), "{patch}");
    }
}

#[test]
fn inspect_shows_where_the_damage_is() {
    let scratch = Scratch::damaged("corrupt-middle-frame");
    let id = string(&scratch.expected()["id"]);
    let inspection = scratch.ok(&["inspect", id]);
    let frames = items(&inspection["frames"]);
    assert_eq!(
        frames
            .iter()
            .filter(|frame| frame["state"] == "damaged")
            .map(|frame| &frame["offset"])
            .collect::<Vec<_>>(),
        [3959]
    );
    assert_eq!(
        frames.iter().map(|frame| frame["bytes"].as_u64().unwrap()).sum::<u64>(),
        scratch.log(id).len() as u64
    );
    assert_eq!(inspection["generations"][0]["name"], "session.v4.jsonl.zstd");
}

#[test]
fn logs_that_were_unpacked_by_hand_are_packed_again_however_many() {
    for unpacked in [13, 14] {
        let scratch = Scratch::generated();
        fs::create_dir(scratch.home().join("profiles")).unwrap();
        for (name, bytes) in scratch.logs().into_iter().take(unpacked) {
            let path = scratch.home().join("sessions").join(name);
            fs::write(path.with_extension(""), zstd::decode_all(&bytes[..]).unwrap()).unwrap();
            fs::remove_file(path).unwrap();
        }
        assert_eq!(diagnose(&scratch).0, ["mixed-encoding"]);
        scratch.ok(&["repair", "--apply"]);
        assert!(scratch.logs().keys().all(|name| name.ends_with("session.v4.jsonl.zstd")));
    }
}

#[test]
fn an_export_has_every_conversation_of_a_home_in_disorder() {
    let (scratch, target) = (Scratch::generated(), Scratch::empty());
    let [loose, twin] = ["chat", "tools"].map(|kind| scratch.id(kind));
    let path = scratch.log_path(loose);
    fs::rename(&path, path.parent().unwrap().with_extension("jsonl.zstd")).unwrap();
    let other =
        edit(&scratch, twin, |rows| rows[0]["cwd"] = text(&scratch.folder("laptop")).into());
    scratch.add_log(
        &other[0],
        pack(
            other.iter().map(|row| row.to_string().replace("Write a test for it.", "Document it.")),
        ),
    );

    assert_eq!(items(&target.ok(&["import", &scratch.export(&["--all"])])["imported"]).len(), 15);
    assert_eq!(crate::files_holding(&target.home().join("sessions"), "Document it.").len(), 1);
    assert_eq!(scratch.ok(&["repair", loose, "--apply"])["sessions"][0]["id"], loose);
}

#[cfg(unix)]
#[test]
fn nothing_is_moved_behind_a_link() {
    let scratch = Scratch::generated();
    let project = scratch.log_path(scratch.id("renamed")).ancestors().nth(2).unwrap().to_owned();
    let elsewhere = scratch.folder("elsewhere").join("project");
    fs::rename(&project, &elsewhere).unwrap();
    std::os::unix::fs::symlink(elsewhere, project).unwrap();
    assert_eq!(diagnose(&scratch).0, ["linked-folder"]);
    scratch.refused(
        &[
            "move",
            scratch.id("chat"),
            "--to",
            string(&scratch.session("renamed")["cwd"]),
            "--apply",
        ],
        "linked-folder",
    );
}
