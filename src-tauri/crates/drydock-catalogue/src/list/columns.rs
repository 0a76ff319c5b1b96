//! What the table holds of one session.

use std::path::PathBuf;
use std::sync::{Arc, LazyLock};

use drydock_base::api::{FormatAge, Session, SessionKind, Severity};
use icu_collator::preferences::CollationNumericOrdering;
use icu_collator::{CollatorBorrowed, CollatorPreferences};
use icu_locale_core::{Locale, locale};
use rusqlite::{Connection, params};
use unicode_normalization::UnicodeNormalization;
use xxhash_rust::xxh3::xxh3_64;

use crate::scanner::{encode, pack};
use crate::{HomeView, SessionEntry};

/// A session's row is in a table of its own, so that a filter reads few pages.
pub(super) const SCHEMA: &str = "
    CREATE TABLE sessions (
        id TEXT PRIMARY KEY, location BLOB, workspace TEXT, parent TEXT,
        subagent INT, pinned INT, archived INT, in_store INT, old INT, troubled INT, open INT, tags TEXT,
        turns INT, bytes INT, family_bytes INT, created_at INT, updated_at INT,
        folded_id TEXT, folded_text TEXT, hash INT,
        title BLOB, title_en BLOB, title_zh BLOB, folder TEXT, folder_en BLOB, folder_zh BLOB
    );
    CREATE TABLE rows (id TEXT PRIMARY KEY, value BLOB);
    CREATE INDEX by_scope ON sessions (workspace, subagent, pinned, archived, old);
    CREATE INDEX by_tags ON sessions (tags, subagent) WHERE tags IS NOT NULL;
    CREATE INDEX by_parent ON sessions (subagent, parent) WHERE parent IS NOT NULL;
    CREATE INDEX by_updated ON sessions (updated_at);
    CREATE INDEX by_created ON sessions (created_at);
    CREATE INDEX by_bytes ON sessions (bytes);
    CREATE INDEX by_family_bytes ON sessions (family_bytes);
    CREATE INDEX by_title_en ON sessions (title_en);
    CREATE INDEX by_title_zh ON sessions (title_zh);
    CREATE INDEX by_folder_en ON sessions (folder_en);
    CREATE INDEX by_folder_zh ON sessions (folder_zh);";

/// Tells whether a row has changed, without keeping it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct RowVersion {
    pub(super) hash: i64,
    /// Its `trouble` and `repairable`.
    pub verdict: (Option<Severity>, bool),
}

pub(super) struct ListRow {
    pub session: Session,
    pub version: RowVersion,
    pub log: PathBuf,
    /// Sorts as a `Location` does.
    location: String,
    workspace_title: Option<String>,
    family_bytes: u64,
}

impl ListRow {
    pub fn of(view: &HomeView, entry: &Arc<SessionEntry>) -> Self {
        let session = view.row(entry);
        let location = format!("{}\0{}", entry.location.project(), entry.location.name());
        let workspace_title =
            session.workspace.as_deref().map(|path| view.workspace_title(path).to_owned());
        let family_bytes = match session.subagents {
            0 => session.bytes,
            _ => view.family(entry).iter().map(|member| member.folder.bytes).sum(),
        };
        let hash = xxh3_64(&encode(&(&session, &location, &workspace_title, family_bytes)));
        let verdict = (session.trouble, session.repairable);
        let version = RowVersion { hash: hash.cast_signed(), verdict };
        Self { session, version, log: entry.file.clone(), location, workspace_title, family_bytes }
    }

    pub fn store(&self, table: &Connection) -> rusqlite::Result<()> {
        let session = &self.session;
        let (title, folder) = (session.title.as_deref(), session.cwd.as_deref());
        let texts = [title, folder, self.workspace_title.as_deref()];
        let [english, chinese] = &*COLLATORS;
        let by_lower_case = session.tags.iter().map(|tag| (tag.to_lowercase(), tag.clone().into()));
        let tags = (!session.tags.is_empty())
            .then(|| serde_json::Value::Object(by_lower_case.collect()).to_string());
        let values = params![
            session.id,
            self.location.as_bytes(),
            session.workspace,
            session.parent,
            session.kind == SessionKind::Subagent,
            session.pinned,
            session.archived,
            session.in_store,
            session.format_age == FormatAge::Old,
            session.trouble.is_some(),
            session.held || session.activity.is_some(),
            tags,
            session.turns,
            session.bytes.cast_signed(),
            self.family_bytes.cast_signed(),
            session.created_at,
            session.updated_at,
            bare_id(&fold(&session.id)).to_owned(),
            fold(&texts.map(Option::unwrap_or_default).join("\n")),
            self.version.hash,
            sort_key(title, &None),
            sort_key(title, english),
            sort_key(title, chinese),
            folder,
            sort_key(folder, english),
            sort_key(folder, chinese),
        ];
        let replace =
            format!("REPLACE INTO sessions VALUES ({})", vec!["?"; values.len()].join(","));
        table.prepare_cached(&replace)?.execute(values)?;
        table
            .prepare_cached("REPLACE INTO rows VALUES (?, ?)")?
            .execute((&session.id, pack(session)))?;
        Ok(())
    }
}

/// Also evens out the full-width letters that Chinese input methods type.
pub(super) fn fold(text: &str) -> String {
    text.nfkc().collect::<String>().to_lowercase()
}

/// Nearly every id starts with `session-`, which so tells none apart.
pub(super) fn bare_id(id: &str) -> &str {
    id.strip_prefix("session-").unwrap_or(id)
}

static COLLATORS: LazyLock<[Option<CollatorBorrowed>; 2]> = LazyLock::new(|| {
    [locale!("en"), locale!("zh")].map(|locale: Locale| {
        let mut preferences = CollatorPreferences::from(locale);
        preferences.numeric_ordering = Some(CollationNumericOrdering::True);
        CollatorBorrowed::try_new(preferences, Default::default()).ok()
    })
});

/// Bytes that sort as `text` should, with no text last.
fn sort_key(text: Option<&str>, collator: &Option<CollatorBorrowed>) -> Vec<u8> {
    let mut key = vec![u8::from(text.is_none())];
    let text = text.unwrap_or_default();
    match collator {
        Some(collator) => _ = collator.write_sort_key_to(text, &mut key),
        None => key.extend(text.to_lowercase().bytes()),
    }
    key
}
