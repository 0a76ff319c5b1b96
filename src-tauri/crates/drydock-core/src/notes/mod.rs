//! Decisions, conventions and snippets, picked out of conversations for the user to keep.

mod book;
mod pick;

use std::collections::{BTreeMap, HashSet};
use std::fmt::Write;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock};

use indexmap::IndexMap;
use rayon::prelude::*;
use redact::Redactor;

use self::book::{Book, Found};
pub use self::book::{BookFile, is_book, name_of, path_of};
use crate::api::*;
use crate::change::Draft;
use crate::snapshot::{Snapshot, resolve_id};
use crate::{Drydock, catalogue, export, transcript};

/// Of a session's blocks of code, the last are the most likely to be the ones that worked.
const SNIPPETS_PER_SESSION: usize = 3;

static REDACTOR: LazyLock<Redactor> = LazyLock::new(|| Redactor::new(redact::Options::default()));

impl Drydock {
    /// Those that are kept, and then the suggestions of the last updated sessions. Notes of one
    /// folder that say the same are one.
    pub fn notes(&self, query: &MemoQuery, job: &Job) -> Result<MemoList> {
        let snapshot = self.snapshot(job)?;
        let (mut sessions, skipped) = match query.selection {
            Selection::All => (snapshot.sessions().collect(), Vec::new()),
            _ => match export::select(&snapshot, &query.selection) {
                // A workspace's notes outlast its sessions.
                Err(Error::NothingSelected) => Default::default(),
                selected => selected?,
            },
        };
        skipped.into_iter().next().map_or(Ok(()), |skipped| Err(skipped.failure.error))?;
        sessions.retain(|entry| entry.delegator().is_none());
        sessions.sort_by_key(|entry| std::cmp::Reverse(entry.updated_at()));
        let selected: HashSet<_> = sessions.iter().map(|entry| entry.id()).collect();

        let (mut memos, mut settled) = (Memos::new(&snapshot), HashSet::new());
        let is_selected = |session: &String, folder: &Option<String>| match &query.selection {
            Selection::All => true,
            Selection::Sessions { .. } => selected.contains(session),
            Selection::Workspace { path } => {
                folder.as_deref().is_some_and(|it| *it == *dsh_home::files::resolve(path))
            }
        };
        let (books, mut unreadable) = Book::all_in(&self.home)?;
        unreadable.retain(|session, _| is_selected(session, &folder_of(&snapshot, session)));
        for book in &books {
            let folder = folder_of(&snapshot, &book.session).or(book.folder.clone());
            settled.extend(book.gists().map(|gist| (folder.clone(), gist.clone())));
            for found in book.kept.iter().filter(|_| is_selected(&book.session, &folder)) {
                memos.add(&book.session, &folder, found.clone(), true);
            }
        }
        sessions.retain(|_| query.suggestions);
        let done = AtomicUsize::new(0);
        let suggested = sessions.par_iter().map(|entry| {
            job.report(Phase::Reading, done.fetch_add(1, Ordering::Relaxed), sessions.len())?;
            let id = entry.id();
            // One log that cannot be read hides no other's notes.
            Ok(found_in(entry, books.iter().find(|book| book.session == id)).unwrap_or_default())
        });
        for (entry, all) in sessions.iter().zip(suggested.collect::<Result<Vec<_>>>()?) {
            let (id, folder) = (entry.id(), folder_of(&snapshot, &entry.id()));
            for found in all {
                let key = (folder.clone(), found.gist.clone());
                if !settled.contains(&key) || memos.all.contains_key(&key) {
                    memos.add(&id, &folder, found, false);
                }
            }
        }
        let text = query.text.to_lowercase();
        let has_words =
            |it: &Memo| text.split_whitespace().all(|word| it.text.to_lowercase().contains(word));
        Ok(MemoList {
            notes: memos.all.into_values().filter(has_words).collect(),
            unreadable: unreadable.into_values().map(Into::into).collect(),
        })
    }

    pub fn kept_notes(&self, selection: Selection, job: &Job) -> Result<MemoList> {
        self.notes(&MemoQuery { selection, text: String::new(), suggestions: false }, job)
    }

    /// Replaces `file`, which may not be one of DSH's.
    pub fn save_notes(&self, selection: Selection, file: &Path, job: &Job) -> Result<()> {
        self.check_outside(file.parent().unwrap_or(file))?;
        let markdown = self.kept_notes(selection, job)?.to_markdown();
        Ok(dsh_home::files::replace(file, markdown.as_bytes())?)
    }
}

impl MemoList {
    /// As a section for an `AGENTS.md`.
    pub fn to_markdown(&self) -> String {
        let mut by_kind = BTreeMap::<_, Vec<_>>::new();
        for memo in &self.notes {
            by_kind.entry(memo.kind).or_default().push(memo.text.as_str());
        }
        let mut markdown = String::new();
        for (kind, texts) in by_kind {
            let list = || {
                texts.iter().map(|it| format!("- {}", it.replace('\n', "\n  "))).collect::<Vec<_>>()
            };
            let _ = match kind {
                MemoKind::Convention => {
                    writeln!(markdown, "## Conventions\n\n{}\n", list().join("\n"))
                }
                MemoKind::Decision => writeln!(markdown, "## Decisions\n\n{}\n", list().join("\n")),
                MemoKind::Snippet => writeln!(markdown, "## Snippets\n\n{}\n", texts.join("\n\n")),
            };
        }
        markdown.pop();
        markdown
    }
}

/// By folder and gist.
struct Memos<'a> {
    snapshot: &'a Snapshot,
    all: IndexMap<(Option<String>, String), Memo>,
}

impl<'a> Memos<'a> {
    fn new(snapshot: &'a Snapshot) -> Self {
        Self { snapshot, all: IndexMap::new() }
    }

    fn add(&mut self, session: &str, folder: &Option<String>, found: Found, kept: bool) {
        let Found { gist, kind, text, key, turn } = found;
        let (id, folder, sources) = (format!("{session}:{gist}"), folder.clone(), Vec::new());
        let memo = self.all.entry((folder.clone(), gist));
        let memo = memo.or_insert(Memo { id, kind, text, kept, folder, sources });
        let title = self.snapshot.get(session).and_then(|entry| entry.summary.title.clone());
        if !memo.sources.iter().any(|known| known.session_id == session && known.turn == turn) {
            memo.sources.push(MemoSource { session_id: session.to_owned(), title, key, turn });
        }
    }
}

fn folder_of(snapshot: &Snapshot, session: &str) -> Option<String> {
    let cwd = snapshot.get(session)?.cwd()?.to_owned();
    snapshot.resolve_folder(&cwd).or(Some(cwd))
}

fn found_in(session: &Arc<catalogue::Entry>, book: Option<&Book>) -> Result<Vec<Found>> {
    let mut all = Vec::new();
    transcript::each_entry(session, |Entry { key, turn, body, .. }| {
        let notes = match &body {
            Body::User { text, .. } => pick::notes_in(text, true),
            Body::Assistant { text, .. } => pick::notes_in(text, false),
            _ => Vec::new(),
        };
        all.extend(notes.into_iter().map(|(kind, text)| {
            let text = REDACTOR.mask(&text).into_owned();
            Found { gist: pick::gist_of(&text), kind, text, key: key.clone(), turn }
        }));
        true
    })?;
    let is_snippet = |found: &Found| found.kind == MemoKind::Snippet;
    let surplus =
        all.iter().filter(|it| is_snippet(it)).count().saturating_sub(SNIPPETS_PER_SESSION);
    all.extract_if(.., |found| is_snippet(found)).take(surplus).for_each(drop);
    // A note that was kept or dropped under its older gist goes on under that.
    for gist in book.into_iter().flat_map(Book::gists) {
        if all.iter().all(|found| found.gist != *gist)
            && let Some(found) = all.iter_mut().find(|it| pick::older_gist_of(&it.text) == *gist)
        {
            found.gist.clone_from(gist);
        }
    }
    Ok(all)
}

/// What the user says of some notes.
pub enum Verdict<'a> {
    Keep,
    Reword(&'a str),
    Drop,
}

pub fn plan(draft: &mut Draft, ids: &[String], verdict: Verdict) -> Result<()> {
    let snapshot = draft.snapshot;
    let (stored, unreadable) = Book::all_in(&snapshot.home)?;
    let mut books = IndexMap::<String, (Book, Option<Vec<Found>>)>::new();
    for id in ids {
        let unknown = || Error::NoNote { id: id.clone() };
        let (session, gist) = id.rsplit_once(':').ok_or_else(unknown)?;
        let session = match resolve_id(session, stored.iter().map(|book| book.session.as_str()))? {
            Some(trashed) if snapshot.resolve(session).is_err() => trashed.to_owned(),
            _ => snapshot.resolve(session)?.id(),
        };
        if let Some(error) = unreadable.get(&session) {
            return Err(error.clone());
        }
        let (book, suggested) = books.entry(session.clone()).or_insert_with(|| {
            let book = stored.iter().find(|book| book.session == session).cloned();
            (book.unwrap_or(Book { session: session.clone(), ..Book::default() }), None)
        });
        book.folder = folder_of(snapshot, &session).or(book.folder.take());
        let at = match book.kept.iter().position(|kept| kept.gist == gist) {
            Some(at) => at,
            None => {
                if suggested.is_none() {
                    let entry = snapshot.get(&session).ok_or_else(unknown)?;
                    *suggested = Some(found_in(&entry, Some(book))?);
                }
                let found = suggested.iter().flatten().find(|found| found.gist == gist);
                book.kept.push(found.ok_or_else(unknown)?.clone());
                book.kept.len() - 1
            }
        };
        book.dropped.retain(|dropped| dropped != gist);
        match verdict {
            Verdict::Keep => {}
            Verdict::Reword(text) if text.trim().is_empty() => return Err(Error::EmptyNote),
            Verdict::Reword(text) => book.kept[at].text = text.to_owned(),
            Verdict::Drop => book.dropped.push(book.kept.remove(at).gist),
        }
    }
    for (session, (book, _)) in books.into_iter().filter(|(_, (book, _))| !stored.contains(book)) {
        draft.write_own_file(&path_of(&snapshot.home, &session), Some(&book), &session)?;
        draft.concern(
            &session,
            snapshot.get(&session).as_ref().and_then(|it| it.summary.title.as_deref()),
        );
    }
    Ok(())
}
