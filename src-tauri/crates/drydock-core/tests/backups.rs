//! What the command cannot show of backups: the clock, reading inside one, and a stale preview.
#![allow(clippy::unwrap_used, clippy::disallowed_methods)]

use std::fs;
use std::sync::atomic::{AtomicI64, Ordering};

use drydock_core::api::{
    BackupSettings, EntryBody, Error, Job, Mapping, Request, RestoreRequest, Schedule,
};
use drydock_core::{Drydock, Environment};
use drydock_testkit::{Scratch, files_under};
use jiff::Timestamp;

static MINUTES: AtomicI64 = AtomicI64::new(30_000_000);

#[test]
fn a_backup_catches_up_after_sleep_and_after_its_drive_returns() {
    let scratch = Scratch::generated();
    let clock = || Timestamp::from_second(MINUTES.load(Ordering::Relaxed) * 60).unwrap();
    let env = Environment { clock, ..Environment::under(&scratch.folder("own")) };
    let drydock = Drydock::open(env.clone(), &scratch.home()).unwrap();
    let (drive, away) = (scratch.folder("drive"), scratch.folder("desk").join("drive"));
    let after = |minutes| {
        MINUTES.fetch_add(minutes, Ordering::Relaxed);
        (drydock.backups.is_due().unwrap(), drydock.backups.status().unwrap().overdue)
    };
    let back_up =
        || drydock.backups.back_up(&drydock.backups.settings().unwrap(), &Job::default()).map(drop);
    assert_eq!((after(0), env.scheduled_homes().unwrap().len()), ((false, false), 0));

    let folder = Some(drive.join("backups"));
    let status = drydock.backups.set_settings(BackupSettings {
        folder,
        schedule: Schedule::Hourly,
        ..Default::default()
    });
    assert!(status.unwrap().destination.on_home_disk);
    assert_eq!((after(0), env.scheduled_homes().unwrap()), ((true, false), vec![scratch.home()]));
    back_up().unwrap();
    assert_eq!([after(59), after(1), after(600)], [(false, false), (true, false), (true, true)]);
    back_up().unwrap();

    fs::rename(&drive, &away).unwrap();
    assert_eq!([after(61), after(30)], [(false, false), (true, true)]);
    assert!(matches!(back_up(), Err(Error::BackupFolderMissing { .. })) && !drive.exists());
    assert_eq!(after(60), (false, true));
    fs::rename(&away, &drive).unwrap();
    assert_eq!(after(0), (true, true));
    back_up().unwrap();
    assert_eq!([after(0), after(-600)], [(false, false), (true, false)]);
}

#[test]
fn a_conversation_is_read_in_its_backup_and_leaves_nothing_behind() {
    let (scratch, job) = (Scratch::generated(), Job::default());
    let env = Environment::under(&scratch.folder("own"));
    let drydock = Drydock::open(env.clone(), &scratch.home()).unwrap();
    let (id, report) =
        (scratch.id("image"), drydock.backups.back_up(&BackupSettings::default(), &job).unwrap());
    let live = drydock.catalogue.page(id, 0).unwrap().entries;
    fs::remove_dir_all(scratch.home()).unwrap();

    let page = report
        .archives
        .iter()
        .find_map(|it| drydock.backup_page(&it.path, id, 0, &job).ok())
        .unwrap();
    assert_eq!(page.entries, live);
    let image = live.iter().find_map(|entry| match &entry.body {
        EntryBody::User { attachments, .. } => {
            serde_json::json!(attachments)[0]["id"].as_str().map(str::to_owned)
        }
        _ => None,
    });
    assert_eq!(drydock.backup_image(&image.unwrap()).unwrap().media_type, "image/png");
    drydock.close_backup();
    assert!(files_under(&env.cache_dir.join("unpacked")).is_empty() && !scratch.home().exists());
}

#[test]
fn a_file_that_appears_after_the_preview_is_kept_and_the_restore_rolls_back() {
    let (source, target, job) = (Scratch::generated(), Scratch::empty(), Job::default());
    let open = |scratch: &Scratch| {
        Drydock::open(Environment::under(&source.folder("own")), &scratch.home()).unwrap()
    };
    let paths =
        vec![open(&source).backups.back_up(&BackupSettings::default(), &job).unwrap().folder];
    let (from, to) =
        (source.session("tools")["cwd"].as_str().unwrap().to_owned(), target.folder("new"));
    let taken = files_under(from.as_ref()).into_keys().next_back().unwrap();
    let mappings = vec![Mapping { from, to: to.clone() }];
    let request = Request::RestoreBackup(RestoreRequest {
        paths,
        mappings,
        files: true,
        ..RestoreRequest::default()
    });
    let drydock = open(&target);
    let preview = drydock.preview(request, &job).unwrap();
    assert!(preview.effect.files.iter().any(|arriving| arriving.files.files > 1));

    fs::write(to.join(&taken), "mine").unwrap();
    assert_eq!(drydock.apply(&preview.plan, &job).map(drop), Err(Error::StalePlan));
    assert_eq!(files_under(&to), [(taken, b"mine".to_vec())].into());
    assert!(files_under(&target.home()).is_empty());
}
