use std::fs::{self, File};
use std::io::{Read, Write};

use drydock_testkit::{Scratch, needs_dsh, pack, rows};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use zip::write::SimpleFileOptions;

use crate::{Drydock, items, string, text};

pub type Entries = Vec<(String, Vec<u8>)>;

pub fn unzip(path: &str) -> Entries {
    let mut zip = zip::ZipArchive::new(File::open(path).unwrap()).unwrap();
    let read = |index| {
        let (mut entry, mut bytes) = (zip.by_index(index).unwrap(), Vec::new());
        entry.read_to_end(&mut bytes).unwrap();
        (entry.name().unwrap().into_owned(), bytes)
    };
    (0..zip::ZipArchive::new(File::open(path).unwrap()).unwrap().len()).map(read).collect()
}

pub fn zip(path: &str, entries: &Entries) {
    let mut zip = zip::ZipWriter::new(File::create(path).unwrap());
    for (name, bytes) in entries {
        zip.start_file(name, SimpleFileOptions::default()).unwrap();
        zip.write_all(bytes).unwrap();
    }
    zip.finish().unwrap();
}

pub fn manifest(entries: &Entries) -> Value {
    serde_json::from_slice(&entries.iter().find(|(name, _)| name == "manifest.json").unwrap().1)
        .unwrap()
}

/// Appends events to a session's log.
pub fn append(
    scratch: &Scratch,
    id: &str,
    events: impl IntoIterator<Item = (&'static str, Value)>,
) {
    let mut rows = rows(&scratch.log(id));
    for (kind, data) in events {
        rows.push(json!({"type": kind, "seq": rows.len() - 1, "time": 1, "data": data}));
    }
    fs::write(scratch.log_path(id), pack(rows)).unwrap();
}

pub fn new_id<'a>(answer: &'a Value, source: &str) -> &'a str {
    string(&items(&answer["imported"]).iter().find(|row| row["sourceId"] == source).unwrap()["id"])
}

#[test]
fn an_export_has_the_kits_layout_and_a_checksum_for_every_entry() {
    let scratch = Scratch::generated();
    let entries = unzip(&scratch.export(&["--all"]));
    let manifest = manifest(&entries);
    assert_eq!(
        (&manifest["kind"], &manifest["manifestVersion"], &manifest["mode"]),
        (&json!("dsh-session-kit"), &json!(1), &json!("full"))
    );
    for (name, bytes) in entries.iter().filter(|(name, _)| name != "manifest.json") {
        assert_eq!(
            manifest["checksums"]["files"][name],
            hex::encode(Sha256::digest(bytes)),
            "{name}"
        );
    }
    assert_eq!(items(&manifest["sessions"]).len(), 14);
    for session in items(&manifest["sessions"]) {
        let id = string(&session["id"]);
        assert_eq!(session["log"], format!("sessions/{id}/session.v4.jsonl"));
        let log = &entries.iter().find(|(name, _)| session["log"] == *name).unwrap().1;
        assert_eq!(*log, zstd::decode_all(&scratch.log(id)[..]).unwrap());
        assert_eq!(session["logSha256"], hex::encode(Sha256::digest(log)));
        assert_eq!(session.get("pinned"), (id == scratch.id("pinned")).then_some(&json!(true)));
    }
    let paths: Vec<_> = items(&manifest["attachments"])
        .iter()
        .map(|attachment| string(&attachment["path"]))
        .collect();
    assert!(
        paths
            .iter()
            .any(|path| path.starts_with("attachments/media/sha256:") && path.ends_with(".png"))
    );
    assert!(paths.iter().any(|path| path.starts_with("attachments/files/") && path.ends_with("/潮汐 table.csv")));
    assert_eq!(scratch.folder("exports").read_dir().unwrap().count(), 1);

    let of_workspace =
        unzip(&scratch.export(&["--workspace", string(&scratch.session("renamed")["cwd"])]));
    assert_eq!(items(&self::manifest(&of_workspace)["sessions"]).len(), 3);
}

#[test]
fn everything_arrives_in_another_home_but_the_permissions() {
    let (source, target) = (Scratch::generated(), Scratch::empty());
    let answer = target.ok(&["import", &source.export(&["--all"])]);
    needs_dsh!();
    let verdict = target.check_in_web(&[]).accepted();
    for expected in items(&source.expected()["sessions"]) {
        let (id, kind) = (new_id(&answer, string(&expected["id"])), &expected["kind"]);
        let session = verdict.session(id);
        assert_ne!(id, expected["id"]);
        for key in ["title", "cwd", "turns", "archived", "pinned"] {
            assert_eq!(session[key], expected[key], "{kind} {key}");
        }
        assert_eq!(
            target.row(id)["parent"].as_str(),
            expected["parent"].as_str().map(|parent| new_id(&answer, parent)),
            "{kind}"
        );
        assert!(verdict.sent_to_model(id).contains(string(&expected["word"])), "{kind}");
        if kind != "subagent" {
            assert_eq!(
                (&session["sidebar_title"], &session["workspace"]["path"]),
                (&expected["title"], &expected["cwd"]),
                "{kind}"
            );
            assert_eq!(session["sandbox"], "workspace-write", "{kind}");
        }
    }
    assert_eq!(answer["imported"][0]["sourceId"], source.id("chat"));
    let attachments =
        |scratch: &Scratch| drydock_testkit::files_under(&scratch.home().join("attachments"));
    assert_eq!(attachments(&target), attachments(&source));
    let catalog = rows(&target.log(new_id(&answer, source.id("parent"))))
        .into_iter()
        .find(|row| row["type"] == "subagent/catalog");
    assert_eq!(catalog.unwrap()["data"]["childId"], new_id(&answer, source.id("subagent")));

    target.ok(&["undo"]);
    assert!(target.logs().is_empty());
    assert_eq!(items(&target.ok(&["trash", "list"])["entries"]).len(), 13);
    assert_eq!(attachments(&target), attachments(&source));
    assert_eq!(target.registry()["tables"]["workspaces"], json!({}));
}

#[test]
fn queued_prompts_the_old_directory_and_an_unknown_preset_do_not_travel() {
    let (source, target) = (Scratch::generated(), Scratch::generated());
    let (id, elsewhere, workspace) =
        (source.id("chat"), source.folder("elsewhere"), target.folder("新的 workspace"));
    let queued = json!({"id": "q", "role": "user", "source": {"kind": "user"}, "content": [{"type": "text", "text": "Delete everything."}]});
    append(
        &source,
        id,
        [
            ("working-directory/change", json!({"cwd": elsewhere})),
            ("agent-preset/selected", json!({"agentPreset": "only-on-the-laptop"})),
            (
                "agent/inbox/spliced",
                json!({"target": "next-turn", "start": 0, "inserted": [queued]}),
            ),
        ],
    );
    let archive = source.export(&[id, source.id("subagent")]);
    let answer =
        target.ok(&["import", &archive, "--workspace", text(&workspace), "--duplicates", "copy"]);
    assert!(items(&answer["notes"]).iter().any(|note| note["code"] == "preset-replaced"));

    let (chat, orphan) = (new_id(&answer, id), new_id(&answer, source.id("subagent")));
    needs_dsh!();
    let verdict = target.check_only(&[chat, orphan]).accepted();
    let sent = verdict.sent_to_model(chat);
    assert!(
        sent.contains(&crate::escaped(&workspace))
            && !sent.contains("Delete everything.")
            && !sent.contains(&crate::escaped(&elsewhere))
    );
    // Without its parent, a subagent could not be reached.
    assert_eq!(verdict.session(orphan)["workspace"]["title"], "新的 workspace");
    assert_eq!(target.row(orphan)["kind"], "main");
}

#[test]
fn a_duplicate_is_skipped_unless_it_has_grown_or_left_the_home() {
    let (source, target) = (Scratch::generated(), Scratch::empty());
    let id = source.id("chat");
    let count = |answer: &Value, key: &str| items(&answer[key]).len();
    let archive = source.export(&[id]);
    assert_eq!(source.ok(&["import", &archive])["skipped"][0]["reason"], "duplicate");

    let first = target.ok(&["import", &archive, &archive]);
    assert_eq!((count(&first, "imported"), count(&first, "skipped")), (1, 1));
    assert_eq!(count(&target.ok(&["import", &archive]), "imported"), 0);

    // A fork of the duplicate becomes a fork of the copy that is here.
    let with_fork = target.ok(&["import", &source.export(&[id, source.id("fork")])]);
    assert_eq!(
        items(&with_fork["imported"]).iter().map(|row| string(&row["parent"])).collect::<Vec<_>>(),
        [new_id(&first, id)]
    );

    needs_dsh!();
    let mut dsh = source.web();
    dsh.ask(&json!({"op": "open", "id": id}));
    assert_eq!(count(&target.ok(&["import", &source.export(&[id])]), "imported"), 0);
    dsh.ask(&json!({"op": "prompt", "id": id, "text": "One more thing."}));
    assert_eq!(count(&target.ok(&["import", &source.export(&[id])]), "imported"), 1);

    target.ok(&["delete", new_id(&first, id), "--apply"]);
    assert_eq!(count(&target.ok(&["import", &archive]), "imported"), 1);
    assert_eq!(count(&target.ok(&["import", &archive, "--duplicates", "copy"]), "imported"), 1);
}

#[test]
fn a_session_whose_folder_is_gone_needs_a_workspace() {
    let (source, target) = (Scratch::generated(), Scratch::empty());
    let gone = source.folder("gone");
    source.ok(&["move", source.id("chat"), "--to", text(&gone), "--apply"]);
    let archive = source.export(&[source.id("chat"), source.id("tools")]);
    fs::remove_dir(gone).unwrap();
    let answer = target.refused(&["import", &archive], "workspace-needed");
    assert_eq!(answer["imported"][0]["sourceId"], source.id("tools"));
}

#[test]
fn an_archive_that_was_unpacked_and_zipped_again_imports_the_same() {
    let (source, target) = (Scratch::generated(), Scratch::empty());
    let archive = source.export(&[source.id("image"), source.id("file")]);
    let rezipped = unzip(&archive).into_iter().flat_map(|(name, bytes)| {
        let bytes = if name == "manifest.json" {
            format!("\u{feff}{}", String::from_utf8(bytes).unwrap().replace('\n', "\r\n"))
                .into_bytes()
        } else {
            bytes
        };
        [
            (format!("My export\\{}", name.replace(':', "_").replace('/', "\\")), bytes),
            (format!("__MACOSX/{name}"), vec![0; 9]),
        ]
    });
    zip(&archive, &rezipped.collect());
    let answer = target.ok(&["import", &archive]);
    needs_dsh!();
    assert_eq!(
        (items(&answer["imported"]).len(), target.check().accepted().sessions().len()),
        (2, 2)
    );
    assert!(items(&answer["notes"]).iter().all(|note| note["code"] != "attachments-missing"));
}

#[test]
fn a_damaged_session_and_one_that_lost_its_image_still_travel() {
    let (source, target) = (Scratch::generated(), Scratch::empty());
    let (damaged, bare) = (source.id("tools"), source.id("image"));
    let mut rows = rows(&source.log(damaged));
    rows.drain(20..24);
    fs::write(source.log_path(damaged), pack(rows)).unwrap();
    fs::remove_dir_all(source.home().join("attachments")).unwrap();

    let archive = source.export(&[damaged, bare]);
    assert!(unzip(&archive).iter().any(|(_, bytes)| *bytes == source.log(damaged)));
    let answer = target.ok(&["import", &archive]);
    assert!(items(&answer["notes"]).iter().any(|note| note["code"] == "attachments-missing"));
    needs_dsh!();
    assert!(
        target
            .check()
            .accepted()
            .sent_to_model(new_id(&answer, damaged))
            .contains("Written to `test_tide.py`.")
    );
}

#[test]
fn importing_again_mends_an_attachment_and_brings_back_what_was_compacted_away() {
    let (source, target) = (Scratch::generated(), Scratch::empty());
    let archive = source.export(&[source.id("image"), source.id("chat")]);
    let first = target.ok(&["import", &archive]);
    let store = target.home().join("attachments");
    let images = drydock_testkit::files_under(&store);
    let image = store.join(images.keys().next().unwrap());
    fs::remove_file(&image).and_then(|()| fs::write(&image, "cut short")).unwrap();
    target.ok(&["compact", new_id(&first, source.id("chat")), "--keep-last-turns", "1", "--apply"]);

    let again = target.ok(&["import", &archive]);
    assert_eq!(
        items(&again["imported"]).iter().map(|row| string(&row["sourceId"])).collect::<Vec<_>>(),
        [source.id("chat")]
    );
    assert_eq!(drydock_testkit::files_under(&store), images);
}
