//! The one native window, and what the desktop does to it.

use std::fs::DirBuilder;
use std::io;
use std::path::Path;

use tauri::plugin::TauriPlugin;
use tauri::webview::NewWindowResponse;
use tauri::{
    AppHandle, DragDropEvent, Manager, Url, WebviewUrl, WebviewWindow, WebviewWindowBuilder,
    Window, WindowEvent, Wry,
};

use crate::events::AppEvent;
use crate::shell::Shell;

pub const LABEL: &str = "main";

pub fn open(app: &AppHandle, data_dir: &Path) -> tauri::Result<()> {
    create_private(data_dir)?;
    WebviewWindowBuilder::new(app, LABEL, WebviewUrl::default())
        .title("Drydock")
        .inner_size(1360.0, 860.0)
        .min_inner_size(900.0, 520.0)
        .prevent_overflow()
        .center()
        .data_directory(data_dir.join("webview"))
        .on_navigation(is_own_page)
        .on_new_window(|_, _| NewWindowResponse::Deny)
        .build()
        .and_then(|window| adapt_drawing(&window))
}

/// With no graphics device, WebKitGTK emulates one and redraws the whole window for each change.
/// Plain drawing redraws only what changed.
#[cfg(target_os = "linux")]
fn adapt_drawing(window: &WebviewWindow) -> tauri::Result<()> {
    use webkit2gtk::{HardwareAccelerationPolicy, SettingsExt, WebViewExt};
    // Those of most drivers, of NVIDIA's, and of WSL.
    let devices = ["/dev/dri", "/dev/nvidiactl", "/dev/dxg"];
    // With plain drawing, WebDriver's screenshot of a page that is at rest never ends.
    let is_driven = std::env::var_os("TAURI_WEBVIEW_AUTOMATION").is_some();
    if is_driven || devices.iter().any(|device| Path::new(device).exists()) {
        return Ok(());
    }
    window.with_webview(|webview| {
        if let Some(settings) = webview.inner().settings() {
            settings.set_hardware_acceleration_policy(HardwareAccelerationPolicy::Never);
        }
    })
}

#[cfg(not(target_os = "linux"))]
fn adapt_drawing(_: &WebviewWindow) -> tauri::Result<()> {
    Ok(())
}

/// Shows the window, and makes it anew if it was closed to the tray.
pub fn bring_up(app: &AppHandle) {
    let shown = match app.get_webview_window(LABEL) {
        Some(window) => window.unminimize().and_then(|()| window.set_focus()),
        None => open(app, &app.state::<Shell>().env.data_dir),
    };
    if let Err(cause) = shown {
        tracing::warn!(%cause, "the window could not be shown");
    }
}

pub fn remembered_placement() -> TauriPlugin<Wry> {
    tauri_plugin_window_state::Builder::new().with_filename("window.json").build()
}

pub fn on_event(window: &Window, event: &WindowEvent) {
    let app = window.app_handle();
    match event {
        WindowEvent::CloseRequested { api, .. } => {
            api.prevent_close();
            in_background(app, Shell::close_window);
        }
        WindowEvent::DragDrop(DragDropEvent::Enter { paths, .. }) if !paths.is_empty() => {
            AppEvent::FilesHover.send(app);
        }
        WindowEvent::DragDrop(DragDropEvent::Leave) => AppEvent::FilesLeave.send(app),
        WindowEvent::DragDrop(DragDropEvent::Drop { paths, .. }) => {
            app.state::<Shell>().grants.add(paths);
            AppEvent::FilesDrop { paths: paths.clone() }.send(app);
        }
        _ => {}
    }
}

/// For what reads files, which the main thread must not wait for.
pub fn in_background(app: &AppHandle, work: impl FnOnce(&Shell) + Send + 'static) {
    let app = app.clone();
    tauri::async_runtime::spawn_blocking(move || work(&app.state()));
}

/// The web view would otherwise be first to create Drydock's folder, and leave it open to all.
pub fn create_private(folder: &Path) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder)
}

/// Tauri serves the UI from `tauri://localhost`, and on Windows from `http://tauri.localhost`.
fn is_own_page(url: &Url) -> bool {
    let own = if cfg!(windows) { ("http", "tauri.localhost") } else { ("tauri", "localhost") };
    url.scheme() == own.0 && url.host_str() == Some(own.1)
}
