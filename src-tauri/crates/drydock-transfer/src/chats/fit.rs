//! How much of a chat a model can be sent.

use importers::{Body, Entry, Part, Replaced};

/// About 96,000 tokens of code or English, and fewer of Chinese. That leaves a model with a window
/// of 128,000 room for DSH's own prompt and a reply.
const SENT_BYTES: usize = 300_000;
/// A prompt of up to this size is sent beside those, if only the end of its turn fits.
const PROMPT_BYTES: usize = 20_000;
const BYTES_PER_IMAGE: usize = 4000;
/// For the role and the ids around each message.
const BYTES_PER_ENTRY: usize = 40;

/// The entry from which the model is sent the chat, if that is later than the source's own last
/// compaction has it. It starts a turn if one fits, else a step, and is the end if nothing fits.
pub fn first_sent(entries: &[Entry]) -> Option<usize> {
    let (mut oldest, mut left) = (0, SENT_BYTES);
    if let Some((at, text, kept)) = last_summary(entries) {
        oldest = at.saturating_sub(kept);
        left = left.saturating_sub(text.len());
    }
    let mut weights = entries.iter().enumerate().skip(oldest).rev();
    let (too_old, _) = weights.find(|(_, entry)| {
        let rest = left.checked_sub(weight(&entry.body));
        left = rest.unwrap_or_default();
        rest.is_none()
    })?;
    let fitting = too_old + 1..entries.len();
    let starts_turn = |&at: &usize| matches!(entries[at].body, Body::Prompt(_));
    let starts_step = |&at: &usize| {
        let is_result = |at: usize| matches!(entries[at].body, Body::Result { .. });
        is_result(at - 1) && !is_result(at)
    };
    let first = fitting.clone().find(starts_turn).or_else(|| fitting.clone().find(starts_step));
    Some(first.unwrap_or(entries.len()))
}

/// What stands for all before `first`, the [`first_sent`]. A turn that is cut keeps its prompt.
pub fn stand_in(entries: &[Entry], first: usize) -> String {
    const NOTE: &str = "The earlier part of this imported conversation is left out for length.";
    let summary = last_summary(entries).map(|(_, text, _)| text).filter(|it| it.len() < SENT_BYTES);
    let mut text = format!("{}\n\n{NOTE}", summary.unwrap_or_default());
    let prompt = entries.iter().enumerate().take(first + 1).rev().find_map(|(at, entry)| {
        if let Body::Prompt(parts) = &entry.body { Some((at, parts)) } else { None }
    });
    if let Some((at, parts)) = prompt
        && at < first
        && weight(&entries[at].body) <= PROMPT_BYTES
    {
        text.push_str(" The user had last said:");
        text.extend(parts.iter().filter_map(Part::text).flat_map(|it| ["\n\n", it]));
    }
    text.trim().to_owned()
}

fn last_summary(entries: &[Entry]) -> Option<(usize, &str, usize)> {
    entries.iter().enumerate().rev().find_map(|(at, entry)| match &entry.body {
        Body::Summary { text, replaces: Replaced::AllButLast(kept) } => {
            Some((at, text.as_str(), *kept))
        }
        _ => None,
    })
}

fn weight(body: &Body) -> usize {
    match body {
        Body::Model(_) | Body::Summary { replaces: Replaced::AllButLast(_), .. } => 0,
        _ => BYTES_PER_ENTRY + body.weigh(part_weight),
    }
}

fn part_weight(part: &Part) -> usize {
    match part {
        Part::Text(text) => text.len(),
        Part::Image(_) => BYTES_PER_IMAGE,
        Part::UnsentImage(_) => 0,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `p`rompt, `a`nswer, `c`all and `r`esult; a capital is a third of what can be sent. `s` is a
    /// summary that keeps nothing.
    fn first_sent_of(script: &str) -> Option<usize> {
        let entry = |letter: char| {
            let text = "x".repeat(if letter.is_uppercase() { SENT_BYTES / 3 } else { 1 });
            let body = match letter.to_ascii_lowercase() {
                'p' => Body::Prompt(vec![Part::Text(text)]),
                'a' => Body::Reply(text),
                'c' => Body::Call { id: String::new(), name: String::new(), arguments: text },
                'r' => Body::Result {
                    id: String::new(),
                    output: vec![Part::Text(text)],
                    failed: false,
                },
                _ => Body::Summary { text, replaces: Replaced::AllButLast(0) },
            };
            Entry::new(None, body)
        };
        first_sent(&script.chars().map(entry).collect::<Vec<_>>())
    }

    #[test]
    fn a_chat_that_fits_is_sent_whole() {
        assert_eq!(first_sent_of("pApA"), None);
        assert_eq!(first_sent_of("pApApAspApA"), None);
    }

    #[test]
    fn a_long_chat_is_cut_at_a_turn_or_else_at_a_step() {
        assert_eq!(first_sent_of("pApApApA"), Some(4));
        assert_eq!(first_sent_of("pcRcRcRa"), Some(3));
        assert_eq!(first_sent_of("pcccRRR"), Some(7));
    }

    #[test]
    fn a_turn_that_is_cut_keeps_its_prompt() {
        let prompt = |text: &str| Entry::new(None, Body::Prompt(vec![text.into()]));
        let reply = || Entry::new(None, Body::Reply(String::new()));
        let entries = [prompt("Old"), reply(), prompt("The task"), reply(), reply()];
        assert!(stand_in(&entries, 4).ends_with("last said:\n\nThe task"));
        assert!(stand_in(&entries, 2).ends_with("for length."));
    }
}
