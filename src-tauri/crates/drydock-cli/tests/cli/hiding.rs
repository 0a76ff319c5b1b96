//! Hiding messages from the model, branching and rewinding.

use std::fs;

use drydock_testkit::{Scratch, more_turns, needs_dsh, pack, rows};
use serde_json::{Value, json};

use crate::link::{at_once, linked, open};
use crate::{Drydock, HEIGHTS, add_turn, column, has_note, items, sample, string, text};

pub fn messages(scratch: &Scratch, id: &str) -> Vec<Value> {
    items(&scratch.ok(&["show", id])["messages"]).to_vec()
}

/// The id of the first message that holds `words`.
fn message_with(scratch: &Scratch, id: &str, words: &str) -> String {
    let found = messages(scratch, id).into_iter().find(|it| string(&it["text"]).contains(words));
    string(&found.unwrap()["id"]).to_owned()
}

fn add_event(scratch: &Scratch, id: &str, kind: &str, data: Value) {
    let log = scratch.log(id);
    let event = json!({"type": kind, "seq": rows(&log).len() - 1, "time": 1, "data": data});
    fs::write(scratch.log_path(id), [log, pack([event])].concat()).unwrap();
}

#[test]
fn hiding_appends_and_undo_takes_it_back() {
    let scratch = sample();
    add_turn(&scratch, HEIGHTS, "The capstan is stuck");
    let (log, row) = (scratch.log(HEIGHTS), scratch.row(HEIGHTS));
    let message = message_with(&scratch, HEIGHTS, "capstan");
    let context = &scratch.ok(&["hide", HEIGHTS, &message])["sessions"][0]["context"];
    assert_eq!(json!([context["hidden"], context["turns"]]), json!([1, [4, 4]]));
    assert!(scratch.log(HEIGHTS).starts_with(&log));
    assert_eq!(scratch.row(HEIGHTS)["updatedAt"], row["updatedAt"]);
    let hidden: Vec<_> =
        messages(&scratch, HEIGHTS).into_iter().filter(|it| it["hidden"] == true).collect();
    assert_eq!(column(&json!(hidden), "text"), ["The capstan is stuck"]);
    assert_eq!(column(&scratch.ok(&["search", "capstan"])["hits"], "sessionId"), [HEIGHTS]);
    assert_eq!(scratch.ok(&["hide", HEIGHTS, &message])["applied"], false);
    scratch.refused(&["hide", HEIGHTS, &message, "--shorten"], "nothing-to-shorten");
    let page = scratch.folder("out").join("page.txt");
    scratch.ok(&["export", HEIGHTS, "--format", "text", "-o", text(&page)]);
    let marked = "[The next message is hidden from the model.]\n\n[User]\nThe capstan";
    assert!(fs::read_to_string(page).unwrap().contains(marked));
    scratch.ok(&["undo"]);
    assert!(scratch.log(HEIGHTS) == log);
}

#[test]
fn hiding_the_start_of_a_very_long_session_appends_too() {
    let scratch = sample();
    let mut log = scratch.log(HEIGHTS);
    log.extend(more_turns(rows(&log).len() - 1, 3, 9000, |turn| format!("Sounding {turn}")));
    fs::write(scratch.log_path(HEIGHTS), &log).unwrap();
    scratch.ok(&["hide", HEIGHTS, "--turns", "1-5"]);
    assert!(scratch.log(HEIGHTS).starts_with(&log));
    assert_eq!(scratch.ok(&["doctor", HEIGHTS])["findings"], json!([]));
}

#[test]
fn what_cannot_be_hidden_or_shown_is_refused_by_name() {
    let scratch = Scratch::generated();
    let (id, compacted, before) = (scratch.id("chat"), scratch.id("compacted"), scratch.logs());
    let first_with = |id, role: &str| {
        string(&messages(&scratch, id).iter().find(|it| it["role"] == role).unwrap()["id"])
            .to_owned()
    };
    scratch.refused(&["hide", id, &first_with(id, "context")], "message-must-stay");
    scratch.refused(&["hide", compacted, &first_with(compacted, "user")], "message-not-sent");
    scratch.refused(&["hide", compacted, "--turns", "1"], "turns-not-sent");
    for message in ["0.0", "9999.0", "twelve", &format!("sha256:{}", "0".repeat(64))] {
        scratch.refused(&["hide", id, message], "no-message");
    }
    scratch.refused(&["hide", id, &first_with(id, "user"), "--shorten"], "nothing-to-shorten");
    scratch.refused(&["hide", id, "--turns", "2", "--shorten"], "nothing-to-shorten");
    scratch.refused(&["hide", id, "--turns", "2-99"], "no-turn");
    scratch.refused(&["branch", id, "--at-turn", "0"], "no-turn");
    scratch.refused(&["rewind", id, "--to-turn", "99", "--apply"], "no-turn");
    scratch.refused(&["branch", scratch.id("subagent"), "--at-turn", "1"], "is-subagent");
    assert!(scratch.logs() == before);
}

#[test]
fn an_image_and_the_middle_of_a_long_message_are_kept_from_the_model_and_come_back() {
    let scratch = Scratch::generated();
    let (image, long) = (scratch.id("image"), scratch.id("chat"));
    let filler = "潮汐 and tide ".repeat(2000);
    add_turn(&scratch, long, &format!("forepeak {filler} amidships {filler} lazarette"));
    let picture = messages(&scratch, image)
        .iter()
        .find_map(|it| it["images"][0]["id"].as_str().map(str::to_owned))
        .unwrap();
    let report = scratch.ok(&["context", long]);
    let heaviest = string(&report["heaviest"][0]["id"]);
    assert_eq!(heaviest, message_with(&scratch, long, "amidships"));

    scratch.ok(&["hide", image, &picture]);
    let change = &scratch.ok(&["hide", long, heaviest, "--shorten"])["sessions"][0]["context"];
    assert_eq!(change["tokensBefore"], report["tokens"]);
    assert_eq!(change["tokensAfter"], scratch.ok(&["context", long])["tokens"]);
    assert!(
        change["tokensBefore"].as_u64().unwrap() > change["tokensAfter"].as_u64().unwrap() + 7000
    );
    assert!(messages(&scratch, image).iter().any(|it| it["images"][0]["hidden"] == true));
    assert_eq!(scratch.ok(&["doctor"])["findings"], json!([]));
    needs_dsh!();
    let sent = || {
        let verdict = scratch.check_only(&[image, long]).accepted();
        let all = verdict.sent_to_model(image) + &verdict.sent_to_model(long);
        ["\nimage\n", "forepeak", "amidships", "lazarette"].map(|words| all.contains(words))
    };
    assert_eq!(sent(), [false, true, false, true]);
    scratch.ok(&["unhide", image, &picture]);
    scratch.ok(&["hide", image, &picture]);
    assert_eq!(scratch.ok(&["context", image])["hidden"], 1);
    scratch.ok(&["unhide", image, "--turns", "1-"]);
    scratch.ok(&["hide", long, heaviest]);
    assert_eq!(sent(), [true, false, false, false]);
}

#[test]
fn going_back_keeps_later_settings_and_sends_no_queued_prompt() {
    let scratch = Scratch::generated();
    let (id, new) = (scratch.id("chat"), scratch.folder("new"));
    let turn = scratch.row(id)["turns"].as_u64().unwrap() + 1;
    let prompt = json!({"id": "q", "role": "user", "source": {"kind": "user"}, "content": [{"type": "text", "text": "Scuttle the ship"}]});
    add_event(&scratch, id, "turn/start", json!({"turn": turn}));
    add_event(
        &scratch,
        id,
        "agent/inbox/spliced",
        json!({"target": "next-turn", "start": 0, "inserted": [prompt]}),
    );
    add_event(&scratch, id, "turn/end", json!({"turn": turn, "reason": {"kind": "completed"}}));
    add_turn(&scratch, id, "The capstan is stuck");
    add_event(&scratch, id, "sandbox/mode", json!({"mode": "read-only"}));
    scratch.ok(&["rename", id, "Twelfths"]);
    scratch.ok(&["move", id, "--to", text(&new), "--apply"]);
    scratch.ok(&["backup"]);
    let (turn, whole) = (turn.to_string(), scratch.log(id));

    let branches =
        [(); 2].map(|()| scratch.ok(&["branch", id, "--at-turn", &turn])["sessionId"].clone());
    let branch = string(&branches[0]);
    assert_eq!(scratch.row(string(&branches[1]))["title"], "Twelfths (2)");
    assert_eq!(scratch.ok(&["rewind", id, "--to-turn", &turn])["applied"], false);
    assert!(scratch.log(id) == whole);
    assert!(has_note(
        &scratch.ok(&["rewind", id, "--to-turn", &turn, "--apply"]),
        "turns-kept-as-version"
    ));
    assert_eq!(scratch.ok(&["doctor"])["offers"], json!([]));

    add_turn(&scratch, id, "Another way");
    let version = scratch.ok(&["versions", id])["versions"][0]["id"].clone();
    let copy =
        scratch.ok(&["versions", "restore", id, string(&version)])["restored"][0]["id"].clone();
    assert!(copy != id && scratch.ok(&["show", string(&copy)]).to_string().contains("capstan"));
    needs_dsh!();
    let verdict = scratch.check_in_web(&[id, branch]).accepted();
    for (id, title) in [(id, "Twelfths"), (branch, "Twelfths (1)")] {
        let (session, sent) = (verdict.session(id), verdict.sent_to_model(id));
        let found =
            json!([session["sidebar_title"], session["sandbox"], session["workspace"]["path"]]);
        assert_eq!(found, json!([title, "read-only", new]));
        assert!(
            sent.contains("barnacle") && !sent.contains("capstan") && !sent.contains("Scuttle")
        );
    }
}

#[test]
fn a_running_dsh_goes_on_with_what_is_left() {
    let scratch = Scratch::generated();
    let id = scratch.id("tools");
    needs_dsh!();
    let mut dsh = linked(&scratch);
    open(&mut dsh, id);
    let mut hears = |prompt: &str, words: &str| {
        dsh.ask(&json!({"op": "prompt", "id": id, "text": prompt}));
        dsh.ask(&json!({"op": "heard"})).to_string().contains(words)
    };
    assert!(hears("The capstan is stuck", "capstan"));
    let (message, turn) =
        (message_with(&scratch, id, "capstan"), scratch.row(id)["turns"].to_string());
    at_once(&scratch, &["hide", id, &message]);
    assert!(!hears("And the winch?", "capstan"));
    at_once(&scratch, &["unhide", id, &message]);
    assert!(hears("Once more", "capstan"));
    at_once(&scratch, &["rewind", id, "--to-turn", &turn, "--apply"]);
    assert!(!hears("Go on", "winch"));
}

#[test]
fn a_version_that_comes_back_keeps_what_was_hidden_and_set_since() {
    let scratch = Scratch::generated();
    let id = scratch.id("chat");
    add_turn(&scratch, id, "The capstan is stuck");
    let turn = scratch.row(id)["turns"].to_string();
    add_turn(&scratch, id, "The winch is loose");
    scratch.ok(&["rewind", id, "--to-turn", &turn, "--apply"]);
    scratch.ok(&["hide", id, &message_with(&scratch, id, "capstan")]);
    scratch.ok(&["rename", id, "Twelfths"]);
    let (log, now) = (scratch.log(id), jiff::Timestamp::now().as_millisecond());
    let event = json!({"type": "sandbox/mode", "seq": rows(&log).len() - 1, "time": now, "data": {"mode": "read-only"}});
    fs::write(scratch.log_path(id), [log, pack([event])].concat()).unwrap();
    let (before, version) = (scratch.log(id), scratch.ok(&["versions", id])["versions"][0].take());

    let answer = scratch.ok(&["versions", "restore", id, string(&version["id"])]);
    assert!(has_note(&answer, "later-choices-kept"), "{answer}");
    assert_eq!(scratch.row(id)["turns"], version["turns"]);
    let restored = scratch.log(id);
    scratch.ok(&["undo"]);
    assert!(scratch.log(id) == before);
    fs::write(scratch.log_path(id), restored).unwrap();
    needs_dsh!();
    let verdict = scratch.check_in_web(&[id]).accepted();
    let (session, sent) = (verdict.session(id), verdict.sent_to_model(id));
    assert_eq!(session["sandbox"], "read-only");
    assert_eq!(scratch.row(id)["title"], "Twelfths");
    assert!(sent.contains("winch") && !sent.contains("capstan"), "{sent}");
}

#[test]
fn a_message_is_shown_again_after_a_compaction_that_was_never_finished() {
    let scratch = Scratch::generated();
    let id = scratch.id("chat");
    add_turn(&scratch, id, "The capstan is stuck");
    let turn = scratch.row(id)["turns"].to_string();
    scratch.ok(&["hide", id, "--turns", &turn]);
    let marker = &rows(&scratch.log(id)).pop().unwrap()["seq"];
    let compacted = rows(&scratch.log(scratch.id("compacted")));
    let real = |kind: &str| compacted.iter().find(|it| it["type"] == kind).unwrap()["data"].clone();
    let (mut start, mut summary) = (real("compaction/start"), real("compaction/summary"));
    start["turn"] = Value::Null;
    summary["shadowedRange"] = json!({"start": marker, "end": marker});
    summary["shadowedSeqs"] = json!([marker]);
    add_event(&scratch, id, "compaction/start", start);
    add_event(&scratch, id, "compaction/summary", summary);
    add_event(&scratch, id, "session/end-seed", json!({}));

    scratch.ok(&["unhide", id, "--turns", &turn]);
    needs_dsh!();
    assert!(scratch.check_only(&[id]).accepted().sent_to_model(id).contains("capstan"));
}

#[test]
fn the_instructions_count_also_once_compacting_has_removed_them() {
    let scratch = Scratch::generated();
    let id = scratch.id("chat");
    let tokens = || scratch.ok(&["context", id])["tokens"].as_f64().unwrap();
    let before = tokens();
    scratch.ok(&["compact", id, "--mode", "compact", "--apply"]);
    assert!((0.8..1.2).contains(&(tokens() / before)), "{before} {}", tokens());
}

#[test]
fn no_restored_version_sends_what_was_hidden_since() {
    let scratch = Scratch::generated();
    let ids = ["tools", "chat", "chinese"].map(|kind| scratch.id(kind));
    let [compacted, backed_up, continued] = ids;
    scratch.ok(&["backup", "--no-files"]);
    scratch.ok(&["compact", compacted, "--mode", "compact", "--apply"]);
    add_turn(&scratch, continued, "Another way");
    let restored = ids.map(|id| {
        scratch.ok(&["hide", id, "--turns", "1"]);
        let version = scratch.ok(&["versions", id])["versions"][0]["id"].take();
        let answer = scratch.ok(&["versions", "restore", id, string(&version)]);
        string(&answer["sessions"][0]["id"]).to_owned()
    });
    assert!(restored[..2] == [compacted, backed_up] && restored[2] != continued);
    for id in &restored {
        let prompt = messages(&scratch, id).into_iter().find(|it| it["role"] == "user").unwrap();
        assert_eq!(prompt["hidden"], true, "{id}");
    }
    assert!(messages(&scratch, compacted).iter().any(|it| it["role"] == "tool"));
    needs_dsh!();
    scratch.check_only(&restored.each_ref().map(String::as_str)).accepted();
}
