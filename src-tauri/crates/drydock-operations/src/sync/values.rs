//! What travels beside a session's messages: its title, its marks, its notes and its folder.

use drydock_backup::sync::{PeerSession, SessionRecord, SyncVersion, TrackedValue, hash_of_value};
use drydock_base::api::{Error, Result};
use drydock_base::notes_file::{self, SessionNotes};
use drydock_base::versioned;

use super::SyncContext;

/// The computers that have a session, which is not deleted there.
pub struct Holders<'a> {
    pub own: Option<&'a SessionRecord>,
    pub peers: Vec<(PeerSession<'a>, &'a SessionRecord)>,
}

pub struct NewestValue<'a> {
    pub version: SyncVersion,
    /// Those that have it. Empty if this computer does.
    pub from: Vec<PeerSession<'a>>,
    /// This computer has changed it too.
    pub is_contested: bool,
}

impl<'a> Holders<'a> {
    pub fn of(context: &SyncContext<'a>, id: &str) -> Result<Self> {
        let mut peers = Vec::new();
        for peer in context.peers {
            let record =
                peer.records.sessions.get(id).filter(|it| !it.is_deleted() && !it.is_left_out);
            if let Some(record) = record {
                peers.extend(peer.session(id)?.map(|session| (session, record)));
            }
        }
        let own = context.records.sessions.get(id).filter(|_| context.view.get(id).is_some());
        Ok(Self { own, peers })
    }

    pub fn newest(&self, value: fn(&SessionRecord) -> &TrackedValue) -> NewestValue<'a> {
        let own = self.own.map(|record| &value(record).version);
        let all: Vec<_> = self.peers.iter().map(|(_, it)| &value(it).version).chain(own).collect();
        let version = SyncVersion::newest(&all).unwrap_or_default();
        let mut holders: Vec<_> =
            self.peers.iter().filter(|(_, it)| value(it).version.id == version.id).collect();
        holders.retain(|_| own.is_none_or(|own| own.id != version.id));
        let is_contested = own
            .is_some_and(|own| !holders.iter().any(|(_, it)| value(it).version.comes_after(own)));
        NewestValue {
            from: holders.into_iter().map(|(session, _)| *session).collect(),
            version,
            is_contested,
        }
    }
}

impl SyncContext<'_> {
    /// The notes that session `id` is to have. Those that both sides have changed are joined.
    pub fn notes_from(
        &self,
        id: &str,
        (session, is_contested): (PeerSession, bool),
        folder: &str,
    ) -> Result<Option<SessionNotes>> {
        let path = notes_file::path_of(&self.view.home, id);
        let mut notes = None;
        if let Some(bytes) = session.notes(self.job)? {
            self.check_is_no_erased_secret(id, "notes.json", &bytes)?;
            let newer = |_| Error::NewerComputer { name: session.peer.records.name.clone() };
            notes = Some(versioned::parse::<SessionNotes>(&bytes, &path).map_err(newer)?);
        }
        if let Some(own) = versioned::read::<SessionNotes>(&path)?.filter(|_| is_contested) {
            let joined = notes.get_or_insert_default();
            let known: Vec<_> = joined.gists().cloned().collect();
            for mut note in own.kept {
                // Two wordings of one note are both kept.
                if joined.kept.iter().any(|it| it.gist == note.gist && it.text != note.text) {
                    note.gist = format!("{:016x}", hash_of_value(Some(&note.text)));
                }
                if !joined.gists().any(|gist| *gist == note.gist) {
                    joined.kept.push(note);
                }
            }
            joined.dropped.extend(own.dropped.into_iter().filter(|gist| !known.contains(gist)));
        }
        Ok(notes.map(|it| SessionNotes {
            session: id.to_owned(),
            folder: Some(folder.to_owned()),
            ..it
        }))
    }
}
