use std::fs;
use std::path::PathBuf;

use drydock_testkit::{RELEASES, Scratch, files_under, needs_dsh};
use serde_json::json;

use crate::{Drydock, files_holding, items, string, text};

#[test]
fn delete_takes_subagents_leaves_forks_and_restore_puts_all_back() {
    let scratch = Scratch::generated();
    let ids = ["parent", "chat", "pinned", "archived"].map(|kind| scratch.id(kind));
    let records = scratch.home().join("storages/session_projcache/sessions");
    let short_record = records.join(format!("{}.json", &ids[1]["session-".len()..]));
    fs::write(&short_record, "{}").unwrap();
    let (logs, registry, whole) =
        (scratch.logs(), scratch.registry(), files_under(&scratch.home()));

    scratch.ok(&[&["delete"], &ids[..]].concat());
    assert_eq!(files_under(&scratch.home()), whole);
    scratch.ok(&[&["delete", "--apply"], &ids[..]].concat());
    needs_dsh!();
    let verdict = scratch.check_in_web(&[]).accepted();
    assert_eq!(verdict.sessions().len(), 14 - 5);
    assert!(verdict.sent_to_model(scratch.id("fork")).contains("barnacle"));
    for id in ids.into_iter().chain([scratch.id("subagent")]) {
        assert!(
            !scratch.registry().to_string().contains(id)
                && !records.join(format!("{id}.json")).exists()
        );
    }
    assert!(!short_record.exists());

    let trash = scratch.ok(&["trash", "list"]);
    assert!(
        items(&trash["entries"])
            .iter()
            .any(|entry| entry["sessionIds"] == json!([ids[0], scratch.id("subagent")]))
    );
    for entry in items(&trash["entries"]) {
        scratch.ok(&["trash", "restore", string(&entry["id"])]);
    }
    assert_eq!((scratch.logs(), scratch.registry()), (logs, registry));
    assert_eq!(scratch.ok(&["trash", "list"])["entries"], json!([]));
    let verdict = scratch.check_in_web(&ids).accepted();
    assert_eq!(verdict.session(ids[2])["sidebar_title"], "Release checklist");
    assert_eq!(verdict.session(ids[2])["sandbox"], "danger-full-access");
}

#[test]
fn the_cache_record_of_another_session_is_spared() {
    let scratch = Scratch::generated();
    let (subagent, twin) = (scratch.id("subagent"), format!("session-{}", scratch.id("subagent")));
    let header = json!({"type": "session", "version": 4, "id": twin, "createdAt": 1, "cwd": scratch.folder("p"), "isSeeded": false, "delegationDepth": 0});
    scratch.add_log(&header, drydock_testkit::pack([&header]));
    scratch.ok(&["delete", &twin, "--apply"]);
    assert!(
        scratch
            .home()
            .join(format!("storages/session_projcache/sessions/{subagent}.json"))
            .exists()
    );
}

#[test]
fn old_logs_are_trashed_and_restored_byte_for_byte() {
    needs_dsh!();
    for release in &RELEASES[1..] {
        let scratch = Scratch::generated_by(release);
        let logs = scratch.logs();
        scratch.ok(&["delete", scratch.id("parent"), "--apply"]);
        assert_eq!(scratch.logs().len(), logs.len() - 2, "{release}");
        scratch.ok(&["trash", "restore", scratch.id("parent")]);
        assert_eq!(scratch.logs(), logs, "{release}");
        let verdict = scratch.check_only(&[scratch.id("chat")]).accepted();
        assert_eq!(
            verdict.session(scratch.id("chat"))["workspace"]["path"],
            scratch.session("chat")["cwd"]
        );
    }
}

#[test]
fn restore_never_overwrites_and_never_stops_dsh() {
    let scratch = Scratch::generated();
    let id = scratch.id("chat");
    let (log, path) = (scratch.log(id), scratch.log_path(id));
    scratch.ok(&["delete", id, "--apply"]);
    let elsewhere = PathBuf::from_iter(["sessions", "--elsewhere--", id, "session.v4.jsonl.zstd"]);
    scratch.write_all([(elsewhere, log.clone())]);
    scratch.refused(&["trash", "restore", id], "session-exists");

    // A copy that lay in the wrong folder comes back to the right one.
    scratch.ok(&["delete", id, "--apply"]);
    let misplaced = scratch.ok(&["trash", "list"])["entries"][0]["id"].take();
    scratch.ok(&["trash", "restore", string(&misplaced)]);
    assert_eq!((scratch.log_path(id), scratch.log(id)), (path.clone(), log.clone()));
    scratch.ok(&["undo"]);

    // DSH leaves a folder with only a lock in it when it fails to open a session.
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path.with_file_name("session.lock"), "").unwrap();
    scratch.ok(&["undo", "1"]);
    assert_eq!(fs::read(path).unwrap(), log);
}

#[test]
fn erasing_leaves_no_trace_of_the_text_or_the_title() {
    needs_dsh!();
    for by_purge in [true, false] {
        let scratch = Scratch::generated();
        let (id, kept) = (scratch.id("failing-tool"), scratch.id("chat"));
        scratch.ok(&["rename", id, "Secret title"]);
        scratch.ok(&["move", id, kept, "--to", text(&scratch.folder("new")), "--apply"]);
        scratch.ok(&["pin", id]);
        let traces = || {
            ["keelson", "Secret title", "Missing config"]
                .map(|word| files_holding(scratch.home().parent().unwrap(), word))
                .concat()
        };
        assert!(traces().len() > 5);

        if by_purge {
            scratch.ok(&["delete", id, "--apply"]);
            assert_eq!(scratch.ok(&["trash", "purge", "--all"])["applied"], false);
            assert_eq!(
                scratch.ok(&["trash", "purge", "--all", "--older-than-days", "1", "--apply"])["applied"],
                false
            );
            scratch.ok(&["trash", "purge", "--all", "--older-than-days", "0", "--apply"]);
        } else {
            scratch.ok(&["delete", id, "--permanent", "--apply"]);
        }
        assert_eq!(traces(), Vec::<PathBuf>::new());
        let history = scratch.ok(&["history"]);
        // The move can still be undone for the session that is left.
        for operation in &items(&history["operations"])[1..] {
            assert_eq!(operation["noUndo"] == "erased", operation["action"] != "move", "{history}");
        }
        scratch.refused(&["undo"], "cannot-undo");
        scratch.check_only(&[kept]).accepted();
    }
}

#[cfg(unix)]
#[test]
fn erasing_follows_no_link_and_the_trash_is_private() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let scratch = Scratch::generated();
    let (id, outside) = (scratch.id("chat"), scratch.folder("outside"));
    fs::write(outside.join("precious"), "kept").unwrap();
    symlink(&outside, scratch.log_path(id).with_file_name("link")).unwrap();
    scratch.ok(&["delete", id, "--apply"]);
    let mode = |name| scratch.home().join(name).metadata().unwrap().permissions().mode() & 0o777;
    assert_eq!(
        [mode("drydock"), mode("drydock/trash"), mode("drydock/journal/00000001.json")],
        [0o700, 0o700, 0o600]
    );
    scratch.ok(&["trash", "purge", id, "--apply"]);
    assert!(outside.join("precious").exists());
}

#[test]
fn an_entry_whose_description_is_damaged_is_still_restored() {
    let scratch = Scratch::generated();
    let (id, logs) = (scratch.id("parent"), scratch.logs());
    scratch.ok(&["delete", id, "--apply"]);
    let entry = string(&scratch.ok(&["trash", "list"])["entries"][0]["id"]).to_owned();
    fs::write(scratch.home().join("drydock/trash").join(&entry).join("entry.json"), [0; 100])
        .unwrap();
    scratch.ok(&["trash", "restore", &entry]);
    assert_eq!(
        (scratch.logs(), &scratch.row(id)["workspace"]),
        (logs, &scratch.session("parent")["cwd"])
    );
}

#[test]
fn deleting_a_session_that_stops_dsh_can_be_undone() {
    let scratch = Scratch::damaged("duplicate-id");
    let before = scratch.logs();
    scratch.ok(&["delete", string(&scratch.expected()["id"]), "--apply"]);
    assert_eq!(scratch.ok(&["undo"])["notes"][0]["code"], "stops-dsh-again");
    assert!(scratch.logs() == before);
}

#[test]
fn erasing_one_side_of_a_split_erases_the_log_that_it_came_from() {
    let scratch = Scratch::damaged("forked-writers");
    let sides = scratch.ok(&["repair", "--split", "--apply"])["sessions"].take();
    let [kept, erased] =
        [0, 1].map(|at| scratch.ok(&["show", string(&sides[at]["id"])]).to_string());
    let own = items(&scratch.expected()["must_keep"])
        .iter()
        .map(string)
        .find(|words| erased.contains(words) && !kept.contains(words));
    scratch.ok(&["delete", string(&sides[1]["id"]), "--permanent", "--apply"]);
    assert_eq!(files_holding(&scratch.home(), own.unwrap()), Vec::<PathBuf>::new());
}
