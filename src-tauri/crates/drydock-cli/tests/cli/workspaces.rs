//! Putting a workspace away, renaming it, following it, and regrouping.

use std::fs;

use drydock_testkit::{Running, Scratch, needs_dsh};
use serde_json::{Value, json};

use crate::backups::back_up;
use crate::link::{at_once, linked, open};
use crate::{Drydock, items, string, text};

/// The workspaces in order, each with its title and members, and the pins and the archive.
fn arrangement(registry: &Value) -> Value {
    let workspace = |id: &Value| {
        let record = &registry["tables"]["workspaces"][string(id)];
        json!([record["path"], record["title"], record["sessionIds"]])
    };
    let global = &registry["global"];
    let mut archived = items(&global["archivedSessionIds"]).to_vec();
    archived.sort_by_key(Value::to_string);
    json!([
        items(&global["workspaceIds"]).iter().map(workspace).collect::<Value>(),
        global["pinnedSessionIds"],
        archived
    ])
}

fn titles_in(dsh: &mut Running) -> Vec<Value> {
    let sidebar = dsh.ask(&json!({"op": "sidebar"}));
    items(&sidebar["workspaces"]).iter().map(|workspace| workspace["title"].clone()).collect()
}

#[test]
fn a_workspace_that_is_put_away_comes_back_as_it_was_even_in_two_goes() {
    let scratch = Scratch::generated();
    let [archived, pinned, late] = ["archived", "renamed", "failing-tool"].map(|it| scratch.id(it));
    let folder = string(&scratch.session("archived")["cwd"]);
    scratch.ok(&["pin", pinned]);
    scratch.ok(&["workspace", "rename", folder, "客户 app"]);
    let (logs, before) = (scratch.logs(), arrangement(&scratch.registry()));

    scratch.ok(&["workspace", "archive", folder]);
    needs_dsh!();
    let verdict = scratch.check_only(&[pinned]).accepted();
    assert_eq!(verdict.session(pinned)["workspace"], Value::Null);
    assert_eq!(scratch.row(pinned)["archived"], true);
    assert_eq!(scratch.ok(&["workspace", "list"])["putAway"][0]["title"], "客户 app");
    assert_eq!(scratch.ok(&["doctor"])["findings"], json!([]));
    assert_eq!(scratch.ok(&["workspace", "regroup"])["applied"], false);
    scratch.ok(&["undo"]);
    assert_eq!(arrangement(&scratch.registry()), before);

    scratch.ok(&["workspace", "archive", folder]);
    scratch.ok(&["workspace", "restore", folder]);
    assert_eq!(arrangement(&scratch.registry()), before);
    scratch.ok(&["undo"]);

    scratch.ok(&["delete", late, "--apply"]);
    scratch.refused(&["workspace", "restore", folder], "no-session");
    assert_eq!([&scratch.row(pinned)["pinned"], &scratch.row(archived)["archived"]], [true, true]);
    scratch.ok(&["trash", "restore", late]);
    scratch.ok(&["workspace", "restore", folder]);
    assert_eq!(scratch.row(late)["archived"], false);
    assert_eq!(scratch.ok(&["workspace", "list"])["putAway"], json!([]));
    assert!(scratch.logs() == logs);
    assert_eq!(scratch.check_only(&[late]).accepted().session(late)["workspace"]["path"], folder);
}

#[test]
fn a_workspace_that_is_put_away_travels_in_a_backup() {
    let (scratch, laptop) = (Scratch::generated(), Scratch::empty());
    let [archived, pinned] = ["archived", "renamed"].map(|it| scratch.id(it));
    let (old, new) = (string(&scratch.session("archived")["cwd"]), laptop.folder("code"));
    scratch.ok(&["pin", pinned]);
    scratch.ok(&["workspace", "rename", old, "客户 app"]);
    back_up(&scratch, &["--no-files"]);
    scratch.ok(&["workspace", "archive", old]);
    back_up(&scratch, &["--no-files"]);
    let (backups, map) = (scratch.folder("backups"), format!("{old}={}", text(&new)));
    let restore = || laptop.ok(&["restore", text(&backups), "--mine", "--map", &map]);
    let put_away = || laptop.ok(&["workspace", "list"])["putAway"].clone();

    restore();
    assert_eq!((&restore()["applied"], items(&put_away()).len()), (&json!(false), 1));
    laptop.ok(&["workspace", "restore", text(&new)]);
    let marks = [&laptop.row(pinned)["pinned"], &laptop.row(archived)["archived"]];
    assert_eq!((marks, put_away()), ([&json!(true); 2], json!([])));
    needs_dsh!();
    let verdict = laptop.check_only(&[pinned]).accepted();
    assert_eq!(verdict.session(pinned)["workspace"]["title"], "客户 app");

    // The backup that has the receipt is now older than the workspace's own.
    scratch.ok(&["workspace", "restore", old]);
    back_up(&scratch, &["--no-files"]);
    let other = Scratch::empty();
    other.ok(&["restore", text(&backups), "--mine"]);
    assert_eq!(other.ok(&["workspace", "list"])["putAway"], json!([]));
}

#[test]
fn a_moved_project_is_followed_with_its_title_place_and_order() {
    let scratch = Scratch::generated();
    let (old, new) = (scratch.folder("old"), scratch.folder("disk").join("new"));
    let ids = ["parent", "chat", "pinned"].map(|kind| scratch.id(kind));
    scratch.ok(&[&["move", "--to", text(&old), "--apply"], &ids[..]].concat());
    scratch.ok(&["workspace", "rename", text(&old), "Harbour"]);
    let (logs, before) = (scratch.logs(), arrangement(&scratch.registry()));
    fs::rename(&old, &new).unwrap();
    assert_eq!(scratch.ok(&["workspace", "list"])["workspaces"][0]["missing"], true);

    let relocate = ["workspace", "relocate", text(&old), text(&new)];
    assert_eq!(scratch.ok(&relocate)["applied"], false);
    scratch.ok(&[&relocate[..], &["--apply"]].concat());
    let expected = before.to_string().replace(&crate::escaped(&old), &crate::escaped(&new));
    assert_eq!(arrangement(&scratch.registry()).to_string(), expected);
    needs_dsh!();
    let verdict = scratch.check_only(&[&ids[..], &[scratch.id("subagent")]].concat()).accepted();
    assert_eq!(verdict.session(ids[0])["workspace"]["path"], text(&new));

    scratch.ok(&["undo"]);
    assert_eq!((scratch.logs(), arrangement(&scratch.registry())), (logs, before));
    scratch.ok(&["workspace", "archive", text(&old)]);
    scratch.ok(&[&relocate[..], &["--apply"]].concat());
    scratch.ok(&["workspace", "restore", text(&new)]);
    assert_eq!(arrangement(&scratch.registry()).to_string(), expected);
    scratch.refused(&["workspace", "relocate", "/nowhere", text(&new)], "no-workspace");
}

#[test]
fn the_kits_record_restores_a_workspace_and_regrouping_does_the_rest() {
    let scratch = Scratch::generated();
    let [pinned, other] = ["renamed", "failing-tool"].map(|kind| scratch.id(kind));
    let folder = string(&scratch.session("renamed")["cwd"]);
    scratch.ok(&["workspace", "archive", folder]);
    scratch.ok(&["workspace", "forget", folder]);
    let record = json!({
        "kind": "dsh-session-kit-workspace-archive", "version": 1, "archivedAt": "2026-12-01T08:30:00.000Z",
        "workspace": {"id": "gone", "title": "shop", "path": folder},
        "order": {"index": 0, "beforeId": scratch.registry()["global"]["workspaceIds"][1]},
        "sessions": [{"id": pinned, "archived": false, "pinned": true}],
    });
    scratch.write_all([(
        "session-kit-workspace-archive/a/record.json".into(),
        record.to_string().into(),
    )]);
    assert_eq!(scratch.ok(&["workspace", "list"])["putAway"][0]["fromKit"], true);

    scratch.ok(&["workspace", "restore", folder]);
    assert_eq!(arrangement(&scratch.registry())[0][1], json!([folder, "shop", [pinned]]));
    assert_eq!(scratch.row(pinned)["pinned"], true);
    scratch.ok(&["workspace", "regroup"]);
    needs_dsh!();
    assert_eq!(scratch.check_only(&[other]).accepted().session(other)["workspace"]["path"], folder);
    scratch.ok(&["undo"]);
    assert_eq!(scratch.row(other)["workspace"], Value::Null);
}

#[test]
fn a_running_dsh_follows_through_the_link_or_once_it_has_quit() {
    let scratch = Scratch::generated();
    let (id, folder) = (scratch.id("renamed"), string(&scratch.session("renamed")["cwd"]));
    let (new, before) = (scratch.folder("new"), arrangement(&scratch.registry()));
    needs_dsh!();
    let dsh = scratch.web();
    assert_eq!(scratch.ok(&["workspace", "archive", folder])["queued"], true);
    drop(dsh);
    scratch.ok(&["sync"]);
    assert_eq!(items(&arrangement(&scratch.registry())[0]).len(), 2);

    let mut dsh = linked(&scratch);
    at_once(&scratch, &["workspace", "restore", folder]);
    assert_eq!(arrangement(&scratch.registry()), before);
    let titles = titles_in(&mut dsh);
    open(&mut dsh, id);
    let changes: [&[&str]; 3] = [
        &["workspace", "archive", folder],
        &["workspace", "rename", folder, "Harbour"],
        &["workspace", "relocate", folder, text(&new), "--apply"],
    ];
    for change in changes {
        at_once(&scratch, change);
        assert_ne!(titles_in(&mut dsh), titles, "{change:?}");
        at_once(&scratch, &["undo"]);
        assert_eq!(arrangement(&scratch.registry()), before, "{change:?}");
    }
    for change in [
        &["workspace", "archive", folder][..],
        &["workspace", "forget", folder],
        &["unarchive", id],
    ] {
        at_once(&scratch, change);
    }
    at_once(&scratch, &["workspace", "regroup"]);
    assert_eq!(titles_in(&mut dsh).len(), 3);
    drop(dsh);
    assert_eq!(scratch.check_only(&[id]).accepted().session(id)["workspace"]["path"], folder);
}
