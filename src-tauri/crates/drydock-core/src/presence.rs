//! The DSH that is using a home, and so the way in which the home can be changed.

use std::collections::HashSet;

use dsh_home::link::{Busy, Link};
use dsh_home::lock::Holders;
use dsh_home::running::{self, Dsh};
use dsh_home::{Home, Location};

use crate::Environment;
use crate::api::{Activity, DshStatus, Error, LinkLimit, Result};
use crate::catalogue::{Contents, Entry};

/// The signs of a DSH on a home.
pub struct Presence {
    pub processes: Vec<Dsh>,
    pub held: HashSet<Location>,
    pub links: Vec<Link>,
    /// What `held` was told from.
    holders: Holders,
}

impl PartialEq for Presence {
    fn eq(&self, other: &Self) -> bool {
        (&self.processes, &self.held, &self.links) == (&other.processes, &other.held, &other.links)
    }
}

fn held_among(contents: &Contents, holders: &Holders) -> HashSet<Location> {
    if !holders.may_hold_any() {
        return HashSet::new();
    }
    let held = contents.entries.iter().filter(|entry| holders.holds(&entry.path));
    held.map(|entry| entry.location.clone()).collect()
}

/// How the registry can be changed.
pub enum Door<'a> {
    /// No DSH uses the home.
    Files,
    Link(&'a Link),
    Shut,
}

impl Presence {
    pub fn now(home: &Home, env: &Environment, contents: &Contents) -> Self {
        let holders = Holders::now();
        Self::with(held_among(contents, &holders), holders, home, env)
    }

    /// As [`Self::now`] with the same `contents`, but it goes through them only if a lock may have
    /// been taken or let go.
    pub fn again(&self, home: &Home, env: &Environment, contents: &Contents) -> Self {
        let holders = Holders::now();
        let held = match holders.may_differ_from(&self.holders) {
            true => held_among(contents, &holders),
            false => self.held.clone(),
        };
        Self::with(held, holders, home, env)
    }

    fn with(held: HashSet<Location>, holders: Holders, home: &Home, env: &Environment) -> Self {
        Self { processes: running::find(home, &env.user_home), held, links: home.links(), holders }
    }

    pub fn status(&self) -> DshStatus {
        let is_seen = !self.held.is_empty() || !self.links.is_empty();
        if is_seen || self.processes.iter().any(|dsh| dsh.is_certain) {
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

    pub fn door(&self) -> Door<'_> {
        match self.hosts().next() {
            Some(link) if self.limit().is_none() => Door::Link(link),
            _ if self.is_running() => Door::Shut,
            _ => Door::Files,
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

    /// Whether its lock is held by a DSH that cannot be asked to let go.
    pub fn bars(&self, entry: &Entry) -> bool {
        self.held.contains(&entry.location) && self.activity(&entry.id()).is_none()
    }

    /// Has DSH let go of those of `ids` that it has loaded, if the link can.
    pub fn release(&self, ids: &[&str]) -> Result<()> {
        let Door::Link(link) = self.door() else { return Ok(()) };
        let loaded: Vec<_> = ids.iter().copied().filter(|id| self.activity(id).is_some()).collect();
        match link.release(&loaded) {
            Ok(Some(Busy { id, work })) => Err(Error::SessionBusy { id, activity: work.into() }),
            // DSH may have quit just now. Taking the locks tells whether it has let go.
            Ok(None) | Err(_) => Ok(()),
        }
    }
}
