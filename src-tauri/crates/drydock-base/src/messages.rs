//! The messages in `locales/`, which the window reads too.

use std::sync::LazyLock;

use fluent_bundle::concurrent::FluentBundle;
use fluent_bundle::{FluentArgs, FluentResource, FluentValue};
use serde::Serialize;
use serde_json::{Value, json};

use crate::api::{Error, Language, Notice, Omitted, SqliteStore};

const EN: &str = include_str!("../../../../locales/en.ftl");
const ZH: &str = include_str!("../../../../locales/zh-CN.ftl");

// A file is parsed only once a message of its language is needed.
static ENGLISH: LazyLock<Messages> = LazyLock::new(|| Messages::parse("en", EN));
static CHINESE: LazyLock<Messages> = LazyLock::new(|| Messages::parse("zh-CN", ZH));

/// Every message of one language. The key `menu.file` names the message `menu_file`.
pub struct Messages {
    /// Such as `zh-CN`.
    pub language_tag: &'static str,
    bundle: FluentBundle<FluentResource>,
}

impl Messages {
    /// Only a program asks the system for its language, so here `System` is English.
    pub fn of(language: Language) -> &'static Self {
        match language {
            Language::System | Language::En => &ENGLISH,
            Language::Zh => &CHINESE,
        }
    }

    fn parse(language_tag: &'static str, source: &str) -> Self {
        let language = language_tag.parse().expect("the language tag is valid");
        let resource = FluentResource::try_new(source.to_owned()).expect("the file is valid");
        let mut bundle = FluentBundle::new_concurrent(vec![language]);
        // Isolation marks around variables would end up in terminals and files.
        bundle.set_use_isolating(false);
        bundle.add_resource(resource).expect("no id is there twice");
        bundle.add_builtins().expect("no message has the name of a function");
        bundle.add_function("IS_EMPTY", is_empty).expect("no message has the name of a function");
        Self { language_tag, bundle }
    }

    pub fn text(&self, key: &str) -> String {
        self.format(key, &Value::Null)
    }

    /// The members of the object `variables` fill the message in. The message's `.command` wording
    /// is preferred, and an unknown key is given back as it is.
    pub fn format(&self, key: &str, variables: &Value) -> String {
        let message = self.bundle.get_message(&key.replace('.', "_"));
        let pattern = message.and_then(|message| match message.get_attribute("command") {
            Some(attribute) => Some(attribute.value()),
            None => message.value(),
        });
        let Some(pattern) = pattern else { return key.to_owned() };
        let members = variables.as_object().into_iter().flatten();
        let arguments: FluentArgs =
            members.map(|(name, value)| (name.as_str(), to_fluent(value))).collect();
        self.bundle.format_pattern(pattern, Some(&arguments), &mut Vec::new()).into_owned()
    }

    /// The message of an enum's variant, whose key is `group` and the variant's name in JSON. The
    /// variant's fields are the variables.
    pub fn variant(&self, group: &str, variant: &impl Serialize) -> String {
        let variant = json!(variant);
        let name = variant.get("code").unwrap_or(&variant).as_str().unwrap_or_default();
        self.format(&format!("{group}.{name}"), &variant)
    }

    pub fn error(&self, error: &Error) -> String {
        self.variant("error", error)
    }

    pub fn hint(&self, error: &Error) -> String {
        self.format(&format!("error.{}.hint", error.code()), &json!(error))
    }

    pub fn notice(&self, notice: &Notice) -> String {
        match notice {
            Notice::NotCarried { loss, count } => {
                let loss = self.variant("import.loss", loss);
                self.format("note.not-carried", &json!({"loss": loss, "count": count}))
            }
            Notice::Accounted { left_out, .. } if !left_out.is_empty() => {
                let each: Vec<_> = left_out.iter().map(|it| self.omitted(it)).collect();
                let reasons = each.join(&self.text("import.omittedJoin"));
                let sentence = self.variant("note", notice);
                self.format("import.omitted", &json!({"sentence": sentence, "reasons": reasons}))
            }
            _ => self.variant("note", notice),
        }
    }

    fn omitted(&self, Omitted { reason, count }: &Omitted) -> String {
        let reason = self.variant("import.loss", reason);
        self.format("import.omittedOne", &json!({"reason": reason, "count": count}))
    }

    /// Says which sessions are not shown because they are in `store`.
    pub fn sqlite_store(&self, store: &SqliteStore) -> String {
        let stale = store.sessions.saturating_sub(store.unlisted);
        self.format("sqliteStore.lead", &json!({"unlisted": store.unlisted, "stale": stale}))
    }
}

fn to_fluent(value: &Value) -> FluentValue<'_> {
    // Fluent's numbers are floats, which would round a large id.
    if let Some(Ok(number)) = value.as_u64().map(u32::try_from) {
        return number.into();
    }
    match value {
        Value::String(text) => text.as_str().into(),
        Value::Null => "".into(),
        Value::Array(items) => {
            items.iter().filter_map(Value::as_str).collect::<Vec<_>>().join(", ").into()
        }
        other => other.to_string().into(),
    }
}

fn is_empty<'a>(arguments: &[FluentValue<'a>], _: &FluentArgs) -> FluentValue<'a> {
    match arguments {
        [FluentValue::String(text)] if text.is_empty() => "yes".into(),
        _ => "no".into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::api::{Activity, LinkLimit, Loss};

    #[test]
    fn each_language_has_its_own_text() {
        let outcome = |language| {
            Messages::of(language).format("tray.outcome", &json!({"written": 2, "unchanged": 0}))
        };
        assert_eq!(outcome(Language::En), "Workspaces written and verified: 2. Unchanged: 0.");
        assert_eq!(outcome(Language::Zh), "已写入并校验 2 个工作区，0 个没有变化。");
    }

    #[test]
    fn a_variable_is_put_in_exactly_as_it_is() {
        let path = "<b>{ $path } { menu_file }\n文件";
        let error = Error::NoFile { path: path.to_owned() };
        assert_eq!(error.to_string(), format!("{path} does not exist."));
        let error = Error::Interrupted { operation: u64::MAX };
        assert!(error.to_string().starts_with("Operation 18446744073709551615 was"));
    }

    #[test]
    fn the_command_gets_its_own_wording() {
        assert_eq!(Error::StoreNotOwn.hint(), "If the backup is yours, add --mine.");
        let limit = LinkLimit::MissingCalls { calls: vec!["load".into(), "send".into()] };
        assert_eq!(
            ENGLISH.variant("link.limit", &limit),
            "This DSH lacks what the link needs: load, send."
        );
        assert_eq!(CHINESE.hint(&Error::StoreNotOwn), "如果备份是你自己的，请加上 --mine。");
    }

    #[test]
    fn the_fields_of_an_error_choose_its_wording() {
        let busy = Error::SessionBusy { id: "s".into(), activity: Activity::PromptWaiting };
        assert_eq!(busy.to_string(), "s has a prompt waiting.");
        let needed = |path: &str| Error::WorkspaceNeeded { id: "s".into(), path: path.into() };
        assert_eq!(needed("").to_string(), "s has no folder on this computer. None is recorded.");
        assert_eq!(needed("/a").to_string(), "s has no folder on this computer. It was in /a.");
        let changed = Error::ChangedSince { id: "s".into(), earlier: Some("v".into()) };
        assert_eq!(changed.hint(), "Its earlier version can be restored as a copy.");
        assert!(Error::changed_since("s").hint().starts_with("Undo later changes first"));
    }

    #[test]
    fn a_notice_names_what_an_import_left_out() {
        let lost = Notice::NotCarried { loss: Loss::SearchResults, count: 2 };
        assert_eq!(lost.to_string(), "Not carried over: 2 lists of search results.");
        let left_out = [(Loss::Repeat, 3), (Loss::NoText, 1)]
            .map(|(reason, count)| Omitted { reason, count })
            .to_vec();
        assert_eq!(
            Notice::Accounted { records: 1204, carried: 1200, left_out }.to_string(),
            "Records in the source: 1204. Carried over: 1200. \
             Left out: repeats of other records (3); records with no text (1)."
        );
    }
}
