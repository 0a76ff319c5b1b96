//! A log whose lines name their parents.
//!
//! Such a log forks for many reasons: a retry, a late result, a compaction, a second terminal. So
//! its lines are live, in the order in which they were written, unless a rewind is proved.

use std::collections::HashMap;

use crate::tree::Tree;
use crate::{Body, Conversation, Entry, Replaced};

#[derive(Default)]
pub struct Thread {
    /// Has a node for each of `lines`.
    pub tree: Tree,
    pub lines: Vec<Line>,
}

#[derive(Default)]
pub struct Line {
    pub entries: Vec<Entry>,
    pub role: LineRole,
    pub is_abandoned: bool,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum LineRole {
    /// The user typed it to start a turn.
    Prompt,
    /// A prompt that the tool marks as the first after a rewind.
    PromptAfterRewind,
    /// It only lies between two messages, so what hangs off it hangs off its parent.
    Filler,
    /// A summary of all before this line.
    SummaryBefore(usize),
    /// A summary of all after this line.
    SummaryAfter(usize),
    #[default]
    Other,
}

/// The last line of each sort among a line and all below it.
#[derive(Clone, Copy, Default)]
struct Latest {
    prompt: Option<usize>,
    answer: Option<usize>,
    summary: Option<usize>,
}

impl Line {
    /// Takes the entries that were just added to `chat`.
    pub fn take_from(chat: &mut Conversation) -> Self {
        let mut line = Self { entries: chat.entries.drain(..).collect(), ..Self::default() };
        line.entries.shrink_to_fit();
        if line.prompt().is_some() {
            line.role = LineRole::Prompt;
        } else if line.entries.is_empty() {
            line.role = LineRole::Filler;
        }
        line
    }

    fn prompt(&self) -> Option<&Body> {
        self.bodies().find(|body| matches!(body, Body::Prompt(_)))
    }

    pub fn bodies(&self) -> impl Iterator<Item = &Body> {
        self.entries.iter().map(|entry| &entry.body)
    }

    fn starts_turn(&self) -> bool {
        matches!(self.role, LineRole::Prompt | LineRole::PromptAfterRewind)
    }
}

impl Thread {
    /// A line is written after its parent, so one that names a later line has none.
    fn parent(&self, line: usize) -> Option<usize> {
        self.tree.parent(line).filter(|parent| *parent < line)
    }

    /// A rewind leaves a prompt that has the same place in the tree as an earlier one.
    pub fn abandon_rewound(&mut self) {
        let latest = self.latest();
        // For each line, the nearest at or above it that is no filler.
        let mut places = Vec::with_capacity(self.lines.len());
        let mut prompts_at = HashMap::<_, Vec<usize>>::new();
        for at in 0..self.lines.len() {
            let (line, place) = (&self.lines[at], self.parent(at).map(|parent| places[parent]));
            places.push(place.filter(|_| line.role == LineRole::Filler).unwrap_or(at));
            if !line.starts_turn() || place.is_none() && !self.tree.is_root(at) {
                continue;
            }
            let earlier = prompts_at.entry(place).or_default();
            let is_rewind = |old: &usize| place.is_some() && self.is_rewind(*old, at, &latest);
            if line.role == LineRole::PromptAfterRewind || earlier.last().is_some_and(is_rewind) {
                // A side on which the user went on typing is that of a second terminal.
                for old in earlier.drain(..).filter(|old| latest[*old].prompt < Some(at)) {
                    self.lines[old].is_abandoned = true;
                }
            }
            earlier.push(at);
        }
        self.abandon_descendants();
    }

    /// For a source that lists the lines of its live branch.
    pub fn abandon_forks_off(&mut self, is_live: &[bool]) {
        for at in (0..self.lines.len()).filter(|at| !is_live[*at]) {
            let Some(parent) = self.parent(at) else { continue };
            self.lines[at].is_abandoned = is_live[parent] || self.lines[parent].is_abandoned;
        }
    }

    fn abandon_descendants(&mut self) {
        for at in 0..self.lines.len() {
            if self.parent(at).is_some_and(|parent| self.lines[parent].is_abandoned) {
                self.lines[at].is_abandoned = true;
            }
        }
    }

    /// Whether the prompt `new` has no other reason to lie beside the prompt `old`.
    fn is_rewind(&self, old: usize, new: usize, latest: &[Latest]) -> bool {
        let (side, prompt) = (latest[old], self.lines[new].prompt());
        let is_same = |line: usize| match (self.lines[line].prompt(), prompt) {
            (Some(earlier), Some(later)) if later.texts().next().is_some() => {
                earlier.texts().map(str::trim).eq(later.texts().map(str::trim))
            }
            (earlier, later) => earlier == later,
        };
        let is_resent = side.answer.is_some() && (is_same(old) || side.prompt.is_some_and(is_same));
        let goes_on = side.answer > Some(new);
        // The first line after a compaction can name a stale parent.
        let follows_compaction = side.summary > side.answer;
        let is_stray_command = prompt.is_some_and(Body::is_command) && latest[new].answer.is_none();
        !is_resent && !goes_on && !follows_compaction && !is_stray_command
    }

    fn latest(&self) -> Vec<Latest> {
        let mut latest = vec![Latest::default(); self.lines.len()];
        for (at, line) in self.lines.iter().enumerate().rev() {
            let own = &mut latest[at];
            own.prompt = own.prompt.or(line.starts_turn().then_some(at));
            for body in line.bodies() {
                match body {
                    Body::Reply(_) | Body::Call { .. } => own.answer = own.answer.or(Some(at)),
                    Body::Summary { .. } => own.summary = own.summary.or(Some(at)),
                    _ => {}
                }
            }
            let own = *own;
            if let Some(parent) = self.parent(at).map(|parent| &mut latest[parent]) {
                parent.prompt = parent.prompt.max(own.prompt);
                parent.answer = parent.answer.max(own.answer);
                parent.summary = parent.summary.max(own.summary);
            }
        }
        latest
    }

    pub fn add_to(self, chat: &mut Conversation) {
        let Self { tree, lines } = self;
        drop(tree);
        chat.entries.reserve_exact(lines.iter().map(|line| line.entries.len()).sum());
        // For each line, how many live entries come before it.
        let (mut starts, mut abandoned) = (Vec::with_capacity(lines.len()), Vec::new());
        for mut line in lines {
            starts.push(chat.entries.len());
            if line.is_abandoned || line.entries.is_empty() {
                abandoned.append(&mut line.entries);
                continue;
            }
            chat.keep_abandoned(std::mem::take(&mut abandoned));
            let since = |line: usize| starts.get(line).map_or(0, |it| chat.entries.len() - it);
            if let Body::Summary { replaces, .. } = &mut line.entries[0].body {
                match line.role {
                    LineRole::SummaryBefore(kept) => *replaces = Replaced::AllButLast(since(kept)),
                    LineRole::SummaryAfter(kept) => *replaces = Replaced::Last(since(kept + 1)),
                    _ => {}
                }
            }
            chat.entries.append(&mut line.entries);
        }
        chat.keep_abandoned(abandoned);
    }
}
