//! Writing a log, and reading the one that it is made from.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;

use drydock_archive::WriteError;
use drydock_base::api::{Error, Job, Result};
use drydock_catalogue::SessionEntry;
use dsh_home::files::OpenFile;
use dsh_home::names::Generation;
use dsh_home::{At, files};
use dsh_log::{BuildError, Builder, Encoding, Event, Header, Reader};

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

/// Writes a log with `header`, the events of the sound `source` as `adapt` leaves them, and `last`.
pub fn write_adapted(
    (source, header): (&SessionEntry, &Header),
    adapt: impl Fn(&mut Event),
    last: &[Event],
    out: &mut dyn Write,
    encoding: Encoding,
    job: &Job,
) -> Result<(), WriteError> {
    let mut builder = Builder::new(out, encoding, header)?;
    each_event(source, job, |mut event| {
        adapt(&mut event);
        builder.carry(event).map(drop)
    })?;
    last.iter().try_for_each(|event| builder.carry(event.clone()).map(drop))?;
    Ok(builder.finish().map(drop)?)
}

/// Hands each event of a session to `visit`. A log that cannot be read to its end is an error.
pub fn each_event(
    entry: &SessionEntry,
    job: &Job,
    visit: impl FnMut(Event) -> Result<(), BuildError>,
) -> Result<(), WriteError> {
    each_event_of(entry.open_to_rewrite()?, entry, job, visit)
}

pub fn each_event_of(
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
