use std::fs;
use std::path::PathBuf;

use drydock_testkit::{Scratch, needs_dsh};
use serde_json::{Value, json};

use crate::{Drydock, files_holding, items, string, text};

fn texts(answer: &Value) -> Vec<&str> {
    items(&answer["notes"]).iter().map(|note| string(&note["text"])).collect()
}

#[test]
fn notes_are_picked_merged_kept_backed_up_and_erased_with_their_session() {
    let scratch = Scratch::empty();
    let (project, file) = (scratch.folder("project"), scratch.folder("chats").join("chats.jsonl"));
    let chat = |prompt: &str, reply: &str| json!({"messages": [{"role": "user", "content": prompt}, {"role": "assistant", "content": reply}]});
    let chats = [
        chat(
            "Hello. Always store heights in centimetres. Is it raining?",
            "Round so:\n\n```python\ncm = 180\nm = cm / 100\n```",
        ),
        chat(
            "always store heights in centimetres!\n我们决定使用 postgres://ann:ebbtide@db/port 保存数据。",
            "好的。",
        ),
    ];
    fs::write(&file, format!("{}\n{}\n", chats[0], chats[1])).unwrap();
    scratch.ok(&["import", text(&file), "--workspace", text(&project), "--no-redact"]);

    let all = scratch.ok(&["notes", "--import", "1"]);
    let of_kind = |kind: &str| items(&all["notes"]).iter().find(|it| it["kind"] == kind).unwrap();
    let [rule, decision, snippet] = ["convention", "decision", "snippet"].map(of_kind);
    assert_eq!((texts(&all).len(), items(&rule["sources"]).len()), (3, 2));
    assert_eq!(
        decision["text"],
        "我们决定使用 postgres://ann:[redacted password]@db/port 保存数据。"
    );

    scratch.ok(&["notes", "keep", string(&decision["id"])]);
    scratch.ok(&["notes", "edit", string(&rule["id"]), "Heights are in centimetres."]);
    scratch.ok(&["notes", "drop", string(&snippet["id"])]);
    assert_eq!(texts(&scratch.ok(&["notes"])).len(), 2);
    scratch.ok(&["undo"]);
    assert_eq!(texts(&scratch.ok(&["notes", "--search", "ROUND cm"])), [string(&snippet["text"])]);
    let markdown = format!(
        "## Conventions\n\n- Heights are in centimetres.\n\n## Decisions\n\n- {}\n",
        string(&decision["text"])
    );
    let exported =
        || scratch.ok(&["notes", "export", "--workspace", text(&project)])["markdown"].clone();
    assert_eq!(exported(), markdown);

    let backups = scratch.folder("backups");
    scratch.ok(&["backup", "--to", text(&backups)]);
    fs::remove_dir_all(scratch.home()).unwrap();
    fs::remove_dir_all(scratch.folder("own/cache")).unwrap();
    scratch.ok(&["restore", text(&backups)]);
    assert_eq!(exported(), markdown);
    needs_dsh!();
    scratch.check().accepted();

    let session = string(&decision["sources"][0]["sessionId"]);
    scratch.ok(&["notes", "edit", string(&decision["id"]), "数据存在 PostgreSQL。"]);
    scratch.ok(&["delete", session, "--apply"]);
    assert!(string(&exported()).contains("数据存在"));
    let later = scratch.folder("later");
    fs::remove_dir_all(backups).unwrap();
    scratch.ok(&["backup", "--to", text(&later)]);
    let purged = scratch.ok(&["trash", "purge", session, "--apply"]);
    assert_eq!(
        [&purged["notes"][0]["code"], &purged["traces"][0]["kind"]],
        ["notes-erased", "backup"]
    );
    scratch.ok(&["trash", "purge-backups", session, "--apply"]);
    assert_eq!(files_holding(&later, "数据"), [""; 0].map(PathBuf::from));
    assert_eq!(files_holding(&scratch.home(), "数据"), [""; 0].map(PathBuf::from));
}

/// A home with one session, of this prompt.
fn home_with(prompt: &str) -> Scratch {
    let scratch = Scratch::empty();
    let file = scratch.folder("chats").join("chats.jsonl");
    let messages =
        json!([{"role": "user", "content": prompt}, {"role": "assistant", "content": "OK."}]);
    fs::write(&file, json!({"messages": messages}).to_string()).unwrap();
    scratch.ok(&["import", text(&file), "--workspace", text(&scratch.folder("project"))]);
    scratch
}

#[test]
fn notes_on_like_names_stay_apart_and_what_the_user_types_is_kept_as_typed() {
    let said = ["Always write tests in C++.", "Always write tests in C#."];
    let scratch = home_with(&said.join(" "));
    let notes = scratch.ok(&["notes"]);
    assert_eq!(texts(&notes), said);

    let typed = "  The test database has password: low4tide\n";
    scratch.ok(&["notes", "edit", string(&notes["notes"][1]["id"]), typed]);
    assert_eq!(texts(&scratch.ok(&["notes"])), [typed, said[0]]);
}

#[test]
fn a_note_that_an_older_drydock_dropped_stays_dropped() {
    let scratch = home_with("Always write tests in C++. Always keep heights in centimetres.");
    let session = scratch.ok(&["list"])["sessions"][0]["id"].clone();
    // The gist of "alwayswritetestsinc".
    let book = json!({"version": 1, "session": session, "folder": null, "kept": [], "dropped": ["2b869aae"]});
    let path = format!("drydock/notes/{}.json", string(&session));
    scratch.write_all([(PathBuf::from(path), book.to_string().into_bytes())]);
    assert_eq!(texts(&scratch.ok(&["notes"])), ["Always keep heights in centimetres."]);
}
