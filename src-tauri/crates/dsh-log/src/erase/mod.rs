//! Replaces a text wherever a log says it, and leaves every other byte as it is.
//!
//! It goes by JSON's syntax and not by a format's rules, so it serves logs of any age, damaged
//! ones, and the files that quote them.

mod edits;
mod frames;
mod literals;
mod rows;
mod spellings;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;
use std::io;

use self::edits::Edit;
use self::rows::RowEraser;
use self::spellings::TextFinder;
use crate::attachment::Digest;

/// What takes the text's place. It needs no escaping in JSON.
pub const MARK: &str = "[redacted secret]";

/// It has no `Debug`, so that its texts cannot be printed.
#[derive(Clone)]
pub struct TextEraser {
    secrets: Vec<TextFinder>,
    /// The digest of each attachment that is replaced, with the size of its replacement.
    attachments: Vec<(TextFinder, u64)>,
}

#[derive(Default)]
pub struct Erased {
    /// None if nothing was replaced.
    pub bytes: Option<Vec<u8>>,
    /// Why some of the text is still there, or may be.
    pub obstacle: Option<WhyTextStays>,
    /// Where a log says that DSH saved long output, which may hold the text too.
    pub temporary_folders: BTreeSet<String>,
}

/// The worst comes last.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum WhyTextStays {
    /// It is part of an id, a path or a model's name.
    InName,
    /// The file is not text.
    Binary,
    /// Part of the log cannot be unpacked, or written again as it is.
    Damaged,
    /// It is part of a word that logs are built from, such as a key or a type.
    InStructure,
}

impl Erased {
    pub fn is_clean(&self) -> bool {
        self.bytes.is_none() && self.obstacle.is_none()
    }
}

impl TextEraser {
    pub fn new(texts: &[String]) -> Self {
        let texts = texts.iter().filter(|text| !text.is_empty());
        let secrets = texts.map(|text| TextFinder::of_secret(text)).collect();
        Self { secrets, attachments: Vec::new() }
    }

    /// Logs are to refer to `new`, which has `size` bytes, wherever they refer to `old`.
    pub fn replace_attachment(&mut self, old: &Digest, new: &Digest, size: u64) {
        self.attachments.push((TextFinder::new(old.hex(), new.hex()), size));
    }

    /// The file's `name` tells whether it is a log, JSON or anything else.
    pub fn erase_in_file(&self, name: &str, bytes: &[u8]) -> io::Result<Erased> {
        if bytes.starts_with(&crate::ZSTD_MAGIC) || name.ends_with(".zstd") {
            return frames::erase(self, bytes);
        }
        let mut rows = RowEraser::new(self);
        if name.contains(".jsonl") {
            rows.read_lines(bytes);
            rows.read_last_line(bytes);
        } else if name.ends_with(".json") {
            rows.read_document(bytes);
        } else {
            return Ok(self.erase_in_plain(bytes));
        }
        let edits = rows.take_edits();
        let RowEraser { obstacle, temporary_folders, .. } = rows;
        Ok(Erased {
            bytes: edits::apply(bytes, 0..bytes.len(), &edits),
            obstacle,
            temporary_folders,
        })
    }

    /// For a file whose structure, if it has any, is not DSH's or Drydock's.
    pub fn erase_in_plain(&self, bytes: &[u8]) -> Erased {
        let edits = edits::merge(self.find_in_plain(bytes));
        if !edits.is_empty() && bytes.contains(&0) {
            return Erased { obstacle: Some(WhyTextStays::Binary), ..Erased::default() };
        }
        Erased { bytes: edits::apply(bytes, 0..bytes.len(), &edits), ..Erased::default() }
    }

    /// A title or a path, fit to be shown and stored.
    pub fn hide_in(&self, text: &str) -> String {
        let bytes = text.as_bytes();
        let mut edits = self.find_in_plain(bytes);
        edits.extend(self.secrets.iter().filter_map(|secret| secret.find_cut_short(bytes)));
        match edits::apply(bytes, 0..bytes.len(), &edits::merge(edits)) {
            Some(hidden) => String::from_utf8_lossy(&hidden).into_owned(),
            None => text.to_owned(),
        }
    }

    fn find_in_plain(&self, bytes: &[u8]) -> Vec<Edit> {
        self.secrets.iter().flat_map(|secret| secret.find_in_plain(bytes)).collect()
    }

    fn needles(&self) -> impl Iterator<Item = &TextFinder> {
        self.secrets.iter().chain(self.attachments.iter().map(|(digest, _)| digest))
    }
}
