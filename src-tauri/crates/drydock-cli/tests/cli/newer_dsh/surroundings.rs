//! What a newer DSH keeps beside its logs: scheduled tasks, and worktrees.

use std::fs;
use std::path::Path;

use drydock_testkit::{Scratch, needs_dsh};
use serde_json::{Value, json};

use super::{append, note_codes};
use crate::link::{at_once, linked};
use crate::{Drydock, string, text};

fn write_schedule(scratch: &Scratch, version: u32, tasks: &Value) {
    let schedule =
        json!({"unit": {"name": "schedule", "version": version}, "tables": {"tasks": tasks}});
    scratch.write_all([(Path::new("storages").join("schedule.json"), schedule.to_string().into())]);
}

fn tasks(scratch: &Scratch) -> Value {
    let file = fs::read(scratch.home().join("storages").join("schedule.json")).unwrap();
    serde_json::from_slice::<Value>(&file).unwrap()["tables"]["tasks"].take()
}

fn starts_in(folder: &Path) -> Value {
    json!({"target": {"kind": "new", "create": {"cwd": folder, "agentPreset": "minimal"}}})
}

#[test]
fn a_task_of_either_form_is_named_before_its_session_is_deleted() {
    let scratch = Scratch::generated();
    let ids = ["chat", "tools", "file", "image", "chinese"].map(|kind| scratch.id(kind));
    let all = json!({
        "a": {"sessionId": ids[0]},
        "b": {"target": {"kind": "session", "sessionId": ids[1]}, "sessionId": ids[4]},
        "c": {"target": {"kind": "new_once", "sessionId": ids[2], "create": {}}},
        "d": {"target": {"kind": "new"}, "pendingDelivery": {"targetSessionId": ids[3]}, "involvedSessionIds": [ids[4]]},
    });
    write_schedule(&scratch, 2, &all);
    let is_named = |id| note_codes(&scratch.ok(&["delete", id])).contains(&"scheduled-task");
    assert_eq!(ids.map(is_named), [true, true, true, true, false]);
}

#[test]
fn tasks_follow_a_project_and_undo_keeps_what_dsh_wrote_since() {
    let scratch = Scratch::generated();
    let old = Path::new(string(&scratch.session("chat")["cwd"]));
    let (new, other) = (scratch.folder("new"), scratch.folder("other"));
    let all = |project: &Path| json!({"a": starts_in(project), "b": starts_in(&project.join("docs")), "c": starts_in(&other), "d": {"sessionId": "x"}});
    write_schedule(&scratch, 2, &all(old));
    let answer = scratch.ok(&["workspace", "relocate", text(old), text(&new), "--apply"]);
    assert!(note_codes(&answer).contains(&"schedule-follows"));
    assert_eq!(tasks(&scratch), all(&new));

    let since = |mut tasks: Value| {
        (tasks["a"]["status"], tasks["e"]) = ("paused".into(), starts_in(&new));
        tasks
    };
    write_schedule(&scratch, 2, &since(all(&new)));
    scratch.ok(&["undo"]);
    assert_eq!(tasks(&scratch), since(all(old)));
    assert_eq!(scratch.row(scratch.id("chat"))["cwd"], json!(old));
}

#[test]
fn the_schedule_waits_until_dsh_has_quit_even_with_the_link() {
    let scratch = Scratch::generated();
    let (old, new) = (Path::new(string(&scratch.session("chat")["cwd"])), scratch.folder("new"));
    needs_dsh!();
    let dsh = linked(&scratch);
    write_schedule(&scratch, 2, &json!({"a": starts_in(old)}));
    let answer = scratch.ok(&["workspace", "relocate", text(old), text(&new), "--apply"]);
    assert_eq!(answer["waits"], "everything");
    assert_eq!(tasks(&scratch)["a"], starts_in(old));
    drop(dsh);
    scratch.ok(&["sync"]);
    assert_eq!(tasks(&scratch)["a"], starts_in(&new));
}

#[test]
fn an_archive_that_may_cost_a_worktree_must_be_confirmed() {
    let scratch = Scratch::generated();
    let [creator, gone, heir] = ["chat", "tools", "file"].map(|kind| scratch.id(kind));
    let worktree = scratch.folder("worktree");
    for (id, path) in [(creator, &worktree), (gone, &worktree.join("gone")), (heir, &worktree)] {
        append(&scratch, id, "plugin:worktree/created", json!({"path": path}));
    }
    let mut log = super::Log::of(&scratch, heir);
    (log.rows[0]["isSeeded"], log.rows[0]["parentSession"]) = (true.into(), creator.into());
    log.add("session/end-seed", json!({"inherited": true}));
    log.save(&scratch);
    let plan = scratch.ok(&["archive", creator, gone, heir, "--dry-run"]);
    assert_eq!(
        plan["notes"],
        json!([{"code": "worktree-at-risk", "session": creator, "path": worktree}])
    );

    needs_dsh!();
    let _dsh = linked(&scratch);
    at_once(&scratch, &["archive", gone, heir]);
    let project = string(&scratch.session("chat")["cwd"]);
    let is_stopped = |arguments: &[&str]| {
        let output = scratch.run(arguments);
        assert!(String::from_utf8_lossy(&output.stderr).contains("--risk-worktrees"));
        assert_eq!(
            (output.status.code(), &scratch.row(creator)["archived"]),
            (Some(1), &json!(false))
        );
    };
    is_stopped(&["archive", creator]);
    is_stopped(&["workspace", "archive", project]);
    at_once(&scratch, &["archive", creator, "--risk-worktrees"]);
    at_once(&scratch, &["unarchive", creator]);
    is_stopped(&["undo"]);
}
