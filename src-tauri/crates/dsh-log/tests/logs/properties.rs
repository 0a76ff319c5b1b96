//! Real logs of every format, damaged at random. The seed is fixed; `PROPTEST_RNG_SEED` and
//! `PROPTEST_CASES` ask for other cases, or more.

use std::cell::Cell;

use drydock_testkit::{Scratch, needs_dsh};
use dsh_log::repair::Survey;
use dsh_log::{LogFinding, Validator};
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::strategy::ValueTree;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use crate::corpus::{CORPUS, renamed};
use crate::damage::{Damaged, Fault, Shuffle, damage, edit, fault};
use crate::grades::{grade, grade_by_dsh};
use crate::old_formats::rarities;
use crate::{is_subsequence, lines, mend, open, read, repair, salvaged, store, values, words};

pub fn config(cases: u32) -> Config {
    let asked = Config::default();
    Config {
        cases: if std::env::var_os("PROPTEST_CASES").is_some() { asked.cases } else { cases },
        rng_seed: if asked.rng_seed == RngSeed::Random {
            RngSeed::Fixed(1)
        } else {
            asked.rng_seed
        },
        failure_persistence: None,
        ..asked
    }
}

fn faults() -> impl Strategy<Value = Vec<Fault>> {
    prop::collection::vec(fault(), 1..=3)
}

fn damaged(sample: Index, faults: &[Fault]) -> Damaged {
    damage(&sample.get(&CORPUS).rows, faults)
}

fn harmful(log: &[u8]) -> Vec<LogFinding> {
    read(log).1.into_iter().filter(|finding| !finding.code.is_harmless()).collect()
}

/// Whether `kept` has all of `intact`, in file order unless rows were swapped, which repair undoes.
fn keeps_all(mut intact: Vec<String>, mut kept: Vec<String>, faults: &[Fault]) -> bool {
    let is_swap = |fault: &Fault| {
        matches!(fault, Fault::Rows(Shuffle::Swap(_)) | Fault::Frames(Shuffle::Swap(_)))
    };
    if faults.iter().any(is_swap) {
        intact.sort();
        kept.sort();
    }
    is_subsequence(&intact, &kept)
}

proptest! {
    #![proptest_config(config(300))]

    #[test]
    fn a_repair_is_valid_complete_and_final(sample: Index, faults in faults()) {
        let Damaged { log, intact_words, .. } = damaged(sample, &faults);
        let repaired = repair(&log).0;
        prop_assert_eq!(harmful(&repaired), []);
        let events = read(&repaired).0;
        prop_assert!(keeps_all(intact_words.clone(), words(&events), &faults), "{:#?} {:#?}", intact_words, words(&events));
        let (again, report) = repair(&repaired);
        prop_assert!(report.changes.is_empty(), "{:?}", report);
        prop_assert_eq!(lines(&read(&again).0), lines(&events));
    }
}

proptest! {
    #![proptest_config(config(100))]

    #[test]
    fn a_salvage_is_valid_and_complete(sample: Index, faults in faults()) {
        let Damaged { log, intact_words, .. } = damaged(sample, &faults);
        let (events, findings) = read(&salvaged(&log));
        prop_assert_eq!(findings, []);
        prop_assert!(keeps_all(intact_words, words(&events), &faults));
    }

    #[test]
    fn a_split_leaves_no_message_out(sample: Index, from: Index, batch in 1..60usize, fault in fault()) {
        let Damaged { log, intact_words, .. } = damaged(sample, &[Fault::SecondWriter { from, batch }, fault]);
        let sides = Survey::of(open(&log), |_| {}).unwrap().sides;
        let mut kept = Vec::new();
        for side in &sides {
            let repaired = mend(|| open(&log).only(side)).0;
            prop_assert_eq!(harmful(&repaired), []);
            kept.extend(words(&read(&repaired).0));
        }
        prop_assert!(sides.is_empty() || intact_words.iter().all(|words| kept.contains(words)));
    }
}

#[test]
fn a_forgetful_validator_finds_the_same_unless_it_says_that_it_has_lost_track() {
    let (kept_track, lost_track) = (Cell::new(0), Cell::new(0));
    let faults = prop::collection::vec(prop_oneof![edit(), fault()], 0..=2);
    proptest!(config(400), |(sample: Index, faults in faults, memory in 1..4usize)| {
        let log = damaged(sample, &faults).log;
        let reader = open(&log);
        let header = reader.header().unwrap();
        let (mut thorough, mut forgetful) =
            (Validator::new(header), Validator::forgetful(header, memory.try_into().unwrap()));
        for event in reader {
            thorough.push(&event);
            forgetful.push(&event);
        }
        prop_assert!(!thorough.has_lost_track());
        if forgetful.has_lost_track() {
            lost_track.update(|count| count + 1);
        } else {
            kept_track.update(|count| count + 1);
            prop_assert_eq!(forgetful.findings(), thorough.findings());
            prop_assert_eq!(forgetful.needs(), thorough.needs());
        }
    });
    assert!(lost_track.get() > 0 && kept_track > lost_track, "{kept_track:?} {lost_track:?}");
}

/// Damaged logs, each under an id of its own.
fn cases(count: u32, faults: impl Strategy<Value = Vec<Fault>>) -> Vec<(String, Vec<u8>, String)> {
    let mut runner = TestRunner::new(config(count));
    let strategy = (any::<Index>(), faults);
    // DSH's web profile opens no subagent, and an image needs its file.
    let stands_alone = |kind: &str| kind != "subagent" && kind != "image";
    let samples: Vec<_> = CORPUS.iter().filter(|sample| stands_alone(&sample.kind)).collect();
    let case = |at| {
        let (sample, faults) = strategy.new_tree(&mut runner).unwrap().current();
        let (sample, id) = (sample.get(&samples), format!("case-{at}"));
        let rows = renamed(sample.rows.clone(), &id);
        let Damaged { log, edits, .. } = damage(&rows, &faults);
        let story = if edits.is_empty() { format!("{faults:?}") } else { edits.join(", ") };
        (id, log, format!("v{} {} {story}", sample.format, sample.kind))
    };
    (0..config(count).cases).map(case).collect()
}

#[test]
fn dsh_continues_what_a_repair_or_a_salvage_writes() {
    let scratch = Scratch::empty();
    for (at, (_, log, _)) in cases(40, faults()).into_iter().enumerate() {
        store(&scratch, if at % 4 == 3 { salvaged(&log) } else { repair(&log).0 });
    }
    needs_dsh!();
    scratch.check().accepted();
}

#[test]
fn dsh_refuses_exactly_the_logs_in_which_we_find_harm() {
    // DSH lists the whole home for each old log that it opens, so a large home takes far longer.
    const CASES_PER_HOME: usize = 70;
    let cases = cases(60, prop_oneof![3 => edit(), 1 => fault()].prop_map(|fault| vec![fault]));
    let (mut disputed, mut accepted) = (Vec::new(), 0);
    needs_dsh!();
    for batch in cases.chunks(CASES_PER_HOME) {
        let scratch = Scratch::empty();
        batch.iter().for_each(|(_, log, _)| store(&scratch, log.clone()));
        let verdict = scratch.check();
        for (id, log, story) in batch {
            let (theirs, ours) = (verdict.session(id), grade(|| open(log)));
            accepted += usize::from(theirs["ok"] == true);
            if grade_by_dsh(theirs, open(log)) != ours {
                let (errors, events, findings) =
                    (&theirs["errors"], &theirs["events"], harmful(log));
                disputed
                    .push(format!("{id} {story}: {errors} {events} against {ours:?} {findings:?}"));
            }
        }
    }
    assert!(disputed.is_empty(), "{}", disputed.join("\n"));
    assert!((5..cases.len() - 5).contains(&accepted), "{accepted}");
}

/// Only reading is judged, which is quick enough to reach the rarer types and sources.
#[test]
fn dsh_upgrades_an_edited_old_log_as_we_do_or_refuses_it_as_we_do() {
    let scratch = Scratch::empty();
    let parse = |log: Vec<u8>| {
        let text = String::from_utf8(zstd::decode_all(&log[..]).unwrap()).unwrap();
        text.lines().filter_map(dsh_log::json::parse).collect::<Vec<_>>()
    };
    let originals: Vec<_> = rarities(&scratch.folder("app")).into_iter().map(parse).collect();
    // The longer a log, the more often it is picked.
    let weighted: Vec<_> =
        originals.iter().flat_map(|rows| vec![rows; rows.len().pow(2) / 200]).collect();
    let (mut runner, strategy) = (TestRunner::new(config(120)), (any::<Index>(), edit()));
    let mut cases = Vec::new();
    for at in 0..config(120).cases {
        let (rows, edit) = strategy.new_tree(&mut runner).unwrap().current();
        let id = format!("case-{at}");
        let damaged = damage(&renamed(rows.get(&weighted).to_vec(), &id), &[edit]);
        store(&scratch, damaged.log.clone());
        cases.push((id, damaged));
    }
    needs_dsh!();
    let theirs = scratch.all_events();
    let is_disputed = |(id, damaged): &&(String, Damaged)| {
        let (events, findings) = read(&damaged.log);
        let is_legacy = findings.iter().any(|finding| finding.code.name().starts_with("legacy-"));
        match theirs[id].as_array() {
            None => harmful(&damaged.log).is_empty(),
            Some(theirs) if findings.is_empty() => values(&events) != *theirs,
            Some(theirs) => is_legacy && theirs.len() == events.len(),
        }
    };
    let story = |(id, damaged): &(String, Damaged)| {
        format!(
            "{id} {:?}: {:?} against {:?}",
            damaged.edits,
            theirs[id].as_str(),
            harmful(&damaged.log)
        )
    };
    let disputed: Vec<_> = cases.iter().filter(is_disputed).map(story).collect();
    assert!(disputed.is_empty(), "{}", disputed.join("\n"));
}
