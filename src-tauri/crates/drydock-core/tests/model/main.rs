//! Seeded sequences of all that a user, DSH and a disk can do to a home. `MODEL_SEEDS=100..120` plays
//! other seeds.
#![allow(clippy::unwrap_used, clippy::disallowed_methods)]

mod moves;
mod reach;
mod world;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use drydock_core::api::*;
use drydock_testkit::{fault_that_stops_dsh, files_under, needs_dsh};

use self::moves::{EVERY_OTHER, REVERSIBLE};
use self::reach::Reader;
use self::world::World;

const SEEDS: Range<u64> = 0..5;
const JUDGED_SEEDS: usize = 2;

fn seeds() -> Range<u64> {
    let Ok(range) = std::env::var("MODEL_SEEDS") else { return SEEDS };
    let (first, end) = range.split_once("..").unwrap();
    first.parse().unwrap()..end.parse().unwrap()
}

#[test]
fn every_message_that_was_not_erased_can_be_reached() {
    let all: Vec<_> = REVERSIBLE.iter().chain(EVERY_OTHER).collect();
    let mut successes: BTreeMap<_, u32> = all.iter().map(|(name, _)| (*name, 0)).collect();
    let mut judged = Vec::new();
    for seed in seeds() {
        let (mut world, mut reader) = (World::new(seed), Reader::default());
        world.add_old_sessions();
        let mut said = reader.find(&world, &BTreeSet::new());
        for (name, play) in world.shuffled([&all[..], &all].concat()) {
            world.story.push((*name).to_owned());
            *successes.get_mut(name).unwrap() += u32::from(play(&mut world) == Some(true));
            assert_eq!(
                fault_that_stops_dsh(&world.scratch.home()),
                None,
                "seed {seed}: {:#?}",
                world.story
            );
            let now = reader.find(&world, &said);
            let lost: Vec<_> = said.difference(&now).filter(|it| !world.may_lose(it)).collect();
            assert!(lost.is_empty(), "seed {seed}: {lost:?} {:#?}", world.story);
            (said, world.has_agreed_to_lose_undo_copies) = (now, false);
        }
        world.come_to_rest();
        if judged.len() < JUDGED_SEEDS {
            judged.push(world);
        }
    }
    // No stand-in for DSH runs on Windows, and fewer seeds may not draw each in a fit state.
    if cfg!(unix) && seeds().count() >= SEEDS.count() {
        assert!(successes.values().all(|count| *count > 0), "{successes:#?}");
    }
    needs_dsh!();
    for world in judged {
        world.scratch.check().accepted();
    }
}

#[test]
fn undoing_everything_restores_the_logs_byte_for_byte() {
    for seed in seeds() {
        let mut world = World::new(!seed);
        let state = |world: &World| {
            let (sessions, workspaces) = (world.sessions(), world.overview().workspaces);
            let marks =
                sessions.into_iter().map(|it| (it.id, it.workspace, it.pinned, it.archived));
            let logs = files_under(&world.scratch.home().join("sessions"));
            (logs, marks.collect::<BTreeSet<_>>(), workspaces)
        };
        let before = state(&world);
        for (_, play) in world.shuffled([REVERSIBLE, REVERSIBLE].concat()) {
            play(&mut world);
        }
        let undo =
            || world.drydock.perform(Request::Undo { operation: None }, &Job::default()).err();
        let end = std::iter::repeat_with(undo).flatten().next();
        assert_eq!(end, Some(Error::NothingToUndo), "seed {seed}: {:#?}", world.story);
        let after = state(&world);
        assert_eq!((&after.1, &after.2), (&before.1, &before.2), "seed {seed}: {:#?}", world.story);
        assert!(after.0 == before.0, "seed {seed}: {:#?}", world.story);
    }
}
