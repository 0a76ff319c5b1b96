//! One message or some turns of a session, as Share takes them.

use drydock_base::api::{EntryBody, Error, Mode, Result, SessionPart, TranscriptEntry};
use drydock_catalogue::SessionEntry;
use drydock_catalogue::transcript::each_entry;

/// It is an error if `session` lacks the message, or has none of the turns.
pub fn check(part: &SessionPart, session: &SessionEntry) -> Result<()> {
    match part {
        SessionPart::Turns(range) => {
            let turns = session.summary.turns;
            let last = range.last.unwrap_or(turns);
            if !(1..=turns).contains(&range.first) {
                return Err(Error::NoTurn { id: session.id(), turn: range.first, turns });
            }
            if last < range.first {
                return Err(Error::NoMessageChosen);
            }
        }
        SessionPart::Message { key } => {
            let mut is_found = false;
            each_entry(session, |entry| {
                is_found = entry.key == *key;
                !is_found
            })?;
            if !is_found {
                return Err(Error::NoMessage { id: session.id(), message_id: key.clone() });
            }
        }
    }
    Ok(())
}

pub fn holds(part: &SessionPart, entry: &TranscriptEntry, mode: Option<Mode>) -> bool {
    match part {
        SessionPart::Message { key } => entry.key == *key,
        SessionPart::Turns(range) => {
            // A summary, for one, would tell of turns that were not chosen.
            let is_said =
                matches!(entry.body, EntryBody::User { .. } | EntryBody::Assistant { .. });
            (range.first..=range.last.unwrap_or(u32::MAX)).contains(&entry.turn)
                && (is_said || mode != Some(Mode::Compact))
        }
    }
}
