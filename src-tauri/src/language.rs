//! Which language the shell speaks, where the UI cannot speak for it.

use drydock_core::Messages;
use drydock_core::api::Language;

pub fn messages(language: Language) -> &'static Messages {
    let is_chinese = || sys_locale::get_locale().is_some_and(|locale| locale.starts_with("zh"));
    if language == Language::System && is_chinese() {
        return Messages::of(Language::Zh);
    }
    Messages::of(language)
}
