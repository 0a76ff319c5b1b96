//! What takes the space of a home, and how much it has been used over time.

use std::collections::{BTreeMap, HashSet};

use drydock_base::api::{Day, Job, Result, Space, Storage, WorkspaceSpace};
use drydock_catalogue::{HomeView, SECONDS_PER_PERIOD};
use dsh_home::files::{freed_by_removing, size_of_tree};
use indexmap::IndexMap;
use jiff::Timestamp;
use jiff::tz::TimeZone;

use crate::Drydock;

impl Drydock {
    pub fn storage(&self, job: &Job) -> Result<Storage> {
        let view = self.catalogue.view(job)?;
        let mut counted = HashSet::new();
        let (mut total, mut workspaces) = (Space::default(), IndexMap::<_, WorkspaceSpace>::new());
        for entry in view.contents.entries.iter() {
            let path = view.workspace_of(&entry);
            let workspace = workspaces.entry(path.clone()).or_insert_with(|| WorkspaceSpace {
                title: path.as_deref().map(|path| view.workspace_title(path).to_owned()),
                path,
                ..WorkspaceSpace::default()
            });
            workspace.sessions += u32::from(entry.delegator().is_none());
            let all_logs: u64 = entry.folder.logs.iter().map(|log| log.length).sum();
            let old = all_logs - entry.log.length;
            // One that several share counts for the first.
            let own =
                entry.summary.attachments.iter().filter(|it| counted.insert(it.digest().clone()));
            let own = own.filter_map(|it| self.home.attachment_path(it).metadata().ok());
            workspace.space.attachments += own.map(|file| file.len()).sum::<u64>();
            for space in [&mut workspace.space, &mut total] {
                space.logs += entry.folder.bytes - old;
                space.old_generations += old;
            }
        }
        let stored = self.home.stored_attachments().into_iter();
        // A file is stored under each of its names, as links to the same bytes.
        let stored: BTreeMap<_, _> =
            stored.filter_map(|(it, path)| Some((it, path.metadata().ok()?.len()))).collect();
        total.attachments = stored.values().sum();
        total.sqlite_store = size_of_tree(&self.home.sqlite_folder());
        total.trash = self.journal.trash()?.iter().map(|entry| entry.bytes).sum();
        // An old generation in an undo copy is a link to one that is counted above.
        total.undo_copies = freed_by_removing([self.journal.undo_root()]);
        let mut workspaces: Vec<_> = workspaces.into_values().collect();
        workspaces.sort_by_key(|workspace| std::cmp::Reverse(workspace.space.total()));
        Ok(Storage { total, workspaces, days: days_of(&view, &(self.env.time_zone)()) })
    }
}

fn days_of(view: &HomeView, zone: &TimeZone) -> Vec<Day> {
    let mut days = BTreeMap::<_, Day>::new();
    for entry in view.sessions() {
        for usage in &entry.summary.usage {
            let Ok(start) = Timestamp::from_second(usage.period * SECONDS_PER_PERIOD) else {
                continue;
            };
            let date = zone.to_datetime(start).date();
            let day =
                days.entry(date).or_insert(Day { date: date.to_string(), turns: 0, tokens: 0 });
            day.turns += if entry.delegator().is_none() { usage.turns } else { 0 };
            day.tokens = day.tokens.saturating_add(usage.tokens);
        }
    }
    days.into_values().collect()
}
