//! A plan says all that an operation will do. Making one writes nothing.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};

use drydock_base::api::{Action, Effect, Job, Preview, Request, Result};
use drydock_catalogue::{DshPresence, RegistryAccess};
use dsh_home::{Folder, Location};
use dsh_log::attachment::{Digest, Reference};

use crate::file_copy::FileCopy;
use crate::record::{Record, SessionProgress};
use crate::secrets::{SecretErasure, SecretSurvey};
use crate::{ContentStamp, TrashManifest};

/// Creates the folder or file at the path it is given.
pub type BuildFn = Box<dyn Fn(&Path, &Job) -> Result<()> + Send + Sync>;

#[derive(PartialEq)]
pub enum PathState {
    Folder(Folder),
    File(Option<ContentStamp>),
}

impl PathState {
    pub fn at(path: &Path) -> Result<Self> {
        Ok(if path.is_file() {
            Self::File(ContentStamp::of_file(path))
        } else {
            Self::Folder(Folder::read(path)?)
        })
    }
}

pub struct Plan {
    pub(crate) name: String,
    /// What to plan again if it has to wait.
    pub(crate) request: Request,
    pub(crate) record: Record,
    pub(crate) effect: Effect,
    /// All that goes out, and what it held when the plan was made.
    pub(crate) expected: HashMap<PathBuf, PathState>,
    /// How far the sessions that go out had got.
    pub(crate) extents: BTreeMap<String, SessionProgress>,
    pub(crate) builds: Vec<(Location, BuildFn)>,
    pub(crate) attachments: Vec<(Vec<Reference>, BuildFn)>,
    /// Those of `builds` that are exact copies, and so may be damaged inside.
    pub(crate) copies: HashSet<Location>,
    /// Attachments that it removes, since nothing referred to them when it was made.
    pub(crate) unneeded: HashSet<Digest>,
    pub(crate) file_copies: Vec<FileCopy>,
    pub(crate) trash_manifests: Vec<(String, TrashManifest)>,
    /// What it erases, and where the preview found that. No record has either.
    pub(crate) secrets: Option<(SecretErasure, SecretSurvey)>,
    /// The operation that it undoes, as that stood.
    pub(crate) undone: Option<Record>,
    /// Its steps cannot be taken under a running DSH.
    pub(crate) needs_dsh_stopped: bool,
    /// They can, but only if the link tells DSH of them.
    pub(crate) needs_link: bool,
    /// See [`Preview::risks_worktree`].
    pub(crate) risks_worktree: bool,
    /// It takes out a log that shows a newer DSH, or restores backups of a home that had one.
    pub(crate) saw_newer_dsh: bool,
}

impl Plan {
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Whether none of it can be done now.
    pub(crate) fn must_wait(&self, presence: &DshPresence) -> bool {
        match presence.registry_access() {
            RegistryAccess::Direct => false,
            RegistryAccess::ViaLink(_) => self.needs_dsh_stopped,
            RegistryAccess::Blocked => self.needs_dsh_stopped || self.needs_link,
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        let record = &self.record;
        // A repair may only restore titles, which are a cache.
        let acts_without_steps = matches!(record.action, Action::ForgetSessions | Action::Repair);
        record.steps.is_empty()
            && record.intents.is_empty()
            && record.purges.is_empty()
            && record.scrubs.is_empty()
            && record.expires.is_empty()
            && record.folders.is_empty()
            && (!acts_without_steps || record.subjects.is_empty())
            && self.undone.is_none()
            && self.secrets.is_none()
            && self.attachments.is_empty()
            && self.file_copies.is_empty()
    }

    pub fn preview(&self) -> Preview {
        let action = self.record.action;
        let (reversible, has_work) = (action.is_reversible(), !self.is_empty());
        Preview {
            plan: self.name.clone(),
            action,
            reversible,
            has_work,
            risks_worktree: self.risks_worktree,
            effect: self.effect.clone(),
        }
    }
}
