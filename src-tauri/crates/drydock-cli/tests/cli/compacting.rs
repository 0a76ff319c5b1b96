use std::fs;

use drydock_testkit::{Scratch, needs_dsh, pack, rows};
use serde_json::{Value, json};

use crate::archives::append;
use crate::{Drydock, items, string};

fn of_role(scratch: &Scratch, id: &str, role: &str) -> Vec<String> {
    let shown = scratch.ok(&["show", id]);
    items(&shown["messages"])
        .iter()
        .filter(|message| message["role"] == role)
        .map(|message| string(&message["text"]).to_owned())
        .collect()
}

/// Compacts each of `ids` to the size that its preview gave. Those it cannot change are left.
fn compact(scratch: &Scratch, ids: &[&str], flags: &[&str]) {
    for id in ids {
        let (arguments, before) = ([&["compact", id], flags].concat(), scratch.log(id).len());
        let preview = scratch.ok(&arguments);
        if scratch.ok(&[&arguments[..], &["--apply"]].concat())["applied"] == true {
            assert_eq!(preview["sessions"][0]["bytesAfter"], scratch.log(id).len());
            assert!(scratch.log(id).len() < before);
        }
    }
}

#[test]
fn keeping_the_last_turns_keeps_title_lineage_and_permissions() {
    let scratch = Scratch::generated();
    let (ids, logs) = (
        ["chat", "fork", "parent", "compacted", "killed"].map(|kind| scratch.id(kind)),
        scratch.logs(),
    );
    compact(&scratch, &ids, &["--keep-last-turns", "1"]);
    assert_eq!(of_role(&scratch, ids[0], "user"), ["Thanks, that is all."]);
    needs_dsh!();
    let verdict = scratch.check_in_web(&ids).accepted();
    for expected in items(&scratch.expected()["sessions"])
        .iter()
        .filter(|session| ids.contains(&string(&session["id"])))
    {
        let session = verdict.session(string(&expected["id"]));
        assert_eq!(
            (&session["turns"], &session["title"], &session["sidebar_title"]),
            (&1.into(), &expected["title"], &expected["title"])
        );
        assert_eq!(session["sandbox"], "danger-full-access");
    }
    assert!(!verdict.sent_to_model(ids[0]).contains("barnacle"));
    assert_eq!(
        (&scratch.row(ids[1])["kind"], &scratch.row(ids[2])["subagents"]),
        (&"fork".into(), &1.into())
    );
    assert_eq!(
        scratch.ok(&["compact", ids[0], "--keep-last-turns", "5", "--apply"])["applied"],
        false
    );

    ids.iter().for_each(|_| drop(scratch.ok(&["undo"])));
    assert!(scratch.logs() == logs);
}

#[test]
fn conversation_only_keeps_every_prompt_and_answer_and_hides_what_was_compacted() {
    let scratch = Scratch::generated();
    let ids =
        ["tools", "compacted", "image", "subagent", "killed", "fork"].map(|kind| scratch.id(kind));
    let words =
        || ids.map(|id| [of_role(&scratch, id, "user"), of_role(&scratch, id, "assistant")]);
    let before = words();
    compact(&scratch, &ids, &["--mode", "compact"]);
    assert_eq!(words(), before);
    assert!(ids.iter().all(|id| of_role(&scratch, id, "tool").is_empty()
        && of_role(&scratch, id, "reasoning").is_empty()));
    needs_dsh!();
    let sent = scratch.check_only(&ids).accepted().sent_to_model(ids[1]);
    assert!(sent.contains("Two bowsprit legs are planned") && !sent.contains("Leave on the ebb"));
}

#[test]
fn compressing_cuts_tool_text_but_no_prompt_or_answer_and_arguments_stay_json() {
    let scratch = Scratch::generated();
    let id = scratch.id("tools");
    let long: String = (0..9000).map(|number| format!("潮{number} ")).collect();
    let inflate = |row: &Value| {
        let places = ["Write a test for it.", "It has one function", "assert 2.0", "Two things"];
        places
            .iter()
            .fold(row.to_string(), |line, place| line.replace(place, &format!("{long}{place}")))
    };
    let original = rows(&scratch.log(id));
    fs::write(scratch.log_path(id), pack(original.iter().map(inflate))).unwrap();
    let words = || [of_role(&scratch, id, "user"), of_role(&scratch, id, "assistant")];
    let before = words();

    compact(&scratch, &[id], &[]);
    assert_eq!(words(), before);
    let after = rows(&scratch.log(id));
    assert!(after.iter().map(|row| &row["type"]).eq(original.iter().map(|row| &row["type"])));
    for row in after.iter().filter(|row| string(&row["type"]).starts_with("tool/")) {
        assert!(row.to_string().len() < 20_000);
        assert!(
            row["data"]["arguments"]
                .as_str()
                .is_none_or(|arguments| arguments.parse::<Value>().unwrap().is_object())
        );
    }
    needs_dsh!();
    assert!(scratch.check_only(&[id]).accepted().sent_to_model(id).contains("[cut by Drydock"));
    assert_eq!(scratch.ok(&["compact", id, "--apply"])["applied"], false);
}

#[test]
fn an_abandoned_branch_outlasts_compacting_salvage_and_every_mode_of_export() {
    let scratch = Scratch::generated();
    let (id, words) = (scratch.id("tools"), format!("{}In furlongs?", "Well. ".repeat(2000)));
    let branch = json!({"version": 1, "id": "b", "content": [{"type": "text", "text": words}]});
    append(&scratch, id, [("plugin:drydock/abandoned", branch)]);
    let mut marked = rows(&scratch.log(id));
    marked.last_mut().unwrap()["ignorable"] = true.into();
    fs::write(scratch.log_path(id), pack(marked)).unwrap();

    for (format, mode) in [("markdown", "compact"), ("json", "compact"), ("text", "compressed")] {
        let path = scratch.export(&[id, "--format", format, "--mode", mode]);
        assert!(fs::read_to_string(path).unwrap().contains(&words), "{format}");
    }
    compact(&scratch, &[id], &["--mode", "compact"]);
    assert_eq!(of_role(&scratch, id, "context"), [words.as_str()]);
    let compacted = scratch.log(id);
    let path = scratch.log_path(id);
    let salvaged = scratch.ok(&["salvage", id, "--apply"]);
    let new = items(&salvaged["sessions"]).iter().find(|it| it["sourceId"] == id).unwrap();
    let new = string(&new["id"]);
    assert_eq!(of_role(&scratch, new, "context"), [words]);

    scratch.write_all([(path, compacted)]);
    needs_dsh!();
    let verdict = scratch.check_only(&[id, new]).accepted();
    for sent in [id, new].map(|id| verdict.sent_to_model(id)) {
        assert!(sent.contains(string(&scratch.session("tools")["word"])));
        assert!(!sent.contains("furlongs"));
    }
}
