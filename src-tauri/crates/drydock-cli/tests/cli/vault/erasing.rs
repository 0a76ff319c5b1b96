//! Erasing a session or a secret from every snapshot.

use std::fs;
use std::io::Write;
use std::process::Stdio;

use drydock_core::api::Job;
use drydock_core::{Drydock as Core, Environment};
use drydock_testkit::{files_under, needs_dsh, restic};
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use super::{Protected, json_of, noise, reset};
use crate::secrets::{KEY, NO_FILES, holders};
use crate::{Drydock, HARMONICS, OFFLINE, add_turn, column, has_note, items, string};

/// Whether restic finds `word` in any snapshot.
fn snapshots_hold(vault: &Protected, word: &str) -> bool {
    let holds = |bytes: &Vec<u8>| {
        let unpacked = zstd::decode_all(&bytes[..]).unwrap_or_else(|_| bytes.clone());
        String::from_utf8_lossy(&unpacked).contains(word)
    };
    vault.snapshot_ids().iter().any(|id| vault.restored_by_restic(string(id)).values().any(holds))
}

fn size_of(vault: &Protected) -> usize {
    files_under(&vault.folder).values().map(Vec::len).sum()
}

#[test]
fn an_erased_session_leaves_every_snapshot_and_a_week_later_every_pack() {
    needs_dsh!();
    let (vault, _proxy, _server) = Protected::on_webdav();
    add_turn(&vault, OFFLINE, &format!("quokka {}", hex::encode(noise(4, 500_000))));
    vault.snapshot();
    add_turn(&vault, HARMONICS, "It stays");
    vault.snapshot();
    let deleted = vault.ok(&["delete", OFFLINE, "--permanent", "--apply"]);
    assert!(matches!(items(&deleted["traces"]), [only] if only["kind"] == "vault"), "{deleted}");
    vault.snapshot();
    assert!(snapshots_hold(&vault, "quokka"));

    let erased = vault.ok(&["trash", "purge-backups", OFFLINE, "--apply"]);
    assert!(has_note(&erased, "vault-keeps-packs"), "{erased}");
    assert!(!snapshots_hold(&vault, "quokka") && !snapshots_hold(&vault, "offline tide"));
    assert_eq!(items(&vault.ok(&["versions", HARMONICS])["versions"]).len(), 2);
    let until = vault.ok(&["vault", "status"])["vaults"][0]["erasedUntil"].as_i64().unwrap();
    assert_eq!((until - Timestamp::now().as_millisecond()) / 3_600_000, 7 * 24 - 1);
    assert!(
        size_of(&vault) > 500_000
            && files_under(&vault.folder("own/cache/vaults")).values().all(|it| it.len() < 500_000)
    );

    let clock = || Timestamp::now() + SignedDuration::from_hours(7 * 24);
    let later = Core::open(
        Environment { clock, ..Environment::under(&vault.folder("own")) },
        &vault.home(),
    )
    .unwrap();
    let reports = later
        .backups
        .take_snapshots(&later.backups.own_vaults().unwrap(), &Job::default())
        .unwrap();
    assert_eq!(reports[0].skipped, []);
    assert!(
        size_of(&vault) < 100_000
            && later.backups.status().unwrap().vaults[0].erased_until.is_none()
    );
    vault.check_with_restic();
    let said = restic(&vault.repository(), &vault.phrase, &["check"]);
    assert!(!String::from_utf8_lossy(&said).contains("additional files"));
    let other = vault.new_computer(&[]);
    other.ok(&["vault", "restore"]);
    assert!(other.logs() == vault.logs());
}

fn erase_key(vault: &Protected, more: &[&str]) -> Value {
    let mut command = vault.command();
    command.args(["secrets", "erase", "--stdin", "--apply", "--json"]).args(more);
    let mut process =
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    process.stdin.take().unwrap().write_all(KEY.as_bytes()).unwrap();
    serde_json::from_slice(&process.wait_with_output().unwrap().stdout).unwrap()
}

#[test]
fn an_erased_secret_leaves_every_snapshot_once_its_drive_is_there() {
    needs_dsh!();
    let vault = Protected::in_folder();
    add_turn(&vault, OFFLINE, &format!("My key is {KEY}"));
    vault.snapshot();
    vault.ok(&["rename", OFFLINE, &format!("About {KEY}")]);
    vault.snapshot();
    assert!(has_note(&erase_key(&vault, &[]), "secret-may-be-in-backups"));
    vault.snapshot();
    assert_eq!(items(&vault.ok(&["versions", OFFLINE])["versions"]).len(), 3);
    assert!(holders(&vault, KEY) == NO_FILES && snapshots_hold(&vault, KEY));

    let away = vault.folder("away").join("vault");
    fs::rename(&vault.folder, &away).unwrap();
    assert!(!erase_key(&vault, &["--backups"])["error"].is_null());
    fs::rename(&away, &vault.folder).unwrap();
    let erased = erase_key(&vault, &["--backups"]);
    assert!(erased["error"].is_null() && has_note(&erased, "vault-keeps-packs"), "{erased}");
    assert!(!snapshots_hold(&vault, KEY));
    vault.ok(&["vault", "check"]);

    let (other, oldest) = (vault.new_computer(&[]), vault.snapshot_ids().pop().unwrap());
    other.ok(&["vault", "restore", string(&oldest)]);
    assert_eq!(other.row(OFFLINE)["turns"], json!(3));
    other.check_only(&[OFFLINE]).accepted();
}

#[test]
fn a_turn_is_not_called_lost_because_its_secret_was_erased() {
    needs_dsh!();
    let vault = Protected::in_folder();
    add_turn(&vault, OFFLINE, &format!("My key is {KEY}"));
    vault.snapshot();
    erase_key(&vault, &[]);
    assert!(snapshots_hold(&vault, KEY));
    assert_eq!(vault.ok(&["doctor"])["offers"], json!([]));
}

#[test]
fn another_computers_copy_is_named_and_does_not_bring_an_erased_secret_back() {
    let vault = Protected::in_folder();
    add_turn(&vault, OFFLINE, &format!("My key is {KEY}"));
    vault.snapshot();
    let other = vault.new_computer(&[]);
    other.ok(&["vault", "restore"]);
    other.ok(&["vault", "snapshot"]);
    assert_eq!(erase_key(&vault, &["--backups"])["error"]["reason"], "other-computer");

    let third = vault.new_computer(&[]);
    for computer in [&vault.scratch, &third] {
        computer.ok(&["vault", "restore"]);
        assert_eq!(holders(computer, KEY), NO_FILES);
        assert_eq!(computer.logs().len(), other.logs().len());
    }
    add_turn(&other, OFFLINE, "Only here");
    other.ok(&["vault", "snapshot"]);
    let restored = vault.ok(&["vault", "restore"]);
    assert!(has_note(&restored, "erased-secret-returns"), "{restored}");
    assert_eq!(items(&vault.ok(&["search", "Only here"])["hits"]).len(), 1);
}

#[test]
fn erasing_follows_a_home_that_moved_and_notices_an_older_copy_and_a_vault_that_was_left() {
    let vault = Protected::in_folder();
    vault.snapshot();
    let (older, new_home) = (files_under(&vault.folder), vault.folder("new").join("home"));
    fs::remove_dir_all(vault.home()).unwrap();
    let run =
        |arguments: &[&str]| json_of(vault.command().env("DSH_HOME", &new_home).args(arguments));
    let erase = ["trash", "purge-backups", OFFLINE, "--apply"];
    for arguments in
        [&["vault", "restore"][..], &["delete", OFFLINE, "--permanent", "--apply"], &erase]
    {
        assert_eq!(run(arguments)["error"], Value::Null);
    }
    assert_eq!(run(&["vault", "sessions", "--gone"])["sessions"], json!([]));
    assert_eq!(run(&["vault", "snapshot"])["error"], Value::Null);

    reset(&vault.folder, &older);
    let report = run(&["vault", "snapshot"])["snapshots"][0].take();
    assert!(
        column(&report["skipped"], "reason").contains(&json!("erased-text-is-back")),
        "{report}"
    );
    run(&["vault", "leave"]);
    assert!(has_note(&run(&erase), "text-may-stay"));
    fs::remove_dir_all(&vault.folder).unwrap();
    assert!(!has_note(&run(&erase), "text-may-stay"));
}
