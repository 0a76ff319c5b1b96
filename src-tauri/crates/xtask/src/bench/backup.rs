//! Times a verified backup against zipping and hashing the same files.

use std::path::Path;
use std::time::Instant;

use anyhow::{Result, ensure};
use xshell::{Cmd, Shell, cmd};

const RUNS: usize = 7;
/// As shares of the time that `zip` and `sha256sum` take.
const MOST_FOR_FIRST: f64 = 2.0;
const MOST_FOR_UNCHANGED: f64 = 0.1;
const PLAIN_TOOLS: &str = r#"cd "$1" && zip -q -r -0 "$2" home/sessions home/attachments home/storages work &&
    find home/sessions home/attachments home/storages work -type f -print0 | xargs -0 sha256sum"#;

/// `scale_dir` is what `dsh-host scale` made.
pub fn run(sh: &Shell, drydock: &Path, scale_dir: &Path) -> Result<()> {
    let scale_dir = sh.current_dir().join(scale_dir);
    let (home, scratch) = (scale_dir.join("home"), scale_dir.join("backup-bench"));
    sh.remove_path(&scratch)?;
    let (archive, folder) = (scratch.join("plain.zip"), scratch.join("backups"));
    let backup = || {
        cmd!(sh, "{drydock} --home {home} backup --to {folder}")
            .env("DRYDOCK_DIR", scratch.join("own"))
    };
    let mut times = [const { Vec::new() }; 3];
    // In turns, so that a busy moment slows all three alike. Each round starts with nothing cached.
    for _ in 0..RUNS {
        sh.create_dir(&scratch)?;
        let plain = cmd!(sh, "sh -c {PLAIN_TOOLS} sh {scale_dir} {archive}");
        times[0].push(seconds(plain)?);
        sh.remove_path(&archive)?;
        times[1].push(seconds(backup())?);
        times[2].push(seconds(backup())?);
        sh.remove_path(&scratch)?;
    }
    let [plain, first, unchanged] = times.map(|mut times| {
        times.sort_by(f64::total_cmp);
        times[RUNS / 2]
    });
    println!("\n| Work | Time | Share | Must stay under |\n|---|---|---|---|");
    println!("| `zip -r -0`, then `sha256sum` | {plain:.3} s | | |");
    println!(
        "| `backup`, verified, nothing cached | {first:.3} s | {:.2} | {MOST_FOR_FIRST} |",
        first / plain
    );
    println!(
        "| `backup`, nothing changed | {unchanged:.3} s | {:.2} | {MOST_FOR_UNCHANGED} |",
        unchanged / plain
    );
    ensure!(first <= plain * MOST_FOR_FIRST, "A first backup is past its limit.");
    ensure!(unchanged <= plain * MOST_FOR_UNCHANGED, "An unchanged backup is past its limit.");
    Ok(())
}

fn seconds(command: Cmd) -> Result<f64> {
    let start = Instant::now();
    command.quiet().ignore_stdout().run()?;
    Ok(start.elapsed().as_secs_f64())
}
