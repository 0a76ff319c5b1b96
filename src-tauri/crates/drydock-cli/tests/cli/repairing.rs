use std::collections::BTreeSet;
use std::fs;

use drydock_testkit::{Scratch, files_under, frames, needs_dsh};
use serde_json::{Value, json};

use crate::{Drydock, items, string};

/// The samples whose fault is in the home around the log, or that have none.
const JUDGED_ALONE: [&str; 5] =
    ["broken-workspace-json", "duplicate-id", "mixed-encoding", "orphan-tmp", "torn-tail"];

/// Repairs the home of `cases`, has DSH continue it, and undoes the repair.
fn repair_samples(scratch: &Scratch, cases: &[Value]) {
    let before = scratch.logs();
    let is_damaged = cases[0]["code"] != "torn-tail";
    scratch.ok(&["repair"]);
    assert!(scratch.logs() == before);
    assert_eq!(scratch.ok(&["repair", "--apply"])["applied"], is_damaged);
    let verdict = scratch.check().accepted();
    for case in cases {
        let sent = verdict.sent_to_model(string(&case["id"]));
        let lost: Vec<_> = items(&case["must_keep"])
            .iter()
            .filter(|words| !sent.contains(string(words)))
            .collect();
        assert!(lost.is_empty(), "{}: {lost:?}", case["code"]);
    }
    assert_eq!(scratch.ok(&["repair", "--apply"])["applied"], false);
    if is_damaged {
        scratch.ok(&["undo"]);
    }
    assert!(scratch.logs() == before);
}

#[test]
fn every_damaged_log_is_readable_and_one_repair_mends_them_all() {
    let (scratch, mut cases) = (Scratch::empty(), Vec::new());
    for name in Scratch::damage_cases().iter().filter(|name| !JUDGED_ALONE.contains(&name.as_str()))
    {
        let sample = Scratch::damaged(name);
        let (case, id) = (sample.expected(), string(&sample.expected()["id"]));
        assert!(
            items(&sample.ok(&["list", "--subagents"])["sessions"])
                .iter()
                .any(|row| row["repairable"] == true),
            "{name}"
        );
        assert!(
            sample.ok(&["show", id]).to_string().contains(string(&case["must_keep"][0])),
            "{name}"
        );
        scratch.write_all(files_under(&sample.home()));
        cases.push(case.clone());
    }
    assert_eq!(cases.len(), 24);
    needs_dsh!();
    repair_samples(&scratch, &cases);
}

#[test]
fn every_damaged_home_is_mended() {
    needs_dsh!();
    for name in JUDGED_ALONE {
        let scratch = Scratch::damaged(name);
        let (codes, _) = crate::doctor::diagnose(&scratch);
        assert_eq!(codes.iter().any(|code| code == name), name != "torn-tail", "{codes:?}");
        repair_samples(&scratch, std::slice::from_ref(scratch.expected()));
    }
}

#[test]
fn a_lost_header_is_rebuilt_for_a_session_a_fork_and_a_subagent() {
    let scratch = Scratch::generated();
    let ids = ["chinese", "fork", "subagent"].map(|kind| scratch.id(kind));
    for id in ids {
        fs::write(scratch.log_path(id), frames(&scratch.log(id))[1..].concat()).unwrap();
    }
    scratch.ok(&["repair", "--apply"]);
    needs_dsh!();
    let verdict = scratch.check_only(&ids).accepted();
    assert_eq!(verdict.session(ids[0])["workspace"]["title"], "航海 笔记");
    assert_eq!(verdict.session(ids[1])["sidebar_title"], "Rule of twelfths");
    assert_eq!(
        (&scratch.row(ids[2])["kind"], &scratch.row(ids[2])["parent"]),
        (&json!("subagent"), &json!(scratch.id("parent")))
    );
}

#[test]
fn the_preview_says_what_is_gone() {
    let repair = &Scratch::damaged("seq-gap").ok(&["repair"])["sessions"][0]["repair"];
    assert_eq!(repair["turnsWithLoss"], json!([2]));
    assert_eq!(repair["messagesAfter"], repair["messagesBefore"]);
}

#[test]
fn two_writers_can_be_split_into_a_session_each() {
    let scratch = Scratch::damaged("forked-writers");
    assert_eq!(scratch.ok(&["repair"])["sessions"][0]["repair"]["writers"], 2);
    let answer = scratch.ok(&["repair", "--split", "--apply"]);
    needs_dsh!();
    let verdict = scratch.check().accepted();
    let sent: Vec<_> = items(&answer["sessions"])
        .iter()
        .map(|session| verdict.sent_to_model(string(&session["id"])))
        .collect();
    let sides_with =
        |words: &Value| sent.iter().filter(|sent| sent.contains(string(words))).count();
    let spread: BTreeSet<_> =
        items(&scratch.expected()["must_keep"]).iter().map(sides_with).collect();
    // Some words are shared, some are one writer's own, and none is lost.
    assert_eq!(
        (&answer["sessions"][0]["id"], spread),
        (&scratch.expected()["id"], BTreeSet::from([1, 2]))
    );
}

#[test]
fn a_salvage_is_a_new_session_in_the_same_place_and_the_original_can_come_back() {
    let scratch = Scratch::generated();
    let kinds = ["tools", "image", "fork", "compacted"];
    let torn = scratch.id("tools");
    fs::write(scratch.log_path(torn), [scratch.log(torn), vec![0; 64]].concat()).unwrap();
    let (logs, registry) = (scratch.logs(), scratch.registry());
    let salvaged = kinds.map(|kind| {
        let answer = scratch.ok(&["salvage", scratch.id(kind), "--apply"]);
        assert!(scratch.row(scratch.id(kind)).is_null());
        let is_new = |session: &&Value| session["sourceId"] == scratch.id(kind);
        string(&items(&answer["sessions"]).iter().find(is_new).unwrap()["id"]).to_owned()
    });
    assert_eq!(items(&scratch.ok(&["trash", "list"])["entries"]).len(), kinds.len());
    needs_dsh!();
    let verdict = scratch.check_only(&salvaged.each_ref().map(String::as_str)).accepted();
    for (id, was) in salvaged.iter().zip(kinds.map(|kind| scratch.session(kind))) {
        let now = verdict.session(id);
        assert_eq!(
            [&now["sidebar_title"], &now["workspace"]["path"]],
            [&was["title"], &was["cwd"]]
        );
        assert!(verdict.sent_to_model(id).contains(string(&was["word"])), "{was}");
    }
    for _ in kinds {
        scratch.ok(&["undo"]);
    }
    assert_eq!((scratch.logs() == logs, scratch.registry()), (true, registry));
}
