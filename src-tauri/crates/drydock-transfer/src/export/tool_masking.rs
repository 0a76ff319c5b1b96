//! Masks the two kinds of tool text in which a secret can lie in pieces.

use drydock_base::api::Diff;
use drydock_catalogue::transcript::{has_terminal_codes, without_terminal_codes};
use redact::{MaskCounts, Redactor};

/// `output`, without its colours if they would keep a secret from being masked.
pub fn maskable_output(redactor: &Redactor, output: String) -> String {
    if !has_terminal_codes(&output) {
        return output;
    }
    let plain = without_terminal_codes(&output);
    if without_terminal_codes(&redactor.mask(&output)) == redactor.mask(&plain) {
        output
    } else {
        plain
    }
}

/// None if a secret spans lines, as a private key does: they can then no longer be told apart.
pub fn masked_diff(redactor: &Redactor, mut diff: Diff, found: &mut MaskCounts) -> Option<Diff> {
    let text = Vec::from_iter(diff.lines.iter().map(|line| line.text.as_str())).join("\n");
    if redactor.mask(&text).matches('\n').count() != text.matches('\n').count() {
        return None;
    }
    for (line, masked) in
        diff.lines.iter_mut().zip(redactor.mask_counting(&text, found).split('\n'))
    {
        masked.clone_into(&mut line.text);
    }
    diff.path = redactor.mask_counting(&diff.path, found).into_owned();
    Some(diff)
}
