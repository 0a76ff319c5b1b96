//! The commands that only look.

use drydock_core::Drydock;
use drydock_core::api::*;
use serde_json::json;

use crate::CommandContext;
use crate::arguments::ListOptions;
use crate::output::{count, inert, size, time, title, words};

#[derive(serde::Serialize)]
struct ListAnswer<'a> {
    #[serde(flatten)]
    overview: &'a Overview,
    sessions: &'a [Session],
}

impl CommandContext {
    pub fn list(&self, options: &ListOptions) -> Result<()> {
        let overview = self.drydock.overview(&self.job)?;
        let sessions =
            self.drydock.catalogue.sessions(&options.into(), ListRange::ALL, &self.job)?;
        for problem in &overview.problems {
            self.out.message(&format!("{} {}", problem.message, problem.hint));
        }
        if let Some(store) = &overview.sqlite_store {
            self.out.message(&store.to_string());
        }
        let row = |session: &Session, width: usize| {
            let badges: String =
                badges(session).iter().map(|badge| format!(" [{badge}]")).collect();
            let (updated, turns, bytes) =
                (time(session.updated_at), count(session.turns, "turn"), size(session.bytes));
            format!(
                "{:width$}  {updated}  {turns:>10}  {bytes:>8}  {}{badges}",
                session.id,
                title(&session.title)
            )
        };
        self.out.answer(&ListAnswer { overview: &overview, sessions: &sessions }, || {
            let width = sessions.iter().map(|it| it.id.len()).max().unwrap_or_default().min(48);
            sessions.iter().map(move |session| row(session, width))
        });
        Ok(())
    }

    /// Says so first if its log is not all of it.
    fn session_to_read(&self, drydock: &Drydock, id: &str) -> Result<Session> {
        let session = drydock.catalogue.details(id)?.session;
        if session.in_store {
            self.out.message(&Notice::LogIsStale { session: session.id.clone() }.to_string());
        }
        Ok(session)
    }

    pub fn show(&self, id: &str) -> Result<()> {
        self.show_in(&self.drydock, id)
    }

    /// Streams, since a conversation can be hundreds of megabytes.
    pub fn show_in(&self, drydock: &Drydock, id: &str) -> Result<()> {
        let session = self.session_to_read(drydock, id)?;
        let mut separator = "";
        if self.out.is_json {
            self.out.write(&format!(
                r#"{{"id":{},"title":{},"inStore":{},"messages":["#,
                json!(session.id),
                json!(session.title),
                session.in_store
            ));
        }
        drydock.catalogue.transcript(id, |entry| {
            let (role, text) = entry.body.role_and_text();
            let message = if self.out.is_json {
                format!(
                    "{separator}{}",
                    json!({"role": role, "text": text, "turn": entry.turn, "time": entry.time})
                )
            } else {
                format!("── {role}\n{}\n\n", inert(text.trim_end()))
            };
            separator = ",";
            self.out.write(&message)
        })?;
        if self.out.is_json {
            self.out.line("]}");
        }
        Ok(())
    }

    pub fn events(&self, id: &str) -> Result<()> {
        self.session_to_read(&self.drydock, id)?;
        self.drydock.catalogue.events(id, |event| self.out.line(event))
    }

    pub fn outline(&self, id: &str) -> Result<()> {
        self.session_to_read(&self.drydock, id)?;
        let turns = self.drydock.catalogue.outline(id, 1, u32::MAX)?;
        let line = |OutlineTurn { turn, prompt, .. }: &OutlineTurn| format!("{turn:>4}  {prompt}");
        self.out.answer(&json!({"outline": turns}), || turns.iter().map(line));
        Ok(())
    }

    pub fn info(&self, id: &str) -> Result<()> {
        let details = self.drydock.catalogue.details(id)?;
        let (session, tokens) = (&details.session, details.tokens);
        let fields = [
            ("Title", Some(title(&session.title).to_owned())),
            ("Id", Some(session.id.clone())),
            ("State", Some(badges(session).join(", ")).filter(|badges| !badges.is_empty())),
            ("Folder", session.cwd.clone()),
            ("Parent", session.parent.clone()),
            ("Created", Some(time(session.created_at))),
            ("Updated", Some(time(session.updated_at))),
            (
                "Size",
                Some(format!(
                    "{}, {}, format v{}",
                    count(session.turns, "turn"),
                    size(session.bytes),
                    session.format
                )),
            ),
            ("Model", details.model.clone()),
            ("Goal", details.goal.clone()),
            (
                "Tokens",
                Some(format!(
                    "{} in, {} out, {} from cache",
                    tokens.input, tokens.output, tokens.cache_read
                )),
            ),
            ("Log", Some(details.log_path.clone())),
        ];
        let children = details.children.iter().map(|child| {
            (
                "Child",
                Some(format!("{} ({}) {}", child.id, words(&child.kind), title(&child.title))),
            )
        });
        let findings = details
            .findings
            .iter()
            .map(|finding| ("Fault", Some(format!("{}: {}", finding.code, finding.detail))));
        let lines = fields
            .into_iter()
            .chain(children)
            .chain(findings)
            .filter_map(|(name, value)| Some(format!("{name:8} {}", value?)));
        self.out.answer(&details, || lines);
        Ok(())
    }

    pub fn mention(&self, id: &str) -> Result<()> {
        let details = self.drydock.catalogue.details(id)?;
        self.out.answer(&json!({"id": details.session.id, "mention": details.mention}), || {
            [details.mention.clone()]
        });
        Ok(())
    }

    pub fn settings(&self, change: Option<(String, String)>) -> Result<()> {
        if let Some((key, value)) = change {
            self.drydock.set_setting(&key, value.parse().unwrap_or(json!(value)))?;
        }
        let all = self.drydock.settings_by_key()?;
        self.out.answer(&all, || all.iter().map(|(key, value)| format!("{key}  {value}")));
        Ok(())
    }

    pub fn history(&self) -> Result<()> {
        let operations = self.drydock.journal.history()?;
        self.out.answer(&json!({"operations": operations}), || {
            operations.iter().map(describe_operation)
        });
        Ok(())
    }
}

pub fn describe_operation(operation: &Operation) -> String {
    let action = words(&operation.action)
        + &operation.undoes.map(|undone| format!(" {}", words(&undone))).unwrap_or_default();
    let sessions = match &operation.sessions[..] {
        [one] => one.title.as_ref().unwrap_or(&one.id).clone(),
        [] => String::new(),
        all => count(all.len(), "session"),
    };
    let target = operation.target.as_ref().map(|target| format!(" ({target})")).unwrap_or_default();
    let conflict = operation
        .conflict
        .as_ref()
        .map(|conflict| format!(": {}", conflict.message))
        .unwrap_or_default();
    let partly = if operation.partly_undone { " [undone in part]" } else { "" };
    format!(
        "{:>4}  {}  {:9}  {action}  {sessions}{target}{partly}{conflict}",
        operation.id,
        time(operation.time),
        words(&operation.state)
    )
}

fn badges(session: &Session) -> Vec<String> {
    let flags = [
        (session.pinned, "pinned"),
        (session.archived, "archived"),
        (session.kind == SessionKind::Fork, "fork"),
        (session.kind == SessionKind::Side, "side chat"),
        (session.kind == SessionKind::Subagent, "subagent"),
        (session.format_age == FormatAge::Old, "old format"),
        (session.format_age == FormatAge::Newer, "from a newer DSH"),
        (session.in_store, "continues in SQLite store"),
        (session.held, "open in DSH"),
        (session.activity == Some(Activity::Idle), "idle"),
        (session.activity.is_some_and(|activity| activity != Activity::Idle), "running"),
        (session.pending, "change pending"),
    ];
    let flags = flags.into_iter().filter(|(is_set, _)| *is_set).map(|(_, badge)| badge.to_owned());
    flags.chain(session.trouble.map(|trouble| words(&trouble))).collect()
}
