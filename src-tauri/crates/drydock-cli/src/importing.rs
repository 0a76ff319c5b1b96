//! `import` and `discover`.

use std::path::PathBuf;

use clap::builder::PossibleValuesParser;
use clap::{Args, ValueEnum};
use drydock_core::api::{
    self, ChatSource, DiscoveredChat, ImportRequest, ImportStatus, Request, Result,
};
use serde_json::json;

use crate::CommandContext;
use crate::arguments::{AtOnce, Redaction};
use crate::language::{comma_list, count, reason, say, title};
use crate::output::{size, time};

#[derive(Args)]
pub struct ImportArgs {
    /// Files, folders, or the links or ids of DeepSeek shares
    #[arg(value_name = "PATH|SHARE-LINK", required = true)]
    names: Vec<PathBuf>,
    /// Put them all in this workspace [default: each in its own folder]
    #[arg(long, value_name = "DIR")]
    workspace: Option<PathBuf>,
    /// Put only those here whose own folder is unknown or gone
    #[arg(long, value_name = "DIR", conflicts_with = "workspace")]
    fallback: Option<PathBuf>,
    /// What to do with a conversation that is already here
    #[arg(long, value_enum, default_value_t = DuplicatesArg::Skip)]
    duplicates: DuplicatesArg,
    /// Also the project files that came along, where none is in their place
    #[arg(long)]
    files: bool,
    /// Only the chat with this id, as `discover` prints it. May be repeated
    #[arg(long, value_name = "ID")]
    only: Option<Vec<String>>,
    /// Read the files as this tool's [default: by their content]
    #[arg(long, value_name = "NAME", value_parser = sources())]
    source: Option<String>,
    /// The title for one chat
    #[arg(long, value_name = "TEXT")]
    title: Option<String>,
    #[command(flatten)]
    redaction: Redaction,
    /// Keep each chat's source, unmasked, in the folder of its session
    #[arg(long)]
    keep_originals: bool,
    #[command(flatten)]
    when: AtOnce,
}

#[derive(Clone, Copy, ValueEnum)]
enum DuplicatesArg {
    Skip,
    Copy,
    Append,
}

fn sources() -> PossibleValuesParser {
    ChatSource::all().map(|it| it.source).collect::<Vec<_>>().into()
}

impl CommandContext {
    pub fn import(&self, import: ImportArgs) -> Result<()> {
        let mut request = ImportRequest {
            workspace: import.workspace,
            fallback: import.fallback,
            duplicates: match import.duplicates {
                DuplicatesArg::Skip => api::Duplicates::Skip,
                DuplicatesArg::Copy => api::Duplicates::Copy,
                DuplicatesArg::Append => api::Duplicates::Append,
            },
            files: import.files,
            only: import.only,
            source: import.source,
            title: import.title,
            masking: import.redaction.masking(),
            keep_originals: import.keep_originals,
            ..ImportRequest::default()
        };
        import.names.into_iter().for_each(|name| request.add(name));
        self.change(Request::Import(request), !import.when.dry_run)
    }

    pub fn discover(&self, paths: &[PathBuf]) -> Result<()> {
        let discovery = self.drydock.chats.discover(paths, &self.job)?;
        for skipped in &discovery.skipped {
            self.out.message(&say!("cli.skipped", reason = reason(&skipped.failure)));
        }
        let total = say!("cli.discover.found", what = count("import.chats", discovery.found.len()));
        self.out
            .answer(&json!(discovery), || discovery.found.iter().flat_map(describe).chain([total]));
        Ok(())
    }
}

fn describe(chat: &DiscoveredChat) -> [String; 3] {
    let status = match &chat.status {
        ImportStatus::New => None,
        ImportStatus::Imported { session } => Some(say!("cli.discover.imported", id = session)),
        ImportStatus::Grown { session } => Some(say!("cli.discover.grown", id = session)),
        ImportStatus::Diverged { session } => Some(say!("cli.discover.diverged", id = session)),
    };
    let facts = [count("import.messages", chat.messages), size(chat.bytes)];
    [
        format!("{}  {}  {}", time(chat.updated_at), chat.source.label, title(&chat.title)),
        format!("  {}: {}", chat.id, comma_list(facts.into_iter().chain(status))),
        format!("  {}", chat.path.display()),
    ]
}
