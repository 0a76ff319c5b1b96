//! Makes a valid registry from what can still be read of a broken one.
//!
//! A file that was cut short or edited by hand is no JSON, so this goes by its strings alone: a
//! string before a colon is a key, and any other belongs to the last key.

use std::collections::HashSet;
use std::sync::LazyLock;

use indexmap::IndexMap;
use jiff::Timestamp;
use regex::Regex;

use super::{Registry, RegistryWorkspace, VERSION, iso_time};
use crate::files::Result;
use crate::{At, Home, names};

static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"("(?:[^"\\\n]|\\.)*")(\s*:\s*(\{|true|[0-9]+)?)?|\]"#)
        .expect("the pattern is valid")
});

impl Home {
    /// None if a newer DSH wrote it, which is no damage.
    pub fn salvage_registry(&self, now: Timestamp) -> Result<Option<Registry>> {
        let path = self.registry_path();
        Ok(salvage(&String::from_utf8_lossy(&std::fs::read(&path).at(&path)?), now))
    }
}

fn salvage(text: &str, now: Timestamp) -> Option<Registry> {
    let mut registry = Registry::default();
    let mut records = IndexMap::<String, RegistryWorkspace>::new();
    let mut key = String::new();
    for token in TOKEN.captures_iter(text) {
        if &token[0] == "]" {
            key.clear();
            continue;
        }
        // A Windows path that was typed by hand may have single backslashes.
        let string = serde_json::from_str(&token[1])
            .unwrap_or_else(|_| token[1].trim_matches('"').to_owned());
        if token.get(2).is_some() {
            match (string.as_str(), token.get(3).map(|value| value.as_str())) {
                ("version", Some(number))
                    if number.parse::<u32>().is_ok_and(|version| version > VERSION) =>
                {
                    return None;
                }
                ("initialized", Some("true")) => registry.global.initialized = true,
                ("unit" | "global" | "tables" | "workspaces" | "pendingMutation", _) => {}
                (id, Some("{")) => _ = records.insert(id.to_owned(), RegistryWorkspace::default()),
                _ => {}
            }
            key = string;
            continue;
        }
        match (key.as_str(), records.values_mut().next_back()) {
            ("workspaceIds", _) => registry.global.workspace_ids.push(string),
            ("archivedSessionIds", _) => registry.global.archived_session_ids.push(string),
            ("pinnedSessionIds", _) => registry.global.pinned_session_ids.push(string),
            ("defaultWorkspaceId", _) => {
                _ = registry.global.other.insert(key.clone(), string.into())
            }
            ("path", Some(record)) => record.path = string,
            ("title", Some(record)) => record.title = string,
            ("sessionIds", Some(record)) => record.session_ids.push(string),
            ("createdAt", Some(record)) => record.created_at = string,
            ("updatedAt", Some(record)) => record.updated_at = string,
            _ => {}
        }
        // Only a list has more than one value.
        if !key.ends_with("Ids") {
            key.clear();
        }
    }
    // If members may be lost, DSH is to group by folder all that no workspace lists.
    let listed = &registry.global.workspace_ids;
    let is_whole = |id| {
        records.get(id).is_some_and(|record: &RegistryWorkspace| !record.updated_at.is_empty())
    };
    registry.global.initialized &= !listed.is_empty() && listed.iter().all(is_whole);
    reconcile(&mut registry, records, &iso_time(now));
    Some(registry)
}

/// Lists each workspace, folder and session once. The first mention wins.
fn reconcile(registry: &mut Registry, mut records: IndexMap<String, RegistryWorkspace>, now: &str) {
    let listed = std::mem::take(&mut registry.global.workspace_ids);
    let mut ordered: Vec<_> =
        listed.iter().filter_map(|id| records.shift_remove_entry(id)).collect();
    ordered.extend(records);
    let mut members = HashSet::new();
    for (id, mut record) in ordered.into_iter().filter(|(_, record)| !record.path.is_empty()) {
        record.session_ids.retain(|session| members.insert(session.clone()));
        if let Some(twin) =
            registry.tables.workspaces.values_mut().find(|twin| twin.path == record.path)
        {
            twin.session_ids.extend(record.session_ids);
            continue;
        }
        let title = names::last_part(&record.path).to_owned();
        for (field, default) in [
            (&mut record.title, &*title),
            (&mut record.created_at, now),
            (&mut record.updated_at, now),
        ] {
            if field.is_empty() {
                default.clone_into(field);
            }
        }
        registry.global.workspace_ids.push(id.clone());
        registry.tables.workspaces.insert(id, record);
    }
    let records = &registry.tables.workspaces;
    registry
        .global
        .other
        .retain(|_, default| default.as_str().is_some_and(|id| records.contains_key(id)));
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::super::tests::{parse, sample};
    use super::*;

    fn mend(text: &str) -> Registry {
        let registry = salvage(text, Timestamp::UNIX_EPOCH).unwrap();
        assert_eq!(registry.check(), Ok(()), "{text}");
        registry
    }

    #[test]
    fn slips_of_the_hand_lose_nothing() {
        let mut whole = sample();
        whole.as_object_mut().unwrap().shift_remove("later");
        let text = format!("{whole:#}");
        for slipped in [
            format!("\u{feff}{text}"),
            text.replace("\"a\"\n", "\"a\",\n"),
            text.replace(',', ""),
            format!("{text}\0\0}}"),
        ] {
            assert_eq!(mend(&slipped), parse(&whole).unwrap());
        }
    }

    #[test]
    fn a_file_cut_anywhere_keeps_what_came_before() {
        let text = sample().to_string();
        for cut in 0..text.len() {
            let (kept, registry) = (&text[..cut], mend(&text[..cut]));
            assert_eq!(registry.pinned().len() == 2, kept.contains(r#"["b","a""#), "{kept}");
            assert_eq!(
                registry.workspace_at("/one").is_some_and(|one| one.title == "T"),
                kept.contains(r#""title":"T""#),
                "{kept}"
            );
            assert!(!registry.is_initialised() || registry.workspaces().count() == 2, "{kept}");
        }
    }

    #[test]
    fn contradictions_are_settled_for_the_first_mention() {
        let mut broken = sample();
        broken["global"]["workspaceIds"] = json!(["w1", "w1"]);
        broken["tables"]["workspaces"]["w2"]["path"] = "/one".into();
        broken["tables"]["workspaces"]["w2"]["sessionIds"] = json!(["a", "e"]);
        let members: Vec<_> =
            mend(&broken.to_string()).workspaces().map(|each| each.session_ids.join("")).collect();
        assert_eq!(members, ["abcde"]);

        broken["unit"]["version"] = 3.into();
        assert_eq!(salvage(&broken.to_string(), Timestamp::UNIX_EPOCH), None);
    }
}
