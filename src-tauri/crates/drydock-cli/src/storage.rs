//! `storage` and `files`: what takes space, and what belongs to a session.

use bytesize::ByteSize;
use drydock_core::api::{
    BlockedReason, ListQuery, RelatedFile, Result, Session, Sort, Storage, StorageFilter,
};
use serde_json::json;

use crate::CommandContext;
use crate::output::{count, size, time, title, words};

const LARGEST_SHOWN: usize = 10;
const DAYS_SHOWN: usize = 14;

#[derive(clap::Args)]
#[command(group(clap::ArgGroup::new("choice").multiple(true)))]
pub struct StorageArgs {
    /// List the sessions that have not been updated for this long
    #[arg(long, value_name = "N", group = "choice")]
    older_than_days: Option<u32>,
    /// List the sessions of at least this size, such as 5MB
    #[arg(long, value_name = "SIZE", group = "choice")]
    larger_than: Option<ByteSize>,
    /// List the sessions that have no turn
    #[arg(long, group = "choice")]
    empty: bool,
    /// Print only the ids of those, to pass to `delete`, `compact` or `export`
    #[arg(long, requires = "choice")]
    ids: bool,
}

impl CommandContext {
    pub fn storage(&self, options: &StorageArgs) -> Result<()> {
        let storage = self.drydock.storage(&self.job)?;
        let filter = StorageFilter {
            older_than_days: options.older_than_days,
            larger_than: options.larger_than.map(|size| size.0),
            empty: options.empty,
        };
        let chooses = filter != StorageFilter::default();
        let query = ListQuery { storage: Some(filter), sort: Sort::Size, ..ListQuery::default() };
        let mut sessions = self.drydock.sessions(&query, &self.job)?;
        sessions.truncate(if chooses { usize::MAX } else { LARGEST_SHOWN });
        let row = |it: &Session| {
            if options.ids {
                it.id.clone()
            } else {
                format!(
                    "{:>9}  {}  {}  {}",
                    size(it.bytes),
                    time(it.updated_at),
                    it.id,
                    title(&it.title)
                )
            }
        };
        let mut answer = json!(storage);
        answer["sessions"] = json!(sessions);
        let summary = if chooses { Vec::new() } else { summarise(&storage) };
        self.out.answer(&answer, || summary.into_iter().chain(sessions.iter().map(row)));
        Ok(())
    }

    pub fn related_files(&self, ids: &[String]) -> Result<()> {
        let files = self.drydock.catalogue.related_files(ids, &self.job)?;
        self.out.answer(&json!({"files": files}), || files.iter().flat_map(describe_file));
        Ok(())
    }
}

fn summarise(Storage { total, workspaces, days }: &Storage) -> Vec<String> {
    let kinds = [
        (total.logs, "logs"),
        (total.old_generations, "old generations"),
        (total.sqlite_store, "SQLite store"),
        (total.attachments, "attachments"),
        (total.trash, "trash"),
        (total.undo_copies, "undo copies"),
        (total.total(), "in all"),
    ];
    let kinds = kinds.into_iter().filter(|kind| *kind != (0, "SQLite store"));
    let mut lines: Vec<_> =
        kinds.map(|(bytes, kind)| format!("{:>9}  {kind}", size(bytes))).collect();
    lines.extend([String::new(), "Workspaces".to_owned()]);
    lines.extend(workspaces.iter().map(|it| {
        let title = it.title.as_deref().unwrap_or("Ungrouped");
        format!("{:>9}  {title}, {}", size(it.space.total()), count(it.sessions, "session"))
    }));
    lines.extend([String::new(), "Last days of use".to_owned()]);
    lines.extend(days[days.len().saturating_sub(DAYS_SHOWN)..].iter().map(|day| {
        format!("{}  {:>11}  {}", day.date, count(day.turns, "turn"), count(day.tokens, "token"))
    }));
    lines.extend([String::new(), "Largest sessions".to_owned()]);
    lines
}

fn describe_file(file: &RelatedFile) -> Vec<String> {
    let hindrance = match file.hindrance {
        None => "",
        Some(BlockedReason::Outside) => " [outside the workspace]",
        Some(BlockedReason::Gone) => " [gone]",
        Some(BlockedReason::NotAFile) => " [not a regular file]",
    };
    let evidence = file.evidence.iter().map(|it| format!("{} in turn {}", it.tool, it.turn));
    let mut lines = vec![
        format!("{:9}  {}{hindrance}", words(&file.touch), file.path.display()),
        format!("           by {}", evidence.collect::<Vec<_>>().join(", ")),
    ];
    lines.extend(
        file.others
            .iter()
            .map(|it| format!("           also touched by {}  {}", it.id, title(&it.title))),
    );
    lines
}
