//! Reading a home, also while DSH writes to it.

use drydock_testkit::{Scratch, files_under, more_turns, rows};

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
    window.sees(LIST_PANE, "1 not shown").await;
    window.click(LIST, "航前检查清单").await;
    window.sees(TRANSCRIPT, word(&scratch, "chinese")).await;

    assert!(files_under(&scratch.home()) == before, "browsing wrote to the home");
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

    window.click(LIST_PANE, "Delete").await;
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
