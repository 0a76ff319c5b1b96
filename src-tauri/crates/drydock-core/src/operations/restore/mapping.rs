//! Sends the folders of one machine to those of another. Old paths may be of any OS.

use std::path::PathBuf;

use dsh_home::{files, names};

use crate::api::Mapping;

/// Where `path` is now, by the longest of `mappings` that it starts with.
pub fn map(mappings: &[Mapping], path: &str) -> Option<String> {
    let found =
        mappings.iter().filter_map(|mapping| Some((rest(path, &mapping.from)?, &mapping.to)));
    let (rest, to) = found.min_by_key(|(rest, _)| rest.len())?;
    let mapped: PathBuf = to.iter().chain(rest.into_iter().map(AsRef::as_ref)).collect();
    Some(files::resolve(&mapped).display().to_string())
}

/// The parts of `path` after `start`, if it starts so.
pub fn rest<'a>(path: &'a str, start: &str) -> Option<Vec<&'a str>> {
    let is_windows = !path.starts_with('/') && names::is_absolute(path, true);
    let separators = if is_windows { &['/', '\\'][..] } else { &['/'] };
    let is_same = |one: &str, other: &str| {
        one == other || is_windows && one.to_lowercase() == other.to_lowercase()
    };
    let mut own = path.split(separators).filter(|part| !part.is_empty());
    let mut wanted = start.split(separators).filter(|part| !part.is_empty());
    let starts_so =
        !start.is_empty() && wanted.all(|part| own.next().is_some_and(|own| is_same(own, part)));
    let rest: Vec<_> = own.collect();
    (starts_so && !rest.contains(&"..")).then_some(rest)
}

#[cfg(test)]
#[cfg(unix)]
mod tests {
    use super::*;

    #[test]
    fn the_longest_whole_prefix_wins_in_the_spelling_of_its_own_os() {
        let mappings = [("/old", "/a"), ("/old/app/", "/b"), (r"c:\users\ANN", "/c")]
            .map(|(from, to)| Mapping { from: from.to_owned(), to: to.into() });
        for (path, mapped) in [
            ("/old", Some("/a")),
            ("/old/apple", Some("/a/apple")),
            ("/old/app/src", Some("/b/src")),
            (r"C:\Users\Ann\My App", Some("/c/My App")),
            ("C:/Users/Ann", Some("/c")),
            ("/older", None),
            ("/OLD", None),
            ("/old/../etc", None),
        ] {
            assert_eq!(map(&mappings, path).as_deref(), mapped, "{path}");
        }
    }
}
