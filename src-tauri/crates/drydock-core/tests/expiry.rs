#![allow(clippy::unwrap_used)]

use drydock_core::api::{Job, Request};
use drydock_core::{Drydock, Environment};
use drydock_testkit::{Scratch, files_under};
use jiff::{SignedDuration, Timestamp};

#[test]
fn nothing_expires_until_a_period_is_set_and_has_passed() {
    let (scratch, job) = (Scratch::generated(), Job::default());
    let env = Environment::under(&scratch.folder("own"));
    let today = Drydock::open(env.clone(), &scratch.home()).unwrap();
    let ids = vec![scratch.id("chat").to_owned()];
    today.perform(Request::Delete { ids, files: Vec::new() }, &job).unwrap();
    let (ids, to) = (vec![scratch.id("tools").to_owned()], scratch.folder("elsewhere"));
    today.perform(Request::Move { ids, to }, &job).unwrap();
    let clock = || Timestamp::now() + SignedDuration::from_hours(10 * 24);
    let later = Drydock::open(Environment { clock, ..env }, &scratch.home()).unwrap();
    let left_after = |key: &str, days: u32| {
        later.set_setting(key, days.into()).unwrap();
        later.purge_expired(&job).unwrap();
        ["trash", "undo"]
            .map(|shelf| !files_under(&scratch.home().join("drydock").join(shelf)).is_empty())
    };
    assert_eq!(left_after("trashDays", 11), [true, true]);
    assert_eq!(left_after("undoDays", 9), [true, false]);
    assert_eq!(left_after("trashDays", 9), [false, false]);
}
