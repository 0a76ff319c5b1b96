//! Scratch homes for tests, and real DSH as their writer and judge (see `tests/host`).
//!
//! Everything here panics on failure, as a test should.
#![allow(clippy::unwrap_used)]

mod homes;
mod host;
mod logs;
mod process;
mod proxy;
mod scratch;
mod startup;
mod stores;

pub use host::{Running, Verdict};
pub use logs::{first_turn, frames, more_turns, pack, project_key, rows, with_turn};
pub use process::may_go_on_with_dsh;
pub use proxy::{HttpRequest, Proxy, Treatment};
pub use scratch::{Scratch, files_under};
pub use startup::fault_that_stops_dsh;
pub use stores::{LOGIN, Server, restic};

/// The pinned releases of DSH. The first writes v4 and is the judge; the others write v3, v0, v0.
pub const RELEASES: [&str; 4] = ["0.2.1rc2", "0.1.5rc1", "0.1.2rc1", "0.1.1rc1"];

/// The folder of other tools' chats. Copy a database before opening it.
pub fn chat_samples() -> std::path::PathBuf {
    tests_folder().join("chats")
}

/// A backup that was made on Linux, and the folder of its project. See `tests/homes`.
pub fn linux_backup() -> (std::path::PathBuf, &'static str) {
    (tests_folder().join("homes").join("linux-backup"), "/tmp/dsh-sample/project")
}

/// Ends a test here where real DSH cannot be run. It goes before a test's first use of DSH.
#[macro_export]
macro_rules! needs_dsh {
    () => {
        if !$crate::may_go_on_with_dsh() {
            return;
        }
    };
}

/// Tests for Windows are built on Linux, so this may have been spelled for that.
fn tests_folder() -> std::path::PathBuf {
    std::path::absolute(env!("CARGO_MANIFEST_DIR")).unwrap().parent().unwrap().to_owned()
}
