//! Writes sessions to one file: an exact ZIP for another home, or a document to read.

mod document;
mod html;
mod json;
mod markdown;
mod text;
mod words;
mod zip;

use std::collections::HashSet;
use std::io::{Seek, Write};
use std::path::Path;
use std::sync::Arc;

use dsh_home::{At, files, names};
use rayon::prelude::*;
use redact::Redactor;

use crate::Drydock;
use crate::api::*;
use crate::archive::Tally;
use crate::catalogue::Entry;
use crate::project::Listing;
use crate::snapshot::Snapshot;

const TITLE_CHARS_IN_NAME: usize = 60;

/// What is to be exported, in any mode.
struct Order<'a> {
    drydock: &'a Drydock,
    snapshot: &'a Snapshot,
    sessions: Vec<Arc<Entry>>,
    /// Also the conversations that lie where DSH does not look.
    takes_strays: bool,
    projects: Vec<Listing>,
    skipped: Vec<Skipped>,
    /// The file, to name in an error.
    path: &'a Path,
}

impl Drydock {
    /// A file name to suggest.
    pub fn export_name(&self, selection: &Selection, options: &ExportOptions) -> Result<String> {
        let snapshot = self.snapshot(&Job::default())?;
        let (roots, _) = select(&snapshot, selection)?;
        let stamp = self.env.now().strftime("%Y%m%d-%H%M%S");
        let redactor = self.redactor(options);
        let clean = |title: &str| {
            let title = redactor.as_ref().map_or(title.into(), |redactor| redactor.mask(title));
            let kept = title.chars().filter(|c| !r#"<>:"/\|?*"#.contains(*c));
            // A leading dot would hide the file.
            kept.skip_while(|c| *c == '.' || c.is_whitespace())
                .take(TITLE_CHARS_IN_NAME)
                .collect::<String>()
        };
        let is_zip = options.format == Format::Zip;
        let stem = match (selection, &snapshot.families(&roots)[..]) {
            (Selection::Workspace { path }, all) => {
                let title = clean(names::last_part(&path.to_string_lossy()));
                format!("workspace-{title}-{}-sessions-{stamp}", all.len())
            }
            (_, [one]) => {
                clean(one[0].summary.title.as_deref().unwrap_or(&one[0].id()))
                    + if is_zip { "-session-kit" } else { "" }
            }
            (_, all) => format!(
                "{}{}-sessions-{stamp}",
                if is_zip { "session-kit-" } else { "" },
                all.len()
            ),
        };
        Ok(names::safe_leaf(&format!("{stem}.{}", options.format.extension())))
    }

    /// Exports in each mode without writing anything, to tell the sizes and what would be masked.
    pub fn preview_export(
        &self,
        selection: &Selection,
        options: &ExportOptions,
        job: &Job,
    ) -> Result<ExportPreview> {
        let snapshot = self.snapshot(job)?;
        let mut order = self.order(&snapshot, selection, options, "export".as_ref(), job)?;
        let files: Vec<_> = order.projects.drain(..).map(|listing| listing.summary).collect();
        let measure = |mode: Option<Mode>| {
            let (mut tally, job) =
                (Tally::default(), if mode.is_none() { job.clone() } else { job.silent() });
            let contents = order.write(&mut tally, &ExportOptions { mode, ..*options }, &job)?;
            Ok((mode, tally.length + files.iter().map(|it| it.bytes).sum::<u64>(), contents))
        };
        let modes = [None, Some(Mode::Compact), Some(Mode::Compressed)];
        let measured: Vec<_> = modes.into_par_iter().map(measure).collect::<Result<_>>()?;
        let sizes =
            Sizes { full: measured[0].1, compact: measured[1].1, compressed: measured[2].1 };
        let chosen = measured.into_iter().find(|(mode, ..)| *mode == options.mode);
        let contents = chosen.map(|(.., contents)| contents).unwrap_or_default();
        Ok(ExportPreview { sizes, contents: ExportContents { files, ..contents } })
    }

    /// The file appears at `to` only once it is complete.
    pub fn export(
        &self,
        selection: &Selection,
        options: &ExportOptions,
        to: &Path,
        job: &Job,
    ) -> Result<Exported> {
        let to = std::path::absolute(to).at(to)?;
        let folder = to.parent().filter(|folder| folder.is_dir());
        let folder = folder.ok_or_else(|| Error::NoFolder {
            path: to.parent().unwrap_or(&to).display().to_string(),
        })?;
        self.check_outside(folder)?;
        let snapshot = self.snapshot(job)?;
        let order = self.order(&snapshot, selection, options, &to, job)?;
        let file = files::TemporaryFile::beside(&to)?;
        let contents = order.write(file.as_file(), options, job)?;
        let bytes = file.as_file().metadata().at(&to)?.len();
        file.save_as(&to)?;
        Ok(Exported { path: to, bytes, contents })
    }

    fn order<'a>(
        &'a self,
        snapshot: &'a Snapshot,
        selection: &Selection,
        options: &ExportOptions,
        path: &'a Path,
        job: &Job,
    ) -> Result<Order<'a>> {
        snapshot.interruption().map_or(Ok(()), Err)?;
        let (roots, mut skipped) = select(snapshot, selection)?;
        let is_named = matches!(selection, Selection::Sessions { .. });
        let sessions = match options.subagents {
            true => snapshot.families(&roots).concat(),
            false => roots.into_iter().filter(|it| is_named || snapshot.is_root(it)).collect(),
        };
        skipped.extend(left_in_store(snapshot, selection, &sessions, options));
        let mut projects = Vec::new();
        if options.files && options.format == Format::Zip {
            let rules = self.file_rules(&self.backup_settings()?, path)?;
            let folders: indexmap::IndexSet<_> =
                sessions.iter().filter_map(|it| project_of(snapshot, it)).collect();
            projects = folders
                .into_iter()
                .map(|it| rules.list_project(&it, job))
                .collect::<Result<_>>()?;
        }
        let takes_strays = *selection == Selection::All;
        Ok(Order { drydock: self, snapshot, sessions, takes_strays, projects, skipped, path })
    }

    fn redactor(&self, options: &ExportOptions) -> Option<Redactor> {
        (options.format != Format::Zip).then_some(())?;
        options.masking.redactor(Some(&self.env.user_home))
    }
}

impl Order<'_> {
    fn write(
        &self,
        out: impl Write + Seek,
        options: &ExportOptions,
        job: &Job,
    ) -> Result<ExportContents> {
        let words = words::of(options.language);
        let mut contents = match options.format {
            Format::Zip => zip::write(self, out, options, job),
            Format::Markdown => document::write(self, out, markdown::Markdown(words), options, job),
            Format::Html => document::write(self, out, html::Html(words), options, job),
            Format::Text => document::write(self, out, text::Text(words), options, job),
            Format::Json | Format::Jsonl => {
                let style = json::Json::new(options.format == Format::Jsonl, self.sessions.len());
                document::write(self, out, style, options, job)
            }
        }?;
        contents.skipped.splice(..0, self.skipped.iter().cloned());
        let stale =
            self.sessions.iter().map(|it| it.id()).filter(|id| self.snapshot.is_in_store(id));
        contents.notes.extend(stale.map(|session| Note::LogIsStale { session }));
        match contents.skipped.first() {
            Some(skipped) if contents.sessions.is_empty() => Err(skipped.failure.error.clone()),
            _ => Ok(contents),
        }
    }
}

/// The sessions that were asked for, and are only in DSH's SQLite store.
fn left_in_store(
    snapshot: &Snapshot,
    selection: &Selection,
    exported: &[Arc<Entry>],
    options: &ExportOptions,
) -> Vec<Skipped> {
    let exported: HashSet<_> = exported.iter().map(|entry| entry.id()).collect();
    let mut skipped = Vec::new();
    for session in snapshot.only_in_store().filter(|it| options.subagents || !it.subagent) {
        let is_asked_for = match selection {
            Selection::All => true,
            Selection::Workspace { path } => {
                session.cwd.as_ref().is_some_and(|cwd| Path::new(cwd) == files::resolve(path))
            }
            Selection::Sessions { .. } => {
                session.subagent && session.parent.as_ref().is_some_and(|id| exported.contains(id))
            }
        };
        if is_asked_for {
            let error = Error::InSqliteStore { id: session.id.clone() };
            skipped.push(Skipped::new(&session.id, None, error));
        }
    }
    skipped
}

/// The folder whose files belong with a session. A subagent's are those of its parent.
fn project_of(snapshot: &Snapshot, entry: &Arc<Entry>) -> Option<String> {
    snapshot.root_of(entry).cwd().map(str::to_owned)
}

pub fn select(
    snapshot: &Snapshot,
    selection: &Selection,
) -> Result<(Vec<Arc<Entry>>, Vec<Skipped>)> {
    let (roots, skipped) = match selection {
        Selection::Sessions { ids } => snapshot.resolve_all(ids),
        Selection::All => (snapshot.sessions().collect(), Vec::new()),
        Selection::Workspace { path } => {
            let path = dunce::canonicalize(path).or_else(|_| std::path::absolute(path)).at(path)?;
            let is_member = |entry: &Arc<Entry>| {
                snapshot
                    .workspace_of(entry)
                    .as_deref()
                    .or(entry.cwd())
                    .is_some_and(|folder| Path::new(folder) == path)
            };
            (snapshot.sessions().filter(is_member).collect(), Vec::new())
        }
    };
    match roots.is_empty() {
        true => Err(skipped
            .into_iter()
            .next()
            .map_or(Error::NothingSelected, |skipped| skipped.failure.error)),
        false => Ok((roots, skipped)),
    }
}
