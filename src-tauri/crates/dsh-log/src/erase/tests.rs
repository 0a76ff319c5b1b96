use serde_json::{Value, json};

use super::*;

const SECRET: &str = "tide\"9\\潮/🌊x7";

fn eraser(text: &str) -> TextEraser {
    TextEraser::new(&[text.to_owned()])
}

fn lines(rows: &[Value]) -> String {
    rows.iter().map(|row| format!("{row}\n")).collect()
}

fn erased(text: &str, log: &str) -> (String, Option<WhyTextStays>) {
    let Erased { bytes, obstacle, .. } =
        eraser(text).erase_in_file("session.jsonl", log.as_bytes()).unwrap();
    (bytes.map_or(log.to_owned(), |bytes| String::from_utf8(bytes).unwrap()), obstacle)
}

fn pack(text: &str) -> Vec<u8> {
    let mut compressor = zstd::bulk::Compressor::new(3).unwrap();
    compressor.include_checksum(true).unwrap();
    compressor.compress(text.as_bytes()).unwrap()
}

#[test]
fn every_depth_of_escaping_is_found() {
    let row = |text: &str| {
        let script = json!({"password": text}).to_string();
        let arguments = json!({"command": script}).to_string();
        lines(&[json!({"text": format!("a{text}b"), "arguments": arguments})])
    };
    assert_eq!(erased(SECRET, &row(SECRET)), (row(MARK), None));
    let in_ascii = r#"{"text":"\ud83d tide\"9\\\u6f6e\/\ud83c\udf0ax7","n":1e999}"#;
    assert_eq!(erased(SECRET, in_ascii).0, format!(r#"{{"text":"\ud83d {MARK}","n":1e999}}"#));
}

#[test]
fn pieces_add_up_to_the_mark_however_they_were_split() {
    let arguments = |text: &str| json!({"key": text}).to_string();
    let letters: Vec<_> = arguments(SECRET).chars().collect();
    for length in 1..letters.len() {
        let pieces: Vec<String> = letters.chunks(length).map(String::from_iter).collect();
        let run = json!({"type": "tool-call-chunks", "index": 1, "dt": [], "args": pieces});
        let (row, _) = erased(SECRET, &lines(&[json!({"data": {"stream": [run]}})]));
        let row: Value = row.parse().unwrap();
        let left = row["data"]["stream"][0]["args"].as_array().unwrap();
        assert_eq!(left.len(), pieces.len());
        assert_eq!(left.iter().filter_map(Value::as_str).collect::<String>(), arguments(MARK));
    }
}

#[test]
fn the_chunk_rows_of_an_old_log_are_joined_across_frames_and_blocks() {
    let delta = |index: u32, text: &str| json!({"type": "assistant/chunk", "data": {"chunk": {"type": "text-delta", "index": index, "text": text}}});
    let run = |texts: [&str; 2]| json!({"type": "text-chunks", "data": {"index": 0, "dt": [1], "texts": texts}});
    let log = [delta(0, "a hun"), delta(1, "other"), run(["ter", "22 b"])];
    let packed: Vec<_> = log.into_iter().flat_map(|row| pack(&lines(&[row]))).collect();
    let bytes = eraser("hunter22").erase_in_file("log", &packed).unwrap().bytes.unwrap();
    let expected = [delta(0, &format!("a {MARK}")), delta(1, "other"), run(["", " b"])];
    assert_eq!(zstd::decode_all(&bytes[..]).unwrap(), lines(&expected).as_bytes());
}

#[test]
fn only_text_is_replaced() {
    let row = |text: &str| {
        lines(&[
            json!({"type": "user/message", "time": 17672256, "data": {"model": "tide-v4", "text": text}}),
        ])
    };
    assert_eq!(erased("tide-v4", &row("tide-v4")), (row(MARK), Some(WhyTextStays::InName)));
    assert_eq!(erased("17672256", &row("17672256")), (row(MARK), None));
    assert_eq!(erased("message", &row("")), (row(""), Some(WhyTextStays::InStructure)));
    assert_eq!(erased("nautical", &row("a\nautical")), (row("a\nautical"), None));
    assert_eq!(erased("hunter22", "ter22\":\"hunter22").0, format!("ter22\":\"{MARK}"));
}

#[test]
fn a_title_that_was_cut_inside_the_secret_loses_that_part() {
    let key = "0123456789abcdefghijklmnopqrstuvwxyz0123456789";
    let row = |title: &str| lines(&[json!({"data": {"title": title}})]);
    assert_eq!(erased(key, &row(&format!("Use {}", &key[..36]))).0, row(&format!("Use {MARK}")));
    assert_eq!(erased("password123", &row("Reset the password")).0, row("Reset the password"));
}

#[test]
fn damage_is_kept_and_named_and_a_torn_row_is_dropped() {
    let frame = |text: &str| pack(&lines(&[json!({"text": text})]));
    let mut corrupt = frame("hunter22 again");
    *corrupt.last_mut().unwrap() ^= 1;
    let log = [frame("hunter22"), corrupt.clone(), frame("after")].concat();
    let erased = eraser("hunter22").erase_in_file("log", &log).unwrap();
    assert_eq!(erased.bytes.unwrap(), [frame(MARK), corrupt, frame("after")].concat());
    assert_eq!(erased.obstacle, Some(WhyTextStays::Damaged));

    let last = frame("hunter22 and more");
    let log = [&frame("first"), &last[..last.len() - 10]].concat();
    let erased = eraser("hunter22").erase_in_file("log", &log).unwrap();
    assert_eq!((erased.bytes, erased.obstacle), (Some(frame("first")), None));
}

#[test]
fn a_key_that_was_cut_loses_what_is_left_and_a_similar_one_stays() {
    let key = "sk-9f3Kq7Zx2Lm8Vb4Nc6Rt1Yw5Hd0Js3PaQe";
    let row = |text: String| lines(&[json!({"text": text})]);
    for (start, end) in [(4, key.len()), (0, 20), (key.len() - 16, key.len())] {
        let cut = row(format!("a\n{}\n[cut]", &key[start..end]));
        assert_eq!(erased(key, &cut).0, row(format!("a\n{MARK}\n[cut]")));
    }
    for other in [key.replace("Qe", "Qf"), key.replace("9f", "8f"), key[..12].to_owned()] {
        assert_eq!(erased(key, &row(other.clone())).0, row(other));
    }
    let (address, site) = (format!("https://example.com/{key}/a"), row(key.to_owned()));
    assert_eq!(erased(&address, &site).0, site);
}

#[test]
fn an_attachment_keeps_the_name_by_which_its_file_is_found() {
    let file = json!({"attachmentId": "sha256:0", "name": "tide table.csv", "bytes": 1});
    let row = lines(&[json!({"attachment": file})]);
    assert_eq!(erased("tide table", &row), (row, Some(WhyTextStays::InName)));
}

#[test]
fn the_temporary_folders_that_results_name_are_noted() {
    let log = lines(&[
        json!({"text": "[output truncated; full output: /var/t/dsh-subprocess-a/b.log]"}),
        json!({"text": r"Full result stored at: C:\Users\A B\Temp\dsh-spill-a\b.txt."}),
    ]);
    let erased = eraser("hunter22").erase_in_file("log", &pack(&log)).unwrap();
    assert_eq!(Vec::from_iter(erased.temporary_folders), ["/var/t/", r"C:\Users\A B\Temp\"]);
}
