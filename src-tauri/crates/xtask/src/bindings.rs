//! Checks that the committed TypeScript types are the ones the Rust types generate.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::{Result, ensure};
use xshell::Shell;

const COMMITTED: &str = "ui/src/api/generated";

pub fn ensure_current(sh: &Shell, fresh: &Path) -> Result<()> {
    let (committed, fresh) = (read_all(sh, Path::new(COMMITTED))?, read_all(sh, fresh)?);
    let stale: BTreeSet<_> = committed
        .keys()
        .chain(fresh.keys())
        .filter(|name| committed.get(*name) != fresh.get(*name))
        .collect();
    ensure!(
        stale.is_empty(),
        "{COMMITTED} is out of date: {stale:?}. Run `cargo test --workspace export_bindings`, \
         and delete the files of types that are gone."
    );
    Ok(())
}

fn read_all(sh: &Shell, folder: &Path) -> Result<BTreeMap<String, String>> {
    let read = |path: &Path| {
        let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        Ok((name, sh.read_file(path)?))
    };
    sh.read_dir(folder)?.iter().map(|path| read(path)).collect()
}
