//! Which home is open, and the user's settings.

use std::num::NonZeroU32;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use drydock_core::Drydock;
use drydock_core::api::{Error, Failure, HomeFolder, Language, Mode, Result, Settings, Theme};
use serde::{Deserialize, Serialize};
use tauri::Manager;
use ts_rs::TS;

use super::{OpenHome, Shell};
use crate::events::AppEvent;

/// What the UI needs before it draws anything.
#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Startup {
    pub home: Option<HomeFolder>,
    /// Why no home is open. None if this machine simply has no DSH.
    pub failure: Option<Failure>,
    pub settings: Settings,
    /// Why those are only the defaults.
    pub settings_failure: Option<Failure>,
    /// The operating system's, such as `zh-CN`.
    pub locale: Option<String>,
    /// The user's own directory, which is shown as `~`.
    pub user_home: PathBuf,
}

/// The settings for exports and the trash.
#[derive(Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct CleanupSettings {
    export_mode: Option<Mode>,
    trash_folder: Option<PathBuf>,
    trash_days: Option<NonZeroU32>,
    undo_days: Option<NonZeroU32>,
}

impl Shell {
    pub fn startup(&self) -> Result<Startup> {
        // Unreadable settings must not keep the window shut.
        let settings = self.env.settings();
        let settings_failure = settings.as_ref().err().cloned().map(Failure::from);
        let settings = settings.unwrap_or_default();
        if settings.theme != Theme::System {
            self.tint_frame(settings.theme);
        }
        let opened = self.open_folder().map_or_else(|| self.open(&self.first_home()), Ok);
        let (home, failure) = match opened {
            Ok(home) => (Some(home), None),
            Err(Error::NoHome { .. }) if !self.was_given_a_home() => (None, None),
            Err(error) => (None, Some(error.into())),
        };
        let user_home = self.env.user_home.clone();
        Ok(Startup {
            home,
            failure,
            settings,
            settings_failure,
            locale: sys_locale::get_locale(),
            user_home,
        })
    }

    pub fn known_homes(&self) -> Result<Vec<HomeFolder>> {
        let current = self.open_folder();
        let homes = self.env.known_homes(current.as_ref().map(|home| home.path.as_path()));
        self.grants.add(homes.iter().map(|home| &home.path));
        Ok(homes)
    }

    pub fn open_home(&self, folder: PathBuf) -> Result<HomeFolder> {
        self.grants.check(&folder)?;
        let home = self.open(&folder)?;
        // The home is open by now, and is of use even if it cannot be remembered.
        let _ = self.env.remember_home(&home.path);
        Ok(home)
    }

    /// The sample is not remembered, so that it never stands in for a real home at the next start.
    pub fn open_sample_home(&self) -> Result<HomeFolder> {
        self.open(&drydock_core::sample_home(&self.env)?)
    }

    pub fn set_appearance(&self, language: Language, theme: Theme) -> Result<Settings> {
        let settings = self.env.change_settings(|settings| {
            settings.language = language;
            settings.theme = theme;
        })?;
        self.tint_frame(theme);
        crate::menu::show(&self.app, language);
        self.wake();
        Ok(settings)
    }

    pub fn set_cleanup(&self, cleanup: CleanupSettings) -> Result<Settings> {
        if cleanup.trash_folder != self.env.settings()?.trash_folder {
            cleanup.trash_folder.iter().try_for_each(|folder| self.grants.check(folder))?;
            self.drydock()?.set_setting("trashFolder", serde_json::json!(cleanup.trash_folder))?;
        }
        self.env.change_settings(|settings| {
            settings.export_mode = cleanup.export_mode;
            (settings.trash_days, settings.undo_days) = (cleanup.trash_days, cleanup.undo_days);
        })
    }

    pub fn forget_home(&self, folder: PathBuf) -> Result<Settings> {
        self.env.change_settings(|settings| settings.homes.retain(|home| *home != folder))
    }

    pub(super) fn first_home(&self) -> PathBuf {
        if self.was_given_a_home() {
            return self.env.home_folder(self.asked_home.as_deref());
        }
        let remembered = self.env.settings().unwrap_or_default().homes;
        remembered.into_iter().find(|home| home.is_dir()).unwrap_or(self.env.home_folder(None))
    }

    pub(super) fn was_given_a_home(&self) -> bool {
        self.asked_home.is_some() || self.env.dsh_home.is_some()
    }

    fn open_folder(&self) -> Option<HomeFolder> {
        self.home.lock().as_ref().map(|home| home.drydock.folder())
    }

    fn open(&self, folder: &Path) -> Result<HomeFolder> {
        self.keep_open(Drydock::open(self.env.clone(), folder)?)
    }

    /// To restore into, where DSH's own folder is gone. It is made only once something is restored.
    pub fn open_empty_home(&self) -> Result<HomeFolder> {
        self.keep_open(Drydock::open_or_empty(self.env.clone(), &self.first_home())?)
    }

    fn keep_open(&self, drydock: Drydock) -> Result<HomeFolder> {
        // If the settings cannot be changed, the window says so by itself.
        let _ = drydock.backups.follow_move();
        let drydock = Arc::new(drydock);
        let folder = drydock.folder();
        let app = self.app.clone();
        let watcher = drydock_core::watch(drydock.clone(), move |update| {
            app.state::<Self>().wake();
            AppEvent::HomeChanged { update }.send(&app);
        });
        let home = OpenHome { drydock, _watcher: watcher };
        // Stopping a watcher can take a moment, so the old home is dropped outside the lock.
        let previous = self.home.lock().replace(home);
        drop(previous);
        self.wake();
        Ok(folder)
    }

    fn tint_frame(&self, theme: Theme) {
        self.app.set_theme(match theme {
            Theme::System => None,
            Theme::Light => Some(tauri::Theme::Light),
            Theme::Dark => Some(tauri::Theme::Dark),
        });
    }
}
