//! The reader, the validator, the builder and repair, on logs that real DSH wrote.
#![allow(clippy::unwrap_used)]

mod corpus;
mod damage;
mod draft;
mod families;
mod grades;
mod newer;
mod old_faults;
mod old_formats;
mod properties;
mod reading;
mod repairing;
mod rules;
mod samples;
mod seeds;
mod sent;
mod stories;

use dsh_log::repair::{Mender, Report, Survey, salvage};
use dsh_log::{Code, Encoding, Event, FORMAT, Kind, LogFinding, Reader, Validator, text_of};
use serde_json::Value;

fn open(log: &[u8]) -> Reader<&[u8]> {
    Reader::open(log, Encoding::Zstd, FORMAT).unwrap()
}

/// The events of a zstd log, and all that the reader and the validator find.
fn read(log: &[u8]) -> (Vec<Event>, Vec<LogFinding>) {
    drain(open(log))
}

fn drain(mut reader: Reader<&[u8]>) -> (Vec<Event>, Vec<LogFinding>) {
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

fn values(events: &[Event]) -> Vec<Value> {
    lines(events).iter().map(|line| dsh_log::json::parse(line).unwrap()).collect()
}

/// Repairs a zstd log whose header is readable.
fn repair(log: &[u8]) -> (Vec<u8>, Report) {
    mend(|| open(log))
}

fn mend<'a>(open: impl Fn() -> Reader<&'a [u8]>) -> (Vec<u8>, Report) {
    let survey = Survey::of(open(), |_| {}).unwrap();
    let header = survey.header.as_ref().unwrap();
    let mut mender = Mender::new(Vec::new(), Encoding::Zstd, header, &survey).unwrap();
    open().for_each(|event| mender.push(event).unwrap());
    let (builder, report) = mender.finish().unwrap();
    (builder.finish().unwrap(), report)
}

fn salvaged(log: &[u8]) -> Vec<u8> {
    let survey = Survey::of(open(log), |_| {}).unwrap();
    let header = survey.header.as_ref().unwrap();
    salvage(Vec::new(), Encoding::Zstd, header, &survey, open(log)).unwrap().0.finish().unwrap()
}

/// The logs of every session in the generated home.
fn real_logs() -> Vec<Vec<u8>> {
    let scratch = drydock_testkit::Scratch::generated();
    let sessions = scratch.expected()["sessions"].as_array().unwrap();
    sessions.iter().map(|session| scratch.log(session["id"].as_str().unwrap())).collect()
}

/// Puts a zstd log where its header says that it belongs.
fn store(scratch: &drydock_testkit::Scratch, log: Vec<u8>) {
    let length = zstd::zstd_safe::find_frame_compressed_size(&log).unwrap();
    let header = drydock_testkit::rows(&log[..length]).remove(0);
    scratch.add_log(&header, log);
}

fn prompts(log: &[u8]) -> Vec<String> {
    open(log).filter(Event::is_human).map(|event| text_of(event.blocks())).collect()
}

/// The words of each prompt, reply and tool result.
fn words(events: &[Event]) -> Vec<String> {
    let messages =
        events.iter().filter(|event| event.kind != Kind::SystemMessage && !event.is_closer());
    messages.map(|event| text_of(event.blocks())).filter(|words| !words.is_empty()).collect()
}

fn is_subsequence(part: &[String], whole: &[String]) -> bool {
    let mut whole = whole.iter();
    part.iter().all(|wanted| whole.any(|found| found == wanted))
}
