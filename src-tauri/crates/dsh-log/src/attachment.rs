//! References from a log to files in the home's attachment store.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Event;
use crate::json::Json;

/// The image types that DSH accepts, each with its usual extension.
pub const IMAGE_TYPES: [(&str, &str); 4] =
    [("image/png", "png"), ("image/jpeg", "jpg"), ("image/webp", "webp"), ("image/gif", "gif")];

/// A SHA-256 in lower-case hex, and so safe as a file name.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Digest(String);

impl Digest {
    /// From an attachment id: `sha256:<hex>`.
    pub fn from_id(id: &str) -> Option<Self> {
        let hex = id.strip_prefix("sha256:")?;
        let is_hex = hex.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'));
        (hex.len() == 64 && is_hex).then(|| Self(hex.to_owned()))
    }

    pub fn id(&self) -> String {
        format!("sha256:{}", self.0)
    }

    pub fn hex(&self) -> &str {
        &self.0
    }

    /// The two digits that name its folder.
    pub fn shard(&self) -> &str {
        &self.0[..2]
    }
}

impl From<sha2::Sha256> for Digest {
    fn from(hasher: sha2::Sha256) -> Self {
        Self(hex::encode(sha2::Digest::finalize(hasher)))
    }
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Reference {
    Image {
        digest: Digest,
        media_type: String,
    },
    /// `name` is as the log has it, and may not be safe as a file name.
    File {
        digest: Digest,
        name: String,
    },
}

impl Reference {
    /// From a block's `attachment`.
    pub fn parse(attachment: &Value) -> Option<Self> {
        let digest = Digest::from_id(attachment["attachmentId"].as_str()?)?;
        let media_type = attachment["mediaType"].text().to_owned();
        if image_extension(&media_type).is_some() && attachment.has("width") {
            Some(Self::Image { digest, media_type })
        } else {
            Some(Self::File { digest, name: attachment["name"].as_str()?.to_owned() })
        }
    }

    pub fn digest(&self) -> &Digest {
        let (Self::Image { digest, .. } | Self::File { digest, .. }) = self;
        digest
    }
}

/// What DSH compares between an image's file and each reference to it.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct ImageFacts {
    pub media_type: String,
    pub width: u64,
    pub height: u64,
    pub bytes: u64,
}

/// The `attachment` of an `image` block, however malformed.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct ImageReference {
    /// None if its id is no SHA-256.
    pub digest: Option<Digest>,
    pub facts: ImageFacts,
}

impl ImageReference {
    pub fn of(attachment: &Value) -> Self {
        let count = |key| attachment[key].count().unwrap_or_default();
        let facts = ImageFacts {
            media_type: attachment["mediaType"].text().to_owned(),
            width: count("width"),
            height: count("height"),
            bytes: count("bytes"),
        };
        Self { digest: Digest::from_id(attachment["attachmentId"].text()), facts }
    }
}

/// Gives each image in the messages of `event` the facts that `correct` returns for it, if any.
pub fn correct_images(
    event: &mut Event,
    mut correct: impl FnMut(&ImageReference) -> Option<ImageFacts>,
) {
    let is_image = |block: &Value| block["type"] == "image" && block["attachment"].is_object();
    if !event.messages().iter().any(|message| message["content"].items().iter().any(is_image)) {
        return;
    }
    event.edit_messages(|message| {
        let blocks = message.get_mut("content").map(Json::items_mut).unwrap_or_default();
        for block in blocks.iter_mut().filter(|block| is_image(block)) {
            let attachment = &mut block["attachment"];
            if let Some(facts) = correct(&ImageReference::of(attachment)) {
                attachment.set("mediaType", facts.media_type);
                attachment.set("width", facts.width);
                attachment.set("height", facts.height);
                attachment.set("bytes", facts.bytes);
            }
        }
    });
}

pub fn image_extension(media_type: &str) -> Option<&'static str> {
    IMAGE_TYPES.iter().find(|(known, _)| *known == media_type).map(|(_, extension)| *extension)
}

/// Every reference in `event`, at any depth: plugins put them in places of their own.
pub fn references(event: &Event) -> Vec<Reference> {
    let mut found = Vec::new();
    if event.data.as_json().contains("attachmentId") {
        collect(&event.data, &mut found);
    }
    found
}

fn collect(value: &Value, found: &mut Vec<Reference>) {
    found.extend(Reference::parse(value));
    let fields = value.as_object().into_iter().flat_map(|fields| fields.values());
    fields.chain(value.items()).for_each(|member| collect(member, found));
}
