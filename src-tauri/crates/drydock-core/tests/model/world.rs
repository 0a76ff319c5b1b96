//! A sample home, a drive with its backups and its trash, and perhaps a running DSH.

use std::collections::HashSet;
use std::fs;
use std::path::PathBuf;
use std::process::Child;

use drydock_core::api::*;
use drydock_core::{Drydock, Environment};
use drydock_testkit::{RELEASES, Scratch, rows};
use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};
use serde_json::json;

use crate::reach::Message;

pub struct World {
    pub scratch: Scratch,
    pub drydock: Drydock,
    pub export: PathBuf,
    pub drive: PathBuf,
    pub story: Vec<String>,
    pub erased: HashSet<String>,
    /// The last move erased undo copies, after a preview that said turns would be lost.
    pub has_agreed_to_lose_undo_copies: bool,
    dsh: Option<Child>,
    rng: TestRng,
}

impl World {
    pub fn new(seed: u64) -> Self {
        let scratch = Scratch::empty();
        let env = Environment::under(&scratch.folder("own"));
        fs::remove_dir_all(scratch.home()).unwrap();
        drydock_core::build_sample_home(&env, &scratch.home()).unwrap();
        let drydock = Drydock::open(env, &scratch.home()).unwrap();
        let (export, drive) = (scratch.folder("out").join("one.zip"), scratch.folder("drive"));
        let one = Selection::Sessions { ids: vec!["sample-heights".to_owned()] };
        drydock.export(&one, &ExportOptions::default(), &export, &Job::default()).unwrap();
        drydock.set_setting("backups.folder", json!(drive.join("backups"))).unwrap();
        drydock.set_setting("backups.keep", json!(1)).unwrap();
        if seed % 2 == 1 {
            drydock.set_setting("trashFolder", json!(drive)).unwrap();
        }
        let rng = TestRng::from_seed(RngAlgorithm::ChaCha, &seed.to_le_bytes().repeat(4));
        let (story, erased, has_agreed_to_lose_undo_copies, dsh) = Default::default();
        Self {
            scratch,
            drydock,
            export,
            drive,
            story,
            erased,
            has_agreed_to_lose_undo_copies,
            dsh,
            rng,
        }
    }

    /// Their format has no lock, so changes to them are queued while DSH runs.
    pub fn add_old_sessions(&self) {
        let old = Scratch::generated_by(RELEASES[2]);
        for kind in ["chat", "tools"] {
            let log = old.log(old.id(kind));
            self.scratch.add_log(&rows(&log)[0], log);
        }
    }

    pub fn pick<T>(&mut self, items: impl IntoIterator<Item = T>) -> Option<T> {
        let mut items: Vec<_> = items.into_iter().collect();
        let at = (self.rng.next_u32() as usize).checked_rem(items.len())?;
        Some(items.swap_remove(at))
    }

    pub fn shuffled<T>(&mut self, mut items: Vec<T>) -> Vec<T> {
        items.sort_by_cached_key(|_| self.rng.next_u64());
        items
    }

    pub fn overview(&self) -> Overview {
        self.drydock.overview(&Job::default()).unwrap()
    }

    pub fn sessions(&self) -> Vec<Session> {
        self.drydock.sessions(&ListQuery::everything(), &Job::default()).unwrap()
    }

    /// Ids are random, so the choice goes by what a seed repeats.
    pub fn session_that(&mut self, is_fit: impl Fn(&Session) -> bool) -> Option<Session> {
        let mut sessions = self.sessions();
        sessions.retain(is_fit);
        sessions.sort_by_key(|it| (it.title.clone(), it.turns, it.cwd.clone()));
        self.pick(sessions)
    }

    pub fn id(&mut self) -> Option<String> {
        Some(self.session_that(|_| true)?.id)
    }

    pub fn ids(&mut self) -> Option<Vec<String>> {
        Some(vec![self.id()?, self.id()?])
    }

    pub fn workspace(&mut self) -> Option<PathBuf> {
        Some(self.pick(self.overview().workspaces)?.path.into())
    }

    pub fn folder(&mut self) -> Option<PathBuf> {
        let name = self.pick(["north", "south", "home/projects/tide-app"])?;
        Some(self.scratch.folder(name))
    }

    /// A refusal is a right answer too, as long as it loses nothing.
    pub fn outcome(&mut self, request: Request) -> Option<Outcome> {
        let erases = request.action().erases();
        let outcome = self.drydock.perform(request.clone(), &Job::default());
        let result = outcome.as_ref().map(|it| it.operation.as_ref().map(|it| (it.id, it.state)));
        self.story.push(format!("  {request:?}: {result:?}"));
        let outcome = outcome.ok()?;
        if erases {
            self.erased.extend(outcome.effect.sessions.iter().map(|session| session.id.clone()));
        }
        Some(outcome)
    }

    /// Whether it changed something.
    pub fn perform(&mut self, request: Request) -> Option<bool> {
        Some(self.outcome(request)?.operation.is_some())
    }

    /// Whether every session is backed up now.
    pub fn back_up(&mut self) -> bool {
        let settings = self.drydock.backups.settings().unwrap();
        self.drydock.backups.back_up(&settings, &Job::default()).is_ok()
            && self.drydock.backups.status().unwrap().is_safe
    }

    pub fn may_lose(&self, message: &Message) -> bool {
        self.erased.contains(&message.session) || self.has_agreed_to_lose_undo_copies
    }

    /// Returns whether it was plugged in.
    pub fn set_drive(&self, is_plugged_in: bool) -> bool {
        let (was_plugged_in, away) = (self.drive.exists(), self.drive.with_file_name("unplugged"));
        match (was_plugged_in, is_plugged_in) {
            (true, false) => fs::rename(&self.drive, away).unwrap(),
            (false, true) => fs::rename(away, &self.drive).unwrap(),
            _ => {}
        }
        was_plugged_in
    }

    /// Drydock knows DSH by its name and its home, so any program that waits stands in for it.
    pub fn start_dsh(&mut self) -> bool {
        #[cfg(unix)]
        if self.dsh.is_none() {
            use std::os::unix::process::CommandExt;
            use std::process::{Command, Stdio};
            let mut dsh = Command::new("cat");
            dsh.arg0("dsh").env("DSH_HOME", self.scratch.home()).stdin(Stdio::piped());
            self.dsh = Some(dsh.spawn().unwrap());
        }
        self.dsh.is_some()
    }

    /// Returns whether that let a queued change through.
    pub fn quit_dsh(&mut self) -> bool {
        if let Some(mut dsh) = self.dsh.take() {
            dsh.kill().and_then(|()| dsh.wait()).unwrap();
        }
        !self.drydock.replay_queue(&Job::default()).unwrap().applied.is_empty()
    }

    /// Undo brings faults back, and a session may have lost its image on purpose.
    pub fn come_to_rest(&mut self) {
        self.set_drive(true);
        self.quit_dsh();
        self.perform(Request::Repair { ids: Vec::new(), split: false, folders: None });
    }
}
