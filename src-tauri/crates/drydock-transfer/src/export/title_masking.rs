//! DSH makes a title by cutting the first prompt short, and half a key has no shape to go by.

use drydock_base::api::EntryBody;
use drydock_catalogue::SessionEntry;
use drydock_catalogue::transcript::each_entry;
use redact::Redactor;

use super::document::one_line;

/// The start of the masked prompt, if `title` is a cut prompt with some of a secret in it.
pub fn masked_cut_title(
    redactor: &Redactor,
    title: &str,
    session: &SessionEntry,
) -> Option<String> {
    let (start, mut prompt) = (title.trim_end_matches(['…', '.']), String::new());
    // A transcript that cannot be read is reported when its turn comes.
    let _ = each_entry(session, |entry| {
        if let EntryBody::User { text, .. } = entry.body {
            prompt = one_line(&text);
        }
        prompt.is_empty()
    });
    let masked = redactor.mask(&prompt);
    let holds_secret = prompt.starts_with(start) && !masked.starts_with(start) && prompt != title;
    holds_secret.then(|| masked.chars().take(start.chars().count()).collect())
}
