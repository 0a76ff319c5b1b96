//! Builds both programs for Windows on Linux, and runs the tests under Wine beside Windows DSH.

mod toolchain;
mod wine;

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use anyhow::{Context, Result, ensure};
use xshell::{Shell, cmd};

use self::toolchain::TARGET;
use self::wine::Wine;
use crate::system::{self, PYTHON};
use crate::{checks, target_dir, ui};

/// `dsh-log` knows no system, and `xtask` stays on Linux.
const PACKAGES: [&str; 5] = ["--workspace", "--exclude", "dsh-log", "--exclude", "xtask"];
/// These tests judge only what is inside a log, or repeat what quicker ones do with files. Wine is
/// slow, so they run only if a filter names them.
const SAME_ON_EVERY_SYSTEM: &[&str] = &[
    "export_bindings",
    "^archives::everything_arrives",
    "^chat_(prose|samples)::",
    "^chats::(contents|growing|masking)::",
    "^compacting::",
    "^dsh_sends_exactly_what_is_not_hidden",
    "^every_message_that_was_not_erased",
    "^hiding::(an_image|going_back|hiding_the_start|what_cannot|a_message_is|a_version|no_restored)",
    "^imports::(a_damaged_log|a_source_is)",
    "^mcp::a_long_session",
    "^stuck::",
    "^exports::(every_mode|a_document|a_json_export|an_offloaded|the_preview)",
    "^newer_dsh::(asking_dsh|reading|records|rewriting|unknown)::",
    "^old_formats::(show_events_equals|an_upgrade_writes)",
    "^repairing::(a_salvage_is|an_image_that|every_damaged|the_preview)",
    "^restoring::every_damaged_home_is_saved",
    "^search_agrees_with_a_scan_of_(what|damaged)",
    "^secrets::(each_value|a_private_key|old_generations|what_would_wreck|a_folder_whose)",
    "^the_planner_accepts_what_the_list_offers",
    "^undoing::undoing_a_repair_says",
    "^undoing_everything_restores",
    "^vault::sync::changes::(a_delete|an_open|an_undo|notes|what_both)",
    "^vault::sync::(computers::(a_restore|nothing)|dsh::a_home|secrets::)",
    "^vault::(damage::a_kill|damage::any_file|schedule::a_day|schedule::thinning)",
];

/// A test of the Linux build, which runs the Windows one beside it.
const BOTH_BUILDS: &str = "vault::sync::dsh::the_linux_build_syncs_with_the_windows_one";

/// With `filters`, it runs only the tests that they name.
pub fn run(sh: &Shell, filters: &[String]) -> Result<()> {
    ensure!(cfg!(target_os = "linux"), "This needs Linux. On Windows, run `cargo test`.");
    system::prepare_for_windows(sh)?;
    if cmd!(sh, "cargo nextest --version").quiet().ignore_stdout().ignore_stderr().run().is_err() {
        cmd!(sh, "cargo install --locked cargo-nextest@0.9.143").run()?;
    }
    ui::install(sh)?;
    ui::build(sh)?;
    let folder = sh.create_dir(target_dir(sh).join("windows"))?;
    let flags = &toolchain::prepare(sh, &folder)?;
    let cargo = |command: &str| cmd!(sh, "cargo {command} --locked {flags...} {PACKAGES...}");
    if filters.is_empty() {
        cargo("clippy").args(["--all-targets", "--", "-D", "warnings"]).run()?;
    }
    cargo("test").args(["--tests", "--no-run"]).run()?;

    let _wine = Wine::start(sh, &folder)?;
    let _host = DshHost::start(sh)?;
    let left_out = format!("--filterset=not test(/{}/)", SAME_ON_EVERY_SYSTEM.join("|"));
    // Nextest gives each test a process, which the runner can end if Wine leaves it waiting.
    cmd!(sh, "cargo nextest run --locked {flags...} {PACKAGES...} --tests --no-fail-fast")
        .args(filters.is_empty().then_some(left_out))
        .arg(format!("--test-threads={}", checks::test_threads()?))
        .args(filters)
        // Each look at Wine's processes is slow, and Linux has played all the seeds.
        .env("MODEL_SEEDS", "0..1")
        // Nothing in these samples depends on the system.
        .env_remove("DRYDOCK_MORE_CHATS")
        .run()?;
    let command = target_dir(sh).join(TARGET).join("debug/drydock.exe");
    if filters.is_empty() {
        cmd!(sh, "packaging/smoke.sh wine {command}").run()?;
    }
    if filters.is_empty() || filters.iter().any(|filter| BOTH_BUILDS.contains(filter)) {
        // Windows DSH is not to judge what the Linux build writes.
        cmd!(sh, "cargo test --locked --workspace --test cli -- --ignored --exact {BOTH_BUILDS}")
            .env("DRYDOCK_WINDOWS_COMMAND", &command)
            .env_remove("DSH_HOST_SERVER")
            .run()?;
    }
    Ok(())
}

/// A program under Wine cannot talk to one of Linux that it starts, so the tests reach `dsh-host`
/// through a port.
struct DshHost(Child);

impl DshHost {
    fn start(sh: &Shell) -> Result<Self> {
        let mut command = Command::from(cmd!(sh, "{PYTHON} tests/host/dsh-host serve"));
        let mut host = Self(command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?);
        let mut port = String::new();
        BufReader::new(host.0.stdout.take().context("no output")?).read_line(&mut port)?;
        ensure!(!port.is_empty(), "dsh-host did not start.");
        sh.set_var("DSH_HOST_SERVER", port.trim());
        Ok(host)
    }
}

impl Drop for DshHost {
    fn drop(&mut self) {
        // Waiting closes its input, which is its signal to quit.
        let _ = self.0.wait();
    }
}
