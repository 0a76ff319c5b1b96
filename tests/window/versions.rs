//! A session's earlier versions, and a session that has left the home.

use std::fs;

use drydock_testkit::{Scratch, files_under, with_turn};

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
    window.click(DIALOG, "Shrink").await;
    window.sees(TOASTS, "Shrank").await;
    let continued = with_turn(scratch.log(id), "And the datum?");
    fs::write(scratch.log_path(id), &continued).unwrap();
    window.sees(TRANSCRIPT, "And the datum?").await;

    window.open_screen("History").await;
    window.click(MAIN, "Undo").await;
    window.click(PAGE, "See the earlier version").await;
    window.sees(DIALOG, "Before “Shrink”").await;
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
    window.sees(MAIN, "1 session disappeared from the home").await;
    window.sees(MAIN, title.as_str().unwrap()).await;
    window.click(MAIN, "Restore").await;
    window.click(DIALOG, "Restore 1 session").await;
    window.sees(MAIN, "Everything is in order").await;
    assert!(scratch.log(id) == log);
}

#[tokio::test]
async fn unreadable_backups_are_named_and_an_image_that_is_whole_again_is_offered() {
    let scratch = Scratch::generated();
    let window = Window::on(&scratch).await;
    window.click(SIDEBAR, "Backups").await;
    window.click(MAIN, "Back up now").await;
    window.sees(MAIN, "Last backed up").await;
    let backups = scratch.folder("user/Drydock Backups");
    for name in files_under(&backups).into_keys() {
        fs::write(backups.join(name), "PK").unwrap();
    }
    let images = scratch.home().join("attachments/v1/objects");
    let (name, whole) = files_under(&images).pop_first().unwrap();
    let replace_image = |bytes: &[u8]| {
        fs::remove_file(images.join(&name)).unwrap();
        fs::write(images.join(&name), bytes).unwrap();
    };

    replace_image(&whole[..40]);
    window.click(SIDEBAR, "Health").await;
    window.click(MAIN, "Repair all").await;
    window.click(DIALOG, "Repair").await;
    window.sees(TOASTS, "Repaired").await;
    window.open_screen("History").await;
    replace_image(&whole);
    window.click(SIDEBAR, "Health").await;
    window.click(MAIN, "Harmless").await;
    window.sees(MAIN, "is intact again").await;

    window.click(SIDEBAR, "All sessions").await;
    window.open(scratch.id("image")).await;
    window.click(MAIN, "More actions").await;
    window.click(MENU, "Versions").await;
    window.sees(DIALOG, "may hold more versions").await;
    window.sees(DIALOG, "What colour is this spinnaker?").await;
}
