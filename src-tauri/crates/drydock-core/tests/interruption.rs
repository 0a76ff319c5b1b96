//! Stops an operation after each of its steps, as a crash would, and recovers.
#![allow(clippy::unwrap_used)]

use std::fs;

use drydock_testkit::{Scratch, files_under, needs_dsh, pack, rows};
use serde_json::json;

use drydock_core::api::{Job, ListQuery, Request, Severity};
use drydock_core::{Drydock, Environment};
use drydock_journal::{IdMatch, Runner};

fn open(scratch: &Scratch) -> Drydock {
    Drydock::open(Environment::under(&scratch.folder("own")), &scratch.home()).unwrap()
}

/// Returns how many steps the operation has.
fn interrupt(drydock: &Drydock, request: Request, taken: usize, was_queued: bool) -> usize {
    let runner = Runner::new(&drydock.journal, &drydock.catalogue, drydock);
    let plan = runner.plan(request, IdMatch::Exact, &Job::default()).unwrap();
    runner.interrupt(&plan, taken, was_queued).unwrap()
}

#[test]
fn after_recovery_an_operation_is_whole_or_absent() {
    let requests: [fn(&Scratch, Vec<String>) -> Request; 3] = [
        |scratch, ids| Request::Move { ids, to: scratch.folder("new") },
        |_, ids| Request::Delete { ids, files: Vec::new() },
        |_, ids| Request::DeletePermanently { ids },
    ];
    needs_dsh!();
    for request in requests {
        for taken in 0.. {
            let (scratch, job) = (Scratch::generated(), Job::default());
            let (id, before) = (scratch.id("parent"), files_under(&scratch.home()));
            let steps =
                interrupt(&open(&scratch), request(&scratch, vec![id.to_owned()]), taken, false);

            let drydock = open(&scratch);
            let between = drydock.overview(&job).unwrap();
            let sessions = drydock.sessions(&ListQuery::everything(), &job).unwrap();
            assert!(sessions.iter().all(|session| session.trouble < Some(Severity::StopsDsh)));
            assert_eq!(between.problems[0].error.code(), "interrupted");
            let synced = drydock.replay_queue(&job).unwrap();
            assert_eq!((synced.rolled_back, synced.pending.len()), ((taken < steps).into(), 0));
            if taken < steps {
                assert!(files_under(&scratch.home()) == before, "after {taken} steps");
                continue;
            }
            let registry = scratch.home().join("storages/workspace.json");
            assert_ne!(
                fs::read(&registry).unwrap(),
                before[registry.strip_prefix(scratch.home()).unwrap()]
            );
            if drydock.perform(Request::Undo { operation: None }, &job).is_ok() {
                let verdict = scratch.check_only(&[id]).accepted();
                assert_eq!(
                    verdict.session(id)["workspace"]["path"],
                    scratch.session("parent")["cwd"]
                );
            } else {
                assert!(files_under(&scratch.home().join("drydock/trash")).is_empty());
            }
            break;
        }
    }
}

#[test]
fn recovery_keeps_what_dsh_wrote_after_the_crash() {
    let (scratch, job) = (Scratch::generated(), Job::default());
    let id = scratch.id("parent");
    let original = scratch.log(id);
    interrupt(
        &open(&scratch),
        Request::Move { ids: vec![id.to_owned()], to: scratch.folder("new") },
        2,
        false,
    );
    let turn = json!({"type": "turn/start", "seq": rows(&original).len() - 1, "time": 1, "data": {"turn": 3}});
    fs::write(scratch.log_path(id), [scratch.log(id), pack([turn])].concat()).unwrap();

    let drydock = open(&scratch);
    assert_eq!(drydock.replay_queue(&job).unwrap().rolled_back, 1);
    assert_eq!(scratch.log(id), original);
    assert_eq!(
        drydock.journal.trash().unwrap().iter().map(|entry| entry.turns).collect::<Vec<_>>(),
        [3]
    );
}

#[test]
fn a_queued_change_that_is_interrupted_is_replayed_again() {
    let (scratch, job) = (Scratch::generated(), Job::default());
    let (id, to) = (scratch.id("parent"), scratch.folder("new"));
    let request = Request::Move { ids: vec![id.to_owned()], to: to.clone() };
    let drydock = open(&scratch);
    interrupt(&drydock, request, 1, true);

    assert_eq!(drydock.replay_queue(&job).unwrap().applied.len(), 1);
    assert_eq!(drydock.catalogue.details(id).unwrap().session.workspace.as_deref(), to.to_str());
}
