//! `drydock list`.

use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use drydock_core::api::*;
use drydock_core::{Environment, real_folder};

use crate::CommandContext;
use crate::filters::MarkArgs;
use crate::language::{count, messages, reason_and_hint, say, title, variant};
use crate::output::{on_screen, padded, size, time};

#[derive(Args)]
pub struct ListArgs {
    /// Include subagents
    #[arg(long)]
    subagents: bool,
    /// Only pinned sessions
    #[arg(long)]
    pinned: bool,
    #[command(flatten)]
    marks: MarkArgs,
    /// Only sessions with these words in their title, id, folder or workspace
    #[arg(long, value_name = "TEXT")]
    filter: Option<String>,
    /// Only the sessions of this workspace
    #[arg(long, value_name = "DIR")]
    workspace: Option<PathBuf>,
    /// Only those last updated on this day or later, such as 2026-03-01, or within a period such as 30d
    #[arg(long, value_name = "WHEN")]
    since: Option<When>,
    /// Only those last updated on this day or earlier, or at least this period ago
    #[arg(long, value_name = "WHEN")]
    until: Option<When>,
    /// Only those that changed this file. The end of its path will do
    #[arg(long, value_name = "PATH")]
    changed: Option<String>,
    /// The most sessions to print
    #[arg(long, value_name = "N")]
    limit: Option<u32>,
    /// The order
    #[arg(long, value_enum, default_value_t = SortArg::Updated)]
    sort: SortArg,
}

#[derive(Clone, Copy, ValueEnum)]
enum SortArg {
    Updated,
    Created,
    Title,
    Folder,
    Size,
}

impl ListArgs {
    fn into_query(self, env: &Environment, overview: &Overview) -> Result<ListQuery> {
        let sort = match self.sort {
            SortArg::Updated => Sort::Updated,
            SortArg::Created => Sort::Created,
            SortArg::Title => Sort::Title,
            SortArg::Folder => Sort::Folder,
            SortArg::Size => Sort::Size,
        };
        Ok(ListQuery {
            subagents: self.subagents,
            pinned: self.pinned,
            archived: self.marks.archived(),
            filter: self.filter.unwrap_or_default(),
            workspace: self.workspace.map(|folder| workspace_at(&folder, overview)).transpose()?,
            since: self.since.map(|when| when.start(env)),
            before: self.until.map(|when| when.end(env)),
            tag: self.marks.tag,
            changed: self.changed,
            sort,
            ..ListQuery::default()
        })
    }
}

/// The folder of a workspace may be gone, and then has no real path.
fn workspace_at(folder: &Path, overview: &Overview) -> Result<String> {
    let whole = std::path::absolute(folder).unwrap_or_else(|_| folder.to_owned());
    let real = real_folder(&whole.to_string_lossy());
    let mut paths = overview.workspaces.iter().map(|workspace| &workspace.path);
    let known = paths.find(|path| [folder, &whole].contains(&Path::new(path))).cloned();
    known.or(real).ok_or_else(|| Error::NoFolder { path: folder.display().to_string() })
}

#[derive(serde::Serialize)]
struct ListAnswer<'a> {
    #[serde(flatten)]
    overview: &'a Overview,
    sessions: &'a [Session],
}

impl CommandContext {
    pub fn list(&self, options: ListArgs) -> Result<()> {
        let overview = self.drydock.overview(&self.job)?;
        let range = options.limit.map_or(ListRange::ALL, ListRange::first);
        let query = options.into_query(&self.env, &overview)?;
        let sessions = self.drydock.catalogue.sessions(&query, range, &self.job)?;
        for problem in &overview.problems {
            self.out.message(&reason_and_hint(problem));
        }
        if let Some(store) = &overview.sqlite_store {
            self.out.message(&messages().sqlite_store(store));
        }
        let row = |session: &Session, width: usize| {
            let badges: String =
                badges(session).iter().map(|badge| format!(" [{badge}]")).collect();
            let (updated, turns, bytes) = (
                time(session.updated_at),
                count("count.turns", session.turns),
                size(session.bytes),
            );
            format!(
                "{:width$}  {updated}  {turns:>10}  {bytes:>8}  {}{badges}",
                session.id,
                title(&session.title)
            )
        };
        let width = sessions.iter().map(|it| it.id.len()).max().unwrap_or_default().min(48);
        if !sessions.is_empty() {
            self.out.heading(|| {
                let columns = [
                    ("details.id", width + 2),
                    ("details.updated", 20),
                    ("storage.turns", 13),
                    ("cli.info.size", 7),
                    ("rename.label", 0),
                ];
                columns.map(|(key, width)| padded(&say!(key), width)).concat()
            });
        }
        self.out.answer(&ListAnswer { overview: &overview, sessions: &sessions }, || {
            sessions.iter().map(move |session| row(session, width))
        });
        Ok(())
    }
}

pub fn badges(session: &Session) -> Vec<String> {
    let flags = [
        (session.pinned, "badge.pinned"),
        (session.archived, "badge.archived"),
        (session.kind == SessionKind::Fork, "badge.fork"),
        (session.kind == SessionKind::Side, "badge.side"),
        (session.kind == SessionKind::Subagent, "badge.subagent"),
        (session.format_age == FormatAge::Old, "badge.old"),
        (session.format_age == FormatAge::Newer, "badge.newer"),
        (session.in_store, "cli.badge.inStore"),
        (session.held, "badge.held"),
        (session.activity == Some(Activity::Idle), "link.activity.idle"),
        (
            session.activity.is_some_and(|activity| activity != Activity::Idle),
            "link.activity.running",
        ),
        (session.pending, "cli.badge.pending"),
    ];
    let flags = flags.into_iter().filter(|(is_set, _)| *is_set).map(|(_, key)| say!(key));
    let trouble = session.trouble.map(|trouble| variant("cli.severity", &trouble));
    let tags = session.tags.iter().map(|tag| format!("#{}", on_screen(tag)));
    flags.chain(trouble).chain(tags).collect()
}
