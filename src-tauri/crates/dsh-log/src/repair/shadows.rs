//! Keeps compacted, pruned and withdrawn text hidden from the model, though rows around it changed.

use std::collections::HashMap;
use std::io::Write;
use std::ops::RangeInclusive;

use serde_json::{Value, json};

use super::{Mended, Mender, set_place};
use crate::json::Json;
use crate::rows::{self, Place};
use crate::{Event, Kind, SurfaceOp};

#[derive(Default)]
pub(super) struct Shadows {
    /// The step of each result, which its replacement must repeat.
    pub result_places: HashMap<u64, Place>,
    /// The keys that name the open compaction.
    open: Option<Value>,
    summarised: bool,
    /// The open compaction's summary, until its checkpoint has taken effect.
    summary: Option<Value>,
    /// A prune, held until the replacement that it announces is known to fit.
    prune: Option<Event>,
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
                    self.shadows.summary = Some(Value::clone(&event.data));
                }
            }
            _ if self.builder.state.compactions.owns(&event.data) => {
                if !event.data.has("error") {
                    self.restore_checkpoint()?;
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
        self.restore_checkpoint()?;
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
    fn restore_checkpoint(&mut self) -> Mended {
        let Some(summary) = self.shadows.summary.take() else { return Ok(()) };
        let mut checkpoint = rows::user_message(
            &self.fresh_id(),
            "",
            summary["summary"].clone(),
            self.builder.time(),
        );
        let mut source = owner(&summary);
        source.set("kind", "compact-checkpoint");
        checkpoint.data.edit(|data| data.set("source", source));
        super::normalise::normalise(&mut checkpoint, "", &self.model);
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
        if event.kind == Kind::AssistantMessage {
            // A reply may cite nothing, so it cannot replace anything. Plugins that rewind try.
            let sources = event.sources.take();
            let content =
                event.blocks().iter().filter(|block| block["type"] == "text").cloned().collect();
            event = Event {
                sources,
                ..rows::user_message(
                    event.message()["id"].text(),
                    "plugin:rewind",
                    content,
                    event.time,
                )
            };
        }
        if event.is_checkpoint() {
            self.enter_compaction(&event.data["source"])?;
            self.shadows.summary = None;
        }
        if event.kind != Kind::UserMessage {
            self.enter_step(&mut event)?;
        }
        let surface = &self.builder.state.surface;
        let span = match (&event.kind, surface.position(start)) {
            (Kind::SystemMessage, None | Some(0)) if surface.has_head() => Some(0..=0),
            _ => self.find_span(Some(start), Some(end), event.sources.iter().flatten().copied()),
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

    /// If the shorter result does not fit, both it and its prune go: the full one is still there.
    fn mend_pruned_result(&mut self, mut event: Event, original: u64) -> Mended {
        let place = self.shadows.result_places.get(&original).copied();
        place.inspect(|place| set_place(&mut event, *place));
        if !self.fits(&mut event) {
            if let Some(prune) = self.shadows.prune.take() {
                self.set_aside(prune)?;
            }
            return self.set_aside(event).map(drop);
        }
        self.flush_prune()?;
        let seq = self.keep(event)?;
        self.shadows.result_places.extend(place.map(|place| (seq, place)));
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
    /// that are `cited`. The stretch spares the system prompt, and never parts a call from its result.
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
        surface.whole_exchanges(from..=to)
    }
}

fn owner(member: &Value) -> Value {
    let keys = ["compactionId", "sourceCommandId"].into_iter();
    keys.filter_map(|key| Some((key, member.get(key)?.clone()))).collect()
}
