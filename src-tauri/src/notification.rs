//! The desktop's notifications.

use tauri::AppHandle;

/// Windows and macOS show only those of an app that is installed. So they are sent under its id,
/// without what a copy with a home of its own adds to that.
#[cfg_attr(target_os = "linux", expect(unused_variables))]
pub fn show(app: &AppHandle, title: &str, body: &str) {
    let mut notification = notify_rust::Notification::new();
    notification.summary(title).body(body).auto_icon();
    #[cfg(windows)]
    notification.app_id(crate::instance::installed_identifier(&app.config().identifier));
    #[cfg(target_os = "macos")]
    let _ = notify_rust::set_application(crate::instance::installed_identifier(
        &app.config().identifier,
    ));
    // A desktop may have nothing that shows them, and be slow to say so.
    std::thread::spawn(move || drop(notification.show()));
}
