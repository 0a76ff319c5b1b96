use std::fs;

use drydock_testkit::{Scratch, frames};
use serde_json::json;

use crate::{Drydock, items, string};

/// Repairs a sample, has DSH continue it, and undoes the repair.
fn repair_sample(case: &str) {
    let scratch = Scratch::damaged(case);
    let (id, before) = (string(&scratch.expected()["id"]), scratch.logs());
    let is_damaged = scratch.expected()["dsh_before"] != "opens";
    assert_eq!(scratch.row(id)["repairable"], is_damaged);
    assert!(
        scratch.ok(&["show", id]).to_string().contains(string(&scratch.expected()["must_keep"][0]))
    );

    let plan = scratch.ok(&["repair"]);
    assert_eq!(
        (items(&plan["sessions"]).len(), scratch.logs()),
        (usize::from(is_damaged), before.clone())
    );
    scratch.ok(&["repair", "--apply"]);
    let sent = scratch.check().accepted().sent_to_model(id);
    for words in items(&scratch.expected()["must_keep"]) {
        assert!(sent.contains(string(words)), "{words}");
    }
    assert_eq!(scratch.ok(&["repair", "--apply"])["applied"], false);
    if is_damaged {
        scratch.ok(&["undo"]);
    }
    assert_eq!(scratch.logs(), before);
}

macro_rules! samples {
    ($($case:ident)*) => {$(
        #[test]
        fn $case() {
            super::repair_sample(&stringify!($case).replace('_', "-"));
        }
    )*};
}

mod sample {
    samples! {
        corrupt_header corrupt_middle_frame dangling_tool_call invalid_settlement lone_surrogate
        missing_message_id prune_outside_turn retired_plugin_source retry_chain seq_gap single_frame
        torn_tail unknown_plugin_event unparsable_line zero_fill_tail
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
