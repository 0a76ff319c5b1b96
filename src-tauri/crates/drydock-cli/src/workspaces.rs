//! `workspace` and its subcommands.

use std::collections::HashMap;
use std::path::PathBuf;

use clap::Subcommand;
use drydock_core::api::{ArchivedWorkspace, ListQuery, ListRange, Request, Result, Workspace};
use serde_json::json;

use crate::CommandContext;
use crate::arguments::{AtOnce, OnRequest, Worktrees};
use crate::language::{badge, count};

#[derive(Subcommand)]
pub enum WorkspaceCommand {
    /// List the workspaces in DSH's order, and then those that are archived
    List,
    /// Put a workspace away: archive its sessions, and take it out of DSH's sidebar
    Archive {
        #[command(flatten)]
        workspace: WorkspaceArg,
        #[command(flatten)]
        worktrees: Worktrees,
    },
    /// Bring back a workspace that was archived, as it was
    Restore(WorkspaceArg),
    /// Drop a workspace from those that are archived. Its sessions stay archived
    Forget(WorkspaceArg),
    /// Give a workspace a title
    Rename {
        #[command(flatten)]
        workspace: WorkspaceArg,
        title: String,
    },
    /// Follow a project that has moved: its sessions go to the new folder, with their ids
    Relocate {
        old: PathBuf,
        new: PathBuf,
        #[command(flatten)]
        when: OnRequest,
    },
    /// Put each ungrouped session in the workspace of its folder
    Regroup(AtOnce),
}

#[derive(clap::Args)]
pub struct WorkspaceArg {
    /// The workspace's folder
    #[arg(value_name = "DIR")]
    path: PathBuf,
    #[command(flatten)]
    when: AtOnce,
}

impl CommandContext {
    pub fn workspace(&self, command: WorkspaceCommand) -> Result<()> {
        let (request, apply) = match command {
            WorkspaceCommand::List => return self.list_workspaces(),
            WorkspaceCommand::Archive { workspace: WorkspaceArg { path, when }, worktrees } => {
                let request = Request::PutAwayWorkspace { path };
                return self.change_minding_worktrees(request, !when.dry_run, &worktrees);
            }
            WorkspaceCommand::Restore(it) => {
                (Request::RestoreWorkspace { path: it.path }, !it.when.dry_run)
            }
            WorkspaceCommand::Forget(it) => {
                (Request::ForgetWorkspace { path: it.path }, !it.when.dry_run)
            }
            WorkspaceCommand::Rename { workspace: WorkspaceArg { path, when }, title } => {
                (Request::RenameWorkspace { path, title }, !when.dry_run)
            }
            WorkspaceCommand::Relocate { old, new, when } => {
                (Request::RelocateWorkspace { from: old, to: new }, when.apply)
            }
            WorkspaceCommand::Regroup(when) => (Request::Regroup, !when.dry_run),
        };
        self.change(request, apply)
    }

    fn list_workspaces(&self) -> Result<()> {
        let overview = self.drydock.overview(&self.job)?;
        let put_away = self.drydock.put_away_workspaces()?;
        let mut ids = HashMap::new();
        for Workspace { path, .. } in &overview.workspaces {
            let query = ListQuery { workspace: Some(path.clone()), ..ListQuery::default() };
            ids.insert(path, self.drydock.catalogue.list_ids(&query, ListRange::ALL, &self.job)?);
        }
        let members = |workspace: &Workspace| &ids[&workspace.path];
        let describe = |each: &Workspace| json!({"path": each.path, "title": each.title, "missing": each.missing, "sessionIds": members(each)});
        let row = |sessions: usize, title: &str, path: &str, missing: bool| {
            let missing = badge(missing, "workspaces.missing");
            format!("{:>13}  {title}  {path}{missing}", count("count.sessions", sessions))
        };
        let present = |it: &Workspace| row(members(it).len(), &it.title, &it.path, it.missing);
        let away = |it: &ArchivedWorkspace| {
            row(it.sessions as usize, &it.title, &it.path, it.missing)
                + &badge(true, "workspaces.away")
        };
        let workspaces: Vec<_> = overview.workspaces.iter().map(describe).collect();
        self.out.answer(&json!({"workspaces": workspaces, "putAway": put_away}), || {
            overview.workspaces.iter().map(present).chain(put_away.iter().map(away))
        });
        Ok(())
    }
}
