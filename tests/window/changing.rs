//! Changes made in the window, as DSH then sees them.

use drydock_testkit::{Scratch, files_under};
use fantoccini::key::Key;

use crate::window::*;

fn title<'a>(scratch: &'a Scratch, kind: &str) -> &'a str {
    scratch.session(kind)["title"].as_str().unwrap()
}

#[tokio::test]
async fn a_deleted_session_comes_back_by_undo_and_from_the_trash() {
    let scratch = Scratch::generated();
    let (id, title) = (scratch.id("parent"), title(&scratch, "parent"));
    let logs = || files_under(&scratch.home().join("sessions"));
    let before = logs();
    let window = Window::on(&scratch).await;

    window.open(id).await;
    window.desktop.press("Delete");
    window.no_longer_sees(LIST, title).await;
    assert_eq!(logs().len(), before.len() - 2, "its subagent goes with it");
    window.click(TOASTS, "Undo").await;
    window.sees(LIST, title).await;

    window.open(id).await;
    window.click(MAIN, "More actions").await;
    window.click(MENU, "Delete").await;
    window.click(SIDEBAR, "Trash").await;
    window.sees(MAIN, title).await;
    window.click(MAIN, "Restore").await;
    window.click(DIALOG, "Restore").await;
    window.sees(MAIN, "The trash is empty").await;

    assert!(logs() == before, "the logs are back byte for byte");
    let verdict = scratch.check_in_web(&[id]).accepted();
    assert_eq!(verdict.session(id)["workspace"]["path"], scratch.session("parent")["cwd"]);
}

#[tokio::test]
async fn deleting_permanently_asks_first_and_leaves_no_title() {
    let scratch = Scratch::generated();
    let (id, title) = (scratch.id("tools"), title(&scratch, "tools"));
    let log = scratch.log_path(id);
    let window = Window::on(&scratch).await;

    window.open(id).await;
    window.desktop.press("shift+Delete");
    window.sees(DIALOG, "This erases 1 session").await;
    assert!(log.exists());
    window.click(DIALOG, "Delete permanently").await;
    window.open_screen("History").await;
    window.sees(MAIN, "Cannot be undone").await;

    assert!(!log.exists());
    assert!(!window.text(MAIN).await.contains(title));
}

#[tokio::test]
async fn a_row_dragged_onto_a_workspace_moves_there() {
    let scratch = Scratch::generated();
    let id = scratch.id("tools");
    let window = Window::on(&scratch).await;

    let row = window.position(LIST, title(&scratch, "tools")).await;
    let workspace = window.position(SIDEBAR, "航海 笔记").await;
    window.desktop.drag(row, workspace);
    window.sees(TOASTS, "to 航海 笔记").await;

    let verdict = scratch.check_in_web(&[id]).accepted();
    let destination = &scratch.session("chinese")["cwd"];
    assert_eq!(&verdict.session(id)["cwd"], destination);
    assert_eq!(&verdict.session(id)["workspace"]["path"], destination);
}

#[tokio::test]
async fn the_enter_that_ends_a_composition_does_not_rename() {
    let scratch = Scratch::generated();
    let id = scratch.id("tools");
    let window = Window::on(&scratch).await;

    window.open(id).await;
    window.desktop.press("F2");
    window.type_into(DIALOG, "<b>潮").await;
    let composing_enter = "document.activeElement.dispatchEvent(
        new KeyboardEvent('keydown', { key: 'Enter', isComposing: true, bubbles: true }))";
    window.run(composing_enter, &[]).await;
    window.type_into(DIALOG, &format!("汐{}", Key::Enter)).await;
    window.sees(LIST, "<b>潮汐").await;

    let verdict = scratch.check_in_web(&[id]).accepted();
    assert!(verdict.session(id)["sidebar_title"].as_str().unwrap().ends_with("<b>潮汐"));
}

#[tokio::test]
async fn a_damaged_session_is_readable_and_repaired_after_a_preview() {
    let scratch = Scratch::damaged("seq-gap");
    let logs = || files_under(&scratch.home().join("sessions"));
    let damaged = logs();
    let window = Window::on(&scratch).await;

    window.click(LIST, "").await;
    window.sees(MAIN, "This session will not open in DSH").await;
    window.sees(TRANSCRIPT, "Records are missing").await;
    window.click(MAIN, "Repair").await;
    window.sees(DIALOG, "Repair keeps").await;
    assert!(logs() == damaged, "a preview changes nothing");

    window.click(DIALOG, "Repair").await;
    window.sees(TOASTS, "Repaired").await;
    window.no_longer_sees(LIST, "will not open").await;
    scratch.check_in_web(&[]).accepted();

    window.open_screen("History").await;
    window.click(MAIN, "Undo").await;
    window.sees(MAIN, "undone").await;
    assert!(logs() == damaged, "undo brings the damaged file back");
}
