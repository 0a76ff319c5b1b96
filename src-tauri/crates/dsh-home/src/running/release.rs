//! The release of an installed DSH.

use std::path::Path;

use serde_json::Value;

use crate::{FIRST_V4_RELEASE, files};

/// From the package that `program` was installed with.
pub(super) fn of(program: &Path) -> Option<String> {
    let program = dunce::canonicalize(program).ok()?;
    let mut folders = program.ancestors().skip(1).take(3);
    folders.find_map(|folder| from_npm(folder).or_else(|| from_pip(folder)))
}

/// Whether `script` belongs to a package that is known not to be DSH's.
pub(super) fn is_of_another_project(script: &Path) -> bool {
    let package = script.ancestors().nth(2).and_then(read_package);
    package.is_some_and(|package| !is_dsh(&package))
}

fn read_package(folder: &Path) -> Option<Value> {
    serde_json::from_slice(&std::fs::read(folder.join("package.json")).ok()?).ok()
}

fn is_dsh(package: &Value) -> bool {
    package["name"].as_str().is_some_and(|name| name.starts_with("@deepseek-ai/"))
}

fn from_npm(folder: &Path) -> Option<String> {
    let package = read_package(folder).filter(|package| package["name"] == "@deepseek-ai/dsh")?;
    package["version"].as_str().map(str::to_owned)
}

fn from_pip(folder: &Path) -> Option<String> {
    files::names_in(folder).ok()?.iter().find_map(|name| {
        let release = name.strip_prefix("deepseek_harness_runtime_bin-")?;
        release.strip_suffix(".dist-info").map(str::to_owned)
    })
}

pub(super) fn is_outdated(release: &str) -> bool {
    let numbers = |release: &str| -> Vec<u32> {
        release
            .split(|c: char| !c.is_ascii_digit())
            .take(3)
            .map_while(|number| number.parse().ok())
            .collect()
    };
    numbers(release).len() == 3 && numbers(release) < numbers(FIRST_V4_RELEASE)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn releases_before_v4_are_outdated() {
        let releases = ["0.1.5rc1", "0.1.6-rc.9", "0.1.7-rc.1", "0.1.10", "0.2.1rc2", "dev"];
        assert_eq!(releases.map(is_outdated), [true, true, false, false, false, false]);
    }

    #[test]
    fn a_checkout_is_told_from_another_project_of_the_same_shape() {
        let scratch = tempfile::tempdir().unwrap();
        let script = scratch.path().join("src/bin.ts");
        files::replace(&script, b"").unwrap();
        let named = |name: &str| {
            let package = serde_json::json!({"name": name, "version": "0.2.3"}).to_string();
            files::replace(&scratch.path().join("package.json"), package.as_bytes()).unwrap();
            (is_of_another_project(&script), of(&script))
        };
        assert_eq!(named("@deepseek-ai/dsh"), (false, Some("0.2.3".to_owned())));
        assert_eq!(named("shop-cli"), (true, None));
    }
}
