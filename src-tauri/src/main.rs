//! Drydock's window: dialogs, drops and events around the core. No rule about sessions lives here.

#![cfg_attr(not(debug_assertions), windows_subsystem = "windows")]

mod calls;
mod events;
mod grants;
mod images;
mod jobs;
mod shell;
mod tray;
mod window;

use std::path::PathBuf;

use clap::Parser;
use drydock_core::Environment;
use tauri::{Manager, RunEvent};

use crate::shell::Shell;

#[derive(Parser)]
#[command(version, about)]
struct Args {
    /// A DSH home or sessions folder [default: $DSH_HOME, the last one opened, or ~/.dsh]
    #[arg(long, visible_alias = "dsh-home", value_name = "FOLDER")]
    home: Option<PathBuf>,
    /// Start in the tray, without a window, if the desktop has a tray
    #[arg(long)]
    tray: bool,
}

fn main() -> tauri::Result<()> {
    let args = Args::parse();
    let env = Environment::from_process();
    let mut builder = tauri::Builder::default();
    // Starting Drydock again finds the one in the tray. One that is given a home stands by itself.
    if args.home.is_none() && env.dsh_home.is_none() {
        builder = builder.plugin(tauri_plugin_single_instance::init(|app, _, _| {
            let handle = app.clone();
            window::in_background(app, move |_| window::bring_up(&handle));
        }));
    }
    let app = builder
        .plugin(tauri_plugin_autostart::Builder::new().arg("--tray").build())
        .plugin(tauri_plugin_notification::init())
        .plugin(tauri_plugin_clipboard_manager::init())
        .plugin(tauri_plugin_dialog::init())
        .plugin(window::remembered_placement(&env))
        .register_asynchronous_uri_scheme_protocol(images::SCHEME, images::serve)
        .invoke_handler(tauri::generate_handler![calls::call])
        .on_window_event(window::on_event)
        .setup(move |app| {
            let data_dir = env.data_dir.clone();
            app.manage(Shell::new(app.handle().clone(), env, args.home));
            Shell::start_background(app.handle());
            Ok(if args.tray { Ok(()) } else { window::open(app.handle(), &data_dir) }?)
        })
        .build(tauri::generate_context!())?;
    app.run(|app, event| match event {
        RunEvent::ExitRequested { code: None, api, .. } => {
            api.prevent_exit();
            if !app.state::<Shell>().has_just_closed_to_tray() {
                window::in_background(app, Shell::quit_unless_pending);
            }
        }
        RunEvent::Exit => drop(app.state::<Shell>().close_backup()),
        _ => {}
    });
    Ok(())
}
