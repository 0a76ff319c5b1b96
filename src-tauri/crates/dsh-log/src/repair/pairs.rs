//! Hides what replacements have left of a tool call and its result. Half of a pair fails every turn.
//!
//! It waits for the end of the log, since a plugin may replace the two halves one after the other.

use std::collections::{BTreeSet, HashMap};
use std::io::Write;

use super::{Mended, Mender};
use crate::rules::{Node, Role};

impl<W: Write> Mender<'_, W> {
    pub(super) fn hide_unpaired(&mut self) -> Mended {
        loop {
            let unpaired = unpaired(&self.builder.state.surface.nodes, &self.calls.waiting_ids());
            if unpaired.is_empty() {
                return Ok(());
            }
            if self.calls.are_waiting() {
                // DSH would give them results on resuming, even if their reply is hidden by then.
                self.close_calls()?;
                continue;
            }
            for at in unpaired {
                self.hide(at..=at)?;
            }
        }
    }
}

/// The places of the results that have no call, of the replies that lack a result for a call that is
/// not `open`, and of the other results of those replies.
fn unpaired(nodes: &[Node], open: &[u64]) -> BTreeSet<usize> {
    let (mut unpaired, mut answers) = (BTreeSet::new(), Vec::new());
    let (mut waiting, mut is_answered) = (HashMap::new(), false);
    for (at, node) in nodes.iter().enumerate() {
        match &node.role {
            Role::Reply { calls } => {
                if std::mem::take(&mut is_answered) {
                    unpaired.extend(waiting.drain().map(|(_, reply)| reply));
                }
                unpaired.extend(calls.iter().filter_map(|call| waiting.insert(*call, at)));
            }
            Role::Result { call, .. } => {
                is_answered = true;
                match waiting.remove(call) {
                    Some(reply) => answers.push((reply, at)),
                    None => _ = unpaired.insert(at),
                }
            }
            Role::User => is_answered = true,
            Role::System | Role::Aside => {}
        }
    }
    waiting.retain(|call, _| !open.contains(call));
    unpaired.extend(waiting.into_values());
    answers.retain(|(reply, _)| unpaired.contains(reply));
    unpaired.extend(answers.into_iter().map(|(_, result)| result));
    unpaired
}
