//! The native menu bar.

use drydock_core::Messages;
use drydock_core::api::Language;
use serde::{Deserialize, Serialize};
use tauri::menu::{Menu, MenuBuilder, MenuEvent, MenuItem, SubmenuBuilder};
use tauri::{AppHandle, Wry};
use ts_rs::TS;

use crate::shell::{Shell, ShowRequest};
use crate::{language, log, window};

/// What a menu item asks of the UI.
#[derive(Clone, Copy, Serialize, Deserialize, TS)]
#[serde(rename_all = "kebab-case")]
#[ts(export)]
pub enum MenuCommand {
    Import,
    ExportAll,
    SwitchHome,
    Settings,
    Undo,
    Find,
    Palette,
}

/// An item's id is this as JSON, which no id in the tray's menu is.
#[derive(Serialize, Deserialize)]
enum MenuEntry {
    Ui(MenuCommand),
    About,
    ShowLog,
    Quit,
}

pub fn show(app: &AppHandle, language: Language) {
    let menu = build(app, language::messages(language));
    if let Err(cause) = menu.and_then(|menu| app.set_menu(menu)) {
        tracing::warn!(%cause, "the menu bar could not be shown");
    }
}

fn build(app: &AppHandle, messages: &Messages) -> tauri::Result<Menu<Wry>> {
    let item = |item: MenuEntry, label: &str, key: Option<&str>| {
        let keys = key.map(|key| format!("CmdOrCtrl+{key}"));
        MenuItem::with_id(app, serde_json::to_string(&item)?, messages.text(label), true, keys)
    };
    let command = |command, label, key| item(MenuEntry::Ui(command), label, key);
    let submenu = |label| SubmenuBuilder::new(app, messages.text(label));
    let is_mac = cfg!(target_os = "macos");

    let file = submenu(if is_mac { "menu.mac.file" } else { "menu.file" })
        .item(&command(MenuCommand::Import, "menu.import", Some("O"))?)
        .item(&command(MenuCommand::ExportAll, "menu.exportAll", None)?)
        .separator()
        .item(&command(MenuCommand::SwitchHome, "menu.switchHome", None)?);
    // It has no key here, which would take Ctrl+Z from text fields.
    let undo = command(MenuCommand::Undo, "menu.undoChange", None)?;
    let find = command(MenuCommand::Find, "menu.find", Some("F"))?;
    let palette = command(MenuCommand::Palette, "menu.palette", Some("K"))?;
    let settings = command(MenuCommand::Settings, "menu.settings", Some(","))?;
    let show_log = item(MenuEntry::ShowLog, "menu.showLog", None)?;
    let help = submenu(if is_mac { "menu.mac.help" } else { "menu.help" }).item(&show_log);
    let about = item(MenuEntry::About, "menu.about", None)?;
    let quit = item(MenuEntry::Quit, "menu.quit", Some("Q"))?;

    let submenus = if is_mac {
        let own = SubmenuBuilder::new(app, "Drydock")
            .item(&about)
            .separator()
            .item(&settings)
            .separator();
        let own = own
            .hide_with_text(messages.text("menu.mac.hide"))
            .hide_others_with_text(messages.text("menu.mac.hideOthers"));
        // Without these items, their keys do nothing in a text field.
        let edit = submenu("menu.mac.edit")
            .undo_with_text(messages.text("menu.mac.undo"))
            .redo_with_text(messages.text("menu.mac.redo"))
            .item(&undo)
            .separator()
            .cut_with_text(messages.text("menu.mac.cut"))
            .copy_with_text(messages.text("menu.mac.copy"))
            .paste_with_text(messages.text("menu.mac.paste"))
            .select_all_with_text(messages.text("menu.mac.selectAll"));
        let window = submenu("menu.mac.window")
            .minimize_with_text(messages.text("menu.mac.minimize"))
            .maximize_with_text(messages.text("menu.mac.zoom"))
            .close_window_with_text(messages.text("menu.mac.close"));
        let edit = edit.separator().item(&find).item(&palette);
        vec![own.separator().item(&quit), file, edit, window, help]
    } else {
        let edit = submenu("menu.edit").item(&undo).separator().item(&find).item(&palette);
        vec![file.item(&settings).separator().item(&quit), edit, help.item(&about)]
    };
    let mut bar = MenuBuilder::new(app);
    for submenu in submenus {
        bar = bar.item(&submenu.build()?);
    }
    bar.build()
}

pub fn on_click(app: &AppHandle, event: MenuEvent) {
    let Ok(item) = serde_json::from_str(event.id().as_ref()) else { return };
    window::in_background(app, move |shell| match item {
        MenuEntry::Ui(command) => shell.show(ShowRequest::Menu { command }),
        MenuEntry::About => show_about(shell),
        MenuEntry::ShowLog => {
            // Without a file manager, About at least says where the file is.
            if tauri_plugin_opener::reveal_item_in_dir(log::path(&shell.env)).is_err() {
                show_about(shell);
            }
        }
        MenuEntry::Quit => shell.quit_unless_pending(),
    });
}

fn show_about(shell: &Shell) {
    let log = log::path(&shell.env).display().to_string();
    shell.show(ShowRequest::About { version: env!("CARGO_PKG_VERSION").to_owned(), log });
}
