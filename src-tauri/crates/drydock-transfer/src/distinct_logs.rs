//! Finds the conversations among all the files that claim one session's id.

use std::sync::Arc;

use drydock_archive::MessageHashes;
use drydock_base::api::{Job, Result};
use drydock_catalogue::health::MisplacedLog;
use drydock_catalogue::{HomeView, SessionEntry};
use dsh_home::names::Generation;
use dsh_log::Encoding;

use crate::each_event;

/// First the file that keeps the id, then each that holds something the ones before it lack.
pub fn distinct_logs(
    view: &HomeView,
    id: &str,
    misplaced_logs: &[MisplacedLog],
    job: &Job,
) -> Result<Vec<Arc<SessionEntry>>> {
    let copies = view.copies(id);
    let mut files: Vec<_> = copies
        .iter()
        .flat_map(current_logs)
        .chain(copies.iter().flat_map(|copy| copy.conflict_copies()).map(Arc::new))
        .chain(misplaced_logs.iter().map(|misplaced| Arc::new(misplaced.entry.clone())))
        .collect();
    files.retain(|file| holds_something(file));
    let behind: Vec<_> = copies
        .iter()
        .filter(|copy| copy.summary.older_has_grown || copy.summary.has_lost_rows())
        .filter_map(|copy| copy.generation(copy.older.as_ref()?))
        .collect();
    if files.len() + behind.len() < 2 {
        return Ok(files);
    }
    let mut files =
        files.into_iter().map(|file| Ok((said(&file, job)?, file))).collect::<Result<Vec<_>>>()?;
    files.sort_by_key(|(said, file)| {
        let folder = file.cwd().and_then(|cwd| view.resolve_folder(cwd));
        let is_listed = folder
            .as_ref()
            .and_then(|folder| view.registry.workspace_at(folder))
            .is_some_and(|workspace| workspace.session_ids.iter().any(|member| member == id));
        std::cmp::Reverse((
            said.len(),
            is_listed,
            folder.is_some(),
            file.summary.findings.is_empty(),
            file.summary.events,
        ))
    });
    // An older generation takes the id only if it has all that the one DSH reads has, and more.
    for file in behind {
        let said = said(&file, job)?;
        let is_fuller = files.first().is_some_and(|(first, current)| {
            current.summary.has_lost_rows() && first.len() < said.len() && is_within(first, &said)
        });
        files.insert(if is_fuller { 0 } else { files.len() }, (said, Arc::new(file)));
    }
    let mut kept = Vec::<(Vec<u64>, _)>::new();
    for (said, file) in files {
        if !kept.iter().any(|(whole, _)| is_within(&said, whole)) {
            kept.push((said, file));
        }
    }
    Ok(kept.into_iter().map(|(_, file)| file).collect())
}

fn holds_something(file: &SessionEntry) -> bool {
    file.summary.events > 0 || file.header().is_some() || file.summary.unreadable.is_some()
}

/// Of each encoding, the newest generation that is not empty. Failing that, what a crash left.
fn current_logs(copy: &Arc<SessionEntry>) -> Vec<Arc<SessionEntry>> {
    let newest = |encoding| {
        let logs = copy.folder.logs.iter().rev().filter(|log| log.generation.encoding == encoding);
        let mut entries = logs.filter_map(|log| {
            if *log == copy.log { Some(copy.clone()) } else { copy.generation(log).map(Arc::new) }
        });
        entries.find(|entry| holds_something(entry))
    };
    let temporary = copy.folder.others.iter().filter_map(|name| {
        SessionEntry::of_file(
            &copy.path.join(name),
            &copy.location,
            Generation::of_temporary(name)?,
        )
    });
    match [Encoding::Zstd, Encoding::Raw].into_iter().filter_map(newest).collect::<Vec<_>>() {
        none if none.is_empty() => temporary.map(Arc::new).collect(),
        logs => logs,
    }
}

/// The fingerprints of its prompts, replies and tool results.
fn said(file: &SessionEntry, job: &Job) -> Result<Vec<u64>> {
    let mut said = Vec::new();
    let read = each_event(file, job, |event| {
        said.extend(MessageHashes::fingerprint(&event));
        Ok(())
    });
    read.map(|()| said).map_err(|stop| stop.explain(&file.id(), &file.file))
}

fn is_within(part: &[u64], whole: &[u64]) -> bool {
    let mut whole = whole.iter();
    part.iter().all(|message| whole.any(|found| found == message))
}
