//! A log that is written outside the home, so that a plan can read it and build on it.

use std::io::Write;

use drydock_archive::WriteError;
use drydock_base::Environment;
use drydock_base::api::{Error, Result};
use drydock_catalogue::SessionEntry;
use dsh_home::Location;
use dsh_home::files::ScratchFolder;
use dsh_log::{Encoding, Header};

use crate::write_log;

/// Its file lasts as long as it does.
pub struct ScratchLog {
    entry: SessionEntry,
    _folder: ScratchFolder,
}

impl ScratchLog {
    pub fn write(
        env: &Environment,
        header: &Header,
        encoding: Encoding,
        write: impl FnOnce(&mut dyn Write) -> Result<(), WriteError>,
    ) -> Result<Self> {
        let damaged = || Error::SessionDamaged { id: header.id.clone() };
        let location = Location::of(header).ok_or_else(damaged)?;
        let folder = ScratchFolder::new(&env.scratch_dir())?;
        write_log(&folder.path(), encoding, &header.id, write)?;
        let entry = SessionEntry::read(&folder.path(), &location)?.ok_or_else(damaged)?;
        Ok(Self { entry, _folder: folder })
    }

    pub fn entry(&self) -> &SessionEntry {
        &self.entry
    }
}
