//! After a repair the model is sent what it would have been, role for role.

use std::path::Path;
use std::sync::LazyLock;

use drydock_testkit::{Scratch, needs_dsh, pack, rows};
use dsh_log::json::Json;
use dsh_log::{Code, SentDifference};
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use regex::Regex;
use serde_json::{Value, json};

use crate::damage::by_another;
use crate::properties::config;
use crate::stories::{Abandoned, Move, Said, Story, moves};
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
    /// A row and the next.
    SwappedRows(Index),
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
        3 => any::<Index>().prop_map(Fault::SwappedRows),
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
        Fault::SwappedRows(pick) => {
            let at = 1 + pick.index(rows.len() - 2);
            rows.swap(at, at + 1);
        }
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
            prop_assert_eq!(report.sent, SentDifference::default());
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
    assert_eq!(repair(&pack(rows)).1.sent, SentDifference { added: 1, dropped: 6, altered: 0 });

    let mut rows = rows_in(4, &Story::new("s", 3, "/app".as_ref(), &[]));
    let prompt = rows.iter_mut().find(|row| row["type"] == "user/message").unwrap();
    prompt["data"]["content"] = json!([{"type": "text", "text": "Look."}, {"type": "card"}]);
    assert_eq!(repair(&pack(rows)).1.sent, SentDifference { added: 0, dropped: 0, altered: 1 });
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
    assert_eq!(report.sent, SentDifference { added: 0, dropped: 1, altered: 0 });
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

#[test]
fn no_two_swapped_rows_apply_an_abandoned_compaction_or_count_as_lost() {
    for format in [0, 3, 4] {
        let mut story = Story::new("s", format.min(3), "/app".as_ref(), &[]);
        story.abandon_compacting_all(Abandoned::PlainEnd);
        story.add_turn();
        let rows = rows_in(format, &story);
        for (at, distance) in (1..rows.len() - 3).flat_map(|at| [(at, 1), (at, 3)]) {
            let mut rows = rows.clone();
            rows.swap(at, at + distance);
            let (repaired, report) = repair(&pack(rows));
            assert_eq!(sent_by(&repaired), story.sent(), "v{format}, row {at}");
            assert_eq!(report.turns_with_loss.len(), 0, "v{format}, row {at}");
        }
    }
}

#[test]
fn a_tools_compaction_that_may_have_had_no_checkpoint_hides_nothing() {
    let mut story = Story::new("s", 3, "/app".as_ref(), &[]);
    story.log.start_turn("Compress.");
    story.log.reply(json!([crate::draft::call("c", "compress")]));
    story.abandon_compacting_all(Abandoned::PlainEnd);
    story.log.last("compaction/end")["seq"] = story.log.next_seq.into();
    assert_eq!(sent_by(&repair(&story.log.pack()).0), story.sent());
}

/// Repair and salvage send what `story` does, though the rows `lost` are gone.
#[track_caller]
fn assert_sent_without(story: &Story, format: u64, lost: &[u64]) -> SentDifference {
    let mut rows = rows_in(format, story);
    rows.retain(|row| !lost.iter().any(|seq| row["seq"] == *seq));
    let log = pack(rows);
    let (repaired, report) = repair(&log);
    assert_eq!(sent_by(&repaired), story.sent(), "v{format} without {lost:?}");
    assert_eq!(sent_by(&salvaged(&log)), story.sent(), "v{format} without {lost:?}");
    report.sent
}

#[test]
fn an_edit_of_a_lost_reply_takes_its_place() {
    for format in [0, 2, 3, 4] {
        let mut story = Story::new("s", format.min(3), "/app".as_ref(), &[]);
        let draft = story.edit_first_answer();
        story.add_turn();
        assert_sent_without(&story, format, &[draft]);
        // In v0 the first of these is the last chunk, and the draft is rebuilt from the others.
        let first = if format == 0 { draft - 1 } else { draft };
        assert_sent_without(&story, format, &Vec::from_iter(first..draft + 3));
    }
}

#[test]
fn a_second_edit_takes_the_place_of_the_draft_when_the_first_is_lost() {
    for format in [0, 2, 3, 4] {
        let mut story = Story::new("s", format.min(3), "/app".as_ref(), &[]);
        let draft = story.edit_first_answer();
        story.add_turn();
        let first_edit = story.edit_first_answer();
        let changes = assert_sent_without(&story, format, &[first_edit]);
        assert_eq!(changes, SentDifference { added: 0, dropped: 1, altered: 0 });
        assert_sent_without(&story, format, &[draft, first_edit]);

        let second_edit = story.edit_first_answer();
        assert_sent_without(&story, format, &[second_edit]);
    }
}

#[test]
fn an_edit_of_a_lost_edit_that_names_the_latest_step_hides_only_the_reply_with_its_id() {
    for (format, keeps_id) in [(0, true), (0, false), (4, true), (4, false)] {
        let mut story = Story::new("s", format.min(3), "/app".as_ref(), &[]);
        let (unedited, draft) = (story.sent(), story.edit_first_answer());
        let first_edit = story.edit_first_answer();
        let draft = story.log.rows.iter().find(|row| row["seq"] == draft).unwrap().clone();
        let edit = &mut story.log.last("assistant/message")["data"];
        (edit["turn"], edit["step"]) = (2.into(), 1.into());
        if keeps_id {
            edit["message"]["id"] = draft["data"]["message"]["id"].clone();
            assert_sent_without(&story, format, &[first_edit]);
            continue;
        }
        let mut rows = rows_in(format, &story);
        rows.retain(|row| row["seq"] != first_edit);
        let edited = story.sent().swap_remove(3);
        assert_eq!(sent_by(&repair(&pack(rows)).0), [unedited, vec![edited]].concat());
    }
}

#[test]
fn a_compaction_hides_a_reply_that_is_rebuilt_from_its_chunks() {
    let mut story = Story::new("s", 0, "/app".as_ref(), &[]);
    let reply = story.log.last_seq("assistant/message");
    story.compact_all();
    assert_sent_without(&story, 0, &[reply - 1, reply]);
}

#[test]
fn rows_go_back_in_order_past_a_damaged_frame_and_only_its_own_turn_is_unverified() {
    for format in [0, 2, 3, 4] {
        let mut story = Story::new("s", format.min(3), "/app".as_ref(), &[]);
        story.add_turn();
        story.add_turn();
        let rows = rows_in(format, &story);
        let starts: Vec<_> =
            (0..rows.len()).filter(|at| rows[*at]["type"] == "turn/start").collect();
        let [.., late, damaged, last] = starts[..] else { panic!() };
        // The damaged turn comes early, or is the one that the last turn waits for.
        for is_early in [true, false] {
            let mut spoiled: Vec<_> = rows[damaged..last].iter().map(|row| pack([row])).collect();
            spoiled.iter_mut().for_each(|frame| *frame.last_mut().unwrap() ^= 1);
            let [start, late, end] = [&rows[..late], &rows[late..damaged], &rows[last..]].map(pack);
            let log = if is_early {
                [start, spoiled.concat(), late, end]
            } else {
                [start, late, end, spoiled.concat()]
            };
            let (repaired, report) = repair(&log.concat());
            assert_eq!(sent_by(&repaired), story.sent(), "v{format}");
            let unverified = Vec::from_iter(report.turns_unverified);
            assert_eq!(unverified, [starts.len() as u64 - 1], "v{format}, {is_early}");
        }
    }
}
