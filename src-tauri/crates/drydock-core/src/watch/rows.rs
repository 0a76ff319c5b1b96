//! Tells which rows of the list have changed, without keeping them.

use std::collections::HashMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use drydock_base::api::Session;
use drydock_catalogue::fingerprint;

/// A hash of each row, by the fingerprint of its id.
#[derive(Default)]
pub struct RowHashes(HashMap<u64, u64>);

impl RowHashes {
    /// Whether it differs from before. None if it is new.
    pub fn update(&mut self, session: &Session) -> Option<bool> {
        let hash = BuildHasherDefault::<DefaultHasher>::default().hash_one(session);
        Some(self.0.insert(fingerprint(&session.id), hash)? != hash)
    }

    /// The rows that changed. None if any has come or gone.
    pub fn replace(&mut self, sessions: impl Iterator<Item = Session>) -> Option<Vec<Session>> {
        let mut earlier = std::mem::take(self);
        let mut changed = Some(Vec::new());
        for session in sessions {
            self.update(&session);
            match (earlier.update(&session), &mut changed) {
                (None, _) => changed = None,
                (Some(true), Some(changed)) => changed.push(session),
                _ => {}
            }
        }
        changed.filter(|_| earlier.0.len() == self.0.len())
    }
}
