//! One session on its way in: how its log is rewritten for this home.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use drydock_archive::{Bundle, VerifiedBlob, WriteError};
use drydock_base::api::{Affected, Error, Job, Notice, RepairSummary, Result};
use drydock_catalogue::health::ImageFile;
use drydock_journal::PlanBuilder;
use drydock_transfer::{
    ImageFixes, IncomingLog, LaterChoices, ScratchLog, TempEntry, TempStore, folder_records,
    timeline, write_log,
};
use dsh_home::Location;
use dsh_log::attachment::{Digest, Reference};
use dsh_log::json::Json;
use dsh_log::newer::PluginRecord;
use dsh_log::repair::{Mender, Report};
use dsh_log::{BuildError, Child, Encoding, Event, Header, Kind, is_task, repair};
use serde_json::{Value, json};

/// What has been decided about an incoming session.
#[derive(Clone)]
pub struct ImportOptions {
    pub id: String,
    pub cwd: Option<String>,
    /// In the place of its own.
    pub title: Option<String>,
    /// It has no parent here to be reached from, and DSH would hide it if it stayed a subagent.
    pub stands_alone: bool,
    /// From each id that changes to the id that it has here.
    pub new_ids: Arc<HashMap<String, String>>,
    /// Its subagents, which an old log does not list by itself.
    pub children: Vec<Child>,
    /// It is the user's own, and keeps its permissions, queued prompts and preset.
    pub is_trusted: bool,
    /// What plugins kept beside its log.
    pub extras: Vec<(PathBuf, VerifiedBlob)>,
    pub by_sync: Option<SyncedOptions>,
}

#[derive(Clone)]
pub struct SyncedOptions {
    /// What the user has set for it here, to follow its events.
    pub own_settings: Vec<Event>,
    /// The renaming that gave it its first title has been undone.
    pub has_no_title: bool,
}

/// A session that is written, and not yet in the plan.
pub struct SessionImport {
    rewriter: LogRewriter,
    log: TempEntry,
    /// Attachments that neither came along nor are in the home.
    missing: BTreeSet<Digest>,
    repair: Option<RepairSummary>,
    /// It keeps records that only a newer DSH opens, and the home shows no sign of one.
    pub needs_newer_dsh: bool,
}

struct LogRewriter {
    incoming: Arc<IncomingLog>,
    options: ImportOptions,
    header: Header,
    images: ImageFixes,
    /// DSH would not open a session that names one of these.
    unknown_presets: BTreeSet<String>,
    time: i64,
    /// The log cannot be rebuilt, so only its words are kept.
    is_salvage: bool,
}

impl SessionImport {
    /// Writes its log to `store`, so that what cannot be written fails before the plan has any of it.
    pub fn prepare(
        draft: &PlanBuilder,
        bundle: &Bundle,
        incoming: &Arc<IncomingLog>,
        options: ImportOptions,
        store: &TempStore,
    ) -> Result<Self> {
        let (view, job) = (draft.view, draft.job);
        // What is unknown may hold seqs, ids or permissions, and there is no telling which.
        let has_unknown = || incoming.traces.unknown().any(|unknown| !unknown.is_a_plugins());
        if view.unknown_of_newer_dsh(&incoming.traces).is_some()
            || draft.saw_newer_dsh() && has_unknown()
        {
            return Err(Error::FromNewerDsh { id: incoming.header.id.clone() });
        }
        let (mut missing, mut images) = (BTreeSet::new(), ImageFixes::default());
        for reference in &incoming.attachments {
            let digest = reference.digest();
            let file = match (bundle.attachment(reference, job), reference) {
                (None, _) if !view.home.has_intact(reference) => {
                    missing.insert(digest.clone());
                    ImageFile::Missing
                }
                (_, Reference::File { .. }) => continue,
                (Some(copy), _) => ImageFile::read(&copy.blob, digest, job),
                (None, _) => view.image_file(digest, job),
            };
            images.0.insert(digest.clone(), file);
        }
        let is_unknown = |preset: &&String| !options.is_trusted && view.lacks_preset(preset);
        let unknown_presets: BTreeSet<_> =
            incoming.presets.iter().filter(is_unknown).cloned().collect();
        let mut header = new_header(&incoming.header, &options);
        header.agent_preset.take_if(|preset| unknown_presets.contains(preset));
        let mut rewriter = LogRewriter {
            images,
            incoming: incoming.clone(),
            time: draft.time(),
            is_salvage: false,
            options,
            header,
            unknown_presets,
        };
        let mut written = store.keep(|out| rewriter.write(out, view.encoding, job));
        if matches!(written, Err(WriteError::Build(BuildError::Invalid(_)))) {
            rewriter.is_salvage = true;
            written = store.keep(|out| rewriter.write(out, view.encoding, job));
        }
        let (log, report) =
            written.map_err(|stop| stop.explain(&incoming.header.id, &draft.env().cache_dir))?;
        // A note tells of the images that did not come along.
        let has_damaged_image = report.withheld_images > 0 && missing.is_empty();
        let repair = (incoming.conversation.is_damaged || rewriter.is_salvage || has_damaged_image)
            .then(|| RepairSummary::of(report, &incoming.survey));
        let traces = &incoming.traces;
        let is_kept =
            |name: &String| rewriter.options.is_trusted || !is_permission(&name.as_str().into());
        let needs_newer_dsh = (traces.needs_newer_rules || traces.needed_types.iter().any(is_kept))
            && !view.has_signs_of_newer_dsh();
        Ok(Self { rewriter, log, missing, repair, needs_newer_dsh })
    }

    /// Writes its log again, with `choices` made.
    pub fn with_choices(mut self, draft: &PlanBuilder, choices: LaterChoices) -> Result<Self> {
        let (env, encoding, header) = (draft.env(), draft.view.encoding, &self.rewriter.header);
        let before = ScratchLog::write(env, header, encoding, |out| Ok(self.log.copy_to(out)?))?;
        let written = TempStore::new_in(&env.cache_dir)
            .keep(|out| choices.write((before.entry(), header), out, encoding, draft.job));
        self.log = written.map_err(|stop| stop.explain(&header.id, &env.cache_dir))?.0;
        if let Some(title) = choices.title() {
            self.rewriter.options.title = Some(title.to_owned());
        }
        Ok(self)
    }

    pub fn turns(&self) -> u32 {
        self.rewriter.incoming.turns
    }

    pub fn header(&self) -> &Header {
        &self.rewriter.header
    }

    pub fn add_to(self, draft: &mut PlanBuilder) {
        let LogRewriter { header, incoming, options, unknown_presets, .. } = self.rewriter;
        let Some(location) = Location::of(&header) else { return };
        for preset in &unknown_presets {
            draft.add_notice(Notice::PresetReplaced {
                session: header.id.clone(),
                preset: preset.clone(),
            });
        }
        if self.needs_newer_dsh {
            draft.add_notice(Notice::HasNewerRecords { session: header.id.clone() });
        }
        if let count @ 1.. = self.missing.len() as u32 {
            draft.add_notice(Notice::AttachmentsMissing { session: header.id.clone(), count });
        }
        draft.list_session(Affected {
            title: options.title.or(incoming.title.clone()),
            turns: incoming.turns,
            bytes: incoming.bundled.log.blob.size,
            source_id: Some(incoming.header.id.clone()).filter(|id| *id != header.id),
            repair: self.repair,
            ..Affected::of_header(&header)
        });
        let (id, encoding) = (header.id.clone(), draft.view.encoding);
        let build_fn = move |folder: &Path, job: &Job| {
            write_log(folder, encoding, &id, |out| Ok(self.log.copy_to(out)?))?;
            options.extras.iter().try_for_each(|(name, file)| file.extract(&folder.join(name), job))
        };
        draft.build(&header, location, Box::new(build_fn));
    }
}

impl LogRewriter {
    fn write(
        &self,
        out: &mut dyn Write,
        encoding: Encoding,
        job: &Job,
    ) -> Result<Report, WriteError> {
        let incoming = &*self.incoming;
        let mut corrected = BTreeSet::new();
        let (mut builder, mut report) = incoming.bundled.log.read(job, |reader| {
            let mut reader = reader.with_children(self.options.children.clone()).parsing_at_once();
            let mut events = reader.by_ref().map(|mut event| {
                self.images.correct(&mut event, &mut corrected);
                event
            });
            let mended = if self.is_salvage {
                repair::salvage(out, encoding, &self.header, &incoming.survey, events)
            } else {
                Mender::new(out, encoding, &self.header, &incoming.survey)
                    .map_err(Into::into)
                    .and_then(|mut mender| {
                        // Only finished turns travel on from here.
                        if self.options.by_sync.is_some() {
                            mender.end_last_turn();
                        }
                        events.try_for_each(|event| mender.push(self.adapt(event)))?;
                        mender.finish()
                    })
            };
            reader.finish().map(|_| mended)
        })??;
        self.images.finish(&mut builder, &corrected, &mut report)?;
        // The last such event wins over the header for as long as its folder exists.
        if self.options.is_trusted
            && incoming.changed_directory
            && incoming.header.cwd != self.header.cwd
        {
            builder.append(Event::new(
                Kind::WorkingDirectoryChange,
                self.time,
                json!({"cwd": self.header.cwd}),
            ))?;
        }
        for setting in self.options.by_sync.iter().flat_map(|it| &it.own_settings) {
            builder.append(setting.clone())?;
        }
        if let Some(title) = &self.options.title {
            builder.append(dsh_log::title::given_by_user(title, self.time))?;
        }
        // By its id and its words alone, it would not be known again.
        let is_altered = incoming.header.id != self.header.id
            || incoming.conversation.is_damaged
            || self.is_salvage;
        if is_altered && self.options.by_sync.is_none() {
            builder.append(incoming.provenance.record(self.time))?;
        }
        Ok(builder.finish().map(|_| report)?)
    }

    fn adapt(&self, mut event: Event) -> Event {
        if self.options.by_sync.is_some() && event.kind == Kind::InboxSpliced {
            // Not even the text of a queued prompt goes to another computer.
            event.data = json!({}).into();
        }
        if event.kind == Kind::Title
            && self.options.by_sync.as_ref().is_some_and(|it| it.has_no_title)
        {
            event.disarm();
        }
        if !self.options.is_trusted {
            let lacks_preset = |preset: &str| self.unknown_presets.contains(preset);
            disarm_if_it_acts(&mut event, self.header.subagent, lacks_preset);
        } else if self.incoming.header.cwd != self.header.cwd {
            folder_records::leave_folder(&mut event);
        }
        // With no parent to have sent it, a task would no longer count as a prompt.
        if !self.header.subagent
            && event.kind == Kind::UserMessage
            && is_task(&event.data, self.incoming.header.delegator())
        {
            event.data.edit(|message| message.set("source", json!({"kind": "user"})));
        }
        self.rename_sessions(&mut event);
        event
    }

    /// Ids in prose stay as they were said, and so do references to other sessions' contents.
    fn rename_sessions(&self, event: &mut Event) {
        match event.kind {
            Kind::UserMessage | Kind::DeveloperMessage | Kind::InboxSpliced => {
                event.edit_messages(|message| {
                    for pointer in ["/source/senderSessionId", "/source/rootSessionId"] {
                        message.pointer_mut(pointer).into_iter().for_each(|id| self.rename(id));
                    }
                });
            }
            Kind::DeliveryAccepted
            | Kind::SubagentCatalog
            | Kind::SubagentNameBound
            | Kind::FeedbackMessagePut
            | Kind::FeedbackMessageDelete
            | Kind::JobRegistered
            | Kind::JobSettled
            | Kind::ToolWorkflowAgentStart
            | Kind::TeamMember
            | Kind::TeamTask
            | Kind::TeamMessageQueued
            | Kind::TeamMessageDelivered => event.data.edit(|data| self.rename(data)),
            _ if PluginRecord::of(event) == Some(PluginRecord::Timeline) => {
                event.data.edit(|data| self.rename(data));
            }
            _ => {}
        }
    }

    /// Renames each string in `value` that is exactly an id.
    fn rename(&self, value: &mut Value) {
        match value {
            Value::String(text) if *text == self.incoming.header.id => {
                text.clone_from(&self.header.id)
            }
            Value::String(text) => {
                if let Some(id) = self.options.new_ids.get(text) {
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

/// Takes out of `event` what would act here without the user having asked for it here.
pub fn disarm_if_it_acts(
    event: &mut Event,
    is_subagent: bool,
    lacks_preset: impl Fn(&str) -> bool,
) {
    folder_records::leave_folder(event);
    timeline::drop_queued_prompt(event);
    timeline::drop_work_request(event);
    let acts = match event.kind {
        // DSH then applies the user's defaults.
        _ if is_permission(&event.kind) => true,
        // All splices or none: what is left in the inbox would go to the model next turn.
        Kind::InboxSpliced | Kind::ScheduleChange => true,
        Kind::WorkingDirectoryChange => true,
        Kind::AgentPresetSelected => lacks_preset(event.data["agentPreset"].text()),
        Kind::SubagentDescriptor => !is_subagent,
        _ => PluginRecord::of(event) == Some(PluginRecord::PullRequest),
    };
    if acts {
        event.disarm();
    }
}

/// Whether events of this type say what the agent may do.
pub fn is_permission(kind: &Kind) -> bool {
    use Kind::*;
    matches!(kind, PermissionPreset | SandboxMode | ApprovalPolicy | WorkspaceRootChange | TeamMode)
}

fn new_header(old: &Header, options: &ImportOptions) -> Header {
    let parent = old.parent.as_ref().map(|id| options.new_ids.get(id).unwrap_or(id).clone());
    let header = Header { id: options.id.clone(), cwd: options.cwd.clone(), parent, ..old.clone() };
    if options.stands_alone && old.subagent {
        Header { subagent: false, depth: 0, parent: header.parent.filter(|_| old.seeded), ..header }
    } else {
        header
    }
}

/// Plans to store those of `references` that came along, and that the home lacks.
pub fn add_attachments(draft: &mut PlanBuilder, bundle: &Bundle, references: BTreeSet<Reference>) {
    let mut wanted = BTreeMap::<Digest, Vec<_>>::new();
    for reference in references.into_iter().filter(|it| !draft.view.home.has_intact(it)) {
        wanted.entry(reference.digest().clone()).or_default().push(reference);
    }
    for references in wanted.into_values() {
        if let Some(file) = references.iter().find_map(|it| bundle.attachment(it, draft.job)) {
            draft.store_attachment(references, Box::new(move |to, job| file.extract(to, job)));
        }
    }
}

/// Whether one of `references` is an image that is neither in the home nor on its way there.
pub fn has_lost_image(draft: &PlanBuilder, references: &BTreeSet<Reference>) -> bool {
    references.iter().any(|reference| {
        matches!(reference, Reference::Image { .. })
            && !draft.view.home.has_intact(reference)
            && !draft.stores_attachment(reference.digest())
    })
}
