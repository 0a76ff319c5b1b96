//! A list's query as SQL. Whatever the user typed is bound as a value, and is never part of the text.

use drydock_base::api::{
    Inclusion, Language, ListQuery, ListRange, RowNesting, Session, SessionCounts, SessionState,
    Sort, StorageFilter,
};
use rusqlite::types::Value;
use rusqlite::{Connection, Row, params_from_iter};
use serde_json::json;

use super::columns::{bare_id, fold};
use super::nesting::{ListedRow, NestedRows};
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
    is_nested: bool,
}

impl SqlQuery {
    pub fn new(query: &ListQuery, now: i64) -> Self {
        let bytes_column = if query.storage.is_some() { "family_bytes" } else { "bytes" };
        let order = order(query, bytes_column);
        let (conditions, values) = ("TRUE".to_owned(), Vec::new());
        let mut sql = Self { conditions, values, order, bytes_column, is_nested: query.nested };
        for (is_wanted, condition) in [
            (!query.subagents, "subagent = 0"),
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

    pub fn sessions(
        &self,
        table: &Connection,
        range: ListRange,
    ) -> rusqlite::Result<(Vec<Session>, Vec<RowNesting>)> {
        let mut lookup = table.prepare_cached("SELECT value FROM rows WHERE id = ?")?;
        let read = |ListedRow { id, bytes, nesting }| {
            let session = lookup.query_row([id], unpack)?;
            let session: Session = session.ok_or(rusqlite::Error::QueryReturnedNoRows)?;
            Ok((Session { bytes, ..session }, nesting))
        };
        self.rows(table, range)?.into_iter().map(read).collect()
    }

    pub fn ids(&self, table: &Connection, range: ListRange) -> rusqlite::Result<Vec<String>> {
        Ok(self.rows(table, range)?.into_iter().map(|row| row.id).collect())
    }

    pub fn position(&self, table: &Connection, id: &str) -> rusqlite::Result<Option<u32>> {
        let rows = self.rows(table, ListRange::ALL)?;
        Ok(rows.iter().position(|row| row.id == id).map(|position| position as u32))
    }

    fn rows(&self, table: &Connection, range: ListRange) -> rusqlite::Result<Vec<ListedRow>> {
        let ListRange { offset, limit } = range;
        let mut nested_rows =
            if self.is_nested { self.nested_rows(table)? } else { NestedRows::default() };
        // A family takes up at least as many places as the rows that it has drawn forward.
        let (start, skipped) = if self.is_nested { (0, offset) } else { (offset, 0) };
        let range = [(i64::from(limit) + i64::from(skipped)).into(), start.into()];
        let select = self.select("", "TRUE") + " LIMIT ? OFFSET ?";
        let mut statement = table.prepare_cached(&select)?;
        let flat =
            statement.query_map(params_from_iter(self.values.iter().chain(&range)), listed_row)?;
        let flat: Vec<_> = flat.collect::<rusqlite::Result<_>>()?;
        let rows = flat.into_iter().flat_map(|row| nested_rows.rows_for(row));
        Ok(rows.skip(skipped as usize).take(limit as usize).collect())
    }

    /// It reads only the rows that have a parent or are one.
    fn nested_rows(&self, table: &Connection) -> rusqlite::Result<NestedRows> {
        let with_parent = |row: &Row| Ok((listed_row(row)?, row.get(3)?));
        let children: Vec<(_, String)> = table
            .prepare_cached(&self.select("INDEXED BY by_parent", "parent IS NOT NULL"))?
            .query_map(params_from_iter(&self.values), with_parent)?
            .collect::<rusqlite::Result<_>>()?;
        let ids =
            json!(Vec::from_iter(children.iter().map(|(_, parent)| parent))).to_string().into();
        let parents = table
            .prepare_cached(&self.select("", "id IN (SELECT value FROM json_each(?))"))?
            .query_map(params_from_iter(self.values.iter().chain([&ids])), listed_row)?
            .collect::<rusqlite::Result<_>>()?;
        Ok(NestedRows::new(children, parents))
    }

    /// Of the rows that also meet `condition`, whose values come last.
    fn select(&self, index: &str, condition: &str) -> String {
        let Self { conditions, order, bytes_column, .. } = self;
        format!(
            "SELECT id, {bytes_column}, updated_at, parent FROM sessions {index}
             WHERE {conditions} AND {condition} ORDER BY {order}"
        )
    }
}

fn listed_row(row: &Row) -> rusqlite::Result<ListedRow> {
    let nesting = RowNesting { depth: 0, family_time: row.get(2)? };
    Ok(ListedRow { id: row.get(0)?, bytes: row.get::<_, i64>(1)?.cast_unsigned(), nesting })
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
