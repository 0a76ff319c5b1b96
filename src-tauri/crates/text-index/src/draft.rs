//! A document that is being written or added to. It needs no store, so many threads can work.

use std::collections::BTreeMap;
use std::mem::take;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::block::{Block, PackedBlock};
use crate::store::{BlockAddress, DocumentRecord};
use crate::{Key, Result};

pub struct DocumentWriter<Label> {
    change: IndexChange,
    lanes: BTreeMap<u8, Lane<Label>>,
}

/// The last block of a lane.
struct Lane<Label> {
    number: u32,
    block: Block<Label>,
    has_grown: bool,
}

/// What a [`crate::IndexStore`] has yet to be told of a document.
pub struct IndexChange {
    pub(crate) key: Key,
    /// What is stored of the document goes first.
    pub(crate) replaces: bool,
    pub(crate) record: DocumentRecord,
    pub(crate) blocks: Vec<(BlockAddress, PackedBlock)>,
}

impl IndexChange {
    pub fn key(&self) -> Key {
        self.key
    }

    pub fn bytes(&self) -> usize {
        self.blocks.iter().map(|(_, block)| block.bytes.len()).sum()
    }
}

impl<Label: Serialize + DeserializeOwned> DocumentWriter<Label> {
    /// An empty document, to take the place of any other with this key.
    pub fn new(key: Key) -> Self {
        let change = IndexChange {
            key,
            replaces: true,
            record: DocumentRecord::default(),
            blocks: Vec::new(),
        };
        Self { change, lanes: BTreeMap::new() }
    }

    pub(crate) fn after(
        key: Key,
        record: DocumentRecord,
        last: Vec<(BlockAddress, Block<Label>)>,
    ) -> Self {
        let lanes = last.into_iter().map(|(BlockAddress { lane, number, .. }, block)| {
            let (number, block) =
                if block.is_full() { (number + 1, Block::default()) } else { (number, block) };
            (lane, Lane { number, block, has_grown: false })
        });
        let change = IndexChange { key, replaces: false, record, blocks: Vec::new() };
        Self { change, lanes: lanes.collect() }
    }

    pub fn push(&mut self, lane: u8, label: Label, text: &str) -> Result<()> {
        let empty = || Lane { number: 0, block: Block::default(), has_grown: false };
        let last = self.lanes.entry(lane).or_insert_with(empty);
        last.block.push(label, text);
        last.has_grown = true;
        if last.block.is_full() {
            last.close(lane, &mut self.change)?;
        }
        Ok(())
    }

    /// The blocks that have filled up, if any have. Until it is finished, the document has an
    /// empty stamp.
    pub fn take_full(&mut self) -> Option<IndexChange> {
        let IndexChange { key, replaces, record, blocks } = &mut self.change;
        (!blocks.is_empty()).then(|| IndexChange {
            key: *key,
            replaces: take(replaces),
            record: DocumentRecord { blocks: record.blocks.clone(), stamp: Vec::new() },
            blocks: take(blocks),
        })
    }

    /// `stamp` is the caller's note of what the document was made from.
    pub fn finish(mut self, stamp: Vec<u8>) -> Result<IndexChange> {
        for (lane, last) in self.lanes.iter_mut().filter(|(_, last)| last.has_grown) {
            last.close(*lane, &mut self.change)?;
        }
        self.change.record.stamp = stamp;
        Ok(self.change)
    }
}

impl<Label: Serialize + DeserializeOwned> Lane<Label> {
    fn close(&mut self, lane: u8, change: &mut IndexChange) -> Result<()> {
        let address = BlockAddress { document: change.key, lane, number: self.number };
        change.blocks.push((address, take(&mut self.block).pack()?));
        (self.number, self.has_grown) = (self.number + 1, false);
        change.record.blocks.insert(lane, self.number);
        Ok(())
    }
}
