//! Streams the records of a JSON file, so that memory follows the largest record and not the file.

use std::cell::Cell;
use std::io::{self, BufRead, BufReader, Read};

use serde::de;

use super::values::{BOM, JsonValues};
use crate::limits::{self, MAX_RECORD_BYTES};
use crate::{ChatError, Result};

pub enum InputRecord<'a> {
    /// Its text, which is within the limits and may not be JSON.
    Text(&'a str),
    EndOfList,
}

pub fn each(text: impl Read, visit: &mut dyn FnMut(InputRecord) -> Result) -> Result {
    let (allowance, mut count) = (Cell::new(MAX_RECORD_BYTES), 0);
    let mut text = BufReader::with_capacity(1 << 16, Metered { text, allowance: &allowance });
    let result = split(&mut text, &mut |record| {
        allowance.set(MAX_RECORD_BYTES);
        count += 1;
        limits::check_records(count)?;
        visit(record)
    });
    if allowance.get() == 0 { Err(limits::record_too_long()) } else { result }
}

fn split(text: &mut impl BufRead, visit: &mut dyn FnMut(InputRecord) -> Result) -> Result {
    if next_byte(text)? == Some(b'[') {
        return documents(text, visit);
    }
    let mut line = Vec::new();
    text.read_until(b'\n', &mut line)?;
    // The first line of a document that is spread over many is JSON that ends too soon.
    if serde_json::from_slice::<de::IgnoredAny>(&line).is_err_and(|error| error.is_eof()) {
        return documents(&mut line.as_slice().chain(text), visit);
    }
    let mut is_surely_utf8 = false;
    while !line.is_empty() {
        is_surely_utf8 = is_surely_utf8 || has_long_character(&line);
        match str::from_utf8(&line).map(|line| line.trim_start_matches(BOM)) {
            Ok(list)
                if list.starts_with('[')
                    && serde_json::from_str::<de::IgnoredAny>(list).is_ok() =>
            {
                documents(&mut list.as_bytes(), visit)?
            }
            Ok(line) => visit(record(line)?)?,
            Err(_) if has_one_damaged_character(&line, is_surely_utf8) => {
                visit(record(&String::from_utf8_lossy(&line))?)?
            }
            Err(_) => return Err(ChatError::NotUtf8),
        }
        line.clear();
        next_byte(text)?;
        text.read_until(b'\n', &mut line)?;
    }
    Ok(())
}

/// A write that stopped short spoils one character and the JSON. Another encoding spoils more
/// characters, or leaves the JSON whole.
fn has_one_damaged_character(line: &[u8], is_surely_utf8: bool) -> bool {
    let spoilt = line.utf8_chunks().filter(|chunk| !chunk.invalid().is_empty());
    spoilt.count() == 1
        && (is_surely_utf8 || serde_json::from_slice::<de::IgnoredAny>(line).is_err())
}

/// Other encodings seldom make three bytes of UTF-8 by chance.
fn has_long_character(line: &[u8]) -> bool {
    !line.is_ascii()
        && line.utf8_chunks().any(|chunk| chunk.valid().chars().any(|it| it.len_utf8() > 2))
}

fn documents(text: &mut impl Read, visit: &mut dyn FnMut(InputRecord) -> Result) -> Result {
    let mut values = JsonValues::new(text);
    while values.peek()?.is_some() {
        if !values.skip(b'[')? {
            values.next(|text| visit(record(text)?))?;
            continue;
        }
        let mut is_first = true;
        while !values.skip(b']')? {
            if !is_first && !values.skip(b',')? {
                return Err(values.damaged("a comma or the end of the list is missing"));
            }
            values.next(|text| visit(record(text)?))?;
            is_first = false;
        }
        visit(InputRecord::EndOfList)?;
    }
    Ok(())
}

fn record(text: &str) -> Result<InputRecord<'_>> {
    if limits::has_too_many_values(text) {
        return Err(limits::too_many_values());
    }
    Ok(InputRecord::Text(text))
}

/// Skips white space, and leaves that byte unread.
fn next_byte(text: &mut impl BufRead) -> io::Result<Option<u8>> {
    loop {
        let buffer = text.fill_buf()?;
        match buffer.len() - buffer.trim_ascii_start().len() {
            0 => return Ok(buffer.first().copied()),
            spaces => text.consume(spaces),
        }
    }
}

/// Fails once its allowance is used up.
pub struct Metered<'a, R> {
    pub text: R,
    pub allowance: &'a Cell<u64>,
}

impl<R: Read> Read for Metered<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.text.read(buffer)?;
        self.allowance.set(self.allowance.get().saturating_sub(length as u64));
        if self.allowance.get() == 0 { Err(io::ErrorKind::FileTooLarge.into()) } else { Ok(length) }
    }
}
