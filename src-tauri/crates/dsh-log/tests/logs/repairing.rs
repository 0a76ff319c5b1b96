use drydock_testkit::{Scratch, needs_dsh, pack, rows};
use dsh_log::Kind;
use serde_json::{Value, json};

use crate::{corpus, is_subsequence, lines, prompts, read, real_logs, repair, words};

fn rows_of(kind: &str) -> Vec<Value> {
    corpus::sample(kind, 4)
}

#[test]
fn a_healthy_log_comes_out_unchanged() {
    for log in real_logs() {
        let (repaired, report) = repair(&log);
        assert_eq!(lines(&read(&repaired).0), lines(&read(&log).0));
        assert!(report.changes.is_empty(), "{report:?}");
        assert_eq!(report.messages_after, report.messages_before);
    }
}

#[test]
fn losing_any_run_of_rows_keeps_every_other_message_in_order() {
    for kind in ["tools", "compacted", "fork"] {
        let rows = rows_of(kind);
        for (start, length) in
            (1..rows.len()).flat_map(|start| [1, 3, 8].map(|length| (start, length)))
        {
            let mut left = rows.clone();
            left.drain(start..rows.len().min(start + length));
            let damaged = pack(left);
            let repaired = repair(&damaged).0;
            let (events, findings) = read(&repaired);
            assert_eq!(findings, [], "{kind} {start}+{length}");
            assert!(
                is_subsequence(&words(&read(&damaged).0), &words(&events)),
                "{kind} {start}+{length}"
            );
            assert_eq!(
                lines(&read(&repair(&repaired).0).0),
                lines(&events),
                "{kind} {start}+{length}"
            );
        }
    }
}

#[test]
fn a_lost_prompt_is_restored_from_the_inbox() {
    let rows = rows_of("chat");
    let all = prompts(&pack(&rows));
    let is_prompt =
        |row: &&Value| row["type"] == "user/message" && row["data"]["source"]["kind"] == "user";
    for prompt in rows.iter().filter(is_prompt).map(|row| row["seq"].as_u64().unwrap() as usize + 1)
    {
        let turn_start =
            rows[..prompt].iter().rposition(|row| row["type"] == "turn/start").unwrap();
        for lost in [prompt..prompt + 1, turn_start..prompt + 1] {
            let mut left = rows.clone();
            left.drain(lost.clone());
            let (repaired, report) = repair(&pack(left));
            assert_eq!(prompts(&repaired), all, "{lost:?}");
            assert_eq!(report.messages_after, report.messages_before + 1);
        }
    }
}

#[test]
fn a_withdrawn_prompt_stays_withdrawn() {
    let mut rows = rows_of("renamed");
    let prompt = json!({"id": "w", "role": "user", "source": {"kind": "user"}, "content": [{"type": "text", "text": "Oops"}]});
    let splice =
        |seq, data| json!({"type": "agent/inbox/spliced", "seq": seq, "time": 1, "data": data});
    let seq = rows.len() - 1;
    rows.push(splice(seq, json!({"target": "next-turn", "start": 0, "inserted": [prompt]})));
    rows.push(splice(seq + 5, json!({"target": "next-turn", "start": 0, "removedCount": 1, "inserted": [], "outcome": "canceled"})));
    assert_eq!(prompts(&repair(&pack(rows)).0), ["Which paint suits a gunwale?"]);
}

#[test]
fn compacted_text_stays_hidden_whichever_row_is_lost() {
    let scratch = Scratch::generated();
    let rows = rows(&scratch.log(scratch.id("compacted")));
    let judged = Scratch::empty();
    let is_involved = |row: &Value| {
        ["compaction/", "user/", "assistant/"]
            .iter()
            .any(|kind| row["type"].as_str().unwrap().starts_with(kind))
    };
    let last = rows.iter().position(|row| row["type"] == "compaction/end").unwrap();
    for lost in (1..=last).filter(|at| is_involved(&rows[*at])) {
        let mut left = rows.clone();
        left.remove(lost);
        left[0]["id"] = format!("lost-{lost}").into();
        judged.add_log(&left[0], repair(&pack(&left)).0);
    }
    needs_dsh!();
    let verdict = judged.check().accepted();
    assert!(verdict.sessions().len() >= 9);
    for session in verdict.sessions() {
        let sent = verdict.sent_to_model(session["id"].as_str().unwrap());
        assert!(sent.contains("Two bowsprit legs are planned"), "{}", session["id"]);
        assert!(
            ["Plan the first", "Leave on the ebb", "Plan the second"]
                .iter()
                .all(|hidden| !sent.contains(hidden)),
            "{}",
            session["id"]
        );
    }
}

#[test]
fn a_batch_written_twice_is_kept_once() {
    let rows = rows_of("tools");
    let twice = [&rows[..20], &rows[12..]].concat();
    assert_eq!(lines(&read(&repair(&pack(twice)).0).0), lines(&read(&pack(rows)).0));
}

#[test]
fn closers_that_a_second_writer_made_up_are_dropped() {
    let rows = rows_of("tools");
    let at = rows.iter().position(|row| row["type"] == "assistant/message").unwrap();
    let row = |offset: usize, kind, data| json!({"type": kind, "seq": at - 1 + offset, "time": 1, "data": data});
    let closers = [
        row(0, "step/end", json!({"turn": 1, "step": 1})),
        row(1, "turn/end", json!({"turn": 1, "reason": {"kind": "interrupted"}})),
        row(2, "session/end-seed", json!({})),
    ];
    for written_at in [at, at + 1, at + 4] {
        let tangled = [&rows[..written_at], &closers, &rows[written_at..]].concat();
        assert_eq!(
            lines(&read(&repair(&pack(tangled)).0).0),
            lines(&read(&pack(&rows)).0),
            "{written_at}"
        );
    }
}

#[test]
fn the_turns_of_two_writers_are_both_kept() {
    let rows = rows_of("chat");
    let second_turn = rows.iter().rposition(|row| row["type"] == "turn/start").unwrap() - 1;
    let other = rows[second_turn..].iter().map(|row| {
        let mut row: Value =
            row.to_string().replace("Thanks, that is all.", "One more thing.").parse().unwrap();
        row["time"] = (row["time"].as_i64().unwrap() + 60_000).into();
        row
    });
    let repaired = repair(&pack(rows.iter().cloned().chain(other))).0;
    assert_eq!(prompts(&repaired)[2..], ["Thanks, that is all.", "One more thing."]);
    assert_eq!(read(&repaired).0.iter().filter(|event| event.kind == Kind::TurnStart).count(), 4);
}

#[test]
fn an_offload_that_lost_one_image_still_withholds_the_other() {
    let mut rows = rows_of("image");
    let prompt = rows.iter().find(|row| row["type"] == "user/message").unwrap()["seq"].clone();
    let lost = rows.len() - 1;
    let targets = [prompt, lost.into()].map(|seq| json!({"seq": seq, "imageIndexes": [0]}));
    rows.push(
        json!({"type": "image/offload", "seq": lost + 1, "time": 1, "data": {"targets": targets}}),
    );
    let events = read(&repair(&pack(rows)).0).0;
    let offload = events.iter().find(|event| event.kind == Kind::ImageOffload).unwrap();
    assert_eq!(offload.data["targets"], json!([targets[0]]));
}

#[test]
fn a_last_line_that_cannot_be_read_is_reported_as_lost() {
    let rows = rows_of("chat").into_iter().map(|row| row.to_string());
    let (_, report) = repair(&pack(rows.chain([r#"{"type":"user/message",}"#.to_owned()])));
    assert_eq!(Vec::from_iter(report.turns_with_loss), [3]);
}
