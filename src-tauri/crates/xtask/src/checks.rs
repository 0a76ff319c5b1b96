//! Everything that must pass before a change is merged, quickest first.

use anyhow::Result;
use xshell::{Shell, cmd};

use crate::system::{self, PYTHON};
use crate::{bindings, target_dir, ui};

pub fn lint(sh: &Shell) -> Result<()> {
    system::prepare_to_test(sh)?;
    cmd!(sh, "cargo fmt --all --check").run()?;
    check_python(sh)?;
    ui::install(sh)?;
    for script in ["lint", "types"] {
        ui::script(sh, script)?;
    }
    ui::build(sh)?;
    Ok(cmd!(sh, "cargo clippy --locked --workspace --all-targets -- -D warnings").run()?)
}

pub fn test(sh: &Shell) -> Result<()> {
    system::prepare_to_test(sh)?;
    ui::install(sh)?;
    ui::script(sh, "test")?;
    ui::build(sh)?;
    test_rust(sh)
}

fn check_python(sh: &Shell) -> Result<()> {
    let venv = target_dir(sh).join("python-checks");
    let python = venv.join(if cfg!(windows) { "Scripts/python.exe" } else { "bin/python" });
    if !python.exists() {
        cmd!(sh, "{PYTHON} -m venv {venv}").run()?;
    }
    cmd!(sh, "{python} -m pip install --quiet --requirement tests/requirements.txt").run()?;
    cmd!(sh, "{python} -m ruff format --check --no-cache tests").run()?;
    cmd!(sh, "{python} -m ruff check --no-cache tests").run()?;
    let cache = venv.join("mypy-cache");
    cmd!(sh, "{python} -m mypy --check-untyped-defs --cache-dir {cache} tests/host/dsh_host")
        .run()?;
    Ok(())
}

/// It covers the whole workspace, so that dependencies get one set of features.
fn test_rust(sh: &Shell) -> Result<()> {
    let fresh_bindings = target_dir(sh).join("bindings");
    sh.remove_path(&fresh_bindings)?;
    cmd!(sh, "cargo test --locked --workspace --no-fail-fast")
        .env("TS_RS_EXPORT_DIR", &fresh_bindings)
        .env("RUST_TEST_THREADS", test_threads()?.to_string())
        .run()?;
    bindings::ensure_current(sh, &fresh_bindings)
}

/// Tests often wait for another program, so one more than there are cores keeps those busy.
pub fn test_threads() -> Result<usize> {
    Ok(std::thread::available_parallelism()?.get() + 1)
}
