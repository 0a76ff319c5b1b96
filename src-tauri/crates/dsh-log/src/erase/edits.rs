//! Replacements of ranges of bytes.

use std::ops::Range;

pub struct Edit {
    pub range: Range<usize>,
    pub replacement: String,
}

impl Edit {
    pub fn moved_by(self, offset: usize) -> Self {
        Self { range: self.range.start + offset..self.range.end + offset, ..self }
    }
}

/// Sorts them. Those that overlap become one, with the replacement of the first.
pub fn merge(mut edits: Vec<Edit>) -> Vec<Edit> {
    edits.sort_by_key(|edit| edit.range.start);
    let mut merged: Vec<Edit> = Vec::new();
    for edit in edits {
        match merged.last_mut() {
            Some(last) if edit.range.start < last.range.end => {
                last.range.end = last.range.end.max(edit.range.end);
            }
            _ => merged.push(edit),
        }
    }
    merged
}

/// What the merged `edits` do to `part`, counted from its start. An edit that runs through several
/// parts leaves its replacement in the first.
pub fn within(part: &Range<usize>, edits: &[Edit]) -> Vec<Edit> {
    let first = edits.partition_point(|edit| edit.range.end <= part.start);
    let mut inside = Vec::new();
    for Edit { range, replacement } in &edits[first..] {
        if range.start >= part.end || part.is_empty() {
            break;
        }
        inside.push(Edit {
            range: range.start.saturating_sub(part.start)..range.end.min(part.end) - part.start,
            replacement: if range.start < part.start { String::new() } else { replacement.clone() },
        });
    }
    inside
}

/// That `part` of `text` with the merged `edits` made; none if they do not touch it.
pub fn apply(text: &[u8], part: Range<usize>, edits: &[Edit]) -> Option<Vec<u8>> {
    let edits = within(&part, edits);
    if edits.is_empty() {
        return None;
    }
    let (text, mut edited, mut done) = (&text[part], Vec::new(), 0);
    for Edit { range, replacement } in edits {
        edited.extend(&text[done..range.start]);
        edited.extend(replacement.as_bytes());
        done = range.end;
    }
    edited.extend(&text[done..]);
    Some(edited)
}
