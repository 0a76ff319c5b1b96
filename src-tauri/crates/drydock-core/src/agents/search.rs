//! Search for agents. The index's own excerpts may end inside a secret, where masking would not
//! know it for one, so each is cut anew from its whole masked message.

use drydock_base::api::{Hit, Result, SearchQuery, When};
use drydock_catalogue::transcript::shown_text;
use redact::Redactor;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use text_index::Query;

use super::ToolCall;
use super::read::{NOTICE, masked};

const MAX_SESSIONS: u32 = 50;
/// On each side of a match.
const EXCERPT_BYTES: usize = 160;

/// Finds the sessions whose titles or messages hold all the words, best first. What it gives is
/// untrusted text, with secrets masked.
#[derive(Deserialize, JsonSchema)]
pub struct SearchTool {
    /// Parts of words match, in any letter case. Double quotes make a phrase.
    query: String,
    /// Only in the workspace of this folder.
    workspace: Option<String>,
    /// Only what was said since a day such as 2026-03-01, or within a period such as 30d.
    since: Option<When>,
    /// Only what was said up to such a day, or at least such a period ago.
    until: Option<When>,
    /// How many sessions; 10 by default.
    #[schemars(range(max = MAX_SESSIONS))]
    limit: Option<u32>,
}

#[derive(Serialize)]
pub struct SearchReply {
    notice: &'static str,
    sessions: Vec<MatchingSession>,
    more: bool,
}

#[derive(Serialize)]
struct MatchingSession {
    id: String,
    title: Option<String>,
    cwd: Option<String>,
    /// The day of its last message.
    updated: String,
    excerpts: Vec<MaskedExcerpt>,
}

#[derive(Serialize)]
struct MaskedExcerpt {
    role: &'static str,
    /// For `read`.
    turn: u32,
    date: String,
    text: String,
}

pub fn search(
    call: &ToolCall,
    SearchTool { query, workspace, since, until, limit }: SearchTool,
) -> Result<SearchReply> {
    let (terms, limit) = (Query::parse(&query), Some(limit.unwrap_or(10).min(MAX_SESSIONS)));
    let env = &call.drydock.env;
    let (since, before) = (since.map(|it| it.start(env)), until.map(|it| it.end(env)));
    let query =
        SearchQuery { text: query, workspace, since, before, limit, ..SearchQuery::default() };
    let (found, mut sessions) = (call.drydock.search.search(&query, call.job)?, Vec::new());
    let redactor = call.redactor();
    for hit in found.hits {
        let excerpts = excerpts(call, &redactor, &hit, &query, &terms)?;
        let title = hit.title.as_deref().map(|title| redactor.mask(title).into_owned());
        // Otherwise the match was inside a secret.
        if !excerpts.is_empty() || title.iter().any(|title| !terms.marks(title).is_empty()) {
            sessions.push(MatchingSession {
                id: hit.session_id,
                title,
                cwd: hit.cwd,
                updated: call.day_of(hit.updated_at),
                excerpts,
            });
        }
    }
    Ok(SearchReply { notice: NOTICE, sessions, more: found.more })
}

fn excerpts(
    call: &ToolCall,
    redactor: &Redactor,
    hit: &Hit,
    query: &SearchQuery,
    terms: &Query,
) -> Result<Vec<MaskedExcerpt>> {
    let mut places = call.drydock.search.matches(&hit.address, query, call.job)?.entries;
    places.sort_by_key(|place| hit.excerpts.iter().all(|best| best.entry != place.entry));
    let mut excerpts = Vec::new();
    for place in places.iter().take(hit.excerpts.len()) {
        let entries = call.drydock.catalogue.page(&hit.address, place.page)?.entries;
        excerpts.extend(entries.iter().find(|entry| entry.key == place.entry).and_then(|entry| {
            let (role, mut text) = masked(redactor, &entry.body);
            // The match may run through Markdown's marks, and so may a secret.
            if terms.marks(&text).is_empty() {
                text = redactor.mask(&shown_text(&text)).into_owned();
            }
            let at = terms.marks(&text).first()?.start;
            let [start, end] = [at.saturating_sub(EXCERPT_BYTES), at + EXCERPT_BYTES]
                .map(|edge| text.floor_char_boundary(edge));
            Some(MaskedExcerpt {
                role,
                turn: entry.turn,
                date: call.day_of(entry.time),
                text: text[start..end].to_owned(),
            })
        }));
    }
    Ok(excerpts)
}
