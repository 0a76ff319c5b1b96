//! Puts a session's folder back byte for byte.

use std::path::{Path, PathBuf};

use drydock_archive::{LogBlob, VerifiedBlob, entry_name};
use drydock_backup::manifest::{SavedFile, SavedSession};
use drydock_base::api::{Affected, Job, Result, SessionKind};
use drydock_journal::PlanBuilder;
use dsh_home::Location;
use dsh_home::names::Generation;
use dsh_log::{Code, FORMAT};

use super::RestoreSource;

/// Whether DSH would still list the other sessions with these very files in the home.
pub fn is_possible(
    draft: &PlanBuilder,
    source: &RestoreSource,
    row: &SavedSession,
) -> Result<bool> {
    let fits = |file: &SavedFile| {
        let (first, is_nested) =
            file.name.split_once('/').map_or((&*file.name, false), |(first, _)| (first, true));
        entry_name::unescape(&file.name).is_some()
            && Generation::parse(first)
                .is_none_or(|it| !is_nested && it.encoding == draft.view.encoding)
    };
    let published =
        row.files.iter().filter_map(|file| Some((Generation::parse(&file.name)?, file)));
    let Some((generation, file)) = published.max_by_key(|(generation, _)| generation.version)
    else {
        return Ok(row.files.iter().all(fits));
    };
    let log = LogBlob::new(source.verified.file(row, file).blob.clone(), &file.name);
    let (header, findings) =
        log.read(draft.job, |it| Ok((it.header().cloned(), it.finish()?.findings)))?;
    let is_in_place = header.filter(|_| !findings.has(Code::CorruptHeader)).is_none_or(|header| {
        header.id == row.facts.id
            && header.version == generation.version
            && (header.version > FORMAT || Location::of(&header).as_ref() == Some(&row.location))
    });
    Ok(row.files.iter().all(fits) && is_in_place && !findings.has(Code::RetiredHeaderField))
}

fn files_of(
    source: &RestoreSource,
    row: &SavedSession,
) -> impl Iterator<Item = (PathBuf, VerifiedBlob)> {
    row.files.iter().filter_map(|file| {
        Some((entry_name::unescape(&file.name)?, source.verified.file(row, file).clone()))
    })
}

/// What plugins kept beside the logs.
pub fn extras(source: &RestoreSource, row: &SavedSession) -> Vec<(PathBuf, VerifiedBlob)> {
    files_of(source, row).filter(|(name, _)| !is_dshs(name)).collect()
}

fn is_dshs(name: &Path) -> bool {
    let first = name.iter().next().and_then(|first| first.to_str()).unwrap_or_default();
    Generation::parse(first).or(Generation::of_temporary(first)).is_some()
}

pub fn add(draft: &mut PlanBuilder, source: &RestoreSource, row: &SavedSession) {
    let (facts, files) = (row.facts.clone(), files_of(source, row).collect::<Vec<_>>());
    let build_fn = move |folder: &Path, job: &Job| {
        files.iter().try_for_each(|(name, file)| file.extract(&folder.join(name), job))
    };
    draft.build_copy(&facts.id, row.location.clone(), Box::new(build_fn));
    draft.list_session(Affected {
        id: facts.id,
        title: facts.title,
        kind: if facts.delegator.is_some() { SessionKind::Subagent } else { SessionKind::Main },
        parent: facts.delegator,
        created_at: None,
        cwd: facts.cwd,
        turns: facts.turns,
        bytes: row.bytes(),
        bytes_after: None,
        source_id: None,
        repair: None,
        context: None,
    });
}
