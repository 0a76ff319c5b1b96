//! Drydock's window: dialogs, drops and events around the core. No rule about sessions lives here.

// Windows starts a program with Tauri's dialogs only if it has a manifest, which tests do not get.
#![cfg(not(all(test, windows)))]

mod calls;
mod events;
mod images;
mod instance;
mod jobs;
mod language;
mod log;
mod login;
mod menu;
mod notification;
mod shell;
mod tray;
mod window;

use std::path::PathBuf;

use clap::Parser;
use drydock_core::Environment;
use tauri::utils::config::AppDirectoriesOverride;
use tauri::{AppHandle, Manager, RunEvent};

pub use crate::calls::answer;
pub use crate::images::image;
use crate::instance::Launches;
use crate::shell::Shell;

#[derive(Parser)]
#[command(version, about)]
struct Args {
    /// Exports, backups or other tools' chats to offer for import
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// A DSH home or sessions folder [default: $DSH_HOME, the last one opened, or ~/.dsh]
    #[arg(long, visible_alias = "dsh-home", value_name = "FOLDER")]
    home: Option<PathBuf>,
    /// Show the session with this whole id
    #[arg(long, value_name = "ID", conflicts_with = "files")]
    session: Option<String>,
    /// Start in the tray, without a window, if the desktop has a tray
    #[arg(long)]
    tray: bool,
}

/// Runs the app until it quits. `on_ready` is called once calls can be answered.
pub fn start(on_ready: fn(&AppHandle) -> tauri::Result<()>) -> tauri::Result<()> {
    let (args, env) = (Args::parse(), Environment::from_process());
    log::start(&env);
    run(args, env, on_ready).inspect_err(|cause| tracing::error!(%cause, "Drydock could not start"))
}

fn run(
    args: Args,
    env: Environment,
    on_ready: fn(&AppHandle) -> tauri::Result<()>,
) -> tauri::Result<()> {
    let mut context = tauri::generate_context!();
    let config = context.config_mut();
    config.identifier = instance::identifier(&config.identifier, &env, args.home.as_deref());
    config.app.app_directories_override = Some(AppDirectoriesOverride::Root(env.data_dir.clone()));

    let (launches, inbox) = instance::channel();
    let app = tauri::Builder::default()
        .plugin(launches.clone().listener())
        .plugin(tauri_plugin_clipboard_manager::init())
        .plugin(tauri_plugin_dialog::init())
        .plugin(window::remembered_placement())
        .register_asynchronous_uri_scheme_protocol(images::SCHEME, images::serve)
        .invoke_handler(tauri::generate_handler![calls::call])
        .on_window_event(window::on_event)
        .on_menu_event(menu::on_click)
        .setup({
            let launches = launches.clone();
            move |app| {
                let app = app.handle();
                tracing::info!(version = env!("CARGO_PKG_VERSION"), "started");
                let data_dir = env.data_dir.clone();
                menu::show(app, env.settings().unwrap_or_default().language);
                app.manage(Shell::new(app.clone(), env, args.home.clone()));
                Shell::start_background(app);
                on_ready(app)?;
                if !args.tray {
                    window::open(app, &data_dir)?;
                }
                launches.add(args, &std::env::current_dir().unwrap_or_default());
                inbox.serve(app.clone());
                Ok(())
            }
        })
        .build(context)?;
    app.run(move |app, event| on_event(app, event, &launches));
    Ok(())
}

#[cfg_attr(not(target_os = "macos"), expect(unused_variables))]
fn on_event(app: &AppHandle, event: RunEvent, launches: &Launches) {
    match event {
        RunEvent::ExitRequested { code: None, api, .. } => {
            api.prevent_exit();
            if !app.state::<Shell>().has_just_closed_to_tray() {
                window::in_background(app, Shell::quit_unless_pending);
            }
        }
        RunEvent::Exit => {
            app.state::<Shell>().close_backup();
            tracing::info!("quit");
        }
        // The Finder and the Dock start no second process.
        #[cfg(target_os = "macos")]
        RunEvent::Opened { urls } => {
            launches.open(urls.iter().filter_map(|url| url.to_file_path().ok()).collect());
        }
        #[cfg(target_os = "macos")]
        RunEvent::Reopen { .. } => launches.open(Vec::new()),
        _ => {}
    }
}
