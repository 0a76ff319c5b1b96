//! Checks the paths in a call's arguments. A type can be an argument only once it is listed here,
//! so no path gets past unchecked.

use std::path::{Path, PathBuf};

use drydock_base::api::{
    ExportOptions, Job, ListQuery, ListRange, ManyDeletes, NoteQuery, Permission, PriceChange,
    Request, Result, SearchQuery, Selection, SyncChange, UsageGrouping, VaultLogin, VaultPlace,
    When,
};

use super::Grants;
use crate::Drydock;

pub(super) trait Argument {
    /// It is an error if the call would read or write a path that the user has not chosen.
    fn check(&self, _: &Grants, _: &Drydock) -> Result<()> {
        Ok(())
    }
}

impl Argument for bool {}
impl Argument for u32 {}
impl Argument for String {}
impl Argument for ExportOptions {}
impl Argument for Permission {}
impl Argument for ListRange {}
impl Argument for ManyDeletes {}
impl Argument for UsageGrouping {}
impl Argument for Option<When> {}
impl Argument for PriceChange {}
// The folders in these four only choose among the home's sessions.
impl Argument for ListQuery {}
impl Argument for NoteQuery {}
impl Argument for SearchQuery {}
impl Argument for Selection {}

impl Argument for PathBuf {
    fn check(&self, grants: &Grants, _: &Drydock) -> Result<()> {
        grants.check(self)
    }
}

impl Argument for VaultLogin {}
impl Argument for Option<String> {}

impl Argument for VaultPlace {
    fn check(&self, grants: &Grants, _: &Drydock) -> Result<()> {
        self.folder().map_or(Ok(()), |folder| grants.check_on_disk(folder))
    }
}

impl Argument for Request {
    fn check(&self, grants: &Grants, drydock: &Drydock) -> Result<()> {
        let is_workspace = |folder: &Path| {
            let overview = drydock.overview(&Job::default());
            overview.is_ok_and(|it| it.workspaces.iter().any(|it| Path::new(&it.path) == folder))
        };
        grants.check_request(self, is_workspace)
    }
}

impl Argument for SyncChange {
    fn check(&self, grants: &Grants, drydock: &Drydock) -> Result<()> {
        let Self::Map { to, .. } = self else { return Ok(()) };
        Request::Move { ids: Vec::new(), to: to.clone() }.check(grants, drydock)
    }
}

impl<T: Argument> Argument for Vec<T> {
    fn check(&self, grants: &Grants, drydock: &Drydock) -> Result<()> {
        self.iter().try_for_each(|item| item.check(grants, drydock))
    }
}
