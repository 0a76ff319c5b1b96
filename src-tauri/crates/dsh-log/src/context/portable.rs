//! Carries what is hidden from one version of a log to another, whose rows may be numbered otherwise.

use std::collections::{HashMap, HashSet};

use super::{Hiding, ModelContext};

/// Groups are known by their identity.
#[derive(Default)]
pub struct PortableHiding {
    /// Each with whether an excerpt of it is sent.
    groups: HashMap<u64, bool>,
    images: HashSet<(String, u64)>,
}

impl ModelContext {
    /// What the user has hidden after `time`.
    pub fn hidden_since(&self, time: i64) -> PortableHiding {
        let mut hidden = PortableHiding::default();
        for marker in self.markers.iter().filter(|marker| marker.time > time) {
            let groups = marker.groups.iter().filter_map(|row| self.group(*row));
            hidden.groups.extend(groups.map(|group| (group.identity, marker.is_excerpt)));
        }
        for record in self.image_records.iter().filter(|record| record.time > time) {
            let groups = record.seqs.iter().filter_map(|seq| self.group_of_image(*seq));
            hidden.images.extend(groups.map(|group| (record.id.clone(), group.identity)));
        }
        hidden
    }

    /// What this log hides, and what it still sends of `more`.
    pub fn hiding_with(&self, more: &PortableHiding) -> Hiding {
        let mut hiding = self.hiding();
        for message in self.messages.values() {
            let Some(group) = self.group(message.group) else { continue };
            match more.groups.get(&group.identity) {
                Some(true) if group.is_long() => hiding.shorten(group.row),
                Some(false) => hiding.hide(group.row),
                _ => {}
            }
            for (id, is_sent) in &message.images {
                if *is_sent && more.images.contains(&(id.clone(), group.identity)) {
                    hiding.images.insert((id.clone(), message.seq));
                }
            }
        }
        hiding
    }
}
