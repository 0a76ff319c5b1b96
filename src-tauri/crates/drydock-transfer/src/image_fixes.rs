//! What a log that is written anew does about its images, so that none of them fails a turn.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;

use drydock_base::api::Result;
use drydock_catalogue::health::ImageFile;
use dsh_log::attachment::{Digest, ImageFacts, ImageReference};
use dsh_log::repair::Report;
use dsh_log::{BuildError, Builder, Event, attachment};

/// The file that each image will have in the home. One that is not listed is left alone.
#[derive(Clone, Default)]
pub struct ImageFixes(pub BTreeMap<Digest, ImageFile>);

impl ImageFixes {
    /// Makes the references in `event` agree with their files, and adds those images to `corrected`.
    pub fn correct(&self, event: &mut Event, corrected: &mut BTreeSet<Digest>) {
        if self.0.is_empty() {
            return;
        }
        attachment::correct_images(event, |image| {
            let facts = self.correction(image)?;
            corrected.extend(image.digest.clone());
            Some(facts.clone())
        });
    }

    /// Keeps the images that are lost from being sent, and reports those and the `corrected` ones.
    pub fn finish(
        &self,
        builder: &mut Builder<impl Write>,
        corrected: &BTreeSet<Digest>,
        report: &mut Report,
    ) -> Result<(), BuildError> {
        report.withheld_images = builder.withhold_images(|image| self.is_lost(image))? as u64;
        for (change, count) in [
            ("kept a missing or damaged image from being sent", report.withheld_images),
            ("corrected the type and size of an image", corrected.len() as u64),
        ] {
            if count > 0 {
                report.changes.insert(change.to_owned(), count);
            }
        }
        Ok(())
    }

    /// Whether a log that sends `image` has to change.
    pub fn applies_to(&self, image: &ImageReference) -> bool {
        self.is_lost(image) || self.correction(image).is_some()
    }

    /// Those of the `withheld` images whose files are sound.
    pub fn to_send_again(&self, withheld: &[ImageReference]) -> BTreeSet<Digest> {
        let is_sound = |digest: &&Digest| matches!(self.0.get(digest), Some(ImageFile::Sound(_)));
        withheld.iter().flat_map(|image| &image.digest).filter(is_sound).cloned().collect()
    }

    fn is_lost(&self, image: &ImageReference) -> bool {
        image.digest.as_ref().is_none_or(|it| self.0.get(it).is_some_and(ImageFile::is_lost))
    }

    fn correction(&self, image: &ImageReference) -> Option<&ImageFacts> {
        match self.0.get(image.digest.as_ref()?)? {
            ImageFile::Sound(real) if *real != image.facts => Some(real),
            _ => None,
        }
    }
}
