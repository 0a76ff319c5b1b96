//! Changes to the registry, stated so that they can be applied to whatever it holds by then.

use std::collections::HashSet;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Map;

use super::{Registry, RegistryWorkspace};
use crate::names;

/// Applying one twice is the same as applying it once.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "intent", rename_all = "kebab-case")]
pub enum Intent {
    /// Puts a session in the workspace at `path` and in no other, creating that if need be.
    Attach {
        session: String,
        path: String,
        title: Option<String>,
        slot: Slot,
    },
    Detach {
        session: String,
    },
    /// Also unpins, as DSH does.
    Archive {
        session: String,
    },
    Unarchive {
        session: String,
    },
    Pin {
        session: String,
        slot: Slot,
    },
    Unpin {
        session: String,
    },
    /// Makes a workspace at `path`, first in the list, unless there is one.
    AddWorkspace {
        path: String,
        title: String,
    },
    /// Keeps DSH from grouping and ordering all sessions anew, as it does at its first start.
    KeepGrouping,
    /// Removes the workspace at `path`, unless a session is in it.
    DropEmptyWorkspace {
        path: String,
    },
    /// Removes the workspace at `path`. Its sessions are then ungrouped.
    RemoveWorkspace {
        path: String,
    },
    RenameWorkspace {
        path: String,
        title: String,
    },
    /// `slot` is among the paths of the workspaces.
    OrderWorkspace {
        path: String,
        slot: Slot,
    },
}

impl Intent {
    pub fn attach(session: &str, path: &str) -> Self {
        Self::Attach {
            session: session.to_owned(),
            path: path.to_owned(),
            title: None,
            slot: Slot::First,
        }
    }

    /// All it takes for the registry to know nothing of a session.
    pub fn forget(session: &str) -> [Self; 3] {
        let session = || session.to_owned();
        [
            Self::Detach { session: session() },
            Self::Unpin { session: session() },
            Self::Unarchive { session: session() },
        ]
    }

    pub fn session(&self) -> Option<&str> {
        match self {
            Self::Attach { session, .. }
            | Self::Detach { session }
            | Self::Archive { session }
            | Self::Unarchive { session }
            | Self::Pin { session, .. }
            | Self::Unpin { session } => Some(session),
            Self::AddWorkspace { .. }
            | Self::KeepGrouping
            | Self::DropEmptyWorkspace { .. }
            | Self::RemoveWorkspace { .. }
            | Self::RenameWorkspace { .. }
            | Self::OrderWorkspace { .. } => None,
        }
    }

    /// Whether it must wait for one of `earlier`. Those about other sessions can be overtaken.
    pub fn follows_any(&self, earlier: &[Self]) -> bool {
        earlier.iter().any(|earlier| earlier.session() == self.session())
    }
}

/// A place in a list that may change before the place is needed.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Slot {
    First,
    /// Before the first of `followers` that is still there, else at `index`, else last.
    Before {
        followers: Vec<String>,
        index: Option<usize>,
    },
}

impl Slot {
    pub const LAST: Self = Self::Before { followers: Vec::new(), index: None };
    const FOLLOWERS: usize = 16;

    /// The place that `id` has in `list`.
    pub fn of(list: &[String], id: &str) -> Option<Self> {
        let index = list.iter().position(|member| member == id)?;
        let followers: Vec<_> = list[index + 1..].iter().take(Self::FOLLOWERS).cloned().collect();
        // If all that followed are known and gone, it belongs last.
        Some(Self::Before {
            index: (followers.len() == Self::FOLLOWERS).then_some(index),
            followers,
        })
    }

    fn insert(&self, list: &mut Vec<String>, id: &str) {
        let at = match self {
            Self::First => 0,
            Self::Before { followers, index } => {
                let follower = followers
                    .iter()
                    .find_map(|follower| list.iter().position(|member| member == follower));
                follower.or(*index).map_or(list.len(), |at| at.min(list.len()))
            }
        };
        list.insert(at, id.to_owned());
    }
}

impl Registry {
    /// The intents that would put `session` back as it is now.
    pub fn placement(&self, session: &str) -> Vec<Intent> {
        let archived = self.archived().iter().any(|id| id == session);
        let archive = archived.then(|| Intent::Archive { session: session.to_owned() });
        [self.attachment(session), self.pin(session), archive].into_iter().flatten().collect()
    }

    fn attachment(&self, session: &str) -> Option<Intent> {
        self.tables.workspaces.values().find_map(|workspace| {
            let slot = Slot::of(&workspace.session_ids, session)?;
            let (path, title) = (workspace.path.clone(), Some(workspace.title.clone()));
            Some(Intent::Attach { session: session.to_owned(), path, title, slot })
        })
    }

    fn pin(&self, session: &str) -> Option<Intent> {
        Slot::of(self.pinned(), session)
            .map(|slot| Intent::Pin { session: session.to_owned(), slot })
    }

    /// As [`Self::apply`] for each in turn. A session that no workspace lists is not looked for
    /// in all of them, which would take the square of a large import.
    pub fn apply_all(&mut self, intents: &[Intent], now: Timestamp) -> Vec<Vec<Intent>> {
        if intents.len() < 2 {
            return intents.iter().map(|intent| self.apply(intent, now)).collect();
        }
        let listed = self.tables.workspaces.values().flat_map(|workspace| &workspace.session_ids);
        let mut listed: HashSet<_> = listed.cloned().collect();
        let time = super::iso_time(now);
        let apply = |intent: &Intent| match intent {
            Intent::Attach { session, path, title, slot } if listed.insert(session.clone()) => {
                self.add_to_workspace(session, path, title.as_deref(), slot, &time)
            }
            _ => self.apply(intent, now),
        };
        intents.iter().map(apply).collect()
    }

    /// Returns the intents that reverse it, in order; none if it changed nothing.
    pub fn apply(&mut self, intent: &Intent, now: Timestamp) -> Vec<Intent> {
        let now = super::iso_time(now);
        let is_archived = |session: &String| self.archived().contains(session);
        match intent {
            Intent::Attach { session, path, title, slot } => {
                self.attach(session, path, title.as_deref(), slot, &now)
            }
            Intent::Detach { session } => self.detach(session, &now).into_iter().collect(),
            Intent::Archive { session } if !is_archived(session) => {
                self.global.archived_session_ids.push(session.clone());
                [Intent::Unarchive { session: session.clone() }]
                    .into_iter()
                    .chain(self.unpin(session))
                    .collect()
            }
            Intent::Unarchive { session } if is_archived(session) => {
                self.global.archived_session_ids.retain(|id| id != session);
                vec![Intent::Archive { session: session.clone() }]
            }
            Intent::Pin { session, slot }
                if !is_archived(session) && !self.pinned().contains(session) =>
            {
                slot.insert(&mut self.global.pinned_session_ids, session);
                vec![Intent::Unpin { session: session.clone() }]
            }
            Intent::Unpin { session } => self.unpin(session).into_iter().collect(),
            Intent::AddWorkspace { path, title } => {
                self.add_workspace(path, title, &now).into_iter().collect()
            }
            Intent::KeepGrouping => {
                let listed = &mut self.global.workspace_ids;
                let unlisted: Vec<_> =
                    self.tables.workspaces.keys().filter(|id| !listed.contains(id)).collect();
                listed.extend(unlisted.into_iter().cloned());
                self.global.initialized = true;
                Vec::new()
            }
            Intent::DropEmptyWorkspace { path } => {
                self.drop_empty(path);
                Vec::new()
            }
            Intent::RemoveWorkspace { path } => self.remove_workspace(path).unwrap_or_default(),
            Intent::RenameWorkspace { path, title } => {
                self.rename_workspace(path, title, now).into_iter().collect()
            }
            Intent::OrderWorkspace { path, slot } => {
                self.order_workspace(path, slot).into_iter().collect()
            }
            Intent::Archive { .. } | Intent::Unarchive { .. } | Intent::Pin { .. } => Vec::new(),
        }
    }

    fn attach(
        &mut self,
        session: &str,
        path: &str,
        title: Option<&str>,
        slot: &Slot,
        now: &str,
    ) -> Vec<Intent> {
        if self.workspace_at(path).is_some_and(|it| it.session_ids.iter().any(|id| id == session)) {
            return Vec::new();
        }
        let earlier = self.detach(session, now);
        let mut inverse = self.add_to_workspace(session, path, title, slot, now);
        if let Some(earlier) = earlier {
            inverse[0] = earlier;
        }
        inverse
    }

    /// For a session that is in none.
    fn add_to_workspace(
        &mut self,
        session: &str,
        path: &str,
        title: Option<&str>,
        slot: &Slot,
        now: &str,
    ) -> Vec<Intent> {
        let mut inverse = vec![Intent::Detach { session: session.to_owned() }];
        inverse.extend(self.add_workspace(path, title.unwrap_or(names::last_part(path)), now));
        if let Some(workspace) = self.tables.workspaces.values_mut().find(|it| it.path == path) {
            slot.insert(&mut workspace.session_ids, session);
            now.clone_into(&mut workspace.updated_at);
        }
        inverse
    }

    fn add_workspace(&mut self, path: &str, title: &str, now: &str) -> Option<Intent> {
        self.workspace_at(path).is_none().then(|| {
            let id = uuid::Uuid::new_v4().to_string();
            let workspace = RegistryWorkspace {
                path: path.to_owned(),
                title: title.to_owned(),
                session_ids: Vec::new(),
                created_at: now.to_owned(),
                updated_at: now.to_owned(),
                other: Map::new(),
            };
            self.global.workspace_ids.insert(0, id.clone());
            self.tables.workspaces.insert(id, workspace);
            Intent::DropEmptyWorkspace { path: path.to_owned() }
        })
    }

    pub fn slot_of_workspace(&self, path: &str) -> Option<Slot> {
        Slot::of(&self.workspace_paths(), path)
    }

    fn workspace_paths(&self) -> Vec<String> {
        self.workspaces().map(|workspace| workspace.path.clone()).collect()
    }

    fn remove_workspace(&mut self, path: &str) -> Option<Vec<Intent>> {
        let slot = self.slot_of_workspace(path).unwrap_or(Slot::First);
        let at = self.tables.workspaces.values().position(|workspace| workspace.path == path)?;
        let (id, RegistryWorkspace { path, title, session_ids, .. }) =
            self.tables.workspaces.shift_remove_index(at)?;
        self.global.workspace_ids.retain(|listed| *listed != id);
        let attach =
            |session| Intent::Attach { session, path: path.clone(), title: None, slot: Slot::LAST };
        let workspace = [
            Intent::AddWorkspace { path: path.clone(), title },
            Intent::OrderWorkspace { path: path.clone(), slot },
        ];
        Some(workspace.into_iter().chain(session_ids.into_iter().map(attach)).collect())
    }

    fn rename_workspace(&mut self, path: &str, title: &str, now: String) -> Option<Intent> {
        let mut workspaces = self.tables.workspaces.values_mut();
        let workspace = workspaces.find(|it| it.path == path && it.title != title)?;
        workspace.updated_at = now;
        let title = std::mem::replace(&mut workspace.title, title.to_owned());
        Some(Intent::RenameWorkspace { path: path.to_owned(), title })
    }

    fn order_workspace(&mut self, path: &str, slot: &Slot) -> Option<Intent> {
        let (before, old_slot) = (self.workspace_paths(), self.slot_of_workspace(path)?);
        let mut paths: Vec<_> = before.iter().filter(|other| *other != path).cloned().collect();
        slot.insert(&mut paths, path);
        let records = &self.tables.workspaces;
        let place = |id: &String| paths.iter().position(|path| *path == records[id].path);
        self.global.workspace_ids.sort_by_cached_key(place);
        (paths != before).then(|| Intent::OrderWorkspace { path: path.to_owned(), slot: old_slot })
    }

    fn detach(&mut self, session: &str, now: &str) -> Option<Intent> {
        let inverse = self.attachment(session)?;
        for workspace in self.tables.workspaces.values_mut() {
            if workspace.session_ids.extract_if(.., |id| id == session).count() > 0 {
                now.clone_into(&mut workspace.updated_at);
            }
        }
        Some(inverse)
    }

    fn unpin(&mut self, session: &str) -> Option<Intent> {
        let inverse = self.pin(session)?;
        self.global.pinned_session_ids.retain(|id| id != session);
        Some(inverse)
    }

    fn drop_empty(&mut self, path: &str) {
        let default = self.global.other.get("defaultWorkspaceId");
        let records = &mut self.tables.workspaces;
        records.retain(|id, record| {
            record.path != path
                || !record.session_ids.is_empty()
                || default.is_some_and(|default| default == id)
        });
        self.global.workspace_ids.retain(|id| records.contains_key(id));
    }
}

#[cfg(test)]
mod tests {
    use super::super::tests::{parse, sample};
    use super::*;

    /// What a user sees of a registry.
    fn view(registry: &Registry) -> String {
        let workspaces: Vec<_> = registry
            .workspaces()
            .map(|each| (&each.path, &each.title, &each.session_ids))
            .collect();
        format!("{workspaces:?} {:?} {:?}", registry.pinned(), registry.archived())
    }

    fn apply(registry: &mut Registry, intents: impl IntoIterator<Item = Intent>) -> Vec<Intent> {
        registry.apply_all(&Vec::from_iter(intents), Timestamp::UNIX_EPOCH).concat()
    }

    #[test]
    fn every_intent_keeps_the_registry_valid_and_is_reversed_by_its_inverse() {
        let session = |id: &str| id.to_owned();
        for intent in [
            Intent::attach("b", "/two"),
            Intent::attach("b", "/new"),
            Intent::attach("stranger", "/one"),
            Intent::Detach { session: session("c") },
            Intent::Archive { session: session("a") },
            Intent::Unarchive { session: session("e") },
            Intent::Pin { session: session("d"), slot: Slot::First },
            Intent::Unpin { session: session("b") },
        ] {
            let mut registry = parse(&sample()).unwrap();
            let before = view(&registry);
            let inverse = apply(&mut registry, [intent.clone()]);
            assert_ne!(view(&registry), before, "{intent:?}");
            assert_eq!(registry.check(), Ok(()), "{intent:?}");
            assert_eq!(apply(&mut registry, [intent.clone()]), [], "{intent:?}");
            apply(&mut registry, inverse);
            assert_eq!(view(&registry), before, "{intent:?}");
        }
    }

    #[test]
    fn sessions_removed_together_return_to_their_places_in_any_order() {
        for order in [["b", "c", "a"], ["a", "b", "c"], ["c", "a", "b"]] {
            let mut registry = parse(&sample()).unwrap();
            let (before, placements) = (view(&registry), order.map(|id| registry.placement(id)));
            apply(&mut registry, order.into_iter().flat_map(Intent::forget));
            apply(&mut registry, placements.into_iter().flatten());
            assert_eq!(view(&registry), before, "{order:?}");
        }
    }
}
