//! The project files that a session's tools created, changed or read.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use drydock_base::api::{BlockedReason, Evidence, FileUse, Job, RelatedFile, Result, Subject};
use dsh_home::files;
use dsh_log::Kind;
use rayon::prelude::*;

use crate::file_uses::FileUseFinder;
use crate::{Catalogue, HomeView, SessionEntry};

const MOST_EVIDENCE: usize = 20;

type Touched = BTreeMap<PathBuf, Vec<Evidence>>;

impl Catalogue {
    /// Those of the sessions `ids` and of their subagents: first the created, last the only read.
    pub fn related_files(&self, ids: &[String], job: &Job) -> Result<Vec<RelatedFile>> {
        let view = self.view(job)?;
        let roots = ids.iter().map(|id| view.resolve(id)).collect::<Result<Vec<_>>>()?;
        let sessions = view.families(&roots).concat();
        let mut related = related_to(&view, &sessions, job)?;
        let own: HashSet<_> = sessions.iter().map(|entry| entry.id()).collect();
        let works_there = |entry: &Arc<SessionEntry>| {
            let folder = entry.cwd().and_then(|cwd| view.resolve_folder(cwd));
            folder.is_some_and(|folder| related.iter().any(|file| file.path.starts_with(&folder)))
        };
        let others: Vec<_> =
            view.sessions().filter(|it| !own.contains(&it.id())).filter(works_there).collect();
        let touched = others.par_iter().map(|entry| touched_by(entry, job));
        for (entry, touched) in others.iter().zip(touched.collect::<Result<Vec<_>>>()?) {
            let root = view.root_of(entry);
            let other = Subject::new(root.id(), root.summary.title.clone());
            for file in related.iter_mut().filter(|file| touched.contains_key(&file.path)) {
                file.others.extend(Some(other.clone()).filter(|it| !file.others.contains(it)));
            }
        }
        Ok(related)
    }
}

/// Without the other sessions that touched them.
pub fn related_to(
    view: &HomeView,
    sessions: &[Arc<SessionEntry>],
    job: &Job,
) -> Result<Vec<RelatedFile>> {
    let mut related = BTreeMap::<PathBuf, RelatedFile>::new();
    for entry in sessions {
        let project = view.root_of(entry).cwd().and_then(|it| view.resolve_folder(it));
        for (path, evidence) in touched_by(entry, job)? {
            let file = related.entry(path.clone()).or_insert_with(|| RelatedFile {
                bytes: path.symlink_metadata().map_or(0, |found| found.len()),
                hindrance: blocked_reason(view, &path, project.as_deref()),
                touch: FileUse::Read,
                evidence: Vec::new(),
                others: Vec::new(),
                path,
            });
            file.touch = evidence.iter().map(|it| it.touch).fold(file.touch, FileUse::max);
            file.evidence.extend(evidence);
            file.evidence.sort_by_key(|it| std::cmp::Reverse(it.touch));
            file.evidence.truncate(MOST_EVIDENCE);
        }
    }
    let mut related: Vec<_> = related.into_values().filter(|it| !it.path.is_dir()).collect();
    related.sort_by_key(|file| std::cmp::Reverse(file.touch));
    Ok(related)
}

fn blocked_reason(view: &HomeView, path: &Path, project: Option<&str>) -> Option<BlockedReason> {
    let is_dshs = path.starts_with(files::resolve(view.home.root()))
        && project.is_none_or(|it| !Path::new(it).starts_with(files::resolve(view.home.root())));
    match path.symlink_metadata() {
        _ if is_dshs || view.check_outside(path).is_err() => Some(BlockedReason::Outside),
        _ if project.is_none_or(|project| !path.starts_with(project)) => {
            Some(BlockedReason::Outside)
        }
        Err(_) => Some(BlockedReason::Gone),
        Ok(found) => (!found.is_file()).then_some(BlockedReason::NotAFile),
    }
}

/// A log that cannot be read gives what comes before its fault.
fn touched_by(entry: &SessionEntry, job: &Job) -> Result<Touched> {
    let (mut finder, mut touched, mut turn) =
        (FileUseFinder::of_all(entry.cwd()), Touched::new(), 0);
    for event in entry.open().into_iter().flatten() {
        job.proceed()?;
        turn += u32::from(event.kind == Kind::TurnStart);
        finder.note(&event, &mut |path, touch, tool| {
            // Links are resolved in all but the file itself, which must not pass for its target.
            let path = match (path.parent(), path.file_name()) {
                (Some(folder), Some(name)) if path.is_absolute() => {
                    files::resolve(folder).join(name)
                }
                _ => path,
            };
            let evidence = Evidence { session_id: entry.id(), turn, tool: tool.to_owned(), touch };
            let known = touched.entry(path).or_default();
            known.extend(Some(evidence).filter(|new| known.last() != Some(new)));
        });
    }
    Ok(touched)
}
