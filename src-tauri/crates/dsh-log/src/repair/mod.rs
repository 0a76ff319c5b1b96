//! The one repair: it rebuilds a valid log around every message that can still be read.
//!
//! The reader salvages and parses. Here rows are untangled, their references bound, their contents
//! normalised, and the frame of turns, steps and calls is rebuilt around them. The builder then
//! numbers and validates. Bookkeeping may be made up; words never are. A row that fits nowhere
//! stays in the log, disarmed.

mod calls;
mod edits;
mod frame;
mod inbox;
mod lost_replies;
mod normalise;
mod pairs;
mod records;
mod salvage;
mod shadows;
mod survey;

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::io::{self, Write};

use serde_json::json;

pub use self::salvage::salvage;
pub use self::survey::Survey;
use crate::attachment::Digest;
use crate::json::Json;
use crate::rows::{self, Model};
use crate::sent::SentMessages;
use crate::untangle::{Row, Untangler};
use crate::{BuildError, Builder, Code, Encoding, Event, Header, Kind, SentDifference};

/// The source kind of what a repair had to take out of its place.
const NOTICE: &str = "plugin:drydock/recovered";

/// The type of a row that DSH skips, and that only keeps two others apart.
const SPACER: &str = "plugin:drydock/spacer";

type Mended<T = ()> = Result<T, BuildError>;

/// What a repair kept, lost and changed.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Report {
    /// Prompts, replies and tool results, each counted once.
    pub messages_before: u64,
    /// Those, and the ones restored from a second copy.
    pub messages_after: u64,
    pub turns_with_loss: BTreeSet<u64>,
    pub turns_unverified: BTreeSet<u64>,
    pub sent: SentDifference,
    /// The text of each prompt that was taken out of a fork's queue.
    pub dropped_prompts: Vec<String>,
    /// For the caller to fill in, since only the home knows which images are lost.
    pub withheld_images: u64,
    /// Images that were withheld, and are sent again.
    pub restored_images: u64,
    /// How often each kind of change was made.
    pub changes: BTreeMap<String, u64>,
}

/// Takes the events of a surveyed log, in the reader's order, and writes a valid one.
pub struct Mender<'a, W> {
    survey: &'a Survey,
    builder: Builder<W>,
    untangler: Untangler,
    edits: edits::EditMover<'a>,
    sent_before: SentMessages,
    drops_inherited_prompts: bool,
    ends_last_turn: bool,
    images_to_send: BTreeSet<Digest>,
    report: Report,
    rows_read: u64,
    fork_points: usize,
    /// Its header was a fork's before the repair.
    is_stated_fork: bool,
    /// The time and the seq, in the damaged log, of the row in hand.
    time: i64,
    old_seq: u64,
    model: Model,
    /// The rows that the damaged log did not have.
    made_up: HashSet<u64>,
    frame: frame::TurnState,
    calls: calls::Calls,
    inbox: inbox::ReplayedInbox,
    shadows: shadows::Shadows,
    aliases: records::Aliases,
}

impl<'a, W: Write> Mender<'a, W> {
    pub fn new(
        out: W,
        encoding: Encoding,
        header: &Header,
        survey: &'a Survey,
    ) -> io::Result<Self> {
        let is_stated_fork = header.seeded || header.parent.is_some();
        let seeded = !survey.fork_points.is_empty();
        let header = Header { seeded, side: header.side && seeded, ..header.clone() };
        let mut builder = Builder::new(out, encoding, &header)?;
        builder.sent = Some(SentMessages::default());
        Ok(Self {
            survey,
            time: builder.time(),
            builder,
            untangler: Untangler::default(),
            edits: edits::EditMover::new(&survey.edits),
            sent_before: SentMessages::default(),
            drops_inherited_prompts: false,
            ends_last_turn: false,
            images_to_send: BTreeSet::new(),
            report: Report::default(),
            rows_read: 0,
            fork_points: 0,
            is_stated_fork,
            old_seq: 0,
            model: survey.model.clone().unwrap_or_else(Model::unknown),
            made_up: HashSet::new(),
            frame: frame::TurnState::default(),
            calls: calls::Calls::default(),
            inbox: inbox::ReplayedInbox::default(),
            shadows: shadows::Shadows::default(),
            aliases: records::Aliases::default(),
        })
    }

    /// Also withdraws the prompts that [`crate::Validator::inherited_prompts`] counts.
    pub fn drop_inherited_prompts(&mut self) {
        self.drops_inherited_prompts = true;
    }

    /// Undoes [`Builder::withhold_images`] for `images`. What DSH itself offloaded stays so.
    pub fn send_again(&mut self, images: BTreeSet<Digest>) {
        self.images_to_send = images;
    }

    /// Ends a last turn that a crash left open, as DSH does when it opens the session.
    pub fn end_last_turn(&mut self) {
        self.ends_last_turn = true;
    }

    pub fn push(&mut self, event: Event) -> Result<(), BuildError> {
        let frames = &self.survey.damaged_frames;
        let nearest = frames.get(frames.partition_point(|rows| rows.end <= self.rows_read));
        let unverified = nearest.is_some_and(|rows| rows.contains(&self.rows_read));
        self.rows_read += 1;
        self.untangler.push(event, 1, unverified).into_iter().try_for_each(|row| self.mend(row))
    }

    /// The builder, for the caller to add to and finish. An open last turn stays open.
    pub fn finish(mut self) -> Result<(Builder<W>, Report), BuildError> {
        self.untangler.finish().into_iter().try_for_each(|row| self.mend(row))?;
        if self.survey.lost_its_end() {
            self.bridge_gap()?;
        }
        self.flush_prune()?;
        self.end_compaction()?;
        if self.ends_last_turn {
            self.close_turn()?;
        }
        self.hide_unpaired()?;
        if self.drops_inherited_prompts {
            self.cancel_inherited_prompts()?;
        }
        self.report.sent = self.sent_before.compare(&self.builder.sent.take().unwrap_or_default());
        self.count("put an edited reply after its original", self.edits.count_moved());
        let (earlier, own) = (self.survey.dropped, self.untangler.dropped);
        self.count("dropped a repeated row", earlier.repeats + own.repeats);
        self.count("dropped a closing row from a second writer", earlier.closers + own.closers);
        Ok((self.builder, self.report))
    }

    fn mend(&mut self, Row { event, missing, unverified }: Row) -> Mended {
        self.shadows.note_row(missing);
        if missing > 0 {
            self.time = event.time;
            self.bridge_gap()?;
        }
        self.sent_before.push(&event);
        let seq = event.seq;
        for event in self.edits.rewrite(event) {
            // An edit that is put in the gap does not fill all of it.
            self.frame.after_gap |= missing > 0 && event.seq == seq;
            self.mend_event(event)?;
        }
        if unverified {
            self.report.turns_unverified.insert(self.builder.state.turns.turn.max(1));
        }
        Ok(())
    }

    fn mend_event(&mut self, mut event: Event) -> Mended {
        (self.time, self.old_seq) = (event.time, event.seq);
        self.builder.bind(&mut event);
        self.shadows.recognise_checkpoint(&mut event);
        let state =
            |it: &Event| (it.identity(), it.ignorable, it.surface_op.clone(), it.sources.clone());
        let before = state(&event);
        normalise::normalise(&mut event, &self.fresh_id(), &self.model)?;
        if state(&event) != before {
            self.note(format!("mended the contents of {}", event.kind));
        }
        if event.kind == Kind::AssistantMessage {
            self.model = survey::model_of(&event).unwrap_or_else(|| self.model.clone());
        }
        self.fork_points += usize::from(event.is_fork_point());
        self.report.messages_before += u64::from(is_conversation(&event));
        if event.kind != Kind::ToolResult {
            self.flush_prune()?;
        }
        match event.kind {
            Kind::TurnStart | Kind::TurnEnd | Kind::StepStart | Kind::StepEnd => {
                self.mend_boundary(event)
            }
            _ if event.is_replacement() && event.kind.is_known() => self.mend_replacement(event),
            Kind::UserMessage => self.mend_prompt(event),
            Kind::SystemMessage | Kind::DeveloperMessage | Kind::AssistantAttempt => {
                self.mend_in_step(event)
            }
            Kind::AssistantMessage => self.mend_reply(event),
            Kind::ToolCall => self.mend_call(event),
            Kind::ToolResult => self.mend_result(event),
            Kind::InboxSpliced => self.mend_splice(event),
            Kind::AgentRetry => self.mend_agent_retry(event),
            Kind::CompactionStart
            | Kind::CompactionSummary
            | Kind::CompactionEnd
            | Kind::CompactionPrune => self.mend_compaction(event),
            _ => self.mend_record(event),
        }
    }

    fn bridge_gap(&mut self) -> Mended {
        self.report.turns_with_loss.insert(self.builder.state.turns.turn.max(1));
        self.frame.after_gap = true;
        self.suspect_inbox()
    }

    /// Writes the row in hand. If it still breaks a rule, it is disarmed instead, and the words of
    /// a message go before the model as a notice.
    fn keep(&mut self, mut event: Event) -> Mended<u64> {
        self.separate_from_announcement(&event)?;
        let is_message = is_conversation(&event);
        self.report.messages_after += u64::from(is_message);
        let seq = if self.fits(&mut event) {
            self.builder.append(event)?
        } else {
            let words =
                event.blocks().iter().filter(|block| is_message && block["type"] != "tool-call");
            let words: Vec<_> =
                words.filter(|block| crate::rules::can_send("user", block)).cloned().collect();
            if !words.is_empty() {
                self.add_head()?;
                self.add(
                    "a notice that holds a stray message",
                    rows::user_message(&self.fresh_id(), NOTICE, words.into(), self.time),
                )?;
            }
            self.set_aside(event)?
        };
        self.builder.label(self.old_seq, seq);
        Ok(seq)
    }

    fn fits(&self, event: &mut Event) -> bool {
        let is_inherited = self.fork_points < self.survey.fork_points.len();
        let Err(violation) = self.builder.check(event) else { return true };
        // Keeping these would make it a fork without a parent, which only a newer DSH opens.
        let needs_parent = violation.code == Code::ForeignReceipt && !self.is_stated_fork;
        is_inherited && violation.is_lawful_if_inherited() && !needs_parent
    }

    fn set_aside(&mut self, mut event: Event) -> Mended<u64> {
        self.note(format!("disarmed {}", event.kind));
        event.disarm();
        self.builder.append(event)
    }

    /// Writes a row that the damaged log did not have.
    fn add(&mut self, what: &str, event: Event) -> Mended<u64> {
        self.separate_from_announcement(&event)?;
        self.note(format!("added {what}"));
        let seq = self.builder.append(event)?;
        self.made_up.insert(seq);
        Ok(seq)
    }

    /// A summary or a prune binds only the very next row to its range.
    fn separate_from_announcement(&mut self, event: &Event) -> Mended {
        if self.builder.state.surface.differs_from_announced(event) {
            let spacer = Event::new(Kind::Other(SPACER.to_owned()), self.time, json!({}));
            self.add("a row between a summary and a replacement of another range", spacer)?;
        }
        Ok(())
    }

    fn fresh_id(&self) -> String {
        format!("drydock-repair-{}-{}", self.time, self.builder.rows())
    }

    fn note(&mut self, change: String) {
        *self.report.changes.entry(change).or_default() += 1;
    }

    fn count(&mut self, change: &str, times: u64) {
        if times > 0 {
            self.report.changes.insert(change.to_owned(), times);
        }
    }
}

/// Whether it is a prompt, a reply or the output of a tool.
fn is_conversation(event: &Event) -> bool {
    let is_output =
        matches!(event.kind, Kind::AssistantMessage | Kind::ToolResult) && !event.is_closer();
    (event.is_human() || is_output)
        && !event.is_replacement()
        && event.message()["content"].is_array()
}

fn set_place(event: &mut Event, place: rows::StepPlace) {
    if event.data["turn"] == place.turn && event.data["step"] == place.step {
        return;
    }
    event.data.edit(|data| {
        data.set("turn", place.turn);
        data.set("step", place.step);
    });
}
