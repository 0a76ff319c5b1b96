//! The settings by their keys, as the command shows and sets them.

use drydock_base::api::{BackupSettings, Error, Result, Settings};
use drydock_base::real_folder;
use serde_json::{Value, json};

use crate::Drydock;

const BACKUPS: &str = "backups";

impl Drydock {
    /// Every setting by its key, such as `theme` or `backups.keep`, with this home's backup settings
    /// in the place of all homes'.
    pub fn settings_by_key(&self) -> Result<serde_json::Map<String, Value>> {
        let mut all = std::mem::take(
            json!(self.env.settings()?).as_object_mut().unwrap_or(&mut Default::default()),
        );
        all.shift_remove(BACKUPS);
        let backups = json!(self.backups.settings()?);
        let backups = backups.as_object().into_iter().flatten();
        all.extend(backups.map(|(key, value)| (format!("{BACKUPS}.{key}"), value.clone())));
        Ok(all)
    }

    pub fn set_setting(&self, key: &str, value: Value) -> Result<Settings> {
        let bad = |detail: String| Error::BadSetting { key: key.to_owned(), detail };
        if !self.settings_by_key()?.contains_key(key) {
            return Err(bad("there is no such setting".to_owned()));
        }
        if let Some((BACKUPS, key)) = key.split_once('.') {
            self.backups.change_settings(|saved| {
                let mut backups = json!(saved);
                backups[key] = value;
                serde_json::from_value::<BackupSettings>(backups).map_err(|it| bad(it.to_string()))
            })?;
            return self.env.settings();
        }
        self.env.try_change_settings(|settings| {
            let mut all = json!(settings);
            all[key] = value;
            *settings = serde_json::from_value(all).map_err(|it| bad(it.to_string()))?;
            if let Some(folder) = settings.trash_folder.as_mut().filter(|_| key == "trashFolder") {
                let path = dsh_home::files::resolve(folder).display().to_string();
                *folder = real_folder(&path).ok_or(Error::NoFolder { path })?.into();
                self.folder.check_outside(&self.home, folder)?;
            }
            Ok(())
        })
    }
}
