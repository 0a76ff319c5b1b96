//! What DSH would make of the file of an image.

use std::io::Cursor;

use drydock_archive::{Blob, digest_of};
use drydock_base::api::Job;
use dsh_home::attachments::image_type;
use dsh_log::attachment::{Digest, ImageFacts};
use image::metadata::Orientation;
use image::{ImageDecoder, ImageReader};
use memchr::memmem;

/// Far above what DSH lets anyone attach. A larger file is not read.
const MAX_BYTES: u64 = 128 << 20;

#[derive(Debug, Clone, PartialEq)]
pub enum ImageFile {
    Missing,
    /// It lacks the bytes that its name promises, or they are no whole image.
    Damaged,
    Sound(ImageFacts),
    /// Drydock cannot read or measure it. DSH may, so it is left alone.
    Unknown,
}

impl ImageFile {
    /// Reads `blob`, which should have `digest`.
    pub fn read(blob: &Blob, digest: &Digest, job: &Job) -> Self {
        if blob.size > MAX_BYTES {
            return Self::Unknown;
        }
        match blob.start(MAX_BYTES, job) {
            Ok(bytes) if digest_of(&bytes) == *digest => Self::of(&bytes),
            Ok(_) => Self::Damaged,
            Err(_) => Self::Unknown,
        }
    }

    fn of(bytes: &[u8]) -> Self {
        let Some(media_type) = image_type(bytes) else { return Self::Damaged };
        if is_cut_short(bytes, media_type) {
            return Self::Damaged;
        }
        let Some((width, height)) = size_as_shown(bytes) else { return Self::Unknown };
        Self::Sound(ImageFacts {
            media_type: media_type.to_owned(),
            width: width.into(),
            height: height.into(),
            bytes: bytes.len() as u64,
        })
    }

    /// Whether any turn that sends it fails, whatever the log says of it.
    pub fn is_lost(&self) -> bool {
        matches!(self, Self::Missing | Self::Damaged)
    }
}

/// A tool may have stored half of an image, under the hash of that half.
fn is_cut_short(bytes: &[u8], media_type: &str) -> bool {
    let has_its_end = match media_type {
        "image/jpeg" => {
            // Decoders fill in what a JPEG lacks, so only its markers tell.
            let scan = memmem::find(bytes, b"\xFF\xDA").map_or(&[][..], |at| &bytes[at..]);
            return memmem::rfind(scan, b"\xFF\xD9").is_none();
        }
        "image/png" => memmem::rfind(bytes, b"IEND").is_some(),
        "image/gif" => bytes.ends_with(b"\0;"),
        _ => {
            let stated = bytes.get(4..).and_then(|rest| rest.first_chunk().copied());
            stated.is_some_and(|length| u32::from_le_bytes(length) as usize <= bytes.len() - 8)
        }
    };
    !has_its_end && image::load_from_memory(bytes).is_err()
}

/// DSH compares the size after any turn that EXIF asks for.
fn size_as_shown(bytes: &[u8]) -> Option<(u32, u32)> {
    let reader = ImageReader::new(Cursor::new(bytes)).with_guessed_format().ok()?;
    let mut decoder = reader.into_decoder().ok()?;
    let (width, height) = decoder.dimensions();
    Some(match decoder.orientation().ok()? {
        Orientation::Rotate90
        | Orientation::Rotate270
        | Orientation::Rotate90FlipH
        | Orientation::Rotate270FlipH => (height, width),
        _ => (width, height),
    })
}

#[cfg(test)]
mod tests {
    use image::{ImageFormat, Rgb, RgbImage};

    use super::*;

    fn encoded(format: ImageFormat) -> Vec<u8> {
        let picture =
            RgbImage::from_fn(40, 30, |x, y| Rgb([(x * y) as u8, (x * 5) as u8, y as u8]));
        let mut bytes = Cursor::new(Vec::new());
        picture.write_to(&mut bytes, format).unwrap();
        bytes.into_inner()
    }

    #[test]
    fn a_whole_image_of_each_type_is_measured_and_half_of_one_is_damaged() {
        for format in [ImageFormat::Png, ImageFormat::Jpeg, ImageFormat::Gif, ImageFormat::WebP] {
            let (bytes, media_type) = (encoded(format), format.to_mime_type().to_owned());
            let facts = ImageFacts { media_type, width: 40, height: 30, bytes: bytes.len() as u64 };
            assert_eq!(ImageFile::of(&bytes), ImageFile::Sound(facts));
            assert_eq!(ImageFile::of(&bytes[..bytes.len() / 2]), ImageFile::Damaged, "{format:?}");
        }
        assert_eq!(ImageFile::of(b"<html>"), ImageFile::Damaged);
    }

    #[test]
    fn a_photo_that_is_shown_turned_has_its_sides_swapped() {
        let exif = b"\xFF\xE1\0\x22Exif\0\0MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0\x06\0\0\0\0\0\0";
        let mut bytes = encoded(ImageFormat::Jpeg);
        bytes.splice(2..2, *exif);
        assert_eq!(size_as_shown(&bytes), Some((30, 40)));
    }
}
