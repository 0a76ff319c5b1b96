//! Runs the window's main journeys with the engine of Windows, and the link in DSH's own page.

use anyhow::{Result, ensure};
use xshell::{Shell, cmd};

use crate::{system, ui};

/// The others need Tauri's own window, for its drops, its menu or its tray.
const JOURNEYS: [&str; 13] = [
    "browsing::",
    "changing::",
    "health::",
    "housekeeping::",
    "import::",
    "link::",
    "messages::",
    "promises::",
    "reading::",
    "search::",
    "secrets::",
    "transfer::a_document",
    "versions::",
];

pub fn run(sh: &Shell) -> Result<()> {
    ensure!(cfg!(target_os = "linux"), "This needs Linux.");
    system::prepare_for_chromium(sh)?;
    ui::install(sh)?;
    ui::build(sh)?;
    // This builds the command and Chromium's host too.
    cmd!(sh, "cargo test --locked --workspace --no-run --quiet").run()?;
    cmd!(sh, "cargo test --locked --workspace --test window -- {JOURNEYS...}")
        .env("DRYDOCK_TEST_CHROMIUM", "1")
        .run()?;
    // The other runs have no Chromium, and pass these over.
    cmd!(sh, "cargo test --locked --workspace --test window -- --ignored dsh_page::").run()?;
    Ok(())
}
