//! Times sync between two computers over WebDAV, on a small home and on a large one.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result};
use serde_json::Value;
use xshell::{Shell, cmd};

use super::home::BenchHome;
use super::vault::add_turn;
use super::{HOST, sessions_in};
use crate::system::PYTHON;

const ROUNDS: usize = 3;
/// The folder of computers, and the snapshots of the other one.
const MOST_IDLE_LISTINGS: u64 = 2;
const MOST_BYTES_FOR_A_TURN: u64 = 450_000;
/// That of `dsh-host webdav`.
const LOGIN: [(&str, &str); 2] =
    [("DRYDOCK_WEBDAV_USER", "harbourmaster"), ("DRYDOCK_WEBDAV_PASSWORD", "slack-water-at-noon")];

#[derive(Clone, Copy)]
struct SyncCost {
    seconds: f64,
    listings: u64,
    bytes: u64,
}

/// Returns the work that is past its limit. Each of `roots` is what `dsh-host` made.
pub fn run(sh: &Shell, roots: [&Path; 2]) -> Result<Vec<String>> {
    println!("\n| `vault sync` | Sessions | Time | Listings | Fetched |\n|---|---|---|---|---|");
    let mut misses = Vec::new();
    for root in roots {
        let (desktop, laptop) =
            (BenchHome::copy_of(sh, "desktop", root)?, BenchHome::empty(sh, "laptop")?);
        let files = sh.create_dir(laptop.folder.join("server"))?;
        let mut command = Command::from(cmd!(sh, "{PYTHON} {HOST} webdav {files}"));
        let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let mut port = String::new();
        BufReader::new(server.stdout.as_mut().context("no output")?).read_line(&mut port)?;
        let measured = measure(
            sh,
            root,
            [&desktop, &laptop],
            &format!("http://127.0.0.1:{}/vault", port.trim()),
        );
        // Waiting closes its input, which is its signal to quit.
        server.wait()?;
        misses.extend(measured?);
    }
    Ok(misses)
}

fn measure(
    sh: &Shell,
    root: &Path,
    [desktop, laptop]: [&BenchHome; 2],
    place: &str,
) -> Result<Vec<String>> {
    let made: Value =
        desktop.drydock().envs(LOGIN).args(["vault", "init", place, "--json"]).read()?.parse()?;
    let phrase = made["recoveryPhrase"].as_str().context("no phrase")?;
    laptop
        .drydock()
        .envs(LOGIN)
        .env("DRYDOCK_RECOVERY_PHRASE", phrase)
        .args(["vault", "join", place])
        .read()?;
    sync(desktop)?;
    let sessions = count_sessions(desktop)?;
    let mut misses = Vec::new();
    let mut report = |work: &str, mut costs: Vec<SyncCost>, most_listings: u64, most_bytes: u64| {
        costs.sort_by(|one, other| one.seconds.total_cmp(&other.seconds));
        let seconds = costs[costs.len() / 2].seconds;
        let listings = costs.iter().map(|it| it.listings).max().unwrap_or_default();
        let bytes = costs.iter().map(|it| it.bytes).max().unwrap_or_default();
        println!("| {work} | {sessions} | {seconds:.2} s | {listings} | {} kB |", bytes / 1000);
        if listings > most_listings || bytes > most_bytes {
            misses.push(format!("a sync of {sessions} sessions: {work}"));
        }
    };
    report("The first", vec![sync(laptop)?], u64::MAX, u64::MAX);
    let settle = || [laptop, desktop, laptop].into_iter().try_for_each(|it| sync(it).map(drop));
    settle()?;
    let idle = (0..ROUNDS).map(|_| sync(laptop)).collect::<Result<_>>()?;
    report("With nothing new", idle, MOST_IDLE_LISTINGS, 0);
    let [first, last] = sessions_in(sh, root)?;
    for (work, session) in
        [("One turn in the first session", first), ("One turn in the last", last)]
    {
        let mut costs = Vec::new();
        // The first round fills the cache with the session's chunks.
        for _ in 0..=ROUNDS {
            add_turn(sh, &desktop.path("home"), session["id"].as_str().context("no id")?)?;
            sync(desktop)?;
            costs.push(sync(laptop)?);
            settle()?;
        }
        report(work, costs.split_off(1), u64::MAX, MOST_BYTES_FOR_A_TURN);
    }
    Ok(misses)
}

fn count_sessions(computer: &BenchHome) -> Result<usize> {
    let list: Value = computer.drydock().args(["list", "--subagents", "--json"]).read()?.parse()?;
    Ok(list["sessions"].as_array().context("no sessions")?.len())
}

fn sync(computer: &BenchHome) -> Result<SyncCost> {
    let start = Instant::now();
    let answer = computer.drydock().args(["vault", "sync", "--json"]).ignore_stderr().read()?;
    let (seconds, answer): (_, Value) = (start.elapsed().as_secs_f64(), answer.parse()?);
    let number = |key: &str| answer[key].as_u64().context("no figures");
    Ok(SyncCost { seconds, listings: number("listings")?, bytes: number("fetchedBytes")? })
}
