//! Every screen, in both languages and themes, and in the smallest window.

use drydock_testkit::Scratch;
use serde_json::json;

use crate::window::*;

/// The first six have an entry in the sidebar, and the others are in the menu that the last names.
const ENGLISH: [&str; 11] = [
    "Overview", "Backups", "Health", "Usage", "Import", "Trash", "Notes", "Sync", "Storage",
    "History", "More",
];
const CHINESE: [&str; 11] = [
    "概览",
    "备份",
    "健康检查",
    "用量",
    "导入",
    "回收站",
    "笔记",
    "同步",
    "存储空间",
    "操作历史",
    "更多",
];
/// Names the controls that reach past the right edge.
const CUT_OFF: &str = "return [...document.querySelectorAll('main :is(button, input, select)')]
    .filter((it) => it.getBoundingClientRect().right > innerWidth).map((it) => it.outerHTML)";

async fn visit_all(window: &Window, scratch: &Scratch, names: [&str; 11], look: &str) {
    let [screens @ .., more] = names;
    for (place, name) in screens.into_iter().enumerate() {
        if place < 6 {
            window.click(SIDEBAR, name).await;
        } else {
            window.click(SIDEBAR, more).await;
            window.click(MENU, name).await;
        }
        window.until(name, async || window.text("main h2").await.starts_with(name)).await;
        fits(window, &format!("{look} {place}")).await;
    }
    window.click(SIDEBAR, screens[0]).await;
    window.open(scratch.id("tools")).await;
    fits(window, &format!("{look} reader")).await;
}

async fn fits(window: &Window, subject: &str) {
    let loading = "return document.querySelector('main [aria-busy]') !== null";
    window.until("it has loaded", async || window.run(loading, &[]).await == false).await;
    window.save_screenshot(subject).await;
    assert_eq!(window.run(CUT_OFF, &[]).await, json!([]), "{subject}");
}

async fn choose(window: &Window, [settings, choice, close]: [&str; 3]) {
    window.click(SIDEBAR, settings).await;
    window.click(DIALOG, choice).await;
    window.click("[role=dialog] footer", close).await;
}

#[tokio::test]
async fn no_screen_cuts_a_control_off() {
    let scratch = Scratch::generated();
    let window = Window::on(&scratch).await;
    visit_all(&window, &scratch, ENGLISH, "en light").await;
    choose(&window, ["Settings", "简体中文", "关闭"]).await;
    window.desktop.resize_app((900, 600));
    visit_all(&window, &scratch, CHINESE, "zh light small").await;
    choose(&window, ["设置", "深色", "关闭"]).await;
    choose(&window, ["设置", "English", "Close"]).await;
    visit_all(&window, &scratch, ENGLISH, "en dark small").await;
    choose(&window, ["Settings", "简体中文", "关闭"]).await;
    window.desktop.resize_app((1360, 860));
    visit_all(&window, &scratch, CHINESE, "zh dark").await;
}
