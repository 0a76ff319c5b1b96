//! The few changes that the link asks of Drydock, with their outcome in words for DSH's page.

use drydock_base::Messages;
use drydock_base::api::*;
use serde_json::json;

use crate::Drydock;

impl Drydock {
    /// A failure is part of the report, since the page cannot word one.
    pub fn change_for_link(
        &self,
        change: LinkChange,
        language: Language,
        job: &Job,
    ) -> LinkChangeReport {
        let messages = Messages::of(language);
        let refusal = |text| LinkChangeReport { done: false, text, operation: None };
        let explain = |error: &Error, title: Option<&str>| {
            let mut cause = messages.error(error);
            // The page shows no ids.
            if let (Some(id), Some(title)) = (json!(error)["id"].as_str(), title) {
                cause =
                    cause.replace(id, &messages.format("common.quoted", &json!({"text": title})));
            }
            let space = if language == Language::Zh { "" } else { " " };
            refusal(format!("{cause}{space}{}", messages.hint(error)))
        };
        let (request, success) = match change {
            LinkChange::Trash { id } => {
                (Request::Delete { ids: vec![id], files: Vec::new() }, "dshPage.trashed")
            }
            LinkChange::Archive { id } => (Request::Archive { ids: vec![id] }, "dshPage.archived"),
            LinkChange::Undo { operation } => {
                (Request::Undo { operation: Some(operation) }, "outcome.undone")
            }
        };
        if self.preview_if_worktree_at_risk(&request, job).is_some() {
            return refusal(messages.text("dshPage.worktreeAtRisk"));
        }
        let Outcome { operation, effect } = match self.perform(request, job) {
            Ok(outcome) => outcome,
            Err(error) => return explain(&error, None),
        };
        if let Some(skipped) = effect.skipped.iter().find(|skipped| skipped.failed) {
            return explain(&skipped.failure.error, skipped.title.as_deref());
        }
        let Some(operation) = operation else { return refusal(messages.text("outcome.nothing")) };
        let has_task = effect.notes.iter().any(|it| matches!(it, Notice::ScheduledTask { .. }));
        let key = if effect.waits == Waits::Everything {
            "dshPage.queued"
        } else if has_task && operation.action == Action::Delete {
            "dshPage.trashedWithTask"
        } else {
            success
        };
        LinkChangeReport { done: true, text: messages.text(key), operation: Some(operation.id) }
    }
}
