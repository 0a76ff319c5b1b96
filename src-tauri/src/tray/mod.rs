//! The icon in the tray, and its menu. A desktop may have none, and then Drydock does without.

use drydock_core::Messages;
use drydock_core::api::{BackupStatus, Session};
use parking_lot::Mutex;
use serde_json::json;
use tauri::image::Image;
use tauri::menu::{Menu, MenuEvent, MenuItem, PredefinedMenuItem};
use tauri::tray::{TrayIcon, TrayIconBuilder};
use tauri::{AppHandle, include_image};

use crate::shell::ShowRequest;
use crate::window;

/// macOS takes only an icon's outline, and colours it to suit the menu bar.
const ICON: Image = if cfg!(target_os = "macos") {
    include_image!("../icons/tray-template.png")
} else {
    include_image!("../icons/tray.png")
};
const TITLE_CHARS: usize = 48;
const SESSION: &str = "session:";

/// One line of the menu: its id, its text, and whether it can be clicked. None is a separator.
type Line = Option<(String, String, bool)>;

pub struct Tray {
    icon: TrayIcon,
    shown: Mutex<Vec<Line>>,
}

/// What the menu reports.
#[derive(Default)]
pub struct News {
    pub status: Option<BackupStatus>,
    pub is_backing_up: bool,
    pub recent: Vec<Session>,
}

impl Tray {
    pub fn add(app: &AppHandle, messages: &Messages) -> Option<Self> {
        if !system::can_add_icon() {
            return None;
        }
        let lines = lines(messages, &News::default());
        let builder =
            TrayIconBuilder::new().icon_templated(ICON).tooltip("Drydock").on_menu_event(on_click);
        let icon = builder.menu(&menu(app, &lines).ok()?).build(app).ok()?;
        Some(Self { icon, shown: Mutex::new(lines) })
    }

    /// Whether the user can see it, and so get a closed window back.
    pub fn is_visible(&self) -> bool {
        system::shows_icons()
    }

    /// A menu that is replaced closes under the pointer, so that happens only if it has changed.
    pub fn show(&self, messages: &Messages, news: &News) {
        let (lines, mut shown) = (lines(messages, news), self.shown.lock());
        if lines != *shown
            && menu(self.icon.app_handle(), &lines)
                .and_then(|it| self.icon.set_menu(Some(it)))
                .is_ok()
        {
            *shown = lines;
        }
    }
}

fn lines(messages: &Messages, news: &News) -> Vec<Line> {
    let line = |id: &str, text: String| Some((id.to_owned(), text, true));
    let status = news.status.as_ref();
    let last = status.and_then(|it| jiff::Timestamp::from_millisecond(it.last_saved_at?).ok()).map(
        |time| {
            let local = time.to_zoned_datetime(jiff::tz::TimeZone::system());
            let when = local.strftime("%Y-%m-%d %H:%M").to_string();
            messages.format("tray.lastBackup", &json!({"when": when}))
        },
    );
    let alarm = status.and_then(|status| {
        if status.has_failed {
            Some("tray.failed")
        } else {
            status.overdue.then_some("tray.overdue")
        }
    });
    let back_up = if news.is_backing_up { "tray.backingUp" } else { "tray.backUp" };
    let mut lines = vec![
        Some(("back-up".to_owned(), messages.text(back_up), !news.is_backing_up)),
        line("backups", last.unwrap_or_else(|| messages.text("tray.noBackup"))),
    ];
    lines.extend(alarm.map(|alarm| line("alarm", format!("⚠ {}", messages.text(alarm)))));
    if !news.recent.is_empty() {
        lines.push(None);
    }
    let untitled = messages.text("common.untitled");
    for Session { id, title, masked_title, .. } in &news.recent {
        let title = masked_title.as_ref().or(title.as_ref()).unwrap_or(&untitled);
        lines.push(line(&format!("{SESSION}{id}"), label(title)));
    }
    lines.extend([
        None,
        line("open", messages.text("tray.open")),
        line("quit", messages.text("tray.quit")),
    ]);
    lines
}

/// In a menu, `&` marks a shortcut key, and a tab starts its name.
fn label(title: &str) -> String {
    let mut chars = title.chars().map(|c| if c.is_control() { ' ' } else { c });
    let mut label: String = chars.by_ref().take(TITLE_CHARS).collect();
    label.extend(chars.next().map(|_| '…'));
    label.replace('&', "&&")
}

fn menu(app: &AppHandle, lines: &[Line]) -> tauri::Result<Menu<tauri::Wry>> {
    let menu = Menu::new(app)?;
    for line in lines {
        match line {
            Some((id, text, enabled)) => {
                menu.append(&MenuItem::with_id(app, id, text, *enabled, None::<&str>)?)?
            }
            None => menu.append(&PredefinedMenuItem::separator(app)?)?,
        }
    }
    Ok(menu)
}

fn on_click(app: &AppHandle, event: MenuEvent) {
    let handle = app.clone();
    window::in_background(app, move |shell| match event.id().as_ref() {
        "back-up" => shell.back_up_from_tray(),
        "backups" | "alarm" => shell.show(ShowRequest::Backups),
        "quit" => shell.quit_unless_pending(),
        id if let Some(id) = id.strip_prefix(SESSION) => {
            shell.show(ShowRequest::Session { id: id.to_owned() })
        }
        "open" => window::bring_up(&handle),
        // The menu bar's clicks arrive here too.
        _ => {}
    });
}

#[cfg(target_os = "linux")]
mod system {
    use zbus::blocking::{Connection, fdo::DBusProxy};

    /// Tauri loads one of these when it first needs it, and panics if there is none.
    #[expect(unsafe_code)]
    pub fn can_add_icon() -> bool {
        ["libayatana-appindicator3.so.1", "libappindicator3.so.1"].into_iter().any(|name| {
            // SAFETY: it is the system library that Tauri is about to load, and it is never unloaded.
            unsafe { libloading::Library::new(name) }.map(std::mem::forget).is_ok()
        })
    }

    /// An icon can be added with no panel there to show it.
    pub fn shows_icons() -> bool {
        let ask = || -> zbus::Result<bool> {
            let bus = Connection::session()?;
            Ok(DBusProxy::new(&bus)?.name_has_owner("org.kde.StatusNotifierWatcher".try_into()?)?)
        };
        ask().unwrap_or(false)
    }
}

#[cfg(not(target_os = "linux"))]
mod system {
    pub fn can_add_icon() -> bool {
        true
    }

    pub fn shows_icons() -> bool {
        true
    }
}
