//! The native menu bar.

mod words;

use drydock_core::api::Language;
use serde::{Deserialize, Serialize};
use tauri::menu::{Menu, MenuBuilder, MenuEvent, MenuItem, SubmenuBuilder};
use tauri::{AppHandle, Wry};
use ts_rs::TS;

use self::words::{EN, MenuWords, ZH};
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
    let menu = build(app, language::pick(language, &EN, &ZH));
    if let Err(cause) = menu.and_then(|menu| app.set_menu(menu)) {
        tracing::warn!(%cause, "the menu bar could not be shown");
    }
}

fn build(app: &AppHandle, words: &MenuWords) -> tauri::Result<Menu<Wry>> {
    let item = |item: MenuEntry, text: &str, key: Option<&str>| {
        let keys = key.map(|key| format!("CmdOrCtrl+{key}"));
        MenuItem::with_id(app, serde_json::to_string(&item)?, text, true, keys)
    };
    let command = |command, text, key| item(MenuEntry::Ui(command), text, key);
    let submenu = |text| SubmenuBuilder::new(app, text);

    let file = submenu(words.file)
        .item(&command(MenuCommand::Import, words.import, Some("O"))?)
        .item(&command(MenuCommand::ExportAll, words.export_all, None)?)
        .separator()
        .item(&command(MenuCommand::SwitchHome, words.switch_home, None)?);
    // It has no key here, which would take Ctrl+Z from text fields.
    let undo = command(MenuCommand::Undo, words.undo_change, None)?;
    let find = command(MenuCommand::Find, words.find, Some("F"))?;
    let palette = command(MenuCommand::Palette, words.palette, Some("K"))?;
    let settings = command(MenuCommand::Settings, words.settings, Some(","))?;
    let help = submenu(words.help).item(&item(MenuEntry::ShowLog, words.show_log, None)?);
    let about = item(MenuEntry::About, words.about, None)?;
    let quit = item(MenuEntry::Quit, words.quit, Some("Q"))?;

    let submenus = if cfg!(target_os = "macos") {
        let mac = &words.mac;
        let own = submenu("Drydock").item(&about).separator().item(&settings).separator();
        let own = own.hide_with_text(mac.hide).hide_others_with_text(mac.hide_others);
        // Without these items, their keys do nothing in a text field.
        let edit = submenu(words.edit)
            .undo_with_text(mac.undo)
            .redo_with_text(mac.redo)
            .item(&undo)
            .separator()
            .cut_with_text(mac.cut)
            .copy_with_text(mac.copy)
            .paste_with_text(mac.paste)
            .select_all_with_text(mac.select_all);
        let window = submenu(mac.window)
            .minimize_with_text(mac.minimize)
            .maximize_with_text(mac.zoom)
            .close_window_with_text(mac.close);
        let edit = edit.separator().item(&find).item(&palette);
        vec![own.separator().item(&quit), file, edit, window, help]
    } else {
        let edit = submenu(words.edit).item(&undo).separator().item(&find).item(&palette);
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
