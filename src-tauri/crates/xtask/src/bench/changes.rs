//! Holds the cost of changes to that of work which they should not exceed, measured in the same run.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result};
use serde_json::{Value, json};
use xshell::{Shell, cmd};

use super::home::BenchHome;
use super::{HOST, median, sessions_in};
use crate::system::PYTHON;

const RUNS: usize = 7;
const MOST_IMPORT_MEGABYTES: f64 = 100.0;
/// Work that is in step with its size takes four times as long at four times the size.
const MOST_GROWTH: f64 = 6.0;

/// The work that is past its limit.
#[derive(Default)]
struct MissedLimits(Vec<String>);

impl MissedLimits {
    fn report(&mut self, work: &str, seconds: f64, other: f64, most: f64) {
        println!("| {work} | {seconds:.3} s | {other:.3} s | {:.2} | {most} |", seconds / other);
        if seconds > other * most {
            self.0.push(work.to_owned());
        }
    }
}

/// Returns the work that is past its limit.
pub fn run(sh: &Shell, root: &Path) -> Result<Vec<String>> {
    println!("\n| Work | Time | The other | Share | Must stay under |\n|---|---|---|---|---|");
    let (scratch, mut misses) = (BenchHome::copy_of(sh, "changes", root)?, MissedLimits::default());
    let [small, largest] = sessions_in(sh, root)?.map(|it| it["id"].as_str().map(str::to_owned));
    let (small, largest) = small.zip(largest).context("the home has no session")?;
    scratch.run(&["search", "tide"])?;
    let time = |arguments: &[&str]| median(RUNS, || Ok(scratch.run(arguments)?.seconds));

    let sessions = scratch.path("home/sessions");
    let find = median(RUNS, || {
        let start = Instant::now();
        cmd!(sh, "find {sessions} -name session* -type f -size +0")
            .quiet()
            .ignore_stdout()
            .run()?;
        Ok(start.elapsed().as_secs_f64())
    })?;
    let (of_largest, of_small) =
        (time(&["rename", &largest, "A"])?, time(&["rename", &small, "A"])?);
    misses.report(
        "`rename` of the largest session, against a small one",
        of_largest,
        of_small,
        2.0,
    );
    // In a smaller home, these two are mostly the start of a process. The rest is timed only there.
    if sh.read_file(root.join("expected.json"))?.matches(r#""id""#).count() >= 20_000 {
        misses.report("`rename`, against `find` with a `stat` of each log", of_small, find, 0.5);
        misses.report("Warm `search`, against the same", time(&["search", "needle7x"])?, find, 0.7);
        return Ok(misses.0);
    }

    let archive = scratch.path("all.zip");
    let export = scratch.run(&["export", "--all", "-o", &archive])?.seconds;
    let preview = time(&["export", "--all", "-o", &archive, "--dry-run"])?;
    misses.report("`export --all --dry-run`, against the export", preview, export, 0.5);
    let import = BenchHome::empty(sh, "imported")?.run(&["import", &archive])?;
    let work =
        format!("`import` of that archive in {:.0} MB, against the export", import.megabytes);
    misses.report(&work, import.seconds, export, 2.5);
    if import.megabytes > MOST_IMPORT_MEGABYTES {
        misses.0.push("the memory of that import".to_owned());
    }

    let (many, few) = (undo_move(sh, 4000)?, undo_move(sh, 1000)?);
    misses.report("`undo` of a move of 4,000 subagents, against 1,000", many, few, MOST_GROWTH);
    let (many, few) = (replay(sh, &scratch, 100)?, replay(sh, &scratch, 25)?);
    misses.report("`sync` of 100 queued changes, against 25", many, few, MOST_GROWTH);
    Ok(misses.0)
}

fn undo_move(sh: &Shell, subagents: usize) -> Result<f64> {
    let scratch = BenchHome::empty(sh, "family")?;
    let chat = |at: usize| {
        let prompt = json!({"role": "user", "content": format!("Task {at}")});
        format!("{}\n", json!({"subagent": at > 0, "messages": [prompt]}))
    };
    let [file, project, elsewhere] =
        ["chat.jsonl", "project", "elsewhere"].map(|it| scratch.path(it));
    sh.write_file(&file, (0..=subagents).map(chat).collect::<String>())?;
    scratch.run(&["import", &file, "--workspace", &project])?;
    scratch.run(&["workspace", "relocate", &project, &elsewhere, "--apply"])?;
    Ok(scratch.run(&["undo"])?.seconds)
}

/// Renames of a workspace wait in the queue while a DSH without the link is running.
fn replay(sh: &Shell, scratch: &BenchHome, changes: usize) -> Result<f64> {
    let listed: Value = scratch.drydock().args(["workspace", "list", "--json"]).read()?.parse()?;
    let workspace = listed["workspaces"][0]["path"].as_str().context("no workspace")?;
    let mut command = Command::from(cmd!(sh, "{PYTHON} {HOST} web").arg(scratch.path("home")));
    let mut dsh = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    BufReader::new(dsh.stdout.as_mut().context("no output")?).read_line(&mut String::new())?;
    for number in 0..changes {
        scratch.run(&["workspace", "rename", workspace, &format!("{number} of {changes}")])?;
    }
    // Waiting closes its input, which is its signal to quit.
    dsh.wait()?;
    Ok(scratch.run(&["sync"])?.seconds)
}
