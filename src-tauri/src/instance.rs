//! One running Drydock. Starting it again, or opening a file with it, reaches that one's window.

use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;

use clap::Parser;
use drydock_core::Environment;
use tauri::plugin::TauriPlugin;
use tauri::{AppHandle, Manager, Wry};
use xxhash_rust::xxh3::xxh3_64;

use crate::shell::{Shell, ShowRequest};
use crate::{Args, window};

/// What follows it in an identifier tells copies apart. No part of a D-Bus name may start with a
/// digit.
const SEPARATOR: &str = ".x";

/// Copies find each other by this. One with a folder or a home of its own is another Drydock.
pub fn identifier(installed: &str, env: &Environment, asked_home: Option<&Path>) -> String {
    let real = |home: PathBuf| home.canonicalize().unwrap_or(home);
    let home = Some(real(env.home_folder(asked_home)));
    match (&env.own_dir, home.filter(|home| *home != real(env.user_home.join(".dsh")))) {
        (None, None) => installed.to_owned(),
        folders => {
            format!("{installed}{SEPARATOR}{:016x}", xxh3_64(format!("{folders:?}").as_bytes()))
        }
    }
}

/// The one that an [`identifier`] was made from.
#[cfg(any(test, not(target_os = "linux")))]
pub fn installed_identifier(identifier: &str) -> &str {
    identifier.split(SEPARATOR).next().unwrap_or(identifier)
}

/// What a start of the app asks of the window.
#[derive(Debug, PartialEq)]
enum Launch {
    Window,
    Files(Vec<PathBuf>),
    Session { id: String, home: Option<PathBuf> },
}

/// Takes requests for the window.
#[derive(Clone)]
pub struct Launches(Sender<Launch>);

/// Holds those requests until the app is set up: they can arrive before.
pub struct LaunchQueue(Receiver<Launch>);

pub fn channel() -> (Launches, LaunchQueue) {
    let (sender, receiver) = mpsc::channel();
    (Launches(sender), LaunchQueue(receiver))
}

impl Launches {
    /// In a later copy, this plugin hands over the arguments and ends the process.
    pub fn listener(self) -> TauriPlugin<Wry> {
        tauri_plugin_single_instance::init(move |_, args, folder| {
            match Args::try_parse_from(args) {
                Ok(args) => self.add(args, Path::new(&folder)),
                // A newer release may have arguments that this one lacks.
                Err(_) => self.open(Vec::new()),
            }
        })
    }

    /// For a start with `args`, whose paths are relative to `folder`.
    pub fn add(&self, args: Args, folder: &Path) {
        if let Some(id) = args.session {
            let home = args.home.map(|it| if it.starts_with("~") { it } else { folder.join(it) });
            self.send(Launch::Session { id, home });
        } else if !args.tray || !args.files.is_empty() {
            self.open(args.files.iter().map(|file| folder.join(file)).collect());
        }
    }

    pub fn open(&self, files: Vec<PathBuf>) {
        self.send(if files.is_empty() { Launch::Window } else { Launch::Files(files) });
    }

    fn send(&self, launch: Launch) {
        // The inbox is gone only when the app is.
        let _ = self.0.send(launch);
    }
}

impl LaunchQueue {
    pub fn serve(self, app: AppHandle) {
        thread::spawn(move || {
            let shell = app.state::<Shell>();
            for launch in self.0 {
                match launch {
                    Launch::Window => window::bring_up(&app),
                    Launch::Files(paths) => {
                        shell.grants.add(&paths);
                        shell.show(ShowRequest::Files { paths });
                    }
                    Launch::Session { id, home: None } => shell.show(ShowRequest::Session { id }),
                    Launch::Session { id, home: Some(home) } => {
                        let home = shell.env.home_folder(Some(&home));
                        shell.grants.add([&home]);
                        shell.show(ShowRequest::SessionOfHome { id, home });
                    }
                }
            }
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_copies_with_the_same_folder_and_home_are_one() {
        let name = |own_dir: Option<&str>, variable: Option<&str>, flag: Option<&str>| {
            let (own_dir, dsh_home) = (own_dir.map(PathBuf::from), variable.map(PathBuf::from));
            let env = Environment { own_dir, dsh_home, ..Environment::under(Path::new("user")) };
            identifier("app", &env, flag.map(Path::new))
        };
        assert_eq!(name(None, None, None), "app");
        assert_eq!(name(None, None, Some("~/.dsh")), "app");
        assert_eq!(name(None, Some("/a"), None), name(None, Some("/b"), Some("/a")));
        let apart = std::collections::HashSet::from([
            name(None, None, None),
            name(Some("/a"), None, None),
            name(Some("/b"), None, None),
            name(None, None, Some("/a")),
            name(Some("/a"), None, Some("/a")),
        ]);
        assert_eq!(apart.len(), 5);
        assert!(apart.iter().all(|name| installed_identifier(name) == "app"));
    }

    #[test]
    fn a_start_at_login_leaves_the_window_alone() {
        let (launches, inbox) = channel();
        for args in [&["app", "--tray"][..], &["app"], &["app", "--tray", "a.zip"]] {
            launches.add(Args::parse_from(args), Path::new("folder"));
        }
        let requests: Vec<_> = inbox.0.try_iter().collect();
        assert_eq!(
            requests,
            [Launch::Window, Launch::Files(vec![Path::new("folder").join("a.zip")])]
        );
    }
}
