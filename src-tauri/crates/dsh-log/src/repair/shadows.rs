//! Keeps compacted, pruned and withdrawn text hidden from the model, though rows around it changed.

use std::collections::{HashMap, HashSet};
use std::io::Write;
use std::ops::RangeInclusive;

use serde_json::{Value, json};

use super::calls::set_call_id;
use super::{Mended, Mender, NOTICE, set_place};
use crate::json::Json;
use crate::rows::{self, StepPlace};
use crate::rules::{Node, Role, shadowed_range};
use crate::{Event, Kind, SurfaceOp};

#[derive(Default)]
pub(super) struct Shadows {
    /// The step and the call id of each result, which its replacement must repeat.
    pub results: HashMap<u64, (StepPlace, String)>,
    /// The keys that name the open compaction.
    open: Option<Value>,
    summarised: bool,
    /// The open compaction's summary, until its checkpoint has taken effect.
    summary: Option<PendingSummary>,
    /// A prune, held until the replacement that it announces is known to fit.
    prune: Option<Event>,
}

/// A summary hides nothing by itself. Only its checkpoint, the next row, does, and a compaction that
/// was abandoned has none.
struct PendingSummary {
    data: Value,
    /// How many rows are missing right after it, where its checkpoint would be.
    lost_rows: u64,
    /// How many have been read since, with the one in hand.
    later_rows: u64,
    /// A tool made it. DSH's own compactions run between steps, and are not rolled back.
    is_from_tool: bool,
}

impl PendingSummary {
    /// `other_rows` is how many of the lost rows are known to be something else.
    fn has_lost_its_checkpoint(&self, other_rows: u64) -> bool {
        self.lost_rows > other_rows && !self.is_from_tool
    }
}

impl Shadows {
    /// Takes note of a row, and of how many are `missing` before it.
    pub fn note_row(&mut self, missing: u64) {
        let Some(summary) = &mut self.summary else { return };
        if summary.later_rows == 0 {
            summary.lost_rows = missing;
        }
        summary.later_rows += 1;
    }

    /// A checkpoint whose `surfaceOp` is damaged replaces what its summary says.
    pub fn recognise_checkpoint(&self, event: &mut Event) {
        let Some(summary) = &self.summary else { return };
        if matches!(event.surface_op, None | Some(SurfaceOp::Other(_)))
            && event.message()["source"]["kind"] == "compact-checkpoint"
            && let Some((start, end)) = shadowed_range(&summary.data)
        {
            event.surface_op = Some(SurfaceOp::Replace { start, end });
        }
    }
}

impl<W: Write> Mender<'_, W> {
    pub(super) fn mend_compaction(&mut self, mut event: Event) -> Mended {
        let turn = self.builder.state.turns.open_turn();
        match event.kind {
            Kind::CompactionPrune => {
                self.shadows.prune = Some(event);
                return Ok(());
            }
            Kind::CompactionStart => {
                self.end_compaction()?;
                event.data.edit(|data| data.set("turn", turn));
                self.shadows.open = self.fits(&mut event).then(|| owner(&event.data));
            }
            Kind::CompactionSummary => {
                self.enter_compaction(&event.data)?;
                let range = &event.data["shadowedRange"];
                let cited = event.data["shadowedSeqs"].items().iter().filter_map(Json::count);
                if let Some(span) =
                    self.find_span(range["start"].count(), range["end"].count(), cited)
                {
                    let seqs = self.builder.state.surface.seqs(span);
                    event.data.edit(|data| {
                        data.set(
                            "shadowedRange",
                            json!({"start": seqs.first(), "end": seqs.last()}),
                        );
                        data.set("shadowedSeqs", seqs);
                    });
                }
                if self.fits(&mut event) {
                    self.shadows.summarised = true;
                    self.shadows.summary = Some(PendingSummary {
                        data: Value::clone(&event.data),
                        lost_rows: 0,
                        later_rows: 0,
                        is_from_tool: self.calls.are_waiting(),
                    });
                }
            }
            _ if self.builder.state.compactions.owns(&event.data) => {
                if !event.data.has("error") {
                    // An end that comes after other rows may itself be the row that was missed.
                    self.restore_checkpoint_if(|it| {
                        it.has_lost_its_checkpoint(u64::from(it.later_rows > 1))
                    })?;
                }
                self.close_compaction(&mut event);
            }
            _ => {}
        }
        self.keep(event).map(drop)
    }

    /// Ends the open compaction, whose own end is lost.
    pub(super) fn end_compaction(&mut self) -> Mended {
        let Some(owner) = self.shadows.open.clone() else { return Ok(()) };
        // One of the lost rows is that end.
        self.restore_checkpoint_if(|summary| summary.has_lost_its_checkpoint(1))?;
        let mut end = Event::new(Kind::CompactionEnd, self.builder.time(), owner);
        self.close_compaction(&mut end);
        self.add("compaction/end", end).map(drop)
    }

    fn close_compaction(&mut self, end: &mut Event) {
        let summarised = std::mem::take(&mut self.shadows.summarised);
        (self.shadows.open, self.shadows.summary) = (None, None);
        end.data.edit(|data| {
            data.set("turn", self.builder.state.turns.open_turn());
            if !summarised && !data.has("error") {
                data.set("error", "interrupted");
            }
        });
    }

    /// Opens the compaction that `member` names, if its start is lost.
    fn enter_compaction(&mut self, member: &Value) -> Mended {
        if self.builder.state.compactions.owns(member) || member["compactionId"].name().is_none() {
            return Ok(());
        }
        self.end_compaction()?;
        let mut data = owner(member);
        self.shadows.open = Some(data.clone());
        data.set("turn", self.builder.state.turns.open_turn());
        self.add("compaction/start", Event::new(Kind::CompactionStart, self.time, data)).map(drop)
    }

    /// The summary holds the words of its checkpoint, so a lost checkpoint can be made again.
    fn restore_checkpoint_if(&mut self, is_lost: fn(&PendingSummary) -> bool) -> Mended {
        let Some(PendingSummary { data: summary, .. }) =
            self.shadows.summary.take().filter(is_lost)
        else {
            return Ok(());
        };
        let mut checkpoint = rows::user_message(
            &self.fresh_id(),
            "",
            summary["summary"].clone(),
            self.builder.time(),
        );
        let mut source = owner(&summary);
        source.set("kind", "compact-checkpoint");
        checkpoint.data.edit(|data| data.set("source", source));
        super::normalise::normalise(&mut checkpoint, "", &self.model)?;
        let range = &summary["shadowedRange"];
        if let Some(span) = self.find_span(range["start"].count(), range["end"].count(), []) {
            self.cover(&mut checkpoint, span);
            self.add("a checkpoint from its summary", checkpoint)?;
        }
        Ok(())
    }

    pub(super) fn mend_replacement(&mut self, mut event: Event) -> Mended {
        let Some(SurfaceOp::Replace { start, end }) = event.surface_op else { return Ok(()) };
        if event.kind == Kind::ToolResult {
            return self.mend_pruned_result(event, start);
        }
        if event.is_checkpoint() {
            self.enter_compaction(&event.data["source"])?;
        }
        if event.kind == Kind::UserMessage {
            self.shadows.summary = None;
        } else {
            self.enter_step(&mut event)?;
        }
        let surface = &self.builder.state.surface;
        let span = match (&event.kind, surface.position(start)) {
            (Kind::SystemMessage, None | Some(0)) if surface.has_head() => Some(0..=0),
            _ => self.find_span(Some(start), Some(end), event.sources.iter().flatten().copied()),
        };
        let span = match span {
            Some(span) if !self.survey.sides.is_empty() => {
                self.spare_other_writers(&event, span)?
            }
            span => span,
        };
        match span {
            Some(span) => self.cover(&mut event, span),
            None => {
                (event.surface_op, event.sources) = (Some(SurfaceOp::Append), None);
                if event.kind != Kind::SystemMessage {
                    self.add_head()?;
                }
            }
        }
        self.keep(event).map(drop)
    }

    /// Another writer's messages may lie within `span`, and `replacement` knew nothing of them. Returns
    /// the first stretch that it cites, and hides the later ones.
    fn spare_other_writers(
        &mut self,
        replacement: &Event,
        span: RangeInclusive<usize>,
    ) -> Mended<Option<RangeInclusive<usize>>> {
        let cited: HashSet<_> = replacement.sources.iter().flatten().collect();
        let seqs = self.builder.state.surface.seqs(span.clone());
        let mut stretches = seqs.split(|seq| !cited.contains(seq)).filter(|it| !it.is_empty());
        let Some(first) = stretches.next() else { return Ok(Some(span)) };
        let find = |mender: &Self, seqs: &[u64]| {
            mender.find_span(seqs.first().copied(), seqs.last().copied(), seqs.iter().copied())
        };
        for later in stretches {
            if let Some(span) = find(self, later) {
                self.hide(span)?;
            }
        }
        Ok(find(self, first))
    }

    /// If the shorter result does not fit, both it and its prune go: the full one is still there.
    fn mend_pruned_result(&mut self, mut event: Event, original: u64) -> Mended {
        let known = self.shadows.results.get(&original).cloned();
        if let Some((place, call_id)) = &known {
            set_place(&mut event, *place);
            set_call_id(&mut event, call_id);
        }
        if !self.fits(&mut event) {
            if let Some(prune) = self.shadows.prune.take() {
                self.set_aside(prune)?;
            }
            if known.is_some() {
                self.builder.label(self.old_seq, original);
            }
            return self.set_aside(event).map(drop);
        }
        self.flush_prune()?;
        let seq = self.keep(event)?;
        self.shadows.results.extend(known.map(|known| (seq, known)));
        Ok(())
    }

    pub(super) fn flush_prune(&mut self) -> Mended {
        let Some(mut prune) = self.shadows.prune.take() else { return Ok(()) };
        let old_seq = prune.seq;
        let seq = if self.fits(&mut prune) {
            self.builder.append(prune)?
        } else {
            self.set_aside(prune)?
        };
        self.builder.label(old_seq, seq);
        Ok(())
    }

    pub(super) fn hide(&mut self, span: RangeInclusive<usize>) -> Mended {
        let mut marker = rows::user_message(&self.fresh_id(), NOTICE, json!([]), self.time);
        self.cover(&mut marker, span);
        self.add("an empty message that hides others", marker).map(drop)
    }

    fn cover(&self, event: &mut Event, span: RangeInclusive<usize>) {
        let covered = self.builder.state.surface.seqs(span);
        if let (Some(&start), Some(&end)) = (covered.first(), covered.last()) {
            event.surface_op = Some(SurfaceOp::Replace { start, end });
            let mut sources: indexmap::IndexSet<_> =
                event.sources.iter().flatten().copied().collect();
            sources.extend(covered);
            event.sources = Some(sources.into_iter().collect());
        }
    }

    /// The stretch of today's surface that a range stands for. A lost end is found from the rows
    /// that are `cited`. The stretch spares the system prompt, and a reply whose calls still run.
    fn find_span(
        &self,
        start: Option<u64>,
        end: Option<u64>,
        cited: impl IntoIterator<Item = u64>,
    ) -> Option<RangeInclusive<usize>> {
        let surface = &self.builder.state.surface;
        let [first, last] = [start, end].map(|seq| surface.position(seq?));
        let mut known: Vec<_> = first.into_iter().chain(last).collect();
        if known.len() < 2 {
            known.extend(cited.into_iter().filter_map(|seq| surface.position(seq)));
        }
        let (mut from, mut to) = (*known.iter().min()?.max(&1), *known.iter().max()?);
        if from > to {
            return None;
        }
        let is_made_up =
            |at: usize| surface.nodes.get(at).is_some_and(|node| self.made_up.contains(&node.seq));
        while from > 1 && first.is_none() && is_made_up(from - 1) {
            from -= 1;
        }
        while last.is_none() && is_made_up(to + 1) {
            to += 1;
        }
        if self.calls.are_waiting() {
            let waiting = self.calls.waiting_ids();
            let awaits = |node: &Node| matches!(&node.role, Role::Reply { calls } if calls.iter().any(|it| waiting.contains(it)));
            if let Some(reply) = surface.nodes.iter().rposition(awaits).filter(|at| *at >= from) {
                to = to.min(reply - 1);
            }
        }
        (from <= to).then_some(from..=to)
    }
}

fn owner(member: &Value) -> Value {
    let keys = ["compactionId", "sourceCommandId"].into_iter();
    keys.filter_map(|key| Some((key, member.get(key)?.clone()))).collect()
}
