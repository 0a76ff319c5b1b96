//! Each fault is made once in an otherwise healthy log of an old format. Real DSH must refuse the
//! log, we must name the fault, and real DSH must continue the repair with every message.

use drydock_testkit::{Scratch, needs_dsh};
use dsh_log::Code::{self, *};
use dsh_log::json::Json;
use serde_json::{Value, json};

use crate::draft::{Draft, call, text};
use crate::{codes, prompts, read, repair, store};

fn note(log: &mut Draft, source: Value) {
    log.say(source, "Kept.");
}

fn two_calls(log: &mut Draft, ids: [&str; 2]) {
    log.reply(json!(ids.map(|id| call(id, "bash"))));
    log.run(ids[0], "bash", "First.");
    log.run(ids[1], "bash", "Kept.");
    log.end_step();
    log.start_step();
}

fn prompt_before_the_first_step(log: &mut Draft) {
    *log = Draft { rows: Vec::new(), next_seq: 0, turn: 0, header: log.header.take(), ..*log };
    note(log, json!({"kind": "user"}));
    log.begin();
}

fn rewind(log: &mut Draft) {
    log.close();
    log.start_turn("Withdrawn.");
    log.close();
    let hidden = [log.last_seq("user/message"), log.last_seq("assistant/message")];
    let format = log.format;
    let marker = log.reply_citing(log.next_seq, json!([]));
    if format >= 2 {
        marker["data"]["stream"] = json!([]);
    }
    log.replace(&hidden);
    log.start_turn("Kept.");
}

fn repeated_chunks(log: &mut Draft) {
    let first = log.next_seq;
    log.packed(&["Ke", "p"]);
    log.next_seq -= 1;
    log.packed(&["p", "t."]);
    log.reply_citing(first, text("Kept."));
}

fn lost_reply(log: &mut Draft) {
    log.reply(json!([{"type": "text", "text": "Kept."}, call("c2", "bash")]));
    log.rows.pop();
    log.run("c2", "bash", "b.txt");
    log.end_step();
    log.start_step();
}

fn second_writer(log: &mut Draft, from_the_start: bool) {
    log.close();
    let fork = if from_the_start { (0, 0) } else { (log.next_seq, log.turn) };
    log.start_turn("Kept.");
    log.close();
    (log.next_seq, log.turn) = fork;
    log.start_turn("And this.");
}

fn repeated_sub_call(log: &mut Draft) {
    let mut data = json!({"rootCallId": "c1", "parentCallId": "c1", "subCallId": "s", "name": "read", "arguments": {}});
    let start = data.clone();
    (data["isError"], data["content"]) = (false.into(), text("Read."));
    let kind = if log.format < 3 { "tool/code-dispatch" } else { "tool/ptc-dispatch" };
    for _ in 0..2 {
        log.add(&format!("{kind}-start"), start.clone());
        log.add(kind, data.clone());
    }
}

fn receipt(log: &mut Draft, format: u64) {
    let mut data = json!({"sessionId": "other", "throughSeq": 1});
    if format > 0 {
        data["sessionFormatVersion"] = format.into();
    }
    log.add("session-log-deepseek/delivery-accepted", data);
}

type Edit = fn(&mut Draft);

#[rustfmt::skip]
const FAULTS: &[(Code, &[u64], Edit)] = &[
    (LegacyExtraMember, &[0, 2], |log| _ = log.add("permission/preset", json!({"preset": "read-only", "origin": "user"}))),
    (LegacyExtraMember, &[1], |log| note(log, json!({"kind": "user", "via": "mail"}))),
    (LegacyInvalidMember, &[3], |log| log.last("request/header")["data"]["header"]["tools"] = json!([{"name": "a", "description": "", "parameters": {}, "deferLoading": true}])),
    (LegacySourceKind, &[0, 2], |log| note(log, json!({"kind": "instruction-hint"}))),
    (LegacySourceForm, &[0], |log| note(log, json!({"kind": "plugin", "plugin": "acme", "form": "relay", "summary": "S"}))),
    (LegacyDescriptorVersion, &[0, 1], |log| _ = log.add("subagent/descriptor", json!({"version": 2, "mode": "one-shot", "provider": "spawn"}))),
    (LegacyMissingMember, &[0], |log| { log.close(); log.last("turn/end")["data"].unset("reason"); log.start_turn("Kept.") }),
    (LegacyMissingMember, &[2], |log| _ = log.add("todo/write", json!({}))),
    (LegacyInvalidMember, &[0], |log| log.reply(text("Kept."))["data"]["usage"] = json!({"inputTokens": "many", "outputTokens": 1})),
    (LegacyInvalidMember, &[0], |log| log.chunk(json!({"type": "sparkle"}))),
    (LegacyInvalidMember, &[2], |log| { log.reply(json!([call("c2", "")])); log.run("c2", "", "Kept."); }),
    (NullTurnReason, &[0], |log| { log.end_turn(json!(null)); log.start_turn("Kept.") }),
    (SurfaceBeforeFirstStep, &[0, 2], prompt_before_the_first_step),
    (ChunkReferences, &[0], |log| log.reply(text("Kept."))["sourceEventSeqs"] = json!([1])),
    (ChunkReferences, &[1], |log| _ = log.reply(text("Kept.")).unset("sourceEventSeqs")),
    (RewindMarker, &[0], rewind),
    (InvalidEnvelope, &[2], rewind),
    (InvalidStream, &[0, 3], |log| log.reply(text("Other."))["data"]["message"]["content"] = text("Kept.")),
    (UnknownPluginEvent, &[0, 2], |log| log.add("acme/ping", json!({}))["ignorable"] = true.into()),
    (UnknownPluginEvent, &[0, 3], |log| _ = log.add("mode/set", json!({}))),
    (UnknownPluginEvent, &[3], |log| _ = log.add("working-directory/change", json!({"cwd": "/"}))),
    (UnknownBlock, &[0, 3], |log| log.say(json!({"kind": "user"}), "")["data"]["content"] = json!([{"type": "card", "text": "Kept."}])),
    (InvalidRequest, &[0], |log| log.last("request/header")["data"]["reason"] = "fallback".into()),
    (TurnNumbering, &[0], |log| { log.end_step(); log.request("Be kind."); log.start_step() }),
    (TurnNumbering, &[1, 3], |log| { log.close(); log.turn += 5; log.start_turn("Kept.") }),
    (StepAfterTurnEnd, &[0], |log| { log.close(); log.start_step(); log.reply(text("Kept.")); }),
    (EmptyToolCallId, &[0, 2, 3], |log| two_calls(log, ["", ""])),
    (DuplicateToolCallId, &[0, 3], |log| two_calls(log, ["c2", "c2"])),
    (DanglingToolCall, &[0], |log| { log.reply(json!([call("c2", "bash")])); log.end_step(); log.start_step() }),
    (OrphanToolResult, &[1], |log| _ = log.run("c9", "bash", "Kept.")),
    (RepeatedSubCall, &[0, 3], repeated_sub_call),
    (InboxSplice, &[0], |log| _ = log.add("agent/inbox/spliced", json!({"target": "next-turn", "start": 0, "removedCount": 1, "inserted": []}))),
    (StaleReference, &[0], |log| { let chunk = log.last_seq("assistant/chunk"); log.add("session/title", json!({"title": "T", "messageSeqs": [chunk], "source": {"kind": "fallback"}})); }),
    (MissingMessageId, &[0, 3], |log| _ = log.say(json!({"kind": "user"}), "Kept.")["data"].unset("id")),
    (InvalidSettlement, &[2], |log| _ = log.reply(text("Kept."))["data"].unset("stream")),
    (ForeignReceipt, &[0, 1, 2, 3], |log| receipt(log, log.format)),
    (ForeignReceipt, &[3], |log| receipt(log, 4)),
    (SeedMismatch, &[0], |log| log.header["seedLength"] = 900.into()),
    (SeedMismatch, &[0], |log| log.header["seedLength"] = log.last_seq("assistant/message").into()),
    (SeqOverlap, &[0], repeated_chunks),
    (SeqOverlap, &[0], |log| log.rows.extend_from_within(4..)),
    (SeqOverlap, &[0, 3], |log| second_writer(log, false)),
    (SeqOverlap, &[0, 2], |log| second_writer(log, true)),
    (SeqGap, &[0, 1], lost_reply),
    (HeaderField, &[0], |log| log.header["isSeeded"] = false.into()),
];

#[test]
fn each_fault_is_refused_by_dsh_named_by_us_and_mended() {
    let (damaged, mended) = (Scratch::empty(), Scratch::empty());
    let mut expected = Vec::new();
    for (at, (code, formats, edit)) in FAULTS.iter().enumerate() {
        for format in *formats {
            let id = format!("{}-{at}-v{format}", code.name());
            let mut log = Draft::new(&id, *format, &damaged.folder("app"));
            log.begin();
            edit(&mut log);
            log.close();
            assert!(codes(&log.pack()).contains(code), "{id}: {:?}", read(&log.pack()).1);
            let repaired = repair(&log.pack()).0;
            assert_eq!(read(&repaired).1, [], "{id}");
            store(&damaged, log.pack());
            store(&mended, repaired);
            expected.push((id, json!(log.rows).to_string().contains("Kept.")));
        }
    }
    needs_dsh!();
    let (before, after) = (damaged.check(), mended.check().accepted());
    assert_eq!(before.0["errors"], json!({}));
    for (id, has_more) in expected {
        assert_eq!(before.session(&id)["ok"], false, "{id}");
        let sent = after.sent_to_model(&id);
        assert!(
            ["What is here?", "a.txt", "One file."].iter().all(|words| sent.contains(words)),
            "{id}"
        );
        assert_eq!(sent.contains("Kept."), has_more, "{id}");
        assert!(!sent.contains("Withdrawn."), "{id}");
    }
}

#[test]
fn all_faults_are_reported_and_not_only_the_first() {
    let mut log = Draft::new("s", 0, "/app".as_ref());
    log.begin();
    log.add("permission/preset", json!({"origin": "user"}));
    note(&mut log, json!({"kind": "acme"}));
    log.reply(text("Kept."))["sourceEventSeqs"] = json!([1]);
    let all = [LegacyExtraMember, LegacyMissingMember, LegacySourceKind, ChunkReferences];
    assert_eq!(codes(&log.pack()), all);
}

#[test]
fn a_prompt_before_the_first_step_moves_into_it() {
    let mut log = Draft::new("s", 0, "/app".as_ref());
    prompt_before_the_first_step(&mut log);
    log.close();
    let repaired = repair(&log.pack()).0;
    assert_eq!(prompts(&repaired), ["Kept.", "What is here?"]);
    let starts =
        |kind| read(&repaired).0.iter().filter(|event| event.kind.as_str() == kind).count();
    assert_eq!((starts("turn/start"), starts("step/start")), (1, 2));
}

#[test]
fn a_bad_tail_that_dsh_drops_in_silence_is_kept_and_reported() {
    let scratch = Scratch::empty();
    for format in [0, 3] {
        let mut log = Draft::new(&format!("v{format}"), format, &scratch.folder("app"));
        log.begin();
        log.next_seq += 1;
        note(&mut log, json!({"kind": "user"}));
        assert_eq!(codes(&log.pack()), [SeqGap]);
        assert_eq!(prompts(&repair(&log.pack()).0), ["What is here?", "Kept."]);
        store(&scratch, log.pack());
    }
    needs_dsh!();
    let theirs = scratch.all_events();
    assert!(theirs["v0"].is_array() && theirs["v3"].is_array());
    assert!(!theirs.to_string().contains("Kept."));
}
