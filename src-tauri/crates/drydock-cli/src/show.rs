//! `drydock show`.

use std::ffi::OsString;
use std::ops::RangeInclusive;

use clap::Args;
use drydock_core::Drydock;
use drydock_core::api::{Details, EntryBody, Error, OutlineTurn, Result, Session, TurnRange};
use serde_json::json;

use crate::CommandContext;
use crate::context::turn_range;
use crate::language::{badge, say, variant};
use crate::output::{inert, learn_secrets, on_screen};

#[derive(Args)]
pub struct ShowArgs {
    id: String,
    /// Print its v4 events as JSON lines instead
    #[arg(long, conflicts_with = "PartArgs")]
    events: bool,
    /// Mask the secrets and your home folder in the events, for a bug report
    #[arg(long, requires = "events")]
    redact: bool,
    /// Print only the start of each turn's prompt
    #[arg(long, conflicts_with_all = ["events", "PartArgs"])]
    outline: bool,
    #[command(flatten)]
    part: PartArgs,
}

#[derive(Args, Default)]
pub struct PartArgs {
    /// Only its last turn, or its last N
    #[arg(long, value_name = "N", num_args = 0..=1, default_missing_value = "1", value_parser = clap::value_parser!(u32).range(1..))]
    last: Option<u32>,
    /// Only these turns, such as 4, 1-7 or 5-
    #[arg(long, value_name = "RANGE", value_parser = turn_range, conflicts_with = "last")]
    turns: Option<TurnRange>,
    /// Only prompts and answers
    #[arg(long)]
    answers: bool,
    /// Also the system prompt and what DSH added for the model, as JSON has them
    #[arg(long, conflicts_with = "answers")]
    context: bool,
}

/// In `show --last latest`, clap would take the id for the number of turns.
pub fn with_count_for_last(mut words: Vec<OsString>) -> Vec<OsString> {
    let start = words.iter().position(|word| word == "show").unwrap_or(words.len());
    for at in start + 1..words.len() {
        let is_count = words[at].to_string_lossy().bytes().all(|byte| byte.is_ascii_digit());
        if words[at - 1] == "--last" && !is_count {
            words[at - 1] = "--last=1".into();
        }
    }
    words
}

impl PartArgs {
    fn turns_of(&self, session: &Session) -> Result<RangeInclusive<u32>> {
        let Some(TurnRange { first, last }) = self.turns else {
            return Ok(
                self.last.map_or(0, |count| session.turns.saturating_sub(count) + 1)..=u32::MAX
            );
        };
        let (turns, last) = (session.turns, last.unwrap_or(u32::MAX));
        if !(1..=turns).contains(&first) {
            return Err(Error::NoTurn { id: session.id.clone(), turn: first, turns });
        }
        if last < first {
            return Err(Error::NoMessageChosen);
        }
        Ok(first..=last)
    }

    fn has(&self, body: &EntryBody, is_json: bool) -> bool {
        match body {
            EntryBody::User { .. } | EntryBody::Assistant { .. } => true,
            _ if self.answers => false,
            EntryBody::Context { .. } => self.context || is_json,
            _ => true,
        }
    }
}

impl CommandContext {
    /// Says so first if its log is not all of it.
    fn session_to_read(&self, drydock: &Drydock, id: &str) -> Result<Details> {
        let details = drydock.catalogue.details(id)?;
        let session = &details.session;
        if session.in_store {
            self.out.message(&say!("note.log-is-stale", session = session.id));
        }
        Ok(details)
    }

    pub fn show(&self, options: &ShowArgs) -> Result<()> {
        match options {
            ShowArgs { id, events: true, redact, .. } => self.events(id, *redact),
            ShowArgs { id, outline: true, .. } => self.outline(id),
            ShowArgs { id, part, .. } => self.show_in(&self.drydock, id, part),
        }
    }

    /// Streams, since a conversation can be hundreds of megabytes.
    pub fn show_in(&self, drydock: &Drydock, id: &str, part: &PartArgs) -> Result<()> {
        let Details { session, hidden_images, .. } = self.session_to_read(drydock, id)?;
        learn_secrets(drydock, &[id.to_owned()], &self.job)?;
        let (turns, mut separator) = (part.turns_of(&session)?, "");
        if self.out.is_json {
            self.out.write(&format!(
                r#"{{"id":{},"title":{},"inStore":{},"messages":["#,
                json!(session.id),
                json!(session.title),
                session.in_store
            ));
        }
        drydock.catalogue.transcript(id, |entry| {
            if !turns.contains(&entry.turn) || !part.has(&entry.body, self.out.is_json) {
                return entry.turn <= *turns.end();
            }
            let (role, text) = entry.body.role_and_text();
            let is_hidden = |image: &str| hidden_images.iter().any(|it| it == image);
            let images = entry.body.images().into_iter();
            let message = if self.out.is_json {
                let (id, hidden, turn, time) = (&entry.key, entry.hidden, entry.turn, entry.time);
                let mut message = json!({"id": id, "role": role, "text": text, "turn": turn, "time": time, "hidden": hidden});
                if images.len() > 0 {
                    message["images"] = images.map(|id| json!({"id": id, "hidden": is_hidden(id)})).collect();
                }
                format!("{separator}{message}")
            } else {
                let heading = |what: &str, id: &str, hidden| format!("── {what} {id}{}\n", badge(hidden, "transcript.hidden"));
                let images = images.map(|id| heading(&say!("transcript.image"), id, is_hidden(id)));
                let own = heading(&variant("cli.role", &role), &entry.key, entry.hidden);
                format!("{own}{}\n{}\n", inert(&on_screen(text.trim_end())), images.collect::<String>())
            };
            separator = ",";
            self.out.write(&message)
        })?;
        if self.out.is_json {
            self.out.line("]}");
        }
        Ok(())
    }

    fn events(&self, id: &str, is_masked: bool) -> Result<()> {
        self.session_to_read(&self.drydock, id)?;
        let print = |event: &str| self.out.line(event);
        if is_masked {
            self.drydock.masked_events(id, print)
        } else {
            self.drydock.catalogue.events(id, print)
        }
    }

    fn outline(&self, id: &str) -> Result<()> {
        self.session_to_read(&self.drydock, id)?;
        let turns = self.drydock.catalogue.outline(id, 1, u32::MAX)?;
        let line = |OutlineTurn { turn, prompt, .. }: &OutlineTurn| format!("{turn:>4}  {prompt}");
        self.out.answer(&json!({"outline": turns}), || turns.iter().map(line));
        Ok(())
    }
}
