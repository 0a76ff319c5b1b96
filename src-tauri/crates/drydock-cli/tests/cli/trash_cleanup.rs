//! Related files, erasing every trace, the kit's trash, and a trash folder of the user's own.

use std::fs;
use std::path::{Path, PathBuf};

use drydock_testkit::{Scratch, files_under, needs_dsh};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::link::{at_once, linked};
use crate::{Drydock, files_holding, items, string, text};

fn trash(scratch: &Scratch) -> Vec<Value> {
    items(&scratch.ok(&["trash", "list"])["entries"]).to_vec()
}

#[test]
fn related_files_go_only_when_named_and_come_back_without_overwriting() {
    needs_dsh!();
    let scratch = Scratch::written_afresh();
    let (id, project) = (scratch.id("tools"), Path::new(string(&scratch.session("tools")["cwd"])));
    let (written, unrelated) = (project.join("test_tide.py"), project.join("diary.md"));
    fs::write(&unrelated, "mine").unwrap();
    let copy = scratch.ok(&["import", &scratch.export(&[id]), "--duplicates=copy"]);
    let related = scratch.ok(&["files", id]);
    let [created, read] = items(&related["files"]) else { panic!("{related}") };
    assert_eq!(
        json!([created["path"], created["touch"], read["touch"]]),
        json!([written, "created", "read"])
    );
    assert_eq!(
        json!([created["evidence"][0]["tool"], created["evidence"][0]["turn"]]),
        json!(["write", 2])
    );
    assert_eq!(created["others"][0]["id"], copy["imported"][0]["id"]);
    let before = files_under(project);

    scratch.ok(&["delete", id, "--apply"]);
    assert!(files_under(project) == before);
    scratch.ok(&["undo"]);
    let delete = ["delete", id, "--apply", "--file", text(&written)];
    scratch.refused(&[&delete[..], &["--file", text(&unrelated)]].concat(), "not-related");
    assert!(!written.exists() && unrelated.exists());
    scratch.ok(&["undo"]);
    assert!(files_under(project) == before);

    let dsh = linked(&scratch);
    at_once(&scratch, &delete);
    at_once(&scratch, &["trash", "restore", id, "--only", text(&written)]);
    assert!(files_under(project) == before && scratch.row(id).is_null());
    at_once(&scratch, &["undo"]);
    drop(dsh);
    fs::write(&written, "new work").unwrap();
    scratch.refused(&["trash", "restore", id], "file-exists");
    assert_eq!(fs::read_to_string(&written).unwrap(), "new work");
    assert_eq!(trash(&scratch)[0]["files"][0]["path"], text(&written));
    scratch.check_only(&[id]).accepted();

    #[cfg(unix)]
    {
        fs::remove_file(&written).unwrap();
        std::os::unix::fs::symlink(&unrelated, &written).unwrap();
        assert_eq!(scratch.ok(&["files", id])["files"][0]["hindrance"], "not-a-file");
        scratch.refused(&delete, "not-related");
    }
}

#[test]
fn permanent_delete_leads_to_every_copy_of_the_text() {
    let scratch = Scratch::generated();
    let [id, fork, mentioner] = ["chat", "fork", "renamed"].map(|kind| scratch.id(kind));
    needs_dsh!();
    let mut dsh = linked(&scratch);
    let mention = scratch.ok(&["mention", id]);
    let request = scratch.ok(&["send", mentioner, string(&mention["mention"])]);
    scratch.ok(&["wait", mentioner, string(&request["requestId"])]);
    dsh.ask(&json!({"op": "sidebar"}));
    drop(dsh);
    let backups = scratch.folder("backups");
    scratch.ok(&["backup", "--to", text(&backups)]);
    let spill = &hex::encode(Sha256::digest(id))[..12];
    let spill = scratch.folder("tmp").join(format!("dsh-spill-abc123/session-{spill}/out.txt"));
    scratch.write_all([(spill.clone(), b"barnacle".into())]);

    let erased = scratch.ok(&["delete", id, "--permanent", "--apply"]);
    let traces =
        items(&erased["traces"]).iter().map(|it| json!([it["relation"], it["id"]]).to_string());
    let mut traces: Vec<_> = traces.collect();
    traces.sort();
    assert_eq!(
        traces,
        [json!(["fork", fork]), json!(["mention", mentioner]), json!([null, null])]
            .map(|it| it.to_string())
    );
    assert!(!spill.exists());

    scratch.refused(&["trash", "purge-backups", fork, "--apply"], "session-exists");
    scratch.ok(&["delete", fork, mentioner, "--permanent", "--apply"]);
    scratch.ok(&["trash", "purge-backups", id, fork, mentioner, "--apply"]);
    for (name, _) in files_under(&backups) {
        let mut backup =
            zip::ZipArchive::new(fs::File::open(backups.join(&name)).unwrap()).unwrap();
        backup.extract(scratch.folder("unzipped").join(name)).unwrap();
    }
    for place in [scratch.home(), scratch.folder("own"), scratch.folder("unzipped")] {
        assert_eq!(files_holding(&place, "barnacle"), [""; 0].map(PathBuf::from));
    }
    let others = scratch.logs();
    fs::remove_dir_all(scratch.home()).unwrap();
    scratch.ok(&["restore", text(&backups)]);
    assert!(scratch.logs() == others);
}

#[test]
fn an_attachment_is_erased_with_its_last_session_once_dsh_has_quit() {
    let scratch = Scratch::generated();
    let (id, images) = (scratch.id("image"), scratch.home().join("attachments/v1/objects"));
    let copy = scratch.ok(&["import", &scratch.export(&[id]), "--duplicates=copy"]);
    let copy = string(&copy["imported"][0]["id"]);
    assert_eq!(
        scratch.ok(&["delete", id, "--permanent", "--apply"])["traces"][0]["relation"],
        "copy"
    );
    needs_dsh!();
    scratch.check_only(&[copy]).accepted();

    let dsh = linked(&scratch);
    let erased = scratch.ok(&["delete", copy, "--permanent", "--apply"]);
    assert_eq!(erased["notes"][0]["code"], "attachments-wait");
    scratch.ok(&["sync"]);
    assert_eq!(files_under(&images).len(), 1);
    drop(dsh);
    // A DSH that is still ending, or another test's whose home cannot be read yet, counts as running.
    let is_done = (0..50).any(|_| {
        std::thread::sleep(std::time::Duration::from_millis(200));
        scratch.ok(&["sync"])["pending"] == json!([])
    });
    assert!(is_done && files_under(&images).is_empty());
    assert_eq!(scratch.ok(&["attachments"])["missing"], json!([]));
}

#[test]
fn the_kits_trash_is_listed_read_restored_and_purged() {
    let scratch = Scratch::generated();
    let [parent, subagent, old] = ["parent", "subagent", "chat"].map(|kind| scratch.id(kind));
    let (kit, project) = (scratch.home().join("session-kit-trash"), scratch.folder("project"));
    let (logs, entry) = (scratch.logs(), kit.join("2026-12-01T08-30-00-000Z"));
    // The kit's first releases wrote no manifest.
    for (id, entry) in [(parent, &entry), (subagent, &entry), (old, &kit.join("early"))] {
        fs::create_dir_all(entry).unwrap();
        fs::rename(scratch.log_path(id).parent().unwrap(), entry.join(id)).unwrap();
    }
    let operation = json!({"kind": "dsh-session-kit-trash", "version": 1, "createdAt": "2026-12-01T08:30:00.000Z", "pinned": [parent, old]});
    let files = json!({"files": [{"root": project, "relative": "a/notes.md"}, {"root": project, "relative": "../out"}]});
    scratch.write_all([
        (entry.join("operation.json"), operation.to_string().into()),
        (entry.join("files-manifest.json"), files.to_string().into()),
        (
            entry.join("files").join(text(&project).replace('/', "~002F")).join("a/notes.md"),
            b"kept".into(),
        ),
    ]);
    let ids: Vec<_> = trash(&scratch).iter().map(|entry| entry["sessionIds"].clone()).collect();
    assert_eq!(ids, [json!([old]), json!([parent, subagent])]);
    assert!(scratch.ok(&["trash", "show", old])["messages"].to_string().contains("barnacle"));

    scratch.ok(&["trash", "restore", parent, old]);
    assert!(scratch.logs() == logs && files_under(&kit).is_empty());
    assert_eq!(files_under(&project), [("a/notes.md".into(), b"kept".into())].into());
    assert_eq!([&scratch.row(parent)["pinned"], &scratch.row(old)["pinned"]], [true, false]);
    needs_dsh!();
    scratch.check_only(&[parent, subagent, old]).accepted();
    scratch.ok(&["undo"]);
    assert_eq!(trash(&scratch).len(), 2);

    fs::create_dir_all(&entry).unwrap();
    let id = scratch.id("tools");
    fs::rename(scratch.log_path(id).parent().unwrap(), entry.join(id)).unwrap();
    scratch.ok(&["trash", "purge", "--all", "--apply"]);
    scratch.ok(&["trash", "purge", "--all", "--apply"]);
    assert!(trash(&scratch).is_empty() && files_under(&kit).is_empty());
}

#[test]
fn the_trash_can_be_on_another_volume_that_is_not_always_there() {
    let scratch = Scratch::generated();
    let (id, volume) = (scratch.id("image"), Scratch::other_volume());
    let (drive, unplugged) = (volume.path().join("drive"), volume.path().join("unplugged"));
    scratch.refused(&["settings", "trashFolder", text(&drive)], "no-folder");
    fs::create_dir(&drive).unwrap();
    scratch.ok(&["settings", "trashFolder", text(&drive)]);
    let logs = scratch.logs();

    scratch.ok(&["delete", id, "--apply"]);
    assert_eq!(files_holding(&drive, "spinnaker").len(), 1);
    assert_eq!(
        files_holding(&scratch.home().join("drydock/trash"), "spinnaker"),
        [""; 0].map(PathBuf::from)
    );
    assert_eq!(scratch.ok(&["clean"])["singleFiles"], json!([]));

    fs::rename(&drive, &unplugged).unwrap();
    scratch.refused(&["clean"], "trash-unreachable");
    let stays = scratch.ok(&["delete", scratch.id("chat"), "--apply"]);
    assert_eq!(stays["notes"][0]["code"], "trash-stays-in-home");
    scratch.ok(&["undo"]);
    fs::rename(&unplugged, &drive).unwrap();

    scratch.ok(&["settings", "trashFolder", "null"]);
    scratch.ok(&["trash", "restore", id]);
    assert!(scratch.logs() == logs && files_under(&drive).is_empty());
    needs_dsh!();
    scratch.check_only(&[id]).accepted();
}

#[test]
fn settings_are_checked_and_a_bad_file_is_reported_and_kept() {
    let scratch = Scratch::empty();
    assert_eq!(scratch.ok(&["settings", "theme", "dark"])["theme"], "dark");
    assert_eq!(
        scratch.ok(&["settings", "backups.exclude", r#"["*.log"]"#])["backups.exclude"],
        json!(["*.log"])
    );
    for (key, value) in
        [("theme", "sepia"), ("trashDays", "0"), ("colour", "red"), ("backups.keep", "many")]
    {
        scratch.refused(&["settings", key, value], "bad-setting");
    }
    let file = scratch.folder("own").join("settings.json");
    fs::write(&file, "{oops").unwrap();
    scratch.refused(&["settings", "theme", "light"], "bad-record");
    assert_eq!(fs::read_to_string(file).unwrap(), "{oops");
}
