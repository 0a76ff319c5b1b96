//! What the user has set in a session since one of its versions was kept, and that restoring the
//! version does not take back.

use std::io::Write;

use drydock_archive::{LogBlob, WriteError};
use drydock_base::api::{Job, Result};
use drydock_catalogue::SessionEntry;
use dsh_log::context::{ModelContext, PortableHiding};
use dsh_log::json::Json;
use dsh_log::{Encoding, Event, Header, Kind, title};

use crate::hiding::each_row;
use crate::{HidingChange, read_context};

/// What the user has set since stays so: going back must not widen a permission, say.
pub(crate) const SETTINGS: [Kind; 5] = [
    Kind::PermissionPreset,
    Kind::SandboxMode,
    Kind::ApprovalPolicy,
    Kind::ModelSelection,
    Kind::AgentPresetSelected,
];

pub struct LaterChoices {
    hidden: PortableHiding,
    /// The settings and the title that differ.
    events: Vec<Event>,
    time: i64,
}

/// One log's context, and the last of its settings of each type, with its title.
#[derive(Default)]
struct LogChoices {
    context: ModelContext,
    last: Vec<Event>,
}

impl LogChoices {
    fn note(&mut self, event: Event) {
        self.context.push(&event);
        if event.kind == Kind::Title {
            self.replace(title::given_by_user(event.data["title"].text(), event.time));
        } else if SETTINGS.contains(&event.kind) {
            self.replace(event);
        }
    }

    fn replace(&mut self, event: Event) {
        self.last.retain(|earlier| earlier.kind != event.kind);
        self.last.push(event);
    }

    fn has(&self, event: &Event) -> bool {
        self.last.iter().any(|own| own.kind == event.kind && *own.data == *event.data)
    }
}

impl LaterChoices {
    /// None if `version`, which was kept at `kept_at`, has them all.
    pub fn find(
        live: &SessionEntry,
        (version, kept_at): (&LogBlob, i64),
        time: i64,
        job: &Job,
    ) -> Result<Option<Self>> {
        let (mut now, mut then) = (LogChoices::default(), LogChoices::default());
        each_row(live, live.summary.events, job, |_, event| now.note(event))?;
        version.read(job, |mut reader| {
            reader.by_ref().for_each(|event| then.note(event));
            reader.finish()
        })?;
        let (hidden, mut events) = (now.context.hidden_since(kept_at), now.last);
        events.retain(|event| event.time > kept_at && !then.has(event));
        let hides_more = then.context.hiding_with(&hidden) != then.context.hiding();
        Ok((hides_more || !events.is_empty()).then_some(Self { hidden, events, time }))
    }

    /// For a copy, which gets a title of its own and the user's default settings.
    pub fn only_hiding(self) -> Self {
        Self { events: Vec::new(), ..self }
    }

    pub fn title(&self) -> Option<&str> {
        self.events.iter().find(|event| event.kind == Kind::Title)?.data["title"].as_str()
    }

    /// Writes the sound log of `version` with these choices made.
    pub fn write(
        &self,
        (version, header): (&SessionEntry, &Header),
        out: &mut dyn Write,
        encoding: Encoding,
        job: &Job,
    ) -> Result<(), WriteError> {
        let rows = version.summary.events;
        let context = read_context(version, rows, job)?;
        let wanted = context.hiding_with(&self.hidden);
        let (mut change, _) = HidingChange::new(version, (context, rows), &wanted, self.time, job)?;
        change.added.extend(self.events.iter().cloned());
        change.write((version, header), out, encoding, job)
    }
}
