//! Titles, as DSH cleans and records them.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::json;

use crate::{Event, Kind};

pub const MAX_BYTES: usize = 80;

/// Terminal escape sequences, control characters that are not white space, and invisible marks.
static INVISIBLE: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?sx)
        (?:\x1B\]|\u{9D}) .*? (?:\x07|\x1B\\|$)
      | (?:\x1B\[|\u{9B}) [0-?]* [\x20-/]* [@-~]
      | \x1B [@-_]
      | [\x00-\x08\x0B\x0C\x0E-\x1F\x7F-\u{9F}]
      | [\u{200B}\u{200E}\u{200F}\u{202A}-\u{202E}\u{2060}-\u{2064}\u{2066}-\u{206F}\u{FEFF}]";
    Regex::new(pattern).expect("the pattern is valid")
});

/// The title that DSH would store for `text`; none if nothing visible is left.
pub fn normalise(text: &str) -> Option<String> {
    let line = clean(text);
    let title = line[..line.floor_char_boundary(MAX_BYTES)].trim_end();
    (!title.is_empty()).then(|| title.to_owned())
}

/// `title`, cut so that `remark` fits after it, in brackets. The remark gets at most a third.
pub fn with_remark(title: Option<&str>, remark: &str) -> String {
    let remark = clean(remark);
    let end = format!(" ({})", &remark[..remark.floor_char_boundary(MAX_BYTES / 3)]);
    let start = clean(title.unwrap_or_default());
    let start = &start[..start.floor_char_boundary(MAX_BYTES - end.len())];
    format!("{}{end}", start.trim_end()).trim_start().to_owned()
}

/// Whether [`normalise`] keeps all that is visible of `text`.
pub fn fits(text: &str) -> bool {
    clean(text).len() <= MAX_BYTES
}

fn clean(text: &str) -> String {
    INVISIBLE.replace_all(text, "").split_whitespace().collect::<Vec<_>>().join(" ")
}

/// The event of a user naming the session, which also stops DSH from renaming it.
pub fn given_by_user(title: &str, time: i64) -> Event {
    let data = json!({"title": title, "messageSeqs": [], "source": {"kind": "user"}});
    Event::new(Kind::Title, time, data)
}

#[cfg(test)]
mod tests {
    use super::{normalise, with_remark};

    #[test]
    fn escapes_and_extra_space_are_removed() {
        let title = normalise(" \x1b[31mRed\x1b[0m\n\tsail\u{202e} \x1b]0;x\x07ahoy ");
        assert_eq!(title.as_deref(), Some("Red sail ahoy"));
        assert_eq!(normalise(" \u{200b}\x07 "), None);
    }

    #[test]
    fn long_titles_are_cut_between_characters() {
        assert_eq!(normalise(&"潮".repeat(40)), Some("潮".repeat(26)));
        assert_eq!(with_remark(Some(&"潮".repeat(40)), "laptop"), "潮".repeat(23) + " (laptop)");
        assert_eq!(with_remark(None, &"潮".repeat(40)), format!("({})", "潮".repeat(8)));
    }
}
