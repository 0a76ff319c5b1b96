//! The one mapping from a neutral conversation to a DSH log.
//!
//! It writes no request header and no permissions, so DSH continues with the user's own.

use std::collections::{HashMap, HashSet, VecDeque};
use std::io::Write;
use std::ops::Range;

use dsh_log::json::Json;
use dsh_log::rows::{Model, StepPlace, text_block};
use dsh_log::{BuildError, Builder, Event, Kind, SurfaceOp, rows};
use importers::{Body, Branch, Conversation, Entry, Replaced, Source};
use serde_json::{Value, json};

use super::{BlockBuilder, abandoned, fit};

const CONTEXT: &str = "plugin:drydock/context";
const DELEGATION: &str = "plugin:drydock/delegation";

type Result<T = ()> = std::result::Result<T, BuildError>;

pub struct ChatLogWriter<'a, W> {
    pub builder: Builder<W>,
    pub blocks: BlockBuilder<'a>,
    pub turns: u64,
    source: &'a Source,
    chat: &'a Conversation,
    /// No row is later than this.
    now: i64,
    model: Model,
    /// The last step of the open turn.
    open: Option<StepPlace>,
    has_head: bool,
    /// The messages that the model is sent, each with the entry that it starts at.
    surface: Vec<(u64, usize)>,
    /// Catalog rows that are yet to be written, each with the time at which its subagent started.
    subagents: VecDeque<Event>,
    is_subagent: bool,
    /// The abandoned branches that are yet to be passed.
    branches: &'a [Branch],
    /// The ids of those that an earlier import wrote.
    carried_branches: HashSet<String>,
}

/// The entries of one request to the model.
#[derive(Default)]
struct ChatStep {
    inputs: Vec<usize>,
    answer: Vec<usize>,
}

impl<'a, W: Write> ChatLogWriter<'a, W> {
    pub fn new(
        builder: Builder<W>,
        (source, chat): (&'a Source, &'a Conversation),
        blocks: BlockBuilder<'a>,
        now: i64,
    ) -> Self {
        let model = Model { provider: source.name.to_owned(), name: source.label.to_owned() };
        let (turns, open, has_head, surface, subagents, carried_branches) = Default::default();
        let is_subagent = chat.is_subagent;
        Self {
            builder,
            blocks,
            turns,
            source,
            chat,
            now,
            model,
            open,
            has_head,
            surface,
            subagents,
            is_subagent,
            branches: &chat.abandoned,
            carried_branches,
        }
    }

    /// Takes over a row of an earlier import of this chat.
    pub fn carry(&mut self, event: Event) -> Result {
        let seq = self.builder.rows();
        self.turns += u64::from(event.kind == Kind::TurnStart);
        self.is_subagent |= event.kind == Kind::SubagentDescriptor;
        self.carried_branches.extend(abandoned::id_in(&event).map(str::to_owned));
        self.follow(&event, seq);
        self.builder.carry(event).map(drop)
    }

    /// Must come first in the log of a subagent.
    pub fn describe_as_subagent(&mut self, label: &str) -> Result {
        self.is_subagent = true;
        self.add(rows::subagent_descriptor(label, self.builder.time())).map(drop)
    }

    /// Subagents are to be listed oldest first.
    pub fn list_subagent(&mut self, id: &str, created_at: u64, label: &str) {
        let row = rows::subagent_listing(id, created_at, label, created_at.cast_signed());
        self.subagents.push_back(row);
    }

    /// Writes the entries from `start` on.
    pub fn write(&mut self, start: usize) -> Result {
        let entries = &self.chat.entries;
        let results = results_of(entries, start);
        let answered: HashSet<_> = results.values().collect();
        let first_sent = fit::first_sent(entries);
        let mut step = ChatStep::default();
        for (at, entry) in entries.iter().enumerate() {
            let is_cut = first_sent.is_some_and(|first| first.max(start) == at);
            let ends_step = match &entry.body {
                Body::Model(name) if *name == self.model.name => false,
                Body::Reasoning(_) | Body::Reply(_) | Body::Call { .. } => false,
                Body::Summary { .. } => true,
                Body::Prompt(_) => !step.answer.is_empty(),
                // Reasoning waits for the reply that it leads to.
                _ => step.answer.iter().any(|at| !matches!(entries[*at].body, Body::Reasoning(_))),
            };
            if ends_step || is_cut {
                self.write_step(std::mem::take(&mut step), &results)?;
            }
            if let Some(first) = first_sent.filter(|_| is_cut) {
                self.compact(&fit::stand_in(entries, first), 0..first)?;
            }
            match &entry.body {
                Body::Model(name) => self.model.name.clone_from(name),
                _ if at < start || answered.contains(&at) => {}
                Body::Summary { text, replaces } if self.sends_any_of(range_of(*replaces, at)) => {
                    self.write_branches_up_to(at)?;
                    self.compact(text, range_of(*replaces, at))?
                }
                Body::Reasoning(_) | Body::Reply(_) | Body::Call { .. } => step.answer.push(at),
                _ => step.inputs.push(at),
            }
        }
        self.write_step(step, &results)?;
        self.write_branches_up_to(usize::MAX)?;
        self.list_subagents_up_to(i64::MAX)?;
        self.end_turn()?;
        if first_sent == Some(entries.len()) {
            self.compact(&fit::stand_in(entries, entries.len()), 0..entries.len())?;
        }
        self.blocks.tally.shadowed += u32::from(first_sent.is_some());
        Ok(())
    }

    fn write_step(&mut self, step: ChatStep, results: &HashMap<usize, usize>) -> Result {
        let entries = &self.chat.entries;
        let Some(&first) = step.inputs.iter().chain(&step.answer).next() else { return Ok(()) };
        self.write_branches_up_to(first)?;
        if step.inputs.iter().any(|at| matches!(entries[*at].body, Body::Prompt(_))) {
            self.end_turn()?;
        }
        let time = self.time_of(first);
        let place = match self.open {
            Some(last) => StepPlace { step: last.step + 1, ..last },
            None => {
                self.turns += 1;
                self.add(rows::turn_start(self.turns, time))?;
                StepPlace { turn: self.turns, step: 1 }
            }
        };
        self.open = Some(place);
        self.add(place.event(Kind::StepStart, time, json!({})))?;
        if !self.has_head {
            self.add(place.empty_head(&self.id_at(first), time))?;
        }
        step.inputs.into_iter().try_for_each(|at| self.write_input(at))?;
        self.write_answer(place, &step.answer, results)?;
        self.list_subagents_up_to(self.builder.time())?;
        self.add(place.event(Kind::StepEnd, self.builder.time(), json!({}))).map(drop)
    }

    /// Writes the abandoned branches that lie before the entry `at`.
    fn write_branches_up_to(&mut self, at: usize) -> Result {
        let due;
        (due, self.branches) =
            self.branches.split_at(self.branches.partition_point(|branch| branch.position <= at));
        for branch in due {
            let id = branch.id();
            if !self.carried_branches.contains(&id) {
                let blocks = self.blocks.of_branch(branch, self.source.label);
                self.add(abandoned::record(&id, blocks, self.builder.time()))?;
            }
        }
        Ok(())
    }

    fn write_input(&mut self, at: usize) -> Result {
        self.write_branches_up_to(at)?;
        let tool = self.source.label;
        let labelled = |label: String, blocks| [vec![text_block(&label)], blocks].concat();
        let (kind, content) = match &self.chat.entries[at].body {
            Body::Prompt(parts) if self.is_subagent => (DELEGATION, self.blocks.of_parts(parts)),
            Body::Prompt(parts) => ("user", self.blocks.of_parts(parts)),
            Body::Context(parts) => {
                let label = format!("[Added by {tool}, not typed by the user]");
                (CONTEXT, labelled(label, self.blocks.of_parts(parts)))
            }
            // Model APIs refuse a result that has no call.
            Body::Result { output, .. } => {
                let label = format!("[The result of a call that {tool} did not keep]");
                (CONTEXT, labelled(label, self.blocks.of_parts(output)))
            }
            // It stands for nothing in this chat.
            Body::Summary { text, .. } if !text.trim().is_empty() => {
                let label = format!("[A summary of what came before, by {tool}]");
                (CONTEXT, labelled(label, vec![self.blocks.of_text(text)]))
            }
            _ => return Ok(()),
        };
        let message = rows::user_message(&self.id_at(at), kind, content.into(), self.time_of(at));
        self.add(message).map(drop)
    }

    fn write_answer(
        &mut self,
        place: StepPlace,
        answer: &[usize],
        results: &HashMap<usize, usize>,
    ) -> Result {
        let Some(&first) = answer.first() else { return Ok(()) };
        self.write_branches_up_to(first)?;
        let blocks: Vec<_> = answer.iter().map(|at| self.block_of(*at)).collect();
        let (id, time) = (self.id_at(first), self.time_of(first));
        self.add(place.reply(&id, &self.model, json!(blocks), time))?;
        for (at, block) in answer.iter().zip(&blocks).filter(|(_, block)| block.has("id")) {
            let call = self.add(place.call(block, self.time_of(*at)))?;
            let call_id = block["id"].text();
            let result = match results.get(at).map(|at| (*at, &self.chat.entries[*at].body)) {
                Some((at, Body::Result { output, failed, .. })) => {
                    let mut result = place.result(&self.id_at(at), call_id, "", self.time_of(at));
                    let content = self.blocks.of_parts(output);
                    result.data.edit(|data| {
                        data["message"]["content"] = content.into();
                        data["message"]["isError"] = (*failed).into();
                    });
                    result
                }
                _ => {
                    let (seq, time) = (self.builder.rows(), self.builder.time());
                    place.missing_result(call_id, Some(call), seq, time)
                }
            };
            self.add(result)?;
        }
        Ok(())
    }

    fn block_of(&mut self, at: usize) -> Value {
        match &self.chat.entries[at].body {
            Body::Reasoning(text) => json!({"type": "reasoning", "text": self.blocks.mask(text)}),
            Body::Call { name, arguments, .. } => {
                // The source's own ids may repeat, and other providers may refuse their form.
                let id = format!("call_{at}_{}", self.builder.rows());
                self.blocks.of_call(&id, name, arguments)
            }
            Body::Reply(text) => self.blocks.of_text(text),
            _ => Value::Null,
        }
    }

    /// Puts `summary` in the place of all that the model is sent of those `entries`.
    fn compact(&mut self, summary: &str, entries: Range<usize>) -> Result {
        let rest = self.surface.iter().skip_while(|(_, entry)| *entry < entries.start);
        let covered = rest.take_while(|(_, entry)| *entry < entries.end);
        let shadowed: Vec<_> = covered.map(|(seq, _)| *seq).collect();
        let summary = match summary.trim() {
            "" => format!("{} compacted the earlier part of this conversation.", self.source.label),
            summary => self.blocks.mask(summary).into_owned(),
        };
        let (id, time) = (self.id_at(0), self.builder.time());
        let turn = self.open.map(|place| place.turn);
        let rows = rows::compaction(&id, turn, &summary, shadowed, time);
        rows.into_iter().try_for_each(|row| self.add(row).map(drop))
    }

    fn sends_any_of(&self, entries: Range<usize>) -> bool {
        let first = self.surface.iter().find(|(_, entry)| *entry >= entries.start);
        first.is_some_and(|(_, entry)| *entry < entries.end)
    }

    fn list_subagents_up_to(&mut self, time: i64) -> Result {
        while let Some(row) = self.subagents.pop_front_if(|row| row.time <= time) {
            self.add(Event { time: self.builder.time(), ..row })?;
        }
        Ok(())
    }

    fn end_turn(&mut self) -> Result {
        let Some(StepPlace { turn, .. }) = self.open.take() else { return Ok(()) };
        self.add(rows::turn_end(turn, "completed", self.builder.time())).map(drop)
    }

    fn add(&mut self, event: Event) -> Result<u64> {
        self.follow(&event, self.builder.rows());
        self.builder.append(event)
    }

    /// Keeps `surface` in step with the row that gets `seq`.
    fn follow(&mut self, event: &Event, seq: u64) {
        let last = self.surface.last().map_or(0, |(_, entry)| *entry);
        match (&event.kind, &event.surface_op) {
            (Kind::SystemMessage, _) => self.has_head = true,
            (_, Some(SurfaceOp::Replace { start, end })) => {
                let place = |row: &u64| self.surface.iter().position(|(seq, _)| seq == row);
                if let (Some(first), Some(last)) = (place(start), place(end)) {
                    let entry = self.surface[first].1;
                    self.surface.splice(first..=last.max(first), [(seq, entry)]);
                }
            }
            // A result is never parted from its call.
            (Kind::ToolResult, _) => self.surface.push((seq, last)),
            (Kind::UserMessage | Kind::AssistantMessage, _) => {
                let entry = event.message()["id"].text().split('-').nth(1).map(str::parse);
                self.surface.push((seq, entry.and_then(|it| it.ok()).unwrap_or(last)));
            }
            _ => {}
        }
    }

    /// The id of the next message. It names the entry, for when the chat has grown.
    fn id_at(&self, entry: usize) -> String {
        format!("import-{entry}-{}", self.builder.rows())
    }

    fn time_of(&self, entry: usize) -> i64 {
        self.chat.entries[entry].time.unwrap_or_default().min(self.now).max(self.builder.time())
    }
}

/// From each call to its result. Where an id repeats, a result answers the latest call that waits;
/// where there are no ids, the earliest since the last prompt.
fn results_of(entries: &[Entry], start: usize) -> HashMap<usize, usize> {
    let (mut waiting, mut results) = (HashMap::<&str, VecDeque<usize>>::new(), HashMap::new());
    for (at, entry) in entries.iter().enumerate().skip(start) {
        match &entry.body {
            Body::Prompt(_) => drop(waiting.remove("")),
            Body::Call { id, .. } => waiting.entry(id).or_default().push_back(at),
            Body::Result { id, .. } => {
                let calls = waiting.entry(id).or_default();
                let call = if id.is_empty() { calls.pop_front() } else { calls.pop_back() };
                results.extend(call.map(|call| (call, at)));
            }
            _ => {}
        }
    }
    results
}

/// The entries that a summary stands for, if it is the entry `at`.
fn range_of(replaces: Replaced, at: usize) -> Range<usize> {
    match replaces {
        Replaced::AllButLast(kept) => 0..at.saturating_sub(kept),
        Replaced::Last(count) => at.saturating_sub(count)..at,
    }
}
