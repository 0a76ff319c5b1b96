//! Writes sessions to one file: an exact ZIP for another home, or a document to read.

mod document;
mod events;
mod html;
mod json;
mod markdown;
mod part;
mod preview;
mod text;
mod title_masking;
mod tool_masking;
mod zip;

use std::collections::HashSet;
use std::fs::File;
use std::io::{Cursor, Seek, Write};
use std::path::Path;
use std::sync::Arc;

use drydock_archive::project::{FileListing, FileRules};
use drydock_base::Messages;
use drydock_base::api::*;
use drydock_base::{Environment, ScratchSpace};
use drydock_catalogue::transcript::FamilySecrets;
use drydock_catalogue::{HomeView, SessionEntry};
use dsh_home::{At, files, names};
use redact::{KnownSecrets, Redactor};

use self::html::HtmlStyle;
use self::json::JsonStyle;
use self::markdown::MarkdownStyle;
use self::text::TextStyle;

const TITLE_CHARS_IN_NAME: usize = 60;

pub struct Exporter<'a> {
    pub env: &'a Environment,
    pub view: &'a HomeView,
    pub scratch: &'a ScratchSpace,
    /// They say which project files go in. Only an export with those needs them.
    pub backup_settings: Result<BackupSettings>,
    /// To be masked beside those that the sessions name.
    pub known: KnownSecrets,
    pub family_secrets: FamilySecrets<'a>,
}

/// What is to be exported, in any mode.
struct ExportSet<'a> {
    exporter: &'a Exporter<'a>,
    view: &'a HomeView,
    sessions: Vec<Arc<SessionEntry>>,
    /// Also the conversations that lie where DSH does not look.
    takes_misplaced_logs: bool,
    projects: Vec<FileListing>,
    skipped: Vec<Skipped>,
    /// The file, to name in an error.
    path: &'a Path,
}

impl Exporter<'_> {
    /// A file name to suggest.
    pub fn file_name(&self, selection: &Selection, options: &ExportOptions) -> Result<String> {
        let view = self.view;
        let (roots, _) = view.select(selection)?;
        let stamp = self.env.now().strftime("%Y%m%d-%H%M%S");
        // Even of a file that is not masked, the name shows in every listing.
        let mut redactor = self.redactor(options).unwrap_or_else(|| self.known.redactor());
        if let [session] = &roots[..] {
            self.tell_secrets(&mut redactor, session, &Job::default());
        }
        let clean = |title: &str| {
            let title = redactor.mask(title);
            let kept = title.chars().filter(|c| !r#"<>:"/\|?*"#.contains(*c));
            // A leading dot would hide the file.
            kept.skip_while(|c| *c == '.' || c.is_whitespace())
                .take(TITLE_CHARS_IN_NAME)
                .collect::<String>()
        };
        let is_zip = options.format == Format::Zip;
        let stem = match (selection, &view.families(&roots)[..]) {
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
        self.view.check_outside(folder)?;

        let set = self.select(selection, options, &to, job)?;
        let file = files::TemporaryFile::beside(&to)?;
        let contents = set.write(file.as_file(), options, job)?;
        let bytes = file.as_file().metadata().at(&to)?.len();
        file.save_as(&to)?;
        Ok(Exported { path: to, bytes, contents })
    }

    /// The complete export in a file without a name, to be read from its start. A ZIP cannot be
    /// written to a pipe, and half a document should not be.
    pub fn export_to_read(
        &self,
        selection: &Selection,
        options: &ExportOptions,
        job: &Job,
    ) -> Result<(File, ExportContents)> {
        let path = self.scratch.path()?.join("export");
        let set = self.select(selection, options, &path, job)?;
        let mut file = tempfile::tempfile_in(self.scratch.path()?).at(&path)?;
        let contents = set.write(&file, options, job)?;
        file.rewind().at(&path)?;
        Ok((file, contents))
    }

    /// A document as text, for the clipboard or an image.
    pub fn text(
        &self,
        selection: &Selection,
        options: &ExportOptions,
        job: &Job,
    ) -> Result<ExportedText> {
        let set = self.select(selection, options, "export".as_ref(), job)?;
        let mut out = Cursor::new(Vec::new());
        let contents = set.write(&mut out, options, job)?;
        Ok(ExportedText { text: String::from_utf8_lossy(out.get_ref()).into_owned(), contents })
    }

    fn select<'a>(
        &'a self,
        selection: &Selection,
        options: &ExportOptions,
        path: &'a Path,
        job: &Job,
    ) -> Result<ExportSet<'a>> {
        let view = self.view;
        if let Some(error) = view.interruption() {
            return Err(error);
        }
        let (roots, mut skipped) = view.select(selection)?;
        let is_named = matches!(selection, Selection::Sessions { .. });
        let sessions: Vec<_> = if options.takes_subagents() {
            view.families(&roots).concat()
        } else {
            roots.into_iter().filter(|it| is_named || view.is_root(it)).collect()
        };
        if let Some(part) = &options.part {
            sessions.iter().try_for_each(|session| part::check(part, session))?;
        }
        skipped.extend(left_in_store(view, selection, &sessions, options));
        let mut projects = Vec::new();
        if options.files && options.format == Format::Zip {
            let rules = FileRules::new(self.env, &view.home, &self.backup_settings.clone()?, path)?;
            let folders: indexmap::IndexSet<_> =
                sessions.iter().filter_map(|it| project_of(view, it)).collect();
            projects = folders
                .into_iter()
                .map(|it| rules.list_project(&it, job))
                .collect::<Result<_>>()?;
        }
        let takes_misplaced_logs = *selection == Selection::All;
        Ok(ExportSet {
            exporter: self,
            view,
            sessions,
            takes_misplaced_logs,
            projects,
            skipped,
            path,
        })
    }

    /// Has `redactor` mask the secrets that `session` may repeat.
    fn tell_secrets(&self, redactor: &mut Redactor, session: &Arc<SessionEntry>, job: &Job) {
        let mut known = KnownSecrets::clone(&self.family_secrets.around(session, job));
        known.add_all(&self.known);
        redactor.set_known(&known);
    }

    fn redactor(&self, options: &ExportOptions) -> Option<Redactor> {
        if options.format == Format::Zip {
            return None;
        }
        options.masking.redactor(Some(&self.env.user_home))
    }
}

impl ExportSet<'_> {
    fn write(
        &self,
        out: impl Write + Seek,
        options: &ExportOptions,
        job: &Job,
    ) -> Result<ExportContents> {
        self.complete(self.write_format(out, options, job)?)
    }

    fn write_format(
        &self,
        out: impl Write + Seek,
        options: &ExportOptions,
        job: &Job,
    ) -> Result<ExportContents> {
        let messages = Messages::of(options.language);
        match options.format {
            Format::Zip => zip::write(self, out, options, job),
            Format::Markdown => document::write(self, out, MarkdownStyle(messages), options, job),
            Format::Html => document::write(self, out, HtmlStyle(messages), options, job),
            Format::Text => document::write(self, out, TextStyle(messages), options, job),
            Format::Json | Format::Jsonl => {
                let style = JsonStyle::new(options.format == Format::Jsonl, self.sessions.len());
                document::write(self, out, style, options, job)
            }
        }
    }

    /// Adds what was left out before writing began. It is an error if that is all there was.
    fn complete(&self, mut contents: ExportContents) -> Result<ExportContents> {
        contents.skipped.splice(..0, self.skipped.iter().cloned());
        let stale = self.sessions.iter().map(|it| it.id()).filter(|id| self.view.is_in_store(id));
        contents.notes.extend(stale.map(|session| Notice::LogIsStale { session }));
        match contents.skipped.first() {
            Some(skipped) if contents.sessions.is_empty() => Err(skipped.failure.error.clone()),
            _ => Ok(contents),
        }
    }
}

/// The sessions that were asked for, and are only in DSH's SQLite store.
fn left_in_store(
    view: &HomeView,
    selection: &Selection,
    exported: &[Arc<SessionEntry>],
    options: &ExportOptions,
) -> Vec<Skipped> {
    let exported: HashSet<_> = exported.iter().map(|entry| entry.id()).collect();
    let mut skipped = Vec::new();
    for session in view.only_in_store().filter(|it| options.takes_subagents() || !it.subagent) {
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
fn project_of(view: &HomeView, entry: &Arc<SessionEntry>) -> Option<String> {
    view.root_of(entry).cwd().map(str::to_owned)
}
