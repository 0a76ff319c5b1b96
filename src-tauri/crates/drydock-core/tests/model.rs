//! Seeded sequences of operations and undos. `MODEL_SEEDS=500` runs more of them.
#![allow(clippy::unwrap_used)]

use std::collections::BTreeSet;
use std::path::PathBuf;

use drydock_core::api::*;
use drydock_core::{Drydock, Environment};
use drydock_testkit::{Scratch, fault_that_stops_dsh, files_under, needs_dsh};
use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};

const SEEDS: u64 = 12;
const STEPS: usize = 25;
const JUDGED_SEEDS: u64 = 2;

struct Run {
    scratch: Scratch,
    drydock: Drydock,
    rng: TestRng,
    export: PathBuf,
    done: Vec<Request>,
}

impl Run {
    fn new(seed: u64) -> Self {
        let scratch = Scratch::empty();
        let env = Environment::under(&scratch.folder("own"));
        std::fs::remove_dir_all(scratch.home()).unwrap();
        env.build_sample_home(&scratch.home()).unwrap();
        let drydock = Drydock::open(env, &scratch.home()).unwrap();
        let export = scratch.folder("out").join("one.zip");
        let one = Selection::Sessions { ids: vec!["sample-heights".to_owned()] };
        drydock.export(&one, &ExportOptions::default(), &export, &Job::default()).unwrap();
        let rng = TestRng::from_seed(RngAlgorithm::ChaCha, &seed.to_le_bytes().repeat(4));
        Self { scratch, drydock, rng, export, done: Vec::new() }
    }

    fn pick<T>(&mut self, items: impl IntoIterator<Item = T>) -> Option<T> {
        let mut items: Vec<_> = items.into_iter().collect();
        let at = (self.rng.next_u32() as usize).checked_rem(items.len())?;
        Some(items.swap_remove(at))
    }

    /// None if the home has nothing for the kind that was drawn.
    fn draw(&mut self, undoes_any: bool) -> Option<Request> {
        let overview = self.drydock.overview(&Job::default()).unwrap();
        let id = self.pick(overview.sessions)?.id;
        let ids =
            vec![id.clone(), self.pick(self.drydock.overview(&Job::default()).ok()?.sessions)?.id];
        let path =
            PathBuf::from(self.pick(overview.workspaces).map(|it| it.path).unwrap_or_default());
        let to = self.pick(["north", "south", "home/projects/tide-app"])?;
        let (to, title) = (self.scratch.folder(to), format!("Title {}", self.done.len()));
        Some(match self.pick(0..19)? {
            0 | 1 => Request::Delete { ids, files: Vec::new() },
            2 | 3 => Request::Restore {
                entries: vec![self.pick(self.drydock.trash().ok()?)?.id],
                only: None,
            },
            4 | 5 => Request::Move { ids, to },
            6 => Request::Rename { id, title },
            7 => Request::Archive { ids },
            8 => Request::Pin { ids },
            9 => Request::Compact { ids, keep_last_turns: None, mode: Some(Mode::Compact) },
            10 => Request::Salvage { id },
            11 => Request::Import(Importation {
                paths: vec![self.export.clone()],
                duplicates: Duplicates::Copy,
                ..Importation::default()
            }),
            12 => Request::PutAwayWorkspace { path },
            13 => Request::RestoreWorkspace {
                path: self.pick(self.drydock.put_away_workspaces().ok()?)?.path.into(),
            },
            14 => Request::RelocateWorkspace { from: path, to },
            15 => self.pick([
                Request::Regroup,
                Request::Clean,
                Request::RenameWorkspace { path, title },
            ])?,
            _ if undoes_any => {
                Request::Undo { operation: Some(self.pick(self.drydock.history().ok()?)?.id) }
            }
            _ => Request::Undo { operation: None },
        })
    }

    /// Every prompt and reply, with the id of its session, in the home or the trash.
    fn said(&self) -> BTreeSet<(String, String)> {
        let sessions = self.drydock.overview(&Job::default()).unwrap().sessions.into_iter();
        let mut places: Vec<_> = sessions.map(|it| (it.id.clone(), it.id)).collect();
        for entry in self.drydock.trash().unwrap() {
            places.extend(
                entry.session_ids.iter().map(|id| (id.clone(), format!("trash:{}:{id}", entry.id))),
            );
        }
        let mut said = BTreeSet::new();
        for (id, address) in places {
            let note = |entry: Entry| {
                if let Body::User { text, .. } | Body::Assistant { text, .. } = entry.body {
                    said.insert((id.clone(), text));
                }
                true
            };
            self.drydock.transcript(&address, note).unwrap();
        }
        said
    }

    fn play(&mut self, undoes_any: bool) {
        let said = self.said();
        while self.done.len() < STEPS {
            let Some(request) = self.draw(undoes_any) else { continue };
            self.done.push(request.clone());
            // A refusal is a right answer too, as long as it loses nothing.
            let _ = self.drydock.perform(request, &Job::default());
            assert_eq!(fault_that_stops_dsh(&self.scratch.home()), None, "{:#?}", self.done);
            assert!(self.said().is_superset(&said), "{:#?}", self.done);
        }
    }
}

fn seeds() -> std::ops::Range<u64> {
    0..std::env::var("MODEL_SEEDS").map_or(SEEDS, |count| count.parse().unwrap())
}

#[test]
fn no_order_of_operations_and_undos_loses_a_conversation() {
    needs_dsh!();
    for seed in seeds() {
        let mut run = Run::new(seed);
        run.play(true);
        if seed < JUDGED_SEEDS {
            run.scratch.check().accepted();
        }
    }
}

#[test]
fn undoing_everything_restores_the_logs_byte_for_byte() {
    for seed in seeds() {
        let (mut run, job) = (Run::new(!seed), Job::default());
        let state = |run: &Run| {
            let Overview { sessions, workspaces, .. } = run.drydock.overview(&job).unwrap();
            let marks =
                sessions.into_iter().map(|it| (it.id, it.workspace, it.pinned, it.archived));
            (
                files_under(&run.scratch.home().join("sessions")),
                marks.collect::<BTreeSet<_>>(),
                workspaces,
            )
        };
        let before = state(&run);
        run.play(false);
        let undo = || run.drydock.perform(Request::Undo { operation: None }, &job).err();
        let end = std::iter::repeat_with(undo).flatten().next();
        assert_eq!(end, Some(Error::NothingToUndo), "seed {seed}: {:#?}", run.done);
        let after = state(&run);
        assert_eq!((&after.1, &after.2), (&before.1, &before.2), "seed {seed}: {:#?}", run.done);
        assert!(after.0 == before.0, "seed {seed}: {:#?}", run.done);
    }
}
