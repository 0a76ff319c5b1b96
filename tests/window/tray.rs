//! The real tray menu, clicked as a panel clicks it.

use std::fs;
use std::io::Write;

use drydock_core::api::{BackupSettings, Job, Request, Schedule};
use drydock_core::{Drydock, Environment};
use drydock_testkit::{Scratch, pack, rows};
use serde_json::json;

use crate::desktop::{Desktop, ProcessGroup};
use crate::panel::{Bus, Panel};
use crate::window::{APP, as_user, eventually};

fn start(scratch: &Scratch, desktop: &Desktop, bus: &Bus, arguments: &[&str]) -> ProcessGroup {
    ProcessGroup::spawn(as_user(APP, scratch, desktop, bus).args(arguments))
}

/// Drydock's own files, set to open the scratch home and to close to the tray.
fn environment(scratch: &Scratch) -> Environment {
    let env = Environment::under(&scratch.folder("drydock"));
    env.remember_home(&scratch.home()).unwrap();
    env.change_settings(|settings| settings.close_to_tray = true).unwrap();
    env
}

async fn until(what: &str, holds: impl FnMut() -> bool) {
    let holds = std::cell::RefCell::new(holds);
    eventually(async || holds.borrow_mut()().then_some(()))
        .await
        .unwrap_or_else(|| panic!("never true: {what}"));
}

async fn close_window(desktop: &Desktop) {
    until("the window is up", || desktop.shows_the_app()).await;
    let is_closed = || {
        desktop.press("alt+F4");
        !desktop.shows_the_app()
    };
    until("the window is gone", is_closed).await;
}

#[tokio::test]
async fn back_up_now_leaves_a_verified_backup_and_the_window_comes_and_goes() {
    let (scratch, desktop, bus) = (Scratch::generated(), Desktop::start(), Bus::start());
    let (env, panel) = (environment(&scratch), Panel::on(&bus).unwrap());
    let mut app = start(&scratch, &desktop, &bus, &["--tray"]);
    let recent = scratch.session("pinned")["title"].as_str().unwrap();
    until("a recent session is listed", || panel.item(recent).is_some()).await;

    until("it is clicked", || panel.click("Back up now").is_some()).await;
    until("it says so", || panel.has_notified("Backed up") && panel.item("Last backup").is_some())
        .await;
    let backups = drydock_core::verify_backups(
        &env,
        &scratch.folder("user/Drydock Backups"),
        &Job::default(),
    )
    .unwrap();
    assert!(backups.iter().all(|backup| backup.own && backup.failure.is_none()));
    assert_eq!(backups.iter().map(|backup| backup.sessions).sum::<u32>(), 14);
    assert!(!desktop.shows_the_app());

    until("it is clicked", || panel.click(recent).is_some()).await;
    close_window(&desktop).await;
    let mut second = start(&scratch, &desktop, &bus, &[]);
    until("the first is back, alone", || second.has_ended() && desktop.shows_the_app()).await;
    until("it quits", || app.has_ended() || panel.click("Quit").is_some() && app.has_ended()).await;
}

#[tokio::test]
async fn the_recent_sessions_follow_a_new_title_and_an_archived_one_leaves() {
    let (scratch, desktop, bus) = (Scratch::generated(), Desktop::start(), Bus::start());
    let (env, panel) = (environment(&scratch), Panel::on(&bus).unwrap());
    let _app = start(&scratch, &desktop, &bus, &["--tray"]);
    let (id, title) = (scratch.id("pinned"), scratch.session("pinned")["title"].as_str().unwrap());
    until("it is listed", || panel.item(title).is_some()).await;

    let data = json!({"title": "Renamed by DSH", "messageSeqs": [], "source": {"kind": "user"}});
    let seq = rows(&scratch.log(id)).len() - 1;
    let renaming = pack([json!({"type": "session/title", "seq": seq, "time": 1, "data": data})]);
    fs::File::options()
        .append(true)
        .open(scratch.log_path(id))
        .unwrap()
        .write_all(&renaming)
        .unwrap();
    until("it is renamed", || {
        panel.item("Renamed by DSH").is_some() && panel.item(title).is_none()
    })
    .await;

    let archive = Request::Archive { ids: vec![id.to_owned()] };
    Drydock::open(env, &scratch.home()).unwrap().perform(archive, &Job::default()).unwrap();
    until("it has left", || {
        panel.item("Back up now").is_some() && panel.item("Renamed by DSH").is_none()
    })
    .await;
}

#[tokio::test]
async fn a_scheduled_backup_that_fails_brings_up_the_window() {
    let (scratch, desktop, bus) = (Scratch::generated(), Desktop::start(), Bus::start());
    let (drive, panel) = (scratch.folder("drive"), Panel::on(&bus).unwrap());
    let settings =
        BackupSettings { folder: Some(drive), schedule: Schedule::Daily, ..Default::default() };
    Drydock::open(environment(&scratch), &scratch.home())
        .unwrap()
        .backups
        .set_settings(settings)
        .unwrap();
    let log = scratch.log_path(scratch.id("chat"));
    fs::remove_file(&log).and_then(|()| std::os::unix::fs::symlink(&log, &log)).unwrap();

    let _app = start(&scratch, &desktop, &bus, &["--tray"]);
    until("it says so", || {
        panel.has_notified("The last backup failed") && panel.item("⚠").is_some()
    })
    .await;
    until("the window is up", || desktop.shows_the_app()).await;
}

#[tokio::test]
async fn with_no_tray_the_window_opens_and_closing_it_quits() {
    let (scratch, desktop, bus) = (Scratch::empty(), Desktop::start(), Bus::start());
    environment(&scratch);
    let mut app = start(&scratch, &desktop, &bus, &["--tray"]);
    close_window(&desktop).await;
    until("it quits", || app.has_ended()).await;
}
