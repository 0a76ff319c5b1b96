//! Accepts that sessions are gone, so that they count as deleted.

use std::collections::HashMap;

use drydock_backup::Backups;
use drydock_base::api::{Affected, Error, Request, Result};
use drydock_base::resolve_id;
use drydock_journal::PlanBuilder;
use dsh_home::registry::Intent;
use dsh_log::Header;

/// With no `ids`, all that are gone.
pub fn plan(draft: &mut PlanBuilder, backups: &Backups, ids: &[String]) -> Result<()> {
    let gone = backups.gone_sessions(draft.view);
    let mut chosen = if ids.is_empty() { gone.clone() } else { Default::default() };
    for given in ids {
        draft.attempt(given, None, |draft| {
            match resolve_id(given, gone.iter().map(String::as_str))? {
                Some(id) if draft.may_stand_for(given, id)? => _ = chosen.insert(id.to_owned()),
                _ if let Ok(entry) = draft.session(given) => {
                    return Err(Error::SessionExists { id: entry.id() });
                }
                _ => return Err(Error::NoSession { id: given.clone() }),
            }
            Ok(())
        })?;
    }
    let backups = backups.known(draft.job);
    let rows = backups.own.iter().chain(&backups.others).flat_map(|it| &it.manifest.sessions);
    // The newest backup is the last to be put in.
    let rows: HashMap<_, _> = rows.rev().map(|row| (&row.facts.id, row)).collect();
    for id in &chosen {
        let mut affected = Affected::of_header(&Header::new(id, 0, None));
        affected.created_at = None;
        if let Some(row) = rows.get(id) {
            affected.title.clone_from(&row.facts.title);
            affected.cwd.clone_from(&row.facts.cwd);
            affected.turns = row.facts.turns;
            affected.bytes = row.files.iter().map(|file| file.bytes).sum();
        }
        draft.add_subject(id, affected.title.as_deref());
        draft.list_session(affected);
        draft.add_intents(Intent::forget(id));
    }
    draft.set_request(Request::ForgetSessions { ids: chosen.into_iter().collect() });
    Ok(())
}
