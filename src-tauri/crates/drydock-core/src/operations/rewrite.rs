//! Writing a session's log anew, which moving, renaming, repairing and importing all do.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;
use std::sync::Arc;

use dsh_home::names::Generation;
use dsh_home::{At, Location, files};
use dsh_log::{BuildError, Builder, Encoding, Event, FORMAT, Header};

use crate::api::{Error, Job, Result, Severity};
use crate::catalogue::Entry;
use crate::change::Draft;
use crate::health;

/// Why writing a log stopped.
pub enum Stop {
    Build(BuildError),
    Other(Error),
}

impl From<BuildError> for Stop {
    fn from(error: BuildError) -> Self {
        Self::Build(error)
    }
}

impl From<std::io::Error> for Stop {
    fn from(error: std::io::Error) -> Self {
        Self::Build(error.into())
    }
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Other(error)
    }
}

impl Stop {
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
    write: impl FnOnce(&mut dyn Write) -> Result<(), Stop>,
) -> Result<()> {
    let path = folder.join(Generation::current(encoding).to_string());
    let file = files::create_file(&path)?;
    let mut out = BufWriter::<&File>::new(&file);
    write(&mut out).map_err(|stop| stop.explain(id, &path))?;
    out.flush().and_then(|()| file.sync_all()).at(&path)?;
    Ok(files::sync_parent(&path)?)
}

/// Hands each event of a session to `visit`. A log that cannot be read to its end is an error.
pub fn each_event(
    entry: &Entry,
    job: &Job,
    mut visit: impl FnMut(Event) -> Result<(), BuildError>,
) -> Result<(), Stop> {
    let mut reader = entry.open()?;
    for event in &mut reader {
        job.proceed()?;
        visit(event)?;
    }
    Ok(reader.finish().map(drop).map_err(|error| Error::io(&entry.log_path(), &error))?)
}

pub fn check_not_newer(entry: &Entry) -> Result<()> {
    let format = entry.summary.format.max(entry.log.generation.version);
    if format > FORMAT { Err(Error::NewerFormat { id: entry.id(), format }) } else { Ok(()) }
}

/// The header of a session whose log can be carried over as it is.
pub fn sound_header(draft: &Draft, entry: &Entry) -> Result<Header> {
    check_not_newer(entry)?;
    let snapshot = draft.snapshot;
    let faults = [
        health::in_log(entry),
        health::in_placement(entry, &snapshot.home, Some(snapshot.encoding)),
    ]
    .concat();
    let is_sound = faults.iter().all(|fault| fault.severity == Severity::Harmless)
        && snapshot.copies(&entry.id()).len() == 1;
    entry
        .header()
        .filter(|_| is_sound)
        .cloned()
        .ok_or_else(|| Error::SessionDamaged { id: entry.id() })
}

/// Replaces a sound session with one that has `header`, the same events, and then `last`.
pub fn carry_over(draft: &mut Draft, entry: &Arc<Entry>, header: Header, last: Option<Event>) {
    let (source, new_header) = (entry.clone(), header.clone());
    replace(draft, entry, &header, move |out, encoding, job| {
        let mut builder = Builder::new(out, encoding, &new_header)?;
        each_event(&source, job, |event| builder.carry(event).map(drop))?;
        last.clone().map(|event| builder.append(event)).transpose()?;
        Ok(builder.finish().map(drop)?)
    });
}

/// Replaces a session's folder with one that has the log that `write` makes, and its other files.
pub fn replace(
    draft: &mut Draft,
    entry: &Arc<Entry>,
    header: &Header,
    write: impl Fn(&mut dyn Write, Encoding, &Job) -> Result<(), Stop> + Send + Sync + 'static,
) {
    let location = Location::of(header).unwrap_or_else(|| entry.location.clone());
    let (source, id, encoding) = (entry.clone(), header.id.clone(), draft.snapshot.encoding);
    // An older DSH would find the old folder in the header of an older generation.
    let keeps_generations = entry.cwd() == header.cwd.as_deref() && location == entry.location;
    let recipe = move |folder: &Path, job: &Job| {
        write_log(folder, encoding, &id, |out| write(out, encoding, job))?;
        let older = source.folder.logs.iter().map(|log| log.generation);
        let older = older.filter(|older| {
            keeps_generations && older.version < FORMAT && older.encoding == encoding
        });
        let others =
            source.folder.others.iter().filter(|name| Generation::parse(name).is_none()).cloned();
        older
            .map(|older| older.to_string())
            .chain(others)
            .try_for_each(|name| copy_tree(&source.path.join(&name), &folder.join(&name)))
    };
    draft.set_aside(entry);
    draft.build(header, location.clone(), Box::new(recipe));
}

/// Links are not followed, and stay with the copy that is kept for undo.
fn copy_tree(from: &Path, to: &Path) -> Result<()> {
    for file in walkdir::WalkDir::new(from).follow_root_links(false) {
        let file = file.map_err(std::io::Error::from).at(from)?;
        if file.file_type().is_file() {
            let inner = file.path().strip_prefix(from).unwrap_or(file.path());
            files::copy(
                file.path(),
                &to.components().chain(inner.components()).collect::<std::path::PathBuf>(),
            )?;
        }
    }
    Ok(())
}
