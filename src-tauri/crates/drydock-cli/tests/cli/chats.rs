//! How another tool's chat becomes a session, whatever it holds.

use std::fs;
use std::path::PathBuf;

use base64::prelude::*;
use drydock_testkit::{Scratch, files_under, needs_dsh};
use serde_json::{Value, json};

use crate::chat_samples::said_in;
use crate::{Drydock, column, files_holding, items, string, text};

const KEY: &str = "sk-ant-api03-Zq81hV0pLr5Tn2Wx7Yc4Bd9Ke6Mg3Js8Fu1Ao5Ri2";
const PNG: &[u8] = include_bytes!("../../../drydock-core/src/demo/chart.png");

/// A Claude Code log, whose project folder exists.
struct Chat<'a> {
    scratch: &'a Scratch,
    name: &'a str,
    lines: Vec<Value>,
}

impl<'a> Chat<'a> {
    fn new(scratch: &'a Scratch, name: &'a str) -> Self {
        Self { scratch, name, lines: Vec::new() }
    }

    fn say(&mut self, role: &str, content: Value) -> &mut Self {
        let at = self.lines.len();
        self.lines.push(json!({
            "type": role,
            "uuid": format!("u{at}"),
            "parentUuid": at.checked_sub(1).map(|parent| format!("u{parent}")),
            "sessionId": self.name,
            "cwd": self.scratch.folder("project"),
            "timestamp": jiff::Timestamp::from_second(1_780_000_000 + at as i64).unwrap(),
            "message": {"id": format!("m{at}"), "role": role, "content": content},
        }));
        self
    }

    fn turn(&mut self, prompt: &str, reply: &str) -> &mut Self {
        self.say("user", prompt.into()).say("assistant", json!([{"type": "text", "text": reply}]))
    }

    fn save_as(&self, name: &str) -> String {
        let path: PathBuf = self.scratch.folder("chats").join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, self.lines.iter().map(|line| format!("{line}\n")).collect::<String>())
            .unwrap();
        text(&path).to_owned()
    }

    fn save(&self) -> String {
        self.save_as(&format!("{}.jsonl", self.name))
    }
}

fn id_of(done: &Value) -> &str {
    string(&done["imported"][0]["id"])
}

fn note<'a>(done: &'a Value, code: &str) -> &'a Value {
    items(&done["notes"]).iter().find(|note| note["code"] == code).unwrap_or(&Value::Null)
}

fn image(bytes: &[u8]) -> Value {
    json!({"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": BASE64_STANDARD.encode(bytes)}})
}

#[test]
fn loose_calls_images_subagents_and_long_chats_all_continue_in_dsh() {
    let scratch = Scratch::empty();
    let call = |id: &str, name: &str, input: Value| json!({"type": "tool_use", "id": id, "name": name, "input": input});
    let result = |id: &str, content: Value| json!({"type": "tool_result", "tool_use_id": id, "content": content});
    Chat::new(&scratch, "loose")
        .say("assistant", json!([{"type": "text", "text": "I spoke first."}]))
        .say(
            "user",
            json!([{"type": "text", "text": "Look."}, image(PNG), image(&PNG[..PNG.len() / 2])]),
        )
        .say(
            "assistant",
            json!([call("a", "mcp: 读 file", "plain".into()), call("never", "Bash", json!({}))]),
        )
        .say(
            "user",
            json!([result("a", "first answer".into()), result("orphan", "nobody asked".into())]),
        )
        .say("assistant", json!([call("a", "Read", json!({"path": "gauge.png"}))]))
        .say("user", json!([result("a", json!([image(PNG)]))]))
        .say("user", "And a prompt with no reply.".into())
        .save();
    let mut subagent = Chat::new(&scratch, "loose");
    subagent.turn("Count the buoys.", "Eleven buoys.");
    subagent.lines.iter_mut().for_each(|line| line["isSidechain"] = true.into());
    subagent.save_as("loose/subagents/agent-1.jsonl");
    let mut long = Chat::new(&scratch, "long");
    for turn in 0..40 {
        long.turn(&format!("Question {turn}."), &"ebb and flow ".repeat(1500));
    }
    long.save();

    let done = scratch.ok(&["import", text(&scratch.folder("chats"))]);
    let session =
        |source: &str| items(&done["imported"]).iter().find(|it| it["sourceId"] == source).unwrap();
    let [loose, long] =
        ["claude-code:loose", "claude-code:long"].map(|it| string(&session(it)["id"]));
    let subagent = items(&done["imported"]).iter().find(|it| it["parent"] == loose).unwrap();
    assert_eq!(items(&done["imported"]).len(), 3);
    assert_eq!(
        note(&done, "not-carried"),
        &json!({"code": "not-carried", "loss": "attachment", "count": 1})
    );
    assert_eq!(note(&done, "shadowed")["count"], 1);
    assert_eq!(said_in(&scratch, string(&subagent["id"])), [(false, "Eleven buoys.".to_owned())]);
    assert_eq!(said_in(&scratch, long).len(), 80);
    assert_eq!(
        files_under(&scratch.home().join("attachments")).into_values().collect::<Vec<_>>(),
        [PNG]
    );

    needs_dsh!();
    let verdict = scratch.check_in_web(&[]).accepted();
    let sent = verdict.sent_to_model(loose);
    for words in ["I spoke first.", "first answer", "nobody asked", "And a prompt with no reply."] {
        assert!(sent.contains(words), "{words}");
    }
    let sent = verdict.sent_to_model(long);
    assert!(sent.contains("Question 25.") && !sent.contains("Question 24."));
    assert_eq!(verdict.session(long)["workspace"]["path"], text(&scratch.folder("project")));
    assert_eq!(verdict.session(long)["sidebar_title"], "Question 0.");

    scratch.ok(&["undo"]);
    assert!(scratch.logs().is_empty());
}

#[test]
fn secrets_are_masked_by_default_and_an_original_is_erased_with_its_session() {
    let scratch = Scratch::empty();
    let padding = "x".repeat(60);
    let file = Chat::new(&scratch, "keys")
        .turn(&format!("{padding} {KEY}"), "Write to ann@example.org.")
        .say(
            "assistant",
            json!([{"type": "tool_use", "id": "a", "name": "Bash", "input": {"command": KEY}}]),
        )
        .say("user", json!([{"type": "tool_result", "tool_use_id": "a", "content": KEY}]))
        .save();
    let holders = |word: &str| files_holding(&scratch.home(), word).len();

    let done = scratch.ok(&["import", &file]);
    assert_eq!(note(&done, "masked")["count"], 3);
    assert_eq!((holders(&KEY[..16]), holders("ann@example.org")), (0, 1));
    scratch.ok(&["delete", id_of(&done), "--permanent", "--apply"]);

    let done = scratch.ok(&["import", &file, "--redact-personal", "--keep-originals"]);
    let [original] = &files_holding(&scratch.home(), "ann@example.org")[..] else { panic!() };
    assert_eq!(fs::read(scratch.home().join(original)).unwrap(), fs::read(&file).unwrap());
    assert!(string(&done["operation"]["sessions"][0]["origin"]).ends_with(&file));
    needs_dsh!();
    scratch.check().accepted();
    let mut export =
        zip::ZipArchive::new(fs::File::open(scratch.export(&["--all"])).unwrap()).unwrap();
    export.extract(scratch.folder("unzipped")).unwrap();
    assert!(files_holding(&scratch.folder("unzipped"), KEY).is_empty());
    scratch.ok(&["delete", id_of(&done), "--permanent", "--apply"]);
    assert_eq!((holders(KEY), holders("keys.jsonl")), (0, 0));

    let done = scratch.ok(&["import", &file, "--no-redact", "--title", "Keys"]);
    assert!(said_in(&scratch, id_of(&done))[0].1.ends_with(KEY));
    assert_eq!(done["imported"][0]["title"], "Keys");
}

#[test]
fn import_and_export_mask_secrets_by_name_and_place_and_leave_code_alone() {
    let said = "db:\n  password: §\nmysql -uroot -p§ shop\nIDENTIFIED BY '§';\n服务器密码是§，别外传\n\
        password = base64.b64decode(raw)";
    let (whole, masked) =
        (said.replace('§', "Ab&9xKq27Lm"), said.replace('§', "[redacted password]"));
    let scratch = Scratch::empty();
    let file = Chat::new(&scratch, "keys").turn("Why?", &whole).save();

    let done = scratch.ok(&["import", &file]);
    assert_eq!(said_in(&scratch, id_of(&done))[1].1, masked);
    scratch.ok(&["undo"]);

    let done = scratch.ok(&["import", &file, "--no-redact"]);
    let exported = fs::read(scratch.export(&[id_of(&done), "--format", "json"])).unwrap();
    assert_eq!(
        serde_json::from_slice::<Value>(&exported).unwrap()["messages"][1]["content"],
        masked
    );
}

#[test]
fn a_chat_that_has_grown_is_skipped_copied_or_appended_until_dsh_continues_it() {
    let scratch = Scratch::empty();
    let mut chat = Chat::new(&scratch, "tides");
    let file = chat.turn("When is high tide?", "At noon.").save();
    let first = scratch.ok(&["import", &file]);
    let id = id_of(&first);
    let import = |how: &str| scratch.ok(&["import", &file, "--duplicates", how]);
    let reason = |how: &str| import(how)["skipped"][0]["reason"].clone();
    assert_eq!([reason("skip"), reason("append")], ["duplicate", "duplicate"]);

    scratch.ok(&["rename", id, "Tide times"]);
    chat.turn("And low tide?", "At six.").save();
    assert_eq!(reason("skip"), "chat-grown");
    let before = scratch.logs();
    assert_eq!(id_of(&import("append")), id);
    let said: Vec<_> = said_in(&scratch, id).into_iter().map(|(_, text)| text).collect();
    assert_eq!(said, ["When is high tide?", "At noon.", "And low tide?", "At six."]);
    assert_eq!(scratch.row(id)["title"], "Tide times");
    scratch.ok(&["undo"]);
    assert!(scratch.logs() == before);

    // What is appended may push the first turns out of what the model is sent.
    import("append");
    chat.turn("All of this year's?", &"12:00 ".repeat(49_960)).save();
    import("append");
    needs_dsh!();
    let sent = scratch.check().accepted().sent_to_model(id);
    assert!(sent.contains("All of this year's?") && !sent.contains("At noon."));

    let dsh = scratch.hold(id);
    let turns = scratch.row(id)["turns"].clone();
    while scratch.row(id)["turns"] == turns {}
    drop(dsh);
    chat.turn("Thanks.", "Fair winds.").save();
    assert_eq!(reason("append"), "chat-diverged");
    assert_ne!(id_of(&import("copy")), id);
    assert_eq!(reason("append"), "duplicate");
}

#[test]
fn a_bad_file_is_skipped_with_its_reason_and_a_chat_with_no_folder_needs_one() {
    let scratch = Scratch::empty();
    let folder = scratch.folder("chats");
    let good = Chat::new(&scratch, "good").turn("Ahoy", "Ahoy").save();
    fs::write(folder.join("conversations.json"), r#"[{"title": "Cut off", "mapping": {"a"#)
        .unwrap();
    fs::write(folder.join("package.json"), r#"{"name": "no chat"}"#).unwrap();
    let plain = folder.join("plain.json");
    fs::write(
        &plain,
        r#"[{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello"}]"#,
    )
    .unwrap();

    scratch.refused(&["import", text(&folder.join("package.json"))], "not-session-archive");
    scratch.refused(
        &["import", &good, text(&plain), "--workspace", text(&folder), "--title=One"],
        "title-for-many",
    );
    let done = scratch.refused(&["import", text(&folder)], "unreadable-chat");
    let reasons: Vec<_> = items(&done["skipped"]).iter().map(|it| string(&it["reason"])).collect();
    assert_eq!(reasons, ["unreadable-chat", "workspace-needed"]);
    assert_eq!(done["imported"][0]["title"], "Ahoy");

    let done = scratch.ok(&["import", text(&plain), "--fallback", text(&folder)]);
    assert_eq!(done["imported"][0]["cwd"], text(&folder));
    scratch.refused(&["import", "https://example.invalid/share/abc"], "not-a-share");
}

#[test]
fn chats_with_the_same_words_and_other_images_branches_titles_or_times_all_arrive() {
    let scratch = Scratch::empty();
    let (file, project) = (scratch.folder("chats").join("all.jsonl"), scratch.folder("project"));
    let with_image = |bytes: &[u8]| json!([{"role": "user", "content": [{"type": "text", "text": "Look"}, image(bytes)]}]);
    let with_branch = |words: &str| json!([{"role": "user", "content": words, "abandoned": true}, {"role": "user", "content": "Look"}]);
    let chats = [
        with_image(PNG),
        with_image(&[PNG, b"\0"].concat()),
        with_branch("One"),
        with_branch("Two"),
    ];
    let mut chats = chats.map(|messages| json!({"messages": messages})).to_vec();
    for (title, time) in [("One", 1_700_000_000), ("Two", 1_700_000_000), ("Two", 1_700_000_060)] {
        let prompt = json!({"role": "user", "content": "Look"});
        chats.push(json!({"title": title, "create_time": time, "messages": [prompt]}));
    }
    chats.push(chats[0].clone());
    fs::write(&file, chats.iter().map(|chat| format!("\u{feff}{chat}\n")).collect::<String>())
        .unwrap();
    for arrivals in [7, 0] {
        let done = scratch.ok(&["import", text(&file), "--fallback", text(&project)]);
        assert_eq!(items(&done["imported"]).len(), arrivals);
        assert_eq!(note(&done, "accounted")["leftOut"], json!([{"reason": "repeat", "count": 1}]));
    }
    let lists =
        format!("{}\n\u{feff}{:#}\u{feff}[{}]", json!([chats[4]]), json!([chats[5]]), chats[6]);
    for again in [lists, format!("{}\n{}", chats[4], json!(chats[5..7]))] {
        fs::write(&file, again).unwrap();
        let done = scratch.ok(&["import", text(&file), "--fallback", text(&project)]);
        assert_eq!(column(&done["skipped"], "reason"), ["duplicate"; 3]);
    }
}

#[test]
fn an_earlier_version_does_not_take_the_place_of_one_with_a_folded_branch() {
    let scratch = Scratch::empty();
    let mut chat = Chat::new(&scratch, "front");
    let done = scratch.ok(&["import", &chat.turn("Tide?", "Noon.").save()]);
    chat.lines.push(json!({"type": "queue-operation", "operation": "enqueue", "content": "Later"}));
    scratch.ok(&["import", &chat.save(), "--duplicates=append"]);
    let (id, log) = (id_of(&done), scratch.log(id_of(&done)));
    let versions = scratch.ok(&["versions", id]);
    let done = scratch.ok(&["versions", "restore", id, string(&versions["versions"][0]["id"])]);
    assert!(note(&done, "version-as-copy").is_object() && scratch.log(id) == log);
}

#[test]
fn a_json_export_comes_back_as_a_session() {
    let scratch = Scratch::generated();
    let (id, file) = (scratch.id("chat"), scratch.folder("exports").join("chat.json"));
    scratch.ok(&["export", id, "--format=json", "--no-redact", "-o", text(&file)]);
    let done = scratch.ok(&["import", text(&file), "--fallback", text(&scratch.folder("project"))]);
    assert_eq!(said_in(&scratch, id_of(&done)), said_in(&scratch, id));
    assert_eq!(done["imported"][0]["title"], scratch.row(id)["title"]);
}

#[test]
fn of_several_copies_the_longest_and_each_that_differs_arrive_also_from_a_zip() {
    let scratch = Scratch::empty();
    let (mut longest, mut other) = (Chat::new(&scratch, "one"), Chat::new(&scratch, "one"));
    longest.turn("High tide?", "At noon.").save_as("a-january.jsonl");
    longest.turn("Low tide?", "At six.");
    // It says nothing, and so is not where the chat was left.
    longest
        .lines
        .push(json!({"type": "progress", "uuid": "p", "parentUuid": "u0", "sessionId": "one"}));
    longest.save_as("b-june.jsonl");
    other.turn("High tide?", "At noon.").turn("Any wind?", "None.").save_as("c-edited.jsonl");
    let mut orphan = Chat::new(&scratch, "gone");
    orphan
        .turn("Count the buoys.", "Eleven.")
        .lines
        .iter_mut()
        .for_each(|it| it["isSidechain"] = true.into());
    orphan.save_as("gone/subagents/agent-1.jsonl");

    let zipped = scratch.folder("out").join("chats.zip");
    let mut zip = zip::ZipWriter::new(fs::File::create(&zipped).unwrap());
    for (name, bytes) in files_under(&scratch.folder("chats")) {
        zip.start_file(
            format!("chats/{}", name.display()),
            zip::write::SimpleFileOptions::default(),
        )
        .unwrap();
        std::io::Write::write_all(&mut zip, &bytes).unwrap();
    }
    zip.finish().unwrap();

    let done = scratch.ok(&["import", text(&zipped)]);
    let last_words = |it: &Value| said_in(&scratch, string(&it["id"])).pop().unwrap().1;
    let arrived: Vec<_> = items(&done["imported"]).iter().map(last_words).collect();
    assert_eq!(arrived, ["At six.", "None.", "Eleven."]);
    let found = scratch.ok(&["discover", text(&scratch.folder("chats"))]);
    assert_eq!(
        items(&found["found"]).iter().map(|it| &it["status"]).collect::<Vec<_>>(),
        ["imported"; 3]
    );
    let erased = scratch.ok(&["delete", id_of(&done), "--permanent"]);
    assert_eq!(erased["traces"][0]["id"], done["imported"][1]["id"]);
    needs_dsh!();
    scratch.check().accepted();
}

#[test]
fn an_abandoned_branch_is_masked_found_exported_and_appended_once_and_is_never_sent() {
    let scratch = Scratch::empty();
    let mut chat = Chat::new(&scratch, "tides");
    chat.turn("High tide?", "At noon.");
    let picture = json!([{"type": "text", "text": format!("In furlongs? {KEY}")}, image(PNG)]);
    chat.say("user", picture).say("assistant", "Hardly.".into()).turn("Low tide?", "At six.");
    chat.lines[4]["parentUuid"] = "u1".into();
    chat.lines.push(json!({"type": "from-a-later-release", "text": "What might this be?"}));
    let file = chat.save();

    let said = String::from_utf8(scratch.run(&["import", &file, "--dry-run"]).stderr).unwrap();
    let account =
        "Records in the source: 7. Carried over: 6. Left out: records of unknown kinds (1).";
    assert!(said.contains(account), "{said}");
    let done = scratch.ok(&["import", &file]);
    let (id, left_out) = (id_of(&done), json!([{"reason": "unknown-record", "count": 1}]));
    assert_eq!(
        note(&done, "accounted"),
        &json!({"code": "accounted", "records": 7, "carried": 6, "leftOut": left_out})
    );
    assert_eq!(note(&done, "abandoned")["count"], 1);
    assert!(files_holding(&scratch.home(), KEY).is_empty());
    assert!(scratch.ok(&["search", "furlongs", "--kind=context"]).to_string().contains(id));

    chat.lines.pop();
    chat.turn("Any wind?", "None.").turn("Any fog?", "Some.");
    chat.lines[8]["parentUuid"] = "u5".into();
    scratch.ok(&["import", &chat.save(), "--duplicates=append"]);
    let exported = scratch.folder("exports").join("chat.json");
    scratch.ok(&["export", id, "--format=json", "-o", text(&exported)]);
    let again = scratch.ok(&["import", text(&exported)]);
    for id in [id, id_of(&again)] {
        let shown = scratch.ok(&["show", id])["messages"].take();
        let roles =
            ["user", "assistant", "context", "user", "assistant", "context", "user", "assistant"];
        assert_eq!(column(&shown, "role"), roles);
        assert!(string(&shown[2]["text"]).contains("Hardly.\n[image: "), "{shown}");
    }

    let all_undone = scratch.folder("chats").join("undone.json");
    let messages = json!([
        {"type": "metadata", "protocol_version": "1.5"},
        {"type": "turn.prompt", "input": "Never mind.", "origin": {"kind": "user"}},
        {"type": "context.undo"},
    ]);
    fs::write(&all_undone, messages.to_string()).unwrap();
    let undone =
        scratch.ok(&["import", text(&all_undone), "--workspace", text(&scratch.folder("project"))]);
    assert_eq!(column(&scratch.ok(&["show", id_of(&undone)])["messages"], "role"), ["context"]);

    needs_dsh!();
    let verdict = scratch.check().accepted();
    assert!(!verdict.sent_to_model(id_of(&undone)).contains("Never mind."));
    for sent in [id, id_of(&again)].map(|id| verdict.sent_to_model(id)) {
        assert!(
            sent.contains("Any fog?") && !sent.contains("furlongs") && !sent.contains("Any wind?")
        );
    }
}

#[test]
fn a_chat_that_goes_on_in_the_background_grows_its_session_and_a_fork_is_another_chat() {
    let scratch = Scratch::empty();
    let first =
        scratch.ok(&["import", &Chat::new(&scratch, "front").turn("Tide?", "Noon.").save()]);
    let mut copy = Chat::new(&scratch, "back");
    copy.turn("Tide?", "Noon.").turn("Wind?", "None.");
    copy.lines.iter_mut().for_each(|line| line["sessionKind"] = "bg".into());
    copy.save();
    Chat::new(&scratch, "fork").turn("Tide?", "Noon.").turn("Fog?", "Some.").save();

    let done = scratch.ok(&["import", text(&scratch.folder("chats")), "--duplicates=append"]);
    assert_eq!(column(&done["imported"], "sourceId"), ["claude-code:back", "claude-code:fork"]);
    assert_eq!((id_of(&done), said_in(&scratch, id_of(&done)).len()), (id_of(&first), 4));
}

#[test]
fn appending_brings_a_new_folded_prompt_a_new_subagent_and_both_of_two_copies_that_grew() {
    let scratch = Scratch::empty();
    let append = |path: &str| {
        let done = scratch.ok(&["import", path, "--duplicates=append"]);
        items(&done["imported"]).len()
    };
    let mut chat = Chat::new(&scratch, "front");
    append(&chat.turn("Tide?", "Noon.").save());
    chat.lines.push(json!({"type": "queue-operation", "operation": "enqueue", "content": "Later"}));
    let file = chat.save();
    assert_eq!([append(&file), append(&file)], [1, 0]);

    let mut subagent = Chat::new(&scratch, "agent-1");
    subagent.turn("Look.", "Looked.").lines.iter_mut().for_each(|line| {
        (line["isSidechain"], line["sessionId"]) = (true.into(), "front".into());
    });
    subagent.save();
    assert_eq!([append(&file), append(&file)], [2, 0]);
    let appended = Scratch::empty();
    appended.write_all(files_under(&scratch.home()));

    let mut copy = Chat::new(&scratch, "back");
    copy.turn("Tide?", "Noon.").turn("Wind?", "None.");
    copy.lines.iter_mut().for_each(|line| line["sessionKind"] = "bg".into());
    copy.save();
    chat.turn("Fog?", "Some.").save();
    append(text(&scratch.folder("chats")));
    assert_eq!(column(&scratch.ok(&["list"])["sessions"], "turns"), [2, 2]);

    needs_dsh!();
    let verdict = appended.check().accepted();
    let sent = verdict.sent_to_model(string(&appended.ok(&["list"])["sessions"][0]["id"]));
    assert!(verdict.sessions().len() == 2 && sent.contains("Noon.") && !sent.contains("Later"));
}

#[test]
fn discover_and_import_say_which_files_they_cannot_read_and_why() {
    let scratch = Scratch::empty();
    let folder = scratch.folder("chats/sessions/2026/09/08");
    let gbk = b"[{\"role\": \"user\", \"content\": \"\xD5\xC7\xB3\xB1\"}]";
    let strange = br#"{"type": "turn_context", "payload": {}}
        {"type": "said", "payload": "High tide?"}"#;
    for (name, bytes) in [
        ("a-gbk.json", &gbk[..]),
        ("rollout-b.jsonl", br#"{"format": "unheard of"}"#),
        ("rollout-c.jsonl", strange),
        ("settings.json", br#"{"theme": "dark"}"#),
    ] {
        fs::write(folder.join(name), bytes).unwrap();
    }
    let skipped = |path: &str| column(&scratch.ok(&["discover", path])["skipped"], "reason");
    assert_eq!(skipped(text(&folder)), ["unreadable-chat", "unreadable-chat", "not-utf8"]);
    assert_eq!(skipped(text(&folder.join("settings.json"))), ["no-chat"]);

    let zipped = scratch.folder("out").join("export.zip");
    crate::archives::zip(text(&zipped), &vec![("conversations.json".to_owned(), gbk.to_vec())]);
    for file in [folder.join("a-gbk.json"), zipped] {
        scratch.refused(&["import", text(&file), "--workspace", text(&folder)], "not-utf8");
    }
}

#[test]
fn a_relative_path_gives_the_same_chat() {
    let scratch = Scratch::empty();
    let home = scratch.copy_into("user", &drydock_testkit::chat_samples().join("kimi-code/home"));
    let mut import = scratch.command();
    assert!(
        import
            .current_dir(&home)
            .args(["import", ".", "--workspace", "."])
            .output()
            .unwrap()
            .status
            .success()
    );
    assert_eq!(items(&scratch.ok(&["list", "--subagents"])["sessions"]).len(), 1);
    assert_eq!(scratch.ok(&["discover", text(&home)])["found"][0]["status"], "imported");
}
