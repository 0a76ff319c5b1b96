//! Where things are in a home.

use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use dsh_log::Header;
use serde::{Deserialize, Serialize};

use crate::{files, names};

/// A DSH home, or a sessions folder that stands alone.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Home {
    root: PathBuf,
    sessions: PathBuf,
}

impl Home {
    /// Takes a home or a sessions folder. Links are left unresolved, as DSH leaves them: its locks
    /// on Windows are named after the path.
    pub fn find(folder: &Path) -> Option<Self> {
        let folder = std::path::absolute(folder).ok()?.components().collect::<PathBuf>();
        let folder = if folder.components().any(|part| part == Component::ParentDir) {
            dunce::canonicalize(folder).ok()?
        } else {
            folder
        };
        let names = files::names_in(&folder).ok().filter(|_| folder.is_dir())?;
        let is_sessions_folder = names.iter().any(|name| names::is_project_key(name));
        match (folder.parent(), folder.file_name()) {
            _ if names.iter().any(|name| name == "sessions") => Some(Self::at(folder)),
            (Some(parent), Some(name)) if name == "sessions" => Some(Self::at(parent.to_owned())),
            // Nothing but projects may lie in a sessions folder, so all else goes beside it.
            (Some(_), Some(_)) if is_sessions_folder => {
                Some(Self { root: folder.with_added_extension("drydock"), sessions: folder })
            }
            // A DSH that has had no conversation yet, or a folder meant for one.
            _ if names.is_empty()
                || names.iter().any(|name| {
                    matches!(
                        name.as_str(),
                        "profiles" | "storages" | "drydock" | "cordis.patch.yml"
                    )
                }) =>
            {
                Some(Self::at(folder))
            }
            _ => None,
        }
    }

    pub fn at(root: PathBuf) -> Self {
        Self { sessions: root.join("sessions"), root }
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn sessions(&self) -> &Path {
        &self.sessions
    }

    /// Whether it is a sessions folder whose home is unknown.
    pub fn stands_alone(&self) -> bool {
        !self.sessions.starts_with(&self.root)
    }

    /// The folder that the user knows it by.
    pub fn folder(&self) -> &Path {
        if self.stands_alone() { &self.sessions } else { &self.root }
    }

    /// Where Drydock keeps what belongs to this home.
    pub fn own_folder(&self) -> PathBuf {
        self.root.join("drydock")
    }

    pub fn storages(&self) -> PathBuf {
        self.root.join("storages")
    }

    pub fn session_folder(&self, location: &Location) -> PathBuf {
        location.under(&self.sessions)
    }
}

/// A session's folder, relative to a sessions root. It cannot name anything outside that root.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Location {
    project: Arc<str>,
    segment: Arc<str>,
}

impl Location {
    pub fn new(project: &str, segment: &str) -> Option<Self> {
        Self::in_project(project.into(), segment)
    }

    /// The sessions of a project can share its name.
    pub(crate) fn in_project(project: Arc<str>, segment: &str) -> Option<Self> {
        let is_one_name = |name: &str| {
            let mut parts = Path::new(name).components();
            matches!((parts.next(), parts.next()), (Some(Component::Normal(part)), None) if part == name)
        };
        (is_one_name(&project) && is_one_name(segment))
            .then(|| Self { project, segment: segment.into() })
    }

    /// Where DSH expects the session that `header` describes; none for an empty id.
    pub fn of(header: &Header) -> Option<Self> {
        Self::new(&names::project_key(header.cwd.as_deref()), &names::id_segment(&header.id))
    }

    pub fn project(&self) -> &str {
        &self.project
    }

    pub fn name(&self) -> &str {
        &self.segment
    }

    /// The id that the folder's name gives.
    pub fn id(&self) -> String {
        names::id_of_segment(&self.segment)
    }

    /// Whether both name one folder under `root`, as names that differ in case can.
    pub fn is_same_as(&self, other: &Self, root: &Path) -> bool {
        let resolve = |location: &Self| dunce::canonicalize(location.under(root)).ok();
        self == other
            || self.to_string().eq_ignore_ascii_case(&other.to_string())
                && resolve(self).is_some_and(|one| Some(one) == resolve(other))
    }

    pub fn under(&self, root: &Path) -> PathBuf {
        let length = root.as_os_str().len() + self.project().len() + self.name().len() + 2;
        let mut path = PathBuf::with_capacity(length);
        path.extend([root, self.project().as_ref(), self.name().as_ref()]);
        path
    }
}

impl std::fmt::Display for Location {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "{}/{}", self.project, self.segment)
    }
}

impl From<Location> for String {
    fn from(location: Location) -> Self {
        location.to_string()
    }
}

impl TryFrom<String> for Location {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let location =
            text.split_once('/').and_then(|(project, segment)| Self::new(project, segment));
        location.ok_or_else(|| format!("{text} is not a session's folder"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_location_cannot_climb_out() {
        for text in ["../x", "a/..", "a/b/c", "/a", "a/", "a/.", "a"] {
            assert!(Location::try_from(text.to_owned()).is_err(), "{text}");
        }
    }

    #[test]
    fn a_home_is_found_from_itself_or_its_sessions_folder() {
        let scratch = tempfile::tempdir().unwrap();
        let at = |name: &str| scratch.path().join(name);
        for folder in ["home/sessions/--a--", "logs/--a--", "photos/2026"] {
            std::fs::create_dir_all(at(folder)).unwrap();
        }
        assert_eq!(Home::find(&at("home")), Some(Home::at(at("home"))));
        assert_eq!(Home::find(&at("home/sessions/")), Some(Home::at(at("home"))));
        assert_eq!(
            Home::find(&at("logs")),
            Some(Home { root: at("logs.drydock"), sessions: at("logs") })
        );
        assert_eq!((Home::find(&at("photos")), Home::find(&at("absent"))), (None, None));
    }
}
