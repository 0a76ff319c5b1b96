//! The commands and their flags. `docs/cli.md` is generated from the words here.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, ValueEnum};
use drydock_core::api;

use crate::backups::BackupCommand;
use crate::exporting::ExportArgs;
use crate::vault::VaultCommand;

/// Browse, export, import, repair, trash and move the conversations of DeepSeek Harness (DSH).
///
/// An ID may leave out `session-`, or be any unique prefix, a unique title or `latest`. Exit
/// status: 0 done or queued, 1 refused or failed in whole or part, 2 bad usage.
#[derive(Parser)]
#[command(name = "drydock", version)]
pub struct CommandLine {
    /// A DSH home or sessions folder [default: $DSH_HOME, else ~/.dsh]
    #[arg(long, visible_alias = "dsh-home", global = true, value_name = "DIR")]
    pub home: Option<PathBuf>,
    /// Print one JSON object instead of text
    #[arg(long, global = true)]
    pub json: bool,
    #[command(subcommand)]
    pub command: Command,
}

// Only the chosen command gets its flags built, which saves a millisecond.
#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// List the sessions, archived ones included
    List(crate::list::ListArgs),
    /// List the DSH homes on this machine, with those of desktop apps and those across WSL
    Homes,
    /// Print a conversation. A terminal is shown its secrets masked; a pipe or a file gets them
    Show(crate::show::ShowArgs),
    /// Find text in titles and messages, archived sessions and subagents included
    Search(crate::search::SearchArgs),
    /// List the keys, tokens and passwords in conversations, or erase them
    Secrets(crate::secrets::SecretsArgs),
    /// Print a session's size, format, model, goal, tokens, relatives and faults
    Info { id: String },
    /// Print what the sessions changed in a file, oldest first
    Diffs {
        /// The end of its path will do
        path: String,
    },
    /// Print text that lets a new DSH chat continue from a session
    Mention { id: String },
    /// Write sessions to a ZIP, or to a document with its secrets masked
    Export(ExportArgs),
    /// Add sessions under new ids, from exports, backups, logs, other homes, other tools' chats or
    /// DeepSeek share links
    Import(crate::importing::ImportArgs),
    /// List the chats of other AI tools, and which are imported
    Discover {
        /// Files or folders to look in [default: each tool's usual places]
        #[arg(value_name = "PATH")]
        paths: Vec<PathBuf>,
    },
    #[command(flatten)]
    Backups(BackupCommand),
    /// Keep every version, encrypted, in a folder, on WebDAV or on S3
    #[command(subcommand)]
    Vault(VaultCommand),
    /// Move sessions and their subagents to the trash
    Delete {
        #[arg(value_name = "ID", required = true)]
        ids: Vec<String>,
        /// Erase them instead. This takes whole ids, and cannot be undone
        #[arg(long)]
        permanent: bool,
        /// Move this related file to the trash too; see `files`. May be repeated
        #[arg(long = "file", value_name = "PATH", conflicts_with = "permanent")]
        files: Vec<PathBuf>,
        #[command(flatten)]
        when: OnRequest,
    },
    /// List, restore or erase deleted sessions
    #[command(subcommand)]
    Trash(crate::trash::TrashCommand),
    /// Move sessions and their subagents to another workspace, keeping their ids
    Move {
        #[arg(value_name = "ID", required = true)]
        ids: Vec<String>,
        /// An existing folder. It becomes a workspace if it is not one
        #[arg(long, value_name = "DIR")]
        to: PathBuf,
        #[command(flatten)]
        when: OnRequest,
    },
    /// Report every fault of the home and its sessions. Exits with 1 if any is not harmless
    #[command(visible_alias = "scan")]
    Doctor {
        /// [default: the whole home]
        #[arg(value_name = "ID")]
        ids: Vec<String>,
    },
    /// Print one session's generations, frames and faults
    Inspect { id: String },
    /// Report the images and files that sessions refer to, and that are missing or corrupt
    Attachments {
        /// Put those back that a backup has
        #[arg(long)]
        recover: bool,
    },
    /// Print what takes the space, or list sessions by age, size or emptiness
    Storage(crate::storage::StorageArgs),
    /// Move attachments that nothing refers to, and old temporary files, to the trash
    Clean(OnRequest),
    /// List the project files that sessions created, changed or only read
    Files {
        #[arg(value_name = "ID", required = true)]
        ids: Vec<String>,
    },
    /// List the decisions, conventions and snippets that a heuristic finds, and those you have kept
    Notes(crate::notes::NotesArgs),
    /// Print the settings, or change one
    Settings {
        #[arg(requires = "value")]
        key: Option<String>,
        /// JSON, such as 30, null or ["*.log"], or else text
        value: Option<String>,
    },
    /// Mend what `doctor` finds. In a session that you name and whose every turn fails, hide the
    /// least that gets it going
    Repair {
        /// [default: the whole home]
        #[arg(value_name = "ID")]
        ids: Vec<String>,
        /// Where two copies of DSH each added turns, make a session of each
        #[arg(long)]
        split: bool,
        /// Make project folders that are gone again, empty
        #[arg(long)]
        create_folders: bool,
        /// Move here the sessions whose folder is gone, or is of another OS
        #[arg(long, value_name = "DIR", conflicts_with = "create_folders")]
        to: Option<PathBuf>,
        #[command(flatten)]
        when: OnRequest,
    },
    /// If DSH refuses a session even after repair: copy its words to a new one, and trash it
    Salvage {
        id: String,
        #[command(flatten)]
        when: OnRequest,
    },
    /// Write the current format beside old logs, which stay as they are
    Upgrade {
        /// [default: every old log]
        #[arg(value_name = "ID")]
        ids: Vec<String>,
        #[command(flatten)]
        when: OnRequest,
    },
    /// Make sessions smaller
    Compact {
        #[arg(value_name = "ID", required = true)]
        ids: Vec<String>,
        /// Drop all earlier turns
        #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
        keep_last_turns: Option<u32>,
        /// compact: the conversation only. compressed: all events, with long tool text and
        /// reasoning cut [default: compressed, unless turns are dropped]
        #[arg(long, value_enum)]
        mode: Option<ModeArg>,
        #[command(flatten)]
        when: OnRequest,
    },
    /// Print about how many tokens a session's next request holds, and which messages weigh most
    Context { id: String },
    /// Hide messages, images or turns from the model. A reply goes with its tool calls and results
    Hide {
        #[command(flatten)]
        messages: crate::context::MessageArgs,
        /// Send the start and the end of each instead
        #[arg(long)]
        shorten: bool,
    },
    /// Send hidden messages, images or turns to the model again
    Unhide(crate::context::MessageArgs),
    /// Make a new session of a session's first turns
    Branch {
        id: String,
        /// The last turn that it gets
        #[arg(long, value_name = "N")]
        at_turn: u32,
        /// [default: the session's title and a number]
        #[arg(long)]
        title: Option<String>,
        #[command(flatten)]
        when: AtOnce,
    },
    /// End a session with one of its turns. What followed is kept as a version
    Rewind {
        id: String,
        /// The last turn that stays
        #[arg(long, value_name = "N")]
        to_turn: u32,
        #[command(flatten)]
        when: OnRequest,
    },
    /// Give a session a title
    Rename {
        id: String,
        title: String,
        #[command(flatten)]
        when: AtOnce,
    },
    /// Archive sessions, which also unpins them
    Archive {
        #[command(flatten)]
        marked: Marked,
        #[command(flatten)]
        worktrees: Worktrees,
    },
    /// Take sessions out of the archive
    Unarchive(Marked),
    /// Pin sessions
    Pin(Marked),
    /// Unpin sessions
    Unpin(Marked),
    /// Tag sessions, or list the tags
    #[command(subcommand)]
    Tag(crate::tags::TagCommand),
    /// Print tokens and their estimated cost
    Usage(crate::usage::UsageArgs),
    /// Print the prices that `usage` reckons with, or change them
    Prices {
        #[command(subcommand)]
        change: Option<crate::usage::PricesCommand>,
    },
    /// Work with workspaces
    #[command(subcommand)]
    Workspace(crate::workspaces::WorkspaceCommand),
    /// List a session's earlier versions, in undo copies and backups, or read or restore one
    Versions(crate::versions::VersionsArgs),
    /// Accept that sessions which `doctor` reports as gone are deleted. Their backups stay
    Forget {
        #[arg(value_name = "ID", required_unless_present = "all")]
        ids: Vec<String>,
        /// Every session that is gone
        #[arg(long, conflicts_with = "ids")]
        all: bool,
        #[command(flatten)]
        when: OnRequest,
    },
    /// List what Drydock has done to this home, newest first
    History,
    /// Reverse an operation, or cancel a queued one
    Undo {
        /// Its number in the history [default: the latest that is still in effect]
        operation: Option<u64>,
        #[command(flatten)]
        when: AtOnce,
        #[command(flatten)]
        worktrees: Worktrees,
    },
    /// Finish what was interrupted, and apply queued changes if DSH has quit or has the link
    Sync(AtOnce),
    #[command(flatten)]
    Link(crate::link::DshCommand),
    /// Serve Drydock's tools to an MCP client on stdin and stdout, or set that up
    Mcp {
        #[command(subcommand)]
        setup: Option<crate::mcp::McpSetup>,
    },
    /// Make a sample home in a new or empty folder
    Demo {
        #[arg(value_name = "DIR")]
        folder: PathBuf,
    },
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
}

#[derive(Args)]
pub struct Marked {
    #[arg(value_name = "ID", required = true)]
    pub ids: Vec<String>,
    #[command(flatten)]
    pub when: AtOnce,
}

#[derive(Args)]
pub struct Worktrees {
    /// Go ahead although DSH may remove the worktree of a session that is archived
    #[arg(long)]
    pub risk_worktrees: bool,
}

/// For a command that acts at once.
#[derive(Args)]
pub struct AtOnce {
    /// Only print the plan
    #[arg(long)]
    pub dry_run: bool,
}

/// For a command that only prints its plan by default.
#[derive(Args)]
pub struct OnRequest {
    /// Do it. Without this, only the plan is printed
    #[arg(long)]
    pub apply: bool,
    #[arg(long, hide = true, conflicts_with = "apply")]
    dry_run: bool,
}

/// For a command that masks secrets by default.
#[derive(Args)]
pub struct Redaction {
    /// Mask nothing
    #[arg(long)]
    no_redact: bool,
    /// Also mask email and IP addresses, and phone, id and bank card numbers
    #[arg(long, conflicts_with = "no_redact")]
    redact_personal: bool,
}

impl Redaction {
    pub fn masking(&self) -> api::Masking {
        match (self.no_redact, self.redact_personal) {
            (true, _) => api::Masking::Nothing,
            (_, false) => api::Masking::Secrets,
            (_, true) => api::Masking::SecretsAndPersonal,
        }
    }
}

#[derive(Clone, Copy, ValueEnum)]
pub enum ModeArg {
    Compact,
    Compressed,
}

impl From<ModeArg> for api::Mode {
    fn from(choice: ModeArg) -> Self {
        match choice {
            ModeArg::Compact => Self::Compact,
            ModeArg::Compressed => Self::Compressed,
        }
    }
}

#[cfg(test)]
mod tests {
    fn describe(command: &mut clap::Command, path: &str, page: &mut String) {
        let help = command.render_help().to_string();
        let help = help.lines().filter(|line| {
            path == "drydock"
                || !["--home <", "--json", "-h, --help"]
                    .iter()
                    .any(|flag| line.trim_start().starts_with(flag))
        });
        let help = help.map(str::trim_end).collect::<Vec<_>>().join("\n");
        page.push_str(&format!(
            "\n## {path}\n\n```text\n{}\n```\n",
            help.trim_end().trim_end_matches("Options:").trim_end()
        ));
        for sub in command.get_subcommands_mut() {
            describe(sub, &format!("{path} {}", sub.get_name()), page);
        }
    }

    /// `UPDATE_DOCS=1 cargo test -p drydock-cli` rewrites the page.
    #[test]
    fn the_reference_is_the_programs_own_help() {
        const MARK: &str = "<!-- Generated from the program's help below this line. -->\n";
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../../docs/cli.md");
        let written = std::fs::read_to_string(path).unwrap();
        let mut page = format!("{}{MARK}", written.split(MARK).next().unwrap());
        let mut command = crate::help::command().disable_help_subcommand(true);
        command.build();
        describe(&mut command, "drydock", &mut page);
        if std::env::var_os("UPDATE_DOCS").is_some() {
            std::fs::write(path, &page).unwrap();
        }
        assert_eq!(std::fs::read_to_string(path).unwrap(), page);
    }
}
