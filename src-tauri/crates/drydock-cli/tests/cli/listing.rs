//! The filters of `list`, the parts that `show` prints, and what stands for an id.

use serde_json::{Value, json};

use crate::*;

fn listed(scratch: &Scratch, filters: &[&str]) -> Vec<Value> {
    column(&scratch.ok(&[&["list"], filters].concat())["sessions"], "id")
}

#[test]
fn the_list_is_narrowed_by_workspace_time_and_number() {
    let scratch = sample();
    let all = scratch.ok(&["list"])["sessions"].take();
    let having = |holds: &dyn Fn(&Value) -> bool| -> Vec<Value> {
        items(&all).iter().filter(|it| holds(it)).map(|it| it["id"].clone()).collect()
    };
    let folder = scratch.row(HEIGHTS)["workspace"].take();
    let spelt = Path::new(string(&folder)).join(".");
    assert_eq!(
        listed(&scratch, &["--workspace", text(&spelt)]),
        having(&|it| it["workspace"] == folder)
    );
    let limit = jiff::Timestamp::now().as_millisecond() - 50 * 3_600_000;
    let recent = having(&|it| it["updatedAt"].as_i64().unwrap() >= limit);
    assert!((1..items(&all).len()).contains(&recent.len()));
    assert_eq!(listed(&scratch, &["--since=50h"]), recent);
    assert_eq!(listed(&scratch, &["--until=50h"]), having(&|it| !recent.contains(&it["id"])));
    assert_eq!(listed(&scratch, &["--limit=2"]), column(&all, "id")[..2]);
    assert_eq!(scratch.run(&["list", "--since=yesterday"]).status.code(), Some(2));
    scratch.refused(&["list", "--workspace=no such folder"], "no-folder");
}

#[test]
fn the_sessions_that_changed_a_file_are_found_by_the_end_of_its_path() {
    let scratch = Scratch::generated();
    let id = scratch.id("tools");
    let files = scratch.ok(&["files", id])["files"].take();
    let file = items(&files).iter().find(|it| it["touch"] != "read").unwrap();
    let (path, name) =
        (string(&file["path"]), Path::new(string(&file["path"])).file_name().unwrap());
    let name = name.to_str().unwrap();
    for given in [path, name, &format!("./{name}"), &path.replace('/', "\\")] {
        assert_eq!(listed(&scratch, &["--changed", given]), [id], "{given}");
    }
    for other in [&name[1..], &format!("elsewhere/{name}"), "", "."] {
        assert_eq!(listed(&scratch, &["--changed", other]), [""; 0], "{other}");
    }
    // A branch has changed nothing itself.
    scratch.ok(&["branch", id, "--at-turn=2"]);
    assert_eq!(listed(&scratch, &["--changed", name]), [id]);
    // It stands for its parent once that is gone.
    let edits = || items(&scratch.ok(&["diffs", name])["edits"]).len();
    let before = edits();
    scratch.ok(&["delete", id, "--apply"]);
    assert_eq!((listed(&scratch, &["--changed", name]).len(), edits()), (1, before));
}

#[test]
fn the_edits_of_a_file_come_in_order_and_once_each() {
    let scratch = sample();
    let edits = || scratch.ok(&["diffs", "tides.py"])["edits"].take();
    let before = edits();
    let times: Vec<_> = items(&before).iter().map(|edit| edit["time"].as_i64().unwrap()).collect();
    assert!(times.is_sorted());
    let edit = items(&before).iter().find(|edit| edit["sessionId"] == HEIGHTS).unwrap();
    assert_eq!(edit["turn"], 2);
    assert!(string(&edit["diffs"][0]["path"]).starts_with(string(&scratch.row(HEIGHTS)["cwd"])));
    let printed = String::from_utf8(scratch.run(&["diffs", "tides.py"]).stdout).unwrap();
    assert!(printed.contains("\n-    return cm // 100\n+    return cm / 100\n"), "{printed}");

    scratch.ok(&["branch", HEIGHTS, "--at-turn=3"]);
    scratch.ok(&["import", &scratch.export(&[HEIGHTS]), "--duplicates=copy"]);
    assert_eq!(edits(), before);
    assert_eq!(scratch.ok(&["diffs", "ides.py"])["edits"], json!([]));
}

#[test]
fn show_starts_with_the_conversation_and_takes_a_part() {
    let scratch = Scratch::generated();
    let id = scratch.id("chat");
    let shown = |flags: &[&str], key| {
        let mut values = column(&scratch.ok(&[&["show", id], flags].concat())["messages"], key);
        values.dedup();
        json!(values)
    };
    assert_eq!(shown(&["--last"], "turn"), json!([3]));
    assert_eq!(scratch.ok(&["show", "--last", id]), scratch.ok(&["show", "--last", "1", id]));
    assert_eq!(shown(&["--last=9"], "turn"), json!([1, 2, 3]));
    assert_eq!(shown(&["--turns=1-2"], "turn"), json!([1, 2]));
    assert_eq!(shown(&["--turns=1", "--answers"], "role"), json!(["user", "assistant"]));
    scratch.refused(&["show", id, "--turns=4"], "no-turn");
    let printed = |flags: &[&str]| {
        String::from_utf8(scratch.run(&[&["show", id], flags].concat()).stdout).unwrap()
    };
    assert!(printed(&[]).starts_with("── user"));
    assert!(printed(&["--context"]).starts_with("── context"));
}

#[test]
fn a_title_or_latest_stands_for_an_id_but_not_for_erasing() {
    let scratch = Scratch::generated();
    assert_eq!(scratch.ok(&["mention", "latest"])["id"], listed(&scratch, &[])[0]);
    scratch.ok(&["pin", "sail COLOUR"]);
    assert_eq!(scratch.row(scratch.id("image"))["pinned"], true);
    scratch.refused(&["info", "Rule of twelfths"], "ambiguous-title");
    let logs = scratch.logs();
    for name in ["latest", "Sail colour"] {
        scratch.refused(&["delete", name, "--permanent", "--apply"], "whole-id-needed");
    }
    assert_eq!(scratch.logs(), logs);
}

/// A search does not list a folder again whose time is as it was.
#[cfg(unix)]
#[test]
fn a_search_sees_what_changes_in_folders_that_have_long_been_still() {
    let scratch = sample();
    let hits = |word| column(&scratch.ok(&["search", word])["hits"], "sessionId");
    std::thread::sleep(std::time::Duration::from_millis(3100));
    std::fs::remove_dir_all(scratch.folder("own")).unwrap();
    assert_eq!(hits("marlinspike"), [""; 0]);
    add_turn(&scratch, HEIGHTS, "Pass the marlinspike");
    assert_eq!(hits("marlinspike"), [HEIGHTS]);
    // DSH reads the highest generation, so the log beside it no longer counts.
    let later = scratch.log_path(HEIGHTS).with_file_name("session.v5.jsonl.zstd");
    let mut header = drydock_testkit::rows(&scratch.log(HEIGHTS)).remove(0);
    header["version"] = 5.into();
    std::fs::write(later, drydock_testkit::pack([header])).unwrap();
    assert_eq!(hits("marlinspike"), [""; 0]);
}
