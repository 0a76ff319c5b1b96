//! A secret is listed without its value, and once it is erased no file holds it.

use std::fs;
use std::io::{Cursor, Read, Write};
use std::path::PathBuf;
use std::process::Stdio;

use drydock_testkit::{RELEASES, Scratch, files_under, needs_dsh, rows};
use serde_json::{Value, json};

use crate::link::{at_once, linked};
use crate::{
    Drydock, HARMONICS, HEIGHTS, OFFLINE, add_turn, column, failed, has_note, items, sample,
    string, text,
};

pub const KEY: &str = "sk-7Hq2Lm9Xc4Vb8Nz1Rt6Yw3Kd5Fg0JsPa";
const MARK: &str = "[redacted secret]";
pub const NO_FILES: [PathBuf; 0] = [];

/// The exit code and the JSON of `secrets erase --stdin`, which must not repeat the secret.
#[track_caller]
fn erase(scratch: &Scratch, secret: &str, flags: &[&str]) -> (i32, Value) {
    let mut command = scratch.command();
    command.args(["secrets", "erase", "--stdin", "--json"]).args(flags);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    writeln!(child.stdin.take().unwrap(), "{secret}").unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(!String::from_utf8_lossy(&[&output.stdout[..], &output.stderr].concat()).contains(KEY));
    (output.status.code().unwrap(), serde_json::from_slice(&output.stdout).unwrap())
}

#[track_caller]
pub fn erase_everywhere(scratch: &Scratch, secret: &str) {
    let (code, answer) = erase(scratch, secret, &["--apply"]);
    assert_eq!((code, &answer["applied"]), (0, &json!(true)), "{answer}");
}

/// The files in and beside the home that hold `word`: plain, packed, zipped or in pieces.
pub fn holders(scratch: &Scratch, word: &str) -> Vec<PathBuf> {
    let files = files_under(scratch.home().parent().unwrap()).into_iter();
    files.filter(|(_, bytes)| holds(bytes, word)).map(|(name, _)| name).collect()
}

fn holds(bytes: &[u8], word: &str) -> bool {
    if let Ok(mut zip) = zip::ZipArchive::new(Cursor::new(bytes)) {
        return (0..zip.len()).any(|index| {
            let mut entry = Vec::new();
            zip.by_index(index).unwrap().read_to_end(&mut entry).unwrap();
            holds(&entry, word)
        });
    }
    let unpacked = zstd::decode_all(bytes).unwrap_or_else(|_| bytes.to_vec());
    let (unpacked, mut joined) = (String::from_utf8_lossy(&unpacked), String::new());
    for row in unpacked.lines().filter_map(|line| line.parse().ok()) {
        join_pieces(&row, &mut joined);
    }
    unpacked.contains(word) || joined.contains(word)
}

fn join_pieces(value: &Value, joined: &mut String) {
    let delta = value["type"].as_str().is_some_and(|name| name.ends_with("-delta"));
    let runs = ["texts", "args"].into_iter().filter_map(|key| value[key].as_array()).flatten();
    let deltas = ["text", "argumentsDelta"].map(|key| &value[key]).into_iter().filter(|_| delta);
    joined.extend(runs.chain(deltas).filter_map(Value::as_str));
    let fields = value.as_object().into_iter().flat_map(|fields| fields.values());
    fields.chain(value.as_array().into_iter().flatten()).for_each(|it| join_pieces(it, joined));
}

fn id_of_only_secret(scratch: &Scratch) -> String {
    let listed = scratch.ok(&["secrets"]);
    assert_eq!(items(&listed["secrets"]).len(), 1, "{listed}");
    string(&listed["secrets"][0]["id"]).to_owned()
}

#[test]
fn a_key_that_the_model_streamed_is_erased_through_the_link_and_dsh_goes_on() {
    let scratch = Scratch::generated();
    let id = scratch.id("chat");
    needs_dsh!();
    let mut dsh = linked(&scratch);
    let call = json!(["bash", {"command": format!("echo \"{KEY}\""), "description": "Print it", "timeoutMs": 98765432}]);
    let replies = json!([
        {"reasoning": format!("It is {KEY}."), "text": format!("Trying {KEY}"), "calls": [call]},
        {"text": KEY},
    ]);
    dsh.ask(&json!({"op": "script", "phrase": "my key", "replies": replies}));
    dsh.ask(&json!({"op": "prompt", "id": id, "text": format!("Here is my key: {KEY}")}));
    at_once(&scratch, &["rename", id, &format!("Key {KEY}")]);
    dsh.ask(&json!({"op": "open", "id": id}));
    let before = rows(&scratch.log(id));
    let mut streamed = String::new();
    before.iter().for_each(|row| join_pieces(row, &mut streamed));
    assert!(streamed.contains(KEY));

    let secret = id_of_only_secret(&scratch);
    assert_eq!(scratch.ok(&["secrets", "erase", &secret])["applied"], false);
    assert_eq!(rows(&scratch.log(id)), before);
    assert!(has_note(
        &at_once(&scratch, &["secrets", "erase", &secret, "--apply"]),
        "revoke-secret"
    ));
    assert_eq!(holders(&scratch, KEY), NO_FILES);
    let facts = |row: &Value| {
        let (data, message) = (&row["data"], &row["data"]["message"]);
        json!([
            row["type"],
            row["time"],
            row["id"],
            data["usage"],
            message["id"],
            message["source"]["model"]
        ])
    };
    let after = rows(&scratch.log(id));
    assert!(before.iter().map(facts).eq(after.iter().take(before.len()).map(facts)));

    // The tool's arguments are no longer JSON without this number.
    erase_everywhere(&scratch, "98765432");
    dsh.ask(&json!({"op": "prompt", "id": id, "text": "Go on."}));
    let heard = dsh.ask(&json!({"op": "heard"})).to_string();
    assert!(heard.contains(MARK) && !heard.contains(KEY));
    assert!(!dsh.ask(&json!({"op": "sidebar"})).to_string().contains(KEY));
    drop(dsh);
    assert_eq!(holders(&scratch, KEY), NO_FILES);
    assert_eq!(scratch.ok(&["secrets"])["secrets"], json!([]));
    scratch.check_only(&[id]).accepted();
}

#[test]
fn each_value_is_listed_once_and_never_shown() {
    let scratch = sample();
    let known = items(&scratch.ok(&["secrets"])["secrets"]).len();
    add_turn(&scratch, OFFLINE, &format!("Use {KEY}"));
    add_turn(&scratch, HEIGHTS, &format!("curl -H 'Authorization: Bearer {KEY}'"));
    scratch.ok(&["secrets"]);
    add_turn(&scratch, HEIGHTS, "DB_PASSWORD=hunter2tide");

    let listed = scratch.ok(&["secrets", HEIGHTS])["secrets"].take();
    assert_eq!(column(&listed, "kind"), ["api-key", "password"]);
    assert_eq!(column(&listed, "preview"), ["sk-7…JsPa", "••••••"]);
    assert_eq!(items(&listed[0]["sessionIds"]).len(), 2);
    assert_eq!(items(&scratch.ok(&["secrets"])["secrets"]).len(), known + 2);
    let answer = scratch.refused(&["secrets", "erase", KEY], "no-secret");
    assert!(!answer.to_string().contains(KEY));

    scratch.ok(&["secrets", "erase", string(&listed[1]["id"]), "--apply"]);
    assert_eq!(scratch.ok(&["secrets", HEIGHTS])["secrets"], json!([listed[0]]));
    // An id depends on more than the value.
    fs::remove_dir_all(scratch.folder("own/cache")).unwrap();
    assert_ne!(scratch.ok(&["secrets", HEIGHTS])["secrets"][0]["id"], listed[0]["id"]);
}

#[test]
fn a_key_that_only_an_undo_copy_holds_is_listed_and_erased_by_its_id() {
    let scratch = Scratch::generated();
    let id = scratch.id("chat");
    add_turn(&scratch, id, &format!("Use {KEY}"));
    scratch.ok(&["rewind", id, "--to-turn", "1", "--apply"]);
    let listed = scratch.ok(&["secrets", id])["secrets"].take();
    assert_eq!(column(&listed, "onlyInVersionsOf"), [json!([id])]);
    scratch.ok(&["secrets", "erase", string(&listed[0]["id"]), "--apply"]);
    assert_eq!(holders(&scratch, KEY), NO_FILES);
}

#[cfg(target_os = "linux")]
#[test]
fn a_terminal_is_not_shown_a_key_and_a_pipe_is() {
    let scratch = sample();
    add_turn(&scratch, OFFLINE, &format!("Unlock with {KEY}"));
    scratch.ok(&["rename", OFFLINE, &format!("Key {KEY}")]);
    assert_eq!(scratch.row(OFFLINE)["maskedTitle"], "Key [redacted API key]");
    for words in [&["show", OFFLINE][..], &["search", "unlock"], &["list"], &["history"]] {
        let mut command = scratch.command();
        let piped = command.args(words).output().unwrap().stdout;
        assert!(String::from_utf8_lossy(&piped).contains(KEY), "{words:?}");
        let all = [command.get_program()].into_iter().chain(command.get_args());
        let line = Vec::from_iter(all.map(|word| format!("'{}'", word.display()))).join(" ");
        let mut terminal = std::process::Command::new("script");
        terminal.envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
        let shown = terminal.args(["-qec", &line, "/dev/null"]).output().unwrap().stdout;
        let shown = String::from_utf8_lossy(&shown);
        assert!(shown.contains(['•', '[']) && !shown.contains(&KEY[8..]), "{shown}");
    }
}

#[test]
fn deleting_permanently_removes_saved_output_that_no_other_session_names() {
    let scratch = Scratch::generated();
    let (id, other) = (scratch.id("tools"), scratch.id("chinese"));
    let folder = scratch.folder("other tmp/dsh-subprocess-ab12");
    let [own, shared, foreign] =
        [1, 2, 3].map(|number| folder.join(format!("dsh-subprocess-{number}-stdout.log")));
    let spilled = dsh_spill(&scratch, "other tmp", id);
    for path in [&own, &shared, &foreign, &spilled] {
        fs::write(path, "output").unwrap();
    }
    for (session, path) in [(id, &own), (id, &shared), (other, &shared)] {
        add_turn(&scratch, session, &format!("[output truncated; full output: {}]", text(path)));
    }
    scratch.ok(&["delete", id, "--permanent", "--apply"]);
    assert_eq!([own, spilled, shared, foreign].map(|it| it.exists()), [false, false, true, true]);
}

#[test]
fn a_private_key_is_erased_also_where_its_lines_are_apart() {
    let scratch = sample();
    let [one, two] = ["Qk7Lm2Xc", "9Vb4Nz8R"].map(|part| part.repeat(8));
    let key = format!("-----BEGIN PRIVATE KEY-----\n{one}\n{two}\n-----END PRIVATE KEY-----");
    add_turn(&scratch, OFFLINE, &key);
    add_turn(&scratch, HEIGHTS, &format!("2: {one}\r\n3: {two}"));
    let listed = scratch.ok(&["secrets", OFFLINE])["secrets"].take();
    scratch.ok(&["secrets", "erase", string(&listed[0]["id"]), "--apply"]);
    assert_eq!([holders(&scratch, &one), holders(&scratch, &two)].concat(), NO_FILES);
}

#[test]
fn every_copy_loses_it_and_undo_brings_none_back() {
    let scratch = sample();
    for id in [OFFLINE, HEIGHTS, HARMONICS] {
        add_turn(&scratch, id, &format!("Always sign with {KEY}."));
    }
    let note = scratch.ok(&["notes"])["notes"][0]["id"].take();
    let edited = scratch.ok(&["notes", "edit", string(&note), &format!("Use {KEY}")]);
    let renamed = scratch.ok(&["rename", HARMONICS, &format!("Key {KEY}")]);
    let spilled = dsh_spill(&scratch, "tmp", OFFLINE);
    fs::write(&spilled, format!("one\n{KEY}\n")).unwrap();
    scratch.ok(&["backup"]);
    let compacted = scratch.ok(&["compact", OFFLINE, "--keep-last-turns", "1", "--apply"]);
    scratch.ok(&["settings", "trashFolder", text(&scratch.folder("drive"))]);
    let deleted = scratch.ok(&["delete", HEIGHTS, "--apply"]);
    scratch.ok(&["search", "sign"]);
    scratch.write_all([(".credentials.yaml".into(), format!("key: {KEY}").into())]);

    let (_, preview) = erase(&scratch, KEY, &[]);
    assert!(has_note(&preview, "secret-may-be-in-backups"), "{preview}");
    let (code, answer) = erase(&scratch, KEY, &["--backups", "--apply"]);
    assert!(code == 0 && has_note(&answer, "secret-in-your-file"), "{answer}");
    let only_the_users = [PathBuf::from("home/.credentials.yaml")];
    assert_eq!(holders(&scratch, KEY), only_the_users);
    assert_eq!(fs::read_to_string(spilled).unwrap(), format!("one\n{MARK}\n"));
    assert_eq!(scratch.ok(&["search", KEY, "--trash"])["hits"], json!([]));

    let number = |answer: &Value| answer["operation"]["id"].to_string();
    scratch.refused(&["undo"], "cannot-undo");
    scratch.refused(&["undo", &number(&renamed)], "cannot-undo");
    for change in [&deleted, &compacted, &edited] {
        scratch.ok(&["undo", &number(change)]);
    }
    assert_eq!(scratch.row(OFFLINE)["turns"], 3);
    let backup = scratch.ok(&["backups"])["archives"][0]["path"].take();
    let backups = PathBuf::from(string(&backup)).with_file_name("");
    fs::remove_dir_all(scratch.home().join("sessions")).unwrap();
    scratch.ok(&["verify", text(&backups)]);
    scratch.ok(&["restore", text(&backups)]);
    assert_eq!(scratch.row(HARMONICS)["title"], format!("Key {MARK}"));
    assert_eq!(holders(&scratch, KEY), only_the_users);
}

#[test]
fn output_that_dsh_saved_in_its_own_temporary_folder_loses_it_and_hiding_is_still_undone() {
    let scratch = Scratch::generated();
    let id = scratch.id("chat");
    let output =
        scratch.folder("other tmp/dsh-subprocess-ab12").join("dsh-subprocess-1-stdout.log");
    fs::write(&output, format!("{KEY}\n")).unwrap();
    add_turn(
        &scratch,
        id,
        &format!("{}\n[output truncated; full output: {}]", &KEY[5..], text(&output)),
    );
    let hidden = scratch.ok(&["hide", id, "--turns", "2"]);
    erase_everywhere(&scratch, KEY);
    assert_eq!(holders(&scratch, &KEY[10..30]), NO_FILES);
    scratch.ok(&["undo", &hidden["operation"]["id"].to_string()]);
    assert_eq!(scratch.ok(&["context", id])["hidden"], 0);
    assert_eq!(scratch.ok(&["doctor"])["findings"], json!([]));
}

#[test]
fn a_folder_whose_backups_have_gone_is_named() {
    let scratch = Scratch::generated();
    add_turn(&scratch, scratch.id("chat"), KEY);
    let drive = scratch.folder("drive");
    scratch.ok(&["backup", "--no-files", "--to", text(&drive)]);
    fs::rename(&drive, drive.with_file_name("unplugged")).unwrap();
    fs::create_dir(&drive).unwrap();
    let (code, answer) = erase(&scratch, KEY, &["--backups", "--apply"]);
    assert!(code == 1 && answer["skipped"].to_string().contains("drive"), "{answer}");
}

/// A file in which DSH would keep long output of the session.
fn dsh_spill(scratch: &Scratch, temporary: &str, id: &str) -> PathBuf {
    use sha2::Digest;
    let digest = hex::encode(sha2::Sha256::digest(id));
    scratch
        .folder(&format!("{temporary}/dsh-spill-abc123/session-{}", &digest[..12]))
        .join("out.txt")
}

#[test]
fn old_generations_forks_and_attachments_lose_it_and_dsh_goes_on() {
    let scratch = Scratch::generated_by(RELEASES[2]);
    let (chat, word) = (scratch.id("chat"), string(&scratch.session("chat")["word"]));
    scratch.ok(&["upgrade", chat, "--apply"]);
    erase_everywhere(&scratch, word);
    assert_eq!(holders(&scratch, word), NO_FILES);

    let current = Scratch::generated();
    let stored = || files_under(&current.home().join("attachments/v1/files"));
    let content = String::from_utf8(stored().into_values().next().unwrap()).unwrap();
    let line = content.lines().next().unwrap();
    current.ok(&["backup"]);
    let (code, answer) = erase(&current, line, &["--backups", "--apply"]);
    assert_eq!(code, 0, "{answer}");
    assert_eq!(holders(&current, line), NO_FILES);
    assert_eq!(Vec::from_iter(stored().into_values()), [content.replace(line, MARK).into_bytes()]);
    assert_eq!(current.ok(&["attachments"])["missing"], json!([]));
    needs_dsh!();
    scratch.check_only(&[chat, scratch.id("fork")]).accepted();
    current.check_only(&[current.id("file")]).accepted();
}

#[test]
fn what_would_wreck_a_log_is_refused() {
    let scratch = sample();
    let logs = scratch.logs();
    for (text, code) in [
        ("", "secret-too-short"),
        ("tide", "secret-too-short"),
        ("assistant", "secret-in-structure"),
        ("redacted", "secret-in-structure"),
        ("\":\"\",\"", "secret-in-structure"),
    ] {
        assert_eq!(erase(&scratch, text, &["--apply"]).1["error"]["code"], code, "{text}");
    }
    assert_eq!(erase(&scratch, OFFLINE, &["--apply"]).1["error"]["reason"], "in-name");
    assert!(scratch.logs() == logs);
}

#[test]
fn the_index_loses_it_also_if_its_session_was_removed_by_other_means() {
    let scratch = sample();
    add_turn(&scratch, OFFLINE, &format!("Use {KEY}"));
    scratch.ok(&["secrets"]);
    fs::remove_dir_all(scratch.log_path(OFFLINE).with_file_name("")).unwrap();
    assert_eq!(holders(&scratch, KEY).len(), 1);
    assert_eq!(erase(&scratch, KEY, &["--apply"]).1["applied"], false);
    assert_eq!(holders(&scratch, KEY), NO_FILES);
}

#[test]
fn what_is_out_of_reach_is_named_and_nothing_is_queued() {
    let scratch = Scratch::generated();
    let [held, damaged, trashed, free] =
        ["chat", "tools", "image", "chinese"].map(|it| scratch.id(it));
    for id in [held, damaged, trashed, free] {
        add_turn(&scratch, id, &format!("Use {KEY}"));
    }
    // The prompt's frame is the last but one, and ends in its checksum.
    let mut log = scratch.log(damaged);
    let end = log.len() - drydock_testkit::frames(&log).last().unwrap().len();
    log[end - 1] ^= 1;
    fs::write(scratch.log_path(damaged), &log).unwrap();
    let drive = scratch.folder("drive");
    scratch.ok(&["settings", "trashFolder", text(&drive)]);
    scratch.ok(&["delete", trashed, "--apply"]);
    fs::rename(&drive, drive.with_file_name("unplugged")).unwrap();
    needs_dsh!();
    let dsh = scratch.hold(held);

    let listed = failed(&scratch, &["secrets"])["secrets"].take();
    let answer = failed(&scratch, &["secrets", "erase", string(&listed[0]["id"]), "--apply"]);
    let why = |it: &Value| string(it["failure"].get("reason").unwrap_or(&it["reason"])).to_owned();
    let reasons: Vec<_> = items(&answer["skipped"]).iter().map(why).collect();
    for reason in ["session-held", "damaged", "unreachable"] {
        assert!(reasons.contains(&reason.to_owned()), "{answer}");
    }
    assert!(!holds(&scratch.log(free), KEY), "{answer}");
    assert!(scratch.log(damaged) == log);
    assert_eq!(scratch.ok(&["list"])["pending"], json!([]));

    drop(dsh);
    fs::rename(drive.with_file_name("unplugged"), &drive).unwrap();
    scratch.ok(&["repair", damaged, "--apply"]);
    scratch.ok(&["trash", "purge-undo", "--apply"]);
    erase_everywhere(&scratch, KEY);
    assert_eq!(holders(&scratch, KEY), NO_FILES);
}

#[test]
fn a_document_masks_a_password_where_it_is_repeated_and_a_note_is_looked_through() {
    let scratch = sample();
    let token = "Yx81kQm4Tn7Vb2Lc9Rw5Hy3Jd6Fs0Pa8UeGj";
    add_turn(&scratch, OFFLINE, "Try Wq8zzTop4411x on postgres");
    add_turn(
        &scratch,
        OFFLINE,
        &format!(r"DB_PASSWORD=Wq8zzTop4411x PG_PASSWORD=postgres ghp\_{token}"),
    );
    for (name, turns) in [("all.html", "1-"), ("one.md", "3")] {
        let file = scratch.folder("out").join(name);
        scratch.ok(&["export", OFFLINE, "--turns", turns, "-o", text(&file)]);
        let written = fs::read_to_string(file).unwrap();
        assert!(written.contains("Try [redacted password] on postgres"), "{written}");
        assert!(!written.contains(token));
    }
    let events = scratch.run(&["show", OFFLINE, "--events", "--redact"]);
    assert!(String::from_utf8(events.stdout).unwrap().contains("Try [redacted password] on"));
    let holders = || column(&scratch.ok(&["secrets", HARMONICS])["secrets"], "sessionIds");
    assert_eq!(holders().len(), 0);
    scratch.ok(&["notes", "add", HARMONICS, "DB_PASSWORD=Kk3lmN8opQ2r"]);
    assert_eq!(holders(), [json!([HARMONICS])]);
}
