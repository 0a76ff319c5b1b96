//! Repairs sessions in place. The log's own faults are `dsh_log::repair`'s to mend; here it gets
//! what only the home knows.

use std::io::{self, Write};
use std::sync::Arc;

use dsh_home::{At, names};
use dsh_log::repair::{Mender, Report, Survey};
use dsh_log::{Code, Encoding, Header};

use super::rewrite::{self, Stop};
use crate::api::{Affected, Error, Job, Phase, RepairSummary, Result};
use crate::catalogue::Entry;
use crate::change::Draft;
use crate::health;
use crate::snapshot::Snapshot;

pub fn plan(draft: &mut Draft, ids: &[String]) -> Result<()> {
    let snapshot = draft.snapshot;
    let needs_repair = |entry: &Entry| {
        health::of_session(snapshot, entry).iter().any(|finding| finding.repairable)
    };
    let entries = match ids {
        [] => snapshot.sessions().filter(|entry| needs_repair(entry)).cloned().collect(),
        _ => draft.resolve(ids)?,
    };
    for (done, entry) in entries.iter().enumerate() {
        draft.job.report(Phase::Checking, done, entries.len())?;
        draft.attempt_on(entry, |draft| {
            rewrite::check_not_newer(entry)?;
            if !needs_repair(entry) && entry.summary.unreadable.is_none() {
                return Err(Error::Unchanged { id: entry.id() });
            }
            draft.check_not_held(entry)?;
            let remedy = Remedy::prepare(snapshot, entry)?;
            let report = remedy.rehearse(draft.job)?;
            let header = remedy.header.clone();
            draft.affect(Affected {
                repair: Some(summarise(report)),
                cwd: header.cwd.clone(),
                ..Affected::of(entry)
            });
            rewrite::replace(draft, entry, &header, move |out, encoding, job| {
                remedy.write(out, encoding, job).map(drop)
            });
            Ok(())
        })?;
    }
    Ok(())
}

/// All that is needed to write a valid log from a damaged one.
pub struct Remedy {
    entry: Arc<Entry>,
    survey: Survey,
    header: Header,
}

impl Remedy {
    pub fn prepare(snapshot: &Snapshot, entry: &Arc<Entry>) -> Result<Self> {
        let survey = Survey::of(entry.open()?, |_| {}).at(&entry.log_path())?;
        let header = match entry.header() {
            Some(header) if header.created_at > 0 || !survey.findings.has(Code::HeaderField) => {
                header.clone()
            }
            Some(header) => Header { created_at: started_at(&survey), ..header.clone() },
            None if entry.summary.events == 0 => {
                return Err(Error::Unrepairable {
                    id: entry.id(),
                    detail: "no row of it can be read".to_owned(),
                });
            }
            None => rebuild_header(snapshot, entry, &survey),
        };
        Ok(Self { entry: entry.clone(), survey, header })
    }

    /// Repairs it without writing anything.
    pub fn rehearse(&self, job: &Job) -> Result<Report> {
        self.write(&mut io::sink(), Encoding::Raw, job)
            .map_err(|stop| stop.explain(&self.header.id, &self.entry.log_path()))
    }

    pub fn write(
        &self,
        out: &mut dyn Write,
        encoding: Encoding,
        job: &Job,
    ) -> Result<Report, Stop> {
        let mut mender = Mender::new(out, encoding, &self.header, &self.survey)?;
        rewrite::each_event(&self.entry, job, |event| mender.push(event))?;
        let (builder, report) = mender.finish()?;
        builder.finish()?;
        Ok(report)
    }
}

fn started_at(survey: &Survey) -> u64 {
    survey.started_at.and_then(|time| time.try_into().ok()).unwrap_or_default()
}

/// The id is the folder's name. The project's name is too lossy to give `cwd`, but tells which of
/// the folders named in the log, by its neighbours or in the registry is the right one.
fn rebuild_header(snapshot: &Snapshot, entry: &Entry, survey: &Survey) -> Header {
    let (id, project) = (entry.id(), entry.location.project());
    let listing =
        snapshot.registry.workspaces().filter(|workspace| workspace.session_ids.contains(&id));
    let mut folders = (listing.map(|workspace| workspace.path.as_str()))
        .chain(survey.folders.iter().map(String::as_str))
        .chain(snapshot.sessions().filter_map(|neighbour| neighbour.cwd()))
        .chain(snapshot.registry.workspaces().map(|workspace| workspace.path.as_str()));
    let cwd = folders
        .find(|folder| names::project_key(Some(folder)) == project)
        .or(survey.folders.first().map(String::as_str));
    let mut header = Header::new(&id, started_at(survey), cwd.map(str::to_owned));
    let parent =
        snapshot.sessions().find_map(|parent| Some((parent, parent.summary.delegated.get(&id)?)));
    if let Some((parent, created_at)) = parent.filter(|_| survey.is_subagent) {
        let depth = parent.header().map_or(0, |header| header.depth) + 1;
        header = Header {
            parent: Some(parent.id()),
            subagent: true,
            depth,
            created_at: *created_at,
            ..header
        };
    }
    header
}

fn summarise(report: Report) -> RepairSummary {
    let turns = |turns: std::collections::BTreeSet<u64>| {
        turns.into_iter().map(|turn| turn as u32).collect()
    };
    let describe =
        |(change, times)| if times == 1 { change } else { format!("{change} ({times} times)") };
    RepairSummary {
        messages_before: report.messages_before,
        messages_after: report.messages_after,
        turns_with_loss: turns(report.turns_with_loss),
        turns_unverified: turns(report.turns_unverified),
        changes: report.changes.into_iter().map(describe).collect(),
    }
}
