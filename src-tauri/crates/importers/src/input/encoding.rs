//! Chats are UTF-8, or what a byte order mark says. No other encoding is guessed at.

use std::io::Read;

use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::limits::{MAX_RECORD_BYTES, record_too_long};
use crate::{ChatError, Result};

/// Bytes that are not UTF-8 pass through, for the reader to refuse.
pub fn decode(bytes: impl Read) -> impl Read {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes)
}

/// Bytes that are not UTF-8 become U+FFFD. This will do to tell which tool wrote a file.
pub fn decode_loosely(bytes: impl Read) -> impl Read {
    DecodeReaderBytesBuilder::new()
        .encoding(Some(encoding_rs::UTF_8))
        .bom_override(true)
        .strip_bom(true)
        .build(bytes)
}

/// All of `decoded`, less a last character that is half written.
pub fn read_text(decoded: impl Read) -> Result<String> {
    let mut bytes = Vec::new();
    decoded.take(MAX_RECORD_BYTES + 1).read_to_end(&mut bytes)?;
    if let Err(error) = str::from_utf8(&bytes) {
        if error.error_len().is_some() {
            return Err(ChatError::NotUtf8);
        }
        bytes.truncate(error.valid_up_to());
    }
    if bytes.len() as u64 > MAX_RECORD_BYTES {
        return Err(record_too_long());
    }
    String::from_utf8(bytes).map_err(|_| ChatError::NotUtf8)
}

/// Whether `opening` is the start of JSON in UTF-16 or UTF-32 that no byte order mark announced.
pub fn is_wide_json(opening: &str) -> bool {
    let start: String = opening.chars().take(4).collect();
    start.contains('\0') && start.trim_matches('\0').starts_with(['{', '['])
}
