//! The least that must be hidden for a provider to take a conversation again.

use std::cmp::Reverse;

use super::hiding::EXCERPT_BYTES;
use super::refusal::NamedTokens;
use super::{Hiding, MessageGroup, MessageRole, ModelContext, Refusal, RefusalKind};

/// Of the limit. The rest is for the next prompt, and for the error of the estimate.
const FILL: f64 = 0.85;
/// About the most that an excerpt of one message takes.
const EXCERPT_TOKENS: u64 = EXCERPT_BYTES as u64;

impl ModelContext {
    /// What is hidden already, and what else it takes. None if hiding cannot help.
    pub fn remedy(&self, refusal: &Refusal) -> Option<Hiding> {
        let mut groups = self.sent_groups();
        groups.retain(|group| group.open_calls == 0);
        let mut hiding = self.hiding();
        match refusal.kind {
            RefusalKind::TooLong => make_fit(groups, self.budget(refusal)?, &mut hiding),
            RefusalKind::Filtered => {
                suspects(&groups, refusal).into_iter().for_each(|row| hiding.hide(row))
            }
            RefusalKind::EmptyReply => {
                groups.iter().filter(|it| it.says_nothing).for_each(|it| hiding.hide(it.row))
            }
            _ => {}
        }
        (hiding != self.hiding()).then_some(hiding)
    }

    /// How many tokens the groups may take, by the estimate. None if there is no room for any.
    fn budget(&self, refusal: &Refusal) -> Option<u64> {
        let NamedTokens { limit, requested, for_reply } = refusal.named_tokens();
        let room = limit.or(self.window).unwrap_or(self.tokens()).checked_sub(for_reply)?;
        // The provider counted more than there is room for, whatever the estimate says.
        let counted =
            requested.map_or(self.tokens(), |all| all.saturating_sub(for_reply)).max(room);
        let budget = self.estimate() as f64 * FILL * room as f64 / counted as f64;
        (budget as u64).checked_sub(self.fixed_tokens()).filter(|budget| *budget > 0)
    }
}

fn make_fit(mut groups: Vec<MessageGroup>, budget: u64, hiding: &mut Hiding) {
    let total = |groups: &[MessageGroup]| groups.iter().map(|group| group.tokens).sum::<u64>();
    let mut excess = total(&groups).saturating_sub(budget);

    let mut by_size: Vec<_> =
        groups.iter_mut().filter(|it| it.is_long() && !hiding.has(it.row)).collect();
    by_size.sort_by_key(|group| Reverse(group.tokens));
    for group in by_size {
        let saved = group.tokens.saturating_sub(EXCERPT_TOKENS * (1 + group.tools.len() as u64));
        let is_huge = saved > budget / 2 || saved >= excess && saved > budget / 4;
        if excess == 0 || !is_huge {
            break;
        }
        hiding.shorten(group.row);
        group.tokens -= saved;
        excess = excess.saturating_sub(saved);
    }

    // A summary stands for many turns, so it goes last.
    groups.sort_by_key(|group| group.role == MessageRole::Summary);
    for turn in groups.chunk_by_mut(|one, other| one.turn == other.turn) {
        // A long turn loses its oldest steps, and keeps its prompt for as long as it can.
        let goes_whole = excess > 0 && total(turn) <= excess + budget / 10;
        turn.sort_by_key(|group| group.role == MessageRole::Prompt);
        for group in turn {
            if excess > 0 || goes_whole {
                hiding.hide(group.row);
                excess = excess.saturating_sub(group.tokens);
            }
        }
    }
}

/// The rows of what a filter may have refused. It let through the request for the last reply.
fn suspects(groups: &[MessageGroup], refusal: &Refusal) -> Vec<u64> {
    let last_reply = groups.iter().rposition(|group| group.role == MessageRole::Reply);
    if !refusal.has_been_tried {
        let start =
            last_reply.map_or(0, |at| if groups[at].tools.is_empty() { at + 1 } else { at });
        let (first, later): (Vec<_>, Vec<_>) =
            groups[start..].iter().partition(|group| group.turn <= refusal.first_turn);
        // People send a refused prompt again.
        let repeats =
            later.into_iter().filter(|it| first.iter().any(|own| own.content == it.content));
        let rows: Vec<_> = first.iter().copied().chain(repeats).map(|group| group.row).collect();
        if !rows.is_empty() {
            return rows;
        }
    }
    let turn = last_reply.map_or(0, |at| groups[at].turn);
    groups.iter().filter(|group| group.turn >= turn).map(|group| group.row).collect()
}
