//! Export through the native dialog, and import by a real drop.

use std::fs;

use drydock_core::api::{Job, Request};
use drydock_core::{Drydock, Environment};
use drydock_testkit::{Scratch, files_under};

use crate::window::*;

#[tokio::test]
async fn an_export_dropped_where_there_is_no_home_continues_there() {
    let source = Scratch::generated();
    let session = source.session("tools");
    let title = session["title"].as_str().unwrap();
    let archive = source.folder("out").join("one session.zip");
    let window = Window::on(&source).await;
    window.open(source.id("tools")).await;
    window.click(MAIN, "More actions").await;
    window.click(MENU, "Export").await;
    window.sees(DIALOG, "exact copy").await;
    window.click(DIALOG, "Export…").await;
    window.desktop.choose_file("Save", &archive);
    window.sees(TOASTS, "Exported").await;
    drop(window);

    let target = Scratch::empty();
    fs::remove_dir_all(target.home()).unwrap();
    let window = Window::start(&target, Some(&target.home())).await;
    window.sees(MAIN, "Welcome").await;
    window.desktop.drop_file(&archive);
    window.sees(DIALOG, title).await;
    window.click(DIALOG, "Import 1 session").await;
    window.sees(LIST, title).await;

    let verdict = target.check_in_web(&[]).accepted();
    let [imported] = verdict.sessions() else { panic!("{verdict:?}") };
    assert_ne!(imported["id"], session["id"]);
    assert_eq!(imported["sidebar_title"], title);
    assert_eq!(imported["workspace"]["path"], session["cwd"]);

    window.desktop.drop_file(&archive);
    window.sees(DIALOG, "is a duplicate").await;
    window.click(DIALOG, "Import duplicates as copies").await;
    window.click(DIALOG, "Import 1 session").await;
    window.sees(LIST_PANE, "2 sessions").await;
}

#[tokio::test]
async fn a_dropped_file_that_is_no_archive_is_refused_with_the_cause() {
    let scratch = Scratch::empty();
    let file = scratch.folder("out").join("notes.zip");
    fs::write(&file, "These are only notes.").unwrap();
    let window = Window::on(&scratch).await;

    window.desktop.drop_file(&file);
    window.sees(DIALOG, "notes.zip is not a ZIP file").await;
    assert!(files_under(&scratch.home()).is_empty());
}

#[tokio::test]
async fn a_document_shows_what_it_masks_before_it_is_saved() {
    let scratch = Scratch::generated();
    let drydock = Drydock::open(Environment::under(&scratch.folder("other")), &scratch.home());
    let rename = Request::Rename {
        id: scratch.id("chat").to_owned(),
        title: "PASSWORD=low-water".to_owned(),
    };
    drydock.unwrap().perform(rename, &Job::default()).unwrap();
    let file = scratch.folder("out").join("chat.md");
    let window = Window::on(&scratch).await;
    window.open(scratch.id("chat")).await;
    window.click(MAIN, "More actions").await;
    window.click(MENU, "Export").await;
    window.click(DIALOG, "Markdown").await;
    window.sees(DIALOG, "passwords × 1").await;
    window.click(DIALOG, "Export…").await;
    window.desktop.choose_file("Save", &file);
    window.sees(TOASTS, "Exported").await;

    let saved = fs::read_to_string(file).unwrap();
    assert!(
        saved.contains(scratch.session("chat")["word"].as_str().unwrap())
            && !saved.contains("low-water")
    );
}
