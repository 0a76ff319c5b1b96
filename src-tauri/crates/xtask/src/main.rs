//! `cargo xtask`: the commands that build, run and test Drydock from a fresh checkout.

mod bench;
mod bindings;
mod checks;
mod chromium;
mod deb;
mod icons;
mod package;
mod system;
mod ui;
mod windows;

use std::env::consts::EXE_SUFFIX;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::Parser;
use xshell::{Shell, cmd};

#[derive(Parser)]
#[command(name = "cargo xtask", about)]
enum Task {
    /// Build the app and open its window
    App {
        /// Passed on to the app, such as `--home FOLDER`
        #[arg(last = true)]
        args: Vec<OsString>,
    },
    /// Check formatting, lints and types
    Lint,
    /// Run every test
    Test,
    /// Run the window's main journeys in Chromium, the engine of Windows
    Chromium,
    /// Build both programs for Windows, and run the tests under Wine beside Windows DSH
    Windows {
        /// Run only the tests whose names hold one of these
        filters: Vec<String>,
    },
    /// Time Drydock and DSH on a large home
    Bench(bench::Options),
    /// Build `drydock` and `drydock-app` in target/release, and on Debian or Ubuntu a .deb
    Package,
    /// Build this system's installer in target/release/bundle: an .exe, a .dmg or an AppImage
    Installer {
        /// Passed on to `tauri bundle`
        #[arg(last = true)]
        args: Vec<OsString>,
    },
    /// Draw every icon from icons/icon.svg
    Icons,
}

fn main() -> Result<()> {
    let task = Task::parse();
    let sh = Shell::new()?;
    let invoked_from = sh.current_dir();
    sh.change_dir(workspace_root()?);
    match task {
        Task::App { args } => {
            let app = package::programs(&sh)?.join(format!("drydock-app{EXE_SUFFIX}"));
            sh.change_dir(invoked_from);
            cmd!(sh, "{app} {args...}").run()?;
        }
        Task::Lint => checks::lint(&sh)?,
        Task::Test => checks::test(&sh)?,
        Task::Chromium => chromium::run(&sh)?,
        Task::Windows { filters } => windows::run(&sh, &filters)?,
        Task::Bench(options) => bench::run(&sh, &options)?,
        Task::Package => package::build(&sh)?,
        Task::Installer { args } => package::installer(&sh, &args)?,
        Task::Icons => icons::draw(&sh)?,
    }
    Ok(())
}

fn workspace_root() -> Result<&'static Path> {
    let xtask = Path::new(env!("CARGO_MANIFEST_DIR"));
    xtask.ancestors().nth(3).context("xtask is not inside its workspace")
}

fn target_dir(sh: &Shell) -> PathBuf {
    sh.current_dir().join(sh.var_os("CARGO_TARGET_DIR").unwrap_or_else(|| "target".into()))
}
