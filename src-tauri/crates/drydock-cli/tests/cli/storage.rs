//! Space, and the attachment store.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use drydock_testkit::{RELEASES, Scratch, files_under, needs_dsh, pack};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::{Drydock, items, string};

/// Stores an image with these bytes, and returns its path in the home and a row that refers to it.
fn store(scratch: &Scratch, bytes: &str) -> (PathBuf, Value) {
    let hex = hex::encode(Sha256::digest(bytes));
    let path = PathBuf::from(format!("attachments/v1/objects/{}/{hex}", &hex[..2]));
    scratch.write_all([(path.clone(), bytes.into())]);
    (path, json!({"attachmentId": format!("sha256:{hex}")}))
}

fn append(scratch: &Scratch, id: &str, line: impl ToString) {
    fs::write(scratch.log_path(id), [scratch.log(id), pack([line])].concat()).unwrap();
}

fn cleaned(scratch: &Scratch, answer: &Value) -> BTreeSet<PathBuf> {
    let paths =
        items(&answer["singleFiles"]).iter().map(|file| PathBuf::from(string(&file["path"])));
    paths.map(|path| path.strip_prefix(scratch.home()).unwrap().to_owned()).collect()
}

#[test]
fn clean_spares_what_only_a_trashed_old_damaged_or_replaced_log_refers_to() {
    let scratch = Scratch::generated_by(RELEASES[1]);
    let [image, file, damaged] = ["image", "file", "chat"].map(|kind| scratch.id(kind));
    let compacted = scratch.id("tools");
    scratch.ok(&["upgrade", file, compacted, "--apply"]);
    let (seq, data) =
        (drydock_testkit::rows(&scratch.log(compacted)).len() - 1, store(&scratch, "replaced").1);
    append(
        &scratch,
        compacted,
        json!({"type": "plugin:a/b", "seq": seq, "time": 1, "data": data, "ignorable": true}),
    );
    scratch.ok(&["compact", compacted, "--keep-last-turns=1", "--mode=compact", "--apply"]);
    assert!(
        !String::from_utf8_lossy(&zstd::decode_all(&scratch.log(compacted)[..]).unwrap())
            .contains("plugin:a/b")
    );
    // The file is then named by an old generation alone.
    let header = drydock_testkit::rows(&scratch.log(file)).swap_remove(0);
    fs::write(scratch.log_path(file), pack([header])).unwrap();
    scratch.ok(&["delete", image, "--apply"]);
    append(&scratch, damaged, format!("{{\"cut off\": {}", store(&scratch, "in a torn row").1));
    let (orphan, _) = store(&scratch, "nobody's");
    let [stale, fresh] =
        ["stale", "fresh"].map(|name| PathBuf::from("attachments/v1/tmp").join(name));
    scratch.write_all([stale.clone(), fresh].map(|path| (path, b"half".into())));
    let two_days_ago = SystemTime::now() - Duration::from_hours(48);
    File::open(scratch.home().join(&stale)).unwrap().set_modified(two_days_ago).unwrap();
    let expected = BTreeSet::from([orphan, stale]);
    assert_eq!(cleaned(&scratch, &scratch.ok(&["clean"])), expected);

    let before = files_under(&scratch.home().join("attachments"));
    assert_eq!(cleaned(&scratch, &scratch.ok(&["clean", "--apply"])), expected);
    assert_eq!(files_under(&scratch.home().join("attachments")).len(), before.len() - 2);
    scratch.ok(&["undo"]);
    assert!(files_under(&scratch.home().join("attachments")) == before);
    scratch.ok(&["clean", "--apply"]);
    scratch.ok(&["trash", "restore", image]);
    needs_dsh!();
    scratch.check_only(&[image]).accepted();
}

#[test]
fn attachments_stay_while_dsh_runs_or_a_frame_is_lost_and_are_checked_again_at_purge() {
    let scratch = Scratch::generated();
    let [(reused, reference), (orphan, _)] = ["reused", "orphan"].map(|it| store(&scratch, it));
    needs_dsh!();
    let dsh = scratch.hold(scratch.id("tools"));
    let answer = scratch.ok(&["clean", "--apply"]);
    assert_eq!(
        json!([answer["applied"], answer["notes"][0]["code"]]),
        json!([false, "attachments-need-dsh-stopped"])
    );
    drop(dsh);
    let (path, log) = (scratch.log_path(scratch.id("chat")), scratch.log(scratch.id("chat")));
    let mut corrupt = log.clone();
    corrupt[drydock_testkit::frames(&log)[0].len() + 20..][..16].fill(0);
    fs::write(&path, corrupt).unwrap();
    assert_eq!(scratch.ok(&["clean"])["notes"][0]["code"], "attachments-need-repair");
    fs::write(path, log).unwrap();

    scratch.ok(&["clean", "--apply"]);
    append(&scratch, scratch.id("chat"), reference);
    let purged = scratch.ok(&["trash", "purge", "--all", "--apply"]);
    assert_eq!(cleaned(&scratch, &purged), [orphan].into());
    assert_eq!(fs::read(scratch.home().join(reused)).unwrap(), b"reused");
    assert!(files_under(&scratch.home().join("drydock/trash")).is_empty());
}

#[test]
fn a_lost_or_corrupt_attachment_is_reported_by_session_and_comes_back_from_a_backup() {
    let scratch = Scratch::generated();
    let (store, ids) =
        (scratch.home().join("attachments"), ["image", "file"].map(|it| scratch.id(it)));
    let before = files_under(&store);
    scratch.ok(&["backup"]);
    fs::remove_dir_all(store.join("v1/objects")).unwrap();
    before
        .keys()
        .filter(|name| name.starts_with("v1/files"))
        .for_each(|it| fs::write(store.join(it), "rot").unwrap());
    let report = scratch.ok(&["attachments"]);
    let lost = items(&report["missing"])
        .iter()
        .map(|it| (string(&it["sessionId"]), it["corrupt"] == true));
    assert_eq!(lost.collect::<BTreeSet<_>>(), [(ids[0], false), (ids[1], true)].into());

    scratch.ok(&["attachments", "--recover"]);
    assert!(files_under(&store) == before);
    needs_dsh!();
    scratch.check_only(&ids).accepted();
}

#[test]
fn storage_adds_up_and_its_rows_can_be_compacted_for_real_space() {
    let scratch = Scratch::generated_by(RELEASES[1]);
    let size = |folder: &str| {
        files_under(&scratch.home().join(folder)).values().map(Vec::len).sum::<usize>()
    };
    let old = size("sessions");
    scratch.ok(&["upgrade", "--apply"]);
    let storage = scratch.ok(&["storage"]);
    assert_eq!(
        json!([storage["total"]["oldGenerations"], storage["total"]["logs"]]),
        json!([old, size("sessions") - old])
    );
    let sum = |list: &Value, key: &str| {
        items(list).iter().map(|it| it[key].as_u64().unwrap()).sum::<u64>()
    };
    assert_eq!(sum(&storage["workspaces"], "attachments"), storage["total"]["attachments"]);
    // A fork's first three turns are its parent's.
    assert_eq!(
        sum(&storage["days"], "turns"),
        sum(&scratch.ok(&["list"])["sessions"], "turns") - 3
    );

    assert_eq!(scratch.ok(&["storage", "--older-than-days=9999"])["sessions"], json!([]));
    let least = format!("{}B", storage["sessions"][1]["bytes"]);
    let ids = String::from_utf8(scratch.run(&["storage", "--larger-than", &least, "--ids"]).stdout)
        .unwrap();
    let ids: Vec<_> = ids.lines().collect();
    assert_eq!(
        items(&scratch.ok(&[&["compact", "--apply"], &ids[..]].concat())["sessions"]).len(),
        2
    );
    // The copies from before the upgrade are links to the old generations, which count once.
    let total = scratch.ok(&["storage"])["total"].take();
    let undo_copies = total["undoCopies"].as_u64().unwrap() as usize;
    assert!(0 < undo_copies && undo_copies < size("drydock/undo"), "{total}");
    assert_eq!(
        scratch.ok(&["trash", "purge-undo", "--older-than-days=1", "--apply"])["applied"],
        false
    );
    scratch.ok(&["trash", "purge-undo", "--apply"]);
    assert_eq!(size("drydock/undo"), 0);
    scratch.refused(&["undo"], "cannot-undo");
    needs_dsh!();
    scratch.check_only(&ids).accepted();
}

#[test]
fn an_old_generation_that_an_undo_copy_links_to_counts_once() {
    let scratch = Scratch::generated_by(RELEASES[1]);
    scratch.ok(&["upgrade", "--apply"]);
    let size = |folder: &str| {
        files_under(&scratch.home().join(folder)).values().map(Vec::len).sum::<usize>()
    };
    assert!(size("drydock/undo") > 0);
    assert_eq!(scratch.ok(&["storage"])["total"]["undoCopies"], 0);

    // After half a frame nothing can be appended, so the log is written anew.
    let (before, id) = (size("drydock/undo"), scratch.id("tools"));
    let log = [&scratch.log(id)[..], &scratch.log(id)[..9]].concat();
    fs::write(scratch.log_path(id), &log).unwrap();
    scratch.ok(&["rename", id, "Tides"]);
    assert!(size("drydock/undo") > before + log.len());
    assert_eq!(scratch.ok(&["storage"])["total"]["undoCopies"], log.len());
}
