//! The user's settings.

use std::path::{Path, PathBuf};

use dsh_home::files::FileLock;
use dsh_home::{At, files};
use serde_json::{Value, json};

use crate::api::{BackupSettings, Result, Schedule, Settings};
use crate::{Environment, versioned};

const DEFAULT_BACKUP_FOLDER: &str = "Drydock Backups";
const MAX_REMEMBERED_HOMES: usize = 12;

impl Environment {
    fn settings_path(&self) -> PathBuf {
        self.config_dir.join("settings.json")
    }

    pub fn settings(&self) -> Result<Settings> {
        Ok(versioned::read(&self.settings_path())?.unwrap_or_default())
    }

    pub fn change_settings(&self, change: impl FnOnce(&mut Settings)) -> Result<Settings> {
        self.try_change_settings(|settings| {
            change(settings);
            Ok(())
        })
    }

    /// One at a time, also across processes. Keys that this release does not know stay, and a file
    /// that cannot be read is reported, never replaced.
    pub fn try_change_settings(
        &self,
        change: impl FnOnce(&mut Settings) -> Result<()>,
    ) -> Result<Settings> {
        let path = self.settings_path();
        let _lock = FileLock::wait(&path.with_extension("lock"))?;
        let mut settings = self.settings()?;
        let before = json!(settings);
        change(&mut settings)?;
        let mut file = json!(settings);
        keep_unknown(&versioned::read_json(&path)?.unwrap_or_default(), &before, &mut file);
        file.as_object_mut().map(|keys| keys.shift_remove("version"));
        versioned::write(&path, &SettingsFile(file))?;
        Ok(settings)
    }

    /// The homes that have a schedule.
    pub fn scheduled_homes(&self) -> Result<Vec<PathBuf>> {
        let backups = self.settings()?.backups.into_iter();
        let scheduled = backups.filter(|(_, it)| it.schedule != Schedule::Off);
        Ok(scheduled.map(|(home, _)| home.into()).collect())
    }
    pub fn backup_folder(&self, settings: &BackupSettings) -> PathBuf {
        files::resolve(
            &settings.folder.clone().unwrap_or(self.user_home.join(DEFAULT_BACKUP_FOLDER)),
        )
    }

    pub fn remember_home(&self, home: &Path) -> Result<()> {
        let home = std::path::absolute(home).at(home)?;
        let remember = |settings: &mut Settings| {
            settings.homes.retain(|known| *known != home);
            settings.homes.insert(0, home);
            settings.homes.truncate(MAX_REMEMBERED_HOMES);
        };
        self.change_settings(remember).map(drop)
    }
}

impl versioned::FileFormat for Settings {
    const VERSION: u32 = 1;
}

/// The settings, and the keys that this release does not know.
#[derive(serde::Serialize, serde::Deserialize)]
struct SettingsFile(Value);

impl versioned::FileFormat for SettingsFile {
    const VERSION: u32 = Settings::VERSION;
}

/// Adds to `new` the keys, at any depth, that `stored` has and that are not `understood`.
fn keep_unknown(stored: &Value, understood: &Value, new: &mut Value) {
    let (Some(stored), Some(new)) = (stored.as_object(), new.as_object_mut()) else { return };
    for (key, value) in stored {
        match (understood.get(key), new.get_mut(key)) {
            (None, None) => _ = new.insert(key.clone(), value.clone()),
            (Some(understood), Some(new)) => keep_unknown(value, understood, new),
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;
    use crate::api::Error;
    use crate::api::{Permission, Theme};

    #[test]
    fn settings_saved_by_an_editor_are_read_and_broken_ones_are_kept() {
        let scratch = tempfile::tempdir().unwrap();
        let env = Environment::under(scratch.path());
        fs::write(env.settings_path(), "\u{feff}{\r\n\"version\": 1, \"theme\": \"dark\"}\r\n")
            .unwrap();
        assert_eq!(env.settings().unwrap().theme, Theme::Dark);

        fs::write(env.settings_path(), "{oops").unwrap();
        assert!(matches!(env.remember_home(scratch.path()), Err(Error::BadRecord { .. })));
        assert_eq!(fs::read_to_string(env.settings_path()).unwrap(), "{oops");
    }

    #[test]
    fn keys_of_a_later_release_outlast_a_change() {
        let scratch = tempfile::tempdir().unwrap();
        let env = Environment::under(scratch.path());
        let backups = json!({"/kept": {"keep": 3, "vault": true}, "/dropped": {"vault": true}});
        let stored = json!({"version": 1, "fontSize": 14, "backups": backups});
        fs::write(env.settings_path(), stored.to_string()).unwrap();
        env.change_settings(|settings| _ = settings.backups.remove("/dropped")).unwrap();
        let file = versioned::read_json(&env.settings_path()).unwrap().unwrap();
        let backups = &file["backups"];
        assert_eq!(
            json!([file["fontSize"], backups["/kept"]["vault"], backups["/dropped"]]),
            json!([14, true, null])
        );
    }

    #[test]
    fn changes_at_the_same_moment_all_take_effect() {
        let scratch = tempfile::tempdir().unwrap();
        let env = &Environment::under(scratch.path());
        env.change_settings(|settings| settings.agents_may = vec![Permission::Change]).unwrap();
        std::thread::scope(|scope| {
            for home in 0..8 {
                scope.spawn(move || env.remember_home(home.to_string().as_ref()).unwrap());
            }
            env.change_settings(|settings| settings.agents_may.clear()).unwrap();
        });
        let settings = env.settings().unwrap();
        assert_eq!((settings.homes.len(), settings.agents_may), (8, Vec::new()));
    }
}
