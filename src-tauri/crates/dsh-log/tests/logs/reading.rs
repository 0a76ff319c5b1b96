use std::io::{self, Cursor, Read};

use drydock_testkit::{Scratch, frames, pack, rows};
use dsh_log::{Builder, Code, Encoding, FORMAT, MAX_LINE_BYTES, Reader};
use serde_json::Value;

use crate::{codes, lines, open, read, real_logs};

fn tools_log() -> Vec<u8> {
    let scratch = Scratch::generated();
    scratch.log(scratch.id("tools"))
}

#[test]
fn real_logs_have_no_findings_and_keep_their_bytes() {
    for log in real_logs() {
        let (events, findings) = read(&log);
        assert_eq!(findings, []);
        let text = String::from_utf8(zstd::decode_all(&log[..]).unwrap()).unwrap();
        assert_eq!(lines(&events), text.lines().skip(1).collect::<Vec<_>>());
    }
}

#[test]
fn the_builder_writes_a_healthy_log_back_as_it_was() {
    for log in real_logs() {
        let reader = open(&log);
        let mut builder =
            Builder::new(Vec::new(), Encoding::Raw, reader.header().unwrap()).unwrap();
        reader.for_each(|event| _ = builder.carry(event).unwrap());
        assert_eq!(builder.finish().unwrap(), zstd::decode_all(&log[..]).unwrap());
    }
}

#[test]
fn a_log_cut_at_any_byte_is_healthy_and_can_be_resumed() {
    let zstd = tools_log();
    let raw = zstd::decode_all(&zstd[..]).unwrap();
    let whole = lines(&read(&zstd).0);
    for (log, encoding) in [(zstd, Encoding::Zstd), (raw, Encoding::Raw)] {
        // A raw row that lacks only its newline is taken for the work of an editor.
        let is_torn = |cut: &usize| encoding == Encoding::Zstd || log[*cut] != b'\n';
        for cut in (400..log.len()).step_by(log.len() / 150).filter(is_torn) {
            let mut first = Reader::open(&log[..cut], encoding, FORMAT).unwrap();
            let mut events: Vec<_> = first.by_ref().collect();
            let ending = first.finish().unwrap();
            assert_eq!(*ending.findings, [], "cut at {cut}");

            let mut second =
                Reader::resume(Cursor::new(&log), encoding, ending.mark.unwrap()).unwrap();
            events.extend(&mut second);
            assert_eq!(*second.finish().unwrap().findings, [], "resumed at {cut}");
            assert_eq!(lines(&events), whole, "resumed at {cut}");
        }
    }
}

#[test]
fn resuming_reads_only_what_was_appended() {
    let log = tools_log();
    let known: usize = frames(&log)[..5].iter().map(|frame| frame.len()).sum();
    let mut reader = open(&log[..known]);
    reader.by_ref().for_each(drop);
    assert_eq!(reader.finish().unwrap().mark.unwrap().offset(), known as u64);
}

#[test]
fn a_flipped_bit_costs_at_most_its_own_frame() {
    let log = tools_log();
    let frames = frames(&log);
    let start: usize = frames[..4].iter().map(|frame| frame.len()).sum();
    let others: Vec<u8> = [&frames[..4], &frames[5..]].concat().concat();
    let others = lines(&read(&others).0);
    for at in (start..start + frames[4].len()).step_by(7) {
        let mut damaged = log.clone();
        damaged[at] ^= 0x44;
        let (events, findings) = read(&damaged);
        let found = lines(&events);
        assert!(others.iter().all(|line| found.contains(line)), "byte {at}");
        assert!(!findings.is_empty() || found == lines(&read(&log).0), "byte {at}");
    }
}

#[test]
fn a_wrong_checksum_keeps_the_text_and_says_which_rows_it_covers() {
    let mut log = tools_log();
    let (whole, last) = (lines(&read(&log).0), rows(frames(&log).last().unwrap()).len());
    *log.last_mut().unwrap() ^= 1;
    let mut reader = open(&log);
    assert_eq!(lines(&reader.by_ref().collect::<Vec<_>>()), whole);
    let ending = reader.finish().unwrap();
    assert_eq!(
        ending.damaged_frames.first(),
        Some(&((whole.len() - last) as u64..whole.len() as u64))
    );
}

#[test]
fn faults_of_bytes_are_told_apart() {
    let log = tools_log();
    let text = zstd::decode_all(&log[..]).unwrap();
    assert_eq!(codes(&[]), [Code::EmptyLog]);
    assert_eq!(codes(&[&log[..], &[0; 4096]].concat()), [Code::ZeroFillTail]);
    assert_eq!(codes(&[&log[..], b"foreign bytes"].concat()), [Code::GarbageTail]);
    assert_eq!(codes(&zstd::encode_all(&text[..], 1).unwrap()), [Code::SingleFrame]);
    assert_eq!(codes(&frames(&log)[1..].concat()), [Code::CorruptHeader]);

    let mut header = rows(&log).remove(0);
    header["version"] = 5.into();
    assert_eq!(codes(&pack([header])), [Code::FutureVersion]);
}

#[test]
fn text_as_an_editor_saves_it_gives_the_same_events() {
    let log = tools_log();
    let text = String::from_utf8(zstd::decode_all(&log[..]).unwrap()).unwrap();
    let saved = format!("\u{feff}{}", text.replace('\n', "\r\n\r\n"));
    let mut reader = Reader::open(saved.as_bytes(), Encoding::Raw, FORMAT).unwrap();
    assert_eq!(reader.header(), open(&log).header());
    assert_eq!(lines(&reader.by_ref().collect::<Vec<_>>()), lines(&read(&log).0));
    assert!(
        reader.finish().unwrap().findings.iter().all(|finding| finding.code == Code::TextLayout)
    );
}

#[test]
fn a_row_written_into_the_middle_of_another_is_found() {
    let mut rows: Vec<_> = rows(&tools_log()).iter().map(Value::to_string).collect();
    let next = rows.remove(10);
    rows[9] = format!("{}{next}", &rows[9][..40]);
    assert!(lines(&read(&pack(&rows)).0).contains(&next));
}

#[test]
fn a_huge_range_of_sources_is_refused_without_being_expanded() {
    let header = rows(&tools_log()).remove(0).to_string();
    let row = r#"{"type":"plugin:x","seq":9000000000000000,"time":1,"data":{},"ignorable":true,"sourceEventSeqs":[[0,8000000000000000]]}"#;
    assert_eq!(codes(&pack([&header, row])), [Code::InvalidEnvelope, Code::SeqGap]);
}

#[test]
fn an_endless_line_ends_the_reading_with_an_error() {
    let endless = io::repeat(b'x').take(2 * MAX_LINE_BYTES as u64);
    let error = Reader::open(endless, Encoding::Raw, FORMAT).err().unwrap();
    assert_eq!(error.kind(), io::ErrorKind::FileTooLarge);
}

#[test]
fn a_raw_log_without_its_newlines_gives_the_same_events() {
    let log = tools_log();
    let text = String::from_utf8(zstd::decode_all(&log[..]).unwrap()).unwrap();
    let as_array = format!("[{}]", text.trim_end().replace('\n', ","));
    for saved in [text.trim_end(), &text.replace('\n', "\r"), &as_array] {
        let mut reader = Reader::open(saved.as_bytes(), Encoding::Raw, FORMAT).unwrap();
        assert_eq!(lines(&reader.by_ref().collect::<Vec<_>>()), lines(&read(&log).0));
        assert!(!reader.finish().unwrap().findings.is_empty());
    }
}
