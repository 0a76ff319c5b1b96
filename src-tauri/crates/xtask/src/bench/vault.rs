//! Times snapshots against restic on the same home.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use xshell::{Cmd, Shell, cmd};

use super::home::BenchHome;
use super::{Cost, HOST, sessions_in};
use crate::system::PYTHON;

const ROUNDS: usize = 5;
const MOST_MEGABYTES: f64 = 150.0;
const MOST_BYTES_FOR_A_TURN: f64 = 450_000.0;

/// What one snapshot took, and how many bytes it added.
struct SnapshotCost {
    cost: Cost,
    bytes: f64,
}

/// Returns the work that is past its limit. `root` is what `dsh-host scale` made.
pub fn run(sh: &Shell, root: &Path) -> Result<Vec<String>> {
    let scratch = BenchHome::copy_of(sh, "vault", root)?;
    let [_, largest] = sessions_in(sh, root)?;
    let largest = largest["id"].as_str().context("the home has no session")?;
    let [ours, theirs, own, cache, home] =
        ["ours", "theirs", "own", "cache", "home"].map(|it| scratch.path(it));
    let restic = |arguments: &[&str]| {
        Cost::of(sh, &scratch.folder.join("peak"), |timed| {
            timed_restic(timed, &theirs, &cache).args(arguments)
        })
    };
    let sources = [
        format!("{home}/sessions"),
        format!("{home}/attachments"),
        root.join("work").display().to_string(),
    ];
    let both = || -> Result<_> {
        let ours = measure(sh, &ours, || scratch.run(&["vault", "snapshot"]))?;
        Ok([
            ours,
            measure(sh, &theirs, || restic(&["backup", &sources[0], &sources[1], &sources[2]]))?,
        ])
    };
    let mut rounds = [const { Vec::new() }; 3];
    // Each repository cuts files at other places, so each round has new ones.
    for _ in 0..ROUNDS {
        [&ours, &theirs, &own, &cache].into_iter().try_for_each(|it| sh.remove_path(it))?;
        scratch.run(&["vault", "init", &ours])?;
        restic(&["init"])?;
        rounds[0].push(both()?);
        add_turn(sh, &home, largest)?;
        rounds[1].push(both()?);
        rounds[2].push(both()?);
    }

    println!(
        "\n| Snapshot | Time | restic | Share | Added | restic | Share | Peak |\n|---|---|---|---|---|---|---|---|"
    );
    let limits = [
        ("The first", 1.0, f64::MAX, f64::MAX),
        ("After one turn in the largest session", 0.5, 0.5, MOST_BYTES_FOR_A_TURN),
        ("With nothing changed", 1.0, 1.0, 0.0),
    ];
    let mut misses = Vec::new();
    for ((work, most_time, most_share, most_bytes), costs) in limits.into_iter().zip(&rounds) {
        let median = |of: &dyn Fn(&[SnapshotCost; 2]) -> f64| {
            let mut values: Vec<_> = costs.iter().map(of).collect();
            values.sort_by(f64::total_cmp);
            values[ROUNDS / 2]
        };
        let [time, their_time] = [0, 1].map(|who| median(&|it| it[who].cost.seconds));
        let [bytes, their_bytes] = [0, 1].map(|who| median(&|it| it[who].bytes));
        let peak = costs.iter().map(|[ours, _]| ours.cost.megabytes).fold(0.0, f64::max);
        let (time_share, share) = (time / their_time, bytes / their_bytes.max(1.0));
        println!(
            "| {work} | {time:.2} s | {their_time:.2} s | {time_share:.2} | {:.0} kB | {:.0} kB | {share:.2} | {peak:.0} MB |",
            bytes / 1000.0,
            their_bytes / 1000.0
        );
        if time_share > most_time
            || share > most_share
            || bytes > most_bytes
            || peak > MOST_MEGABYTES
        {
            misses.push(format!("a snapshot: {work}"));
        }
    }
    Ok(misses)
}

/// DSH begins one a second after it is ready, and finishes that when its input is closed.
pub fn add_turn(sh: &Shell, home: &str, id: &str) -> Result<()> {
    let mut command = Command::from(cmd!(sh, "{PYTHON} {HOST} hold {home} {id}"));
    let mut dsh = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    BufReader::new(dsh.stdout.as_mut().context("no output")?).read_line(&mut String::new())?;
    std::thread::sleep(Duration::from_millis(1500));
    ensure!(dsh.wait()?.success(), "DSH could not add a turn.");
    Ok(())
}

fn timed_restic<'a>(timed: Cmd<'a>, repository: &str, cache: &str) -> Cmd<'a> {
    timed
        .args(["restic", "--quiet", "--repo", repository, "--cache-dir", cache])
        .env("RESTIC_PASSWORD", "tide")
}

fn measure(
    sh: &Shell,
    folder: &str,
    snapshot: impl FnOnce() -> Result<Cost>,
) -> Result<SnapshotCost> {
    let size = || -> u64 {
        let files = walkdir::WalkDir::new(sh.current_dir().join(folder)).into_iter().flatten();
        files
            .filter_map(|file| file.metadata().ok())
            .filter(|it| it.is_file())
            .map(|it| it.len())
            .sum()
    };
    let before = size();
    Ok(SnapshotCost { cost: snapshot()?, bytes: size().saturating_sub(before) as f64 })
}
