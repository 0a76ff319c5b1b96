//! How much memory JSON would take once it is parsed, found without parsing it.

use std::io;

/// No row may have more. The longest reply that a model gives has under a million.
pub const MAX_VALUES: usize = 4_000_000;
/// A value takes some 72 bytes once parsed, and a list or an object several times that.
const CONTAINER_WEIGHT: usize = 5;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Shape {
    /// A key counts as a value, and a list or an object as five.
    pub values: usize,
    pub depth: usize,
}

impl Shape {
    pub fn of(json: &[u8]) -> Self {
        let (mut shape, mut depth, mut at) = (Self::default(), 0_usize, 0);
        while at < json.len() {
            match json[at] {
                b'"' => at = end_of_string(json, at + 1),
                b'[' | b'{' => {
                    depth += 1;
                    shape.depth = shape.depth.max(depth);
                    shape.values += CONTAINER_WEIGHT;
                }
                b']' | b'}' => depth = depth.saturating_sub(1),
                b',' | b':' => shape.values += 1,
                _ => {}
            }
            at += 1;
        }
        shape
    }
}

/// The place of the quote that ends the string whose text starts at `at`.
fn end_of_string(json: &[u8], mut at: usize) -> usize {
    while let Some(found) = json.get(at..).and_then(|rest| memchr::memchr2(b'"', b'\\', rest)) {
        if json[at + found] == b'"' {
            return at + found;
        }
        at += found + 2;
    }
    json.len()
}

/// Short text is not even looked at.
pub(crate) fn has_too_many_values(json: &str) -> bool {
    json.len() > MAX_VALUES / CONTAINER_WEIGHT && Shape::of(json.as_bytes()).values > MAX_VALUES
}

/// An error of the kind that stands for any limit, unless the limit `holds`.
pub fn ensure(holds: bool, otherwise: impl FnOnce() -> String) -> io::Result<()> {
    if holds { Ok(()) } else { Err(io::Error::new(io::ErrorKind::FileTooLarge, otherwise())) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_is_outside_strings_counts() {
        assert_eq!(Shape::of(br#"{"a":[1,2],"b":[]}"#), Shape { values: 19, depth: 2 });
        assert_eq!(Shape::of(br#"["\"[[,:\\",0]"#), Shape { values: 6, depth: 1 });
        assert_eq!(Shape::of(br#"["[\"#), Shape { values: 5, depth: 1 });
    }
}
