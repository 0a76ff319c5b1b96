//! Writes sessions in full, with their subagents and attachments.

use std::collections::{BTreeMap, HashSet};
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;
use std::sync::Arc;

use dsh_home::names::{self, Generation};
use dsh_home::{At, files};
use dsh_log::attachment::{Digest, Reference, image_extension};
use dsh_log::{Encoding, FORMAT, Lines};
use serde_json::json;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, DateTime, ZipWriter};

use super::Hashing;
use super::manifest::{self, AttachmentRow, Manifest, SessionRow};
use crate::Drydock;
use crate::api::*;
use crate::browse::Rows;
use crate::catalogue::Entry;
use crate::health::{self, Stray};
use crate::operations::{Remedy, Stop, distinct, each_event, new_id};
use crate::snapshot::Snapshot;

/// ZIP64, which dsh-session-kit cannot read, is used only for an entry that may be this large.
const LARGE_ENTRY: u64 = 2 << 30;
const TITLE_CHARS_IN_NAME: usize = 60;
const README: &str = "# DSH sessions\n\n\
    Conversations from DeepSeek Harness, exported in full by Drydock. Nothing in them is masked.\n\n\
    To bring them into a DSH home, drop this file on Drydock's window, or run `drydock import`.\n";

impl Drydock {
    /// A file name to suggest.
    pub fn export_name(&self, selection: &Selection) -> Result<String> {
        let snapshot = self.snapshot(&Job::default())?;
        let (roots, _) = select(&snapshot, selection)?;
        let stamp = self.env.now().strftime("%Y%m%d-%H%M%S");
        let clean = |title: &str| {
            title
                .chars()
                .filter(|c| !r#"<>:"/\|?*"#.contains(*c))
                .take(TITLE_CHARS_IN_NAME)
                .collect::<String>()
        };
        Ok(names::safe_leaf(&match (selection, &snapshot.families(&roots)[..]) {
            (Selection::Workspace { path }, all) => {
                format!(
                    "workspace-{}-{}-sessions-{stamp}.zip",
                    clean(names::last_part(&path.to_string_lossy())),
                    all.len()
                )
            }
            (_, [one]) => format!(
                "{}-session-kit.zip",
                clean(one[0].summary.title.as_deref().unwrap_or(&one[0].id()))
            ),
            (_, all) => format!("session-kit-{}-sessions-{stamp}.zip", all.len()),
        }))
    }

    /// The archive appears at `to` only once it is complete.
    pub fn export(&self, selection: &Selection, to: &Path, job: &Job) -> Result<Exported> {
        let to = std::path::absolute(to).at(to)?;
        let folder = to.parent().filter(|folder| folder.is_dir());
        let folder = folder.ok_or_else(|| Error::NoFolder {
            path: to.parent().unwrap_or(&to).display().to_string(),
        })?;
        self.check_outside(folder)?;
        let snapshot = self.snapshot(job)?;
        snapshot.interruption().map_or(Ok(()), Err)?;
        let (roots, skipped) = select(&snapshot, selection)?;
        let mut strays = health::strays_by_id(&snapshot);
        let mut ids: indexmap::IndexSet<_> =
            snapshot.families(&roots).concat().iter().map(|entry| entry.id()).collect();
        ids.extend(strays.keys().filter(|_| *selection == Selection::All).cloned());

        let file = tempfile::Builder::new()
            .prefix(".drydock-")
            .suffix(".tmp")
            .tempfile_in(folder)
            .at(&to)?;
        let mut packer = Packer {
            zip: ZipWriter::new(BufWriter::new(file.as_file())),
            manifest: Manifest::default(),
            packed: BTreeMap::new(),
            folders: HashSet::new(),
            rows: Rows::new(&snapshot),
            snapshot: &snapshot,
            exported: Exported {
                path: to.clone(),
                bytes: 0,
                sessions: Vec::new(),
                attachments: 0,
                skipped,
                notes: Vec::new(),
            },
            job,
        };
        for (done, id) in ids.iter().enumerate() {
            job.report(Phase::Writing, done, ids.len())?;
            packer.add_conversations(id, &strays.remove(id).unwrap_or_default())?;
        }
        let mut exported = packer.finish(self.env.now())?;
        exported.bytes =
            file.as_file().sync_all().and_then(|()| file.as_file().metadata()).at(&to)?.len();
        file.persist(&to).map_err(|error| error.error).at(&to)?;
        files::sync_parent(&to)?;
        Ok(exported)
    }
}

fn select(snapshot: &Snapshot, selection: &Selection) -> Result<(Vec<Arc<Entry>>, Vec<Skipped>)> {
    let (roots, skipped) = match selection {
        Selection::Sessions { ids } => snapshot.resolve_all(ids),
        Selection::All => (snapshot.sessions().cloned().collect(), Vec::new()),
        Selection::Workspace { path } => {
            let path = dunce::canonicalize(path).or_else(|_| std::path::absolute(path)).at(path)?;
            let rows = Rows::new(snapshot);
            let is_member = |entry: &&Arc<Entry>| {
                rows.workspace(entry)
                    .as_deref()
                    .or(entry.cwd())
                    .is_some_and(|folder| Path::new(folder) == path)
            };
            (snapshot.sessions().filter(is_member).cloned().collect(), Vec::new())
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

struct Packer<'a> {
    zip: ZipWriter<BufWriter<&'a File>>,
    manifest: Manifest,
    /// Each attachment met so far, and whether its file was there.
    packed: BTreeMap<Reference, bool>,
    /// In lower case, so that the archive unpacks whole on any file system.
    folders: HashSet<String>,
    rows: Rows<'a>,
    snapshot: &'a Snapshot,
    exported: Exported,
    job: &'a Job,
}

impl Packer<'_> {
    /// In a damaged home, several files can claim one id. Each that has words of its own goes in.
    fn add_conversations(&mut self, id: &str, strays: &[Stray]) -> Result<()> {
        match distinct(self.snapshot, id, strays, self.job) {
            Ok(files) if files.is_empty() => {
                self.snapshot.get(id).map_or(Ok(()), |empty| self.add_session(empty, id.to_owned()))
            }
            Ok(files) => (0..).zip(&files).try_for_each(|(at, file)| {
                self.add_session(
                    file,
                    if at == 0 { id.to_owned() } else { new_id(file.delegator().is_some()) },
                )
            }),
            Err(Error::Cancelled) => Err(Error::Cancelled),
            Err(error) => {
                self.exported.skipped.push(Skipped::new(id, None, error));
                Ok(())
            }
        }
    }

    /// A session that cannot be read is skipped. An archive that cannot be written is an error.
    fn add_session(&mut self, entry: &Arc<Entry>, id: String) -> Result<()> {
        let (folder, session) = (self.folder_for(&id), Session { id, ..self.rows.row(entry) });
        let (log, format_version, digest) = match self.add_log(entry, &session.id, &folder) {
            Ok(added) => added,
            Err(Stop::Other(error)) if error != Error::Cancelled => {
                self.exported.skipped.push(Skipped::new(&session.id, session.title, error));
                return Ok(());
            }
            Err(stop) => return Err(self.explain(stop)),
        };
        let mut attachments = Vec::new();
        for reference in &entry.summary.attachments {
            attachments.extend(self.add_attachment(reference)?.then(|| reference.digest().id()));
        }
        if let count @ 1.. = (entry.summary.attachments.len() - attachments.len()) as u32 {
            self.exported
                .notes
                .push(Note::AttachmentsMissing { session: session.id.clone(), count });
        }
        let workspace =
            session.workspace.as_deref().and_then(|path| self.snapshot.registry.workspace_at(path));
        let row = SessionRow {
            id: session.id.clone(),
            title: session.title.clone(),
            cwd: session.cwd,
            workspace_title: workspace.map(|workspace| workspace.title.clone()),
            created_at: session.created_at,
            updated_at: session.updated_at,
            format_version,
            mode: manifest::FULL,
            event_count: entry.summary.events,
            log,
            log_sha256: digest.hex().to_owned(),
            attachments,
            archived: session.archived,
            pinned: session.pinned,
        };
        let mut meta = json!(row);
        meta["isSeeded"] = entry.header().is_some_and(|header| header.seeded).into();
        self.add_text(&format!("{folder}/meta.json"), &format!("{meta:#}\n"))?;
        self.manifest.sessions.push(row);
        self.exported.sessions.push(Subject { id: session.id, title: session.title });
        Ok(())
    }

    fn folder_for(&mut self, id: &str) -> String {
        let safe = id.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_");
        let mut names =
            std::iter::once(safe.clone()).chain((2..).map(|number| format!("{safe}-{number}")));
        format!(
            "sessions/{}",
            names.find(|name| self.folders.insert(name.to_lowercase())).unwrap_or_default()
        )
    }

    /// A damaged log goes in repaired, so that any importer takes it, and also as it is.
    fn add_log(
        &mut self,
        entry: &Arc<Entry>,
        id: &str,
        folder: &str,
    ) -> Result<(String, u32, Digest), Stop> {
        let (job, summary) = (self.job, &entry.summary);
        let is_sound = health::is_sound(entry);
        let rehearsed = |mut remedy: Remedy| {
            id.clone_into(&mut remedy.header.id);
            remedy.rehearse(job).ok().map(|_| remedy)
        };
        let remedy = ((!is_sound || entry.id() != id) && summary.format <= FORMAT)
            .then(|| rehearsed(Remedy::prepare(self.snapshot, entry).ok()?))
            .flatten();
        let version = if is_sound || remedy.is_some() { FORMAT } else { summary.format };
        let name = format!("{folder}/{}", Generation { version, encoding: Encoding::Raw });
        let size = summary.text_bytes.saturating_add(summary.events * 256);
        let digest = self.add(&name, size, |out| match (&remedy, entry.header()) {
            (Some(remedy), _) => remedy.write(out, Encoding::Raw, job).map(drop),
            (None, Some(header)) if is_sound => {
                writeln!(out, "{header}")?;
                each_event(entry, job, |event| Ok(writeln!(out, "{event}")?))
            }
            (None, _) => copy_lines(entry, out),
        })?;
        if !is_sound && summary.format <= FORMAT {
            self.add_file(&format!("{folder}/original/{}", entry.log.generation), &entry.file)?;
            self.exported
                .notes
                .extend(remedy.map(|_| Note::ExportedRepaired { session: entry.id() }));
        }
        Ok((name, version, digest))
    }

    /// Returns whether the archive has it.
    fn add_attachment(&mut self, reference: &Reference) -> Result<bool> {
        if let Some(packed) = self.packed.get(reference) {
            return Ok(*packed);
        }
        let digest = reference.digest();
        let (kind, path, media_type, name) = match reference.clone() {
            Reference::Image { media_type, .. } => {
                let extension = image_extension(&media_type).unwrap_or_default();
                (
                    "image",
                    format!("attachments/media/{}.{extension}", digest.id()),
                    Some(media_type),
                    None,
                )
            }
            Reference::File { name, .. } => (
                "file",
                format!(
                    "attachments/files/{}/{}/{}",
                    digest.shard(),
                    digest.hex(),
                    names::safe_leaf(&name)
                ),
                None,
                Some(name),
            ),
        };
        let added = match self.snapshot.home.find_attachment(reference) {
            _ if self.manifest.checksums.files.contains_key(&path) => return Ok(true),
            Some(file) => self.add_file(&path, &file).map(Some),
            None => Ok(None),
        };
        let bytes = match added {
            Ok(added) => added.filter(|(found, _)| found == digest).map(|(_, bytes)| bytes),
            Err(Stop::Other(error)) if error != Error::Cancelled => None,
            Err(stop) => return Err(self.explain(stop)),
        };
        self.manifest.attachments.extend(bytes.map(|bytes| AttachmentRow {
            id: digest.id(),
            kind,
            bytes,
            media_type,
            name,
            path,
        }));
        self.packed.insert(reference.clone(), bytes.is_some());
        Ok(bytes.is_some())
    }

    fn add_file(&mut self, name: &str, path: &Path) -> Result<(Digest, u64), Stop> {
        let opened = File::open(path).and_then(|file| Ok((file.metadata()?.len(), file)));
        let (size, mut file) = opened.map_err(|error| Error::io(path, &error))?;
        Ok((self.add(name, size, |out| Ok(io::copy(&mut file, out).map(drop)?))?, size))
    }

    fn add_text(&mut self, name: &str, text: &str) -> Result<()> {
        self.add(name, text.len() as u64, |out| Ok(out.write_all(text.as_bytes())?))
            .map(drop)
            .map_err(|stop| self.explain(stop))
    }

    /// Adds one entry of about `size` bytes, or leaves none if `write` fails.
    fn add(
        &mut self,
        name: &str,
        size: u64,
        write: impl FnOnce(&mut dyn Write) -> Result<(), Stop>,
    ) -> Result<Digest, Stop> {
        let options = SimpleFileOptions::default()
            .compression_method(CompressionMethod::Deflated)
            .compression_level(Some(3))
            .last_modified_time(DateTime::default())
            .unix_permissions(0o600)
            .large_file(size >= LARGE_ENTRY);
        self.zip.start_file(name, options).map_err(io::Error::from)?;
        let mut out = BufWriter::with_capacity(64 << 10, Hashing::new(&mut self.zip, self.job));
        let written = write(&mut out).and_then(|()| Ok(out.flush()?));
        let digest = out.into_parts().0.digest();
        if matches!(written, Err(Stop::Other(_))) {
            self.zip.abort_file().map_err(io::Error::from)?;
        }
        written?;
        self.manifest.checksums.files.insert(name.to_owned(), digest.hex().to_owned());
        Ok(digest)
    }

    fn explain(&self, stop: Stop) -> Error {
        self.job.proceed().err().unwrap_or_else(|| stop.explain("", &self.exported.path))
    }

    /// The manifest goes last, since it holds every checksum. Readers find entries by name.
    fn finish(mut self, now: jiff::Timestamp) -> Result<Exported> {
        if self.exported.sessions.is_empty() {
            return Err(self
                .exported
                .skipped
                .pop()
                .map_or(Error::NothingSelected, |skipped| skipped.failure.error));
        }
        self.add_text("README.md", README)?;
        let mut manifest = Manifest {
            manifest_version: manifest::VERSION,
            kind: manifest::KIND.to_owned(),
            created_at: dsh_home::registry::iso_time(now),
            source: json!({"sessionFormatVersion": FORMAT, "compression": "deflate"}),
            mode: manifest::FULL,
            ..std::mem::take(&mut self.manifest)
        };
        "sha256".clone_into(&mut manifest.checksums.algorithm);
        self.add_text(manifest::NAME, &format!("{:#}\n", json!(manifest)))?;
        self.zip
            .finish()
            .map_err(io::Error::from)
            .and_then(|mut out| out.flush())
            .at(&self.exported.path)?;
        Ok(Exported { attachments: manifest.attachments.len() as u32, ..self.exported })
    }
}

/// For a log that Drydock does not understand.
fn copy_lines(entry: &Entry, out: &mut dyn Write) -> Result<(), Stop> {
    let unreadable = |error| Error::io(&entry.file, &error);
    let mut lines = File::open(&entry.file)
        .and_then(|file| Lines::new(file, entry.log.generation.encoding))
        .map_err(unreadable)?;
    while let Some(line) = lines.next_line().map_err(unreadable)? {
        out.write_all(line)?;
        out.write_all(b"\n")?;
    }
    Ok(())
}
