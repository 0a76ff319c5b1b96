//! The `drydock` command: arguments in, one call to the core, text or JSON out.

mod arguments;
mod backups;
mod changing;
mod context;
mod diffs;
mod exporting;
mod filters;
mod health;
mod help;
mod homes;
mod importing;
mod language;
mod link;
mod list;
mod mcp;
mod notes;
mod output;
mod reading;
mod search;
mod secrets;
mod show;
mod storage;
mod tags;
mod trash;
mod usage;
mod vault;
mod versions;
mod workspaces;

use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches};
use drydock_core::api::{Error, FolderFix, Job, Request, Result};
use drydock_core::{Drydock, Environment};
use serde_json::json;

use self::arguments::{Command, CommandLine};
use self::backups::BackupCommand;
use self::language::{messages, say};
use self::link::{DshCommand, LinkCommand};
use self::output::Output;

/// Reading logs is mostly small allocations, and glibc's heap grows with each ZIP entry inflated.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// What a command has to work with.
struct CommandContext {
    env: Environment,
    drydock: Drydock,
    job: Job,
    out: Output,
}

fn main() -> ExitCode {
    let words = show::with_count_for_last(std::env::args_os().collect());
    let parsed = help::command()
        .try_get_matches_from(words)
        .and_then(|it| CommandLine::from_arg_matches(&it));
    let arguments = parsed.and_then(check_usage).unwrap_or_else(|error| {
        if error.use_stderr() && std::env::args_os().any(|argument| argument == "--json") {
            let failure = json!({"code": "usage", "message": error.kind().to_string(), "hint": "See `drydock --help`."});
            Output::new(true).json(&json!({"error": failure}));
        }
        error.exit()
    });
    // Programs get English in any locale.
    if !arguments.json && !matches!(arguments.command, Command::Mcp { setup: None }) {
        language::follow_locale();
    }
    let out = Output::new(arguments.json);
    let (env, was_given_a_home) = (Environment::from_process(), arguments.home.is_some());
    match run(arguments, env.clone(), &out) {
        Ok(()) => {}
        Err(error @ Error::NoHome { .. }) if !was_given_a_home => {
            homes::offer_others(&env, &error.into(), &out);
        }
        Err(error) => out.fail(error.into()),
    }
    out.exit_code()
}

/// What clap cannot say by itself.
fn check_usage(arguments: CommandLine) -> Result<CommandLine, clap::Error> {
    match &arguments.command {
        Command::Export(export) if let Some(misuse) = export.misuse(arguments.json) => {
            Err(CommandLine::command().error(clap::error::ErrorKind::ArgumentConflict, misuse))
        }
        _ => Ok(arguments),
    }
}

fn run(arguments: CommandLine, env: Environment, out: &Output) -> Result<()> {
    let home = env.home_folder(arguments.home.as_deref());
    match &arguments.command {
        Command::Demo { folder } => {
            drydock_core::build_sample_home(&env, folder)?;
            out.answer(&json!({"home": folder}), || {
                [say!("cli.demo.made", path = folder.to_string_lossy())]
            });
        }
        Command::Homes => homes::list(&env, &home, out),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(*shell, &mut CommandLine::command(), "drydock", &mut script);
            out.line(&String::from_utf8_lossy(&script));
        }
        Command::Backups(BackupCommand::Verify { paths }) => backups::verify(&env, paths, out),
        Command::Mcp { setup: None } => {
            mcp::serve(Drydock::open(env, &home)?.taking_id_prefixes())?
        }
        Command::Link(DshCommand::Link(LinkCommand::Run(options))) => {
            link::run_for_link(&Drydock::open(env, &home)?, options, out);
        }
        command => {
            // These are for when the home is gone.
            let drydock = match command {
                Command::Backups(BackupCommand::Restore(_) | BackupCommand::Backups { .. })
                | Command::Vault(_) => Drydock::open_or_empty(env.clone(), &home)?,
                _ => Drydock::open(env.clone(), &home)?,
            };
            let drydock = drydock.taking_id_prefixes();
            let context = CommandContext { env, drydock, job: out.job(), out: out.clone() };
            // Freeing the summaries one by one would only delay the end of the process.
            std::mem::forget(context.drydock.catalogue.clone());
            context.run(arguments.command)?;
        }
    }
    Ok(())
}

impl CommandContext {
    fn run(&self, command: Command) -> Result<()> {
        match command {
            Command::List(options) => self.list(options),
            Command::Show(options) => self.show(&options),
            Command::Tag(command) => self.tag(command),
            Command::Usage(options) => self.usage(&options),
            Command::Prices { change } => self.prices(change),
            Command::Search(options) => {
                if let Some(store) = self.drydock.sqlite_store(&self.job)? {
                    self.out.message(&messages().sqlite_store(&store));
                }
                self.search(options)
            }
            Command::Secrets(options) => self.secrets(options),
            Command::Info { id } => self.info(&id),
            Command::Mention { id } => self.mention(&id),
            Command::Workspace(command) => self.workspace(command),
            Command::Link(command) => self.link(command),
            Command::Mcp { setup: Some(setup) } => self.set_up_mcp(setup),
            Command::Attachments { recover: false } => self.attachments(),
            Command::Attachments { recover: true } => {
                self.change(Request::RecoverAttachments, true)
            }
            Command::Storage(options) => self.storage(&options),
            Command::Clean(when) => self.change(Request::Clean, when.apply),
            Command::Files { ids } => self.related_files(&ids),
            Command::Diffs { path } => self.diffs(&path),
            Command::Notes(options) => self.notes(options),
            Command::Settings { key, value } => self.settings(key.zip(value)),
            Command::Versions(options) => self.versions(options),
            Command::Forget { ids, when, .. } => {
                self.change(Request::ForgetSessions { ids }, when.apply)
            }
            Command::History => self.history(),
            Command::Sync(when) => self.sync(!when.dry_run),
            Command::Export(export) => self.export(export),
            Command::Import(import) => self.import(import),
            Command::Discover { paths } => self.discover(&paths),
            Command::Backups(command) => self.run_backup_command(command),
            Command::Vault(command) => self.vault(command),
            Command::Delete { ids, permanent: false, files, when } => {
                self.change(Request::Delete { ids, files }, when.apply)
            }
            Command::Delete { ids, permanent: true, when, .. } => {
                self.change(Request::DeletePermanently { ids }, when.apply)
            }
            Command::Trash(command) => self.trash(command),
            Command::Move { ids, to, when } => self.change(Request::Move { ids, to }, when.apply),
            Command::Doctor { ids } => self.doctor(&ids),
            Command::Inspect { id } => self.inspect(&id),
            Command::Repair { ids, split, create_folders, to, when } => {
                let folders = to
                    .map(|path| FolderFix::MoveTo { path })
                    .or(create_folders.then_some(FolderFix::Create));
                self.change(Request::Repair { ids, split, folders }, when.apply)
            }
            Command::Salvage { id, when } => self.change(Request::Salvage { id }, when.apply),
            Command::Upgrade { ids, when } => self.change(Request::Upgrade { ids }, when.apply),
            Command::Compact { ids, keep_last_turns, mode, when } => self.change(
                Request::Compact { ids, keep_last_turns, mode: mode.map(Into::into) },
                when.apply,
            ),
            Command::Context { id } => self.context(&id),
            Command::Hide { messages, shorten } => self.change(
                Request::Hide { choice: messages.choice(), shorten },
                !messages.when.dry_run,
            ),
            Command::Unhide(messages) => {
                self.change(Request::Unhide(messages.choice()), !messages.when.dry_run)
            }
            Command::Branch { id, at_turn, title, when } => {
                self.change(Request::Branch { id, at_turn, title }, !when.dry_run)
            }
            Command::Rewind { id, to_turn, when } => {
                self.change(Request::Rewind { id, to_turn }, when.apply)
            }
            Command::Rename { id, title, when } => {
                self.change(Request::Rename { id, title }, !when.dry_run)
            }
            Command::Archive { marked, worktrees } => {
                let request = Request::Archive { ids: marked.ids };
                self.change_minding_worktrees(request, !marked.when.dry_run, &worktrees)
            }
            Command::Unarchive(marked) => {
                self.change(Request::Unarchive { ids: marked.ids }, !marked.when.dry_run)
            }
            Command::Pin(marked) => {
                self.change(Request::Pin { ids: marked.ids }, !marked.when.dry_run)
            }
            Command::Unpin(marked) => {
                self.change(Request::Unpin { ids: marked.ids }, !marked.when.dry_run)
            }
            Command::Undo { operation, when, worktrees } => {
                let request = Request::Undo { operation };
                self.change_minding_worktrees(request, !when.dry_run, &worktrees)
            }
            // These have been run.
            Command::Demo { .. }
            | Command::Homes
            | Command::Completions { .. }
            | Command::Mcp { .. } => Ok(()),
        }
    }
}
