//! Accepts that sessions are gone, so that they count as deleted.

use dsh_home::registry::Intent;

use crate::api::{Error, Request, Result};
use crate::change::Draft;
use crate::snapshot::resolve_id;

/// With no `ids`, all that are gone.
pub fn plan(draft: &mut Draft, ids: &[String]) -> Result<()> {
    let gone = draft.drydock.gone_sessions(draft.snapshot);
    let mut chosen = if ids.is_empty() { gone.clone() } else { Default::default() };
    for given in ids {
        draft.attempt(given, None, |draft| {
            match resolve_id(given, gone.iter().map(String::as_str))? {
                Some(id) if draft.may_stand_for(given, id)? => _ = chosen.insert(id.to_owned()),
                _ if draft.session(given).is_ok() => {
                    return Err(Error::SessionExists { id: given.clone() });
                }
                _ => return Err(Error::NoSession { id: given.clone() }),
            }
            Ok(())
        })?;
    }
    for id in &chosen {
        draft.concern(id, None);
        draft.intend(Intent::forget(id));
    }
    draft.plan.request = Request::ForgetSessions { ids: chosen.into_iter().collect() };
    Ok(())
}
