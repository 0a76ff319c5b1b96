//! Faults that belong to no session in the list.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use drydock_base::api::{Cause, Error, Finding, Severity};
use dsh_home::names::Generation;
use dsh_home::{Location, PatchFault, files, names};
use dsh_log::{Encoding, FORMAT};

use super::store;
use crate::{HomeView, SessionEntry};

/// A file that may hold a conversation, and lies where DSH will not open it.
pub struct MisplacedLog {
    pub entry: SessionEntry,
    /// Whether it lies directly in a project, rather than unpublished in a session's folder.
    pub is_loose: bool,
}

pub fn misplaced_logs(view: &HomeView) -> Vec<MisplacedLog> {
    let loose = view.contents.loose_files.iter().filter_map(|location| {
        let path = view.home.session_folder(location);
        let encoding = if path.extension()? == "zstd" { Encoding::Zstd } else { Encoding::Raw };
        let entry =
            SessionEntry::of_file(&path, location, Generation { version: FORMAT, encoding });
        Some(MisplacedLog {
            entry: entry.filter(|_| names::looks_like_log(location.name()))?,
            is_loose: true,
        })
    });
    // A running DSH may be publishing it right now.
    let folders = view.contents.without_log.iter().filter(|_| !view.presence.is_running());
    let unpublished = folders.flat_map(|(location, folder)| {
        folder.others.iter().filter_map(move |name| {
            let path = view.home.session_folder(location).join(name);
            let entry = match Generation::of_temporary(name) {
                Some(generation) => SessionEntry::of_file(&path, location, generation)?,
                None => SessionEntry::of_file(&path, location, Generation::of_conflict_copy(name)?)
                    .filter(|copy| copy.header().is_some())?,
            };
            Some(MisplacedLog { entry, is_loose: false })
        })
    });
    loose.chain(unpublished.filter(|it| !view.is_in_store(&it.entry.id()))).collect()
}

pub fn misplaced_logs_by_id(view: &HomeView) -> BTreeMap<String, Vec<MisplacedLog>> {
    let mut by_id = BTreeMap::<_, Vec<_>>::new();
    misplaced_logs(view)
        .into_iter()
        .for_each(|misplaced| by_id.entry(misplaced.entry.id()).or_default().push(misplaced));
    by_id
}

#[derive(Clone, Copy, PartialEq)]
pub enum LeftoverKind {
    SessionFolder,
    FileInProject,
    FileInHome,
}

/// Those of [`all_leftovers`] that a repair may set aside.
pub fn leftovers(view: &HomeView) -> Vec<(LeftoverKind, Location, Finding)> {
    all_leftovers(view).into_iter().filter(|(.., finding)| finding.repairable).collect()
}

/// Files and folders that hold no conversation and are in the way, with the finding about each.
fn all_leftovers(view: &HomeView) -> Vec<(LeftoverKind, Location, Finding)> {
    let (home, mut leftovers) = (&view.home, Vec::new());
    let mut report =
        |kind: LeftoverKind, location: Location, code, cause, severity, detail: &str| {
            let in_sessions = kind != LeftoverKind::FileInHome;
            let repairable = !(in_sessions && view.is_in_store(&location.id()));
            let path = location.under(if in_sessions { home.sessions() } else { home.root() });
            let finding = about(&path, code, cause, severity, repairable, detail);
            leftovers.push((kind, location, finding));
        };
    for location in view.contents.loose_files.iter().filter(|file| view.get(&file.id()).is_some()) {
        let detail = "a file has the name of a session's folder";
        report(
            LeftoverKind::FileInProject,
            location.clone(),
            "name-clash",
            Cause::Misplaced,
            Severity::WillNotOpen,
            detail,
        );
    }
    for (location, folder) in &view.contents.without_log {
        if folder.others.iter().any(|name| Generation::parse(name).is_some()) {
            let detail = "what is named like a log is not a file";
            report(
                LeftoverKind::SessionFolder,
                location.clone(),
                "not-a-file",
                Cause::Misplaced,
                Severity::StopsDsh,
                detail,
            );
        }
    }
    if !view.presence.is_running() {
        let names = files::names_in(&home.storages()).unwrap_or_default();
        let temporary = names.iter().filter(|name| name.starts_with('.') && name.ends_with(".tmp"));
        for location in temporary.filter_map(|name| Location::new("storages", name)) {
            report(
                LeftoverKind::FileInHome,
                location,
                "orphan-tmp",
                Cause::Leftover,
                Severity::Harmless,
                "a crash left a temporary file",
            );
        }
    }
    leftovers
}

pub(super) fn findings(view: &HomeView, now: jiff::Timestamp) -> Vec<Finding> {
    let (home, mut findings) = (&view.home, Vec::new());
    if let Some(error) = &view.registry_error {
        let can_salvage = matches!(error, Error::BrokenRegistry { .. })
            && matches!(home.salvage_registry(now), Ok(Some(_)));
        findings.push(about(
            &home.registry_path(),
            "broken-workspace-json",
            Cause::BrokenRegistry,
            Severity::StopsDsh,
            can_salvage,
            error,
        ));
    }
    if let Some(error) = view.interruption() {
        let detail = format!("{error} {}", error.hint());
        findings.push(about(
            home.root(),
            "interrupted-operation",
            Cause::Interrupted,
            Severity::WillNotOpen,
            false,
            &detail,
        ));
    }
    for error in &view.contents.problems {
        findings.push(about(
            home.sessions(),
            "unreadable",
            Cause::Unreadable,
            Severity::StopsDsh,
            false,
            error,
        ));
    }
    findings.extend(home.patch_faults().into_iter().map(|fault| match fault {
        PatchFault::Invalid { patch, detail } => about(
            &patch,
            "invalid-patch",
            Cause::BrokenSettings,
            Severity::StopsDsh,
            false,
            &detail,
        ),
        PatchFault::MissingPlugin { patch, plugin } => about(
            &plugin,
            "missing-plugin",
            Cause::PluginMissing,
            Severity::Harmless,
            false,
            &format!("{} names it", patch.display()),
        ),
    }));
    findings.extend(misplaced_logs(view).iter().map(|MisplacedLog { entry, is_loose }| {
        if *is_loose {
            about(
                &entry.file,
                "flat-layout",
                Cause::Misplaced,
                Severity::StopsDsh,
                true,
                "a log lies directly in a project's folder",
            )
        } else {
            about(
                &entry.file,
                "orphan-tmp",
                Cause::Unpublished,
                Severity::WillNotOpen,
                true,
                "the session has only a temporary file",
            )
        }
    }));
    let links = view
        .contents
        .links
        .iter()
        .map(|link| home.session_folder(link))
        .chain(view.contents.linked_projects.iter().cloned())
        .filter(|link: &PathBuf| link.is_dir());
    findings.extend(links.map(|link| {
        about(
            &link,
            "linked-folder",
            Cause::Misplaced,
            Severity::WillNotOpen,
            false,
            "DSH follows no link to a project or a session",
        )
    }));
    findings.extend(all_leftovers(view).into_iter().map(|(.., finding)| finding));
    findings.extend(store::finding(view));
    for workspace in view.registry.workspaces() {
        if !names::is_full_path_here(&workspace.path) {
            findings.push(about(
                workspace.path.as_ref(),
                "foreign-workspace",
                Cause::ForeignWorkspace,
                Severity::Harmless,
                false,
                "a workspace has a path of another OS, so DSH shows no session in it",
            ));
        }
    }
    findings
}

pub(super) fn about(
    path: &Path,
    code: &str,
    cause: Cause,
    severity: Severity,
    repairable: bool,
    detail: &(impl ToString + ?Sized),
) -> Finding {
    let path = Some(path.display().to_string());
    Finding {
        code: code.to_owned(),
        session_id: None,
        path,
        cause,
        severity,
        repairable,
        detail: detail.to_string(),
    }
}
