//! Days and months, by a clock that the tests set.

use std::cell::RefCell;
use std::fs;
use std::sync::atomic::{AtomicI64, Ordering};

use drydock_core::api::{BackupReport, Error, Job, Result};
use drydock_core::{BackupHost, Drydock as Core, Environment, Scheduler, VaultKind};
use drydock_testkit::{Treatment, files_under, needs_dsh};
use jiff::{SignedDuration, Timestamp};

use super::Protected;
use crate::{Drydock, HARMONICS, HEIGHTS, OFFLINE, add_turn, column};

/// The failures that the user is told of, after each attempt.
#[derive(Default)]
struct Host(RefCell<Vec<Option<String>>>);

impl BackupHost for Host {
    fn write_backup(&self, _: &Core, _: &Job) -> Result<BackupReport> {
        unreachable!()
    }

    fn announce(&self, _: &Result<BackupReport>) {}

    fn note_sync(&self, _: &drydock_core::Drydock, _: drydock_core::api::SyncReport) {}

    fn note_snapshot(&self, failure: Option<&Error>) {
        self.0.borrow_mut().push(failure.map(Error::code));
    }
}

fn later_by(minutes: &AtomicI64) -> Timestamp {
    Timestamp::now() + SignedDuration::from_mins(minutes.load(Ordering::Relaxed))
}

/// One round of the app's schedule. Returns what the user is told, if a snapshot was attempted.
fn round(vault: &Protected, clock: fn() -> Timestamp, kind: VaultKind) -> Option<Option<String>> {
    let (env, host) =
        (Environment { clock, ..Environment::under(&vault.folder("own")) }, Host::default());
    Scheduler::take_due_snapshots(&env, kind, &host, &Job::default());
    host.0.into_inner().pop()
}

#[test]
fn a_day_of_steady_work_stays_within_the_free_limit_of_jianguoyun() {
    static MINUTES: AtomicI64 = AtomicI64::new(0);
    needs_dsh!();
    let (vault, proxy, _server) = Protected::on_webdav();
    let mut requests = Vec::new();
    for minute in 1..=9 * 60 {
        MINUTES.store(minute, Ordering::Relaxed);
        if minute % 3 == 0 {
            add_turn(
                &vault,
                [OFFLINE, HARMONICS][minute as usize % 2],
                &format!("Minute {minute}"),
            );
        }
        proxy.pass();
        assert_eq!(round(&vault, || later_by(&MINUTES), VaultKind::Server).flatten(), None);
        requests.push(proxy.requests().len());
    }
    let busiest = requests.windows(30).map(|period| period.iter().sum::<usize>()).max().unwrap();
    // The limit is 600, which two computers can share.
    assert!(busiest <= 300, "{busiest}");
    assert!(
        requests.windows(5).all(|period| period.iter().filter(|count| **count > 0).count() <= 1)
    );
    assert!((85..=108).contains(&requests.iter().filter(|count| **count > 0).count()));
    assert!(
        vault.snapshot_ids().len() < 36
            && files_under(&vault.repository().join("index")).len() <= 48
    );

    add_turn(&vault, OFFLINE, "Just before quitting");
    Scheduler::take_last_snapshots(&Environment::under(&vault.folder("own")), &Job::default());
    let other = vault.new_computer(&[]);
    other.ok(&["vault", "restore"]);
    assert!(other.logs() == vault.logs());
    vault.check_with_restic();
}

#[test]
fn being_offline_is_no_news_a_refusal_is_news_once_and_a_rate_limit_is_waited_out() {
    static MINUTES: AtomicI64 = AtomicI64::new(0);
    needs_dsh!();
    let (vault, proxy, _server) = Protected::on_webdav();
    let after = |minutes| {
        MINUTES.fetch_add(minutes, Ordering::Relaxed);
        round(&vault, || later_by(&MINUTES), VaultKind::Server)
    };
    assert_eq!(
        (round(&vault, Timestamp::now, VaultKind::Folder), after(1), after(6)),
        (None, Some(None), None)
    );
    add_turn(&vault, OFFLINE, "Offline");
    proxy.treat(|_| Treatment::CutOnTheWay);
    assert_eq!([after(0), after(4), after(1)], [Some(None), None, Some(None)]);
    proxy.treat(|it| if it.method == "PUT" { Treatment::Answer(507, "") } else { Treatment::Pass });
    assert_eq!([after(5), after(5)], [Some(Some("vault-full".to_owned())), Some(None)]);
    proxy.treat(|_| Treatment::Answer(503, "BlockedTemporarily"));
    assert_eq!([after(5), after(29)], [Some(None), None]);
    proxy.pass();
    assert_eq!((after(1), vault.snapshot_ids().len()), (Some(None), 2));
}

#[test]
fn thinning_keeps_the_last_copy_of_every_turn_whatever_the_clock_does() {
    static MINUTES: AtomicI64 = AtomicI64::new(0);
    let vault = Protected::in_folder();
    let env =
        Environment { clock: || later_by(&MINUTES), ..Environment::under(&vault.folder("own")) };
    let core = Core::open(env, &vault.home()).unwrap();
    let snapshot = |minute| {
        MINUTES.store(minute, Ordering::Relaxed);
        let mut reports = core
            .backups
            .take_snapshots(&core.backups.own_vaults().unwrap(), &Job::default())
            .unwrap();
        assert_eq!(reports[0].skipped, []);
        reports.remove(0).id.unwrap()
    };
    let (heights, short) = (vault.log(HEIGHTS), vault.log(HARMONICS));
    let first = snapshot(0);
    add_turn(&vault, HARMONICS, "Only in one snapshot");
    let (long, only_copy) = (vault.log(HARMONICS), snapshot(0));
    fs::write(vault.log_path(HARMONICS), short).unwrap();
    let last_with_heights = snapshot(0);
    fs::remove_dir_all(vault.log_path(HEIGHTS).parent().unwrap()).unwrap();
    // Ten years ahead, then ten years back, and then right again.
    for minute in [0, 0, 5_000_000, -5_000_000].into_iter().chain([0; 12]).chain([61]) {
        add_turn(&vault, OFFLINE, "Another turn");
        snapshot(minute);
    }
    vault.make_upkeep_due();
    snapshot(62);
    let kept = vault.snapshot_ids();
    assert_eq!(
        [first, only_copy, last_with_heights].map(|id| kept.contains(&id.into())),
        [false, true, true]
    );
    assert!(kept.len() <= 17, "{}", kept.len());

    let other = vault.new_computer(&[]);
    other.ok(&["vault", "restore"]);
    assert!(other.log(HEIGHTS) == heights && other.log(OFFLINE) == vault.log(OFFLINE));
    assert!(
        column(&vault.ok(&["versions", HARMONICS])["versions"], "bytes")
            .contains(&long.len().into())
    );
    needs_dsh!();
    vault.check_with_restic();
}
