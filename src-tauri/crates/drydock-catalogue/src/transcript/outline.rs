//! The prompts of a run of turns, read from the log when they are asked for.

use drydock_base::api::{OutlineTurn, Result};
use dsh_log::{Event, Kind, text_of};

use super::one_line;
use crate::scanner::PageIndex;
use crate::{Catalogue, SessionEntry};

const PROMPT_CHARS: usize = 80;
/// Enough to know any secret that starts in those characters.
const MASKED_BYTES: usize = 2048;

impl Catalogue {
    /// Up to `count` turns, from `first` on. Turns count from 1. Secrets are masked.
    pub fn outline(&self, id: &str, first: u32, count: u32) -> Result<Vec<OutlineTurn>> {
        let (_, session, page_index) = self.find_to_read(id)?;
        let turns = (first.max(1)..=session.summary.turns).take(count as usize);
        let turn_at = |turn| OutlineTurn {
            turn,
            page: page_index.starts.page_of_turn(turn),
            prompt: String::new(),
        };
        let mut outline: Vec<_> = turns.map(turn_at).collect();
        // The rest of a long turn is leapt over.
        for on_page in outline.chunk_by_mut(|one, next| one.page == next.page) {
            self.read_prompts(&session, &page_index, on_page)?;
        }
        Ok(outline)
    }

    /// Gives each of `turns`, which all start on one page, its first prompt.
    fn read_prompts(
        &self,
        session: &SessionEntry,
        page_index: &PageIndex,
        turns: &mut [OutlineTurn],
    ) -> Result<()> {
        let start = page_index.starts.start(turns[0].page).unwrap_or_default();
        let (first, last, mut turn) = (turns[0].turn, turns.len() - 1, start.turn);
        let note = |event: Event| {
            turn += u32::from(event.kind == Kind::TurnStart);
            let Some(at) = turn.checked_sub(first) else { return true };
            let Some(OutlineTurn { prompt, .. }) = turns.get_mut(at as usize) else { return false };
            if prompt.is_empty()
                && let Some(blocks) = event.prompt(session.delegator())
            {
                let text = text_of(blocks);
                let text = text.trim_start();
                let start = &text[..text.floor_char_boundary(MASKED_BYTES)];
                *prompt = one_line(&redact::mask_secrets(start), PROMPT_CHARS);
            }
            turns[last].prompt.is_empty()
        };
        self.read_from((session, page_index), (start.row, start.mark), note).map(drop)
    }
}
