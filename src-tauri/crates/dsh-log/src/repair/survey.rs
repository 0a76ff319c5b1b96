//! The first pass of a repair: what must be known about the whole log before rebuilding it.

use std::collections::HashSet;
use std::io::{self, Read};
use std::ops::Range;

use super::edits::{EditFinder, Edits};
use crate::json::Json;
use crate::rows::Model;
use crate::untangle::Dropped;
use crate::{Code, Ending, Event, Header, Kind, LogFindings, Reader, Side, reorder};

const CWD_NOTICE: &str = "Current working directory: ";

#[derive(Debug, Clone)]
pub struct Survey {
    /// As read. Its frame may have failed its checksum: see `findings`.
    pub header: Option<Header>,
    /// What the reader found.
    pub findings: LogFindings,
    /// The time of the first event.
    pub started_at: Option<i64>,
    /// Folders that the events name as the working directory, first mentioned first.
    pub folders: Vec<String>,
    /// Whether it describes itself as a subagent, after anything it inherited.
    pub is_subagent: bool,
    /// The histories of two or more writers that each added turns of their own, else none.
    /// A repair keeps them all, in file order. To split them, survey and mend each by itself:
    /// see [`Reader::only`].
    pub sides: Vec<Side>,
    /// What the reader has untangled already.
    pub(super) dropped: Dropped,
    /// The identities of the markers that end what a fork inherited.
    pub(super) fork_points: HashSet<u64>,
    /// The first model that replied.
    pub(super) model: Option<Model>,
    /// The fingerprints of the ids of all messages that a turn took from the inbox.
    pub(super) delivered: HashSet<u64>,
    pub(super) edits: Edits,
    /// See [`Ending::damaged_frames`].
    pub damaged_frames: Vec<Range<u64>>,
    pub(super) rows: u64,
    ends_in_bad_line: bool,
}

impl Survey {
    /// `visit` sees each event, so that a caller needs no pass of its own.
    pub fn of(mut reader: Reader<impl Read>, mut visit: impl FnMut(&Event)) -> io::Result<Self> {
        let mut survey = Self {
            header: reader.header().cloned(),
            findings: LogFindings::default(),
            started_at: None,
            folders: Vec::new(),
            is_subagent: false,
            sides: Vec::new(),
            dropped: Dropped::default(),
            fork_points: HashSet::new(),
            model: None,
            delivered: HashSet::new(),
            edits: Edits::default(),
            damaged_frames: Vec::new(),
            rows: 0,
            ends_in_bad_line: false,
        };
        reader.follow_writers();
        let mut finder = EditFinder::default();
        let events = reader.by_ref().inspect(|event| {
            survey.note(event);
            visit(event);
        });
        reorder::in_order(events).for_each(|event| finder.note(&event));
        let Ending { findings, damaged_frames, sides, dropped, ends_in_bad_line, .. } =
            reader.finish()?;
        survey.edits = finder.edits;
        Ok(Self { findings, damaged_frames, sides, dropped, ends_in_bad_line, ..survey })
    }

    /// Whether rows may be missing after the last one that was read.
    pub(super) fn lost_its_end(&self) -> bool {
        let ends_in_damage = self.damaged_frames.last().is_some_and(|rows| rows.end == self.rows);
        self.ends_in_bad_line || ends_in_damage && self.findings.has(Code::CorruptMiddleFrame)
    }

    fn note(&mut self, event: &Event) {
        self.rows += 1;
        self.started_at.get_or_insert(event.time);
        let data = &event.data;
        match event.kind {
            Kind::EndSeed if event.is_fork_point() => {
                self.fork_points.insert(event.identity());
                self.is_subagent = false;
            }
            Kind::SubagentDescriptor => self.is_subagent = true,
            Kind::AssistantMessage if self.model.is_none() => self.model = model_of(event),
            Kind::WorkingDirectoryChange => self.note_folder(data["cwd"].as_str()),
            Kind::ToolResult => self.note_folder(data["meta"]["cwd"].as_str()),
            Kind::AgentRetry => drop(self.delivered.insert(data["inputId"].fingerprint())),
            Kind::UserMessage => {
                self.delivered.insert(data["id"].fingerprint());
                for section in data["source"]["sections"].items() {
                    let quoted = section["text"].text().strip_prefix(CWD_NOTICE);
                    let folder =
                        quoted.and_then(|text| crate::json::parse(text.trim_end_matches('.')));
                    self.note_folder(folder.as_ref().and_then(Json::name));
                }
            }
            _ => {}
        }
    }

    fn note_folder(&mut self, folder: Option<&str>) {
        const ENOUGH: usize = 32;
        if let Some(folder) = folder
            && self.folders.len() < ENOUGH
            && !self.folders.iter().any(|known| known == folder)
        {
            self.folders.push(folder.to_owned());
        }
    }
}

pub(super) fn model_of(reply: &Event) -> Option<Model> {
    Model::named_by(&reply.message()["source"])
}
