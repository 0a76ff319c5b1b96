//! The files at a place. Their names are relative to it, and have forward slashes.

mod address;
mod folder;
mod http;
mod server;

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};

use bytes::Bytes;
use drydock_base::api::{Error, Job, Result, VaultLogin, VaultPlace};

pub use self::address::PlaceAddress;
use self::folder::LocalFolder;
use self::server::ServerStorage;

pub struct VaultStorage {
    /// As errors name it.
    pub place: String,
    kind: StorageKind,
    listings: AtomicU64,
    bytes_read: AtomicU64,
}

enum StorageKind {
    Folder(LocalFolder),
    Server(Box<ServerStorage>),
}

/// A file or a folder.
pub(crate) struct ListedName {
    /// The one that was listed.
    pub folder: String,
    pub name: String,
    pub size: u64,
}

impl VaultStorage {
    /// It sends nothing yet.
    pub fn new(place: &VaultPlace, login: &VaultLogin, job: &Job) -> Result<Self> {
        let name = place.address.clone();
        let kind = match PlaceAddress::parse(place)? {
            PlaceAddress::Folder(root) => StorageKind::Folder(LocalFolder::new(&name, root)),
            address => StorageKind::Server(ServerStorage::new(&name, address, login, job)?.into()),
        };
        Ok(Self { place: name, kind, listings: 0.into(), bytes_read: 0.into() })
    }

    /// How many folders it has listed so far, and how many bytes it has read.
    pub fn traffic(&self) -> (u64, u64) {
        (self.listings.load(Ordering::Relaxed), self.bytes_read.load(Ordering::Relaxed))
    }

    fn count_read(&self, bytes: Option<Bytes>) -> Option<Bytes> {
        bytes.inspect(|it| _ = self.bytes_read.fetch_add(it.len() as u64, Ordering::Relaxed))
    }

    pub fn is_folder(&self) -> bool {
        matches!(self.kind, StorageKind::Folder(_))
    }

    /// WebDAV takes a request for each folder, and some servers allow few.
    pub fn must_save_requests(&self) -> bool {
        matches!(&self.kind, StorageKind::Server(server) if server.is_webdav)
    }

    /// Writes, reads and removes a small file in `folder`, which it makes if need be.
    pub fn test(&self, folder: &str) -> Result<()> {
        let (name, content) = (format!("{folder}/connection-test"), Bytes::from("Drydock"));
        self.create_folder(folder)?;
        self.write(&name, vec![content.clone()])?;
        let found = self.read(&name)?;
        self.remove(&name)?;
        if found == Some(content) {
            return Ok(());
        }
        Err(unreachable(&self.place, "it does not give back what was written"))
    }

    pub fn names_in(&self, folder: &str) -> Result<Vec<String>> {
        Ok(self.list(folder)?.into_iter().map(|listed| listed.name).collect())
    }

    /// A folder that is not there is empty. Any other failure is an error, never a shorter list.
    pub(crate) fn list(&self, folder: &str) -> Result<Vec<ListedName>> {
        self.listings.fetch_add(1, Ordering::Relaxed);
        match &self.kind {
            StorageKind::Folder(local) => local.list(folder),
            StorageKind::Server(server) => server.list(folder, false),
        }
    }

    /// The files in those folders of `folder` whose names are two letters long.
    pub(crate) fn list_shards(&self, folder: &str) -> Result<Vec<ListedName>> {
        if let StorageKind::Server(server) = &self.kind
            && !server.is_webdav
        {
            return server.list(folder, true);
        }
        let mut files = Vec::new();
        for shard in self.names_in(folder)?.iter().filter(|name| name.len() == 2) {
            files.extend(self.list(&format!("{folder}/{shard}"))?);
        }
        Ok(files)
    }

    /// None if it is not there.
    pub(crate) fn read(&self, name: &str) -> Result<Option<Bytes>> {
        Ok(self.count_read(match &self.kind {
            StorageKind::Folder(local) => local.read(name)?,
            StorageKind::Server(server) => server.read(name)?,
        }))
    }

    /// None for a server, from which only whole files are fetched.
    pub(crate) fn read_range(&self, name: &str, range: Range<usize>) -> Option<Bytes> {
        let StorageKind::Folder(local) = &self.kind else { return None };
        self.count_read(folder::read_range(&local.path(name), range))
    }

    pub(crate) fn create_folder(&self, folder: &str) -> Result<()> {
        match &self.kind {
            StorageKind::Folder(local) => local.create_folder(folder),
            StorageKind::Server(server) => server.create_folder(folder),
        }
    }

    /// Its folder must exist. A server may keep the start of a file whose upload is cut.
    pub(crate) fn write(&self, name: &str, content: Vec<Bytes>) -> Result<()> {
        match &self.kind {
            StorageKind::Folder(local) => local.write(name, &content),
            StorageKind::Server(server) => server.write(name, content),
        }
    }

    pub(crate) fn remove(&self, name: &str) -> Result<()> {
        match &self.kind {
            StorageKind::Folder(local) => local.remove(name),
            StorageKind::Server(server) => server.remove(name),
        }
    }
}

pub(crate) use self::folder::read_range;

pub(crate) fn unreachable(place: &str, detail: impl ToString) -> Error {
    Error::VaultUnreachable { place: place.to_owned(), detail: detail.to_string() }
}
