//! What one reading of a log from outside learns.

use std::collections::BTreeSet;

use drydock_archive::{BundledLog, MessageHasher, MessageHashes};
use drydock_base::api::{Error, Job, Result};
use drydock_catalogue::{ContentHasher, Provenance};
use dsh_log::attachment::Reference;
use dsh_log::json::Json;
use dsh_log::newer::Traces;
use dsh_log::repair::Survey;
use dsh_log::{Child, FORMAT, Header, Kind, attachment};

pub struct IncomingLog {
    pub bundled: BundledLog,
    pub header: Header,
    pub provenance: Provenance,
    pub conversation: MessageHashes,
    pub title: Option<String>,
    pub turns: u32,
    pub attachments: BTreeSet<Reference>,
    pub presets: BTreeSet<String>,
    pub changed_directory: bool,
    /// How the upgrade of an old parent lists it, if it is a subagent.
    pub child: Option<Child>,
    pub traces: Traces,
    pub survey: Survey,
}

impl IncomingLog {
    pub fn survey(bundled: &BundledLog, job: &Job) -> Result<Self> {
        let (log, id) = (&bundled.log, bundled.id.clone());
        log.check_limits(job)?;
        let (format, header) = log.read(job, |it| Ok((it.version(), it.header().cloned())))?;
        if format > FORMAT {
            return Err(Error::NewerFormat { id, format });
        }
        let (mut title, mut turns, mut changed_directory) = (None, 0, false);
        let (mut attachments, mut presets) = (BTreeSet::new(), BTreeSet::new());
        let (mut hasher, mut listener) =
            (ContentHasher::default(), MessageHasher::new(header.as_ref()));
        let subagent = header.as_ref().filter(|header| header.subagent);
        let mut child = subagent.map(|it| Child::new(&Header { version: FORMAT, ..it.clone() }));
        let mut traces = Traces::new(header.as_ref(), format);
        let survey = log.read(job, |reader| {
            Survey::of(reader.parsing_at_once(), |event| {
                hasher.note(event);
                listener.note(event);
                traces.note(event);
                child.iter_mut().for_each(|child| child.note(event));
                attachments.extend(attachment::references(event));
                match event.kind {
                    Kind::TurnStart => turns += 1,
                    Kind::Title => title = event.data["title"].name().map(str::to_owned),
                    Kind::WorkingDirectoryChange => changed_directory = true,
                    Kind::AgentPresetSelected => {
                        presets.extend(event.data["agentPreset"].as_str().map(str::to_owned))
                    }
                    _ => {}
                }
            })
        })?;
        traces.finish(&survey.damaged_frames, &survey.findings);
        let conversation = listener.finish(&survey.findings);
        let header = match header.filter(|header| !header.id.is_empty()) {
            Some(header) => header,
            None if conversation.messages() == 0 => {
                return Err(Error::Unrepairable {
                    id,
                    detail: "no message of it can be read".to_owned(),
                });
            }
            None => {
                let started_at = survey.started_at.and_then(|time| time.try_into().ok());
                Header::new(id, started_at.unwrap_or_default(), survey.folders.first().cloned())
            }
        };
        presets.extend(header.agent_preset.clone());
        Ok(Self {
            bundled: bundled.clone(),
            provenance: Provenance { source_id: header.id.clone(), content: hasher.finish() },
            header,
            conversation,
            title,
            turns,
            attachments,
            presets,
            changed_directory,
            child,
            traces,
            survey,
        })
    }

    /// Adds it to the other logs of its session, unless one of them says all that it says. It takes
    /// the place of one that says less.
    pub fn join(self, versions: &mut Vec<Self>) {
        if !versions.iter().any(|other| other.conversation.contains(&self.conversation)) {
            versions.retain(|other| !self.conversation.contains(&other.conversation));
            versions.push(self);
        }
    }
}
