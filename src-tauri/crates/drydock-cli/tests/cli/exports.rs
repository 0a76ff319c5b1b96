//! Export modes, dsh-session-kit's checks, and the readable formats.

use std::collections::HashSet;
use std::fs;

use drydock_testkit::{Scratch, files_under, needs_dsh, pack, rows};
use dsh_log::{Encoding, Event, FORMAT, Kind, Reader, SentMessages, text_of};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::archives::{manifest, new_id, unzip};
use crate::backups::{own_project, write};
use crate::{Drydock, items, string, text};

const FORMATS: [&str; 5] = ["markdown", "html", "text", "json", "jsonl"];

/// Every reason for which the kit's importer refuses an archive, or warns about it.
fn assert_the_kit_accepts(path: &str) {
    let (bytes, entries) = (fs::read(path).unwrap(), unzip(path));
    let has =
        |signature: &[u8]| bytes[bytes.len() - 100..].windows(4).any(|found| found == signature);
    assert!(
        bytes.starts_with(b"PK\x03\x04")
            && bytes.len() <= 512 << 20
            && !has(b"PK\x06\x06")
            && !has(b"PK\x06\x07")
    );
    assert!(entries.len() <= 20_000 && entries.iter().all(|(name, _)| !name.ends_with('/')));
    let manifest = manifest(&entries);
    assert_eq!(
        (&manifest["kind"], &manifest["manifestVersion"]),
        (&json!("dsh-session-kit"), &json!(1))
    );
    for (name, bytes) in entries.iter().filter(|(name, _)| name != "manifest.json") {
        assert_eq!(
            manifest["checksums"]["files"][name],
            hex::encode(Sha256::digest(bytes)),
            "{name}"
        );
    }
    let mut main = HashSet::new();
    for session in items(&manifest["sessions"]) {
        let log = &entries.iter().find(|(name, _)| session["log"] == *name).unwrap().1;
        assert_eq!(session["logSha256"], hex::encode(Sha256::digest(log)));
        let rows: Vec<Value> =
            str::from_utf8(log).unwrap().lines().map(|line| line.parse().unwrap()).collect();
        let (header, events) = rows.split_first().unwrap();
        assert!(
            header["type"] == "session" && header["version"] == 4 && header["createdAt"].is_u64()
        );
        for (seq, event) in events.iter().enumerate() {
            assert!(
                !string(&event["type"]).is_empty()
                    && event["time"].is_number()
                    && event["data"].is_object()
            );
            assert_eq!(event["seq"], seq);
        }
        assert!(
            !string(&header["id"]).is_empty()
                && !events.is_empty()
                && session["eventCount"] == events.len()
        );
        assert!(header["origin"] == "subagent" || main.insert(header["id"].to_string()));
    }
    assert!((1..=100).contains(&main.len()));
    let roots = manifest["workspaces"]
        .as_array()
        .into_iter()
        .flatten()
        .map(|it| string(&it["archivePath"]));
    let files = entries
        .iter()
        .map(|(name, _)| name.as_str())
        .filter(|name| name.starts_with("workspaces/"));
    for name in roots.chain(files) {
        assert!(!name.contains(|c: char| c.is_control() || c == '\\' || c == ':'), "{name}");
        assert!(name.split('/').all(|part| !matches!(part, "" | "." | "..")), "{name}");
    }
}

/// Rewrites the first prompt, the last reply, the first tool result and every title of a session.
fn say(scratch: &Scratch, id: &str, [prompt, reply, output, title]: [&str; 4]) {
    let mut rows = rows(&scratch.log(id));
    let text = |text| json!([{"type": "text", "text": text}]);
    let is_typed =
        |row: &&mut Value| row["type"] == "user/message" && row["data"]["source"]["kind"] == "user";
    rows.iter_mut().find(is_typed).unwrap()["data"]["content"] = text(prompt);
    rows.iter_mut().rfind(|row| row["type"] == "assistant/message").unwrap()["data"]["message"]["content"] =
        text(reply);
    rows.iter_mut().find(|row| row["type"] == "tool/result").unwrap()["data"]["message"]["content"] =
        text(output);
    rows.iter_mut()
        .filter(|row| row["type"] == "session/title")
        .for_each(|row| row["data"]["title"] = title.into());
    fs::write(scratch.log_path(id), pack(rows)).unwrap();
}

fn document(scratch: &Scratch, format: &str, arguments: &[&str]) -> String {
    fs::read_to_string(scratch.export(&[&["--format", format], arguments].concat())).unwrap()
}

#[test]
fn every_mode_has_the_size_it_promised_passes_the_kits_checks_and_continues() {
    let (source, target) = (Scratch::generated(), Scratch::empty());
    let noise: String =
        (0..900_u32).map(|number| hex::encode(Sha256::digest(number.to_le_bytes()))).collect();
    say(
        &source,
        source.id("tools"),
        ["Chart it.", string(&source.session("tools")["word"]), &noise, "Tides"],
    );
    let mut damaged = rows(&source.log(source.id("compacted")));
    damaged.insert(9, damaged[8].clone());
    fs::write(source.log_path(source.id("compacted")), pack(damaged)).unwrap();
    let sizes = source.ok(&["export", "--all", "-o", "unused", "--dry-run"])["sizes"].take();
    assert!(
        sizes["compact"].as_u64() < sizes["compressed"].as_u64()
            && sizes["compressed"].as_u64() < sizes["full"].as_u64()
    );

    let import = |mode| {
        let archive = source.export(&["--all", "--mode", mode]);
        assert_the_kit_accepts(&archive);
        assert!(
            fs::metadata(&archive).unwrap().len().abs_diff(sizes[mode].as_u64().unwrap()) < 16,
            "{mode}"
        );
        target.ok(&["import", &archive, "--duplicates", "copy"])
    };
    let answers = ["full", "compact", "compressed"].map(import);
    needs_dsh!();
    let verdict = target.check().accepted();
    for (answer, expected) in answers
        .iter()
        .flat_map(|it| items(&source.expected()["sessions"]).iter().map(move |row| (it, row)))
    {
        let sent = verdict.sent_to_model(new_id(answer, string(&expected["id"])));
        assert!(sent.contains(string(&expected["word"])), "{}", expected["kind"]);
    }
    let has_noise = answers
        .map(|answer| verdict.sent_to_model(new_id(&answer, source.id("tools"))).contains(&noise));
    assert_eq!(has_noise, [true, false, false]);
}

#[test]
fn attachments_subagents_and_project_files_are_each_a_choice() {
    let (source, target) = (Scratch::generated(), Scratch::empty());
    let bare = source.export(&[
        source.id("image"),
        source.id("parent"),
        "--no-attachments",
        "--no-subagents",
    ]);
    assert!(
        unzip(&bare)
            .iter()
            .all(|(name, _)| !name.starts_with("attachments")
                && !name.contains(source.id("subagent")))
    );
    assert_eq!(items(&target.ok(&["import", &bare])["imported"]).len(), 2);
    needs_dsh!();
    target.check().accepted();

    let device = crate::unless_on_windows("src/con.rs");
    let project = own_project(&source, "chat", &[("a.txt", "theirs"), (device, "b"), (".env", "")]);
    let (archive, folder) = (source.export(&[source.id("chat"), "--files"]), target.folder("new"));
    assert_the_kit_accepts(&archive);
    write(&folder, &[("a.txt", "mine")]);
    let command = ["import", &archive, "--workspace", text(&folder)];
    assert_eq!((&target.ok(&command)["files"], files_under(&folder).len()), (&json!([]), 1));
    assert_eq!(target.ok(&[&command[..], &["--files"]].concat())["files"][0]["existing"], 1);
    let mut expected = files_under(&project);
    expected.retain(|name, _| name.ends_with(device));
    expected.insert("a.txt".into(), "mine".into());
    assert_eq!(files_under(&folder), expected);
    target.ok(&["undo"]);
    assert_eq!(folder.read_dir().unwrap().count(), 1);
}

#[test]
fn a_document_masks_secrets_everywhere_unless_told_not_to() {
    let scratch = Scratch::generated();
    let (id, home) = (scratch.id("tools"), scratch.folder("user"));
    let [key, token] = [("sk-", "a1"), ("ghp_", "B2")]
        .map(|(start, filler)| format!("{start}{}", filler.repeat(18)));
    let (prompt, output) = (
        format!("用{key}试试"),
        format!("{}/x\npostgres://ann:low-water@db\n{token}", text(&home)),
    );
    say(&scratch, id, [&prompt, "Ask ann@example.com.", &output, &prompt[..20]]);
    for format in FORMATS {
        let home =
            if format.starts_with("json") { crate::escaped(&home) } else { text(&home).to_owned() };
        let secrets = [&key[..16], &token, "low-water", &home];
        let masked = document(&scratch, format, &[id]);
        assert!(secrets.iter().all(|secret| !masked.contains(secret)), "{format}");
        assert!(
            masked.contains("用[redacted API key]试试") && masked.contains("ann@example.com"),
            "{format}"
        );
        assert!(
            !document(&scratch, format, &[id, "--redact-personal"]).contains("ann@example.com"),
            "{format}"
        );
        let whole = document(&scratch, format, &[id, "--no-redact"]);
        assert!(secrets.iter().all(|secret| whole.contains(secret)), "{format}");
    }
    let preview = scratch.ok(&["export", id, "-o", "unused.TXT", "--dry-run"]);
    let kinds: Vec<_> = items(&preview["masked"]).iter().map(|it| string(&it["kind"])).collect();
    assert_eq!(kinds, ["api-key", "token", "password", "home-path"]);
    assert_eq!(
        scratch.run(&["export", id, "-o", "unused", "--redact-personal"]).status.code(),
        Some(2)
    );
}

#[test]
fn a_document_has_the_whole_conversation_and_what_was_said_stays_text() {
    let scratch = Scratch::generated();
    let markup = "</pre></details><script>alert(1)</script><img src=x> \x1b[2J ```";
    say(
        &scratch,
        scratch.id("tools"),
        [
            markup,
            &format!("{markup} {}", string(&scratch.session("tools")["word"])),
            markup,
            markup,
        ],
    );
    let [markdown, html, plain, json, lines] =
        FORMATS.map(|format| document(&scratch, format, &["--all"]));
    for expected in items(&scratch.expected()["sessions"]) {
        assert!(
            [&markdown, &html, &plain, &json, &lines]
                .iter()
                .all(|it| it.contains(string(&expected["word"])))
        );
    }
    assert!(
        !html.contains("<script")
            && !html.contains("<img src=x")
            && html.contains("<img src=\"data:image/png;base64,")
    );
    assert!(!plain.contains('\x1b') && !markdown.contains('\x1b'));

    let conversations: Vec<Value> = lines.lines().map(|line| line.parse().unwrap()).collect();
    assert_eq!((json.parse::<Value>().unwrap(), conversations.len()), (json!(conversations), 14));
    let one: Value = document(&scratch, "json", &[scratch.id("tools")]).parse().unwrap();
    let messages = items(&one["messages"]);
    let call = messages.iter().position(|message| message["tool_calls"].is_array()).unwrap();
    assert_eq!(
        messages[call + 1],
        json!({"role": "tool", "tool_call_id": messages[call]["tool_calls"][0]["id"], "content": markup})
    );
    let words: Value =
        document(&scratch, "json", &[scratch.id("tools"), "--mode", "compact"]).parse().unwrap();
    assert!(
        items(&words["messages"])
            .iter()
            .all(|it| it["content"].is_string() && it["role"] != "tool" && it["role"] != "system")
    );
}

fn events_of(scratch: &Scratch, id: &str) -> Vec<Event> {
    Reader::open(&scratch.log(id)[..], Encoding::Zstd, FORMAT).unwrap().collect()
}

/// Each text that a session's model is sent, with its role. Context is left out.
fn sent_by(scratch: &Scratch, id: &str) -> Vec<(&'static str, String)> {
    let events = events_of(scratch, id);
    let mut sent = SentMessages::default();
    events.iter().for_each(|event| drop(sent.push(event)));
    let mut said = Vec::new();
    for row in sent.rows().map(|row| row as usize) {
        let event = &events[row];
        if event.is_checkpoint() {
            said.push(("summary", text_of(items(&events[row - 1].data["summary"]))));
        } else if event.is_human()
            || matches!(event.kind, Kind::AssistantMessage | Kind::ToolResult)
        {
            let texts = event.blocks().chunks(1).map(text_of);
            said.extend(texts.map(|text| (event.kind.role().unwrap(), text)));
        }
    }
    said.retain(|(_, text)| !text.is_empty());
    said
}

/// In its session `tools`, a plugin has last of all edited the first reply that calls a tool.
fn with_edited_call() -> Scratch {
    let scratch = Scratch::generated();
    let id = scratch.id("tools");
    let mut rows = rows(&scratch.log(id));
    let call = rows.iter().position(|row| row["type"] == "tool/call").unwrap();
    let mut edit =
        rows[..call].iter().rfind(|row| row["type"] == "assistant/message").unwrap().clone();
    let draft = std::mem::replace(&mut edit["seq"], json!(rows.len() - 1));
    edit["surfaceOp"] = json!({"op": "replace", "startSeq": draft, "endSeq": draft});
    let blocks = edit["data"]["message"]["content"].as_array_mut().unwrap();
    blocks.retain(|block| block["type"] == "tool-call");
    blocks.insert(0, json!({"type": "text", "text": "In other words."}));
    rows.push(edit);
    fs::write(scratch.log_path(id), pack(rows)).unwrap();
    scratch
}

/// Exports `id` as JSON and imports that into `target`. Returns the new id.
fn through_json(source: &Scratch, id: &str, mode: &str, target: &Scratch) -> String {
    let file = source.folder("exports").join(format!("{mode}.json"));
    source.ok(&["export", id, "--no-redact", "--mode", mode, "-o", text(&file)]);
    let folder = target.folder("project");
    let options = ["--no-redact", "--duplicates=copy", "--workspace", text(&folder)];
    let answer = target.ok(&[&["import", text(&file)], &options[..]].concat());
    string(&answer["imported"][0]["id"]).to_owned()
}

#[test]
fn a_json_export_that_is_imported_sends_the_same_and_keeps_the_rest_readable() {
    let (target, mut expected) = (Scratch::empty(), Vec::new());
    for (source, kind) in [
        (Scratch::generated(), Some("compacted")),
        (with_edited_call(), Some("tools")),
        (Scratch::damaged("edited-reply"), None),
        (Scratch::damaged("prune-outside-turn"), None),
    ] {
        let id = kind.map_or_else(|| string(&source.expected()["id"]), |kind| source.id(kind));
        let before = source.ok(&["show", id])["messages"].take();
        let new = through_json(&source, id, "full", &target);
        let after = target.ok(&["show", &new]).to_string();
        for message in
            items(&before).iter().filter(|it| it["role"] == "user" || it["role"] == "assistant")
        {
            assert!(after.contains(message["text"].to_string().trim_matches('"')), "{message}");
        }
        let original = events_of(&source, id);
        assert_eq!(sent_by(&target, &new), sent_by(&source, id));
        let prompt = original.iter().rfind(|event| event.kind == Kind::SystemMessage).unwrap();
        let prompt = json!(text_of(prompt.blocks())).to_string();
        assert!(prompt.len() > 2 && !after.contains(prompt.trim_matches('"')));
        expected.push((new, sent_by(&source, id)));

        let new = through_json(&source, id, "compact", &target);
        let mut words = sent_by(&source, id);
        words.retain(|(role, _)| *role != "tool");
        assert_eq!(sent_by(&target, &new), words);
    }
    needs_dsh!();
    let verdict = target.check().accepted();
    for (id, said) in expected {
        let sent = verdict.sent_to_model(&id);
        assert!(said.iter().all(|(_, words)| sent.contains(words)), "{said:?}: {sent}");
        assert!(!sent.contains("A first draft that was edited away."));
    }
}

#[test]
fn an_offloaded_image_can_be_seen_after_a_json_export_and_import_and_is_not_sent() {
    let (source, target) = (Scratch::generated(), Scratch::empty());
    let id = source.id("image");
    let with_image = through_json(&source, id, "full", &target);
    crate::repairing::offload_image(&source, id);
    let offloaded = through_json(&source, id, "compact", &target);
    let twice = through_json(&target, &offloaded, "full", &target);
    let ids = [with_image, offloaded, twice];
    assert!(ids.iter().all(|id| target.ok(&["show", id]).to_string().contains("[image: ")));
    needs_dsh!();
    let verdict = target.check().accepted();
    let is_sent = |id: String| verdict.sent_to_model(&id).lines().any(|it| it == "base64");
    assert_eq!(ids.map(is_sent), [true, false, false]);
}

#[test]
fn the_preview_of_a_large_export_has_its_contents_and_about_its_size() {
    let scratch = Scratch::generated();
    let mut damaged = rows(&scratch.log(scratch.id("compacted")));
    damaged.insert(9, damaged[8].clone());
    fs::write(scratch.log_path(scratch.id("compacted")), pack(damaged)).unwrap();
    let (id, log) = (scratch.id("chat"), scratch.log(scratch.id("chat")));
    let turns = scratch.row(id)["turns"].as_u64().unwrap() as usize;
    let prompt =
        |turn: usize| format!("{:x} {}", turn * 2_654_435_761, "ebb and flow ".repeat(1000));
    let more = drydock_testkit::more_turns(rows(&log).len() - 1, turns, 1400, prompt);
    fs::write(scratch.log_path(id), [log, more].concat()).unwrap();

    let file = scratch.folder("exports").join("all.zip");
    let export = ["export", "--all", "-o", text(&file)];
    let (preview, done) =
        (scratch.ok(&[&export[..], &["--dry-run"]].concat()), scratch.ok(&export));
    for key in ["sessions", "attachments", "skipped", "notes"] {
        assert_eq!(preview[key], done[key], "{key}");
    }
    let share = preview["sizes"]["full"].as_f64().unwrap() / done["bytes"].as_f64().unwrap();
    assert!(preview["isEstimate"] == true && (0.7..1.3).contains(&share), "{share}");
}
