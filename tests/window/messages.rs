//! The menu of a message, the context, and a session whose every turn fails.

use std::fs;

use drydock_testkit::{Scratch, pack, rows, with_turn};
use serde_json::json;

use crate::window::*;

const LAST_PROMPT: &str = ".entry:last-child";

async fn choose(window: &Window, item: &str) {
    window.click(LAST_PROMPT, "Actions for this message").await;
    window.click(MENU, item).await;
}

#[tokio::test]
async fn a_message_is_hidden_and_shown_and_the_session_branched_and_rewound() {
    let scratch = Scratch::generated();
    let id = scratch.id("chat");
    fs::write(scratch.log_path(id), with_turn(scratch.log(id), "The furler is stuck")).unwrap();
    let window = Window::on(&scratch).await;
    window.open(id).await;
    window.sees(TRANSCRIPT, "The furler is stuck").await;
    choose(&window, "Hide from the model").await;
    window.sees(LAST_PROMPT, "Hidden from the model").await;
    window.sees(TOASTS, "tokens").await;
    choose(&window, "Branch from here").await;
    window.sees(TOASTS, "Made the branch").await;
    choose(&window, "Show to the model again").await;
    window.sees(TOASTS, "sent to the model again").await;
    choose(&window, "Hide turns…").await;
    window.sees(DIALOG, "1 message or image is hidden").await;
    window.click(DIALOG, "Cancel").await;

    window.click(".entry[data-turn='1']", "Actions for this message").await;
    window.click(MENU, "Rewind to here…").await;
    window.sees(DIALOG, "kept as a version").await;
    window.click(DIALOG, "Rewind").await;
    window.sees(TOASTS, "Rewound").await;
    let verdict = scratch.check().accepted();
    assert_eq!(verdict.session(id)["turns"], 1);
    let mut all =
        verdict.sessions().iter().map(|it| verdict.sent_to_model(it["id"].as_str().unwrap()));
    assert!(all.all(|sent| !sent.contains("furler")));
}

#[tokio::test]
async fn health_gets_a_session_going_that_is_too_long() {
    let scratch = Scratch::generated();
    let id = scratch.id("chat");
    let mut log = with_turn(scratch.log(id), &"steady water ".repeat(50_000));
    let error =
        json!({"code": "CONTEXT_WINDOW_EXCEEDED", "message": "The limit is 128000 tokens."});
    for _ in 0..2 {
        let rows = rows(&log);
        let turn = rows.iter().filter(|row| row["type"] == "turn/start").count() + 1;
        let reason = json!({"kind": "error", "error": error});
        log.extend(pack([
            json!({"type": "turn/start", "seq": rows.len() - 1, "time": 1, "data": {"turn": turn}}),
            json!({"type": "turn/end", "seq": rows.len(), "time": 1, "data": {"turn": turn, "reason": reason}}),
        ]));
    }
    fs::write(scratch.log_path(id), log).unwrap();
    let window = Window::on(&scratch).await;
    window.open(id).await;
    window.sees(MAIN, "Every turn fails: the conversation is longer").await;
    window.click(MAIN, "More actions").await;
    window.click(MENU, "Show the context…").await;
    window.sees(DIALOG, "of 128K tokens").await;
    window.click(DIALOG, "Close").await;

    window.click(SIDEBAR, "Health").await;
    window.sees(MAIN, "Every turn fails").await;
    window.click(MAIN, "Repair").await;
    window.sees(DIALOG, "Only the start and the end of").await;
    window.click(DIALOG, "Repair").await;
    window.sees(MAIN, "Everything is in order").await;
    assert!(scratch.check_only(&[id]).accepted().sent_to_model(id).len() < 100_000);
}

#[tokio::test]
async fn in_chinese_an_image_is_hidden_and_a_key_is_found_in_an_earlier_version() {
    let scratch = Scratch::generated();
    let id = scratch.id("image");
    let prompt = "密钥是 sk-7Hq2Lm9Xc4Vb8Nz1Rt6Yw3Kd5Fg0JsPa";
    fs::write(scratch.log_path(id), with_turn(scratch.log(id), prompt)).unwrap();
    let window = Window::on(&scratch).await;
    window.open(id).await;
    window.click(SIDEBAR, "Settings").await;
    window.click(DIALOG, "简体中文").await;
    window.click("[role=dialog] footer", "关闭").await;

    let with_image = ".entry:has(img)";
    window.click(with_image, "这条消息的操作").await;
    window.sees(MENU, "从这里创建分支").await;
    window.click(MENU, "隐藏图片").await;
    window.sees(with_image, "已对模型隐藏").await;
    window.click(MAIN, "更多操作").await;
    window.click(MENU, "查看上下文").await;
    window.sees(DIALOG, "已隐藏 1 条").await;
    window.click("[role=dialog] footer", "关闭").await;
    window.click(with_image, "这条消息的操作").await;
    window.click(MENU, "回退到这里").await;
    window.sees(DIALOG, "token").await;
    window.click(DIALOG, "回退").await;
    window.no_longer_sees(TRANSCRIPT, "密钥是").await;

    window.click(SIDEBAR, "健康检查").await;
    window.sees(MAIN, "在较早的版本中").await;
    window.click(MAIN, "抹除这条敏感信息").await;
    window.sees(DIALOG, "Sail colour").await;
    assert!(!scratch.check_only(&[id]).accepted().sent_to_model(id).contains("\nimage\n"));
}
