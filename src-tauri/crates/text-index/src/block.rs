//! A run of passages that is compressed, filtered and scanned as one.

use std::cell::{Cell, RefCell};

use serde::Serialize;
use serde::de::DeserializeOwned;
use zstd::bulk::{Compressor, Decompressor};

use crate::{IndexError, Query, Result, Terms, filter, fold};

/// Larger blocks compress better; smaller ones are ruled out more often.
const FULL_BYTES: usize = 64 << 10;
const LEVEL: i32 = 1;
/// Ends a passage. UTF-8 has no such byte, so no term reaches from one passage into the next.
const END: u8 = 0xFF;

thread_local! {
    // Making a context costs about as much as using it once.
    static COMPRESSOR: RefCell<Compressor<'static>> = RefCell::default();
    static DECOMPRESSOR: RefCell<Decompressor<'static>> = RefCell::default();
    // For a block and its folded text. Freed after each, this would go to the system and back.
    static ROOM: Cell<[Vec<u8>; 2]> = Cell::default();
}

pub struct Block<Label> {
    labels: Vec<Label>,
    text: Vec<u8>,
}

pub struct PackedBlock {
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

    pub fn pack(mut self) -> Result<PackedBlock> {
        let mut plain = postcard::to_stdvec(&self.labels)?;
        plain.extend(&self.text);
        let mut bytes = COMPRESSOR.with_borrow_mut(|compressor| {
            compressor.set_compression_level(LEVEL)?;
            compressor.compress(&plain)
        })?;
        bytes.shrink_to_fit();
        fold::fold(&mut self.text);
        Ok(PackedBlock { filter: filter::build(&self.text), bytes })
    }

    pub fn unpack(bytes: &[u8]) -> Result<Self> {
        let mut plain = Vec::new();
        let (labels, text) = Self::unpack_in(&mut plain, bytes)?;
        Ok(Self { labels, text: text.to_vec() })
    }

    fn unpack_in<'p>(plain: &'p mut Vec<u8>, bytes: &[u8]) -> Result<(Vec<Label>, &'p [u8])> {
        let length = zstd::zstd_safe::get_frame_content_size(bytes).ok().flatten();
        plain.clear();
        plain.reserve(length.ok_or(IndexError::Corrupt)? as usize);
        DECOMPRESSOR.with_borrow_mut(|it| it.decompress_to_buffer(bytes, plain))?;
        Ok(postcard::take_from_bytes(plain)?)
    }

    /// Visits the passages of a packed block that hold any of the terms, in order.
    pub fn scan(
        bytes: &[u8],
        query: &Query,
        mut visit: impl FnMut(Label, &str, Terms),
    ) -> Result<()> {
        let [mut plain, mut folded] = ROOM.take();
        let (labels, text) = Self::unpack_in(&mut plain, bytes)?;
        text.clone_into(&mut folded);
        query.fold(&mut folded);
        let mut start = 0;
        for (label, end) in labels.into_iter().zip(memchr::memchr_iter(END, &folded)) {
            let terms = query.terms_in_folded(&folded[start..end]);
            if !terms.is_empty() {
                let text = str::from_utf8(&text[start..end]).map_err(|_| IndexError::Corrupt)?;
                visit(label, text, terms);
            }
            start = end + 1;
        }
        // One passage can be huge.
        if plain.len() <= 4 * FULL_BYTES {
            ROOM.set([plain, folded]);
        }
        Ok(())
    }
}
