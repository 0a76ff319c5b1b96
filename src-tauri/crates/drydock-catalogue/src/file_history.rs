//! The sessions that changed a file, and what they did to it.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use drydock_base::api::{EntryBody, FileEdit, FileHistory, Job, Phase, Result, TranscriptEntry};
use dsh_home::files;
use indexmap::IndexSet;

use crate::file_uses::is_writing_tool;
use crate::transcript::{each_entry, secrets_in};
use crate::{Catalogue, HomeView, SessionEntry};

/// A path, or the end of one.
struct WantedFile {
    /// The names in it as it was given, and with links resolved.
    spellings: Vec<Vec<String>>,
}

impl WantedFile {
    fn at(path: &str) -> Self {
        let mut spellings = vec![parts_of(path)];
        if Path::new(path).is_absolute() || path.starts_with("..") {
            spellings.push(parts_of(&files::resolve(Path::new(path)).to_string_lossy()));
        }
        spellings.retain(|parts| !parts.is_empty());
        Self { spellings }
    }

    fn is_at(&self, path: &str) -> bool {
        let parts = parts_of(path);
        self.spellings.iter().any(|end| parts.ends_with(end))
    }
}

impl Catalogue {
    /// The edits of each file whose path is `path`, or ends with it. One that a copy of a session
    /// repeats is there once.
    pub fn file_history(&self, path: &str, job: &Job) -> Result<FileHistory> {
        let (view, wanted) = (self.view_to_read(None, job)?, WantedFile::at(path));
        let mut sessions = self.that_changed(&view, &wanted, job)?;
        sessions.sort_by_key(|entry| (entry.created_at(), !entry.summary.imports.is_empty()));
        let read = |entry: &Arc<SessionEntry>| calls_that_changed(&view, entry, &wanted, job);
        let calls = job.map_in_parallel(Phase::Reading, &sessions, |it| it.log.length, read)?;
        let (mut edits, mut secrets, mut seen) = (Vec::new(), IndexSet::new(), HashSet::new());
        for (session, calls) in sessions.iter().zip(calls) {
            let (calls, summary) = (calls?, &session.summary);
            secrets.extend(secrets_in(&calls));
            let mut own = Vec::new();
            for TranscriptEntry { key, turn, time, body, .. } in calls {
                let EntryBody::Tool(tool) = body else { continue };
                let call = (time, crate::fingerprint(&tool.arguments));
                if !seen.contains(&call) {
                    let title = summary.masked_title.clone().or(summary.title.clone());
                    let (session_id, diffs) = (session.id(), tool.diffs);
                    edits.push(FileEdit { session_id, title, key, turn, time, diffs });
                    own.push(call);
                }
            }
            seen.extend(own);
        }
        edits.sort_by_key(|edit| edit.time);
        Ok(FileHistory { edits, secrets: secrets.into_iter().collect() })
    }

    /// The ids of the sessions that changed such a file. Those that started such a subagent are
    /// among them.
    pub(crate) fn sessions_that_changed(&self, path: &str, job: &Job) -> Result<Vec<String>> {
        let view = self.last_seen(job)?;
        let sessions = self.that_changed(&view, &WantedFile::at(path), job)?;
        Ok(sessions.iter().flat_map(|entry| [entry.id(), view.root_of(entry).id()]).collect())
    }

    fn that_changed(
        &self,
        view: &HomeView,
        wanted: &WantedFile,
        job: &Job,
    ) -> Result<Vec<Arc<SessionEntry>>> {
        let mut sessions = Vec::new();
        for entry in view.sessions() {
            job.proceed()?;
            let activity = self.scanner.lock().activity(&entry);
            let inherited = activity.inherited_files.iter().filter(|_| !has_parent(view, &entry));
            if activity.changed_files.iter().chain(inherited).any(|path| wanted.is_at(path)) {
                sessions.push(entry);
            }
        }
        Ok(sessions)
    }
}

/// What a fork inherited counts as its own once its parent is gone.
fn has_parent(view: &HomeView, session: &SessionEntry) -> bool {
    let parent = session.header().and_then(|header| header.parent.as_deref());
    parent.is_some_and(|id| view.get(id).is_some())
}

/// Each keeps only its diffs of that file.
fn calls_that_changed(
    view: &HomeView,
    session: &SessionEntry,
    wanted: &WantedFile,
    job: &Job,
) -> Result<Vec<TranscriptEntry>> {
    let folder = Path::new(session.cwd().unwrap_or_default());
    let whole = |path: &str| folder.join(path).to_string_lossy().into_owned();
    let mut calls = Vec::new();
    each_entry(session, |mut entry| {
        match &mut entry.body {
            EntryBody::ForkPoint { .. } if has_parent(view, session) => calls.clear(),
            EntryBody::Tool(tool) if !tool.failed && tool.output.is_some() => {
                let names_it = tool.diffs.is_empty()
                    && is_writing_tool(&tool.name)
                    && tool.subject.as_deref().is_some_and(|path| wanted.is_at(&whole(path)));
                tool.diffs.iter_mut().for_each(|diff| diff.path = whole(&diff.path));
                tool.diffs.retain(|diff| wanted.is_at(&diff.path));
                if names_it || !tool.diffs.is_empty() {
                    calls.push(entry);
                }
            }
            _ => {}
        }
        !job.is_cancelled()
    })?;
    Ok(calls)
}

/// The names in a path of any system. Where file systems usually ignore case, they are in lower case.
fn parts_of(path: &str) -> Vec<String> {
    let mut parts = Vec::new();
    for part in path.split(['/', '\\']) {
        match part {
            "" | "." => {}
            ".." => _ = parts.pop(),
            _ if cfg!(target_os = "linux") => parts.push(part.to_owned()),
            _ => parts.push(part.to_lowercase()),
        }
    }
    parts
}
