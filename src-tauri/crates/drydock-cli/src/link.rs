//! The commands that work with a running DSH.

use clap::{Args, Subcommand};
use drydock_core::api::{Language, LinkChange, LinkStatus, ReplyStatus, Result, Sender};
use drydock_core::{Drydock, MAX_WAIT_SECONDS};
use serde_json::json;

use crate::CommandContext;
use crate::language::{join_sentences, say, variant};
use crate::output::{Output, inert};

#[derive(Subcommand)]
pub enum DshCommand {
    /// Manage the plugin that lets Drydock make changes while DSH is running
    #[command(subcommand)]
    Link(LinkCommand),
    /// Show a session in the page of a running DSH. Needs the link
    Open { id: String },
    /// Send a message to a session in a running DSH, and print a request id. Needs the link
    Send {
        id: String,
        text: String,
        #[command(flatten)]
        from: SenderArg,
    },
    /// Wait for the reply to a message. Running out of time neither resends nor cancels it
    Wait {
        id: String,
        /// What `send` printed
        request: String,
        /// Seconds, from 0 to 600
        #[arg(long, value_name = "S", default_value_t = 60)]
        #[arg(value_parser = clap::value_parser!(u32).range(..=i64::from(MAX_WAIT_SECONDS)))]
        timeout: u32,
        #[command(flatten)]
        from: SenderArg,
    },
}

#[derive(Subcommand)]
pub enum LinkCommand {
    /// Install or upgrade the link. A running DSH takes it up without a restart
    Install,
    /// Say whether it is installed, and whether a running DSH answers
    Status,
    /// Remove it
    Uninstall,
    /// Make a change for the link, which runs this for DSH's menu
    Run(RunArgs),
}

#[derive(Args)]
pub struct RunArgs {
    /// Answer in Chinese
    #[arg(long)]
    chinese: bool,
    #[command(subcommand)]
    change: ChangeArg,
}

#[derive(Subcommand)]
enum ChangeArg {
    /// Move the session with this whole id to the trash
    Trash { id: String },
    /// Archive the session with this whole id
    Archive { id: String },
    /// Undo an operation
    Undo { operation: u64 },
}

/// `drydock` must take only whole ids, since the id comes from a page.
pub fn run_for_link(drydock: &Drydock, options: &RunArgs, out: &Output) {
    let change = match &options.change {
        ChangeArg::Trash { id } => LinkChange::Trash { id: id.clone() },
        ChangeArg::Archive { id } => LinkChange::Archive { id: id.clone() },
        ChangeArg::Undo { operation } => LinkChange::Undo { operation: *operation },
    };
    let language = if options.chinese { Language::Zh } else { Language::En };
    let report = drydock.change_for_link(change, language, &out.job());
    if !report.done {
        out.mark_failed();
    }
    out.answer(&report, || [report.text.clone()]);
}

#[derive(Args)]
pub struct SenderArg {
    /// The session that sends, if it is not you. DSH sets the variable in an agent's shell
    #[arg(long, value_name = "ID", env = "DSH_SESSION_ID", hide_env_values = true)]
    from: Option<String>,
}

impl SenderArg {
    fn sender(self) -> Sender {
        self.from.filter(|id| !id.is_empty()).map_or(Sender::User, Sender::Session)
    }
}

impl CommandContext {
    pub fn link(&self, command: DshCommand) -> Result<()> {
        let (drydock, job) = (&self.drydock, &self.job);
        match command {
            DshCommand::Link(command) => {
                let status = match command {
                    LinkCommand::Install => drydock.install_link(job),
                    LinkCommand::Status => drydock.link_status(job),
                    LinkCommand::Uninstall => drydock.uninstall_link(job),
                    // It has been run.
                    LinkCommand::Run(_) => return Ok(()),
                }?;
                self.out.answer(&status, || describe(&status));
            }
            DshCommand::Open { id } => {
                let id = drydock.open_in_dsh(&id, job)?;
                self.out.answer(&json!({"sessionId": id}), || [say!("link.opened")]);
            }
            DshCommand::Send { id, text, from } => {
                let sent = drydock.send(&from.sender(), &id, &text, job)?;
                self.out.answer(&sent, || [sent.request_id.clone()]);
            }
            DshCommand::Wait { id, request, timeout, from } => {
                let reply = drydock.wait(&from.sender(), &id, &request, timeout, job)?;
                match reply.status {
                    _ if self.out.is_json => self.out.json(&reply),
                    ReplyStatus::Running => self.out.message(&say!("cli.wait.running")),
                    ReplyStatus::Done => _ = self.out.line(&inert(&reply.text)),
                }
                if let Some(reason) = reply.reason.filter(|reason| reason != "completed") {
                    self.out.message(&say!("cli.wait.incomplete", reason = reason));
                }
                if reply.truncated {
                    self.out.message(&say!("cli.wait.truncated"));
                }
            }
        }
        Ok(())
    }
}

fn describe(status: &LinkStatus) -> impl Iterator<Item = String> {
    let state = match (status.installed, status.connected) {
        (false, false) => "cli.link.absent",
        (false, true) => "cli.link.removed",
        (true, false) => "cli.link.silent",
        (true, true) => "cli.link.connected",
    };
    let limit = status
        .limit
        .as_ref()
        .map(|limit| join_sentences(&say!("cli.link.limited"), &variant("link.limit", limit)));
    let upgrade = status.outdated.then(|| say!("cli.link.outdated"));
    [say!(state)].into_iter().chain(limit).chain(upgrade)
}
