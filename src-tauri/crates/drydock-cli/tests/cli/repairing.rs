use std::collections::BTreeSet;
use std::fs;

use drydock_testkit::{Scratch, Verdict, files_under, frames, needs_dsh};
use serde_json::{Value, json};

use crate::archives::append;
use crate::backups::back_up;
use crate::doctor::diagnose;
use crate::{Drydock, column, has_note, items, string, text};

/// The samples whose fault is in the home around the log, or that have none.
const JUDGED_ALONE: [&str; 5] =
    ["broken-workspace-json", "duplicate-id", "mixed-encoding", "orphan-tmp", "torn-tail"];

/// The samples that break no rule of a log, so that only the doctor finds their fault.
const NOT_IN_THE_LIST: [(&str, &str); 3] = [
    ("fork-replays-prompt", "inherited-prompt"),
    ("image-reference-mismatch", "image-mismatch"),
    ("untitled-in-sidebar", "missing-title"),
];

/// Asserts all that `case.json` says of the repaired session.
fn assert_as_expected(verdict: &Verdict, case: &Value) {
    let (id, code) = (string(&case["id"]), &case["code"]);
    let (session, sent) = (verdict.session(id), verdict.sent_to_model(id));
    let replies = items(&session["messages"]).iter().filter(|it| it["role"] == "assistant");
    let replies = json!(replies.collect::<Vec<_>>()).to_string();
    for (key, text, is_sent) in [
        ("must_keep", &sent, true),
        ("must_not_be_sent", &sent, false),
        ("must_be_sent_as_assistant", &replies, true),
    ] {
        for words in case[key].as_array().into_iter().flatten() {
            assert_eq!(text.contains(string(words)), is_sent, "{code}: {key}: {words}");
        }
    }
    if let Some(title) = case.get("sidebar_title") {
        assert_eq!(&session["sidebar_title"], title, "{code}");
    }
}

/// Repairs the home of `cases`, has DSH continue it, and undoes the repair.
fn repair_samples(scratch: &Scratch, cases: &[Value]) {
    let before = scratch.logs();
    // No sample has DSH's cache of titles, so there is always that to restore.
    scratch.ok(&["repair"]);
    assert!(scratch.logs() == before);
    assert_eq!(scratch.ok(&["repair", "--apply"])["applied"], true);
    assert!(scratch.logs() == before || cases[0]["code"] != "torn-tail");
    let verdict = scratch.check_in_web(&[]).accepted();
    for case in cases {
        assert_as_expected(&verdict, case);
        if case["code"] == "image-reference-mismatch" {
            assert!(verdict.sent_to_model(string(&case["id"])).contains("image/jpeg"));
        }
    }
    assert_eq!(scratch.ok(&["repair", "--apply"])["applied"], false);
    scratch.ok(&["undo"]);
    assert!(scratch.logs() == before);
}

#[test]
fn every_damaged_log_is_readable_and_one_repair_mends_them_all() {
    let (scratch, mut cases) = (Scratch::empty(), Vec::new());
    for name in Scratch::damage_cases().iter().filter(|name| !JUDGED_ALONE.contains(&name.as_str()))
    {
        let sample = Scratch::damaged(name);
        let (case, id) = (sample.expected(), string(&sample.expected()["id"]));
        match NOT_IN_THE_LIST.iter().find(|(sample, _)| sample == name) {
            Some((_, code)) => assert!(diagnose(&sample).0.iter().any(|found| found == code)),
            None => {
                let list = sample.ok(&["list", "--subagents"]);
                assert!(
                    items(&list["sessions"]).iter().any(|it| it["repairable"] == true),
                    "{name}"
                );
            }
        }
        assert!(
            sample.ok(&["show", id]).to_string().contains(string(&case["must_keep"][0])),
            "{name}"
        );
        scratch.write_all(files_under(&sample.home()));
        cases.push(case.clone());
    }
    assert_eq!(cases.len(), 30);
    needs_dsh!();
    repair_samples(&scratch, &cases);
}

#[test]
fn every_damaged_home_is_mended() {
    needs_dsh!();
    for name in JUDGED_ALONE {
        let scratch = Scratch::damaged(name);
        let (codes, _) = diagnose(&scratch);
        assert_eq!(codes.iter().any(|code| code == name), name != "torn-tail", "{codes:?}");
        repair_samples(&scratch, std::slice::from_ref(scratch.expected()));
    }
}

#[test]
fn a_lost_header_is_rebuilt_for_a_session_a_fork_and_a_subagent() {
    let scratch = Scratch::generated();
    let ids = ["chinese", "fork", "subagent"].map(|kind| scratch.id(kind));
    for id in ids {
        fs::write(scratch.log_path(id), frames(&scratch.log(id))[1..].concat()).unwrap();
    }
    scratch.ok(&["repair", "--apply"]);
    needs_dsh!();
    let verdict = scratch.check_in_web(&ids).accepted();
    assert_eq!(verdict.session(ids[0])["workspace"]["title"], "航海 笔记");
    assert_eq!(verdict.session(ids[1])["sidebar_title"], "Rule of twelfths");
    assert_eq!(
        (&scratch.row(ids[2])["kind"], &scratch.row(ids[2])["parent"]),
        (&json!("subagent"), &json!(scratch.id("parent")))
    );
}

#[test]
fn the_preview_says_what_is_gone() {
    let repair = &Scratch::damaged("seq-gap").ok(&["repair"])["sessions"][0]["repair"];
    assert_eq!(repair["turnsWithLoss"], json!([2]));
    assert_eq!(repair["messagesAfter"], repair["messagesBefore"]);
}

#[test]
fn the_preview_says_when_the_model_is_sent_something_else() {
    let nothing = json!({"added": 0, "dropped": 0, "altered": 0, "images": 0, "restoredImages": 0, "queuedPrompts": []});
    for (case, changes) in [
        ("rolled-back-compaction", json!({})),
        ("edited-reply", json!({})),
        ("image-reference-mismatch", json!({})),
        ("dangling-tool-call", json!({"added": 1})),
        ("prune-outside-turn", json!({"altered": 1})),
        ("image-file-damaged", json!({"images": 1})),
        ("fork-replays-prompt", json!({"queuedPrompts": ["A prompt that the fork left behind."]})),
    ] {
        let (scratch, mut expected) = (Scratch::damaged(case), nothing.clone());
        expected.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
        assert_eq!(scratch.ok(&["repair"])["sessions"][0]["repair"]["sent"], expected, "{case}");
        let said = String::from_utf8(scratch.run(&["repair"]).stdout).unwrap();
        assert_eq!(said.contains("what the model is sent changes"), expected != nothing, "{said}");
    }
}

#[test]
fn a_fork_loses_only_the_queued_prompt_that_it_inherited() {
    let scratch = Scratch::generated();
    let (fork, parent) = (scratch.id("fork"), scratch.id("chat"));
    let queue = |start: u32, words: &str| {
        let content = json!([{"type": "text", "text": words}]);
        let prompt =
            json!({"id": words, "role": "user", "source": {"kind": "user"}, "content": content});
        (
            "agent/inbox/spliced",
            json!({"target": "next-turn", "start": start, "inserted": [prompt]}),
        )
    };
    append(&scratch, parent, [queue(0, "The parent's own.")]);
    append(&scratch, fork, [queue(0, "Inherited.")]);
    assert_eq!(diagnose(&scratch), (Vec::new(), false));

    let fork_point = ("session/end-seed", json!({"inherited": true}));
    append(&scratch, fork, [fork_point, queue(1, "The fork's own.")]);
    assert_eq!(diagnose(&scratch), (vec!["inherited-prompt".to_owned()], false));
    let answer = scratch.ok(&["repair", "--apply"]);
    assert_eq!(column(&answer["sessions"], "id"), [fork]);
    assert_eq!(answer["sessions"][0]["repair"]["sent"]["queuedPrompts"], json!(["Inherited."]));
    assert_eq!(diagnose(&scratch), (Vec::new(), false));
}

#[test]
fn titles_come_back_without_a_log_being_touched() {
    let scratch = Scratch::generated();
    let records = scratch.home().join("storages/session_projcache/sessions");
    let [gone, broken] =
        ["chat", "fork"].map(|kind| records.join(format!("{}.json", scratch.id(kind))));
    fs::remove_file(&gone).unwrap();
    fs::write(&broken, "{").unwrap();
    let (logs, mut others) = (scratch.logs(), files_under(&records));
    assert_eq!(diagnose(&scratch), (vec!["missing-title".to_owned()], false));

    let answer = scratch.ok(&["repair", "--apply"]);
    assert_eq!(answer["notes"], json!([{"code": "titles-restored", "count": 2}]));
    assert_eq!(diagnose(&scratch), (Vec::new(), false));
    assert!(fs::read_to_string(&gone).unwrap().contains(string(&scratch.session("chat")["title"])));
    others.retain(|name, _| !broken.ends_with(name));
    assert!(scratch.logs() == logs);
    assert!(others.iter().all(|(name, bytes)| fs::read(records.join(name)).unwrap() == *bytes));
}

#[test]
fn a_lost_image_comes_from_a_backup_and_its_log_stays_as_it_is() {
    let scratch = Scratch::generated();
    back_up(&scratch, &[]);
    let folder = scratch.home().join("attachments/v1/objects");
    let (name, whole) = files_under(&folder).pop_first().unwrap();
    let (path, logs) = (folder.join(name), scratch.logs());
    let mut altered = whole.clone();
    altered[whole.len() / 2] ^= 1;
    for (bytes, code) in [
        (Some(whole[..whole.len() / 2].to_vec()), "damaged-image"),
        (Some(altered), "damaged-image"),
        (None, "missing-attachment"),
    ] {
        fs::remove_file(&path).unwrap();
        bytes.iter().for_each(|bytes| fs::write(&path, bytes).unwrap());
        assert_eq!(diagnose(&scratch), (vec![code.to_owned()], true));
        assert!(has_note(&scratch.ok(&["repair", "--apply"]), "attachments-restored"));
        assert!(fs::read(&path).unwrap() == whole && scratch.logs() == logs);
        assert_eq!(diagnose(&scratch), (Vec::new(), false));
        scratch.ok(&["undo"]);
        assert!(fs::read(&path).unwrap() == bytes.unwrap_or_else(|| whole.clone()));
    }
}

#[test]
fn two_writers_can_be_split_into_a_session_each() {
    let scratch = Scratch::damaged("forked-writers");
    assert_eq!(scratch.ok(&["repair"])["sessions"][0]["repair"]["writers"], 2);
    let answer = scratch.ok(&["repair", "--split", "--apply"]);
    needs_dsh!();
    let verdict = scratch.check().accepted();
    let sent: Vec<_> = items(&answer["sessions"])
        .iter()
        .map(|session| verdict.sent_to_model(string(&session["id"])))
        .collect();
    let sides_with =
        |words: &Value| sent.iter().filter(|sent| sent.contains(string(words))).count();
    let spread: BTreeSet<_> =
        items(&scratch.expected()["must_keep"]).iter().map(sides_with).collect();
    // Some words are shared, some are one writer's own, and none is lost.
    assert_eq!(
        (&answer["sessions"][0]["id"], spread),
        (&scratch.expected()["id"], BTreeSet::from([1, 2]))
    );
}

#[test]
fn a_salvage_is_a_new_session_in_the_same_place_and_the_original_can_come_back() {
    let scratch = Scratch::generated();
    let kinds = ["tools", "image", "fork", "compacted"];
    let torn = scratch.id("tools");
    fs::write(scratch.log_path(torn), [scratch.log(torn), vec![0; 64]].concat()).unwrap();
    let (logs, registry) = (scratch.logs(), scratch.registry());
    let salvaged = kinds.map(|kind| {
        let answer = scratch.ok(&["salvage", scratch.id(kind), "--apply"]);
        assert!(scratch.row(scratch.id(kind)).is_null());
        let is_new = |session: &&Value| session["sourceId"] == scratch.id(kind);
        string(&items(&answer["sessions"]).iter().find(is_new).unwrap()["id"]).to_owned()
    });
    assert_eq!(items(&scratch.ok(&["trash", "list"])["entries"]).len(), kinds.len());
    needs_dsh!();
    let verdict = scratch.check_in_web(&salvaged.each_ref().map(String::as_str)).accepted();
    for (id, was) in salvaged.iter().zip(kinds.map(|kind| scratch.session(kind))) {
        let now = verdict.session(id);
        assert_eq!(
            [&now["sidebar_title"], &now["workspace"]["path"]],
            [&was["title"], &was["cwd"]]
        );
        assert!(verdict.sent_to_model(id).contains(string(&was["word"])), "{was}");
    }
    for _ in kinds {
        scratch.ok(&["undo"]);
    }
    assert_eq!((scratch.logs() == logs, scratch.registry()), (true, registry));
}

#[test]
fn a_restored_session_gets_its_lost_image_from_an_older_backup_or_does_not_send_it() {
    let scratch = Scratch::generated();
    let (id, drive, late) = (scratch.id("image"), scratch.folder("drive"), scratch.folder("late"));
    let early = scratch.folder("drive/early");
    scratch.ok(&["backup", "--to", text(&early)]);
    let folder = scratch.home().join("attachments/v1/objects");
    let (name, whole) = files_under(&folder).pop_first().unwrap();
    fs::remove_file(folder.join(&name)).unwrap();
    scratch.ok(&["rename", id, "Lost"]);
    scratch.ok(&["backup", "--to", text(&late)]);

    let (without, with) = (Scratch::empty(), Scratch::empty());
    without.ok(&["restore", text(&late), "--mine"]);
    with.ok(&["restore", text(&late), text(&early), "--mine"]);
    assert!(files_under(&with.home().join("attachments/v1/objects"))[&name] == whole);
    assert!(with.log(id) == scratch.log(id));

    let versions = scratch.ok(&["versions", id]);
    assert_eq!(versions["outOfReach"], json!([]));
    fs::rename(&drive, drive.with_file_name("away")).unwrap();
    assert!(string(&scratch.ok(&["versions", id])["outOfReach"][0]).ends_with("early"));
    needs_dsh!();
    without.check_only(&[id]).accepted();
}

#[test]
fn an_image_that_was_withheld_while_the_backups_were_away_is_sent_again() {
    let homes = [true, false].map(|recovers_first| {
        let scratch = Scratch::generated();
        let (id, drive) = (scratch.id("image"), scratch.folder("drive"));
        let (backups, away) = (scratch.folder("drive/backups"), drive.with_file_name("away"));
        scratch.ok(&["backup", "--to", text(&backups)]);
        let folder = scratch.home().join("attachments/v1/objects");
        let (name, whole) = files_under(&folder).pop_first().unwrap();
        let path = folder.join(name);
        fs::remove_file(&path).unwrap();
        fs::write(&path, &whole[..40]).unwrap();
        let offloads = || {
            let rows = drydock_testkit::rows(&scratch.log(id));
            rows.iter().filter(|row| row["type"] == "image/offload").count()
        };

        fs::rename(&drive, &away).unwrap();
        for command in [&["repair"][..], &["repair", "--apply"]] {
            let notes = scratch.ok(command)["notes"].take();
            assert_eq!(column(&notes, "code"), ["backups-out-of-reach"]);
            assert!(string(&notes[0]["path"]).ends_with("backups"));
        }
        assert_eq!((offloads(), diagnose(&scratch)), (1, (Vec::new(), false)));
        scratch.ok(&["compact", id, "--mode", "compact", "--apply"]);

        fs::rename(&away, &drive).unwrap();
        if recovers_first {
            scratch.ok(&["attachments", "--recover"]);
            assert_eq!(diagnose(&scratch), (vec!["withheld-image".to_owned()], false));
        }
        let answer = scratch.ok(&["repair", "--apply"]);
        assert_eq!(answer["sessions"][0]["repair"]["sent"]["restoredImages"], 1);
        assert!(fs::read(&path).unwrap() == whole);
        assert_eq!((offloads(), diagnose(&scratch)), (0, (Vec::new(), false)));
        scratch
    });
    needs_dsh!();
    let id = homes[0].id("image");
    let sent = homes[0].check_only(&[id]).accepted().sent_to_model(id);
    assert!(sent.lines().any(|line| line == "base64"));
}

/// As DSH does with the first image of a session when there are too many.
pub fn offload_image(scratch: &Scratch, id: &str) {
    let has_image = |row: &Value| {
        row["type"] == "user/message"
            && column(&row["data"]["content"], "type").contains(&json!("image"))
    };
    let prompt = drydock_testkit::rows(&scratch.log(id)).into_iter().find(has_image).unwrap();
    let targets = json!([{"seq": prompt["seq"], "imageIndexes": [0]}]);
    append(scratch, id, [("image/offload", json!({"targets": targets}))]);
}

#[test]
fn an_image_that_dsh_offloaded_stays_so() {
    let scratch = Scratch::generated();
    let id = scratch.id("image");
    offload_image(&scratch, id);
    assert_eq!(diagnose(&scratch), (Vec::new(), false));
    assert_eq!(scratch.ok(&["repair", id, "--apply"])["applied"], false);
}
