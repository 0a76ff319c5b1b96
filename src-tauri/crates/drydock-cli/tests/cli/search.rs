//! `drydock search`, and the life of its index.

use std::fs;
#[cfg(unix)]
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use drydock_testkit::{Scratch, files_under};

use crate::{Drydock, items, string};

/// The kinds of the sessions that were found, in order.
fn found(scratch: &Scratch, arguments: &[&str]) -> Vec<String> {
    let answer = scratch.ok(&[&["search"], arguments].concat());
    let sessions = items(&scratch.expected()["sessions"]);
    let kinds = items(&answer["hits"]).iter().map(|hit| {
        let session = sessions.iter().find(|session| session["id"] == hit["sessionId"]).unwrap();
        string(&session["kind"]).to_owned()
    });
    kinds.collect()
}

fn index_file(scratch: &Scratch) -> PathBuf {
    let own = scratch.folder("own");
    let mut names = files_under(&own).into_keys();
    own.join(names.find(|name| name.to_str().unwrap().contains("search-")).unwrap())
}

/// Whether a word is anywhere in Drydock's own files: plainly, or in any zstd frame inside one.
fn is_cached(scratch: &Scratch, word: &str) -> bool {
    let holds = |bytes: &[u8]| String::from_utf8_lossy(bytes).contains(word);
    files_under(&scratch.folder("own")).values().any(|bytes| {
        let unpacked = (0..bytes.len()).filter_map(|at| {
            let rest = Some(&bytes[at..]).filter(|rest| rest.starts_with(b"\x28\xB5\x2F\xFD"))?;
            let length = zstd::zstd_safe::find_frame_compressed_size(rest).ok()?;
            zstd::decode_all(&rest[..length]).ok()
        });
        holds(bytes) || unpacked.into_iter().any(|text| holds(&text))
    })
}

#[test]
fn parts_of_words_code_and_chinese_are_found_and_nothing_else() {
    let scratch = Scratch::generated();
    let before = files_under(&scratch.home());
    let cases: [(&str, &[&str]); 12] = [
        ("PINNAKE", &["image"]),
        ("option<U8>", &["fork", "chat"]),
        ("罗", &["chinese"]),
        ("校准", &["chinese"]),
        ("准校", &[]),
        ("说明.md", &["chinese"]),
        ("scupper", &["archived"]),
        ("capstan", &["subagent", "parent"]),
        ("mizzen barnacle", &["fork"]),
        ("mizzen halyard", &[]),
        ("\"marine enamel\"", &["renamed"]),
        ("\"enamel marine\"", &[]),
    ];
    for (query, kinds) in cases {
        assert_eq!(found(&scratch, &[query]), kinds, "{query}");
    }
    for odd in ["", " ", "\"", "-x", "a AND (", "*", "%_", "\\", "'; DROP TABLE blocks; --"] {
        found(&scratch, &[odd]);
    }
    let hit = &scratch.ok(&["search", "pinnake"])["hits"][0];
    assert_eq!(hit["snippet"], "What colour is this spinnaker? sail.png");
    let text = scratch.run(&["search", "marine", "enamel"]).stdout;
    assert!(String::from_utf8(text).unwrap().contains("reply  Two coats of «marine enamel»."));

    assert!(files_under(&scratch.home()) == before, "searching wrote to the home");
    #[cfg(unix)]
    assert_eq!(index_file(&scratch).metadata().unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
fn filters_narrow_a_search_and_the_trash_is_searched_on_request() {
    let scratch = Scratch::generated();
    scratch.ok(&["delete", scratch.id("pinned"), "--apply"]);
    let workspace = string(&scratch.session("image")["cwd"]);
    let cases: [(&[&str], &[&str]); 15] = [
        (&["Option<u8>", "--limit", "1"], &["fork"]),
        (&["capstan", "--kind", "tool-input"], &["parent"]),
        (&["capstan", "--kind", "title,prompt"], &["subagent"]),
        (&["powered spinnaker"], &[]),
        (&["powered spinnaker", "--kind", "prompt,context"], &["image"]),
        (&["spinnaker", "--workspace", workspace], &["image"]),
        (&["barnacle", "--workspace", workspace], &[]),
        (&["spinnaker", "--since", "2020-01-01", "--until", "9999-12-31"], &["image"]),
        (&["spinnaker", "--until", "2020-01-01"], &[]),
        (&["spinnaker", "--since", "9999-12-31"], &[]),
        (&["e", "--archived"], &["archived"]),
        (&["scupper", "--no-archived"], &[]),
        (&["binnacle"], &[]),
        (&["binnacle", "--trash"], &["pinned"]),
        (&["e", "--only-trash"], &["pinned"]),
    ];
    for (arguments, kinds) in cases {
        assert_eq!(found(&scratch, arguments), kinds, "{arguments:?}");
    }
    assert_eq!(scratch.run(&["search", "a", "--since", "May"]).status.code(), Some(2));
}

#[test]
fn a_corrupt_index_builds_itself_again() {
    let scratch = Scratch::generated();
    let spoilers: [fn(&mut Vec<u8>); 4] = [
        |bytes| bytes.fill(b'x'),
        |bytes| bytes.truncate(bytes.len() / 2),
        |bytes| bytes[4096..].iter_mut().step_by(61).for_each(|byte| *byte ^= 4),
        Vec::clear,
    ];
    let expected = found(&scratch, &["e"]);
    for spoil in spoilers {
        let mut bytes = fs::read(index_file(&scratch)).unwrap();
        spoil(&mut bytes);
        fs::write(index_file(&scratch), bytes).unwrap();
        assert_eq!(found(&scratch, &["e"]), expected);
    }
}

#[test]
fn several_commands_build_and_search_one_index_at_once() {
    let scratch = Scratch::generated();
    std::thread::scope(|threads| {
        for kind in ["chinese", "tools", "image", "file", "killed", "archived"] {
            let (scratch, word) = (&scratch, string(&scratch.session(kind)["word"]));
            threads.spawn(move || assert_eq!(found(scratch, &[word]), [kind]));
        }
    });
}

#[test]
fn purged_text_is_erased_from_the_cache_files_and_the_rest_stays() {
    let scratch = Scratch::generated();
    found(&scratch, &["e"]);
    let cached =
        || ["marine enamel", "gunwale", "Flush it", "fading"].map(|word| is_cached(&scratch, word));
    assert_eq!(cached(), [true; 4]);

    scratch.ok(&["delete", scratch.id("renamed"), "--permanent", "--apply"]);
    assert_eq!(cached(), [false, false, true, true]);
    scratch.ok(&["delete", scratch.id("archived"), "--apply"]);
    assert_eq!(found(&scratch, &["scupper", "--trash"]), ["archived"]);
    scratch.ok(&["trash", "purge", "--all", "--apply"]);
    assert_eq!(cached(), [false, false, false, true]);

    // What cannot be picked out of a damaged index goes with all of it.
    let mut bytes = fs::read(index_file(&scratch)).unwrap();
    bytes[..4096].fill(0);
    fs::write(index_file(&scratch), bytes).unwrap();
    scratch.ok(&["delete", scratch.id("image"), "--permanent", "--apply"]);
    assert_eq!(cached(), [false; 4]);
}
