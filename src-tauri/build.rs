//! Finds the UI to embed. `cargo xtask` has built it; under `cargo install`, nothing has.

use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{env, fs, io};

const NPM: &str = if cfg!(windows) { "npm.cmd" } else { "npm" };

fn main() -> ExitCode {
    if Path::new("../ui/dist/index.html").exists() {
        println!("cargo::rerun-if-changed=../ui/dist");
    } else {
        println!("cargo::rerun-if-changed=../ui");
        match build_ui() {
            Ok(dist) => {
                let config = serde_json::json!({ "build": { "frontendDist": dist } });
                println!("cargo::rustc-env=TAURI_CONFIG={config}");
            }
            Err(error) => {
                println!("cargo::error=Drydock's window could not be built: {error}");
                return ExitCode::FAILURE;
            }
        }
    }
    tauri_build::build();
    ExitCode::SUCCESS
}

/// Works on a copy, because the sources may be Cargo's own checkout.
fn build_ui() -> io::Result<PathBuf> {
    let out = env::var_os("OUT_DIR").ok_or_else(|| io::Error::other("OUT_DIR is not set"))?;
    let copy = Path::new(&out).join("web");
    if copy.exists() {
        fs::remove_dir_all(&copy)?;
    }
    for folder in ["ui", "icons", "locales"] {
        copy_sources(&Path::new("..").join(folder), &copy.join(folder))?;
    }
    let ui = copy.join("ui");
    npm(&ui, &["ci", "--include=dev", "--no-audit", "--no-fund"])?;
    npm(&ui, &["run", "build"])?;
    // On Windows this also adds `\\?\`, without which Tauri takes `C:` for the scheme of a URL.
    ui.join("dist").canonicalize()
}

fn copy_sources(from: &Path, to: &Path) -> io::Result<()> {
    fs::create_dir_all(to)?;
    for entry in fs::read_dir(from)? {
        let name = entry?.file_name();
        let (from, to) = (from.join(&name), to.join(&name));
        if !from.is_dir() {
            fs::copy(from, to)?;
        } else if name != "node_modules" {
            copy_sources(&from, &to)?;
        }
    }
    Ok(())
}

fn npm(folder: &Path, args: &[&str]) -> io::Result<()> {
    const NEEDED: &str = "It needs Node.js 20.19 or later, with npm on the PATH.";
    // Cargo reads this script's standard output as instructions.
    let status = Command::new(NPM).args(args).current_dir(folder).stdout(io::stderr()).status();
    let fault = match status {
        Ok(status) if status.success() => return Ok(()),
        Ok(_) => format!("`npm {}` failed", args.join(" ")),
        Err(error) if error.kind() == io::ErrorKind::NotFound => "npm was not found".to_owned(),
        Err(error) => format!("npm did not start ({error})"),
    };
    Err(io::Error::other(format!("{fault}. {NEEDED}")))
}
