//! Makes a valid log of a damaged one. The log's own faults are `dsh_log::repair`'s to mend; here
//! it gets what only the home knows.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::sync::Arc;

use drydock_archive::WriteError;
use drydock_base::api::{Error, Job, RepairSummary, Result};
use drydock_catalogue::{HomeView, Provenance, SessionEntry};
use dsh_home::files::OpenFile;
use dsh_home::{At, names};
use dsh_log::json::Json;
use dsh_log::repair::{Mender, Report, Survey};
use dsh_log::{BuildError, Code, Encoding, Event, Header, Kind, Reader, Side, repair};
use serde_json::json;

use crate::write::each_event_of;
use crate::{ImageFixes, folder_records};

#[derive(Clone)]
pub struct LogRepair {
    pub entry: Arc<SessionEntry>,
    pub header: Header,
    survey: Survey,
    /// Only this writer's history.
    side: Option<Side>,
    /// The log cannot be rebuilt, so only its words are kept.
    pub is_salvage: bool,
    /// None until it is fitted to the home. An export or an upgrade mends only the log itself.
    images: Option<ImageFixes>,
    drops_inherited_prompts: bool,
    missing_preset: Option<String>,
}

impl LogRepair {
    pub fn prepare(view: &HomeView, entry: &Arc<SessionEntry>) -> Result<Self> {
        view.check_not_from_newer_dsh(entry)?;
        let survey = Survey::of(entry.open_to_rewrite()?, |_| {}).at(&entry.file)?;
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
            None => rebuild_header(view, entry, &survey),
        };
        Ok(Self {
            entry: entry.clone(),
            header,
            survey,
            side: None,
            is_salvage: false,
            images: None,
            drops_inherited_prompts: false,
            missing_preset: None,
        })
    }

    /// Also mends what lies outside the log's rules: its preset, its images, and a fork's queue.
    pub fn fit_to(mut self, view: &HomeView, images: ImageFixes) -> Self {
        let summary = &self.entry.summary;
        (self.images, self.drops_inherited_prompts) = (Some(images), true);
        self.missing_preset =
            summary.needs.agent_preset.clone().filter(|preset| view.lacks_preset(preset));
        self
    }

    pub fn writers(&self) -> usize {
        self.survey.sides.len().max(1)
    }

    /// One repair for each writer's history, all with this one's header.
    pub fn split(self) -> Result<Vec<Self>> {
        if self.writers() == 1 {
            return Ok(vec![self]);
        }
        let one = |side: &Side| {
            let mut log_repair = Self { side: Some(side.clone()), ..self.clone() };
            log_repair.survey = Survey::of(log_repair.open()?, |_| {}).at(&self.entry.file)?;
            Ok(log_repair)
        };
        self.survey.sides.iter().map(one).collect()
    }

    /// Repairs it without writing anything, and falls back on salvage if it must.
    pub fn dry_run(&mut self, job: &Job) -> Result<RepairSummary> {
        let mut result = self.write(&mut io::sink(), Encoding::Raw, job);
        if matches!(result, Err(WriteError::Build(BuildError::Invalid(_)))) {
            self.is_salvage = true;
            result = self.write(&mut io::sink(), Encoding::Raw, job);
        }
        Ok(self.summarise(result.map_err(|stop| stop.explain(&self.header.id, &self.entry.file))?))
    }

    pub fn write(
        &self,
        out: &mut dyn Write,
        encoding: Encoding,
        job: &Job,
    ) -> Result<Report, WriteError> {
        let agent_preset =
            self.header.agent_preset.clone().filter(|_| self.missing_preset.is_none());
        let header = Header { agent_preset, ..self.header.clone() };
        let mut corrected = BTreeSet::new();
        let mut correct = |mut event| {
            if let Some(images) = &self.images {
                images.correct(&mut event, &mut corrected);
            }
            event
        };
        let (mut builder, mut report) = if self.is_salvage {
            let mut reader = self.open()?;
            let events = reader.by_ref().map(correct);
            let salvaged = repair::salvage(out, encoding, &header, &self.survey, events)?;
            reader.finish().map_err(|error| Error::io(&self.entry.file, &error))?;
            salvaged
        } else {
            let mut mender = Mender::new(out, encoding, &header, &self.survey)?;
            if self.drops_inherited_prompts {
                mender.drop_inherited_prompts();
            }
            if let Some(images) = &self.images {
                mender.send_again(images.to_send_again(&self.entry.summary.needs.withheld_images));
            }
            let push = |event| mender.push(self.adapt(correct(event)));
            each_event_of(self.open()?, &self.entry, job, push)?;
            mender.finish()?
        };
        if let Some(images) = &self.images {
            images.finish(&mut builder, &corrected, &mut report)?;
        }
        if let Some(preset) = &self.missing_preset {
            report
                .changes
                .insert(format!("replaced the agent preset {preset} with the default"), 1);
        }
        if self.entry.summary.changed_directory && self.has_moved() {
            builder.append(Event::new(
                Kind::WorkingDirectoryChange,
                builder.time(),
                json!({"cwd": header.cwd}),
            ))?;
        }
        builder.finish()?;
        Ok(report)
    }

    fn open(&self) -> Result<Reader<OpenFile>> {
        let reader = self.entry.open_to_rewrite()?;
        Ok(match &self.side {
            Some(side) => reader.only(side),
            None => reader,
        })
    }

    fn has_moved(&self) -> bool {
        self.entry.cwd().is_some_and(|old| Some(old) != self.header.cwd.as_deref())
    }

    fn adapt(&self, mut event: Event) -> Event {
        if self.has_moved() {
            folder_records::leave_folder(&mut event);
        }
        if self.entry.summary.has_lost_rows() {
            Provenance::forget_content(&mut event);
        }
        // All selections go, or an earlier one would take the place of the missing preset.
        if event.kind == Kind::AgentPresetSelected
            && self.missing_preset.is_some()
            && event.data["agentPreset"].name().is_some()
        {
            event.disarm();
        }
        event
    }

    fn summarise(&self, report: Report) -> RepairSummary {
        let faults = self
            .entry
            .summary
            .findings
            .iter()
            .filter(|finding| finding.code != Code::ReasoningOnly);
        let faults: indexmap::IndexSet<_> =
            faults.map(|finding| format!("mended {}", finding.code.name())).collect();
        let summary = RepairSummary::of(report, &self.survey);
        RepairSummary { changes: faults.into_iter().chain(summary.changes).collect(), ..summary }
    }
}

fn started_at(survey: &Survey) -> u64 {
    survey.started_at.and_then(|time| time.try_into().ok()).unwrap_or_default()
}

/// The id is the folder's name. The project's name is too lossy to give `cwd`, but tells which of
/// the folders named in the log, by its neighbours or in the registry is the right one.
fn rebuild_header(view: &HomeView, entry: &SessionEntry, survey: &Survey) -> Header {
    let (id, project) = (entry.id(), entry.location.project());
    let listing =
        view.registry.workspaces().filter(|workspace| workspace.session_ids.contains(&id));
    let mut folders = (listing.map(|workspace| workspace.path.clone()))
        .chain(survey.folders.iter().cloned())
        .chain(view.sessions().filter_map(|neighbour| neighbour.cwd().map(str::to_owned)))
        .chain(view.registry.workspaces().map(|workspace| workspace.path.clone()));
    let cwd = folders
        .find(|folder| names::project_key(Some(folder)) == project)
        .or_else(|| survey.folders.first().cloned());
    let mut header = Header::new(&id, started_at(survey), cwd);
    let delegated = |parent: Arc<SessionEntry>| Some((*parent.summary.delegated.get(&id)?, parent));
    if survey.is_subagent
        && let Some((created_at, parent)) = view.sessions().find_map(delegated)
    {
        let depth = parent.header().map_or(0, |header| header.depth) + 1;
        header = Header { parent: Some(parent.id()), subagent: true, depth, created_at, ..header };
    }
    header
}
