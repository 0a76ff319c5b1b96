//! The images that a session's next request sends. One that DSH cannot read fails every turn.

use std::collections::{BTreeSet, HashMap};
use std::fs::Metadata;
use std::sync::Arc;
use std::time::SystemTime;

use drydock_archive::Blob;
use drydock_base::api::{Cause, Finding, Job, Result, Severity};
use dsh_log::attachment::{Digest, ImageFacts, ImageReference};
use parking_lot::Mutex;
use rayon::prelude::*;

use super::ImageFile;
use super::session::finding;
use crate::{HomeView, SessionEntry};

/// What reading each image showed, for as long as its file keeps its size and time.
#[derive(Clone, Default)]
pub struct ImageCache(Arc<Mutex<HashMap<Digest, (ImageStamp, ImageFile)>>>);

type ImageStamp = (u64, Option<SystemTime>);

fn stamp(file: &Metadata) -> ImageStamp {
    (file.len(), file.modified().ok())
}

impl HomeView {
    /// Reads anew the images that `entries` send, so that later findings go by their contents.
    pub fn read_images(
        &self,
        entries: impl Iterator<Item = Arc<SessionEntry>>,
        job: &Job,
    ) -> Result<()> {
        let mut digests = BTreeSet::new();
        for entry in entries {
            digests.extend(entry.summary.needs.images.iter().filter_map(|it| it.digest.clone()));
        }
        digests.par_iter().try_for_each(|digest| {
            self.read_images.0.lock().remove(digest);
            self.image_file(digest, job);
            job.proceed()
        })
    }

    /// The file is read, unless it has been since it last changed.
    pub fn image_file(&self, digest: &Digest, job: &Job) -> ImageFile {
        let stamp = match self.look_at_image(digest) {
            CachedImage::Known(file) => return file,
            CachedImage::Unread(stamp) => stamp,
        };
        let blob = Blob::of_file(&self.home.image_path(digest));
        let file = blob.map_or(ImageFile::Unknown, |blob| ImageFile::read(&blob, digest, job));
        if !job.is_cancelled() {
            self.read_images.0.lock().insert(digest.clone(), (stamp, file.clone()));
        }
        file
    }

    fn look_at_image(&self, digest: &Digest) -> CachedImage {
        // Such a sessions folder has its attachments in a home unknown.
        if self.home.stands_alone() {
            return CachedImage::Known(ImageFile::Unknown);
        }
        let file = self.home.image_path(digest).metadata().ok().filter(Metadata::is_file);
        let Some(now) = file.as_ref().map(stamp) else {
            return CachedImage::Known(ImageFile::Missing);
        };
        match self.read_images.0.lock().get(digest) {
            Some((then, file)) if *then == now => CachedImage::Known(file.clone()),
            _ => CachedImage::Unread(now),
        }
    }
}

enum CachedImage {
    Known(ImageFile),
    Unread(ImageStamp),
}

/// It reads no file, since every row of the list asks. An image not yet read is judged by its size.
pub(super) fn findings(view: &HomeView, entry: &SessionEntry) -> Vec<Finding> {
    let faults = entry.summary.needs.images.iter().filter_map(|image| fault(view, image));
    faults
        .map(|(code, cause, detail)| finding(entry, code, cause, Severity::CannotContinue, detail))
        .collect()
}

/// The images that Drydock keeps from being sent, and that are sound again. It reads their files.
pub(super) fn needlessly_withheld(view: &HomeView, entry: &SessionEntry) -> Vec<Finding> {
    let withheld = entry.summary.needs.withheld_images.iter().flat_map(|image| &image.digest);
    let is_sound =
        |digest: &&Digest| matches!(view.image_file(digest, &Job::default()), ImageFile::Sound(_));
    let report = |digest: &Digest| {
        let detail = format!("the image {} is sound again, and is still not sent", digest.id());
        finding(entry, "withheld-image", Cause::ImageWithheld, Severity::Harmless, detail)
    };
    withheld.filter(is_sound).map(report).collect()
}

fn fault(view: &HomeView, image: &ImageReference) -> Option<(&'static str, Cause, String)> {
    let missing = |detail| Some(("missing-attachment", Cause::AttachmentMissing, detail));
    let Some(digest) = &image.digest else { return missing("an image has no valid id".to_owned()) };
    let (id, stated) = (digest.id(), &image.facts);
    let damaged = |detail| Some(("damaged-image", Cause::ImageDamaged, detail));
    match view.look_at_image(digest) {
        CachedImage::Known(ImageFile::Missing) => missing(format!("the image {id} is missing")),
        CachedImage::Known(ImageFile::Damaged) => {
            damaged(format!("the image {id} is cut short or has other bytes"))
        }
        CachedImage::Unread((bytes, _)) if bytes != stated.bytes => {
            damaged(format!("the image {id} has {bytes} bytes, not {}", stated.bytes))
        }
        CachedImage::Known(ImageFile::Sound(real)) if real != *stated => {
            let detail = format!("the image {id} is {}, not {}", describe(&real), describe(stated));
            Some(("image-mismatch", Cause::ImageMismatch, detail))
        }
        _ => None,
    }
}

fn describe(ImageFacts { media_type, width, height, bytes }: &ImageFacts) -> String {
    format!("{media_type} of {width}x{height} in {bytes} bytes")
}
