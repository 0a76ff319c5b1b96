//! Vaults on real servers. Real restic judges what is in them, and real DSH what comes back.

mod damage;
mod erasing;
mod places;
mod projects;
mod restoring;
mod schedule;
mod sync;

use std::fs;
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::process::Command;

use drydock_testkit::{LOGIN, Proxy, Scratch, Server, files_under, restic};
use serde_json::Value;

use crate::{Drydock, Files, column, items, sample, string, text};

/// The sample home, with a vault.
struct Protected {
    scratch: Scratch,
    place: String,
    /// Where the files of the place lie.
    folder: PathBuf,
    phrase: String,
}

impl Deref for Protected {
    type Target = Scratch;

    fn deref(&self) -> &Scratch {
        &self.scratch
    }
}

impl Protected {
    fn in_folder() -> Self {
        let scratch = sample();
        let folder = scratch.folder("drive").join("vault");
        fs::write(scratch.folder("drive").join("other file"), "").unwrap();
        Self::at(scratch, text(&folder).to_owned(), folder)
    }

    fn on_webdav() -> (Self, Proxy, Server) {
        let scratch = sample();
        let (folder, server) = (
            scratch.folder("server").join("我的 vault"),
            Server::webdav(&scratch.folder("server")),
        );
        let proxy = Proxy::before(server.port);
        (Self::at(scratch, format!("{}/我的 vault", proxy.url), folder), proxy, server)
    }

    fn at(scratch: Scratch, place: String, folder: PathBuf) -> Self {
        let made = answer_of(with_login(&scratch).args(["vault", "init", &place]));
        Self { phrase: string(&made["recoveryPhrase"]).to_owned(), scratch, place, folder }
    }

    /// The report of a snapshot that must succeed.
    #[track_caller]
    fn snapshot(&self) -> Value {
        self.ok(&["vault", "snapshot"])["snapshots"][0].take()
    }

    fn snapshot_ids(&self) -> Vec<Value> {
        column(&self.ok(&["vault", "list"])["snapshots"], "id")
    }

    /// That of the computer that made the vault.
    fn repository(&self) -> PathBuf {
        let key = self.ok(&["vault", "list"]);
        let own = items(&key["snapshots"]).iter().find(|it| it["own"] == true).unwrap();
        self.folder.join("drydock").join(string(&own["computer"]))
    }

    #[track_caller]
    fn check_with_restic(&self) {
        restic(&self.repository(), &self.phrase, &["check", "--read-data"]);
    }

    /// The files of a snapshot, as restic restores them.
    fn restored_by_restic(&self, snapshot: &str) -> Files {
        let target = tempfile::tempdir().unwrap();
        restic(
            &self.repository(),
            &self.phrase,
            &["restore", snapshot, "--target", text(target.path())],
        );
        files_under(target.path())
    }

    /// Another computer, with no home, that has joined.
    fn new_computer(&self, more: &[&str]) -> Scratch {
        let other = Scratch::empty();
        fs::remove_dir_all(other.home()).unwrap();
        let mut join = with_login(&other);
        answer_of(
            join.env("DRYDOCK_RECOVERY_PHRASE", &self.phrase)
                .args(["vault", "join", &self.place])
                .args(more),
        );
        other
    }

    /// Has the next snapshot read packs back, thin and prune, as if a week had passed.
    fn make_upkeep_due(&self) {
        let own = self.folder("own/vaults");
        let (name, bytes) =
            files_under(&own).into_iter().find(|it| it.0.ends_with("state.json")).unwrap();
        let mut state: Value = serde_json::from_slice(&bytes).unwrap();
        (state["upkeepAt"], state["prunedAt"]) = (0.into(), 0.into());
        fs::write(own.join(name), state.to_string()).unwrap();
    }
}

fn with_login(scratch: &Scratch) -> Command {
    let mut command = scratch.command();
    command.envs([("DRYDOCK_WEBDAV_USER", LOGIN.0), ("DRYDOCK_WEBDAV_PASSWORD", LOGIN.1)]);
    command
}

/// Its JSON, which must have no error.
#[track_caller]
fn answer_of(command: &mut Command) -> Value {
    let answer = json_of(command);
    assert!(answer["error"].is_null(), "{answer}");
    answer
}

/// Whatever it says, it must not say the login.
#[track_caller]
fn json_of(command: &mut Command) -> Value {
    let output = command.arg("--json").output().unwrap();
    let said = String::from_utf8([&output.stdout[..], &output.stderr].concat()).unwrap();
    assert!(!said.contains(LOGIN.0) && !said.contains(LOGIN.1), "{said}");
    let answer: Value = serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{said}"));
    assert_eq!(output.status.success(), answer["error"].is_null(), "{said}");
    answer
}

/// Those of `files` that lie in `folder`, named from there.
fn inside(files: &Files, folder: &str) -> Files {
    let inner = |(name, bytes): (&PathBuf, &Vec<u8>)| {
        Some((name.strip_prefix(folder).ok()?.to_owned(), bytes.clone()))
    };
    files.iter().filter_map(inner).collect()
}

/// Makes `folder` hold exactly `files`. Folders stay.
fn reset(folder: &Path, files: &Files) {
    fs::create_dir_all(folder).unwrap();
    let now = files_under(folder);
    now.keys()
        .filter(|it| !files.contains_key(*it))
        .for_each(|it| fs::remove_file(folder.join(it)).unwrap());
    for (name, bytes) in files.iter().filter(|(name, bytes)| now.get(*name) != Some(bytes)) {
        fs::create_dir_all(folder.join(name).parent().unwrap()).unwrap();
        fs::write(folder.join(name), bytes).unwrap();
    }
}

/// Bytes that do not pack, and are the same each time.
fn noise(seed: u8, length: usize) -> Vec<u8> {
    use sha2::Digest;
    let blocks =
        (0_u32..).flat_map(|at| sha2::Sha256::digest([&[seed][..], &at.to_le_bytes()].concat()));
    blocks.take(length).collect()
}
