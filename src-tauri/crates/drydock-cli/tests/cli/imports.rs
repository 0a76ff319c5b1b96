//! Everything that import takes besides Drydock's own exports, as people really have it.

use std::fs;
use std::path::Path;

use drydock_testkit::{RELEASES, Scratch, chat_samples, files_under, needs_dsh, pack, rows};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::archives::{Entries, new_id, unzip, zip};
use crate::{Drydock, has_note, items, string, text};

fn lines(rows: &[Value]) -> Vec<u8> {
    rows.iter().flat_map(|row| format!("{row}\n").into_bytes()).collect()
}

/// As the kit does it: only prompts and last replies, and no system message.
fn kit_compact(rows: &[Value]) -> Vec<Value> {
    let mut kept = Vec::new();
    for (turn, events) in (1..).zip(rows.split_inclusive(|row| row["type"] == "turn/end")) {
        let Some(reply) = events.iter().rfind(|row| row["type"] == "assistant/message") else {
            continue;
        };
        let mut message = reply["data"]["message"].clone();
        message["content"].as_array_mut().unwrap().retain(|block| block["type"] == "text");
        let prompts = events
            .iter()
            .filter(|row| row["type"] == "user/message" && row["data"]["source"]["kind"] == "user");
        kept.extend([
            ("turn/start", json!({"turn": turn})),
            ("step/start", json!({"turn": turn, "step": 1})),
        ]);
        kept.extend(prompts.map(|row| ("user/message", row["data"].clone())));
        kept.extend([
            (
                "assistant/message",
                json!({"turn": turn, "step": 1, "message": message, "stream": []}),
            ),
            ("step/end", json!({"turn": turn, "step": 1})),
            ("turn/end", json!({"turn": turn, "reason": {"kind": "completed"}})),
        ]);
    }
    let event = |(seq, (kind, data)): (usize, (&str, Value))| {
        let mut event = json!({"type": kind, "seq": seq, "time": 1, "data": data});
        if kind.ends_with("/message") {
            event["surfaceOp"] = "append".into();
        }
        event
    };
    [rows[0].clone()].into_iter().chain(kept.into_iter().enumerate().map(event)).collect()
}

/// As the kit does it, which cuts a call's arguments so that they are no longer JSON.
fn kit_compress(value: &mut Value) {
    match value {
        Value::Object(fields) => fields.iter_mut().for_each(|(key, field)| match key.as_str() {
            "stream" => *field = json!([]),
            "arguments" if field.is_string() => {
                *field = format!("{}\n…[dsh-session-kit compressed]", &string(field)[..9]).into()
            }
            _ => kit_compress(field),
        }),
        Value::Array(items) => items.iter_mut().for_each(kit_compress),
        _ => {}
    }
}

fn kit_archive(path: &Path, mode: &str, logs: &[Vec<Value>], files: &[(&str, &str)]) {
    let (mut entries, mut sessions, mut workspaces) = (Entries::new(), Vec::new(), Vec::new());
    for rows in logs {
        let (id, log) = (string(&rows[0]["id"]), lines(rows));
        let name = format!("sessions/{id}/session.{mode}.v4.jsonl");
        sessions.push(json!({"id": id, "mode": mode, "log": name, "logSha256": hex::encode(Sha256::digest(&log))}));
        entries.push((name, log));
    }
    for (root, name) in files {
        let folder =
            format!("workspaces/{}-25650a473af5", root.replace('/', "-").trim_matches('-'));
        entries.push((format!("{folder}/{name}"), root.as_bytes().to_vec()));
        workspaces.push(json!({"path": root, "archivePath": folder, "files": 1}));
    }
    let manifest = json!({"manifestVersion": 1, "kind": "dsh-session-kit", "mode": mode, "sessions": sessions, "workspaces": workspaces});
    entries.insert(0, ("manifest.json".to_owned(), manifest.to_string().into_bytes()));
    zip(text(path), &entries);
}

#[test]
fn the_kits_archives_continue_in_every_mode_and_each_project_gets_its_own_folder() {
    let (source, target) = (Scratch::generated(), Scratch::empty());
    let (log, folder) = (rows(&source.log(source.id("tools"))), target.folder("new"));
    let mut compressed = json!(log);
    kit_compress(&mut compressed);
    let [one, other] =
        ["compact.zip", "compressed.zip"].map(|name| source.folder("kit").join(name));
    kit_archive(
        &one,
        "compact",
        &[kit_compact(&log)],
        &[("/home/mei/shop", "README.md"), ("/srv/blog", "README.md")],
    );
    kit_archive(&other, "compressed", &[items(&compressed).to_vec()], &[]);

    let answer = target.ok(&[
        "import",
        text(&source.folder("kit")),
        "--workspace",
        text(&folder),
        "--files",
    ]);
    needs_dsh!();
    let verdict = target.check().accepted();
    let says_it = |row: &Value| {
        verdict.sent_to_model(string(&row["id"])).contains(string(&source.session("tools")["word"]))
    };
    assert_eq!(items(&answer["imported"]).iter().map(says_it).collect::<Vec<_>>(), [true, true]);
    let expected = [("blog/README.md", "/srv/blog"), ("shop/README.md", "/home/mei/shop")];
    assert_eq!(
        files_under(&folder),
        expected.map(|(name, content)| (name.into(), content.into())).into()
    );
}

#[test]
fn dshs_own_export_arrives_with_its_subagents_forks_and_attachments() {
    let (source, target) = (Scratch::generated(), Scratch::empty());
    needs_dsh!();
    let (mut dsh, downloads) = (source.web(), source.folder("downloads"));
    let paths = ["parent", "chat", "image", "file"].map(|kind| {
        let path = text(&downloads.join(format!("{kind} (1).download"))).to_owned();
        dsh.ask(&json!({"op": "export", "id": source.id(kind), "to": path}));
        path
    });
    let rezipped = unzip(&paths[2]).into_iter().flat_map(|(name, bytes)| {
        [
            (format!("dsh-session\\{}", name.replace(':', "_").replace('/', "\\")), bytes),
            (format!("__MACOSX/._{name}"), vec![0; 9]),
        ]
    });
    zip(&paths[2], &rezipped.collect());

    let answer = target.ok(&["import", &paths[0], &paths[1], &paths[2], &paths[3]]);
    for (child, parent) in [("subagent", "parent"), ("fork", "chat")] {
        assert_eq!(
            target.row(new_id(&answer, source.id(child)))["parent"],
            new_id(&answer, source.id(parent))
        );
    }
    assert_eq!(target.check().accepted().sessions().len(), 6);
    assert_eq!(
        files_under(&target.home().join("attachments")),
        files_under(&source.home().join("attachments"))
    );
}

#[test]
fn a_bare_log_of_any_format_arrives_however_it_was_saved() {
    let target = Scratch::empty();
    let (inbox, mut words) = (target.folder("inbox"), Vec::new());
    for release in RELEASES {
        let source = Scratch::generated_by(release);
        let plain = |kind| {
            String::from_utf8(zstd::decode_all(&source.log(source.id(kind))[..]).unwrap()).unwrap()
        };
        for (kind, name, bytes) in [
            ("tools", "copy of a log.bin", source.log(source.id("tools"))),
            (
                "chat",
                "SESSION.JSONL",
                format!("\u{feff}{}\r\n", plain("chat").replace('\n', "\r\n")).into_bytes(),
            ),
            (
                "renamed",
                "one frame.zst",
                zstd::encode_all(plain("renamed").trim_end().as_bytes(), 1).unwrap(),
            ),
        ] {
            let path = inbox.join(format!("{release} {name}"));
            fs::write(&path, bytes).unwrap();
            words.push((text(&path).to_owned(), source.session(kind).clone()));
        }
    }
    let answer = target.ok(&["import"]
        .into_iter()
        .chain(words.iter().map(|(path, _)| path.as_str()))
        .collect::<Vec<_>>());
    needs_dsh!();
    let verdict = target.check().accepted();
    for (path, expected) in &words {
        let id = new_id(&answer, string(&expected["id"]));
        assert!(verdict.sent_to_model(id).contains(string(&expected["word"])), "{path}");
        assert_eq!(verdict.session(id)["turns"], expected["turns"], "{path}");
    }
    let notes = inbox.join("notes.jsonl");
    for (bytes, cause) in
        [(&b"{\"a\": 1}\n"[..], "no ZIP"), (b"\xff\xfe{\0}\0", "UTF-16"), (b"", "empty")]
    {
        fs::write(&notes, bytes).unwrap();
        assert!(string(&target.refused(&["import", text(&notes)], "not-session-archive")["error"]["message"]).contains(cause));
    }
}

#[test]
fn another_home_arrives_with_its_pins_and_without_its_trash() {
    let (source, old, target) =
        (Scratch::generated(), Scratch::generated_by(RELEASES[2]), Scratch::empty());
    source.ok(&["delete", source.id("tools"), "--apply"]);
    old.ok(&["upgrade", old.id("chat"), "--apply"]);
    let (before, zipped) = (files_under(&old.home()), source.folder("out").join("home.zip"));
    let entries = files_under(&source.home())
        .into_iter()
        .map(|(name, bytes)| (format!(".dsh/{}", text(&name)), bytes));
    zip(text(&zipped), &entries.collect());

    let answer = target.ok(&["import", text(&zipped), text(&old.home())]);
    assert_eq!(items(&answer["imported"]).len(), 13 + items(&old.expected()["sessions"]).len());
    assert!(
        files_under(&old.home()) == before
            && items(&answer["notes"]).iter().all(|it| it["code"] != "attachments-missing")
    );
    assert_eq!(target.row(new_id(&answer, source.id("pinned")))["pinned"], true);
    let catalog = rows(&target.log(new_id(&answer, old.id("parent"))))
        .into_iter()
        .find(|row| row["type"] == "subagent/catalog");
    assert_eq!(catalog.unwrap()["data"]["childId"], new_id(&answer, old.id("subagent")));
    let judged = [source.id("image"), old.id("chat"), old.id("parent"), old.id("subagent")];
    needs_dsh!();
    target.check_only(&judged.map(|id| new_id(&answer, id))).accepted();

    let alone = Scratch::empty();
    alone.ok(&["import", text(source.log_path(source.id("image")).parent().unwrap())]);
    assert_eq!((alone.logs().len(), files_under(&alone.home().join("attachments")).len()), (1, 1));
}

#[test]
fn a_damaged_log_goes_through_repair_on_its_way_in() {
    let target = Scratch::empty();
    let homes: Vec<_> = Scratch::damage_cases().iter().map(|case| Scratch::damaged(case)).collect();
    let paths: Vec<_> = homes.iter().map(|home| text(&home.home()).to_owned()).collect();
    let folder = target.folder("new");
    let command = ["import", "--workspace", text(&folder)]
        .into_iter()
        .chain(paths.iter().map(String::as_str));
    let answer = target.ok(&command.collect::<Vec<_>>());
    let repaired = items(&answer["imported"]).iter().filter(|row| row["repair"].is_object());
    let repaired: Vec<_> = repaired.map(|row| string(&row["id"])).collect();
    assert!(repaired.len() >= homes.len() / 2);
    needs_dsh!();
    // Restoring rewrites logs the same way, and has DSH judge every one of these.
    target.check_only(&repaired[..4]).accepted();
    target.ok(&["doctor"]);
}

/// The files of a home with only the session of this `kind`, named from `folder`.
fn home_with(source: &Scratch, kind: &str, folder: &str) -> Entries {
    let files = files_under(&source.home()).into_iter();
    let is_wanted =
        |name: &Path| !name.starts_with("sessions") || text(name).contains(source.id(kind));
    let files = files.filter(|(name, _)| is_wanted(name));
    files.map(|(name, bytes)| (format!("{folder}/{}", text(&name)), bytes)).collect()
}

#[test]
fn a_folder_and_its_zip_give_every_home_export_and_chat_at_any_depth() {
    let source = Scratch::generated();
    let mut entries = [
        home_with(&source, "tools", ".dsh"),
        home_with(&source, "image", "old/workspaces/shop/.dsh"),
        home_with(&source, "pinned", "old/files/dsh"),
        home_with(&source, "file", "old/original/home"),
    ]
    .concat();
    let export = unzip(&source.export(&[source.id("renamed")])).into_iter();
    entries
        .extend(export.map(|(name, bytes)| (format!("saved/{}", name.replace(':', "_")), bytes)));
    let chats = ["claude-code", "gemini"].map(|tool| chat_samples().join(tool).join("home"));
    for (name, bytes) in chats.iter().flat_map(|home| files_under(home)) {
        entries.push((text(&name).to_owned(), bytes));
    }
    for name in ["old/manifest.json", "old/workspaces/shop/tsconfig.json"] {
        entries.push((name.to_owned(), b"{ // another program's\n}".to_vec()));
    }
    let (folder, zipped) = (source.folder("all"), source.folder("out").join("all.zip"));
    source.write_all(entries.iter().map(|(name, bytes)| (folder.join(name), bytes.clone())));
    zip(text(&zipped), &entries);

    let import = |target: &Scratch, paths: &[&str]| {
        target.ok(&[&["import", "--workspace", text(&target.folder("new"))], paths].concat())
    };
    let only_chats = import(&Scratch::empty(), &chats.each_ref().map(|home| text(home)));
    for path in [&folder, &zipped] {
        let target = Scratch::empty();
        let answer = import(&target, &[text(path)]);
        assert_eq!(items(&answer["imported"]).len(), 5 + items(&only_chats["imported"]).len());
        assert_eq!(target.row(new_id(&answer, source.id("pinned")))["pinned"], true);
        assert!(!has_note(&answer, "attachments-missing"));
        let [brought, own] =
            [&target, &source].map(|it| files_under(&it.home().join("attachments")));
        assert!(own.iter().all(|(name, bytes)| brought.get(name) == Some(bytes)));
    }
}

#[test]
fn a_folder_gives_the_exports_in_its_subfolders() {
    let (source, target) = (crate::sample(), Scratch::empty());
    let (folder, deep) = (source.folder("all"), source.folder("all/2026/spring"));
    fs::copy(source.export(&[crate::OFFLINE]), folder.join("a.zip")).unwrap();
    fs::copy(source.export(&[crate::HARMONICS]), deep.join("B.ZIP")).unwrap();
    zip(text(&deep.join("photos.zip")), &vec![("a.png".to_owned(), vec![0])]);
    let mut sources = crate::column(&target.ok(&["import", text(&folder)])["imported"], "sourceId");
    sources.sort_by_key(|id| id.to_string());
    assert_eq!(sources, [crate::HARMONICS, crate::OFFLINE]);
}

#[test]
fn a_source_is_no_duplicate_of_a_session_that_has_lost_rows_since() {
    let source = Scratch::generated();
    let chat = source.folder("chats").join("chat.json");
    source.ok(&["export", source.id("chat"), "-o", text(&chat)]);
    for (file, is_repaired) in [source.export(&[source.id("chat")]), text(&chat).to_owned()]
        .into_iter()
        .flat_map(|file| [(file.clone(), false), (file, true)])
    {
        let target = Scratch::empty();
        let import = || target.ok(&["import", &file])["imported"].take();
        let id = string(&import()[0]["id"]).to_owned();
        let mut left = rows(&target.log(&id));
        left.remove(left.iter().position(|row| row["type"] == "assistant/message").unwrap());
        fs::write(target.log_path(&id), pack(left)).unwrap();
        if is_repaired {
            target.ok(&["repair", "--apply"]);
        }
        assert_eq!([import(), import()].map(|it| items(&it).len()), [1, 0], "{file} {is_repaired}");
    }
}

#[test]
fn erasing_names_a_fork_that_was_imported_apart_from_its_parent() {
    let (source, target) = (Scratch::generated(), Scratch::empty());
    let [fork, parent] = ["fork", "chat"].map(|kind| {
        target.ok(&["import", &source.export(&[source.id(kind)])])["imported"][0]["id"].take()
    });
    let plan = target.ok(&["delete", string(&parent), "--permanent"]).to_string();
    assert!(plan.contains(string(&fork)) && plan.contains(r#""relation":"fork""#), "{plan}");
}
