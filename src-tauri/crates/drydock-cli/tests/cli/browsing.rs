use std::fs;

use drydock_testkit::{RELEASES, Scratch, files_under, more_turns, needs_dsh, pack, rows};
use serde_json::{Value, json};

use crate::{Drydock, items, string, text};

#[test]
fn the_list_agrees_with_dsh_for_every_release_and_writes_nothing() {
    for release in RELEASES {
        let scratch = Scratch::generated_by(release);
        let before = files_under(&scratch.home());
        let expected = items(&scratch.expected()["sessions"]);
        // The second time, from the cache.
        for _ in 0..2 {
            let list = scratch.ok(&["list", "--subagents"]);
            assert_eq!(items(&list["sessions"]).len(), expected.len());
            for session in expected {
                let row =
                    items(&list["sessions"]).iter().find(|row| row["id"] == session["id"]).unwrap();
                for key in ["title", "cwd", "turns", "format", "parent", "archived", "pinned"] {
                    assert_eq!(row[key], session[key], "{release} {} {key}", session["kind"]);
                }
                assert_eq!(row["workspace"], session["cwd"]);
                assert_eq!(row["bytes"], scratch.log(string(&session["id"])).len());
                assert_eq!(row["formatAge"] == "old", release != RELEASES[0]);
            }
        }
        assert_eq!(items(&scratch.ok(&["list"])["sessions"]).len(), expected.len() - 1);
        assert_eq!(files_under(&scratch.home()), before);
        assert!(!scratch.home().join("drydock").exists());
    }
}

#[test]
fn the_list_filters_and_sorts() {
    let scratch = Scratch::generated();
    let titles = |arguments: &[&str]| -> Vec<Value> {
        items(&scratch.ok(&[&["list"], arguments].concat())["sessions"])
            .iter()
            .map(|row| row["title"].clone())
            .collect()
    };
    assert_eq!(
        titles(&["--filter", "航海 笔记", "--sort", "title"]),
        ["Port heights", "Sail colour", "航前检查清单"]
    );
    assert_eq!(titles(&["--filter", "PASSAGE"]), ["Passage plan"]);
    assert_eq!(titles(&["--pinned"]), ["Release checklist"]);
    assert_eq!(titles(&["--archived"]), ["Blocked drain"]);
}

#[test]
fn show_gives_only_the_humans_words_the_user_role() {
    let scratch = Scratch::generated();
    let shown = scratch.ok(&["show", &scratch.id("parent")["session-".len()..][..12]]);
    let of_role = |role: &str| -> Vec<&str> {
        items(&shown["messages"])
            .iter()
            .filter(|message| message["role"] == role)
            .map(|message| string(&message["text"]))
            .collect()
    };
    assert_eq!(of_role("user"), ["Have a subagent survey the windlass folder."]);
    assert_eq!(of_role("assistant")[0], "I handed the count to a subagent.");
    assert_eq!(of_role("reasoning"), ["The subagent tool is the next step."]);
    assert!(
        of_role("tool")[0].contains("capstan") && of_role("tool")[0].contains("started subagent")
    );
    assert!(of_role("context").iter().any(|text| text.contains("The count is above.")));
}

#[test]
fn text_from_a_log_never_controls_the_terminal() {
    let scratch = Scratch::generated();
    let id = scratch.id("renamed");
    let hostile = json!("\u{1b}]0;owned\u{7}\u{9b}2J\u{202e}\r").to_string();
    let lines = rows(&scratch.log(id)).into_iter().map(|row| {
        row.to_string()
            .replace("gunwale", hostile.trim_matches('"'))
            .replace("油漆", hostile.trim_matches('"'))
    });
    fs::write(scratch.log_path(id), pack(lines)).unwrap();
    for arguments in [&["list"][..], &["show", id], &["info", id], &["delete", id]] {
        let printed = String::from_utf8(scratch.run(arguments).stdout).unwrap();
        assert!(
            printed.contains("owned")
                && !printed.contains(['\u{1b}', '\u{7}', '\u{9b}', '\u{202e}', '\r']),
            "{arguments:?}"
        );
    }
}

#[test]
fn the_outline_has_a_line_for_each_turn_with_the_start_of_its_prompt() {
    let scratch = Scratch::generated();
    let (id, mut log) = (scratch.id("chat"), scratch.log(scratch.id("chat")));
    let prompts = ["Two\n  lines".to_owned(), String::new(), "潮".repeat(81)];
    log.extend(more_turns(rows(&log).len() - 1, 3, 3, |turn| prompts[turn - 4].clone()));
    fs::write(scratch.log_path(id), log).unwrap();
    let printed = String::from_utf8(scratch.run(&["show", id, "--outline"]).stdout).unwrap();
    let long = format!("   6  {}…", "潮".repeat(80));
    assert_eq!(printed.lines().skip(3).collect::<Vec<_>>(), ["   4  Two lines", "   5  ", &long]);
    assert_eq!(scratch.ok(&["show", id, "--outline"])["outline"][3]["prompt"], "Two lines");
}

#[test]
fn a_corrupt_cache_rebuilds_and_a_rewritten_log_is_read_again() {
    let scratch = Scratch::generated();
    let before = scratch.ok(&["list"]);
    let cache = scratch.folder("own/cache").read_dir().unwrap().next().unwrap().unwrap().path();
    let whole = fs::read(&cache).unwrap();
    let flipped = whole
        .iter()
        .enumerate()
        .map(|(at, byte)| if at > 8192 && at % 97 == 0 { !byte } else { *byte });
    for damaged in
        [b"not a database".to_vec(), flipped.collect(), whole[..whole.len() / 2].to_vec()]
    {
        fs::write(&cache, damaged).unwrap();
        assert_eq!(scratch.ok(&["list"]), before);
    }

    let id = scratch.id("chat");
    let renamed = rows(&scratch.log(id))
        .into_iter()
        .map(|row| row.to_string().replace("Rule of twelfths", "Rule of thirds"));
    fs::write(scratch.log_path(id), pack(renamed)).unwrap();
    assert_eq!(scratch.row(id)["title"], "Rule of thirds");
}

#[test]
fn a_raw_root_is_read_and_written_raw() {
    let scratch = Scratch::generated();
    for (name, bytes) in scratch.logs() {
        let path = scratch.home().join("sessions").join(name);
        fs::write(path.with_extension(""), zstd::decode_all(&bytes[..]).unwrap()).unwrap();
        fs::remove_file(path).unwrap();
    }
    let id = scratch.id("chat");
    scratch.ok(&["rename", id, "Raw"]);
    scratch.ok(&["import", &scratch.export(&[id]), "--duplicates", "copy"]);
    assert!(scratch.logs().keys().all(|name| name.ends_with("session.v4.jsonl")));

    // The judge reads zstd roots only, so it gets the same lines packed.
    let judged = Scratch::empty();
    for row in items(&scratch.ok(&["list", "--filter", "Raw"])["sessions"]) {
        let log = String::from_utf8(scratch.log(string(&row["id"]))).unwrap();
        judged.add_log(&log.lines().next().unwrap().parse().unwrap(), pack(log.lines()));
    }
    needs_dsh!();
    assert_eq!(
        judged
            .check()
            .accepted()
            .sessions()
            .iter()
            .map(|session| &session["title"])
            .collect::<Vec<_>>(),
        ["Raw", "Raw"]
    );
}

#[test]
fn a_home_is_found_by_flag_before_variable_and_bad_usage_exits_with_two() {
    let (scratch, other) = (Scratch::generated(), Scratch::empty());
    assert_eq!(scratch.ok(&["--dsh-home", text(&other.home()), "list"])["sessions"], json!([]));
    assert_eq!(
        items(&other.ok(&["list", "--home", text(&scratch.home().join("sessions"))])["sessions"])
            .len(),
        13
    );
    scratch.refused(&["list", "--home", text(&other.home().join("absent"))], "no-home");
    scratch.refused(&["show", "session-"], "ambiguous-id");
    scratch.refused(&["show", "nothing-like-it"], "no-session");
    assert_eq!(scratch.run(&["move", "x"]).status.code(), Some(2));
}

#[test]
fn dsh_continues_the_sample_home() {
    let scratch = Scratch::empty();
    scratch.refused(&["demo", text(&scratch.home())], "folder-not-empty");
    fs::remove_dir(scratch.home().join("sessions")).unwrap();
    scratch.ok(&["demo", text(&scratch.home())]);
    needs_dsh!();
    let verdict = scratch.check_in_web(&[]).accepted();
    for row in items(&scratch.ok(&["list"])["sessions"]) {
        let session = verdict.session(string(&row["id"]));
        assert_eq!(
            (&session["sidebar_title"], &session["workspace"]["path"]),
            (&row["title"], &row["cwd"])
        );
    }
    assert!(verdict.sessions().len() > 10);
}
