//! Chooses the folder that a session is to have here.

use std::collections::HashMap;

use drydock_backup::sync::PeerSession;
use drydock_base::api::{Error, Mapping, Result};

use super::SyncContext;
use super::decisions::Winner;
use super::sources::CopyPlace;
use super::values::ComputersWithSession;

#[derive(Default)]
pub struct ChosenFolder {
    pub folder: String,
    /// It stands for another computer's folder, and may be yet to be made.
    pub is_placed: bool,
    pub found_mapping: Option<Mapping>,
    /// The user has chosen it to travel under another computer's name for it.
    pub is_chosen_only_there: bool,
    /// It has moved to this folder elsewhere, which has no place here yet.
    pub unplaced: Option<String>,
    /// It has moved elsewhere to a workspace that does not travel, and follows once that does.
    pub stays_behind: bool,
}

impl ChosenFolder {
    fn at(folder: String) -> Self {
        Self { folder, ..Self::default() }
    }
}

impl SyncContext<'_> {
    /// None if it is not to travel. `family` has those that are chosen for its family so far.
    pub fn choose_folder(
        &self,
        id: &str,
        winner: &Winner,
        holders: &ComputersWithSession,
        family: &HashMap<&str, String>,
    ) -> Result<Option<ChosenFolder>> {
        let present = |id: &str| Some(self.view.get(id)?.cwd()?.to_owned());
        let future = |id: &str| family.get(id).cloned().or_else(|| present(id));
        let own = present(id);
        if let Some(parent) = &winner.record.parent
            && let Some(folder) = future(parent)
        {
            let stays = own.filter(|_| present(parent).as_ref() == Some(&folder));
            return Ok(Some(ChosenFolder::at(stays.unwrap_or(folder))));
        }
        let mut there = holders.newest(|it| &it.folder).from;
        match (&own, &winner.source.place) {
            (None, CopyPlace::Peer(session)) if there.is_empty() => there.push(*session),
            (None, CopyPlace::Here(entry)) if there.is_empty() => {
                let folder = entry.cwd().ok_or(Error::SessionDamaged { id: id.to_owned() })?;
                return Ok(Some(ChosenFolder::at(folder.to_owned())));
            }
            _ => {}
        }
        let Some(first) = there.first() else { return Ok(own.map(ChosenFolder::at)) };
        let theirs = first.row.facts.cwd.clone().unwrap_or_default();
        let is_chosen_there = self.settings.is_chosen(first.workspace.unwrap_or(&theirs));
        let found = there.iter().find_map(|session| self.place_of(session, own.as_deref()));
        let is_chosen_here = found.as_ref().is_some_and(|it| self.settings.is_chosen(&it.folder));
        let origin = winner.record.copy_of.as_ref().and_then(|it| future(&it.session));
        Ok(match (found, own, origin) {
            (_, None, None) if !is_chosen_here && !is_chosen_there => None,
            // There it would get no more turns.
            (_, Some(own), _) if !is_chosen_here && !is_chosen_there => {
                Some(ChosenFolder { stays_behind: true, ..ChosenFolder::at(own) })
            }
            (Some(found), ..) => Some(ChosenFolder {
                is_chosen_only_there: is_chosen_there && !is_chosen_here,
                ..found
            }),
            (None, Some(own), _) => {
                Some(ChosenFolder { unplaced: Some(theirs), ..ChosenFolder::at(own) })
            }
            (None, None, Some(origin)) => Some(ChosenFolder::at(origin)),
            (None, None, None) => return Err(Error::NoPlaceHere { path: theirs }),
        })
    }

    fn place_of(&self, session: &PeerSession, own: Option<&str>) -> Option<ChosenFolder> {
        let from = session.row.facts.cwd.clone()?;
        let place = self.places.find(session.peer, &from)?;
        // A session that works here is not moved to a folder that would be empty.
        if own.is_some() && self.view.resolve_folder(&place.folder).is_none() {
            return None;
        }
        let to = place.folder.clone().into();
        // The header here may name the same folder through a link.
        let same = own.filter(|own| self.view.resolve_folder(own).as_ref() == Some(&place.folder));
        Some(ChosenFolder {
            is_placed: true,
            found_mapping: place.must_be_remembered.then_some(Mapping { from, to }),
            ..ChosenFolder::at(same.map_or(place.folder, str::to_owned))
        })
    }
}
