//! What goes into a snapshot, and how it comes back.

use std::fs;

use drydock_testkit::{LOGIN, Scratch, Server, files_under, needs_dsh, restic};
use serde_json::json;

use super::{Protected, answer_of, inside, noise, with_login};
use crate::sqlite_store::setting::{NEW, Setting, add_event, count_events};
use crate::stored::stored;
use crate::{
    Drydock, HARMONICS, HEIGHTS, OFFLINE, add_turn, column, failed, has_note, items, string, text,
};

#[test]
fn restic_restores_from_webdav_what_a_zip_holds_and_a_new_computer_continues_it() {
    needs_dsh!();
    let scratch = Scratch::written_afresh();
    let (project, server) =
        (scratch.session("chat")["cwd"].clone(), Server::webdav(&scratch.folder("server")));
    let big = std::path::Path::new(string(&project)).join("图 100%.bin");
    fs::write(&big, noise(1, 1_500_000)).unwrap();
    scratch.write_all([("skills/tides/SKILL.md".into(), b"# Tides".to_vec())]);
    let folder = scratch.folder("server").join("vault");
    let vault = Protected::at(scratch, format!("{}/vault/", server.url()), folder);
    assert_eq!(vault.snapshot()["unchanged"], false);
    assert!(files_under(&vault.folder).values().all(|it| !it.windows(5).any(|it| it == b"Tides")));

    vault.check_with_restic();
    let (restored, mut compared) = (vault.restored_by_restic("latest"), 0);
    for zip in items(&vault.ok(&["backup"])["archives"]) {
        let unpacked = tempfile::tempdir().unwrap();
        let file = fs::File::open(string(&zip["path"])).unwrap();
        zip::ZipArchive::new(file).unwrap().extract(&unpacked).unwrap();
        let files = files_under(unpacked.path());
        for (name, bytes) in inside(&files, "home") {
            assert!(restored[&std::path::Path::new("home").join(&name)] == bytes, "{name:?}");
            compared += 1;
        }
        for (name, bytes) in inside(&files, "project") {
            assert!(
                inside(&restored, "projects")
                    .iter()
                    .any(|it| it.0.ends_with(&name) && *it.1 == bytes),
                "{name:?}"
            );
        }
    }
    assert!(compared > vault.logs().len());

    fs::remove_file(&big).unwrap();
    let other = vault.new_computer(&[]);
    assert!(!has_note(&other.ok(&["vault", "restore", "--files"]), "not-own-backup"));
    assert!(other.logs() == vault.logs() && fs::read(&big).unwrap() == noise(1, 1_500_000));
    assert!(other.home().join("skills/tides/SKILL.md").exists());
    other.check().accepted();
    other.ok(&["undo"]);
    assert!(other.logs().is_empty() && !big.exists());
}

#[test]
fn restic_restores_from_s3_and_so_does_a_new_computer() {
    needs_dsh!();
    let (scratch, other, server) = (crate::sample(), Scratch::empty(), Server::s3("harbour"));
    let with_keys = |scratch: &Scratch| {
        let mut command = scratch.command();
        command.envs([("AWS_ACCESS_KEY_ID", LOGIN.0), ("AWS_SECRET_ACCESS_KEY", LOGIN.1)]);
        command.env("AWS_ENDPOINT_URL", server.url()).env_remove("AWS_ENDPOINT_URL_S3");
        command
    };
    let missing = super::json_of(with_keys(&scratch).args(["vault", "init", "s3://other/dsh"]));
    assert_eq!(missing["error"]["code"], "vault-missing");
    let made = answer_of(with_keys(&scratch).args(["vault", "init", "s3://harbour/dsh"]));
    let phrase = string(&made["recoveryPhrase"]);
    scratch.ok(&["vault", "snapshot"]);
    add_turn(&scratch, OFFLINE, "Spring tides");
    scratch.ok(&["vault", "snapshot"]);
    assert_eq!(scratch.ok(&["vault", "check"])["vaults"][0]["snapshots"], 2);

    let computer = scratch.ok(&["vault", "list"])["snapshots"][0]["computer"].take();
    let repository = format!("s3:{}/harbour/dsh/drydock/{}", server.url(), string(&computer));
    let target = scratch.folder("by restic");
    restic(repository.as_ref(), phrase, &["check", "--read-data"]);
    restic(repository.as_ref(), phrase, &["restore", "latest", "--target", text(&target)]);
    assert!(files_under(&target.join("home/sessions")) == scratch.logs());

    answer_of(with_keys(&other).env("DRYDOCK_RECOVERY_PHRASE", phrase).args([
        "vault",
        "join",
        "s3://harbour/dsh/",
    ]));
    other.ok(&["vault", "restore"]);
    assert!(other.logs() == scratch.logs());
}

#[test]
fn nothing_is_written_when_nothing_has_changed_and_a_turn_costs_the_end_of_its_log() {
    let vault = Protected::in_folder();
    add_turn(&vault, OFFLINE, &hex::encode(noise(2, 3_000_000)));
    let first = vault.snapshot();
    let before = files_under(&vault.folder);
    let again = vault.snapshot();
    assert_eq!(json!([again["unchanged"], again["id"]]), json!([true, first["id"]]));
    assert!(files_under(&vault.folder) == before);

    add_turn(&vault, OFFLINE, "Neap tides");
    let added = vault.snapshot()["uploadedBytes"].as_u64().unwrap();
    assert!(first["uploadedBytes"].as_u64().unwrap() > 3_000_000 && added < 600_000, "{added}");
    let sessions = vault.ok(&["vault", "sessions", "OFFLINE tide"])["sessions"].take();
    assert_eq!(
        json!([column(&sessions, "id"), column(&sessions, "turns")]),
        json!([[OFFLINE], [4]])
    );
}

#[test]
fn snapshots_are_versions_and_give_back_what_the_home_has_lost() {
    let vault = Protected::in_folder();
    let (first, old_log) = (vault.snapshot()["id"].take(), vault.log(HARMONICS));
    add_turn(&vault, HARMONICS, "A later turn");
    vault.snapshot();
    let versions = vault.ok(&["versions", HARMONICS])["versions"].take();
    assert_eq!(
        json!([column(&versions, "source"), column(&versions, "turns")]),
        json!([["vault", "vault"], [3, 2]])
    );

    let (whole, attachments) = (vault.logs(), files_under(&vault.home().join("attachments")));
    fs::remove_dir_all(vault.log_path(HEIGHTS).parent().unwrap()).unwrap();
    fs::write(vault.log_path(HARMONICS), &old_log).unwrap();
    fs::remove_dir_all(vault.home().join("attachments")).unwrap();
    vault.refused(&["vault", "snapshot"], "sessions-gone");
    assert_eq!(column(&vault.ok(&["vault", "sessions", "--gone"])["sessions"], "id"), [HEIGHTS]);
    let offers = failed(&vault, &["doctor"])["offers"].take();
    assert_eq!(column(&offers, "sessionId"), [HEIGHTS, HARMONICS]);
    for offer in items(&offers) {
        let (path, id) = (string(&offer["restoration"]["paths"][0]), string(&offer["sessionId"]));
        vault.ok(&["restore", path, "--session", id, "--replace"]);
    }
    vault.ok(&["attachments", "--recover"]);
    assert!(vault.logs() == whole && files_under(&vault.home().join("attachments")) == attachments);

    let other = vault.new_computer(&[]);
    other.refused(&["vault", "restore", "0000"], "no-snapshot");
    other.ok(&["vault", "restore", &string(&first)[..6], "--session", HARMONICS]);
    assert!(other.logs().len() == 1 && other.log(HARMONICS) == old_log);
}

#[test]
fn a_restore_takes_the_newest_copy_from_any_computer_and_leaves_out_what_was_deleted() {
    let vault = Protected::in_folder();
    vault.snapshot();
    vault.ok(&["delete", HEIGHTS, "--apply"]);
    vault.snapshot();
    let laptop = vault.new_computer(&[]);
    laptop.ok(&["vault", "restore"]);
    add_turn(&laptop, OFFLINE, "On the laptop");
    laptop.ok(&["vault", "snapshot"]);
    add_turn(&vault, HARMONICS, "At the desk");
    vault.snapshot();

    let elsewhere = vault.folder("elsewhere");
    let mapping = format!("{}={}", text(&vault.home().join("projects")), text(&elsewhere));
    let third = vault.new_computer(&["--map", &mapping]);
    third.ok(&["vault", "restore"]);
    let (offline, harmonics) = (third.row(OFFLINE), third.row(HARMONICS));
    assert_eq!(json!([offline["turns"], harmonics["turns"]]), json!([3, 3]));
    assert!(string(&offline["cwd"]).starts_with(text(&elsewhere)));
    assert!(third.row(HEIGHTS).is_null());
}

#[test]
fn a_session_that_dsh_is_writing_is_saved_as_far_as_it_was() {
    needs_dsh!();
    let scratch = Scratch::generated();
    let (id, folder) = (scratch.id("chat").to_owned(), scratch.folder("vault"));
    let vault = Protected::at(scratch, text(&folder).to_owned(), folder);
    let _dsh = vault.hold(&id);
    let mut taken = 0;
    while taken < 3 {
        taken += usize::from(vault.snapshot()["unchanged"] == false);
    }
    let other = vault.new_computer(&[]);
    other.ok(&["vault", "restore", "--session", &id]);
    assert!(vault.log(&id).starts_with(&other.log(&id)));
    other.check_only(&[&id]).accepted();
}

#[test]
fn the_sqlite_store_goes_in_and_comes_back() {
    let Setting { scratch, database, .. } = Setting::new();
    let folder = scratch.folder("vault");
    let vault = Protected::at(scratch, text(&folder).to_owned(), folder);
    vault.snapshot();
    assert_eq!(vault.snapshot()["unchanged"], true);
    add_event(&database, NEW, "Only in the write-ahead log");
    vault.snapshot();
    let other = vault.new_computer(&[]);
    assert!(has_note(&other.ok(&["vault", "restore"]), "store-restored"));
    assert_eq!(count_events(&other.home(), NEW), count_events(&vault.home(), NEW));
}

#[test]
fn the_stored_vault_of_version_6_opens_with_its_phrase_and_with_its_keys() {
    const PHRASE: &str =
        "legal winner thank year wave sausage worth useful legal winner thank yellow";
    let (stranger, owner) = (Scratch::empty(), Scratch::empty());
    let place = owner.copy_into("vault", &stored("v6").join("vault"));
    answer_of(with_login(&stranger).env("DRYDOCK_RECOVERY_PHRASE", PHRASE).args([
        "vault",
        "join",
        text(&place),
    ]));
    let list = owner.copy_into("own", &stored("v6").join("own")).join("vaults.json");
    let moved = fs::read_to_string(&list)
        .unwrap()
        .replace("/home/user/Drydock Vault", &crate::escaped(&place));
    fs::write(list, moved).unwrap();
    assert_eq!(owner.ok(&["vault", "phrase"])["recoveryPhrase"], PHRASE);

    for (scratch, is_own) in [(&stranger, false), (&owner, true)] {
        assert_eq!(column(&scratch.ok(&["vault", "list"])["snapshots"], "own"), [is_own; 2]);
        assert_eq!(scratch.ok(&["vault", "check"])["vaults"][0]["snapshots"], 2);
        let mapping = format!("/home/user/.dsh/projects={}", text(&scratch.folder("projects")));
        scratch.ok(&["vault", "restore", "--map", &mapping]);
        assert_eq!(
            json!([scratch.row(OFFLINE)["title"], scratch.row(HEIGHTS)["turns"]]),
            json!(["Renamed", 3])
        );
    }
}
