//! The list of sessions: one row for each in a table, which the window, the command and agents query.
//!
//! Queries look only at the table. It is as new as the last [`Catalogue::refresh_list`] or
//! [`Catalogue::follow_row`], which may be of an earlier run, so a window shows rows at once.

mod changes;
mod columns;
mod nesting;
mod query;
mod row;
mod table;
mod workspaces;

use std::collections::HashMap;
use std::sync::Arc;

use drydock_base::api::{
    Error, Job, ListPage, ListQuery, ListRange, Result, SelectionSummary, Session, SessionCounts,
};
use dsh_home::Location;
use rayon::prelude::*;
use rusqlite::Connection;

use self::columns::{ListRow, RowVersion};
use self::query::SqlQuery;
pub(crate) use self::table::ListTable;
pub use self::workspaces::workspaces;
use crate::{Catalogue, HomeView, RefreshScope};

/// Rows are made and written this many at a time, which bounds memory and a reader's wait.
const ROWS_AT_ONCE: usize = 1024;
/// A table that fails is replaced by a new file, and then by one in memory.
const ATTEMPTS: usize = 3;

/// The version of every row, by the id of its session.
pub type RowVersions = HashMap<String, RowVersion>;

impl Catalogue {
    /// As [`Self::refresh`], and brings the list up to date with what that found.
    pub fn refresh_list(
        &self,
        scope: RefreshScope,
        job: &Job,
    ) -> Result<(Arc<HomeView>, RowVersions)> {
        let _writing = self.list.writing.lock();
        let view = self.refresh(scope, job)?;
        let versions = (0..ATTEMPTS).find_map(|_| self.store_rows(&view));
        Ok((view, versions.ok_or(Error::Internal)?))
    }

    /// Brings one row up to date, and looks at no other. None if more has happened to its session
    /// since `view` than that its log has grown.
    pub fn follow_row(
        &self,
        view: &HomeView,
        location: &Location,
    ) -> Option<(Session, RowVersion)> {
        let _writing = self.list.writing.lock();
        let entry = self.scanner.lock().follow(location)?;
        if !matches!(&view.copies(&entry.id())[..], [only] if only.location == *location) {
            return None;
        }
        let row = ListRow::of(view, &entry);
        self.list.store([&row])?;
        Some((row.session, row.version))
    }

    pub fn list(&self, query: &ListQuery, range: ListRange, job: &Job) -> Result<ListPage> {
        let query = self.to_sql(query, job)?;
        self.read_list(job, |table| {
            let (sessions, nesting) = query.sessions(table, range)?;
            // A page that ends the list tells its length, which spares a second pass of the filter.
            let is_last = (1..range.limit as usize).contains(&sessions.len());
            let total =
                if is_last { range.offset + sessions.len() as u32 } else { query.count(table)? };
            Ok(ListPage { sessions, nesting, offset: range.offset, total })
        })
    }

    /// As [`Self::list`], without counting.
    pub fn sessions(&self, query: &ListQuery, range: ListRange, job: &Job) -> Result<Vec<Session>> {
        let query = self.to_sql(query, job)?;
        self.read_list(job, |table| Ok(query.sessions(table, range)?.0))
    }

    pub fn list_ids(&self, query: &ListQuery, range: ListRange, job: &Job) -> Result<Vec<String>> {
        let query = self.to_sql(query, job)?;
        self.read_list(job, |table| query.ids(table, range))
    }

    /// The offset of a session in the list; none if it is not there.
    pub fn list_position(&self, query: &ListQuery, id: &str, job: &Job) -> Result<Option<u32>> {
        let query = self.to_sql(query, job)?;
        self.read_list(job, |table| query.position(table, id))
    }

    pub fn counts(&self, subagents: bool, job: &Job) -> Result<SessionCounts> {
        self.read_list(job, |table| query::counts(table, subagents))
    }

    pub fn summarise(&self, selection: &ListQuery, job: &Job) -> Result<SelectionSummary> {
        let sessions = self.sessions(selection, ListRange::ALL, job)?;
        Ok(changes::summarise(&sessions, self.folder.read_only.is_some()))
    }

    fn to_sql(&self, query: &ListQuery, job: &Job) -> Result<SqlQuery> {
        let mut sql = SqlQuery::new(query, self.env.now().as_millisecond());
        if let Some(path) = &query.changed {
            sql.require_one_of(&self.sessions_that_changed(path, job)?);
        }
        Ok(sql)
    }

    /// Fills the table first, if it is new.
    fn read_list<T>(
        &self,
        job: &Job,
        read: impl Fn(&Connection) -> rusqlite::Result<T>,
    ) -> Result<T> {
        for _ in 0..ATTEMPTS {
            if !self.list.is_filled() {
                let _writing = self.list.writing.lock();
                // Another thread may have filled it meanwhile.
                if !self.list.is_filled() && self.store_rows(&*self.view(job)?).is_none() {
                    continue;
                }
            }
            if let Some(answer) = self.list.read(&read) {
                return Ok(answer);
            }
        }
        Err(Error::Internal)
    }

    /// Writes the rows that differ. None if the table failed.
    fn store_rows(&self, view: &HomeView) -> Option<RowVersions> {
        let (generation, mut stored) = self.list.hashes()?;
        let indexes: Vec<_> = view.indexes().collect();
        let mut versions = RowVersions::with_capacity(indexes.len());
        for some in indexes.chunks(ROWS_AT_ONCE) {
            let row = |index: &_| ListRow::of(view, &view.contents.entries.at(*index));
            let rows: Vec<_> = some.par_iter().map(row).collect();
            let differs = |row: &&ListRow| stored.remove(&row.session.id) != Some(row.version.hash);
            self.list.store(rows.iter().filter(differs))?;
            versions.extend(rows.into_iter().map(|row| (row.session.id, row.version)));
        }
        self.list.finish_filling(generation, stored.into_keys())?;
        Some(versions)
    }
}
