//! The prompts of a run of turns, read from the log when they are asked for.

use drydock_base::api::{OutlineTurn, Result};
use dsh_home::At;
use dsh_log::{Kind, text_of};

use super::page_starts::PageStart;
use super::{one_line, open_at};
use crate::{Catalogue, SessionEntry};

const PROMPT_CHARS: usize = 80;

impl Catalogue {
    /// Up to `count` turns, from `first` on. Turns count from 1.
    pub fn outline(&self, id: &str, first: u32, count: u32) -> Result<Vec<OutlineTurn>> {
        let (_, session, page_index) = self.find_to_read(id)?;
        let turns = (first.max(1)..=session.summary.turns).take(count as usize);
        let turn_at = |turn| OutlineTurn {
            turn,
            page: page_index.starts.page_of_turn(turn),
            prompt: String::new(),
        };
        let mut outline: Vec<_> = turns.map(turn_at).collect();
        let start = |turn: &OutlineTurn| page_index.starts.start(turn.page).unwrap_or_default();
        // The rest of a long turn is leapt over, wherever the log can be entered.
        for run in
            outline.chunk_by_mut(|one, next| one.page == next.page || start(next).mark.is_none())
        {
            read_prompts(&session, start(&run[0]), run)?;
        }
        Ok(outline)
    }
}

/// Gives each of a run of `turns` its first prompt. It reads from `start`, which is before them.
fn read_prompts(session: &SessionEntry, start: PageStart, turns: &mut [OutlineTurn]) -> Result<()> {
    let mut reader = open_at(session, start.mark)?;
    let (first, last) = (turns[0].turn, turns.len() - 1);
    let mut turn = if start.mark.is_some() { start.turn } else { 0 };
    for event in reader.by_ref() {
        turn += u32::from(event.kind == Kind::TurnStart);
        let Some(at) = turn.checked_sub(first) else { continue };
        let Some(OutlineTurn { prompt, .. }) = turns.get_mut(at as usize) else { break };
        if prompt.is_empty()
            && let Some(blocks) = event.prompt(session.delegator())
        {
            *prompt = one_line(&text_of(blocks), PROMPT_CHARS);
        }
        if !turns[last].prompt.is_empty() {
            break;
        }
    }
    Ok(reader.finish().map(drop).at(&session.file)?)
}
