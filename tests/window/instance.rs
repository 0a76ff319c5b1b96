//! Starting Drydock while it runs, and what it tells of itself.

use std::fs;

use drydock_core::Environment;
use drydock_testkit::Scratch;

use crate::desktop::ProcessGroup;
use crate::window::*;

#[tokio::test]
async fn a_file_opened_with_drydock_reaches_the_running_window() {
    let (source, scratch) = (Scratch::generated(), Scratch::empty());
    let title = source.session("chat")["title"].as_str().unwrap();
    let log = source.log_path(source.id("chat"));
    Environment::under(&scratch.folder("drydock")).remember_home(&scratch.home()).unwrap();
    let window = Window::start(&scratch, None).await;
    window.sees(SIDEBAR, "DSH ").await;

    // The path is relative to where the second start was made.
    let mut second = window.launcher(&scratch);
    second.current_dir(log.parent().unwrap()).arg(log.file_name().unwrap());
    assert!(second.status().unwrap().success());
    window.sees(DIALOG, title).await;
    window.click(DIALOG, "Cancel").await;

    window.desktop.press("alt+h");
    window.desktop.press("End");
    window.desktop.press("Return");
    window.sees(DIALOG, concat!("Version ", env!("CARGO_PKG_VERSION"))).await;
    window.sees(DIALOG, "drydock.log").await;

    let _stranger = ProcessGroup::spawn(window.launcher(&source).arg("--tray"));
    let starts = |scratch: &Scratch| {
        let log = fs::read_to_string(scratch.folder("drydock").join("drydock.log"));
        log.unwrap_or_default().matches("started").count()
    };
    window.until("one with another folder runs too", async || starts(&source) == 1).await;
    assert_eq!(starts(&scratch), 1);
}

#[tokio::test]
async fn a_session_opened_from_dsh_is_shown_in_its_home() {
    let (scratch, other) = (Scratch::generated(), Scratch::empty());
    // A start that names the usual home reaches the window, whichever home that has open.
    let usual = other.folder("user").join(".dsh");
    std::os::unix::fs::symlink(scratch.home(), &usual).unwrap();
    Environment::under(&other.folder("drydock")).remember_home(&other.home()).unwrap();
    let window = Window::start(&other, None).await;
    window.sees(SIDEBAR, "DSH ").await;

    let mut second = window.launcher(&other);
    second.arg("--home").arg(usual).arg(format!("--session={}", scratch.id("chat")));
    assert!(second.status().unwrap().success());
    window.sees(TRANSCRIPT, scratch.session("chat")["word"].as_str().unwrap()).await;
}
