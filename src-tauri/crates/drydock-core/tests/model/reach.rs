//! Finds every message that a user can get at: in the home, the trash or a version.

use std::collections::{BTreeSet, HashMap};

use drydock_core::Drydock;
use drydock_core::api::{Body, Entry, Error, Job};

use crate::world::World;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Message {
    pub session: String,
    text: String,
}

#[derive(Default)]
pub struct Reader {
    ids: BTreeSet<String>,
    /// By a name that changes whenever the conversation does.
    texts: HashMap<String, Vec<String>>,
}

impl Reader {
    /// With the drive plugged in for the moment.
    pub fn everything(&mut self, world: &mut World) -> BTreeSet<Message> {
        let was_plugged_in = world.set_drive(true);
        let (drydock, job, mut found) = (&world.drydock, Job::default(), BTreeSet::new());
        let mut note = |session: &String, texts: &Vec<String>| {
            found.extend(
                texts.iter().map(|text| Message { session: session.clone(), text: text.clone() }),
            );
        };
        for session in world.overview().sessions {
            let name = format!("{} {}", session.id, session.revision);
            note(&session.id, self.texts.entry(name).or_insert_with(|| read(drydock, &session.id)));
            self.ids.insert(session.id);
        }
        for entry in drydock.trash().unwrap() {
            for id in &entry.session_ids {
                note(id, &read(drydock, &format!("trash:{}:{id}", entry.id)));
            }
        }
        for id in &self.ids {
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
                note(id, texts);
            }
        }
        world.set_drive(was_plugged_in);
        found
    }
}

/// Its prompts and replies.
fn read(drydock: &Drydock, address: &str) -> Vec<String> {
    let mut texts = Vec::new();
    let note = |entry: Entry| {
        if let Body::User { text, .. } | Body::Assistant { text, .. } = entry.body {
            texts.push(text);
        }
        true
    };
    drydock.transcript(address, note).unwrap();
    texts.retain(|text| !text.is_empty());
    texts
}
