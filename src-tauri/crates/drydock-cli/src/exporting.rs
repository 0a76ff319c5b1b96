//! `export`.

use std::path::PathBuf;

use clap::{ArgGroup, Args, ValueEnum};
use drydock_core::api::{
    self, ExportContents, ExportOptions, Masking, ProjectFiles, Result, Selection, Sizes,
};
use serde_json::json;

use crate::Context;
use crate::arguments::Redaction;
use crate::output::{count, size, words};

/// The JSON lists more.
const LEFT_OUT_SHOWN: usize = 20;

#[derive(Args)]
#[command(group(ArgGroup::new("selection").required(true).args(["ids", "workspace", "all"])))]
pub struct Export {
    #[arg(value_name = "ID")]
    ids: Vec<String>,
    /// Every session of this workspace
    #[arg(long, value_name = "DIR")]
    workspace: Option<PathBuf>,
    /// Every session
    #[arg(long)]
    all: bool,
    /// The file to write or replace
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// compact: the conversation only. compressed: long tool text and reasoning are cut
    #[arg(long, value_enum, default_value_t = Mode::Full)]
    mode: Mode,
    /// A ZIP is an exact copy, to import. The others are for reading, and have their secrets masked [default: by the ending of FILE, or else zip]
    #[arg(long, value_enum)]
    format: Option<Format>,
    /// Add the files of the sessions' projects to a ZIP
    #[arg(long)]
    files: bool,
    /// Leave images and attached files out
    #[arg(long)]
    no_attachments: bool,
    /// Leave subagents out
    #[arg(long)]
    no_subagents: bool,
    #[command(flatten)]
    redaction: Redaction,
    /// Only print the size in each mode, and what would be masked or left out
    #[arg(long)]
    dry_run: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Mode {
    Full,
    Compact,
    Compressed,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Format {
    Zip,
    Markdown,
    Html,
    Text,
    Json,
    Jsonl,
}

impl Export {
    fn format(&self) -> Format {
        let ending = self.output.extension().unwrap_or_default().to_ascii_lowercase();
        self.format.unwrap_or(match ending.to_str() {
            Some("md" | "markdown") => Format::Markdown,
            Some("html" | "htm") => Format::Html,
            Some("txt") => Format::Text,
            Some("json") => Format::Json,
            Some("jsonl") => Format::Jsonl,
            _ => Format::Zip,
        })
    }

    /// A flag that the format cannot honour must not pass as if it had been.
    pub fn misuse(&self) -> Option<&'static str> {
        match self.format() {
            Format::Zip if self.redaction.masking() == Masking::SecretsAndPersonal => {
                Some("a ZIP is never masked: give --redact-personal another --format")
            }
            Format::Zip => None,
            _ => self.files.then_some("only a ZIP holds --files"),
        }
    }

    fn options(&self) -> ExportOptions {
        ExportOptions {
            format: match self.format() {
                Format::Zip => api::Format::Zip,
                Format::Markdown => api::Format::Markdown,
                Format::Html => api::Format::Html,
                Format::Text => api::Format::Text,
                Format::Json => api::Format::Json,
                Format::Jsonl => api::Format::Jsonl,
            },
            mode: match self.mode {
                Mode::Full => None,
                Mode::Compact => Some(api::Mode::Compact),
                Mode::Compressed => Some(api::Mode::Compressed),
            },
            masking: self.redaction.masking(),
            attachments: !self.no_attachments,
            subagents: !self.no_subagents,
            files: self.files,
            ..ExportOptions::default()
        }
    }
}

impl Context {
    pub fn export(&self, export: Export) -> Result<()> {
        let options = export.options();
        let selection = match export.workspace {
            Some(path) => Selection::Workspace { path },
            None if export.all => Selection::All,
            None => Selection::Sessions { ids: export.ids },
        };
        let amount = |contents: &ExportContents| {
            format!(
                "{} and {}",
                count(contents.sessions.len(), "session"),
                count(contents.attachments, "attachment")
            )
        };
        let (mut answer, verdict, contents) = if export.dry_run {
            let preview = self.drydock.preview_export(&selection, &options, &self.job)?;
            let Sizes { full, compact, compressed } = preview.sizes;
            let [full, compact, compressed] = [full, compact, compressed].map(size);
            let what = amount(&preview.contents);
            (
                json!(preview),
                format!("{what}: {full} in full, {compact} compact, {compressed} compressed."),
                preview.contents,
            )
        } else {
            let done = self.drydock.export(&selection, &options, &export.output, &self.job)?;
            let (what, path) = (amount(&done.contents), done.path.display());
            (json!(done), format!("Wrote {what} to {path} ({}).", size(done.bytes)), done.contents)
        };
        self.add_remarks(&mut answer, &contents.skipped, &contents.notes);
        let masked =
            contents.masked.iter().map(|it| format!("Masked: {} ({})", words(&it.kind), it.count));
        let exact = (options.format == api::Format::Zip)
            .then(|| "A ZIP is an exact copy: nothing in it is masked.".to_owned());
        let files = contents.files.iter().flat_map(describe_files);
        self.out.answer(&answer, || files.chain(masked).chain([verdict]).chain(exact));
        Ok(())
    }
}

pub fn describe_files(files: &ProjectFiles) -> Vec<String> {
    let ProjectFiles { folder, left_out, left_out_count, .. } = files;
    if let Some(why) = files.asks {
        return vec![format!(
            "  The files of {folder} are left out: {why}. To take them: drydock schedule --large FOLDER"
        )];
    }
    let shown = left_out
        .iter()
        .take(LEFT_OUT_SHOWN)
        .map(|it| format!("    left out: {} ({})", it.path, it.reason));
    let more = left_out_count.saturating_sub(shown.len() as u64);
    let amount = format!("  {folder}: {} ({})", count(files.files, "file"), size(files.bytes));
    [amount]
        .into_iter()
        .chain(shown)
        .chain((more > 0).then(|| format!("    and {more} more")))
        .collect()
}
