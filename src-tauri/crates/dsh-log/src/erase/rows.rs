//! Works out the edits for the rows of a log.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;
use std::sync::LazyLock;

use memchr::memmem::Finder;

use super::edits::{self, Edit};
use super::literals::{Literal, LiteralRole, Literals};
use super::{TextEraser, WhyTextStays};
use crate::saved_output;

/// A row with one of these may hold only a part of a secret.
static SIGNS_OF_PARTS: LazyLock<[Finder; 3]> =
    LazyLock::new(|| ["-chunks\"", "-delta\"", "\"title\""].map(Finder::new));
/// No reply streams on past these rows. Before v2, each of its pieces is in a row of its own.
const ENDS_OF_STREAMS: [&[u8]; 4] =
    [b"assistant/message", b"assistant/attempt", b"step/end", b"turn/end"];

/// Each call is given the same text, which may have grown, until the edits are taken.
pub struct RowEraser<'a> {
    eraser: &'a TextEraser,
    /// Where the next row starts.
    done: usize,
    edits: Vec<Edit>,
    /// By the index of their block.
    streams: HashMap<Vec<u8>, StreamedText>,
    pub obstacle: Option<WhyTextStays>,
    pub temporary_folders: BTreeSet<String>,
}

#[derive(Default)]
struct StreamedText {
    joined: Vec<u8>,
    /// Where each piece is in `joined`, and where it starts in the log.
    pieces: Vec<(Range<usize>, usize)>,
}

impl<'a> RowEraser<'a> {
    pub fn new(eraser: &'a TextEraser) -> Self {
        Self {
            eraser,
            done: 0,
            edits: Vec::new(),
            streams: HashMap::new(),
            obstacle: None,
            temporary_folders: BTreeSet::new(),
        }
    }

    pub fn read_lines(&mut self, text: &[u8]) {
        while let Some(length) = memchr::memchr(b'\n', &text[self.done..]) {
            self.read_row(&text[self.done..][..length]);
            self.done += length + 1;
        }
    }

    /// For one that has no newline.
    pub fn read_last_line(&mut self, text: &[u8]) {
        self.read_row(&text[self.done..]);
        self.done = text.len();
    }

    /// For a file of JSON that is no log. It keeps naming the attachments that it names.
    pub fn read_document(&mut self, text: &[u8]) {
        let eraser = TextEraser { attachments: Vec::new(), ..self.eraser.clone() };
        let mut document = RowEraser::new(&eraser);
        document.read_literals(text);
        self.edits = document.take_edits();
        self.obstacle = document.obstacle.map(|_| WhyTextStays::InName);
    }

    /// Whether later rows can change nothing in `text`.
    pub fn is_settled(&self, text: &[u8]) -> bool {
        self.done == text.len() && self.streams.is_empty()
    }

    /// Merged. The next text starts afresh.
    pub fn take_edits(&mut self) -> Vec<Edit> {
        self.end_streams();
        self.done = 0;
        edits::merge(std::mem::take(&mut self.edits))
    }

    fn read_row(&mut self, row: &[u8]) {
        self.temporary_folders.extend(saved_output::temporary_folders_in(row));
        if !self.streams.is_empty()
            || self.eraser.needles().any(|needle| needle.may_be_in(row))
            || SIGNS_OF_PARTS.iter().any(|sign| sign.find(row).is_some())
        {
            self.read_literals(row);
        }
    }

    fn read_literals(&mut self, row: &[u8]) {
        let (literals, mut edits) = (Literals::of(row), Vec::new());
        let in_plain = self.eraser.find_in_plain(row);
        // In a broken row, there is no telling what is text.
        let is_broken =
            !in_plain.is_empty() && serde_json::from_slice::<serde::de::IgnoredAny>(row).is_err();
        let obstacle = self.obstacle;
        for literal in &literals.all {
            let found = self.read_literal(literal, &row[literal.range.clone()]);
            edits.extend(found.into_iter().map(|edit| edit.moved_by(literal.range.start)));
        }
        if is_broken {
            edits.extend(in_plain);
            self.obstacle = obstacle;
        }
        for (id, range) in literals.attachments {
            let mut replaced = self.eraser.attachments.iter();
            if let Some((_, size)) = replaced.find(|(old, _)| !old.find_in_plain(id).is_empty()) {
                edits.push(Edit { range, replacement: size.to_string() });
            }
        }
        self.edits.extend(edits.into_iter().map(|edit| edit.moved_by(self.done)));
        if ENDS_OF_STREAMS.contains(&literals.row_type) {
            self.end_streams();
        }
    }

    fn read_literal(&mut self, Literal { range, role }: &Literal, string: &[u8]) -> Vec<Edit> {
        let TextEraser { secrets, attachments } = self.eraser;
        match role {
            LiteralRole::Text => self.find(string),
            LiteralRole::Title => {
                let cut = secrets.iter().filter_map(|secret| secret.find_cut_short(string));
                self.find(string).into_iter().chain(cut).collect()
            }
            LiteralRole::Piece(index) => {
                let StreamedText { joined, pieces } =
                    self.streams.entry(index.clone()).or_default();
                pieces.push((joined.len()..joined.len() + string.len(), self.done + range.start));
                joined.extend(string);
                Vec::new()
            }
            LiteralRole::Name | LiteralRole::Structure => {
                if secrets.iter().any(|secret| !secret.find_in_string(string).is_empty()) {
                    // DSH's own words have no digits. A plugin's keys may be anything.
                    let is_word =
                        *role == LiteralRole::Structure && !string.iter().any(u8::is_ascii_digit);
                    let obstacle =
                        if is_word { WhyTextStays::InStructure } else { WhyTextStays::InName };
                    self.obstacle = self.obstacle.max(Some(obstacle));
                }
                attachments.iter().flat_map(|(old, _)| old.find_in_string(string)).collect()
            }
        }
    }

    fn find(&self, string: &[u8]) -> Vec<Edit> {
        self.eraser.needles().flat_map(|needle| needle.find_in_string(string)).collect()
    }

    /// The pieces keep their number, and still add up to the text of their message.
    fn end_streams(&mut self) {
        for StreamedText { joined, pieces } in std::mem::take(&mut self.streams).into_values() {
            let found = edits::merge(self.find(&joined));
            for (piece, start) in pieces {
                let own = edits::within(&piece, &found).into_iter();
                self.edits.extend(own.map(|edit| edit.moved_by(start)));
            }
        }
    }
}
