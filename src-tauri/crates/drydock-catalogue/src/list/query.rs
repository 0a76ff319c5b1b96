//! A list's query as SQL. Whatever the user typed is bound as a value, and is never part of the text.

use drydock_base::api::{
    Inclusion, Language, ListQuery, ListRange, Session, SessionCounts, SessionState, Sort,
    StorageFilter,
};
use rusqlite::types::Value;
use rusqlite::{Connection, Row, params_from_iter};
use serde_json::json;

use super::columns::{bare_id, fold};
use crate::scanner::unpack;

const MILLIS_PER_DAY: i64 = 86_400_000;
/// A shorter word, such as "add", turns up inside random ids, so it matches only the start of one.
const SHORTEST_PART_OF_ID: usize = 6;
/// SQLite limits the depth of an expression. Words beyond these narrow the list no further.
const MOST_WORDS: usize = 200;

pub(super) struct SqlQuery {
    conditions: String,
    values: Vec<Value>,
    order: String,
    bytes_column: &'static str,
}

impl SqlQuery {
    pub fn new(query: &ListQuery, now: i64) -> Self {
        let bytes_column = if query.storage.is_some() { "family_bytes" } else { "bytes" };
        let order = order(query, bytes_column);
        let mut sql =
            Self { conditions: "TRUE".to_owned(), values: Vec::new(), order, bytes_column };
        for (is_wanted, condition) in [
            (!query.subagents, "NOT subagent"),
            (query.pinned, "pinned"),
            (query.archived == Some(Inclusion::Only), "archived"),
            (query.archived == Some(Inclusion::Without), "NOT archived"),
            (query.ungrouped, "workspace IS NULL"),
            (query.has_turns, "turns > 0"),
            (query.state == Some(SessionState::Open), "open"),
            (query.state == Some(SessionState::Troubled), "troubled"),
            (query.state == Some(SessionState::Old), "old"),
        ] {
            if is_wanted {
                sql.require(condition, []);
            }
        }
        if let Some(path) = &query.workspace {
            sql.require("workspace = ?", [path.clone().into()]);
        }
        if let Some(tag) = &query.tag {
            let has_tag = "tags IS NOT NULL AND ? IN (SELECT key FROM json_each(tags))";
            sql.require(has_tag, [tag.trim().to_lowercase().into()]);
        }
        for (time, condition) in
            [(query.since, "updated_at >= ?"), (query.before, "updated_at < ?")]
        {
            if let Some(time) = time {
                sql.require(condition, [time.into()]);
            }
        }
        if let Some(ids) = &query.ids {
            sql.require_one_of(ids);
        }
        if !query.except.is_empty() {
            let ids = json!(query.except).to_string();
            sql.require("id NOT IN (SELECT value FROM json_each(?))", [ids.into()]);
        }
        for word in fold(&query.filter).split_whitespace().take(MOST_WORDS) {
            sql.require_word(word);
        }
        if let Some(storage) = query.storage {
            sql.require_storage(storage, now);
        }
        sql
    }

    fn require<const COUNT: usize>(&mut self, condition: &str, values: [Value; COUNT]) {
        self.conditions += &format!(" AND ({condition})");
        self.values.extend(values);
    }

    pub fn require_one_of(&mut self, ids: &[String]) {
        self.require("id IN (SELECT value FROM json_each(?))", [json!(ids).to_string().into()]);
    }

    fn require_word(&mut self, word: &str) {
        let part = bare_id(word);
        let in_id = match part.chars().count() {
            0 => "? <> ''",
            1..SHORTEST_PART_OF_ID => "instr(folded_id, ?) = 1",
            _ => "instr(folded_id, ?)",
        };
        let values = [word, part].map(|text| text.to_owned().into());
        self.require(&format!("instr(folded_text, ?) OR {in_id}"), values);
    }

    fn require_storage(&mut self, filter: StorageFilter, now: i64) {
        // The log of a session in DSH's SQLite store tells neither its age nor its size.
        if filter != StorageFilter::default() {
            self.require("NOT in_store", []);
        }
        if let Some(days) = filter.older_than_days {
            self.require("updated_at <= ?", [(now - i64::from(days) * MILLIS_PER_DAY).into()]);
        }
        if let Some(bytes) = filter.larger_than {
            self.require("family_bytes >= ?", [i64::try_from(bytes).unwrap_or(i64::MAX).into()]);
        }
        if filter.empty {
            self.require("turns = 0 AND NOT troubled", []);
        }
    }

    pub fn count(&self, table: &Connection) -> rusqlite::Result<u32> {
        let count = format!("SELECT count(*) FROM sessions WHERE {}", self.conditions);
        table.prepare_cached(&count)?.query_row(params_from_iter(&self.values), |row| row.get(0))
    }

    pub fn sessions(&self, table: &Connection, range: ListRange) -> rusqlite::Result<Vec<Session>> {
        let mut lookup = table.prepare_cached("SELECT value FROM rows WHERE id = ?")?;
        self.select(table, range, |found| {
            let session = lookup.query_row([found.get_ref(0)?.as_str()?], unpack)?;
            let session: Session = session.ok_or(rusqlite::Error::QueryReturnedNoRows)?;
            Ok(Session { bytes: found.get::<_, i64>(1)?.cast_unsigned(), ..session })
        })
    }

    pub fn ids(&self, table: &Connection, range: ListRange) -> rusqlite::Result<Vec<String>> {
        self.select(table, range, |found| found.get(0))
    }

    pub fn position(&self, table: &Connection, id: &str) -> rusqlite::Result<Option<u32>> {
        let matches =
            self.select(table, ListRange::ALL, |found| Ok(found.get_ref(0)?.as_str()? == id))?;
        Ok(matches.iter().position(|is_it| *is_it).map(|position| position as u32))
    }

    /// `read` gets the id and the bytes of each session.
    fn select<T>(
        &self,
        table: &Connection,
        ListRange { offset, limit }: ListRange,
        read: impl FnMut(&Row) -> rusqlite::Result<T>,
    ) -> rusqlite::Result<Vec<T>> {
        let Self { conditions, values, order, bytes_column } = self;
        let select = format!(
            "SELECT id, {bytes_column} FROM sessions WHERE {conditions} ORDER BY {order} LIMIT ? OFFSET ?"
        );
        let range = [limit.into(), offset.into()];
        let values = params_from_iter(values.iter().chain(&range));
        table.prepare_cached(&select)?.query_map(values, read)?.collect()
    }
}

fn order(query: &ListQuery, bytes_column: &str) -> String {
    let (up, down) = if query.reversed { ("DESC", "ASC") } else { ("ASC", "DESC") };
    let language = match query.language {
        None => "",
        Some(Language::Zh) => "_zh",
        Some(Language::En | Language::System) => "_en",
    };
    let first = match query.sort {
        Sort::Updated => String::new(),
        Sort::Created => format!("created_at {down},"),
        Sort::Title => format!("title{language} {up},"),
        Sort::Folder => format!("folder{language} {up},"),
        Sort::Size => format!("{bytes_column} {down},"),
    };
    format!("{first} updated_at {down}, location {up}")
}

pub(super) fn counts(table: &Connection, subagents: bool) -> rusqlite::Result<SessionCounts> {
    let mut statement = table.prepare_cached(
        "SELECT workspace, count(*), sum(pinned), sum(archived), sum(old) FROM sessions
         WHERE ? OR NOT subagent GROUP BY workspace",
    )?;
    let (mut groups, mut counts) = (statement.query([subagents])?, SessionCounts::default());
    while let Some(group) = groups.next()? {
        let (workspace, all, pinned, archived, old): (_, u32, u32, u32, u32) = group.try_into()?;
        counts.all += all;
        counts.pinned += pinned;
        counts.archived += archived;
        counts.old += old;
        match workspace {
            Some(path) => _ = counts.workspaces.insert(path, all),
            None => counts.ungrouped = all,
        }
    }
    let mut by_tag = table.prepare_cached(
        "SELECT min(tag.value), count(*) FROM sessions, json_each(tags) AS tag
         WHERE tags IS NOT NULL AND (? OR NOT subagent) GROUP BY tag.key",
    )?;
    counts.tags =
        by_tag.query_map([subagents], |row| row.try_into())?.collect::<rusqlite::Result<_>>()?;
    Ok(counts)
}
