//! Searching the home and the open session, and the palette.

mod speed;

use drydock_testkit::{Scratch, more_turns, rows};
use serde_json::json;

use crate::window::*;

const FIND: &str = ".find-bar";
const ENTER: &str = "\u{E007}";
const ESCAPE: &str = "\u{E00C}";

/// Waits until the current match is `words`, and is what one sees at its place on the screen.
async fn lands_on(window: &Window, words: &str, in_text: &str) {
    let script = "const [range] = CSS.highlights.get('current-match') ?? [];
        if (!range) return null;
        const { x, y, height } = range.getClientRects()[0] ?? {};
        const seen = height && document.elementFromPoint(x + 2, y + height / 2);
        return seen?.contains(range.startContainer) && seen.textContent.includes(arguments[0]) && String(range)";
    let is_there = async || window.run(script, &[json!(in_text)]).await == words;
    window.until(&format!("{words:?} is marked in {in_text:?}, and in sight"), is_there).await;
}

async fn offers_the_end(window: &Window, expected: bool) {
    let script = "return document.querySelector('.jump-to-end') !== null";
    let holds = async || window.run(script, &[]).await == expected;
    window.until(&format!("a jump to the end is offered: {expected}"), holds).await;
}

#[tokio::test]
async fn a_chinese_query_lands_on_its_match_far_up_a_long_session() {
    let scratch = Scratch::generated();
    let id = scratch.id("chinese");
    let mut log = scratch.log(id);
    let prompt = |turn| match turn {
        150 => format!("{}请修复login错误", "很长的日志。\n".repeat(900)),
        _ => format!("第 {turn} 轮"),
    };
    log.extend(more_turns(rows(&log).len() - 1, 2, 400, prompt));
    std::fs::write(scratch.log_path(id), log).unwrap();
    let window = Window::on(&scratch).await;

    // It is in reasoning, which is folded, five pages from the end.
    window.type_into(LIST_PANE, "顺序").await;
    window.sees(LIST, "先想清楚顺序").await;
    window.sees(LIST_PANE, "1 session").await;
    window.click(LIST, "航前检查清单").await;
    lands_on(&window, "顺序", "先想清楚").await;
    offers_the_end(&window, true).await;

    window.desktop.press("ctrl+f");
    let has_keyboard = "return document.activeElement.matches('.find-bar input')";
    window
        .until("find has the keyboard", async || window.run(has_keyboard, &[]).await == true)
        .await;
    window.desktop.press("BackSpace");
    window.no_longer_sees(FIND, "1 of 1").await;
    window.type_into(FIND, "修复LOGIN错误").await;
    lands_on(&window, "修复login错误", "很长的日志").await;

    window.type_into(FIND, ESCAPE).await;
    window.desktop.press("ctrl+f");
    window.type_into(FIND, "\"第 39\"").await;
    window.sees(FIND, "1 of 11").await;
    lands_on(&window, "第 39", "第 39 轮").await;
    window.type_into(FIND, ENTER).await;
    lands_on(&window, "第 39", "第 390 轮").await;
    window.click(FIND, "Previous match").await;
    window.click(FIND, "Previous match").await;
    window.sees(FIND, "11 of 11").await;
    lands_on(&window, "第 39", "第 399 轮").await;
}

#[tokio::test]
async fn the_palette_searches_and_runs_commands_and_the_trash_can_be_searched() {
    let scratch = Scratch::generated();
    let window = Window::on(&scratch).await;

    window.desktop.press("ctrl+k");
    window.type_into(DIALOG, "199").await;
    window.sees(DIALOG, "Add a tide test").await;
    let composing = "document.activeElement.dispatchEvent(
        new KeyboardEvent('keydown', { key: 'Enter', isComposing: true, bubbles: true }))";
    window.run(composing, &[]).await;
    window.sees(DIALOG, "Add a tide test").await;
    window.type_into(DIALOG, ENTER).await;
    // At the foot of long output, which scrolls by itself.
    lands_on(&window, "199", "assert 2.0").await;

    window.desktop.press("ctrl+k");
    window.type_into(DIALOG, "delete").await;
    // A word that is searched for must not act on the open session by Enter alone.
    window.sees("[role=dialog] [aria-selected=false][data-danger]", "Delete").await;
    window.click(DIALOG, "Delete").await;
    window.sees(TOASTS, "to the trash").await;

    window.type_into(LIST_PANE, "halyard").await;
    window.sees(LIST_PANE, "Nothing matches").await;
    window.click(LIST_PANE, "Archive and trash").await;
    window.click(MENU, "With the trash").await;
    window.click(LIST, "Add a tide test").await;
    window.sees(MAIN, "This session is in the trash").await;
    lands_on(&window, "halyard", "Look over the").await;

    window.click(LIST_PANE, "All text").await;
    window.click(MENU, "Replies").await;
    window.sees(LIST_PANE, "Nothing matches").await;

    // All of this session is in sight.
    window.desktop.press("ctrl+k");
    window.type_into(DIALOG, "pinnake").await;
    window.sees(DIALOG, "Sail colour").await;
    window.type_into(DIALOG, ENTER).await;
    lands_on(&window, "pinnake", "What colour").await;
    offers_the_end(&window, false).await;
}
