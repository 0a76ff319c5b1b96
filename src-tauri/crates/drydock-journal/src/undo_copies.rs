//! The sessions' folders that changes have replaced. They are found in the undo folder itself, so
//! one whose record is damaged can still be read, restored and erased.

use std::collections::HashMap;
use std::path::PathBuf;

use drydock_base::api::{Action, Result};
use dsh_home::{Listing, Location, files};
use xxhash_rust::xxh3::xxh3_64;

use crate::step::Direction;
use crate::trash::manifest::FILES;
use crate::{HoldingArea, Journal, StepKind};

pub struct UndoCopy {
    pub session: String,
    pub holding: String,
    pub location: Location,
    pub folder: PathBuf,
    /// None if its record cannot be read.
    pub replaced_by: Option<Replacement>,
}

pub struct Replacement {
    pub operation: u64,
    pub action: Action,
    pub time: i64,
    /// The new sessions that it made from the copy.
    pub derived: Vec<String>,
}

impl Replacement {
    /// Whether what took the copy's place has the same messages, no more and no fewer.
    pub fn keeps_messages(&self) -> bool {
        use Action::*;
        matches!(self.action, Hide | Unhide | Rename | Move | Upgrade)
    }
}

impl Journal {
    /// Oldest first.
    pub fn undo_copies(&self) -> Result<Vec<UndoCopy>> {
        let mut recorded = HashMap::new();
        for record in self.records()? {
            let steps = record.steps.iter().filter(|step| step.area == StepKind::Session);
            for step in steps.filter(|step| step.direction == Direction::Out) {
                let (operation, action, time) = (record.id, record.action, record.time);
                let derived = step.derived.clone();
                let found =
                    (step.session.clone(), Replacement { operation, action, time, derived });
                recorded.insert((step.holding.clone(), step.location.clone()), found);
            }
        }
        let mut copies = Vec::new();
        for holding in files::names_in(&self.undo_root())? {
            let Ok(listing) = Listing::read(&self.undo_root().join(&holding)) else { continue };
            for location in listing.locations.into_iter().filter(|it| it.project() != FILES) {
                let key = (HoldingArea::Undo(holding.clone()), location.clone());
                let (session, replaced_by) = recorded.remove(&key).unzip();
                copies.push(UndoCopy {
                    session: session.unwrap_or_else(|| location.id()),
                    folder: self.held_path(&key.0, &location),
                    holding: holding.clone(),
                    location,
                    replaced_by,
                });
            }
        }
        // A folder's name has the time only to the second.
        copies.sort_by_key(|copy| copy.replaced_by.as_ref().map(|change| change.operation));
        Ok(copies)
    }
}

/// The id of the version that is held at `location` in the undo folder `name`.
pub fn id_of_undo_copy(name: &str, location: &Location) -> String {
    version_id("undo", &format!("{name}/{location}"))
}

/// `place` tells where in a store of this `kind` the version is.
pub fn version_id(kind: &str, place: &str) -> String {
    format!("{kind}-{:010x}", xxh3_64(place.as_bytes()) >> 24)
}
