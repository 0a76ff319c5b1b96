//! The last resort: a plain new log that holds the words of the old one, and none of its workings.

use std::collections::{HashMap, HashSet};
use std::io::Write;

use serde_json::{Value, json};

use super::edits::EditMover;
use super::{Mended, NOTICE, Report, Survey, is_conversation, normalise};
use crate::json::Json;
use crate::rows::{self, Model, StepPlace, text_block};
use crate::sent::SentMessages;
use crate::{BuildError, Builder, Encoding, Event, Header, Kind, SurfaceOp, reorder, title};

/// Copies the messages among `events` into a log with one turn for each prompt.
///
/// Prompts and replies stay what they are. Tool calls, their output and injected text become
/// notices, which need nothing around them. What was compacted or withdrawn stays hidden, and
/// abandoned branches stay as they are.
pub fn salvage<W: Write>(
    out: W,
    encoding: Encoding,
    header: &Header,
    survey: &Survey,
    events: impl IntoIterator<Item = Event>,
) -> Result<(Builder<W>, Report), BuildError> {
    let mut builder =
        Builder::new(out, encoding, &Header { seeded: false, side: false, ..header.clone() })?;
    builder.sent = Some(SentMessages::default());
    let mut copier = Copier {
        builder,
        copies: HashMap::new(),
        replied: false,
        delegator: header.delegator().map(str::to_owned),
    };
    let mut report = Report::default();
    let mut seen = HashSet::new();
    let mut last_title = None;
    let (mut sent_before, mut edits) = (SentMessages::default(), EditMover::new(&survey.edits));
    let events = events.into_iter().filter(|event| seen.insert(event.identity()));
    let events = reorder::in_order(events).inspect(|event| drop(sent_before.push(event)));
    for mut event in events.flat_map(|event| edits.rewrite(event)) {
        normalise::normalise(&mut event, "", &Model::unknown())?;
        report.messages_before += u64::from(is_conversation(&event));
        match event.kind {
            Kind::Title => last_title = title::normalise(event.data["title"].text()).or(last_title),
            Kind::SystemMessage => {}
            _ if event.kind.as_str() == rows::ABANDONED => {
                copier.builder.append(Event { surface_op: None, sources: None, ..event })?;
            }
            _ if event.kind.role().is_some() && !event.is_closer() => copier.message(&event)?,
            _ => {}
        }
    }
    copier.end_turn()?;
    let mut builder = copier.builder;
    if let Some(title) = last_title {
        builder.append(title::given_by_user(&title, builder.time()))?;
    }
    report.messages_after = report.messages_before;
    report.sent = sent_before.compare(&builder.sent.take().unwrap_or_default());
    report.changes.insert("copied a message into a plain log".to_owned(), report.messages_after);
    Ok((builder, report))
}

struct Copier<W> {
    builder: Builder<W>,
    /// From the seq of a message to those of its copies.
    copies: HashMap<u64, Vec<u64>>,
    /// The open step has a reply.
    replied: bool,
    delegator: Option<String>,
}

impl<W: Write> Copier<W> {
    fn message(&mut self, event: &Event) -> Mended {
        let is_prompt =
            event.prompt(self.delegator.as_deref()).is_some() && !event.is_replacement();
        if is_prompt && self.replied {
            self.end_turn()?;
        }
        self.enter_turn(event.time)?;
        let mut blocks = event.blocks().to_vec();
        let mut seqs = Vec::new();
        let speaks = blocks.iter().any(|block| block["type"] == "text");
        if event.kind == Kind::AssistantMessage && speaks {
            let said = blocks.extract_if(.., |block| block["type"] != "tool-call").collect();
            seqs.push(self.reply(event, said)?);
        }
        let content: Vec<_> = blocks.into_iter().flat_map(as_users_blocks).collect();
        let source = if is_prompt { "user" } else { NOTICE };
        let mut message = rows::user_message(&self.fresh_id(), source, content.into(), event.time);
        self.cover_as(event, &mut message);
        if !message.blocks().is_empty() || message.is_replacement() {
            seqs.push(self.builder.append(message)?);
        }
        self.copies.insert(event.seq, seqs);
        Ok(())
    }

    fn reply(&mut self, original: &Event, content: Value) -> Mended<u64> {
        let time = original.time;
        if std::mem::replace(&mut self.replied, true) {
            let last = self.place();
            self.builder.append(last.event(Kind::StepEnd, time, json!({})))?;
            let next = StepPlace { step: last.step + 1, ..last };
            self.builder.append(next.event(Kind::StepStart, time, json!({})))?;
        }
        let model = Model::named_by(&original.message()["source"]).unwrap_or_else(Model::unknown);
        self.builder.append(self.place().reply(&self.fresh_id(), &model, content, time))
    }

    /// Makes `copy` replace the copies of what `original` replaces.
    fn cover_as(&self, original: &Event, copy: &mut Event) {
        let Some(SurfaceOp::Replace { start, end }) = original.surface_op else { return };
        let surface = &self.builder.state.surface;
        let cited = original.sources.iter().flatten().chain([&start, &end]);
        let copies = cited.filter_map(|seq| self.copies.get(seq)).flatten();
        let places: Vec<_> = copies.filter_map(|seq| surface.position(*seq)).collect();
        if let (Some(first), Some(last)) = (places.iter().min(), places.iter().max()) {
            let covered = surface.seqs(*first..=*last);
            let (start, end) = (covered[0], covered[last - first]);
            (copy.surface_op, copy.sources) =
                (Some(SurfaceOp::Replace { start, end }), Some(covered));
        }
    }

    fn enter_turn(&mut self, time: i64) -> Mended {
        if !self.builder.state.turns.in_turn {
            let first = StepPlace { turn: self.place().turn + 1, step: 1 };
            self.builder.append(rows::turn_start(first.turn, time))?;
            self.builder.append(first.event(Kind::StepStart, time, json!({})))?;
            if first.turn == 1 {
                self.builder.append(first.empty_head(&self.fresh_id(), time))?;
            }
        }
        Ok(())
    }

    fn end_turn(&mut self) -> Mended {
        if let Some(turn) = self.builder.state.turns.open_turn() {
            let time = self.builder.time();
            let reason =
                if std::mem::take(&mut self.replied) { "completed" } else { "interrupted" };
            self.builder.append(self.place().event(Kind::StepEnd, time, json!({})))?;
            self.builder.append(rows::turn_end(turn, reason, time))?;
        }
        Ok(())
    }

    fn place(&self) -> StepPlace {
        self.builder.state.turns.place()
    }

    fn fresh_id(&self) -> String {
        format!("drydock-salvage-{}", self.builder.rows())
    }
}

/// What a message in the user's slot can hold of `block`.
fn as_users_blocks(block: Value) -> Vec<Value> {
    let keys: &[_] = match block["type"].text() {
        "image" | "file" => return vec![block],
        "tool-call" => &["name", "arguments"],
        _ => &["text"],
    };
    keys.iter().filter_map(|key| block[key].name()).map(text_block).collect()
}
