//! A session bus of its own, with what a desktop's panel offers there: a tray and notifications.

use std::collections::HashMap;
use std::process::{Command, Stdio};
use std::sync::Arc;

use parking_lot::Mutex;
use zbus::blocking::{Connection, connection};
use zbus::message::Header;
use zbus::zvariant::{OwnedValue, Value};

use crate::desktop::ProcessGroup;

const MENU: Option<&str> = Some("com.canonical.dbusmenu");

/// An id, its properties and its children.
type Layout = (i32, HashMap<String, OwnedValue>, Vec<OwnedValue>);

pub struct Bus {
    pub address: String,
    _daemon: ProcessGroup,
}

impl Bus {
    pub fn start() -> Self {
        let mut command = Command::new("dbus-daemon");
        command.args(["--session", "--nofork", "--print-address"]).env_remove("DISPLAY");
        let mut daemon = ProcessGroup::spawn(command.stdout(Stdio::piped()).stderr(Stdio::null()));
        Self { address: daemon.first_line(), _daemon: daemon }
    }
}

#[derive(Clone, Default)]
struct Tray {
    /// Who has an icon, and the path of its menu.
    icon: Arc<Mutex<Option<(String, String)>>>,
}

#[zbus::interface(name = "org.kde.StatusNotifierWatcher")]
impl Tray {
    fn register_status_notifier_item(&self, path: &str, #[zbus(header)] header: Header<'_>) {
        *self.icon.lock() =
            header.sender().map(|sender| (sender.to_string(), format!("{path}/Menu")));
    }
}

#[derive(Clone, Default)]
struct Notifications {
    titles: Arc<Mutex<Vec<String>>>,
}

#[zbus::interface(name = "org.freedesktop.Notifications")]
impl Notifications {
    #[expect(clippy::too_many_arguments, reason = "the protocol has these")]
    fn notify(
        &self,
        _app: &str,
        _replaces: u32,
        _icon: &str,
        title: &str,
        _body: &str,
        _actions: Vec<String>,
        _hints: HashMap<String, OwnedValue>,
        _timeout: i32,
    ) -> u32 {
        self.titles.lock().push(title.to_owned());
        1
    }
}

pub struct Panel {
    connection: Connection,
    tray: Tray,
    notifications: Notifications,
}

impl Panel {
    pub fn on(bus: &Bus) -> zbus::Result<Self> {
        let (tray, notifications) = (Tray::default(), Notifications::default());
        let connection = connection::Builder::address(bus.address.as_str())?
            .serve_at("/StatusNotifierWatcher", tray.clone())?
            .serve_at("/org/freedesktop/Notifications", notifications.clone())?
            .name("org.kde.StatusNotifierWatcher")?
            .name("org.freedesktop.Notifications")?
            .build()?;
        Ok(Self { connection, tray, notifications })
    }

    pub fn has_notified(&self, title: &str) -> bool {
        self.notifications.titles.lock().iter().any(|shown| shown == title)
    }

    /// The id of the menu item whose label starts with `label`.
    pub fn item(&self, label: &str) -> Option<i32> {
        let reply = self.call("GetLayout", &(0, -1, Vec::<String>::new()))?;
        let (_, (_, _, items)): (u32, Layout) = reply.body().deserialize().ok()?;
        items.into_iter().filter_map(|item| Layout::try_from(item).ok()).find_map(
            |(id, properties, _)| {
                <&str>::try_from(properties.get("label")?).ok()?.starts_with(label).then_some(id)
            },
        )
    }

    /// None if the item is not there yet.
    pub fn click(&self, label: &str) -> Option<()> {
        self.call("Event", &(self.item(label)?, "clicked", Value::from(0), 0_u32)).map(drop)
    }

    fn call(
        &self,
        method: &str,
        body: &(impl serde::Serialize + zbus::zvariant::DynamicType),
    ) -> Option<zbus::Message> {
        let (owner, path) = self.tray.icon.lock().clone()?;
        self.connection.call_method(Some(owner), path, MENU, method, body).ok()
    }
}
