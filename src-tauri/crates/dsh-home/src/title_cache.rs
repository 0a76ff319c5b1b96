//! DSH's projection cache. Its sidebar takes titles from here alone, never from the logs, and it
//! does not notice when a log is rewritten.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use dsh_log::Header;
use dsh_log::json::Json;
use serde_json::{Value, json};

use crate::files::{self, Result};
use crate::{At, FileError, Home, names};

const VERSION: u32 = 7;
/// DSH passes over a record that is older.
const OLDEST_VERSION: u64 = 3;

/// What the sidebar shows of one session.
#[derive(Debug, Clone)]
pub struct TitleRecord<'a> {
    pub header: &'a Header,
    pub inherited_events: u64,
    pub events: u64,
    pub title: Option<&'a str>,
    pub has_turns: bool,
    pub last_prompt_at: Option<i64>,
}

/// The cache, as DSH would load it.
pub struct TitleCache {
    home: Home,
    /// An older release's one file, if DSH would take it over. Otherwise null.
    old: Value,
}

impl TitleCache {
    pub fn has_record(&self, id: &str) -> bool {
        self.home.title_record(id).is_some_and(|path| path.exists())
    }

    /// Whether the sidebar says "Untitled" for the session, and a record would change that.
    pub fn lacks_title(&self, header: &Header) -> bool {
        let Some(path) = self.home.title_record(&header.id) else { return false };
        let file = match &self.old["tables"]["sessions"][&header.id] {
            Value::Null => crate::settings::read_json(&path),
            record => json!({"version": self.old["unit"]["version"], "record": record}),
        };
        let (identity, title) = (&file["record"]["identity"], &file["record"]["rows"]["title"]);
        let version = file["version"].count().unwrap_or_default();
        if version > VERSION.into() || title["ver"].count() > Some(1) {
            // A newer DSH wrote it, and knows better.
            return false;
        }
        let is_of_this_log = identity["createdAt"].count() == Some(header.created_at)
            && identity["cwd"].as_str() == header.cwd.as_deref()
            && (identity["isSeeded"] == true) == header.seeded;
        version < OLDEST_VERSION || !is_of_this_log || title["val"].name().is_none()
    }
}

impl Home {
    pub fn title_cache(&self) -> TitleCache {
        let is_old = self.has_only_old_title_cache().unwrap_or(false);
        let old = is_old.then(|| self.read_old_title_cache().unwrap_or_default());
        TitleCache { home: self.clone(), old: old.unwrap_or_default() }
    }

    fn has_only_old_title_cache(&self) -> Result<bool> {
        if !self.old_title_cache().exists() {
            return Ok(false);
        }
        // This is asked for each record that is written, so it stops at the first name.
        let folder = self.title_records();
        let mut records = fs::read_dir(&folder).if_exists(&folder)?.into_iter().flatten().flatten();
        Ok(records.all(|record| names::is_litter(&record.file_name().to_string_lossy())))
    }

    fn title_records(&self) -> PathBuf {
        self.storages().join("session_projcache").join("sessions")
    }

    /// Older releases keep all records in this one file.
    fn old_title_cache(&self) -> PathBuf {
        self.storages().join("session_projcache.json")
    }

    /// None for an id that DSH does not cache.
    fn title_record(&self, id: &str) -> Option<PathBuf> {
        let is_key = !id.is_empty()
            && id.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte));
        is_key.then(|| self.title_records().join(format!("{id}.json")))
    }

    fn read_old_title_cache(&self) -> Result<Value> {
        let path = self.old_title_cache();
        let file = fs::read(&path).if_exists(&path)?.unwrap_or_default();
        Ok(serde_json::from_slice(&file).unwrap_or_default())
    }

    /// DSH takes over an older release's cache only while there is no record at all, so whoever
    /// writes the first record must do that for it.
    fn take_over_old_title_cache(&self) -> Result {
        if !self.has_only_old_title_cache()? {
            return Ok(());
        }
        let cache = self.read_old_title_cache()?;
        for (id, record) in cache["tables"]["sessions"].as_object().into_iter().flatten() {
            if let Some(path) = self.title_record(id) {
                write(&path, &json!({"version": cache["unit"]["version"], "record": record}))?;
            }
        }
        Ok(())
    }

    pub fn write_title(&self, record: &TitleRecord) -> Result {
        let header = record.header;
        let (Some(path), Some(seq)) = (self.title_record(&header.id), record.events.checked_sub(1))
        else {
            return self.forget_titles(&[&header.id]).pop().map_or(Ok(()), Err);
        };
        let mut identity = json!({
            "formatVersion": header.version,
            "createdAt": header.created_at,
            "isSeeded": header.seeded,
            "inheritedEventCount": record.inherited_events,
        });
        if let Some(cwd) = &header.cwd {
            identity["cwd"] = cwd.as_str().into();
        }
        let row = |value: Value| json!({"ver": 1, "seq": seq, "val": value});
        let rows = json!({
            "title": row(record.title.into()),
            "sessionListMetadata": row(json!({"blank": !record.has_turns, "lastPromptAt": record.last_prompt_at})),
        });
        let file = json!({"version": VERSION, "record": {"identity": identity, "rows": rows}});
        self.take_over_old_title_cache()?;
        write(&path, &file)
    }

    /// Whether the cache says that the session has had a turn.
    pub fn has_cached_turns(&self, id: &str) -> bool {
        let file = self.title_record(id).map(|path| crate::settings::read_json(&path));
        file.is_some_and(|it| it["record"]["rows"]["sessionListMetadata"]["val"]["blank"] == false)
    }

    /// Removes the records that a crash left half written.
    pub fn sweep_title_cache(&self) -> Result {
        let names = files::names_in(&self.title_records())?;
        names
            .iter()
            .filter(|name| files::is_temporary(name))
            .try_for_each(|name| files::remove(&self.title_records().join(name)))
    }

    /// Goes on past a record that cannot be removed, and returns the errors.
    pub fn forget_titles(&self, ids: &[&str]) -> Vec<FileError> {
        let removals =
            ids.iter().filter_map(|id| self.title_record(id)).map(|it| files::remove(&it));
        removals.chain([self.forget_old_titles(ids)]).filter_map(Result::err).collect()
    }

    fn forget_old_titles(&self, ids: &[&str]) -> Result {
        let mut cache = self.read_old_title_cache()?;
        let Some(Value::Object(records)) = cache.pointer_mut("/tables/sessions") else {
            return Ok(());
        };
        let (ids, count) = (HashSet::<_>::from_iter(ids.iter().copied()), records.len());
        records.retain(|id, _| !ids.contains(id.as_str()));
        if records.len() < count { write(&self.old_title_cache(), &cache) } else { Ok(()) }
    }
}

fn write(path: &Path, file: &Value) -> Result {
    files::replace_cached(path, format!("{file:#}\n").as_bytes())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_record_brings_those_of_an_older_release_with_it() {
        let scratch = tempfile::tempdir().unwrap();
        let home = Home::at(scratch.path().to_owned());
        let records = json!({"kept": {"rows": 1}, "erased": {"rows": 2}});
        let old = json!({"unit": {"version": 3}, "tables": {"sessions": records}});
        write(&home.old_title_cache(), &old).unwrap();

        assert!(home.forget_titles(&["erased"]).is_empty());
        let header = &Header::new("new", 1, None);
        let record = TitleRecord {
            header,
            inherited_events: 0,
            events: 1,
            title: None,
            has_turns: true,
            last_prompt_at: None,
        };
        home.write_title(&record).unwrap();

        assert_eq!(files::names_in(&home.title_records()).unwrap(), ["kept.json", "new.json"]);
        let kept: Value =
            serde_json::from_slice(&fs::read(home.title_record("kept").unwrap()).unwrap()).unwrap();
        assert_eq!(kept, json!({"version": 3, "record": {"rows": 1}}));
        assert!(!fs::read_to_string(home.old_title_cache()).unwrap().contains("erased"));
    }

    #[test]
    fn a_title_is_lacking_unless_a_record_of_this_very_log_has_one() {
        let scratch = tempfile::tempdir().unwrap();
        let home = Home::at(scratch.path().to_owned());
        let header = Header::new("s", 5, Some("/app".to_owned()));
        let record = |cwd: &str, title: Value| json!({"identity": {"createdAt": 5, "cwd": cwd}, "rows": {"title": {"ver": 1, "val": title}}});
        assert!(home.title_cache().lacks_title(&header));
        let records = json!({"s": record("/app", "Tides".into())});
        let old = json!({"unit": {"version": 3}, "tables": {"sessions": records}});
        write(&home.old_title_cache(), &old).unwrap();
        assert!(!home.title_cache().lacks_title(&header));

        for (version, record, is_lacking) in [
            (7, record("/app", "Tides".into()), false),
            (7, record("/moved", "Tides".into()), true),
            (7, record("/app", Value::Null), true),
            (2, record("/app", "Tides".into()), true),
            (8, Value::Null, false),
        ] {
            let file = json!({"version": version, "record": record});
            write(&home.title_record("s").unwrap(), &file).unwrap();
            assert_eq!(home.title_cache().lacks_title(&header), is_lacking, "{file}");
        }
    }
}
