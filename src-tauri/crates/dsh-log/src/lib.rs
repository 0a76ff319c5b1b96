//! One DeepSeek Harness (DSH) session log, as bytes and as events.
//!
//! [`Reader`] turns any log into events and findings, [`Validator`] holds DSH's rules, and
//! [`Builder`] writes only logs that pass them. [`repair`] joins the three.
//! Nothing here touches the file system.

pub mod attachment;
mod child;
pub mod context;
pub mod erase;
mod event;
mod finding;
mod header;
pub mod json;
mod kind;
pub mod newer;
mod read;
mod references;
mod reorder;
pub mod repair;
pub mod rows;
mod rules;
pub mod saved_output;
mod sent;
pub mod shape;
mod stream;
pub mod title;
mod untangle;
mod upgrade;
mod write;

pub use child::Child;
pub use event::{Event, SurfaceOp, is_from_person, is_task, text_of};
pub use finding::{Code, Grade, LogFinding, LogFindings};
pub use header::Header;
pub use kind::Kind;
pub use read::{
    ConvertedLog, DroppedTail, Ending, Lines, MAX_LINE_BYTES, Mark, Reader, Side, anatomy,
};
pub use rules::{Needs, Validator, Violation};
pub use sent::{SentDifference, SentMessages};
pub use write::{BuildError, Builder};

/// The log format that this crate writes.
pub const FORMAT: u32 = 4;

/// What each zstd frame starts with.
pub const ZSTD_MAGIC: [u8; 4] = [0x28, 0xB5, 0x2F, 0xFD];

/// How a log's lines are stored. A sessions root uses one of the two throughout.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub enum Encoding {
    Zstd,
    Raw,
}
