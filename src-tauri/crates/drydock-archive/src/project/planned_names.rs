//! The files that a plan will add, as the disk that gets them tells names apart.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use dsh_home::names;

pub struct PlannedNames {
    ignores_case: bool,
    /// By [`Self::key`], each as it is spelled.
    files: HashMap<PathBuf, PathBuf>,
    folders: HashSet<PathBuf>,
}

impl PlannedNames {
    pub fn new(ignores_case: bool) -> Self {
        Self { ignores_case, files: HashMap::new(), folders: HashSet::new() }
    }

    pub fn has_file(&self, path: &Path) -> bool {
        self.files.get(&self.key(path)).is_some_and(|planned| planned == path)
    }

    /// False if another file or a folder has its name, or a file has that of one of its folders.
    pub fn is_free(&self, path: &Path) -> bool {
        let key = self.key(path);
        !self.folders.contains(&key) && !key.ancestors().any(|it| self.files.contains_key(it))
    }

    pub fn add_file(&mut self, path: &Path) {
        self.add_folder(path.parent().unwrap_or(path));
        self.files.insert(self.key(path), path.to_owned());
    }

    pub fn add_folder(&mut self, path: &Path) {
        for folder in self.key(path).ancestors() {
            if !self.folders.insert(folder.to_owned()) {
                break;
            }
        }
    }

    fn key(&self, path: &Path) -> PathBuf {
        match path.to_str() {
            Some(text) if self.ignores_case => names::without_case(text).into(),
            _ => path.to_owned(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_that_differ_in_case_collide_only_where_the_disk_ignores_it() {
        let free = |ignores_case| {
            let mut names = PlannedNames::new(ignores_case);
            names.add_file("app/README".as_ref());
            names.add_file("app/Docs/a.md".as_ref());
            assert!(
                names.has_file("app/README".as_ref()) && !names.has_file("app/readme".as_ref())
            );
            ["app/readme", "app/readme/b.md", "app/docs", "app/docs/b.md"]
                .map(|path| names.is_free(path.as_ref()))
        };
        assert_eq!(free(true), [false, false, false, true]);
        assert_eq!(free(false), [true; 4]);
    }
}
