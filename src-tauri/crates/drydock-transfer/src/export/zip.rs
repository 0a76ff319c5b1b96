//! An exact archive, in the layout of dsh-session-kit.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::io::{self, BufWriter, Seek, Write};
use std::path::Path;
use std::sync::Arc;

use drydock_archive::export_manifest::{
    AttachmentRow, Checksums, ExportManifest, SessionRow, WorkspaceRow,
};
use drydock_archive::project::FileListing;
use drydock_archive::{ArchiveWriter, ByteCounter, WriteError, ZipPacker, export_manifest};
use drydock_base::ScratchSpace;
use drydock_base::api::*;
use drydock_catalogue::health::MisplacedLog;
use drydock_catalogue::{HomeView, SessionEntry, health};
use dsh_home::names::Generation;
use dsh_home::{At, files, names};
use dsh_log::attachment::{Reference, image_extension};
use dsh_log::{Encoding, Event, FORMAT, Kind, Lines, attachment};
use serde_json::json;

use super::{ExportSet, project_of};
use crate::distinct_logs::distinct_logs;
use crate::{Compaction, LogRepair, each_event, new_id};

const README: &str = "# DSH sessions\n\n\
    Conversations from DeepSeek Harness, exported by Drydock. Nothing in them is masked.\n\n\
    To bring them into a DSH home, drop this file on Drydock's window, or run `drydock import`.\n";

pub fn write(
    set: &ExportSet,
    out: impl Write + Seek,
    options: &ExportOptions,
    job: &Job,
) -> Result<ExportContents> {
    let view = set.view;
    let mut misplaced_logs = health::misplaced_logs_by_id(view);
    let mut ids: indexmap::IndexSet<_> = set.sessions.iter().map(|entry| entry.id()).collect();
    ids.extend(misplaced_logs.keys().filter(|_| set.takes_misplaced_logs).cloned());
    let mut archive = ZipExport::new(set, out, options, job);
    for (done, id) in ids.iter().enumerate() {
        job.report(Phase::Writing, done, ids.len())?;
        archive.add_conversations(id, &misplaced_logs.remove(id).unwrap_or_default())?;
    }
    set.projects.iter().try_for_each(|listing| archive.add_project(set, listing))?;
    archive.finish(set)
}

/// What `entry`, which need not be in the home, adds to an archive.
pub fn size_of_session(
    set: &ExportSet,
    entry: &Arc<SessionEntry>,
    options: &ExportOptions,
    job: &Job,
) -> Result<u64> {
    let mut counter = ByteCounter::default();
    let mut archive = ZipExport::new(set, &mut counter, options, job);
    archive.add_session(entry, entry.id())?;
    archive.packer.finish()
}

/// Without project files. Each session has its log and a file that describes it.
pub fn count_entries(contents: &ExportContents) -> usize {
    2 * contents.sessions.len() + contents.attachments as usize + 2
}

pub fn is_beyond_kit(set: &ExportSet, entries: usize, bytes: u64) -> bool {
    let main = set.sessions.iter().filter(|entry| entry.delegator().is_none()).count();
    main > export_manifest::MAX_SESSIONS
        || entries > export_manifest::MAX_ENTRIES
        || bytes > export_manifest::MAX_BYTES
}

struct ZipExport<'a, W: Write + Seek> {
    packer: ZipPacker<'a, W>,
    manifest: ExportManifest,
    /// Each attachment met so far, and whether its file was there.
    packed: BTreeMap<Reference, bool>,
    /// In lower case, so that the archive unpacks whole on any file system.
    folders: HashSet<String>,
    scratch: &'a ScratchSpace,
    view: &'a HomeView,
    options: &'a ExportOptions,
    contents: ExportContents,
    job: &'a Job,
}

/// A log as it went in.
struct PackedLog {
    name: String,
    version: u32,
    sha256: String,
    counts: LogCounts,
}

impl<'a, W: Write + Seek> ZipExport<'a, W> {
    fn new(set: &ExportSet<'a>, out: W, options: &'a ExportOptions, job: &'a Job) -> Self {
        Self {
            packer: ZipPacker::deflating(out, set.path, job),
            manifest: ExportManifest::default(),
            packed: BTreeMap::new(),
            folders: HashSet::new(),
            contents: ExportContents::default(),
            scratch: set.exporter.scratch,
            view: set.view,
            options,
            job,
        }
    }

    /// In a damaged home, several files can claim one id. Each that has words of its own goes in.
    fn add_conversations(&mut self, id: &str, misplaced_logs: &[MisplacedLog]) -> Result<()> {
        match distinct_logs(self.view, id, misplaced_logs, self.job) {
            Ok(files) if files.is_empty() => {
                self.view.get(id).map_or(Ok(()), |empty| self.add_session(&empty, id.to_owned()))
            }
            Ok(files) => (0..).zip(&files).try_for_each(|(at, file)| {
                self.add_session(
                    file,
                    if at == 0 { id.to_owned() } else { new_id(file.delegator().is_some()) },
                )
            }),
            Err(Error::Cancelled) => Err(Error::Cancelled),
            Err(error) => {
                self.contents.skipped.push(Skipped::new(id, None, error));
                Ok(())
            }
        }
    }

    /// A session that cannot be read is skipped. An archive that cannot be written is an error.
    fn add_session(&mut self, entry: &Arc<SessionEntry>, id: String) -> Result<()> {
        let (folder, session) = (self.folder_for(&id), Session { id, ..self.view.row(entry) });
        let PackedLog { name: log, version, sha256, counts } =
            match self.add_log(entry, &session.id, &folder)? {
                Ok(written) => written,
                Err(error) => {
                    self.contents.skipped.push(Skipped::new(&session.id, session.title, error));
                    return Ok(());
                }
            };
        let mut attachments = Vec::new();
        if self.options.attachments {
            for reference in &counts.attachments {
                if self.add_attachment(reference)? {
                    attachments.push(reference.digest().id());
                }
            }
            if let count @ 1.. = (counts.attachments.len() - attachments.len()) as u32 {
                self.contents
                    .notes
                    .push(Notice::AttachmentsMissing { session: session.id.clone(), count });
            }
        }
        let workspace =
            session.workspace.as_deref().and_then(|path| self.view.registry.workspace_at(path));
        let row = SessionRow {
            id: session.id.clone(),
            title: session.title.clone(),
            cwd: session.cwd,
            workspace_title: workspace.map(|workspace| workspace.title.clone()),
            created_at: session.created_at,
            updated_at: session.updated_at,
            format_version: version,
            mode: self.mode(),
            event_count: counts.lines.saturating_sub(1),
            log,
            log_sha256: sha256,
            attachments,
            archived: session.archived,
            pinned: session.pinned,
        };
        let mut meta = json!(row);
        meta["isSeeded"] = entry.header().is_some_and(|header| header.seeded).into();
        self.packer.add_bytes(&format!("{folder}/meta.json"), format!("{meta:#}\n").as_bytes())?;
        self.manifest.sessions.push(row);
        self.contents.sessions.push(Subject::new(session.id, session.title));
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

    fn mode(&self) -> &'static str {
        match self.options.mode {
            None => "full",
            Some(Mode::Compact) => "compact",
            Some(Mode::Compressed) => "compressed",
        }
    }

    /// A damaged log goes in repaired, so that any importer takes it. In full, it also goes in as it is.
    /// A newer DSH's goes in line for line.
    fn add_log(
        &mut self,
        entry: &Arc<SessionEntry>,
        id: &str,
        folder: &str,
    ) -> Result<Result<PackedLog>> {
        let (job, summary) = (self.job, &entry.summary);
        let is_newer = summary.format > FORMAT || self.view.newer_dsh_reason(entry).is_some();
        let is_sound = !is_newer && health::is_sound(entry);
        let checked = |mut log_repair: LogRepair| {
            id.clone_into(&mut log_repair.header.id);
            log_repair.dry_run(job).ok().map(|_| log_repair)
        };
        let log_repair = ((!is_sound || entry.id() != id) && !is_newer)
            .then(|| checked(LogRepair::prepare(self.view, entry).ok()?))
            .flatten();
        let version = if is_sound || log_repair.is_some() { FORMAT } else { summary.format };
        let mode = self.options.mode;
        let leaf = Generation { version, encoding: Encoding::Raw }.to_string();
        let name = match mode {
            Some(_) => format!("{folder}/{}", leaf.replacen('.', &format!(".{}.", self.mode()), 1)),
            None => format!("{folder}/{leaf}"),
        };
        let (size, mut counts) =
            (summary.text_bytes.saturating_add(summary.events * 256), LogCounts::default());
        let added = self.packer.add(&name, size, |out| {
            let out = &mut CountingWriter { out, counts: &mut counts, line: Vec::new() };
            match (&log_repair, entry.header().filter(|_| is_sound), mode) {
                (Some(log_repair), _, None) => log_repair.write(out, Encoding::Raw, job).map(drop),
                (Some(log_repair), _, Some(mode)) => {
                    write_repaired_smaller(log_repair, mode, &self.scratch.path()?, out, job)
                }
                (None, Some(header), Some(mode)) => Compaction::new(entry, header, 0, Some(mode))?
                    .write(out, Encoding::Raw, job)
                    .map(drop),
                (None, Some(header), None) => {
                    writeln!(out, "{header}")?;
                    each_event(entry, job, |event| Ok(writeln!(out, "{event}")?))
                }
                (None, None, None) => copy_lines(entry, out),
                // It would go in whole, with what the user chose to leave out.
                (None, None, Some(_)) if version > FORMAT => {
                    Err(Error::NewerFormat { id: entry.id(), format: version }.into())
                }
                (None, None, Some(_)) if is_newer => {
                    Err(Error::FromNewerDsh { id: entry.id() }.into())
                }
                (None, None, Some(_)) => Err(Error::SessionDamaged { id: entry.id() }.into()),
            }
        })?;
        if added.is_ok() && !is_sound && !is_newer && mode.is_none() {
            let original = format!("{folder}/original/{}", entry.log.generation);
            if self.packer.add_file(&original, &entry.file, entry.log.length)?.is_ok() {
                self.contents
                    .notes
                    .extend(log_repair.map(|_| Notice::ExportedRepaired { session: entry.id() }));
            }
        }
        Ok(added.map(|digest| PackedLog { name, version, sha256: digest.hex().to_owned(), counts }))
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
        if self.packer.checksums.contains_key(&path) {
            return Ok(true);
        }
        let file = self.view.home.find_attachment(reference);
        let mut bytes = None;
        if let Some((length, file)) =
            file.and_then(|file| Some((file.metadata().ok()?.len(), file)))
        {
            bytes = self
                .packer
                .add_file(&path, &file, length)?
                .is_ok_and(|it| it == *digest)
                .then_some(length);
        }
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

    fn add_project(&mut self, set: &ExportSet, listing: &FileListing) -> Result<()> {
        let path = listing.summary.folder.clone();
        let archive_path = export_manifest::archive_path(&path);
        let (attributes, summary) = listing.pack(&mut self.packer, &format!("{archive_path}/"))?;
        let members =
            set.sessions.iter().filter(|it| project_of(set.view, it).as_ref() == Some(&path));
        self.manifest.workspaces.push(WorkspaceRow {
            session_ids: members.map(|entry| entry.id()).collect(),
            bytes: summary.bytes,
            files: summary.files,
            skipped: summary.left_out_count,
            attributes: Some(attributes),
            path,
            archive_path,
        });
        self.contents.files.push(summary);
        Ok(())
    }

    /// The manifest goes last, since it holds every checksum. Readers find entries by name.
    fn finish(mut self, set: &ExportSet) -> Result<ExportContents> {
        self.packer.add_bytes("README.md", README.as_bytes())?;
        let files = std::mem::take(&mut self.packer.checksums);
        let entries = files.len() + 1;
        let manifest = ExportManifest {
            manifest_version: export_manifest::VERSION,
            kind: export_manifest::KIND.to_owned(),
            created_at: dsh_home::registry::iso_time(set.exporter.env.now()),
            source: json!({"sessionFormatVersion": FORMAT, "compression": "deflate"}),
            mode: self.mode(),
            checksums: Checksums { algorithm: "sha256".to_owned(), files },
            ..self.manifest
        };
        self.packer
            .add_bytes(export_manifest::MANIFEST, format!("{:#}\n", json!(manifest)).as_bytes())?;
        if is_beyond_kit(set, entries, self.packer.finish()?) {
            self.contents.notes.push(Notice::BeyondKit);
        }
        Ok(ExportContents { attachments: manifest.attachments.len() as u32, ..self.contents })
    }
}

/// What a log holds once its mode has left things out.
#[derive(Default)]
struct LogCounts {
    lines: u64,
    attachments: BTreeSet<Reference>,
}

struct CountingWriter<'a> {
    out: &'a mut dyn Write,
    counts: &'a mut LogCounts,
    line: Vec<u8>,
}

impl Write for CountingWriter<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.out.write_all(bytes)?;
        let mut start = 0;
        for end in memchr::memchr_iter(b'\n', bytes) {
            self.line.extend(&bytes[std::mem::replace(&mut start, end + 1)..end]);
            if memchr::memmem::find(&self.line, b"attachmentId").is_some() {
                let row =
                    dsh_log::json::parse(&String::from_utf8_lossy(&self.line)).unwrap_or_default();
                self.counts.attachments.extend(attachment::references(&Event::new(
                    Kind::UserMessage,
                    0,
                    row,
                )));
            }
            self.counts.lines += 1;
            self.line.clear();
        }
        self.line.extend(&bytes[start..]);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}

/// Only a sound log can be made smaller, so the repaired one is written out first.
fn write_repaired_smaller(
    log_repair: &LogRepair,
    mode: Mode,
    scratch: &Path,
    out: &mut dyn Write,
    job: &Job,
) -> Result<(), WriteError> {
    let file = tempfile::NamedTempFile::new_in(scratch).at(scratch).map_err(Error::from)?;
    let mut repaired = BufWriter::new(file.as_file());
    log_repair.write(&mut repaired, Encoding::Zstd, job)?;
    repaired.flush()?;
    let entry = SessionEntry::of_file(
        file.path(),
        &log_repair.entry.location,
        Generation::current(Encoding::Zstd),
    );
    let entry = entry.ok_or_else(|| Error::SessionDamaged { id: log_repair.entry.id() })?;
    let compaction = Compaction::new(&Arc::new(entry), &log_repair.header, 0, Some(mode))?;
    compaction.write(out, Encoding::Raw, job).map(drop)
}

/// For a log that Drydock does not understand.
fn copy_lines(entry: &SessionEntry, out: &mut dyn Write) -> Result<(), WriteError> {
    let unreadable = |error| Error::io(&entry.file, &error);
    let mut lines = files::open(&entry.file)
        .and_then(|file| Lines::new(file, entry.log.generation.encoding))
        .map_err(unreadable)?;
    while let Some(line) = lines.next_line().map_err(unreadable)? {
        out.write_all(line)?;
        out.write_all(b"\n")?;
    }
    Ok(())
}
