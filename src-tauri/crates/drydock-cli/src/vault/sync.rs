//! `vault sync` and `vault computers`.

use clap::{Args, Subcommand};
use drydock_core::api::*;
use serde_json::json;

use super::WhichVault;
use crate::CommandContext;
use crate::backups::parse_mapping;
use crate::language::{badge, count, reason, reason_and_hint, say, title};
use crate::output::{on_screen, time};

#[derive(Args)]
pub struct SyncArgs {
    /// From now on, also sync whenever the app runs
    #[arg(long, conflicts_with = "off")]
    on: bool,
    /// Stop the app from syncing, and do nothing else
    #[arg(long)]
    off: bool,
    /// From now on, sync only the workspace with this folder, here or on another computer
    #[arg(long = "only", value_name = "DIR", conflicts_with = "all")]
    only: Vec<String>,
    /// From now on, sync every workspace
    #[arg(long)]
    all: bool,
    /// From now on, put what is in or under the folder OLD of another computer in NEW
    #[arg(long = "map", value_name = "OLD=NEW", value_parser = parse_mapping)]
    mappings: Vec<Mapping>,
    /// If many sessions were deleted elsewhere, move them to the trash here too
    #[arg(long, conflicts_with = "keep_deleted")]
    trash_deleted: bool,
    /// If many sessions were deleted elsewhere, keep them, and send them back
    #[arg(long)]
    keep_deleted: bool,
    #[command(flatten)]
    vault: WhichVault,
}

#[derive(Subcommand)]
pub enum ComputerCommand {
    /// Name this computer for all, or another one here
    Rename {
        name: String,
        /// Its name or the start of its id [default: this computer]
        #[arg(long)]
        computer: Option<String>,
    },
    /// Read no more from a computer. Its snapshots stay
    Retire { computer: String },
    /// Read from a retired computer again
    Unretire { computer: String },
}

impl CommandContext {
    pub(super) fn sync_vaults(&self, arguments: SyncArgs) -> Result<()> {
        let SyncArgs { on, off, only, all, mappings, trash_deleted, keep_deleted, vault } =
            arguments;
        let vaults = if vault.place.is_none() && !on {
            self.drydock.sync_vaults()?
        } else {
            self.vaults(&vault)?
        };
        if !only.is_empty() {
            // A folder may be another computer's.
            vaults
                .iter()
                .try_for_each(|it| self.drydock.find_computers(it, &self.job).map(drop))?;
        }
        let mut changes = Vec::new();
        changes
            .extend(mappings.into_iter().map(|Mapping { from, to }| SyncChange::Map { from, to }));
        if all || !only.is_empty() {
            // One that is not here is another computer's.
            let real = |folder: String| {
                let here = std::path::absolute(&folder).ok();
                here.and_then(|it| drydock_core::real_folder(it.to_str()?)).unwrap_or(folder)
            };
            changes.push(SyncChange::Choose {
                only: (!all).then(|| only.into_iter().map(real).collect()),
            });
        }
        for vault in vaults.iter().map(|vault| vault.id.clone()) {
            changes.extend(on.then(|| SyncChange::TurnOn { vault: vault.clone() }));
            changes.extend(off.then_some(SyncChange::TurnOff { vault }));
        }
        for change in changes {
            self.drydock.backups.change_sync(change)?;
        }
        if off {
            self.out.answer(&self.drydock.backups.sync_status()?, || [say!("sync.isOff")]);
            return Ok(());
        }
        let deletes = match (trash_deleted, keep_deleted) {
            (true, _) => ManyDeletes::Trash,
            (_, true) => ManyDeletes::Keep,
            _ => ManyDeletes::Ask,
        };
        let report = self.drydock.sync(&vaults, deletes, &self.job)?;
        let mut answer = json!(report);
        self.add_remarks(&mut answer, &report.skipped, &report.notes);
        self.out.answer(&answer, || describe_report(&report));
        Ok(())
    }

    pub(super) fn computers(&self, command: Option<ComputerCommand>) -> Result<()> {
        let backups = &self.drydock.backups;
        let status = match command {
            None => backups.sync_status(),
            Some(ComputerCommand::Rename { name, computer }) => {
                backups.change_sync(SyncChange::Rename { computer, name })
            }
            Some(ComputerCommand::Retire { computer }) => {
                backups.change_sync(SyncChange::Retire { computer, is_retired: true })
            }
            Some(ComputerCommand::Unretire { computer }) => {
                backups.change_sync(SyncChange::Retire { computer, is_retired: false })
            }
        }?;
        self.out.answer(&status, || {
            let state = if status.vaults.is_empty() { "sync.isOff" } else { "sync.isOn" };
            let mut lines =
                vec![say!("cli.vaultSync.thisComputer", name = status.name), say!(state)];
            let chosen = status.only.iter().flatten();
            lines.extend(chosen.map(|folder| say!("cli.vaultSync.only", path = folder)));
            lines.extend(status.computers.iter().map(describe_computer));
            lines.extend(status.conflicts.iter().map(describe_conflict));
            lines.extend(describe_waiting(&status.waiting));
            lines.extend(status.failures.iter().map(reason));
            lines
        });
        Ok(())
    }
}

fn describe_computer(computer: &SyncComputer) -> String {
    let heard = say!("sync.heard", when = time(computer.heard_at));
    let badges =
        badge(computer.is_retired, "sync.retired") + &badge(computer.is_newer, "sync.newer");
    format!("{}  {}  {heard}{badges}", computer.id, on_screen(&computer.name))
}

fn describe_conflict(conflict: &SyncConflict) -> String {
    let SyncConflict { id, computer, copy_id, copy_computer, turn } = conflict;
    say!(
        "cli.vaultSync.conflict",
        id = id,
        computer = computer,
        copy = copy_id,
        other = copy_computer,
        turn = turn
    )
}

/// A line for each reason.
fn describe_waiting(waiting: &[WaitingSession]) -> Vec<String> {
    let mut reasons = Vec::<(String, usize)>::new();
    for WaitingSession { computer, failure, .. } in waiting {
        let reason =
            say!("cli.vaultSync.reason", computer = computer, reason = reason_and_hint(failure));
        match reasons.iter_mut().find(|(known, _)| *known == reason) {
            Some((_, count)) => *count += 1,
            None => reasons.push((reason, 1)),
        }
    }
    let describe = |(reason, number)| {
        say!("cli.vaultSync.waiting", what = count("count.sessions", number), reason = reason)
    };
    let mut lines: Vec<_> = reasons.into_iter().map(describe).collect();
    for (reason, hint) in
        [("no-place-here", "cli.vaultSync.mapHint"), ("many-deletes", "cli.vaultSync.deletesHint")]
    {
        lines.extend(waiting.iter().any(|it| it.reason == reason).then(|| say!(hint)));
    }
    lines
}

fn describe_report(report: &SyncReport) -> Vec<String> {
    let row = |session: &Affected, is_trashed| {
        let (turns, trashed) =
            (count("count.turns", session.turns), badge(is_trashed, "sync.trashed"));
        format!("{}  {turns:>10}  {}{trashed}", session.id, title(&session.title))
    };
    let mut lines: Vec<_> = report.received.iter().map(|it| row(it, false)).collect();
    lines.extend(report.trashed.iter().map(|it| row(it, true)));
    lines.extend(report.conflicts.iter().map(describe_conflict));
    lines.extend((report.erased_secrets > 0).then(|| count("sync.erased", report.erased_secrets)));
    lines.extend(describe_waiting(&report.waiting));
    lines.extend(report.operations.iter().map(|it| say!("cli.vaultSync.done", operation = it.id)));
    if lines.is_empty() && report.skipped.is_empty() {
        lines.push(say!("sync.nothingNew"));
    }
    let is_queued = report.operations.iter().any(|it| it.state == OperationState::Pending);
    lines.extend(is_queued.then(|| say!("cli.change.registryWaits")));
    lines.extend(report.sent.then(|| say!("cli.vaultSync.sent")));
    lines
}
