use std::fs;

use drydock_testkit::{RELEASES, Scratch, needs_dsh};
use serde_json::json;

use crate::{Drydock, items, string, text};

#[test]
fn under_a_running_dsh_the_registry_is_queued_and_lands_when_it_quits() {
    let scratch = Scratch::generated();
    let [chat, tools, image, parent, file] =
        ["chat", "tools", "image", "parent", "file"].map(|kind| scratch.id(kind));
    let (archive, new) = (scratch.export(&[image]), scratch.folder("new"));
    needs_dsh!();
    let mut dsh = scratch.web();
    // It is idle, and holds no lock.
    assert_eq!(scratch.ok(&["list"])["dsh"], "running");
    let (registry, parent_log) = (scratch.registry(), scratch.log_path(parent));

    let imported = scratch.ok(&["import", &archive, "--duplicates", "copy"]);
    let imported = string(&imported["imported"][0]["id"]);
    for arguments in [
        &["archive", chat][..],
        &["move", parent, "--to", text(&new), "--apply"],
        &["delete", image, "--apply"],
        &["pin", file],
    ] {
        assert_eq!(scratch.ok(arguments)["queued"], true, "{arguments:?}");
    }
    scratch.ok(&["undo"]);
    assert_eq!((scratch.registry(), parent_log.exists()), (registry, true));
    assert_eq!(
        (&scratch.row(chat)["pending"], &scratch.row(chat)["archived"]),
        (&json!(true), &json!(true))
    );
    assert_eq!(items(&scratch.ok(&["sync"])["pending"]).len(), 4);

    // DSH rewrites the registry from memory.
    dsh.ask(&json!({"op": "pin", "id": tools}));
    drop(dsh);
    scratch.ok(&["move", tools, "--to", text(&new)]);
    assert!(parent_log.exists(), "a preview must not replay");
    assert_eq!(scratch.ok(&["sync"])["pending"], json!([]));

    let verdict = scratch.check_in_web(&[chat, tools, parent, file, imported]).accepted();
    assert_eq!(
        (&verdict.session(chat)["archived"], &verdict.session(tools)["pinned"]),
        (&json!(true), &json!(true))
    );
    assert_eq!(verdict.session(file)["pinned"], false);
    assert_eq!(verdict.session(parent)["workspace"]["path"], text(&new));
    assert_eq!(
        (
            &verdict.session(imported)["workspace"]["title"],
            &verdict.session(imported)["sidebar_title"]
        ),
        (&json!("航海 笔记"), &json!("Sail colour"))
    );
    assert!(!scratch.registry().to_string().contains(image));
    scratch.ok(&["undo", "2"]);
    assert_eq!(scratch.row(chat)["archived"], false);
}

#[test]
fn a_session_that_dsh_holds_is_read_and_exported_but_not_changed() {
    let scratch = Scratch::generated();
    let [held, child, other] = ["parent", "subagent", "chat"].map(|kind| scratch.id(kind));
    needs_dsh!();
    let dsh = scratch.hold(held);
    assert_eq!([held, other].map(|id| scratch.row(id)["held"].clone()), [true, false]);
    assert!(scratch.ok(&["show", held]).to_string().contains("windlass"));
    let (archive, target) = (scratch.export(&[held]), Scratch::empty());
    target.ok(&["import", &archive]);

    scratch.refused(&["rename", held, "New"], "session-held");
    scratch.refused(&["delete", held, "--permanent", "--apply"], "session-held");
    let batch = scratch.refused(&["delete", held, other, "--apply"], "session-held");
    assert_eq!(batch["sessions"][0]["id"], other);
    assert!(scratch.log_path(child).exists());
    drop(dsh);
    assert_eq!(target.check().accepted().sessions().len(), 2);
}

#[test]
fn a_queued_change_that_cannot_be_made_stays_until_it_is_settled() {
    let scratch = Scratch::generated();
    let [chat, tools, pinned] = ["chat", "tools", "pinned"].map(|kind| scratch.id(kind));
    let (gone, new) = (scratch.folder("gone"), scratch.folder("new"));
    needs_dsh!();
    let dsh = scratch.hold(scratch.id("file"));
    scratch.ok(&["move", chat, "--to", text(&gone), "--apply"]);
    scratch.ok(&["move", tools, pinned, "--to", text(&new), "--apply"]);
    drop(dsh);
    fs::remove_dir(&gone).unwrap();
    fs::write(scratch.log_path(tools), [scratch.log(tools), vec![0; 64]].concat()).unwrap();

    let pending = scratch.refused(&["sync"], "no-folder");
    let conflicts: Vec<_> =
        items(&pending["pending"]).iter().map(|operation| &operation["conflict"]["code"]).collect();
    assert_eq!(conflicts, ["no-folder", "session-damaged"]);
    assert_eq!(scratch.row(pinned)["cwd"], text(&new));

    assert_eq!(scratch.ok(&["undo", "1", "--dry-run"])["sessions"][0]["id"], chat);
    scratch.ok(&["undo", "1"]);
    scratch.ok(&["repair", tools, "--apply"]);
    assert_eq!(scratch.ok(&["list"])["pending"], json!([]));
    assert_eq!([chat, tools].map(|id| scratch.row(id)["cwd"] == text(&new)), [false, true]);
}

#[test]
fn logs_that_dsh_writes_without_a_lock_wait_for_it_to_quit() {
    let scratch = Scratch::generated_by(RELEASES[2]);
    let (id, logs) = (scratch.id("chat"), scratch.logs());
    needs_dsh!();
    let dsh = scratch.web();
    assert_eq!(scratch.ok(&["delete", id, "--apply"])["waits"], "everything");
    scratch.refused(&["delete", scratch.id("tools"), "--permanent", "--apply"], "dsh-running");
    assert_eq!(scratch.logs(), logs);
    drop(dsh);
    scratch.ok(&["sync"]);
    assert!(scratch.row(id).is_null());
}

#[test]
fn queued_changes_to_one_session_land_in_order() {
    let scratch = Scratch::generated();
    let ([returned, restored], new) =
        (["chat", "tools"].map(|kind| scratch.id(kind)), scratch.folder("new"));
    let old = string(&scratch.session("chat")["cwd"]);
    needs_dsh!();
    let dsh = scratch.hold(scratch.id("file"));
    scratch.ok(&["move", returned, restored, "--to", text(&new), "--apply"]);
    scratch.ok(&["move", returned, "--to", old, "--apply"]);
    scratch.ok(&["delete", restored, "--apply"]);
    scratch.ok(&["trash", "restore", restored]);
    drop(dsh);
    assert_eq!(items(&scratch.ok(&["sync", "--dry-run"])["pending"]).len(), 4);
    scratch.ok(&["sync"]);
    // The delete has cancelled the move that waited for that session.
    let places = [returned, restored].map(|id| scratch.row(id)["workspace"].clone());
    assert_eq!(places, ["chat", "tools"].map(|kind| scratch.session(kind)["cwd"].clone()));
}
