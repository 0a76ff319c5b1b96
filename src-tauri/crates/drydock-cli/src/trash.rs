//! `trash` and its subcommands.

use clap::{ArgGroup, Subcommand};
use drydock_core::api::{Action, Effect, Request, Result, TrashEntry, UnreachableEntry};
use serde_json::json;

use crate::CommandContext;
use crate::arguments::{AtOnce, OnRequest};
use crate::language::{count, say, title};
use crate::output::{size, time};

#[derive(Subcommand)]
pub enum TrashCommand {
    /// List the entries, last deleted first, with those of dsh-session-kit
    List,
    /// Print the conversation of a session in the trash
    Show {
        /// The id of an entry, or of the session in it
        entry: String,
    },
    /// Put sessions and files back exactly as they were. Nothing is overwritten
    Restore {
        /// The id of an entry, or of the session in it
        #[arg(value_name = "ENTRY", required = true)]
        entries: Vec<String>,
        /// Only this session or file of the entry. May be repeated
        #[arg(long, value_name = "ID|PATH")]
        only: Option<Vec<String>>,
        #[command(flatten)]
        when: AtOnce,
    },
    /// Erase entries. This cannot be undone
    #[command(group(ArgGroup::new("selection").required(true).args(["entries", "all"])))]
    Purge {
        /// The id of an entry, or of the session in it
        #[arg(value_name = "ENTRY")]
        entries: Vec<String>,
        /// Every entry
        #[arg(long)]
        all: bool,
        /// Only those deleted at least this long ago
        #[arg(long, value_name = "N")]
        older_than_days: Option<u32>,
        #[command(flatten)]
        when: OnRequest,
    },
    /// Erase the copies that undoing a change needs. This cannot be undone
    PurgeUndo {
        /// Only those of changes made at least this long ago
        #[arg(long, value_name = "N", default_value_t = 0)]
        older_than_days: u32,
        #[command(flatten)]
        when: OnRequest,
    },
    /// Write this home's backups anew without sessions that have been erased. This cannot be undone
    PurgeBackups {
        /// Whole ids
        #[arg(value_name = "ID", required = true)]
        ids: Vec<String>,
        #[command(flatten)]
        when: OnRequest,
    },
}

impl CommandContext {
    pub fn trash(&self, command: TrashCommand) -> Result<()> {
        match command {
            TrashCommand::List => {
                let entries = self.drydock.journal.trash()?;
                let unreachable = self.drydock.journal.unreachable_trash()?;
                let answer = json!({"entries": entries, "unreachable": unreachable});
                self.out.answer(&answer, || {
                    entries.iter().map(describe).chain(unreachable.iter().map(describe_unreachable))
                });
                Ok(())
            }
            TrashCommand::Show { entry } => {
                let address = self.drydock.journal.trash_entry(&entry)?.address();
                self.show_in(&self.drydock, &address, &Default::default())
            }
            TrashCommand::Restore { entries, only, when } => {
                self.change(Request::Restore { entries, only }, !when.dry_run)
            }
            TrashCommand::Purge { entries, older_than_days, when, .. } => {
                self.purge(&entries, older_than_days, when.apply)
            }
            TrashCommand::PurgeUndo { older_than_days, when } => {
                self.change(Request::PurgeUndoCopies { older_than_days }, when.apply)
            }
            TrashCommand::PurgeBackups { ids, when } => {
                self.change(Request::EraseFromBackups { ids }, when.apply)
            }
        }
    }

    /// With none `named`, all of them.
    fn purge(&self, named: &[String], older_than_days: Option<u32>, apply: bool) -> Result<()> {
        if named.is_empty() {
            let older_than_days = older_than_days.unwrap_or_default();
            return self.change(Request::EmptyTrash { older_than_days }, apply);
        }
        let Some(days) = older_than_days else {
            return self.change(Request::Purge { entries: named.into() }, apply);
        };
        let named = named
            .iter()
            .map(|it| self.drydock.journal.trash_entry(it))
            .collect::<Result<Vec<_>>>()?;
        let old = self.drydock.journal.trash_older_than(days)?.into_iter();
        let entries: Vec<_> = old.filter(|it| named.contains(it)).map(|it| it.id).collect();
        if entries.is_empty() {
            self.report(Action::Purge, false, None, &Effect::default());
            return Ok(());
        }
        self.change(Request::Purge { entries }, apply)
    }
}

fn describe_unreachable(entry: &UnreachableEntry) -> String {
    let place = say!("cli.trash.unreachable", folder = entry.folder.to_string_lossy());
    format!("{}  {place}", entry.id)
}

fn describe(entry: &TrashEntry) -> String {
    let session = entry.sessions.first().map(|_| title(&entry.title));
    let files = (!entry.files.is_empty()).then(|| count("files.count", entry.files.len()));
    let contents =
        session.into_iter().chain(files).collect::<Vec<_>>().join(&say!("cli.trash.and"));
    format!("{}  {}  {:>8}  {contents}", entry.id, time(entry.deleted_at), size(entry.bytes))
}
