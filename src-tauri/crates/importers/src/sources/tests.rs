//! Forks, rewrites and injected text, in shapes that the samples in `tests/chats` do not have.

use std::path::Path;

use serde_json::{Value, json};

use crate::testing::{outline, read_file, read_lines};
use crate::{ChatError, Conversation, LossReason, Machine};

/// Each word of `script` is a line: `ID:PARENT:TEXT`. A text that starts with `>` is a prompt, `~`
/// a line of that system subtype, and `[` a summary.
fn claude_code(script: &str) -> String {
    let line = |word: &str| {
        let [id, parent, text] = word.splitn(3, ':').collect::<Vec<_>>()[..] else { panic!() };
        let mut line = match text.split_at(1) {
            (">", prompt) => json!({"type": "user", "message": {"content": prompt}}),
            ("~", subtype) => json!({"type": "system", "subtype": subtype}),
            ("[", summary) => {
                json!({"type": "user", "isCompactSummary": true, "message": {"content": summary}})
            }
            _ => json!({"type": "assistant", "message": {"content": text}}),
        };
        (line["uuid"], line["sessionId"]) = (id.into(), "s".into());
        line["parentUuid"] = Some(parent).filter(|parent| !parent.is_empty()).into();
        line
    };
    outline(&read_lines(&script.split(' ').map(line).collect::<Vec<_>>()))
}

#[test]
fn a_fork_in_a_log_is_a_rewind_only_between_two_typed_prompts() {
    for (rest, read) in [
        ("5:2:>c 6:5:C", "(>b B) >c C"),
        ("5:2:~turn_duration 6:5:>c", "(>b B) >c"),
        ("5:2:>c 6:5:C 7:2:>d", "(>b B >c C) >d"),
        ("5:4:[S 6:5:>c 7:6:C 8:2:>d", "(>b B [S -0] >c C) >d"),
        // A retried reply, a retry after an error, and a prompt that is sent again.
        ("5:3:C", ">b B C"),
        ("5:2:~api_error 6:5:>c", ">b B >c"),
        ("5:2:>b 6:5:C", ">b B >b C"),
        ("5:4:>c 6:2:>c 7:6:C", ">b B >c >c C"),
        // A stale parent after a compaction, a stray command, and a second terminal.
        ("5:4:[S 6:2:>c 7:6:C", ">b B [S -0] >c C"),
        ("5:2:>/exit", ">b B >/exit"),
        ("5:2:>c 6:5:C 7:4:>d", ">b B >c C >d"),
        ("5:2:>c 6:3:late", ">b B >c late"),
        // The last prompt again on a stale parent, and a reply that is written before its prompt.
        ("5:4:>c 6:5:C 7:2:>c", ">b B >c C >c"),
        ("6:5:C 5:4:>c 7:6:>d", ">b B >c C >d"),
        // A second root, a lost parent, and an id that is used again.
        ("5::>c 6:lost:>d", ">b B >c >d"),
        ("4:3:B 4:3:C", ">b B C"),
    ] {
        let script = format!("1::>a 2:1:A 3:2:>b 4:3:B {rest}");
        assert_eq!(claude_code(&script), format!(">a A {read}"), "{rest}");
    }
}

#[test]
fn a_queued_prompt_arrives_once_and_is_folded_if_it_was_never_sent() {
    let queue = |text| json!({"type": "queue-operation", "operation": "enqueue", "content": text});
    let line = |kind, id: &str, parent: Option<&str>, text| json!({"type": kind, "uuid": id, "parentUuid": parent, "sessionId": "s", "message": {"content": text}});
    let chat = read_lines(&[
        line("user", "1", None, "a"),
        queue("b"),
        queue("never"),
        line("assistant", "2", Some("1"), "A"),
        line("user", "3", Some("2"), "b"),
    ]);
    assert_eq!(outline(&chat), ">a (>never) A >b");
    assert_eq!(
        (chat.account.carried, chat.account.left_out),
        (4, [(LossReason::Repeat, 1)].into())
    );
}

#[test]
fn the_logs_of_openclaw_and_workbuddy_fork_by_the_same_rule() {
    let script = [
        ("1", None, "user", "a"),
        ("2", Some("1"), "assistant", "A"),
        ("3", Some("1"), "assistant", "late"),
        ("4", Some("3"), "user", "b"),
        ("5", Some("3"), "user", "c"),
    ];
    let openclaw = script.map(|(id, parent, role, text)| json!({"type": "message", "id": id, "parentId": parent, "message": {"role": role, "content": text}}));
    let header = json!({"type": "session", "id": "s", "timestamp": "2026-09-01T00:00:00Z"});
    let workbuddy = script.map(|(id, parent, role, text)| json!({"type": "message", "id": id, "parentId": parent, "role": role, "content": text, "sessionId": "s"}));
    for lines in [[&[header], &openclaw[..]].concat(), workbuddy.to_vec()] {
        assert_eq!(outline(&read_lines(&lines)), ">a A late (>b) >c");
    }
}

#[test]
fn openclaws_own_messages_are_context() {
    let texts = [
        "[Tue 2026-09-01 09:00 UTC] [cron:1 tides] Look.",
        "System: [09:01] Exec finished\n\nIs it done?",
        "[Tue 2026-09-01 09:02 UTC] Thanks",
    ];
    let mut lines = vec![json!({"type": "session", "timestamp": "2026-09-01T00:00:00Z"})];
    lines.extend(
        texts.map(|it| json!({"type": "message", "message": {"role": "user", "content": it}})),
    );
    let chat = read_lines(&lines);
    let read =
        format!("{{{}}} {{System: [09:01] Exec finished}} >Is it done? >{}", texts[0], texts[2]);
    assert_eq!((outline(&chat), chat.title), (read, Some("Is it done?".into())));
}

/// `ID:TEXT`, where a text that starts with `>` is the user's.
fn gemini_message(word: &str) -> Value {
    let (id, text) = word.split_once(':').unwrap();
    let kind = if text.starts_with('>') { "user" } else { "gemini" };
    json!({"id": id, "type": kind, "content": [{"text": text.trim_start_matches('>')}]})
}

#[test]
fn a_rewrite_of_geminis_history_loses_nothing() {
    const THANKS: &str = "6:Got it. Thanks for the additional context!";
    let set = |words: &[&str]| json!({"$set": {"messages": Value::from_iter(words.iter().copied().map(gemini_message))}});
    for (changes, read) in [
        (vec![set(&["5:>S", THANKS, "3:>b", "4:B"])], ">a A >b B [S -2]"),
        (
            vec![set(&["5:>S", THANKS, "7:>b", "8:B"]), json!({"$rewindTo": "7"})],
            ">a A (>b B) [S -0]",
        ),
        (vec![set(&["5:>a", "6:A", "7:>b", "8:B"])], ">a A >b B"),
        (vec![set(&["1:>a", "2:A"])], ">a A (>b B)"),
        (vec![set(&["3:>b", "4:B"])], ">a A >b B"),
        (vec![set(&[]), json!({"$rewindTo": "unknown"})], ">a A >b B"),
        (
            vec![gemini_message("4:B and more"), gemini_message("2:other")],
            ">a other >b B and more (A)",
        ),
    ] {
        let mut lines = vec![json!({"sessionId": "s", "projectHash": "p"})];
        lines.extend(["1:>a", "2:A", "3:>b", "4:B"].map(gemini_message));
        lines.extend(changes);
        assert_eq!(outline(&read_lines(&lines)), read);
    }
}

#[test]
fn reasonix_keeps_what_it_replaces_or_retracts() {
    use base64::prelude::{BASE64_STANDARD, Engine as _};
    let message = |id, role, text| json!({"id": id, "role": role, "content": text});
    let [a, reply, b, c] =
        [("1", "user", "a"), ("2", "assistant", "A"), ("3", "user", "b"), ("4", "user", "c")]
            .map(|(id, role, text)| message(id, role, text));
    let mut events =
        [&a, &reply, &b].map(|it| ("message/complete", json!({"message": it}))).to_vec();
    events.push(("history/replace", json!({"messages": [message("s", "user", "S"), b]})));
    events.extend([
        ("message/complete", json!({"message": c})),
        ("message/retract", json!({"id": "4"})),
    ]);
    let records = events.iter().map(|(kind, payload)| json!({"recordType": "batch/event", "event": {"kind": kind, "payload": BASE64_STANDARD.encode(payload.to_string())}}));
    let mut bytes = Vec::new();
    for record in records.chain([json!({"recordType": "batch/end"})]) {
        let packed = zstd::encode_all(record.to_string().as_bytes(), 1).unwrap();
        bytes
            .extend([b"RX4F", &(packed.len() as u32).to_be_bytes(), &[0; 4], &packed[..]].concat());
    }
    assert_eq!(outline(&read_file("events.frames", &bytes).unwrap()[0]), ">a A >b [S -1] (>c)");
}

#[test]
fn codex_wrappers_are_told_from_pasted_markup_by_its_events() {
    let item = |text| json!({"type": "response_item", "payload": {"type": "message", "role": "user", "content": [{"type": "input_text", "text": text}]}});
    let event = |payload| json!({"type": "event_msg", "payload": payload});
    let chat = read_lines(&[
        item("<new_wrapper>x</new_wrapper>"),
        item("<p>pasted</p>"),
        event(json!({"type": "user_message", "message": "<p>pasted</p>"})),
        item("# Files mentioned by the user:\n## My request for Codex:\nb"),
        event(json!({"type": "thread_rolled_back", "num_turns": 1})),
    ]);
    let undone = "({# Files mentioned by the user:\n## My request for Codex:} >b)";
    assert_eq!(outline(&chat), format!("{{<new_wrapper>x</new_wrapper>}} ><p>pasted</p> {undone}"));
}

#[test]
fn a_codex_rollout_with_no_items_is_read_from_its_events() {
    let event =
        |kind, text| json!({"type": "event_msg", "payload": {"type": kind, "message": text}});
    let chat = read_lines(&[event("user_message", "a"), event("agent_message", "A")]);
    assert_eq!((outline(&chat), chat.account.carried), (">a A".into(), 2));
}

#[test]
fn kimis_undone_turns_and_roos_condensed_ones_stay() {
    let prompt = |text| json!({"type": "turn.prompt", "input": text, "origin": {"kind": "user"}});
    let header = json!({"type": "metadata", "protocol_version": "1.5"});
    let kimi = read_lines(&[header, prompt("a"), prompt("b"), json!({"type": "context.undo"})]);
    assert_eq!(outline(&kimi), ">a (>b)");

    let details =
        "<environment_details>\n# Current Workspace Directory (/p) Files\n</environment_details>";
    let roo = read_lines(&[json!([
        {"role": "user", "content": format!("<task>a</task>{details}")},
        {"role": "user", "content": "S", "isSummary": true},
    ])]);
    assert_eq!(
        (outline(&roo), roo.folder),
        (format!("{{{details}}} >a [S -0]"), Some("/p".into()))
    );
}

#[test]
fn opencodes_reverted_messages_and_cursors_unlisted_bubbles_are_folded() {
    let read = |schema: &str| {
        let file = tempfile::NamedTempFile::new().unwrap();
        rusqlite::Connection::open(&file).unwrap().execute_batch(schema).unwrap();
        outline(&read_file("chats.db", &std::fs::read(file).unwrap()).unwrap()[0])
    };
    let opencode = r#"CREATE TABLE session_v2 (id, time_created, revert);
        CREATE TABLE session_message (id, session_id, seq, type, data);
        INSERT INTO session_v2 VALUES ('s', 1, '{"messageID": "2"}');
        INSERT INTO session_message VALUES
            ('1', 's', 1, 'user', '{"text": "a"}'), ('2', 's', 2, 'user', '{"text": "b"}')"#;
    assert_eq!(read(opencode), ">a (>b)");
    let cursor = r#"CREATE TABLE cursorDiskKV (key, value); INSERT INTO cursorDiskKV VALUES
        ('composerData:s', '{"fullConversationHeadersOnly": [{"bubbleId": "1"}, {"bubbleId": "3"}]}'),
        ('bubbleId:s:1', '{"type": 1, "text": "a", "createdAt": 1}'),
        ('bubbleId:s:2', '{"type": 1, "text": "b", "createdAt": 2}'),
        ('bubbleId:s:3', '{"type": 1, "text": "c", "createdAt": 3}')"#;
    assert_eq!(read(cursor), ">a (>b) >c");
}

#[test]
fn a_message_of_an_unknown_role_is_context() {
    let said = [("user", "a"), ("narrator", "b")];
    let chat = read_lines(&said.map(|(role, text)| json!({"role": role, "content": text})));
    assert_eq!(outline(&chat), ">a {narrator:|b}");
}

#[test]
fn another_encoding_is_named_and_a_line_that_was_cut_short_is_not_taken_for_one() {
    let line = "{\"role\": \"user\", \"content\": \"涨潮\"}\n";
    // The second byte of the last character is a backslash.
    let list = "[{\"role\": \"user\", \"content\": \"涨潮乗\"}]";
    let aider = "# aider chat started at 2026-09-01 09:00:00\n#### 涨潮  \n";
    let gbk = |text| encoding_rs::GBK.encode(text).0.into_owned();
    let wide: Vec<_> = line.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let latin = b"{\"role\": \"user\", \"content\": \"caf\xE9\"}".to_vec();
    for bytes in [gbk(line), gbk(list), gbk(aider), latin, wide.clone()] {
        assert!(matches!(read_file("chat", &bytes), Err(ChatError::NotUtf8)), "{bytes:?}");
    }
    let marked = [&[0xFF, 0xFE], &wide[..]].concat();
    let cut = [line.as_bytes(), &line.as_bytes()[..line.len() - 4]].concat();
    for bytes in [marked, cut] {
        assert_eq!(outline(&read_file("chat", &bytes).unwrap()[0]), ">涨潮");
    }
}

#[test]
fn a_chat_with_too_many_pieces_is_refused() {
    let parts = r#""a","#.repeat(crate::limits::MAX_PIECES);
    let line = format!(r#"{{"role": "user", "content": [{parts}"a"]}}"#);
    let lines = format!("{}\n", json!({"role": "user", "content": "a"})).repeat(200) + &line;
    assert!(matches!(read_file("chat.jsonl", lines.as_bytes()), Err(ChatError::TooLarge(_))));
}

#[test]
fn one_damaged_character_does_not_make_another_encoding_of_utf8() {
    let bytes = [r#"{"role": "user", "content": "涨"#.as_bytes(), b"\xE6\xBD", br#""}"#].concat();
    assert_eq!(outline(&read_file("chat.jsonl", &bytes).unwrap()[0]), ">涨\u{FFFD}");
}

fn claude_line(id: &str, session: &str, kind: &str, text: &str) -> Value {
    json!({"type": kind, "uuid": id, "parentUuid": null, "sessionId": session, "message": {"content": text}})
}

#[test]
fn what_was_typed_in_claude_code_is_kept_however_it_starts() {
    let queue = |text| json!({"type": "queue-operation", "operation": "enqueue", "content": text});
    let chat = read_lines(&[
        claude_line("1", "s", "user", "Stop hook feedback: why?"),
        queue("/etc/hosts is it"),
        queue("<p> too"),
        queue("stop"),
        claude_line("2", "s", "user", "[Request interrupted by user]\nA stopwatch"),
    ]);
    let read = ">Stop hook feedback: why? (>/etc/hosts is it ><p> too >stop) \
        {[Request interrupted by user]} >A stopwatch";
    assert_eq!(outline(&chat), read);
}

#[test]
fn a_chat_in_the_background_has_the_subagents_of_its_original() {
    let folder = tempfile::tempdir().unwrap();
    let save = |name: &str, mut line: Value, key: &str, value: Value| {
        line[key] = value;
        let file = folder.path().join(name);
        std::fs::create_dir_all(file.parent().unwrap()).unwrap();
        std::fs::write(&file, format!("{line}\n")).unwrap();
        file
    };
    for (session, first) in [("front", "1"), ("other", "2")] {
        let (main, side) =
            (claude_line(first, session, "user", "a"), claude_line("9", session, "user", session));
        save(&format!("{session}.jsonl"), main, "isSidechain", false.into());
        save(&format!("{session}/subagents/agent-1.jsonl"), side, "isSidechain", true.into());
    }
    let copy =
        save("back.jsonl", claude_line("1", "back", "user", "a"), "sessionKind", "bg".into());
    let mut subagents = Vec::new();
    let note = |_, chat: crate::Conversation| {
        subagents.extend(chat.subagents.iter().map(outline));
        Ok(())
    };
    crate::read(&copy, folder.path(), None, note).unwrap();
    assert_eq!(subagents, [">front"]);
}

#[test]
fn clines_markup_and_the_answers_that_it_offers_stay_in_its_replies() {
    let ask = json!([{"type": "tool_use", "id": "1", "name": "ask_followup_question", "input": {"question": "Port?", "options": ["Oslo", "Bergen"]}}]);
    let replies = [
        json!("Use: <release_notes>Fixed.</release_notes>"),
        json!(
            "<ask_followup_question><question>Which?</question><follow_up><suggest>Ebb</suggest><suggest>Flood</suggest></follow_up></ask_followup_question>"
        ),
        ask,
    ];
    let mut messages =
        vec![json!({"role": "user", "content": "<task>a</task><environment_details>"})];
    messages.extend(replies.map(|content| json!({"role": "assistant", "content": content})));
    let read = ">a Use: <release_notes>Fixed.</release_notes> Which?\n\n- Ebb\n- Flood Port?\n\n- Oslo\n- Bergen";
    assert_eq!(
        outline(&read_lines(&[messages.into()])),
        format!("{{<environment_details>}} {read}")
    );
}

#[test]
fn codexs_events_add_what_no_item_has_and_a_heartbeat_is_a_turn() {
    let item = |role, text| json!({"type": "response_item", "payload": {"type": "message", "role": role, "content": [{"type": "text", "text": text}]}});
    let event = |payload| json!({"type": "event_msg", "payload": payload});
    let rules = "# AGENTS.md instructions?";
    let chat = read_lines(&[
        item("user", rules),
        event(json!({"type": "user_message", "message": rules})),
        event(json!({"type": "agent_message", "message": "A"})),
        item("assistant", "A"),
        event(json!({"type": "item_completed", "item": {"type": "Plan", "text": "Plan"}})),
        item("user", "<heartbeat>Look</heartbeat>"),
        item("assistant", "Fine"),
        event(json!({"type": "thread_rolled_back", "num_turns": 1})),
    ]);
    assert_eq!(outline(&chat), format!(">{rules} A Plan ({{<heartbeat>Look</heartbeat>}} Fine)"));
    assert_eq!((chat.account.carried, chat.account.left_out[&LossReason::Repeat]), (5, 2));
}

#[test]
fn a_question_about_geminis_snapshot_is_no_compaction() {
    let mut lines = vec![json!({"sessionId": "s", "projectHash": "p"})];
    lines.extend(["1:>a", "2:A", "3:><state_snapshot> is what?"].map(gemini_message));
    assert_eq!(outline(&read_lines(&lines)), ">a A ><state_snapshot> is what?");
}

#[test]
fn chatgpts_report_is_live_though_an_abandoned_branch_has_it_too() {
    let node = |parent, role, text, metadata| json!({"parent": parent, "message": {"author": {"role": role}, "content": {"parts": [text]}, "metadata": metadata}});
    let report = json!({"report_message": {"content": {"parts": ["R"]}}});
    let mapping = json!({
        "1": node("", "user", "a", json!({"targeted_reply": "quoted"})),
        "2": node("1", "tool", "", report.clone()),
        "3": node("1", "tool", "", report.clone()),
        "4": node("3", "tool", "", report),
    });
    let chat = read_lines(&[json!([{"mapping": mapping, "current_node": "4"}])]);
    assert_eq!(outline(&chat), "{quoted} >a (R) R");
}

/// The source of a file at `path` with a line for each of `lines`.
fn source_at(folder: &Path, path: &str, lines: &[Value]) -> &'static str {
    let file = folder.join(path);
    std::fs::create_dir_all(file.parent().unwrap()).unwrap();
    std::fs::write(&file, lines.iter().map(|line| format!("{line}\n")).collect::<String>())
        .unwrap();
    crate::source_of(&file, folder).unwrap().name
}

#[test]
fn tools_that_share_a_format_are_told_apart() {
    let folder = tempfile::tempdir().unwrap();
    let source = |path: &str, lines: &[&Value]| {
        source_at(folder.path(), path, &Vec::from_iter(lines.iter().copied().cloned()))
    };
    let line = |message| json!({"type": "user", "uuid": "1", "parentUuid": null, "sessionId": "s", "message": message});
    let (claude, qwen) = (line(json!({"content": "a"})), line(json!({"parts": [{"text": "a"}]})));
    let leaf = json!({"type": "active-leaf", "sessionId": "s", "leafUuid": "1"});
    assert_eq!(source("a.jsonl", &[&claude]), "claude-code");
    assert_eq!(source("a/subagents/agent-1.jsonl", &[&claude]), "claude-code");
    assert_eq!(source("b.jsonl", &[&claude, &leaf]), "qoder");
    assert_eq!(source("b/subagents/agent-1.jsonl", &[&claude]), "qoder");
    assert_eq!(source(".qoder/projects/p/c.jsonl", &[&claude]), "qoder");
    assert_eq!(source("d.jsonl", &[&qwen]), "qwen-code");

    let header = json!({"type": "session", "id": "s", "timestamp": "2026-09-01T00:00:00Z"});
    let name = "2026-09-01T00-00-00-000Z_s.jsonl";
    assert_eq!(source(name, &[&header]), "pi");
    assert_eq!(source(&format!("agents/main/sessions/{name}"), &[&header]), "openclaw");
    assert_eq!(source("s.jsonl", &[&header]), "openclaw");

    let session = json!({"id": "ses_1", "time": {}});
    assert_eq!(source("kilo/storage/session/p/ses_1.json", &[&session]), "kilo-code");
    assert_eq!(source("opencode/storage/session/p/ses_1.json", &[&session]), "opencode");
    for (tool, sample) in [
        ("kilo-code", "home/.local/share/kilo/kilo.db"),
        ("opencode", "home-v1/.local/share/opencode/opencode.db"),
    ] {
        let copy = folder.path().join("copy.db");
        std::fs::write(&copy, sample_bytes(&format!("{tool}/{sample}"))).unwrap();
        assert_eq!(crate::source_of(&copy, folder.path()).unwrap().name, tool);
    }
}

fn sample_bytes(path: &str) -> Vec<u8> {
    let samples = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../tests/chats");
    std::fs::read(samples.join(path)).unwrap()
}

/// The chats in a sample's database, after the SQL `changes`.
fn changed_sample(path: &str, changes: &str) -> Vec<Conversation> {
    let folder = tempfile::tempdir().unwrap();
    let copy = folder.path().join("copy.db");
    std::fs::write(&copy, sample_bytes(path)).unwrap();
    rusqlite::Connection::open(&copy).unwrap().execute_batch(changes).unwrap();
    read_file(path, &std::fs::read(copy).unwrap()).unwrap()
}

#[test]
fn pi_folds_all_that_is_off_the_branch_of_its_last_entry() {
    let said = |id: &str, parent: Option<&str>, role: &str, text: &str| json!({"type": "message", "id": id, "parentId": parent, "message": {"role": role, "content": text}});
    let hidden = json!({"role": "bashExecution", "command": "env", "excludeFromContext": true});
    let lines = [
        json!({"type": "session", "id": "s", "timestamp": "2026-09-01T00:00:00Z"}),
        said("1", None, "user", "a"),
        said("2", Some("1"), "assistant", "A"),
        said("3", None, "user", "b"),
        said("4", Some("3"), "assistant", "B"),
        said("5", Some("4"), "user", "c"),
        json!({"type": "message", "id": "6", "parentId": "4", "message": hidden}),
        said("7", Some("6"), "user", "<skill name=\"x\">X</skill>\n\nd"),
    ];
    let text = lines.map(|line| line.to_string()).join("\n");
    let chats = read_file("2026-09-01T00-00-00-000Z_s.jsonl", text.as_bytes()).unwrap();
    assert_eq!(outline(&chats[0]), "(>a A) >b B (>c {env}) {<skill name=\"x\">X</skill>} >d");
}

#[test]
fn qwen_code_names_its_rewinds_and_what_it_wrote_itself() {
    let message = |role: &str, text: &str| json!({"role": role, "parts": [{"text": text}]});
    let user = |text| json!({"type": "user", "message": message("user", text)});
    let reply = |text| json!({"type": "assistant", "message": message("model", text)});
    let rewind = |to: Value| json!({"type": "system", "subtype": "rewind", "parentUuid": to});
    let compress = |history: &[Value]| json!({"type": "system", "subtype": "chat_compression", "systemPayload": {"compressedHistory": history}});
    let thanks = message("model", super::gemini::AFTER_SUMMARY);
    let (spared, answer) = (message("user", "b"), message("model", "B"));
    for (last, read) in [
        (rewind("1".into()), ">a A (>b B)"),
        (rewind(Value::Null), "(>a A >b B)"),
        (rewind("lost".into()), ">a A >b B"),
        (
            compress(&[message("user", "S"), thanks, spared.clone(), answer.clone()]),
            ">a A >b B [S -2]",
        ),
        (compress(&[spared, answer]), ">a A >b B"),
        (
            json!({"type": "user", "subtype": "cron", "message": message("user", "c")}),
            ">a A >b B {c}",
        ),
        (
            json!({"type": "user", "subtype": "mid_turn_user_message", "message": message("user", "[Meanwhile]: c"), "systemPayload": {"displayText": "c"}}),
            ">a A >b B {[Meanwhile]:} >c",
        ),
    ] {
        let mut lines = [user("a"), reply("A"), user("b"), reply("B"), last];
        for (at, line) in lines.iter_mut().enumerate() {
            (line["uuid"], line["sessionId"]) = (at.to_string().into(), "s".into());
        }
        assert_eq!(outline(&read_lines(&lines)), read);
    }
}

#[test]
fn crush_is_found_through_its_list_of_projects() {
    let home = tempfile::tempdir().unwrap();
    let (project, data) = (home.path().join("project"), home.path().join("data"));
    let database = project.join(".crush").join("crush.db");
    std::fs::create_dir_all(database.parent().unwrap()).unwrap();
    std::fs::create_dir_all(&data).unwrap();
    std::fs::write(&database, "").unwrap();
    let projects = json!({"projects": [
        {"path": project, "data_dir": project.join(".crush")},
        {"path": project.join("docs"), "data_dir": project.join(".crush")},
        {"path": home.path().join("gone"), "data_dir": ".crush"},
    ]});
    std::fs::write(data.join("projects.json"), projects.to_string()).unwrap();
    let variable = |name| (name == "CRUSH_GLOBAL_DATA").then(|| data.clone().into());
    assert_eq!(Machine::new(home.path().to_owned(), variable).chat_files(), [database]);
}

#[test]
fn only_a_finished_summary_of_crushs_replaces_the_chat() {
    for (reason, end) in [("end_turn", "[S -0]"), ("error", "{S}")] {
        let parts = json!([{"type": "text", "data": {"text": "S"}}, {"type": "finish", "data": {"reason": reason}}]);
        let changes = format!(
            "UPDATE messages SET is_summary_message = 1, parts = '{parts}'
            WHERE rowid = (SELECT max(rowid) FROM messages)"
        );
        let chat = changed_sample("crush/project/.crush/crush.db", &changes).pop().unwrap();
        assert!(outline(&chat).ends_with(end), "{}", outline(&chat));
        assert!(chat.folder.is_some_and(|folder| folder.ends_with("project")));
        assert_eq!(chat.subagents.len(), 1);
    }
}

#[test]
fn cherry_studio_keeps_summaries_and_folds_what_was_deleted() {
    let changes = "UPDATE message SET compaction_summary = 'S' WHERE data LIKE '%floor%';
        UPDATE message SET deleted_at = 1 WHERE data LIKE '%厘米%'";
    let chats = changed_sample("cherry-studio/CherryStudio/Data/cherrystudio.sqlite", changes);
    let read = outline(&chats[0]);
    assert!(read.ends_with("[S -0] >请再看看备注，单位是什么？ (备注写明单位是厘米。)"), "{read}");
    assert_eq!(chats[1].folder.as_deref(), Some("/home/user/project"));
}

#[test]
fn a_variable_leads_to_its_tools_chats() {
    for (name, file) in [
        ("QWEN_HOME", "projects/p/chats/archive/s.jsonl"),
        ("QWEN_RUNTIME_DIR", "projects/p/chats/s.jsonl"),
        ("QODER_CONFIG_DIR", "projects/p/s.jsonl"),
        ("QODERCN_CLI_HOME", ".qoder-cn/projects/p/s.jsonl"),
        ("PI_CODING_AGENT_DIR", "sessions/--p--/s.jsonl"),
        ("PI_CODING_AGENT_SESSION_DIR", "s.jsonl"),
        ("XDG_DATA_HOME", "kilo/kilo.db"),
        ("XDG_CONFIG_HOME", "CherryStudio/Data/cherrystudio.sqlite"),
    ] {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join(file);
        std::fs::create_dir_all(file.parent().unwrap()).unwrap();
        std::fs::write(&file, "").unwrap();
        let variable = |asked| (asked == name).then(|| folder.path().into());
        let mut machine = Machine::new(folder.path().join("home"), variable);
        machine.os = crate::Os::Linux;
        assert_eq!(machine.chat_files(), [file], "{name}");
    }
}
