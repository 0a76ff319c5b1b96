//! The Import screen, with chats in their tools' usual places and a dropped export.

use drydock_testkit::{Scratch, chat_samples};

use crate::window::*;

const CHATS: &str = ".tick-list";

#[tokio::test]
async fn chats_are_found_previewed_ticked_and_continue_in_dsh() {
    let scratch = Scratch::generated();
    for tool in ["claude-code", "codex", "gemini"] {
        scratch.copy_into("user", &chat_samples().join(tool).join("home"));
    }
    // The samples name a folder that this machine may have.
    let (claude, gone) = (scratch.folder("user/.claude"), scratch.folder("gone").join("project"));
    scratch.write_all(drydock_testkit::files_under(&claude).into_iter().map(|(name, bytes)| {
        let text = String::from_utf8(bytes).unwrap();
        (claude.join(name), text.replace("/home/user/project", gone.to_str().unwrap()).into())
    }));
    let window = Window::on(&scratch).await;
    window.click(SIDEBAR, "Import").await;
    window.sees(CHATS, "5 chats").await;
    window.type_into(CHATS, "claude").await;
    window.click(CHATS, "Tide table rounding").await;
    window.sees(TRANSCRIPT, "The function uses floor division").await;

    window.click(CHATS, "All new").await;
    window.click(CHATS, "Import 1 chat").await;
    window.sees(DIALOG, "has no folder on this computer").await;
    window.click(DIALOG, "Leave the session out").await;
    window.click(MENU, "Another folder").await;
    window.desktop.choose_folder("Choose", &scratch.folder("harbour"));
    window.sees(DIALOG, "Carried over").await;
    window.click(DIALOG, "Import 1 session").await;
    window.sees(TOASTS, "In DSH under “harbour”").await;
    window.sees(CHATS, "imported").await;

    window.click(TOASTS, "Show").await;
    window.sees(TRANSCRIPT, "Use true division").await;
    window.open_screen("History").await;
    window.sees(MAIN, "Claude Code: ").await;
    let harbour = scratch.folder("harbour");
    let verdict = scratch.check().accepted();
    assert!(
        verdict.sessions().iter().any(|it| it["workspace"]["path"] == harbour.to_str().unwrap())
    );

    if window.is_the_app() {
        window.desktop.drop_file(&chat_samples().join("chatgpt/chatgpt-export-split.zip"));
        window.sees(MAIN, "From chatgpt-export-split.zip").await;
        window.sees(CHATS, "Import 2 chats").await;
    }
}
