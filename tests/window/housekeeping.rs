//! The screens for workspaces, storage and notes, and what deleting offers.

use std::fs;

use drydock_core::api::{ImportRequest, Job, Request};
use drydock_core::{Drydock, Environment};
use drydock_testkit::{Scratch, files_under};
use serde_json::json;

use crate::window::*;

fn perform(scratch: &Scratch, request: Request) {
    let drydock = Drydock::open(Environment::under(&scratch.folder("other")), &scratch.home());
    drydock.unwrap().perform(request, &Job::default()).unwrap();
}

#[tokio::test]
async fn a_lost_workspace_is_located_put_away_and_restored() {
    let scratch = Scratch::generated();
    let (id, old, new) =
        (scratch.id("chat"), scratch.folder("pier"), scratch.folder("disk").join("quay"));
    perform(&scratch, Request::Move { ids: vec![id.to_owned()], to: old.clone() });
    fs::rename(&old, &new).unwrap();
    let window = Window::on(&scratch).await;

    window.click(SIDEBAR, "pier").await;
    window.click(LIST_PANE, "Locate folder").await;
    window.desktop.choose_folder("Where is pier", &new);
    window.click(DIALOG, "Move").await;
    window.sees(SIDEBAR, "quay").await;

    window.click(SIDEBAR, "Manage workspaces").await;
    window.click(MAIN, "Actions for quay").await;
    window.click(MENU, "Archive workspace").await;
    window.click(DIALOG, "Archive workspace").await;
    window.no_longer_sees(SIDEBAR, "quay").await;
    window.click(MAIN, "Restore").await;
    window.sees(SIDEBAR, "quay").await;
    let verdict = scratch.check_only(&[id]).accepted();
    assert_eq!(verdict.session(id)["workspace"]["path"], new.to_str().unwrap());
}

#[tokio::test]
async fn storage_cleans_and_deletes_its_rows_and_erasing_offers_the_fork() {
    let scratch = Scratch::generated();
    let orphan = format!("attachments/v1/objects/ab/{}", "ab".repeat(32));
    scratch.write_all([(orphan.clone().into(), b"nobody's".into())]);
    let window = Window::on(&scratch).await;
    window.open_screen("Storage").await;
    window.sees(MAIN, "turns over time").await;
    window.sees(MAIN, "tide-app · clients").await;
    window.click(MAIN, "Clean").await;
    window.sees(DIALOG, "1 file").await;
    window.click(DIALOG, "Clean").await;
    window.sees(TOASTS, "Moved unused files").await;
    assert!(!scratch.home().join(orphan).exists());

    window.click(MAIN, "Sail colour").await;
    window.click(MAIN, "Delete").await;
    window.sees(MAIN, "All 12 sessions").await;
    window.click(MAIN, "Empty").await;
    window.sees(MAIN, "No session matches").await;

    window.click(SIDEBAR, "All sessions").await;
    window.open(scratch.id("tools")).await;
    window.click(MAIN, "More actions").await;
    window.click(MENU, "Related files").await;
    window.click(DIALOG, "Delete with files").await;
    window.sees(".related-file label", "tide.py").await;
    window.sees(DIALOG, "write in turn 2").await;
    window.click(DIALOG, "Cancel").await;

    window.open(scratch.id("chat")).await;
    window.desktop.press("shift+Delete");
    window.click(DIALOG, "Delete permanently").await;
    window.sees(DIALOG, "A fork of it").await;
    window.click(DIALOG, "Erase").await;
    window.click(DIALOG, "Delete permanently").await;
    let has_fork = || {
        files_under(&scratch.home())
            .keys()
            .any(|it| it.to_string_lossy().contains(scratch.id("fork")))
    };
    window.until("the fork is erased", async || !has_fork()).await;
}

#[tokio::test]
async fn a_note_is_kept_saved_and_leads_to_its_message() {
    let scratch = Scratch::empty();
    let (chat, saved) =
        (scratch.folder("out").join("chat.json"), scratch.folder("out").join("rules.md"));
    let say = |role: &str, content: &str| json!({"role": role, "content": content});
    let messages =
        [say("user", "Always store heights in centimetres."), say("assistant", "Noted.")];
    fs::write(&chat, json!(messages).to_string()).unwrap();
    let workspace = Some(scratch.folder("project"));
    perform(
        &scratch,
        Request::Import(ImportRequest { paths: vec![chat], workspace, ..Default::default() }),
    );
    let window = Window::on(&scratch).await;

    window.open_screen("Notes").await;
    window.click(MAIN, "Keep").await;
    window.sees(".note", "kept").await;
    window.click(MAIN, "Export").await;
    window.click(MENU, "Save as Markdown").await;
    window.desktop.choose_file("Save", &saved);
    window.sees(TOASTS, "Saved rules.md").await;
    assert_eq!(
        fs::read_to_string(saved).unwrap(),
        "## Conventions\n\n- Always store heights in centimetres.\n"
    );
    window.click(".note", "Always store").await;
    window.sees(TRANSCRIPT, "Noted.").await;

    window.click(SIDEBAR, "Settings").await;
    window.click(DIALOG, "Exports and trash").await;
    window.click(DIALOG, "Permanently delete what is in the trash").await;
    window.click(MENU, "After 30 days").await;
    window.sees(DIALOG, "After 30 days").await;
    assert!(
        fs::read_to_string(scratch.folder("drydock").join("settings.json"))
            .unwrap()
            .contains(r#""trashDays": 30"#)
    );
}

#[tokio::test]
async fn emptying_the_trash_spares_an_entry_on_an_unplugged_drive_until_it_is_given_up() {
    let scratch = Scratch::generated();
    let (drydock, drive) = (crate::promises::beside(&scratch), scratch.folder("drive"));
    let delete = |kind| {
        let request = Request::Delete { ids: vec![scratch.id(kind).into()], files: vec![] };
        drydock.perform(request, &Job::default()).unwrap();
    };
    delete("image");
    drydock.set_setting("trashFolder", serde_json::json!(drive)).unwrap();
    delete("tools");
    std::fs::remove_dir_all(drive).unwrap();

    let window = Window::on(&scratch).await;
    window.click(SIDEBAR, "Trash").await;
    window.sees(MAIN, "One entry is on a drive that is not connected").await;
    window.click(MAIN, "Empty").await;
    window.sees(DIALOG, "1 session").await;
    window.click(DIALOG, "Delete permanently").await;
    window.sees(MAIN, "The trash is empty").await;
    assert_eq!(drydock.journal.unreachable_trash().unwrap().len(), 1);
    window.click(MAIN, "Forget").await;
    window.sees(DIALOG, "drydock-trash").await;
    window.click(DIALOG, "Delete permanently").await;
    window.no_longer_sees(MAIN, "not connected").await;
    window.no_longer_sees(SIDEBAR, "pending").await;
    assert_eq!(drydock.journal.unreachable_trash().unwrap(), []);
}
