//! `notes` and its subcommands.

use std::path::PathBuf;

use clap::{Args, Subcommand, ValueEnum};
use drydock_core::api::{
    Error, NewNote, Note, NoteKind, NoteList, NoteQuery, NoteWords, Request, Result, Selection,
};
use serde_json::{Value, json};

use crate::CommandContext;
use crate::arguments::Marked;
use crate::language::{say, title, variant};

#[derive(Args)]
#[command(args_conflicts_with_subcommands = true)]
pub struct NotesArgs {
    #[command(subcommand)]
    command: Option<NotesCommand>,
    #[command(flatten)]
    scope: NotesScope,
    /// Only those that you have kept
    #[arg(long)]
    kept: bool,
    /// Only those with all of these words
    #[arg(long, value_name = "TEXT")]
    search: Option<String>,
}

#[derive(Args)]
#[group(multiple = false)]
struct NotesScope {
    /// Of these sessions [default: the whole home]
    #[arg(value_name = "SESSION")]
    ids: Vec<String>,
    /// Of this workspace
    #[arg(long, value_name = "DIR")]
    workspace: Option<PathBuf>,
    /// Of the sessions that this import brought, by its number in the history
    #[arg(long, value_name = "OPERATION")]
    import: Option<u64>,
}

#[derive(Subcommand)]
enum NotesCommand {
    /// Keep notes, by the ids that `notes` prints
    Keep(Marked),
    /// Write a note, or save a message as one
    Add(AddArgs),
    /// Keep a note in other words
    Edit { id: String, text: String },
    /// Drop notes, so that they are not suggested again
    Drop(Marked),
    /// Print the kept notes as Markdown for an AGENTS.md
    Export(NotesScope),
}

#[derive(Args)]
struct AddArgs {
    /// The session that the note is kept with
    #[arg(value_name = "SESSION")]
    id: String,
    /// The note, in Markdown
    #[arg(required_unless_present = "message", conflicts_with = "message")]
    text: Option<String>,
    /// The id of a prompt or a reply, as `show` prints it
    #[arg(long)]
    message: Option<String>,
    /// [default: convention, or snippet with --message]
    #[arg(long, value_enum)]
    kind: Option<KindArg>,
}

#[derive(Clone, Copy, ValueEnum)]
enum KindArg {
    Convention,
    Decision,
    Snippet,
}

impl AddArgs {
    fn note(self) -> NewNote {
        let kind = match self.kind {
            None if self.message.is_some() => NoteKind::Snippet,
            None | Some(KindArg::Convention) => NoteKind::Convention,
            Some(KindArg::Decision) => NoteKind::Decision,
            Some(KindArg::Snippet) => NoteKind::Snippet,
        };
        let words = match self.message {
            Some(key) => NoteWords::Message(key),
            None => NoteWords::Typed(self.text.unwrap_or_default()),
        };
        NewNote { id: self.id, kind, words }
    }
}

impl CommandContext {
    pub fn notes(&self, options: NotesArgs) -> Result<()> {
        match options.command {
            None => {
                let (selection, text) =
                    (self.select(options.scope)?, options.search.unwrap_or_default());
                let query = NoteQuery { selection, text, suggestions: !options.kept };
                let list = self.drydock.catalogue.notes(&query, &self.job)?;
                let answer = self.with_unreadable(json!({"notes": list.notes}), &list);
                self.out.answer(&answer, || list.notes.iter().flat_map(describe));
                Ok(())
            }
            Some(NotesCommand::Keep(it)) => {
                self.change(Request::KeepNotes { ids: it.ids }, !it.when.dry_run)
            }
            Some(NotesCommand::Add(it)) => self.change(Request::AddNote(it.note()), true),
            Some(NotesCommand::Edit { id, text }) => {
                self.change(Request::EditNote { id, text }, true)
            }
            Some(NotesCommand::Drop(it)) => {
                self.change(Request::DropNotes { ids: it.ids }, !it.when.dry_run)
            }
            Some(NotesCommand::Export(scope)) => {
                let list = self.drydock.catalogue.kept_notes(self.select(scope)?, &self.job)?;
                let markdown = list.to_markdown();
                let answer = self.with_unreadable(json!({"markdown": markdown}), &list);
                self.out.answer(&answer, || markdown.lines().map(str::to_owned));
                Ok(())
            }
        }
    }

    /// Notes that cannot be read fail the command, which still gives the others.
    fn with_unreadable(&self, mut answer: Value, list: &NoteList) -> Value {
        list.unreadable.iter().for_each(|failure| self.out.complain_of(failure));
        if let Some(first) = list.unreadable.first() {
            answer["error"] = json!(first);
        }
        answer
    }

    fn select(&self, NotesScope { mut ids, workspace, import }: NotesScope) -> Result<Selection> {
        if let Some(number) = import {
            let operation = self.drydock.journal.history()?.into_iter().find(|it| it.id == number);
            ids.extend(operation.into_iter().flat_map(|it| it.sessions).map(|session| session.id));
            ids.first().ok_or(Error::NothingSelected)?;
        }
        let whole = workspace.map_or(Selection::All, |path| Selection::Workspace { path });
        Ok(if ids.is_empty() { whole } else { Selection::Sessions { ids } })
    }
}

fn describe(note: &Note) -> Vec<String> {
    let state = say!(if note.kept { "notes.isKept" } else { "cli.notes.suggested" });
    let head = format!("{}  {state} {}", note.id, variant("notes.kind", &note.kind));
    let text = note.text.lines().map(|line| format!("  {line}"));
    let sources = note.sources.iter().map(|it| {
        if it.key.is_empty() {
            return format!("  {}", say!("cli.notes.keptWith", title = title(&it.title)));
        }
        format!("  {}", say!("cli.notes.source", title = title(&it.title), turn = it.turn))
    });
    [head].into_iter().chain(text).chain(sources).chain([String::new()]).collect()
}
