//! A home with each record that a newer DSH is known to write.

use std::path::{Path, PathBuf};

use drydock_testkit::{Scratch, Verdict, files_under};
use serde_json::{Value, json};

use super::Log;
use crate::string;

/// The types that the judge does not know.
const NEWER_TYPES: [&str; 5] = [
    "workspace-root/change",
    "action-cards/decision",
    "team/mode",
    "agent/retry",
    "subagent-name/bound",
];

pub struct Newer {
    pub scratch: Scratch,
    /// It has all the records but those of the three below, in its last two turns.
    pub parent: String,
    /// Its task is a message from its parent.
    pub child: String,
    pub side: String,
    pub parentless_fork: String,
    pub project: PathBuf,
    pub worktree: PathBuf,
}

impl Newer {
    pub fn new() -> Self {
        let scratch = Scratch::generated();
        let [parent, child, side] =
            ["parent", "subagent", "fork"].map(|it| scratch.id(it).to_owned());
        let project = PathBuf::from(string(&scratch.session("parent")["cwd"]));
        let worktree = project.join(".agents").join("worktrees").join("fix");

        let mut log = Log::of(&scratch, &parent);
        add_turns(&mut log);
        add_settings(&mut log, &child, &project, &worktree);
        add_timeline(&mut log);
        log.save(&scratch);
        give_task_as_message(Log::of(&scratch, &child), &parent).save(&scratch);

        let mut log = Log::of(&scratch, &side);
        log.rows[0]["origin"] = "side".into();
        log.save(&scratch);

        let parentless_fork = scratch.id("tools").to_owned();
        let mut log = Log::of(&scratch, &parentless_fork);
        log.rows[0]["isSeeded"] = true.into();
        for row in log.rows.iter_mut().filter(|row| row["data"]["throughSeq"].is_number()) {
            row["data"]["sessionId"] = "session-elsewhere".into();
        }
        log.add("session/end-seed", json!({"inherited": true}));
        log.save(&scratch);
        Self { scratch, parent, child, side, parentless_fork, project, worktree }
    }

    pub fn log(&self) -> Log {
        Log::of(&self.scratch, &self.parent)
    }
}

/// Real DSH's verdict on all but what it is too old for, which a copy of the home has taken back.
pub fn judge(scratch: &Scratch, ids: &[&str]) -> Verdict {
    let copy = Scratch::empty();
    copy.write_all(files_under(&scratch.home()));
    for id in ids {
        let mut log = Log::of(&copy, id);
        let header = log.rows[0].as_object_mut().unwrap();
        header.retain(|key, value| key != "origin" || value != "side");
        if header["isSeeded"] == true {
            header.entry("parentSession").or_insert("session-elsewhere".into());
        }
        for row in &mut log.rows[1..] {
            let is_newer_catalog = row["type"] == "subagent/catalog" && row["data"]["version"] == 3;
            if is_newer_catalog || NEWER_TYPES.contains(&string(&row["type"])) {
                (row["type"], row["ignorable"]) = ("plugin:test/newer".into(), true.into());
            }
        }
        log.save(&copy);
    }
    copy.check_only(ids).accepted()
}

fn message(id: &str, role: &str, source: Value, words: &str) -> Value {
    json!({"id": id, "role": role, "source": source, "content": [{"type": "text", "text": words}]})
}

fn add_turns(log: &mut Log) {
    let first = log.data_of("turn/start").len() + 1;
    let model = log.data_of("assistant/message")[0]["message"]["source"].clone();
    let model = json!({"kind": "model", "provider": model["provider"], "model": model["model"]});
    let finish = |log: &mut Log, turn: usize, words: &str| {
        let reply = message(&format!("reply-{turn}"), "assistant", model.clone(), words);
        log.add(
            "assistant/message",
            json!({"turn": turn, "step": 1, "message": reply, "stream": []}),
        );
        log.add("step/end", json!({"turn": turn, "step": 1}));
        log.add("turn/end", json!({"turn": turn, "reason": {"kind": "completed"}}));
    };
    let say = |log: &mut Log, source: Value, words: &str| {
        log.add("user/message", message(&format!("m{}", log.next_seq()), "user", source, words));
    };

    log.add("turn/start", json!({"turn": first}));
    log.add("step/start", json!({"turn": first, "step": 1}));
    let section = json!({"name": "tone", "state": "active", "order": 1, "contentIndex": 0});
    let source = json!({"kind": "system-prompt", "sections": [section]});
    let update = message("update", "system", source, "Be brief.");
    log.add("system/message", json!({"turn": first, "step": 1, "message": update}));
    say(
        log,
        json!({"kind": "im", "form": "relay"}),
        &format!("Sent from Feishu {}", "啊".repeat(4000)),
    );
    let actor = json!({"providerId": "sso", "tenantId": "tenant-77", "subjectId": "ou_4411", "displayName": "林小满"});
    let guest = json!({"kind": "share-viewer", "shareId": "share-9", "actor": actor});
    say(log, json!({"kind": "user", "principal": guest}), "A guest asks.");
    let decided = log.next_seq();
    log.add(
        "action-cards/decision",
        json!({"cardId": "reply-1", "action": "install", "phase": "dismissed"}),
    );
    say(
        log,
        json!({"kind": "action-cards", "through": decided, "form": "notice", "summary": "Card"}),
        "Dismissed.",
    );
    say(
        log,
        json!({"kind": "team-task-change", "form": "notice", "summary": "Task", "rootSessionId": log.id()}),
        "Changed.",
    );
    for kind in ["timeline-priority", "cua-activity", "todo-reminder", "plugin-reference"] {
        say(log, json!({"kind": kind, "form": "notice", "summary": kind}), "Injected.");
    }
    finish(log, first, "你好林小满 (ou_4411), not xou_4411.");

    let turn = first + 1;
    let retry = json!({"id": "again", "role": "user", "source": {"kind": "retry"}, "content": []});
    log.add("agent/inbox/spliced", json!({"target": "next-turn", "start": 0, "inserted": [retry]}));
    log.add("turn/start", json!({"turn": turn}));
    log.add(
        "agent/inbox/spliced",
        json!({"target": "next-turn", "start": 0, "removedCount": 1, "inserted": []}),
    );
    log.add("step/start", json!({"turn": turn, "step": 1}));
    log.add(
        "agent/retry",
        json!({"turn": turn, "step": 1, "inputId": "again", "source": {"kind": "retry"}}),
    );
    finish(log, turn, "Tried again.");
}

fn add_settings(log: &mut Log, child: &str, project: &Path, worktree: &Path) {
    let listing = log.rows.iter_mut().find(|row| row["type"] == "subagent/catalog").unwrap();
    let created_at = listing["data"]["childCreatedAt"].clone();
    listing["data"] = json!({"version": 3, "childId": child, "childCreatedAt": created_at, "mode": "continuable", "name": "scout", "label": "Look around"});
    let task = json!({"id": "t1", "revision": 1, "subject": "Chart the reef", "description": "", "status": "pending", "blockedBy": [], "writeScopes": [], "ownerId": child, "ownerName": "scout"});
    let created =
        json!({"path": worktree, "branch": "fix", "baseCommit": "a1", "repositoryRoot": project});
    let records = [
        (
            "subagent/catalog",
            json!({"version": 3, "kind": "name", "childId": child, "name": "lookout"}),
        ),
        ("subagent-name/bound", json!({"version": 1, "childId": child, "name": "scout"})),
        ("team/mode", json!({"enabled": true})),
        ("team/task", json!({"version": 2, "teamId": log.id(), "task": task})),
        ("plugin:client-ui-forge/worktree", json!({"action": "request", "from": null})),
        ("workspace-root/change", json!({"cwd": worktree})),
        ("plugin:worktree/created", created.clone()),
        ("plugin:worktree/entered", json!({"path": worktree, "repositoryRoot": project})),
        ("plugin:client-ui-forge/worktree", json!({"action": "created", "worktree": created})),
        ("plugin:forge-session/binding", json!({"number": 7})),
        (
            "plugin:action-cards/decision",
            json!({"cardId": "reply-0", "action": "open", "phase": "done"}),
        ),
        ("plugin:translator/result", json!({"text": "Bonjour"})),
    ];
    for (kind, data) in records {
        log.add(kind, data);
    }
}

fn add_timeline(log: &mut Log) {
    let task = json!({"id": "a", "title": "Careen the hull", "description": "", "note": "barnacles", "details": ""});
    let tree = json!({"id": "plan", "title": "Refit", "description": "", "tasks": [task]});
    let control = json!({"action": "resume", "delivery": "sending", "outcome": null});
    let summary = json!({"progress": ["Mast stepped"], "uncertainties": [], "userActions": []});
    let retry_seq =
        log.rows.iter().find(|row| row["type"] == "agent/retry").unwrap()["seq"].clone();
    let records = [
        (
            "import",
            json!({"tree": tree, "annotations": [], "continuation": {"id": "c", "text": "Go on"}}),
        ),
        (
            "annotation",
            json!({"annotation": {"id": "n", "text": "Mind the keelson", "reply": null, "control": control}}),
        ),
        ("reply", json!({"id": "n", "text": "Oakum is ordered"})),
        ("report", json!({"report": {"id": "r", "contextSeq": retry_seq, "summary": summary}})),
        (
            "request",
            json!({"id": "r", "contextSeq": log.next_seq() + 4, "request": {"text": "Summarise"}}),
        ),
    ];
    for (kind, mut data) in records {
        (data["version"], data["sessionId"]) = (1.into(), log.id().into());
        log.add(&format!("plugin:timeline/{kind}"), data);
    }
}

/// Such a subagent has no message of a person, and so no title made from one.
fn give_task_as_message(mut log: Log, parent: &str) -> Log {
    for row in &mut log.rows[1..] {
        if string(&row["type"]).starts_with("session/title") {
            (row["type"], row["ignorable"]) = ("plugin:test/title".into(), true.into());
        } else if row["data"]["source"]["kind"] == "user" {
            row["data"]["source"] =
                json!({"kind": "agent-message", "form": "relay", "senderSessionId": parent});
            let blocks = ["Agent root sent a message: ", "Sound the channel"];
            row["data"]["content"] =
                blocks.map(|text| json!({"type": "text", "text": text})).into();
        }
    }
    log
}
