//! What goes into a backup, when one is written, and which are kept.

use std::collections::BTreeSet;
use std::fs;
use std::path::{MAIN_SEPARATOR_STR, Path, PathBuf};

use drydock_testkit::{Scratch, files_under, frames, needs_dsh};
use serde_json::{Value, json};

use crate::archives::{append, unzip, zip};
use crate::{Drydock, items, string, text};

pub fn back_up(scratch: &Scratch, flags: &[&str]) -> Value {
    scratch.ok(&[&["backup", "--to", text(&scratch.folder("backups"))], flags].concat())
}

/// For a home that may have lost sessions, which fails the command.
pub fn back_up_anyway(scratch: &Scratch, flags: &[&str]) -> Value {
    let folder = scratch.folder("backups");
    let output = scratch.run(&[&["backup", "--json", "--to", text(&folder)], flags].concat());
    serde_json::from_slice(&output.stdout).unwrap()
}

/// Moves a session to a project folder that is this test's alone, and returns that.
pub fn own_project(scratch: &Scratch, kind: &str, files: &[(&str, &str)]) -> PathBuf {
    let project = scratch.folder("projects/tide");
    scratch.ok(&["move", scratch.id(kind), "--to", text(&project), "--apply"]);
    write(&project, files);
    project
}

pub fn write(folder: &Path, files: &[(&str, &str)]) {
    for (name, content) in files {
        fs::create_dir_all(folder.join(name).parent().unwrap()).unwrap();
        fs::write(folder.join(name), content).unwrap();
    }
}

/// The row of a backup's answer for one workspace.
#[track_caller]
pub fn archive_of<'a>(answer: &'a Value, workspace: &Path) -> &'a Value {
    items(&answer["archives"]).iter().find(|it| it["workspace"]["path"] == text(workspace)).unwrap()
}

/// Leaves only the first half of a log's frames.
pub fn shorten(scratch: &Scratch, id: &str) {
    let log = scratch.log(id);
    let frames = frames(&log);
    fs::write(scratch.log_path(id), frames[..frames.len() / 2].concat()).unwrap();
}

fn written(answer: &Value) -> Vec<&str> {
    let written = items(&answer["archives"]).iter().filter(|archive| archive["unchanged"] == false);
    written.map(|archive| string(&archive["path"])).collect()
}

fn project_files(archive: &Value) -> BTreeSet<String> {
    let entries = unzip(string(&archive["path"])).into_iter();
    entries.filter_map(|(name, _)| Some(name.strip_prefix("project/")?.to_owned())).collect()
}

#[test]
fn project_files_follow_the_rules_and_the_report_says_what_was_left_out() {
    let scratch = Scratch::generated();
    let kept = [
        ".env.example",
        ".gitignore",
        "keep.log",
        "src/.gitignore",
        "src/build/mod.rs",
        "src/secrets.rs",
    ];
    let left_out = [
        (".credentials.yaml", "credentials"),
        (".env", "credentials"),
        (".git", "git"),
        ("backups", "backups"),
        ("debug.log", "gitignore"),
        #[cfg(unix)]
        ("link", "link"),
        ("node_modules", "dependencies"),
        ("notes.tmp", "pattern"),
        ("src/generated.rs", "gitignore"),
    ];
    let project = own_project(&scratch, "chat", &kept.map(|name| (name, "")));
    let others = [
        ".credentials.yaml",
        ".env",
        ".git/HEAD",
        "debug.log",
        "node_modules/a/b.js",
        "notes.tmp",
        "src/generated.rs",
    ];
    write(&project, &others.map(|name| (name, "")));
    write(
        &project,
        &[(".gitignore", "\u{feff}*.log\r\n!keep.log\r\n"), ("src/.gitignore", "/generated.rs")],
    );
    fs::create_dir(project.join("backups")).unwrap();
    #[cfg(unix)]
    std::os::unix::fs::symlink(scratch.home(), project.join("link")).unwrap();
    let to = project.join("backups");
    let command = ["backup", "--to", text(&to), "--exclude", "*.tmp"];

    let preview = scratch.ok(&[&command[..], &["--dry-run"]].concat());
    assert!(files_under(&to).is_empty());
    let answer = scratch.ok(&command);
    let archive = archive_of(&answer, &project);
    assert_eq!(project_files(archive), kept.map(str::to_owned).into());
    assert_eq!(
        archive["files"]["leftOut"],
        json!(left_out.map(|(path, reason)| json!({"path": path.replace('/', MAIN_SEPARATOR_STR), "reason": reason})))
    );
    assert_eq!(archive_of(&preview, &project)["files"], archive["files"]);

    let more = scratch.ok(&[
        "backup",
        "--to",
        text(&to),
        "--git",
        "--exclude",
        "!.*",
        "--exclude",
        "!backups",
    ]);
    let files = project_files(archive_of(&more, &project));
    assert!(
        files.contains(".git/HEAD")
            && files.contains(".env")
            && !files.contains(".credentials.yaml")
    );
    assert!(files.iter().all(|name| !name.starts_with("backups")));
}

#[test]
fn a_whole_home_directory_or_a_huge_project_has_its_sessions_saved_and_asks_about_its_files() {
    let scratch = Scratch::generated();
    let (huge, user) = (own_project(&scratch, "chat", &[("a.txt", "")]), scratch.folder("user"));
    fs::File::create(huge.join("disk.img")).unwrap().set_len(3 << 30).unwrap();
    scratch.ok(&["move", scratch.id("tools"), "--to", text(&user), "--apply"]);
    write(&user, &[("todo.md", ""), (".ssh/id_ed25519", "")]);

    let answer = scratch.ok(&["backup"]);
    for (folder, why) in [(&huge, "too-large"), (&user, "whole-home")] {
        let archive = archive_of(&answer, folder);
        assert_eq!((&archive["files"]["asks"], &archive["sessions"]), (&json!(why), &json!(1)));
        assert!(project_files(archive).is_empty());
    }
    assert_eq!(answer["folder"], text(&user.join("Drydock Backups")));
    let agreed = scratch.ok(&["backup", "--large", text(&user)]);
    assert_eq!(project_files(archive_of(&agreed, &user)), ["todo.md".to_owned()].into());
    scratch.refused(&["backup", "--to", text(&scratch.home().join("backups"))], "inside-home");
}

#[test]
fn a_workspace_is_written_again_only_if_it_or_its_backup_has_changed() {
    let scratch = Scratch::generated();
    let project = own_project(&scratch, "chat", &[("a.txt", "one")]);
    let first = back_up(&scratch, &[]);
    assert_eq!(
        written(&first).len(),
        items(&scratch.ok(&["workspace", "list"])["workspaces"]).len()
    );
    assert!(written(&back_up(&scratch, &[])).is_empty());
    #[cfg(unix)]
    for path in written(&first) {
        assert_eq!(
            std::os::unix::fs::MetadataExt::mode(&fs::metadata(path).unwrap()) & 0o777,
            0o600
        );
    }

    let only_that_one = || {
        let answer = back_up(&scratch, &[]);
        assert_eq!(written(&answer), [string(&archive_of(&answer, &project)["path"])]);
        written(&answer)[0].to_owned()
    };
    write(&project, &[("a.txt", "three")]);
    only_that_one();
    scratch.ok(&["pin", scratch.id("chat")]);
    only_that_one();
    append(&scratch, scratch.id("chat"), [("session/end-seed", json!({}))]);
    fs::remove_file(only_that_one()).unwrap();

    // A bit that flips on the disk changes neither the size nor the time.
    let path = only_that_one();
    let (mut bytes, time) =
        (fs::read(&path).unwrap(), fs::metadata(&path).unwrap().modified().unwrap());
    bytes[100] ^= 1;
    fs::write(&path, bytes).and_then(|()| fs::File::open(&path)?.set_modified(time)).unwrap();
    scratch.refused(&["verify", text(&scratch.folder("backups"))], "damaged-archive");
    scratch.ok(&["verify", &only_that_one()]);
}

#[test]
fn a_change_to_any_entry_fails_verification_and_restores_nothing() {
    let (scratch, target) = (Scratch::generated(), Scratch::empty());
    let project = own_project(&scratch, "image", &[("a.txt", "one")]);
    let path = string(&archive_of(&back_up(&scratch, &[]), &project)["path"]).to_owned();
    let entries = unzip(&path);
    for at in 0..entries.len() {
        let mut altered = entries.clone();
        altered[at].1.insert(0, b' ');
        zip(&path, &altered);
        scratch.refused(&["verify", &path], "checksum-mismatch");
        target.refused(&["restore", &path, "--files", "--mine"], "checksum-mismatch");
    }
    assert!(files_under(&target.home()).is_empty());
    let rezipped = entries
        .into_iter()
        .map(|(name, bytes)| (format!("tide 2/{name}").replace('/', "\\"), bytes));
    zip(&path, &rezipped.collect());
    assert_eq!(scratch.ok(&["verify", &path])["archives"][0]["own"], true);
}

#[test]
fn retention_spares_the_last_copy_of_turns_unless_the_user_removed_them() {
    let (scratch, stranger) = (Scratch::generated(), Scratch::generated());
    let project = own_project(&scratch, "chat", &[]);
    for kind in ["tools", "pinned", "renamed", "archived"] {
        own_project(&scratch, kind, &[]);
    }
    stranger.ok(&["move", stranger.id("chat"), "--to", text(&project), "--apply"]);
    let theirs = stranger.ok(&["backup", "--to", text(&scratch.folder("backups"))]);
    let (mut round, path) = (0, |answer: &Value| archive_of(answer, &project)["path"].clone());
    let mut next = || {
        round += 1;
        write(&project, &[("count.txt", &"|".repeat(round))]);
        back_up_anyway(&scratch, &["--keep", "1"])
    };

    let first = next();
    scratch.ok(&["rename", scratch.id("chat"), "Renamed, with nothing lost"]);
    scratch.ok(&[
        "move",
        scratch.id("archived"),
        "--to",
        text(&scratch.folder("elsewhere")),
        "--apply",
    ]);
    scratch.ok(&["delete", scratch.id("renamed"), "--permanent", "--apply"]);
    let whole = next();
    assert!(items(&whole["removed"]).contains(&path(&first)));

    let mut spared = vec![path(&whole)];
    shorten(&scratch, scratch.id("tools"));
    let without_turns = next();
    assert_eq!(without_turns["spared"], json!(spared));

    fs::remove_dir_all(scratch.log_path(scratch.id("pinned")).parent().unwrap()).unwrap();
    let without_session = next();
    spared.insert(0, path(&without_turns));
    assert_eq!(without_session["spared"], json!(spared));

    let mut broken = scratch.log(scratch.id("chat"));
    let middle = broken.len() / 2;
    broken[middle..middle + 40].fill(0);
    fs::write(scratch.log_path(scratch.id("chat")), broken).unwrap();
    spared.insert(0, path(&without_session));
    assert_eq!(next()["spared"], json!(spared));
    assert!(spared.iter().chain([&path(&theirs)]).all(|path| Path::new(string(path)).exists()));
}

#[test]
#[cfg(unix)]
fn what_cannot_be_read_is_reported_and_stops_nothing_else() {
    let scratch = Scratch::generated();
    let log = scratch.log_path(scratch.id("chat"));
    fs::remove_file(&log).and_then(|()| std::os::unix::fs::symlink(&log, &log)).unwrap();
    let answer = scratch.refused(&["backup"], "io");
    let sessions = items(&answer["archives"]).iter().map(|it| it["sessions"].as_u64().unwrap());
    assert_eq!(
        (sessions.sum::<u64>(), &answer["skipped"][0]["subject"]),
        (13, &json!(scratch.id("chat")))
    );
    assert_eq!(scratch.ok(&["schedule"])["failures"][0]["code"], "io");
}

#[test]
fn a_session_that_dsh_is_writing_is_saved_as_far_as_it_had_come() {
    needs_dsh!();
    let scratch = Scratch::generated();
    let (id, dsh) = (scratch.id("chat"), scratch.hold(scratch.id("chat")));
    let answer = back_up(&scratch, &[]);
    drop(dsh);
    let entries = written(&answer).into_iter().flat_map(unzip);
    let saved: Vec<_> = entries.filter(|(name, _)| name.contains(id)).collect();
    assert!(
        matches!(&saved[..], [(_, log)] if !log.is_empty() && scratch.log(id).starts_with(log))
    );
}

#[test]
fn a_deletion_or_compaction_does_not_excuse_a_later_loss() {
    let scratch = Scratch::generated();
    let backups = scratch.folder("backups");
    for (kind, change) in
        [("chat", ["delete", "--permanent"]), ("tools", ["compact", "--mode=compact"])]
    {
        let id = scratch.id(kind);
        let project = own_project(&scratch, kind, &[]);
        let whole = archive_of(&back_up(&scratch, &[]), &project)["path"].clone();
        scratch.ok(&[change[0], id, change[1], "--apply"]);
        if kind == "chat" {
            scratch.ok(&["restore", text(&backups), "--session", id]);
        }
        fs::write(scratch.log_path(id), []).unwrap();
        let report = back_up(&scratch, &["--keep", "1"]);
        assert!(items(&report["spared"]).contains(&whole), "{kind}: {report}");
        scratch.ok(&["restore", string(&whole), "--session", id, "--replace"]);
    }
    needs_dsh!();
    scratch.check().accepted();
}
