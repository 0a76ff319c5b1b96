//! Makes a session smaller, in place. Prompts and answers that are kept are never cut.

mod bound;
mod sieve;

use std::io::Write;
use std::sync::Arc;

use dsh_home::At;
use dsh_log::repair::{Mender, Survey};
use dsh_log::{Encoding, Header};

use self::sieve::CompactionFilter;
use super::rewrite::{self, LogSource, WriteError};
use crate::api::{Affected, Error, Job, Mode, Phase, Result};
use crate::archive::ByteCounter;
use crate::catalogue::SessionEntry;
use crate::change::PlanBuilder;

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
    let survey = Survey::of(entry.open_to_rewrite()?, |_| {}).at(&entry.file)?;
    let compaction =
        Compaction { entry: entry.clone(), header: header.clone(), survey, dropped_turns, mode };

    let mut size = ByteCounter::default();
    let changed = compaction
        .write(&mut size, draft.view.encoding, draft.job)
        .map_err(|stop| stop.explain(&header.id, &entry.file))?;
    if !changed && entry.older.is_none() {
        return Err(Error::Unchanged { id: entry.id() });
    }
    let logs: u64 = entry.folder.logs.iter().map(|log| log.length).sum();
    let bytes_after = Some(entry.folder.bytes - logs + size.length);
    draft.list_session(Affected {
        bytes_after,
        turns: entry.summary.turns - dropped_turns,
        ..Affected::of(entry)
    });
    draft.set_aside(entry);
    let log = LogSource::written(move |out, encoding, job| {
        compaction.write(out, encoding, job).map(drop)
    });
    rewrite::build(draft, entry, &header, log, false);
    Ok(())
}

struct Compaction {
    entry: Arc<SessionEntry>,
    header: Header,
    survey: Survey,
    dropped_turns: u32,
    mode: Option<Mode>,
}

impl Compaction {
    /// Repair rebuilds turns and references around what is left. Returns whether anything went.
    fn write(
        &self,
        out: &mut dyn Write,
        encoding: Encoding,
        job: &Job,
    ) -> Result<bool, WriteError> {
        let mut mender = Mender::new(out, encoding, &self.header, &self.survey)?;
        let mut filter =
            CompactionFilter::new(self.dropped_turns, self.mode, self.header.delegator());
        rewrite::each_event(&self.entry, job, |event| {
            filter.pass(event).into_iter().try_for_each(|kept| mender.push(kept))
        })?;
        filter.last_title().map(|title| mender.push(title)).transpose()?;
        mender.finish()?.0.finish()?;
        Ok(filter.has_changed)
    }
}

/// Writes the sound log of `entry` as text, made smaller in `mode`.
pub fn write_smaller(
    entry: &Arc<SessionEntry>,
    header: &Header,
    mode: Mode,
    out: &mut dyn Write,
    job: &Job,
) -> Result<(), WriteError> {
    let survey =
        Survey::of(entry.open_to_rewrite()?, |_| {}).at(&entry.file).map_err(Error::from)?;
    let compaction = Compaction {
        entry: entry.clone(),
        header: header.clone(),
        survey,
        dropped_turns: 0,
        mode: Some(mode),
    };
    compaction.write(out, Encoding::Raw, job).map(drop)
}
