//! Search agrees with a plain scan of the transcripts, whatever the logs and however they grew.
#![allow(clippy::unwrap_used)]

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::{Seek, SeekFrom, Write};

use drydock_catalogue::transcript::shown_text;
use drydock_core::api::*;
use drydock_core::{Drydock, Environment};
use drydock_testkit::{RELEASES, Scratch, pack};
use serde_json::{Value, json};
use xxhash_rust::xxh3::xxh3_64;

const PIECES: [&str; 16] =
    ["ta", "Ri", "MO", "修", "复", "潮汐", "É", "ж", "🌊", "<u8>", "\\", "%", "_", " ", " ", "\n"];

struct Dice(u64);

impl Dice {
    fn below(&mut self, bound: usize) -> usize {
        self.0 += 1;
        xxh3_64(&self.0.to_le_bytes()) as usize % bound
    }

    fn text(&mut self, most_pieces: usize) -> String {
        (0..=self.below(most_pieces)).map(|_| PIECES[self.below(PIECES.len())]).collect()
    }

    /// Part of a text in some case, now and then spoilt. It holds no quote.
    fn term(&mut self, texts: &[&Said]) -> String {
        let letters: Vec<_> = texts[self.below(texts.len())].text.chars().collect();
        let part = letters.iter().skip(self.below(letters.len().max(1))).take(1 + self.below(12));
        let term: String = part.filter(|letter| !"\"“”".contains(**letter)).collect();
        match self.below(5) {
            _ if term.trim().is_empty() => "潮".to_owned(),
            0 => term.to_uppercase(),
            1 => term + PIECES[self.below(PIECES.len())],
            _ => term,
        }
    }
}

struct Said {
    /// None for the title.
    entry: Option<String>,
    kind: TextKind,
    /// In lower case.
    text: String,
}

fn open(scratch: &Scratch) -> Drydock {
    Drydock::open(Environment::under(&scratch.folder("own")), &scratch.home()).unwrap()
}

fn query(text: &str) -> SearchQuery {
    SearchQuery { text: text.to_owned(), ..SearchQuery::default() }
}

fn ids(drydock: &Drydock, query: &SearchQuery) -> Vec<String> {
    let found = drydock.search.search(query, &Job::default()).unwrap();
    found.hits.into_iter().map(|hit| hit.session_id).collect()
}

fn all_said(drydock: &Drydock, session: &Session) -> Vec<Said> {
    let named = |text: String, attachments: Vec<Attachment>| {
        attachments.into_iter().fold(text, |text, attachment| match attachment {
            Attachment::File { name, .. } | Attachment::Image { name: Some(name), .. } => {
                format!("{text}\n{name}")
            }
            Attachment::Image { .. } => text,
        })
    };
    let mut said = vec![(None, TextKind::Title, session.title.clone().unwrap_or_default())];
    let visit = |TranscriptEntry { key, body, .. }| {
        let mut add = |kind, text| said.push((Some(key.clone()), kind, text));
        match body {
            EntryBody::User { text, attachments } => {
                add(TextKind::Prompt, named(text, attachments))
            }
            EntryBody::Assistant { text, attachments } => {
                add(TextKind::Reply, named(shown_text(&text), attachments))
            }
            EntryBody::Reasoning { text, .. } => add(TextKind::Reasoning, shown_text(&text)),
            EntryBody::Compaction { summary } => add(TextKind::Context, shown_text(&summary)),
            EntryBody::Context { text, .. } | EntryBody::Stopped { message: Some(text), .. } => {
                add(TextKind::Context, text)
            }
            EntryBody::Subagent { label: Some(label), .. } => add(TextKind::Context, label),
            EntryBody::Tool(tool) => {
                let arguments: serde_json::Map<_, _> =
                    serde_json::from_str(&tool.arguments).unwrap_or_default();
                let lines = arguments.iter().map(|(name, value)| {
                    format!("\n{name}: {}", value.as_str().map_or(value.to_string(), str::to_owned))
                });
                add(TextKind::ToolInput, tool.name + &lines.collect::<String>());
                add(TextKind::ToolOutput, named(tool.output.unwrap_or_default(), tool.attachments));
            }
            _ => {}
        }
        true
    };
    drydock.catalogue.transcript(&session.id, visit).unwrap();
    let lower =
        |(entry, kind, text): (_, _, String)| Said { entry, kind, text: text.to_lowercase() };
    said.into_iter().map(lower).collect()
}

/// Returns how many of the queries had a hit.
fn compare_with_a_scan(drydock: &Drydock, dice: &mut Dice, queries: usize) -> usize {
    let job = Job::default();
    drydock.search.search(&query("anything"), &job).unwrap();
    let sessions = drydock.sessions(&ListQuery::everything(), &job).unwrap();
    let home: BTreeMap<_, _> =
        sessions.iter().map(|session| (&session.id, all_said(drydock, session))).collect();
    let texts: Vec<_> = home.values().flatten().collect();
    let ask = |_: &usize| {
        let terms: Vec<_> = (0..=dice.below(3)).map(|_| dice.term(&texts)).collect();
        let kinds: Vec<_> = TextKind::ALL.into_iter().filter(|_| dice.below(4) > 0).collect();
        let typed: Vec<_> = terms.iter().map(|term| format!("\"{term}\"")).collect();
        let query = SearchQuery { kinds: kinds.clone(), ..query(&typed.join(" ")) };
        let holds = |said: &Said, term: &String| {
            kinds.contains(&said.kind) && said.text.contains(&term.to_lowercase())
        };
        let has_all =
            |said: &[Said]| terms.iter().all(|term| said.iter().any(|it| holds(it, term)));
        let expected: BTreeSet<_> =
            home.iter().filter(|(_, said)| has_all(said)).map(|(id, _)| *id).collect();
        let hits = drydock.search.search_as_indexed(&query, &job).unwrap().hits;
        let found: BTreeSet<_> = hits.iter().map(|hit| &hit.session_id).collect();
        assert_eq!(found, expected, "{query:?}");

        if let (Some(hit), [term]) = (hits.first(), &terms[..]) {
            let holders = home[&hit.session_id].iter().filter(|said| holds(said, term));
            let mut entries: Vec<_> = holders.filter_map(|said| said.entry.clone()).collect();
            entries.dedup();
            let matches = drydock.search.matches(&hit.address, &query, &job).unwrap().entries;
            let keys: Vec<_> = matches.iter().map(|found| found.entry.clone()).collect();
            assert_eq!(keys, entries, "{query:?}");
            assert!(hit.excerpts.iter().all(|excerpt| entries.contains(&excerpt.entry)));
            assert!(hit.snippet.to_lowercase().contains(&term.to_lowercase()), "{hit:?}");
            if let Some(Match { entry, page, .. }) = matches.last() {
                let page = drydock.catalogue.page(&hit.address, *page).unwrap();
                assert!(page.entries.iter().any(|shown| shown.key == *entry));
            }
        }
        !hits.is_empty()
    };
    (0..queries).filter(ask).count()
}

/// A v4 log, written turn by turn.
struct Log {
    header: Value,
    rows: Vec<Value>,
    turns: usize,
}

impl Log {
    fn new(id: &str, time: i64) -> Self {
        let header = json!({"type": "session", "version": 4, "id": id, "createdAt": time, "cwd": "/work", "isSeeded": false, "delegationDepth": 0});
        Self { rows: vec![header.clone()], header, turns: 0 }
    }

    fn row(&mut self, kind: &str, data: Value) -> &mut Self {
        let mut row = json!({"type": kind, "seq": self.rows.len() - 1, "time": self.header["createdAt"], "data": data});
        if kind.ends_with("/message") || kind == "tool/result" {
            row["surfaceOp"] = "append".into();
        }
        self.rows.push(row);
        self
    }

    fn turn(&mut self, [prompt, reply, reasoning, input, output]: [&str; 5]) -> &mut Self {
        self.turns += 1;
        let (turn, text) = (self.turns, |text| json!({"type": "text", "text": text}));
        let call = json!({"type": "tool-call", "id": "c", "name": "bash", "arguments": json!({"command": input}).to_string()});
        let blocks = json!([{"type": "reasoning", "text": reasoning}, text(reply), call]);
        self.row("turn/start", json!({"turn": turn}))
            .row("step/start", json!({"turn": turn, "step": 1}))
            .row("user/message", json!({"source": {"kind": "user"}, "content": [text(prompt)]}))
            .row("assistant/message", json!({"message": {"content": blocks}}))
            .row("tool/result", json!({"message": {"toolCallId": "c", "content": [text(output)]}}))
            .row("step/end", json!({"turn": turn, "step": 1}))
            .row("turn/end", json!({"turn": turn, "reason": {"kind": "completed"}}))
    }

    fn store(&self, scratch: &Scratch) {
        scratch.add_log(&self.header, pack(&self.rows));
    }
}

#[test]
fn search_agrees_with_a_scan_of_what_each_dsh_wrote() {
    // A first search indexes logs while the catalogue reads them, unless a list has read them.
    for (release, lists_first) in RELEASES.into_iter().flat_map(|it| [(it, false), (it, true)]) {
        let scratch = Scratch::generated_by(release);
        let drydock = open(&scratch);
        if lists_first {
            drydock.sessions(&ListQuery::everything(), &Job::default()).unwrap();
        }
        let with_hits = compare_with_a_scan(&drydock, &mut Dice(lists_first.into()), 75);
        assert!((15..70).contains(&with_hits), "{release}: {with_hits}");
    }
}

#[test]
fn search_agrees_with_a_scan_of_damaged_logs() {
    let (mut dice, mut cases) = (Dice(1 << 32), Scratch::damage_cases());
    cases.sort();
    let with_hits = cases.iter().map(|case| {
        let scratch = Scratch::damaged(case);
        compare_with_a_scan(&open(&scratch), &mut dice, 20)
    });
    assert!(with_hits.sum::<usize>() > 150);
}

#[test]
fn search_agrees_with_a_scan_of_logs_that_grow_by_any_number_of_bytes() {
    let (scratch, mut dice) = (Scratch::empty(), Dice(2 << 32));
    let mut logs = [4, 8, 120].map(|turns| {
        let mut log = Log::new(&format!("s{turns}"), 1);
        log.store(&scratch);
        for _ in 0..turns {
            log.turn(
                [8, 20, 8, 8, 1200].map(|most| dice.text(most)).each_ref().map(String::as_str),
            );
        }
        let file = File::options().append(true).open(scratch.log_path(&format!("s{turns}")));
        (file.unwrap(), pack(&log.rows[1..]))
    });
    let mut with_hits = 0;
    for rounds_left in (1..=12).rev() {
        for (file, rest) in &mut logs {
            let length = rest.len() - dice.below(rest.len() / rounds_left + 1).min(rounds_left - 1);
            let piece: Vec<_> = rest.drain(..length / rounds_left).collect();
            file.write_all(&piece).unwrap();
        }
        with_hits += compare_with_a_scan(&open(&scratch), &mut dice, 25);
    }
    assert!((60..280).contains(&with_hits), "{with_hits}");
}

#[test]
fn only_what_was_appended_is_read_and_a_rewritten_log_is_noticed() {
    let (scratch, job) = (Scratch::empty(), Job::default());
    let mut log = Log::new("one", 1);
    log.turn(["first words", "", "", "", ""]).store(&scratch);
    Log::new("other", 1).store(&scratch);
    let read = || open(&scratch).search.index(&job).unwrap().read;
    assert_eq!((read(), read()), (2, 0));

    // Reading these bytes again would lose the first turn.
    let (path, known) = (scratch.log_path("one"), log.rows.len());
    let mut file = File::options().write(true).open(&path).unwrap();
    file.seek(SeekFrom::Start(200)).and_then(|_| file.write_all(&[0xFF; 400])).unwrap();
    log.turn(["second words", "", "", "", ""]);
    file.seek(SeekFrom::End(0)).and_then(|_| file.write_all(&pack(&log.rows[known..]))).unwrap();
    assert_eq!(read(), 1);
    let drydock = open(&scratch);
    assert_eq!(ids(&drydock, &query("first second")), ["one"]);

    // In place, so that it is the same file: longer, then as long, then shorter.
    for (prompts, gone) in
        [(&["aa", "bb", "cc"][..], "first"), (&["dd", "bb", "cc"], "aa"), (&["ee"], "dd")]
    {
        let mut log = Log::new("one", 1);
        prompts.iter().for_each(|prompt| _ = log.turn([prompt, "", "", "", ""]));
        fs::write(&path, pack(&log.rows)).unwrap();
        assert_eq!(ids(&drydock, &query(prompts[0])), ["one"]);
        assert_eq!(ids(&drydock, &query(gone)), [""; 0]);
    }
}

#[test]
fn titles_and_human_text_rank_above_tool_output_and_then_the_newest_comes_first() {
    let scratch = Scratch::empty();
    let best_first = [
        ("prompt-new", 3, ["red buoy", "", "", "", ""]),
        ("prompt-old", 2, ["a buoy, red", "", "", "", ""]),
        ("reply", 4, ["", "red buoy", "", "", ""]),
        ("apart", 5, ["red", "buoy", "", "", "red buoy"]),
        ("reasoning", 6, ["", "", "red buoy", "", ""]),
        ("input", 7, ["", "", "", "red buoy", ""]),
        ("output", 8, ["red", "", "", "", "red buoy"]),
        ("far-apart", 9, ["red", "", "", "", "buoy"]),
    ];
    for (id, time, texts) in best_first {
        Log::new(id, time).turn(texts).store(&scratch);
    }
    Log::new("title", 1).row("session/title", json!({"title": "Red buoy"})).store(&scratch);
    Log::new("half", 10).turn(["red"; 5]).store(&scratch);

    let drydock = open(&scratch);
    let order: Vec<_> = ["title"].into_iter().chain(best_first.map(|(id, ..)| id)).collect();
    for limit in [0, 1, 4, 9] {
        let query = SearchQuery { limit: Some(limit), ..query("buoy red") };
        assert_eq!(ids(&drydock, &query), order[..limit as usize]);
        assert_eq!(drydock.search.search(&query, &Job::default()).unwrap().more, limit < 9);
    }
    let between = SearchQuery { since: Some(3), before: Some(5), ..query("buoy") };
    assert_eq!(ids(&drydock, &between), ["prompt-new", "reply"]);
}

#[test]
fn indexing_goes_newest_first_and_a_cancelled_run_keeps_its_work() {
    const SESSIONS: usize = 600;
    let scratch = Scratch::empty();
    for time in 0..SESSIONS {
        Log::new(&format!("s{time}"), time as i64).turn(["word"; 5]).store(&scratch);
    }
    let drydock = open(&scratch);
    drydock.overview(&Job::default()).unwrap();
    let slot = std::sync::Arc::new(std::sync::OnceLock::<Job>::new());
    let own = slot.clone();
    let job = slot.get_or_init(|| {
        Job::new(move |Progress { done, .. }| {
            if done == 100 {
                own.get().unwrap().cancel();
            }
        })
    });
    assert_eq!(drydock.search.index(job), Err(Error::Cancelled));

    let all = SearchQuery { limit: Some(SESSIONS as u32), ..query("word") };
    let found = drydock.search.search_as_indexed(&all, &Job::default()).unwrap();
    assert_eq!(found.hits.len() + found.unindexed as usize, SESSIONS);
    assert!(found.hits.len() >= 100 && found.unindexed > 0);
    // Each thread may have left one unfinished.
    let begun = found.hits.len() + rayon::current_num_threads();
    assert!(found.hits.iter().all(|hit| hit.updated_at as usize + begun >= SESSIONS));
    assert_eq!(drydock.search.index(&Job::default()).unwrap().read, found.unindexed);
    let found = drydock.search.search_as_indexed(&all, &Job::default()).unwrap();
    assert_eq!((found.hits.len(), found.unindexed), (SESSIONS, 0));
}

fn ask_as_agent(drydock: &Drydock, tool: &str, arguments: Value) -> Value {
    drydock.call_tool(tool, arguments.as_object().unwrap(), &Job::default()).unwrap()
}

#[test]
fn a_phrase_is_found_and_marked_through_inline_markdown() {
    let scratch = Scratch::empty();
    let reply = "请留意**浅滩**，用`sonar`测深，见[海图](https://example.com/chart)第三页。";
    Log::new("s", 1).turn(["a", reply, "mind *the* shoal", "b", "c"]).store(&scratch);
    let drydock = open(&scratch);
    for phrase in ["留意浅滩", "用sonar测深", "见海图第三页", "example.com/chart", "mind the shoal"]
    {
        let typed = format!("\"{phrase}\"");
        let hits = drydock.search.search(&query(&typed), &Job::default()).unwrap().hits;
        let marked = hits[0].excerpts[0].spans.iter().filter(|span| span.marked);
        assert_eq!(marked.map(|span| &span.text).collect::<Vec<_>>(), [phrase]);
        let found = ask_as_agent(&drydock, "search", json!({"query": typed}));
        assert!(found["sessions"][0]["excerpts"][0]["text"].as_str().unwrap().contains(phrase));
    }
}

#[test]
fn an_agent_neither_reads_nor_finds_a_password() {
    let (scratch, password) = (Scratch::empty(), "Ab&9xKq27Lm");
    let said = [
        "数据库密码是§",
        "**Password:** `§`",
        "the password is §",
        "mysql -uroot -p'§'",
        "db:\n  pass: §\n",
    ];
    let said = said.map(|text| text.replace('§', password));
    Log::new("s", 1).turn(said.each_ref().map(String::as_str)).store(&scratch);
    let drydock = open(&scratch);
    let read = ask_as_agent(&drydock, "read", json!({"id": "s"})).to_string();
    assert!(read.contains("数据库密码是[redacted password]") && !read.contains("9xKq"), "{read}");
    assert_eq!(ask_as_agent(&drydock, "search", json!({"query": "9xKq"}))["sessions"], json!([]));
}
