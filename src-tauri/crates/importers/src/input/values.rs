//! Takes JSON values off a stream as text. `serde_json` reads a slice ten times as fast as a stream,
//! so each value is first brought into memory.

use std::fmt::Display;
use std::io::Read;

use serde_json::value::RawValue;

use crate::{ChatError, Result};

pub const BOM: &str = "\u{feff}";
const SMALLEST_READ: usize = 256 << 10;
const LARGEST_READ: usize = 16 << 20;

pub struct JsonValues<R> {
    source: R,
    buffer: Vec<u8>,
    /// How much of the buffer is spent, and how much of the source came before the buffer.
    spent: usize,
    passed: usize,
    has_ended: bool,
}

impl<R: Read> JsonValues<R> {
    pub fn new(source: R) -> Self {
        Self { source, buffer: Vec::new(), spent: 0, passed: 0, has_ended: false }
    }

    /// The next byte that is no white space. Files that were joined may each start with a byte
    /// order mark, which counts as that too.
    pub fn peek(&mut self) -> Result<Option<u8>> {
        loop {
            let rest = self.buffer[self.spent..].trim_ascii_start();
            self.spent = self.buffer.len() - rest.len();
            if rest.starts_with(BOM.as_bytes()) {
                self.spent += BOM.len();
            } else if rest.len() >= BOM.len() || self.has_ended {
                return Ok(rest.first().copied());
            } else {
                self.read_more()?;
            }
        }
    }

    /// Passes over `sign`, if that comes next.
    pub fn skip(&mut self, sign: u8) -> Result<bool> {
        let is_next = self.peek()? == Some(sign);
        self.spent += usize::from(is_next);
        Ok(is_next)
    }

    pub fn next(&mut self, visit: impl FnOnce(&str) -> Result) -> Result {
        self.peek()?;
        loop {
            let rest = &self.buffer[self.spent..];
            let mut values = serde_json::Deserializer::from_slice(rest).into_iter::<&RawValue>();
            match values.next() {
                // A number may go on past the end of the buffer.
                Some(Ok(value)) if self.has_ended || values.byte_offset() < rest.len() => {
                    self.spent += values.byte_offset();
                    return visit(value.get());
                }
                Some(Err(error)) if self.has_ended || !error.is_eof() && !ends_in_number(rest) => {
                    return Err(self.damaged(error));
                }
                None if self.has_ended => return Err(self.damaged("it ends within a list")),
                _ => self.read_more()?,
            }
        }
    }

    pub fn damaged(&self, cause: impl Display) -> ChatError {
        let byte = self.passed + self.spent;
        ChatError::Damaged(format!("nothing from byte {byte} on can be read: {cause}"))
    }

    /// As much again as there is, so that a long value is parsed only a few times.
    fn read_more(&mut self) -> Result {
        self.buffer.drain(..self.spent);
        self.passed += std::mem::take(&mut self.spent);
        let wanted = self.buffer.len().clamp(SMALLEST_READ, LARGEST_READ);
        let count = self.source.by_ref().take(wanted as u64).read_to_end(&mut self.buffer)?;
        self.has_ended = count < wanted;
        Ok(())
    }
}

/// `serde_json` calls such half a number invalid, not cut short.
fn ends_in_number(text: &[u8]) -> bool {
    matches!(text.last(), Some(b'-' | b'+' | b'.' | b'e' | b'E'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_is_whole_wherever_a_read_ends_in_it() {
        for value in [r#"{"a":[-1.5e+10,true,null],"潮":"\ud83d\udea2\"\\"}"#, "-12.5E-3"] {
            for cut in 0..=value.len() {
                let text = format!("{}{value} 7", " ".repeat(SMALLEST_READ - cut));
                let mut values = JsonValues::new(text.as_bytes());
                for expected in [value, "7"] {
                    let check = |found: &str| {
                        assert_eq!(found, expected, "{cut}");
                        Ok(())
                    };
                    assert!(values.next(check).is_ok(), "{value} cut at {cut}");
                }
            }
        }
    }
}
