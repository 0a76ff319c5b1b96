//! A home at one moment: its logs, its registry, and the DSH that is using it.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, OnceLock};

use dsh_home::registry::Registry;
use dsh_home::{Home, Location, names};
use dsh_log::Encoding;
use dsh_log::attachment::Digest;

use crate::Environment;
use crate::api::{Error, Result, Skipped};
use crate::catalogue::{Contents, Entry};
use crate::change::{Record, State, Store};
use crate::presence::Presence;

pub struct Snapshot {
    pub home: Home,
    pub contents: Arc<Contents>,
    /// With the queued changes made. If it is broken, what can be read of it.
    pub registry: Registry,
    pub registry_error: Option<Error>,
    /// Operations that are not complete, oldest first.
    pub queue: Vec<Record>,
    pub queue_errors: Vec<Error>,
    /// No Drydock is working on the queue.
    is_unattended: bool,
    pub presence: Presence,
    /// How this root's logs are packed.
    pub encoding: Encoding,
    /// Every copy of each session. The first is the one that is shown.
    by_id: HashMap<String, Vec<Arc<Entry>>>,
    /// The subagents and forks of each session.
    children: HashMap<String, Vec<Arc<Entry>>>,
    /// The real path of each session's folder, if that exists.
    folders: HashMap<String, Option<String>>,
    presets: OnceLock<HashSet<String>>,
}

impl Snapshot {
    pub fn new(home: &Home, env: &Environment, store: &Store, contents: Arc<Contents>) -> Self {
        let (queue, queue_errors) = store.queue();
        let (mut registry, registry_error) = match home.read_registry() {
            Ok(registry) => (registry, None),
            Err(error) => (
                home.salvage_registry(env.now()).ok().flatten().unwrap_or_default(),
                Some(error.into()),
            ),
        };
        for intent in queue.iter().flat_map(Record::waiting_intents) {
            registry.apply(intent, env.now());
        }
        let (mut by_id, mut children, mut folders) =
            (HashMap::<_, Vec<_>>::new(), HashMap::<_, Vec<_>>::new(), HashMap::new());
        for entry in contents.entries.values() {
            by_id.entry(entry.id()).or_default().push(entry.clone());
            if let Some(cwd) = entry.cwd().filter(|cwd| !folders.contains_key(*cwd)) {
                folders.insert(cwd.to_owned(), real_folder(cwd));
            }
        }
        for copies in by_id.values_mut() {
            let is_in_place = |entry: &Entry| {
                entry.header().and_then(Location::of).as_ref() == Some(&entry.location)
            };
            copies
                .sort_by_key(|entry| std::cmp::Reverse((entry.summary.events, is_in_place(entry))));
            if let Some(parent) = copies[0].header().and_then(|header| header.parent.clone()) {
                children.entry(parent).or_default().push(copies[0].clone());
            }
        }
        for siblings in children.values_mut() {
            siblings.sort_by_key(|entry| {
                (entry.header().map(|header| header.created_at), entry.location.clone())
            });
        }
        Self {
            home: home.clone(),
            presence: Presence::now(home, env, &contents),
            encoding: encoding_of(home, &contents),
            presets: OnceLock::new(),
            is_unattended: queue.iter().any(|record| record.state == State::Applying)
                && store.is_unattended(),
            contents,
            registry,
            registry_error,
            queue,
            queue_errors,
            by_id,
            children,
            folders,
        }
    }

    /// An operation is half done, so some sessions may be on a shelf.
    pub fn interruption(&self) -> Option<Error> {
        let record = self
            .queue
            .iter()
            .find(|record| record.state == State::Applying && !record.steps.is_empty())?;
        self.is_unattended.then_some(Error::Interrupted { operation: record.id })
    }

    /// One entry for each id, in a stable order.
    pub fn sessions(&self) -> impl Iterator<Item = &Arc<Entry>> {
        self.contents
            .entries
            .values()
            .filter(|entry| self.get(&entry.id()).is_some_and(|shown| Arc::ptr_eq(shown, entry)))
    }

    pub fn get(&self, id: &str) -> Option<&Arc<Entry>> {
        self.copies(id).first()
    }

    pub fn copies(&self, id: &str) -> &[Arc<Entry>] {
        self.by_id.get(id).map_or(&[], Vec::as_slice)
    }

    /// The session that the user means by `id`, which may be a prefix and may lack `session-`.
    pub fn resolve(&self, id: &str) -> Result<&Arc<Entry>> {
        let found = match self.by_id.get_key_value(id) {
            Some((exact, _)) => Some(exact.as_str()),
            None => resolve_id(id, self.by_id.keys().map(String::as_str))?,
        };
        found.and_then(|id| self.get(id)).ok_or_else(|| Error::NoSession { id: id.to_owned() })
    }

    /// The sessions that `ids` name, once each, and the ids that name none.
    pub fn resolve_all(&self, ids: &[String]) -> (Vec<Arc<Entry>>, Vec<Skipped>) {
        let (mut found, mut skipped) = (indexmap::IndexMap::new(), Vec::new());
        for id in ids {
            match self.resolve(id) {
                Ok(entry) => _ = found.insert(&entry.location, entry.clone()),
                Err(error) => skipped.push(Skipped::new(id, None, error)),
            }
        }
        (found.into_values().collect(), skipped)
    }

    pub fn children(&self, id: &str) -> &[Arc<Entry>] {
        self.children.get(id).map_or(&[], Vec::as_slice)
    }

    /// The session that started `entry`, directly or not, or else `entry` itself.
    pub fn root_of<'a>(&'a self, entry: &'a Arc<Entry>) -> &'a Arc<Entry> {
        let parent = |entry: &&'a Arc<Entry>| self.get(entry.delegator()?);
        // Bounded, since damaged headers can name each other as parents.
        std::iter::successors(Some(entry), parent).take(64).last().unwrap_or(entry)
    }

    /// `root`, then its subagents and theirs. Forks stand alone.
    pub fn family(&self, root: &Arc<Entry>) -> Vec<Arc<Entry>> {
        let mut family = indexmap::IndexMap::from([(root.id(), root.clone())]);
        let mut next = 0;
        while let Some((id, _)) = family.get_index(next) {
            for child in self.children(id).iter().filter(|child| child.delegator().is_some()) {
                family.entry(child.id()).or_insert_with(|| child.clone());
            }
            next += 1;
        }
        family.into_values().collect()
    }

    /// The families of `roots`, less those that are part of another.
    pub fn families(&self, roots: &[Arc<Entry>]) -> Vec<Vec<Arc<Entry>>> {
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
        self.folders.get(cwd).cloned().unwrap_or_else(|| real_folder(cwd))
    }

    pub fn workspace_title<'a>(&'a self, path: &'a str) -> &'a str {
        self.registry.workspace_at(path).map_or(names::last_part(path), |it| &it.title)
    }

    /// A sessions folder that stands alone has its presets and attachments in a home unknown.
    pub fn lacks_preset(&self, preset: &str) -> bool {
        !self.home.stands_alone()
            && !self.presets.get_or_init(|| self.home.agent_presets()).contains(preset)
    }

    pub fn lacks_image(&self, image: &Digest) -> bool {
        !self.home.stands_alone() && !self.home.image_path(image).exists()
    }
}

pub fn real_folder(path: &str) -> Option<String> {
    let real = dunce::canonicalize(path)
        .ok()
        .filter(|real| names::is_absolute(path, cfg!(windows)) && real.is_dir())?;
    real.to_str().map(|real| names::plain(real).into_owned())
}

/// How DSH expects the logs to be packed. Unpacking by hand is common and a raw root is rare, so
/// raw logs prove one only where DSH's settings cannot be seen.
fn encoding_of(home: &Home, contents: &Contents) -> Encoding {
    let logs = || contents.entries.values().flat_map(|entry| &entry.folder.logs);
    let raw = logs().filter(|log| log.generation.encoding == Encoding::Raw).count();
    match (raw, logs().count() - raw) {
        (0, 1..) => Encoding::Zstd,
        (1.., 0) if !home.has_profiles() => Encoding::Raw,
        _ => home.configured_encoding(),
    }
}

/// The one of `ids` that `given` stands for. An exact match wins, then one without `session-`.
pub fn resolve_id<'a>(given: &str, ids: impl Iterator<Item = &'a str>) -> Result<Option<&'a str>> {
    let short = |id: &'a str| id.strip_prefix("session-").unwrap_or(id);
    let matches: Vec<_> = ids
        .filter(|id| !given.is_empty() && (id.starts_with(given) || short(id).starts_with(given)))
        .collect();
    let exact = matches
        .iter()
        .find(|id| **id == given)
        .or_else(|| matches.iter().find(|id| short(id) == given));
    match (exact, &matches[..]) {
        (Some(id), _) | (None, [id]) => Ok(Some(id)),
        (None, []) => Ok(None),
        (None, _) => Err(Error::AmbiguousId { id: given.to_owned(), count: matches.len() as u32 }),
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
