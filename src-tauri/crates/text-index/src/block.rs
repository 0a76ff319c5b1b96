//! A run of passages that is compressed, filtered and scanned as one.

use std::cell::RefCell;

use serde::Serialize;
use serde::de::DeserializeOwned;
use zstd::bulk::{Compressor, Decompressor};

use crate::{Error, Query, Result, Terms, filter, fold};

/// Larger blocks compress better; smaller ones are ruled out more often.
const FULL_BYTES: usize = 64 << 10;
const LEVEL: i32 = 1;
/// Ends a passage. UTF-8 has no such byte, so no term reaches from one passage into the next.
const END: u8 = 0xFF;

thread_local! {
    // Making a context costs about as much as using it once.
    static COMPRESSOR: RefCell<Compressor<'static>> = RefCell::default();
    static DECOMPRESSOR: RefCell<Decompressor<'static>> = RefCell::default();
}

pub struct Block<Label> {
    labels: Vec<Label>,
    text: Vec<u8>,
}

pub struct Packed {
    pub filter: Vec<u8>,
    pub bytes: Vec<u8>,
}

impl<Label> Default for Block<Label> {
    fn default() -> Self {
        Self { labels: Vec::new(), text: Vec::new() }
    }
}

impl<Label: Serialize + DeserializeOwned> Block<Label> {
    pub fn push(&mut self, label: Label, text: &str) {
        self.labels.push(label);
        self.text.extend(text.as_bytes());
        self.text.push(END);
    }

    pub fn is_full(&self) -> bool {
        self.text.len() >= FULL_BYTES
    }

    pub fn pack(mut self) -> Result<Packed> {
        let mut plain = postcard::to_stdvec(&self.labels)?;
        plain.extend(&self.text);
        let mut bytes = COMPRESSOR.with_borrow_mut(|compressor| {
            compressor.set_compression_level(LEVEL)?;
            compressor.compress(&plain)
        })?;
        bytes.shrink_to_fit();
        fold::fold(&mut self.text);
        Ok(Packed { filter: filter::build(&self.text), bytes })
    }

    pub fn unpack(bytes: &[u8]) -> Result<Self> {
        let length = zstd::zstd_safe::get_frame_content_size(bytes).ok().flatten();
        let length = length.ok_or(Error::Corrupt)? as usize;
        let mut text = DECOMPRESSOR.with_borrow_mut(|it| it.decompress(bytes, length))?;
        let (labels, rest) = postcard::take_from_bytes(&text)?;
        text.drain(..text.len() - rest.len());
        Ok(Self { labels, text })
    }

    /// Visits the passages that hold any of the terms, in order.
    pub fn scan(self, query: &Query, mut visit: impl FnMut(Label, &str, Terms)) -> Result<()> {
        let folded = query.folded(&self.text);
        let mut start = 0;
        for (label, end) in self.labels.into_iter().zip(memchr::memchr_iter(END, &folded)) {
            let terms = query.terms_in_folded(&folded[start..end]);
            if !terms.is_empty() {
                let text = str::from_utf8(&self.text[start..end]).map_err(|_| Error::Corrupt)?;
                visit(label, text, terms);
            }
            start = end + 1;
        }
        Ok(())
    }
}
