//! The window and its panes come back as they were left.

use drydock_testkit::Scratch;
use serde_json::{Value, json};

use crate::window::*;

const SIZE: (i32, i32) = (1200, 700);

async fn pane_widths(window: &Window) -> Value {
    let script = "return [...arguments].map((pane) => document.querySelector(pane)?.offsetWidth)";
    window.run(script, &[json!(SIDEBAR), json!(LIST_PANE)]).await
}

#[tokio::test]
async fn sizes_set_by_pointer_and_keyboard_are_remembered() {
    let scratch = Scratch::empty();
    let window = Window::on(&scratch).await;
    window.desktop.resize_app(SIZE);
    let usual = json!([204, 348]);
    window.until("the panes follow", async || pane_widths(&window).await == usual).await;

    window.click(SIDEBAR, "Width of the sidebar").await;
    window.desktop.press("Right");
    window.until("it has moved", async || pane_widths(&window).await[0] == 220).await;
    let (x, y) = window.position(LIST_PANE, "Width of the list").await;
    window.desktop.drag((x, y), (x + 60, y));
    let chosen = json!([220, 408]);
    window.until("both are wider", async || pane_widths(&window).await == chosen).await;

    window.desktop.press("ctrl+q");
    eventually(async || (!window.desktop.shows_the_app()).then_some(())).await.expect("it quits");
    drop(window);

    let window = Window::on(&scratch).await;
    window.until("the window is as it was", async || window.desktop.app_size() == SIZE).await;
    assert_eq!(pane_widths(&window).await, chosen);
}
