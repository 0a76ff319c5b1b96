//! Rust's standard library for Windows.

use std::path::Path;

use anyhow::{Context, Result};
use xshell::{Shell, cmd};

pub const TARGET: &str = "x86_64-pc-windows-gnu";

/// Returns the flags with which Cargo builds for Windows.
pub fn prepare(sh: &Shell, folder: &Path) -> Result<Vec<&'static str>> {
    let libraries = cmd!(sh, "rustc --print target-libdir --target {TARGET}").read()?;
    if sh.path_exists(libraries) || cmd!(sh, "rustup target add {TARGET}").run().is_ok() {
        return Ok(vec!["--target", TARGET]);
    }
    use_source(sh, folder).with_context(|| {
        format!("This needs rustup's target {TARGET}, or micromamba to fetch Rust's source.")
    })?;
    Ok(vec!["--target", TARGET, "-Zbuild-std"])
}

/// Switches to a copy of the toolchain that has the library's source, from conda-forge.
fn use_source(sh: &Shell, folder: &Path) -> Result<()> {
    let about = cmd!(sh, "rustc --version").read()?;
    let version = about.split(' ').nth(1).context("rustc gives no version")?;
    let toolchain = folder.join(format!("rust-{version}"));
    sh.set_var("RUSTC_BOOTSTRAP", "1");
    if !toolchain.exists() {
        let scratch = folder.join("rust-unfinished");
        sh.remove_path(&scratch)?;
        let (copy, source) = (sh.create_dir(&scratch)?.join("copy"), scratch.join("source"));
        let sysroot = cmd!(sh, "rustc --print sysroot").read()?;
        cmd!(sh, "cp -a {sysroot} {copy}").run()?;
        cmd!(sh, "micromamba create -y -p {source} -c conda-forge --no-deps rust-src={version}")
            .run()?;
        cmd!(sh, "cp -a {source}/lib/rustlib/src {copy}/lib/rustlib/").run()?;
        let libraries = sh.create_dir(copy.join("lib/rustlib").join(TARGET).join("lib"))?;
        // The linker needs these two, and Cargo does not build them.
        for name in ["rsbegin", "rsend"] {
            let file = copy.join(format!("lib/rustlib/src/rust/library/rtstartup/{name}.rs"));
            cmd!(sh, "rustc --target {TARGET} --emit=obj -O -o {libraries}/{name}.o {file}")
                .run()?;
        }
        cmd!(sh, "mv {copy} {toolchain}").run()?;
        sh.remove_path(scratch)?;
    }
    crate::system::put_on_path(sh, &toolchain.join("bin"))?;
    // The outer Cargo has named itself and its libraries in these.
    sh.set_var("CARGO", toolchain.join("bin/cargo"));
    sh.set_var("LD_LIBRARY_PATH", toolchain.join("lib"));
    Ok(())
}
