//! Streams the records of a JSON file, so that memory follows the largest record and not the file.

use std::cell::Cell;
use std::fmt;
use std::io::{self, BufRead, BufReader, Read};

use serde::de::{self, Deserialize, Deserializer, SeqAccess};
use serde_json::Value;
use serde_json::value::RawValue;

use crate::{Error, Result, json};

pub const MAX_RECORD_BYTES: u64 = 256 << 20;

pub enum Record {
    Value {
        value: Value,
        length: usize,
    },
    /// A line that is not JSON, or a record nested too deeply. A half-written last line is not one.
    Unreadable,
    EndOfList,
}

pub fn too_large() -> Error {
    Error::TooLarge(format!("one record of it has more than {} MiB", MAX_RECORD_BYTES >> 20))
}

pub fn each(text: impl Read, visit: &mut dyn FnMut(Record) -> Result) -> Result {
    let allowance = Cell::new(MAX_RECORD_BYTES);
    let mut text = BufReader::with_capacity(1 << 16, Metered { text, allowance: &allowance });
    let result = split(&mut text, &mut |record| {
        allowance.set(MAX_RECORD_BYTES);
        visit(record)
    });
    if allowance.get() == 0 { Err(too_large()) } else { result }
}

fn split(text: &mut impl BufRead, visit: &mut dyn FnMut(Record) -> Result) -> Result {
    if next_byte(text)? == Some(b'[') {
        return documents(text, visit);
    }
    let mut line = String::new();
    text.read_line(&mut line)?;
    // The first line of a document that is spread over many is JSON that ends too soon.
    if serde_json::from_str::<de::IgnoredAny>(&line).is_err_and(|error| error.is_eof()) {
        return documents(&mut line.as_bytes().chain(text), visit);
    }
    while !line.is_empty() {
        let record = record(&line);
        let is_torn = matches!(record, Record::Unreadable) && !line.ends_with('\n');
        if !is_torn && !line.trim().is_empty() {
            visit(record)?;
        }
        line.clear();
        next_byte(text)?;
        text.read_line(&mut line)?;
    }
    Ok(())
}

fn documents(text: &mut impl BufRead, visit: &mut dyn FnMut(Record) -> Result) -> Result {
    while let Some(first) = next_byte(text)? {
        let mut reader = serde_json::Deserializer::from_reader(&mut *text);
        if first == b'[' {
            let mut refusal = None;
            let read = reader.deserialize_seq(Members { visit, refusal: &mut refusal });
            refusal.map_or(read.map_err(damaged), Err)?;
            visit(Record::EndOfList)?;
        } else {
            visit(record(Box::<RawValue>::deserialize(&mut reader).map_err(damaged)?.get()))?;
        }
    }
    Ok(())
}

fn record(text: &str) -> Record {
    json::parse(text)
        .map_or(Record::Unreadable, |value| Record::Value { value, length: text.len() })
}

fn damaged(error: serde_json::Error) -> Error {
    Error::Damaged(error.to_string())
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

struct Members<'a> {
    visit: &'a mut dyn FnMut(Record) -> Result,
    refusal: &'a mut Option<Error>,
}

impl<'de> de::Visitor<'de> for Members<'_> {
    type Value = ();

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("a list")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> std::result::Result<(), A::Error> {
        while let Some(member) = list.next_element::<Box<RawValue>>()? {
            if let Err(refusal) = (self.visit)(record(member.get())) {
                *self.refusal = Some(refusal);
                return Err(de::Error::custom("stopped"));
            }
        }
        Ok(())
    }
}

/// Fails once its allowance is used up.
struct Metered<'a, R> {
    text: R,
    allowance: &'a Cell<u64>,
}

impl<R: Read> Read for Metered<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.text.read(buffer)?;
        self.allowance.set(self.allowance.get().saturating_sub(length as u64));
        if self.allowance.get() == 0 { Err(io::ErrorKind::FileTooLarge.into()) } else { Ok(length) }
    }
}
