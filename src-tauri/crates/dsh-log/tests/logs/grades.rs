//! A log's grade is what DSH does with it, also where DSH drops its end or only adds up its counts.

use std::path::Path;

use drydock_testkit::{Scratch, pack};
use dsh_log::Grade::*;
use dsh_log::json::Json;
use dsh_log::{Code, DroppedTail, Encoding, FORMAT, Grade, Reader};
use serde_json::{Value, json};

use crate::corpus::{renamed, sample};
use crate::draft::Draft;
use crate::{drain, open, read, repair, store};

pub fn grade<'a>(open: impl Fn() -> Reader<&'a [u8]>) -> Grade {
    let (findings, tail) = (drain(open()).1, DroppedTail::of(open()).unwrap());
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
    let verdict = scratch.check();
    for (id, log, expected) in cases {
        let theirs = grade_by_dsh(verdict.session(&id), open(&log));
        assert_eq!([grade(|| open(&log)), theirs], [expected; 2], "{id}");
    }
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
    let verdict = scratch.check();
    for (id, log, expected) in logs {
        let theirs = grade_by_dsh(verdict.session(&id), open(&log));
        assert_eq!([grade(|| open(&log)), theirs], [expected; 2], "{id}");
        assert_eq!(read(&repair(&log).0).1, [], "{id}");
    }
}
