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
use crate::{PROGRAM, column, items, string, text};

const HEADER: &str =
    r#"{"type":"session","version":4,"id":"a","createdAt":1,"isSeeded":false,"delegationDepth":0}"#;

/// The caps are on memory and on processor time, so a busy machine does not trip them.
#[track_caller]
fn run_capped(scratch: &Scratch, arguments: &[&str]) -> Value {
    let script = r#"ulimit -d 800000 && ulimit -t 40 && exec "$@""#;
    let mut command = Command::new("sh");
    command.args(["-c", script, "sh", PROGRAM, "--json"]).args(arguments);
    command.env("DSH_HOME", scratch.home()).env("DRYDOCK_DIR", scratch.folder("own"));
    // The cap would also count the space that mimalloc reserves and never touches.
    command.env("MIMALLOC_DISALLOW_ARENA_ALLOC", "1");
    let output = command.env("RAYON_NUM_THREADS", "2").output().unwrap();
    serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"))
}

#[track_caller]
fn assert_refused(scratch: &Scratch, file: &Path, cause: &str) {
    let answer =
        run_capped(scratch, &["import", text(file), "--workspace", text(&scratch.folder("new"))]);
    assert!(
        answer["error"]["code"] == "too-large"
            && string(&answer["error"]["message"]).contains(cause),
        "{answer}"
    );
    assert!(files_under(&scratch.home()).is_empty());
}

fn frame(text: &str) -> Vec<u8> {
    zstd::encode_all(text.as_bytes(), 1).unwrap()
}

/// A log of `header`, and then `body` so many `times`.
fn log(header: &str, body: &str, times: usize) -> Vec<u8> {
    [frame(&format!("{header}\n")), frame(body).repeat(times)].concat()
}

fn row(kind: &str, data: &str) -> String {
    format!("{{\"type\":\"{kind}\",\"seq\":0,\"time\":1,\"data\":{data}}}\n")
}

/// A list of `count` times `member`.
fn list(member: &str, count: usize) -> String {
    format!("[{}{member}]", format!("{member},").repeat(count - 1))
}

#[test]
fn a_log_that_is_too_long_too_deep_or_too_wide() {
    let scratch = Scratch::empty();
    let file = scratch.folder("in").join("session.v4.jsonl.zstd");
    for (body, times, cause) in [
        ("a".repeat(1 << 20), 4096, "longer than 128 MiB"),
        ("\n".repeat(1 << 20), 4096, "rows unpack to more"),
        (format!("{}\n", "[".repeat(1 << 20)), 1, "levels deep"),
        (format!("[{}0]\n", "0,".repeat(5 << 20)), 1, "values"),
    ] {
        fs::write(&file, log(HEADER, &body, times)).unwrap();
        assert_refused(&scratch, &file, cause);
    }
}

#[test]
fn a_tiny_zip_whose_text_would_fill_the_memory() {
    let scratch = Scratch::empty();
    let file = scratch.folder("in").join("tiny.zip");
    let in_log = |body: String, times| ("session.v4.jsonl.zstd", log(HEADER, &body, times));
    let bare_words = format!(r#"{{"content":[{}]}}"#, list("\"a\"", 100_000));
    let citing_all = r#"{"type":"a","seq":70000,"time":1,"data":0,"sourceEventSeqs":[[0,60000]]}"#;
    for ((name, bytes), cause) in [
        (in_log(row("user/message", &list(r#"{"a":0}"#, 500_000)), 1), "a row has more"),
        (in_log(row("user/message", &list("[[[[0]]]]", 200_000)), 1), "a row has more"),
        (in_log(row("user/message", &format!("\"{}\"", "a".repeat(20 << 20))), 1), "longer than"),
        (in_log(row("user/message", "{}").repeat(10_000), 1900), "rows unpack to more"),
        (in_log(row("user/message", &bare_words), 1), "messages and blocks"),
        (in_log(format!("{citing_all}\n"), 1000), "cite too many"),
        (("manifest.json", list("{}", 1_000_000).into_bytes()), "its manifest has more"),
        (("drydock-backup.json", list("[]", 1_000_000).into_bytes()), "its manifest has more"),
    ] {
        zip(text(&file), &vec![(name.to_owned(), bytes)]);
        assert!(file.metadata().unwrap().len() < 64_000);
        assert_refused(&scratch, &file, cause);
    }
}

#[test]
fn the_logs_of_one_zip_share_their_limit_and_a_row_just_within_it_is_imported() {
    let scratch = Scratch::empty();
    let (file, folder) = (scratch.folder("in").join("many.zip"), scratch.folder("new"));
    let prompt = format!(r#"{{"content":"Hello.","more":{}}}"#, list(r#"{"a":0}"#, 140_000));
    let entry = |id: u32| {
        let header = HEADER.replace(r#""a""#, &format!(r#""s{id}""#));
        (format!("s{id}/session.v4.jsonl.zstd"), log(&header, &row("user/message", &prompt), 1))
    };
    zip(text(&file), &vec![entry(0), entry(1), entry(2)]);
    let answer =
        run_capped(&scratch, &["import", text(&file), "--workspace", text(&folder), "--dry-run"]);
    assert_eq!(items(&answer["imported"]).len(), 2, "{answer}");
    assert_eq!(column(&answer["skipped"], "reason"), ["too-large"]);
}

#[test]
fn a_log_in_the_home_with_too_many_values_is_reported_and_not_parsed() {
    let scratch = Scratch::empty();
    let chunks = format!(r#"{{"texts":{}}}"#, list("0", 900_000));
    let row_at = |seq: u64| {
        format!("{{\"type\":\"text-chunks\",\"seq0\":{seq},\"time0\":1,\"data\":{chunks}}}\n")
    };
    let chunks: String = (0..10).map(|at| row_at(at * 900_000)).collect();
    let old = r#"{"type":"session","version":0,"id":"b","createdAt":1,"delegationDepth":0}"#;
    scratch.write_all([
        (
            "sessions/_no-cwd/a/session.v4.jsonl.zstd".into(),
            log(HEADER, &row("user/message", &list("[0]", 1_000_000)), 1),
        ),
        ("sessions/_no-cwd/b/session.jsonl.zstd".into(), log(old, &chunks, 1)),
    ]);
    let answer = run_capped(&scratch, &["doctor"]);
    let is_refusal =
        |it: &&Value| it["code"] == "unreadable" && string(&it["detail"]).contains("values");
    assert_eq!(items(&answer["findings"]).iter().filter(is_refusal).count(), 2, "{answer}");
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
