//! Damage near what a newer DSH writes. The command's tests take each record through each rewrite.

use drydock_testkit::{frames, pack};
use dsh_log::newer::Traces;
use dsh_log::{Event, FORMAT, Kind};
use serde_json::{Value, json};

use crate::corpus::sample;
use crate::{open, read, repair};

fn add(rows: &mut Vec<Value>, kind: &str, data: Value) {
    rows.push(json!({"type": kind, "seq": rows.len() - 1, "time": 1, "data": data}));
}

fn traces(log: &[u8]) -> Traces {
    let mut reader = open(log);
    let mut traces = Traces::new(reader.header(), FORMAT);
    reader.by_ref().for_each(|event| traces.note(&event));
    let ending = reader.finish().unwrap();
    traces.finish(&ending.damaged_frames, &ending.findings);
    traces
}

#[test]
fn a_retry_follows_its_turn_and_is_neither_sent_again_nor_made_a_prompt() {
    let mut rows = sample("chat", 4);
    let turns = rows.iter().filter(|row| row["type"] == "turn/start").count();
    let retry = json!({"id": "r", "role": "user", "source": {"kind": "retry"}, "content": []});
    add(
        &mut rows,
        "agent/inbox/spliced",
        json!({"target": "next-turn", "start": 0, "inserted": [retry]}),
    );
    add(&mut rows, "turn/start", json!({"turn": 40}));
    add(&mut rows, "the row that took it from the inbox", json!({}));
    add(&mut rows, "step/start", json!({"turn": 40, "step": 1}));
    add(
        &mut rows,
        "agent/retry",
        json!({"turn": 40, "step": 1, "inputId": "r", "source": {"kind": "retry"}}),
    );
    rows.remove(rows.len() - 3);

    let (events, findings) = read(&repair(&pack(&rows)).0);
    assert_eq!(findings, []);
    let last = |kind: Kind| &events.iter().rfind(|event| event.kind == kind).unwrap().data;
    assert_eq!(last(Kind::AgentRetry)["turn"], turns + 1);
    assert_eq!(last(Kind::InboxSpliced)["removedCount"], 1);
    assert!(!events.iter().any(|event| event.message()["id"] == "r"));
}

#[test]
fn a_type_from_a_frame_that_failed_its_checksum_is_damage_and_not_unknown() {
    let mut rows = sample("chat", 4);
    add(&mut rows, "plan/mude", json!({}));
    add(&mut rows, "plan/mode", json!({"active": true}));
    let mut log = pack(&rows);
    assert_eq!(traces(&log).unknown().count(), 1);
    let checksum = log.len() - frames(&log).last().unwrap().len() - 1;
    log[checksum] ^= 1;
    assert_eq!(traces(&log).unknown().count(), 0);
}

#[test]
fn a_repair_makes_nothing_that_only_a_newer_dsh_opens() {
    let mut fork = sample("fork", 4);
    fork[0]["isSeeded"] = false.into();
    fork[0].as_object_mut().unwrap().remove("parentSession");
    let mut old = sample("chat", 3);
    add(&mut old, "team/mode", json!({"enabled": true}));
    for rows in [fork, old] {
        assert!(!traces(&repair(&pack(&rows)).0).needs_newer_dsh());
    }
}

#[test]
fn a_position_whose_row_is_gone_moves_to_the_nearest_row_before() {
    let through = |old: u64| {
        let source = json!({"kind": "action-cards", "through": old});
        let mut notice =
            Event { seq: 90, ..Event::new(Kind::UserMessage, 1, json!({"source": source})) };
        notice.rebind(9, |seq| (seq % 10 == 0).then_some(seq / 10));
        notice.data["source"]["through"].clone()
    };
    assert_eq!([30, 39, 90].map(through), [3, 3, 9]);
}
