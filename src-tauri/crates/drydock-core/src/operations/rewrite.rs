//! Writing a session's log anew, which moving, renaming, repairing and importing all do.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;
use std::sync::Arc;

use dsh_home::files::OpenFile;
use dsh_home::names::Generation;
use dsh_home::{At, Location, LogFile, files};
use dsh_log::{BuildError, Builder, Encoding, Event, FORMAT, Header, Reader};

use crate::api::{Error, Job, Result};
use crate::catalogue::SessionEntry;
use crate::change::PlanBuilder;
use crate::health;

/// Why writing a log stopped.
pub enum WriteError {
    Build(BuildError),
    Other(Error),
}

impl From<BuildError> for WriteError {
    fn from(error: BuildError) -> Self {
        Self::Build(error)
    }
}

impl From<std::io::Error> for WriteError {
    fn from(error: std::io::Error) -> Self {
        Self::Build(error.into())
    }
}

impl From<Error> for WriteError {
    fn from(error: Error) -> Self {
        Self::Other(error)
    }
}

impl WriteError {
    /// `out` is the file that session `id` was being written to.
    pub fn explain(self, id: &str, out: &Path) -> Error {
        match self {
            Self::Build(BuildError::Invalid(finding)) => {
                Error::Unrepairable { id: id.to_owned(), detail: finding.detail }
            }
            Self::Build(BuildError::Io(error)) => Error::io(out, &error),
            Self::Other(error) => error,
        }
    }
}

/// Creates the log of session `id` in `folder`, and makes it durable.
pub fn write_log(
    folder: &Path,
    encoding: Encoding,
    id: &str,
    write: impl FnOnce(&mut dyn Write) -> Result<(), WriteError>,
) -> Result<()> {
    let path = folder.join(Generation::current(encoding).to_string());
    let file = files::create_file(&path)?;
    let mut out = BufWriter::<&File>::new(&file);
    write(&mut out).map_err(|stop| stop.explain(id, &path))?;
    out.flush().and_then(|()| files::flush(&file)).at(&path)?;
    Ok(files::sync_parent(&path)?)
}

/// Hands each event of a session to `visit`. A log that cannot be read to its end is an error.
pub fn each_event(
    entry: &SessionEntry,
    job: &Job,
    visit: impl FnMut(Event) -> Result<(), BuildError>,
) -> Result<(), WriteError> {
    drain(entry.open_to_rewrite()?, entry, job, visit)
}

pub fn drain(
    mut reader: Reader<OpenFile>,
    entry: &SessionEntry,
    job: &Job,
    mut visit: impl FnMut(Event) -> Result<(), BuildError>,
) -> Result<(), WriteError> {
    for event in &mut reader {
        job.proceed()?;
        visit(event)?;
    }
    Ok(reader.finish().map(drop).map_err(|error| Error::io(&entry.file, &error))?)
}

/// As DSH names its sessions.
pub fn new_id(is_subagent: bool) -> String {
    format!("{}{}", if is_subagent { "" } else { "session-" }, uuid::Uuid::new_v4())
}

pub fn check_not_newer(entry: &SessionEntry) -> Result<()> {
    match entry.summary.format {
        ..=FORMAT => Ok(()),
        format => Err(Error::NewerFormat { id: entry.id(), format }),
    }
}

/// For a change that leaves older generations behind.
pub fn check_older_is_stale(entry: &SessionEntry) -> Result<()> {
    if entry.summary.older_has_grown {
        Err(Error::OlderDshWrote { id: entry.id() })
    } else {
        Ok(())
    }
}

/// The header of a session whose log can be carried over as it is.
pub fn sound_header(draft: &PlanBuilder, entry: &SessionEntry) -> Result<Header> {
    draft.check_not_in_store(&entry.id())?;
    check_not_newer(entry)?;
    let view = draft.view;
    view.check_not_from_newer_dsh(entry)?;
    let is_in_place = health::in_placement(entry, &view.home, Some(view.encoding)).is_empty();
    let is_alone = view.copies(&entry.id()).len() == 1 && health::conflicts(entry).is_empty();
    let is_sound = health::is_sound(entry) && is_in_place && is_alone;
    entry
        .header()
        .filter(|_| is_sound)
        .cloned()
        .ok_or_else(|| Error::SessionDamaged { id: entry.id() })
}

/// Replaces a sound session with one that has `header`, the same events as `adapt` leaves them,
/// and then `last`.
pub fn carry_over(
    draft: &mut PlanBuilder,
    entry: &Arc<SessionEntry>,
    header: Header,
    adapt: impl Fn(&mut Event) + Send + Sync + 'static,
    last: Option<Event>,
) {
    let (source, new_header) = (entry.clone(), header.clone());
    let log = LogSource::written(move |out, encoding, job| {
        let mut builder = Builder::new(out, encoding, &new_header)?;
        each_event(&source, job, |mut event| {
            adapt(&mut event);
            builder.carry(event).map(drop)
        })?;
        last.clone().map(|event| builder.append(event)).transpose()?;
        Ok(builder.finish().map(drop)?)
    });
    draft.set_aside(entry);
    build(draft, entry, &header, log, true);
}

type WriteLogFn = dyn Fn(&mut dyn Write, Encoding, &Job) -> Result<(), WriteError> + Send + Sync;

/// Where a rebuilt folder's log comes from.
pub enum LogSource {
    /// Byte for byte, under the name that its header calls for.
    Copied,
    Written(Box<WriteLogFn>),
}

impl LogSource {
    pub fn written(
        write: impl Fn(&mut dyn Write, Encoding, &Job) -> Result<(), WriteError> + Send + Sync + 'static,
    ) -> Self {
        Self::Written(Box::new(write))
    }
}

/// Adds a folder where `header` says, with `log` and the files that plugins keep beside `source`.
pub fn build(
    draft: &mut PlanBuilder,
    source: &Arc<SessionEntry>,
    header: &Header,
    log: LogSource,
    keeps_older: bool,
) {
    let location = Location::of(header).unwrap_or_else(|| source.location.clone());
    let (source, id, encoding) = (source.clone(), header.id.clone(), draft.view.encoding);
    let version = if matches!(log, LogSource::Copied) { source.summary.format } else { FORMAT };
    if matches!(log, LogSource::Copied) && draft.view.newer_dsh_reason(&source).is_some() {
        // Drydock's rules cannot judge it.
        draft.plan.copies.insert(location.clone());
    }
    // An older DSH would find the old folder in the header of an older generation.
    let keeps_older = keeps_older && source.cwd() == header.cwd.as_deref();
    let build_fn = move |folder: &Path, job: &Job| {
        match &log {
            LogSource::Copied => files::copy(
                &source.file,
                &folder.join(Generation { version, encoding }.to_string()),
            )?,
            LogSource::Written(write) => {
                write_log(folder, encoding, &id, |out| write(out, encoding, job))?
            }
        }
        let is_older = |older: &&LogFile| {
            older.generation.version < version && older.generation.encoding == encoding
        };
        for older in source.folder.logs.iter().filter(is_older).filter(|_| keeps_older) {
            let (from, to) = (older.path_in(&source.path), older.path_in(folder));
            // Linked, it is the very same file, and takes no more space.
            if from.is_file() && (source.file != from || version > source.summary.format) {
                files::link_or_copy(&from, &to)?;
            }
        }
        let conflicts: Vec<_> = source.conflict_copies().into_iter().map(|it| it.file).collect();
        for name in source.names_not_dshs() {
            let path = source.path.join(name);
            // Those copies, and links, stay with the folder that is kept for undo.
            if !conflicts.contains(&path) {
                files::copy_tree(&path, &folder.join(name))?;
            }
        }
        Ok(())
    };
    draft.build(header, location, Box::new(build_fn));
}
