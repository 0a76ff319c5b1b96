//! The agent presets, skills and plugins that the user added to a home.
//!
//! A preset is a row in one of DSH's settings files, or in a plugin bundle. Beside those, only
//! the rows that load a created plugin or choose the SQLite store are handed out: others can hold keys.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use dsh_log::json::Json;

use crate::Home;
use crate::patch::list_start;
use crate::settings::read_json;

const PRESET_PLUGIN: &str = "@deepseek-ai/dsh-agent-preset";
/// DSH reads its SQLite store only while a row names this plugin.
const SQLITE_PLUGIN: &str = "dsh-session-persistence-sqlite";
/// In a profile, the plugins that the user had DSH write.
const CREATED_PLUGINS: &str = "created-plugins";
const INSTRUCTIONS: &str = "AGENTS.md";
/// Releases before 0.2 kept presets in the second.
const FOLDERS: [&str; 2] = ["skills", ".agent-presets"];

/// Names are relative to the home, with `/` between their parts.
#[derive(Debug, Default)]
pub struct HomeSetup {
    pub folders: BTreeSet<String>,
    pub texts: BTreeMap<String, Vec<u8>>,
}

impl HomeSetup {
    /// Whether a file of this name can be part of one.
    pub fn can_hold(name: &std::path::Path) -> bool {
        let others = [INSTRUCTIONS, "cordis.patch.yml", "profiles"];
        FOLDERS.iter().chain(&others).any(|start| name.starts_with(start))
    }
}

impl Home {
    pub fn setup(&self) -> HomeSetup {
        let mut setup = HomeSetup::default();
        let folders = FOLDERS.into_iter().filter(|name| self.root().join(name).is_dir());
        setup.folders.extend(folders.map(str::to_owned));
        if let Ok(text) = fs::read(self.root().join(INSTRUCTIONS)) {
            setup.texts.insert(INSTRUCTIONS.to_owned(), text);
        }
        for profile in crate::files::names_in(&self.root().join("profiles")).unwrap_or_default() {
            let name = format!("profiles/{profile}/{CREATED_PLUGINS}");
            if self.root().join(&name).is_dir() {
                setup.folders.insert(name);
            }
        }
        let mut bundles = BTreeMap::<String, Vec<String>>::new();
        for (patch, text) in self.patches().filter(|(_, text)| is_wanted(text)) {
            let inner = patch.strip_prefix(self.root()).into_iter().flatten();
            let parts: Vec<_> = inner.filter_map(|part| part.to_str()).collect();
            let (profile, bundle) = match parts[..] {
                [] | [_, _, "node_modules", "@deepseek-ai", ..] => continue,
                [_, profile, "node_modules", scope, name, _, ..] if scope.starts_with('@') => {
                    (profile, format!("{scope}/{name}"))
                }
                [_, profile, "node_modules", name, ..] => (profile, name.to_owned()),
                _ => {
                    setup
                        .texts
                        .extend(wanted_rows(&text).map(|rows| (parts.join("/"), rows.into())));
                    continue;
                }
            };
            setup.folders.insert(format!("profiles/{profile}/node_modules/{bundle}"));
            bundles.entry(profile.to_owned()).or_default().push(bundle);
        }
        for (profile, kept) in bundles {
            // DSH does not start if its profile names a bundle that is not there.
            let name = format!("profiles/{profile}/package.json");
            let mut package = read_json(&self.root().join(&name));
            if let Some(listed) = package["dsh"]["profile"]["bundles"].as_array_mut() {
                listed.retain(|bundle| {
                    bundle.text().starts_with("@deepseek-ai/") || kept.iter().any(|it| bundle == it)
                });
            }
            setup.texts.insert(name, format!("{package:#}\n").into());
        }
        setup
    }
}

fn is_wanted(text: &str) -> bool {
    [PRESET_PLUGIN, SQLITE_PLUGIN, CREATED_PLUGINS].iter().any(|word| text.contains(word))
}

/// `patch` with only the entries that belong in a setup, as they were written.
fn wanted_rows(patch: &str) -> Option<String> {
    let (mut entries, mut is_drydocks) = (vec![String::new()], false);
    for line in patch.split_inclusive('\n') {
        // Drydock's own rows go with the comments around them.
        is_drydocks |= line.trim_start().starts_with("# >>> drydock");
        if is_drydocks {
            is_drydocks = !line.trim_start().starts_with("# <<< ");
            continue;
        }
        if line.starts_with("- ") || line.trim_end() == "-" {
            entries.push(String::new());
        }
        entries.last_mut()?.push_str(line);
    }
    // The row that switches the JSONL plugin off goes with the one that switches SQLite on.
    let chooses_store =
        |entry: &str| patch.contains(SQLITE_PLUGIN) && entry.contains("session-persistence");
    let others = entries.split_off(1).into_iter().filter(|it| is_wanted(it) || chooses_store(it));
    let rows: String = entries.into_iter().chain(others).collect();
    list_start(&rows).is_ok().then_some(rows)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_setup_has_the_presets_and_no_other_settings() {
        let scratch = tempfile::tempdir().unwrap();
        let preset = format!("# Mine\n- insert:\n    - {{id: a, name: '{PRESET_PLUGIN}'}}\n");
        let package =
            r#"{"dsh": {"profile": {"bundles": ["@deepseek-ai/dsh-base", "mine", "theme"]}}}"#;
        for (name, text) in [
            ("cordis.patch.yml", &*format!("{preset}- id: llm\n  config: {{apiKey: hidden}}\n")),
            ("profiles/web/cordis.patch.yml", "- id: llm\n"),
            ("profiles/web/package.json", package),
            (
                "profiles/web/node_modules/mine/package.json",
                r#"{"dsh": {"bundle": {"patch": "./p.yml"}}}"#,
            ),
            ("profiles/web/node_modules/mine/p.yml", &preset),
            ("skills/tides/SKILL.md", ""),
        ] {
            crate::files::replace(&scratch.path().join(name), text.as_bytes()).unwrap();
        }
        let home = Home::at(scratch.path().to_owned());
        home.set_own_row("drydock-link", Some("{id: drydock-link-1}")).unwrap();
        let HomeSetup { folders, texts } = home.setup();
        assert_eq!(Vec::from_iter(folders), ["profiles/web/node_modules/mine", "skills"]);
        assert_eq!((texts.len(), &texts["cordis.patch.yml"][..]), (2, preset.as_bytes()));
        let package: serde_json::Value =
            serde_json::from_slice(&texts["profiles/web/package.json"]).unwrap();
        assert_eq!(
            package["dsh"]["profile"]["bundles"],
            serde_json::json!(["@deepseek-ai/dsh-base", "mine"])
        );
    }
}
