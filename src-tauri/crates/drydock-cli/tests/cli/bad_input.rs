//! Each names its cause, and leaves the home exactly as it was.

use std::fs::{self, File};
use std::io::Write;

use drydock_testkit::{Scratch, files_under, pack, rows};
use serde_json::json;
use zip::write::SimpleFileOptions;

use crate::archives::{unzip, zip};
use crate::{Drydock, items, text};

#[test]
fn a_bad_archive_is_refused_before_anything_is_written() {
    let scratch = Scratch::generated();
    let good = scratch.export(&[scratch.id("chat"), scratch.id("image")]);
    let (bytes, entries, before) =
        (fs::read(&good).unwrap(), unzip(&good), files_under(&scratch.home()));
    let path = scratch.folder("bad").join("bad.zip");
    let refuse = |code| {
        scratch.refused(&["import", text(&path), "--duplicates", "copy"], code);
        assert_eq!(files_under(&scratch.home()), before, "{code}");
        assert!(!scratch.home().join("drydock").exists(), "{code}");
    };
    refuse("no-file");
    let mut flipped = bytes.clone();
    flipped[300] ^= 0xFF;
    for (file, code) in [
        (&b""[..], "not-zip"),
        (b"plain text", "not-zip"),
        (&bytes[..bytes.len() / 2], "damaged-archive"),
        (&flipped, "damaged-archive"),
    ] {
        fs::write(&path, file).unwrap();
        refuse(code);
    }
    for altered in ["session.v4.jsonl", ".png", "README.md"] {
        let mut entries = entries.clone();
        entries.iter_mut().find(|(name, _)| name.ends_with(altered)).unwrap().1.push(b' ');
        zip(text(&path), &entries);
        refuse("checksum-mismatch");
    }
    for name in ["../outside", "sessions/../../outside", "/outside", r"..\outside", "C:/outside"] {
        zip(text(&path), &[entries.clone(), vec![(name.to_owned(), Vec::new())]].concat());
        refuse("unsafe-entry");
    }
    for name in ["workspaces/a/NUL", "sessions/com1.txt/a"] {
        zip(text(&path), &[entries.clone(), vec![(name.to_owned(), Vec::new())]].concat());
        refuse("device-entry");
    }
    let without = |end| entries.iter().filter(|(name, _)| !name.ends_with(end)).cloned().collect();
    zip(text(&path), &without(".png"));
    refuse("damaged-archive");
    zip(text(&path), &vec![("notes.txt".to_owned(), Vec::new())]);
    refuse("not-session-archive");
    zip(text(&path), &entries);
    let mut linked =
        zip::ZipWriter::new_append(File::options().read(true).write(true).open(&path).unwrap())
            .unwrap();
    linked.add_symlink("sessions/link", "elsewhere", SimpleFileOptions::default()).unwrap();
    linked.finish().unwrap().flush().unwrap();
    refuse("link-entry");

    // One bad file does not fail the others.
    let answer =
        scratch.refused(&["import", text(&path), &good, "--duplicates", "copy"], "link-entry");
    assert_eq!(items(&answer["imported"]).len(), 2);
}

#[test]
fn a_log_from_a_newer_dsh_is_listed_and_never_written() {
    let scratch = Scratch::generated();
    let (id, other) = (scratch.id("chat"), scratch.id("tools"));
    let mut rows = rows(&scratch.log(id));
    rows[0]["version"] = 5.into();
    scratch.add_log(&rows[0], pack(&rows));
    let newer = scratch.log(id);
    assert_eq!(
        (&scratch.row(id)["formatAge"], &scratch.row(id)["repairable"]),
        (&json!("newer"), &json!(false))
    );

    scratch.refused(&["rename", id, "New"], "newer-format");
    scratch.refused(&["repair", id, "--apply"], "newer-format");
    let moved = scratch.refused(
        &["move", id, other, "--to", text(&scratch.folder("new")), "--apply"],
        "newer-format",
    );
    assert_eq!(moved["sessions"][0]["id"], other);
    let imported =
        Scratch::empty().refused(&["import", &scratch.export(&[id, other])], "newer-format");
    assert_eq!(imported["imported"][0]["sourceId"], other);
    assert_eq!(scratch.log(id), newer);
}

#[test]
fn a_broken_registry_hides_nothing_and_is_not_overwritten() {
    let scratch = Scratch::generated();
    let path = scratch.home().join("storages/workspace.json");
    let whole = fs::read(&path).unwrap();
    fs::write(&path, &whole[..200]).unwrap();
    let list = scratch.ok(&["list"]);
    assert_eq!(
        (items(&list["sessions"]).len(), &list["problems"][0]["code"]),
        (13, &json!("broken-registry"))
    );
    scratch.refused(&["pin", scratch.id("chat")], "broken-registry");

    let deleted = scratch.ok(&["delete", scratch.id("pinned"), "--apply"]);
    assert_eq!(deleted["notes"][0]["code"], "not-cleared");
    assert_eq!(fs::read(&path).unwrap(), whole[..200]);
    fs::write(&path, whole).unwrap();
    assert_eq!(scratch.ok(&["sync"])["pending"], json!([]));
    assert_eq!(scratch.registry()["global"]["pinnedSessionIds"], json!([]));
}

#[test]
fn an_export_cannot_land_among_dshs_files() {
    let scratch = Scratch::generated();
    scratch.refused(
        &["export", "--all", "-o", text(&scratch.log_path(scratch.id("chat")))],
        "inside-home",
    );
}

/// These mount a small disk in a namespace of their own, which only Linux offers.
#[cfg(target_os = "linux")]
mod on_a_bad_disk {
    use std::process::Command;

    use serde_json::Value;

    use super::*;
    use crate::{Files, PROGRAM};

    /// With processes of its own, since it could not tell which home another test's DSH uses.
    const NAMESPACE: [&str; 4] = ["--map-root-user", "--pid", "--fork", "--mount-proc"];

    /// Runs `arguments` on a copy of the home on its own disk, after the shell command `spoil`.
    /// Returns the answer, and the home afterwards.
    fn run(scratch: &Scratch, spoil: &str, arguments: &[&str]) -> (Value, Files) {
        let after = scratch.folder("after");
        let script = format!(
            r#"mount -t tmpfs -o size=4m none "$DISK" && cp -r "$FROM" "$DISK/home" && {spoil}
               "$@" --json --home "$DISK/home"; rm -rf "$AFTER" && cp -r "$DISK/home" "$AFTER""#
        );
        let mut command = Command::new("unshare");
        command.args(NAMESPACE).args(["sh", "-c", &script, "sh", PROGRAM]).args(arguments);
        command
            .env("DISK", scratch.folder("disk"))
            .env("FROM", scratch.home())
            .env("AFTER", &after);
        let output = command.env("DRYDOCK_DIR", scratch.folder("own")).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        (serde_json::from_slice(&output.stdout).unwrap(), files_under(&after))
    }

    fn leave_free(kilobytes: usize) -> String {
        format!(r#"{{ cat /dev/zero > "$DISK/fill"; truncate -s -{kilobytes}K "$DISK/fill"; }}"#)
    }

    /// User namespaces can be switched off, as Ubuntu does for all but root.
    fn can_mount() -> bool {
        let probe = Command::new("unshare").args(NAMESPACE).arg("true").status();
        let can = probe.is_ok_and(|status| status.success());
        assert!(can || std::env::var_os("CI").is_none(), "CI must allow user namespaces");
        can
    }

    #[test]
    fn a_read_only_home_can_be_listed_and_refuses_changes() {
        if !can_mount() {
            return;
        }
        let (scratch, spoil) = (Scratch::generated(), r#"mount -o remount,ro "$DISK""#);
        assert_eq!(items(&run(&scratch, spoil, &["list"]).0["sessions"]).len(), 13);
        let (answer, after) = run(&scratch, spoil, &["delete", scratch.id("chat"), "--apply"]);
        assert_eq!(
            (&answer["error"]["code"], after),
            (&json!("permission-denied"), files_under(&scratch.home()))
        );
    }

    #[test]
    fn wherever_the_disk_fills_a_change_is_whole_or_absent() {
        if !can_mount() {
            return;
        }
        let scratch = Scratch::generated();
        let (archive, folder, before) = (
            scratch.export(&[scratch.id("parent")]),
            scratch.folder("new"),
            files_under(&scratch.home()),
        );
        for arguments in [
            &["import", &archive, "--duplicates", "copy"][..],
            &["move", scratch.id("parent"), "--to", text(&folder), "--apply"],
            &["delete", scratch.id("parent"), "--apply"],
        ] {
            let refusals =
                (0..200).step_by(4).map(|free| run(&scratch, &leave_free(free), arguments));
            let refusals: Vec<_> =
                refusals.take_while(|(answer, _)| answer["applied"] != true).collect();
            assert!((2..50).contains(&refusals.len()), "{arguments:?}");
            for (answer, after) in refusals {
                assert_eq!(answer["error"]["code"], "disk-full", "{arguments:?}");
                assert!(after == before, "{arguments:?}: {answer}");
            }
        }
        let (answer, _) = run(
            &scratch,
            &leave_free(8),
            &["export", "--all", "-o", text(&scratch.folder("disk").join("all.zip"))],
        );
        assert_eq!(answer["error"]["code"], "disk-full");
    }
}
