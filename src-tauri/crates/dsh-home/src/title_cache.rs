//! DSH's projection cache. Its sidebar takes titles from here alone, never from the logs, and it
//! does not notice when a log is rewritten.

use std::fs;
use std::path::{Path, PathBuf};

use dsh_log::Header;
use serde_json::{Value, json};

use crate::files::{self, Result};
use crate::{At, Home};

const VERSION: u32 = 7;

/// What the sidebar shows of one session.
#[derive(Debug, Clone)]
pub struct Record<'a> {
    pub header: &'a Header,
    pub inherited_events: u64,
    pub events: u64,
    pub title: Option<&'a str>,
    pub has_turns: bool,
    pub last_prompt_at: Option<i64>,
}

impl Home {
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
        if !self.old_title_cache().exists() || !files::names_in(&self.title_records())?.is_empty() {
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

    pub fn write_title(&self, record: &Record) -> Result {
        let header = record.header;
        let (Some(path), Some(seq)) = (self.title_record(&header.id), record.events.checked_sub(1))
        else {
            return self.forget_title(&header.id);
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

    pub fn forget_title(&self, id: &str) -> Result {
        if let Some(path) = self.title_record(id) {
            files::remove(&path)?;
        }
        let mut cache = self.read_old_title_cache()?;
        let records = cache.pointer_mut("/tables/sessions").and_then(Value::as_object_mut);
        match records.and_then(|records| records.shift_remove(id)) {
            Some(_) => write(&self.old_title_cache(), &cache),
            None => Ok(()),
        }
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

        home.forget_title("erased").unwrap();
        let header = &Header::new("new", 1, None);
        let record = Record {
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
}
