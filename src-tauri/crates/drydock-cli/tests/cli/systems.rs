//! Where systems differ: a home with two names, letter case, drives and file names.

use std::fs;
use std::path::PathBuf;

use drydock_testkit::{Scratch, files_under, linux_backup, needs_dsh};
use serde_json::{Value, json};

use crate::{Drydock, items, string, text};

/// A copy of the generated home, and another name for it.
#[cfg(unix)]
fn home_with_two_names() -> (Scratch, PathBuf) {
    let scratch = Scratch::generated();
    let link = scratch.folder("links").join("home");
    std::os::unix::fs::symlink(scratch.home(), &link).unwrap();
    (scratch, link)
}

/// `cargo xtask windows` maps `E:` to `C:\mapped`.
#[cfg(windows)]
fn home_with_two_names() -> (Scratch, PathBuf) {
    let scratch = Scratch::empty_in(r"E:\".as_ref());
    scratch.write_all(files_under(&Scratch::generated().home()));
    let other: PathBuf = text(&scratch.home()).replace("E:", r"C:\mapped").into();
    assert_ne!(scratch.home(), other);
    (scratch, other)
}

#[test]
fn a_session_that_dsh_holds_is_held_under_every_name_of_its_home() {
    needs_dsh!();
    let (scratch, other_name) = home_with_two_names();
    let id = Scratch::generated().id("chat").to_owned();
    let names = [scratch.home(), other_name];
    for (of_dsh, ours) in [(&names[0], &names[1]), (&names[1], &names[0])] {
        let mut dsh = scratch.web_as(of_dsh);
        dsh.ask(&json!({"op": "open", "id": id}));
        for change in [&["compact", &id, "--keep-last-turns", "1"][..], &["delete", &id]] {
            scratch.refused(&[change, &["--apply", "--home", text(ours)]].concat(), "session-held");
        }
        dsh.ask(&json!({"op": "prompt", "id": id, "text": "Still there?"}));
    }
    scratch.check_only(&[&id]).accepted();
}

#[test]
fn a_project_whose_name_changed_only_in_case_is_followed() {
    let scratch = Scratch::generated();
    let (old, ids) = (scratch.folder("tide-app"), ["parent", "chat"].map(|kind| scratch.id(kind)));
    scratch.ok(&[&["move", "--to", text(&old), "--apply"], &ids[..]].concat());
    let (new, logs) = (old.with_file_name("Tide-App"), scratch.logs());
    let between = old.with_file_name("between");
    fs::rename(&old, &between).and_then(|()| fs::rename(&between, &new)).unwrap();

    let done = scratch.ok(&["workspace", "relocate", text(&old), text(&new), "--apply"]);
    assert_eq!((&done["applied"], &done["queued"]), (&json!(true), &json!(false)));
    assert_eq!(ids.map(|id| scratch.row(id)["cwd"].clone()), [text(&new); 2]);
    assert_eq!(scratch.ok(&["doctor"])["findings"], json!([]));
    scratch.ok(&["undo"]);
    assert!(scratch.logs().into_values().eq(logs.into_values()));
    scratch.ok(&["workspace", "relocate", text(&old), text(&new), "--apply"]);

    needs_dsh!();
    let verdict = scratch.check_only(&ids).accepted();
    assert_eq!(verdict.session(ids[0])["workspace"]["path"], text(&new));
}

#[test]
fn a_project_from_linux_gets_every_file_that_this_disk_can_name() {
    let (scratch, (backup, old)) = (Scratch::empty(), linux_backup());
    let new = scratch.folder("新");
    let map = format!("{old}={}", text(&new));
    let done = scratch.ok(&["restore", text(&backup), "--mine", "--files", "--map", &map]);
    assert_eq!(items(&done["restored"]).len(), 1);

    let mut left_out = Vec::new();
    if files_under(&new)
        .keys()
        .filter(|name| name.as_os_str().eq_ignore_ascii_case("readme"))
        .count()
        == 1
    {
        left_out.push("readme");
    }
    if cfg!(windows) {
        left_out.push("src/aux.c");
    }
    let mut listed: Vec<_> =
        items(&done["files"][0]["leftOut"]).iter().map(|it| string(&it["path"])).collect();
    listed.sort();
    assert_eq!(listed, left_out);
    assert_eq!(files_under(&new).len() + left_out.len(), 4);
    assert_eq!(fs::read_to_string(new.join("README")).unwrap(), "upper\n");
    scratch.ok(&["undo"]);
    assert!(files_under(&new).is_empty() && scratch.logs().is_empty());
}

#[test]
fn a_home_that_dsh_wrote_here_goes_to_another_drive_and_to_its_root() {
    needs_dsh!();
    let (scratch, drive) = (Scratch::written_afresh(), Scratch::other_volume());
    let [parent, chinese, image] = ["parent", "chinese", "image"].map(|kind| scratch.id(kind));
    let root = drive.path().ancestors().last().unwrap();
    let (logs, registry) = (scratch.logs(), scratch.registry());
    assert_eq!(scratch.ok(&["doctor"])["findings"], json!([]));

    let archive = drive.path().join("会话.zip");
    scratch.ok(&["export", image, "-o", text(&archive)]);
    scratch.ok(&["move", parent, "--to", text(drive.path()), "--apply"]);
    scratch.ok(&["move", chinese, "--to", text(root), "--apply"]);
    let import = ["import", text(&archive), "--duplicates", "copy", "--workspace", text(root)];
    let imported = scratch.ok(&import);
    let imported = string(&imported["imported"][0]["id"]);
    assert_eq!(scratch.ok(&["list"])["pending"], json!([]));

    let verdict = scratch.check_only(&[parent, chinese, imported]).accepted();
    let workspace = |id, key| -> Value { verdict.session(id)["workspace"][key].clone() };
    assert_eq!(workspace(parent, "path"), text(drive.path()));
    for id in [chinese, imported] {
        assert_eq!([workspace(id, "path"), workspace(id, "title")], [text(root); 2]);
    }
    for _ in 0..3 {
        scratch.ok(&["undo"]);
    }
    assert_eq!((scratch.logs(), scratch.registry()), (logs, registry));
}
