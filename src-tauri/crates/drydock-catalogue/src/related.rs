//! The project files that a session's tools created, changed or read.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use drydock_base::api::{BlockedReason, Evidence, FileUse, Job, RelatedFile, Result, Subject};
use dsh_home::files;
use dsh_log::json::Json;
use dsh_log::{Event, Kind, json};
use rayon::prelude::*;
use serde_json::Value;

use crate::{Catalogue, HomeView, SessionEntry};

/// The arguments in which tools name a file.
const PATH_KEYS: [&str; 8] =
    ["file_path", "filePath", "path", "notebook_path", "target", "targetPath", "dest", "destPath"];
/// A tool with one of these in its name changes the file that it is given.
const WRITING_WORDS: [&str; 5] = ["write", "edit", "patch", "replace", "create"];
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
    let mut walk = FileUseFinder {
        session_id: entry.id(),
        base: entry.cwd().unwrap_or_default().into(),
        ..FileUseFinder::default()
    };
    entry
        .open()
        .into_iter()
        .flatten()
        .take_while(|_| !job.is_cancelled())
        .for_each(|it| walk.note(&it));
    job.proceed().map(|()| walk.touched)
}

#[derive(Default)]
struct FileUseFinder {
    session_id: String,
    /// What relative paths start from.
    base: PathBuf,
    turn: u32,
    /// The name and arguments of each call that has no result yet.
    calls: HashMap<String, (String, Value)>,
    touched: Touched,
}

impl FileUseFinder {
    fn note(&mut self, event: &Event) {
        let data = &event.data;
        let call = || {
            let arguments = data["arguments"].as_str().and_then(json::parse);
            (data["name"].text().to_owned(), arguments.unwrap_or(data["arguments"].clone()))
        };
        match event.kind {
            Kind::TurnStart => self.turn += 1,
            Kind::WorkingDirectoryChange => self.base = data["cwd"].text().into(),
            Kind::ToolCall => drop(self.calls.insert(data["callId"].text().to_owned(), call())),
            Kind::Dispatch if data["isError"] != true => self.note_success(call(), &data["meta"]),
            Kind::ToolResult => {
                let call = self.calls.remove(event.message()["toolCallId"].text());
                if let Some(call) = call.filter(|_| event.message()["isError"] != true) {
                    self.note_success(call, &data["meta"]);
                }
            }
            Kind::DeliverablesPresented => data["files"]
                .items()
                .iter()
                .for_each(|it| self.add(it, FileUse::Presented, "present")),
            _ => {}
        }
    }

    /// What DSH recorded of the result counts before what the model asked for.
    fn note_success(&mut self, (tool, arguments): (String, Value), meta: &Value) {
        let writes = WRITING_WORDS.iter().any(|word| tool.to_lowercase().contains(word));
        let touch = match meta["operation"].text() {
            "create" => FileUse::Created,
            _ if meta.has("diffs") || writes && arguments["command"] != "view" => FileUse::Changed,
            _ => FileUse::Read,
        };
        let mut named: Vec<_> = meta["path"]
            .name()
            .map_or_else(|| meta["diffs"].items().iter().collect(), |_| vec![&meta["path"]]);
        if named.is_empty() {
            named.extend(
                PATH_KEYS.iter().map(|key| &arguments[key]).chain(arguments["files"].items()),
            );
        }
        named.into_iter().for_each(|file| self.add(file, touch, &tool));
    }

    /// `file` is a path, or an object with one.
    fn add(&mut self, file: &Value, touch: FileUse, tool: &str) {
        let name = file.name().or(file["path"].name()).filter(|name| !name.contains("://"));
        let Some(path) = name.map(|name| self.base.join(name)) else { return };
        // Links are resolved in all but the file itself, which must not pass for its target.
        let path = match (path.parent(), path.file_name()) {
            (Some(folder), Some(name)) if path.is_absolute() => files::resolve(folder).join(name),
            _ => path,
        };
        let (session_id, tool) = (self.session_id.clone(), tool.to_owned());
        let evidence = Evidence { session_id, turn: self.turn, tool, touch };
        let known = self.touched.entry(path).or_default();
        known.extend(Some(evidence).filter(|new| known.last() != Some(new)));
    }
}
