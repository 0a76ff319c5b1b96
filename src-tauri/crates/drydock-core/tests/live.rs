//! What the window relies on: pages, live updates, and previews that are applied later.
#![allow(clippy::unwrap_used, clippy::disallowed_methods)]

use std::fs::{self, File};
use std::io::{Seek, SeekFrom, Write};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use drydock_core::api::*;
use drydock_core::{Drydock, Environment, watch};
use drydock_testkit::{RELEASES, Scratch, files_under, needs_dsh, pack, rows};
use serde_json::{Value, json};

const PATIENCE: Duration = Duration::from_secs(60);

fn open(scratch: &Scratch) -> Drydock {
    Drydock::open(Environment::under(&scratch.folder("own")), &scratch.home()).unwrap()
}

/// The frames of `count` more turns for a log that has `rows` and `turns`.
fn more_turns(rows: usize, turns: usize, count: usize) -> Vec<u8> {
    drydock_testkit::more_turns(rows - 1, turns, count, |turn| format!("Prompt {turn}"))
}

fn append(scratch: &Scratch, id: &str, bytes: &[u8]) {
    File::options().append(true).open(scratch.log_path(id)).unwrap().write_all(bytes).unwrap();
}

fn whole(drydock: &Drydock, id: &str) -> Vec<TranscriptEntry> {
    let mut entries = Vec::new();
    drydock
        .catalogue
        .transcript(id, |entry| {
            entries.push(entry);
            true
        })
        .unwrap();
    entries
}

/// The page on which each turn starts and its first prompt, as the pages have them.
fn outline_of_pages(drydock: &Drydock, id: &str) -> Vec<OutlineTurn> {
    let mut outline = Vec::<OutlineTurn>::new();
    for page in 0..drydock.catalogue.details(id).unwrap().pages {
        for TranscriptEntry { turn, body, .. } in drydock.catalogue.page(id, page).unwrap().entries
        {
            if let EntryBody::User { text, .. } = body
                && outline.last().is_none_or(|last| last.turn < turn)
            {
                outline.push(OutlineTurn { turn, page, prompt: text });
            }
        }
    }
    outline
}

#[test]
fn the_outline_has_the_prompts_of_every_format() {
    for release in RELEASES {
        let scratch = Scratch::generated_by(release);
        let drydock = open(&scratch);
        for id in ["chat", "compacted", "fork"].map(|kind| scratch.id(kind)) {
            let whole = outline_of_pages(&drydock, id);
            assert_eq!(drydock.catalogue.outline(id, 1, 99).unwrap(), whole, "{release}");
            assert_eq!(drydock.catalogue.outline(id, 2, 1).unwrap(), whole[1..2], "{release}");
        }
    }
}

#[test]
fn a_replacement_is_judged_however_many_messages_ago_its_original_was() {
    const TURNS: usize = 8200;
    let scratch = Scratch::generated();
    let (drydock, id) = (open(&scratch), scratch.id("chat"));
    let start = rows(&scratch.log(id)).len();
    append(&scratch, id, &more_turns(start, 3, TURNS));
    assert_eq!(drydock.catalogue.details(id).unwrap().findings, []);

    let replace = |seq: usize, old: usize| {
        let message = json!({"id": "r", "role": "user", "source": {"kind": "user"}, "content": []});
        let op = json!({"op": "replace", "startSeq": old, "endSeq": old});
        let event = json!({"type": "user/message", "seq": seq, "time": 1, "data": message, "surfaceOp": op, "sourceEventSeqs": [old]});
        append(&scratch, id, &pack([event]));
        drydock
            .catalogue
            .details(id)
            .unwrap()
            .findings
            .into_iter()
            .map(|it| it.code)
            .collect::<Vec<_>>()
    };
    let (next, first_prompt) = (start - 1 + 3 * TURNS, start);
    assert_eq!(replace(next, first_prompt), [""; 0]);
    assert_eq!(replace(next + 1, first_prompt), ["stale-reference"]);
}

#[test]
fn indexing_the_sessions_that_grew_looks_at_no_other_and_drops_none() {
    let scratch = Scratch::generated();
    let (drydock, job) = (open(&scratch), Job::default());
    drydock.search.index(&job).unwrap();
    let [named, other] = [("chat", 3), ("tools", 2)].map(|(kind, turns)| {
        let id = scratch.id(kind);
        append(&scratch, id, &more_turns(rows(&scratch.log(id)).len(), turns, 5));
        id.to_owned()
    });
    let found = |text: &str| {
        let query = SearchQuery { text: text.to_owned(), ..SearchQuery::default() };
        let hits = drydock.search.search_as_indexed(&query, &job).unwrap().hits;
        hits.into_iter().map(|hit| hit.session_id).collect::<Vec<_>>()
    };
    assert_eq!(
        drydock.search.index_sessions(&[named.clone(), named.clone()], &job).unwrap().read,
        1
    );
    assert_eq!(found("\"prompt 5\""), [named]);
    assert_eq!(found(scratch.session("tools")["word"].as_str().unwrap()), [other]);

    assert_eq!(drydock.search.index_sessions(&["gone".to_owned()], &job).unwrap().read, 1);
    assert_eq!(found("\"prompt 5\"").len(), 2);
}

#[test]
fn a_home_that_stays_open_is_listed_as_one_that_is_opened_afresh() {
    let scratch = Scratch::generated();
    let (drydock, job) = (open(&scratch), Job::default());
    let ids: Vec<_> = drydock
        .sessions(&ListQuery::everything(), &job)
        .unwrap()
        .into_iter()
        .map(|it| it.id)
        .collect();
    let logs: Vec<_> = ids.iter().map(|id| (scratch.log_path(id), scratch.log(id))).collect();
    // Each round takes other logs away, replaces others, and brings back those of the last.
    for round in 0..3 {
        for (at, (path, log)) in logs.iter().enumerate() {
            match (at + round) % 4 {
                0 => fs::remove_file(path).unwrap(),
                1 | 2 => fs::write(path, &log[..log.len() - round]).unwrap(),
                _ => continue,
            }
            assert_eq!(drydock.catalogue.details(&ids[at]).is_ok(), path.exists());
        }
        let own = scratch.folder(&format!("afresh-{round}"));
        let afresh = Drydock::open(Environment::under(&own), &scratch.home()).unwrap();
        assert_eq!(
            drydock.sessions(&ListQuery::everything(), &job).unwrap(),
            afresh.sessions(&ListQuery::everything(), &job).unwrap()
        );
    }
}

#[test]
fn the_pages_of_an_old_log_add_up_in_any_order_and_only_the_first_asked_for_reads_it() {
    let scratch = Scratch::generated_by(RELEASES[2]);
    let (drydock, id) = (open(&scratch), scratch.id("chat"));
    let mut next_seq = rows(&scratch.log(id)).last().unwrap()["seq"].as_u64().unwrap() as usize + 2;
    let mut turns = drydock.catalogue.details(id).unwrap().session.turns as usize;
    for _ in 0..2 {
        append(&scratch, id, &more_turns(next_seq, turns, 200));
        (next_seq, turns) = (next_seq + 600, turns + 200);
        let (pages, expected) = (drydock.catalogue.details(id).unwrap().pages, whole(&drydock, id));
        let page = |number| drydock.catalogue.page(id, number).unwrap().entries;
        let mut paged: Vec<_> = (0..pages).rev().map(page).collect();
        paged.reverse();
        assert!(pages > 2 && paged.concat() == expected);
        assert_eq!(drydock.catalogue.outline(id, 0, 999).unwrap(), outline_of_pages(&drydock, id));
    }
    let expected = drydock.catalogue.page(id, 2).unwrap().entries;
    let log = File::options().write(true).open(scratch.log_path(id)).unwrap();
    let written_at = log.metadata().unwrap().modified().unwrap();
    (&log).write_all(&vec![0; scratch.log(id).len()]).unwrap();
    log.set_modified(written_at).unwrap();
    assert_eq!(drydock.catalogue.page(id, 2).unwrap().entries, expected);
}

#[test]
fn the_pages_add_up_to_the_transcript_while_it_grows() {
    let scratch = Scratch::generated();
    let (drydock, id) = (open(&scratch), scratch.id("tools"));
    let start = rows(&scratch.log(id)).len();
    let more = more_turns(start, 2, 300);
    // The pieces end in the middle of frames.
    for piece in more.chunks(more.len() / 7) {
        append(&scratch, id, piece);
        let details = drydock.catalogue.details(id).unwrap();
        let paged: Vec<_> = (0..details.pages)
            .flat_map(|page| drydock.catalogue.page(id, page).unwrap().entries)
            .collect();
        assert_eq!(paged, whole(&drydock, id));
        assert_eq!(details.findings, []);
    }
    let details = drydock.catalogue.details(id).unwrap();
    assert_eq!(details.pages, 4);
    assert_eq!(drydock.catalogue.outline(id, 0, u32::MAX).unwrap(), outline_of_pages(&drydock, id));
    let last = OutlineTurn { turn: 302, page: 3, prompt: "Prompt 302".to_owned() };
    assert_eq!(drydock.catalogue.outline(id, 302, 5).unwrap(), [last]);
    assert_eq!(drydock.catalogue.outline(id, 303, 5).unwrap(), []);
}

#[test]
fn only_appended_frames_are_read_even_after_a_restart() {
    let scratch = Scratch::generated();
    let id = scratch.id("chat");
    let start = rows(&scratch.log(id)).len();
    open(&scratch).overview(&Job::default()).unwrap();
    let drydock = open(&scratch);
    let shown = drydock.catalogue.page(id, 0).unwrap().entries.len();

    // Reading these bytes again would find them damaged.
    let mut log = File::options().write(true).open(scratch.log_path(id)).unwrap();
    log.seek(SeekFrom::Start(400)).and_then(|_| log.write_all(&[0xFF; 4000])).unwrap();
    append(&scratch, id, &more_turns(start, 3, 1));
    let session = drydock.catalogue.details(id).unwrap().session;
    assert_eq!((session.turns, session.trouble), (4, None));
    assert_eq!(drydock.catalogue.page(id, 0).unwrap().entries.len(), shown + 1);
}

#[test]
fn following_a_log_rewrites_no_cache_and_search_keeps_up() {
    let scratch = Scratch::generated();
    let (drydock, id, job) = (open(&scratch), scratch.id("chat"), Job::default());
    drydock.search.index(&job).unwrap();
    let (cache, start) = (files_under(&scratch.folder("own")), rows(&scratch.log(id)).len());
    for added in 0..3 {
        append(&scratch, id, &more_turns(start + 3 * added, 3 + added, 1));
        assert_eq!(drydock.catalogue.details(id).unwrap().session.turns as usize, 4 + added);
    }
    assert!(files_under(&scratch.folder("own")) == cache);

    let query = SearchQuery { text: "\"prompt 6\"".to_owned(), ..SearchQuery::default() };
    assert_eq!(drydock.search.search_as_indexed(&query, &job).unwrap().unindexed, 1);
    assert_eq!(drydock.search.index(&job).unwrap().read, 1);
    assert_eq!(drydock.search.search_as_indexed(&query, &job).unwrap().hits[0].session_id, id);
}

#[test]
fn a_transcript_has_diffs_images_compactions_and_links() {
    let scratch = Scratch::generated();
    let drydock = open(&scratch);
    let bodies = |kind| {
        whole(&drydock, scratch.id(kind)).into_iter().map(|entry| entry.body).collect::<Vec<_>>()
    };
    let tools: Vec<_> = bodies("tools")
        .into_iter()
        .filter_map(|body| if let EntryBody::Tool(tool) = body { Some(tool) } else { None })
        .collect();
    assert_eq!(
        tools.iter().map(|tool| tool.subject.as_deref().unwrap()).collect::<Vec<_>>()[..3],
        ["tide.py", "ls; echo 完成", "test_tide.py"]
    );
    assert_eq!(
        tools[2].diffs[0].lines,
        [DiffLine { change: LineChange::Added, text: "assert 2.0 + 7 % 6 == 3.0".to_owned() }]
    );
    assert!(bodies("compacted").contains(&EntryBody::Compaction {
        summary: "Two bowsprit legs are planned; the landfall is open.".to_owned()
    }));
    assert!(
        bodies("fork")
            .contains(&EntryBody::ForkPoint { parent: Some(scratch.id("chat").to_owned()) })
    );
    assert!(bodies("parent").contains(&EntryBody::Subagent {
        session_id: scratch.id("subagent").to_owned(),
        label: Some("Count the files".to_owned())
    }));

    let image = bodies("image").into_iter().find_map(|body| {
        if let EntryBody::User { mut attachments, .. } = body { attachments.pop() } else { None }
    });
    let Some(Attachment::Image { id, width: 48, .. }) = image else { panic!("{image:?}") };
    assert_eq!(drydock.catalogue.image(&id).unwrap().media_type, "image/png");
    assert!(drydock.catalogue.image("sha256:../../../storages/workspace.json").is_err());
}

#[test]
fn the_watcher_follows_dsh_and_replays_the_queue_when_it_quits() {
    let scratch = Scratch::generated();
    let (drydock, id, job) = (Arc::new(open(&scratch)), scratch.id("chat"), Job::default());
    let (sender, updates) = mpsc::channel();
    let _watcher = watch(drydock.clone(), move |update| _ = sender.send(update));
    let until =
        |test: &dyn Fn(&Update) -> bool| while !test(&updates.recv_timeout(PATIENCE).unwrap()) {};
    let has_row = |update: &Update, test: &dyn Fn(&Session) -> bool| matches!(update, Update::Sessions { sessions, .. } if sessions.iter().any(test));
    until(&|_| true);

    needs_dsh!();
    let dsh = scratch.hold(id);
    until(&|update| {
        has_row(update, &|session| {
            session.id == id && session.turns > 4 && session.trouble.is_none()
        })
    });
    assert_eq!(
        drydock.perform(Request::Pin { ids: vec![id.to_owned()] }, &job).unwrap().effect.waits,
        Waits::Registry
    );
    drop(dsh);
    until(&|_| drydock.overview(&job).unwrap().pending.is_empty());

    // DSH replaces the file each time, so this is done twice.
    let registry = scratch.home().join("storages/workspace.json");
    for (old, new) in [(id, scratch.id("image")), (scratch.id("image"), scratch.id("file"))] {
        let mut value: Value = serde_json::from_slice(&fs::read(&registry).unwrap()).unwrap();
        assert_eq!(std::mem::replace(&mut value["global"]["pinnedSessionIds"][0], new.into()), old);
        fs::write(registry.with_extension("tmp"), value.to_string()).unwrap();
        fs::rename(registry.with_extension("tmp"), &registry).unwrap();
        until(&|update| has_row(update, &|session| session.id == new && session.pinned));
    }
}

#[test]
fn a_preview_is_refused_once_its_files_have_changed() {
    let scratch = Scratch::generated();
    let (drydock, id, job) = (open(&scratch), scratch.id("chat"), Job::default());
    let preview =
        drydock.preview(Request::DeletePermanently { ids: vec![id.to_owned()] }, &job).unwrap();
    append(&scratch, id, &more_turns(rows(&scratch.log(id)).len(), 3, 1));
    assert_eq!(drydock.apply(&preview.plan, &job).unwrap_err(), Error::StalePlan);
    assert_eq!(drydock.catalogue.details(id).unwrap().session.turns, 4);
}

#[test]
fn cancelling_leaves_nothing_behind() {
    let scratch = Scratch::generated();
    let (drydock, before, exports) =
        (open(&scratch), files_under(&scratch.home()), scratch.folder("exports"));
    let cancelled_while_writing = || {
        let slot = Arc::new(std::sync::OnceLock::<Job>::new());
        let seen = slot.clone();
        let job = Job::new(move |progress| {
            if progress.phase == Phase::Writing && progress.done > 0 {
                seen.get().unwrap().cancel()
            }
        });
        slot.get_or_init(|| job).clone()
    };
    let request =
        Request::Move { ids: vec![scratch.id("parent").to_owned()], to: scratch.folder("new") };
    assert_eq!(drydock.perform(request, &cancelled_while_writing()).unwrap_err(), Error::Cancelled);
    assert_eq!(
        drydock
            .export(
                &Selection::All,
                &Default::default(),
                &exports.join("all.zip"),
                &cancelled_while_writing()
            )
            .unwrap_err(),
        Error::Cancelled
    );
    assert_eq!((files_under(&scratch.home()), exports.read_dir().unwrap().count()), (before, 0));
}
