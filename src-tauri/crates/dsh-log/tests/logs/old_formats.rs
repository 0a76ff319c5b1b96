//! Every log that DSH accepts must read as DSH reads it, and without a finding.

use std::path::Path;

use drydock_testkit::{RELEASES, Scratch, needs_dsh, pack};
use dsh_log::json::Json;
use dsh_log::{Child, Code, Event, Kind};
use serde_json::{Value, json};

use crate::corpus::CORPUS;
use crate::draft::{Draft, HIGH_HALF, LOW_HALF, call, message, model, text};
use crate::{codes, drain, lines, open, read, repair, store, values};

fn children_of(parent: &str, logs: &[Vec<u8>]) -> Vec<Child> {
    let child = |log: &Vec<u8>| {
        let reader = open(log);
        let header = reader.header().filter(|header| header.parent.as_deref() == Some(parent));
        let mut child = Child::new(header.filter(|header| header.subagent)?);
        reader.for_each(|event| child.note(&event));
        Some(child)
    };
    logs.iter().filter_map(child).collect()
}

/// Compares each log with what DSH reads, and returns the codes of those that DSH refuses.
#[track_caller]
fn compare_with_dsh(scratch: &Scratch, logs: &[Vec<u8>]) -> Vec<Vec<Code>> {
    let theirs = scratch.all_events();
    let mut refused = Vec::new();
    for log in logs {
        let id = open(log).header().unwrap().id.clone();
        let (events, findings) = drain(open(log).with_children(children_of(&id, logs)));
        let Some(expected) = theirs[&id].as_array() else {
            assert_ne!(findings, [], "{id}: {}", theirs[&id]);
            refused.push(codes(log));
            continue;
        };
        assert_eq!(findings, [], "{id}");
        values(&events)
            .iter()
            .zip(expected)
            .for_each(|(ours, theirs)| assert_eq!(ours, theirs, "{id}"));
        assert_eq!(events.len(), expected.len(), "{id}");
    }
    refused
}

#[test]
fn the_homes_of_all_releases_read_as_dsh_reads_them() {
    needs_dsh!();
    for release in RELEASES {
        let scratch = Scratch::generated_by(release);
        let sessions = scratch.expected()["sessions"].items().iter();
        let logs: Vec<_> = sessions.map(|session| scratch.log(session["id"].text())).collect();
        let refusals = (release == "0.1.1rc1").then(|| vec![Code::LegacyDescriptorVersion]);
        assert_eq!(compare_with_dsh(&scratch, &logs), refusals.as_slice(), "{release}");
    }
}

#[test]
fn v1_and_v2_logs_read_as_dsh_reads_them() {
    needs_dsh!();
    for format in [1, 2] {
        let scratch = Scratch::empty();
        let samples = CORPUS.iter().filter(|sample| sample.format == format);
        let logs: Vec<_> = samples.map(|sample| pack(&sample.rows)).collect();
        logs.iter().for_each(|log| store(&scratch, log.clone()));
        assert!(logs.len() > 10);
        assert_eq!(compare_with_dsh(&scratch, &logs), [[]; 0]);
    }
}

#[test]
fn repair_changes_nothing_in_a_healthy_old_log() {
    for sample in CORPUS.iter() {
        let log = pack(&sample.rows);
        let (repaired, report) = repair(&log);
        assert_eq!(lines(&read(&repaired).0), lines(&read(&log).0));
        assert!(report.changes.is_empty(), "v{} {}: {report:?}", sample.format, sample.kind);
    }
}

fn early_spellings(log: &mut Draft) {
    let retry = |number: u64| json!({"provider": "deepseek-official", "mode": "always", "policyKey": "p", "retry": number, "delayMs": 0.5, "failure": {"message": "busy", "code": "SERVER"}});
    log.last("turn/start")["data"]["trigger"] = json!({"kind": "message"});
    log.last("request/header")["data"]["header"]["messagePrefix"] = json!([]);
    let human = json!({"kind": "user"});
    log.add("steering/message", json!({"turn": 1, "content": text("Go on."), "source": human}));
    log.append();
    log.add("steering/message", json!({"turn": 1, "message": message("s", human.clone(), "On.")}));
    log.append();
    log.add("user/message", json!({"content": text("Flat."), "source": human}));
    log.append();
    (1..3).for_each(|number| _ = log.add_in_step("llm/retry", retry(number)));
    log.add_in_step(
        "assistant/message",
        json!({"content": [call("c2", "read")], "provenance": model()}),
    );
    log.append();
    log.add_in_step("tool/call", json!({"callId": "c2", "name": "read", "arguments": "{}"}));
    let result = |words| json!({"callId": "c2", "content": text(words), "isError": false});
    let full = log.next_seq;
    log.add_in_step("tool/result", result("A long page."));
    log.append();
    let shadow = |seq: u64| json!({"shadowedRange": {"start": seq, "end": seq}, "shadowedSeqs": [seq], "shadowedTokenCount": 1});
    log.add("compact/prune", shadow(full));
    log.add_in_step("tool/result", result("A page."));
    log.replace(&[full]);

    let flat = log.last_seq("user/message");
    log.add("compact/start", json!({"turn": 1}));
    let mut summary = shadow(flat);
    (summary["summary"], summary["provider"], summary["model"]) =
        (text("So."), "p".into(), "m".into());
    log.add("compact/summary", summary);
    log.say(json!({"kind": "plugin", "plugin": "compact"}), "So.");
    log.replace(&[flat]);
    log.add("compact/end", json!({"turn": 1}));
    let failure = json!({"message": "No.", "code": "SERVER"});
    for reason in [
        json!({"kind": "aborted"}),
        json!({"kind": "disposed"}),
        json!({"kind": "error", "step": 1, "message": "No."}),
        json!({"kind": "error", "step": 1, "failure": failure}),
        json!({"kind": "unheard-of", "why": 1}),
    ] {
        log.end_turn(reason);
        log.start_turn("Again.");
    }
}

fn failed_and_interrupted_attempts(log: &mut Draft) {
    let delta = |words| json!({"type": "text-delta", "index": 0, "text": words});
    log.chunk(delta("Lost"));
    log.add("plan/mode", json!({"active": false}));
    log.chunk(json!({"type": "tool-call-delta", "index": 1, "id": "", "argumentsDelta": "{"}));
    log.chunk(json!({"type": "tool-call-delta", "index": 2, "id": "x", "name": "a", "argumentsDelta": "{"}));
    log.chunk(json!({"type": "tool-call-delta", "index": 2, "id": "x", "argumentsDelta": "}"}));
    log.chunk(json!({"type": "finish", "reason": {"kind": "error", "failure": {"message": "No.", "code": "E"}}}));
    log.add("plan/mode", json!({"active": false}));
    let first = log.next_seq;
    log.chunk(delta("Ship "));
    log.packed(&[HIGH_HALF, LOW_HALF]);
    log.chunk(delta(" ahoy"));
    log.add("plan/mode", json!({"active": false}));
    let reply = log.reply_citing(first, text("Ship 🚢 ahoy"));
    reply["data"]["interrupted"] = true.into();
    reply["sourceEventSeqs"] = json!([[first, first + 3]]);
    log.packed(&["Never", " sent"]);
    log.end_step();
    log.start_step();
}

fn reply_cut_by_the_token_limit(log: &mut Draft) {
    let first = log.next_seq;
    let usage = json!({"inputTokens": 1, "outputTokens": 2});
    log.packed(&["I ", "will"]);
    log.chunk(json!({"type": "tool-call-delta", "index": 1, "id": "x", "argumentsDelta": "{"}));
    log.chunk(json!({"type": "usage", "usage": usage}));
    log.chunk(json!({"type": "finish", "reason": {"kind": "max-tokens"}, "replayState": {"response": 1, "blocks": [1, 2]}}));
    let data = &mut log.reply_citing(first, text("I will"))["data"];
    data["usage"] = usage;
    data["message"]["source"]["replayState"] = json!({"response": 1, "blocks": [1]});
}

fn goal_in_a_message(log: &mut Draft) {
    let goal = json!({"id": "g", "revision": 1, "objective": "Sail.", "phase": "paused", "maxGoalRounds": 3});
    let mut change = json!({"goal": goal, "roundsStarted": 0, "createdAt": 1, "updatedAt": 1});
    let words = format!("<goal_state>{change}</goal_state>");
    (change["kind"], change["version"], change["operation"]) =
        ("goal/change".into(), 1.into(), "create".into());
    log.say(
        json!({"kind": "goal", "goalId": "g", "revision": 1, "round": 0, "change": change}),
        &words,
    );
}

fn turn_left_open(log: &mut Draft) {
    log.end_step();
    let queued = message("q", json!({"kind": "user"}), "Still there?");
    log.add(
        "agent/inbox/spliced",
        json!({"target": "next-turn", "start": 0, "inserted": [queued]}),
    );
    log.start_turn("Still there?");
    log.add(
        "agent/inbox/spliced",
        json!({"target": "next-turn", "start": 0, "removedCount": 1, "inserted": []}),
    );
    let prompt = log.last_seq("user/message");
    log.add(
        "session/title",
        json!({"title": "T", "messageSeqs": [prompt], "source": {"kind": "fallback"}}),
    );
    log.request("Be kind.");
}

fn renamed_things(log: &mut Draft) {
    log.header["agentPreset"] = "code".into();
    log.add("agent-preset/selected", json!({"agentPreset": "code"}));
    let mut dispatch = json!({"rootCallId": "c1", "parentCallId": "c1", "subCallId": "s", "name": "read", "arguments": {}});
    log.add("tool/code-dispatch-start", dispatch.clone());
    (dispatch["isError"], dispatch["content"]) = (false.into(), text("Read."));
    log.add("tool/code-dispatch", dispatch);
    log.request("");
    let header = &mut log.last("request/header")["data"]["header"];
    (header["tools"], header["adapterDefaults"]) = (json!([]), json!({}));
}

fn messages_of_plugins(log: &mut Draft) {
    for plugin in ["tools-code-mode", "@deepseek-ai/dsh-system-prompt", "time-context", "acme"] {
        log.say(
            json!({"kind": "plugin", "plugin": plugin, "form": "notice", "summary": "S"}),
            "Note.",
        );
    }
}

fn extensions_of_v3(log: &mut Draft) {
    let result = &mut log.last("tool/result")["data"]["message"];
    (result["note"], result["content"][0]["note"]) = (1.into(), 2.into());
    for kind in ["acme/ping", "job/settled"] {
        log.add(kind, json!(null))["ignorable"] = true.into();
    }
    let mut queued = message("q", json!({"kind": "acme"}), "");
    queued["content"] = json!([{"type": "card"}]);
    log.add(
        "agent/inbox/spliced",
        json!({"target": "next-step", "start": 0, "inserted": [queued]}),
    );
    log.add(
        "agent/inbox/spliced",
        json!({"target": "next-step", "start": 0, "removedCount": 1, "inserted": []}),
    );
    let start = json!({"type": "block-start", "index": 0, "blockType": "card"});
    log.add_in_step(
        "assistant/attempt",
        json!({"stream": [{"type": "chunk", "time": 1, "chunk": start}]}),
    );
}

fn fork(log: &mut Draft, own_rows: u64) {
    log.add(
        "session-log-deepseek/delivery-accepted",
        json!({"sessionId": "parent", "throughSeq": 1}),
    );
    log.header["parentSession"] = "parent".into();
    log.header["seedLength"] = (log.next_seq + own_rows).into();
}

/// One healthy row of each type that the tests above do not write.
fn records() -> Vec<(&'static str, Value)> {
    let at = "2030-01-01T00:00:00.000Z";
    let search = json!({"model": "m", "max_tokens": 1, "messages": [{"role": "user", "content": text("Tides")}], "tools": [{"type": "web_search_20250305", "name": "web_search", "max_uses": 1}]});
    #[rustfmt::skip]
    let records = vec![
        ("approval/asked", json!({"id": "a", "toolName": "bash", "callId": "c1", "reason": ""})),
        ("approval/decided", json!({"id": "a", "outcome": "rejected"})),
        ("approval/policy", json!({"policy": "ask"})),
        ("command/run", json!({"commandId": "k", "name": "help", "source": {"kind": "user"}, "args": ""})),
        ("command/done", json!({"commandId": "k", "kind": "success", "text": "", "sourceEventSeq": 2})),
        ("feedback/record", json!({"text": "Good."})),
        ("hook/invoked", json!({"turn": 1, "point": "p", "dialect": "codex", "handlerId": "h", "matcher": ""})),
        ("hook/result", json!({"turn": 1, "point": "p", "handlerId": "h", "decision": "d", "durationMs": 0.5, "exitCode": -1})),
        ("model/selection", model()),
        ("permission/preset", json!({"preset": "read-only"})),
        ("request/context", json!({"provider": "p", "model": "m", "contextWindow": 100000})),
        ("sandbox/mode", json!({"mode": "read-only", "source": "delegation"})),
        ("schedule/change", json!({"version": 1, "operation": "create", "schedule": {"id": "s", "kind": "every", "prompt": "Look.", "everySeconds": 300, "scheduledAt": at}})),
        ("schedule/change", json!({"version": 1, "operation": "delete", "id": "s"})),
        ("subagent/model-selection-policy", json!({"allowedModels": [model()]})),
        ("team/member", json!({"version": 1, "teamId": "t", "member": {"id": "m", "name": "n", "description": "", "provider": "p", "context": "fresh", "phase": "active"}})),
        ("team/task", json!({"version": 1, "teamId": "t", "task": {"id": "k", "revision": 1, "subject": "", "description": "", "status": "pending", "blockedBy": [], "writeScopes": []}})),
        ("team/message/queued", json!({"version": 1, "teamId": "t", "message": {"id": "q", "senderId": "m", "senderName": "n", "targetId": "m", "delivery": "quiet", "content": text("Hi.")}})),
        ("team/message/delivered", json!({"version": 1, "teamId": "t", "messageId": "q", "targetId": "m"})),
        ("todo/write", json!({"todos": [{"content": "Paint", "status": "pending"}]})),
        ("tool-workflow/run-start", json!({"runId": "r", "name": "n"})),
        ("tool-workflow/agent-start", json!({"runId": "r", "seq": 1, "label": "", "childId": "c", "phase": ""})),
        ("tool-workflow/agent-end", json!({"runId": "r", "seq": 1, "outcome": "failed"})),
        ("tool-workflow/run-end", json!({"runId": "r", "stopReason": "error"})),
        ("web/deepseek-search-llm-request", json!({"endpoint": "e", "apiVersion": "v", "body": search})),
    ];
    records
}

/// The sources that DSH's own plugins gave their messages.
fn sources() -> Vec<Value> {
    let reference = json!({"sessionId": "s", "label": "", "capturedThroughSeq": null, "compacted": false, "originalMessages": 3, "retainedMessages": 2, "omittedMessages": 1, "omittedBytes": 0, "truncated": true, "inputIndex": 0});
    #[rustfmt::skip]
    let sources = vec![
        json!({"kind": "user", "rpcId": "r", "clientTimeZone": "UTC"}),
        json!({"kind": "agent-instructions", "form": "instructions", "changes": [{"action": "set", "scope": "", "path": ""}], "baseline": true}),
        json!({"kind": "session-reference", "form": "recall", "version": 1, "references": [reference]}),
        json!({"kind": "team-message", "teamId": "t", "messageId": "q", "senderId": "m", "senderName": ""}),
        json!({"kind": "skill-invocation", "name": "n", "form": "instructions"}),
        json!({"kind": "skill-catalog", "form": "catalog", "entries": [{"name": "n", "description": ""}]}),
        json!({"kind": "agent-message", "form": "relay", "senderSessionId": "s"}),
        json!({"kind": "subagent-settled", "form": "notice", "summary": "", "senderSessionId": "s"}),
        json!({"kind": "webhook", "provider": "p", "source": "s", "deliveryId": "d", "ruleId": "r", "form": "notice", "summary": ""}),
    ];
    sources
}

fn every_record(log: &mut Draft) {
    records().into_iter().for_each(|(kind, data)| _ = log.add(kind, data));
    sources().into_iter().for_each(|source| _ = log.say(source, "Note."));
}

type Edit = fn(&mut Draft);

#[rustfmt::skip]
const RARITIES: &[(&[u64], Edit)] = &[
    (&[0], early_spellings),
    (&[0, 1], failed_and_interrupted_attempts),
    (&[0], reply_cut_by_the_token_limit),
    (&[0, 1], goal_in_a_message),
    (&[0, 1, 2, 3], turn_left_open),
    (&[0, 2], renamed_things),
    (&[0, 3], messages_of_plugins),
    (&[0, 2], every_record),
    (&[3], extensions_of_v3),
    (&[0, 1], |log| fork(log, 0)),
    (&[0], |log| { fork(log, 0); log.add("session/end-seed", json!({})); }),
    (&[0], |log| fork(log, 5)),
];

pub fn rarities(cwd: &Path) -> Vec<Vec<u8>> {
    let mut logs = Vec::new();
    for (at, (formats, edit)) in RARITIES.iter().enumerate() {
        for format in *formats {
            let mut log = Draft::new(&format!("rare-{at}-v{format}"), *format, cwd);
            log.begin();
            edit(&mut log);
            log.close();
            logs.push(log.pack());
        }
    }
    logs
}

#[test]
fn what_no_pinned_release_writes_reads_as_dsh_reads_it() {
    let scratch = Scratch::empty();
    let logs = rarities(&scratch.folder("app"));
    logs.iter().for_each(|log| store(&scratch, log.clone()));
    needs_dsh!();
    assert_eq!(compare_with_dsh(&scratch, &logs), [[]; 0]);
}

#[test]
fn the_header_is_brought_up_to_date_but_keeps_its_version() {
    let mut log = Draft::new("s", 0, "/app".as_ref());
    (log.header["agentPreset"], log.header["seedLength"]) = ("code".into(), 0.into());
    let log = log.pack();
    let reader = open(&log);
    let header = reader.header().unwrap();
    assert_eq!((reader.version(), header.version), (0, 0));
    assert_eq!((header.agent_preset.as_deref(), header.seeded), (Some("ptc"), true));
}

#[test]
fn half_a_character_survives_the_upgrade_and_is_reported() {
    let mut log = Draft::new("s", 0, "/app".as_ref());
    log.start_turn("Look.");
    log.reply(json!([call("c1", "bash")]));
    log.run("c1", "bash", HIGH_HALF);
    let is_result = |event: &Event| event.kind == Kind::ToolResult;
    assert!(open(&log.pack()).find(is_result).unwrap().to_string().contains(r"\ud83d"));
    assert_eq!(codes(&log.pack()), [Code::LoneSurrogate]);
}
