//! `info`, `mention`, `settings` and `history`.

use drydock_core::api::*;
use serde_json::json;

use crate::CommandContext;
use crate::health::describe_fault;
use crate::language::{badge, comma_list, count, reason, say, title, variant};
use crate::list::badges;
use crate::output::{on_screen, padded, size, time};
use crate::usage::sign;

impl CommandContext {
    pub fn info(&self, id: &str) -> Result<()> {
        let details = self.drydock.catalogue.details(id)?;
        let (session, tokens) = (&details.session, details.tokens);
        let state = comma_list(badges(session));
        let (turns, bytes) = (count("count.turns", session.turns), size(session.bytes));
        let amount = say!("cli.info.amount", turns = turns, size = bytes, format = session.format);
        let tokens = say!(
            "cli.info.tokens",
            input = tokens.input,
            output = tokens.output,
            cache = tokens.cache_read
        );
        // Prices that cannot be read are no reason to withhold the rest.
        let cost = self.drydock.catalogue.session_cost(&session.id).ok();
        let cost = cost.and_then(|it| Some(format!("{}{:.2}", sign(it.currency), it.cost?)));
        let fields = [
            ("rename.label", Some(title(&session.title))),
            ("details.id", Some(session.id.clone())),
            ("cli.info.state", Some(state).filter(|state| !state.is_empty())),
            ("details.folder", session.cwd.clone()),
            ("cli.info.parent", session.parent.clone()),
            ("details.created", Some(time(session.created_at))),
            ("details.updated", Some(time(session.updated_at))),
            ("cli.info.size", Some(amount)),
            ("details.model", details.model.clone()),
            ("details.goal", details.goal.clone()),
            ("details.tokens", Some(tokens)),
            ("usage.cost", cost),
            ("cli.info.log", Some(details.log_path.clone())),
        ];
        let children = details.children.iter().map(|child| {
            let kind = variant("cli.sessionKind", &child.kind);
            ("cli.info.child", Some(format!("{} ({kind}) {}", child.id, title(&child.title))))
        });
        let findings =
            details.findings.iter().map(|it| ("cli.info.fault", Some(describe_fault(it))));
        let lines = fields
            .into_iter()
            .chain(children)
            .chain(findings)
            .filter_map(|(key, value)| Some(format!("{} {}", padded(&say!(key), 8), value?)));
        self.out.answer(&details, || lines);
        Ok(())
    }

    pub fn mention(&self, id: &str) -> Result<()> {
        let details = self.drydock.catalogue.details(id)?;
        self.out.answer(&json!({"id": details.session.id, "mention": details.mention}), || {
            [details.mention.clone()]
        });
        Ok(())
    }

    pub fn settings(&self, change: Option<(String, String)>) -> Result<()> {
        if let Some((key, value)) = change {
            self.drydock.set_setting(&key, value.parse().unwrap_or(json!(value)))?;
        }
        let all = self.drydock.settings_by_key()?;
        self.out.answer(&all, || all.iter().map(|(key, value)| format!("{key}  {value}")));
        Ok(())
    }

    pub fn history(&self) -> Result<()> {
        let operations = self.drydock.journal.history()?;
        self.out.answer(&json!({"operations": operations}), || {
            operations.iter().map(describe_operation)
        });
        Ok(())
    }
}

pub fn describe_operation(operation: &Operation) -> String {
    let action = match &operation.undoes {
        Some(undone) => say!("cli.history.undo", action = variant("cli.action", undone)),
        None => variant("cli.action", &operation.action),
    };
    let sessions = match &operation.sessions[..] {
        [one] => on_screen(one.title.as_ref().unwrap_or(&one.id)).into_owned(),
        [] => String::new(),
        all => count("count.sessions", all.len()),
    };
    let target = operation.target.as_ref().map(|target| format!(" ({target})")).unwrap_or_default();
    let conflict = operation
        .conflict
        .as_ref()
        .map(|conflict| format!(": {}", reason(conflict)))
        .unwrap_or_default();
    let partly = badge(operation.partly_undone, "history.partlyUndone");
    let erased = badge(operation.no_undo == Some(NoUndo::Erased), "history.noUndo.erased");
    format!(
        "{:>4}  {}  {}  {action}  {sessions}{target}{partly}{erased}{conflict}",
        operation.id,
        time(operation.time),
        padded(&variant("cli.operationState", &operation.state), 9)
    )
}
