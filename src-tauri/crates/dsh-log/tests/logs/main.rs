//! The reader, the validator, the builder and repair, on logs that real DSH wrote.
#![allow(clippy::unwrap_used)]

mod reading;
mod repairing;
mod rules;

use dsh_log::repair::{Mender, Report, Survey};
use dsh_log::{Code, Encoding, Event, FORMAT, Finding, Reader, Validator};

fn open(log: &[u8]) -> Reader<&[u8]> {
    Reader::open(log, Encoding::Zstd, FORMAT).unwrap()
}

/// The events of a zstd log, and all that the reader and the validator find.
fn read(log: &[u8]) -> (Vec<Event>, Vec<Finding>) {
    let mut reader = open(log);
    let mut validator = reader.header().map(Validator::new);
    let events: Vec<_> = reader.by_ref().collect();
    let mut findings = reader.finish().unwrap().findings.to_vec();
    if let Some(validator) = &mut validator {
        events.iter().for_each(|event| validator.push(event));
        findings.extend(validator.findings());
    }
    (events, findings)
}

fn codes(log: &[u8]) -> Vec<Code> {
    read(log).1.iter().map(|finding| finding.code).collect()
}

fn lines(events: &[Event]) -> Vec<String> {
    events.iter().map(Event::to_string).collect()
}

/// Repairs a zstd log whose header is readable.
fn repair(log: &[u8]) -> (Vec<u8>, Report) {
    let survey = Survey::of(open(log), |_| {}).unwrap();
    let header = survey.header.as_ref().unwrap();
    let mut mender = Mender::new(Vec::new(), Encoding::Zstd, header, &survey).unwrap();
    open(log).for_each(|event| mender.push(event).unwrap());
    let (builder, report) = mender.finish().unwrap();
    (builder.finish().unwrap(), report)
}

/// The logs of every session in the generated home.
fn real_logs() -> Vec<Vec<u8>> {
    let scratch = drydock_testkit::Scratch::generated();
    let sessions = scratch.expected()["sessions"].as_array().unwrap();
    sessions.iter().map(|session| scratch.log(session["id"].as_str().unwrap())).collect()
}
