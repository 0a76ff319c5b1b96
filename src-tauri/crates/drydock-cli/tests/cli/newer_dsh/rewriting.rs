//! Each rewrite carries a newer DSH's records through.

use std::fs;

use drydock_testkit::{Scratch, needs_dsh};
use serde_json::{Value, json};

use super::records::{Newer, judge};
use super::{Log, note_codes};
use crate::{Drydock, items, string, text};

const FOLDER_TYPES: [&str; 4] = [
    "workspace-root/change",
    "plugin:worktree/created",
    "plugin:worktree/entered",
    "plugin:client-ui-forge/worktree",
];

/// Records that hold no seq, no session id and no path.
const PLAIN_TYPES: [&str; 4] = [
    "action-cards/decision",
    "plugin:action-cards/decision",
    "plugin:translator/result",
    "agent/retry",
];

#[track_caller]
fn assert_same(before: &Log, after: &Log, types: &[&str]) {
    for kind in types {
        assert!(!before.data_of(kind).is_empty(), "{kind}");
        assert_eq!(before.data_of(kind), after.data_of(kind), "{kind}");
    }
}

#[track_caller]
fn assert_has_none(log: &Log, types: &[&str]) {
    assert!(!log.rows.iter().any(|row| types.contains(&string(&row["type"]))));
}

/// The types of the rows that the card's notice, the report and the report's request cite.
fn cited_types(log: &Log) -> Vec<&str> {
    let pointers = ["/data/source/through", "/data/report/contextSeq", "/data/contextSeq"];
    let seqs =
        pointers.iter().flat_map(|pointer| log.rows.iter().filter_map(|row| row.pointer(pointer)));
    seqs.map(|seq| string(&log.rows[seq.as_u64().unwrap() as usize + 1]["type"])).collect()
}

const CITED_TYPES: [&str; 3] = ["action-cards/decision", "agent/retry", "plugin:timeline/request"];

#[test]
fn renaming_changes_no_row() {
    let Newer { scratch, parent, side, parentless_fork, .. } = Newer::new();
    let ids = [&*parent, &side, &parentless_fork];
    for id in ids {
        let before = Log::of(&scratch, id).rows;
        scratch.ok(&["rename", id, "Renamed"]);
        assert_eq!(Log::of(&scratch, id).rows.split_last().unwrap().1, before);
    }
    needs_dsh!();
    judge(&scratch, &ids);
}

#[test]
fn a_moved_session_leaves_its_sandbox_root_and_its_worktree_behind() {
    let newer = Newer::new();
    let (scratch, before, files) = (&newer.scratch, newer.log(), newer.scratch.logs());
    let ids = [&*newer.parent, &newer.side, &newer.parentless_fork];
    scratch.ok(&[&["move", "--to", text(&scratch.folder("new")), "--apply"], &ids[..]].concat());

    let after = newer.log();
    assert_has_none(&after, &FOLDER_TYPES);
    for (old, new) in before.rows.iter().zip(&after.rows).skip(1) {
        assert_eq!(old["data"], new["data"]);
        assert!(old == new || FOLDER_TYPES.contains(&string(&old["type"])), "{old}");
    }
    assert_eq!(Log::of(scratch, &newer.side).rows[0]["origin"], "side");
    needs_dsh!();
    judge(scratch, &[&ids[..], &[&newer.child]].concat());
    scratch.ok(&["undo"]);
    assert!(scratch.logs() == files);
}

#[test]
fn worktrees_follow_a_project_that_has_moved() {
    let newer = Newer::new();
    let (scratch, new) = (&newer.scratch, newer.scratch.folder("new"));
    scratch.ok(&["workspace", "relocate", text(&newer.project), text(&new), "--apply"]);

    let (log, path) = (newer.log(), new.join(newer.worktree.strip_prefix(&newer.project).unwrap()));
    let created = json!({"path": path, "branch": "fix", "baseCommit": "a1", "repositoryRoot": new});
    assert_eq!(log.data_of("plugin:worktree/created"), [&created]);
    assert_eq!(
        log.data_of("plugin:worktree/entered"),
        [&json!({"path": path, "repositoryRoot": new})]
    );
    assert_eq!(log.data_of("plugin:client-ui-forge/worktree")[1]["worktree"], created);
    assert_has_none(&log, &["workspace-root/change"]);
    needs_dsh!();
    judge(scratch, &[&newer.parent, &newer.child]);
}

#[test]
fn an_import_keeps_the_history_under_new_ids_and_nothing_that_would_act() {
    let newer = Newer::new();
    let archive = newer.scratch.export(&[&newer.parent, &newer.side, &newer.parentless_fork]);
    let other = Scratch::empty();
    let answer = other.ok(&["import", &archive, "--workspace", text(&other.folder("project"))]);
    assert!(note_codes(&answer).contains(&"has-newer-records"));
    let new_id = |old: &String| {
        let imported = items(&answer["imported"]).iter().find(|it| it["sourceId"] == *old).unwrap();
        assert_eq!(imported["repair"], Value::Null);
        string(&imported["id"])
    };
    let ids = [&newer.parent, &newer.child, &newer.side, &newer.parentless_fork].map(new_id);
    let [log, child, side, fork] = ids.map(|id| Log::of(&other, id));

    assert_same(&newer.log(), &log, &[&PLAIN_TYPES[..], &["system/message"]].concat());
    assert_eq!(cited_types(&log), CITED_TYPES);
    assert_has_none(&log, &FOLDER_TYPES);
    assert_has_none(&log, &["team/mode", "plugin:forge-session/binding", "agent/inbox/spliced"]);
    assert_eq!(log.data_of("plugin:timeline/import")[0].get("continuation"), None);
    assert_eq!(log.data_of("plugin:timeline/annotation")[0]["annotation"].get("control"), None);
    let renamed = |data: &Value| {
        data.to_string().replace(&newer.parent, ids[0]).replace(&newer.child, ids[1])
    };
    for kind in ["subagent/catalog", "subagent-name/bound", "team/task", "plugin:timeline/report"] {
        let expected: Vec<_> = newer.log().data_of(kind).into_iter().map(renamed).collect();
        assert_eq!(log.data_of(kind).iter().map(ToString::to_string).collect::<Vec<_>>(), expected);
    }
    let has_source = |log: &Log, key: &str| {
        log.data_of("user/message").iter().any(|message| message["source"][key] == ids[0])
    };
    assert!(has_source(&log, "rootSessionId") && has_source(&child, "senderSessionId"));
    assert_eq!(side.rows[0]["origin"], "side");
    let receipts = ["session-log-deepseek/delivery-accepted"];
    assert_same(&Log::of(&newer.scratch, &newer.parentless_fork), &fork, &receipts);
    assert_eq!(other.ok(&["doctor"])["findings"], json!([]));
    needs_dsh!();
    judge(&other, &ids);
}

#[test]
fn the_task_of_a_subagent_that_is_imported_alone_stays_a_prompt() {
    let newer = Newer::new();
    let (archive, other) = (newer.scratch.export(&[&newer.child]), Scratch::empty());
    other.ok(&["import", &archive, "--workspace", text(&other.folder("project"))]);
    let found = other.ok(&["search", "Sound the channel", "--kind", "prompt"]).to_string();
    assert!(found.contains(string(&other.ok(&["list"])["sessions"][0]["id"])), "{found}");
}

#[test]
fn compacting_keeps_the_records_and_renumbers_what_they_cite() {
    let newer = Newer::new();
    let (scratch, before) = (&newer.scratch, newer.log());
    let settings = [
        "team/mode",
        "team/task",
        "subagent/catalog",
        "subagent-name/bound",
        "plugin:forge-session/binding",
        "plugin:timeline/annotation",
    ];
    needs_dsh!();
    let compact = |options: &[&str]| {
        scratch.ok(&[&["compact", &newer.parent, &newer.child, "--apply"], options].concat());
        let (log, child) = (newer.log(), Log::of(scratch, &newer.child));
        assert_same(&before, &log, &[&settings[..], &FOLDER_TYPES, &PLAIN_TYPES[..3]].concat());
        let is_from_feishu = |message: &&Value| message["source"]["kind"] == "im";
        let prompt =
            |log: &Log| log.data_of("user/message").into_iter().find(is_from_feishu).cloned();
        assert_eq!(prompt(&log), prompt(&before));
        assert!(json!(child.rows).to_string().contains("Sound the channel"));
        assert_eq!(log.data_of("agent/retry")[0]["turn"], log.data_of("turn/start").len());
        judge(scratch, &[&newer.parent, &newer.child]);
        scratch.ok(&["undo"]);
        log
    };

    let log = compact(&["--mode", "compressed"]);
    assert_same(&before, &log, &["system/message", "plugin:timeline/import"]);
    assert_eq!(cited_types(&log), CITED_TYPES);
    let log = compact(&["--keep-last-turns", "2"]);
    assert_eq!((log.data_of("turn/start").len(), cited_types(&log)), (2, CITED_TYPES.into()));
    let log = compact(&["--mode", "compact"]);
    assert_eq!(cited_types(&log), ["agent/retry"]);
    assert_eq!(log.data_of("plugin:timeline/import")[0].get("continuation"), None);
}

#[test]
fn repairing_a_real_fault_keeps_the_records() {
    let newer = Newer::new();
    let (scratch, before) = (&newer.scratch, newer.log());
    let mut damaged = newer.log();
    let lost = damaged.rows.iter().position(|row| row["type"] == "request/context").unwrap();
    damaged.rows.remove(lost);
    damaged.save(scratch);
    for id in [&newer.side, &newer.parentless_fork] {
        fs::write(scratch.log_path(id), [scratch.log(id), vec![0; 64]].concat()).unwrap();
    }
    scratch.ok(&["repair", "--apply"]);

    let log = newer.log();
    assert_eq!(log.rows.len(), damaged.rows.len());
    assert_eq!(cited_types(&log), CITED_TYPES);
    let others = ["team/mode", "subagent/catalog", "system/message", "plugin:timeline/import"];
    assert_same(&before, &log, &[&others[..], &FOLDER_TYPES, &PLAIN_TYPES].concat());
    assert_eq!(Log::of(scratch, &newer.side).rows[0]["origin"], "side");
    assert!(
        !Log::of(scratch, &newer.parentless_fork)
            .data_of("session-log-deepseek/delivery-accepted")
            .is_empty()
    );
    needs_dsh!();
    judge(scratch, &[&newer.parent, &newer.side, &newer.parentless_fork]);
}

#[test]
fn a_restore_is_exact_and_one_to_another_folder_leaves_the_old_one_behind() {
    let newer = Newer::new();
    let (scratch, before, files) = (&newer.scratch, newer.log(), newer.scratch.logs());
    let backups = scratch.folder("backups");
    scratch.ok(&["backup", "--to", text(&backups), "--no-files"]);
    let restore = |options: &[&str]| {
        fs::remove_dir_all(scratch.home().join("sessions")).unwrap();
        scratch.ok(&[&["restore", text(&backups)], options].concat());
    };
    restore(&[]);
    assert!(scratch.logs() == files);

    restore(&["--map", &format!("{}={}", text(&newer.project), text(&scratch.folder("new")))]);
    let log = newer.log();
    assert_has_none(&log, &FOLDER_TYPES);
    assert_same(
        &before,
        &log,
        &[&PLAIN_TYPES[..], &["team/mode", "plugin:timeline/import"]].concat(),
    );
    assert_eq!(cited_types(&log), CITED_TYPES);
    needs_dsh!();
    judge(scratch, &[&newer.parent, &newer.child]);
}
