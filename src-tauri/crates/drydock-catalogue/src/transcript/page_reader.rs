//! Reads a log from the start of one of its pages, without reading the pages before it.

use std::io::Read;
use std::sync::Arc;

use drydock_base::api::Result;
use dsh_home::{At, Location, files};
use dsh_log::{ConvertedLog, Event, FORMAT, Mark, Reader};

use crate::scanner::PageIndex;
use crate::{Catalogue, SessionEntry};

/// The log of an old format that was last paged through.
pub struct LastConverted {
    /// The session, and the edition of its page index.
    key: (Location, u64),
    log: Arc<ConvertedLog>,
}

impl Catalogue {
    /// Hands `visit` the events from `row` on, until it says `false`. `mark`, if there is one, is
    /// the place before that row. Returns where it stopped, if reading can go on from there.
    pub(super) fn read_from(
        &self,
        (session, page_index): (&SessionEntry, &PageIndex),
        (row, mark): (u64, Option<Mark>),
        visit: impl FnMut(Event) -> bool,
    ) -> Result<Option<Mark>> {
        let (path, encoding) = (&session.file, session.log.generation.encoding);
        let stopped = if let Some(mark) = mark {
            let reader = files::open(path).and_then(|file| Reader::resume(file, encoding, mark));
            read(reader.at(path)?, 0, visit)
        } else if row > 0 && session.summary.format < FORMAT {
            let log = self.converted(session, page_index)?;
            read(log.open_at(row).at(path)?, 0, visit).map(|_| None)
        } else {
            read(session.open()?, row, visit)
        };
        Ok(stopped.at(path)?)
    }

    fn converted(&self, session: &SessionEntry, index: &PageIndex) -> Result<Arc<ConvertedLog>> {
        let (mut last, key) =
            (self.last_converted.lock(), (session.location.clone(), index.edition));
        if let Some(last) = last.as_ref().filter(|last| last.key == key) {
            return Ok(last.log.clone());
        }
        let log = ConvertedLog::of(session.open()?, &index.starts.first_rows()).at(&session.file)?;
        Ok(last.insert(LastConverted { key, log: Arc::new(log) }).log.clone())
    }
}

fn read(
    mut reader: Reader<impl Read>,
    skipped: u64,
    visit: impl FnMut(Event) -> bool,
) -> std::io::Result<Option<Mark>> {
    reader.by_ref().skip(skipped as usize).all(visit);
    Ok(reader.finish()?.mark)
}
