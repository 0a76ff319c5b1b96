//! The language that the command speaks, and its messages from `locales/`.

use std::sync::OnceLock;

use drydock_core::Messages;
use drydock_core::api::{Failure, Language};
use serde::Serialize;

use crate::output::on_screen;

/// English until it is set.
static LANGUAGE: OnceLock<Language> = OnceLock::new();

/// The message `key`, such as `say!("cli.discover.found", what = chats)`. Give a path as text.
macro_rules! say {
    ($key:expr $(, $name:ident = $value:expr)* $(,)?) => {
        $crate::language::messages()
            .format($key, &serde_json::json!({$((stringify!($name)): $value),*}))
    };
}
pub(crate) use say;

/// The variables come before the system's answer, so that `LC_ALL=C` gives English everywhere.
pub fn follow_locale() {
    let variable = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
    let locale = ["LC_ALL", "LC_MESSAGES", "LANG"].into_iter().find_map(variable);
    if locale.or_else(sys_locale::get_locale).is_some_and(|locale| locale.starts_with("zh")) {
        LANGUAGE.get_or_init(|| Language::Zh);
    }
}

pub fn messages() -> &'static Messages {
    Messages::of(LANGUAGE.get().copied().unwrap_or(Language::En))
}

/// Such as `1 turn` or `2 turns`.
pub fn count(key: &str, number: impl Serialize) -> String {
    say!(key, count = number)
}

/// The message in `group` that has the name of an enum's `value`.
pub fn variant(group: &str, value: &impl Serialize) -> String {
    messages().variant(group, value)
}

pub fn title(title: &Option<String>) -> String {
    title.as_deref().map_or_else(|| say!("common.untitled"), |title| on_screen(title).into_owned())
}

/// Such as ` [pinned]`, to end a row with. Empty unless it `applies`.
pub fn badge(applies: bool, key: &str) -> String {
    if applies { format!(" [{}]", say!(key)) } else { String::new() }
}

pub fn comma_list(items: impl IntoIterator<Item = String>) -> String {
    Vec::from_iter(items).join(&say!("cli.comma"))
}

/// Chinese has no space after a full stop.
pub fn join_sentences(first: &str, second: &str) -> String {
    let space = if first.ends_with('。') { "" } else { " " };
    format!("{first}{space}{second}")
}

/// What went wrong. The failure's own `message` is in English.
pub fn reason(failure: &Failure) -> String {
    messages().error(&failure.error)
}

pub fn reason_and_hint(failure: &Failure) -> String {
    join_sentences(&reason(failure), &messages().hint(&failure.error))
}
