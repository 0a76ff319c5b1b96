//! Places that are wrong, or that refuse.

use std::fs;

use drydock_testkit::{LOGIN, Scratch, Treatment, files_under, needs_dsh};
use serde_json::json;

use super::{Protected, answer_of, json_of, reset, with_login};
use crate::{Drydock, Files, OFFLINE, add_turn, column, items, text};

#[test]
fn a_wrong_phrase_or_place_is_named_and_leaves_nothing() {
    let (vault, other) = (Protected::in_folder(), Scratch::empty());
    let before = files_under(&vault.folder);
    let join = |phrase: &str, place: &str| {
        let mut command = other.command();
        json_of(command.env("DRYDOCK_RECOVERY_PHRASE", phrase).args(["vault", "join", place]))["error"]["code"].take()
    };
    let another = "legal winner thank year wave sausage worth useful legal winner thank yellow";
    assert_eq!(join(another, &vault.place), "wrong-phrase");
    assert_eq!(join("low tide", &vault.place), "bad-phrase");
    assert_eq!(join(&vault.phrase, text(&other.folder("empty"))), "vault-missing");
    other.refused(&["vault", "init", &vault.place], "vault-exists");
    other.refused(&["vault", "init", text(&other.home().join("vault"))], "inside-home");
    other.refused(
        &["vault", "init", text(&other.folder("mnt").join("drive/vault"))],
        "backup-folder-missing",
    );
    other.refused(&["vault", "init", "http://dav.invalid/"], "plain-http");
    other.refused(&["vault", "snapshot"], "no-vault");
    assert!(files_under(&vault.folder) == before);
    assert!(join(&format!("\u{feff}{}\r\n", vault.phrase.to_uppercase()), &vault.place).is_null());
}

#[test]
fn each_refusal_of_a_server_is_named_and_the_next_run_catches_up() {
    needs_dsh!();
    let (vault, proxy, _server) = Protected::on_webdav();
    vault.snapshot();
    let (before, ids) = (files_under(&vault.folder), vault.snapshot_ids());
    add_turn(&vault, OFFLINE, "Later");
    for (method, status, body, code) in [
        ("PROPFIND", 401, LOGIN.0, "vault-login"),
        ("PROPFIND", 403, "<s:exception>BlockedTemporarily</s:exception>", "vault-rate-limited"),
        ("PROPFIND", 503, "<s:exception>BlockedTemporarily</s:exception>", "vault-rate-limited"),
        ("PROPFIND", 500, LOGIN.1, "vault-unreachable"),
        ("PROPFIND", 200, "<html>Sign in to the guest network", "vault-unreachable"),
        ("PROPFIND", 404, "", "vault-unreachable"),
        ("PUT", 429, "", "vault-rate-limited"),
        ("PUT", 403, "", "vault-read-only"),
        ("PUT", 507, "", "vault-full"),
        ("PUT", 403, "<Code>RequestTimeTooSkewed</Code>", "wrong-clock"),
        ("", 404, "", "vault-missing"),
    ] {
        proxy.treat(move |it| {
            if it.method.contains(method) {
                Treatment::Answer(status, body)
            } else {
                Treatment::Pass
            }
        });
        let answer = json_of(vault.command().args(["vault", "snapshot"]));
        assert_eq!(answer["error"]["code"], code, "{method} {status}");
        assert!(files_under(&vault.folder) == before, "{method} {status}");
        assert_eq!(vault.ok(&["schedule"])["isSafe"], false);
    }
    // Versions are listed from the cache.
    proxy.pass();
    assert_eq!(column(&vault.ok(&["versions", OFFLINE])["versions"], "turns"), [2]);
    assert!(proxy.requests().is_empty());

    vault.snapshot();
    assert_eq!(
        (&vault.snapshot_ids()[1..], vault.ok(&["schedule"])["isSafe"].take()),
        (&ids[..], json!(true))
    );
    vault.check_with_restic();
    let holders = crate::files_holding(&vault.folder("own"), LOGIN.1);
    assert!(matches!(&holders[..], [only] if only.ends_with("keys.json")), "{holders:?}");
    #[cfg(unix)]
    {
        let metadata = vault.folder("own").join(&holders[0]).metadata().unwrap();
        assert_eq!(std::os::unix::fs::MetadataExt::mode(&metadata) & 0o777, 0o600);
    }
    let mut wrong = with_login(&vault);
    let refused =
        json_of(wrong.env("DRYDOCK_WEBDAV_PASSWORD", "ebb").args(["vault", "join", &vault.place]));
    assert_eq!(
        (&refused["error"]["code"], &vault.snapshot()["unchanged"]),
        (&json!("vault-login"), &json!(true))
    );
}

#[test]
fn a_listing_in_pages_is_followed_and_one_that_leaves_a_file_out_prunes_nothing() {
    needs_dsh!();
    let (vault, proxy, _server) = Protected::on_webdav();
    let mut ids = Vec::new();
    for turn in 0..4 {
        add_turn(&vault, OFFLINE, &format!("Turn {turn}"));
        ids.insert(0, vault.snapshot()["id"].take());
    }
    let (before, repository) = (files_under(&vault.folder), vault.repository());
    vault.make_upkeep_due();
    for folder in ["snapshots", "index"] {
        let name = files_under(&repository.join(folder)).into_keys().next().unwrap();
        proxy.treat(move |_| Treatment::Without(text(&name).to_owned()));
        vault.refused(&["vault", "snapshot"], "vault-unreachable");
        assert!(files_under(&vault.folder) == before);
    }
    proxy.treat(|_| Treatment::Pages(2));
    assert_eq!(column(&vault.new_computer(&[]).ok(&["vault", "list"])["snapshots"], "id"), ids);
    vault.snapshot();
    assert_eq!(files_under(&repository.join("index")).len(), 1);
    vault.check_with_restic();
}

#[test]
fn an_unplugged_drive_is_waited_for_and_does_not_stop_another_vault() {
    let vault = Protected::in_folder();
    let (second, away) = (vault.folder("second"), vault.folder("away").join("vault"));
    vault.ok(&["vault", "init", text(&second)]);
    vault.snapshot();
    fs::rename(&vault.folder, &away).unwrap();
    add_turn(&vault, OFFLINE, "While it is away");
    let reports = vault.refused(&["vault", "snapshot"], "vault-missing")["snapshots"].take();
    assert!(reports[0]["id"].is_null() && reports[1]["id"].is_string() && !vault.folder.exists());
    let status = vault.ok(&["schedule"]);
    assert_eq!(
        json!([column(&status["vaults"], "isWaiting"), status["isSafe"]]),
        json!([[true, false], true])
    );

    fs::rename(&away, &vault.folder).unwrap();
    assert_eq!(column(&vault.ok(&["vault", "snapshot"])["snapshots"], "unchanged"), [false, true]);
    vault.refused(&["vault", "leave"], "which-vault");
    vault.ok(&["vault", "leave", "--vault", &vault.place]);
    assert_eq!(vault.snapshot_ids().len(), 2);
    // The phrase of a vault that was left is still known.
    answer_of(vault.command().args(["vault", "join", &vault.place]));
    assert_eq!(vault.snapshot_ids().len(), 4);
}

#[test]
fn drives_that_take_turns_at_one_path_do_not_harm_each_other() {
    let (vault, other) = (Protected::in_folder(), Protected::in_folder());
    let (first, _) = (vault.snapshot()["id"].take(), other.snapshot());
    let plug_in = |files: &Files| {
        fs::remove_dir_all(&vault.folder).unwrap();
        reset(&vault.folder, files);
    };
    let own = files_under(&vault.folder);
    plug_in(&files_under(&other.folder));
    let mut join = vault.command();
    answer_of(join.env("DRYDOCK_RECOVERY_PHRASE", &other.phrase).args([
        "vault",
        "join",
        &vault.place,
    ]));
    vault.snapshot();

    plug_in(&own);
    vault.refused(&["vault", "snapshot"], "vault-replaced");
    vault.refused(&["vault", "check"], "vault-replaced");
    assert!(files_under(&vault.folder) == own);
    vault.ok(&["vault", "join", &vault.place]);
    assert_eq!(vault.ok(&["vault", "phrase"])["recoveryPhrase"], *vault.phrase);
    assert_eq!(vault.snapshot()["id"], first);

    // A second drive that is set up here gets the same phrase, so the two need no joining.
    plug_in(&[("other file".into(), Vec::new())].into());
    vault.ok(&["vault", "init", &vault.place]);
    assert_ne!(vault.snapshot()["id"], first);
    plug_in(&own);
    let report = vault.snapshot();
    assert!(report["id"] == first && items(&report["mended"]).is_empty(), "{report}");
    assert!(files_under(&vault.folder) == own);
}
