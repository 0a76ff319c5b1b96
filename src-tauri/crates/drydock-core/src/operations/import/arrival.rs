//! One session on its way in: what is learned from its log, and how that log is rewritten.

use std::collections::{BTreeSet, HashMap};
use std::io::Write;
use std::sync::Arc;

use dsh_log::attachment::{self, Digest, Reference};
use dsh_log::json::Json;
use dsh_log::repair::{Mender, Survey};
use dsh_log::{Encoding, Event, FORMAT, Header, Kind};
use serde_json::Value;

use crate::api::{Error, Job, Result};
use crate::archive::{Archive, SessionRow};
use crate::operations::provenance::{ContentHasher, Provenance};
use crate::operations::rewrite::Stop;

/// A session in an archive.
pub struct Incoming {
    pub row: SessionRow,
    pub header: Header,
    pub provenance: Provenance,
    pub title: Option<String>,
    pub turns: u32,
    pub attachments: BTreeSet<Reference>,
    pub presets: BTreeSet<String>,
    survey: Survey,
}

impl Incoming {
    pub fn survey(archive: &Archive, row: &SessionRow, job: &Job) -> Result<Self> {
        let (mut title, mut turns, mut hasher) = (None, 0, ContentHasher::default());
        let (mut attachments, mut presets) = (BTreeSet::new(), BTreeSet::new());
        let survey = archive.read_log(row, job, |reader| {
            if reader.version() > FORMAT {
                return Ok(Err(Error::NewerFormat {
                    id: row.id.clone(),
                    format: reader.version(),
                }));
            }
            Survey::of(reader, |event| {
                hasher.note(event);
                attachments.extend(attachment::references(event));
                match event.kind {
                    Kind::TurnStart => turns += 1,
                    Kind::Title => title = event.data["title"].name().map(str::to_owned),
                    Kind::AgentPresetSelected => {
                        presets.extend(event.data["agentPreset"].as_str().map(str::to_owned))
                    }
                    _ => {}
                }
            })
            .map(Ok)
        })??;
        let header = survey.header.clone().ok_or_else(|| Error::Unrepairable {
            id: row.id.clone(),
            detail: "its log has no header".to_owned(),
        })?;
        presets.extend(header.agent_preset.clone());
        let provenance = Provenance { source_id: header.id.clone(), content: hasher.finish() };
        Ok(Self {
            row: row.clone(),
            header,
            provenance,
            title,
            turns,
            attachments,
            presets,
            survey,
        })
    }
}

/// An incoming session, and all that has been decided about it.
pub struct Arrival {
    pub archive: Arc<Archive>,
    pub incoming: Arc<Incoming>,
    pub header: Header,
    /// From each id in the archive to the id that it has here.
    pub new_ids: Arc<HashMap<String, String>>,
    /// Attachments that are neither in the archive nor in the home.
    pub missing: BTreeSet<Digest>,
    /// DSH would not open a session that names one of these.
    pub unknown_presets: BTreeSet<String>,
    pub time: i64,
}

impl Arrival {
    pub fn write(&self, out: &mut dyn Write, encoding: Encoding, job: &Job) -> Result<(), Stop> {
        let agent_preset = self
            .header
            .agent_preset
            .clone()
            .filter(|preset| !self.unknown_presets.contains(preset));
        let header = Header { agent_preset, ..self.header.clone() };
        let mut mender = Mender::new(out, encoding, &header, &self.incoming.survey)?;
        self.archive.read_log(&self.incoming.row, job, |mut reader| {
            let pushed = reader.try_for_each(|event| mender.push(self.adapt(event)));
            reader.finish().map(|_| pushed)
        })??;
        let (mut builder, _) = mender.finish()?;
        builder.withhold_images(|digest| self.missing.contains(digest))?;
        builder.append(self.incoming.provenance.record(self.time))?;
        Ok(builder.finish().map(drop)?)
    }

    fn adapt(&self, mut event: Event) -> Event {
        if self.must_not_travel(&event) {
            event.disarm();
        } else {
            self.rename_sessions(&mut event);
        }
        event
    }

    /// What would act here without the user having asked for it here.
    fn must_not_travel(&self, event: &Event) -> bool {
        match event.kind {
            // DSH then applies the user's defaults.
            Kind::PermissionPreset | Kind::SandboxMode | Kind::ApprovalPolicy => true,
            // All splices or none: what is left in the inbox would go to the model next turn.
            Kind::InboxSpliced | Kind::ScheduleChange => true,
            Kind::WorkingDirectoryChange => true,
            Kind::AgentPresetSelected => {
                self.unknown_presets.contains(event.data["agentPreset"].text())
            }
            Kind::SubagentDescriptor => !self.header.subagent,
            _ => false,
        }
    }

    /// Ids in prose stay as they were said, and so do references to other sessions' contents.
    fn rename_sessions(&self, event: &mut Event) {
        match event.kind {
            Kind::UserMessage if event.data["source"].has("senderSessionId") => {
                event.data.edit(|message| self.rename(&mut message["source"]["senderSessionId"]));
            }
            Kind::DeliveryAccepted
            | Kind::SubagentCatalog
            | Kind::FeedbackMessagePut
            | Kind::FeedbackMessageDelete
            | Kind::JobRegistered
            | Kind::JobSettled
            | Kind::ToolWorkflowAgentStart
            | Kind::TeamMember
            | Kind::TeamTask
            | Kind::TeamMessageQueued
            | Kind::TeamMessageDelivered => event.data.edit(|data| self.rename(data)),
            _ => {}
        }
    }

    /// Renames each string in `value` that is exactly an id.
    fn rename(&self, value: &mut Value) {
        match value {
            Value::String(text) => {
                if let Some(id) = self.new_ids.get(text) {
                    text.clone_from(id);
                }
            }
            Value::Array(items) => items.iter_mut().for_each(|item| self.rename(item)),
            Value::Object(fields) => fields
                .iter_mut()
                .filter(|(key, _)| *key != "content")
                .for_each(|(_, field)| self.rename(field)),
            _ => {}
        }
    }
}
