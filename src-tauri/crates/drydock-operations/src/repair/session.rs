//! Plans the repair of one session: whatever claims its id goes aside, and one sound folder takes
//! its place. A conversation that differs becomes a session of its own.

use std::collections::HashSet;
use std::sync::Arc;

use drydock_base::api::{Affected, Cause, ContextChange, Error, Notice, RepairSummary, Result};
use drydock_catalogue::health::MisplacedLog;
use drydock_catalogue::{HomeView, SessionEntry, health};
use drydock_journal::{PlanBuilder, StepKind};
use drydock_transfer::{LogRepair, ScratchLog, distinct_logs, new_id, write_adapted};
use dsh_home::names;
use dsh_home::registry::Intent;
use dsh_log::{FORMAT, Header};

use super::images::SavedImages;
use crate::messages::hide;
use crate::rewrite::{self, LogSource};

#[derive(Clone, Default)]
pub struct RepairOptions {
    /// Each of two writers gets a session, rather than one following the other.
    pub split: bool,
    pub create_folders: bool,
    /// Where sessions go whose folder is gone, or is of another OS.
    pub move_to: Option<String>,
    /// Write the current format also where the old log is sound.
    pub upgrade: bool,
    /// Keep only the words, also where the log could be rebuilt.
    pub salvage: bool,
    /// The user named these, and so accepts that messages are hidden to get them going.
    pub named: HashSet<String>,
    pub saved_images: SavedImages,
}

impl RepairOptions {
    pub fn has_work(&self, view: &HomeView, entry: &SessionEntry) -> bool {
        let mends_folders =
            self.move_to.is_some() || self.folder_to_create(view, entry.cwd()).is_some();
        health::in_full(view, entry).iter().any(|finding| {
            finding.repairable && !finding.cause.is_refusal()
                || mends_folders && finding.cause == Cause::FolderMissing
        })
    }

    pub(super) fn mends_folders(&self) -> bool {
        self.move_to.is_some() || self.create_folders
    }

    /// Whether the log has to change for an image, even with those from backups put back.
    fn has_unusable_image(&self, draft: &PlanBuilder, entry: &SessionEntry) -> bool {
        let images = &entry.summary.needs.images;
        if images.is_empty() {
            return false;
        }
        let fixes = self.saved_images.fixes_for(draft, entry);
        images.iter().any(|image| fixes.applies_to(image))
    }

    /// Whether an image that was withheld is sound again, or will be once it is put back.
    fn has_image_to_send_again(&self, draft: &PlanBuilder, entry: &SessionEntry) -> bool {
        let withheld = &entry.summary.needs.withheld_images;
        !withheld.is_empty()
            && !self.saved_images.fixes_for(draft, entry).to_send_again(withheld).is_empty()
    }

    fn folder_to_create(&self, view: &HomeView, cwd: Option<&str>) -> Option<String> {
        let is_gone =
            |cwd: &&str| names::is_full_path_here(cwd) && view.resolve_folder(cwd).is_none();
        cwd.filter(|_| self.create_folders).filter(is_gone).map(str::to_owned)
    }

    fn new_folder(&self, view: &HomeView, cwd: Option<&str>) -> Option<String> {
        self.move_to.clone().filter(|_| cwd.is_none_or(|cwd| view.resolve_folder(cwd).is_none()))
    }
}

pub struct RepairTarget {
    pub id: String,
    pub misplaced_logs: Vec<MisplacedLog>,
}

/// One session that the repair yields.
pub struct RepairedSession {
    source: Arc<SessionEntry>,
    header: Header,
    /// The older generations still say the same, and stay beside it.
    keeps_older: bool,
    log: LogSource,
    summary: Option<RepairSummary>,
    /// What is hidden to get it going.
    context: Option<ContextChange>,
}

impl RepairTarget {
    pub fn plan_repairs(&self, draft: &mut PlanBuilder, options: &RepairOptions) -> Result<()> {
        let view = draft.view;
        draft.check_not_in_store(&self.id)?;
        let copies = view.copies(&self.id);
        let files = || {
            copies
                .iter()
                .map(Arc::as_ref)
                .chain(self.misplaced_logs.iter().map(|misplaced| &misplaced.entry))
        };
        files().try_for_each(rewrite::check_not_newer)?;
        if let ([entry], []) = (&copies[..], &self.misplaced_logs[..]) {
            let is_about_files = |cause| match cause {
                Cause::NotInWorkspace | Cause::FolderMissing | Cause::TitleMissing => false,
                Cause::AttachmentMissing | Cause::ImageDamaged => {
                    options.has_unusable_image(draft, entry)
                }
                _ => !cause.is_refusal(),
            };
            let findings = health::in_full(view, entry);
            let needs_files =
                findings.iter().any(|finding| finding.repairable && is_about_files(finding.cause))
                    || entry.summary.unreadable.is_some()
                    || options.has_image_to_send_again(draft, entry)
                    || options.upgrade
                    || options.salvage
                    || options.new_folder(view, entry.cwd()).is_some();
            let is_stuck = findings.iter().any(|it| it.repairable && it.cause.is_refusal());
            let gets_going = is_stuck && options.named.contains(&self.id);
            if is_stuck && !gets_going {
                draft.add_notice(Notice::StillStuck { session: self.id.clone() });
            }
            if !needs_files {
                return repair_surroundings(draft, entry, options, gets_going);
            }
        }
        // To choose between files takes knowing all that each holds.
        if files().count() > 1 || files().any(|file| file.older.is_some()) {
            files().try_for_each(|file| view.check_not_from_newer_dsh(file))?;
        }
        copies.iter().try_for_each(|copy| draft.check_not_held(copy))?;

        let mut repaired_sessions = Vec::new();
        for source in distinct_logs(view, &self.id, &self.misplaced_logs, draft.job)? {
            repaired_sessions.extend(prepare(
                draft,
                &source,
                options,
                repaired_sessions.is_empty(),
            )?);
        }
        if options.named.contains(&self.id) {
            for repaired in &mut repaired_sessions {
                repaired.get_going(draft)?;
            }
        }
        for misplaced in &self.misplaced_logs {
            if !draft.is_leaving(&misplaced.entry.location) {
                draft.set_aside_other(
                    if misplaced.is_loose { StepKind::Sessions } else { StepKind::Session },
                    &misplaced.entry.location,
                    &self.id,
                )?;
            }
        }
        // What a repair could not read stays where the user can see it.
        if repaired_sessions.first().is_none_or(|first| first.header.id != self.id)
            && !copies.is_empty()
        {
            copies.iter().for_each(|copy| {
                draft.trash(std::slice::from_ref(copy), &draft.env().new_folder_name())
            });
            draft.add_notice(Notice::OriginalInTrash { session: self.id.clone() });
        } else {
            copies.iter().for_each(|copy| draft.set_aside(copy));
        }
        repaired_sessions.into_iter().for_each(|repaired| self.add(draft, repaired, options));
        Ok(())
    }

    fn add(&self, draft: &mut PlanBuilder, repaired: RepairedSession, options: &RepairOptions) {
        let RepairedSession { source, header, .. } = &repaired;
        let (view, is_copy) = (draft.view, header.id != self.id);
        let folder = header.cwd.as_deref().and_then(|cwd| view.resolve_folder(cwd));
        let has_moved = source.cwd().is_some_and(|old| Some(old) != header.cwd.as_deref());
        let is_wanted =
            |folder: &String| has_moved || is_copy || view.registry.workspace_at(folder).is_some();
        if let Some(folder) =
            folder.filter(|folder| !header.subagent && !options.upgrade && is_wanted(folder))
        {
            draft.add_intents([Intent::attach(&header.id, &folder)]);
        }
        if let Some(old) = source.cwd().filter(|_| has_moved) {
            draft.require_link();
            draft.add_intents([Intent::DropEmptyWorkspace { path: old.to_owned() }]);
        }
        options
            .folder_to_create(view, header.cwd.as_deref())
            .into_iter()
            .for_each(|folder| draft.create_folder(folder));
        if is_copy {
            draft.derive(&header.id, &self.id);
        }
        repaired.add(draft);
    }
}

impl RepairedSession {
    /// If every turn of it would fail once it is mended, also hides what it takes.
    fn get_going(&mut self, draft: &mut PlanBuilder) -> Result<()> {
        let refusal = self.source.summary.failed_turns.refusal();
        if !refusal.is_some_and(|it| it.kind.is_of_messages())
            || draft.view.newer_dsh_reason(&self.source).is_some()
        {
            return Ok(());
        }
        let (view, header) = (draft.view, self.header.clone());
        let mended =
            ScratchLog::write(draft.env(), &header, view.encoding, |out| match &self.log {
                LogSource::Written(write) => write(out, view.encoding, draft.job),
                LogSource::Copied => write_adapted(
                    (&self.source, &header),
                    |_| {},
                    &[],
                    out,
                    view.encoding,
                    draft.job,
                ),
            })?;
        if let Some((change, context)) = hide::remedy(draft, mended.entry())? {
            self.context = Some(context);
            self.log = LogSource::written(move |out, encoding, job| {
                let log = mended.entry();
                change.write((log, log.header().unwrap_or(&header)), out, encoding, job)
            });
        } else if mended.entry().summary.failed_turns.refusal().is_some() {
            draft.skip(&header.id, None, Error::HidingCannotHelp { id: header.id.clone() });
        }
        Ok(())
    }

    pub fn add(self, draft: &mut PlanBuilder) {
        let Self { source, header, keeps_older, log, summary, context } = self;
        draft.list_session(Affected {
            id: header.id.clone(),
            cwd: header.cwd.clone(),
            source_id: Some(source.id()).filter(|id| *id != header.id),
            repair: summary,
            context,
            ..source.to_affected()
        });
        rewrite::build(draft, &source, &header, log, keeps_older);
    }
}

/// A sound session made from `source`, which need not be in the home.
pub fn mended_copy(draft: &PlanBuilder, source: &Arc<SessionEntry>) -> Result<RepairedSession> {
    rewrite::check_not_newer(source)?;
    prepare(draft, source, &RepairOptions::default(), true)?
        .pop()
        .ok_or_else(|| Error::SessionDamaged { id: source.id() })
}

/// What `source` becomes. All but the first session that has the id gets a new one.
fn prepare(
    draft: &PlanBuilder,
    source: &Arc<SessionEntry>,
    options: &RepairOptions,
    keeps_id: bool,
) -> Result<Vec<RepairedSession>> {
    let view = draft.view;
    let new_folder = options.new_folder(view, source.cwd());
    let keeps_older = keeps_id && !source.summary.older_has_grown;
    // It takes the place of a damaged newer generation, not of an empty one.
    let is_fallback = view.get(&source.id()).is_some_and(|shown| {
        shown.header().is_some() && shown.summary.format > source.summary.format
    });
    let is_asked_for = options.salvage || options.upgrade && source.summary.format < FORMAT;
    let needs_mending = || {
        health::in_log(source).iter().any(|finding| finding.repairable)
            || health::of_session(view, source).iter().any(|it| it.cause == Cause::PresetMissing)
            || source.summary.inherited_prompts > 0
            || options.has_unusable_image(draft, source)
            || options.has_image_to_send_again(draft, source)
    };
    let can_be_copied = keeps_id
        && !is_fallback
        && !is_asked_for
        && new_folder.is_none()
        && source.log.generation.encoding == view.encoding
        && source.summary.unreadable.is_none()
        && (view.newer_dsh_reason(source).is_some() || !needs_mending());
    if let Some(header) = source.header().filter(|_| can_be_copied) {
        return Ok(vec![RepairedSession {
            source: source.clone(),
            header: header.clone(),
            keeps_older,
            log: LogSource::Copied,
            summary: None,
            context: None,
        }]);
    }

    let mut log_repair = LogRepair::prepare(view, source)?;
    log_repair.is_salvage = options.salvage;
    if !options.upgrade {
        log_repair = log_repair.fit_to(view, options.saved_images.fixes_for(draft, source));
    }
    if let Some(folder) = options.new_folder(view, log_repair.header.cwd.as_deref()) {
        log_repair.header.cwd = Some(folder);
    }
    let log_repairs = if options.split { log_repair.split()? } else { vec![log_repair] };
    // An older generation would hold all the sides.
    let keeps_older = keeps_older && log_repairs.len() == 1;
    let dry_run = |(at, mut log_repair): (usize, LogRepair)| {
        if at > 0 || !keeps_id {
            log_repair.header.id = new_id(log_repair.header.subagent);
        }
        let summary = log_repair.dry_run(draft.job)?;
        if log_repair.is_salvage {
            log_repair.header.id = new_id(log_repair.header.subagent);
        }
        let is_news = !options.upgrade || !health::is_sound(source);
        Ok(RepairedSession {
            source: source.clone(),
            header: log_repair.header.clone(),
            keeps_older: keeps_older && !log_repair.is_salvage,
            log: LogSource::written(move |out, encoding, job| {
                log_repair.write(out, encoding, job).map(drop)
            }),
            summary: is_news.then_some(summary),
            context: None,
        })
    };
    log_repairs.into_iter().enumerate().map(dry_run).collect()
}

/// For a session whose files are as they should be.
fn repair_surroundings(
    draft: &mut PlanBuilder,
    entry: &Arc<SessionEntry>,
    options: &RepairOptions,
    gets_going: bool,
) -> Result<()> {
    let (workspace, folder) = (
        health::is_ungrouped(draft.view, entry),
        options.folder_to_create(draft.view, entry.cwd()),
    );
    let has_other_work =
        health::lacks_title(draft.view, entry) || options.saved_images.has_any_of(entry);
    if workspace.is_none() && folder.is_none() && !has_other_work && !gets_going {
        draft.view.check_not_from_newer_dsh(entry)?;
        let needs_folder = entry.cwd().filter(|cwd| draft.view.resolve_folder(cwd).is_none());
        return Err(needs_folder.map_or(Error::Unchanged { id: entry.id() }, |cwd| {
            Error::FolderGone { id: entry.id(), path: cwd.to_owned() }
        }));
    }
    let affected = if gets_going { hide::get_going(draft, entry)? } else { entry.to_affected() };
    draft.add_intents(workspace.map(|workspace| Intent::attach(&entry.id(), &workspace)));
    folder.into_iter().for_each(|folder| draft.create_folder(folder));
    draft.list_session(affected);
    Ok(())
}
