//! Reading a home, also while DSH writes to it.

use drydock_testkit::{Scratch, files_under, more_turns, pack, rows};
use serde_json::json;

use crate::window::*;

pub fn word<'a>(scratch: &'a Scratch, kind: &str) -> &'a str {
    scratch.session(kind)["word"].as_str().unwrap()
}

#[tokio::test]
async fn browsing_shows_what_dsh_wrote_and_changes_nothing() {
    let scratch = Scratch::generated();
    let before = files_under(&scratch.home());
    let window = Window::on(&scratch).await;

    let sessions = scratch.expected()["sessions"].as_array().unwrap();
    let listed = sessions.iter().filter(|session| session["kind"] != "subagent").count();
    window.sees(LIST_PANE, &format!("{listed} sessions")).await;

    window.open(scratch.id("parent")).await;
    window.click(TRANSCRIPT, "Open").await;
    window.sees(MAIN, "Subagent of").await;
    window.sees(TRANSCRIPT, word(&scratch, "subagent")).await;

    window.open(scratch.id("image")).await;
    let loaded = "return document.querySelector('.transcript img')?.naturalWidth > 0";
    window.until("the image loads", async || window.run(loaded, &[]).await == true).await;

    window.type_into(LIST_PANE, "航前").await;
    window.sees(LIST_PANE, "1 session").await;
    window.click(LIST, "航前检查清单").await;
    window.sees(TRANSCRIPT, word(&scratch, "chinese")).await;

    assert!(files_under(&scratch.home()) == before, "browsing wrote to the home");
}

#[tokio::test]
async fn keys_and_selections_reach_rows_that_the_window_does_not_hold() {
    let scratch = Scratch::empty();
    for number in 1..=400 {
        let header = json!({"type": "session", "version": 4, "id": format!("session-{number}"), "createdAt": number, "cwd": "/work", "isSeeded": false, "delegationDepth": 0});
        let title = json!({"type": "session/title", "seq": 0, "time": 0, "data": {"title": format!("Voyage {number}.")}});
        scratch.add_log(&header, [pack([&header]), pack([title])].concat());
    }
    let window = Window::on(&scratch).await;
    window.open("session-398").await;
    window.desktop.press("shift+End");
    window.sees(LIST_PANE, "398 selected").await;
    window.sees(LIST, "Voyage 1.").await;
    window.desktop.press("Up");
    window.sees(MAIN, "Voyage 2.").await;
    window.desktop.press("ctrl+a");
    window.sees(LIST_PANE, "400 selected").await;
    window.type_into(LIST_PANE, "voyage 400").await;
    window.sees(LIST_PANE, "399 not shown").await;

    window.open_screen("Storage").await;
    window.click(MAIN, "All 400").await;
    window.sees(MAIN, "400 selected").await;
    let shows_last = "const list = document.querySelector('.tick-list .records');
        list.scrollTop = list.scrollHeight;
        return list.querySelector('[data-index=\"399\"] input')?.checked";
    window
        .until("the last row is ticked", async || window.run(shows_last, &[]).await == true)
        .await;
}

#[tokio::test]
async fn the_outline_of_a_long_session_leads_to_a_turn_pages_away() {
    const OUTLINE: &str = ".outline-list";
    let scratch = Scratch::generated();
    let (id, mut log) = (scratch.id("tools"), scratch.log(scratch.id("tools")));
    log.extend(more_turns(rows(&log).len() - 1, 2, 600, |turn| format!("Question {turn}.")));
    std::fs::write(scratch.log_path(id), log).unwrap();
    let window = Window::on(&scratch).await;
    window.open(id).await;
    window.sees(TRANSCRIPT, "Question 602.").await;

    window.click(MAIN, "Outline of turns").await;
    window.sees(OUTLINE, "Question 602.").await;
    window.run("document.querySelector('.outline-list').scrollTop = 3000", &[]).await;
    window.sees(OUTLINE, "Question 105.").await;
    window.click(OUTLINE, "105").await;
    window.sees(TRANSCRIPT, "Question 105.").await;
    window.no_longer_sees(TRANSCRIPT, "Question 602.").await;
}

#[tokio::test]
async fn a_held_session_is_followed_live_and_changes_wait_for_dsh() {
    let scratch = Scratch::generated();
    let id = scratch.id("chat");
    let window = Window::on(&scratch).await;
    window.open(id).await;
    window.sees(TRANSCRIPT, word(&scratch, "chat")).await;

    let dsh = scratch.hold(id);
    window.sees(MAIN, "DSH has this session open").await;
    let follows = "const view = document.querySelector('.transcript');
        const last = [...view.querySelectorAll('[data-turn]')].at(-1);
        return view.scrollTop > 0 && last.getBoundingClientRect().bottom <= innerHeight";
    let at_a_new_end = async || window.run(follows, &[]).await == true;
    let prompts = "return document.querySelectorAll('.prompt').length > 8";
    window.until("turns arrive", async || window.run(prompts, &[]).await == true).await;
    window.until("the view keeps to the end", at_a_new_end).await;

    window.desktop.press("Delete");
    window.sees(TOASTS, "DSH has it open").await;

    window.click(MAIN, "More actions").await;
    window.click(MENU, "Pin").await;
    window.sees(SIDEBAR, "1 pending").await;
    if window.is_the_app() {
        window.desktop.press("alt+F4");
        window.sees(DIALOG, "still waiting for DSH to quit").await;
        window.click(DIALOG, "Cancel").await;
    }

    drop(dsh);
    window.no_longer_sees(SIDEBAR, "pending").await;
    assert_eq!(scratch.check_only(&[id]).accepted().session(id)["pinned"], true);
}

#[tokio::test]
async fn a_machine_without_dsh_gets_the_sample_in_either_language() {
    let scratch = Scratch::empty();
    let window = Window::start(&scratch, None).await;
    window.click(MAIN, "Try a sample home").await;
    window.click(LIST, "").await;
    window.until("a transcript", async || !window.text(TRANSCRIPT).await.is_empty()).await;

    window.click(SIDEBAR, "Settings").await;
    window.click(DIALOG, "简体中文").await;
    window.sees(SIDEBAR, "全部会话").await;
    drop(window);

    Window::start(&scratch, None).await.sees(MAIN, "欢迎使用 Drydock").await;
}
