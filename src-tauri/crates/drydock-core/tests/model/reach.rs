//! Finds every message that a user can get at: in the home, the trash or a version.

use std::collections::{BTreeSet, HashMap};

use drydock_core::Drydock;
use drydock_core::api::{EntryBody, Error, Job, TranscriptEntry};

use crate::world::World;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Message {
    pub session: String,
    text: String,
}

#[derive(Default)]
pub struct Reader {
    /// By a name that changes whenever the conversation does.
    texts: HashMap<String, Vec<String>>,
}

impl Reader {
    /// All in the home and the trash, and among the versions what else it takes to cover `wanted`.
    /// The drive is plugged in for the moment.
    pub fn find(&mut self, world: &World, wanted: &BTreeSet<Message>) -> BTreeSet<Message> {
        let was_plugged_in = world.set_drive(true);
        let (drydock, job, mut found) = (&world.drydock, Job::default(), BTreeSet::new());
        for session in world.sessions() {
            let name = format!("{} {}", session.id, session.revision);
            add(
                &mut found,
                &session.id,
                self.texts.entry(name).or_insert_with(|| read(drydock, &session.id)),
            );
        }
        for entry in drydock.journal.trash().unwrap() {
            for id in &entry.session_ids {
                add(&mut found, id, &read(drydock, &format!("trash:{}:{id}", entry.id)));
            }
        }
        let ids: BTreeSet<_> = wanted.difference(&found).map(|it| it.session.clone()).collect();
        for id in &ids {
            let versions = match drydock.versions(id, &job) {
                Ok(found) if found.id == *id => found.versions,
                Ok(_) | Err(Error::NoSession { .. }) => continue,
                Err(error) => panic!("{id}: {error}"),
            };
            for version in versions {
                let texts = self.texts.entry(version.id.clone()).or_insert_with(|| {
                    let opened = drydock.open_version(id, &version.id, &job).unwrap();
                    read(&opened.drydock, &opened.id)
                });
                add(&mut found, id, texts);
            }
        }
        world.set_drive(was_plugged_in);
        found
    }
}

/// Its prompts and replies.
fn read(drydock: &Drydock, address: &str) -> Vec<String> {
    let mut texts = Vec::new();
    let note = |entry: TranscriptEntry| {
        if let EntryBody::User { text, .. } | EntryBody::Assistant { text, .. } = entry.body {
            texts.push(text);
        }
        true
    };
    drydock.catalogue.transcript(address, note).unwrap();
    texts.retain(|text| !text.is_empty());
    texts
}

fn add(found: &mut BTreeSet<Message>, session: &str, texts: &[String]) {
    found.extend(
        texts.iter().map(|text| Message { session: session.to_owned(), text: text.clone() }),
    );
}
