//! Writes a log that ends after one of its turns, as a branch of it or in its place.

use std::collections::BTreeSet;
use std::io::Write;
use std::sync::Arc;

use drydock_archive::WriteError;
use drydock_base::api::{ContextChange, Job, Result};
use drydock_catalogue::SessionEntry;
use dsh_log::attachment::Digest;
use dsh_log::context::ModelContext;
use dsh_log::{Builder, Encoding, Event, Header, Kind, title};
use serde_json::json;

use crate::hiding::{HidingChange, each_row};
use crate::later_choices::SETTINGS;
use crate::{each_event, read_context, timeline};

/// These stay as the user has set them since, as the [`SETTINGS`] do.
const FOLDERS: [Kind; 2] = [Kind::WorkingDirectoryChange, Kind::WorkspaceRootChange];
/// These tie a session to others and to tasks, which outlast its turns. A branch has none of them.
const TIES: [Kind; 3] = [Kind::SubagentCatalog, Kind::SubagentNameBound, Kind::ScheduleChange];

pub struct CutLog {
    entry: Arc<SessionEntry>,
    header: Header,
    /// How many events are kept as they are.
    rows: u64,
    /// The rows after those that are kept too.
    later: BTreeSet<u64>,
    /// What was hidden later stays hidden.
    markers: Vec<Event>,
    title: Option<String>,
    lost_images: BTreeSet<Digest>,
    time: i64,
    pub context: ContextChange,
}

pub struct CutOptions {
    /// With another id than the source's, it is a branch.
    pub header: Header,
    /// The last that is kept, from 1.
    pub turn: u32,
    pub title: Option<String>,
    /// These would fail every turn if they were sent.
    pub lost_images: BTreeSet<Digest>,
    pub time: i64,
}

impl CutLog {
    /// The log of `entry` must be sound, and have the turn.
    pub fn new(entry: &Arc<SessionEntry>, options: CutOptions, job: &Job) -> Result<Self> {
        let CutOptions { header, turn, mut title, lost_images, time } = options;
        let is_branch = header.id != entry.id();
        let (mut whole, mut end, mut later) = (ModelContext::default(), None, BTreeSet::new());
        let (mut ended_turns, mut kept_title) = (0, None);
        each_row(entry, entry.summary.events, job, |row, event| {
            whole.push(&event);
            if end.is_none() && ended_turns >= turn && begins_next_turn(&event) {
                end = Some(row);
            }
            ended_turns += u32::from(event.kind == Kind::TurnEnd);
            if end.is_none() && event.kind == Kind::Title {
                kept_title = event.data["title"].as_str().map(str::to_owned);
            }
            // What lies before its own fork point ties the parent.
            let is_own_tie =
                !is_branch && row > entry.summary.inherited && TIES.contains(&event.kind);
            let is_setting = SETTINGS.contains(&event.kind) || FOLDERS.contains(&event.kind);
            if end.is_some() && (is_own_tie || is_setting) {
                later.insert(row);
            }
        })?;
        title.take_if(|title| kept_title.as_ref() == Some(title));
        let rows = end.unwrap_or(entry.summary.events);
        let kept = read_context(entry, rows, job)?;
        let (change, kept) = HidingChange::new(entry, (kept, rows), &whole.hiding(), time, job)?;
        let context = ContextChange::of_tokens(whole.tokens(), whole.tokens_with(&kept));
        let (entry, markers) = (entry.clone(), change.added);
        Ok(Self { entry, header, rows, later, markers, title, lost_images, time, context })
    }

    pub fn write(
        &self,
        out: &mut dyn Write,
        encoding: Encoding,
        job: &Job,
    ) -> Result<(), WriteError> {
        let mut builder = Builder::new(out, encoding, &self.header)?;
        let (mut row, mut later) = (0, Vec::new());
        each_event(&self.entry, job, |mut event| {
            if row < self.rows {
                timeline::drop_queued_prompt(&mut event);
                builder.carry(event)?;
            } else if self.later.contains(&row) {
                later.push(event);
            }
            row += 1;
            Ok(())
        })?;
        let is_all_inherited =
            self.header.id != self.entry.id() || self.rows <= self.entry.summary.inherited;
        if self.header.seeded && is_all_inherited {
            builder.append(Event::new(
                Kind::EndSeed,
                builder.time(),
                json!({"inherited": true}),
            ))?;
        }
        for marker in &self.markers {
            builder.carry(marker.clone())?;
        }
        for event in later {
            builder.append(event)?;
        }
        builder.empty_inbox()?;
        builder.withhold_images(|it| {
            it.digest.as_ref().is_some_and(|it| self.lost_images.contains(it))
        })?;
        if let Some(title) = &self.title {
            builder.append(title::given_by_user(title, self.time))?;
        }
        Ok(builder.finish().map(drop)?)
    }
}

/// What follows a turn by itself, such as a title or a compaction, belongs to that turn, as it does
/// in DSH's own forks.
fn begins_next_turn(event: &Event) -> bool {
    match event.kind {
        Kind::TurnStart | Kind::InboxSpliced => true,
        Kind::UserMessage => !event.is_replacement(),
        _ => false,
    }
}
