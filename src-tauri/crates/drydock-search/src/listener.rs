//! Indexes the logs that the catalogue has to read anyway, so that a first search reads each once.
//!
//! It only saves time: whatever it leaves out or fails at, the update that follows does or reports.

use std::sync::{Arc, OnceLock};

use drydock_base::api::{Job, Result};
use drydock_catalogue::{HomeView, LogListener, ScanListener, SessionEntry, log_key};
use dsh_home::LogFile;
use dsh_log::{Ending, Event, Header, Mark};

use crate::SearchIndex;
use crate::document::LogDocument;
use crate::source::SearchSource;
use crate::stamp::IndexedParts;
use crate::writer::IndexWriter;

struct ScanIndexer<'a> {
    index: &'a SearchIndex,
    /// Opened for the first log, with what the index held then. None if another Drydock is indexing.
    writer: OnceLock<Option<(IndexWriter, IndexedParts)>>,
}

struct LogIndexer<'a> {
    /// None after a failure.
    document: Option<LogDocument<'a>>,
    log: LogFile,
}

impl SearchIndex {
    /// The home as it is now.
    pub(super) fn view_while_indexing(&self, job: &Job) -> Result<Arc<HomeView>> {
        let indexer = ScanIndexer { index: self, writer: OnceLock::new() };
        let view = self.catalogue.view_to_read(Some(&indexer), job);
        if let Some((writer, _)) = indexer.writer.into_inner().flatten() {
            let _ = writer.finish();
        }
        view
    }
}

impl ScanIndexer<'_> {
    fn open(&self) -> Option<(IndexWriter, IndexedParts)> {
        let writer = IndexWriter::new(self.index.try_lock().ok()??, self.index.open().ok()?);
        let indexed = IndexedParts::read_all(&writer.store).ok()?;
        Some((writer, indexed))
    }
}

impl ScanListener for ScanIndexer<'_> {
    fn start(
        &self,
        entry: &SessionEntry,
        header: &Header,
        mark: Option<Mark>,
    ) -> Option<Box<dyn LogListener + '_>> {
        let (writer, indexed) = self.writer.get_or_init(|| self.open()).as_ref()?;
        // An old log is indexed without the rows that its subagents add.
        if indexed.has(log_key(&entry.location, &entry.log)) || !entry.children.is_empty() {
            return None;
        }
        let source = SearchSource::of(&Arc::new(entry.clone()));
        let delegator = header.delegator().map(str::to_owned);
        let document = Some(LogDocument::new(writer, source, delegator, mark));
        Some(Box::new(LogIndexer { document, log: entry.log }))
    }
}

impl LogListener for LogIndexer<'_> {
    fn add(&mut self, event: Event, mark: Option<Mark>) {
        self.document.take_if(|document| document.add(event, mark).is_err());
    }

    fn finish(self: Box<Self>, ending: &Ending) {
        // The header of a damaged log may be wrong about who delegated to it.
        if let Some(document) = self.document.filter(|_| ending.findings.is_empty()) {
            let _ = document.finish(self.log, Some(ending));
        }
    }
}
