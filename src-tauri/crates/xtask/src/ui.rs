//! The web UI's packages and scripts.

use anyhow::Result;
use xshell::{Cmd, Shell, cmd};

const NPM: &str = if cfg!(windows) { "npm.cmd" } else { "npm" };
const TAURI_CLI: &str = "@tauri-apps/cli@2.13.1";
/// A copy of the lock file that `node_modules` was installed from.
const INSTALLED: &str = "ui/node_modules/.installed-lock.json";

pub fn install(sh: &Shell) -> Result<()> {
    let lock = sh.read_file("ui/package-lock.json")?;
    if !sh.read_file(INSTALLED).is_ok_and(|installed| installed == lock) {
        cmd!(sh, "{NPM} --prefix ui ci").run()?;
        sh.write_file(INSTALLED, lock)?;
    }
    Ok(())
}

/// Rewriting `ui/dist` makes Cargo relink the app, so an up-to-date one is left alone.
pub fn build(sh: &Shell) -> Result<()> {
    let ui = sh.current_dir().join("ui");
    let built = ui.join("dist/index.html").metadata().and_then(|file| file.modified()).ok();
    let edited = walkdir::WalkDir::new(&ui)
        .min_depth(1)
        .into_iter()
        .filter_entry(|entry| entry.file_name() != "node_modules" && entry.file_name() != "dist")
        .chain(walkdir::WalkDir::new(sh.current_dir().join("locales")))
        .filter_map(|entry| entry.ok()?.metadata().ok()?.modified().ok())
        .max();
    if built <= edited { script(sh, "build") } else { Ok(()) }
}

/// Tauri's own tool. Only icons and installers need it, so it is fetched when they are made.
pub fn tauri(sh: &Shell) -> Cmd<'_> {
    cmd!(sh, "{NPM} exec --yes --package {TAURI_CLI} -- tauri")
}

pub fn script(sh: &Shell, name: &str) -> Result<()> {
    Ok(cmd!(sh, "{NPM} --prefix ui run {name}").run()?)
}
