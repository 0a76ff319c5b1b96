//! Where a transcript's pages start in its log.

use dsh_log::{Event, Kind, Mark};
use serde::{Deserialize, Serialize};

/// A page ends at the first turn or step after this many events or bytes.
const PAGE_EVENTS: u64 = 240;
const PAGE_BYTES: usize = 768 << 10;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct PageStarts {
    /// Of every page but the first.
    starts: Vec<PageStart>,
    rows: u64,
    turns: u32,
    bytes_on_page: usize,
    in_first_step: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct PageStart {
    /// How many events and turns come before it.
    pub row: u64,
    pub turn: u32,
    /// None if the log has to be read from its start.
    pub mark: Option<Mark>,
}

impl PageStarts {
    pub fn pages(&self) -> u32 {
        self.starts.len() as u32 + 1
    }

    pub fn rows(&self) -> u64 {
        self.rows
    }

    pub fn start(&self, page: u32) -> Option<PageStart> {
        page.checked_sub(1)
            .map_or(Some(PageStart::default()), |before| self.starts.get(before as usize).copied())
    }

    /// Of every page but the first.
    pub fn first_rows(&self) -> Vec<u64> {
        self.starts.iter().map(|start| start.row).collect()
    }

    pub fn page_of(&self, row: u64) -> u32 {
        self.starts.partition_point(|start| start.row <= row) as u32
    }

    /// The page on which it starts. Turns count from 1.
    pub fn page_of_turn(&self, turn: u32) -> u32 {
        self.starts.partition_point(|start| start.turn < turn) as u32
    }

    /// `mark` is the place before `event`.
    pub fn note(&mut self, event: &Event, mark: Option<Mark>) {
        // A call and its result are in one step, and so never on two pages.
        let can_break =
            event.kind == Kind::TurnStart || event.kind == Kind::StepStart && !self.in_first_step;
        let events_on_page = self.rows - self.starts.last().map_or(0, |start| start.row);
        if can_break && (events_on_page >= PAGE_EVENTS || self.bytes_on_page >= PAGE_BYTES) {
            self.starts.push(PageStart { row: self.rows, turn: self.turns, mark });
            self.bytes_on_page = 0;
        }
        self.rows += 1;
        self.bytes_on_page += event.data.as_json().len();
        match event.kind {
            Kind::TurnStart => (self.in_first_step, self.turns) = (true, self.turns + 1),
            Kind::StepEnd => self.in_first_step = false,
            _ => {}
        }
    }
}
