//! A session's earlier versions, and a session that has left the home.

use std::fs;

use drydock_testkit::{Scratch, with_turn};

use crate::browsing::word;
use crate::health::preview_compaction;
use crate::window::*;

#[tokio::test]
async fn an_undo_that_must_refuse_leads_to_the_earlier_version() {
    let scratch = Scratch::generated();
    let id = scratch.id("tools");
    let window = Window::on(&scratch).await;
    window.open(id).await;
    preview_compaction(&window).await;
    window.click(DIALOG, "Compact").await;
    window.sees(TOASTS, "Compacted").await;
    let continued = with_turn(scratch.log(id), "And the datum?");
    fs::write(scratch.log_path(id), &continued).unwrap();
    window.sees(TRANSCRIPT, "And the datum?").await;

    window.click(SIDEBAR, "History").await;
    window.click(MAIN, "Undo").await;
    window.click(PAGE, "See the earlier version").await;
    window.sees(DIALOG, "Before “Compact”").await;
    window.sees(DIALOG, word(&scratch, "tools")).await;
    window.click(DIALOG, "Restore this version").await;
    window.sees(DIALOG, "becomes a new session").await;
    window.click(DIALOG, "Restore").await;
    window.sees(TOASTS, "Restored a version").await;

    assert!(scratch.log(id) == continued);
    let before = scratch.expected()["sessions"].as_array().unwrap().len();
    assert_eq!(scratch.check().accepted().sessions().len(), before + 1);
}

#[tokio::test]
async fn health_offers_the_backup_of_a_session_that_is_gone() {
    let scratch = Scratch::generated();
    let (id, title) = (scratch.id("renamed"), &scratch.session("renamed")["title"]);
    let log = scratch.log(id);
    let window = Window::on(&scratch).await;
    window.click(SIDEBAR, "Backups").await;
    window.click(MAIN, "Back up now").await;
    window.sees(MAIN, "Last backed up").await;

    fs::remove_dir_all(scratch.log_path(id).parent().unwrap()).unwrap();
    window.click(SIDEBAR, "Health").await;
    window.sees(MAIN, "1 session left the home").await;
    window.sees(MAIN, title.as_str().unwrap()).await;
    window.click(MAIN, "Restore").await;
    window.click(DIALOG, "Restore 1 session").await;
    window.sees(MAIN, "Everything is in order").await;
    assert!(scratch.log(id) == log);
}
