//! Finds any piece of text, in any script and either case, in many growing documents.
//!
//! A document is a set of lanes, each a list of labelled passages. Lanes are cut into blocks, which
//! are stored compressed beside a small filter of the byte triples in them. A search reads the
//! filters, and scans only the blocks that may hold a term. So there is no tokenizer to disagree
//! with, and no false hit.

mod block;
mod draft;
mod filter;
mod fold;
mod query;
mod store;

pub use self::draft::{DocumentWriter, IndexChange};
pub use self::query::{Query, Terms};
pub use self::store::{BlockFilters, CandidateBlock, IndexStore};

/// Names a document.
pub type Key = i64;

pub const EVERY_KEY: std::ops::RangeInclusive<Key> = Key::MIN..=Key::MAX;

pub type Result<T, E = IndexError> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum IndexError {
    #[error("it is damaged, or from another version")]
    Corrupt,
    #[error(transparent)]
    Database(#[from] rusqlite::Error),
    #[error(transparent)]
    Encoding(#[from] postcard::Error),
    #[error(transparent)]
    Compression(#[from] std::io::Error),
}

impl IndexError {
    pub fn is_disk_full(&self) -> bool {
        self.code() == Some(rusqlite::ErrorCode::DiskFull)
    }

    /// Whether starting afresh may help.
    pub fn blames_the_file(&self) -> bool {
        !self.is_disk_full() && self.code() != Some(rusqlite::ErrorCode::DatabaseBusy)
    }

    fn code(&self) -> Option<rusqlite::ErrorCode> {
        if let Self::Database(error) = self { error.sqlite_error_code() } else { None }
    }
}
