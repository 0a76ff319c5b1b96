//! What takes the space of a home, and how much it has been used over time.

use std::collections::{BTreeMap, HashSet};

use dsh_home::files::size_of_tree;
use indexmap::IndexMap;
use jiff::Timestamp;
use jiff::tz::TimeZone;

use crate::Drydock;
use crate::api::{Day, Job, Result, Space, Storage, WorkspaceSpace};
use crate::catalogue::SECONDS_PER_SPELL;
use crate::snapshot::Snapshot;

impl Drydock {
    pub fn storage(&self, job: &Job) -> Result<Storage> {
        let snapshot = self.snapshot(job)?;
        let mut counted = HashSet::new();
        let (mut total, mut workspaces) = (Space::default(), IndexMap::<_, WorkspaceSpace>::new());
        for entry in snapshot.contents.entries.iter() {
            let path = snapshot.workspace_of(&entry);
            let workspace = workspaces.entry(path.clone()).or_insert_with(|| WorkspaceSpace {
                title: path.as_deref().map(|path| snapshot.workspace_title(path).to_owned()),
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
        total.trash = self.trash()?.iter().map(|entry| entry.bytes).sum();
        total.undo_copies = size_of_tree(&self.store.undo_root());
        let mut workspaces: Vec<_> = workspaces.into_values().collect();
        workspaces.sort_by_key(|workspace| std::cmp::Reverse(workspace.space.total()));
        Ok(Storage { total, workspaces, days: days_of(&snapshot, &self.env.time_zone) })
    }
}

fn days_of(snapshot: &Snapshot, zone: &TimeZone) -> Vec<Day> {
    let mut days = BTreeMap::<_, Day>::new();
    for entry in snapshot.sessions() {
        for usage in &entry.summary.usage {
            let Ok(start) = Timestamp::from_second(usage.spell * SECONDS_PER_SPELL) else {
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
