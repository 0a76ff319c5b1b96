//! Names a folder by its git remote, which is the same on every computer.

use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct GitPlace {
    /// `host/owner/repo`, with no login.
    pub remote: String,
    /// The names from the top of the repository down to the folder.
    pub inner: Vec<String>,
}

impl GitPlace {
    /// With the top of the repository. It reads git's files, since git may not be installed.
    pub fn of(folder: &Path) -> Option<(Self, PathBuf)> {
        if !folder.is_absolute() {
            return None;
        }
        let top = folder.ancestors().find(|it| it.join(".git").exists())?;
        let config = fs::read_to_string(git_folder(top).join("config")).ok()?;
        let inner = folder.strip_prefix(top).ok()?.iter();
        let inner = inner.map(|name| name.to_string_lossy().into_owned()).collect();
        Some((Self { remote: remote_name(remote_url(&config)?)?, inner }, top.to_owned()))
    }
}

/// In a worktree or a submodule, `.git` is a file that names it.
fn git_folder(top: &Path) -> PathBuf {
    let named = fs::read_to_string(top.join(".git")).unwrap_or_default();
    let own = top.join(named.strip_prefix("gitdir:").map_or(".git", str::trim));
    fs::read_to_string(own.join("commondir")).map_or(own.clone(), |common| own.join(common.trim()))
}

/// That of `origin`, or else of the first remote.
fn remote_url(config: &str) -> Option<&str> {
    let (mut section, mut first) = ("", None);
    for line in config.lines().map(str::trim) {
        if line.starts_with('[') {
            section = line;
        } else if let Some((key, value)) = line.split_once('=')
            && key.trim().eq_ignore_ascii_case("url")
            && section.starts_with("[remote ")
        {
            let url = value.trim().trim_matches('"');
            if section.starts_with(r#"[remote "origin"]"#) {
                return Some(url);
            }
            first.get_or_insert(url);
        }
    }
    first
}

/// The same for HTTPS and SSH. A remote that is a folder is named by its path.
fn remote_name(url: &str) -> Option<String> {
    let (host, path) = match url.split_once("://") {
        Some((_, rest)) => rest.split_once('/')?,
        None => url.split_once(':').unwrap_or(("", url)),
    };
    let host = host.rsplit('@').next()?.split(':').next()?;
    let path = path.split(['?', '#']).next()?.trim_matches('/');
    let path = path.strip_suffix(".git").unwrap_or(path);
    (!path.is_empty() && !path.starts_with('.')).then(|| format!("{host}/{path}").to_lowercase())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_remote_has_one_name_and_no_login() {
        for url in [
            "https://github.com/Acme/App.git",
            "https://ann:p@ss@github.com:443/acme/app/?token=1",
            "git@github.com:acme/app.git",
            "ssh://git@github.com:22/acme/app",
        ] {
            let config = format!(
                "[remote \"fork\"]\r\n\turl = x:y\r\n[remote \"origin\"]\r\n\tpushurl = a:b\r\n\turl = {url}\r\n"
            );
            let name = remote_url(&config).and_then(remote_name);
            assert_eq!(name.as_deref(), Some("github.com/acme/app"), "{url}");
        }
        assert_eq!(remote_name("../sibling"), None);
        assert_eq!(remote_url("[submodule \"a\"]\nurl = x:y"), None);
    }
}
