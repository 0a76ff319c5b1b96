//! Erasing a secret: where it may be, where it is, and which of those files can be changed now.
//!
//! The secret is only ever in memory, so such a plan is never queued, and recovery cannot go on
//! with it. Each file is replaced whole, so asking again finishes the work.

mod exports;
mod places;
mod survey;

use std::collections::HashSet;

use drydock_base::api::{Error, SecretText, Skipped};
use dsh_log::erase::TextEraser;
use serde_json::{Value, json};

pub(crate) use self::places::{FilePlace, TextFile};
pub(crate) use self::survey::{FileWithSecret, SecretSurvey, TextAttachment};

pub struct SecretErasure {
    pub texts: Vec<SecretText>,
    pub eraser: TextEraser,
    /// The sessions by which the secrets' ids are known. They go last, so that after a crash the
    /// ids still lead to the secrets.
    pub known_from: HashSet<String>,
    pub in_backups: bool,
}

impl SecretErasure {
    /// Once each, and without the secret, which a file's name may hold.
    pub(crate) fn describe(&self, failures: impl IntoIterator<Item = Error>) -> Vec<Skipped> {
        let mut described = Vec::new();
        for failure in failures {
            let mut fields = json!(failure);
            let mut subject = String::new();
            for key in ["detail", "entry", "id", "path"] {
                if let Some(Value::String(text)) = fields.get_mut(key) {
                    *text = self.eraser.hide_in(text);
                    subject.clone_from(text);
                }
            }
            let error = serde_json::from_value(fields).unwrap_or(Error::Internal);
            let skipped = Skipped::new(&subject, None, error);
            if !described.contains(&skipped) {
                described.push(skipped);
            }
        }
        described
    }
}
