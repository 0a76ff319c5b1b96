//! How much a chat file may hold. All are far above real use, and `docs/importers.md` states them.

use crate::{ChatError, Result};

pub const MAX_RECORD_BYTES: u64 = 256 << 20;
/// A parsed value takes some forty times the two bytes that it needs as text.
pub const MAX_VALUES: usize = 4_000_000;
const MAX_RECORDS: usize = 2_000_000;
/// Of the messages of one chat, and their parts.
pub const MAX_PIECES: usize = 1_000_000;
/// What is packed may unpack to this much, and [`MAX_RATIO`] times its own size more.
const FREE_UNPACKED_BYTES: u64 = 32 << 20;
/// Chats pack to about a tenth.
const MAX_RATIO: u64 = 200;

pub fn record_too_long() -> ChatError {
    ChatError::TooLarge(format!("one record of it has more than {} MiB", MAX_RECORD_BYTES >> 20))
}

pub fn too_many_values() -> ChatError {
    ChatError::TooLarge(format!("one record of it has more than {MAX_VALUES} JSON values"))
}

pub fn unpacks_too_far() -> ChatError {
    ChatError::TooLarge(format!("it unpacks to over {MAX_RATIO} times its size"))
}

pub fn max_unpacked(packed: u64) -> u64 {
    packed.saturating_mul(MAX_RATIO).saturating_add(FREE_UNPACKED_BYTES)
}

pub fn check_records(count: usize) -> Result {
    if count > MAX_RECORDS {
        return Err(ChatError::TooLarge(format!("it has more than {MAX_RECORDS} records")));
    }
    Ok(())
}

pub fn check_pieces(count: usize) -> Result {
    if count > MAX_PIECES {
        let detail = format!("one chat in it has more than {MAX_PIECES} messages or parts of them");
        return Err(ChatError::TooLarge(detail));
    }
    Ok(())
}

/// Counts without parsing, and so in no memory.
pub fn has_too_many_values(json: &str) -> bool {
    if json.len() <= MAX_VALUES {
        return false;
    }
    let (mut bytes, mut values, mut in_string) = (json.as_bytes(), 0, false);
    while let [byte, rest @ ..] = bytes
        && values <= MAX_VALUES
    {
        bytes = rest;
        match (in_string, byte) {
            (_, b'"') => in_string = !in_string,
            (true, b'\\') => bytes = rest.get(1..).unwrap_or_default(),
            (false, b'[' | b'{' | b',') => values += 1,
            _ => {}
        }
    }
    values > MAX_VALUES
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_values_outside_strings_count() {
        let commas = ",".repeat(MAX_VALUES);
        assert!(has_too_many_values(&format!("[{commas}]")));
        assert!(!has_too_many_values(&format!(r#"["\"{commas}"]"#)));
    }
}
