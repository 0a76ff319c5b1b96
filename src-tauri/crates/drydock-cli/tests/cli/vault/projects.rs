//! The files of a workspace in its snapshots.

use std::fs;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};

use drydock_testkit::Scratch;
use serde_json::json;

use super::{Protected, json_of};
use crate::{Drydock, has_note, string, text};

/// A home with one session, its project, and a vault inside that.
fn with_project() -> (Protected, PathBuf) {
    let scratch = Scratch::empty();
    let (project, chat) = (scratch.folder("project"), scratch.folder("chats").join("chat.json"));
    fs::write(&chat, json!([{"role": "user", "content": "Why tides?"}]).to_string()).unwrap();
    fs::write(project.join("tides.py"), "pass").unwrap();
    scratch.ok(&["import", text(&chat), "--workspace", text(&project)]);
    let folder = project.join("vault");
    (Protected::at(scratch, text(&folder).to_owned(), folder), project)
}

#[test]
fn a_vault_inside_a_project_does_not_go_into_itself() {
    let (vault, _) = with_project();
    vault.snapshot();
    assert_eq!(vault.snapshot()["unchanged"], true);
    assert_eq!(vault.ok(&["backup"])["archives"][0]["files"]["files"], 1);
}

#[test]
fn files_that_are_written_to_all_the_time_do_not_stop_a_snapshot() {
    let ((vault, project), is_done) = (with_project(), AtomicBool::new(false));
    let report = std::thread::scope(|scope| {
        scope.spawn(|| {
            for round in (0..).take_while(|_| !is_done.load(Ordering::Relaxed)) {
                let _ = fs::write(project.join(format!("log{}", round % 60)), round.to_string());
                std::thread::sleep(std::time::Duration::from_millis(1));
            }
        });
        let report = json_of(vault.command().args(["vault", "snapshot"]));
        is_done.store(true, Ordering::Relaxed);
        report
    });
    assert!(report["error"].is_null() && report["snapshots"][0]["sessions"] == 1, "{report}");
}

#[test]
fn a_file_that_changes_and_keeps_its_size_and_time_is_saved() {
    let (vault, project) = with_project();
    let file = project.join("tides.py");
    for content in ["high", "neap"] {
        fs::write(&file, content).unwrap();
        let time = std::time::UNIX_EPOCH + std::time::Duration::from_secs(1 << 30);
        fs::File::options().write(true).open(&file).unwrap().set_modified(time).unwrap();
        vault.snapshot();
        assert_eq!(vault.ok(&["backup"])["archives"][0]["unchanged"], false);
    }
    fs::remove_file(&file).unwrap();
    vault.ok(&["vault", "restore", "--files"]);
    assert_eq!(fs::read_to_string(file).unwrap(), "neap");
}

#[test]
fn restored_files_are_taken_back_after_an_erasure_has_rewritten_their_snapshot() {
    let (vault, project) = with_project();
    vault.snapshot();
    fs::remove_file(project.join("tides.py")).unwrap();
    let restored = vault.ok(&["vault", "restore", "--files"])["operation"]["id"].to_string();
    let id = string(&vault.ok(&["list"])["sessions"][0]["id"]).to_owned();
    vault.ok(&["delete", &id, "--permanent", "--apply"]);
    vault.ok(&["trash", "purge-backups", &id, "--apply"]);
    let undone = vault.ok(&["undo", &restored]);
    assert!(!has_note(&undone, "files-stay") && !project.join("tides.py").exists(), "{undone}");
}
