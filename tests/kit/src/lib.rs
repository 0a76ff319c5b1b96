//! Scratch homes for tests, and real DSH as their writer and judge (see `tests/host`).
//!
//! Everything here panics on failure, as a test should.
#![allow(clippy::unwrap_used)]

mod host;
mod logs;
mod scratch;
mod startup;

pub use host::{Running, Verdict};
pub use logs::{frames, more_turns, pack, project_key, rows};
pub use scratch::{Scratch, files_under};
pub use startup::fault_that_stops_dsh;

/// The pinned releases of DSH. The first writes v4 and is the judge; the others write v3, v0, v0.
pub const RELEASES: [&str; 4] = ["0.2.1rc2", "0.1.5rc1", "0.1.2rc1", "0.1.1rc1"];

/// The folder of other tools' chats. Copy a database before opening it.
pub fn chat_samples() -> std::path::PathBuf {
    tests_folder().join("chats")
}

fn tests_folder() -> &'static std::path::Path {
    std::path::Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}
