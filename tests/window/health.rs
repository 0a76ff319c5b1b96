//! The Health screen, upgrade and compact, as DSH then sees them.

use std::fs;

use drydock_testkit::{RELEASES, Scratch, files_under, pack, project_key, rows};

use crate::browsing::word;
use crate::window::*;

#[tokio::test]
async fn repair_all_mends_a_home_that_stops_dsh() {
    let scratch = Scratch::damaged("duplicate-id");
    let registry = scratch.home().join("storages/workspace.json");
    let logs = || files_under(&scratch.home().join("sessions"));
    let damaged = logs();
    scratch.write_all([("storages/workspace.json".into(), b"{\"unit\":".to_vec())]);
    let window = Window::on(&scratch).await;

    window.sees(SIDEBAR, "to repair").await;
    window.click(LIST_PANE, "See why").await;
    window.sees(MAIN, "DSH will not start").await;
    window.sees(MAIN, "Another folder holds a session with the same id").await;
    window.sees(MAIN, "DSH's list of workspaces is broken").await;

    window.click(MAIN, "Repair all").await;
    window.sees(DIALOG, "list of workspaces is rebuilt").await;
    assert!(logs() == damaged, "a preview changes nothing");
    window.click(DIALOG, "Repair").await;
    window.no_longer_sees(MAIN, "DSH will not start").await;
    scratch.check().accepted();

    window.open_screen("History").await;
    window.click(MAIN, "Undo").await;
    window.sees(DIALOG, "DSH will not start after this").await;
    window.click(DIALOG, "Undo").await;
    window.click(SIDEBAR, "Health").await;
    window.sees(MAIN, "DSH will not start").await;
    assert!(logs() == damaged, "undo brings both copies back");
    assert_eq!(fs::read(registry).unwrap(), b"{\"unit\":");
}

/// The samples name a folder that this machine may have.
fn move_sessions_to(scratch: &Scratch, cwd: &str) {
    let sessions = scratch.home().join("sessions");
    let logs = files_under(&sessions);
    fs::remove_dir_all(&sessions).unwrap();
    scratch.write_all(logs.into_iter().map(|(name, log)| {
        let mut rows = rows(&log);
        rows[0]["cwd"] = cwd.into();
        let mut path = sessions.join(project_key(cwd));
        path.extend(name.iter().skip(1));
        (path, [pack(&rows[..1]), pack(&rows[1..])].concat())
    }));
}

#[tokio::test]
async fn the_home_alone_is_repaired_and_sessions_get_a_chosen_folder() {
    let scratch = Scratch::damaged("broken-workspace-json");
    let folder = scratch.folder("project");
    move_sessions_to(&scratch, scratch.folder("gone").join("project").to_str().unwrap());
    let window = Window::on(&scratch).await;

    window.click(SIDEBAR, "Health").await;
    window.click(MAIN, "Repair the DSH home").await;
    window.click(DIALOG, "Repair").await;
    window.sees(TOASTS, "Repaired the DSH home").await;
    window.no_longer_sees(MAIN, "DSH will not start").await;

    window.click(MAIN, "Choose a folder").await;
    window.desktop.choose_folder("Choose the workspace", &folder);
    window.click(DIALOG, "Repair").await;
    window.sees(MAIN, "Everything is in order").await;

    let verdict = scratch.check().accepted();
    assert_eq!(verdict.sessions()[0]["workspace"]["path"], folder.to_str().unwrap());
}

#[tokio::test]
async fn two_writers_are_split_on_request() {
    let scratch = Scratch::damaged("forked-writers");
    let window = Window::on(&scratch).await;

    window.click(SIDEBAR, "Health").await;
    window.click(MAIN, "Repair all").await;
    window.click(DIALOG, "Split them").await;
    window.sees(DIALOG, "new session").await;
    window.click(DIALOG, "Repair").await;
    window.sees(TOASTS, "Repaired").await;

    assert_eq!(scratch.check().accepted().sessions().len(), 2);
}

#[tokio::test]
async fn old_sessions_are_upgraded_beside_their_untouched_files() {
    let scratch = Scratch::generated_by(RELEASES[3]);
    let (chat, parent) = (scratch.id("chat"), scratch.id("parent"));
    let logs = || files_under(&scratch.home().join("sessions"));
    let old = logs();
    let window = Window::on(&scratch).await;

    window.open(chat).await;
    window.click(MAIN, "Upgrade").await;
    window.click(DIALOG, "Upgrade").await;
    window.no_longer_sees(MAIN, "An older DSH wrote").await;
    assert_eq!(logs().len(), old.len() + 1);
    window.click(MAIN, "Details").await;
    window.click(MAIN, "Log files and frames").await;
    window.sees(MAIN, "older format · v0").await;

    window.click(SIDEBAR, "Health").await;
    window.click(MAIN, "Upgrade all").await;
    window.click(DIALOG, "Upgrade").await;
    window.no_longer_sees(MAIN, "An older DSH wrote").await;

    let now = logs();
    assert_eq!(now.len(), 2 * old.len());
    assert!(old.iter().all(|(path, bytes)| now[path] == *bytes), "an old file changed");
    let verdict = scratch.check_only(&[chat, parent]).accepted();
    assert!(verdict.sent_to_model(chat).contains(word(&scratch, "chat")));
}

/// Of the open session, to its conversation only.
pub async fn preview_compaction(window: &Window) {
    window.click(MAIN, "More actions").await;
    window.click(MENU, "Shrink").await;
    window.click(DIALOG, "The conversation only").await;
    window.sees(DIALOG, "smaller").await;
}

#[tokio::test]
async fn compacting_shows_the_saving_first_and_can_be_undone() {
    let scratch = Scratch::generated();
    let id = scratch.id("tools");
    let original = scratch.log(id);
    let window = Window::on(&scratch).await;

    window.open(id).await;
    window.sees(TRANSCRIPT, " command").await;
    preview_compaction(&window).await;
    assert!(scratch.log(id) == original, "a preview changes nothing");
    window.click(DIALOG, "Shrink").await;
    window.sees(TOASTS, "Shrank").await;

    assert!(scratch.log(id).len() < original.len());
    window.no_longer_sees(TRANSCRIPT, " command").await;
    let verdict = scratch.check_only(&[id]).accepted();
    assert!(verdict.sent_to_model(id).contains(word(&scratch, "tools")));

    window.open_screen("History").await;
    window.click(MAIN, "Undo").await;
    window.sees(MAIN, "undone").await;
    assert!(scratch.log(id) == original, "undo brings the whole log back");
}
