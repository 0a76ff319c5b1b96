//! Plans the repair of one session: whatever claims its id goes aside, and one sound folder takes
//! its place. A conversation that differs becomes a session of its own.

use std::sync::Arc;

use dsh_home::names;
use dsh_home::registry::Intent;
use dsh_log::{FORMAT, Header};

use super::{Remedy, SavedImages, sources};
use crate::api::{Affected, Cause, Error, Note, RepairSummary, Result};
use crate::catalogue::Entry;
use crate::change::{Area, Draft};
use crate::health::{self, Stray};
use crate::operations::rewrite::{self, Log};
use crate::snapshot::Snapshot;

#[derive(Clone, Default)]
pub struct Options {
    /// Each of two writers gets a session, rather than one following the other.
    pub split: bool,
    pub create_folders: bool,
    /// Where sessions go whose folder is gone, or is of another OS.
    pub move_to: Option<String>,
    /// Write the current format also where the old log is sound.
    pub upgrade: bool,
    /// Keep only the words, also where the log could be rebuilt.
    pub salvage: bool,
    pub saved_images: SavedImages,
}

impl Options {
    pub fn has_work(&self, snapshot: &Snapshot, entry: &Entry) -> bool {
        let mends_folders =
            self.move_to.is_some() || self.folder_to_create(snapshot, entry.cwd()).is_some();
        health::in_full(snapshot, entry).iter().any(|finding| {
            finding.repairable || mends_folders && finding.cause == Cause::FolderMissing
        })
    }

    /// Whether the log has to change for an image, even with those from backups put back.
    fn has_unusable_image(&self, draft: &Draft, entry: &Entry) -> bool {
        let images = &entry.summary.needs.images;
        if images.is_empty() {
            return false;
        }
        let fixes = self.saved_images.fixes_for(draft, entry);
        images.iter().any(|image| fixes.applies_to(image))
    }

    /// Whether an image that was withheld is sound again, or will be once it is put back.
    fn has_image_to_send_again(&self, draft: &Draft, entry: &Entry) -> bool {
        let withheld = &entry.summary.needs.withheld_images;
        !withheld.is_empty()
            && !self.saved_images.fixes_for(draft, entry).to_send_again(withheld).is_empty()
    }

    fn folder_to_create(&self, snapshot: &Snapshot, cwd: Option<&str>) -> Option<String> {
        let is_gone =
            |cwd: &&str| names::is_full_path_here(cwd) && snapshot.resolve_folder(cwd).is_none();
        cwd.filter(|_| self.create_folders).filter(is_gone).map(str::to_owned)
    }

    fn new_folder(&self, snapshot: &Snapshot, cwd: Option<&str>) -> Option<String> {
        self.move_to
            .clone()
            .filter(|_| cwd.is_none_or(|cwd| snapshot.resolve_folder(cwd).is_none()))
    }
}

pub struct Patient {
    pub id: String,
    pub strays: Vec<Stray>,
}

/// One session that the repair yields.
pub struct Product {
    source: Arc<Entry>,
    header: Header,
    /// The older generations still say the same, and stay beside it.
    keeps_older: bool,
    /// None if the log is sound, and is copied as it is.
    remedy: Option<Remedy>,
    summary: Option<RepairSummary>,
}

impl Patient {
    pub fn treat(&self, draft: &mut Draft, options: &Options) -> Result<()> {
        let snapshot = draft.snapshot;
        draft.check_not_in_store(&self.id)?;
        let copies = snapshot.copies(&self.id);
        let files =
            || copies.iter().map(Arc::as_ref).chain(self.strays.iter().map(|stray| &stray.entry));
        files().try_for_each(rewrite::check_not_newer)?;
        if let ([entry], []) = (&copies[..], &self.strays[..]) {
            let is_about_files = |cause| match cause {
                Cause::NotInWorkspace | Cause::FolderMissing | Cause::TitleMissing => false,
                Cause::AttachmentMissing | Cause::ImageDamaged => {
                    options.has_unusable_image(draft, entry)
                }
                _ => true,
            };
            let needs_files = health::in_full(snapshot, entry)
                .iter()
                .any(|finding| finding.repairable && is_about_files(finding.cause))
                || entry.summary.unreadable.is_some()
                || options.has_image_to_send_again(draft, entry)
                || options.upgrade
                || options.salvage
                || options.new_folder(snapshot, entry.cwd()).is_some();
            if !needs_files {
                return treat_surroundings(draft, entry, options);
            }
        }
        // To choose between files takes knowing all that each holds.
        if files().count() > 1 || files().any(|file| file.older.is_some()) {
            files().try_for_each(|file| snapshot.check_not_from_newer_dsh(file))?;
        }
        copies.iter().try_for_each(|copy| draft.check_not_held(copy))?;

        let mut products = Vec::new();
        for source in sources::distinct(snapshot, &self.id, &self.strays, draft.job)? {
            products.extend(prepare(draft, &source, options, products.is_empty())?);
        }
        for stray in &self.strays {
            if !draft.is_leaving(&stray.entry.location) {
                draft.set_aside_other(
                    if stray.is_loose { Area::Sessions } else { Area::Session },
                    &stray.entry.location,
                    &self.id,
                )?;
            }
        }
        // What a repair could not read stays where the user can see it.
        if products.first().is_none_or(|first| first.header.id != self.id) && !copies.is_empty() {
            copies.iter().for_each(|copy| {
                draft.trash(std::slice::from_ref(copy), &draft.drydock.new_shelf_name())
            });
            draft.note(Note::OriginalInTrash { session: self.id.clone() });
        } else {
            copies.iter().for_each(|copy| draft.set_aside(copy));
        }
        products.into_iter().for_each(|product| self.add(draft, product, options));
        Ok(())
    }

    fn add(&self, draft: &mut Draft, product: Product, options: &Options) {
        let Product { source, header, .. } = &product;
        let (snapshot, is_copy) = (draft.snapshot, header.id != self.id);
        let folder = header.cwd.as_deref().and_then(|cwd| snapshot.resolve_folder(cwd));
        let has_moved = source.cwd().is_some_and(|old| Some(old) != header.cwd.as_deref());
        let is_wanted = |folder: &String| {
            has_moved || is_copy || snapshot.registry.workspace_at(folder).is_some()
        };
        if let Some(folder) =
            folder.filter(|folder| !header.subagent && !options.upgrade && is_wanted(folder))
        {
            draft.intend([Intent::attach(&header.id, &folder)]);
        }
        if let Some(old) = source.cwd().filter(|_| has_moved) {
            draft.plan.needs_link = true;
            draft.intend([Intent::DropEmptyWorkspace { path: old.to_owned() }]);
        }
        options
            .folder_to_create(snapshot, header.cwd.as_deref())
            .into_iter()
            .for_each(|folder| draft.create_folder(folder));
        if is_copy {
            draft.derive(&header.id, &self.id);
        }
        product.add(draft);
    }
}

impl Product {
    pub fn add(self, draft: &mut Draft) {
        let Self { source, header, keeps_older, remedy, summary } = self;
        draft.affect(Affected {
            id: header.id.clone(),
            cwd: header.cwd.clone(),
            source_id: Some(source.id()).filter(|id| *id != header.id),
            repair: summary,
            ..Affected::of(&source)
        });
        let log = match remedy {
            Some(remedy) => {
                Log::written(move |out, encoding, job| remedy.write(out, encoding, job).map(drop))
            }
            None => Log::Copied,
        };
        rewrite::build(draft, &source, &header, log, keeps_older);
    }
}

/// A sound session made from `source`, which need not be in the home.
pub fn mended_copy(draft: &Draft, source: &Arc<Entry>) -> Result<Product> {
    rewrite::check_not_newer(source)?;
    prepare(draft, source, &Options::default(), true)?
        .pop()
        .ok_or_else(|| Error::SessionDamaged { id: source.id() })
}

/// What `source` becomes. All but the first session that has the id gets a new one.
fn prepare(
    draft: &Draft,
    source: &Arc<Entry>,
    options: &Options,
    keeps_id: bool,
) -> Result<Vec<Product>> {
    let snapshot = draft.snapshot;
    let new_folder = options.new_folder(snapshot, source.cwd());
    let keeps_older = keeps_id && !source.summary.older_has_grown;
    // It takes the place of a damaged newer generation, not of an empty one.
    let is_fallback = snapshot.get(&source.id()).is_some_and(|shown| {
        shown.header().is_some() && shown.summary.format > source.summary.format
    });
    let is_asked_for = options.salvage || options.upgrade && source.summary.format < FORMAT;
    let needs_mending = || {
        health::in_log(source).iter().any(|finding| finding.repairable)
            || health::of_session(snapshot, source)
                .iter()
                .any(|it| it.cause == Cause::PresetMissing)
            || source.summary.inherited_prompts > 0
            || options.has_unusable_image(draft, source)
            || options.has_image_to_send_again(draft, source)
    };
    let can_be_copied = keeps_id
        && !is_fallback
        && !is_asked_for
        && new_folder.is_none()
        && source.log.generation.encoding == snapshot.encoding
        && source.summary.unreadable.is_none()
        && (snapshot.newer_dsh_reason(source).is_some() || !needs_mending());
    if let Some(header) = source.header().filter(|_| can_be_copied) {
        return Ok(vec![Product {
            source: source.clone(),
            header: header.clone(),
            keeps_older,
            remedy: None,
            summary: None,
        }]);
    }

    let mut remedy = Remedy::prepare(snapshot, source)?;
    remedy.is_salvage = options.salvage;
    if !options.upgrade {
        remedy = remedy.fit_to(snapshot, options.saved_images.fixes_for(draft, source));
    }
    if let Some(folder) = options.new_folder(snapshot, remedy.header.cwd.as_deref()) {
        remedy.header.cwd = Some(folder);
    }
    let remedies = if options.split { remedy.split()? } else { vec![remedy] };
    // An older generation would hold all the sides.
    let keeps_older = keeps_older && remedies.len() == 1;
    let rehearse = |(at, mut remedy): (usize, Remedy)| {
        if at > 0 || !keeps_id {
            remedy.header.id = rewrite::new_id(remedy.header.subagent);
        }
        let summary = remedy.rehearse(draft.job)?;
        if remedy.is_salvage {
            remedy.header.id = rewrite::new_id(remedy.header.subagent);
        }
        let is_news = !options.upgrade || !health::is_sound(source);
        Ok(Product {
            source: source.clone(),
            header: remedy.header.clone(),
            keeps_older: keeps_older && !remedy.is_salvage,
            remedy: Some(remedy),
            summary: is_news.then_some(summary),
        })
    };
    remedies.into_iter().enumerate().map(rehearse).collect()
}

/// For a session whose files are as they should be.
fn treat_surroundings(draft: &mut Draft, entry: &Entry, options: &Options) -> Result<()> {
    let (workspace, folder) = (
        health::is_ungrouped(draft.snapshot, entry),
        options.folder_to_create(draft.snapshot, entry.cwd()),
    );
    let has_other_work =
        health::lacks_title(draft.snapshot, entry) || options.saved_images.has_any_of(entry);
    if workspace.is_none() && folder.is_none() && !has_other_work {
        draft.snapshot.check_not_from_newer_dsh(entry)?;
        let needs_folder = entry.cwd().filter(|cwd| draft.snapshot.resolve_folder(cwd).is_none());
        return Err(needs_folder.map_or(Error::Unchanged { id: entry.id() }, |cwd| {
            Error::FolderGone { id: entry.id(), path: cwd.to_owned() }
        }));
    }
    draft.intend(workspace.map(|workspace| Intent::attach(&entry.id(), &workspace)));
    folder.into_iter().for_each(|folder| draft.create_folder(folder));
    draft.affect(Affected::of(entry));
    Ok(())
}
