//! Turns the rows of a v0, v1, v2 or v3 log into v4 events, as DSH's own upgrade does.
//!
//! Each `v*` module undoes what is peculiar to one format, and a row passes through those from its
//! own format on. It keeps its stored seq throughout and is numbered once, at the end. Where DSH
//! would refuse, a finding is reported and the row goes on, so that a repair still has it.

mod audit;
mod catalog;
mod chunks;
mod fields;
mod gaps;
mod held;
mod receipts;
mod restarts;
mod v0;
mod v1;
mod v2;
mod v3;

use std::cell::Cell;
use std::collections::{HashMap, HashSet};
use std::io;
use std::ops::Range;

pub(crate) use self::chunks::{is_valid_packed_row, span};
use self::held::HeldRows;
pub(crate) use self::v3::producer_kind;
use self::{catalog::Catalog, gaps::Gaps, receipts::Receipts, restarts::Restarts};
use crate::untangle::{Dropped, Row, Untangler};
use crate::{Child, Code, Event, Header, Kind, LogFinding, LogFindings, SurfaceOp, references};

/// What one step of the upgrade hands to the next.
enum UpgradeItem {
    Stored(Event),
    /// An event that the upgrade adds. Its seq is that of the row which gave rise to it.
    Made(Event),
    /// So many rows are missing here.
    Gap(u64),
}

pub(crate) struct Upgrade {
    format: u32,
    /// Seqs mean nothing once they are renumbered, so rows are untangled first.
    untangler: Untangler,
    spellings: v0::Spellings,
    attempts: v1::Attempts,
    held: HeldRows,
    inheritance: v1::Inheritance,
    prompt: v2::Prompt,
    restarts: Restarts,
    receipts: Receipts,
    catalog: Catalog,
    gaps: Gaps,
    /// From stored seqs to new ones. The latest bearer wins.
    new_seqs: HashMap<u64, u64>,
    next_seq: u64,
    /// How many events it has given. Seqs skip a gap, and this does not.
    events: u64,
    /// Of the frame in hand: the stored seqs of the rows that wait, and the events of the others.
    frame_seqs: HashSet<u64>,
    frame_events: Vec<Range<u64>>,
    /// The events of damaged frames, until the reader collects them.
    pub unverified_events: Vec<Range<u64>>,
    time: i64,
    ready: Vec<Event>,
    findings: LogFindings,
}

impl Upgrade {
    /// Also brings `header` up to date, apart from its version.
    pub fn new(header: &mut Header) -> Self {
        if header.version < 3 {
            header.agent_preset = header.agent_preset.as_deref().map(v2::preset).map(str::to_owned);
        }
        let time = header.created_at.try_into().unwrap_or_default();
        Self {
            format: header.version,
            untangler: Untangler::default(),
            spellings: v0::Spellings::new(&header.id),
            attempts: v1::Attempts::new(header.seed_length),
            inheritance: v1::Inheritance::new(header.seed_length.take(), time),
            prompt: v2::Prompt::new(&header.id),
            held: HeldRows::default(),
            restarts: Restarts::default(),
            receipts: Receipts::new(header),
            catalog: Catalog::default(),
            gaps: Gaps::default(),
            new_seqs: HashMap::new(),
            next_seq: 0,
            events: 0,
            frame_seqs: HashSet::new(),
            frame_events: Vec::new(),
            unverified_events: Vec::new(),
            time,
            ready: Vec::new(),
            findings: LogFindings::default(),
        }
    }

    /// Takes a stored row that stands for `span` seqs, and returns the events that are now ready.
    pub fn push(&mut self, row: Event, span: u64) -> Vec<Event> {
        self.frame_seqs.insert(row.seq);
        let rows = self.untangler.push(row, span, false);
        self.convert_all(rows)
    }

    /// The next row is the first of a frame.
    pub fn start_frame(&mut self) {
        self.frame_seqs = HashSet::new();
        self.frame_events.clear();
    }

    /// The frame in hand has failed its checksum.
    pub fn mark_unverified(&mut self) {
        self.untangler.mark_unverified(&self.frame_seqs);
        self.unverified_events.append(&mut self.frame_events);
    }

    /// Returns the events of the rows that wait behind a gap, once no more rows will come.
    pub fn end_rows(&mut self) -> Vec<Event> {
        let rows = self.untangler.finish();
        self.convert_all(rows)
    }

    /// Fails once the rows that wait for a reply have been more than the limits allow.
    pub fn check_limits(&self) -> io::Result<()> {
        self.held.check()
    }

    /// After [`Self::end_rows`], lets out what waits for a reply, and lists the subagents that the log
    /// does not.
    pub fn end(&mut self, children: &[Child]) -> Vec<Event> {
        let items = self.attempts.end();
        self.inherit(items);
        if let Some(marker) = self.inheritance.end(&mut self.findings) {
            self.settle(UpgradeItem::Made(marker));
        }
        self.findings.extend(self.receipts.end());
        for entry in self.catalog.missing(children, &mut self.findings) {
            self.emit(Event::new(Kind::SubagentCatalog, self.time, entry));
        }
        std::mem::take(&mut self.ready)
    }

    pub fn finish(self) -> (LogFindings, Dropped) {
        (self.findings, self.untangler.dropped)
    }

    fn convert_all(&mut self, rows: Vec<Row>) -> Vec<Event> {
        for row in rows {
            let (first, is_unverified) = (self.events, row.unverified);
            let is_of_frame = self.frame_seqs.remove(&row.event.seq);
            self.convert(row);
            if is_unverified {
                self.unverified_events.push(first..self.events);
            } else if is_of_frame {
                let earlier = self.frame_events.pop_if(|last| last.end == first);
                self.frame_events.push(earlier.map_or(first, |it| it.start)..self.events);
            }
        }
        std::mem::take(&mut self.ready)
    }

    fn convert(&mut self, Row { mut event, missing, .. }: Row) {
        if missing > 0 {
            self.gaps.add(event.seq.saturating_sub(missing)..event.seq);
        }
        if self.format >= 2 {
            if missing > 0 {
                self.settle(UpgradeItem::Gap(missing));
            }
            return self.settle(UpgradeItem::Stored(event));
        }
        if self.attempts.is_open() {
            self.held.add(&event, self.next_seq);
        }
        if self.format == 0 {
            self.spellings.update(&mut event, &mut self.findings);
        }
        audit::before_v2(&event, self.format, &mut self.findings);
        self.inheritance.note(&event);
        let gap = (missing > 0).then_some(UpgradeItem::Gap(missing));
        let turn_end = self.restarts.close_before(&event).map(UpgradeItem::Made);
        let mut items = Vec::new();
        for item in gap.into_iter().chain(turn_end) {
            items.extend(self.attempts.push(item, &mut self.findings));
        }
        // DSH lets a change of goal overtake the rows that wait for an attempt to end.
        items.extend(match v1::split_goal(&mut event, &mut self.findings) {
            Some(change) => vec![UpgradeItem::Made(change), UpgradeItem::Stored(event)],
            None => self.attempts.push(UpgradeItem::Stored(event), &mut self.findings),
        });
        self.inherit(items);
    }

    fn inherit(&mut self, items: Vec<UpgradeItem>) {
        for mut item in items {
            if let Some(marker) = self.inheritance.mark_before(&mut item) {
                self.settle(UpgradeItem::Made(marker));
            }
            self.settle(item);
        }
    }

    /// Takes an item of v2 or v3 the rest of the way.
    fn settle(&mut self, item: UpgradeItem) {
        let (stored_seq, mut event) = match item {
            UpgradeItem::Stored(event) => (Some(event.seq), event),
            UpgradeItem::Made(event) => (None, event),
            UpgradeItem::Gap(missing) => {
                self.gaps.number(self.next_seq);
                // The seqs that are left out tell a repair where one row is missing, or several.
                self.next_seq += missing.min(2);
                return self.prompt.lose_place();
            }
        };
        self.receipts.check(&mut event, &mut self.findings);
        if self.format < 3 {
            audit::v2(&mut event, &mut self.findings);
            if let Some(system) = self.prompt.before(&mut event, self.next_seq, &mut self.findings)
            {
                self.emit(system);
            }
        } else {
            audit::v3(&event, &mut self.findings);
        }
        if self.format >= 2
            && let Some(turn_end) = self.restarts.close_before(&event)
        {
            self.emit(turn_end);
        }
        if !v3::set_apart(&mut event) {
            v3::update(&mut event, &mut self.findings);
            self.rebind(&mut event);
        }
        self.catalog.note(&event);
        self.new_seqs.extend(stored_seq.map(|seq| (seq, self.next_seq)));
        let head = (self.format < 3).then(|| self.prompt.after(&event, self.next_seq + 1));
        self.emit(event);
        if let Some(head) = head.flatten() {
            self.emit(head);
        }
    }

    fn rebind(&mut self, event: &mut Event) {
        let (lost, stored) = (Cell::new(false), event.surface_op.clone());
        references::rebind(event, self.next_seq, |seq| {
            let new_seq = self.new_seqs.get(&seq).copied();
            lost.set(lost.get() || new_seq.is_none());
            new_seq
        });
        if let Some(SurfaceOp::Replace { start, end }) = stored
            && !self.new_seqs.contains_key(&end)
        {
            self.gaps.rebind_lost_end(event, (start, end));
        }
        if lost.get() {
            self.findings.push(fault(Code::StaleReference, event, "it cites a row that is gone"));
        }
    }

    fn emit(&mut self, mut event: Event) {
        (event.seq, self.time) = (self.next_seq, event.time);
        self.next_seq += 1;
        self.events += 1;
        self.gaps.note(&event);
        self.ready.push(event);
    }
}

fn fault(code: Code, event: &Event, detail: &str) -> LogFinding {
    code.with(format!("{} at stored seq {}: {detail}", event.kind, event.seq))
}
