//! The Backups screen, a dropped backup, and what Health offers from one.

use std::fs;

use drydock_testkit::{Scratch, files_under};

use crate::window::*;

#[tokio::test]
async fn a_schedule_makes_a_backup_that_is_read_verified_and_offered_by_health() {
    let scratch = Scratch::generated();
    let (id, drive) = (scratch.id("renamed"), scratch.folder("drive"));
    let window = Window::on(&scratch).await;
    window.click(SIDEBAR, "Backups").await;
    window.sees(MAIN, "No ZIP backups in the backup folder").await;
    window.click(MAIN, "Schedule").await;
    window.click(DIALOG, "Daily").await;
    window.click(DIALOG, "Choose…").await;
    window.desktop.choose_folder("Choose where backups go", &drive);
    window.sees(DIALOG, "drive").await;
    window.sees(DIALOG, "the disk that your sessions are on").await;
    window.click(DIALOG, "Start Drydock when I log in").await;
    let login = scratch.folder("user/.config/autostart");
    window.until("it starts at login", async || !files_under(&login).is_empty()).await;
    let entry = String::from_utf8(files_under(&login).into_values().next().unwrap()).unwrap();
    assert!(
        entry.contains(&format!(r#"" --tray "--home={}""#, scratch.home().display())),
        "{entry}"
    );
    window.click(DIALOG, "Save").await;
    window.sees(MAIN, "Last backed up").await;
    window.click(MAIN, "Verify").await;
    window.sees(TOASTS, "Every checksum matches").await;

    window.click(MAIN, "Read").await;
    window.sees(MAIN, "turn").await;
    let (listed, one_of_each) =
        (window.text(MAIN).await, ["tools", "renamed", "image"].map(|kind| scratch.session(kind)));
    let session =
        one_of_each.iter().find(|it| listed.contains(it["title"].as_str().unwrap())).unwrap();
    window.click(MAIN, session["title"].as_str().unwrap()).await;
    window.sees(TRANSCRIPT, session["word"].as_str().unwrap()).await;

    let whole = scratch.log(id);
    fs::write(scratch.log_path(id), "").unwrap();
    window.click(SIDEBAR, "Health").await;
    window.click(MAIN, "Use the backup's copy").await;
    window.click(DIALOG, "Restore").await;
    window.sees(MAIN, "Everything is in order").await;
    assert!(scratch.log(id) == whole);
}

#[tokio::test]
async fn a_backup_dropped_where_there_is_no_home_is_restored_and_undone() {
    let (source, target) = (Scratch::generated(), Scratch::empty());
    let env = drydock_core::Environment::under(&source.folder("own"));
    let drydock = drydock_core::Drydock::open(env, &source.home()).unwrap();
    let folder = drydock.backups.back_up(&Default::default(), &Default::default()).unwrap().folder;
    fs::remove_dir_all(target.home()).unwrap();
    let window = Window::start(&target, Some(&target.home())).await;
    window.sees(MAIN, "Welcome").await;

    window.desktop.drop_file(&folder);
    window.sees(DIALOG, "lose their permissions").await;
    window.click(DIALOG, "This backup is mine").await;
    window.no_longer_sees(DIALOG, "lose their permissions").await;
    window.click(DIALOG, "Restore 13 sessions").await;
    window.sees(LIST_PANE, "sessions").await;
    window.sees(TOASTS, "Restored 13 sessions").await;
    let logs = |scratch: &Scratch| files_under(&scratch.home().join("sessions"));
    assert!(logs(&target) == logs(&source));
    window.click(TOASTS, "Undo").await;
    window.until("the home is empty", async || logs(&target).is_empty()).await;
}
