//! From v1 to v2: chunk rows go into their reply, and a marker ends what a fork inherited.

use std::ops::Range;

use serde_json::{Value, json};

use super::chunks::{self, Stream};
use super::fields::Fields;
use super::{UpgradeItem, audit, fault};
use crate::json::Json;
use crate::rows::{Model, StepPlace};
use crate::stream::Replay;
use crate::{Code, Event, Kind, LogFindings};

/// Starts the id of a reply that was made from its chunks.
pub(super) const REBUILT_ID_PREFIX: &str = "drydock-chunks-";

/// Gathers the chunks of one request to the model until it is clear whether a reply came of them.
pub(super) struct Attempts {
    /// The seq of the first row that a fork did not inherit.
    cut: u64,
    model: Model,
    open: Option<Attempt>,
}

struct Attempt {
    place: [Option<u64>; 2],
    stream: Stream,
    seqs: Vec<Range<u64>>,
    last_time: i64,
    finished: bool,
    /// The rows after its last chunk. They follow a failed attempt, and come before a reply.
    waiting: Vec<UpgradeItem>,
}

pub(super) fn place(event: &Event) -> [Option<u64>; 2] {
    ["turn", "step"].map(|key| event.data[key].count())
}

impl Attempts {
    pub fn new(cut: Option<u64>) -> Self {
        Self { cut: cut.unwrap_or_default(), model: Model::unknown(), open: None }
    }

    pub fn is_open(&self) -> bool {
        self.open.is_some()
    }

    /// The items that can now be let through.
    pub fn push(&mut self, item: UpgradeItem, findings: &mut LogFindings) -> Vec<UpgradeItem> {
        let mut items = match item {
            UpgradeItem::Stored(row) if chunks::is_chunk_row(&row) => {
                return self.add(&row, findings);
            }
            UpgradeItem::Stored(reply) if reply.kind == Kind::AssistantMessage => {
                return self.answer(reply, findings);
            }
            UpgradeItem::Stored(ref event) | UpgradeItem::Made(ref event) => self.follow(event),
            UpgradeItem::Gap(_) => Vec::new(),
        };
        self.open.as_mut().map_or(&mut items, |attempt| &mut attempt.waiting).push(item);
        items
    }

    /// Ends the open attempt, which gave no reply.
    pub fn end(&mut self) -> Vec<UpgradeItem> {
        let Some(attempt) = self.open.take() else { return Vec::new() };
        let [turn, step] = attempt.place;
        let data = Fields::default().with("turn", json!(turn)).with("step", json!(step));
        let mut event = Event::new(Kind::AssistantAttempt, attempt.last_time, Value::Null);
        event.data = data.with("stream", &attempt.stream).into();
        event.seq = attempt.seqs.last().map_or(0, |seqs| seqs.end - 1);
        let lost_rows = attempt.waiting.iter().any(|item| matches!(item, UpgradeItem::Gap(_)));
        let reply = lost_rows.then(|| self.rebuild_reply(&event)).flatten();
        let first = reply.map_or(UpgradeItem::Made(event), UpgradeItem::Stored);
        std::iter::once(first).chain(attempt.waiting).collect()
    }

    fn follow(&mut self, event: &Event) -> Vec<UpgradeItem> {
        match event.kind {
            Kind::TurnEnd | Kind::StepEnd | Kind::Retry | Kind::RetryStarted => return self.end(),
            Kind::RequestHeader => {
                if let Some(model) = Model::named_by(&event.data["header"]["config"]) {
                    self.model = model;
                }
            }
            _ => {}
        }
        Vec::new()
    }

    fn add(&mut self, row: &Event, findings: &mut LogFindings) -> Vec<UpgradeItem> {
        let items = match &mut self.open {
            Some(open) if !open.finished && open.place == place(row) => {
                std::mem::take(&mut open.waiting)
            }
            _ => self.end(),
        };
        let attempt = self.open.get_or_insert_with(|| Attempt {
            place: place(row),
            stream: Stream::default(),
            seqs: Vec::new(),
            last_time: 0,
            finished: false,
            waiting: Vec::new(),
        });
        if let Err(code) = attempt.stream.push(row) {
            findings.push(fault(code, row, "the chunk is malformed"));
        }
        let seqs = row.seq..row.seq + chunks::span(row);
        let earlier = attempt.seqs.first().filter(|_| !chunks::is_packed(row));
        check_cut(self.cut, earlier.unwrap_or(&seqs).start..seqs.end, row, findings);
        match attempt.seqs.last_mut() {
            Some(last) if last.end == seqs.start => last.end = seqs.end,
            _ => attempt.seqs.push(seqs),
        }
        attempt.last_time = chunks::last_time(row);
        attempt.finished = row.data["chunk"]["type"] == "finish";
        items
    }

    fn answer(&mut self, mut reply: Event, findings: &mut LogFindings) -> Vec<UpgradeItem> {
        let cited = if reply.is_replacement() { Some(Vec::new()) } else { reply.sources.take() };
        if reply.is_replacement() {
            findings.push(fault(Code::RewindMarker, &reply, "a reply cannot replace messages"));
        }
        let cites_none = cited.as_ref().is_some_and(Vec::is_empty);
        let had_chunks = self.open.is_some();
        let own = self.open.take_if(|open| open.place == place(&reply) && !cites_none);
        let cites_its_chunks = match (&own, cited) {
            (Some(own), Some(cited)) => own.seqs.iter().cloned().flatten().eq(cited),
            (Some(_), None) => false,
            (None, cited) => had_chunks || cited.is_none_or(|cited| cited.is_empty()),
        };
        if !cites_its_chunks {
            findings.push(fault(Code::ChunkReferences, &reply, "it does not cite its own chunks"));
        }
        let (mut items, stream) = match own {
            Some(own) => {
                check_cut(self.cut, own.seqs[0].start..reply.seq + 1, &reply, findings);
                (own.waiting, own.stream)
            }
            None => (self.end(), Stream::default()),
        };
        if let Some(data) = Fields::parse(reply.data.as_json()) {
            reply.data = data.with("stream", stream).into();
        }
        if !cites_its_chunks && !audit::matches_its_stream(&reply) {
            reply.data.edit(|data| data.set("stream", json!([])));
        }
        items.push(UpgradeItem::Stored(reply));
        items
    }

    /// The reply that the chunks of `attempt` add up to, for when its own row is among those lost.
    fn rebuild_reply(&self, attempt: &Event) -> Option<Event> {
        let replay = Replay::of(&attempt.data["stream"])?;
        let interrupted = match replay.finish_reason() {
            Some("error" | "aborted") => return None,
            reason => reason.is_none(),
        };
        let blocks = Some(replay.blocks(interrupted)).filter(|blocks| !blocks.is_empty())?;
        let [turn, step] = place(attempt);
        let id = format!("{REBUILT_ID_PREFIX}{}-{}", attempt.time, attempt.seq);
        let place = StepPlace { turn: turn?, step: step? };
        let mut reply = place.reply(&id, &self.model, blocks.into(), attempt.time);
        if interrupted {
            reply.data.edit(|data| data.set("interrupted", true));
        }
        // Later rows cite it by the seq that it had, which is the one after its last chunk.
        Some(Event { seq: attempt.seq + 1, ..reply })
    }
}

fn check_cut(cut: u64, seqs: Range<u64>, row: &Event, findings: &mut LogFindings) {
    if seqs.start < cut && cut < seqs.end {
        findings.push(fault(Code::SeedMismatch, row, "the fork begins in the middle of a reply"));
    }
}

/// Marks the place where the header says that a fork's own rows begin.
pub(super) struct Inheritance {
    /// Until it is marked.
    cut: Option<u64>,
    next_seq: u64,
    time: i64,
}

impl Inheritance {
    pub fn new(cut: Option<u64>, time: i64) -> Self {
        Self { cut, next_seq: 0, time }
    }

    pub fn note(&mut self, row: &Event) {
        (self.next_seq, self.time) = (row.seq + chunks::span(row), chunks::last_time(row));
    }

    /// The marker, if it is due before `item`. A plain marker in the right place becomes it.
    pub fn mark_before(&mut self, item: &mut UpgradeItem) -> Option<Event> {
        let (UpgradeItem::Stored(event) | UpgradeItem::Made(event)) = item else { return None };
        let cut = self.cut.take_if(|cut| *cut <= event.seq)?;
        let marker = marker(event.time);
        if event.seq == cut && event.kind == Kind::EndSeed {
            event.data = marker.data;
            return None;
        }
        Some(marker)
    }

    /// The marker of a fork that has no rows of its own.
    pub fn end(&mut self, findings: &mut LogFindings) -> Option<Event> {
        if self.cut.take()? > self.next_seq {
            findings.push(Code::SeedMismatch.with("the fork inherits more rows than it has"));
        }
        Some(marker(self.time))
    }
}

fn marker(time: i64) -> Event {
    Event::new(Kind::EndSeed, time, json!({"inherited": true}))
}

/// Takes the change to a goal out of the message that announced it, as an event of its own.
pub(super) fn split_goal(message: &mut Event, findings: &mut LogFindings) -> Option<Event> {
    let source = (message.kind == Kind::UserMessage).then(|| &message.data["source"])?;
    let change = source.get("change").filter(|_| source["kind"] == "goal")?.clone();
    audit::goal_message(message, findings);
    message.data.edit(|data| data.set("source", json!({"kind": "plugin", "plugin": "goal"})));
    Some(Event { seq: message.seq, ..Event::new(Kind::GoalChange, message.time, change) })
}
