//! The list of sessions, in few of a model's tokens.

use drydock_base::api::{ListQuery, ListRange, Result, Session, SessionKind, When};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{MAX_ITEMS, ToolCall};

/// Lists the sessions of this DSH home, last updated first, and its workspaces.
#[derive(Deserialize, JsonSchema)]
pub struct ListTool {
    /// Only sessions with these words in their title, id, folder or workspace.
    #[serde(default)]
    filter: String,
    tag: Option<String>,
    /// Only those updated since a day such as 2026-03-01, or within a period such as 30d.
    since: Option<When>,
    /// Only those that changed the file with this path, or with a path that ends so.
    changed: Option<String>,
    #[serde(default)]
    subagents: bool,
    #[serde(default)]
    offset: usize,
    /// 50 by default.
    #[schemars(range(max = MAX_ITEMS))]
    limit: Option<usize>,
}

pub fn list(call: &ToolCall, arguments: ListTool) -> Result<Value> {
    let ListTool { filter, tag, since, changed, subagents, offset, limit } = arguments;
    let since = since.map(|when| when.start(&call.drydock.env));
    let overview = call.drydock.overview(call.job)?;
    let query = ListQuery { filter, tag, since, changed, subagents, ..ListQuery::default() };
    let [offset, limit] = [offset, limit.unwrap_or(50)].map(|it| it.try_into().unwrap_or(u32::MAX));
    let page = call.drydock.catalogue.list(&query, ListRange { offset, limit }, call.job)?;
    let sessions: Vec<_> = page.sessions.into_iter().map(|it| brief_row(call, it)).collect();
    let mut answer = json!({"total": page.total, "sessions": sessions, "workspaces": overview.workspaces, "putAway": call.drydock.put_away_workspaces()?});
    if let Some(store) = &overview.sqlite_store {
        answer["sqliteStore"] = json!(store);
        answer["warning"] = store.to_string().into();
    }
    if let Some(reason) = overview.home.read_only {
        answer["readOnly"] = json!(reason);
    }
    Ok(answer)
}

/// It has no field that is empty or false.
fn brief_row(call: &ToolCall, session: Session) -> Value {
    let mut row = json!({
        "id": session.id,
        "title": session.masked_title.or(session.title),
        "cwd": session.cwd,
        "updated": call.day_of(session.updated_at),
        "turns": session.turns,
        "kind": (session.kind != SessionKind::Main).then_some(session.kind),
        "parent": session.parent,
        "tags": (!session.tags.is_empty()).then_some(session.tags),
        "archived": session.archived,
        "pinned": session.pinned,
        "activity": session.activity,
        "held": session.held,
        "trouble": session.trouble,
        "inStore": session.in_store,
    });
    if let Value::Object(fields) = &mut row {
        fields.retain(|_, field| !matches!(field, Value::Null | Value::Bool(false)));
    }
    row
}
