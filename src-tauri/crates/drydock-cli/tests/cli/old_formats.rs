use std::fs;

use drydock_testkit::{RELEASES, Scratch, frames, needs_dsh, rows};
use serde_json::Value;

use crate::doctor::diagnose;
use crate::{Drydock, items, string, text};

#[test]
fn show_events_equals_what_dsh_reads_for_every_release() {
    needs_dsh!();
    for release in RELEASES {
        let scratch = Scratch::generated_by(release);
        let theirs = scratch.all_events();
        let accepted: Vec<_> =
            theirs.as_object().unwrap().iter().filter(|(_, events)| events.is_array()).collect();
        assert!(accepted.len() >= 9, "{release}");
        for (id, events) in accepted {
            let printed = String::from_utf8(scratch.run(&["show", id, "--events"]).stdout).unwrap();
            assert!(
                printed
                    .lines()
                    .map(|line| line.parse::<Value>().unwrap())
                    .eq(items(events).iter().cloned()),
                "{release} {id}"
            );
        }
    }
}

#[test]
fn an_upgrade_writes_v4_beside_the_old_files_and_dsh_continues_it() {
    needs_dsh!();
    for release in &RELEASES[1..] {
        let scratch = Scratch::generated_by(release);
        let old = scratch.logs();
        let one = scratch.ok(&["upgrade", scratch.id("parent"), "--apply"]);
        assert_eq!(
            items(&one["sessions"])
                .iter()
                .map(|session| string(&session["id"]))
                .collect::<Vec<_>>(),
            ["subagent", "parent"].map(|kind| scratch.id(kind))
        );
        assert_eq!(one["notes"][0]["code"], "needs-newer-dsh");
        scratch.ok(&["upgrade", "--apply"]);

        let now = scratch.logs();
        assert!(
            now.len() == 2 * old.len() && old.iter().all(|(name, bytes)| now[name] == *bytes),
            "{release}"
        );
        let verdict = scratch.check().accepted();
        for expected in items(&scratch.expected()["sessions"]) {
            assert!(
                verdict.sent_to_model(string(&expected["id"])).contains(string(&expected["word"])),
                "{release} {expected}"
            );
        }
        let catalog = rows(&scratch.log(scratch.id("parent")))
            .into_iter()
            .find(|row| row["type"] == "subagent/catalog");
        assert_ne!(catalog.unwrap()["data"]["mode"], "unknown", "{release}");
        assert_eq!(diagnose(&scratch), (Vec::new(), false), "{release}");
        assert_eq!(scratch.ok(&["upgrade", "--apply"])["applied"], false);

        scratch.ok(&["undo"]);
        scratch.ok(&["undo"]);
        assert!(scratch.logs() == old, "{release}");
    }
}

#[test]
fn an_old_session_is_renamed_moved_and_exported_like_any_other() {
    let (scratch, target) = (Scratch::generated_by(RELEASES[2]), Scratch::empty());
    let ([chat, parent, child], new) =
        (["chat", "parent", "subagent"].map(|kind| scratch.id(kind)), scratch.folder("new"));
    target.ok(&["import", &scratch.export(&[parent, scratch.id("image")])]);
    needs_dsh!();
    assert_eq!(target.check_in_web(&[]).accepted().sessions().len(), 3);

    scratch.ok(&["rename", chat, "Old and renamed"]);
    scratch.ok(&["move", parent, "--to", text(&new), "--apply"]);
    let verdict = scratch.check_in_web(&[chat, parent, child]).accepted();
    assert_eq!(verdict.session(chat)["sidebar_title"], "Old and renamed");
    assert_eq!([parent, child].map(|id| verdict.session(id)["cwd"].clone()), [text(&new); 2]);
}

#[test]
fn turns_that_an_older_dsh_adds_after_an_upgrade_are_noticed_and_kept() {
    let scratch = Scratch::generated_by(RELEASES[1]);
    let id = scratch.id("chat");
    let (path, whole) = (scratch.log_path(id), scratch.log(id));
    let frames = frames(&whole);
    let last_prompt = frames.iter().position(|frame| {
        rows(frame).iter().any(|row| row.to_string().contains("Thanks, that is all."))
    });
    fs::write(&path, frames[..last_prompt.unwrap()].concat()).unwrap();
    scratch.ok(&["upgrade", id, "--apply"]);
    fs::write(&path, &whole).unwrap();

    assert_eq!(diagnose(&scratch), (vec!["older-generation-grew".to_owned()], false));
    assert_eq!(scratch.ok(&["upgrade", id])["notes"][0]["code"], "older-dsh-wrote");
    scratch.refused(&["undo"], "changed-since");
    scratch
        .refused(&["move", id, "--to", text(&scratch.folder("new")), "--apply"], "older-dsh-wrote");

    let repaired = scratch.ok(&["repair", id, "--apply"]);
    let copy = string(&repaired["sessions"][1]["id"]);
    needs_dsh!();
    let verdict = scratch.check_only(&[id, copy]).accepted();
    assert_eq!([id, copy].map(|id| verdict.session(id)["turns"].clone()), [2, 3]);
}

#[test]
fn an_empty_log_gives_way_to_the_generation_before_it() {
    let scratch = Scratch::generated_by(RELEASES[1]);
    let (id, old) = (scratch.id("chat"), scratch.logs());
    fs::write(scratch.log_path(id).with_file_name("session.v4.jsonl.zstd"), "").unwrap();
    scratch.ok(&["repair", "--apply"]);
    assert!(scratch.logs() == old);
}

#[test]
fn putting_an_old_parent_in_its_place_can_be_undone() {
    let scratch = Scratch::generated_by(RELEASES[2]);
    let folder = scratch.log_path(scratch.id("parent")).parent().unwrap().to_owned();
    fs::rename(&folder, folder.with_extension("bak")).unwrap();
    let misplaced = scratch.logs();
    scratch.ok(&["repair", "--apply"]);
    assert!(folder.exists());
    scratch.ok(&["undo"]);
    assert!(scratch.logs() == misplaced);
}

#[test]
fn what_a_log_has_lost_comes_back_from_the_generation_before_it() {
    let scratch = Scratch::generated_by(RELEASES[1]);
    let [emptied, holed] = ["chat", "tools"].map(|kind| scratch.id(kind));
    scratch.ok(&["upgrade", emptied, holed, "--apply"]);
    let whole = scratch.logs();
    fs::write(scratch.log_path(emptied), frames(&scratch.log(emptied))[0]).unwrap();
    let mut log = rows(&scratch.log(holed));
    log.remove(log.iter().position(|row| row["type"] == "assistant/message").unwrap());
    fs::write(scratch.log_path(holed), drydock_testkit::pack(log)).unwrap();
    scratch.ok(&["repair", "--apply"]);
    assert!(scratch.logs() == whole);
}
