//! Sessions that open, and whose every turn the provider refuses. Real DSH gets them stuck.

use drydock_testkit::{Running, Scratch, needs_dsh};
use serde_json::{Value, json};

use crate::hiding::messages;
use crate::link::{at_once, linked};
use crate::{Drydock, column, failed, has_note, items, string};

fn is_answered(dsh: &mut Running, id: &str, prompt: &str) -> bool {
    dsh.try_ask(&json!({"op": "prompt", "id": id, "text": prompt})).is_ok()
}

fn hidden_texts(scratch: &Scratch, id: &str) -> String {
    let hidden = messages(scratch, id).into_iter().filter(|it| it["hidden"] == true);
    hidden.map(|it| string(&it["text"]).to_owned()).collect()
}

fn repair(scratch: &Scratch, id: &str) -> Value {
    at_once(scratch, &["repair", id, "--apply"])["sessions"][0]["context"].clone()
}

#[test]
fn each_kind_is_named_and_a_repair_by_name_gets_it_going() {
    let scratch = Scratch::generated();
    let ids = ["chat", "renamed", "pinned", "chinese"].map(|kind| scratch.id(kind));
    let [long, huge, filtered, silent] = ids;
    needs_dsh!();
    let mut dsh = linked(&scratch);
    dsh.ask(&json!({"op": "script", "phrase": "Only think", "replies": [{"reasoning": "Hmm, the ninth."}]}));
    let mut prompts = vec![
        (huge, format!("forepeak {} lazarette", "steady water ".repeat(9000))),
        (filtered, "The last good prompt".to_owned()),
        (silent, "Only think".to_owned()),
    ];
    prompts
        .extend((0..12).map(|log| (long, format!("Log {log}: {}", "steady water ".repeat(900)))));
    for (id, prompt) in prompts {
        assert!(is_answered(&mut dsh, id, &prompt));
    }
    dsh.ask(&json!({"op": "strict"}));
    let mut ask = |id: &str, prompt: &str| is_answered(&mut dsh, id, prompt);
    assert!(!ask(filtered, "Say zz-filtered"));
    for id in [long, huge, silent, long, huge, silent] {
        assert!(!ask(id, "Go on"), "{id}");
    }
    assert!(!ask(filtered, "Say zz-filtered") && !ask(filtered, "Still zz-filtered?"));

    let diagnosis = failed(&scratch, &["doctor"]);
    let causes = ids.map(|id| {
        let is_it = |it: &&Value| it["sessionId"] == id && it["severity"] == "cannot-continue";
        items(&diagnosis["findings"]).iter().find(is_it).unwrap()["cause"].clone()
    });
    assert_eq!(causes, ["too-long", "too-long", "content-filter", "empty-reply"]);
    let before = scratch.logs();
    assert!(has_note(&scratch.ok(&["repair", "--apply"]), "still-stuck"));
    assert!(scratch.logs() == before);

    let changes = json!(ids.map(|id| repair(&scratch, id)));
    assert_eq!(column(&changes, "shortened"), [0, 1, 0, 0]);
    assert_eq!(changes[1]["hidden"], 0);
    assert_eq!(changes[2]["starts"][0], "Say zz-filtered");
    let hidden = hidden_texts(&scratch, long);
    assert!(hidden.contains("Log 0") && !hidden.contains("Log 11"));
    assert_eq!(hidden_texts(&scratch, filtered), "Say zz-filteredSay zz-filtered");
    assert_eq!(hidden_texts(&scratch, silent), "Hmm, the ninth.");
    scratch.ok(&["doctor"]);
    for id in [long, huge, silent] {
        assert!(ask(id, "Go on"), "{id}");
    }

    // A later prompt has the word too, which takes the next step.
    assert!(!ask(filtered, "And now?"));
    failed(&scratch, &["doctor", filtered]);
    repair(&scratch, filtered);
    assert!(ask(filtered, "And now?"));
    drop(dsh);
    scratch.check_only(&ids).accepted();
}

#[test]
fn one_repair_mends_a_damaged_session_and_gets_it_going() {
    let scratch = Scratch::generated();
    let id = scratch.id("chat");
    needs_dsh!();
    let mut dsh = linked(&scratch);
    dsh.ask(&json!({"op": "strict"}));
    assert!(!is_answered(&mut dsh, id, "Say zz-filtered") && !is_answered(&mut dsh, id, "Go on"));
    drop(dsh);
    let log = scratch.log(id);
    let frames = drydock_testkit::frames(&log);
    let damaged = [frames[..3].concat(), frames[2..].concat()].concat();
    std::fs::write(scratch.log_path(id), &damaged).unwrap();

    let answer = scratch.ok(&["repair", id, "--apply"]);
    assert!(answer["sessions"][0]["repair"].is_object() && !has_note(&answer, "still-stuck"));
    assert!(hidden_texts(&scratch, id).starts_with("Say zz-filtered"));
    let repaired = scratch.log(id);
    scratch.ok(&["undo"]);
    assert!(scratch.log(id) == damaged);
    std::fs::write(scratch.log_path(id), repaired).unwrap();
    let mut dsh = linked(&scratch);
    dsh.ask(&json!({"op": "strict"}));
    assert!(is_answered(&mut dsh, id, "Go on"));
}
