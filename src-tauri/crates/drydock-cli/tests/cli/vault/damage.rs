//! Runs that are cut off, and files that rot.

use std::fs;
use std::path::PathBuf;
use std::process::Stdio;
use std::sync::{Arc, Mutex};

use drydock_testkit::{Treatment, files_under, needs_dsh};

use super::{Protected, inside, noise, reset};
use crate::{Drydock, HARMONICS, OFFLINE, add_turn, failed, items, string};

/// A cut leaves its request undone or half done. A kill comes while the server does all of it.
#[test]
fn a_kill_or_a_cut_at_every_request_of_a_snapshot_and_a_prune_loses_no_snapshot() {
    needs_dsh!();
    let (vault, proxy, _server) = Protected::on_webdav();
    // Thirteen snapshots of one hour: the next run thins, and the prune then has packs to rewrite.
    let mut logs = Vec::new();
    for turn in 0..13 {
        add_turn(&vault, OFFLINE, &format!("Turn {turn}"));
        logs.push((vault.snapshot()["id"].take(), vault.logs()));
        if turn == 10 {
            vault.make_upkeep_due();
        }
    }
    // Reading back would only add requests that change nothing.
    vault.ok(&["vault", "check"]);
    add_turn(&vault, HARMONICS, "The last turn");
    vault.make_upkeep_due();
    let (repository, reader) = (vault.repository(), vault.new_computer(&[]));
    let saved = [repository, vault.folder("own")].map(|folder| (files_under(&folder), folder));
    let mut methods = Vec::new();
    for (at, kills) in (0..).flat_map(|at| [(at, false), (at, true)]) {
        saved.iter().for_each(|(files, folder)| reset(folder, files));
        let process = Arc::new(Mutex::new(None::<std::process::Child>));
        let victim = process.clone();
        // Making a folder changes nothing that counts, and depends on the names that packs get.
        let mut counted = 0;
        proxy.treat(move |request| {
            let is_for_folder = request.method == "MKCOL"
                || request.path.ends_with('/') && request.path.contains("/data/");
            counted += usize::from(!is_for_folder);
            if counted <= at {
                return Treatment::Pass;
            }
            if !kills {
                return Treatment::CutOnTheWay;
            }
            while victim.lock().unwrap().as_mut().map(|process| process.kill().unwrap()).is_none() {
                std::thread::yield_now();
            }
            Treatment::CutAfterwards
        });
        let mut command = vault.command();
        command.args(["vault", "snapshot"]).stdout(Stdio::null()).stderr(Stdio::null());
        *process.lock().unwrap() = Some(command.spawn().unwrap());
        let status = loop {
            if let Some(status) = process.lock().unwrap().as_mut().unwrap().try_wait().unwrap() {
                break status;
            }
            std::thread::sleep(std::time::Duration::from_millis(5));
        };
        let last = proxy.requests().pop().unwrap();
        proxy.pass();
        if status.success() {
            break;
        }
        methods.push(last.method.clone());

        // Before anything is mended, another computer finds every file of every snapshot.
        let (id, expected) = &logs[2 + at % 11];
        let _ = fs::remove_dir_all(reader.home());
        reader.ok(&["vault", "restore", string(id)]);
        assert!(reader.logs() == *expected, "{last:?}");

        vault.snapshot();
        let listed = vault.snapshot_ids();
        assert!(logs[2..].iter().all(|(id, _)| listed.contains(id)), "{last:?}");
        vault.ok(&["vault", "check"]);
        if last.method == "PUT" && !kills {
            vault.check_with_restic();
        }
    }
    for method in ["PROPFIND", "PUT", "GET", "DELETE"] {
        assert!(methods.iter().filter(|it| *it == method).count() >= 2, "{methods:?}");
    }
    assert!(inside(&vault.restored_by_restic("latest"), "home/sessions") == vault.logs());
}

/// By size, the largest last.
fn files_in(vault: &Protected, folder: &str) -> Vec<PathBuf> {
    let folder = vault.repository().join(folder);
    let mut files: Vec<_> = files_under(&folder).into_iter().collect();
    files.sort_by_key(|(_, bytes)| bytes.len());
    files.into_iter().map(|(name, _)| folder.join(name)).collect()
}

fn flip_a_byte(path: &PathBuf) {
    let mut bytes = fs::read(path).unwrap();
    let middle = bytes.len() / 2;
    bytes[middle] ^= 1;
    fs::write(path, bytes).unwrap();
}

#[test]
fn any_file_that_rots_or_goes_is_found_and_mended_from_the_computer() {
    needs_dsh!();
    let vault = Protected::in_folder();
    let (first, old_logs) = (vault.snapshot()["id"].take(), vault.logs());
    add_turn(&vault, OFFLINE, "Later");
    vault.snapshot();
    let mut files = ["data", "index", "keys"].map(|folder| files_in(&vault, folder)).concat();
    files.push(vault.repository().join("config"));
    let reader = vault.new_computer(&[]);
    let saved = [vault.folder.clone(), vault.folder("own")].map(|it| (files_under(&it), it));
    let removed = files[..files.len() - 1].iter().map(|file| (file, true));
    for (file, is_removed) in files.iter().map(|file| (file, false)).chain(removed) {
        saved.iter().for_each(|(files, folder)| reset(folder, files));
        if is_removed {
            fs::remove_file(file).unwrap()
        } else {
            flip_a_byte(file)
        }
        vault.refused(&["vault", "check"], "vault-damaged");
        // The home no longer has the old log, nor what described it. Only those can be lost.
        let mended = super::json_of(vault.command().args(["vault", "snapshot"]));
        assert!(
            mended["error"].is_null() || file.parent().unwrap().parent().unwrap().ends_with("data"),
            "{file:?}: {mended}"
        );
        vault.ok(&["vault", "check"]);
        let _ = fs::remove_dir_all(reader.home());
        if mended["error"].is_null() {
            reader.ok(&["vault", "restore", string(&first)]);
            assert!(reader.logs() == old_logs, "{file:?}");
        }
        assert!(
            inside(&vault.restored_by_restic("latest"), "home/sessions") == vault.logs(),
            "{file:?}"
        );
    }
    vault.check_with_restic();
}

#[test]
fn a_damaged_pack_costs_only_the_file_that_it_hits_and_reading_back_finds_it() {
    let vault = Protected::in_folder();
    add_turn(&vault, OFFLINE, &hex::encode(noise(3, 400_000)));
    vault.snapshot();
    let (harmonics, count) = (vault.log(HARMONICS), vault.logs().len());
    flip_a_byte(files_in(&vault, "data").last().unwrap());
    let other = vault.new_computer(&[]);
    let restored = failed(&other, &["vault", "restore"]);
    assert_eq!(restored["error"]["code"], "vault-damaged");
    assert!(other.logs().len() == count - 1 && other.row(OFFLINE).is_null());

    // The damaged pack now has the only copy of this session.
    fs::remove_dir_all(vault.log_path(HARMONICS).parent().unwrap()).unwrap();
    vault.make_upkeep_due();
    let report = vault.refused(&["vault", "snapshot"], "sessions-gone");
    assert_eq!(items(&report["snapshots"][0]["mended"]).len(), 1);
    vault.ok(&["vault", "check"]);
    let other = vault.new_computer(&[]);
    other.ok(&["vault", "restore"]);
    assert!(other.log(HARMONICS) == harmonics && other.log(OFFLINE) == vault.log(OFFLINE));
}

#[test]
fn without_its_cache_and_what_it_remembers_a_computer_goes_on() {
    let vault = Protected::in_folder();
    vault.snapshot();
    fs::remove_dir_all(vault.folder("own/cache")).unwrap();
    let own = vault.folder("own/vaults");
    for name in files_under(&own).into_keys().filter(|name| !name.ends_with("keys.json")) {
        fs::remove_file(own.join(name)).unwrap();
    }
    assert_eq!(vault.snapshot()["unchanged"], true);
    for (name, bytes) in files_under(&vault.folder("own/cache/vaults")) {
        fs::write(vault.folder("own/cache/vaults").join(name), vec![0; bytes.len()]).unwrap();
    }
    assert_eq!(vault.snapshot()["unchanged"], true);
    vault.ok(&["vault", "check"]);
}

#[test]
fn a_snapshot_whose_file_is_gone_is_put_back_or_else_reported() {
    let vault = Protected::in_folder();
    vault.snapshot();
    let first = files_in(&vault, "snapshots").remove(0);
    fs::remove_dir_all(vault.log_path(HARMONICS).parent().unwrap()).unwrap();
    vault.refused(&["vault", "snapshot"], "sessions-gone");
    vault.ok(&["forget", HARMONICS, "--apply"]);
    fs::remove_file(&first).unwrap();
    assert_eq!(items(&vault.snapshot()["mended"]).len(), 1);
    assert_eq!(vault.ok(&["vault", "sessions", "--gone"])["sessions"][0]["id"], HARMONICS);

    fs::remove_file(&first).unwrap();
    fs::remove_dir_all(vault.folder("own/cache")).unwrap();
    vault.refused(&["vault", "snapshot"], "vault-damaged");
    vault.snapshot();
}
