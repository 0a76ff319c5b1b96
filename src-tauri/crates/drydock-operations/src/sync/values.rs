//! What travels beside a session's messages: its title, its marks, its notes and its folder.

use drydock_backup::sync::{PeerSession, SessionRecord, SyncVersion, TrackedValue, hash_of_value};
use drydock_base::api::{Error, Result};
use drydock_base::notes_file::{self, SessionNotes};
use drydock_base::versioned;
use dsh_home::At;

use super::SyncContext;

/// The computers that have a session, which is not deleted there.
pub struct ComputersWithSession<'a> {
    pub own: Option<&'a SessionRecord>,
    pub peers: Vec<(PeerSession<'a>, &'a SessionRecord)>,
}

pub struct NewestValue<'a> {
    pub version: SyncVersion,
    /// Those that have it. Empty if this computer does.
    pub from: Vec<PeerSession<'a>>,
    /// Those that have changed it in another way, and whether this computer has.
    rivals: Vec<PeerSession<'a>>,
    is_own_a_rival: bool,
}

impl<'a> ComputersWithSession<'a> {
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
        let is_rival = |one: &SyncVersion| {
            !all.iter().any(|winner| winner.id == version.id && winner.includes(one))
        };
        let rivals = self.peers.iter().filter(|(_, it)| is_rival(&value(it).version));
        NewestValue {
            from: holders.into_iter().map(|(session, _)| *session).collect(),
            rivals: rivals.map(|(session, _)| *session).collect(),
            is_own_a_rival: own.is_some_and(is_rival),
            version,
        }
    }
}

/// The notes that a session is to have.
pub struct ChosenNotes {
    /// Set if they change.
    pub notes: Option<Option<SessionNotes>>,
    pub tracked: TrackedValue,
}

impl SyncContext<'_> {
    /// What several computers have changed at once is joined.
    pub fn choose_notes(
        &self,
        id: &str,
        holders: &ComputersWithSession,
        folder: &str,
    ) -> Result<ChosenNotes> {
        let NewestValue { mut version, from, rivals, is_own_a_rival } =
            holders.newest(|it| &it.notes);
        let last_seen = holders.own.map_or(0, |it| it.notes.seen);
        if from.is_empty() && rivals.is_empty() {
            return Ok(ChosenNotes {
                notes: None,
                tracked: TrackedValue { seen: last_seen, version },
            });
        }
        let path = notes_file::path_of(&self.view.home, id);
        let (own, own_hash) = (versioned::read(&path)?, hash_of_value(std::fs::read(&path).ok()));
        let newest = from.first().map_or(Ok(own.clone()), |session| self.notes_of(id, session))?;
        let mut others: Vec<_> =
            rivals.iter().map(|it| self.notes_of(id, it)).collect::<Result<_>>()?;
        others.extend((is_own_a_rival || own_hash != last_seen).then_some(own));
        let mut joined = newest.clone();
        for other in others.into_iter().flatten() {
            join(joined.get_or_insert_default(), other);
        }
        let has_gained = joined != newest;
        let (session, folder) = (id.to_owned(), Some(folder.to_owned()));
        let notes = joined.map(|it| SessionNotes { session, folder, ..it });
        let seen = hash_of_value(notes.as_ref().map(versioned::to_text).transpose().at(&path)?);
        if has_gained || from.is_empty() && own_hash != last_seen {
            version = version.followed_by(seen);
        }
        Ok(ChosenNotes {
            notes: (seen != own_hash).then_some(notes),
            tracked: TrackedValue { seen, version },
        })
    }

    fn notes_of(&self, id: &str, session: &PeerSession) -> Result<Option<SessionNotes>> {
        let Some(bytes) = session.notes(self.job)? else { return Ok(None) };
        self.check_is_no_erased_secret(id, "notes.json", &bytes)?;
        let newer = |_| Error::NewerComputer { name: session.peer.records.name.clone() };
        versioned::parse(&bytes, &notes_file::name_of(id)).map(Some).map_err(newer)
    }
}

/// Two wordings of one note are both kept.
fn join(notes: &mut SessionNotes, other: SessionNotes) {
    notes.join_tags(&other);
    for mut note in other.kept {
        if notes.kept.iter().any(|it| it.text == note.text) {
            continue;
        }
        if notes.kept.iter().any(|it| it.gist == note.gist) {
            note.gist = format!("{:016x}", hash_of_value(Some(&note.text)));
        }
        if !notes.dropped.contains(&note.gist) {
            notes.kept.push(note);
        }
    }
    for gist in other.dropped {
        if !notes.gists().any(|known| *known == gist) {
            notes.dropped.push(gist);
        }
    }
}
