//! Finds the folder here for a folder of another computer.

use std::path::{Path, PathBuf};

use drydock_backup::sync::{GitPlace, Peer, SyncRecords};
use drydock_base::api::Mapping;
use drydock_catalogue::HomeView;
use dsh_home::{files, names};

use crate::restore::mapping::map;

pub struct FolderFinder<'a> {
    view: &'a HomeView,
    given: Vec<Mapping>,
    /// Those that earlier syncs and restores have found, and relocations made.
    remembered: Vec<Mapping>,
    /// The remote and the top of each repository that has a workspace or a session here.
    repositories: Vec<(String, PathBuf)>,
}

pub struct FoundPlace {
    pub folder: String,
    /// It would not be found again if the git remote or the other computer went away.
    pub must_be_remembered: bool,
}

impl<'a> FolderFinder<'a> {
    pub fn new(
        view: &'a HomeView,
        records: &SyncRecords,
        given: Vec<Mapping>,
        remembered: Vec<Mapping>,
    ) -> Self {
        let folders = view.registry.workspaces().map(|it| &it.path).chain(records.remotes.keys());
        let places = folders.filter_map(|folder| GitPlace::of(folder.as_ref()));
        let mut repositories: Vec<_> = places.map(|(place, top)| (place.remote, top)).collect();
        repositories.sort();
        repositories.dedup();
        Self { view, given, remembered, repositories }
    }

    /// By a mapping, then by git remote, then by the path itself. The folder may be yet to be made,
    /// if it is inside one that the user gave.
    pub fn find(&self, peer: &Peer, folder: &str) -> Option<FoundPlace> {
        let found = |folder, must_be_remembered| Some(FoundPlace { folder, must_be_remembered });
        if let Some(mapped) = self.by_mapping(folder) {
            return found(mapped, false);
        }
        if let Some(matched) = self.by_remote(peer, folder).or_else(|| self.by_peer(peer, folder)) {
            let is_news = matched != folder;
            return found(matched, is_news);
        }
        if let Some(same) = self.existing(folder) {
            return found(same, false);
        }
        let reachable: Vec<_> = self.given.iter().filter(|it| it.to.is_dir()).cloned().collect();
        let new = map(&reachable, folder).filter(|it| files::can_be_folder(it.as_ref()))?;
        self.view.check_outside(new.as_ref()).ok()?;
        found(new, false)
    }

    fn existing(&self, folder: &str) -> Option<String> {
        let real = self.view.resolve_folder(folder)?;
        self.view.check_outside(real.as_ref()).ok().map(|()| real)
    }

    fn by_mapping(&self, folder: &str) -> Option<String> {
        let mut mapped =
            [&self.given, &self.remembered].into_iter().filter_map(|it| map(it, folder));
        mapped.find_map(|folder| self.existing(&folder))
    }

    /// Of several clones, that with the same path or the same name. Otherwise it is not known.
    fn by_remote(&self, peer: &Peer, folder: &str) -> Option<String> {
        let GitPlace { remote, inner } = peer.records.remotes.get(folder)?;
        if !inner.iter().all(|name| Path::new(name).file_name().is_some_and(|it| it == &**name)) {
            return None;
        }
        let clones = self.repositories.iter().filter(|(other, _)| other == remote);
        let inside = |top: &Path| inner.iter().fold(top.to_owned(), |path, name| path.join(name));
        let mut found: Vec<_> =
            clones.filter_map(|(_, top)| self.existing(inside(top).to_str()?)).collect();
        if found.iter().any(|it| it == folder) {
            return Some(folder.to_owned());
        }
        if found.len() > 1 {
            found.retain(|it| names::last_part(it) == names::last_part(folder));
        }
        <[_; 1]>::try_from(found).ok().map(|[only]| only)
    }

    /// The other computer has put a folder of this one, or of a third, there.
    fn by_peer(&self, peer: &Peer, folder: &str) -> Option<String> {
        peer.records.mappings.iter().find_map(|Mapping { from, to }| {
            let rest = crate::restore::mapping::rest(folder, to.to_str()?)?;
            let separator = if from.starts_with('/') { "/" } else { "\\" };
            let original = [vec![from.clone()], rest].concat().join(separator);
            self.by_mapping(&original).or_else(|| self.existing(&original))
        })
    }
}
