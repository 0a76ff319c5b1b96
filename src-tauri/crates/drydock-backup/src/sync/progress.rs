//! How far a log has got, counted row by row as a backup skims it.

use dsh_log::Kind;
use memchr::memmem;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64_with_seed;

const KEPT_ENDS: usize = 16;

/// Merely opening, renaming or moving a session changes none of this.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct FinishedTurns {
    pub count: u32,
    pub ended_at: i64,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct LogProgress {
    count: u32,
    /// When the last few turns ended, oldest first.
    ends: Vec<i64>,
    /// Of the messages up to the end of the last turn. A copy of the log has the same.
    pub hash: u64,
    /// Of all messages.
    running_hash: u64,
    rows: u64,
    /// How many rows are before a turn that has not ended.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub open_at: Option<u64>,
}

impl LogProgress {
    pub fn finished(&self) -> FinishedTurns {
        FinishedTurns { count: self.count, ended_at: self.ends.last().copied().unwrap_or(0) }
    }

    /// False if that is not known.
    pub fn has_grown_from(&self, earlier: FinishedTurns) -> bool {
        let Some(added @ 1..) = self.count.checked_sub(earlier.count) else { return false };
        earlier.count == 0 || self.ends.iter().rev().nth(added as usize) == Some(&earlier.ended_at)
    }

    /// `time` is asked only of the end of a turn.
    pub fn note(&mut self, kind: &Kind, line: &[u8], time: impl FnOnce() -> i64) {
        match kind {
            Kind::TurnStart => self.open_at = Some(self.rows),
            Kind::TurnEnd => {
                (self.count, self.hash) = (self.count.saturating_add(1), self.running_hash);
                self.open_at = None;
                self.ends.push(time());
                if self.ends.len() > KEPT_ENDS {
                    self.ends.remove(0);
                }
            }
            Kind::UserMessage | Kind::AssistantMessage | Kind::ToolResult => {
                self.running_hash = xxh3_64_with_seed(without_seqs(line), self.running_hash);
            }
            _ => {}
        }
        self.rows += 1;
    }
}

/// DSH writes a row's own seq before its data, and those that it cites after.
fn without_seqs(line: &[u8]) -> &[u8] {
    let line = &line[memmem::find(line, b"\"data\"").unwrap_or(0)..];
    let last_part = line.len().saturating_sub(256);
    let end = memmem::find(&line[last_part..], b",\"sourceEventSeqs\"");
    end.map_or(line, |end| &line[..last_part + end])
}
