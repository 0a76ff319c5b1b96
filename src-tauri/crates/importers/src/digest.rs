//! How a chat is known again. Imported sessions record these digests, so what goes into one must
//! not change.

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::{Body, Branch, Conversation, Entry, Part};

impl Conversation {
    /// For each entry, a digest of all up to and including it. Times, titles and abandoned
    /// branches do not count.
    pub fn digests(&self) -> impl Iterator<Item = Sha256> {
        self.entries.iter().scan(Sha256::new(), |hasher, entry| {
            entry.hash(hasher);
            Some(hasher.clone())
        })
    }

    /// For a chat that has no id. What the digests pass over counts too, or a chat with the same
    /// words and other images, branches or subagents would be taken for this one.
    pub(crate) fn id_from_content(&self) -> String {
        let mut hasher = self.digests().last().unwrap_or_default();
        let folded = self.abandoned.iter().flat_map(|branch| &branch.entries);
        for part in self.entries.iter().chain(folded).flat_map(|entry| entry.body.parts()) {
            if let Part::Image(bytes) | Part::UnsentImage(bytes) = part {
                hasher.update(Sha256::digest(bytes));
            }
        }
        self.abandoned.iter().for_each(|branch| hasher.update(branch.id()));
        self.subagents.iter().for_each(|subagent| hasher.update(subagent.id_from_content()));
        hex::encode(&hasher.finalize()[..12])
    }

    /// Has `record` count towards the id of a chat that has none, however its JSON is laid out.
    pub(crate) fn note_details(&mut self, record: &Value) {
        let mut record = record.clone();
        record.sort_all_objects();
        self.details.update(record.to_string());
    }

    /// Two chats may have the same words, such as a greeting and its answer.
    pub(crate) fn id_with_details(&self, content: &str) -> String {
        let times: Vec<_> = self.entries.iter().map(|entry| entry.time).collect();
        let all = json!([content, self.title, self.started_at, times]);
        hex::encode(&self.details.clone().chain_update(all.to_string()).finalize()[..12])
    }

    /// Takes out the entries from `start` on, and has `add` put better ones in their place.
    /// Digests go on counting those that were taken out, so that a chat that was imported before
    /// Drydock knew better is still known.
    pub(crate) fn correct(&mut self, start: usize, add: impl FnOnce(&mut Self, &[Body])) {
        let former: Box<[_]> = self.entries.drain(start..).map(|entry| entry.body).collect();
        add(self, &former);
        let added = &mut self.entries[start..];
        if added.iter().map(|entry| &entry.body).eq(&former) {
            return;
        }
        added.iter_mut().for_each(|entry| entry.digested_as = Some(Box::default()));
        if let Some(last) = added.last_mut() {
            last.digested_as = Some(former);
        }
    }
}

impl Branch {
    /// Equal for branches that say the same.
    pub fn id(&self) -> String {
        let mut hasher = Sha256::new();
        for entry in &self.entries {
            entry.hash(&mut hasher);
            // The digests pass over these, and a branch may have nothing else.
            match &entry.body {
                Body::Reasoning(text) => hasher.update(text),
                context @ Body::Context(_) => context.texts().for_each(|text| hasher.update(text)),
                _ => {}
            }
        }
        hex::encode(&hasher.finalize()[..8])
    }
}

impl Entry {
    /// Like [`Conversation::correct`], for one entry that keeps its place.
    pub(crate) fn correct(&mut self, body: Body) {
        let former = std::mem::replace(&mut self.body, body);
        self.digested_as.get_or_insert_with(|| [former].into());
    }

    fn hash(&self, hasher: &mut Sha256) {
        let bodies = self.digested_as.as_deref().unwrap_or(std::slice::from_ref(&self.body));
        bodies.iter().for_each(|body| body.hash(hasher));
    }
}

impl Body {
    fn hash(&self, hasher: &mut Sha256) {
        let (tag, texts): (_, &[&String]) = match self {
            Self::Model(_) | Self::Context(_) | Self::Reasoning(_) => return,
            Self::Prompt(_) => (b'p', &[]),
            Self::Reply(text) => (b'a', &[text]),
            Self::Call { name, arguments, .. } => (b'c', &[name, arguments]),
            Self::Result { .. } => (b'r', &[]),
            Self::Summary { text, .. } => (b's', &[text]),
        };
        hasher.update([tag]);
        for text in texts.iter().map(|text| text.as_str()).chain(self.texts()) {
            hasher.update((text.len() as u64).to_le_bytes());
            hasher.update(text);
        }
    }
}
