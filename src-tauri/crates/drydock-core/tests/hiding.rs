//! Hides, shows, branches and rewinds at random in logs that DSH wrote, and has DSH continue them.
#![allow(clippy::unwrap_used)]

use std::collections::{BTreeMap, BTreeSet};

use drydock_core::api::{EntryBody, Job, MessageChoice, Request, TranscriptEntry, TurnRange};
use drydock_core::{Drydock, Environment};
use drydock_testkit::{RELEASES, Scratch, needs_dsh};
use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};
use serde_json::Value;

const CHANGES: usize = 60;
/// DSH itself sends less than all of the others.
const KINDS: [&str; 6] = ["chat", "fork", "chinese", "tools", "failing-tool", "parent"];

/// What the test expects of a session, worked out from its first transcript alone.
#[derive(Clone)]
struct Expected {
    entries: Vec<TranscriptEntry>,
    /// The rows of the hidden messages. All entries of one row are hidden together.
    hidden: BTreeSet<String>,
}

fn row_of(entry: &TranscriptEntry) -> String {
    entry.key.split('.').next().unwrap().to_owned()
}

/// The words of a prompt or a reply, or the name of a tool.
fn words_of(entry: &TranscriptEntry) -> Option<&str> {
    match &entry.body {
        EntryBody::User { text, .. } | EntryBody::Assistant { text, .. } => Some(text),
        EntryBody::Tool(tool) => Some(&tool.name),
        _ => None,
    }
}

fn messages_of(drydock: &Drydock, id: &str) -> Vec<TranscriptEntry> {
    let mut entries = Vec::new();
    let keep = |entry: TranscriptEntry| {
        entries.extend(words_of(&entry).is_some().then_some(entry));
        true
    };
    drydock.catalogue.transcript(id, keep).unwrap();
    entries
}

fn change_at_random(
    drydock: &Drydock,
    rng: &mut TestRng,
    sessions: &mut BTreeMap<String, Expected>,
) {
    let mut below = |bound: usize| rng.next_u32() as usize % bound;
    let id = sessions.keys().nth(below(sessions.len())).unwrap().clone();
    let session = sessions.get_mut(&id).unwrap();
    let entry = session.entries[below(session.entries.len())].clone();
    let (turn, other_turn) = (entry.turn, session.entries[below(session.entries.len())].turn);
    let (first, last) = (turn.min(other_turn), turn.max(other_turn));
    let (choice, rows) = if below(3) == 0 {
        let turns = Some(TurnRange { first, last: Some(last) });
        let inside = session.entries.iter().filter(|it| (first..=last).contains(&it.turn));
        (
            MessageChoice { id: id.clone(), messages: Vec::new(), turns },
            inside.map(row_of).collect(),
        )
    } else {
        let messages = vec![entry.key.clone()];
        (MessageChoice { id: id.clone(), messages, turns: None }, BTreeSet::from([row_of(&entry)]))
    };
    let perform = |request| drydock.perform(request, &Job::default()).unwrap();
    let outcome = match below(10) {
        0..5 => {
            session.hidden.extend(rows);
            perform(Request::Hide { choice, shorten: false })
        }
        5..8 => {
            session.hidden.retain(|row| !rows.contains(row));
            perform(Request::Unhide(choice))
        }
        8 => {
            let mut branch = session.clone();
            branch.entries.retain(|it| it.turn <= turn);
            let outcome = perform(Request::Branch { id: id.clone(), at_turn: turn, title: None });
            sessions.insert(outcome.effect.sessions[0].id.clone(), branch);
            outcome
        }
        _ => {
            session.entries.retain(|it| it.turn <= turn);
            perform(Request::Rewind { id: id.clone(), to_turn: turn })
        }
    };
    assert!(outcome.effect.skipped.iter().all(|skipped| !skipped.failed));
}

/// The texts and the tools in a request that are among `known`, in order.
fn sent(messages: &Value, known: &BTreeSet<&str>) -> Vec<String> {
    let blocks =
        messages.as_array().unwrap().iter().flat_map(|it| it["content"].as_array().unwrap());
    let words = blocks.filter_map(|block| block["text"].as_str().or(block["name"].as_str()));
    words.filter(|words| known.contains(words)).map(str::to_owned).collect()
}

#[test]
fn dsh_sends_exactly_what_is_not_hidden() {
    needs_dsh!();
    for (seed, release) in (1..).zip(&RELEASES[..3]) {
        let scratch = Scratch::generated_by(release);
        let mut rng = TestRng::from_seed(RngAlgorithm::ChaCha, &[seed; 32]);
        let drydock =
            Drydock::open(Environment::under(&scratch.folder("own")), &scratch.home()).unwrap();
        let first = KINDS.map(|kind| {
            let id = scratch.id(kind);
            (
                id.to_owned(),
                Expected { entries: messages_of(&drydock, id), hidden: BTreeSet::new() },
            )
        });
        let mut sessions = BTreeMap::from(first.clone());
        for _ in 0..CHANGES {
            change_at_random(&drydock, &mut rng, &mut sessions);
            for (id, Expected { entries, hidden }) in &sessions {
                let marked = entries.iter().map(|it| TranscriptEntry {
                    hidden: hidden.contains(&row_of(it)),
                    ..it.clone()
                });
                assert_eq!(messages_of(&drydock, id), Vec::from_iter(marked), "{release} {id}");
            }
        }
        // This DSH continues no old log, and some may not have been changed.
        drydock.perform(Request::Upgrade { ids: Vec::new() }, &Job::default()).unwrap();

        let known = first.iter().flat_map(|(_, it)| &it.entries).filter_map(words_of).collect();
        let verdict =
            scratch.check_only(&Vec::from_iter(sessions.keys().map(String::as_str))).accepted();
        for (id, Expected { entries, hidden }) in &sessions {
            let visible = entries.iter().filter(|it| !hidden.contains(&row_of(it)));
            let expected: Vec<_> = visible.filter_map(words_of).collect();
            assert_eq!(sent(&verdict.session(id)["messages"], &known), expected, "{release} {id}");
        }
        assert!(sessions.len() > KINDS.len() && sessions.values().any(|it| !it.hidden.is_empty()));
    }
}
