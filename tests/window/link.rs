use drydock_testkit::Scratch;
use fantoccini::key::Key;
use serde_json::json;

use crate::window::*;

#[tokio::test]
async fn the_link_is_offered_when_dsh_is_in_the_way_and_then_carries_a_message() {
    let scratch = Scratch::generated();
    let [held, other] = ["tools", "chat"].map(|kind| scratch.id(kind));
    drydock_testkit::needs_dsh!();
    let mut dsh = scratch.web();
    dsh.ask(&json!({"op": "open", "id": held}));
    let window = Window::on(&scratch).await;

    window.open(held).await;
    window.sees(MAIN, "Sending a message needs the link").await;
    window.click(MAIN, "Open in DSH").await;
    window.sees(TOASTS, "needs one running DSH that has Drydock's link").await;
    window.click(TOASTS, "Dismiss").await;
    window.open(held).await;
    window.desktop.press("Delete");
    window.click(TOASTS, "Install the link").await;
    window.sees(TOASTS, "Moved").await;
    window.sees(SIDEBAR, "linked").await;
    assert!(!dsh.ask(&json!({"op": "sidebar"})).to_string().contains(held));

    dsh.ask(
        &json!({"op": "script", "phrase": "潮汐", "replies": [{"text": "High water at six."}]}),
    );
    dsh.ask(&json!({"op": "stall", "stalled": true}));
    window.open(other).await;
    window.type_into(".composer", &format!("潮汐?{}", Key::Enter)).await;
    window.sees(LIST, "running").await;
    dsh.ask(&json!({"op": "stall", "stalled": false}));
    window.sees(TRANSCRIPT, "High water at six.").await;
    window.sees(LIST, "idle").await;

    window.click(SIDEBAR, "Settings").await;
    window.click(DIALOG, "DSH and agents").await;
    window.sees(DIALOG, "codex mcp add drydock").await;
    window.click(DIALOG, "Add to DSH").await;
    window.click(DIALOG, "Allow changes").await;
    if window.is_the_app() {
        dsh.ask_until(&json!({"op": "tools"}), |tools| {
            tools.to_string().contains("drydock__delete")
        });
    }
    window.click(DIALOG, "Remove").await;
    window.sees(DIALOG, "Not installed").await;
}
