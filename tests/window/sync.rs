//! A second computer joins a vault, and syncs.

use std::fs;

use drydock_core::api::{Job, ManyDeletes, Mapping, Request, SyncChange, VaultPlace};
use drydock_core::{Drydock, Environment};
use drydock_testkit::{Scratch, first_turn, pack, rows, with_turn};
use serde_json::json;

use crate::window::*;

const ID: &str = "session-tides";

fn add_session(computer: &Scratch, id: &str, folder: &str) {
    let header = json!({"type": "session", "version": 4, "id": id, "createdAt": 1, "cwd": computer.folder(folder), "isSeeded": false, "delegationDepth": 0});
    computer.add_log(&header, first_turn(&header, "When is high tide?"));
}

/// Folders may move meanwhile.
fn count_logs(computer: &Scratch) -> usize {
    let projects = fs::read_dir(computer.home().join("sessions")).into_iter().flatten().flatten();
    projects.filter_map(|project| fs::read_dir(project.path()).ok()).flatten().count()
}

fn add_turn(computer: &Scratch, prompt: &str) {
    fs::write(computer.log_path(ID), with_turn(computer.log(ID), prompt)).unwrap();
}

#[tokio::test]
async fn a_laptop_joins_picks_a_folder_gets_turns_by_itself_and_shows_a_conflict() {
    let (desktop, laptop, job) = (Scratch::empty(), Scratch::empty(), Job::default());
    add_session(&desktop, ID, "tide-app");
    fs::remove_dir(desktop.folder("tide-app")).unwrap();
    let there = Drydock::open(Environment::under(&desktop.folder("own")), &desktop.home()).unwrap();
    let folder = desktop.folder("vault");

    let here =
        Drydock::open(Environment::under(&laptop.folder("drydock")), &laptop.home()).unwrap();
    here.backups.change_sync(SyncChange::Rename { computer: None, name: "Laptop".into() }).unwrap();
    let window = Window::on(&laptop).await;
    window.open_screen("Sync").await;
    window.sees(MAIN, "Sync is off").await;
    window.click(MAIN, "Add a place").await;
    window.click(DIALOG, "Choose").await;
    window.desktop.choose_folder("Add a place", &folder);
    // GTK would have completed the path with the only folder in it.
    window.sees(DIALOG, "/vault").await;
    let place = VaultPlace::at(folder.display().to_string());
    let vault = there.backups.create_vault(&place, Default::default(), None, &job).unwrap();
    there
        .backups
        .change_sync(SyncChange::Rename { computer: None, name: "Desktop".into() })
        .unwrap();
    let rename = Request::Rename { id: ID.into(), title: "Tide tables".into() };
    there.perform(rename, &job).unwrap();
    let sync_there = || there.sync(&there.sync_vaults().unwrap(), ManyDeletes::Ask, &job).unwrap();
    sync_there();

    window.click(DIALOG, "Test and continue").await;
    window.sees(DIALOG, "There is a vault at this place").await;
    window
        .type_into(
            &format!("{DIALOG} label:has([aria-label='Recovery words'])"),
            &vault.recovery_phrase,
        )
        .await;
    window.click(DIALOG, "Open the vault").await;
    window.sees(DIALOG, "the sessions of Desktop").await;
    window.click(DIALOG, "Chosen workspaces").await;
    window.sees(DIALOG, "Project files are not synced").await;
    window.click(DIALOG, "All workspaces").await;
    window.click("[role=dialog] footer", "Sync").await;
    window.sees(MAIN, "does not know which folder").await;
    window.click(MAIN, "Choose its folder").await;
    window.desktop.choose_folder("Choose", &laptop.folder("code"));
    window.sees(TOASTS, "1 session received").await;
    window.sees(SIDEBAR, "Desktop").await;

    window.click(SIDEBAR, "All sessions").await;
    window.open(ID).await;
    add_turn(&desktop, "And low tide?");
    sync_there();
    window.sees(TRANSCRIPT, "And low tide?").await;

    let whole = desktop.log(ID);
    let start = json!({"type": "turn/start", "seq": rows(&whole).len() - 1, "time": 1, "data": {"turn": 3}});
    fs::write(desktop.log_path(ID), [whole.clone(), pack([start])].concat()).unwrap();
    sync_there();
    window.sees(MAIN, "has changed on Desktop, and the change has not arrived").await;
    fs::write(desktop.log_path(ID), whole).unwrap();

    add_turn(&laptop, "On the train");
    add_turn(&desktop, "At the desk");
    sync_there();
    window.open_screen("Sync").await;
    window.click(MAIN, "Sync now").await;
    window.sees(MAIN, "They differ from turn 3").await;
    window.click(MAIN, "From Desktop").await;
    window.sees(MAIN, "this is what was written on Desktop").await;
    window.click(MAIN, "The other session").await;
    window.sees(TRANSCRIPT, "On the train").await;

    window.click(SIDEBAR, "Settings").await;
    window.click(DIALOG, "简体中文").await;
    window.click("[role=dialog] footer", "关闭").await;
    window.sees(MAIN, "第一处差异").await;
    window.click(SIDEBAR, "同步").await;
    window.click(MAIN, "Desktop 的更多操作").await;
    window.click(MENU, "停用").await;
    window.sees(MAIN, "已停用").await;
    window.no_longer_sees(SIDEBAR, "Desktop").await;
}

#[tokio::test]
async fn chosen_workspaces_arrive_many_deletes_ask_and_sync_is_turned_off() {
    let (desktop, laptop, job) = (Scratch::empty(), Scratch::empty(), Job::default());
    let ids: Vec<_> = (0..4).map(|at| format!("session-{at}")).collect();
    ids.iter().for_each(|id| add_session(&desktop, id, "tide-app"));
    add_session(&desktop, "session-private", "diary");
    let open = |computer: &Scratch| {
        Drydock::open(Environment::under(&computer.folder("drydock")), &computer.home()).unwrap()
    };
    let (there, here) = (open(&desktop), open(&laptop));
    there.perform(Request::Regroup, &job).unwrap();
    let place = VaultPlace::at(desktop.folder("vault").display().to_string());
    let made = there.backups.create_vault(&place, Default::default(), None, &job).unwrap();
    let sync_there = || there.sync(&there.sync_vaults().unwrap(), ManyDeletes::Ask, &job).unwrap();
    sync_there();
    let (from, to) = (desktop.folder("tide-app").display().to_string(), laptop.folder("tide-app"));
    let (phrase, mappings) = (Some(&*made.recovery_phrase), vec![Mapping { from, to }]);
    here.backups.join_vault(&place, Default::default(), phrase, mappings, &job).unwrap();
    let delete_there = || {
        there
            .perform(Request::Delete { ids: ids.clone(), files: Default::default() }, &job)
            .unwrap();
        sync_there();
    };

    let window = Window::on(&laptop).await;
    let has_logs = async |count: usize| {
        let is_so = async || count_logs(&laptop) == count;
        window.until(&format!("{count} logs are here"), is_so).await;
    };
    window.open_screen("Sync").await;
    window.click(MAIN, "Sync through").await;
    window.click(DIALOG, "Chosen workspaces").await;
    window.click(DIALOG, "tide-app").await;
    window.click("[role=dialog] footer", "Sync").await;
    window.sees(MAIN, "Chosen workspaces").await;
    has_logs(4).await;

    delete_there();
    window.click(MAIN, "Sync now").await;
    window.sees(MAIN, "4 sessions were deleted on another computer").await;
    window.click(MAIN, "Keep them everywhere").await;
    window.no_longer_sees(MAIN, "were deleted").await;
    window.until("the desktop has them back", async || sync_there().received.len() == 4).await;

    delete_there();
    window.click(MAIN, "Sync now").await;
    window.click(MAIN, "Move to trash").await;
    window.sees(TOASTS, "4 moved to the trash").await;
    has_logs(0).await;
    window.click(".toast:last-of-type", "Undo").await;
    has_logs(4).await;

    window.click(MAIN, "Rename…").await;
    window.type_into(DIALOG, "Chart table").await;
    window.click(DIALOG, "Rename").await;
    window.sees(MAIN, "Chart table").await;
    window.click(MAIN, "More").await;
    window.click(MENU, "Turn off").await;
    window.sees(MAIN, "Sync is off").await;
}
