//! The commands that write something.

use drydock_core::api::*;
use serde_json::{Value, json};

use crate::CommandContext;
use crate::arguments::Worktrees;
use crate::exporting::describe_files;
use crate::health::describe_sent;
use crate::language::{
    badge, comma_list, count, join_sentences, messages, reason, say, title, variant,
};
use crate::output::size;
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
            self.out.complain(&say!("cli.change.worktreeAtRisk"));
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
        if action == Action::Branch && !is_plan {
            answer["sessionId"] = json!(effect.sessions.first().map(|branch| &branch.id));
        }
        if matches!(action, Action::RestoreBackup | Action::RestoreVersion) {
            answer["restored"] = json!(effect.sessions);
        }
        self.add_remarks(&mut answer, &effect.skipped, &effect.notes);

        let waits = match effect.waits {
            Waits::Nothing => None,
            Waits::Registry => Some(say!("cli.change.registryWaits")),
            Waits::Everything => Some(say!("cli.change.everythingWaits")),
        };
        if self.out.is_json {
            waits.inspect(|waits| self.out.message(waits));
            self.out.json(&answer);
            return;
        }
        let verdict = match &operation {
            Some(done) => describe_done(done, action, effect),
            None if is_plan => describe_plan(action, effect),
            None => say!("cli.change.nothing"),
        };
        let rows = effect.sessions.iter().flat_map(|session| describe(session, action));
        let files = effect.files.iter().flat_map(|IncomingFiles { files, existing, .. }| {
            let kept = format!(
                "    {}",
                say!("cli.files.existing", what = count("files.count", existing))
            );
            describe_files(files).into_iter().chain((*existing > 0).then_some(kept))
        });
        let singles = effect.single_files.iter();
        let singles =
            singles.map(|file| format!("{:>9}  {}", size(file.bytes), file.path.display()));
        let traces = effect.traces.iter().map(|trace| describe_trace(trace, action, effect));
        let lines = rows.chain(files).chain(singles).chain(traces);
        self.out.answer(&answer, || lines.chain([verdict]).chain(waits));
    }

    /// Says what was skipped and noted. A failed part fails the command.
    pub fn add_remarks(&self, answer: &mut Value, skipped: &[Skipped], notes: &[Notice]) {
        notes.iter().for_each(|note| self.out.message(&messages().notice(note)));
        let (present, others): (Vec<_>, Vec<_>) =
            skipped.iter().partition(|it| matches!(it.failure.error, Error::AlreadyHere { .. }));
        if !present.is_empty() {
            let what = count("count.sessions", present.len());
            self.out.message(&say!("cli.change.alreadyHere", what = what));
        }
        for Skipped { failure, failed, .. } in others {
            if *failed {
                self.out.complain_of(failure)
            } else {
                self.out.message(&say!("cli.skipped", reason = reason(failure)))
            }
        }
        if let Some(first) = skipped.iter().find(|skipped| skipped.failed) {
            answer["error"] = json!(first.failure);
        }
    }

    pub fn sync(&self, apply: bool) -> Result<()> {
        let synced = if apply {
            let mut replayed = self.drydock.replay_queue(&self.job)?;
            let arrived = self.drydock.sync_what_waited_for_dsh(&self.job)?;
            self.add_remarks(&mut json!({}), &arrived.skipped, &arrived.notes);
            if arrived.erased_secrets > 0 {
                self.out.message(&count("sync.erased", arrived.erased_secrets));
            }
            replayed.applied.extend(arrived.operations);
            replayed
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
            self.out.complain(&join_sentences(&reason(conflict), &say!("cli.sync.conflict")));
            answer["error"] = json!(conflict);
        }
        let rolled_back =
            (synced.rolled_back > 0).then(|| count("cli.sync.rolledBack", synced.rolled_back));
        let verdict = say!(
            "cli.sync.verdict",
            applied = synced.applied.len(),
            pending = synced.pending.len()
        );
        self.out.answer(&answer, || {
            rolled_back
                .into_iter()
                .chain(synced.applied.iter().chain(&synced.pending).map(describe_operation))
                .chain([verdict])
        });
        Ok(())
    }
}

fn describe_done(done: &Operation, action: Action, effect: &Effect) -> String {
    if action == Action::EraseSecrets && done.conflict.is_some() {
        return say!("done.eraseSecretsInPart");
    }
    let key = if done.state == OperationState::Pending {
        "cli.change.queued"
    } else if effect.skipped.iter().any(|skipped| skipped.failed) {
        "cli.change.doneInPart"
    } else {
        "cli.change.done"
    };
    let verdict = say!(key, action = variant("cli.action", &action));
    if done.no_undo.is_some() {
        return verdict;
    }
    join_sentences(&verdict, &say!("cli.change.toUndo", operation = done.id))
}

fn describe_plan(action: Action, effect: &Effect) -> String {
    if action == Action::EraseSecrets {
        return say!("cli.secrets.wouldErase");
    }
    if action.erases() {
        return say!("cli.change.wouldErase", what = amount(effect));
    }
    let key = match action {
        Action::Delete
        | Action::Move
        | Action::Repair
        | Action::Upgrade
        | Action::Compact
        | Action::Rewind
        | Action::Clean
        | Action::ForgetSessions => "cli.change.plan",
        _ => "cli.change.dryRun",
    };
    say!(key, action = variant("cli.action", &action))
}

fn amount(Effect { sessions, single_files, .. }: &Effect) -> String {
    let bytes = sessions.iter().map(|it| it.bytes).chain(single_files.iter().map(|it| it.bytes));
    let counts = [("count.sessions", sessions.len()), ("files.count", single_files.len())];
    let counts = counts.into_iter().filter(|(_, number)| *number > 0);
    let counts: Vec<_> = counts.map(|(key, number)| count(key, number)).collect();
    let what = match &counts[..] {
        [] => return say!("cli.change.that"),
        [one] => one.clone(),
        [first, second, ..] => say!("cli.both", first = first, second = second),
    };
    say!("cli.change.amount", what = what, size = size(bytes.sum()))
}

/// With the command that erases it.
fn describe_trace(trace: &RemainingCopy, action: Action, effect: &Effect) -> String {
    let is_erased = matches!(action, Action::EraseFromBackups | Action::EraseSecrets);
    let ids = || Vec::from_iter(effect.sessions.iter().map(|session| &*session.id)).join(" ");
    match trace {
        RemainingCopy::Backup { path, .. } if is_erased => path.display().to_string(),
        RemainingCopy::Backup { path, .. } => {
            say!("cli.traces.backup", path = path.to_string_lossy(), ids = ids())
        }
        RemainingCopy::Vault { place } if is_erased => place.clone(),
        RemainingCopy::Vault { place } => say!("cli.traces.vault", place = place, ids = ids()),
        RemainingCopy::Session { relation, id, title: name, trash_entry } => {
            let command = trash_entry
                .as_ref()
                .map_or(format!("delete --permanent {id}"), |it| format!("trash purge {it}"));
            let relation = variant("cli.relation", relation);
            say!("cli.traces.session", relation = relation, title = title(name), command = command)
        }
    }
}

fn describe(session: &Affected, action: Action) -> Vec<String> {
    let subagent = badge(session.kind == SessionKind::Subagent, "badge.subagent");
    let folder = session
        .cwd
        .as_ref()
        .filter(|_| matches!(action, Action::Import | Action::RestoreBackup | Action::Move));
    let folder = folder.map(|cwd| format!(" -> {cwd}")).unwrap_or_default();
    let heading = format!("{}  {}{subagent}{folder}", session.id, title(&session.title));
    let mut details = Vec::new();
    if let Some(after) = session.bytes_after {
        details.push(say!(
            "cli.change.compacted",
            before = size(session.bytes),
            after = size(after),
            saved = size(session.bytes.saturating_sub(after)),
            turns = count("count.turns", session.turns)
        ));
    }
    if let Some(source) = session.source_id.as_ref().filter(|_| action != Action::Import) {
        details.push(say!("cli.change.newSession", source = source));
    }
    details.extend(session.context.iter().flat_map(crate::context::describe_change));
    if let Some(repair) = &session.repair {
        details.extend(describe_repair(repair, action));
    }
    [heading].into_iter().chain(details.iter().map(|line| format!("  {line}"))).collect()
}

fn describe_repair(repair: &RepairSummary, action: Action) -> Vec<String> {
    let mut lines = Vec::new();
    if repair.writers > 1 && action == Action::Repair {
        lines.push(count("cli.repair.writers", repair.writers));
    }
    let before = count("import.messages", repair.messages_before);
    lines.push(say!("cli.repair.messages", before = before, after = repair.messages_after));
    for (key, turns) in [
        ("cli.repair.loss", &repair.turns_with_loss),
        ("cli.repair.unverified", &repair.turns_unverified),
    ] {
        if !turns.is_empty() {
            lines.push(say!(key, turns = comma_list(turns.iter().map(u32::to_string))));
        }
    }
    lines.extend(describe_sent(&repair.sent));
    lines.extend(repair.changes.iter().cloned());
    lines
}
