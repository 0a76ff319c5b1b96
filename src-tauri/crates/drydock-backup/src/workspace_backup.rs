//! One workspace, or the SQLite store, on its way into one backup.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Path, PathBuf};

use drydock_archive::project::{Attribute, FileListing, FileRules};
use drydock_archive::{ArchiveWriter, ZipPacker, entry_name};
use drydock_base::api::{BackedUp, Error, Job, Result, Skipped};
use drydock_base::archived_workspaces::WorkspaceRecord;
use drydock_base::notes_file::{self, NotesFile};
use drydock_journal::Removals;
use dsh_home::{At, Home, files, names};
use dsh_log::attachment::{Digest, Reference};
use jiff::Timestamp;

use crate::inventory::{fingerprint, source_of};
use crate::key::BackupKey;
use crate::manifest::{BackupIndex, BackupManifest, SavedSession, SavedWorkspace};
use crate::spilled::SpilledOutput;
use crate::store::{LiveStore, damage_error};
use crate::{Backup, HomeIdentity, OpenBackups, manifest};

const README: &str = "# A backup of DSH sessions\n\n\
    One workspace of DeepSeek Harness, or its SQLite store, saved by Drydock. Nothing in it is \
    masked.\n\n\
    To restore it, drop this file on Drydock's window, or run `drydock restore`. Without Drydock, \
    `home` holds files as they lay in the DSH home, and `project` those of the project.\n";

/// What all the backups of one run have in common.
pub struct RunData<'a> {
    pub home: &'a Home,
    pub identity: HomeIdentity,
    /// None in a preview before the first backup.
    pub computer: Option<String>,
    pub all_workspaces: Option<BTreeSet<String>>,
    pub removals: Removals,
    pub newer_dsh: bool,
    pub spilled: SpilledOutput<'a>,
    pub now: Timestamp,
    pub registry_is_broken: bool,
    pub setup: PresetsAndSkills,
    pub notes: Vec<NotesFile>,
    pub put_away: Vec<WorkspaceRecord>,
}

/// The user's presets and skills. Each backup has them, so that any one is enough by itself.
pub struct PresetsAndSkills {
    folders: Vec<(String, FileListing)>,
    texts: BTreeMap<String, Vec<u8>>,
}

impl PresetsAndSkills {
    pub fn of(home: &Home, rules: &FileRules, job: &Job) -> Result<Self> {
        let dsh_home::HomeSetup { folders, texts } = home.setup();
        let list =
            |name: String| rules.list(&home.root().join(&name), job).map(|listing| (name, listing));
        Ok(Self { folders: folders.into_iter().map(list).collect::<Result<_>>()?, texts })
    }
}

/// By entry name: where each is, its length, and what it should hash to.
type Attachments = BTreeMap<String, (PathBuf, u64, Digest)>;

fn find_attachments(home: &Home, references: BTreeSet<&Reference>) -> Attachments {
    let find = |reference: &Reference| {
        let path = home.find_attachment(reference)?;
        let name = entry_name::escape(path.strip_prefix(home.root()).ok()?);
        let length = path.metadata().ok()?.len();
        Some((format!("{}{name}", manifest::HOME), (path, length, reference.digest().clone())))
    };
    references.into_iter().filter_map(find).collect()
}

pub struct WorkspaceBackup<'a> {
    common: &'a RunData<'a>,
    pub manifest: BackupManifest,
    attachments: Attachments,
    /// Those of its sessions, and of others that were in its workspace.
    notes: Vec<(PathBuf, &'a [u8])>,
    project: Option<FileListing>,
    store: Option<LiveStore>,
}

pub struct WrittenBackup {
    pub backed_up: BackedUp,
    /// Sessions that could not be read after all.
    pub skipped: Vec<Skipped>,
}

impl<'a> WorkspaceBackup<'a> {
    pub fn new(
        common: &'a RunData<'a>,
        workspace: Option<SavedWorkspace>,
        sessions: Vec<SavedSession>,
        project: Option<FileListing>,
    ) -> Self {
        let references = sessions.iter().flat_map(|row| &row.facts.attachments).collect();
        let attachments = find_attachments(common.home, references);

        let is_its = |session_notes: &&NotesFile| {
            sessions.iter().any(|row| row.facts.id == session_notes.session)
                || session_notes.folder.is_some()
                    && session_notes.folder.as_ref() == workspace.as_ref().map(|it| &it.path)
        };
        let all_notes: Vec<_> = common.notes.iter().filter(is_its).collect();
        let notes: Vec<_> =
            all_notes.iter().map(|it| (notes_file::name_of(&it.session), &it.bytes[..])).collect();

        let put_away = if workspace.is_none() { common.put_away.clone() } else { Vec::new() };

        // Ranks count only against each other: they shift when other workspaces change.
        let mut pinned: Vec<_> =
            sessions.iter().filter_map(|row| Some((row.pin?, &row.location))).collect();
        pinned.sort();
        let mut mark = fingerprint(&(
            workspace.as_ref().map(|it| (&it.title, &it.session_ids)),
            Vec::from_iter(sessions.iter().map(|row| (&row.location, &row.stamp, row.archived))),
            Vec::from_iter(pinned.iter().map(|(_, location)| location)),
            &attachments,
            Vec::from_iter(
                common.setup.folders.iter().map(|(name, listing)| (name, &listing.items)),
            ),
            &common.setup.texts,
            &notes,
            &put_away,
            project.as_ref().map(|listing| (&listing.items, listing.summary.asks)),
            common.registry_is_broken,
        ));
        for row in sessions.iter().filter(|row| row.in_store) {
            mark = fingerprint(&(mark, &row.location));
        }
        for file in sessions.iter().flat_map(|row| &row.spilled) {
            mark = fingerprint(&(mark, &file.name, file.bytes));
        }
        let manifest = BackupManifest {
            version: manifest::VERSION,
            created_at: common.now.as_millisecond(),
            home: common.identity.path.clone(),
            home_id: common.identity.id.clone(),
            computer: common.computer.clone(),
            all_workspaces: common.all_workspaces.clone(),
            removals: common.removals.clone(),
            newer_dsh: common.newer_dsh,
            fingerprint: mark,
            registry_was_broken: common.registry_is_broken,
            workspace,
            store: None,
            sessions,
            put_away,
            notes: all_notes.iter().map(|session_notes| session_notes.session.clone()).collect(),
            project: project.as_ref().map(|listing| listing.summary.clone()),
            index_sha256: String::new(),
        };
        Self { common, manifest, attachments, notes, project, store: None }
    }

    pub fn of_store(common: &'a RunData<'a>, store: LiveStore) -> Self {
        let empty = Self::new(common, None, Vec::new(), None);
        let attachments = find_attachments(common.home, store.part.attachments.iter().collect());
        let manifest = BackupManifest {
            version: manifest::STORE_VERSION,
            fingerprint: fingerprint(&(
                empty.manifest.fingerprint,
                &store.fingerprint,
                &attachments,
            )),
            store: Some(store.part.clone()),
            ..empty.manifest
        };
        Self { manifest, attachments, store: Some(store), ..empty }
    }

    pub fn without_files(self) -> Self {
        Self::new(self.common, self.manifest.workspace, self.manifest.sessions, None)
    }

    /// What writing it to `folder` would give.
    pub fn preview(&self, folder: &Path) -> BackedUp {
        let sessions = self.manifest.sessions.iter().map(SavedSession::bytes);
        let attachments = self.attachments.values().map(|(_, length, _)| *length);
        let project = self.manifest.project.iter().map(|project| project.bytes);
        let store = self.store.iter().map(|store| store.bytes);
        describe(
            &self.manifest,
            self.path_in(folder),
            sessions.chain(attachments).chain(project).chain(store).sum(),
        )
    }

    /// It gets its name only once it has been read back.
    pub fn write(
        &self,
        folder: &Path,
        key: &BackupKey,
        job: &Job,
        tick: &dyn Fn(),
    ) -> Result<WrittenBackup> {
        let path = self.path_in(folder);
        let file = files::TemporaryFile::with_prefix(
            &path,
            &unfinished_prefix(&self.common.identity, key),
        )?;
        let mut packer = ZipPacker::storing(file.as_file(), &path, job);
        packer.add_bytes("README.md", README.as_bytes())?;
        let (manifest, skipped) = self.pack(&mut packer, key, job, tick)?;
        let bytes = packer.finish()?;
        files::flush(file.as_file()).at(&path)?;
        Backup::open(file.path(), &job.silent())?.verify(&job.silent())?;
        file.save_as_new(&path)?;
        Ok(WrittenBackup { backed_up: describe(&manifest, path, bytes), skipped })
    }

    /// Also returns the sessions that could not be read.
    pub fn pack(
        &self,
        packer: &mut dyn ArchiveWriter,
        key: &BackupKey,
        job: &Job,
        tick: &dyn Fn(),
    ) -> Result<(BackupManifest, Vec<Skipped>)> {
        let (mut manifest, mut index, mut skipped) =
            (self.manifest.clone(), BackupIndex::default(), Vec::new());
        let mut intact = BTreeSet::new();
        for (name, (path, length, digest)) in &self.attachments {
            intact
                .extend(packer.add_file(name, path, *length)?.ok().filter(|found| found == digest));
        }
        if let Some(store) = &self.store {
            let mut part = store.pack(self.common.home, packer, job)?;
            part.attachments.retain(|reference| intact.contains(reference.digest()));
            if let Some(detail) = &part.damage {
                let error = damage_error(self.common.home, detail);
                skipped.push(Skipped::new(dsh_home::sqlite_store::FOLDER, None, error));
            }
            manifest.store = Some(part);
        }
        let mut earlier = OpenBackups::default();
        for mut row in std::mem::take(&mut manifest.sessions) {
            self.common.spilled.pack(&mut row, packer, &mut earlier)?;
            for mut file in std::mem::take(&mut row.files) {
                let source = source_of(self.common.home, &row, &file);
                match packer.add_file(&row.entry(&file), &source, file.bytes)? {
                    Ok(digest) => {
                        digest.hex().clone_into(&mut file.sha256);
                        row.files.push(file);
                    }
                    Err(Error::NoFile { .. }) if !file.is_log => {}
                    Err(error) => {
                        // The next backup must not take this row for the session as it is.
                        row.stamp.clear();
                        skipped.push(Skipped::new(&row.facts.id, row.facts.title.clone(), error));
                    }
                }
            }
            row.lacks = row
                .facts
                .attachments
                .iter()
                .filter(|it| !intact.contains(it.digest()))
                .cloned()
                .collect();
            manifest.sessions.extend(Some(row).filter(|row| !row.files.is_empty()));
            tick();
        }
        for (name, listing) in &self.common.setup.folders {
            let name = entry_name::escape(name.as_ref());
            let (attributes, _) = listing.pack(packer, &format!("{}{name}/", manifest::HOME))?;
            index
                .setup
                .extend(attributes.into_iter().map(|(inner, it)| (format!("{name}/{inner}"), it)));
        }
        let texts = self.common.setup.texts.iter().map(|(name, text)| (name.into(), &text[..]));
        for (name, text) in texts.chain(self.notes.iter().cloned()) {
            let name = entry_name::escape(&name);
            packer.add_bytes(&format!("{}{name}", manifest::HOME), text)?;
            index.setup.insert(name, Attribute::PRIVATE_FILE);
        }
        if let Some(listing) = &self.project {
            let (attributes, summary) = listing.pack(packer, manifest::PROJECT)?;
            (index.project, manifest.project) = (attributes, Some(summary));
        }
        if !skipped.is_empty() {
            manifest.fingerprint.clear();
        }
        close(packer, &mut manifest, index, key)?;
        Ok((manifest, skipped))
    }

    fn path_in(&self, folder: &Path) -> PathBuf {
        let (workspace, mark) = (&self.manifest.workspace, self.manifest.mark());
        let otherwise = if self.store.is_some() { "SQLite store" } else { "Ungrouped" };
        let title = workspace.as_ref().map_or(otherwise, |workspace| &workspace.title);
        let title: String =
            title.replace(['/', '\\', '.'], "_").chars().take(manifest::CHARS_IN_NAME).collect();
        let stem = format!(
            "{}-{mark}-{}",
            names::safe_leaf(&title),
            self.common.now.strftime("%Y%m%d-%H%M%S")
        );
        let stems =
            std::iter::once(stem.clone()).chain((2..).map(|number| format!("{stem}_{number}")));
        let mut paths = stems.map(|stem| folder.join(stem + manifest::SUFFIX));
        paths.find(|path| path.symlink_metadata().is_err()).unwrap_or_default()
    }
}

/// How the name starts of a backup of `home` that is still being written.
pub fn unfinished_prefix(home: &HomeIdentity, key: &BackupKey) -> String {
    format!(".drydock-{}-", fingerprint(&(key.computer(), &home.path)))
}

/// Adds the index, the manifest and the seal, each of which vouches for the one before.
pub fn close(
    packer: &mut dyn ArchiveWriter,
    manifest: &mut BackupManifest,
    mut index: BackupIndex,
    key: &BackupKey,
) -> Result<()> {
    index.checksums = std::mem::take(packer.checksums());
    manifest.index_sha256 = add_json(packer, manifest::INDEX, &index)?.hex().to_owned();
    let digest = add_json(packer, manifest::NAME, manifest)?;
    let seal = format!("{}\n{}", digest.hex(), key.seal(&digest));
    packer.add_bytes(manifest::SEAL, seal.as_bytes()).map(drop)
}

fn add_json(
    packer: &mut dyn ArchiveWriter,
    name: &str,
    value: &impl serde::Serialize,
) -> Result<Digest> {
    packer.add_bytes(name, &serde_json::to_vec(value).map_err(io::Error::from).at(name.as_ref())?)
}

pub fn describe(manifest: &BackupManifest, path: PathBuf, bytes: u64) -> BackedUp {
    BackedUp {
        path,
        workspace: manifest.describe_workspace(),
        sqlite_store: manifest.store.is_some(),
        sessions: manifest.count_sessions(),
        bytes,
        unchanged: false,
        files: manifest.project.clone(),
    }
}
