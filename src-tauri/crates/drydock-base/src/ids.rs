//! The whole id of a session, from the start of one.

use crate::api::{Error, Result};

/// The one of `ids` that `given` stands for. An exact match wins, then one without `session-`.
pub fn resolve_id<'a>(given: &str, ids: impl Iterator<Item = &'a str>) -> Result<Option<&'a str>> {
    let short = |id: &'a str| id.strip_prefix("session-").unwrap_or(id);
    let matches: Vec<_> = ids
        .filter(|id| !given.is_empty() && (id.starts_with(given) || short(id).starts_with(given)))
        .collect();
    let exact = matches
        .iter()
        .find(|id| **id == given)
        .or_else(|| matches.iter().find(|id| short(id) == given));
    match (exact, &matches[..]) {
        (Some(id), _) | (None, [id]) => Ok(Some(id)),
        (None, []) => Ok(None),
        (None, _) => Err(Error::AmbiguousId { id: given.to_owned(), count: matches.len() as u32 }),
    }
}
