//! Tells what a newer DSH may have written from what is damaged.
//!
//! A linked DSH is asked, and its word counts. Without one, the signs in the home decide.

use std::collections::{BTreeSet, HashMap};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use drydock_base::api::{Error, Result};
use dsh_home::link::{Link, Verdict};
use dsh_home::newer::is_newer_release;
use dsh_home::{Location, LogFile};
use dsh_log::newer::{Traces, Unknown};
use dsh_log::{Code, FORMAT, Grade, Kind};
use parking_lot::Mutex;

use crate::{HomeView, SessionEntry};

/// What the linked DSH has said of each log, kept for as long as neither changes.
#[derive(Default)]
pub struct VerdictCache {
    link: Option<Link>,
    by_location: HashMap<Location, (LogFile, Option<Verdict>)>,
}

/// What one snapshot has learned of a newer DSH.
pub struct NewerDsh {
    verdicts: Arc<Mutex<VerdictCache>>,
    has_signs: OnceLock<bool>,
    /// A DSH that has failed to answer is not waited for again.
    is_silent: AtomicBool,
}

impl NewerDsh {
    pub fn new(verdicts: Arc<Mutex<VerdictCache>>) -> Self {
        Self { verdicts, has_signs: OnceLock::new(), is_silent: AtomicBool::new(false) }
    }
}

impl SessionEntry {
    pub fn is_sign_of_newer_dsh(&self) -> bool {
        self.summary.traces.has_newer_record || self.summary.format > FORMAT
    }
}

impl HomeView {
    /// Why `entry` counts as a newer DSH's, and so is never rewritten. None if it does not.
    pub fn newer_dsh_reason(&self, entry: &SessionEntry) -> Option<String> {
        if let Some(unknown) = self.unknown_of_newer_dsh(&entry.summary.traces) {
            return Some(format!("Drydock does not know {unknown}"));
        }
        let is_accepted = entry.summary.format == FORMAT
            && breaks_rules_for_opening(entry)
            && self.dsh_opens_whole(entry);
        is_accepted
            .then(|| "the running DSH opens it by rules that Drydock does not know".to_owned())
    }

    pub fn check_not_from_newer_dsh(&self, entry: &SessionEntry) -> Result<()> {
        match self.newer_dsh_reason(entry) {
            Some(_) => Err(Error::FromNewerDsh { id: entry.id() }),
            None => Ok(()),
        }
    }

    /// The first of a log's unknowns that a newer DSH may have written. The log may lie anywhere.
    pub fn unknown_of_newer_dsh<'a>(&self, traces: &'a Traces) -> Option<&'a Unknown> {
        let has_signs = || traces.has_newer_record || self.has_signs_of_newer_dsh();
        traces.unknown().find(|unknown| match (unknown, self.dsh_event_types()) {
            (Unknown::Type(name), Some(known)) if known.contains(name) => true,
            // A DSH that is older than the log's writer has no say in what that one knows.
            (Unknown::Type(_), Some(known)) if traces.needed_types.is_subset(known) => false,
            _ => !unknown.is_a_plugins() && has_signs(),
        })
    }

    pub fn has_signs_of_newer_dsh(&self) -> bool {
        *self.newer_dsh.has_signs.get_or_init(|| {
            let mut releases =
                self.presence.processes.iter().filter_map(|dsh| dsh.release.as_deref());
            releases.any(is_newer_release)
                || self.presence.links.iter().any(is_newer)
                || self.home.has_newer_files()
                || self.contents.entries.row_keys().any(|(_, row_key)| row_key.is_sign_of_newer_dsh)
        })
    }

    /// The linked DSH's word on `entry`. It is asked only where that may change the grade.
    pub fn dsh_verdict(&self, entry: &SessionEntry) -> Option<Verdict> {
        let link = self.link_to_ask()?;
        if let Some(name) = self.type_that_dsh_lacks(entry) {
            return Some(Verdict::Refuses {
                reason: format!("it does not know the event type {name}"),
            });
        }
        let verdicts = self.newer_dsh.verdicts.lock();
        if verdicts.link.as_ref().is_some_and(|asked| asked.is_same_as(link))
            && let Some((log, verdict)) = verdicts.by_location.get(&entry.location)
            && *log == entry.log
        {
            return verdict.clone();
        }
        drop(verdicts);
        let summary = &entry.summary;
        // A newer DSH may have written such records in every log, and surely reads its own.
        let is_in_doubt = if self.unknown_of_newer_dsh(&summary.traces).is_some() {
            !is_newer(link)
        } else {
            breaks_rules_for_opening(entry) || summary.traces.needs_newer_rules && !is_newer(link)
        };
        if is_in_doubt { self.ask_dsh(entry) } else { None }
    }

    /// Asks now, whatever Drydock finds, and keeps the answer for [`Self::dsh_verdict`].
    pub fn ask_dsh(&self, entry: &SessionEntry) -> Option<Verdict> {
        let (link, id) = (self.link_to_ask()?, entry.id());
        let is_what_dsh_reads = matches!(&self.copies(&id)[..], [only] if only.file == entry.file);
        // With the SQLite store, DSH imports each log that it reads.
        if !is_what_dsh_reads
            || self.home.sqlite_folder().is_dir()
            || self.newer_dsh.is_silent.load(Ordering::Relaxed)
        {
            return None;
        }
        let answer = link.verdict(&id);
        self.newer_dsh.is_silent.fetch_or(answer.is_err(), Ordering::Relaxed);
        let verdict = answer.ok().flatten();
        let mut verdicts = self.newer_dsh.verdicts.lock();
        if !verdicts.link.as_ref().is_some_and(|asked| asked.is_same_as(link)) {
            *verdicts = VerdictCache { link: Some(link.clone()), ..VerdictCache::default() };
        }
        verdicts.by_location.insert(entry.location.clone(), (entry.log, verdict.clone()));
        verdict
    }

    /// Whether the linked DSH opens `entry`, and drops none of its rows.
    pub fn dsh_opens_whole(&self, entry: &SessionEntry) -> bool {
        let Some(Verdict::Opens { events }) = self.dsh_verdict(entry) else { return false };
        let summary = &entry.summary;
        let has_unread_bytes =
            summary.has(Code::CorruptMiddleFrame) || summary.has(Code::UnparsableLine);
        events >= summary.events && summary.dropped_tail.is_none() && !has_unread_bytes
    }

    fn link_to_ask(&self) -> Option<&Link> {
        self.presence.hosts().next().or(self.presence.links.first())
    }

    fn dsh_event_types(&self) -> Option<&BTreeSet<String>> {
        self.link_to_ask()?.status.event_types.as_ref()
    }

    fn type_that_dsh_lacks<'a>(&self, entry: &'a SessionEntry) -> Option<&'a String> {
        let (known, traces) = (self.dsh_event_types()?, &entry.summary.traces);
        let unknown = traces.unknown().filter_map(|unknown| match unknown {
            Unknown::Type(name) => Some(name),
            Unknown::Value(_) => None,
        });
        let lacked = traces.needed_types.iter().chain(unknown).find(|name| !known.contains(*name));
        // The type may be only in rows that DSH drops.
        lacked.filter(|_| entry.summary.dropped_tail.is_none())
    }
}

fn breaks_rules_for_opening(entry: &SessionEntry) -> bool {
    entry.summary.findings.iter().any(|finding| finding.code.grade() == Grade::WillNotOpen)
}

fn is_newer(link: &Link) -> bool {
    let is_newer_type = |name: &String| match Kind::from(name.as_str()) {
        Kind::Other(name) => !Unknown::Type(name).is_a_plugins(),
        kind => kind.is_newer(),
    };
    link.status.release.as_deref().is_some_and(is_newer_release)
        || link.status.event_types.iter().flatten().any(is_newer_type)
}
