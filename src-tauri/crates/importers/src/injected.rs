//! Tells what the user typed from what a tool put in the user's slot.

use crate::content::element;
use crate::{Body, Conversation, Part};

/// How much of a title is compared with injected text.
const TITLE_CHARS: usize = 24;

impl Conversation {
    /// The user's slot. A text that starts with one of `wrappers` is the tool's, up to the end of
    /// that element if it is one. No other markup is touched: people paste it.
    ///
    /// Digests depend on `wrappers`. Give one that is learnt later to [`Self::separate_injected`].
    pub(crate) fn user(&mut self, parts: Vec<Part>, wrappers: &[&str]) {
        let (mut injected, mut typed) = (Vec::new(), Vec::new());
        for part in parts {
            let Some(mut rest) = part.text().filter(|text| is_wrapped(text, wrappers)) else {
                typed.push(part);
                continue;
            };
            while is_wrapped(rest, wrappers) {
                let wrapped;
                (wrapped, rest) = split_element(rest.trim_start());
                injected.push(wrapped.into());
            }
            typed.push(rest.trim_start().into());
        }
        self.context(injected);
        self.prompt(typed);
    }

    /// The user's slot, for a tool that puts what was typed inside the element `tag`.
    pub(crate) fn user_within(&mut self, parts: Vec<Part>, tag: &str, wrappers: &[&str]) {
        if parts.iter().filter_map(Part::text).all(|text| element(text, tag).is_none()) {
            return self.user(parts, wrappers);
        }
        let (mut injected, mut typed) = (Vec::new(), Vec::new());
        for part in parts {
            match part.text().map(|text| element(text, tag)) {
                Some(Some([before, inside, after])) => {
                    injected.extend([before, after].map(Part::from));
                    typed.push(inside.trim().into());
                }
                Some(None) => injected.push(part),
                None => typed.push(part),
            }
        }
        self.context(injected);
        self.prompt(typed);
    }

    /// If the last entry is a prompt that was added at `start` or later, makes context of the
    /// start of each of its texts. `typed_in` returns the end of a text that the user did type.
    pub(crate) fn separate_injected(&mut self, start: usize, typed_in: impl Fn(&str) -> &str) {
        let Some(last) = self.entries.get(start..).and_then(<[_]>::last) else { return };
        let is_all_typed = last.body.texts().all(|text| typed_in(text).len() == text.len());
        if is_all_typed || !matches!(last.body, Body::Prompt(_)) {
            return;
        }
        self.correct(self.entries.len() - 1, |chat, prompt| {
            let (mut injected, mut typed) = (Vec::new(), Vec::new());
            for part in prompt.iter().flat_map(Body::parts) {
                match part.text().map(|text| text.split_at(text.len() - typed_in(text).len())) {
                    Some((before, rest)) if !before.is_empty() => {
                        injected.push(before.trim().into());
                        typed.push(rest.trim().into());
                    }
                    _ => typed.push(part.clone()),
                }
            }
            chat.context(injected);
            chat.prompt(typed);
        });
    }

    /// Tools make a title of the first text in the user's slot, whoever put it there.
    pub(crate) fn is_injected(&self, title: &str) -> bool {
        let start_of = |text: &str| -> String {
            text.chars().filter(|letter| !letter.is_whitespace()).take(TITLE_CHARS).collect()
        };
        let title = start_of(title.trim_end_matches(['.', '…']));
        let contexts = self.entries.iter().filter(|it| matches!(it.body, Body::Context(_)));
        let mut starts = contexts.flat_map(|entry| entry.body.texts()).map(start_of);
        // A short title in plain words may start a context by chance.
        let is_telling = title.starts_with(['<', '[', '#']) || title.chars().count() == TITLE_CHARS;
        is_telling && starts.any(|start| start.starts_with(&title))
    }
}

pub fn is_wrapped(text: &str, wrappers: &[&str]) -> bool {
    wrappers.iter().any(|wrapper| text.trim_start().starts_with(wrapper))
}

/// What follows those of `wrappers` that `text` starts with.
pub fn after_wrappers<'a>(mut text: &'a str, wrappers: &[&[&str]]) -> &'a str {
    while wrappers.iter().any(|wrappers| is_wrapped(text, wrappers)) {
        text = split_element(text.trim_start()).1;
    }
    text
}

/// Whether `text` is one element and nothing else.
pub fn is_one_element(text: &str) -> bool {
    end_of_element(text.trim()) == Some(text.trim().len())
}

/// After the element that `text` starts with; at the end if it starts with none that closes.
fn split_element(text: &str) -> (&str, &str) {
    text.split_at(end_of_element(text).unwrap_or(text.len()))
}

fn end_of_element(text: &str) -> Option<usize> {
    let close = format!("</{}>", text.strip_prefix('<')?.split(['>', ' ']).next()?);
    Some(text.find(&close)? + close.len())
}
