//! Takes the images that sessions have lost from backups, so that their logs need not change.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use drydock_archive::VerifiedBlob;
use drydock_backup::Backups;
use drydock_base::api::{Notice, Result};
use drydock_catalogue::SessionEntry;
use drydock_catalogue::health::ImageFile;
use drydock_journal::PlanBuilder;
use drydock_transfer::ImageFixes;
use dsh_log::attachment::{Digest, Reference};

use crate::lost_attachments;

/// Sound copies of images that are missing or damaged in the home.
#[derive(Clone, Default)]
pub struct SavedImages {
    copies: BTreeMap<Digest, (VerifiedBlob, ImageFile)>,
    /// The backups that could not be searched for the images that have no copy.
    out_of_reach: Vec<String>,
}

impl SavedImages {
    /// Of the images that `entries` use.
    pub fn find(
        draft: &PlanBuilder,
        backups: &Backups,
        entries: &[Arc<SessionEntry>],
    ) -> Result<Self> {
        let (mut saved, job) = (Self::default(), draft.job);
        let mut lost: BTreeSet<_> = entries.iter().flat_map(|entry| used_by(entry)).collect();
        lost.retain(|digest| draft.view.image_file(digest, job).is_lost());
        if lost.is_empty() {
            return Ok(saved);
        }
        let known = backups.known(job);
        let all = known.own.iter().chain(&known.others);
        for (digest, copy) in lost_attachments::find_copies(all, lost.clone(), job)? {
            if let file @ ImageFile::Sound(_) = ImageFile::read(&copy.blob, &digest, job) {
                saved.copies.insert(digest, (copy, file));
            }
        }
        if saved.copies.len() < lost.len() {
            saved.out_of_reach = known.unreadable_paths();
        }
        job.proceed().map(|()| saved)
    }

    /// What is left for the log of `entry` to do, once these are put back.
    pub fn fixes_for(&self, draft: &PlanBuilder, entry: &SessionEntry) -> ImageFixes {
        // A repair may bring back a message that the damaged log does not send.
        let images = entry.summary.attachments.iter().filter_map(|reference| match reference {
            Reference::Image { digest, .. } => Some(digest),
            Reference::File { .. } => None,
        });
        let file = |digest: &Digest| match self.copies.get(digest) {
            Some((_, file)) => file.clone(),
            None => draft.view.image_file(digest, draft.job),
        };
        ImageFixes(images.chain(used_by(entry)).map(|it| (it.clone(), file(it))).collect())
    }

    pub fn has_any_of(&self, entry: &SessionEntry) -> bool {
        used_by(entry).any(|digest| self.copies.contains_key(digest))
    }

    /// Plans to put each back that one of `repaired` uses. A damaged file is kept for undo.
    pub fn restore(&self, draft: &mut PlanBuilder, repaired: &[Arc<SessionEntry>]) -> Result<()> {
        let mut count = 0;
        for (digest, (copy, _)) in &self.copies {
            let sender = repaired.iter().find(|entry| used_by(entry).any(|sent| sent == digest));
            let Some(sender) = sender else { continue };
            let (path, copy) = (draft.view.home.image_path(digest), copy.clone());
            let build_fn = Box::new(move |to: &_, job: &_| copy.extract(to, job));
            if path.is_file() {
                draft.replace_file(&path, Some(build_fn), &sender.id())?;
            } else {
                let image = Reference::Image { digest: digest.clone(), media_type: String::new() };
                draft.store_attachment(vec![image], build_fn);
            }
            count += 1;
        }
        if count > 0 {
            draft.add_notice(Notice::AttachmentsRestored { count });
        }
        for path in &self.out_of_reach {
            draft.add_notice(Notice::BackupsOutOfReach { path: path.clone() });
        }
        Ok(())
    }
}

/// The images that it sends, and those that it would if they were sound.
fn used_by(entry: &SessionEntry) -> impl Iterator<Item = &Digest> {
    let needs = &entry.summary.needs;
    needs.images.iter().chain(&needs.withheld_images).flat_map(|image| &image.digest)
}
