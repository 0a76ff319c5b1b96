//! Keeps DSH's cache of titles in step with the logs.

use drydock_catalogue::HomeView;
use dsh_home::FileError;
use dsh_home::title_cache::TitleRecord;
use rayon::prelude::*;

use super::threads::with_disk_threads;

/// Goes on past a record that fails, and returns the errors.
///
/// A running DSH reads this cache only when it starts, and rewrites only records of sessions
/// that it has loaded, so this need not wait for it to quit.
pub fn update_titles(view: &HomeView, ids: &[&str]) -> Vec<FileError> {
    let has_header = |id: &&str| view.get(id).is_some_and(|entry| entry.header().is_some());
    let (present, mut gone): (Vec<_>, Vec<_>) = ids.iter().copied().partition(has_header);
    let short_ids = ids.iter().filter_map(|id| id.strip_prefix("session-"));
    gone.extend(short_ids.filter(|short| view.get(short).is_none()));
    let mut errors = view.home.forget_titles(&gone);

    // The first record may bring all those of an older release with it, so it goes alone.
    let Some((first, rest)) = present.split_first() else { return errors };
    errors.extend(write_title(view, first));
    with_disk_threads(rest.len(), || {
        errors.par_extend(rest.par_iter().filter_map(|id| write_title(view, id)))
    });
    errors
}

fn write_title(view: &HomeView, id: &str) -> Option<FileError> {
    let entry = view.get(id)?;
    let summary = &entry.summary;
    let record = TitleRecord {
        header: entry.header()?,
        inherited_events: summary.inherited,
        events: summary.events,
        title: summary.title.as_deref(),
        has_turns: summary.turns > 0,
        last_prompt_at: summary.last_prompt_at,
    };
    view.home.write_title(&record).err()
}
