//! Steps that add events to the end of a log, at a cost that is that of those events alone.

use drydock_catalogue::{LogExtension, SessionEntry};
use dsh_log::Event;

use super::PlanBuilder;
use super::single_files::file_with;
use crate::appended::AppendedRows;
use crate::step::{Direction, Step};
use crate::{ContentStamp, HoldingArea, StepKind};

impl PlanBuilder<'_> {
    /// None if the log must be written anew instead, as one of an old format must.
    pub fn prepare_append(&self, entry: &SessionEntry, events: &[Event]) -> Option<LogExtension> {
        let is_writable = entry.file.metadata().is_ok_and(|log| !log.permissions().readonly());
        if is_writable { self.catalogue.extension(entry, events) } else { None }
    }

    /// As [`Self::prepare_append`] and [`Self::append`].
    #[must_use]
    pub fn try_append(&mut self, entry: &SessionEntry, events: &[Event]) -> bool {
        let Some(extension) = self.prepare_append(entry, events) else { return false };
        self.append(entry, extension);
        true
    }

    pub fn append(&mut self, entry: &SessionEntry, extension: LogExtension) {
        let rows = AppendedRows::after(&entry.log, &extension.bytes);
        self.add_rows_step(Direction::In, entry, rows).stamp =
            Some(ContentStamp::of(&extension.extended));
        self.plan.builds.push((entry.location.clone(), file_with(extension.bytes)));
    }

    /// Takes `rows` off the log again. What follows them must be of no note.
    pub(crate) fn cut_rows(&mut self, entry: &SessionEntry, rows: AppendedRows) {
        self.add_rows_step(Direction::Out, entry, rows);
        self.list_session(entry.to_affected());
    }

    fn add_rows_step(
        &mut self,
        direction: Direction,
        entry: &SessionEntry,
        rows: AppendedRows,
    ) -> &mut Step {
        self.expect_unchanged(entry);
        let holding = HoldingArea::Staging(self.plan.name.clone());
        let step = self.add_step(direction, StepKind::Rows, &entry.id(), &entry.location, holding);
        step.rows = Some(rows);
        step
    }
}
