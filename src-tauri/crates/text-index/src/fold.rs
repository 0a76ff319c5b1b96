//! Evens out case without moving a byte, so that a place in folded text is one in the original.

const STRIDE: usize = 64;

pub fn fold(text: &mut [u8]) {
    text.make_ascii_lowercase();
    for start in (0..text.len()).step_by(STRIDE) {
        let stride = start..text.len().min(start + STRIDE);
        if needs_unicode(&text[stride.clone()]) {
            stride.for_each(|at| fold_first_letter(&mut text[at..]));
        }
    }
}

/// Whether `text` may take more than the folding of ASCII, which is much quicker.
pub fn needs_unicode(text: &[u8]) -> bool {
    // With no early way out, this is done for many bytes at once.
    text.iter().fold(false, |found, byte| found | may_start_cased(*byte))
}

fn may_start_cased(byte: u8) -> bool {
    matches!(byte, 0xC2..=0xE2) | (byte == 0xEA) | (byte >= 0xEF)
}

fn fold_first_letter(text: &mut [u8]) {
    if may_start_cased(text[0])
        && let Some(bytes) = text.get_mut(..text[0].leading_ones() as usize)
        && let Some(letter) = str::from_utf8(bytes).ok().and_then(|text| text.chars().next())
    {
        fold_letter(letter).encode_utf8(bytes);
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
