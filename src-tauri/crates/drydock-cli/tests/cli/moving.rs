//! Move, rename, archive and pin, and their undo.

use std::fs;

use drydock_testkit::{Scratch, needs_dsh, pack, rows};
use serde_json::json;

use crate::{Drydock, items, string, text};

#[test]
fn a_moved_session_and_its_subagent_continue_in_the_new_folder() {
    let scratch = Scratch::generated();
    let [parent, child, pinned, chat, fork] =
        ["parent", "subagent", "pinned", "chat", "fork"].map(|kind| scratch.id(kind));
    let (detour, new) = (scratch.folder("detour"), scratch.folder("新 folder"));
    let mut log = rows(&scratch.log(parent));
    log.push(json!({"type": "working-directory/change", "seq": log.len() - 1, "time": 1, "data": {"cwd": detour}}));
    fs::write(scratch.log_path(parent), pack(log)).unwrap();
    fs::write(scratch.log_path(parent).with_file_name("plugin-notes.txt"), "kept").unwrap();
    let (logs, registry) = (scratch.logs(), scratch.registry());

    scratch.refused(&["move", child, "--to", text(&new), "--apply"], "is-subagent");
    scratch.refused(&["move", parent, "--to", text(&new.join("absent")), "--apply"], "no-folder");
    scratch.ok(&["move", parent, pinned, chat, "--to", text(&new), "--apply"]);
    needs_dsh!();
    let verdict = scratch.check_in_web(&[parent, child, pinned, chat, fork]).accepted();
    for id in [parent, child, pinned, chat] {
        assert_eq!(verdict.session(id)["cwd"], text(&new));
        let sent = verdict.sent_to_model(id);
        assert!(
            sent.rsplit("Current working directory: ")
                .next()
                .unwrap()
                .starts_with(&json!(new).to_string())
        );
    }
    let moved = verdict.session(pinned);
    assert_eq!(
        (&moved["workspace"]["title"], &moved["sidebar_title"]),
        (&json!("新 folder"), &json!("Release checklist"))
    );
    assert_eq!((&moved["pinned"], &moved["sandbox"]), (&json!(true), &json!("danger-full-access")));
    assert_eq!(verdict.session(fork)["workspace"]["path"], scratch.session("fork")["cwd"]);
    assert!(scratch.log_path(parent).with_file_name("plugin-notes.txt").exists());

    scratch.ok(&["undo"]);
    assert_eq!((scratch.logs(), scratch.registry()), (logs, registry));
    let verdict = scratch.check_in_web(&[parent]).accepted();
    assert_eq!(verdict.session(parent)["sidebar_title"], "Delegate a file count");
}

#[test]
fn undoing_everything_in_turn_restores_the_home() {
    let scratch = Scratch::generated();
    let [chat, killed, pinned, archived] =
        ["chat", "killed", "pinned", "archived"].map(|kind| scratch.id(kind));
    let (logs, registry) = (scratch.logs(), scratch.registry());
    scratch.refused(&["pin", archived], "is-archived");
    scratch.refused(&["rename", chat, " \u{200b} "], "empty-title");
    let changes = [
        &["rename", killed, "  Half-way\n\u{1b}[1m迁移  "][..],
        &["pin", chat, killed],
        &["archive", pinned],
        &["unarchive", archived],
        &["unpin", chat],
        &["move", killed, "--to", string(&scratch.session("chinese")["cwd"]), "--apply"],
        &["delete", killed, "--apply"],
        &["trash", "restore", killed],
    ];
    changes.iter().for_each(|arguments| drop(scratch.ok(arguments)));

    needs_dsh!();
    let verdict = scratch.check_in_web(&[chat, killed, pinned, archived]).accepted();
    let marks =
        |id| (verdict.session(id)["pinned"] == true, verdict.session(id)["archived"] == true);
    assert_eq!(
        [chat, killed, pinned, archived].map(marks),
        [(false, false), (true, false), (false, true), (false, false)]
    );
    assert_eq!(verdict.session(killed)["sidebar_title"], "Half-way 迁移");
    assert_eq!(verdict.session(killed)["workspace"]["title"], "航海 笔记");

    changes.iter().for_each(|_| drop(scratch.ok(&["undo"])));
    assert_eq!((scratch.logs(), scratch.registry()), (logs, registry));
    scratch.refused(&["undo"], "nothing-to-undo");
    assert_eq!(items(&scratch.ok(&["history"])["operations"]).len(), 2 * changes.len());
}

#[test]
fn undo_survives_a_click_in_dsh_and_refuses_to_lose_a_turn() {
    let scratch = Scratch::generated();
    let [clicked, crashed, continued] = ["chat", "killed", "tools"].map(|kind| scratch.id(kind));
    for id in [clicked, crashed, continued] {
        scratch.ok(&["rename", id, "Renamed"]);
    }
    needs_dsh!();
    let mut dsh = scratch.web();
    dsh.ask(&json!({"op": "open", "id": clicked}));
    dsh.ask(&json!({"op": "open", "id": crashed}));
    dsh.ask(&json!({"op": "prompt", "id": continued, "text": "A new turn."}));
    drop(dsh);

    scratch.ok(&["undo", "1"]);
    scratch.ok(&["undo", "2"]);
    scratch.refused(&["undo", "3"], "changed-since");
    assert_eq!(
        [clicked, continued].map(|id| scratch.row(id)["title"].clone()),
        ["Rule of twelfths", "Renamed"]
    );
}

#[test]
fn changes_made_at_once_by_two_processes_all_land() {
    let scratch = Scratch::generated();
    let ids = ["chat", "tools", "image", "file"].map(|kind| scratch.id(kind));
    std::thread::scope(|scope| {
        ids.map(|id| {
            scope.spawn(|| [scratch.ok(&["pin", id]), scratch.ok(&["rename", id, "Same"])])
        })
        .map(|thread| thread.join().unwrap())
    });
    assert_eq!(
        items(&scratch.ok(&["list", "--pinned", "--filter", "Same"])["sessions"]).len(),
        ids.len()
    );
    assert_eq!(items(&scratch.ok(&["history"])["operations"]).len(), 2 * ids.len());
}

#[test]
fn undo_leaves_only_the_family_that_has_changed() {
    let scratch = Scratch::generated();
    let ([parent, child, chat], new) =
        (["parent", "subagent", "chat"].map(|kind| scratch.id(kind)), scratch.folder("new"));
    scratch.ok(&["move", parent, chat, "--to", text(&new), "--apply"]);
    scratch.ok(&["rename", child, "Changed"]);
    scratch.refused(&["undo", "1"], "changed-since");
    assert_eq!(
        [parent, child, chat].map(|id| scratch.row(id)["workspace"] == text(&new)),
        [true, true, false]
    );
}

#[test]
fn a_rename_reads_no_other_session_and_still_sees_a_second_copy() {
    let scratch = Scratch::generated();
    let id = scratch.id("chat");
    scratch.ok(&["rename", id, "Alone"]);
    let cached = |word| !crate::files_holding(&scratch.folder("own"), word).is_empty();
    assert!(cached("Alone") && !cached(scratch.id("tools")));
    assert!(scratch.row(scratch.id("tools")).is_object() && cached(scratch.id("tools")));

    let copy = ["sessions", "--elsewhere--", id, "session.v4.jsonl.zstd"].iter().collect();
    scratch.write_all([(copy, scratch.log(id))]);
    scratch.refused(&["rename", id, "Twice"], "session-damaged");
}
