//! Writes a log smaller. Prompts and answers that are kept are never cut.

mod filter;
mod shorten;

use std::io::Write;
use std::sync::Arc;

use drydock_archive::WriteError;
use drydock_base::api::{ContextChange, Job, Mode, Result};
use drydock_catalogue::SessionEntry;
use dsh_home::At;
use dsh_log::context::ModelContext;
use dsh_log::repair::{Mender, Survey};
use dsh_log::{Encoding, Header};

use self::filter::CompactionFilter;
use crate::each_event;

pub struct Compaction {
    entry: Arc<SessionEntry>,
    header: Header,
    survey: Survey,
    dropped_turns: u32,
    mode: Option<Mode>,
}

impl Compaction {
    /// The log of `entry` must be sound.
    pub fn new(
        entry: &Arc<SessionEntry>,
        header: &Header,
        dropped_turns: u32,
        mode: Option<Mode>,
    ) -> Result<Self> {
        let survey = Survey::of(entry.open_to_rewrite()?, |_| {}).at(&entry.file)?;
        Ok(Self { entry: entry.clone(), header: header.clone(), survey, dropped_turns, mode })
    }

    /// Repair rebuilds turns and references around what is left. Returns what that does to the
    /// model's context, or none if nothing went.
    pub fn write(
        &self,
        out: &mut dyn Write,
        encoding: Encoding,
        job: &Job,
    ) -> Result<Option<ContextChange>, WriteError> {
        let mut mender = Mender::new(out, encoding, &self.header, &self.survey)?;
        let mut filter =
            CompactionFilter::new(self.dropped_turns, self.mode, self.header.delegator());
        let (mut before, mut after) = (ModelContext::default(), ModelContext::default());
        each_event(&self.entry, job, |event| {
            before.push(&event);
            filter.pass(event).into_iter().try_for_each(|kept| {
                after.push(&kept);
                mender.push(kept)
            })
        })?;
        filter.last_title().map(|title| mender.push(title)).transpose()?;
        mender.finish()?.0.finish()?;
        let context = ContextChange::of_tokens(before.tokens(), before.tokens_with(&after));
        Ok(filter.has_changed.then_some(context))
    }
}
