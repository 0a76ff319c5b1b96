//! Plans a session's folder with its log written anew, as moving and repairing do.

use std::io::Write;
use std::path::Path;
use std::sync::Arc;

use drydock_archive::WriteError;
use drydock_base::api::{Error, Job, Result};
use drydock_catalogue::{SessionEntry, health};
use drydock_journal::PlanBuilder;
use drydock_transfer::{write_adapted, write_log};
use dsh_home::names::Generation;
use dsh_home::{Location, LogFile, files};
use dsh_log::{Encoding, Event, FORMAT, Header};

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
    entry
        .header()
        .filter(|_| health::needs_no_repair(view, entry))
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
    last: Vec<Event>,
) {
    let (source, new_header) = (entry.clone(), header.clone());
    let log = LogSource::written(move |out, encoding, job| {
        write_adapted((&source, &new_header), &adapt, &last, out, encoding, job)
    });
    draft.set_aside(entry);
    build(draft, entry, &header, log, true);
}

/// The folder that was last added to the plan also gets what plugins keep beside `live`.
pub fn keep_plugin_files(draft: &mut PlanBuilder, live: &Arc<SessionEntry>) {
    let live = live.clone();
    draft.extend_last_build(Box::new(move |folder, _| {
        let copy = |name: &String| files::copy_tree(&live.path.join(name), &folder.join(name));
        Ok(live.names_not_dshs().try_for_each(copy)?)
    }));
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
        draft.mark_as_copy(location.clone());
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
