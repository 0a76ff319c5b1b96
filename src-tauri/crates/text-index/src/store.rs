//! Documents in one SQLite file, which several processes may use at once.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::path::Path;
use std::time::Duration;

use parking_lot::Mutex;
use rusqlite::{Connection, OpenFlags, Row, TransactionBehavior};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::block::Block;
use crate::{DocumentWriter, EVERY_KEY, IndexChange, IndexError, Key, Query, Result, Terms};

/// Raise it when anything that this crate stores changes.
const FORMAT: u32 = 1;
const PATIENCE: Duration = Duration::from_secs(30);

/// Deleted rows are overwritten, and no journal outlives its transaction, so what is removed is
/// gone from the disk. Nothing is synced: the seals show what a power cut has spoilt.
const SETTINGS: &str = "PRAGMA secure_delete = ON; PRAGMA synchronous = OFF;";
const SCHEMA: &str = "
    PRAGMA page_size = 16384;
    PRAGMA auto_vacuum = FULL;
    BEGIN IMMEDIATE;
    CREATE TABLE IF NOT EXISTS documents (document INTEGER PRIMARY KEY, bytes BLOB NOT NULL);
    CREATE TABLE IF NOT EXISTS filters (document, lane, number, bytes, UNIQUE (document, lane, number));
    CREATE TABLE IF NOT EXISTS blocks (document, lane, number, bytes, UNIQUE (document, lane, number));
    COMMIT;";

pub struct IndexStore {
    connection: Mutex<Connection>,
    seed: u64,
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct DocumentRecord {
    /// How many each lane has, so that a lost one is noticed.
    pub blocks: BTreeMap<u8, u32>,
    pub stamp: Vec<u8>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct BlockAddress {
    pub document: Key,
    pub lane: u8,
    pub number: u32,
}

/// A block that may hold some of a query's terms, and holds no others.
#[derive(Debug)]
pub struct CandidateBlock {
    address: BlockAddress,
    pub terms: Terms,
}

/// The filters of an index, in memory and in order.
pub struct BlockFilters(Vec<(BlockAddress, Box<[u8]>)>);

impl BlockFilters {
    /// As [`IndexStore::candidates`] of every document.
    pub fn candidates(&self, query: &Query) -> Vec<CandidateBlock> {
        let filters = self.0.iter();
        filters
            .filter_map(|(address, filter)| CandidateBlock::allowed_by(*address, filter, query))
            .collect()
    }
}

impl CandidateBlock {
    fn allowed_by(address: BlockAddress, filter: &[u8], query: &Query) -> Option<Self> {
        let terms = query.terms_allowed_by(filter);
        (!terms.is_empty()).then_some(Self { address, terms })
    }

    pub fn document(&self) -> Key {
        self.address.document
    }

    /// Leaves one that holds no term.
    pub fn take(&mut self) -> Self {
        Self { address: self.address, terms: self.terms.take() }
    }

    pub fn lane(&self) -> u8 {
        self.address.lane
    }
}

impl IndexStore {
    /// The file must exist, and may be empty. What was stored under another `version` is corrupt.
    pub fn open(path: &Path, version: &str) -> Result<Self> {
        let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let connection = Connection::open_with_flags(path, flags)?;
        connection.busy_timeout(PATIENCE)?;
        connection.execute_batch(SETTINGS)?;
        if !connection.table_exists(None, "blocks")? {
            connection.execute_batch(SCHEMA)?;
        }
        let seed = xxh3_64(format!("{FORMAT} {version}").as_bytes());
        Ok(Self { connection: Mutex::new(connection), seed })
    }

    /// Keeps all that is read from now on as of one moment. Writers wait until it is dropped.
    pub fn frozen(self) -> Result<Self> {
        // A search reads most pages once, so keeping them would only cost fresh memory.
        self.connection.lock().execute_batch("PRAGMA cache_size = 16; BEGIN")?;
        Ok(self)
    }

    pub fn stamp(&self, key: Key) -> Result<Option<Vec<u8>>> {
        Ok(self.records(key..=key, |_, record| record.stamp)?.pop())
    }

    /// What `read` makes of every stamp, in the order of their keys.
    pub fn stamps<T>(&self, read: impl Fn(&[u8]) -> T) -> Result<Vec<(Key, T)>> {
        self.records(EVERY_KEY, |key, record| (key, read(&record.stamp)))
    }

    /// A draft that adds to a stored document.
    pub fn resume<Label: Serialize + DeserializeOwned>(
        &self,
        key: Key,
    ) -> Result<DocumentWriter<Label>> {
        let record =
            self.records(key..=key, |_, record| record)?.pop().ok_or(IndexError::Corrupt)?;
        let last = record.blocks.iter().map(|(&lane, count)| {
            let address = BlockAddress { document: key, lane, number: count - 1 };
            Ok((address, Block::unpack(&self.packed_block(address)?)?))
        });
        let last = last.collect::<Result<_>>()?;
        Ok(DocumentWriter::after(key, record, last))
    }

    /// Stores the changes that are still wanted once no other process can write.
    pub fn commit(&self, changes: &[IndexChange], is_wanted: impl Fn(Key) -> bool) -> Result<()> {
        let mut connection = self.connection.lock();
        let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        for change in changes.iter().filter(|change| is_wanted(change.key)) {
            if change.replaces {
                delete(&transaction, change.key)?;
            }
            let record = postcard::to_stdvec(&change.record)?;
            transaction
                .prepare_cached("REPLACE INTO documents VALUES (?1, ?2)")?
                .execute((change.key, self.sealed(BlockAddress::of(change.key), &record)))?;
            for (address, block) in &change.blocks {
                let BlockAddress { document, lane, number } = *address;
                for (statement, bytes) in [
                    ("REPLACE INTO filters VALUES (?1, ?2, ?3, ?4)", &block.filter),
                    ("REPLACE INTO blocks VALUES (?1, ?2, ?3, ?4)", &block.bytes),
                ] {
                    let row = (document, lane, number, self.sealed(*address, bytes));
                    transaction.prepare_cached(statement)?.execute(row)?;
                }
            }
        }
        commit_revision(transaction)
    }

    /// Erases every other document.
    pub fn retain(&self, is_kept: impl Fn(Key) -> bool) -> Result<()> {
        let mut connection = self.connection.lock();
        let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        let query = "SELECT document FROM documents
            UNION SELECT document FROM filters UNION SELECT document FROM blocks";
        let keys: Vec<Key> = transaction
            .prepare(query)?
            .query_map([], |row| row.get(0))?
            .collect::<Result<_, _>>()?;
        for key in keys.into_iter().filter(|key| !is_kept(*key)) {
            delete(&transaction, key)?;
        }
        commit_revision(transaction)
    }

    /// Differs after each change to this file.
    pub fn revision(&self) -> Result<i32> {
        revision(&self.connection.lock())
    }

    /// Fails if the file has pages that no table reaches, which [`Self::retain`] cannot erase.
    pub fn check(&self) -> Result<()> {
        let verdict: String =
            self.connection.lock().query_row("PRAGMA integrity_check(1)", [], |row| row.get(0))?;
        if verdict == "ok" { Ok(()) } else { Err(IndexError::Corrupt) }
    }

    /// The blocks of these documents that are worth scanning, by document and lane, and in order.
    pub fn candidates(
        &self,
        query: &Query,
        keys: RangeInclusive<Key>,
    ) -> Result<Vec<CandidateBlock>> {
        let mut candidates = Vec::new();
        self.each_filter(keys, |address, filter| {
            candidates.extend(CandidateBlock::allowed_by(address, filter, query));
        })?;
        candidates.sort_unstable_by_key(|candidate| candidate.address);
        Ok(candidates)
    }

    /// Those of every block, for a caller that will ask many queries of one [`Self::revision`].
    pub fn filters(&self) -> Result<BlockFilters> {
        let mut filters = Vec::new();
        self.each_filter(EVERY_KEY, |address, filter| filters.push((address, Box::from(filter))))?;
        filters.sort_unstable_by_key(|(address, _)| *address);
        Ok(BlockFilters(filters))
    }

    fn each_filter(
        &self,
        keys: RangeInclusive<Key>,
        mut visit: impl FnMut(BlockAddress, &[u8]),
    ) -> Result<()> {
        let counts = self.records(keys.clone(), |_, record| record.blocks.values().sum::<u32>())?;
        let expected: u32 = counts.into_iter().sum();
        let connection = self.connection.lock();
        // For many documents, it is quicker to read the table straight through.
        let by_index = if keys.start() == keys.end() { "" } else { "NOT INDEXED" };
        let mut statement = connection.prepare(&format!(
            "SELECT * FROM filters {by_index} WHERE document BETWEEN ?1 AND ?2"
        ))?;
        let mut rows = statement.query(keys.into_inner())?;
        let mut seen = 0;
        while let Some(row) = rows.next()? {
            let address =
                BlockAddress { document: row.get(0)?, lane: row.get(1)?, number: row.get(2)? };
            visit(address, self.unsealed(address, row, 3)?);
            seen += 1;
        }
        if seen == expected { Ok(()) } else { Err(IndexError::Corrupt) }
    }

    /// Visits the passages of a block that hold any of the terms, in order.
    pub fn scan<Label: Serialize + DeserializeOwned>(
        &self,
        query: &Query,
        candidate: &CandidateBlock,
        visit: impl FnMut(Label, &str, Terms),
    ) -> Result<()> {
        Block::scan(&self.packed_block(candidate.address)?, query, visit)
    }

    fn records<T>(
        &self,
        keys: RangeInclusive<Key>,
        read: impl Fn(Key, DocumentRecord) -> T,
    ) -> Result<Vec<T>> {
        let connection = self.connection.lock();
        let mut statement = connection.prepare_cached(
            "SELECT * FROM documents WHERE document BETWEEN ?1 AND ?2 ORDER BY document",
        )?;
        let records = statement.query_and_then(keys.into_inner(), |row| {
            let key = row.get(0)?;
            Ok(read(key, postcard::from_bytes(self.unsealed(BlockAddress::of(key), row, 1)?)?))
        })?;
        records.collect()
    }

    fn packed_block(&self, address: BlockAddress) -> Result<Vec<u8>> {
        let query = "SELECT bytes FROM blocks WHERE (document, lane, number) = (?1, ?2, ?3)";
        self.connection
            .lock()
            .prepare_cached(query)?
            .query_row((address.document, address.lane, address.number), |row| {
                Ok(self.unsealed(address, row, 0).map(<[u8]>::to_vec))
            })?
    }

    /// Any change to a value or to its place makes it unreadable rather than wrong.
    fn seal(&self, BlockAddress { document, lane, number }: BlockAddress, bytes: &[u8]) -> [u8; 8] {
        let place = document.cast_unsigned() ^ u64::from(lane) << 32 ^ u64::from(number);
        xxh3_64_with_seed(bytes, self.seed ^ place).to_le_bytes()
    }

    fn sealed(&self, address: BlockAddress, bytes: &[u8]) -> Vec<u8> {
        [bytes, &self.seal(address, bytes)].concat()
    }

    fn unsealed<'r>(&self, address: BlockAddress, row: &'r Row, column: usize) -> Result<&'r [u8]> {
        let stored = row.get_ref(column)?.as_blob().ok().and_then(<[u8]>::split_last_chunk);
        let whole = stored.filter(|(bytes, seal)| self.seal(address, bytes) == **seal);
        whole.map(|(bytes, _)| bytes).ok_or(IndexError::Corrupt)
    }
}

impl BlockAddress {
    fn of(document: Key) -> Self {
        Self { document, ..Self::default() }
    }
}

fn revision(connection: &Connection) -> Result<i32> {
    Ok(connection.pragma_query_value(None, "user_version", |row| row.get(0))?)
}

fn commit_revision(transaction: rusqlite::Transaction) -> Result<()> {
    transaction.pragma_update(None, "user_version", revision(&transaction)?.wrapping_add(1))?;
    Ok(transaction.commit()?)
}

fn delete(connection: &Connection, key: Key) -> Result<()> {
    for table in ["documents", "filters", "blocks"] {
        connection
            .prepare_cached(&format!("DELETE FROM {table} WHERE document = ?1"))?
            .execute([key])?;
    }
    Ok(())
}
