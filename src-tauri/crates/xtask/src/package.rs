//! The two programs as users get them.

use std::env::consts::EXE_SUFFIX;
use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::Result;
use serde_json::json;
use xshell::{Shell, cmd};

use crate::{deb, system, target_dir, ui};

/// Returns the folder that holds both programs.
pub fn programs(sh: &Shell) -> Result<PathBuf> {
    system::prepare_to_build(sh)?;
    ui::install(sh)?;
    ui::build(sh)?;
    cmd!(sh, "cargo build --locked --release --package drydock-app --package drydock-cli").run()?;
    Ok(target_dir(sh).join("release"))
}

pub fn build(sh: &Shell) -> Result<()> {
    let wants_deb = system::prepare_to_make_a_deb(sh)?;
    let programs = programs(sh)?;
    println!("Built drydock and drydock-app in {}", programs.display());
    if wants_deb {
        println!("Built {}", deb::build(sh, &programs)?.display());
    }
    Ok(())
}

/// The command is named only here: in `tauri.conf.json`, the app would not compile without it.
pub fn installer(sh: &Shell, args: &[OsString]) -> Result<()> {
    system::prepare_to_make_an_installer(sh)?;
    let programs = programs(sh)?;
    let host = cmd!(sh, "rustc --print host-tuple").read()?;
    let staging = sh.create_dir(target_dir(sh).join("sidecar"))?;
    // Tauri looks for the target in the name, and takes it off again.
    let sidecar = staging.join(format!("drydock-{host}{EXE_SUFFIX}"));
    sh.copy_file(programs.join(format!("drydock{EXE_SUFFIX}")), sidecar)?;
    let config = staging.join("tauri.json");
    let settings = json!({ "bundle": { "externalBin": [staging.join("drydock")] } });
    sh.write_file(&config, settings.to_string())?;
    Ok(ui::tauri(sh).args(["bundle", "--config"]).arg(config).args(args).run()?)
}
