//! The one way to update DSH's registry. It writes `workspace.json` when no DSH uses the home, goes
//! through the link when one answers, and otherwise leaves the intents in their record for later.

use drydock_base::api::{Error, Notice, Result};
use drydock_catalogue::{DshPresence, HomeView, RegistryAccess};
use dsh_home::link::Link;
use dsh_home::registry::{Intent, Registry};

use super::Runner;
use crate::HomeLock;
use crate::record::Record;

/// How a record's intents are to be made.
pub enum RegistryUpdate {
    NotNow,
    /// The registry with them made, yet to be written.
    File(Box<Registry>),
    Link(Box<Link>),
}

impl Runner<'_> {
    /// Works out what the intents of `record` change, and notes in it what reverses that. The
    /// record is to be saved before [`Self::update_registry`], so that a crash loses neither.
    pub(super) fn prepare_registry_update(
        &self,
        presence: &DshPresence,
        record: &mut Record,
    ) -> Result<RegistryUpdate> {
        record.conflict = None;
        if record.intents.is_empty() {
            return Ok(RegistryUpdate::NotNow);
        }
        let mut registry = match self.home.read_registry().map_err(Error::from) {
            Ok(registry) => registry,
            Err(error @ Error::BrokenRegistry { .. }) => {
                record.conflict = Some(error.into());
                return Ok(RegistryUpdate::NotNow);
            }
            Err(error) => return Err(error),
        };
        let ahead = self.intents_ahead_of(record);
        for intent in &ahead {
            registry.apply(intent, self.env.now());
        }
        let before = registry.clone();
        let inverses = registry.apply_all(&record.intents, self.env.now());
        if registry == before {
            record.intents.clear();
            return Ok(RegistryUpdate::NotNow);
        }
        let update = match presence.registry_access() {
            RegistryAccess::Direct if ahead.is_empty() => RegistryUpdate::File(registry.into()),
            RegistryAccess::ViaLink(link)
                if !record.intents.iter().any(|own| own.follows_any(&ahead)) =>
            {
                // The link cannot tell which workspace is DSH's default, and so must stay.
                record.intents.retain(|intent| {
                    !matches!(intent, Intent::DropEmptyWorkspace { path } if registry.workspace_at(path).is_some())
                });
                RegistryUpdate::Link(link.clone().into())
            }
            _ => return Ok(RegistryUpdate::NotNow),
        };
        // An earlier attempt may have noted some of them.
        let mut inverse: Vec<_> = inverses.into_iter().rev().flatten().collect();
        inverse.retain(|intent| !record.inverse.contains(intent));
        record.inverse.splice(..0, inverse);
        Ok(update)
    }

    fn intents_ahead_of(&self, record: &Record) -> Vec<Intent> {
        let is_cancelled =
            |other: &Record| record.undoes.is_some_and(|(undone, _)| undone == other.id);
        let (queue, _) = self.journal.queue();
        let ahead = queue.iter().filter(|other| other.id < record.id && !is_cancelled(other));
        ahead.flat_map(Record::waiting_intents).cloned().collect()
    }

    /// Changes the registry, and clears the intents that are now safely made.
    pub(super) fn update_registry(
        &self,
        _: &HomeLock,
        view: &HomeView,
        record: &mut Record,
        update: RegistryUpdate,
    ) -> Result<()> {
        match update {
            RegistryUpdate::File(registry) if !self.presence(view).is_running() => {
                if let Err(error) = self.home.write_registry(&registry) {
                    // If only its last sync failed, it stands, and the steps must too.
                    let stands = self.home.read_registry().is_ok_and(|now| now == *registry);
                    return if stands { Ok(()) } else { Err(error.into()) };
                }
                // A DSH that started just now may have read the old file, and would write that back.
                if !self.presence(view).is_running() {
                    record.intents.clear();
                }
            }
            // If DSH quit half-way, they all wait: making one twice changes nothing.
            RegistryUpdate::Link(link) => {
                if let Ok(refused) = link.amend(&record.intents) {
                    record.intents = refused;
                }
            }
            RegistryUpdate::File(_) | RegistryUpdate::NotNow => {}
        }
        Ok(())
    }

    /// Tells a linked DSH that the files of `sessions` have changed. Says so if that failed.
    pub(super) fn announce(&self, view: &HomeView, sessions: &[&str]) -> Option<Notice> {
        let RegistryAccess::ViaLink(link) = view.presence.registry_access() else { return None };
        link.refresh(sessions).err().map(|error| Notice::SidebarStale { detail: error.to_string() })
    }

    /// Looks again, now.
    pub(super) fn presence(&self, view: &HomeView) -> DshPresence {
        DshPresence::now(self.home, self.env, &view.contents)
    }
}
