//! The commands that write something.

use drydock_core::api::*;
use serde_json::{Value, json};

use crate::CommandContext;
use crate::arguments::Worktrees;
use crate::exporting::describe_files;
use crate::output::{count, size, title, words};
use crate::reading::describe_operation;

impl CommandContext {
    pub fn change(&self, request: Request, apply: bool) -> Result<()> {
        let action = request.action();
        if apply {
            let Outcome { operation, effect } = self.drydock.perform(request, &self.job)?;
            self.report(action, false, operation, &effect);
        } else {
            let Preview { has_work, effect, .. } = self.drydock.preview(request, &self.job)?;
            self.report(action, has_work, None, &effect);
        }
        Ok(())
    }

    /// For a command that acts at once, and may archive sessions.
    pub fn change_minding_worktrees(
        &self,
        request: Request,
        apply: bool,
        worktrees: &Worktrees,
    ) -> Result<()> {
        if apply
            && !worktrees.risk_worktrees
            && let Some(preview) = self.drydock.preview_if_worktree_at_risk(&request, &self.job)
        {
            self.report(request.action(), true, None, &preview.effect);
            self.out.complain(
                "Nothing was changed. To go ahead, add --risk-worktrees. `git worktree lock DIR` keeps a worktree.",
            );
            return Ok(());
        }
        self.change(request, apply)
    }

    /// `is_plan` if it only says what would be done.
    pub fn report(
        &self,
        action: Action,
        is_plan: bool,
        operation: Option<Operation>,
        effect: &Effect,
    ) {
        let mut answer = json!({"action": action, "applied": operation.is_some(), "queued": operation.as_ref().is_some_and(|operation| operation.state == OperationState::Pending), "operation": operation});
        answer.as_object_mut().into_iter().for_each(|answer| {
            answer.extend(json!(effect).as_object().cloned().unwrap_or_default())
        });
        if action == Action::Import {
            answer["imported"] = json!(effect.sessions);
        }
        if matches!(action, Action::RestoreBackup | Action::RestoreVersion) {
            answer["restored"] = json!(effect.sessions);
        }
        self.add_remarks(&mut answer, &effect.skipped, &effect.notes);

        let waits = match effect.waits {
            Waits::Nothing => None,
            Waits::Registry => Some(
                "DSH is running, so workspaces, pins and the archive are queued. Run `drydock link install`, or `drydock sync` once DSH has quit.",
            ),
            Waits::Everything => Some(
                "DSH is running, so the change is queued. Run `drydock link install`, or quit DSH (the desktop app from its tray or Dock) and run `drydock sync`.",
            ),
        };
        if self.out.is_json {
            waits.inspect(|waits| self.out.message(waits));
        }
        let verb = words(&action);
        let verdict = match &operation {
            Some(done) if done.no_undo.is_none() => {
                format!("{}: {verb}. To undo: drydock undo {}", state(done), done.id)
            }
            Some(done) => format!("{}: {verb}.", state(done)),
            None if !is_plan => "Nothing was changed.".to_owned(),
            None if action.erases() => {
                format!("This would erase {} for good. To do so, add --apply.", amount(effect))
            }
            None if matches!(
                action,
                Action::Delete
                    | Action::Move
                    | Action::Repair
                    | Action::Upgrade
                    | Action::Compact
                    | Action::Clean
                    | Action::ForgetSessions
            ) =>
            {
                format!("This is the plan to {verb}. To carry it out, add --apply.")
            }
            None => format!("This is the plan to {verb}. Nothing was changed."),
        };
        let rows = effect.sessions.iter().flat_map(|session| describe(session, action));
        let files = effect.files.iter().flat_map(|IncomingFiles { files, existing, .. }| {
            let kept = format!("    already there, and left alone: {}", count(*existing, "file"));
            describe_files(files).into_iter().chain((*existing > 0).then_some(kept))
        });
        let singles = effect.single_files.iter();
        let singles =
            singles.map(|file| format!("{:>9}  {}", size(file.bytes), file.path.display()));
        let traces = effect.traces.iter().map(|trace| describe_trace(trace, action, effect));
        let lines = rows.chain(files).chain(singles).chain(traces);
        self.out.answer(&answer, || lines.chain([verdict]).chain(waits.map(str::to_owned)));
    }

    /// Says what was skipped and noted. A failed part fails the command.
    pub fn add_remarks(&self, answer: &mut Value, skipped: &[Skipped], notes: &[Notice]) {
        notes.iter().for_each(|note| self.out.message(&note.to_string()));
        let (present, others): (Vec<_>, Vec<_>) =
            skipped.iter().partition(|it| matches!(it.failure.error, Error::AlreadyHere { .. }));
        if !present.is_empty() {
            self.out.message(&format!(
                "Skipped, as already here: {}.",
                count(present.len(), "session")
            ));
        }
        for Skipped { failure, failed, .. } in others {
            if *failed {
                self.out.complain_of(failure)
            } else {
                self.out.message(&format!("Skipped: {}", failure.message))
            }
        }
        if let Some(first) = skipped.iter().find(|skipped| skipped.failed) {
            answer["error"] = json!(first.failure);
        }
    }

    pub fn sync(&self, apply: bool) -> Result<()> {
        let synced = if apply {
            self.drydock.replay_queue(&self.job)?
        } else {
            ReplayResult {
                pending: self.drydock.overview(&self.job)?.pending,
                ..ReplayResult::default()
            }
        };
        let mut answer = json!(synced);
        if let Some(conflict) =
            synced.pending.iter().find_map(|operation| operation.conflict.as_ref())
        {
            self.out.complain(&format!(
                "{} Settle that, or cancel the change with `drydock undo`.",
                conflict.message
            ));
            answer["error"] = json!(conflict);
        }
        let rolled_back = (synced.rolled_back > 0).then(|| {
            format!("Rolled back {}.", count(synced.rolled_back, "interrupted operation"))
        });
        let verdict =
            format!("{} applied, {} pending.", synced.applied.len(), synced.pending.len());
        self.out.answer(&answer, || {
            rolled_back
                .into_iter()
                .chain(synced.applied.iter().chain(&synced.pending).map(describe_operation))
                .chain([verdict])
        });
        Ok(())
    }
}

fn amount(Effect { sessions, single_files, .. }: &Effect) -> String {
    let bytes = sessions.iter().map(|it| it.bytes).chain(single_files.iter().map(|it| it.bytes));
    let counts = [(sessions.len(), "session"), (single_files.len(), "file")].into_iter();
    let counts: Vec<_> = counts.filter(|it| it.0 > 0).map(|(n, noun)| count(n, noun)).collect();
    if counts.is_empty() {
        "that".into()
    } else {
        format!("{} ({})", counts.join(" and "), size(bytes.sum()))
    }
}

/// With the command that erases it.
fn describe_trace(trace: &RemainingCopy, action: Action, effect: &Effect) -> String {
    match trace {
        RemainingCopy::Backup { path, .. } if action == Action::EraseFromBackups => {
            path.display().to_string()
        }
        RemainingCopy::Backup { path, .. } => {
            let ids: Vec<_> = effect.sessions.iter().map(|session| session.id.as_str()).collect();
            format!(
                "Its text stays in the backup {}: drydock trash purge-backups {}",
                path.display(),
                ids.join(" ")
            )
        }
        RemainingCopy::Session { relation, id, title: name, trash_entry } => {
            let command = trash_entry
                .as_ref()
                .map_or(format!("delete --permanent {id}"), |it| format!("trash purge {it}"));
            format!(
                "Its text stays in the {} “{}”: drydock {command}",
                words(relation),
                title(name)
            )
        }
    }
}

fn state(operation: &Operation) -> &'static str {
    if operation.state == OperationState::Pending { "Queued" } else { "Done" }
}

fn describe(session: &Affected, action: Action) -> Vec<String> {
    let subagent = if session.kind == SessionKind::Subagent { " [subagent]" } else { "" };
    let folder = session
        .cwd
        .as_ref()
        .filter(|_| matches!(action, Action::Import | Action::RestoreBackup | Action::Move));
    let mut lines = vec![format!(
        "{}  {}{subagent}{}",
        session.id,
        title(&session.title),
        folder.map(|cwd| format!(" -> {cwd}")).unwrap_or_default()
    )];
    if let Some(after) = session.bytes_after {
        lines.push(format!(
            "  {} -> {}, saving {}; {} kept",
            size(session.bytes),
            size(after),
            size(session.bytes.saturating_sub(after)),
            count(session.turns, "turn")
        ));
    }
    if let Some(source) = session.source_id.as_ref().filter(|_| action != Action::Import) {
        lines.push(format!("  a new session, from {source}"));
    }
    if let Some(repair) = &session.repair {
        if repair.writers > 1 && action == Action::Repair {
            lines.push(format!(
                "  {} copies of DSH each added turns; all are kept here, or apart with --split",
                repair.writers
            ));
        }
        let turns = |turns: &[u32]| turns.iter().map(u32::to_string).collect::<Vec<_>>().join(", ");
        lines.push(format!(
            "  {} can be read; the repaired log has {}",
            count(repair.messages_before, "message"),
            repair.messages_after
        ));
        if !repair.turns_with_loss.is_empty() {
            lines.push(format!(
                "  rows are gone for good in or after turn {}",
                turns(&repair.turns_with_loss)
            ));
        }
        if !repair.turns_unverified.is_empty() {
            lines.push(format!(
                "  text that failed its checksum is kept in turn {}",
                turns(&repair.turns_unverified)
            ));
        }
        lines.extend(crate::health::describe_sent(&repair.sent));
        lines.extend(repair.changes.iter().map(|change| format!("  {change}")));
    }
    lines
}
