//! Keeps a caller up to date with a home.
//!
//! Events from the OS are only hints of where to look. They get lost, watches die with their
//! folder, and a large home can exceed the watch limit, so the whole home is also compared now and
//! then, and all the time if it cannot be watched.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant, SystemTime};

use drydock_base::api::{Job, ListQuery, ListRange, Overview, Result, Update};
use drydock_catalogue::{DshPresence, HomeView, RefreshScope, RegistryAccess, RowVersions};
use dsh_home::Location;
use dsh_home::lock::Holders;
use notify::{EventKind, RecommendedWatcher, RecursiveMode, Watcher as _};

use crate::Drydock;

/// How long events are gathered, since DSH writes in bursts.
const GATHER: Duration = Duration::from_millis(120);
/// Nothing on disk says that DSH has started or quit.
const PRESENCE_INTERVAL: Duration = Duration::from_secs(2);
const SWEEP_INTERVAL: Duration = Duration::from_secs(20);
const POLL_INTERVAL: Duration = Duration::from_millis(600);
/// A larger home is swept and polled less often, so that this takes the same share of the time.
const USUAL_SESSIONS: usize = 2500;
/// If more rows than this change at once, the caller is told to fetch what it shows.
const MOST_ROWS: usize = 100;

/// Stops watching when dropped.
pub struct Watcher {
    signals: Sender<Signal>,
    job: Job,
}

impl Drop for Watcher {
    fn drop(&mut self) {
        self.job.cancel();
        let _ = self.signals.send(Signal::Stop);
    }
}

enum Signal {
    Event(notify::Result<notify::Event>),
    Stop,
}

/// Calls `listener`, on a thread of its own, whenever the overview changes. It also finishes
/// interrupted operations, and replays the queue once DSH has quit or the link answers.
pub fn watch(drydock: Arc<Drydock>, listener: impl Fn(Update) + Send + 'static) -> Watcher {
    let (signals, inbox) = mpsc::channel();
    let events = signals.clone();
    let source = notify::recommended_watcher(move |event: notify::Result<notify::Event>| {
        // Drydock's own reading must not wake it.
        if !event.as_ref().is_ok_and(|event| matches!(event.kind, EventKind::Access(_))) {
            let _ = events.send(Signal::Event(event));
        }
    });
    start(drydock, source.ok(), signals, inbox, listener)
}

fn start(
    drydock: Arc<Drydock>,
    source: Option<RecommendedWatcher>,
    signals: Sender<Signal>,
    inbox: Receiver<Signal>,
    listener: impl Fn(Update) + Send + 'static,
) -> Watcher {
    let job = Job::default();
    let mut watch = WatchLoop {
        drydock,
        source,
        watched: HashMap::new(),
        job: job.clone(),
        swept: Instant::now(),
        checked: Instant::now(),
        seen: None,
    };
    std::thread::spawn(move || {
        let mut next = Some(RefreshScope::Everything);
        while let Some(scope) = next {
            match watch.look(scope) {
                Ok(Some(update)) if !watch.job.is_cancelled() => listener(update),
                Ok(_) => {}
                Err(error) => tracing::warn!(code = error.code(), "the home could not be read"),
            }
            next = watch.wait(&inbox);
        }
    });
    Watcher { signals, job }
}

struct WatchLoop {
    drydock: Arc<Drydock>,
    /// None if the OS cannot watch this home, which is then polled.
    source: Option<RecommendedWatcher>,
    /// Each watched folder, and when it was created.
    watched: HashMap<PathBuf, Option<SystemTime>>,
    job: Job,
    swept: Instant,
    /// When DSH and the history were last looked at.
    checked: Instant,
    seen: Option<LastSeen>,
}

/// What the last look found.
struct LastSeen {
    view: Arc<HomeView>,
    overview: Overview,
    rows: RowVersions,
    /// Of the history and the trash.
    revision: u64,
    /// As last checked, if it has been since the snapshot.
    presence: Option<DshPresence>,
}

impl WatchLoop {
    /// Where to look next; none if it is time to stop.
    fn wait(&mut self, inbox: &Receiver<Signal>) -> Option<RefreshScope> {
        let sessions = self.seen.as_ref().map_or(0, |seen| seen.view.contents.entries.len());
        let stretch = sessions.div_ceil(USUAL_SESSIONS).max(1) as u32;
        let pause = if self.source.is_some() { PRESENCE_INTERVAL } else { POLL_INTERVAL * stretch };
        let mut deadline = Instant::now() + pause;
        let mut sweep = self.source.is_none() || self.swept.elapsed() > SWEEP_INTERVAL * stretch;
        let mut locations = BTreeSet::new();
        while let Some(left) = deadline.checked_duration_since(Instant::now()) {
            match inbox.recv_timeout(left) {
                Ok(Signal::Event(Ok(event))) => {
                    let paths = event.paths.iter().filter(|path| !self.is_store_data(path));
                    let located: Option<Vec<_>> = paths.map(|path| self.locate(path)).collect();
                    sweep |= event.need_rescan() || located.is_none();
                    locations.extend(located.into_iter().flatten());
                }
                // Such as the watch limit, met on a folder that DSH just made.
                Ok(Signal::Event(Err(_))) => (self.source, sweep) = (None, true),
                Ok(Signal::Stop) | Err(RecvTimeoutError::Disconnected) => return None,
                Err(RecvTimeoutError::Timeout) => break,
            }
            deadline = deadline.min(Instant::now() + GATHER);
        }
        Some(if sweep {
            RefreshScope::Everything
        } else {
            RefreshScope::Only(locations.into_iter().collect())
        })
    }

    /// Of DSH's SQLite store, only a marker tells of a change to the list.
    fn is_store_data(&self, path: &Path) -> bool {
        let name = path.strip_prefix(self.drydock.home.sqlite_folder());
        name.is_ok_and(|name| !dsh_home::sqlite_store::is_marker(&name.to_string_lossy()))
    }

    /// The session whose file `path` is.
    fn locate(&self, path: &Path) -> Option<Location> {
        let parts: Vec<_> = path.strip_prefix(self.drydock.home.sessions()).ok()?.iter().collect();
        let [project, segment, _, ..] = parts[..] else { return None };
        Location::new(project.to_str()?, segment.to_str()?)
    }

    fn look(&mut self, scope: RefreshScope) -> Result<Option<Update>> {
        if matches!(scope, RefreshScope::Everything) {
            self.renew_watches();
            self.swept = Instant::now();
        }
        if matches!(&scope, RefreshScope::Only(locations) if locations.is_empty()) && self.is_idle()
        {
            return Ok(None);
        }
        if let RefreshScope::Only(locations) = &scope
            && let Some(update) = self.follow(locations)
        {
            return Ok(unless_empty(update));
        }
        self.checked = Instant::now();
        let drydock = &self.drydock;
        let (mut view, mut rows) = drydock.catalogue.refresh_list(scope, &self.job)?;
        if self.should_replay(&view) {
            if let Err(error) = drydock.replay_queue(&self.job) {
                tracing::warn!(code = error.code(), "the queue could not be replayed");
            }
            (view, rows) = drydock.catalogue.refresh_list(RefreshScope::Everything, &self.job)?;
        }
        let (overview, revision) = (drydock.overview_of(&view), drydock.journal.revision());
        let update = match &self.seen {
            Some(seen) if (seen.revision, &seen.overview) == (revision, &overview) => {
                self.compare(&seen.rows, &rows)?
            }
            _ => Update::Everything,
        };
        self.seen = Some(LastSeen { view, overview, rows, revision, presence: None });
        Ok(unless_empty(update))
    }

    fn compare(&self, before: &RowVersions, now: &RowVersions) -> Result<Update> {
        let (mut ids, mut has_new_verdict) = (Vec::new(), false);
        for (id, version) in now {
            let Some(earlier) = before.get(id) else { return Ok(Update::Everything) };
            if earlier != version {
                ids.push(id.clone());
                has_new_verdict |= earlier.verdict != version.verdict;
            }
        }
        if before.len() != now.len() || ids.len() > MOST_ROWS {
            return Ok(Update::Everything);
        }
        let sessions =
            self.drydock.catalogue.sessions(&ListQuery::of_ids(ids), ListRange::ALL, &self.job)?;
        Ok(Update::Sessions { sessions, has_new_verdict })
    }

    /// What could not be made is tried again when DSH has changed, not at every look.
    fn should_replay(&self, view: &HomeView) -> bool {
        let Some(seen) = &self.seen else { return !view.pending.operations.is_empty() };
        let has_dsh_changed = *seen.view.presence != *view.presence;
        view.pending.operations.iter().any(|operation| match view.presence.registry_access() {
            RegistryAccess::Direct => has_dsh_changed || operation.conflict.is_none(),
            RegistryAccess::ViaLink(_) => {
                has_dsh_changed || !seen.view.pending.operations.contains(operation)
            }
            RegistryAccess::Blocked => false,
        })
    }

    /// Whether DSH and the history are as they were at the last look.
    fn is_idle(&mut self) -> bool {
        let Drydock { home, env, journal, .. } = &*self.drydock;
        self.seen.as_mut().is_some_and(|LastSeen { view, revision, presence, .. }| {
            let last = presence.as_ref().unwrap_or(&view.presence);
            let now = presence.insert(last.again(home, env, &view.contents));
            *revision == journal.revision() && *now == *view.presence
        })
    }

    /// The rows that changed, if all that happened is that these logs grew. It looks at no other.
    fn follow(&mut self, locations: &[Location]) -> Option<Update> {
        // A DSH that keeps writing leaves no quiet moment in which to check on it.
        if self.checked.elapsed() > PRESENCE_INTERVAL {
            self.checked = Instant::now();
            if !self.is_idle() {
                return None;
            }
        }
        let is_few = (1..=MOST_ROWS).contains(&locations.len());
        let LastSeen { view, rows, .. } = self.seen.as_mut().filter(|_| is_few)?;
        let holders = Holders::now(view.presence.spellings().clone());
        let follow = |location| {
            if holders.holds(location) != view.presence.held.contains(location) {
                return None;
            }
            self.drydock.catalogue.follow_row(view, location)
        };
        let (mut sessions, mut has_new_verdict) = (Vec::new(), false);
        for (session, version) in locations.iter().map(follow).collect::<Option<Vec<_>>>()? {
            let earlier = rows.insert(session.id.clone(), version);
            if earlier != Some(version) {
                has_new_verdict |= earlier.is_none_or(|it| it.verdict != version.verdict);
                sessions.push(session);
            }
        }
        Some(Update::Sessions { sessions, has_new_verdict })
    }

    /// Watches folders that are new, or have been replaced. Files are never watched themselves:
    /// DSH replaces `workspace.json` each time it writes it.
    fn renew_watches(&mut self) {
        let home = &self.drydock.home;
        for (folder, mode) in [
            (home.root().to_owned(), RecursiveMode::NonRecursive),
            (home.storages(), RecursiveMode::NonRecursive),
            (home.sessions().to_owned(), RecursiveMode::Recursive),
        ] {
            let (Some(source), Ok(metadata)) = (&mut self.source, folder.metadata()) else {
                self.watched.remove(&folder);
                continue;
            };
            let created = metadata.created().ok();
            if self.watched.insert(folder.clone(), created) != Some(created)
                && source.watch(&folder, mode).is_err()
            {
                self.source = None;
            }
        }
    }
}

fn unless_empty(update: Update) -> Option<Update> {
    match update {
        Update::Sessions { sessions, .. } if sessions.is_empty() => None,
        update => Some(update),
    }
}

#[cfg(test)]
mod tests {
    use drydock_testkit::Scratch;

    use super::*;
    use crate::Environment;

    /// Starts a watcher that gets no event from the OS, and returns once it has looked.
    fn deaf_watcher(scratch: &Scratch) -> (Watcher, Receiver<Update>) {
        let drydock =
            Drydock::open(Environment::under(&scratch.folder("own")), &scratch.home()).unwrap();
        let ((signals, inbox), (updates, seen)) = (mpsc::channel(), mpsc::channel());
        let source = notify::recommended_watcher(|_| {}).unwrap();
        let watcher = start(Arc::new(drydock), Some(source), signals, inbox, move |update| {
            _ = updates.send(update)
        });
        seen.recv().unwrap();
        (watcher, seen)
    }

    fn notices_a_removal_after(
        signal: notify::Result<notify::Event>,
    ) -> (Scratch, Watcher, Receiver<Update>) {
        let scratch = Scratch::generated();
        let (watcher, seen) = deaf_watcher(&scratch);
        std::fs::remove_file(scratch.log_path(scratch.id("image"))).unwrap();
        watcher.signals.send(Signal::Event(signal)).unwrap();
        assert!(matches!(seen.recv_timeout(SWEEP_INTERVAL / 2), Ok(Update::Everything)));
        (scratch, watcher, seen)
    }

    #[test]
    fn an_overflow_of_events_makes_it_compare_the_whole_home() {
        notices_a_removal_after(Ok(
            notify::Event::new(EventKind::Other).set_flag(notify::event::Flag::Rescan)
        ));
    }

    #[test]
    fn past_the_watch_limit_it_polls() {
        let (scratch, _watcher, seen) =
            notices_a_removal_after(Err(notify::Error::new(notify::ErrorKind::MaxFilesWatch)));
        std::fs::remove_file(scratch.log_path(scratch.id("file"))).unwrap();
        assert!(matches!(seen.recv_timeout(SWEEP_INTERVAL / 2), Ok(Update::Everything)));
    }
}
