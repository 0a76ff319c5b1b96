//! Faults that belong to no session in the list.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use dsh_home::names::{self, Generation};
use dsh_home::{Location, PatchFault, files};
use dsh_log::{Encoding, FORMAT};

use crate::api::{Cause, Error, Finding, Severity};
use crate::catalogue::Entry;
use crate::change::Area;
use crate::snapshot::Snapshot;

/// A file that may hold a conversation, and lies where DSH will not open it.
pub struct Stray {
    pub entry: Entry,
    /// Whether it lies directly in a project, rather than unpublished in a session's folder.
    pub is_loose: bool,
}

pub(super) fn strays(snapshot: &Snapshot) -> Vec<Stray> {
    let loose = snapshot.contents.loose_files.iter().filter_map(|location| {
        let path = snapshot.home.session_folder(location);
        let encoding = if path.extension()? == "zstd" { Encoding::Zstd } else { Encoding::Raw };
        let entry = Entry::of_file(&path, location, Generation { version: FORMAT, encoding });
        Some(Stray {
            entry: entry.filter(|_| names::looks_like_log(location.name()))?,
            is_loose: true,
        })
    });
    // A running DSH may be publishing it right now.
    let folders = snapshot.contents.without_log.iter().filter(|_| !snapshot.presence.is_running());
    let unpublished = folders.flat_map(|(location, folder)| {
        folder.others.iter().filter_map(move |name| {
            let path = snapshot.home.session_folder(location).join(name);
            let entry = match Generation::of_temporary(name) {
                Some(generation) => Entry::of_file(&path, location, generation)?,
                None => Entry::of_file(&path, location, Generation::of_conflict_copy(name)?)
                    .filter(|copy| copy.header().is_some())?,
            };
            Some(Stray { entry, is_loose: false })
        })
    });
    loose.chain(unpublished.filter(|it| !snapshot.is_in_store(&it.entry.id()))).collect()
}

pub fn strays_by_id(snapshot: &Snapshot) -> BTreeMap<String, Vec<Stray>> {
    let mut by_id = BTreeMap::<_, Vec<_>>::new();
    strays(snapshot)
        .into_iter()
        .for_each(|stray| by_id.entry(stray.entry.id()).or_default().push(stray));
    by_id
}

/// Those of [`all_leftovers`] that a repair may set aside.
pub fn leftovers(snapshot: &Snapshot) -> Vec<(Area, Location, Finding)> {
    all_leftovers(snapshot).into_iter().filter(|(.., finding)| finding.repairable).collect()
}

/// Files and folders that hold no conversation and are in the way, with the finding about each.
fn all_leftovers(snapshot: &Snapshot) -> Vec<(Area, Location, Finding)> {
    let (home, mut leftovers) = (&snapshot.home, Vec::new());
    let mut report = |area: Area, location: Location, code, cause, severity, detail: &str| {
        let repairable = area == Area::Home || !snapshot.is_in_store(&location.id());
        let finding = about(&area.path(home, &location), code, cause, severity, repairable, detail);
        leftovers.push((area, location, finding));
    };
    for location in
        snapshot.contents.loose_files.iter().filter(|file| snapshot.get(&file.id()).is_some())
    {
        let detail = "a file has the name of a session's folder";
        report(
            Area::Sessions,
            location.clone(),
            "name-clash",
            Cause::Misplaced,
            Severity::WillNotOpen,
            detail,
        );
    }
    for (location, folder) in &snapshot.contents.without_log {
        if folder.others.iter().any(|name| Generation::parse(name).is_some()) {
            let detail = "what is named like a log is not a file";
            report(
                Area::Session,
                location.clone(),
                "not-a-file",
                Cause::Misplaced,
                Severity::StopsDsh,
                detail,
            );
        }
    }
    if !snapshot.presence.is_running() {
        let names = files::names_in(&home.storages()).unwrap_or_default();
        let temporary = names.iter().filter(|name| name.starts_with('.') && name.ends_with(".tmp"));
        for location in temporary.filter_map(|name| Location::new("storages", name)) {
            report(
                Area::Home,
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

pub(super) fn findings(snapshot: &Snapshot, now: jiff::Timestamp) -> Vec<Finding> {
    let (home, mut findings) = (&snapshot.home, Vec::new());
    if let Some(error) = &snapshot.registry_error {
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
    if let Some(error) = snapshot.interruption() {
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
    for error in &snapshot.contents.problems {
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
    findings.extend(strays(snapshot).iter().map(|Stray { entry, is_loose }| match is_loose {
        true => about(
            &entry.file,
            "flat-layout",
            Cause::Misplaced,
            Severity::StopsDsh,
            true,
            "a log lies directly in a project's folder",
        ),
        false => about(
            &entry.file,
            "orphan-tmp",
            Cause::Unpublished,
            Severity::WillNotOpen,
            true,
            "the session has only a temporary file",
        ),
    }));
    let links = snapshot
        .contents
        .links
        .iter()
        .map(|link| home.session_folder(link))
        .chain(snapshot.contents.linked_projects.iter().cloned())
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
    findings.extend(all_leftovers(snapshot).into_iter().map(|(.., finding)| finding));
    findings.extend(super::store::finding(snapshot));
    for workspace in snapshot.registry.workspaces() {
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
