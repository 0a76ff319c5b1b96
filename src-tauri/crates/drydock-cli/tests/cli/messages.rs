use drydock_testkit::{Scratch, needs_dsh};
use serde_json::json;

use crate::link::linked;
use crate::{Drydock, string, text};

#[test]
fn a_message_gets_its_own_reply_and_a_session_in_mid_turn_is_not_changed() {
    let scratch = Scratch::generated();
    let [to, from, subagent, archived] =
        ["chat", "tools", "subagent", "archived"].map(|kind| scratch.id(kind));
    scratch.refused(&["send", to, "Hello"], "link-needed");
    needs_dsh!();
    let mut dsh = linked(&scratch);
    scratch.refused(&["send", to, " "], "bad-message");
    scratch.refused(&["send", to, "Hello", "--from", to], "send-to-self");
    scratch.refused(&["send", subagent, "Hello"], "is-subagent");
    scratch.refused(&["send", archived, "Hello"], "send-to-archived");

    let long = "海".repeat(22_000);
    for (phrase, reply) in [("short answer", "Aye."), ("long answer", &long)] {
        let replies = json!([{"text": reply, "reasoning": "Not for the sender."}]);
        dsh.ask(&json!({"op": "script", "phrase": phrase, "replies": replies}));
    }
    dsh.ask(&json!({"op": "stall", "stalled": true}));
    let first = scratch.ok(&["send", to, "A short answer, please.", "--from", from]);
    let second = scratch.ok(&["send", to, "And a long answer."]);
    let [first, second] = [&first, &second].map(|sent| string(&sent["requestId"]));
    for (request, more) in
        [(first, &["--timeout", "1", "--from", from][..]), (second, &["--timeout", "0"])]
    {
        assert_eq!(scratch.ok(&[&["wait", to, request], more].concat())["status"], "running");
    }
    scratch.refused(&["wait", to, first], "not-the-sender");
    scratch.refused(&["wait", to, second, "--from", from], "not-the-sender");
    assert_eq!(scratch.run(&["wait", to, second, "--timeout", "601"]).status.code(), Some(2));

    assert_eq!(scratch.row(to)["activity"], "running");
    let new = scratch.folder("new");
    for change in [
        &["delete", to, "--apply"][..],
        &["move", to, "--to", text(&new), "--apply"],
        &["rename", to, "New"],
        &["archive", to],
    ] {
        assert_eq!(scratch.refused(change, "session-busy")["error"]["activity"], "running");
    }

    dsh.ask(&json!({"op": "stall", "stalled": false}));
    let reply = scratch.ok(&["wait", to, second]);
    assert_eq!((string(&reply["text"]), &reply["truncated"]), (&long[..65_535], &json!(true)));
    let reply = scratch.ok(&["wait", to, first, "--from", from]);
    assert_eq!(
        reply,
        json!({"status": "done", "text": "Aye.", "truncated": false, "reason": "completed"})
    );
    let heard = dsh.ask(&json!({"op": "heard"})).to_string();
    assert_eq!(heard.matches(&format!("agent of {from}]\\n\\nA short answer")).count(), 1);

    // The turns are gone, and with them the request.
    scratch.ok(&["compact", to, "--keep-last-turns", "1", "--apply"]);
    scratch.refused(&["wait", to, first, "--from", from], "not-delivered");
    drop(dsh);
    scratch.check_only(&[to]).accepted();
}
