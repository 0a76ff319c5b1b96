//! The prompts of a run of turns, read from the log when they are asked for.

use std::fs::File;
use std::iter::Peekable;

use dsh_log::{Event, Kind, Reader, text_of};

use super::index::Start;
use super::{one_line, open_at};
use crate::api::{OutlineTurn, Result};
use crate::{Drydock, catalogue};

const PROMPT_CHARS: usize = 80;

impl Drydock {
    /// Up to `count` turns, from `first` on. Turns count from 1.
    pub fn outline(&self, id: &str, first: u32, count: u32) -> Result<Vec<OutlineTurn>> {
        let (_, session, depth) = self.find_to_read(id)?;
        let turns = (first.max(1)..=session.summary.turns).take(count as usize);
        let (mut outline, mut cursor) = (Vec::<OutlineTurn>::new(), None);
        for turn in turns {
            let page = depth.index.page_of_turn(turn);
            let start = depth.index.start(page).unwrap_or_default();
            let can_leap = start.mark.is_some() && outline.last().is_some_and(|it| it.page < page);
            let cursor = match &mut cursor {
                Some(cursor) if !can_leap => cursor,
                cursor => cursor.insert(Cursor::at(&session, start)?),
            };
            outline.push(OutlineTurn { turn, page, prompt: cursor.prompt_of(turn) });
        }
        Ok(outline)
    }
}

struct Cursor {
    events: Peekable<Reader<File>>,
    /// How many turns have started before the next event.
    turn: u32,
}

impl Cursor {
    fn at(session: &catalogue::Entry, Start { turn, mark, .. }: Start) -> Result<Self> {
        let turn = if mark.is_some() { turn } else { 0 };
        Ok(Self { events: open_at(session, mark)?.peekable(), turn })
    }

    /// Empty if the turn has none.
    fn prompt_of(&mut self, turn: u32) -> String {
        let starts_turn = |event: &Event| event.kind == Kind::TurnStart;
        while self.turn < turn && self.events.any(|event| starts_turn(&event)) {
            self.turn += 1;
        }
        std::iter::from_fn(|| self.events.next_if(|event| !starts_turn(event)))
            .filter(Event::is_human)
            .map(|event| one_line(&text_of(event.blocks()), PROMPT_CHARS))
            .find(|prompt| !prompt.is_empty())
            .unwrap_or_default()
    }
}
