//! The homes on this machine: where each way of running DSH keeps one, and which are only read.

use std::path::{Path, PathBuf};

use dsh_home::{Home, files, names, wsl};

use crate::Environment;
use crate::api::{Error, HomeApp, HomeFolder, ReadOnly, Result};

/// Cherry Studio lets the user move its data folder, so only this end of the path is certain.
const CHERRY_HOME: [&str; 3] = ["Data", "Agents", ".dsh"];

impl Environment {
    pub fn describe(&self, path: &Path) -> HomeFolder {
        self.describe_among(path, &self.app_homes())
    }

    fn describe_among(&self, path: &Path, app_homes: &[(HomeApp, PathBuf)]) -> HomeFolder {
        let label = path
            .strip_prefix(&self.user_home)
            .map_or_else(|_| path.to_owned(), |rest| Path::new("~").join(rest));
        // A link, a mapped drive or a linked `sessions` folder is another name for the same logs.
        let sessions = sessions_of(path);
        let names = [path.to_owned(), files::resolve(path), files::resolve(&sessions)];
        let is_this = |home: &Path| {
            home == path || home.is_dir() && files::is_same(&sessions_of(home), &sessions)
        };
        let apps: Vec<_> = app_homes.iter().filter(|it| is_this(&it.1)).map(|it| it.0).collect();
        let is_cherrys = apps.contains(&HomeApp::CherryStudio)
            || names.iter().any(|name| is_in_cherry_studio(&name.to_string_lossy()));
        let is_across_wsl =
            names.iter().any(|name| wsl::is_in_distribution(&name.to_string_lossy()))
                || names[1..].iter().any(|real| self.mounts.is_on_windows(real));
        let (app, read_only) = if is_cherrys {
            (Some(HomeApp::CherryStudio), Some(ReadOnly::CherryStudio))
        } else {
            (apps.first().copied(), is_across_wsl.then_some(ReadOnly::AcrossWsl))
        };
        HomeFolder { path: path.to_owned(), label: label.display().to_string(), app, read_only }
    }

    /// The homes to offer: `current`, those opened before, the default, any beside these two, those
    /// of other programs that run DSH, and those across WSL.
    pub fn known_homes(&self, current: Option<&Path>) -> Vec<HomeFolder> {
        let usual = [self.home_folder(None), self.user_home.join(".dsh")];
        let mut candidates: Vec<_> = current.map(Path::to_owned).into_iter().collect();
        candidates.extend(self.settings().unwrap_or_default().homes);
        candidates.extend(usual.clone());
        for home in current.into_iter().chain(usual.iter().map(PathBuf::as_path)) {
            let beside = home.parent().map(folders_in).unwrap_or_default();
            candidates.extend(beside.into_iter().filter(|folder| holds_sessions(folder)));
        }
        let mut app_homes = self.app_homes();
        let mut others = Vec::new();
        for (user, app_data) in self.users_across_wsl() {
            others.push(user.join(".dsh"));
            app_homes.extend(app_homes_of(&user, &app_data));
        }
        others.splice(..0, app_homes.iter().map(|(_, home)| home.clone()));
        candidates.extend(others.into_iter().filter(|home| sessions_of(home).is_dir()));
        let mut homes: Vec<PathBuf> = Vec::new();
        for home in candidates.iter().filter_map(|folder| Home::find(folder)) {
            if !homes.iter().any(|known| files::is_same(known, home.folder())) {
                homes.push(home.folder().to_owned());
            }
        }
        homes.iter().map(|home| self.describe_among(home, &app_homes)).collect()
    }

    fn app_homes(&self) -> Vec<(HomeApp, PathBuf)> {
        let mut homes = app_homes_of(&self.user_home, &self.machine.app_data());
        homes.extend(self.tui_sessions.clone().map(|folder| (HomeApp::Tui, folder)));
        homes
    }

    /// The directory of each, and the folder in which their apps keep data.
    fn users_across_wsl(&self) -> Vec<(PathBuf, PathBuf)> {
        let mut users = Vec::new();
        for root in (self.wsl_distributions)() {
            let linux = folders_in(&root.join("home")).into_iter().chain([root.join("root")]);
            users.extend(linux.map(|user| (user.clone(), user.join(".config"))));
        }
        for drive in self.mounts.windows_folders() {
            let windows = folders_in(&drive.join("Users")).into_iter();
            users.extend(windows.map(|user| (user.clone(), user.join("AppData").join("Roaming"))));
        }
        users
    }
}

/// Where programs that bring their own DSH would keep a home. They need not exist.
fn app_homes_of(user: &Path, app_data: &Path) -> Vec<(HomeApp, PathBuf)> {
    let mut homes = Vec::new();
    for product in ["DSH Desktop", "DSH Desktop Beta"] {
        let state = app_data.join(product).join("data-directory").join("state.json");
        homes.extend(active_home(&state).map(|home| (HomeApp::AnywhereLabs, home)));
    }
    let cherry = app_data.join("CherryStudio").join(PathBuf::from_iter(CHERRY_HOME));
    homes.extend([
        (HomeApp::Dataelement, app_data.join("dsh-desktop").join("harness")),
        (HomeApp::CherryStudio, cherry),
        (HomeApp::Tui, user.join(".dsh-cc")),
        (HomeApp::Tui, user.join(".dsh-tui")),
    ]);
    homes
}

/// The home that the user has chosen in anywhere-labs' DSH Desktop.
fn active_home(state: &Path) -> Option<PathBuf> {
    let text = std::fs::read_to_string(state).ok()?;
    let state: serde_json::Value =
        serde_json::from_str(text.trim_start_matches('\u{feff}')).ok()?;
    state["activeHome"].as_str().map(PathBuf::from).filter(|home| home.is_absolute())
}

/// `path` may be of any OS.
fn is_in_cherry_studio(path: &str) -> bool {
    let parts: Vec<_> = path.split(['/', '\\']).filter(|part| !part.is_empty()).collect();
    parts.windows(CHERRY_HOME.len()).any(|parts| {
        parts.iter().zip(CHERRY_HOME).all(|(part, name)| part.eq_ignore_ascii_case(name))
    })
}

/// `folder` is a home, or a sessions folder.
fn sessions_of(folder: &Path) -> PathBuf {
    Home::find(folder).map_or_else(|| folder.join("sessions"), |home| home.sessions().to_owned())
}

fn folders_in(parent: &Path) -> Vec<PathBuf> {
    files::names_in(parent).unwrap_or_default().iter().map(|name| parent.join(name)).collect()
}

/// Other tools have a `sessions` folder too, but only DSH names projects like this.
fn holds_sessions(folder: &Path) -> bool {
    let projects = files::names_in(&folder.join("sessions")).unwrap_or_default();
    projects.iter().any(|name| names::is_project_key(name))
}

/// The real path of `path`, as DSH names a workspace. None unless it is a folder on this machine.
pub fn real_folder(path: &str) -> Option<String> {
    let real = dunce::canonicalize(path)
        .ok()
        .filter(|real| names::is_full_path_here(path) && real.is_dir())?;
    real.to_str().map(|real| names::plain(real).into_owned())
}

impl HomeFolder {
    pub fn check_writable(&self) -> Result<()> {
        match self.read_only {
            Some(reason) => {
                Err(Error::ReadOnlyHome { path: self.path.display().to_string(), reason })
            }
            None => Ok(()),
        }
    }

    /// Refuses a path among the files that DSH or Drydock manage, and any in a read-only home.
    pub fn check_outside(&self, home: &Home, path: &Path) -> Result<()> {
        let resolve = |path: &Path| dunce::canonicalize(path).unwrap_or_else(|_| path.to_owned());
        if resolve(path).starts_with(resolve(home.root())) {
            self.check_writable()?;
        }
        let attachments = home.root().join("attachments");
        let managed = [home.sessions(), &home.storages(), &attachments, &home.own_folder()];
        if managed.into_iter().any(|folder| resolve(path).starts_with(resolve(folder))) {
            return Err(Error::InsideHome { path: path.display().to_string() });
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use importers::Os;
    use serde_json::json;

    use super::*;

    fn make(root: &Path, folders: &[&str]) {
        folders.iter().for_each(|folder| fs::create_dir_all(root.join(folder)).unwrap());
    }

    fn found(env: &Environment) -> Vec<(PathBuf, Option<HomeApp>, Option<ReadOnly>)> {
        env.known_homes(None).into_iter().map(|it| (it.path, it.app, it.read_only)).collect()
    }

    #[test]
    fn known_homes_are_the_remembered_the_default_and_their_neighbours() {
        let scratch = tempfile::tempdir().unwrap();
        let env = Environment::under(scratch.path());
        let folders = [
            ".dsh/sessions",
            ".dsh-work/sessions/--a--",
            ".codex/sessions/2026",
            "far/away/sessions",
        ];
        make(scratch.path(), &folders);
        env.remember_home(&scratch.path().join("unplugged")).unwrap();
        env.remember_home(&scratch.path().join("far/away")).unwrap();
        let labels: Vec<_> =
            env.known_homes(None).into_iter().map(|home| PathBuf::from(home.label)).collect();
        assert_eq!(labels, ["~/far/away", "~/.dsh", "~/.dsh-work"].map(PathBuf::from));
    }

    #[test]
    fn the_homes_of_other_programs_are_found_on_each_system() {
        for (os, app_data) in [
            (Os::Windows, "AppData/Roaming"),
            (Os::Mac, "Library/Application Support"),
            (Os::Linux, ".config"),
        ] {
            let scratch = tempfile::tempdir().unwrap();
            let (user, data) = (scratch.path(), scratch.path().join(app_data));
            let mut env = Environment::under(user);
            (env.machine.os, env.tui_sessions) = (os, Some(user.join("tui/logs")));
            make(user, &["far/chosen/sessions", ".dsh-cc/sessions", "tui/logs/--a--", ".dsh-tui"]);
            make(
                &data,
                &["dsh-desktop/harness/sessions", "CherryStudio/Data/Agents/.dsh/sessions"],
            );
            for (product, state) in [
                ("DSH Desktop", "{broken".to_owned()),
                ("DSH Desktop Beta", json!({"activeHome": user.join("far/chosen")}).to_string()),
            ] {
                let file = data.join(product).join("data-directory/state.json");
                files::replace(&file, state.as_bytes()).unwrap();
            }
            let cherry = data.join("CherryStudio/Data/Agents/.dsh");
            assert_eq!(
                found(&env),
                [
                    (user.join("far/chosen"), Some(HomeApp::AnywhereLabs), None),
                    (data.join("dsh-desktop/harness"), Some(HomeApp::Dataelement), None),
                    (cherry, Some(HomeApp::CherryStudio), Some(ReadOnly::CherryStudio)),
                    (user.join(".dsh-cc"), Some(HomeApp::Tui), None),
                    (user.join("tui/logs"), Some(HomeApp::Tui), None),
                ],
                "{os:?}"
            );
        }
    }

    #[test]
    fn inside_wsl_the_homes_of_windows_are_found_and_only_read() {
        let scratch = tempfile::tempdir().unwrap();
        let drive = files::resolve(&scratch.path().join("c"));
        let shell = "Users/张三/AppData/Roaming/dsh-desktop/harness";
        make(&drive, &["Users/张三/.dsh/sessions", "Users/Public", &format!("{shell}/sessions")]);
        let folder = drive.to_str().unwrap().replace('\\', r"\134").replace(' ', r"\040");
        let env = Environment {
            mounts: wsl::Mounts::parse(&format!("C: {folder} drvfs rw 0 0")),
            ..Environment::under(&scratch.path().join("user"))
        };
        assert_eq!(
            found(&env),
            [
                (drive.join(shell), Some(HomeApp::Dataelement), Some(ReadOnly::AcrossWsl)),
                (drive.join("Users/张三/.dsh"), None, Some(ReadOnly::AcrossWsl)),
            ]
        );
    }

    #[test]
    fn cherry_studios_home_is_known_wherever_its_data_folder_is() {
        for path in [
            r"C:\Users\张三\AppData\Roaming\CherryStudio\Data\Agents\.dsh",
            r"\\?\D:\cherry\DATA\agents\.dsh\sessions",
            "/Users/ann/Library/Application Support/CherryStudio/Data/Agents/.dsh/",
        ] {
            assert!(is_in_cherry_studio(path), "{path}");
        }
        for path in [r"C:\Users\ann\.dsh", "/Data/Agents/.dsh-work", "/MyData/Agents/.dsh"] {
            assert!(!is_in_cherry_studio(path), "{path}");
        }
    }
}
