//! A home at one moment: its logs, its registry, and the DSH that is using it.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::{Arc, LazyLock, OnceLock};

use drydock_base::api::{Error, HomeFolder, Result, Skipped};
use drydock_base::notes_file::{SessionNotes, is_same_tag};
use drydock_base::{Environment, real_folder, resolve_id};
use dsh_home::registry::Registry;
use dsh_home::title_cache::TitleCache;
use dsh_home::{Home, names};
use dsh_log::Encoding;
use parking_lot::RwLock;

use crate::health::ImageCache;
use crate::membership::Membership;
use crate::newer_dsh::NewerDsh;
use crate::scanner::IdIndex;
use crate::sqlite_store::StoreIndex;
use crate::{DshPresence, EntryIndex, HomeContents, PendingChanges, SessionEntry};

pub struct HomeView {
    pub home: Home,
    folder: HomeFolder,
    pub contents: Arc<HomeContents>,
    /// With the queued changes made. If it is broken, what can be read of it.
    pub registry: Registry,
    pub registry_error: Option<Error>,
    pub pending: PendingChanges,
    pub presence: LazyLock<DshPresence, Box<dyn FnOnce() -> DshPresence + Send>>,
    /// How this root's logs are packed.
    pub encoding: Encoding,
    pub membership: Membership,
    pub newer_dsh: NewerDsh,
    pub read_images: ImageCache,
    /// The sessions that a queued change concerns.
    pending_ids: HashSet<String>,
    id_index: IdIndex,
    /// The real path of each folder that was asked about, if that exists.
    folders: RwLock<HashMap<String, Option<String>>>,
    ids: OnceLock<Vec<String>>,
    presets: OnceLock<HashSet<String>>,
    title_cache: OnceLock<TitleCache>,
    /// By the id of a session, which may be in the trash.
    tags: OnceLock<HashMap<String, Vec<String>>>,
    pub sqlite_store: OnceLock<Option<StoreIndex>>,
}

impl HomeView {
    pub(crate) fn new(
        env: &Environment,
        (home, folder): (&Home, &HomeFolder),
        pending: PendingChanges,
        contents: Arc<HomeContents>,
        newer_dsh: NewerDsh,
        read_images: ImageCache,
    ) -> Self {
        let (registry, registry_error) = pending.registry(home, env.now());
        let pending_sessions = pending.operations.iter().flat_map(|it| &it.sessions);
        let look_for_dsh = {
            let (home, env, contents) = (home.clone(), env.clone(), contents.clone());
            move || DshPresence::now(&home, &env, &contents)
        };
        Self {
            home: home.clone(),
            presence: LazyLock::new(Box::new(look_for_dsh)),
            encoding: encoding_of(home, &contents),
            ids: OnceLock::new(),
            presets: OnceLock::new(),
            title_cache: OnceLock::new(),
            tags: OnceLock::new(),
            sqlite_store: OnceLock::new(),
            folder: folder.clone(),
            membership: Membership::of(&registry),
            pending_ids: pending_sessions.map(|it| it.id.clone()).collect(),
            id_index: IdIndex::of(contents.clone()),
            folders: RwLock::default(),
            newer_dsh,
            read_images,
            contents,
            registry,
            registry_error,
            pending,
        }
    }

    /// An operation is half done, so some sessions may be in a holding area.
    pub fn interruption(&self) -> Option<Error> {
        let operation = self.pending.half_done.filter(|_| self.pending.is_abandoned)?;
        Some(Error::Interrupted { operation })
    }

    /// Refuses a path among the files that DSH or Drydock manage, and any in a read-only home.
    pub fn check_outside(&self, path: &Path) -> Result<()> {
        self.folder.check_outside(&self.home, path)
    }

    pub fn is_pending(&self, id: &str) -> bool {
        self.pending_ids.contains(id)
    }

    /// One entry for each id, in a stable order.
    pub fn sessions(&self) -> impl Iterator<Item = Arc<SessionEntry>> {
        self.indexes().map(|index| self.contents.entries.at(index))
    }

    /// Where the [`Self::sessions`] are among the entries.
    pub fn indexes(&self) -> impl Iterator<Item = EntryIndex> {
        self.id_index.shown()
    }

    pub fn get(&self, id: &str) -> Option<Arc<SessionEntry>> {
        self.id_index.copies(id).next()
    }

    /// The first is the one that is shown.
    pub fn copies(&self, id: &str) -> Vec<Arc<SessionEntry>> {
        self.id_index.copies(id).collect()
    }

    /// The session that the user means by `id`, which may be a prefix and may lack `session-`. If no
    /// id fits, it is a title, or `latest`.
    pub fn resolve(&self, id: &str) -> Result<Arc<SessionEntry>> {
        if let Some(exact) = self.get(id) {
            return Ok(exact);
        }
        let ids = self.ids.get_or_init(|| self.sessions().map(|entry| entry.id()).collect());
        let found = resolve_id(id, ids.iter().map(String::as_str))?;
        match found.and_then(|id| self.get(id)) {
            Some(entry) => Ok(entry),
            None => self.find_by_name(id)?.ok_or_else(|| self.no_session(id)),
        }
    }

    fn find_by_name(&self, name: &str) -> Result<Option<Arc<SessionEntry>>> {
        let (entries, wanted) = (&self.contents.entries, name.trim().to_lowercase());
        let mains = self.indexes().filter(|index| !entries.row_key(*index).is_subagent);
        if name == "latest" {
            return Ok(mains
                .max_by_key(|index| entries.row_key(*index).updated_at)
                .map(|it| entries.at(it)));
        }
        let has_title = |index: &EntryIndex| {
            entries.row_key(*index).title.as_ref().is_some_and(|it| it.to_lowercase() == wanted)
        };
        match mains.filter(has_title).collect::<Vec<_>>()[..] {
            [] => Ok(None),
            [only] => Ok(Some(entries.at(only))),
            ref all => {
                Err(Error::AmbiguousTitle { title: name.to_owned(), count: all.len() as u32 })
            }
        }
    }

    /// The sessions that `ids` name, once each, and the ids that name none.
    pub fn resolve_all(&self, ids: &[String]) -> (Vec<Arc<SessionEntry>>, Vec<Skipped>) {
        let (mut found, mut skipped) = (indexmap::IndexMap::new(), Vec::new());
        for id in ids {
            match self.resolve(id) {
                Ok(entry) => _ = found.insert(entry.location.clone(), entry),
                Err(error) => skipped.push(Skipped::new(id, None, error)),
            }
        }
        (found.into_values().collect(), skipped)
    }

    /// Its subagents and forks, oldest first.
    pub fn children(&self, id: &str) -> Vec<Arc<SessionEntry>> {
        self.id_index.children(id)
    }

    pub fn count_subagents(&self, id: &str) -> usize {
        self.id_index.count_subagents(id)
    }

    /// The session that started `entry`, directly or not, or else `entry` itself.
    pub fn root_of(&self, entry: &Arc<SessionEntry>) -> Arc<SessionEntry> {
        let parent = |entry: &Arc<SessionEntry>| self.get(entry.delegator()?);
        // Bounded, since damaged headers can name each other as parents.
        let line = std::iter::successors(Some(entry.clone()), parent).take(64);
        line.last().unwrap_or_else(|| entry.clone())
    }

    pub fn is_root(&self, entry: &Arc<SessionEntry>) -> bool {
        self.root_of(entry).location == entry.location
    }

    /// `root`, then its subagents and theirs. Forks stand alone.
    pub fn family(&self, root: &Arc<SessionEntry>) -> Vec<Arc<SessionEntry>> {
        let mut family = indexmap::IndexMap::from([(root.id(), root.clone())]);
        let mut next = 0;
        while let Some((id, _)) = family.get_index(next) {
            for child in self.children(id).into_iter().filter(|child| child.delegator().is_some()) {
                family.entry(child.id()).or_insert(child);
            }
            next += 1;
        }
        family.into_values().collect()
    }

    /// The families of `roots`, less those that are part of another.
    pub fn families(&self, roots: &[Arc<SessionEntry>]) -> Vec<Vec<Arc<SessionEntry>>> {
        let mut families: Vec<_> = roots.iter().map(|root| self.family(root)).enumerate().collect();
        // A family is larger than any that is part of it.
        families.sort_by_key(|(_, family)| std::cmp::Reverse(family.len()));
        let mut taken = HashSet::new();
        families.retain(|(_, family)| {
            family.iter().all(|member| taken.insert(member.location.clone()))
        });
        families.sort_by_key(|(order, _)| *order);
        families.into_iter().map(|(_, family)| family).collect()
    }

    /// The real path of a session's `cwd`; none if it is not a folder on this machine.
    pub fn resolve_folder(&self, cwd: &str) -> Option<String> {
        if let Some(known) = self.folders.read().get(cwd) {
            return known.clone();
        }
        let real = real_folder(cwd);
        self.folders.write().entry(cwd.to_owned()).or_insert(real).clone()
    }

    pub fn workspace_title<'a>(&'a self, path: &'a str) -> &'a str {
        self.registry.workspace_at(path).map_or(names::last_part(path), |it| &it.title)
    }

    /// A sessions folder that stands alone has its presets in a home unknown.
    pub fn lacks_preset(&self, preset: &str) -> bool {
        !self.home.stands_alone()
            && !self.presets.get_or_init(|| self.home.agent_presets()).contains(preset)
    }

    pub fn tags_of(&self, id: &str) -> &[String] {
        self.tags_by_session().get(id).map_or(&[], Vec::as_slice)
    }

    /// `tag` as the sessions that have it spell it, or else as it is.
    pub fn spelling_of_tag<'a>(&'a self, tag: &'a str) -> &'a str {
        let known = self.tags_by_session().values().flatten();
        known.filter(|it| is_same_tag(it, tag)).min().map_or(tag, String::as_str)
    }

    /// The list of notes tells of a file that cannot be read.
    fn tags_by_session(&self) -> &HashMap<String, Vec<String>> {
        self.tags.get_or_init(|| {
            let (all, _) = SessionNotes::all_in(&self.home).unwrap_or_default();
            all.into_iter().map(|notes| (notes.session, notes.tags)).collect()
        })
    }

    pub fn title_cache(&self) -> &TitleCache {
        self.title_cache.get_or_init(|| self.home.title_cache())
    }
}

/// How DSH expects the logs to be packed. Unpacking by hand is common and a raw root is rare, so
/// raw logs prove one only where DSH's settings cannot be seen.
fn encoding_of(home: &Home, contents: &HomeContents) -> Encoding {
    let row_keys = || contents.entries.row_keys().map(|(_, row_key)| row_key);
    match (
        row_keys().any(|row_key| row_key.has_raw_log),
        row_keys().any(|row_key| row_key.has_zstd_log),
    ) {
        (false, true) => Encoding::Zstd,
        (true, false) if !home.has_profiles() => Encoding::Raw,
        _ => home.configured_encoding(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_exact_id_wins_over_a_prefix() {
        let resolve = |given| {
            resolve_id(
                given,
                ["session-ab", "ab", "session-abc", "session-cd", "session-cde"].into_iter(),
            )
        };
        assert_eq!(
            ["ab", "session-ab", "cd", "abc", "x", ""].map(|given| resolve(given).unwrap()),
            [Some("ab"), Some("session-ab"), Some("session-cd"), Some("session-abc"), None, None]
        );
        assert_eq!(resolve("c"), Err(Error::AmbiguousId { id: "c".to_owned(), count: 2 }));
    }
}
