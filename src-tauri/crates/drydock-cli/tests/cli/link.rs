//! Changes to a home on which real DSH is running with the link.

use std::fs;

use drydock_testkit::{RELEASES, Running, Scratch, needs_dsh};
use serde_json::{Value, json};

use crate::{Drydock, files_holding, items, string, text};

/// `dsh web` with the link, and a page open.
pub fn linked(scratch: &Scratch) -> Running {
    scratch.ok(&["link", "install"]);
    let mut dsh = scratch.web();
    dsh.ask(&json!({"op": "page"}));
    dsh
}

pub fn open(dsh: &mut Running, id: &str) {
    dsh.ask(&json!({"op": "open", "id": id}));
}

/// Runs a command that must not have to wait.
#[track_caller]
pub fn at_once(scratch: &Scratch, arguments: &[&str]) -> Value {
    let answer = scratch.ok(arguments);
    let outcome = json!([answer["applied"], answer["queued"], answer["waits"]]);
    assert_eq!(outcome, json!([true, false, "nothing"]), "{arguments:?}: {answer}");
    answer
}

/// A session's title and workspace, on which the open page and a fresh one must agree.
#[track_caller]
pub fn shown(dsh: &mut Running, id: &str) -> Value {
    let title = |rows: &Value| {
        items(rows).iter().find(|row| row["id"] == id).map(|row| row["title"].clone())
    };
    let sidebar = dsh.ask(&json!({"op": "sidebar"}));
    assert_eq!(title(&dsh.ask(&json!({"op": "page"}))), title(&sidebar["rows"]));
    let lists_it = |workspace: &&Value| items(&workspace["sessionIds"]).contains(&json!(id));
    let workspace = items(&sidebar["workspaces"]).iter().find(lists_it);
    json!([title(&sidebar["rows"]), workspace.map(|workspace| &workspace["path"])])
}

#[test]
fn every_operation_shows_in_the_sidebar_and_survives_a_pin_and_a_restart() {
    let scratch = Scratch::generated();
    let kinds = ["chat", "tools", "image", "parent", "file", "chinese", "compacted", "fork"];
    let [renamed, deleted, exported, moved, archived, damaged, compacted, erased] =
        kinds.map(|kind| scratch.id(kind));
    let was = |kind: &str| json!([scratch.session(kind)["title"], scratch.session(kind)["cwd"]]);
    let (archive, new) = (scratch.export(&[exported]), scratch.folder("new"));
    fs::write(scratch.log_path(damaged), [scratch.log(damaged), vec![0; 64]].concat()).unwrap();
    needs_dsh!();
    let mut dsh = linked(&scratch);
    for id in [renamed, deleted, moved, archived, compacted, erased] {
        open(&mut dsh, id);
    }
    assert_eq!(
        [&scratch.row(moved)["held"], &scratch.row(moved)["activity"]],
        [&json!(false), &json!("idle")]
    );
    let registry = scratch.registry();

    at_once(&scratch, &["delete", deleted, "--apply"]);
    assert_eq!(shown(&mut dsh, deleted), json!([null, null]));
    at_once(&scratch, &["trash", "restore", deleted]);
    assert_eq!(shown(&mut dsh, deleted), was("tools"));
    at_once(&scratch, &["move", moved, "--to", text(&new), "--apply"]);
    open(&mut dsh, moved);
    at_once(&scratch, &["undo"]);
    assert_eq!((shown(&mut dsh, moved), scratch.registry()), (was("parent"), registry));

    let imported = at_once(&scratch, &["import", &archive, "--duplicates", "copy"]);
    let imported = string(&imported["imported"][0]["id"]);
    at_once(&scratch, &["move", moved, "--to", text(&new), "--apply"]);
    at_once(&scratch, &["rename", renamed, "改名 here"]);
    at_once(&scratch, &["repair", damaged, "--apply"]);
    at_once(&scratch, &["compact", compacted, "--mode", "compact", "--apply"]);
    at_once(&scratch, &["archive", archived]);
    at_once(&scratch, &["pin", imported]);
    at_once(&scratch, &["delete", erased, "--permanent", "--apply"]);
    let expected = [
        (imported, was("image")),
        (moved, json!([scratch.session("parent")["title"], new])),
        (renamed, json!(["改名 here", scratch.session("chat")["cwd"]])),
        (damaged, was("chinese")),
        (compacted, was("compacted")),
        (deleted, was("tools")),
        (erased, json!([null, null])),
    ];
    let check = |dsh: &mut Running| {
        expected.iter().for_each(|(id, row)| assert_eq!(&shown(dsh, id), row, "{id}"));
        let sidebar = dsh.ask(&json!({"op": "sidebar"}));
        assert!(items(&sidebar["archived"]).contains(&json!(archived)));
        assert!(items(&sidebar["pinned"]).contains(&json!(imported)));
    };
    check(&mut dsh);
    for id in [imported, moved, renamed, damaged, compacted, deleted] {
        dsh.ask(&json!({"op": "prompt", "id": id, "text": "Go on."}));
    }
    dsh.ask(&json!({"op": "pin", "id": exported}));
    drop(dsh);

    check(&mut scratch.web());
    assert_eq!(
        files_holding(&scratch.home(), string(&scratch.session("fork")["word"])),
        [""; 0].map(std::path::PathBuf::from)
    );
    scratch.check_only(&[imported, moved, renamed, damaged, compacted, deleted]).accepted();
}

#[test]
fn opening_in_dsh_says_what_is_in_the_way() {
    let scratch = Scratch::generated();
    let id = scratch.id("chat");
    scratch.refused(&["open", id], "link-needed");
    scratch.refused(&["open", scratch.id("archived")], "open-archived");
    scratch.ok(&["link", "install"]);
    needs_dsh!();
    scratch.refused(&["open", id], "dsh-stopped");
    let _dsh = scratch.web();
    scratch.refused(&["open", id], "no-dsh-page");
}

#[test]
fn the_link_deletes_only_by_a_whole_id() {
    let scratch = Scratch::generated();
    let (id, logs) = (scratch.id("chat"), scratch.logs());
    for partial in ["latest", &id[..id.len() - 1]] {
        assert!(!scratch.run(&["link", "run", "trash", partial]).status.success());
    }
    assert!(scratch.logs() == logs);
    let report = scratch.ok(&["link", "run", "--chinese", "trash", id]);
    assert_eq!(report["text"], "已移到 Drydock 的回收站");
    assert!(scratch.row(id).is_null());
    scratch.ok(&["link", "run", "undo", &report["operation"].to_string()]);
    assert!(scratch.logs() == logs);
}

#[test]
fn old_logs_are_upgraded_and_moved_under_a_linked_dsh() {
    let (scratch, mut ids) = (Scratch::generated_by(RELEASES[2]), Vec::new());
    needs_dsh!();
    let (mut dsh, new) = (linked(&scratch), scratch.folder("new"));
    for (kind, change) in [("chat", &["upgrade"][..]), ("tools", &["move", "--to", text(&new)])] {
        let id = scratch.id(kind);
        at_once(&scratch, &[change, &[id, "--apply"]].concat());
        let row = scratch.row(id);
        assert_eq!(
            (shown(&mut dsh, id), &row["format"]),
            (json!([row["title"], row["cwd"]]), &json!(4))
        );
        dsh.ask(&json!({"op": "prompt", "id": id, "text": "Go on."}));
        ids.push(id);
    }
    drop(dsh);
    scratch.check_only(&ids).accepted();
}

#[test]
fn it_is_installed_upgraded_and_removed_with_no_restart_and_no_trace() {
    let scratch = Scratch::generated();
    let (id, new, patch) =
        (scratch.id("chat"), scratch.folder("new"), scratch.home().join("cordis.patch.yml"));
    let own = "# 我的设置\r\n[ {id: tool-todo, disabled: !!js \"1 > 2\"} ] # end";
    fs::write(&patch, own).unwrap();
    needs_dsh!();
    let mut dsh = scratch.web();
    dsh.ask(&json!({"op": "page"}));
    open(&mut dsh, id);
    let archive = scratch.export(&[scratch.id("image")]);
    let imported = scratch.ok(&["import", &archive, "--duplicates", "copy"]);
    assert_eq!(scratch.ok(&["move", id, "--to", text(&new), "--apply"])["queued"], true);
    assert_eq!(scratch.ok(&["link", "status"])["connected"], false);

    assert_eq!(scratch.ok(&["link", "install"])["connected"], true);
    assert_eq!(shown(&mut dsh, id)[1], text(&new));
    let image = scratch.session("image");
    assert_eq!(
        shown(&mut dsh, string(&imported["imported"][0]["id"])),
        json!([image["title"], image["cwd"]])
    );

    // As an earlier release would have left it: one file.
    let installed = fs::read_to_string(&patch).unwrap();
    let edition = &installed[installed.find("id: drydock-link-").unwrap() + 4..][..21];
    let own_file = |name: &str| scratch.home().join("drydock").join(name);
    let record = || drydock_testkit::files_under(&scratch.home().join("drydock/run"));
    let first = record();
    fs::rename(own_file(edition), own_file("drydock-link-code")).unwrap();
    let code = r#"export * from "./drydock-link-code/plugin.mjs";"#;
    fs::write(own_file("drydock-link-earlier.mjs"), code).unwrap();
    let row = &installed
        [installed.find("{id: drydock-link-").unwrap()..installed.find("\"}]").unwrap() + 2];
    let earlier = "{id: drydock-link-earlier, name: ./drydock/drydock-link-earlier.mjs}";
    fs::write(&patch, installed.replace(row, earlier)).unwrap();
    dsh.ask_until(&json!({"op": "page"}), |_| record().len() == 1 && record() != first);
    assert_eq!(scratch.ok(&["link", "status"])["outdated"], true);
    let upgraded = scratch.ok(&["link", "install"]);
    assert_eq!([&upgraded["connected"], &upgraded["outdated"]], [true, false]);
    at_once(&scratch, &["pin", id]);

    assert_eq!(scratch.ok(&["link", "uninstall"])["connected"], false);
    assert_eq!(fs::read_to_string(&patch).unwrap(), own);
    for name in [edition, "drydock-link-code", "drydock-link-earlier.mjs"] {
        assert!(!own_file(name).exists(), "{name}");
    }
    fs::remove_file(&patch).unwrap();
    assert_eq!(scratch.ok(&["link", "install"])["connected"], true);
    assert_eq!(scratch.ok(&["link", "uninstall"])["connected"], false);
    assert!(!patch.exists() && record().is_empty());
    dsh.ask(&json!({"op": "prompt", "id": id, "text": "Still there?"}));
}

#[test]
fn a_change_queues_if_two_hosts_share_the_home_or_a_call_is_missing() {
    let scratch = Scratch::generated();
    let [held, other] = ["chat", "tools"].map(|kind| scratch.id(kind));
    needs_dsh!();
    let mut dsh = linked(&scratch);
    open(&mut dsh, held);
    let second = scratch.web();
    assert_eq!(scratch.ok(&["link", "status"])["limit"]["code"], "shared-home");
    assert_eq!(scratch.ok(&["archive", other])["queued"], true);
    scratch.refused(&["send", held, "Hello"], "link-needed");
    drop(second);
    assert_eq!(scratch.ok(&["sync"])["pending"], json!([]));
    assert!(items(&dsh.ask(&json!({"op": "sidebar"}))["archived"]).contains(&json!(other)));

    dsh.ask(&json!({"op": "lack", "service": "workspaceRegistry", "call": "indexHeader"}));
    assert_eq!(
        scratch.ok(&["link", "status"])["limit"]["calls"],
        json!(["workspaceRegistry.indexHeader"])
    );
    assert_eq!(scratch.ok(&["delete", held, "--apply"])["waits"], "everything");
    scratch.refused(&["delete", held, "--permanent", "--apply"], "session-held");
    drop(dsh);
    scratch.ok(&["sync"]);
    assert!(scratch.row(held).is_null());
}

#[test]
fn a_dsh_that_is_killed_at_any_stage_of_a_move_loses_nothing() {
    let scratch = Scratch::generated();
    let stages = [
        ("chat", "sessionController", "list"),
        ("tools", "workspaceRegistry", "create"),
        ("parent", "sessionPersistence", "open"),
    ];
    let new = scratch.folder("new");
    needs_dsh!();
    for (kind, service, call) in stages {
        let (id, mut dsh) = (scratch.id(kind), linked(&scratch));
        open(&mut dsh, id);
        dsh.ask(&json!({"op": "trap", "service": service, "call": call}));
        scratch.ok(&["move", id, "--to", text(&new), "--apply"]);
        assert_eq!(scratch.ok(&["list"])["dsh"], "stopped", "{call}");
        assert_eq!(scratch.ok(&["sync"])["pending"], json!([]));
    }
    assert_eq!(items(&scratch.ok(&["history"])["operations"]).len(), stages.len());
    let ids = stages.map(|(kind, ..)| scratch.id(kind));
    let verdict = scratch.check_only(&ids).accepted();
    for (id, (kind, ..)) in ids.into_iter().zip(stages) {
        assert_eq!(verdict.session(id)["workspace"]["path"], text(&new));
        assert!(verdict.sent_to_model(id).contains(string(&scratch.session(kind)["word"])));
    }
    scratch.ok(&["undo", "2"]);
    assert_eq!(scratch.row(ids[1])["workspace"], scratch.session("tools")["cwd"]);
}
