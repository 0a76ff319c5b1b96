//! Work on single messages and turns of a session.

pub mod cut;
pub mod hide;

use std::sync::Arc;

use drydock_base::api::{Error, Result};
use drydock_catalogue::SessionEntry;
use drydock_journal::PlanBuilder;
use dsh_log::Header;

use crate::rewrite;

/// The session `id`, which is to be changed, and its header.
fn session_to_change(draft: &mut PlanBuilder, id: &str) -> Result<(Arc<SessionEntry>, Header)> {
    let entry = draft.session(id)?;
    draft.check_not_held(&entry)?;
    draft.check_numbers_stay(&entry)?;
    let header = rewrite::sound_header(draft, &entry)?;
    Ok((entry, header))
}

fn check_turn(entry: &SessionEntry, turn: u32) -> Result<()> {
    let turns = entry.summary.turns;
    if (1..=turns).contains(&turn) {
        Ok(())
    } else {
        Err(Error::NoTurn { id: entry.id(), turn, turns })
    }
}
