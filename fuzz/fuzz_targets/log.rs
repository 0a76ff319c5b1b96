//! The reader, on any text, with the validator and repair behind it. Whatever was read must be
//! mended, and salvaged, into a log in which nothing harmful is found.
#![no_main]

use dsh_log::repair::{Mender, Survey, salvage};
use dsh_log::{Encoding, FORMAT, Header, Reader, Validator};

fn open(log: &[u8]) -> Reader<&[u8]> {
    Reader::open(log, Encoding::Raw, FORMAT).unwrap()
}

fn mend<'a>(header: &Header, open: impl Fn() -> Reader<&'a [u8]>) -> Survey {
    let mut validator = Validator::new(header);
    let survey = Survey::of(open(), |event| validator.push(event)).unwrap();
    validator.findings();
    let mut mender = Mender::new(Vec::new(), Encoding::Raw, header, &survey).unwrap();
    open().for_each(|event| mender.push(event).unwrap());
    assert_valid(&mender.finish().unwrap().0.finish().unwrap());
    survey
}

fn assert_valid(log: &[u8]) {
    let mut reader = open(log);
    let mut validator = Validator::new(reader.header().unwrap());
    reader.by_ref().for_each(|event| validator.push(&event));
    let mut findings = reader.finish().unwrap().findings.into_iter().chain(validator.findings());
    assert_eq!(findings.find(|finding| !finding.code.is_harmless()), None);
}

libfuzzer_sys::fuzz_target!(|log: &[u8]| {
    let header = open(log).header().cloned().unwrap_or_else(|| Header::new("lost", 0, None));
    let survey = mend(&header, || open(log));
    if let Some(side) = survey.sides.last() {
        mend(&header, || open(log).only(side));
    }
    let (builder, _) = salvage(Vec::new(), Encoding::Raw, &header, &survey, open(log)).unwrap();
    assert_valid(&builder.finish().unwrap());
});
