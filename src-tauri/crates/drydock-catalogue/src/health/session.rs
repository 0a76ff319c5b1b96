//! Judges a session: its log, where it lies, and what it needs around it.

use std::collections::HashSet;

use drydock_archive::LogBlob;
use drydock_base::api::{Cause, Finding, Job, Severity};
use dsh_home::names::Generation;
use dsh_home::{Home, Location, names};
use dsh_log::attachment::Reference;
use dsh_log::{Code, Encoding, FORMAT, Grade, Header};

use super::{failed_turns, images, newer, store};
use crate::{HomeView, SessionEntry};

pub(super) fn finding(
    entry: &SessionEntry,
    code: &str,
    cause: Cause,
    severity: Severity,
    detail: String,
) -> Finding {
    let is_ours_to_write = entry.summary.format <= FORMAT && entry.summary.unreadable.is_none();
    // Only the user can say where a folder has gone.
    let path = entry.cwd().filter(|_| cause == Cause::FolderMissing).map(str::to_owned);
    let repairable = is_ours_to_write && cause != Cause::FolderMissing;
    Finding {
        code: code.to_owned(),
        session_id: Some(entry.id()),
        path,
        cause,
        severity,
        repairable,
        detail,
    }
}

/// [`of_session`], and then the faults that take longer to look for.
pub fn in_full(view: &HomeView, entry: &SessionEntry) -> Vec<Finding> {
    let mut findings = of_session(view, entry);
    let harmless = |code, cause, detail| finding(entry, code, cause, Severity::Harmless, detail);
    if let Some(older) =
        entry.older.filter(|_| entry.summary.older_has_grown && entry.summary.events > 0)
    {
        let detail =
            format!("{} has messages that {} lacks", older.generation, entry.log.generation);
        findings.push(harmless("older-generation-grew", Cause::OlderDshWrote, detail));
    }
    for name in conflicts(entry) {
        let detail = format!("{name} has messages that {} lacks", entry.log.generation);
        findings.push(finding(
            entry,
            "conflict-copy",
            Cause::ConflictCopy,
            Severity::OpensInPart,
            detail,
        ));
    }
    if let Some(workspace) = is_ungrouped(view, entry) {
        findings.push(harmless(
            "not-in-workspace",
            Cause::NotInWorkspace,
            format!("the workspace at {workspace} does not list it"),
        ));
    }
    // Under its lock, DSH may be about to publish it.
    if !view.presence.held.contains(&entry.location) {
        let temporary =
            entry.folder.others.iter().filter(|name| Generation::of_temporary(name).is_some());
        findings.extend(
            temporary.map(|name| {
                harmless("orphan-tmp", Cause::Leftover, format!("a crash left {name}"))
            }),
        );
    }
    if lacks_title(view, entry) {
        let detail = "DSH's cache has no title for it, so the sidebar says \"Untitled\"".to_owned();
        findings.push(harmless("missing-title", Cause::TitleMissing, detail));
    }
    if let count @ 1.. = entry.summary.inherited_prompts {
        let detail = format!("queued prompts from before the fork go with its next turn: {count}");
        findings.push(harmless("inherited-prompt", Cause::InheritedPrompt, detail));
    }
    findings.extend(images::needlessly_withheld(view, entry));
    let sent: HashSet<_> = entry.summary.needs.images.iter().flat_map(|it| &it.digest).collect();
    let is_unsent = |reference: &&Reference| !sent.contains(reference.digest());
    let is_missing = |reference: &&Reference| {
        !view.home.stands_alone() && !view.home.attachment_path(reference).exists()
    };
    for reference in entry.summary.attachments.iter().filter(is_unsent).filter(is_missing) {
        let detail =
            format!("{} is missing, and is not sent to the model", reference.digest().id());
        findings.push(Finding {
            repairable: false,
            ..harmless("missing-attachment", Cause::AttachmentMissing, detail)
        });
    }
    newer::limit_repair(view, entry, &mut findings);
    store::keep_what_matters(view, entry, &mut findings);
    findings
}

/// The names of its conflict copies that have messages of their own.
pub fn conflicts(entry: &SessionEntry) -> Vec<String> {
    let read = |entry: &SessionEntry| LogBlob::of_file(&entry.file)?.conversation(&Job::default());
    let mut copies = entry.conflict_copies();
    if !copies.is_empty()
        && let Ok(own) = read(entry)
    {
        copies.retain(|copy| !read(copy).is_ok_and(|said| own.contains(&said)));
    }
    copies.iter().map(|copy| names::last_part(&copy.file.to_string_lossy()).to_owned()).collect()
}

fn is_in_sidebar(header: &&Header) -> bool {
    !header.subagent && !header.side
}

/// Whether its log has a title that DSH's sidebar does not show.
pub fn lacks_title(view: &HomeView, entry: &SessionEntry) -> bool {
    let Some(header) = entry.header().filter(is_in_sidebar) else { return false };
    // DSH takes the title of a session that it has open from memory, and caches it later.
    entry.summary.title.is_some()
        && entry.summary.format <= FORMAT
        && !view.home.stands_alone()
        && !view.presence.held.contains(&entry.location)
        && view.title_cache().lacks_title(header)
        // The cache has one record for an id, which can match only one of its copies.
        && view.copies(&header.id).len() == 1
        && view.newer_dsh_reason(entry).is_none()
        // A newer DSH may match a record to its log by other rules.
        && !(entry.is_sign_of_newer_dsh() && view.title_cache().has_record(&header.id))
}

/// The workspace of its folder, if there is one and it does not list the session.
pub fn is_ungrouped(view: &HomeView, entry: &SessionEntry) -> Option<String> {
    let header = entry.header().filter(is_in_sidebar).filter(|_| view.registry.is_initialised())?;
    let path = view.resolve_folder(header.cwd.as_deref()?)?;
    let is_listed = view.membership.workspace(&header.id) == Some(&path);
    (!is_listed && view.registry.workspace_at(&path).is_some()).then_some(path)
}

/// Whether its events are valid as they are read.
pub fn is_sound(entry: &SessionEntry) -> bool {
    // The reader drops repeated rows only from an old log.
    let has_stray_rows = entry.summary.dropped_tail.is_some() && entry.summary.format == FORMAT;
    !has_stray_rows && in_log(entry).iter().all(|finding| finding.severity == Severity::Harmless)
}

/// Whether its log can be carried over, or added to, as it is.
pub fn needs_no_repair(view: &HomeView, entry: &SessionEntry) -> bool {
    is_sound(entry)
        && entry.header().is_some()
        && in_placement(entry, &view.home, Some(view.encoding)).is_empty()
        && view.copies(&entry.id()).len() == 1
        && conflicts(entry).is_empty()
}

/// All that keeps DSH from opening or continuing a session, worst first.
pub fn of_session(view: &HomeView, entry: &SessionEntry) -> Vec<Finding> {
    let mut findings = in_log(entry);
    newer::correct(view, entry, &mut findings);
    findings.extend(in_placement(entry, &view.home, Some(view.encoding)));
    for twin in view.copies(&entry.id()).iter().filter(|twin| twin.location != entry.location) {
        findings.push(finding(
            entry,
            "duplicate-id",
            Cause::Duplicate,
            Severity::StopsDsh,
            format!("{} has the same id", twin.location),
        ));
        findings.extend(in_placement(twin, &view.home, Some(view.encoding)));
    }
    findings.extend(in_surroundings(view, entry));
    findings.extend(newer::refusal(view, entry, &findings));
    findings.extend(failed_turns::refusal(entry));
    newer::limit_repair(view, entry, &mut findings);
    store::keep_what_matters(view, entry, &mut findings);
    findings.sort_by_key(|finding| std::cmp::Reverse(finding.severity));
    findings
}

/// By the rules that Drydock knows, whichever DSH wrote it.
pub fn in_log(entry: &SessionEntry) -> Vec<Finding> {
    // DSH reads every header to make its list.
    let if_unreadable =
        if entry.summary.header.is_none() { Severity::StopsDsh } else { Severity::WillNotOpen };
    let unreadable =
        entry.summary.unreadable.iter().map(|error| {
            finding(entry, "unreadable", Cause::Unreadable, if_unreadable, error.clone())
        });
    let found = entry.summary.findings.iter().map(|found| {
        let finding = finding(
            entry,
            &found.code.name(),
            cause(found.code),
            severity(entry, found.code),
            found.detail.clone(),
        );
        // To mend a reply that has only reasoning would be to invent words.
        Finding { repairable: finding.repairable && found.code != Code::ReasoningOnly, ..finding }
    });
    let is_emptied = entry.summary.events == 0
        && entry.summary.older_has_grown
        && entry.summary.findings.is_empty();
    let emptied = is_emptied.then(|| {
        finding(
            entry,
            "empty-log",
            Cause::RowsLost,
            Severity::OpensInPart,
            "it has only a header, and hides an older generation".to_owned(),
        )
    });
    unreadable.chain(found).chain(emptied).collect()
}

/// What stops all of DSH if the folder lies at its location in a root of this `encoding`.
pub fn in_placement(entry: &SessionEntry, home: &Home, encoding: Option<Encoding>) -> Vec<Finding> {
    let mut faults = Vec::new();
    if let Some(header) = entry.header() {
        let expected = Location::of(header).filter(|_| header.version <= FORMAT);
        if let Some(expected) =
            expected.filter(|expected| !expected.is_same_as(&entry.location, home.sessions()))
        {
            faults.push((
                "wrong-directory",
                format!("its header puts it at {expected}, not {}", entry.location),
            ));
        }
        if header.version != entry.log.generation.version {
            faults.push((
                "wrong-filename",
                format!("{} holds format v{}", entry.log.generation, header.version),
            ));
        }
    }
    let foreign = entry
        .folder
        .logs
        .iter()
        .filter(|log| encoding.is_some_and(|encoding| encoding != log.generation.encoding));
    faults.extend(foreign.map(|log| {
        ("mixed-encoding", format!("{} is packed unlike the other logs", log.generation))
    }));
    let impostors = entry.folder.others.iter().filter(|name| Generation::parse(name).is_some());
    faults.extend(impostors.map(|name| ("not-a-file", format!("{name} is not a file"))));
    faults
        .into_iter()
        .map(|(code, detail)| finding(entry, code, Cause::Misplaced, Severity::StopsDsh, detail))
        .collect()
}

fn in_surroundings(view: &HomeView, entry: &SessionEntry) -> Vec<Finding> {
    let mut findings = Vec::new();
    let mut report = |code, cause, severity, detail| {
        findings.push(finding(entry, code, cause, severity, detail))
    };
    match entry.cwd() {
        Some(cwd) if !names::is_full_path_here(cwd) => {
            // On Windows, DSH opens a session of `/home/x`, but no workspace can hold it.
            let opens = names::is_absolute(cwd, cfg!(windows));
            report(
                "foreign-cwd",
                Cause::FolderMissing,
                if opens { Severity::CannotContinue } else { Severity::WillNotOpen },
                format!("{cwd} is not a path on this OS"),
            );
        }
        Some(cwd) if view.resolve_folder(cwd).is_none() => {
            report(
                "missing-cwd",
                Cause::FolderMissing,
                Severity::CannotContinue,
                format!("{cwd} does not exist"),
            );
        }
        None if entry.header().is_some_and(|header| !header.subagent) => {
            report(
                "missing-cwd",
                Cause::FolderMissing,
                Severity::CannotContinue,
                "it names no folder".to_owned(),
            );
        }
        _ => {}
    }
    let needs = &entry.summary.needs;
    if let Some(preset) = needs.agent_preset.as_ref().filter(|preset| view.lacks_preset(preset)) {
        report(
            "missing-preset",
            Cause::PresetMissing,
            Severity::WillNotOpen,
            format!("the agent preset {preset} is not installed"),
        );
    }
    findings.extend(images::findings(view, entry));
    findings
}

fn severity(entry: &SessionEntry, code: Code) -> Severity {
    let tail = entry.summary.dropped_tail.as_ref();
    match tail.map_or(code.grade(), |tail| tail.grade(code)) {
        _ if code == Code::RetiredHeaderField => Severity::StopsDsh,
        Grade::Harmless => Severity::Harmless,
        Grade::OpensInPart => Severity::OpensInPart,
        Grade::CannotContinue => Severity::CannotContinue,
        Grade::WillNotOpen => Severity::WillNotOpen,
    }
}

fn cause(code: Code) -> Cause {
    use Code::*;
    match code {
        FutureVersion => Cause::NewerFormat,
        EmptyLog | CorruptHeader | SingleFrame | HeaderField | RetiredHeaderField => {
            Cause::DamagedHeader
        }
        ZeroFillTail | GarbageTail | CorruptMiddleFrame | UnparsableLine | TextLayout => {
            Cause::DamagedBytes
        }
        SeqGap => Cause::RowsLost,
        SeqOverlap => Cause::TwoWriters,
        UnknownPluginEvent => Cause::UnknownEvent,
        TurnNumbering
        | StepAfterTurnEnd
        | EmptyToolCallId
        | DuplicateToolCallId
        | DanglingToolCall
        | OrphanToolResult
        | RepeatedSubCall
        | RetryChain
        | StaleReference
        | PruneOutsideTurn
        | InvalidCompaction
        | InboxSplice
        | MissingSystemHead
        | UnpairedToolCall
        | SurfaceBeforeFirstStep => Cause::BrokenStructure,
        _ if code.is_harmless() => Cause::Oddity,
        _ => Cause::InvalidContent,
    }
}
