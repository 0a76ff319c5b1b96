//! `storage` and `files`: what takes space, and what belongs to a session.

use bytesize::ByteSize;
use drydock_core::api::{ListQuery, RelatedFile, Result, Session, Sort, Storage, StorageFilter};
use serde_json::json;

use crate::CommandContext;
use crate::language::{comma_list, count, say, title, variant};
use crate::output::{padded, size, time};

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
        (total.logs, "cli.storage.logs"),
        (total.old_generations, "cli.storage.oldGenerations"),
        (total.sqlite_store, "sqliteStore.name"),
        (total.attachments, "cli.storage.attachments"),
        (total.trash, "cli.storage.trash"),
        (total.undo_copies, "cli.storage.undoCopies"),
        (total.total(), "cli.storage.total"),
    ];
    let kinds = kinds.into_iter().filter(|kind| *kind != (0, "sqliteStore.name"));
    let mut lines: Vec<_> =
        kinds.map(|(bytes, key)| format!("{:>9}  {}", size(bytes), say!(key))).collect();
    lines.extend([String::new(), say!("sidebar.workspaces")]);
    lines.extend(workspaces.iter().map(|it| {
        let title = it.title.clone().unwrap_or_else(|| say!("sidebar.ungrouped"));
        let sessions = count("count.sessions", it.sessions);
        format!(
            "{:>9}  {}",
            size(it.space.total()),
            say!("cli.storage.workspace", title = title, sessions = sessions)
        )
    }));
    lines.extend([String::new(), say!("cli.storage.days")]);
    lines.extend(days[days.len().saturating_sub(DAYS_SHOWN)..].iter().map(|day| {
        format!(
            "{}  {:>11}  {}",
            day.date,
            count("count.turns", day.turns),
            count("cli.count.tokens", day.tokens)
        )
    }));
    lines.extend([String::new(), say!("storage.largest")]);
    lines
}

fn describe_file(file: &RelatedFile) -> Vec<String> {
    let touch = padded(&variant("cli.fileUse", &file.touch), 9);
    let hindrance = file.hindrance.map(|it| format!(" [{}]", variant("cli.hindrance", &it)));
    let heading = format!("{touch}  {}{}", file.path.display(), hindrance.unwrap_or_default());
    let calls = file.evidence.iter().map(|it| say!("related.call", tool = it.tool, turn = it.turn));
    let others = file
        .others
        .iter()
        .map(|it| say!("cli.related.other", id = it.id, title = title(&it.title)));
    let details = [say!("cli.related.calls", calls = comma_list(calls))].into_iter().chain(others);
    [heading].into_iter().chain(details.map(|line| format!("           {line}"))).collect()
}
