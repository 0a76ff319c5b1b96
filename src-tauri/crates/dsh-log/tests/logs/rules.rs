//! Each rule is broken once in an otherwise healthy log. Our validator and real DSH must both
//! refuse every such log, and both accept its repair.

use drydock_testkit::{Scratch, needs_dsh, pack};
use serde_json::{Value, json};

use crate::{read, repair};

/// A log under construction: one turn, open at its second step.
#[derive(Clone)]
struct Log(Vec<Value>);

fn text(words: &str) -> Value {
    json!([{"type": "text", "text": words}])
}

fn message(role: &str, source: Value, content: Value) -> Value {
    json!({"id": format!("m-{role}"), "role": role, "source": source, "content": content})
}

fn reply(content: Value) -> Value {
    message(
        "assistant",
        json!({"kind": "model", "provider": "deepseek-official", "model": "m"}),
        content,
    )
}

fn result(words: &str) -> Value {
    let mut result = message("tool", json!({"kind": "tool", "callId": "c1"}), text(words));
    result["toolCallId"] = "c1".into();
    result
}

const PROMPT: usize = 3;
const HEADER: usize = 4;
const REPLY: usize = 5;
const CALL: usize = 6;
const RESULT: usize = 7;

impl Log {
    fn new() -> Self {
        let call = json!({"type": "tool-call", "id": "c1", "name": "bash", "arguments": "{}"});
        let head = message("system", json!({"kind": "system-prompt"}), json!([]));
        let tool = json!({"name": "bash", "description": "", "parameters": {"type": "object"}});
        let header = json!({"config": {"provider": "deepseek-official", "model": "deepseek-flash"}, "tools": [tool]});
        let mut log = Self(Vec::new());
        log.add("turn/start", json!({"turn": 1}));
        log.add("step/start", json!({"turn": 1, "step": 1}));
        log.say("system/message", json!({"turn": 1, "step": 1, "message": head}));
        log.say("user/message", message("user", json!({"kind": "user"}), text("What is here?")));
        log.add("request/header", json!({"header": header, "reason": "initial"}));
        log.say(
            "assistant/message",
            json!({"turn": 1, "step": 1, "message": reply(json!([call])), "stream": []}),
        );
        log.add(
            "tool/call",
            json!({"turn": 1, "step": 1, "callId": "c1", "name": "bash", "arguments": "{}"}),
        );
        log.say("tool/result", json!({"turn": 1, "step": 1, "message": result("a.txt")}));
        log.add("step/end", json!({"turn": 1, "step": 1}));
        log.add("step/start", json!({"turn": 1, "step": 2}));
        log
    }

    fn add(&mut self, kind: &str, data: Value) -> &mut Value {
        self.0.push(json!({"type": kind, "seq": self.0.len(), "time": 1, "data": data}));
        self.0.last_mut().unwrap()
    }

    fn say(&mut self, kind: &str, data: Value) -> &mut Value {
        let row = self.add(kind, data);
        row["surfaceOp"] = "append".into();
        row
    }

    fn replace(&mut self, kind: &str, data: Value, covered: &[usize]) -> &mut Value {
        let row = self.add(kind, data);
        row["surfaceOp"] =
            json!({"op": "replace", "startSeq": covered.first(), "endSeq": covered.last()});
        row["sourceEventSeqs"] = json!(covered);
        row
    }

    fn note(&mut self, covered: &[usize]) -> &mut Value {
        self.replace(
            "user/message",
            message("user", json!({"kind": "plugin:note"}), text("In short.")),
            covered,
        )
    }

    fn developer(&mut self, content: Value) -> &mut Value {
        let message = message("developer", json!({"kind": "tool-change"}), content);
        self.say("developer/message", json!({"turn": 1, "step": 2, "message": message}))
    }

    fn dispatch(&mut self, kind: &str, name: &str) {
        let data = json!({"rootCallId": "c1", "parentCallId": "c1", "subCallId": "s1", "name": name, "arguments": {}, "content": [], "isError": false});
        self.add(kind, data);
    }

    fn retry(&mut self, kind: &str, number: u64) {
        let failure = json!({"message": "busy", "code": "SERVER"});
        let data = json!({"retryId": "r", "turn": 1, "step": 2, "provider": "deepseek-official", "mode": "normal", "policyKey": "p", "retry": number, "maxRetries": 5, "delayMs": 1, "failure": failure});
        self.add(kind, data);
    }

    fn remove(&mut self, seq: usize) {
        self.0.remove(seq);
        self.0.iter_mut().enumerate().for_each(|(seq, row)| row["seq"] = seq.into());
    }

    fn data(&mut self, seq: usize) -> &mut Value {
        &mut self.0[seq]["data"]
    }

    fn close(mut self) -> Vec<Value> {
        self.say(
            "assistant/message",
            json!({"turn": 1, "step": 2, "message": reply(text("One file.")), "stream": []}),
        );
        self.add("step/end", json!({"turn": 1, "step": 2}));
        self.add("turn/end", json!({"turn": 1, "reason": {"kind": "completed"}}));
        self.0
    }
}

type Edit = fn(&mut Log);

/// What each edit must make the validator say.
#[rustfmt::skip]
const FAULTS: &[(&str, Edit)] = &[
    ("extra is not allowed", |log| log.0[0]["extra"] = 1.into()),
    ("has seq 7, not 1", |log| log.0[1]["seq"] = 7.into()),
    ("ignorable is missing or invalid", |log| log.0[0]["ignorable"] = false.into()),
    ("(rule 4)", |log| log.0[RESULT]["sourceEventSeqs"] = json!([CALL, CALL])),
    ("(rule 5)", |log| _ = log.add("acme/ping", json!({}))),
    ("(rule 6)", |log| _ = log.add("session/end-seed", json!({"inherited": true}))),
    ("(rule 7)", |log| log.0[CALL]["surfaceOp"] = "append".into()),
    ("(rule 8)", |log| log.0[REPLY]["sourceEventSeqs"] = json!([PROMPT])),
    ("(rule 9)", |log| log.data(PROMPT)["id"] = "".into()),
    ("(rule 9)", |log| log.data(PROMPT)["content"] = "What is here?".into()),
    ("(rule 10)", |log| log.data(PROMPT)["source"] = json!({"kind": "plugin", "plugin": "acme"})),
    ("(rule 10)", |log| log.data(PROMPT)["source"] = json!({})),
    ("(rule 11)", |log| log.data(REPLY)["message"]["source"]["model"] = "".into()),
    ("(rule 12)", |log| log.data(2)["message"]["content"] = json!([{"type": "text", "text": 1}])),
    ("(rule 13)", |log| log.data(RESULT)["error"] = json!({"name": "E", "code": "E"})),
    ("(rule 14)", |log| log.data(RESULT)["message"]["content"] = json!([{"type": "tool-result", "content": text("a.txt")}])),
    ("(rule 15)", |log| _ = log.developer(json!([{"type": "tool-removal"}]))),
    ("(rule 16)", |log| log.developer(json!([{"type": "tool-addition", "toolName": "read"}]))["data"]["headerSeq"] = HEADER.into()),
    ("(rule 17)", |log| log.data(REPLY)["stream"] = Value::Null),
    ("(rule 18)", |log| log.data(HEADER)["header"]["tools"] = json!([])),
    ("(rule 19)", |log| log.data(HEADER)["reason"] = "fallback".into()),
    ("(rule 20)", |log| _ = log.add("turn/start", json!({"turn": 2}))),
    ("(rule 21)", |log| _ = log.add("turn/end", json!({"turn": 1, "reason": {"kind": "completed"}}))),
    ("(rule 22)", |log| log.data(9)["step"] = 3.into()),
    ("(rule 23)", |log| log.data(CALL)["step"] = 2.into()),
    ("(rule 24)", |log| { let header = log.0[HEADER].clone(); log.0.insert(0, header); log.remove(HEADER + 1) }),
    ("(rule 25)", |log| { let blocks = log.data(REPLY)["message"]["content"].as_array_mut().unwrap(); blocks.push(blocks[0].clone()) }),
    ("(rule 26)", |log| _ = log.say("tool/result", json!({"turn": 1, "step": 2, "message": result("stray")}))),
    ("(rule 27)", |log| log.data(CALL)["arguments"] = "{ }".into()),
    ("(rule 28)", |log| log.remove(RESULT)),
    ("(rule 29)", |log| log.remove(CALL)),
    ("(rule 30)", |log| {
        log.data(RESULT)["error"] = json!({"name": "ToolNotStartedError", "code": "TOOL_NOT_STARTED"});
        log.data(RESULT)["message"]["isError"] = true.into();
        log.data(RESULT)["message"]["id"] = "forked-tool-result-c1-99".into();
        log.remove(CALL);
    }),
    ("(rule 31)", |log| (0..2).for_each(|_| { log.dispatch("tool/ptc-dispatch-start", "read"); log.dispatch("tool/ptc-dispatch", "read") })),
    ("(rule 31)", |log| { log.dispatch("tool/ptc-dispatch-start", "read"); log.dispatch("tool/ptc-dispatch", "write") }),
    ("(rule 32)", |log| { log.retry("llm/retry", 1); log.retry("llm/retry", 1) }),
    ("(rule 33)", |log| log.retry("llm/retry-started", 1)),
    ("(rule 34)", |log| log.note(&[PROMPT, REPLY, RESULT])["sourceEventSeqs"] = json!([PROMPT, RESULT])),
    ("(rule 35)", |log| _ = log.replace("tool/result", json!({"turn": 1, "step": 1, "message": result("a"), "meta": 1}), &[RESULT])),
    ("(rule 36)", |log| log.remove(2)),
    ("(rule 37)", |log| _ = log.note(&[2, PROMPT])),
    ("(rule 38)", |log| _ = log.add("compaction/start", json!({"compactionId": "k", "turn": 1}))),
    ("(rule 39)", |log| _ = log.add("compaction/prune", json!({"shadowedRange": {"start": RESULT, "end": RESULT}, "shadowedSeqs": [REPLY], "shadowedTokenCount": 1}))),
    ("(rule 40)", |log| _ = log.add("session/title", json!({"title": "T", "messageSeqs": [REPLY], "source": {"kind": "fallback"}}))),
    ("(rule 41)", |log| _ = log.add("command/done", json!({"commandId": "x", "kind": "success"}))),
    ("(rule 42)", |log| _ = log.add("session-log-deepseek/delivery-accepted", json!({"sessionId": "other", "sessionFormatVersion": 4, "throughSeq": 1}))),
    ("(rule 43)", |log| _ = log.add("subagent/catalog", json!({"version": 0, "childId": "x", "childCreatedAt": 1, "mode": "continuable"}))),
    ("(rule 44)", |log| _ = log.add("agent/inbox/spliced", json!({"target": "next-turn", "start": 0, "removedCount": 1, "inserted": []}))),
    ("(rule 44)", |log| _ = log.add("image/offload", json!({"targets": [{"seq": PROMPT, "imageIndexes": [0]}]}))),
    ("(rule 45)", |log| _ = log.add("session/title", json!({"title": "", "messageSeqs": [], "source": {"kind": "user"}}))),
    ("(rule 45)", |log| log.data(REPLY)["stream"] = json!([{"type": "text-chunks", "time0": 1, "index": 0, "dt": []}])),
    ("(rule 45)", |log| log.data(REPLY)["stream"] = json!([{"type": "text-chunks", "time0": "now", "texts": ["a"]}])),
    ("(rule 45)", |log| log.data(REPLY)["stream"] = json!([{"type": "chunk", "chunk": {"type": "usage", "usage": {}}}])),
    ("(rule 45)", |log| _ = log.add("session/title", json!({"messageSeqs": [], "source": {"kind": "user"}}))),
    ("(rule 45)", |log| log.data(REPLY)["usage"] = json!({"inputTokens": 1})),
    ("(rule 45)", |log| _ = log.add("permission/preset", json!(null))),
    ("(rule 45)", |log| _ = log.add("plan/mode", json!({}))),
    ("(rule 45)", |log| log.data(PROMPT)["content"] = json!([{"type": "text"}])),
    ("(rule 45)", |log| log.data(RESULT)["message"]["content"] = json!([{"type": "text", "text": true}])),
    ("(rule 45)", |log| log.data(PROMPT)["content"] = json!([null])),
    ("(rule 45)", |log| { log.data(REPLY)["message"]["content"][0]["name"] = Value::Null; log.data(CALL)["name"] = Value::Null }),
    ("(rule 45)", |log| _ = log.add("model/selection", json!({"provider": "p"}))),
    ("(rule 46)", |log| log.data(PROMPT)["content"] = json!([{"type": "plugin:card", "text": "What is here?"}])),
    ("(rule 46)", |log| _ = log.add("sandbox/mode", json!({"mode": "anything"}))),
    ("(rule 46)", |log| log.data(HEADER)["header"]["tools"][0]["name"] = Value::Null),
    ("(rule 46)", |log| log.data(HEADER)["header"]["tools"] = (-1).into()),
    ("(rule 46)", |log| log.data(HEADER)["header"]["tools"] = json!({})),
    ("(rule 47)", |log| _ = log.note(&[PROMPT, REPLY])),
];

/// Unusual, and lawful.
#[rustfmt::skip]
const ODDITIES: &[Edit] = &[
    |_| {},
    |log| log.data(REPLY)["stream"] = json!([{"type": "text-chunks", "time0": 1, "texts": ["a", 1]}, {"type": "sparkle"}]),
    |log| [json!({}), json!({"active": false})].into_iter().for_each(|mode| _ = log.add("plan/mode", mode)),
    |log| _ = log.add("sandbox/mode", json!({})),
    |log| _ = log.add("session/title", json!({"title": null, "messageSeqs": [], "source": {"kind": "user"}})),
    |log| log.0[1]["data"]["turn"] = 1.0.into(),
    |log| { let row = log.add("acme/ping", json!(null)); row["ignorable"] = true.into(); row["surfaceOp"] = 7.into() },
    |log| log.developer(json!([{"type": "tool-addition", "toolName": "bash"}]))["data"]["headerSeq"] = HEADER.into(),
    |log| { log.dispatch("tool/ptc-dispatch-start", "read"); log.dispatch("tool/ptc-dispatch", "read") },
    |log| (1..3).for_each(|number| { log.retry("llm/retry", number); log.retry("llm/retry-started", number) }),
    |log| log.note(&[PROMPT, REPLY, RESULT])["sourceEventSeqs"] = json!([PROMPT, [REPLY, RESULT]]),
    |log| _ = log.replace("tool/result", json!({"message": result("a"), "step": 1, "turn": 1}), &[RESULT]),
    |log| _ = log.add("session-log-deepseek/delivery-accepted", json!({"sessionId": "other", "throughSeq": 99})),
];

#[test]
fn the_validator_agrees_with_dsh_on_each_rule_and_on_its_repair() {
    let scratch = Scratch::empty();
    let cwd = scratch.folder("project");
    let build = |id: &str, edit: Edit| {
        let header = json!({"type": "session", "version": 4, "id": id, "createdAt": 1, "cwd": cwd, "isSeeded": false, "delegationDepth": 0});
        let mut log = Log::new();
        edit(&mut log);
        (pack([header.clone()].into_iter().chain(log.close())), header)
    };
    for (at, (expected, edit)) in FAULTS.iter().enumerate() {
        let (log, header) = build(&format!("fault-{at}"), *edit);
        let findings = read(&log).1;
        assert!(
            findings.iter().any(|finding| finding.detail.contains(expected)),
            "{expected}: {findings:?}"
        );
        scratch.add_log(&header, log);

        let (log, header) = build(&format!("repaired-{at}"), *edit);
        let repaired = repair(&log).0;
        assert_eq!(read(&repaired).1, [], "{expected}");
        scratch.add_log(&header, repaired);
    }
    for (at, edit) in ODDITIES.iter().enumerate() {
        let (log, header) = build(&format!("oddity-{at}"), *edit);
        assert_eq!(read(&log).1, [], "oddity {at}");
        scratch.add_log(&header, log);
    }

    needs_dsh!();
    let verdict = scratch.check();
    assert_eq!(verdict.0["errors"], json!({}));
    let disputed = verdict
        .sessions()
        .iter()
        .filter(|session| session["ok"] == session["id"].as_str().unwrap().starts_with("fault-"));
    let disputed: Vec<_> =
        disputed.map(|session| format!("{} {}", session["id"], session["errors"])).collect();
    assert_eq!(disputed, [""; 0]);
    for at in 0..FAULTS.len() {
        assert!(verdict.sent_to_model(&format!("repaired-{at}")).contains("One file."), "{at}");
    }
}
