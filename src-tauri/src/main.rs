//! Drydock's window: dialogs, drops and events around the core. No rule about sessions lives here.

#![cfg_attr(not(debug_assertions), windows_subsystem = "windows")]

mod calls;
mod events;
mod grants;
mod images;
mod jobs;
mod shell;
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
}

fn main() -> tauri::Result<()> {
    let args = Args::parse();
    let env = Environment::from_process();
    let app = tauri::Builder::default()
        .plugin(tauri_plugin_clipboard_manager::init())
        .plugin(tauri_plugin_dialog::init())
        .plugin(window::remembered_placement(&env))
        .register_asynchronous_uri_scheme_protocol(images::SCHEME, images::serve)
        .invoke_handler(tauri::generate_handler![calls::call])
        .on_window_event(window::on_event)
        .setup(move |app| {
            let data_dir = env.data_dir.clone();
            app.manage(Shell::new(app.handle().clone(), env, args.home));
            Ok(window::open(app.handle(), &data_dir)?)
        })
        .build(tauri::generate_context!())?;
    app.run(|app, event| {
        if let RunEvent::ExitRequested { code: None, api, .. } = event
            && app.get_webview_window(window::LABEL).is_some()
        {
            api.prevent_exit();
            window::request_quit(app);
        }
    });
    Ok(())
}
