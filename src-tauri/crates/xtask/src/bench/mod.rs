//! Times Drydock and DSH on one large home, in one run, and holds the ratios to their limits.

mod backup;
mod calls;
mod changes;
mod home;
mod import;
mod sync;
mod vault;

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use walkdir::WalkDir;
use xshell::{Cmd, Shell, cmd};

use crate::system::{self, PYTHON};
use crate::{target_dir, ui};

const HOST: &str = "tests/host/dsh-host";
const COLD_RUNS: usize = 3;
const WARM_RUNS: usize = 15;
const MOST_MEGABYTES: f64 = 250.0;
const MOST_INDEX_SHARE: f64 = 1.5;

/// A rare word, a common letter, Chinese, code, and a phrase of common words that nobody said.
const QUERIES: [&str; 5] = ["needle7x", "e", "潮汐", "Option<u8>", "\"tari rita tari rita\""];

#[derive(clap::Args)]
pub struct Options {
    #[arg(long, default_value_t = 2000)]
    sessions: u32,
    /// The size of the largest session's text
    #[arg(long, default_value_t = 100)]
    big_mb: u32,
    /// Leave out DSH's own times, and so the ratios
    #[arg(long)]
    no_dsh: bool,
    /// Run only these parts
    #[arg(long, value_enum, value_delimiter = ',')]
    only: Vec<Part>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Part {
    Reading,
    Changes,
    Calls,
    Backup,
    Vault,
    Sync,
    Import,
    Window,
}

struct Bench<'a> {
    sh: &'a Shell,
    home: PathBuf,
    /// Drydock's own folder.
    own: PathBuf,
    misses: Vec<String>,
}

/// The median time and the highest peak of some runs.
struct Cost {
    seconds: f64,
    megabytes: f64,
}

impl Cost {
    /// Of one run. `complete` adds the program to a command that writes its peak to the file `peak`.
    fn of<'a>(
        sh: &'a Shell,
        peak: &Path,
        complete: impl FnOnce(Cmd<'a>) -> Cmd<'a>,
    ) -> Result<Self> {
        let command = complete(cmd!(sh, "/usr/bin/time --format=%M --output={peak}"));
        let start = Instant::now();
        command.quiet().ignore_stdout().run()?;
        let seconds = start.elapsed().as_secs_f64();
        Ok(Self { seconds, megabytes: sh.read_file(peak)?.trim().parse::<f64>()? * 1024e-6 })
    }
}

pub fn run(sh: &Shell, options: &Options) -> Result<()> {
    ensure!(cfg!(target_os = "linux"), "The benchmark reads peak memory as Linux reports it.");
    system::prepare_to_bench(sh)?;
    cmd!(
        sh,
        "cargo build --locked --release -p drydock-cli -p drydock-core --bin drydock --examples"
    )
    .run()?;
    let runs = |part| options.only.is_empty() || options.only.contains(&part);
    let drydock = target_dir(sh).join("release/drydock");
    let mut misses = if runs(Part::Reading) { reading(sh, options)? } else { Vec::new() };
    if runs(Part::Changes) {
        misses.extend(changes::run(sh, &scale_home(sh, options)?)?);
    }
    if runs(Part::Calls) {
        let large = scale_home(sh, options)?;
        calls::run(sh, &target_dir(sh).join("bench/source"), &large)?;
    }
    if runs(Part::Backup) {
        backup::run(sh, &drydock, &scale_home(sh, options)?)?;
    }
    if runs(Part::Vault) {
        misses.extend(vault::run(sh, &scale_home(sh, options)?)?);
    }
    if runs(Part::Sync) {
        let large = scale_home(sh, options)?;
        misses.extend(sync::run(sh, [&target_dir(sh).join("bench/source"), &large])?);
    }
    if runs(Part::Import) {
        import::run(sh)?;
    }
    if runs(Part::Window) {
        window(sh, &scale_home(sh, options)?)?;
    }
    ensure!(misses.is_empty(), "Past their limits: {}", misses.join("; "));
    Ok(())
}

/// Returns the work that is past its limit.
fn reading(sh: &Shell, options: &Options) -> Result<Vec<String>> {
    let root = scale_home(sh, options)?;
    let [_, largest] = sessions_in(sh, &root)?;
    let mut bench =
        Bench { sh, home: root.join("home"), own: root.join("own"), misses: Vec::new() };
    let dsh = if options.no_dsh { Value::Null } else { bench.baselines()? };
    bench.commands(&dsh, largest["id"].as_str().context("the home has no session")?)?;
    Ok(bench.misses)
}

/// The first and the last session of a home that `dsh-host` made. In a scaled one, the last is the
/// largest.
fn sessions_in(sh: &Shell, root: &Path) -> Result<[Value; 2]> {
    let expected: Value = sh.read_file(root.join("expected.json"))?.parse()?;
    let all = expected["sessions"].as_array();
    let ends = all.and_then(|all| Some([all.first()?.clone(), all.last()?.clone()]));
    ends.context("the home has no session")
}

fn median(runs: usize, mut seconds: impl FnMut() -> Result<f64>) -> Result<f64> {
    let mut times = (0..runs).map(|_| seconds()).collect::<Result<Vec<_>>>()?;
    times.sort_by(f64::total_cmp);
    Ok(times[runs / 2])
}

/// Made once for each size.
fn scale_home(sh: &Shell, Options { sessions, big_mb, .. }: &Options) -> Result<PathBuf> {
    let folder = target_dir(sh).join("bench");
    let (source, root) = (folder.join("source"), folder.join(format!("{sessions}-{big_mb}")));
    if !root.join("expected.json").exists() {
        [&source, &root].into_iter().try_for_each(|unfinished| sh.remove_path(unfinished))?;
        cmd!(sh, "{PYTHON} {HOST} make-home {source}").run()?;
        let size = [format!("--sessions={sessions}"), format!("--big-mb={big_mb}")];
        cmd!(sh, "{PYTHON} {HOST} scale {source}/home {root} {size...}").run()?;
    }
    Ok(root)
}

fn window(sh: &Shell, root: &Path) -> Result<()> {
    system::prepare_to_test(sh)?;
    ui::install(sh)?;
    ui::build(sh)?;
    let test = "--test window window_figures -- --ignored --nocapture".split(' ');
    let printed = cmd!(sh, "cargo test --locked --release -p drydock-app {test...}")
        .env("DRYDOCK_SCALE", root)
        .read()?;
    println!("\n| In the window | |\n|---|---|");
    printed
        .lines()
        .filter_map(|line| line.find("| ").map(|at| &line[at..]))
        .for_each(|row| println!("{row}"));
    Ok(())
}

impl Bench<'_> {
    fn baselines(&self) -> Result<Value> {
        let Self { sh, home, .. } = self;
        let dsh: Value = serde_json::from_str(&cmd!(sh, "{PYTHON} {HOST} bench {home}").read()?)?;
        ensure!(dsh["refused"] == 0, "DSH could not read every log");
        let (logs, start) = (files(&home.join("sessions")), Instant::now());
        for some in logs.chunks(1000) {
            cmd!(sh, "zstd --test --quiet {some...}").quiet().run()?;
        }
        println!("\n`zstd -t` over all logs, one thread: {:.2} s", start.elapsed().as_secs_f64());
        Ok(dsh)
    }

    fn commands(&mut self, dsh: &Value, largest: &str) -> Result<()> {
        let release = target_dir(self.sh).join("release");
        let (drydock, page) = (release.join("drydock"), release.join("examples/newest_page"));
        let seconds = |work: &str| dsh[work]["ms"].as_f64().map(|millis| millis / 1000.0);
        let (list, all, big) = (seconds("list"), seconds("read_all"), seconds("slowest_read"));
        println!("Load before the runs: {}", self.sh.read_file("/proc/loadavg")?.trim());
        println!(
            "\n| Work | Time | Peak memory | DSH | Faster by | Must reach |\n|---|---|---|---|---|---|"
        );

        let cost = self.measure(&drydock, ["doctor", "--json"], true)?;
        self.report("`doctor`, nothing cached", cost, all, 10.0);
        let cost = self.measure(&drydock, ["search", QUERIES[0], "--json"], true)?;
        self.report("First `search`, nothing cached", cost, all, 4.0);
        let cost = self.measure(&drydock, ["list", "--json"], false)?;
        self.report("`list`, warm", cost, list, 8.0);
        for query in QUERIES {
            let cost = self.measure(&drydock, ["search", query, "--json"], false)?;
            self.report(&format!("`search '{query}'`, warm"), cost, list, 5.0);
        }
        let cost = self.measure(&page, [self.home.as_os_str(), largest.as_ref()], false)?;
        self.report("Newest page of the largest session, warm", cost, big, 10.0);

        let (cache, logs) = (megabytes_in(&self.own), megabytes_in(&self.home.join("sessions")));
        let share = cache / logs;
        println!("\nIndex and catalogue: {cache:.0} MB, {share:.2} of the logs' {logs:.0} MB");
        if share > MOST_INDEX_SHARE {
            self.misses.push("the size of the index".to_owned());
        }
        Ok(())
    }

    fn measure<A: AsRef<OsStr>>(
        &self,
        program: &Path,
        arguments: impl IntoIterator<Item = A> + Copy,
        is_cold: bool,
    ) -> Result<Cost> {
        let (sh, peak) = (self.sh, self.own.with_extension("peak"));
        let mut megabytes = 0.0_f64;
        let seconds = median(if is_cold { COLD_RUNS } else { WARM_RUNS }, || {
            if is_cold {
                sh.remove_path(&self.own)?;
            }
            let cost = Cost::of(sh, &peak, |timed| {
                let command = timed.arg(program).args(arguments);
                command.env("DSH_HOME", &self.home).env("DRYDOCK_DIR", &self.own)
            })?;
            megabytes = megabytes.max(cost.megabytes);
            Ok(cost.seconds)
        })?;
        Ok(Cost { seconds, megabytes })
    }

    fn report(
        &mut self,
        work: &str,
        Cost { seconds, megabytes }: Cost,
        dsh: Option<f64>,
        least: f64,
    ) {
        let compared =
            dsh.map_or(" | ".to_owned(), |dsh| format!("{dsh:.2} s | {:.1}x", dsh / seconds));
        println!("| {work} | {seconds:.3} s | {megabytes:.0} MB | {compared} | {least}x |");
        if dsh.is_some_and(|dsh| dsh / seconds < least) || megabytes > MOST_MEGABYTES {
            self.misses.push(work.to_owned());
        }
    }
}

fn files(folder: &Path) -> Vec<PathBuf> {
    let entries = WalkDir::new(folder).into_iter().flatten();
    entries.filter(|entry| entry.file_type().is_file()).map(|entry| entry.into_path()).collect()
}

fn megabytes_in(folder: &Path) -> f64 {
    let sizes = files(folder).into_iter().filter_map(|file| file.metadata().ok());
    sizes.map(|file| file.len()).sum::<u64>() as f64 / 1e6
}
