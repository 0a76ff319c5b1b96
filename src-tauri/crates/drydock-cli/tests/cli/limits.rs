//! Past a limit, a file is refused at once, with little memory, and nothing is written.
#![cfg(target_os = "linux")]

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;
use std::process::Command;

use drydock_testkit::{Scratch, files_under};
use serde_json::Value;
use zip::write::SimpleFileOptions;

use crate::archives::zip;
use crate::{PROGRAM, string, text};

const HEADER: &str =
    r#"{"type":"session","version":4,"id":"a","createdAt":1,"isSeeded":false,"delegationDepth":0}"#;

/// The caps are on memory and on processor time, so a busy machine does not trip them.
#[track_caller]
fn assert_refused(scratch: &Scratch, file: &Path, cause: &str) {
    let script = r#"ulimit -d 800000 && ulimit -t 40 && exec "$@""#;
    let mut command = Command::new("sh");
    command.args(["-c", script, "sh", PROGRAM, "import", text(file), "--json"]);
    command.env("DSH_HOME", scratch.home()).env("DRYDOCK_DIR", scratch.folder("own"));
    let output = command.env("RAYON_NUM_THREADS", "2").output().unwrap();
    let answer: Value =
        serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"));
    assert!(
        answer["error"]["code"] == "too-large"
            && string(&answer["error"]["message"]).contains(cause),
        "{answer}"
    );
    assert!(files_under(&scratch.home()).is_empty());
}

#[test]
fn a_log_that_is_too_long_too_deep_or_too_wide() {
    let scratch = Scratch::empty();
    let file = scratch.folder("in").join("session.v4.jsonl.zstd");
    let frame = |text: &str| zstd::encode_all(text.as_bytes(), 1).unwrap();
    for (body, times, cause) in [
        ("a".repeat(1 << 20), 4096, "longer than 128 MiB"),
        ("\n".repeat(1 << 20), 4096, "rows"),
        (format!("{}\n", "[".repeat(1 << 20)), 1, "levels deep"),
        (format!("[{}0]\n", "0,".repeat(5 << 20)), 1, "values"),
    ] {
        fs::write(&file, [frame(&format!("{HEADER}\n")), frame(&body).repeat(times)].concat())
            .unwrap();
        assert_refused(&scratch, &file, cause);
    }
}

#[test]
fn a_zip_that_unpacks_too_far_or_nests_too_deep() {
    let scratch = Scratch::empty();
    let file = scratch.folder("in").join("large.zip");
    let mut writer = zip::ZipWriter::new(
        File::options().read(true).write(true).create_new(true).open(&file).unwrap(),
    );
    writer.start_file("0", SimpleFileOptions::default().compression_level(Some(2))).unwrap();
    writer.write_all(&vec![0; 16 << 20]).unwrap();
    (1..1000).for_each(|number| writer.shallow_copy_file("0", &number.to_string()).unwrap());
    writer.finish().unwrap();
    assert_refused(&scratch, &file, "unpacks to more");

    zip(text(&file), &vec![("a/".repeat(300) + "session.jsonl", Vec::new())]);
    assert_refused(&scratch, &file, "folders deep");
    zip(text(&file), &vec![("manifest.json".to_owned(), vec![b'['; 1 << 20])]);
    assert_refused(&scratch, &file, "levels deep");
}

#[test]
fn a_zip_with_too_many_entries() {
    let scratch = Scratch::empty();
    let (file, count) = (scratch.folder("in").join("many.zip"), 1_000_001_u64);
    // Written by hand, since a library takes many seconds: one empty file under every name.
    let local = [&b"PK\x03\x04"[..], &[0; 26]].concat();
    let record = |number| {
        [&b"PK\x01\x02"[..], &[0; 24], &[7], &[0; 17], format!("{number:07}").as_bytes()].concat()
    };
    let directory: Vec<_> = (0..count).flat_map(record).collect();
    let (start, length) = (local.len() as u64, directory.len() as u64);
    let numbers = [count, count, length, start].map(u64::to_le_bytes).concat();
    let end64 =
        [&b"PK\x06\x06"[..], &44_u64.to_le_bytes(), &[45, 0, 45, 0], &[0; 8], &numbers].concat();
    let locator =
        [&b"PK\x06\x07"[..], &[0; 4], &(start + length).to_le_bytes(), &[1, 0, 0, 0]].concat();
    let end = [&b"PK\x05\x06"[..], &[0; 4], &[0xFF; 12], &[0; 2]].concat();
    fs::write(&file, [local, directory, end64, locator, end].concat()).unwrap();
    assert_refused(&scratch, &file, "entries");
}
