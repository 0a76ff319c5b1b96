//! The DSH that is using a home, and so the way in which the home can be changed.

use std::collections::HashSet;

use drydock_base::Environment;
use drydock_base::api::{Activity, DshStatus, Error, LinkLimit, Result};
use dsh_home::link::{Busy, Link};
use dsh_home::lock::{Holders, Spellings};
use dsh_home::running::Dsh;
use dsh_home::{Home, Location, running};

use crate::{HomeContents, SessionEntry};

/// The signs of a DSH on a home.
pub struct DshPresence {
    pub processes: Vec<Dsh>,
    pub held: HashSet<Location>,
    pub links: Vec<Link>,
    /// What `held` was told from.
    holders: Holders,
}

impl PartialEq for DshPresence {
    fn eq(&self, other: &Self) -> bool {
        (&self.processes, &self.held, &self.links) == (&other.processes, &other.held, &other.links)
    }
}

fn held_among(contents: &HomeContents, holders: &Holders) -> HashSet<Location> {
    if !holders.may_hold_any() {
        return HashSet::new();
    }
    let locations = contents.entries.iter().map(|entry| entry.location.clone());
    locations.filter(|location| holders.holds(location)).collect()
}

/// The DSH processes on a home, and their locks.
fn look_for_dsh(home: &Home, env: &Environment) -> (Vec<Dsh>, Holders) {
    let processes = running::find(home, &env.user_home);
    // One that starts meanwhile, or whose home cannot be read, is likely to spell it as usual.
    let usual = [env.home_folder(None), running::home_folder(None, &env.user_home)];
    let seen = processes.iter().filter_map(|dsh| dsh.sessions.clone());
    let spellings = Spellings::of(home, seen.chain(usual.map(|home| home.join("sessions"))));
    (processes, Holders::now(spellings))
}

/// How the registry can be changed.
pub enum RegistryAccess<'a> {
    /// No DSH uses the home.
    Direct,
    ViaLink(&'a Link),
    Blocked,
}

impl DshPresence {
    pub fn now(home: &Home, env: &Environment, contents: &HomeContents) -> Self {
        let (processes, holders) = look_for_dsh(home, env);
        Self { processes, held: held_among(contents, &holders), links: home.links(), holders }
    }

    /// As [`Self::now`] with the same `contents`, but unless the system shows that some lock has
    /// changed, it asks only about those that were held. DSH writes to a session that it opens.
    pub fn again(&self, home: &Home, env: &Environment, contents: &HomeContents) -> Self {
        let (processes, holders) = look_for_dsh(home, env);
        let held = if holders.differs_from(&self.holders) {
            held_among(contents, &holders)
        } else {
            self.held.iter().filter(|location| holders.holds(location)).cloned().collect()
        };
        Self { processes, held, links: home.links(), holders }
    }

    /// Under which the sessions' locks are looked for, and must be taken.
    pub fn spellings(&self) -> &Spellings {
        self.holders.spellings()
    }

    pub fn status(&self) -> DshStatus {
        let is_seen = !self.held.is_empty() || !self.links.is_empty();
        if is_seen || self.processes.iter().any(|dsh| dsh.sessions.is_some()) {
            DshStatus::Running
        } else if self.processes.is_empty() {
            DshStatus::Stopped
        } else {
            DshStatus::Unsure
        }
    }

    /// Doubt counts as running.
    pub fn is_running(&self) -> bool {
        self.status() != DshStatus::Stopped
    }

    pub fn registry_access(&self) -> RegistryAccess<'_> {
        match self.hosts().next() {
            Some(link) if self.limit().is_none() => RegistryAccess::ViaLink(link),
            _ if self.is_running() => RegistryAccess::Blocked,
            _ => RegistryAccess::Direct,
        }
    }

    /// The links of those that have a sidebar.
    pub fn hosts(&self) -> impl Iterator<Item = &Link> {
        self.links.iter().filter(|link| link.is_host())
    }

    /// Why changes wait although a link answers.
    pub fn limit(&self) -> Option<LinkLimit> {
        let missing = &self.hosts().next()?.status.missing;
        if self.hosts().count() > 1 || !self.processes.iter().all(|dsh| self.is_linked(dsh)) {
            return Some(LinkLimit::SharedHome);
        }
        (!missing.is_empty()).then(|| LinkLimit::MissingCalls { calls: missing.clone() })
    }

    /// A DSH's launcher and its workers look like DSH too.
    fn is_linked(&self, dsh: &Dsh) -> bool {
        self.links.iter().map(|link| &link.status).any(|linked| {
            [dsh.pid, dsh.parent].contains(&Some(linked.pid)) || dsh.pid == Some(linked.parent)
        })
    }

    /// None unless a DSH with the link has the session loaded.
    pub fn activity(&self, id: &str) -> Option<Activity> {
        let work = self.hosts().find_map(|link| link.status.sessions.get(id))?;
        Some(work.map_or(Activity::Idle, Activity::from))
    }

    /// Whether its lock is held by a DSH that cannot be asked to let go, or may be.
    pub fn bars(&self, entry: &SessionEntry) -> bool {
        let may_be_held = self.held.contains(&entry.location)
            || self.processes.iter().any(|dsh| dsh.has_hidden_locks);
        may_be_held && self.activity(&entry.id()).is_none()
    }

    /// Has DSH let go of those of `ids` that it has loaded, if the link can.
    pub fn release(&self, ids: &[&str]) -> Result<()> {
        let RegistryAccess::ViaLink(link) = self.registry_access() else { return Ok(()) };
        let loaded: Vec<_> = ids.iter().copied().filter(|id| self.activity(id).is_some()).collect();
        match link.release(&loaded) {
            Ok(Some(Busy { id, work })) => Err(Error::SessionBusy { id, activity: work.into() }),
            // DSH may have quit just now. Taking the locks tells whether it has let go.
            Ok(None) | Err(_) => Ok(()),
        }
    }
}
