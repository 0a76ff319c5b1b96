//! The bytes that would add events to the end of a log, checked without reading that log again.

use dsh_log::{Builder, Event};

use super::scan::ResumePoint;
use super::{Scan, SessionEntry};
use crate::Catalogue;

pub struct LogExtension {
    pub bytes: Vec<u8>,
    /// The session, with the summary that it has once those bytes are appended.
    pub extended: SessionEntry,
}

impl Catalogue {
    /// None unless the log is sound, current and ends with a whole row, and `events` fit there.
    pub fn extension(&self, entry: &SessionEntry, events: &[Event]) -> Option<LogExtension> {
        let cached = self.scanner.lock().cache.get_mut().scan(entry);
        let mut resume = cached.unwrap_or_else(|| Scan::of(entry)).resume?;
        if events.iter().any(|event| resume.validator.cannot_judge(event)) {
            resume = Scan::with_every_message(entry).resume?;
        }
        let ResumePoint { bookmark, validator } = resume;
        if bookmark.mark.offset() != entry.log.length {
            return None;
        }
        let encoding = entry.log.generation.encoding;
        let mut builder = Builder::resume(Vec::new(), encoding, validator, bookmark.mark).ok()?;
        let mut extended = entry.clone();
        for event in events {
            builder.append(event.clone()).ok()?;
            extended.summary.note(event);
        }
        Some(LogExtension { bytes: builder.finish().ok()?, extended })
    }
}
