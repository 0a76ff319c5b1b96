//! Evens out case without moving a byte, so that a place in folded text is one in the original.

pub fn fold(text: &mut [u8]) {
    text.make_ascii_lowercase();
    for at in 0..text.len() {
        if let Some(width) = cased_width(text[at])
            && let Some(bytes) = text.get_mut(at..at + width)
            && let Some(letter) = str::from_utf8(bytes).ok().and_then(|text| text.chars().next())
        {
            fold_letter(letter).encode_utf8(bytes);
        }
    }
}

/// Whether finding `term` takes more than the folding of ASCII, which is much quicker.
pub fn needs_unicode(term: &[u8]) -> bool {
    term.iter().any(|byte| cased_width(*byte).is_some())
}

/// The length of a character that starts with this byte, if any of those has a case.
fn cased_width(first: u8) -> Option<usize> {
    match first {
        0xC2..=0xD6 => Some(2),
        0xE1 | 0xE2 | 0xEA | 0xEF => Some(3),
        0xF0 => Some(4),
        _ => None,
    }
}

/// By way of upper case, which is all that σ and ς have in common.
fn fold_letter(letter: char) -> char {
    fn in_place_of(letter: char, mut other: impl ExactSizeIterator<Item = char>) -> char {
        let single = if other.len() == 1 { other.next() } else { None };
        single.filter(|other| other.len_utf8() == letter.len_utf8()).unwrap_or(letter)
    }
    let upper = in_place_of(letter, letter.to_uppercase());
    in_place_of(upper, upper.to_lowercase())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scripts_with_case_are_folded_and_others_kept() {
        let mut text = "ÉCOLE Привет ΟΔΟΣ οδος ＡＢ 修复Login 🌊".as_bytes().to_vec();
        fold(&mut text);
        assert_eq!(str::from_utf8(&text), Ok("école привет οδοσ οδοσ ａｂ 修复login 🌊"));
    }

    #[test]
    fn no_letter_with_a_case_is_passed_over() {
        for letter in ('\u{80}'..=char::MAX).filter(|letter| fold_letter(*letter) != *letter) {
            for form in [letter, fold_letter(letter)] {
                assert!(needs_unicode(form.to_string().as_bytes()), "{form}");
            }
        }
    }
}
