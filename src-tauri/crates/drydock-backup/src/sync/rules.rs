//! Decides among the copies of one session. Every computer comes to the same result, in any order.

use std::sync::Arc;

use drydock_archive::{MessageKey, MessageSet};
use drydock_base::api::Result;
use uuid::Uuid;

use super::SessionRecord;

/// A session as one computer has it.
#[derive(Clone)]
pub struct SessionCopy<Source> {
    pub record: SessionRecord,
    pub source: Source,
}

pub struct Decision<Source> {
    /// Its version has taken the place of all the others.
    pub winner: SessionCopy<Source>,
    /// Those that went another way, each with the first message that only it has.
    pub other_sides: Vec<(SessionCopy<Source>, MessageKey)>,
}

type ReadFn<'a, Source> = dyn Fn(&Source) -> Result<Arc<MessageSet>> + 'a;

impl<Source> SessionCopy<Source> {
    fn take_place_of(&mut self, other: &Self) {
        self.record.version.take_place_of(&other.record.version);
        self.record.repairs = self.record.repairs.max(other.record.repairs);
        self.record.undone_syncs = self.record.undone_syncs.max(other.record.undone_syncs);
        if self.record.copy_of.is_none() {
            self.record.copy_of.clone_from(&other.record.copy_of);
        }
    }

    /// What was damaged since does not replace a sound copy that has more. Nor does one side of a
    /// conflict, which an undo has brought back, replace the other.
    fn replaces(&self, other: &Self, read: &ReadFn<Source>) -> Result<bool> {
        let (own, others) = (&self.record, &other.record);
        if !own.version.comes_after(&others.version) {
            return Ok(false);
        }
        let is_repaired = own.repairs > others.repairs;
        let must_compare = is_repaired || own.undone_syncs > others.undone_syncs;
        if !must_compare || own.is_deleted() || others.is_deleted() {
            return Ok(true);
        }
        let (newer, older) = (read(&self.source)?, read(&other.source)?);
        let only_goes_back = !is_repaired && newer.first_not_in(&older).is_none();
        Ok(older.is_damaged || older.first_not_in(&newer).is_none() || only_goes_back)
    }
}

/// Of two that are alike, the source of the earlier in `copies` is kept. Logs are read only where
/// the versions do not decide. None if there is no copy.
pub fn decide<Source>(
    copies: Vec<SessionCopy<Source>>,
    read: &ReadFn<Source>,
) -> Result<Option<Decision<Source>>> {
    let mut left: Vec<SessionCopy<Source>> = Vec::new();
    for copy in copies {
        match left.iter_mut().find(|it| it.record.version.id == copy.record.version.id) {
            Some(same) => same.take_place_of(&copy),
            None => left.push(copy),
        }
    }
    while let Some((newer, older)) = find_replaced(&left, read)? {
        let older_copy = left.remove(older);
        left[newer - usize::from(older < newer)].take_place_of(&older_copy);
    }
    // A session that has gone on somewhere is not deleted.
    left.sort_by_key(|copy| copy.record.is_deleted());
    let mut left = left.into_iter();
    let Some(mut winner) = left.next() else { return Ok(None) };
    let mut other_sides = Vec::new();
    for mut other in left {
        if other.record.is_deleted() {
            if winner.record.is_deleted() && other.record.version.id > winner.record.version.id {
                std::mem::swap(&mut winner, &mut other);
            }
            winner.take_place_of(&other);
            continue;
        }
        let (own, others) = (read(&winner.source)?, read(&other.source)?);
        let (only_own, only_others) = (own.first_not_in(&others), others.first_not_in(&own));
        let other_wins = match (only_own, only_others) {
            (Some(own), Some(others)) => others.hash < own.hash,
            (None, None) if own.is_damaged == others.is_damaged => {
                // They say the same, so only the version changes hands.
                if other.record.version.id > winner.record.version.id {
                    std::mem::swap(&mut winner.record.version, &mut other.record.version);
                }
                false
            }
            (None, None) => own.is_damaged,
            (only_own, _) => only_own.is_none(),
        };
        if other_wins {
            std::mem::swap(&mut winner, &mut other);
        }
        winner.take_place_of(&other);
        let only_losers = if other_wins { only_own } else { only_others };
        other_sides.extend(only_losers.map(|message| (other, message)));
    }
    Ok(Some(Decision { winner, other_sides }))
}

/// The places of one copy and of another that it replaces.
fn find_replaced<Source>(
    copies: &[SessionCopy<Source>],
    read: &ReadFn<Source>,
) -> Result<Option<(usize, usize)>> {
    for (newer, copy) in copies.iter().enumerate() {
        for (older, other) in copies.iter().enumerate() {
            if copy.replaces(other, read)? {
                return Ok(Some((newer, older)));
            }
        }
    }
    Ok(None)
}

/// The id of the side of session `id` that has `message`.
pub fn id_of_other_side(id: &str, message: MessageKey) -> String {
    format!("session-{}", derived_id(&format!("{id} {}", message.hash)))
}

/// The id that the subagent `id` has under the session `copy`.
pub fn id_of_copied_subagent(copy: &str, id: &str) -> String {
    derived_id(&format!("{copy} {id}")).to_string()
}

fn derived_id(name: &str) -> Uuid {
    Uuid::new_v5(&Uuid::NAMESPACE_OID, name.as_bytes())
}
