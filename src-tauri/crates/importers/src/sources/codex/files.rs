//! The rollouts that make up one thread of Codex's.
//!
//! A rewind starts another rollout, `rollout-TIME-THREAD_ID.jsonl`, and a fork another thread.
//! Neither copies anything: its header names the earlier rollout by the last id in that file's name.

use std::path::{Path, PathBuf};

use crate::input::name_of;
use crate::machine::matching;

/// The length of an id in a rollout's name.
const ID_CHARS: usize = 36;

/// Those whose names, before the extension, end in the glob `ending`.
pub fn rollouts(home: &Path, ending: &str) -> Vec<PathBuf> {
    let name = name_pattern(ending);
    matching(home, &[&format!("sessions/*/*/*/{name}"), &format!("archived_sessions/**/{name}")])
}

fn name_pattern(ending: &str) -> String {
    format!("rollout-*{ending}.jsonl*")
}

pub fn home_of(file: &Path) -> Option<&Path> {
    let is_root = |it: &&Path| it.ends_with("sessions") || it.ends_with("archived_sessions");
    file.ancestors().find(is_root)?.parent()
}

/// In the home of `file`, or beside it if it was copied out of that.
fn near(file: &Path, ending: &str) -> Vec<PathBuf> {
    match (home_of(file), file.parent()) {
        (Some(home), _) => rollouts(home, ending),
        (None, Some(folder)) => matching(folder, &[&name_pattern(ending)]),
        (None, None) => Vec::new(),
    }
}

/// The other rollout whose name ends in `id`.
pub fn named(file: &Path, id: &str) -> Option<PathBuf> {
    if id.is_empty() {
        return None;
    }
    near(file, &glob::Pattern::escape(id)).pop().filter(|other| other != file)
}

/// The rollouts of its thread that came before `file`, oldest first.
pub fn earlier(file: &Path) -> Vec<PathBuf> {
    let Some((thread, own)) = ids_in_name(file).filter(|(_, rewind)| !rewind.is_empty()) else {
        return Vec::new();
    };
    // These ids start with their time, which unlike that in the name is in no time zone.
    let rewind_of = |file: &PathBuf| ids_in_name(file).unwrap_or_default().1;
    let mut files = near(file, &format!("{}*", glob::Pattern::escape(&thread)));
    files.retain(|file| rewind_of(file) < own);
    files.sort_by_cached_key(rewind_of);
    files.dedup_by_key(|file| rewind_of(file));
    files
}

/// Of its thread, and of the rewind that started it, which is empty for the first rollout.
pub fn ids_in_name(file: &Path) -> Option<(String, String)> {
    let name = name_of(file);
    let name = name.strip_prefix("rollout-")?.split('.').next()?;
    let (first, rewind) = name.split_once('_').unwrap_or((name, ""));
    Some((first.get(first.len().checked_sub(ID_CHARS)?..)?.to_owned(), rewind.to_owned()))
}
