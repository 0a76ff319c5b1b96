//! What DSH's own settings say about sessions. Drydock only reads these.

use std::collections::HashSet;
use std::fs;

use dsh_log::Encoding;
use serde_json::Value;

use crate::{Home, files};

const BUILT_IN_PRESETS: [&str; 4] = ["standard", "minimal", "ptc", "cordis"];

impl Home {
    /// The encoding that DSH is set to write. Logs that are already there say it more surely.
    pub fn configured_encoding(&self) -> Encoding {
        if self.configured_values("compression").contains("none") {
            Encoding::Raw
        } else {
            Encoding::Zstd
        }
    }

    /// Names that include every agent preset that DSH has here. Presets are rows of a composition,
    /// which only DSH can evaluate, so every row's id counts.
    pub fn agent_presets(&self) -> HashSet<String> {
        let mut presets = self.configured_values("id");
        presets.extend(BUILT_IN_PRESETS.map(str::to_owned));
        presets
    }

    /// The sessions that have a scheduled task.
    pub fn scheduled_sessions(&self) -> HashSet<String> {
        let file = fs::read(self.storages().join("schedule.json")).unwrap_or_default();
        let schedule: Value = serde_json::from_slice(&file).unwrap_or_default();
        let tasks =
            schedule["tables"]["tasks"].as_object().into_iter().flat_map(|tasks| tasks.values());
        tasks.filter_map(|task| Some(task["sessionId"].as_str()?.to_owned())).collect()
    }

    /// The patches of the home, of its profiles, and of the plugin bundles installed in those.
    pub fn patch_files(&self) -> Vec<std::path::PathBuf> {
        let profiles = self.root().join("profiles");
        let mut folders = vec![self.root().to_owned()];
        for profile in
            files::names_in(&profiles).unwrap_or_default().iter().map(|name| profiles.join(name))
        {
            let package = fs::read(profile.join("package.json")).unwrap_or_default();
            let package: Value = serde_json::from_slice(&package).unwrap_or_default();
            let bundles = package["dsh"]["profile"]["bundles"].as_array().into_iter().flatten();
            folders.extend(
                bundles
                    .filter_map(Value::as_str)
                    .map(|bundle| profile.join("node_modules").join(bundle)),
            );
            folders.push(profile);
        }
        folders
            .into_iter()
            .map(|folder| folder.join("cordis.patch.yml"))
            .filter(|file| file.is_file())
            .collect()
    }

    /// Every text that some patch gives to `key`, at any depth.
    fn configured_values(&self, key: &str) -> HashSet<String> {
        let mut values = HashSet::new();
        for text in self.patch_files().iter().filter_map(|file| fs::read_to_string(file).ok()) {
            let events = saphyr_parser::Parser::new_from_str(&text).map_while(Result::ok);
            let mut follows_key = false;
            for (event, _) in events {
                let scalar = if let saphyr_parser::Event::Scalar(text, ..) = event {
                    Some(text)
                } else {
                    None
                };
                let is_key = !follows_key && scalar.as_deref() == Some(key);
                values.extend(scalar.filter(|_| follows_key).map(String::from));
                follows_key = is_key;
            }
        }
        values
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patches_give_the_encoding_and_the_presets() {
        let scratch = tempfile::tempdir().unwrap();
        let home = Home::at(scratch.path().to_owned());
        assert_eq!(home.configured_encoding(), Encoding::Zstd);
        assert!(!home.agent_presets().contains("review"));

        let patch = "- {id: session-persistence-jsonl, config: {compression: 'none'}}\n\
            - insert:\n  - name: preset\n    disabled: !!js \"false\"\n    config:\n      id: review # mine\n";
        files::replace(&scratch.path().join("profiles/web/cordis.patch.yml"), patch.as_bytes())
            .unwrap();
        assert_eq!(home.configured_encoding(), Encoding::Raw);
        assert!(home.agent_presets().contains("review"));
    }
}
