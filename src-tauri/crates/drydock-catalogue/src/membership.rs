//! What the registry says of each session, found without going through it.

use dsh_home::registry::Registry;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::fingerprint;

/// Ids are kept as fingerprints.
pub struct Membership {
    /// The place in `paths` of the workspace that lists it.
    listed: FxHashMap<u64, usize>,
    paths: Vec<String>,
    pinned: FxHashSet<u64>,
    archived: FxHashSet<u64>,
}

impl Membership {
    pub fn of(registry: &Registry) -> Self {
        let listed = registry.workspaces().enumerate().flat_map(|(place, workspace)| {
            workspace.session_ids.iter().map(move |id| (fingerprint(id), place))
        });
        let set = |ids: &[String]| ids.iter().map(|id| fingerprint(id)).collect();
        Self {
            listed: listed.collect(),
            paths: registry.workspaces().map(|workspace| workspace.path.clone()).collect(),
            pinned: set(registry.pinned()),
            archived: set(registry.archived()),
        }
    }

    /// The path of the workspace that lists it.
    pub fn workspace(&self, id: &str) -> Option<&str> {
        self.listed.get(&fingerprint(id)).map(|place| self.paths[*place].as_str())
    }

    pub fn is_pinned(&self, id: &str) -> bool {
        self.pinned.contains(&fingerprint(id))
    }

    pub fn is_archived(&self, id: &str) -> bool {
        self.archived.contains(&fingerprint(id))
    }
}
