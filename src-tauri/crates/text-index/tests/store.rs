//! Documents of many blocks, added to, damaged and erased.
#![allow(clippy::unwrap_used)]

use tempfile::NamedTempFile;
use text_index::{DocumentWriter, EVERY_KEY, IndexError, IndexStore, Key, Query, Result};

const PASSAGES: u32 = 3000;

fn passage(number: u32) -> String {
    format!("Passage <{number}> 第{number}段 {}", "filler ".repeat(10))
}

/// Document 1 has all the passages, in two lanes, and was written in three goes.
fn filled() -> (NamedTempFile, IndexStore) {
    let file = NamedTempFile::new().unwrap();
    let store = IndexStore::open(file.path(), "1").unwrap();
    for numbers in [0..10, 10..2000, 2000..PASSAGES] {
        let mut draft =
            if numbers.start == 0 { DocumentWriter::new(1) } else { store.resume(1).unwrap() };
        for number in numbers {
            draft.push((number % 2) as u8, number, &passage(number)).unwrap();
            if let Some(full) = draft.take_full() {
                store.commit(&[full], |_| true).unwrap();
            }
        }
        store.commit(&[draft.finish(b"stamp".to_vec()).unwrap()], |_| true).unwrap();
    }
    (file, store)
}

fn find(store: &IndexStore, typed: &str) -> Result<Vec<(Key, u32)>> {
    let (query, mut found) = (Query::parse(typed), Vec::new());
    for candidate in store.candidates(&query, EVERY_KEY)? {
        store.scan(&query, &candidate, |label, _, _| found.push((candidate.document(), label)))?;
    }
    found.sort_unstable();
    Ok(found)
}

#[test]
fn every_passage_is_found_once_and_no_term_spans_two() {
    let (_file, store) = filled();
    assert_eq!(find(&store, "段").unwrap(), (0..PASSAGES).map(|n| (1, n)).collect::<Vec<_>>());
    assert_eq!(find(&store, "第2999段 <9>").unwrap(), [(1, 9), (1, 2999)]);
    assert_eq!(find(&store, "\"filler passage\"").unwrap(), []);
    assert!(store.candidates(&Query::parse("spinnaker"), EVERY_KEY).unwrap().is_empty());
    assert_eq!(store.stamps(<[u8]>::to_vec).unwrap(), [(1, b"stamp".to_vec())]);
}

#[test]
fn a_query_may_have_more_terms_than_a_word_has_bits() {
    let (_file, store) = filled();
    let terms: Vec<_> = (0..200).map(|number| format!("<{number}>")).collect();
    let query = Query::parse(&terms.join(" "));
    let mut held = query.terms_in(&terms[..199].concat());
    assert_eq!((held.count(), held.is_all()), (199, false));
    held.add(&query.terms_in(&terms[199]));
    assert!(held.is_all());
    assert_eq!(find(&store, &terms.join(" ")).unwrap().len(), 200);
}

#[test]
fn damage_is_an_error_and_never_a_wrong_answer() {
    let (file, store) = filled();
    let (whole, expected) = (std::fs::read(file.path()).unwrap(), find(&store, "第").unwrap());
    drop(store);
    let mut noticed = 0;
    for at in (0..whole.len()).step_by(397) {
        let mut damaged = whole.clone();
        damaged[at] ^= 0x55;
        std::fs::write(file.path(), damaged).unwrap();
        match IndexStore::open(file.path(), "1").and_then(|store| find(&store, "第")) {
            Ok(found) => assert!(found == expected, "byte {at}"),
            Err(error) => noticed += usize::from(error.blames_the_file()),
        }
    }
    assert!(noticed > 10);
}

#[test]
fn what_another_version_stored_is_not_used() {
    let (file, _) = filled();
    let stamps = IndexStore::open(file.path(), "2").unwrap().stamp(1);
    assert!(matches!(stamps, Err(IndexError::Corrupt)));
}

#[test]
fn erased_text_leaves_the_file_and_a_late_change_cannot_bring_it_back() {
    // Too short to compress, so it is stored as it is.
    const SECRET: &str = "zq7-Secret";
    let (file, store) = filled();
    let secret = || {
        let mut draft = DocumentWriter::new(2);
        draft.push(0, 0_u32, SECRET).unwrap();
        [draft.finish(Vec::new()).unwrap()]
    };
    let is_on_disk =
        || String::from_utf8_lossy(&std::fs::read(file.path()).unwrap()).contains(SECRET);
    store.commit(&secret(), |_| true).unwrap();
    assert!(is_on_disk());
    store.retain(|key| key == 1).unwrap();
    store.commit(&secret(), |_| false).unwrap();
    assert!(!is_on_disk());
    assert_eq!(find(&store, "<5> secret").unwrap(), [(1, 5)]);
}
