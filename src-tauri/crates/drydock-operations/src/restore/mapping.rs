//! Sends the folders of one machine to those of another. Old paths may be of any OS.

use std::path::PathBuf;

use drydock_backup::Backup;
use drydock_base::api::{Mapping, Result};
use drydock_journal::PlanBuilder;
use dsh_home::{files, names};

/// Those that the user gives now, and those that earlier restores and relocations made.
pub struct Mappings {
    given: Vec<Mapping>,
    /// Oldest first, each with its time.
    earlier: Vec<(i64, Vec<Mapping>)>,
}

impl Mappings {
    pub fn new(draft: &PlanBuilder, given: &[Mapping]) -> Result<Self> {
        Ok(Self { given: given.to_vec(), earlier: draft.journal.folder_mappings()? })
    }

    /// The folder here for one that `backup` names.
    pub fn place(&self, backup: &Backup, is_own: bool, folder: &str) -> String {
        if let Some(mapped) = map(&self.given, folder) {
            return mapped;
        }
        // What this installation backed up later is where it belongs already.
        let since =
            self.earlier.iter().filter(|(time, _)| !is_own || *time >= backup.manifest.created_at);
        since.fold(folder.to_owned(), |folder, (_, mappings)| {
            map(mappings, &folder).unwrap_or(folder)
        })
    }

    pub fn is_given_for(&self, folder: &str) -> bool {
        map(&self.given, folder).is_some()
    }
}

/// Where `path` is now, by the longest of `mappings` that it starts with.
pub fn map(mappings: &[Mapping], path: &str) -> Option<String> {
    let found =
        mappings.iter().filter_map(|mapping| Some((rest(path, &mapping.from)?, &mapping.to)));
    let (rest, to) = found.min_by_key(|(rest, _)| rest.len())?;
    let mapped: PathBuf = to.iter().chain(rest.iter().map(AsRef::as_ref)).collect();
    Some(names::plain(&files::resolve(&mapped).to_string_lossy()).into_owned())
}

/// The parts of `path` after `start`, if it starts so.
pub fn rest(path: &str, start: &str) -> Option<Vec<String>> {
    let (path, start) = (&names::plain(path), names::plain(start));
    let is_windows = !path.starts_with('/') && names::is_absolute(path, true);
    let separators = if is_windows { &['/', '\\'][..] } else { &['/'] };
    let is_same = |one: &str, other: &str| {
        one == other || is_windows && one.to_lowercase() == other.to_lowercase()
    };
    let mut own = path.split(separators).filter(|part| !part.is_empty());
    let mut wanted = start.split(separators).filter(|part| !part.is_empty());
    let starts_so =
        !start.is_empty() && wanted.all(|part| own.next().is_some_and(|own| is_same(own, part)));
    let rest: Vec<_> = own.map(str::to_owned).collect();
    (starts_so && rest.iter().all(|part| part != "..")).then_some(rest)
}

#[cfg(test)]
#[cfg(unix)]
mod tests {
    use super::*;

    #[test]
    fn the_longest_whole_prefix_wins_in_the_spelling_of_its_own_os() {
        let mappings = [
            ("/old", "/a"),
            ("/old/app/", "/b"),
            (r"c:\users\ANN", "/c"),
            (r"D:\", "/d"),
            (r"\\srv\share", "/e"),
        ]
        .map(|(from, to)| Mapping { from: from.to_owned(), to: to.into() });
        for (path, mapped) in [
            ("/old", Some("/a")),
            ("/old/apple", Some("/a/apple")),
            ("/old/app/src", Some("/b/src")),
            (r"C:\Users\Ann\My App", Some("/c/My App")),
            ("C:/Users/Ann", Some("/c")),
            (r"\\?\C:\Users\Ann\x", Some("/c/x")),
            (r"d:\app", Some("/d/app")),
            (r"\\?\UNC\SRV\Share\app", Some("/e/app")),
            (r"\\srv\shared", None),
            ("/older", None),
            ("/OLD", None),
            ("/old/../etc", None),
        ] {
            assert_eq!(map(&mappings, path).as_deref(), mapped, "{path}");
        }
    }
}
