//! Every operation, with the process killed before each of its writes in turn, and with each write,
//! rename and sync failing in turn. `tests/faults/inject.c` does that to the real command.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use drydock_core::api::{Job, ListQuery, NoteQuery, Request, SecretText, Selection};
use drydock_core::{Drydock as Core, Environment};
use drydock_testkit::{RELEASES, Scratch, fault_that_stops_dsh, files_under, needs_dsh};
use serde_json::{Value, json};

use crate::secrets::{KEY, NO_FILES, holders};
use crate::{Drydock, Files, PROGRAM, string, text};

const FAMILY: &str = "session-sample-heights";
const WRITER: &str = "session-sample-offline";
const IMAGE: &str = "session-sample-night";
const PROJECT_FILE: &[u8] = b"import json";
const TRASHED: &str = "session-sample-release";

/// A small home in which every operation has something to do.
struct World {
    scratch: Scratch,
    /// Holds a trash folder, and a project that is not on the home's volume.
    volume: tempfile::TempDir,
    injector: PathBuf,
    files: Vec<(PathBuf, Files)>,
}

pub fn build_injector(scratch: &Scratch) -> PathBuf {
    let injector = scratch.folder("injector").join("inject.so");
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../tests/faults/inject.c");
    let mut cc = Command::new("cc");
    cc.args(["-shared", "-fPIC", "-Wall", "-Wextra", "-Werror", "-o"]).arg(&injector).arg(source);
    assert!(cc.status().unwrap().success());
    injector
}

impl World {
    fn new() -> Self {
        let scratch = Scratch::empty();
        fs::remove_dir_all(scratch.home()).unwrap();
        scratch.ok(&["demo", text(&scratch.home())]);
        let spare = ["checklist-zh", "rounding", "harmonics-again", "harmonics", "sketch"];
        for id in spare {
            scratch.ok(&["delete", &format!("sample-{id}"), "--permanent", "--apply"]);
        }
        fs::remove_dir_all(scratch.home().join("drydock")).unwrap();
        scratch.ok(&["delete", TRASHED, "--apply"]);
        let injector = build_injector(&scratch);
        Self { scratch, volume: Scratch::other_volume(), injector, files: Vec::new() }
    }

    fn project(&self, name: &str) -> String {
        text(&self.scratch.home().join("projects").join(name)).to_owned()
    }

    fn open(&self) -> Core {
        Core::open(Environment::under(&self.scratch.folder("own")), &self.scratch.home()).unwrap()
    }

    fn remember(&mut self) {
        let roots = [self.scratch.home(), self.scratch.folder("own"), self.volume.path().into()];
        self.files = roots.map(|root| (root.clone(), files_under(&root))).into();
    }

    /// Folders stay, since a project's may be empty.
    fn reset(&self) {
        for (root, files) in &self.files {
            let now = files_under(root);
            now.keys()
                .filter(|it| !files.contains_key(*it))
                .for_each(|it| fs::remove_file(root.join(it)).unwrap());
            let changed = files.iter().filter(|(name, bytes)| now.get(*name) != Some(bytes));
            for (name, bytes) in changed {
                let _ = fs::remove_file(root.join(name));
                self.scratch.write_all([(root.join(name), bytes.clone())]);
            }
        }
        let shelves =
            walkdir::WalkDir::new(self.scratch.home().join("drydock")).contents_first(true);
        for found in shelves.into_iter().flatten().filter(|it| it.file_type().is_dir()) {
            let _ = fs::remove_file(found.path().join("session.lock"));
            let _ = fs::remove_dir(found.path());
        }
    }

    /// All that the user can see, without the ids and times that differ from run to run.
    fn view(&self) -> Value {
        let (core, job) = (self.open(), Job::default());
        let words = |address: &str| {
            let mut words = Vec::new();
            let note = |entry: drydock_core::api::TranscriptEntry| {
                words.push(entry.body.role_and_text().1.len());
                true
            };
            core.catalogue.transcript(address, note).map(|()| words).unwrap()
        };
        let overview = core.overview(&job).unwrap();
        let mut sessions: Vec<_> = (core.sessions(&ListQuery::everything(), &job).unwrap().iter())
            .map(|it| {
                json!([
                    it.title,
                    it.cwd,
                    it.workspace,
                    it.format,
                    it.pinned,
                    it.archived,
                    it.trouble,
                    words(&it.id)
                ])
                .to_string()
            })
            .collect();
        sessions.sort();
        let trash = core.journal.trash().unwrap();
        let trash = trash.iter().map(|it| json!([it.sessions.len(), it.title, it.turns, it.files]));
        let put_away = core.put_away_workspaces().unwrap().into_iter().map(|it| it.title);
        let query =
            NoteQuery { selection: Selection::All, text: String::new(), suggestions: false };
        let backups = core
            .backups
            .list(None, &job)
            .unwrap()
            .into_iter()
            .map(|it| json!([it.sessions, it.failure]));
        json!({
            "sessions": sessions,
            "workspaces": overview.workspaces,
            "problems": overview.problems,
            "trash": trash.collect::<Value>(),
            "putAway": put_away.collect::<Value>(),
            "notes": core.catalogue.notes(&query, &job).unwrap(),
            "backups": backups.collect::<Value>(),
            "undoCopies": files_under(&self.scratch.home().join("drydock/undo")).values().any(|it| !it.is_empty()),
            "hasProjectFile": self.files.iter().any(|(root, _)| files_under(root).values().any(|it| it == PROJECT_FILE)),
            "lost": core.catalogue.attachments(&job).unwrap().missing.len(),
        })
    }

    /// Whether it met the fault, and whether it claimed success.
    fn run(&self, arguments: &[&str], fault: &str, at: usize) -> (bool, bool) {
        let mut command = Command::new(PROGRAM);
        command.env_clear().env("LD_PRELOAD", &self.injector).env("RAYON_NUM_THREADS", "1");
        command.env("DSH_HOME", self.scratch.home()).env("DRYDOCK_DIR", self.scratch.folder("own"));
        let output =
            command.env("FAULT", fault).env("FAULT_AT", at.to_string()).args(arguments).output();
        let output = output.unwrap();
        let messages = String::from_utf8_lossy(&output.stderr);
        assert!(!messages.contains("panicked"), "{arguments:?}, {fault} at {at}: {messages}");
        (messages.contains("injected"), output.status.success())
    }

    /// Leaves the world as the operation does.
    fn try_to_break(&mut self, arguments: &[&str]) {
        self.remember();
        let (logs, before) = (self.scratch.logs(), self.view());
        let stops_dsh = fault_that_stops_dsh(&self.scratch.home());
        assert_eq!(self.scratch.ok(arguments)["applied"], true, "{arguments:?}");
        let after = self.view();
        assert_ne!(before, after, "{arguments:?}");
        for faults in [["kill"; 2], ["full", "denied"]] {
            for at in 1.. {
                self.reset();
                let fault = faults[at % 2];
                let (met, succeeded) = self.run(arguments, fault, at);
                let case = format!("{arguments:?}, {fault} at {at}");
                let now = fault_that_stops_dsh(&self.scratch.home());
                assert!(now.is_none() || now == stops_dsh, "{case}: {now:?}");

                let synced = self.open().replay_queue(&Job::default()).expect(&case);
                assert_eq!(synced.pending, [], "{case}");
                let view = self.view();
                let is_absent = view == before && self.scratch.logs() == logs && !succeeded;
                assert!(
                    view == after || is_absent,
                    "{case}: {view:#}\nbefore: {before:#}\nafter: {after:#}"
                );
                if !met {
                    assert!(at > 3 && succeeded, "{case}");
                    break;
                }
            }
        }
    }
}

#[test]
fn moving_marking_and_undoing() {
    let mut world = World::new();
    let to = world.project("billing-service");
    world.try_to_break(&["move", FAMILY, "--to", &to, "--apply"]);
    world.try_to_break(&["undo"]);
    world.try_to_break(&["rename", WRITER, "New"]);
    world.try_to_break(&["undo"]);
    for mark in ["pin", "unpin", "archive", "unarchive"] {
        world.try_to_break(&[mark, WRITER]);
    }
    needs_dsh!();
    world.scratch.check().accepted();
}

#[test]
fn rewriting() {
    let mut world = World::new();
    let (old, scratch) = (Scratch::generated_by(RELEASES[1]), &world.scratch);
    let log = old.log_path(old.id("renamed"));
    scratch.write_all([(log.strip_prefix(old.home()).unwrap().into(), fs::read(&log).unwrap())]);
    fs::write(scratch.log_path(WRITER), [scratch.log(WRITER), vec![0; 64]].concat()).unwrap();
    world.try_to_break(&["upgrade", "--apply"]);
    world.try_to_break(&["repair", WRITER, "--apply"]);
    world.try_to_break(&["compact", WRITER, "--mode=compact", "--apply"]);
    world.try_to_break(&["salvage", WRITER, "--apply"]);
    world.try_to_break(&["trash", "purge-undo", "--apply"]);
    needs_dsh!();
    world.scratch.check().accepted();
}

#[test]
fn deleting_restoring_and_erasing() {
    let mut world = World::new();
    let orphan = format!("attachments/v1/objects/ab/{}", "ab".repeat(32));
    world.scratch.write_all([(orphan.into(), b"nobody's".into())]);
    world.try_to_break(&["delete", FAMILY, "--apply"]);
    world.try_to_break(&["trash", "restore", FAMILY]);
    world.try_to_break(&["trash", "purge", TRASHED, "--apply"]);
    world.try_to_break(&["delete", IMAGE, "--permanent", "--apply"]);
    world.try_to_break(&["clean", "--apply"]);
    needs_dsh!();
    world.scratch.check().accepted();
}

/// The secret is stored nowhere, so recovery cannot finish the work. Asking again does.
#[test]
fn erasing_a_secret() {
    let mut world = World::new();
    crate::add_turn(&world.scratch, WRITER, &format!("Use {KEY}"));
    world.scratch.ok(&["compact", WRITER, "--keep-last-turns", "1", "--apply"]);
    world.scratch.ok(&["rename", WRITER, &format!("Key {KEY}")]);
    let id = world.scratch.ok(&["secrets", WRITER])["secrets"][0]["id"].take();
    let arguments = ["secrets", "erase", string(&id), "--apply"];
    world.remember();
    world.scratch.ok(&arguments);
    let after = world.view();
    for at in 1.. {
        world.reset();
        let fault = ["kill", "kill", "full"][at % 3];
        let (met, succeeded) = world.run(&arguments, fault, at);
        assert_eq!(fault_that_stops_dsh(&world.scratch.home()), None, "{fault} at {at}");
        if !succeeded {
            // Once a write has failed, the logs may no longer tell what the id stands for.
            let text = (fault == "full").then(|| SecretText(KEY.to_owned()));
            let request =
                Request::EraseSecrets { ids: vec![string(&id).into()], text, backups: false };
            let _ = world.open().perform(request, &Job::default());
        }
        assert_eq!(holders(&world.scratch, KEY), NO_FILES, "{fault} at {at}");
        assert_eq!(world.view(), after, "{fault} at {at}");
        if !met {
            assert!(at > 3 && succeeded);
            break;
        }
    }
}

#[test]
fn with_the_trash_and_a_project_on_another_volume() {
    let mut world = World::new();
    let [trash, project] = ["trash", "project"].map(|name| world.volume.path().join(name));
    let file = project.join("cache.py");
    world
        .scratch
        .write_all([(file.clone(), PROJECT_FILE.into()), (trash.join("keep"), Vec::new())]);
    world.scratch.ok(&["settings", "trashFolder", text(&trash)]);
    world.scratch.ok(&["move", WRITER, "--to", text(&project), "--apply"]);
    world.try_to_break(&["delete", WRITER, "--file", text(&file), "--apply"]);
    world.try_to_break(&["trash", "restore", WRITER]);
    assert_eq!(fs::read(file).unwrap(), PROJECT_FILE);
    needs_dsh!();
    world.scratch.check().accepted();
}

#[test]
fn importing_and_keeping_notes() {
    let mut world = World::new();
    let (export, chat) =
        (world.scratch.export(&[IMAGE]), world.scratch.folder("chats").join("chat.json"));
    let save = |prompts: &[&str]| {
        let messages = prompts.iter().map(|prompt| json!({"role": "user", "content": prompt}));
        fs::write(&chat, json!({"id": "one", "messages": messages.collect::<Value>()}).to_string())
            .unwrap();
    };
    let import = [
        "import",
        text(&chat),
        "--workspace",
        &world.project("tide-app"),
        "--duplicates=append",
        "--keep-originals",
    ];
    world.try_to_break(&["import", &export, "--duplicates=copy"]);
    save(&["Always store heights in centimetres."]);
    world.try_to_break(&import);
    save(&["Always store heights in centimetres.", "And times?"]);
    world.try_to_break(&import);
    let notes = world.scratch.ok(&["notes", "--search", "Always store"]);
    let note = string(&notes["notes"][0]["id"]);
    world.try_to_break(&["notes", "keep", note]);
    world.try_to_break(&["notes", "edit", note, "Centimetres."]);
    world.try_to_break(&["notes", "drop", note]);
}

#[test]
fn changing_workspaces() {
    let mut world = World::new();
    let (folder, new) = (world.project("billing-service"), world.scratch.folder("new"));
    world.try_to_break(&["workspace", "rename", &folder, "Billing"]);
    world.try_to_break(&["workspace", "archive", &folder]);
    world.try_to_break(&["workspace", "restore", &folder]);
    world.try_to_break(&["workspace", "relocate", &folder, text(&new), "--apply"]);
    world.scratch.ok(&["workspace", "archive", text(&new)]);
    world.try_to_break(&["workspace", "forget", text(&new)]);
    world.scratch.ok(&["unarchive", "sample-retries"]);
    world.try_to_break(&["workspace", "regroup"]);
    needs_dsh!();
    world.scratch.check().accepted();
}

#[test]
fn using_backups_and_mending_the_registry() {
    let mut world = World::new();
    let (home, backups) = (world.scratch.home(), world.scratch.folder("own/saved"));
    world.scratch.ok(&["settings", "backups.folder", text(&backups)]);
    world.scratch.ok(&["backup"]);
    fs::remove_dir_all(home.join("attachments")).unwrap();
    world.try_to_break(&["attachments", "--recover"]);
    fs::remove_dir_all(world.scratch.log_path(WRITER).parent().unwrap()).unwrap();
    world.try_to_break(&["restore", text(&backups)]);
    world.scratch.ok(&["delete", WRITER, "--permanent", "--apply"]);
    world.try_to_break(&["trash", "purge-backups", WRITER, "--apply"]);
    let registry = home.join("storages/workspace.json");
    fs::write(&registry, [b"\xEF\xBB\xBF", &fs::read(&registry).unwrap()[..]].concat()).unwrap();
    world.try_to_break(&["repair", "--apply"]);
    needs_dsh!();
    world.scratch.check().accepted();
}
