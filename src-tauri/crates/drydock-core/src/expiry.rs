//! Purges what is older than the user wants to keep.

use drydock_base::api::{Job, Request, Result, Settings};

use crate::Drydock;

impl Drydock {
    /// Purges what has outlived the periods that the user has set, if any.
    pub fn purge_expired(&self, job: &Job) -> Result<()> {
        if self.folder.read_only.is_some() {
            return Ok(());
        }
        let Settings { trash_days, undo_days, .. } = self.env.settings()?;
        if let Some(days) = trash_days {
            // The period is no reason to touch another program's trash.
            let own =
                self.journal.trash_older_than(days.get())?.into_iter().filter(|it| !it.from_kit);
            let entries: Vec<_> = own.map(|entry| entry.id).collect();
            if !entries.is_empty() {
                self.perform(Request::Purge { entries }, job)?;
            }
        }
        if let Some(days) = undo_days {
            self.perform(Request::PurgeUndoCopies { older_than_days: days.get() }, job)?;
        }
        Ok(())
    }
}
