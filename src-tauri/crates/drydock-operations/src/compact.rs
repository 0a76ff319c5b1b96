//! Makes sessions smaller, in place.

use std::sync::Arc;

use drydock_archive::ByteCounter;
use drydock_base::api::{Affected, Error, Mode, Phase, Result};
use drydock_catalogue::SessionEntry;
use drydock_journal::PlanBuilder;
use drydock_transfer::Compaction;

use crate::rewrite::{self, LogSource};

pub fn plan(
    draft: &mut PlanBuilder,
    ids: &[String],
    keep_last_turns: Option<u32>,
    mode: Option<Mode>,
) -> Result<()> {
    let entries = draft.resolve(ids)?;
    for (done, entry) in entries.iter().enumerate() {
        draft.job.report(Phase::Reading, done, entries.len())?;
        draft.attempt_on(entry, |draft| plan_one(draft, entry, keep_last_turns, mode))?;
    }
    Ok(())
}

fn plan_one(
    draft: &mut PlanBuilder,
    entry: &Arc<SessionEntry>,
    keep_last_turns: Option<u32>,
    mode: Option<Mode>,
) -> Result<()> {
    draft.check_not_held(entry)?;
    draft.check_not_continued(entry)?;
    let header = rewrite::sound_header(draft, entry)?;
    rewrite::check_older_is_stale(entry)?;
    let dropped_turns =
        keep_last_turns.map_or(0, |kept| entry.summary.turns.saturating_sub(kept.max(1)));
    let mode = mode.or(keep_last_turns.is_none().then_some(Mode::Compressed));
    let compaction = Compaction::new(entry, &header, dropped_turns, mode)?;
    let mut size = ByteCounter::default();
    let context = compaction
        .write(&mut size, draft.view.encoding, draft.job)
        .map_err(|stop| stop.explain(&header.id, &entry.file))?;
    if context.is_none() && entry.older.is_none() {
        return Err(Error::Unchanged { id: entry.id() });
    }
    let logs: u64 = entry.folder.logs.iter().map(|log| log.length).sum();
    let bytes_after = Some(entry.folder.bytes - logs + size.length);
    draft.list_session(Affected {
        bytes_after,
        context,
        turns: entry.summary.turns - dropped_turns,
        ..entry.to_affected()
    });
    draft.set_aside(entry);
    let log = LogSource::written(move |out, encoding, job| {
        compaction.write(out, encoding, job).map(drop)
    });
    rewrite::build(draft, entry, &header, log, false);
    Ok(())
}
