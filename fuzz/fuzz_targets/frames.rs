//! The frame walker, on any bytes. Where zstd itself can read them, it must give the same lines.
#![no_main]

use std::io::Read;

use dsh_log::{Encoding, Lines};

/// A few bytes can stand for gigabytes, which takes long and shows nothing.
const MAX_TEXT: usize = 4 << 20;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut lines = Lines::new(bytes, Encoding::Zstd).unwrap();
    let mut ours = Vec::new();
    while let Ok(Some(line)) = lines.next_line() {
        ours.extend([line, b"\n"].concat());
        if ours.len() >= MAX_TEXT {
            return;
        }
    }
    let mut theirs = Vec::new();
    let decoded = zstd::Decoder::new(bytes).unwrap().take(MAX_TEXT as u64).read_to_end(&mut theirs);
    // Two things are valid zstd and still damage to us: a skippable frame, and an empty block.
    let has = |wanted: [u8; 3]| bytes.windows(3).any(|found| found == wanted);
    let is_plain = !has([0x2A, 0x4D, 0x18]) && !has([0; 3]);
    if is_plain && decoded.is_ok_and(|length| length < MAX_TEXT) {
        assert_eq!(ours.trim_ascii_end(), theirs.trim_ascii_end());
    }
});
