//! The paths that the user chose in a dialog or dropped. The window may name no others.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use drydock_base::api::{Error, ImportRequest, Request, RestoreRequest, Result, is_vault_path};
use parking_lot::Mutex;

#[derive(Default)]
pub struct Grants {
    paths: Mutex<HashSet<PathBuf>>,
}

impl Grants {
    pub fn add<'a>(&self, paths: impl IntoIterator<Item = &'a PathBuf>) {
        self.paths.lock().extend(paths.into_iter().cloned());
    }

    pub fn check(&self, path: &Path) -> Result<()> {
        // The user has chosen every vault. With `..`, such a path could lead to a disk.
        if is_vault_path(path) && path.iter().all(|name| name != "..") {
            return Ok(());
        }
        self.check_on_disk(path)
    }

    pub(super) fn check_on_disk(&self, path: &Path) -> Result<()> {
        if self.paths.lock().contains(path) {
            Ok(())
        } else {
            Err(Error::PermissionDenied { path: path.display().to_string() })
        }
    }

    /// A destination need not be granted if it is a workspace already.
    pub(super) fn check_request(
        &self,
        request: &Request,
        is_workspace: impl Fn(&Path) -> bool,
    ) -> Result<()> {
        if let Request::Import(ImportRequest { paths, .. })
        | Request::RestoreBackup(RestoreRequest { paths, .. }) = request
        {
            paths.iter().try_for_each(|file| self.check(file))?;
        }
        request.destinations().into_iter().try_for_each(|folder| {
            self.check_on_disk(folder)
                .or_else(|denied| if is_workspace(folder) { Ok(()) } else { Err(denied) })
        })
    }
}

#[cfg(test)]
mod tests {
    use drydock_base::api::{FolderFix, Mapping};

    use super::*;

    fn allows(request: Request) -> bool {
        let grants = Grants::default();
        grants.add(&["/dropped.zip".into(), "/picked".into()]);
        grants.check_request(&request, |folder| folder == Path::new("/workspace")).is_ok()
    }

    fn import(file: &str, fallback: Option<&str>) -> Request {
        Request::Import(ImportRequest {
            paths: vec![file.into()],
            fallback: fallback.map(PathBuf::from),
            ..ImportRequest::default()
        })
    }

    #[test]
    fn only_a_chosen_file_is_imported() {
        assert!(allows(import("/dropped.zip", None)));
        assert!(!allows(import("/other.zip", None)));
        assert!(!allows(import("/picked/inside.zip", None)));
        assert!(!allows(import("/workspace", None)));
    }

    #[test]
    fn a_destination_is_a_chosen_folder_or_a_workspace() {
        for (folder, allowed) in [("/picked", true), ("/workspace", true), ("/picked/..", false)] {
            assert_eq!(allows(Request::Move { ids: vec![], to: folder.into() }), allowed);
            assert_eq!(allows(import("/dropped.zip", Some(folder))), allowed);
            let mappings = vec![Mapping { from: "/old".to_owned(), to: folder.into() }];
            let restoration = RestoreRequest {
                paths: vec!["/dropped.zip".into()],
                mappings,
                ..RestoreRequest::default()
            };
            assert_eq!(allows(Request::RestoreBackup(restoration)), allowed);
            let folders = Some(FolderFix::MoveTo { path: folder.into() });
            assert_eq!(allows(Request::Repair { ids: vec![], split: false, folders }), allowed);
        }
    }
}
