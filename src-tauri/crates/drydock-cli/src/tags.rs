//! `drydock tag`.

use clap::{Args, Subcommand};
use drydock_core::api::{Request, Result};
use serde_json::json;

use crate::CommandContext;
use crate::arguments::Marked;
use crate::language::say;
use crate::output::on_screen;

#[derive(Subcommand)]
pub enum TagCommand {
    /// Give sessions a tag
    Add(TagArgs),
    /// Take a tag off sessions
    Remove(TagArgs),
    /// List the tags, with how many sessions have each
    List,
}

#[derive(Args)]
pub struct TagArgs {
    tag: String,
    #[command(flatten)]
    marked: Marked,
}

impl CommandContext {
    pub fn tag(&self, command: TagCommand) -> Result<()> {
        match command {
            TagCommand::Add(TagArgs { tag, marked }) => {
                self.change(Request::Tag { ids: marked.ids, tag }, !marked.when.dry_run)
            }
            TagCommand::Remove(TagArgs { tag, marked }) => {
                self.change(Request::Untag { ids: marked.ids, tag }, !marked.when.dry_run)
            }
            TagCommand::List => self.list_tags(),
        }
    }

    fn list_tags(&self) -> Result<()> {
        self.drydock.overview(&self.job)?;
        let counts = self.drydock.catalogue.counts(true, &self.job)?.tags;
        let tags: Vec<_> =
            counts.iter().map(|(tag, count)| json!({"tag": tag, "sessions": count})).collect();
        self.out.answer(&json!({"tags": tags}), || {
            counts.iter().map(|(tag, count)| format!("{count:>6}  {}", on_screen(tag)))
        });
        if tags.is_empty() && !self.out.is_json {
            self.out.message(&say!("cli.tags.none"));
        }
        Ok(())
    }
}
