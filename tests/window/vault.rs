//! Protection in one click, a second place, and a wiped computer.

use std::cell::RefCell;
use std::fs;

use drydock_core::api::{Job, VaultLogin, VaultPlace};
use drydock_core::{Drydock, Environment};
use drydock_testkit::{LOGIN, Scratch, Server, files_under, needs_dsh, with_turn};

use crate::desktop::{Desktop, ProcessGroup};
use crate::panel::{Bus, Panel};
use crate::window::*;

async fn fill(window: &Window, label: &str, text: &str) {
    window.type_into(&format!("{DIALOG} label:has([aria-label='{label}'])"), text).await;
}

async fn enter_place(window: &Window, address: &str, password: &str) {
    window.click(DIALOG, "WebDAV").await;
    for (label, text) in [("Address", address), ("User name", LOGIN.0), ("Password", password)] {
        fill(window, label, text).await;
    }
}

#[tokio::test]
async fn a_home_is_protected_in_two_places_and_a_wiped_computer_gets_it_back() {
    needs_dsh!();
    let (scratch, wiped) = (Scratch::generated(), Scratch::empty());
    let server = Server::webdav(&scratch.folder("server"));
    let (address, gone) = (format!("{}/dsh", server.url()), scratch.session("tools"));
    let window = Window::on(&scratch).await;
    window.sees(MAIN, "0 of 3 done").await;
    window.click(MAIN, "Protect").await;
    window.sees(DIALOG, "Start Drydock when I log in").await;
    assert!(scratch.folder("user/Drydock Vault").join("drydock").is_dir());
    window.sees(MAIN, "1 of 3 done").await;

    window.click(DIALOG, "Add a second place").await;
    enter_place(&window, &address, &LOGIN.1[..5]).await;
    window.click(DIALOG, "Test and continue").await;
    window.sees(DIALOG, "refuses the login").await;
    fill(&window, "Password", &LOGIN.1[5..]).await;
    window.click(DIALOG, "Test and continue").await;
    window.sees(DIALOG, "Write these twelve words down").await;
    let words = window.text(".vault-words").await;
    let words: Vec<_> = words.split_whitespace().collect();
    assert!(words.len() == 12 && files_under(&scratch.folder("server")).is_empty());
    window.click(DIALOG, "I have written them down").await;
    for number in [3, 7, 11] {
        fill(&window, &format!("Word {number}"), words[number - 1]).await;
    }
    window.sees(DIALOG, "Word 11").await;
    window.click(DIALOG, "Create the vault").await;
    window.no_longer_sees(PAGE, "Recovery words").await;
    window.click(SIDEBAR, "Backups").await;
    window.sees(MAIN, &address).await;
    window.no_longer_sees(MAIN, "No snapshot yet").await;
    window.sees(MAIN, "Snapshots after each turn").await;
    let logs = |scratch: &Scratch| files_under(&scratch.home().join("sessions"));
    let whole = logs(&scratch);

    fs::remove_dir_all(scratch.log_path(gone["id"].as_str().unwrap()).parent().unwrap()).unwrap();
    window.click(MAIN, "Find a session").await;
    window.click(MAIN, "Only those that are not in DSH").await;
    window.click(MAIN, gone["title"].as_str().unwrap()).await;
    window.sees(TRANSCRIPT, gone["word"].as_str().unwrap()).await;
    window.click(MAIN, "Restore this session").await;
    window.click(DIALOG, "Restore 1 session").await;
    window.until("it is back", async || logs(&scratch) == whole).await;
    drop(window);

    fs::remove_dir_all(wiped.home()).unwrap();
    let window = Window::start(&wiped, Some(&wiped.home())).await;
    window.click(MAIN, "Restore from a vault").await;
    enter_place(&window, &address, LOGIN.1).await;
    fill(&window, "Recovery words", &words.join(" ")).await;
    window.sees(DIALOG, "twelve recovery words").await;
    window.click(DIALOG, "Open the vault").await;
    window.click(DIALOG, "Restore 13 sessions").await;
    window.sees(TOASTS, "Restored 13 sessions").await;
    window.sees(LIST_PANE, gone["title"].as_str().unwrap()).await;
    window.no_longer_sees(LIST_PANE, "There is no DSH home").await;
    assert!(logs(&wiped) == whole);
    wiped.check().accepted();
}

#[tokio::test]
async fn in_chinese_a_vault_is_read_checked_and_left_and_health_offers_what_it_has() {
    needs_dsh!();
    let scratch = Scratch::generated();
    let (id, server) = (scratch.id("chat"), Server::webdav(&scratch.folder("server")));
    let env = Environment::under(&scratch.folder("drydock"));
    let (backups, job) = (Drydock::open(env, &scratch.home()).unwrap().backups, Job::default());
    let login = VaultLogin { user: LOGIN.0.into(), password: LOGIN.1.into(), session_token: None };
    let place = VaultPlace::at(format!("{}/dsh", server.url()));
    let phrase = backups.create_vault(&place, login, None, &job).unwrap().recovery_phrase;
    let shorter = scratch.log(id);
    fs::write(scratch.log_path(id), with_turn(shorter.clone(), "只在保险库里")).unwrap();
    backups.take_snapshots(&backups.own_vaults().unwrap(), &job).unwrap();
    fs::write(scratch.log_path(id), shorter).unwrap();

    let window = Window::on(&scratch).await;
    window.click(SIDEBAR, "Settings").await;
    window.click(DIALOG, "简体中文").await;
    let close = async |label| window.click("[role=dialog] footer", label).await;
    close("关闭").await;
    window.open(id).await;
    window.click(MAIN, "更多操作").await;
    window.click(MENU, "历史版本").await;
    window.sees(DIALOG, "只在保险库里").await;
    close("取消").await;
    window.click(SIDEBAR, "健康检查").await;
    window.sees(MAIN, "使用备份中的副本").await;

    window.click(SIDEBAR, "备份").await;
    let choose = async |label| {
        window.click(".vaults", "更多操作").await;
        window.click(MENU, label).await;
    };
    choose("校验").await;
    window.sees(TOASTS, "所有文件都完好").await;
    choose("恢复词").await;
    window.sees(DIALOG, phrase.split(' ').next_back().unwrap()).await;
    close("关闭").await;
    choose("更改登录信息").await;
    fill(&window, "用户名", LOGIN.0).await;
    fill(&window, "密码", LOGIN.1).await;
    window.sees(DIALOG, "用户名").await;
    close("打开保险库").await;
    window.no_longer_sees(PAGE, "用户名").await;
    window.click(".vaults", "添加位置").await;
    window.click(DIALOG, "S3").await;
    window.sees(DIALOG, "测试并继续").await;
    close("取消").await;
    choose("快照…").await;
    window.sees(DIALOG, "14 个会话").await;
    window.click(DIALOG, "查看").await;
    window.sees(MAIN, scratch.session("tools")["title"].as_str().unwrap()).await;
    window.click(SIDEBAR, "全部会话").await;
    window.click(SIDEBAR, "备份").await;
    choose("停止使用").await;
    window.sees(DIALOG, "已有的快照会保留").await;
    close("停止使用").await;
    window.no_longer_sees(MAIN, "127.0.0.1").await;
}

#[tokio::test]
async fn in_the_tray_it_takes_a_snapshot_by_itself_on_request_and_before_it_quits() {
    let (scratch, desktop, bus) = (Scratch::generated(), Desktop::start(), Bus::start());
    let (env, panel) = (Environment::under(&scratch.folder("drydock")), Panel::on(&bus).unwrap());
    env.remember_home(&scratch.home()).unwrap();
    let (backups, job) = (Drydock::open(env, &scratch.home()).unwrap().backups, Job::default());
    backups.create_vault(&backups.default_vault_place(), Default::default(), None, &job).unwrap();
    let count = || backups.list_snapshots(&backups.own_vaults().unwrap(), &job).unwrap().0.len();
    let until =
        async |holds: &dyn Fn() -> bool| eventually(async || holds().then_some(())).await.unwrap();
    let add_turn = || {
        let id = scratch.id("chat");
        fs::write(scratch.log_path(id), with_turn(scratch.log(id), "One more")).unwrap();
    };

    let app =
        RefCell::new(ProcessGroup::spawn(as_user(APP, &scratch, &desktop, &bus).arg("--tray")));
    until(&|| backups.status().unwrap().is_safe).await;
    add_turn();
    until(&|| panel.click("Back up now").is_some()).await;
    until(&|| panel.has_notified("Backed up")).await;
    assert_eq!((count(), scratch.folder("user").join("Drydock Backups").exists()), (2, false));
    add_turn();
    until(&|| panel.click("Quit").is_some()).await;
    until(&|| app.borrow_mut().has_ended()).await;
    assert_eq!(count(), 3);
}
