//! Messages that the source proves were edited, retried or undone. They are kept beside the chat.

use crate::{Body, Conversation, Entry};

#[derive(Debug, Clone, PartialEq)]
pub struct Branch {
    /// How many live entries come before it.
    pub position: usize,
    pub entries: Vec<Entry>,
}

impl Conversation {
    /// What `add` adds becomes an abandoned branch.
    pub(crate) fn add_abandoned(&mut self, add: impl FnOnce(&mut Self)) {
        let (live, time) = (std::mem::take(&mut self.entries), self.time);
        add(self);
        let entries = std::mem::replace(&mut self.entries, live);
        self.time = time;
        self.keep_abandoned(entries);
    }

    pub(crate) fn keep_abandoned(&mut self, mut entries: Vec<Entry>) {
        entries.retain(|entry| !matches!(entry.body, Body::Model(_)));
        if !entries.is_empty() {
            self.abandoned.push(Branch { position: self.entries.len(), entries });
        }
    }

    /// Abandons the last `count` turns.
    pub(crate) fn undo_turns(&mut self, count: usize) {
        let starts = (0..self.entries.len()).rev().filter(|at| self.starts_turn(*at));
        let Some(mut first) = starts.take(count).last() else { return };
        let prompt = &self.entries[first];
        // What was injected into the prompt goes with it.
        if prompt.digested_as.is_some()
            && first > 0
            && matches!(self.entries[first - 1].body, Body::Context(_))
        {
            first -= 1;
        }
        self.abandon_from(first);
    }

    /// A prompt does, and so does a heartbeat or the like that is answered in the place of one.
    fn starts_turn(&self, at: usize) -> bool {
        let is_prompt = |body: &Body| matches!(body, Body::Prompt(_));
        let entry = &self.entries[at];
        let mut later = self.entries[at + 1..].iter().map(|entry| &entry.body);
        is_prompt(&entry.body)
            || entry.digested_as.as_deref().is_some_and(|former| former.iter().any(is_prompt))
                && matches!(
                    later.find(|body| !matches!(body, Body::Model(_))),
                    Some(Body::Reply(_) | Body::Reasoning(_) | Body::Call { .. })
                )
    }

    /// Abandons the entry `first`, and all after it.
    pub(crate) fn abandon_from(&mut self, first: usize) {
        let undone = self.entries.split_off(first.min(self.entries.len()));
        for later in self.abandoned.iter_mut().rev().take_while(|it| it.position > first) {
            later.position = first;
        }
        self.keep_abandoned(undone);
    }
}
