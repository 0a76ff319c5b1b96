//! The one writer: it binds references, numbers rows, and refuses what DSH would refuse.

mod encoder;

use std::collections::HashMap;
use std::io::{self, Write};

use indexmap::IndexMap;
use serde_json::json;

pub(crate) use self::encoder::Encoder;
use crate::attachment::ImageReference;
use crate::rules::Splice;
use crate::sent::SentMessages;
use crate::{
    Encoding, Event, Header, Kind, LogFinding, Mark, Needs, Validator, Violation, references, rows,
};

#[derive(Debug, thiserror::Error)]
pub enum BuildError {
    #[error("{}", .0.detail)]
    Invalid(LogFinding),
    #[error(transparent)]
    Io(#[from] io::Error),
}

/// Writes a log of the current format, streaming. Its output is a log only once
/// [`Builder::finish`] has succeeded.
pub struct Builder<W> {
    encoder: Encoder<W>,
    pub(crate) state: Validator,
    /// Followed only for a repair, which reports how it differs.
    pub(crate) sent: Option<SentMessages>,
    /// From the seq that a carried event had to the seq it has now. The latest bearer wins.
    new_seqs: HashMap<u64, u64>,
    rows: u64,
    time: i64,
}

impl<W: Write> Builder<W> {
    pub fn new(out: W, encoding: Encoding, header: &Header) -> io::Result<Self> {
        let mut encoder = Encoder::new(out, encoding)?;
        encoder.write_line(header)?;
        encoder.end_frame()?;
        let time = header.created_at.try_into().unwrap_or_default();
        let state = Validator::new(header);
        Ok(Self { encoder, state, sent: None, new_seqs: HashMap::new(), rows: 0, time })
    }

    /// Writes what is to follow a log that ends at `mark`, and whose events `state` has seen.
    pub fn resume(out: W, encoding: Encoding, state: Validator, mark: Mark) -> io::Result<Self> {
        let (encoder, rows, time) = (Encoder::new(out, encoding)?, mark.rows(), mark.time());
        Ok(Self { encoder, state, sent: None, new_seqs: HashMap::new(), rows, time })
    }

    /// Adds an event of another log. The seqs that it cites are those of events carried before it.
    pub fn carry(&mut self, mut event: Event) -> Result<u64, BuildError> {
        let old_seq = event.seq;
        self.bind(&mut event);
        let seq = self.append(event)?;
        self.label(old_seq, seq);
        Ok(seq)
    }

    /// Adds a new event and returns its seq. The seqs that it cites are those of this log.
    pub fn append(&mut self, mut event: Event) -> Result<u64, BuildError> {
        let verdict = self.check(&mut event);
        if let Some(violation) = verdict.as_ref().err().filter(|violation| violation.is_final()) {
            return Err(BuildError::Invalid(
                violation.code.with(format!("{}: {violation}", event.kind)),
            ));
        }
        self.state.record(&event, verdict);
        if let Some(sent) = &mut self.sent {
            sent.push(&event);
        }
        self.encoder.write_line(&event)?;
        if event.kind == Kind::TurnEnd {
            self.encoder.end_frame()?;
        }
        self.rows += 1;
        self.time = event.time;
        Ok(event.seq)
    }

    /// Keeps images from being sent, as DSH does when there are too many. One that is missing or
    /// damaged would fail every turn. Returns how many were withheld.
    pub fn withhold_images(
        &mut self,
        is_unusable: impl Fn(&ImageReference) -> bool,
    ) -> Result<usize, BuildError> {
        let mut unusable = IndexMap::<u64, Vec<usize>>::new();
        for image in self.state.surface.sent_images().filter(|image| is_unusable(image.reference)) {
            unusable.entry(image.seq).or_default().push(image.index);
        }
        if !unusable.is_empty() {
            let targets =
                unusable.iter().map(|(seq, indexes)| json!({"seq": seq, "imageIndexes": indexes}));
            let data = json!({"targets": targets.collect::<Vec<_>>()});
            self.append(Event::new(
                rows::IMAGES_WITHHELD.into(),
                self.time,
                json!({"version": 1}),
            ))?;
            self.append(Event::new(Kind::ImageOffload, self.time, data))?;
        }
        Ok(unusable.values().map(Vec::len).sum())
    }

    /// Withdraws every message that waits for a turn or a step.
    pub fn empty_inbox(&mut self) -> Result<(), BuildError> {
        for (target, count) in Splice::QUEUES.into_iter().zip(self.state.inbox.lengths()) {
            if count > 0 {
                let data =
                    json!({"target": target, "start": 0, "removedCount": count, "inserted": []});
                self.append(Event::new(Kind::InboxSpliced, self.time, data))?;
            }
        }
        Ok(())
    }

    /// The seq that the next event gets.
    pub fn rows(&self) -> u64 {
        self.rows
    }

    /// The time of the last event.
    pub fn time(&self) -> i64 {
        self.time
    }

    pub fn needs(&self) -> Needs {
        self.state.needs()
    }

    pub fn finish(self) -> Result<W, BuildError> {
        match self.state.findings().into_iter().find(|finding| !finding.code.is_harmless()) {
            Some(finding) => Err(BuildError::Invalid(finding)),
            None => Ok(self.encoder.finish()?),
        }
    }

    pub(crate) fn bind(&self, event: &mut Event) {
        references::rebind(event, self.rows, |seq| self.new_seqs.get(&seq).copied());
    }

    pub(crate) fn label(&mut self, old_seq: u64, seq: u64) {
        self.new_seqs.insert(old_seq, seq);
    }

    /// Numbers `event` as the next row, and checks it as such.
    pub(crate) fn check(&self, event: &mut Event) -> Result<(), Violation> {
        references::number(event, self.rows);
        self.state.check(event)
    }
}
