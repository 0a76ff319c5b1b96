//! The secrets of each log. They are found while it is indexed, and kept in its stamp.

use std::collections::HashSet;
use std::hash::{BuildHasher, RandomState};
use std::io::Write;

use drydock_base::api::{Error, Job, Result, Secret, SecretText, TextKind};
use drydock_base::notes_file::SessionNotes;
use drydock_catalogue::ReplacedLog;
use drydock_catalogue::transcript::Passage;
use dsh_home::At;
use dsh_home::files::TemporaryFile;
use dsh_log::json::Json;
use dsh_log::{Event, Kind};
use indexmap::{IndexMap, IndexSet};
use parking_lot::Mutex;
use redact::{KnownSecrets, SecretKind};
use sha2::{Digest, Sha256};

use crate::SearchIndex;
use crate::source::SearchSource;
use crate::sources::SearchSources;
use crate::stamp::IndexStamp;

/// By value, each with its place in [`KINDS`]. The index has these words anyway.
pub type LogSecrets = IndexMap<String, u8>;

const KINDS: [SecretKind; 4] =
    [SecretKind::PrivateKey, SecretKind::ApiKey, SecretKind::Token, SecretKind::Password];
/// A preview shows this many characters at each end of a key that has at least so many.
const SHOWN_AT_EACH_END: usize = 4;
const SHORTEST_SHOWN: usize = 24;
const ID_DIGITS: usize = 12;

/// One for each update of the index.
#[derive(Default)]
pub struct SecretFinder {
    hasher: RandomState,
    /// Hashes of the system prompts and the like that have no secret. Most sessions share them.
    clean: Mutex<HashSet<u64>>,
}

impl SecretFinder {
    pub fn look_in(&self, passage: &Passage, found: &mut LogSecrets) {
        let text = passage.markdown.as_deref().unwrap_or(&passage.text);
        let hash = (passage.kind == TextKind::Context).then(|| self.hasher.hash_one(text));
        if hash.is_none_or(|hash| !self.clean.lock().contains(&hash)) && !add_all(text, found) {
            self.clean.lock().extend(hash);
        }
    }

    /// Other titles come from a message, and may end in the middle of its secret.
    pub fn look_in_title(event: &Event, found: &mut LogSecrets) {
        if event.kind == Kind::Title && event.data["source"]["kind"] == "user" {
            add_all(event.data["title"].text(), found);
        }
    }
}

/// Returns whether `text` has any.
fn add_all(text: &str, found: &mut LogSecrets) -> bool {
    let spans = redact::find_secrets(text);
    for (span, kind) in &spans {
        let kind = KINDS.iter().position(|known| known == kind).unwrap_or(KINDS.len() - 1);
        found.entry(text[span.clone()].to_owned()).or_insert(kind as u8);
    }
    !spans.is_empty()
}

fn kind_at(place: u8) -> SecretKind {
    KINDS.get(usize::from(place)).copied().unwrap_or(SecretKind::Password)
}

/// The sessions that hold one secret.
#[derive(Default)]
struct Holders {
    /// The first in [`KINDS`] that it has been taken for.
    kind: Option<u8>,
    sessions: IndexSet<String>,
    only_in_versions: Vec<String>,
}

impl Holders {
    fn kind(&self) -> SecretKind {
        self.kind.map_or(SecretKind::Password, kind_at)
    }

    /// Returns whether `session` is new.
    fn add(&mut self, session: &str, kind: u8) -> bool {
        self.kind = Some(self.kind.map_or(kind, |known| known.min(kind)));
        self.sessions.insert(session.to_owned())
    }
}

impl SearchIndex {
    /// Those in the sessions `ids`, or with none in the home, its trash and its undo copies. It
    /// indexes first.
    pub fn secrets(&self, ids: &[String], job: &Job) -> Result<Vec<Secret>> {
        let mut all: Vec<_> = self.secrets_with_values(job)?.into_iter().map(|it| it.0).collect();
        if !ids.is_empty() {
            let view = self.catalogue.last_seen(job)?;
            let ids =
                ids.iter().map(|id| Ok(view.resolve(id)?.id())).collect::<Result<Vec<_>>>()?;
            all.retain(|secret| secret.session_ids.iter().any(|id| ids.contains(id)));
        }
        Ok(all)
    }

    /// The values to mask wherever they stand: those in the sessions `ids` and their families, or
    /// with none in all that [`Self::secrets`] looks at. It indexes first.
    pub fn known_secrets(&self, ids: &[String], job: &Job) -> Result<KnownSecrets> {
        let mut known = KnownSecrets::default();
        if ids.is_empty() {
            // Passwords first, in case there are too many: a key is mostly known by its shape.
            for (value, holders) in self.holders_of_secrets(job)?.into_iter().rev() {
                known.add(value, holders.kind());
            }
            return Ok(known);
        }
        let mut sessions = IndexMap::new();
        for id in ids {
            // Many of `ids` may be of one family.
            if sessions.contains_key(id) {
                continue;
            }
            let Ok((view, entry, _)) = self.catalogue.find_to_read(id) else { continue };
            sessions.extend(view.family(&view.root_of(&entry)).into_iter().map(|it| (it.id(), it)));
        }
        let sources = SearchSources::only(sessions.values().map(SearchSource::of).collect());
        let stamps: Vec<_> = self.mending(|| {
            self.update(&sources, &Vec::from_iter(&sources.source_refs), job)?;
            let store = self.open()?;
            sources.source_refs.iter().map(|it| IndexStamp::of(it.key, &store)).collect()
        })?;
        for (value, kind) in stamps.into_iter().flatten().flat_map(|stamp| stamp.secrets) {
            known.add(value, kind_at(kind));
        }
        Ok(known)
    }

    /// Keys come before passwords, and of each kind that of the newest session first.
    fn holders_of_secrets(&self, job: &Job) -> Result<IndexMap<String, Holders>> {
        let view = self.view_while_indexing(job)?;
        let sources = SearchSources::all(&self.catalogue, &view)?;
        let stamps = self.mending(|| {
            self.update(&sources, &Vec::from_iter(&sources.source_refs), job)?;
            Ok(self.open()?.stamps(|bytes| IndexStamp::decode(bytes).map(|it| it.secrets))?)
        })?;
        let mut by_value = IndexMap::<_, Holders>::new();
        for source_ref in &sources.source_refs {
            let Ok(at) = stamps.binary_search_by_key(&source_ref.key, |(key, _)| *key) else {
                continue;
            };
            let Some(secrets) = stamps[at].1.as_ref().filter(|it| !it.is_empty()) else { continue };
            let id = sources.get(source_ref).id();
            for (value, kind) in secrets {
                by_value.entry(value).or_default().add(&id, *kind);
            }
        }
        let mut in_notes = Vec::new();
        for notes in SessionNotes::all_in(&view.home)?.0 {
            let mut found = LogSecrets::new();
            for text in notes.kept.iter().map(|note| &note.text).chain(&notes.tags) {
                add_all(text, &mut found);
            }
            in_notes.push((notes.session, found));
        }
        for (session, secrets) in &in_notes {
            for (value, kind) in secrets {
                by_value.entry(value).or_default().add(session, *kind);
            }
        }
        let replaced = self.catalogue.replaced_logs()?;
        let in_replaced = self.replaced_secrets.of(&replaced, job)?;
        for (ReplacedLog { session, .. }, secrets) in replaced.iter().zip(&in_replaced) {
            for (value, kind) in secrets {
                let holders = by_value.entry(value).or_default();
                if holders.add(session, *kind) {
                    holders.only_in_versions.push(session.clone());
                }
            }
        }
        by_value.sort_by_key(|_, holders| holders.kind);
        Ok(by_value.into_iter().map(|(value, holders)| (value.clone(), holders)).collect())
    }

    pub fn secrets_with_values(&self, job: &Job) -> Result<Vec<(Secret, SecretText)>> {
        let by_value = self.holders_of_secrets(job)?;
        if by_value.is_empty() {
            return Ok(Vec::new());
        }
        let key = self.key_of_ids()?;
        let describe = |(value, holders): (String, Holders)| {
            let kind = holders.kind();
            let digest = Sha256::new().chain_update(&key).chain_update(&value).finalize();
            let secret = Secret {
                id: hex::encode(&digest[..ID_DIGITS / 2]),
                kind: kind.into(),
                preview: preview(&value, kind),
                session_ids: holders.sessions.into_iter().collect(),
                only_in_versions_of: holders.only_in_versions,
            };
            (secret, SecretText(value))
        };
        Ok(by_value.into_iter().map(describe).collect())
    }

    /// Ids are shown to agents and end up in a shell's history. Without this random key, one would
    /// be enough to try passwords against.
    fn key_of_ids(&self) -> Result<Vec<u8>> {
        let path = self.path.with_extension("key");
        if !path.exists() {
            let file = TemporaryFile::beside(&path)?;
            file.as_file().write_all(uuid::Uuid::new_v4().as_bytes()).at(&path)?;
            // Another Drydock may have been quicker.
            file.save_as_new(&path)
                .or_else(|error| if path.exists() { Ok(()) } else { Err(error) })?;
        }
        let key = std::fs::read(&path).at(&path)?;
        if key.len() < size_of::<uuid::Bytes>() {
            let (path, detail) = (path.display().to_string(), "it is cut short".to_owned());
            return Err(Error::BadRecord { path, detail });
        }
        Ok(key)
    }
}

fn preview(value: &str, kind: SecretKind) -> String {
    let letters: Vec<_> = value.chars().collect();
    if letters.len() < SHORTEST_SHOWN || !matches!(kind, SecretKind::ApiKey | SecretKind::Token) {
        return "••••••".to_owned();
    }
    let end = &letters[letters.len() - SHOWN_AT_EACH_END..];
    letters[..SHOWN_AT_EACH_END].iter().chain(&['…']).chain(end).collect()
}
