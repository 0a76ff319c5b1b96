//! The one list: its filters, orders and pages, and what it says of a selection.
#![allow(clippy::unwrap_used, clippy::disallowed_methods)]

use std::collections::BTreeSet;
use std::fs;
use std::io::Write;
use std::sync::{Arc, mpsc};
use std::time::Duration;

use drydock_core::api::*;
use drydock_core::{Drydock, Environment, watch};
use drydock_testkit::{Scratch, files_under, more_turns, pack, rows};
use serde_json::{Value, json};

const DAY: i64 = 86_400_000;

fn open(scratch: &Scratch) -> Drydock {
    Drydock::open(Environment::under(&scratch.folder("own")), &scratch.home()).unwrap()
}

/// One turn at `time`, whose prompt is hard to compress and grows with `size`.
fn turn(seq: usize, number: usize, time: i64, size: u64) -> Vec<u8> {
    let noise = (0..size * 100).map(|at| format!("{:x}", at.wrapping_mul(0x9e37_79b9_7f4a_7c15)));
    let mut events = rows(&more_turns(seq, number - 1, 1, |_| noise.clone().collect()));
    events.iter_mut().for_each(|event| event["time"] = time.into());
    pack(events)
}

/// Five sessions, which [`letters`] knows by the first character of their ids.
fn small_home() -> Scratch {
    let scratch = Scratch::empty();
    for (id, title, cwd, created, updated, size) in [
        ("session-0add1234", Some("Draft 10"), "/code/Tide", 1, 40, 2),
        ("session-b7777777", Some("draft 9"), "/code/anchor", 3, 30, 4),
        ("session-c1111111", Some("修复login错误"), "/work", 2, 20, 1),
        ("session-d2222222", None, "/work", 4, 10, 3),
        ("session-e3333333", Some("帮助 50%"), "/zoo", 0, 5, 5),
    ] {
        let header = json!({"type": "session", "version": 4, "id": id, "createdAt": created, "cwd": cwd, "isSeeded": false, "delegationDepth": 0});
        let mut log = [pack([&header]), turn(0, 1, updated, size)].concat();
        if let Some(title) = title {
            let data = json!({"title": title});
            log.extend(pack([json!({"type": "session/title", "seq": 3, "time": 0, "data": data})]));
        }
        scratch.add_log(&header, log);
    }
    scratch
}

fn letters(sessions: &[Session]) -> String {
    sessions.iter().map(|session| &session.id["session-".len()..][..1]).collect()
}

fn list(drydock: &Drydock, query: ListQuery) -> Vec<Session> {
    drydock.sessions(&query, &Job::default()).unwrap()
}

#[test]
fn each_word_must_be_in_the_title_the_folder_or_the_id() {
    let scratch = small_home();
    let drydock = open(&scratch);
    for (filter, expected) in [
        ("draft", "0b"),
        ("DRAFT  tide", "0"),
        ("/code", "0b"),
        ("修复", "c"),
        ("ｌｏｇｉｎ错", "c"),
        ("b77", "b"),
        ("session-d2", "d"),
        ("dd1234", "0"),
        ("add", ""),
        ("session", ""),
        ("session-", ""),
        ("%", "e"),
        ("_", ""),
        ("') OR 1 --", ""),
        (&"draft ".repeat(2000), "0b"),
    ] {
        let query = ListQuery { filter: filter.to_owned(), ..ListQuery::default() };
        assert_eq!(letters(&list(&drydock, query)), expected, "{filter}");
    }
}

#[test]
fn each_order_holds_in_both_directions() {
    let scratch = small_home();
    let drydock = open(&scratch);
    for (sort, language, expected) in [
        (Sort::Updated, None, "0bcde"),
        (Sort::Created, None, "dbc0e"),
        (Sort::Size, None, "ebd0c"),
        (Sort::Title, None, "0bced"),
        (Sort::Title, Some(Language::En), "b0ced"),
        (Sort::Title, Some(Language::Zh), "ecb0d"),
        (Sort::Folder, None, "0bcde"),
        (Sort::Folder, Some(Language::En), "b0cde"),
    ] {
        let query = ListQuery { sort, language, ..ListQuery::default() };
        assert_eq!(letters(&list(&drydock, query.clone())), expected, "{query:?}");
        let reversed = letters(&list(&drydock, ListQuery { reversed: true, ..query }));
        assert_eq!(reversed, String::from_iter(expected.chars().rev()));
    }
}

#[test]
fn each_scope_lists_and_counts_its_own() {
    let (scratch, job) = (Scratch::generated(), Job::default());
    let drydock = open(&scratch);
    let all = list(&drydock, ListQuery::everything());
    for subagents in [false, true] {
        let counts = drydock.catalogue.counts(subagents, &job).unwrap();
        let any = || ListQuery { subagents, ..ListQuery::default() };
        let check = |query, count: u32, is_in: &dyn Fn(&Session) -> bool| {
            let mut expected = all.clone();
            expected.retain(|it| is_in(it) && (subagents || it.kind != SessionKind::Subagent));
            assert_eq!((count as usize, list(&drydock, query)), (expected.len(), expected));
        };
        let archived = |inclusion| ListQuery { archived: Some(inclusion), ..any() };
        assert_eq!((counts.pinned, counts.archived), (1, 1));
        check(any(), counts.all, &|_| true);
        check(ListQuery { pinned: true, ..any() }, 1, &|it| it.pinned);
        check(archived(Inclusion::Only), 1, &|it| it.archived);
        check(archived(Inclusion::Without), counts.all - 1, &|it| !it.archived);
        check(ListQuery { ungrouped: true, ..any() }, counts.ungrouped, &|it| {
            it.workspace.is_none()
        });
        assert!(counts.workspaces.len() > 1);
        for (path, count) in counts.workspaces {
            let workspace = Some(path);
            let query = ListQuery { workspace: workspace.clone(), ..any() };
            check(query, count, &|it| it.workspace == workspace);
        }
    }
}

#[test]
fn pages_add_up_and_follow_a_turn_that_comes_between_two() {
    let (scratch, job, query) = (small_home(), Job::default(), ListQuery::default());
    let drydock = Arc::new(open(&scratch));
    let (sender, updates) = mpsc::channel();
    let _watcher = watch(drydock.clone(), move |update| _ = sender.send(update));
    updates.recv().unwrap();
    let page = |offset| {
        let page = drydock.catalogue.list(&query, ListRange { offset, limit: 2 }, &job).unwrap();
        assert_eq!((page.offset, page.total), (offset, 5));
        letters(&page.sessions)
    };
    assert_eq!([0, 2, 4, 6].map(page), ["0b", "cd", "e", ""]);

    let id = "session-d2222222";
    let mut log = fs::File::options().append(true).open(scratch.log_path(id)).unwrap();
    log.write_all(&turn(3, 2, 50, 1)).unwrap();
    let has_turn =
        |update| matches!(update, Update::Sessions { sessions, .. } if sessions[0].turns == 2);
    while !has_turn(updates.recv_timeout(Duration::from_secs(60)).unwrap()) {}
    assert_eq!([0, 2, 4].map(page), ["d0", "bc", "e"]);
    let position = |id| drydock.catalogue.list_position(&query, id, &job).unwrap();
    assert_eq!([id, "session-c1111111", "none"].map(position), [Some(0), Some(3), None]);
}

#[test]
fn a_selection_is_ids_or_a_query_less_some() {
    let (scratch, job) = (small_home(), Job::default());
    let drydock = open(&scratch);
    let [first, second] = ["session-0add1234", "session-b7777777"].map(str::to_owned);
    let by_ids = ListQuery::of_ids(vec![second.clone(), "session-0".to_owned()]);
    let less_one =
        ListQuery { filter: "draft".to_owned(), except: vec![first], ..ListQuery::default() };
    for selection in [by_ids, less_one] {
        let ids = drydock.catalogue.list_ids(&selection, ListRange::ALL, &job).unwrap();
        let summary = drydock.catalogue.summarise(&selection, &job).unwrap();
        assert_eq!((ids, summary.count), (vec![second.clone()], 1));
        assert_eq!(summary.title.as_deref(), Some("draft 9"));
    }
}

#[test]
fn a_change_is_blocked_only_if_the_planner_would_refuse_every_session() {
    let (scratch, job) = (Scratch::generated(), Job::default());
    let drydock = open(&scratch);
    let ids = |kinds: &[&str]| Vec::from_iter(kinds.iter().map(|kind| scratch.id(kind).to_owned()));
    let summary =
        |kinds| drydock.catalogue.summarise(&ListQuery::of_ids(ids(kinds)), &job).unwrap();
    for (kinds, obstacle) in [
        (&["subagent"][..], Some(ChangeBlockedReason::Subagent)),
        (&["archived"], Some(ChangeBlockedReason::Archived)),
        (&["archived", "chat"], None),
    ] {
        assert_eq!(summary(kinds).blocked.get(&SessionChange::Pin), obstacle.as_ref());
        let preview = drydock.preview(Request::Pin { ids: ids(kinds) }, &job);
        assert_eq!(preview.is_ok_and(|it| !it.effect.sessions.is_empty()), obstacle.is_none());
    }
    use SessionChange::*;
    assert_eq!(summary(&["pinned"]).offered, [Compact, Move, Rename, Unpin, Archive, Tag, Delete]);
    assert_eq!(
        summary(&["pinned", "archived"]).offered,
        [Compact, Move, Pin, Unpin, Archive, Unarchive, Tag, Delete]
    );
}

fn request_for(change: SessionChange, id: &str, scratch: &Scratch) -> Request {
    let (id, ids) = (id.to_owned(), vec![id.to_owned()]);
    match change {
        SessionChange::Repair => Request::Repair { ids, split: false, folders: None },
        SessionChange::Salvage => Request::Salvage { id },
        SessionChange::Upgrade => Request::Upgrade { ids },
        SessionChange::Compact => Request::Compact { ids, keep_last_turns: None, mode: None },
        SessionChange::Move => Request::Move { ids, to: scratch.folder("elsewhere") },
        SessionChange::Rename => Request::Rename { id, title: "New".to_owned() },
        SessionChange::Pin => Request::Pin { ids },
        SessionChange::Unpin => Request::Unpin { ids },
        SessionChange::Archive => Request::Archive { ids },
        SessionChange::Unarchive => Request::Unarchive { ids },
        SessionChange::Tag => Request::Tag { ids, tag: "new".to_owned() },
        SessionChange::Delete => Request::Delete { ids, files: Vec::new() },
    }
}

/// That there is nothing to do is no refusal.
fn is_refused(drydock: &Drydock, request: Request) -> bool {
    match drydock.preview(request, &Job::default()) {
        Ok(preview) => preview.effect.skipped.iter().any(|skipped| skipped.failed),
        Err(error) => !matches!(error, Error::Unchanged { .. }),
    }
}

/// Where a row does not tell what the planner looks at: the session's subagents, or the registry.
/// The change is offered, and its preview says what is wrong.
const BEYOND_THE_ROW: [(&str, SessionChange); 3] = [
    ("legacy-descriptor-version", SessionChange::Move),
    ("broken-workspace-json", SessionChange::Pin),
    ("broken-workspace-json", SessionChange::Archive),
];

fn home_with_an_archived_subagent() -> Scratch {
    let scratch = Scratch::generated();
    let path = scratch.home().join("storages/workspace.json");
    let mut registry: Value = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
    let archived = registry["global"]["archivedSessionIds"].as_array_mut().unwrap();
    archived.push(scratch.id("subagent").into());
    fs::write(path, registry.to_string()).unwrap();
    scratch
}

#[test]
fn the_planner_accepts_what_the_list_offers_and_refuses_what_it_blocks() {
    let cases = Scratch::damage_cases();
    let damaged = cases.iter().map(|case| (case.as_str(), Scratch::damaged(case)));
    let mut disagreements = BTreeSet::new();
    for (name, scratch) in damaged.chain([("generated", home_with_an_archived_subagent())]) {
        let drydock = open(&scratch);
        for Session { id, .. } in list(&drydock, ListQuery::everything()) {
            let selection = ListQuery::of_ids(vec![id.clone()]);
            let summary = drydock.catalogue.summarise(&selection, &Job::default()).unwrap();
            for change in summary.offered {
                let is_blocked = summary.blocked.contains_key(&change);
                if is_blocked != is_refused(&drydock, request_for(change, &id, &scratch)) {
                    disagreements.insert((name, change));
                }
            }
        }
    }
    assert_eq!(disagreements, BTreeSet::from(BEYOND_THE_ROW));
}

#[test]
fn storage_goes_by_age_and_by_size_with_subagents() {
    let scratch = Scratch::generated();
    let drydock = open(&scratch);
    let chosen =
        |filter| list(&drydock, ListQuery { storage: Some(filter), ..ListQuery::default() });
    let find =
        |sessions: &[Session], kind| sessions.iter().find(|it| it.id == scratch.id(kind)).cloned();
    let bytes = |sessions: &[Session], kind| find(sessions, kind).unwrap().bytes;
    let (alone, together) =
        (list(&drydock, ListQuery::everything()), chosen(StorageFilter::default()));
    let family = bytes(&alone, "parent") + bytes(&alone, "subagent");
    assert_eq!(bytes(&together, "parent"), family);
    assert_eq!(bytes(&together, "chat"), bytes(&alone, "chat"));

    let has_parent = |filter| find(&chosen(filter), "parent").is_some();
    let larger = |bytes| StorageFilter { larger_than: Some(bytes), ..StorageFilter::default() };
    assert_eq!([family, family + 1, u64::MAX].map(larger).map(has_parent), [true, false, false]);
    let now = Environment::under(&scratch.folder("own")).now().as_millisecond();
    let age = ((now - find(&alone, "parent").unwrap().updated_at) / DAY) as u32;
    let older = |days| StorageFilter { older_than_days: Some(days), ..StorageFilter::default() };
    assert_eq!([age, age + 2].map(older).map(has_parent), [true, false]);
}

#[test]
fn the_table_outlives_a_run_but_not_an_erased_title_nor_damage() {
    let (scratch, job) = (small_home(), Job::default());
    let held = |drydock: &Drydock| {
        letters(&drydock.catalogue.sessions(&ListQuery::default(), ListRange::ALL, &job).unwrap())
    };
    assert_eq!(held(&open(&scratch)), "0bcde");
    fs::remove_dir_all(scratch.log_path("session-e3333333").parent().unwrap()).unwrap();
    let drydock = open(&scratch);
    assert_eq!(held(&drydock), "0bcde");
    drydock.overview(&job).unwrap();
    assert_eq!(held(&drydock), "0bcd");

    let cache = Environment::under(&scratch.folder("own")).cache_dir;
    let has_title =
        || files_under(&cache).values().any(|it| String::from_utf8_lossy(it).contains("修复login"));
    assert!(has_title());
    let ids = vec!["session-c1111111".to_owned()];
    drydock.perform(Request::DeletePermanently { ids }, &job).unwrap();
    assert!(!has_title());

    drop(drydock);
    for name in files_under(&cache).keys() {
        fs::write(cache.join(name), "not a database, and long enough for a header").unwrap();
    }
    assert_eq!(held(&open(&scratch)), "0bd");
    // With a file in the place of its folder, the table can only be in memory.
    fs::remove_dir_all(&cache).unwrap();
    fs::write(&cache, "").unwrap();
    assert_eq!(held(&open(&scratch)), "0bd");
}

#[test]
fn a_fork_stands_under_its_parent_on_whichever_page_that_is() {
    let scratch = small_home();
    let header = json!({"type": "session", "version": 4, "id": "session-f4444444", "createdAt": 6, "cwd": "/work", "parentSession": "session-d2222222", "isSeeded": false, "delegationDepth": 0});
    scratch.add_log(&header, [pack([&header]), turn(0, 1, 35, 1)].concat());
    let (drydock, job) = (open(&scratch), Job::default());
    let nested = ListQuery { nested: true, ..ListQuery::default() };
    assert_eq!(letters(&list(&drydock, ListQuery::default())), "0fbcde");
    assert_eq!(letters(&list(&drydock, nested.clone())), "0dfbce");
    let page = drydock.catalogue.list(&nested, ListRange { offset: 2, limit: 2 }, &job).unwrap();
    let nesting: Vec<_> = page.nesting.iter().map(|it| (it.depth, it.family_time)).collect();
    assert_eq!((&*letters(&page.sessions), nesting, page.total), ("fb", vec![(1, 35), (0, 30)], 6));
    assert_eq!(drydock.catalogue.list_position(&nested, "session-c1111111", &job), Ok(Some(4)));
    assert_eq!(letters(&list(&drydock, ListQuery { since: Some(20), ..nested })), "0fbc");
}
