//! What shows with nothing open, usage, tags and the list's filters.

use std::fs;

use drydock_testkit::{Scratch, with_turn};

use crate::window::*;

#[tokio::test]
async fn the_overview_leads_to_usage_and_a_tag_and_a_file_narrow_the_list() {
    let scratch = Scratch::generated();
    let id = scratch.id("image");
    let prompt = "The key is sk-7Hq2Lm9Xc4Vb8Nz1Rt6Yw3Kd5Fg0JsPa";
    fs::write(scratch.log_path(id), with_turn(scratch.log(id), prompt)).unwrap();
    let window = Window::on(&scratch).await;
    window.sees(MAIN, "0 of 3 done").await;
    window.sees(MAIN, "1 secret is in 1 session").await;

    window.click(SIDEBAR, "Usage").await;
    window.sees(MAIN, "About ").await;
    window.click(MAIN, "Model").await;
    window.sees(MAIN, "deepseek-flash").await;
    window.click(MAIN, "Prices").await;
    window.click(DIALOG, "$ USD").await;
    window.click(DIALOG, "Change").await;
    window.click(DIALOG, "Set the price").await;
    window.sees(DIALOG, "yours").await;
    window.click("[role=dialog] footer", "Close").await;
    window.sees(MAIN, "$").await;

    window.click(SIDEBAR, "All sessions").await;
    window.open(id).await;
    window.sees(TRANSCRIPT, "The key is").await;
    assert!(!window.text(LIST_PANE).await.contains("selected"));
    window.click(MAIN, "More actions").await;
    window.click(MENU, "Tag").await;
    window.type_into(DIALOG, "to review").await;
    window.click(DIALOG, "Add").await;
    window.sees(TOASTS, "Tagged “Sail colour”").await;
    window.click(SIDEBAR, "to review").await;
    window.sees(LIST_PANE, "1 session").await;
    window.click(LIST_PANE, "More").await;
    window.click(MENU, "Empty").await;
    window.click(LIST_PANE, "Clear the filters").await;
    window.sees(LIST, "Add a tide test").await;
    window.click(LIST_PANE, "More").await;
    window.click(MENU, "Changed a file").await;
    window.type_into(DIALOG, "test_tide.py").await;
    window.click(DIALOG, "Show").await;
    window.no_longer_sees(LIST, "Sail colour").await;
    window.sees(LIST, "Add a tide test").await;
    window.click(LIST_PANE, "Show the changes").await;
    window.sees(".file-edit .diff", "assert").await;
    window.click(DIALOG, "Add a tide test").await;
    window.sees(".pane-header", "$0.").await;

    window.click(SIDEBAR, "Settings").await;
    window.click(DIALOG, "简体中文").await;
    window.click("[role=dialog] footer", "关闭").await;
    window.click(SIDEBAR, "概览").await;
    window.sees(MAIN, "需要你处理").await;
    window.click(SIDEBAR, "用量").await;
    window.sees(MAIN, "缓存命中").await;
}
