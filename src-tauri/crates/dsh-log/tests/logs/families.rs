//! Kinds of damage that need more said about their repair than that DSH accepts it.

use drydock_testkit::{Scratch, frames, needs_dsh, pack};
use dsh_log::Code::*;
use dsh_log::repair::{Mender, Survey};
use dsh_log::{Encoding, Header, Kind, Reader};
use serde_json::{Value, json};

use crate::corpus::{renamed, sample};
use crate::damage::by_another;
use crate::draft::{Draft, call, text};
use crate::{codes, lines, mend, open, prompts, read, repair, salvaged, store, words};

const FORMATS: [u64; 5] = [0, 1, 2, 3, 4];

fn begun(format: u64) -> Draft {
    let mut log = Draft::new("s", format, "/app".as_ref());
    log.begin();
    log
}

/// The data of the last event of a type, after repair.
fn mended(log: &Draft, kind: Kind) -> Value {
    let events = read(&repair(&log.pack()).0).0;
    Value::clone(&events.iter().rfind(|event| event.kind == kind).unwrap().data)
}

#[test]
fn foreign_bytes_cost_nothing_and_frames_behind_them_are_found() {
    for format in FORMATS {
        let log = pack(sample("chat", format));
        let (front, back) = log.split_at(log.len() - frames(&log).last().unwrap().len());
        for (damaged, code) in [
            ([&log[..], b"foreign"].concat(), GarbageTail),
            ([front, b"foreign", back].concat(), CorruptMiddleFrame),
        ] {
            assert_eq!(codes(&damaged), [code]);
            assert_eq!(lines(&read(&repair(&damaged).0).0), lines(&read(&log).0));
        }
    }
}

#[test]
fn a_log_without_its_header_is_read_in_the_format_of_its_name() {
    for format in FORMATS {
        let rows = sample("tools", format);
        let headless = pack(&rows[1..]);
        let open = || Reader::open(&headless[..], Encoding::Zstd, format as u32).unwrap();
        let survey = Survey::of(open(), |_| {}).unwrap();
        assert!(survey.findings.has(CorruptHeader));
        let header = Header::new("s", 1, None);
        let mut mender = Mender::new(Vec::new(), Encoding::Zstd, &header, &survey).unwrap();
        open().for_each(|event| mender.push(event).unwrap());
        let repaired = mender.finish().unwrap().0.finish().unwrap();
        assert_eq!(words(&read(&repaired).0), words(&read(&pack(rows)).0));
    }
}

#[test]
fn two_writers_are_kept_together_or_split() {
    for (format, batch) in FORMATS.into_iter().flat_map(|format| [(format, 99), (format, 5)]) {
        let rows = sample("chat", format);
        let fork = rows.iter().rposition(|row| row["type"] == "turn/start").unwrap() - 1;
        let other: Vec<_> = rows[fork..].iter().map(by_another).collect();
        // The second writer stays one row behind, so that no seq is due to both at once.
        let (lead, first) = rows[fork..].split_at(1);
        let batches = (0..other.len()).step_by(batch).flat_map(|at| {
            [first, &other].map(|rows| &rows[at.min(rows.len())..rows.len().min(at + batch)])
        });
        let log = pack(rows[..fork].iter().chain(lead).chain(batches.flatten()));
        let own = prompts(&pack(&rows));
        let (shared, last) = own.split_at(2);
        let last = [last[0].clone(), format!("{} (B)", last[0])];
        assert_eq!(prompts(&repair(&log).0), [shared, &last].concat());

        let sides = Survey::of(open(&log), |_| {}).unwrap().sides;
        assert_eq!(sides.iter().map(|side| side.prompts).collect::<Vec<_>>(), [1, 1]);
        let whole = [rows.clone(), [&rows[..fork], &other].concat()];
        for (side, whole) in sides.iter().zip(whole) {
            let split = mend(|| open(&log).only(side)).0;
            assert_eq!(words(&read(&split).0), words(&read(&pack(whole)).0), "v{format} {batch}");
        }
    }
}

#[test]
fn repeats_late_rows_and_closers_are_no_second_side() {
    for format in FORMATS {
        let rows = sample("chat", format);
        let turns = (0..rows.len()).filter(|at| rows[*at]["type"] == "turn/start");
        let [_, second, third] = turns.collect::<Vec<_>>()[..] else { panic!() };
        let marker =
            json!({"type": "session/end-seed", "seq": rows[third]["seq"], "time": 1, "data": {}});
        for tangled in [
            [&rows[..], &rows[second..]].concat(),
            [&rows[..second], &rows[third..], &rows[second..third]].concat(),
            [&rows[..third], &[marker], &rows[third..]].concat(),
        ] {
            assert_eq!(Survey::of(open(&pack(tangled)), |_| {}).unwrap().sides, []);
        }
    }
}

#[test]
fn a_result_is_not_given_to_an_earlier_call_of_the_same_id_across_lost_rows() {
    let mut log = begun(3);
    log.reply(json!([call("c1", "bash")]));
    let kept = log.rows.len();
    log.run("c1", "bash", "Lost.");
    log.close();
    log.start_turn("Lost too.");
    log.reply(json!([call("c1", "read")]));
    log.rows.truncate(kept);
    log.run("c1", "read", "Kept.");
    assert_eq!(mended(&log, Kind::ToolCall)["name"], "read");
    assert_eq!(mended(&log, Kind::ToolResult)["turn"], 2);
}

#[test]
fn a_stray_result_does_not_cost_a_waiting_call_its_own() {
    let mut log = begun(3);
    log.reply(json!([call("c2", "bash"), call("c3", "bash")]));
    log.run("c2", "bash", "First.");
    log.next_seq -= 1;
    let mut stray = log.run("c9", "bash", "Stray.").take();
    log.rows.truncate(log.rows.len() - 2);
    stray.as_object_mut().unwrap().remove("sourceEventSeqs");
    log.rows.push(stray);
    log.run("c3", "bash", "Second.");
    assert_eq!(codes(&log.pack()), [OrphanToolResult, UnpairedToolCall]);
    assert_eq!(mended(&log, Kind::ToolResult)["message"]["content"], text("Second."));
    assert_eq!(mended(&log, Kind::UserMessage)["content"], text("Stray."));
}

#[test]
fn a_nameless_call_takes_the_name_in_its_chunks_or_a_placeholder() {
    for (streamed, expected) in [("grep", "grep"), ("", "unknown_tool")] {
        let mut log = begun(0);
        log.chunk(json!({"type": "tool-call-delta", "index": 0, "id": "c2", "name": streamed, "argumentsDelta": "{}"}));
        let first = log.next_seq - 1;
        log.reply(json!([call("c2", "")]))["sourceEventSeqs"] = json!([[first, first + 2]]);
        log.run("c2", "", "Found.");
        assert!(codes(&log.pack()).contains(&EmptyToolName));
        assert_eq!(mended(&log, Kind::ToolCall)["name"], expected);
    }
}

#[test]
fn dsh_continues_a_log_whose_findings_are_harmless() {
    let scratch = Scratch::empty();
    let mut log = Draft::new("s", 3, &scratch.folder("app"));
    log.begin();
    log.reply(json!([call("c2", "")]));
    log.run("c2", "", "Nothing.");
    log.reply(json!([{"type": "reasoning", "text": "Hm."}]));
    log.end_turn(json!({"kind": "aborted", "reason": null}));
    assert_eq!(codes(&log.pack()), [EmptyToolName, ReasoningOnly, NullTurnReason]);
    assert!(codes(&log.pack()).iter().all(|code| code.is_harmless()));
    assert_eq!(codes(&repair(&log.pack()).0), [ReasoningOnly]);
    store(&scratch, log.pack());
    needs_dsh!();
    scratch.check().accepted();
}

#[test]
fn a_misspelt_replacement_still_hides_what_it_covers() {
    let mut log = begun(3);
    let prompt = log.last_seq("user/message");
    let note = log.say(json!({"kind": "acme"}), "In short.");
    note["surfaceOp"] = json!({"op": "replace", "start": prompt, "end": prompt});
    assert!(codes(&log.pack()).contains(&InvalidEnvelope));
    assert!(read(&repair(&log.pack()).0).0.last().unwrap().is_replacement());
}

#[test]
fn a_salvage_has_the_words_of_calls_and_keeps_compacted_text_hidden() {
    let scratch = Scratch::empty();
    for (kind, format) in [("compacted", 3), ("compacted", 4), ("tools", 0)] {
        store(
            &scratch,
            salvaged(&pack(renamed(sample(kind, format), &format!("{kind}-{format}")))),
        );
    }
    needs_dsh!();
    let verdict = scratch.check().accepted();
    for id in ["compacted-3", "compacted-4"] {
        let sent = verdict.sent_to_model(id);
        assert!(sent.contains("Two bowsprit legs are planned") && !sent.contains("Plan the first"));
    }
    let sent = verdict.sent_to_model("tools-0");
    let calls = sample("tools", 0).into_iter().filter(|row| row["type"] == "tool/call");
    let arguments: Vec<_> = calls.map(|call| call["data"]["arguments"].clone()).collect();
    assert!(arguments.len() > 1);
    assert!(arguments.iter().all(|arguments| sent.contains(arguments.as_str().unwrap())));
}
