//! Which language the shell speaks, where the UI cannot speak for it.

use drydock_core::api::Language;

pub fn pick<T>(language: Language, english: T, chinese: T) -> T {
    let is_chinese = || sys_locale::get_locale().is_some_and(|locale| locale.starts_with("zh"));
    match language {
        Language::Zh => chinese,
        Language::System if is_chinese() => chinese,
        Language::System | Language::En => english,
    }
}
