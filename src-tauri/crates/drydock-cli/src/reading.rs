//! The commands that only look.

use drydock_core::Drydock;
use drydock_core::api::*;
use serde_json::json;

use crate::CommandContext;
use crate::arguments::ListOptions;
use crate::health::describe_fault;
use crate::language::{
    badge, comma_list, count, messages, reason, reason_and_hint, say, title, variant,
};
use crate::output::{inert, on_screen, padded, size, time};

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
        self.out.answer(&ListAnswer { overview: &overview, sessions: &sessions }, || {
            let width = sessions.iter().map(|it| it.id.len()).max().unwrap_or_default().min(48);
            sessions.iter().map(move |session| row(session, width))
        });
        Ok(())
    }

    /// Says so first if its log is not all of it.
    fn session_to_read(&self, drydock: &Drydock, id: &str) -> Result<Details> {
        let details = drydock.catalogue.details(id)?;
        let session = &details.session;
        if session.in_store {
            self.out.message(&say!("note.log-is-stale", session = session.id));
        }
        Ok(details)
    }

    pub fn show(&self, id: &str) -> Result<()> {
        self.show_in(&self.drydock, id)
    }

    /// Streams, since a conversation can be hundreds of megabytes.
    pub fn show_in(&self, drydock: &Drydock, id: &str) -> Result<()> {
        let Details { session, hidden_images, .. } = self.session_to_read(drydock, id)?;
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
            let is_hidden = |image: &str| hidden_images.iter().any(|it| it == image);
            let images = entry.body.images().into_iter();
            let message = if self.out.is_json {
                let (id, hidden, turn, time) = (&entry.key, entry.hidden, entry.turn, entry.time);
                let mut message = json!({"id": id, "role": role, "text": text, "turn": turn, "time": time, "hidden": hidden});
                if images.len() > 0 {
                    message["images"] = images.map(|id| json!({"id": id, "hidden": is_hidden(id)})).collect();
                }
                format!("{separator}{message}")
            } else {
                let heading = |what: &str, id: &str, hidden| format!("── {what} {id}{}\n", badge(hidden, "transcript.hidden"));
                let images = images.map(|id| heading(&say!("transcript.image"), id, is_hidden(id)));
                let own = heading(&variant("cli.role", &role), &entry.key, entry.hidden);
                format!("{own}{}\n{}\n", inert(&on_screen(text.trim_end())), images.collect::<String>())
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
        let state = comma_list(badges(session));
        let (turns, bytes) = (count("count.turns", session.turns), size(session.bytes));
        let amount = say!("cli.info.amount", turns = turns, size = bytes, format = session.format);
        let tokens = say!(
            "cli.info.tokens",
            input = tokens.input,
            output = tokens.output,
            cache = tokens.cache_read
        );
        let fields = [
            ("rename.label", Some(title(&session.title))),
            ("details.id", Some(session.id.clone())),
            ("cli.info.state", Some(state).filter(|state| !state.is_empty())),
            ("details.folder", session.cwd.clone()),
            ("cli.info.parent", session.parent.clone()),
            ("details.created", Some(time(session.created_at))),
            ("details.updated", Some(time(session.updated_at))),
            ("cli.info.size", Some(amount)),
            ("details.model", details.model.clone()),
            ("details.goal", details.goal.clone()),
            ("details.tokens", Some(tokens)),
            ("cli.info.log", Some(details.log_path.clone())),
        ];
        let children = details.children.iter().map(|child| {
            let kind = variant("cli.sessionKind", &child.kind);
            ("cli.info.child", Some(format!("{} ({kind}) {}", child.id, title(&child.title))))
        });
        let findings =
            details.findings.iter().map(|it| ("cli.info.fault", Some(describe_fault(it))));
        let lines = fields
            .into_iter()
            .chain(children)
            .chain(findings)
            .filter_map(|(key, value)| Some(format!("{} {}", padded(&say!(key), 8), value?)));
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
    let action = match &operation.undoes {
        Some(undone) => say!("cli.history.undo", action = variant("cli.action", undone)),
        None => variant("cli.action", &operation.action),
    };
    let sessions = match &operation.sessions[..] {
        [one] => on_screen(one.title.as_ref().unwrap_or(&one.id)).into_owned(),
        [] => String::new(),
        all => count("count.sessions", all.len()),
    };
    let target = operation.target.as_ref().map(|target| format!(" ({target})")).unwrap_or_default();
    let conflict = operation
        .conflict
        .as_ref()
        .map(|conflict| format!(": {}", reason(conflict)))
        .unwrap_or_default();
    let partly = badge(operation.partly_undone, "history.partlyUndone");
    let erased = badge(operation.no_undo == Some(NoUndo::Erased), "history.noUndo.erased");
    format!(
        "{:>4}  {}  {}  {action}  {sessions}{target}{partly}{erased}{conflict}",
        operation.id,
        time(operation.time),
        padded(&variant("cli.operationState", &operation.state), 9)
    )
}

fn badges(session: &Session) -> Vec<String> {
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
    flags.chain(session.trouble.map(|trouble| variant("cli.severity", &trouble))).collect()
}
