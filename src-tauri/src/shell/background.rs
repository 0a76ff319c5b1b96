//! Drydock without its window: the tray, the schedule, and starting at login.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{OnceLock, mpsc};
use std::thread::{self, Thread};
use std::time::Duration;

use drydock_core::api::{Error, Failure, Inclusion, Job, ListQuery, ListRange, Result, Session};
use drydock_core::{Messages, Scheduler, VaultKind, catch_panic};
use parking_lot::Mutex;
use serde::Serialize;
use tauri::{AppHandle, Manager};
use ts_rs::TS;

use super::Shell;
use crate::events::AppEvent;
use crate::tray::{News, Tray};
use crate::{language, window};

/// How often the schedule is looked at, which is also how soon it catches up after sleep.
const ROUND: Duration = Duration::from_secs(30);
/// DSH appends many times a second. At login, this is also how long a panel has to appear.
const PAUSE: Duration = Duration::from_secs(3);
/// How long quitting waits for the last snapshots.
const LAST_SNAPSHOTS: Duration = Duration::from_secs(20);
const RECENT_SESSIONS: ListRange = ListRange::first(5);

#[derive(Default)]
pub struct Background {
    tray: OnceLock<Tray>,
    thread: OnceLock<Thread>,
    /// The sessions that the tray offers.
    recent: Mutex<Vec<Session>>,
    pub(super) backups_under_way: AtomicUsize,
    scheduler: Scheduler,
    /// The job of all snapshots that Drydock takes by itself.
    snapshots: Job,
    /// The last window is closing, and that is no request to quit.
    is_retiring: AtomicBool,
    /// Kept until a window asks, since a new one hears nothing before it has loaded.
    place: Mutex<Option<ShowRequest>>,
}

/// Something for the window to show.
#[derive(Clone, Serialize, TS)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum ShowRequest {
    Session {
        id: String,
    },
    /// Drydock was started with this session, of a home that may not be the open one.
    SessionOfHome {
        id: String,
        home: std::path::PathBuf,
    },
    Backups,
    FailedBackup {
        failure: Failure,
    },
    /// The user asked to quit while this many changes are queued.
    Quit {
        pending: usize,
    },
    /// Drydock was started with these.
    Files {
        paths: Vec<std::path::PathBuf>,
    },
    Menu {
        command: crate::menu::MenuCommand,
    },
    About {
        version: String,
        log: String,
    },
}

#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct TraySettings {
    pub has_tray: bool,
    pub close_to_tray: bool,
    pub start_at_login: bool,
}

impl Shell {
    /// On the main thread, once the shell is managed.
    pub fn start_background(app: &AppHandle) {
        let shell = app.state::<Self>();
        if let Some(tray) = Tray::add(app, shell.messages()) {
            shell.background.tray.get_or_init(|| tray);
        }
        for kind in [VaultKind::Folder, VaultKind::Server] {
            let app = app.clone();
            thread::spawn(move || {
                let shell = app.state::<Self>();
                loop {
                    thread::sleep(ROUND / 2);
                    Scheduler::take_due_snapshots(
                        &shell.env,
                        kind,
                        &*shell,
                        &shell.background.snapshots,
                    );
                }
            });
        }
        let app = app.clone();
        let rounds = thread::spawn(move || {
            loop {
                thread::sleep(PAUSE);
                app.state::<Self>().do_round();
                thread::park_timeout(ROUND - PAUSE);
            }
        });
        shell.background.thread.get_or_init(|| rounds.thread().clone());
    }

    /// Saves the last turns first. A snapshot that is cut off does no harm.
    pub(super) fn exit(&self) {
        self.background.snapshots.cancel();
        if let Some(window) = self.app.get_webview_window(window::LABEL) {
            let _ = window.hide();
        }
        let (env, (done, ended)) = (self.env.clone(), mpsc::channel());
        thread::spawn(move || {
            Scheduler::take_last_snapshots(&env, &Job::default());
            let _ = done.send(());
        });
        let _ = ended.recv_timeout(LAST_SNAPSHOTS);
        self.app.exit(0);
    }

    fn do_round(&self) {
        let _ = catch_panic(|| {
            self.keep_tray();
            Ok(())
        });
        self.background.scheduler.run_round(&self.env, self.drydock().ok().as_deref(), self);
    }

    fn keep_tray(&self) {
        if self.app.get_webview_window(window::LABEL).is_none() {
            // Without a tray, nothing would show that Drydock runs, or bring it back.
            if self.has_tray() { drop(self.startup()) } else { window::bring_up(&self.app) }
        }
        if self.background.tray.get().is_some()
            && let Ok(drydock) = self.drydock()
        {
            let query = ListQuery {
                archived: Some(Inclusion::Without),
                has_turns: true,
                ..ListQuery::default()
            };
            let recent = drydock.catalogue.sessions(&query, RECENT_SESSIONS, &Job::default());
            *self.background.recent.lock() = recent.unwrap_or_default();
        }
        self.update_tray();
    }

    /// Has the tray and the schedule looked at soon.
    pub fn wake(&self) {
        self.background.thread.get().inspect(|thread| thread.unpark());
    }

    pub(super) fn update_tray(&self) {
        let Some(tray) = self.background.tray.get() else { return };
        let news = News {
            status: self.drydock().and_then(|drydock| drydock.backups.status()).ok(),
            is_backing_up: self.background.backups_under_way.load(Ordering::Relaxed) > 0,
            recent: self.background.recent.lock().clone(),
        };
        tray.show(self.messages(), &news);
    }

    pub(super) fn messages(&self) -> &'static Messages {
        language::messages(self.env.settings().unwrap_or_default().language)
    }

    fn has_tray(&self) -> bool {
        self.background.tray.get().is_some_and(Tray::is_visible)
    }

    pub fn show(&self, place: ShowRequest) {
        *self.background.place.lock() = Some(place);
        window::bring_up(&self.app);
        AppEvent::PlaceWaiting.send(&self.app);
    }

    pub fn take_show_request(&self) -> Result<Option<ShowRequest>> {
        Ok(self.background.place.lock().take())
    }

    /// Destroys the window rather than hiding it, which frees its web view.
    pub fn close_window(&self) {
        let stays = self.env.settings().is_ok_and(|it| it.close_to_tray) && self.has_tray();
        if !stays {
            return self.quit_unless_pending();
        }
        // After a double click on its button, the second request finds no window.
        if let Some(window) = self.app.get_webview_window(window::LABEL) {
            self.background.is_retiring.store(true, Ordering::Relaxed);
            self.close_backup();
            let _ = window.destroy();
        }
    }

    pub fn has_just_closed_to_tray(&self) -> bool {
        self.background.is_retiring.swap(false, Ordering::Relaxed)
    }

    fn login_entry(&self) -> auto_launch::Result<auto_launch::AutoLaunch> {
        let home = self.was_given_a_home().then(|| self.first_home());
        crate::login::entry(&self.app, home.as_deref())
    }

    pub fn tray_settings(&self) -> Result<TraySettings> {
        Ok(TraySettings {
            has_tray: self.has_tray(),
            close_to_tray: self.env.settings()?.close_to_tray,
            start_at_login: self.login_entry().and_then(|it| it.is_enabled()).unwrap_or(false),
        })
    }

    pub fn set_tray_settings(
        &self,
        close_to_tray: bool,
        start_at_login: bool,
    ) -> Result<TraySettings> {
        self.env.change_settings(|settings| settings.close_to_tray = close_to_tray)?;
        let login = self.login_entry();
        match (self.tray_settings()?.start_at_login, start_at_login) {
            (false, true) => login.and_then(|it| it.enable()),
            (true, false) => login.and_then(|it| it.disable()),
            _ => Ok(()),
        }
        .map_err(|error| Error::Io {
            path: "The list of login items".to_owned(),
            detail: error.to_string(),
        })?;
        self.tray_settings()
    }
}
