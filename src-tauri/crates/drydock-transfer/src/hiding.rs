//! Works out the rows that change what a log hides from the model.

use std::collections::HashMap;
use std::io::Write;

use drydock_archive::WriteError;
use drydock_base::api::{Job, Result};
use drydock_catalogue::SessionEntry;
use dsh_log::context::{ClearedRows, Hiding, ModelContext};
use dsh_log::{Encoding, Event, Header};

use crate::{each_event, write_adapted};

/// What turns a log into one that hides what is wanted.
pub struct HidingChange {
    pub cleared: ClearedRows,
    pub added: Vec<Event>,
}

impl HidingChange {
    /// `context` is that of the first `rows` events of `entry`, which must be sound. It is
    /// returned with the change made.
    pub fn new(
        entry: &SessionEntry,
        (mut context, rows): (ModelContext, u64),
        wanted: &Hiding,
        time: i64,
        job: &Job,
    ) -> Result<(Self, ModelContext)> {
        let (stale, mut cleared) = (context.rows_to_clear(wanted), ClearedRows::default());
        if !stale.is_empty() {
            context = ModelContext::default();
            each_row(entry, rows, job, |row, mut event| {
                if stale.contains(&row) {
                    cleared.add(&event);
                }
                cleared.apply(&mut event);
                context.push(&event);
            })?;
        }
        let (long_rows, mut long) = (context.rows_to_shorten(wanted), HashMap::new());
        if !long_rows.is_empty() {
            each_row(entry, rows, job, |row, event| {
                if long_rows.contains(&row) {
                    long.insert(row, event);
                }
            })?;
        }
        let added = context.hide(wanted, &long, time);
        Ok((Self { cleared, added }, context))
    }

    /// Writes the whole log of `entry` with the change made.
    pub fn write(
        &self,
        (entry, header): (&SessionEntry, &Header),
        out: &mut dyn Write,
        encoding: Encoding,
        job: &Job,
    ) -> Result<(), WriteError> {
        let clear = |event: &mut Event| self.cleared.apply(event);
        write_adapted((entry, header), clear, &self.added, out, encoding, job)
    }
}

/// The context after the first `rows` events of `entry`.
pub fn read_context(entry: &SessionEntry, rows: u64, job: &Job) -> Result<ModelContext> {
    let mut context = ModelContext::default();
    each_row(entry, rows, job, |_, event| context.push(&event))?;
    Ok(context)
}

/// Hands `visit` the first `rows` events, each with its row.
pub(crate) fn each_row(
    entry: &SessionEntry,
    rows: u64,
    job: &Job,
    mut visit: impl FnMut(u64, Event),
) -> Result<()> {
    let mut row = 0;
    let read = each_event(entry, job, |event| {
        if row < rows {
            visit(row, event);
        }
        row += 1;
        Ok(())
    });
    read.map_err(|stop| stop.explain(&entry.id(), &entry.file))
}
