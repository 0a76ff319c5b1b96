//! Accounts for every record of a source: it is carried over, or left out for a named reason.
//!
//! A record is a line of a log, a row of a database, or a message of a document. Each passes
//! through [`Conversation::record`], so one that a source overlooks is counted all the same.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::Conversation;

/// Why something of the source is not in the conversation.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum LossReason {
    /// The source has only its name, or it cannot be used.
    Attachment,
    EncryptedReasoning,
    /// The pages that a search found. Those that a reply cites are links in it.
    SearchResults,
    UnknownRecord,
    UnreadableRecord,
    /// It says again what another record says.
    Repeat,
    /// What the tool told its own model. DSH has instructions of its own.
    Instructions,
    /// A status line, an error or a command of the tool's own.
    Notice,
    /// Settings, usage and the like.
    Bookkeeping,
    NoText,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Account {
    pub carried: u32,
    pub left_out: BTreeMap<LossReason, u32>,
    /// Whether a record that was not understood may have held something that was said.
    pub(crate) has_unread_text: bool,
}

/// What became of one record.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum RecordOutcome {
    #[default]
    Open,
    LeftOut(LossReason),
    Carried,
    /// It is counted later, or the records inside it are.
    Deferred,
}

impl Account {
    pub fn add(&mut self, other: &Self) {
        self.carried += other.carried;
        for (reason, count) in &other.left_out {
            *self.left_out.entry(*reason).or_default() += count;
        }
    }

    /// For a chat that is passed over, since another says all that it does.
    pub fn add_as_repeat(&mut self, other: &Self) {
        let records = other.carried + other.left_out.values().sum::<u32>();
        *self.left_out.entry(LossReason::Repeat).or_default() += records;
    }

    /// A record that was counted as left out for `reason` turns out to be carried over.
    pub(crate) fn recount_as_carried(&mut self, reason: LossReason) {
        if let Some(count) = self.left_out.remove(&reason) {
            if count > 1 {
                self.left_out.insert(reason, count - 1);
            }
            self.carried += 1;
        }
    }

    /// A record that was counted as carried over turns out to be left out.
    pub(crate) fn recount(&mut self, reason: LossReason) {
        self.carried = self.carried.saturating_sub(1);
        *self.left_out.entry(reason).or_default() += 1;
    }
}

impl Conversation {
    /// Has `read` take in `record`, and counts what became of it. If `read` adds nothing and names
    /// no reason, a record with prose is reported as unknown.
    pub(crate) fn record(&mut self, record: &Value, read: impl FnOnce(&mut Self)) {
        self.outcome = RecordOutcome::Open;
        read(self);
        if self.outcome == RecordOutcome::Open && has_prose(record) {
            self.lose(LossReason::UnknownRecord, 1);
        }
        let reason = match std::mem::replace(&mut self.outcome, RecordOutcome::Deferred) {
            RecordOutcome::Deferred => return,
            RecordOutcome::Carried => return self.account.carried += 1,
            RecordOutcome::Open => LossReason::NoText,
            RecordOutcome::LeftOut(reason) => reason,
        };
        self.account.has_unread_text |= reason == LossReason::UnreadableRecord
            || reason == LossReason::UnknownRecord && has_prose(record);
        *self.account.left_out.entry(reason).or_default() += 1;
    }

    /// Counts a record that is not JSON.
    pub(crate) fn unreadable_record(&mut self) {
        self.record(&Value::Null, |chat| chat.lose(LossReason::UnreadableRecord, 1));
    }

    /// Something of the record in hand is in the conversation. Adding an entry says so too.
    pub(crate) fn carry(&mut self) {
        self.outcome = RecordOutcome::Carried;
    }

    /// The record in hand is kept aside, and passes through [`Self::record`] again later.
    pub(crate) fn defer(&mut self) {
        self.outcome = RecordOutcome::Deferred;
    }

    /// Names the reason, should nothing of the record in hand be carried over.
    pub(crate) fn leave_out(&mut self, reason: LossReason) {
        if self.outcome == RecordOutcome::Open {
            self.outcome = RecordOutcome::LeftOut(reason);
        }
    }

    /// Like [`Self::leave_out`], for what the user may miss even if the rest of its record arrives.
    pub(crate) fn lose(&mut self, loss: LossReason, count: usize) {
        if count > 0 {
            *self.losses.entry(loss).or_default() += count as u32;
            self.leave_out(loss);
        }
    }

    /// Leaves out a record of the type `kind`, for the reason that `known` gives for that type.
    pub(crate) fn leave_out_kind(&mut self, kind: &str, known: &[(LossReason, &[&str])]) {
        match known.iter().find(|(_, kinds)| kinds.contains(&kind)) {
            Some((reason, _)) => self.leave_out(*reason),
            None => self.lose(LossReason::UnknownRecord, 1),
        }
    }
}

/// Whether a string in it has several words, or is in a script that needs no spaces.
fn has_prose(value: &Value) -> bool {
    match value {
        Value::String(text) => !text.is_ascii() || text.split_whitespace().nth(1).is_some(),
        Value::Array(items) => items.iter().any(has_prose),
        Value::Object(fields) => fields.values().any(has_prose),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_record_that_a_source_overlooks_is_reported_if_it_has_prose() {
        let mut chat = Conversation::default();
        chat.record(&json!({"messages": "is counted by its members"}), |chat| {
            chat.record(&json!("Ahoy"), |chat| chat.reply("Ahoy"));
            chat.record(&json!("Ahoy"), |chat| chat.leave_out(LossReason::Repeat));
            chat.record(&json!({"id": "a", "text": " "}), |chat| chat.reply(" "));
            chat.record(&json!({"body": {"text": "两点涨潮"}}), |chat| chat.reply(""));
        });
        assert_eq!(chat.account.carried, 1);
        let left_out =
            [(LossReason::UnknownRecord, 1), (LossReason::Repeat, 1), (LossReason::NoText, 1)];
        assert_eq!(chat.account.left_out, left_out.into());
        assert_eq!(chat.losses, [(LossReason::UnknownRecord, 1)].into());
    }
}
