//! After a repair the model is sent what it would have been, role for role.

use std::path::Path;
use std::sync::LazyLock;

use drydock_testkit::{Scratch, needs_dsh, pack, rows};
use dsh_log::json::Json;
use dsh_log::{Code, SentChanges};
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use regex::Regex;
use serde_json::{Value, json};

use crate::damage::by_another;
use crate::properties::config;
use crate::stories::{Move, Said, Story, moves};
use crate::{codes, read, repair, salvaged, store, values};

/// None of these takes a word from the log, or changes what is hidden.
#[derive(Debug, Clone)]
enum Fault {
    UnknownEvent,
    WrongTurnNumbers,
    NoCallIds,
    NoPromptIds,
    RepeatedRows(Index),
    /// A row that is no message, and no summary.
    LostRecord(Index),
    /// Its summary has the same words.
    LostCheckpoint,
}

fn fault() -> impl Strategy<Value = Fault> {
    prop_oneof![
        1 => Just(Fault::UnknownEvent),
        1 => Just(Fault::WrongTurnNumbers),
        1 => Just(Fault::NoCallIds),
        1 => Just(Fault::NoPromptIds),
        1 => any::<Index>().prop_map(Fault::RepeatedRows),
        4 => any::<Index>().prop_map(Fault::LostRecord),
        1 => Just(Fault::LostCheckpoint),
    ]
}

fn is_checkpoint(row: &Value) -> bool {
    row["type"] == "user/message" && row["data"]["source"].has("compactionId")
}

fn spoil(rows: &mut Vec<Value>, fault: &Fault) {
    let is_message = |row: &Value| row.has("surfaceOp");
    match fault {
        Fault::UnknownEvent => {
            let seq = rows.len() - 1;
            rows.push(json!({"type": "meter/usage", "seq": seq, "time": 1, "data": {}}));
        }
        Fault::WrongTurnNumbers => {
            for turn in rows.iter_mut().filter_map(|row| row.pointer_mut("/data/turn")) {
                *turn = turn.count().map(|number| number * 3).into();
            }
        }
        Fault::NoCallIds => {
            let id = Regex::new(r#""call-[0-9]+""#).unwrap();
            for row in rows {
                *row = id.replace_all(&row.to_string(), r#""""#).parse().unwrap();
            }
        }
        Fault::NoPromptIds => {
            for row in rows.iter_mut().filter(|row| row["type"] == "user/message") {
                row["data"].unset("id");
            }
        }
        Fault::RepeatedRows(from) => rows.extend_from_within(1 + from.index(rows.len() - 1)..),
        Fault::LostRecord(pick) => {
            let is_record = |row: &Value| !is_message(row) && row["type"] != "compaction/summary";
            let places: Vec<_> = (1..rows.len()).filter(|at| is_record(&rows[*at])).collect();
            rows.remove(*pick.get(&places));
        }
        // A row that cites a lost one cannot be placed as surely, so it is the last to replace any.
        Fault::LostCheckpoint => {
            let last = rows.iter().rposition(|row| row["surfaceOp"].is_object());
            if let Some(at) = last.filter(|at| is_checkpoint(&rows[*at])) {
                rows.remove(at);
            }
        }
    }
}

/// The header and the events of `story`. One of v4 is what the reader makes of one of v3.
fn rows_in(format: u64, story: &Story) -> Vec<Value> {
    let mut header = story.log.header.clone();
    header["version"] = format.into();
    let events = match format {
        4 => values(&read(&story.log.pack()).0),
        _ => story.log.rows.clone(),
    };
    [vec![header], events].concat()
}

type Case = (u64, Vec<Move>, Fault);

fn case() -> impl Strategy<Value = Case> {
    (prop::sample::select(vec![0, 2, 3, 4]), moves(), fault())
}

/// The damaged log, and what its model is to be sent.
fn damaged(id: &str, cwd: &Path, (format, moves, fault): &Case) -> (Vec<u8>, Said) {
    let story = Story::new(id, (*format).min(3), cwd, moves);
    let mut rows = rows_in(*format, &story);
    spoil(&mut rows, fault);
    (pack(rows), story.sent())
}

/// The story's words in `messages`, each with the role of its message.
fn said_in(messages: &[Value]) -> Said {
    static WORDS: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"words-[0-9]+\.").unwrap());
    let mut said = Said::new();
    for message in messages {
        let (role, content) = (message["role"].text(), message["content"].to_string());
        let found = WORDS.find_iter(&content);
        said.extend(found.map(|it| (role.replace("tool", "user"), it.as_str().to_owned())));
    }
    said
}

/// What a valid log of v4 has the model be sent.
fn sent_by(log: &[u8]) -> Said {
    let mut in_sight = Vec::<Value>::new();
    for row in rows(log).into_iter().filter(|row| row.has("surfaceOp")) {
        let place = |end: &str| in_sight.iter().position(|it| it["seq"] == row["surfaceOp"][end]);
        match place("startSeq").zip(place("endSeq")) {
            Some((first, last)) => drop(in_sight.splice(first..=last, [row])),
            None => in_sight.push(row),
        }
    }
    let message = |row: &Value| row["data"].get("message").unwrap_or(&row["data"]).clone();
    said_in(&in_sight.iter().map(message).collect::<Vec<_>>())
}

proptest! {
    #![proptest_config(config(100))]

    #[test]
    fn a_repair_and_a_salvage_send_what_would_have_been_sent(case in case()) {
        let (log, expected) = damaged("s", "/app".as_ref(), &case);
        let (repaired, report) = repair(&log);
        prop_assert_eq!(&sent_by(&repaired), &expected);
        if !matches!(case.2, Fault::LostCheckpoint) {
            prop_assert_eq!(report.sent, SentChanges::default());
            prop_assert_eq!(&sent_by(&salvaged(&log)), &expected);
        }
    }
}

#[test]
fn dsh_sends_what_would_have_been_sent() {
    let (scratch, mut runner) = (Scratch::empty(), TestRunner::new(config(12)));
    let mut expected = Vec::new();
    for at in 0..config(12).cases {
        let (id, case) = (format!("case-{at}"), case().new_tree(&mut runner).unwrap().current());
        let (log, said) = damaged(&id, &scratch.folder("app"), &case);
        store(&scratch, repair(&log).0);
        expected.push((id, case, said));
    }
    needs_dsh!();
    let verdict = scratch.check().accepted();
    for (id, case, said) in expected {
        assert_eq!(said_in(verdict.session(&id)["messages"].items()), said, "{case:?}");
    }
}

/// Two turns, of which a compaction then hides all.
fn compacted() -> Story {
    let mut story = Story::new("s", 3, "/app".as_ref(), &[]);
    story.compact_all();
    story
}

#[test]
fn the_report_says_when_the_model_is_sent_something_else() {
    let mut rows = rows_in(4, &compacted());
    spoil(&mut rows, &Fault::LostCheckpoint);
    assert_eq!(repair(&pack(rows)).1.sent, SentChanges { added: 1, dropped: 6, altered: 0 });

    let mut rows = rows_in(4, &Story::new("s", 3, "/app".as_ref(), &[]));
    let prompt = rows.iter_mut().find(|row| row["type"] == "user/message").unwrap();
    prompt["data"]["content"] = json!([{"type": "text", "text": "Look."}, {"type": "card"}]);
    assert_eq!(repair(&pack(rows)).1.sent, SentChanges { added: 0, dropped: 0, altered: 1 });
}

#[test]
fn a_result_whose_call_is_hidden_for_good_is_hidden_too() {
    let mut story = Story::new("s", 3, "/app".as_ref(), &[]);
    let call = story.log.rows.iter().find(|row| row["type"] == "assistant/message").unwrap();
    let seq = call["seq"].count().unwrap();
    story.log.say(json!({"kind": "plugin", "plugin": "notes"}), "A note.");
    story.log.replace(&[seq]);
    let (repaired, report) = repair(&story.log.pack());
    assert_eq!(read(&repaired).1, []);
    assert_eq!(report.sent, SentChanges { added: 0, dropped: 1, altered: 0 });
}

#[test]
fn a_checkpoint_that_differs_from_its_summary_is_a_fault_and_has_the_last_word() {
    let mut story = compacted();
    let summary = &mut story.log.last("compaction/summary")["data"];
    summary["shadowedRange"]["end"] = summary["shadowedRange"]["start"].clone();
    summary["shadowedSeqs"] = json!([summary["shadowedRange"]["start"]]);
    assert_eq!(codes(&story.log.pack()), [Code::StaleReference]);
    let repaired = repair(&story.log.pack()).0;
    assert_eq!((codes(&repaired), sent_by(&repaired)), (Vec::new(), story.sent()));
}

#[test]
fn a_compaction_that_lost_both_its_checkpoint_and_its_end_still_hides() {
    let mut story = compacted();
    story.log.start_turn("Next.");
    for format in [3, 4] {
        let mut rows = rows_in(format, &story);
        rows.retain(|row| !is_checkpoint(row) && row["type"] != "compaction/end");
        assert_eq!(sent_by(&repair(&pack(rows)).0), story.sent());
    }
}

#[test]
fn one_writers_compaction_leaves_the_other_writers_turn_in_sight() {
    let story = compacted();
    let rows = rows_in(4, &story);
    let start_of = |kind: &str| rows.iter().rposition(|row| row["type"] == kind).unwrap();
    let (turn, compaction) = (start_of("turn/start"), start_of("compaction/start"));
    let others = rows[turn..compaction].iter().map(by_another);
    let tangled = rows[..turn].iter().cloned().chain(others).chain(rows[turn..].iter().cloned());
    let sent = sent_by(&repair(&pack(tangled)).0);
    let roles: Vec<_> = sent.iter().map(|(role, _)| role).collect();
    assert_eq!(sent[..1], story.sent());
    assert_eq!(roles, ["user", "user", "assistant"]);
}
