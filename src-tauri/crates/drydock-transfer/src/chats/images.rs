//! An image of a chat, as DSH stores and describes one.

use std::io::Cursor;

use drydock_archive::digest_of;
use dsh_log::attachment::{Reference, image_extension};
use image::{DynamicImage, ImageDecoder, ImageReader, Limits};
use serde_json::{Value, json};

/// DSH's own limits for what a user attaches.
const MAX_BYTES: usize = 20 << 20;
const MAX_SIDE: u32 = 8192;

pub struct ChatImage<'a> {
    pub bytes: &'a [u8],
    pub reference: Reference,
    pub(super) block: Value,
}

impl<'a> ChatImage<'a> {
    /// It is decoded in full: one image that DSH cannot read would fail every later turn.
    pub(super) fn check(bytes: &'a [u8]) -> Option<Self> {
        if bytes.len() > MAX_BYTES {
            return None;
        }
        let mut reader = ImageReader::new(Cursor::new(bytes)).with_guessed_format().ok()?;
        let media_type = reader.format()?.to_mime_type();
        image_extension(media_type)?;
        let mut limits = Limits::default();
        (limits.max_image_width, limits.max_image_height) = (Some(MAX_SIDE), Some(MAX_SIDE));
        reader.limits(limits);
        let mut decoder = reader.into_decoder().ok()?;
        let orientation = decoder.orientation().ok()?;
        let mut image = DynamicImage::from_decoder(decoder).ok()?;
        // DSH compares the size as it is shown, after any turn that EXIF asks for.
        image.apply_orientation(orientation);
        let attachment = json!({
            "attachmentId": digest_of(bytes).id(),
            "mediaType": media_type,
            "width": image.width(),
            "height": image.height(),
            "bytes": bytes.len(),
        });
        let reference = Reference::parse(&attachment)?;
        Some(Self { bytes, reference, block: json!({"type": "image", "attachment": attachment}) })
    }
}
