//! A rich reply is drawn within the content security policy, folds, is shared, and keeps its place.

use std::fs;

use drydock_core::api::{ImportRequest, Job, Request};
use drydock_testkit::Scratch;
use serde_json::json;

use crate::promises::beside;
use crate::window::*;

const REPLY: &str = r"**结论：**误差在 3~5 厘米之间，价格 $5 and $10，其中 \( h_0 \) 是平均海面。

$$
h(t) = \sum_i A_i \cos(\omega_i t + \phi_i)
$$

```mermaid
graph LR
  A[潮位计] --> B{Unit?}
```";

/// Its last turn has workings and `REPLY`. The turns before it fill several pages.
fn import_chat(scratch: &Scratch) -> String {
    let mut messages = Vec::new();
    for turn in 1..=100 {
        messages.push(json!({"role": "user", "content": format!("Question {turn}.")}));
        messages.push(json!({"role": "assistant", "content": format!("Answer {turn}.")}));
    }
    let call =
        json!({"id": "a", "function": {"name": "bash", "arguments": r#"{"command": "pytest"}"#}});
    messages.extend([
        json!({"role": "user", "content": "潮高怎么算？"}),
        json!({"role": "assistant", "content": "", "tool_calls": [call]}),
        json!({"role": "tool", "tool_call_id": "a", "content": "\x1b[31mFAILED\x1b[0m omega"}),
        json!({"role": "assistant", "content": REPLY}),
    ]);
    let chat = scratch.folder("in").join("chat.json");
    fs::write(&chat, json!({"title": "Tides", "messages": messages}).to_string()).unwrap();
    let workspace = Some(scratch.folder("project"));
    let import = ImportRequest { paths: vec![chat], workspace, ..Default::default() };
    let outcome = beside(scratch).perform(Request::Import(import), &Job::default());
    outcome.unwrap().effect.sessions.remove(0).id
}

async fn until_true(window: &Window, what: &str, expression: &str) {
    let script = format!("return Boolean({expression})");
    window.until(what, async || window.run(&script, &[]).await == true).await;
}

#[tokio::test]
async fn a_rich_turn_is_drawn_shared_found_and_come_back_to() {
    let scratch = Scratch::empty();
    let id = import_chat(&scratch);
    let window = Window::on(&scratch).await;
    window.open(&id).await;
    let typeset = "document.querySelectorAll('.katex').length === 2
        && [...document.fonts].some((it) => it.family.includes('KaTeX') && it.status === 'loaded')";
    until_true(&window, "the formulas are drawn in their font", typeset).await;
    until_true(&window, "the diagram is drawn", "document.querySelector('.diagram')?.naturalWidth")
        .await;
    window.sees(TRANSCRIPT, "ran 1 command").await;
    assert!(!window.text(TRANSCRIPT).await.contains("pytest"));

    window.click(".entry:has(.diagram)", "Actions for this message").await;
    window.click(MENU, "Share from here…").await;
    window.sees(DIALOG, "潮高怎么算").await;
    assert!(!window.text(DIALOG).await.contains("Answer 100."));
    window.click(DIALOG, "Image").await;
    let drawn = "document.querySelector('.share-preview img')?.naturalWidth";
    until_true(&window, "the image is drawn", drawn).await;
    window.click(DIALOG, "Copy").await;
    window.sees(TOASTS, "Copied").await;

    window.type_into(LIST_PANE, "omega").await;
    window.sees(LIST, "omega").await;
    window.click(LIST, "Tides").await;
    window.sees(".formula.display", r"\omega_i").await;
    window.desktop.press("shift+Return");
    window.sees(".fold [data-colour=red]", "FAILED").await;
    window.desktop.press("Escape");
    window.no_longer_sees(".find-bar", "of 2").await;

    window.desktop.press("Return");
    window.desktop.press("Home");
    window.sees(TRANSCRIPT, "Question 1.").await;
    window.run("document.querySelector('[data-turn=\"9\"]').scrollIntoView()", &[]).await;
    let is_at_top =
        "Math.abs(document.querySelector('[data-turn=\"9\"]')?.getBoundingClientRect().top
        - document.querySelector('.transcript')?.getBoundingClientRect().top) < 2";
    until_true(
        &window,
        "the place is kept",
        "localStorage['reading-places']?.includes('\"turn\":9')",
    )
    .await;
    window.open_screen("Notes").await;
    window.click(MAIN, "New note").await;
    window.type_into(DIALOG, "Heights are in centimetres.").await;
    window.sees(DIALOG, "Tides").await;
    window.click(DIALOG, "Keep").await;
    window.sees(MAIN, "Heights are in centimetres.").await;
    window.click(SIDEBAR, "All sessions").await;
    until_true(&window, "it opens where it was left", is_at_top).await;
}
