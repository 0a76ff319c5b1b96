//! Replays the inbox, and restores from it the prompts whose own rows are lost.
//!
//! A prompt is stored twice: when it is queued, and when a turn takes it. One that was queued and
//! never taken is restored only if rows are missing where it would have been. One that the user
//! withdrew never is.

use std::collections::HashSet;
use std::io::Write;

use serde_json::{Value, json};

use super::{Mended, Mender};
use crate::json::Json;
use crate::rules::Splice;
use crate::{Event, Kind, text_of};

#[derive(Default)]
pub(super) struct ReplayedInbox {
    queues: [Vec<QueuedMessage>; 2],
    /// Taken by the open turn, and nowhere in the log as a message.
    taken: Vec<Value>,
}

struct QueuedMessage {
    message: Value,
    /// It is nowhere in the log as a message, and rows were lost while it waited.
    maybe_lost: bool,
}

impl ReplayedInbox {
    pub fn end_turn(&mut self) {
        self.taken.clear();
    }

    fn find(&self, test: impl Fn(&QueuedMessage) -> bool) -> Option<(usize, usize)> {
        let in_queue = |(queue, waiting): (usize, &Vec<QueuedMessage>)| {
            Some((queue, waiting.iter().position(&test)?))
        };
        self.queues.iter().enumerate().find_map(in_queue)
    }
}

impl<W: Write> Mender<'_, W> {
    /// Called where rows are missing.
    pub(super) fn suspect_inbox(&mut self) -> Mended {
        for waiting in self.inbox.queues.iter_mut().flatten() {
            waiting.maybe_lost =
                !self.survey.delivered.contains(&waiting.message["id"].fingerprint());
        }
        std::mem::take(&mut self.inbox.taken)
            .into_iter()
            .try_for_each(|message| self.restore(message))
    }

    pub(super) fn mend_splice(&mut self, mut event: Event) -> Mended {
        let Some(splice) = Splice::parse(&event.data) else { return self.keep(event).map(drop) };
        // DSH queues at the end, so messages that it no longer counts were taken in lost rows.
        while splice.removed.is_empty()
            && self.inbox.queues[splice.queue].len() > splice.removed.start
            && self.inbox.queues[splice.queue][0].maybe_lost
        {
            let message = self.withdraw(splice.queue, 0)?;
            self.restore(message)?;
        }
        let cut = splice.within(self.inbox.queues[splice.queue].len());
        let removed: Vec<_> = self.inbox.queues[splice.queue].drain(cut.clone()).collect();
        let mut inserted = Vec::new();
        let (id_of, mut seen) = (|message: &Value| message["id"].fingerprint(), HashSet::new());
        let freed: HashSet<_> = removed.iter().map(|waiting| id_of(&waiting.message)).collect();
        for message in event.messages() {
            let still_waits =
                self.builder.state.inbox.holds(&message["id"]) && !freed.contains(&id_of(message));
            if !still_waits && seen.insert(id_of(message)) {
                let waiting = QueuedMessage { message: message.clone(), maybe_lost: false };
                self.inbox.queues[splice.queue].insert(cut.start + inserted.len(), waiting);
                inserted.push(message.clone());
            }
        }
        if cut != splice.removed || inserted.len() != event.messages().len() {
            self.note("fitted an inbox change to what was waiting".to_owned());
            event.data.edit(|data| {
                data.set("start", cut.start);
                data.set("removedCount", cut.len());
                data.set("inserted", inserted);
            });
        }
        let was_withdrawn = event.data["outcome"] == "canceled";
        self.keep(event)?;
        for QueuedMessage { message, maybe_lost } in removed.into_iter().filter(|_| !was_withdrawn)
        {
            if maybe_lost {
                self.restore(message)?;
            } else if !self.survey.delivered.contains(&message["id"].fingerprint()) {
                self.inbox.taken.push(message);
            }
        }
        Ok(())
    }

    /// Takes message `id` out of the inbox if the row that did so is lost. It would be sent twice.
    pub(super) fn deliver(&mut self, id: &Value) -> Mended {
        if !self.builder.state.inbox.holds(id) {
            return Ok(());
        }
        match self.inbox.find(|waiting| waiting.message["id"] == *id) {
            Some((queue, at)) => self.withdraw(queue, at).map(drop),
            None => Ok(()),
        }
    }

    /// Called before a reply: a turn that has no prompt took the first that may be lost.
    pub(super) fn restore_prompt(&mut self) -> Mended {
        if !self.frame.prompted
            && !self.frame.replied
            && let Some((queue, at)) = self.inbox.find(|waiting| waiting.maybe_lost)
        {
            let message = self.withdraw(queue, at)?;
            self.restore(message)?;
        }
        Ok(())
    }

    /// They were meant for the session that was forked. Their text stays in the log.
    pub(super) fn cancel_inherited_prompts(&mut self) -> Mended {
        for (queue, at) in self.builder.state.inbox.inherited_prompts().into_iter().rev() {
            let mut data = removal(queue, at);
            data.set("outcome", "canceled");
            let event = Event::new(Kind::InboxSpliced, self.builder.time(), data);
            self.add("the withdrawal of a prompt that the fork inherited", event)?;
            let waiting = self.inbox.queues[queue].get(at);
            let text = waiting.map(|waiting| text_of(waiting.message["content"].items()));
            self.report.dropped_prompts.push(text.unwrap_or_default());
        }
        self.report.dropped_prompts.reverse();
        Ok(())
    }

    fn withdraw(&mut self, queue: usize, at: usize) -> Mended<Value> {
        let event = Event::new(Kind::InboxSpliced, self.time, removal(queue, at));
        self.add("the removal of a prompt from the inbox", event)?;
        Ok(self.inbox.queues[queue].remove(at).message)
    }

    fn restore(&mut self, message: Value) -> Mended {
        // A request to retry has no words, and never becomes a message.
        if message["source"]["kind"] == "retry" {
            return Ok(());
        }
        let prompt = Event::new(Kind::UserMessage, self.builder.time(), message);
        if prompt.is_human() {
            self.make_room_for_prompt()?;
            self.report.messages_after += 1;
        }
        self.add_head()?;
        self.add("a prompt from its copy in the inbox", prompt).map(drop)
    }
}

fn removal(queue: usize, at: usize) -> Value {
    json!({"target": Splice::QUEUES[queue], "start": at, "removedCount": 1, "inserted": []})
}
