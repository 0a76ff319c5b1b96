//! How the log of one session is to change: by an append where that will do, and otherwise whole.

use std::collections::BTreeSet;
use std::sync::Arc;

use drydock_archive::{Bundle, BundledLog};
use drydock_base::api::{Affected, Error, Notice, Result};
use drydock_catalogue::{LogExtension, SessionEntry};
use drydock_journal::PlanBuilder;
use drydock_transfer::{IncomingLog, TempStore, continuation, each_event};
use dsh_log::attachment::{self, Reference};
use dsh_log::json::Json;
use dsh_log::newer::Traces;
use dsh_log::{Child, Event, FORMAT, Header, Kind, title};

use super::SyncContext;
use super::sources::{CopyPlace, CopySource, ROWS};
use crate::import::{
    ImportOptions, SessionImport, SyncedOptions, add_attachments, disarm_if_it_acts, is_permission,
};
use crate::{relocate, rewrite};

/// What a session is to be.
pub struct WantedLog<'a> {
    pub id: &'a str,
    pub source: &'a CopySource<'a>,
    pub live: Option<&'a Arc<SessionEntry>>,
    pub folder: &'a str,
    pub title: Option<&'a str>,
    pub has_parent: bool,
}

pub enum LogChange {
    Append(Box<LogExtension>, IncomingAttachments),
    /// The log that is here is written anew, for its folder, and these events follow.
    Rewrite(Header, Vec<Event>),
    Replace(Box<SessionImport>, IncomingAttachments),
}

/// Those that a log refers to, with the ones that the home lacks and the other computer has.
#[derive(Default)]
pub struct IncomingAttachments {
    references: BTreeSet<Reference>,
    bundle: Bundle,
}

impl WantedLog<'_> {
    fn is_move(&self) -> bool {
        self.live.is_some_and(|live| live.cwd() != Some(self.folder))
    }

    fn title_event(&self, present: Option<&str>, time: i64) -> Option<Event> {
        self.title.filter(|title| Some(*title) != present).map(|it| title::given_by_user(it, time))
    }
}

impl SyncContext<'_> {
    /// None if it is as wanted.
    pub fn prepare_log(
        &self,
        draft: &PlanBuilder,
        wanted: &WantedLog,
        store: &TempStore,
    ) -> Result<Option<LogChange>> {
        let Some(live) = wanted.live else {
            return self.replacement(draft, wanted, store).map(Some);
        };
        let title = wanted.title_event(live.summary.title.as_deref(), draft.time());
        let has_title = live.summary.title.is_some() || wanted.source.title().is_some();
        let must_replace = wanted.source.renaming.is_some() || has_title && wanted.title.is_none();
        let stays = !must_replace && matches!(wanted.source.place, CopyPlace::Here(_));
        if stays && title.is_none() && !wanted.is_move() {
            return Ok(None);
        }
        self.check_can_change(draft, live, wanted.is_move())?;
        if stays {
            let (header, last) = (rewrite::sound_header(draft, live)?, Vec::from_iter(title));
            if wanted.is_move() {
                rewrite::check_older_is_stale(live)?;
            } else if let Some(extension) = draft.prepare_append(live, &last) {
                return Ok(Some(LogChange::Append(
                    extension.into(),
                    IncomingAttachments::default(),
                )));
            }
            return Ok(Some(LogChange::Rewrite(header, last)));
        }
        if !must_replace
            && !wanted.is_move()
            && rewrite::sound_header(draft, live).is_ok()
            && let Some(events) = self.later_events(wanted, live, draft.time())?
        {
            if events.is_empty() {
                return Ok(None);
            }
            let references = events.iter().flat_map(attachment::references).collect();
            let attachments = self.attachments(wanted.source, references)?;
            let is_there = |it: &Reference| {
                attachments.bundle.contents.contains_key(it.digest())
                    || self.view.home.has_intact(it)
            };
            if attachments.references.iter().all(is_there)
                && let Some(extension) = draft.prepare_append(live, &events)
            {
                return Ok(Some(LogChange::Append(extension.into(), attachments)));
            }
        }
        rewrite::check_not_newer(live)?;
        rewrite::check_older_is_stale(live)?;
        self.view.check_not_from_newer_dsh(live)?;
        self.replacement(draft, wanted, store).map(Some)
    }

    /// It is an error if DSH has the session, or has written to it since the last snapshot.
    pub fn check_can_change(
        &self,
        draft: &PlanBuilder,
        live: &SessionEntry,
        is_move: bool,
    ) -> Result<()> {
        let id = live.id();
        draft.check_not_in_store(&id)?;
        if self.view.copies(&id).len() > 1 {
            return Err(Error::SessionDamaged { id });
        }
        let is_as_seen =
            self.records.sessions.get(&id).is_none_or(|it| it.bytes == live.log.length);
        if is_as_seen
            && !self.view.is_pending(&id)
            && draft.check_can_change_now(live, is_move).is_ok()
        {
            return Ok(());
        }
        Err(Error::InUseHere { id })
    }

    fn later_events(
        &self,
        wanted: &WantedLog,
        live: &SessionEntry,
        time: i64,
    ) -> Result<Option<Vec<Event>>> {
        let (view, is_subagent) = (self.view, live.delegator().is_some());
        let adapt =
            |event: &mut Event| disarm_if_it_acts(event, is_subagent, |it| view.lacks_preset(it));
        let Some(mut events) =
            continuation(live, &self.unchecked_log_of(wanted.source)?, adapt, self.job)?
        else {
            return Ok(None);
        };
        let mut traces = Traces::new(live.header(), FORMAT);
        for event in &events {
            self.check_is_no_erased_secret(wanted.id, ROWS, event.to_string().as_bytes())?;
            traces.note(event);
        }
        self.check_is_understood(wanted, &traces)?;
        if events.iter().any(|event| event.kind.is_newer()) && !view.has_signs_of_newer_dsh() {
            return Ok(None);
        }
        let last_title = events.iter().rfind(|event| event.kind == Kind::Title);
        let present =
            last_title.map_or(live.summary.title.as_deref(), |it| it.data["title"].name());
        events.extend(wanted.title_event(present, time));
        Ok(Some(events))
    }

    /// What is unknown may hold seqs, ids or permissions, and there is no telling which.
    fn check_is_understood(&self, wanted: &WantedLog, traces: &Traces) -> Result<()> {
        let has_unknown = traces.unknown().any(|unknown| !unknown.is_a_plugins());
        if self.view.unknown_of_newer_dsh(traces).is_some()
            || has_unknown && wanted.source.peer().is_some_and(|peer| peer.has_newer_dsh())
        {
            return Err(Error::FromNewerDsh { id: wanted.id.to_owned() });
        }
        Ok(())
    }

    fn survey(&self, source: &CopySource) -> Result<IncomingLog> {
        IncomingLog::survey(&BundledLog::new(self.log_of(source)?, source.id()), self.job)
    }

    fn replacement(
        &self,
        draft: &PlanBuilder,
        wanted: &WantedLog,
        store: &TempStore,
    ) -> Result<LogChange> {
        let (source, id) = (wanted.source, wanted.id.to_owned());
        let incoming = Arc::new(self.survey(source)?);
        if incoming.header.id != source.id() {
            return Err(Error::SessionDamaged { id });
        }
        self.check_is_understood(wanted, &incoming.traces)?;
        let attachments = self.attachments(source, incoming.attachments.clone())?;
        let settings_from = match &source.place {
            CopyPlace::Here(entry) => wanted.live.or(Some(entry)),
            _ => wanted.live,
        };
        let options = ImportOptions {
            cwd: Some(wanted.folder.to_owned()),
            title: wanted
                .title
                .filter(|it| Some(*it) != incoming.title.as_deref())
                .map(str::to_owned),
            stands_alone: !wanted.has_parent,
            new_ids: source.renaming.as_ref().map(|it| it.new_ids.clone()).unwrap_or_default(),
            children: if incoming.header.version < FORMAT {
                self.children(source)?
            } else {
                Vec::new()
            },
            is_trusted: false,
            extras: Vec::new(),
            by_sync: Some(SyncedOptions {
                own_settings: self.own_settings(settings_from, wanted)?,
                has_no_title: wanted.title.is_none(),
            }),
            id: id.clone(),
        };
        let import = SessionImport::prepare(draft, &attachments.bundle, &incoming, options, store)?;
        // The DSH here would no longer open a session that it opens now.
        if import.needs_newer_dsh && wanted.live.is_some() {
            return Err(Error::FromNewerDsh { id });
        }
        Ok(LogChange::Replace(import.into(), attachments))
    }

    /// What `entry` may do here, and its scheduled tasks.
    fn own_settings(
        &self,
        entry: Option<&Arc<SessionEntry>>,
        wanted: &WantedLog,
    ) -> Result<Vec<Event>> {
        let (Some(entry), mut settings) = (entry, Vec::<Event>::new()) else {
            return Ok(Vec::new());
        };
        let mut row = 0;
        let read = each_event(entry, self.job, |event| {
            row += 1;
            let is_own_task = event.kind == Kind::ScheduleChange && row > entry.summary.inherited;
            let leaves_root =
                event.kind == Kind::WorkspaceRootChange && entry.cwd() != Some(wanted.folder);
            if is_own_task && entry.id() == wanted.id {
                settings.push(event);
            } else if is_permission(&event.kind) && !leaves_root {
                settings.retain(|earlier| earlier.kind != event.kind);
                settings.push(event);
            }
            Ok(())
        });
        read.map(|()| settings).map_err(|stop| stop.explain(wanted.id, &entry.file))
    }

    /// Only an old log needs to be told of its subagents.
    fn children(&self, source: &CopySource) -> Result<Vec<Child>> {
        let (id, mut children) = (Some(source.id()), Vec::new());
        match &source.place {
            CopyPlace::Here(entry) => {
                children.extend(entry.children.iter().map(|it| it.once_repaired.clone()))
            }
            CopyPlace::Peer(session) => {
                for (child, _) in
                    session.peer.records.sessions.iter().filter(|it| it.1.parent == id)
                {
                    if let Some(child) = session.peer.session(child)? {
                        children
                            .extend(self.survey(&CopySource::at(CopyPlace::Peer(child)))?.child);
                    }
                }
            }
            CopyPlace::Deleted => {}
        }
        Ok(children)
    }

    fn attachments(
        &self,
        source: &CopySource,
        references: BTreeSet<Reference>,
    ) -> Result<IncomingAttachments> {
        let mut bundle = Bundle::default();
        let lacking = references.iter().filter(|it| !self.view.home.has_intact(it));
        for digest in lacking.map(Reference::digest) {
            if let Some(peer) = source.peer()
                && let Some(file) = peer.attachment(digest, self.job)?
            {
                self.check_has_no_erased_secret(&source.id(), &file.blob)?;
                bundle.contents.insert(digest.clone(), file);
            }
        }
        Ok(IncomingAttachments { references, bundle })
    }
}

impl LogChange {
    pub fn add_to(self, draft: &mut PlanBuilder, live: Option<&Arc<SessionEntry>>, folder: &str) {
        let attachments = match (self, live) {
            (Self::Append(extension, attachments), Some(live)) => {
                draft.list_session(extension.extended.to_affected());
                draft.append(live, *extension);
                attachments
            }
            (Self::Rewrite(header, last), Some(live)) => {
                let title = last
                    .first()
                    .map_or(live.summary.title.as_deref(), |it| it.data["title"].name());
                let (title, cwd) = (title.map(str::to_owned), Some(folder.to_owned()));
                draft.list_session(Affected { title, cwd, ..live.to_affected() });
                if live.cwd() == Some(folder) {
                    return rewrite::carry_over(draft, live, header, |_| {}, last);
                }
                return relocate::move_log(draft, (live, header), None, folder, last);
            }
            (Self::Replace(import, attachments), live) => {
                let turns = import.turns();
                live.inspect(|live| draft.set_aside(live));
                import.add_to(draft);
                if let Some(live) = live {
                    rewrite::keep_plugin_files(draft, live);
                    if turns < live.summary.turns {
                        draft.add_notice(Notice::FewerTurnsArrived { session: live.id() });
                    }
                }
                attachments
            }
            (_, None) => return,
        };
        let IncomingAttachments { mut references, bundle } = attachments;
        references.retain(|it| bundle.contents.contains_key(it.digest()));
        let is_planned = |reference: &Reference| {
            draft.stores_attachment(reference.digest())
                && draft.stored_attachments().flatten().any(|it| it == reference)
        };
        references.retain(|it| !is_planned(it));
        add_attachments(draft, &bundle, references);
    }
}
