//! A log's grade is what DSH does with it, also where DSH drops its end or only adds up its counts.

use std::path::Path;

use drydock_testkit::{Scratch, frames, needs_dsh, pack};
use dsh_log::Grade::*;
use dsh_log::json::Json;
use dsh_log::{Code, DroppedTail, Encoding, FORMAT, Grade, Reader};
use serde_json::{Value, json};

use crate::corpus::{renamed, sample};
use crate::draft::Draft;
use crate::{drain, open, read, repair, store};

pub fn grade<'a>(open: impl Fn() -> Reader<&'a [u8]>) -> Grade {
    let findings = drain(open()).1;
    let tail = DroppedTail::of(open(), &findings).unwrap();
    let grades = match &tail {
        Some(tail) => findings.iter().chain(&tail.findings).map(|it| tail.grade(it.code)).max(),
        None => findings.iter().map(|finding| finding.code.grade()).max(),
    };
    grades.unwrap_or(Harmless)
}

/// `verdict` is the judge's row for the log that `reader` reads.
pub fn grade_by_dsh(verdict: &Value, reader: Reader<&[u8]>) -> Grade {
    let (events, findings) = drain(reader);
    let bad_lines = findings.iter().filter(|finding| finding.code == Code::UnparsableLine).count();
    if verdict["opens"] != true || verdict["listed"] != true || verdict["errors"].has("web") {
        WillNotOpen
    } else if verdict["ok"] != true {
        CannotContinue
    } else if verdict["events"].count() < Some((events.len() + bad_lines) as u64) {
        OpensInPart
    } else {
        Harmless
    }
}

type Edit = fn(&mut Draft);

/// Each is made to a log whose second turn is still open.
#[rustfmt::skip]
const ENDINGS: &[(Grade, Edit)] = &[
    (Harmless, |log| log.rows.extend_from_within(log.rows.len() - 2..)),
    (OpensInPart, |log| log.rows.insert(log.rows.len() - 1, log.rows[0].clone())),
    (OpensInPart, |log| log.rows.insert(log.rows.len() - 1, json!("no event"))),
    (OpensInPart, |log| log.last("request/header")["seq"] = 900.into()),
    (WillNotOpen, |log| { log.rows.push(log.rows[0].clone()); log.close() }),
    (WillNotOpen, |log| { let end = log.last("turn/end").clone(); log.rows.push(end) }),
];

fn with_open_turn(id: &str, format: u64, folder: &Path) -> Draft {
    let mut log = Draft::new(id, format, folder);
    log.begin();
    log.close();
    log.start_turn("And now?");
    log
}

#[test]
fn an_old_log_with_a_bad_row_in_its_last_turn_opens_without_its_end() {
    let scratch = Scratch::empty();
    let mut cases = Vec::new();
    for format in 0..4 {
        for (at, (expected, edit)) in ENDINGS.iter().enumerate() {
            let id = format!("v{format}-{at}");
            let mut log = with_open_turn(&id, format, &scratch.folder("project"));
            edit(&mut log);
            store(&scratch, log.pack());
            cases.push((id, log.pack(), *expected));
        }
    }
    needs_dsh!();
    assert_grades(&scratch, &cases);
}

#[test]
fn a_current_log_loses_its_end_only_if_it_is_not_compressed() {
    let rows = sample("chat", 4);
    let lines: Vec<_> = rows.iter().map(Value::to_string).collect();
    let text = lines.join("\n");
    let raw =
        |text: String| grade(|| Reader::open(text.as_bytes(), Encoding::Raw, FORMAT).unwrap());
    assert_eq!(raw(format!("{text}\n\n{}\n", lines[1])), Harmless);
    assert_eq!(raw(format!("{text}\n{{\"type\n")), OpensInPart);
    assert_eq!(raw(text.clone()), OpensInPart);
    assert_eq!(raw(text.replacen('\n', "\n\n", 1) + "\n"), WillNotOpen);
    let packed = pack(rows.iter().chain([&rows[1]]));
    assert_eq!(grade(|| open(&packed)), WillNotOpen);
}

#[test]
fn a_bad_token_count_matters_only_if_it_spoils_a_total() {
    let scratch = Scratch::empty();
    let usage = |input: Value| json!({"inputTokens": input, "outputTokens": 1});
    // The usages of the first reply and of the last.
    let cases = [
        (usage(json!(-1)), usage(json!(5)), Harmless),
        (usage(json!(null)), usage(json!(true)), Harmless),
        (usage(json!("")), usage(json!(5)), Harmless),
        (usage(json!(-900_000)), usage(json!(5)), WillNotOpen),
        (usage(json!(5)), usage(json!(-1)), WillNotOpen),
        (usage(json!(5)), usage(json!("")), WillNotOpen),
        (usage(json!(0.5)), usage(json!(5)), WillNotOpen),
        (usage(json!("x")), usage(json!(5)), WillNotOpen),
    ];
    let mut logs = Vec::new();
    for (at, (first, last, expected)) in cases.into_iter().enumerate() {
        let id = format!("usage-{at}");
        let mut rows = renamed(sample("tools", 4), &id);
        let mut replies = rows.iter_mut().filter(|row| row["type"] == "assistant/message");
        replies.next().unwrap()["data"]["usage"] = first;
        replies.next_back().unwrap()["data"]["usage"] = last;
        store(&scratch, pack(&rows));
        logs.push((id, pack(&rows), expected));
    }
    needs_dsh!();
    assert_grades(&scratch, &logs);
    for (id, log, _) in logs {
        assert_eq!(read(&repair(&log).0).1, [], "{id}");
    }
}

#[test]
fn a_frame_whose_length_runs_past_the_end_costs_the_rest_of_the_log() {
    let scratch = Scratch::empty();
    // Where in a frame bytes are overwritten, and with what. The last has a reserved flag set.
    let faults: [(usize, &[u8], Grade); 3] = [
        (0, &[0; 4], WillNotOpen),
        (4, &[0x04, 0x48, 0xF8, 0xFF, 0xFF], OpensInPart),
        (4, &[0x0C, 0x48, 0xF8, 0xFF, 0xFF], WillNotOpen),
    ];
    let mut cases = Vec::new();
    for format in [3, 4] {
        for (at, (kept, bytes, expected)) in faults.iter().enumerate() {
            let id = format!("v{format}-{at}");
            let rows = renamed(sample("chat", format), &id);
            let second_turn = rows.iter().position(|row| row["data"]["turn"] == 2).unwrap();
            let mut log = pack(&rows);
            let start = frames(&log)[..second_turn].concat().len() + kept;
            log[start..][..bytes.len()].copy_from_slice(bytes);
            store(&scratch, log.clone());
            cases.push((id, log, *expected));
        }
    }
    needs_dsh!();
    assert_grades(&scratch, &cases);
}

#[test]
fn a_time_or_a_text_of_the_wrong_type_is_graded_by_what_javascript_makes_of_it() {
    let scratch = Scratch::empty();
    let edits = [
        ("assistant/message", "/data/stream/1/time0", json!([]), Harmless),
        ("assistant/message", "/data/stream/1/time0", json!(true), Harmless),
        ("assistant/message", "/data/stream/1/time0", json!("7"), Harmless),
        ("assistant/message", "/data/stream/1/time0", json!({}), WillNotOpen),
        ("assistant/message", "/data/message/content/0/text", json!([]), Harmless),
        ("user/message", "/data/content/0/text", json!(["a"]), CannotContinue),
        ("assistant/message", "/data/message/content/0/text", json!(0), WillNotOpen),
    ];
    let mut cases = Vec::new();
    for (at, (kind, pointer, value, expected)) in edits.into_iter().enumerate() {
        let id = format!("edit-{at}");
        let mut rows = renamed(sample("tools", 4), &id);
        let row = rows.iter_mut().rfind(|row| row["type"] == kind).unwrap();
        *row.pointer_mut(pointer).unwrap() = value;
        store(&scratch, pack(&rows));
        cases.push((id, pack(&rows), expected));
    }
    needs_dsh!();
    assert_grades(&scratch, &cases);
}

/// Asserts that Drydock and DSH both give each stored log its expected grade.
#[track_caller]
fn assert_grades(scratch: &Scratch, cases: &[(String, Vec<u8>, Grade)]) {
    let verdict = scratch.check();
    let mut disputed = Vec::new();
    for (id, log, expected) in cases {
        let grades = [grade(|| open(log)), grade_by_dsh(verdict.session(id), open(log))];
        if grades != [*expected; 2] {
            disputed.push(format!("{id}: {grades:?} {}", verdict.session(id)["errors"]));
        }
    }
    assert_eq!(disputed, [""; 0]);
}

#[test]
fn an_unknown_block_stops_the_upgrade_of_a_log_before_v3() {
    let scratch = Scratch::empty();
    let cases =
        [(0, WillNotOpen), (2, WillNotOpen), (3, CannotContinue)].map(|(format, expected)| {
            let id = format!("v{format}");
            let mut log = with_open_turn(&id, format, &scratch.folder("project"));
            log.last("user/message")["data"]["content"] = json!([{"type": "card"}]);
            store(&scratch, log.pack());
            (id, log.pack(), expected)
        });
    needs_dsh!();
    assert_grades(&scratch, &cases);
}
