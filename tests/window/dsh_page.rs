//! The link's part in the page of a real DSH. `cargo xtask chromium` runs these.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use drydock_testkit::{Scratch, needs_dsh};
use serde_json::{Value, json};

use crate::window::*;

/// The JSON that the command prints, whether or not it succeeds.
fn drydock(scratch: &Scratch, arguments: &[&str]) -> Value {
    let mut command = Command::new(Path::new(APP).with_file_name("drydock"));
    command.env("DSH_HOME", scratch.home()).env("DRYDOCK_DIR", scratch.folder("drydock"));
    command.env("HOME", scratch.folder("user")).args(arguments).arg("--json");
    serde_json::from_slice(&command.output().unwrap().stdout).unwrap()
}

/// Installs the link, and returns its folder.
fn install_link(scratch: &Scratch) -> PathBuf {
    assert_eq!(drydock(scratch, &["link", "install"])["installed"], true);
    let own = fs::read_dir(scratch.home().join("drydock")).unwrap();
    own.map(|entry| entry.unwrap().path()).find(|path| path.join("page.js").exists()).unwrap()
}

/// Has Drydock open a session, as soon as the page has loaded, and sees its conversation.
async fn open(page: &Window, scratch: &Scratch, kind: &str) {
    let id = scratch.id(kind);
    let is_taken = async || drydock(scratch, &["open", id])["sessionId"] == id;
    page.until("the page takes the request", is_taken).await;
    page.sees(PAGE, scratch.session(kind)["word"].as_str().unwrap()).await;
}

/// Clicks by script, since DSH may greet a new user with a dialog that covers its page.
async fn click(page: &Window, selector: &str, label: &str) {
    let script = "const found = [...document.querySelectorAll(arguments[0])]
        .find((it) => (it.ariaLabel ?? it.textContent).startsWith(arguments[1]));
        found?.click(); return Boolean(found)";
    let clicked = async || page.run(script, &[json!(selector), json!(label)]).await == true;
    page.until(&format!("{label:?} is in {selector}"), clicked).await;
}

async fn open_menu(page: &Window, id: &str, label: &str) {
    click(page, &format!("[data-row-key='session:{id}'] button"), label).await;
}

async fn has_row(page: &Window, id: &str) -> bool {
    !page.text(&format!("[data-row-key='session:{id}']")).await.is_empty()
}

#[tokio::test]
#[ignore = "needs Chromium"]
async fn dsh_shows_what_drydock_asks_for_and_its_menu_deletes_and_undoes() {
    needs_dsh!();
    let scratch = Scratch::generated();
    let (id, link) = (scratch.id("tools"), install_link(&scratch));
    // The app's stand-in notes its arguments. `instance.rs` gives such arguments to the real one.
    let (app, noted) = (scratch.folder("app").join("app"), scratch.folder("app").join("app.txt"));
    fs::write(&app, "#!/bin/sh\necho \"$@\" > \"$0.txt\"\n").unwrap();
    fs::set_permissions(&app, fs::Permissions::from_mode(0o700)).unwrap();
    let settings = fs::read_to_string(link.join("settings.json")).unwrap();
    let mut settings: Value = settings.parse().unwrap();
    settings["app"] = json!(app);
    fs::write(link.join("settings.json"), settings.to_string()).unwrap();
    let dsh = scratch.web();
    let page = Window::on_dsh_page(&scratch, &dsh.url(), "en").await;
    open(&page, &scratch, "tools").await;

    open_menu(&page, id, "Session actions").await;
    page.sees(MENU, "Move to trash").await;
    click(&page, "[role=menuitem]", "Open in Drydock").await;
    let arguments = format!("--home={} --session={id}\n", scratch.home().display());
    let was_started = async || fs::read_to_string(&noted).is_ok_and(|text| text == arguments);
    page.until("the app is started with the session", was_started).await;

    let edition = link.file_name().unwrap().to_str().unwrap();
    let post = "return fetch(arguments[0], {method: 'POST', body: JSON.stringify(arguments[1])})
        .then((response) => response.status)";
    for (route, body) in [
        ("trash", json!({"id": "latest"})),
        ("trash", json!({"id": &id[..id.len() - 1]})),
        ("trash", json!({"id": [id, "--permanent"]})),
        ("open", json!({"id": "--tray"})),
        ("undo", json!({"id": id, "operation": 1})),
        ("undo", Value::Null),
    ] {
        let status = page.run(post, &[json!(format!("api/{edition}.{route}")), body]).await;
        assert_eq!(status, 400, "{route}");
    }
    assert_eq!(drydock(&scratch, &["history"])["operations"], json!([]));

    open_menu(&page, id, "Session actions").await;
    click(&page, "[role=menuitem]", "Move to trash").await;
    page.sees(PAGE, "Moved to Drydock's trash").await;
    page.until("its row has gone", async || !has_row(&page, id).await).await;
    page.no_longer_sees(PAGE, scratch.session("tools")["word"].as_str().unwrap()).await;
    click(&page, "button", "Undo").await;
    page.sees(PAGE, "Undone").await;
    let history = drydock(&scratch, &["history"]);
    let actions = history["operations"].as_array().unwrap().iter().map(|it| &it["action"]);
    assert!(actions.into_iter().any(|action| action == "delete"), "{history}");
    open(&page, &scratch, "tools").await;

    // DSH unloads a session that is renamed, and its page then takes no prompt for it.
    let is_unavailable = async || {
        let script = "return document.body.innerHTML.includes('Session unavailable')";
        page.run(script, &[]).await == true
    };
    let is_loaded = async || drydock(&scratch, &["info", id]).to_string().contains("\"idle\"");
    page.until("DSH has loaded it", is_loaded).await;
    assert_eq!(drydock(&scratch, &["rename", id, "Tides"])["applied"], true);
    page.until("the page has lost the session", is_unavailable).await;
    let is_back = async || {
        open(&page, &scratch, "tools").await;
        !is_unavailable().await
    };
    page.until("opening it makes it available", is_back).await;
}

#[tokio::test]
#[ignore = "needs Chromium"]
async fn the_page_loads_without_the_script_or_its_services_and_takes_a_repaired_link() {
    needs_dsh!();
    let scratch = Scratch::generated();
    let (link, patch) = (install_link(&scratch), scratch.home().join("cordis.patch.yml"));
    let edition = link.file_name().unwrap().to_str().unwrap();
    // Copies of the link's script ask for what DSH lacks, as the link would in another release.
    let mut rows = fs::read_to_string(&patch).unwrap();
    for (name, needs) in [
        ("no-services", ["\"uiWorkspace", "\"slots"]),
        ("no-modules", ["\"react", "ctx.uiWorkspace"]),
    ] {
        let folder = scratch.home().join(name);
        fs::create_dir(&folder).unwrap();
        let read = |file| fs::read_to_string(link.join(file)).unwrap().replace(edition, name);
        let mut script = read("page.js") + &format!("(globalThis.copies ??= []).push('{name}');");
        for need in needs {
            assert!(script.contains(need));
            script = script.replace(need, &format!("{need}Absent"));
        }
        fs::write(folder.join("page.js"), script).unwrap();
        fs::write(folder.join("package.json"), read("package.json")).unwrap();
        fs::write(folder.join("host.mjs"), "export function apply() {}").unwrap();
        rows += &format!("- insert: [{{id: {name}, name: ./{name}/host.mjs}}]\n");
    }
    fs::write(&patch, rows).unwrap();
    fs::remove_file(link.join("page.js")).unwrap();

    let (id, dsh) = (scratch.id("tools"), scratch.web());
    let page = Window::on_dsh_page(&scratch, &dsh.url(), "zh-CN").await;
    page.sees(PAGE, "tide-app").await;
    assert_eq!(page.run("return copies.length", &[]).await, 2);
    assert_eq!(drydock(&scratch, &["open", id])["error"]["code"], "link-outdated");

    assert_eq!(drydock(&scratch, &["link", "install"])["connected"], true);
    open(&page, &scratch, "tools").await;
    open_menu(&page, id, "会话").await;
    page.sees(MENU, "在 Drydock 中打开").await;
    click(&page, "[role=menuitem]", "移到回收站").await;
    page.sees(PAGE, "已移到 Drydock 的回收站").await;
}
