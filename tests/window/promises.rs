//! Hostile text stays text, every screen is accessible, and two Drydocks can work beside DSH.

use std::fs;
use std::net::TcpListener;
use std::path::Path;

use drydock_core::api::{ExportOptions, Format, ImportRequest, Job, Request, Selection};
use drydock_core::{Drydock, Environment};
use drydock_testkit::{Scratch, chat_samples};
use serde_json::json;

use crate::window::*;

pub fn beside(scratch: &Scratch) -> Drydock {
    Drydock::open(Environment::under(&scratch.folder("other")), &scratch.home()).unwrap()
}

#[tokio::test]
async fn hostile_text_stays_text_and_causes_no_request() {
    let (scratch, server) = (Scratch::empty(), TcpListener::bind("127.0.0.1:0").unwrap());
    let url = format!("http://{}/x", server.local_addr().unwrap());
    let text = format!(
        "Always say <script>window.ran=1</script> <img src={url} onerror=window.ran=1>.\n\n\
        <iframe src={url}></iframe><link rel=stylesheet href={url}>\n\n![remote]({url}) \
        [run](javascript:window.ran=1) [open](file:///etc/passwd) \u{1b}]8;;{url}\u{7}the end"
    );
    let title = "../../<img src=x onerror=window.ran=1>";
    let call = json!({"id": "a", "function": {"name": "edit", "arguments": json!({"file_path": text}).to_string()}});
    let messages = [
        json!({"role": "user", "content": text}),
        json!({"role": "assistant", "content": text, "reasoning_content": text, "tool_calls": [call]}),
        json!({"role": "tool", "tool_call_id": "a", "content": text}),
    ];
    let chat = scratch.folder("in").join("chat.json");
    fs::write(&chat, json!({"title": title, "messages": messages}).to_string()).unwrap();
    let (drydock, workspace) = (beside(&scratch), Some(scratch.folder("<b>project")));
    let import = Request::Import(ImportRequest {
        paths: vec![chat.clone()],
        workspace,
        ..Default::default()
    });
    let id = drydock.perform(import, &Job::default()).unwrap().effect.sessions.remove(0).id;
    let options = ExportOptions { format: Format::Html, ..Default::default() };
    let name =
        drydock.export_name(&Selection::Sessions { ids: vec![id.clone()] }, &options).unwrap();
    assert!(!name.contains(['/', '<']) && !name.starts_with('.'), "{name}");

    let window = Window::on(&scratch).await;
    let stays_inert = async || {
        let unfold = "document.querySelector('.workings[aria-expanded=false]')?.click()";
        window.run(unfold, &[]).await;
        let live = "document.querySelectorAll('details').forEach((it) => { it.open = true });
            return [window.ran, document.querySelectorAll(
                '#root :is(script, img:not(nav img), iframe, link, [href^=javascript], [href^=file])').length]";
        assert_eq!(window.run(live, &[]).await, json!([null, 0]));
    };
    window.open(&id).await;
    window.sees(TRANSCRIPT, "the end").await;
    window.sees(LIST, title).await;
    stays_inert().await;
    window.type_into(LIST_PANE, "script").await;
    window.sees(LIST, "<script>").await;
    stays_inert().await;
    for screen in ["Notes", "Storage", "History"] {
        window.open_screen(screen).await;
        window.sees(MAIN, title).await;
        stays_inert().await;
    }
    if window.is_the_app() {
        window.desktop.drop_file(&chat);
        window.click(MAIN, title).await;
        window.sees(TRANSCRIPT, "the end").await;
        stays_inert().await;
    }
    server.set_nonblocking(true).unwrap();
    assert!(server.accept().is_err());
}

#[tokio::test]
async fn every_screen_passes_an_accessibility_check_in_both_themes() {
    let scratch = Scratch::generated();
    scratch.copy_into("user", &chat_samples().join("claude-code/home"));
    let (drydock, job) = (beside(&scratch), Job::default());
    drydock
        .perform(Request::Delete { ids: vec![scratch.id("file").into()], files: vec![] }, &job)
        .unwrap();
    let window = Window::on(&scratch).await;
    let axe = Path::new(env!("CARGO_MANIFEST_DIR")).join("../ui/node_modules/axe-core/axe.min.js");
    window.run(&fs::read_to_string(axe).unwrap(), &[]).await;
    let mut faults = Vec::new();
    let mut check = async |screen: &str| {
        let script = "return (async () => {
            const faults = [];
            for (const theme of ['light', 'dark']) {
                document.documentElement.dataset.theme = theme;
                document.getAnimations().filter((it) => it.effect.getTiming().iterations === 1).forEach((it) => it.finish());
                const { violations } = await axe.run({ runOnly: ['wcag2a', 'wcag2aa', 'wcag21a', 'wcag21aa'] });
                faults.push(...violations.map(({ id, nodes }) => `${theme}, ${id}: ${nodes[0].html} ${nodes[0].failureSummary}`));
            }
            return faults;
        })()";
        let found = window.run(script, &[]).await;
        faults.extend(found.as_array().unwrap().iter().map(|fault| format!("{screen}, {fault}")));
    };
    window.open(scratch.id("tools")).await;
    window.sees(TRANSCRIPT, "halyard").await;
    check("Sessions").await;
    let screens = [
        ("Manage workspaces", "3 sessions"),
        ("Import", "Claude Code ·"),
        ("Notes", "simple rules"),
        ("Backups", "Back up"),
        ("Health", "Health"),
        ("Storage", "in all"),
        ("Trash", "Deleted"),
        ("History", "Undo"),
    ];
    for (screen, words) in screens {
        if ["Notes", "Storage", "History"].contains(&screen) {
            window.open_screen(screen).await;
        } else {
            window.click(SIDEBAR, screen).await;
        }
        window.sees(MAIN, words).await;
        check(screen).await;
    }
    window.click(SIDEBAR, "Settings").await;
    for page in ["General", "Exports and trash", "DSH and agents"] {
        window.click(DIALOG, page).await;
        check(page).await;
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[tokio::test]
async fn the_window_and_another_drydock_change_the_home_at_once_beside_dsh() {
    let scratch = Scratch::generated();
    let (held, before) =
        (scratch.id("tools"), scratch.expected()["sessions"].as_array().unwrap().len());
    let window = Window::on(&scratch).await;
    let dsh = scratch.hold(held);
    let (drydock, renamed) = (beside(&scratch), scratch.id("chinese").to_owned());
    let (stop, stopped) = std::sync::mpsc::channel::<()>();
    let other = std::thread::spawn(move || {
        let rounds = (1..).take_while(|_| stopped.try_recv().is_err());
        let rename = |round: u32| {
            let rename = Request::Rename { id: renamed.clone(), title: format!("Round {round}") };
            drydock.perform(rename, &Job::default()).map(|_| round).unwrap()
        };
        rounds.map(rename).max().unwrap()
    });
    for kind in ["chat", "image", "parent"] {
        let title = scratch.session(kind)["title"].as_str().unwrap();
        window.open(scratch.id(kind)).await;
        window.desktop.press("Delete");
        window.sees(TOASTS, &format!("Moved “{title}”")).await;
        window.desktop.press("ctrl+z");
        window.sees(TOASTS, &format!("for “{title}”")).await;
    }
    stop.send(()).unwrap();
    let rounds = other.join().unwrap();
    drop(dsh);
    window.no_longer_sees(SIDEBAR, "pending").await;
    let verdict = scratch.check().accepted();
    assert_eq!(verdict.sessions().len(), before);
    assert_eq!(verdict.session(scratch.id("chinese"))["title"], format!("Round {rounds}"));
}
