//! `export`.

use std::io::{self, IsTerminal};
use std::path::PathBuf;

use clap::{ArgGroup, Args, ValueEnum};
use drydock_core::api::{
    self, ExportContents, ExportOptions, Masking, ProjectFiles, Result, Selection, SessionPart,
    Sizes, TurnRange,
};
use serde_json::json;

use crate::CommandContext;
use crate::arguments::Redaction;
use crate::context::turn_range;
use crate::language::{count, say, variant};
use crate::output::size;

/// The JSON lists more.
const LEFT_OUT_SHOWN: usize = 20;

#[derive(Args)]
#[command(group(ArgGroup::new("selection").required(true).args(["ids", "workspace", "all"])))]
pub struct ExportArgs {
    #[arg(value_name = "ID")]
    ids: Vec<String>,
    /// Every session of this workspace
    #[arg(long, value_name = "DIR")]
    workspace: Option<PathBuf>,
    /// Every session
    #[arg(long)]
    all: bool,
    /// The file to write or replace, or - for standard output
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// compact: the conversation only. compressed: long tool text and reasoning are cut [default: full, or compact with --turns]
    #[arg(long, value_enum)]
    mode: Option<ExportModeArg>,
    /// Only these turns, such as 4, 1-7 or 5-. Not for a ZIP
    #[arg(long, value_name = "RANGE", value_parser = turn_range, conflicts_with_all = ["workspace", "all"])]
    turns: Option<TurnRange>,
    /// Only this message, by the id that `show` prints. Not for a ZIP
    #[arg(long, value_name = "MESSAGE", conflicts_with_all = ["workspace", "all", "turns"])]
    message: Option<String>,
    /// A ZIP is an exact copy, to import. The others are for reading, and have their secrets masked [default: by the ending of FILE, markdown for -, or else zip]
    #[arg(long, value_enum)]
    format: Option<FormatArg>,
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
enum ExportModeArg {
    Full,
    Compact,
    Compressed,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum FormatArg {
    Zip,
    Markdown,
    Html,
    Text,
    Json,
    Jsonl,
}

impl ExportArgs {
    fn is_printed(&self) -> bool {
        self.output.as_os_str() == "-"
    }

    fn format(&self) -> FormatArg {
        let ending = self.output.extension().unwrap_or_default().to_ascii_lowercase();
        self.format.unwrap_or(match ending.to_str() {
            Some("md" | "markdown") => FormatArg::Markdown,
            Some("html" | "htm") => FormatArg::Html,
            Some("txt") => FormatArg::Text,
            Some("json") => FormatArg::Json,
            Some("jsonl") => FormatArg::Jsonl,
            _ if self.is_printed() => FormatArg::Markdown,
            _ => FormatArg::Zip,
        })
    }

    /// A flag that the format cannot honour must not pass as if it had been.
    pub fn misuse(&self, is_json: bool) -> Option<&'static str> {
        let prints = self.is_printed() && !self.dry_run;
        match self.format() {
            _ if prints && is_json => Some("--json and -o - cannot share standard output"),
            FormatArg::Zip if prints && io::stdout().is_terminal() => {
                Some("a terminal cannot show a ZIP: redirect it, or give another --format")
            }
            FormatArg::Zip if self.redaction.masking() == Masking::SecretsAndPersonal => {
                Some("a ZIP is never masked: give --redact-personal another --format")
            }
            FormatArg::Zip if self.part().is_some() => {
                Some("a ZIP holds whole sessions: give --turns or --message another --format")
            }
            FormatArg::Zip => None,
            _ => self.files.then_some("only a ZIP holds --files"),
        }
    }

    fn part(&self) -> Option<SessionPart> {
        let message = self.message.clone().map(|key| SessionPart::Message { key });
        self.turns.map(SessionPart::Turns).or(message)
    }

    fn options(&self) -> ExportOptions {
        ExportOptions {
            format: match self.format() {
                FormatArg::Zip => api::Format::Zip,
                FormatArg::Markdown => api::Format::Markdown,
                FormatArg::Html => api::Format::Html,
                FormatArg::Text => api::Format::Text,
                FormatArg::Json => api::Format::Json,
                FormatArg::Jsonl => api::Format::Jsonl,
            },
            mode: match self.mode {
                None if self.turns.is_some() => Some(api::Mode::Compact),
                None | Some(ExportModeArg::Full) => None,
                Some(ExportModeArg::Compact) => Some(api::Mode::Compact),
                Some(ExportModeArg::Compressed) => Some(api::Mode::Compressed),
            },
            masking: self.redaction.masking(),
            attachments: !self.no_attachments,
            subagents: !self.no_subagents,
            files: self.files,
            part: self.part(),
            ..ExportOptions::default()
        }
    }
}

impl CommandContext {
    pub fn export(&self, export: ExportArgs) -> Result<()> {
        let (options, is_printed) = (export.options(), export.is_printed() && !export.dry_run);
        let selection = match export.workspace {
            Some(path) => Selection::Workspace { path },
            None if export.all => Selection::All,
            None => Selection::Sessions { ids: export.ids },
        };
        let amount = |contents: &ExportContents| {
            let sessions = count("count.sessions", contents.sessions.len());
            let attachments = count("cli.count.attachments", contents.attachments);
            say!("cli.both", first = sessions, second = attachments)
        };
        let (mut answer, verdict, contents) = if export.dry_run {
            let preview = self.drydock.preview_export(&selection, &options, &self.job)?;
            let Sizes { full, compact, compressed } = preview.sizes;
            let about = if preview.is_estimate { "≈ " } else { "" };
            let [full, compact, compressed] =
                [full, compact, compressed].map(|bytes| format!("{about}{}", size(bytes)));
            let what = amount(&preview.contents);
            let verdict = say!(
                "cli.export.sizes",
                what = what,
                full = full,
                compact = compact,
                compressed = compressed
            );
            (json!(preview), verdict, preview.contents)
        } else if is_printed {
            let (file, contents) = self.drydock.export_to_read(&selection, &options, &self.job)?;
            if !self.out.copy(file) {
                return Ok(());
            }
            (json!({}), say!("cli.export.printed", what = amount(&contents)), contents)
        } else {
            let done = self.drydock.export(&selection, &options, &export.output, &self.job)?;
            let (what, path) = (amount(&done.contents), done.path.to_string_lossy());
            let verdict =
                say!("cli.export.wrote", what = what, path = path, size = size(done.bytes));
            (json!(done), verdict, done.contents)
        };
        self.add_remarks(&mut answer, &contents.skipped, &contents.notes);
        let masked = contents.masked.iter().map(|it| {
            say!("cli.export.masked", kind = variant("cli.masked", &it.kind), count = it.count)
        });
        let exact = (options.format == api::Format::Zip).then(|| say!("cli.export.exact"));
        let files = contents.files.iter().flat_map(describe_files);
        let lines = files.chain(masked).chain([verdict]).chain(exact);
        if is_printed {
            lines.for_each(|line| self.out.message(&line));
        } else {
            self.out.answer(&answer, || lines);
        }
        Ok(())
    }
}

pub fn describe_files(files: &ProjectFiles) -> Vec<String> {
    let ProjectFiles { folder, left_out, left_out_count, .. } = files;
    if let Some(why) = files.asks {
        let why = variant("files.asks", &why);
        return vec![format!("  {}", say!("cli.files.asks", folder = folder, why = why))];
    }
    let shown = left_out.iter().take(LEFT_OUT_SHOWN).map(|it| {
        let reason = variant("files.reason", &it.reason);
        format!("    {}", say!("cli.files.leftOut", path = it.path, reason = reason))
    });
    let more = left_out_count.saturating_sub(shown.len() as u64);
    let amount =
        format!("  {folder}: {} ({})", count("files.count", files.files), size(files.bytes));
    [amount]
        .into_iter()
        .chain(shown)
        .chain((more > 0).then(|| format!("    {}", count("count.more", more))))
        .collect()
}
