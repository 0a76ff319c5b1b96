//! How much an archive or a log from outside may hold. All are far above real use.
//!
//! Packing can make a few kilobytes of gigabytes, so some limits grow with `packed`: the size on the
//! disk of the ZIP or the file that holds the text.

use std::io;

use dsh_log::shape::{self, Shape, ensure};

const MAX_ENTRIES: usize = 1_000_000;
const MAX_NAME_BYTES: usize = 16 << 10;
const MAX_NAME_DEPTH: usize = 256;
const MAX_MANIFEST_BYTES: u64 = 256 << 20;
const MAX_MANIFEST_VALUES: u64 = 20_000_000;
const MAX_LOG_BYTES: u64 = 4 << 30;
const MAX_LOG_ROWS: u64 = 20_000_000;
const MAX_NESTING: usize = 1000;

/// So much is always allowed, and `per_kilobyte` more for every 1000 packed bytes.
struct SizeLimit {
    free: u64,
    per_kilobyte: u64,
}

const UNPACKED_BYTES: SizeLimit = SizeLimit { free: 2 << 30, per_kilobyte: 100_000 };
/// Of one row or manifest, which is parsed whole.
const JSON_BYTES: SizeLimit = SizeLimit { free: 16 << 20, per_kilobyte: 100_000 };
const JSON_VALUES: SizeLimit = SizeLimit { free: 1_000_000, per_kilobyte: 500 };
/// Of all the logs in one file.
const LOG_BYTES: SizeLimit = SizeLimit { free: 64 << 20, per_kilobyte: 500_000 };
const LOG_VALUES: SizeLimit = SizeLimit { free: 2_000_000, per_kilobyte: 50_000 };

impl SizeLimit {
    fn of(&self, packed: u64) -> u64 {
        (packed.saturating_mul(self.per_kilobyte) / 1000).saturating_add(self.free)
    }
}

/// How much text logs have.
#[derive(Debug, Clone, Copy, Default)]
pub struct TextSize {
    pub bytes: u64,
    pub values: u64,
}

pub fn check_entries(count: usize) -> io::Result<()> {
    ensure(count <= MAX_ENTRIES, || format!("it has more than {MAX_ENTRIES} entries"))
}

pub fn check_name(name: &str) -> io::Result<()> {
    ensure(name.len() <= MAX_NAME_BYTES && name.split('/').count() <= MAX_NAME_DEPTH, || {
        format!("a name in it is over {MAX_NAME_BYTES} bytes long or {MAX_NAME_DEPTH} folders deep")
    })
}

pub fn check_unpacked(unpacked: u64, packed: u64) -> io::Result<()> {
    let limit = UNPACKED_BYTES.of(packed);
    ensure(unpacked <= limit, || format!("it unpacks to more than {} GiB", limit >> 30))
}

pub fn check_manifest_size(bytes: u64, packed: u64) -> io::Result<()> {
    let limit = JSON_BYTES.of(packed).min(MAX_MANIFEST_BYTES);
    ensure(bytes <= limit, || format!("its manifest has more than {} MiB", limit >> 20))
}

pub fn check_manifest(json: &[u8], packed: u64) -> io::Result<()> {
    let limit = JSON_VALUES.of(packed).min(MAX_MANIFEST_VALUES);
    check_shape("its manifest", json, limit).map(drop)
}

/// Follows one log, row by row.
pub struct LogLimits {
    packed: u64,
    rows: u64,
    size: TextSize,
    in_other_logs: TextSize,
}

impl LogLimits {
    pub fn new(packed: u64, in_other_logs: TextSize) -> Self {
        Self { packed, rows: 0, size: TextSize::default(), in_other_logs }
    }

    pub fn check_row(&mut self, row: &[u8]) -> io::Result<()> {
        let (packed, length) = (self.packed, row.len() as u64);
        let limit = JSON_BYTES.of(packed);
        ensure(length <= limit, || format!("a row is longer than {} MiB", limit >> 20))?;
        let values =
            check_shape("a row", row, JSON_VALUES.of(packed).min(shape::MAX_VALUES as u64))?;

        self.rows += 1;
        self.size.bytes += length;
        self.size.values += values + 1;
        ensure(self.rows <= MAX_LOG_ROWS, || format!("a log has more than {MAX_LOG_ROWS} rows"))?;
        ensure(self.size.bytes <= MAX_LOG_BYTES, || {
            format!("a log has more than {} GiB", MAX_LOG_BYTES >> 30)
        })?;
        self.check_total(self.in_other_logs).map(drop)
    }

    /// Returns the size of this log and the file's other logs together.
    pub fn check_total(&self, others: TextSize) -> io::Result<TextSize> {
        let (bytes, values) = (self.size.bytes + others.bytes, self.size.values + others.values);
        let (max_bytes, max_values) = (LOG_BYTES.of(self.packed), LOG_VALUES.of(self.packed));
        ensure(bytes <= max_bytes && values <= max_values, || {
            format!("its rows unpack to more than {} MiB or {max_values} values", max_bytes >> 20)
        })?;
        Ok(TextSize { bytes, values })
    }
}

/// Returns how many values `json` has.
fn check_shape(what: &str, json: &[u8], max_values: u64) -> io::Result<u64> {
    let shape = Shape::of(json);
    ensure(shape.depth <= MAX_NESTING, || format!("it nests more than {MAX_NESTING} levels deep"))?;
    let values = shape.values as u64;
    ensure(values <= max_values, || format!("{what} has more than {max_values} values"))?;
    Ok(values)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_longest_reply_that_a_model_gives_passes_even_in_a_tiny_file() {
        let list = |member: &str| vec![member; 384_000].join(",");
        let reply =
            format!(r#"{{"stream":[{{"dt":[{}],"texts":[{}]}}]}}"#, list("9"), list("\"ab\""));
        assert!(LogLimits::new(0, TextSize::default()).check_row(reply.as_bytes()).is_ok());
    }

    #[test]
    fn a_larger_file_may_hold_more() {
        let row = format!("[{}0]", "0,".repeat(1_500_000));
        let passes = |packed| LogLimits::new(packed, TextSize::default()).check_row(row.as_bytes());
        assert!(passes(10_000).is_err() && passes(2_000_000).is_ok());
    }
}
