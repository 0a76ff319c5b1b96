//! A secret is hidden until it is clicked, listed in Health, and erased.

use std::fs;

use drydock_testkit::{Scratch, rows, with_turn};
use serde_json::json;

use crate::window::*;

const KEY: &str = "sk-7Hq2Lm9Xc4Vb8Nz1Rt6Yw3Kd5Fg0JsPa";

#[tokio::test]
async fn a_key_is_hidden_then_erased_and_so_is_selected_text() {
    let scratch = Scratch::generated();
    let id = scratch.id("chat");
    let prompt = format!("Deploy with {KEY} to the barnacle server.");
    fs::write(scratch.log_path(id), with_turn(scratch.log(id), &prompt)).unwrap();
    let holds = |word: &str| json!(rows(&scratch.log(id))).to_string().contains(word);
    let window = Window::on(&scratch).await;

    window.open(id).await;
    window.sees(TRANSCRIPT, "Deploy with").await;
    assert!(!window.text(PAGE).await.contains(KEY));
    window.click(TRANSCRIPT, "Show the hidden secret").await;
    window.sees(TRANSCRIPT, KEY).await;

    let select = "const text = [...document.querySelectorAll('.plain-text')].at(-1).lastChild;
        const at = text.data.indexOf('barnacle');
        getSelection().setBaseAndExtent(text, at, text, at + 'barnacle'.length);";
    window.run(select, &[]).await;
    let right_click =
        "const event = { bubbles: true, cancelable: true, clientX: 800, clientY: 400 };
        document.querySelector('.transcript').dispatchEvent(new MouseEvent('contextmenu', event));";
    let has_menu = async || {
        window.run(right_click, &[]).await;
        window.text(MENU).await.contains("Copy")
    };
    window.until("the selection has a menu", has_menu).await;
    window.click(MENU, "Erase this secret").await;
    window.click(DIALOG, "Erase secret").await;
    window.sees(TRANSCRIPT, "to the [redacted secret] server").await;
    assert!(!holds("barnacle") && holds(KEY));

    window.type_into(LIST_PANE, "Deploy").await;
    window.sees(LIST, "Deploy with ••••").await;
    window.click(SIDEBAR, "Health").await;
    window.sees(MAIN, "sk-7…JsPa").await;
    window.click(MAIN, "Erase this secret").await;
    window.sees(DIALOG, "You must still revoke").await;
    assert!(holds(KEY), "a preview changes nothing");
    window.click(DIALOG, "Erase secret").await;
    window.no_longer_sees(MAIN, "sk-7…JsPa").await;
    window.sees(TOASTS, "Erased a secret").await;
    assert!(!holds(KEY));
}

#[tokio::test]
async fn a_password_that_another_session_names_is_hidden_in_the_reader_and_in_hits() {
    let (scratch, password) = (Scratch::generated(), "Gull7tern9skua");
    let (names, repeats) = (scratch.id("tools"), scratch.id("chat"));
    for (id, prompt) in [(names, "DB_PASSWORD="), (repeats, "At the pontoon use ")] {
        let log = with_turn(scratch.log(id), &format!("{prompt}{password}"));
        fs::write(scratch.log_path(id), log).unwrap();
    }
    let window = Window::on(&scratch).await;
    window.open(repeats).await;
    window.sees(TRANSCRIPT, "pontoon use ••••").await;
    window.type_into(LIST_PANE, "pontoon").await;
    window.sees(LIST, "pontoon use ••••").await;
    assert!(!window.text(PAGE).await.contains(password));
}
