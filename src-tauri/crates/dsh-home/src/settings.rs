//! What DSH's own settings say about sessions.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use dsh_log::Encoding;
use dsh_log::json::Json;
use serde_json::Value;

use crate::patch::{FILE_NAME as PATCH, list_start, values_of};
use crate::{Home, files};

const BUILT_IN_PRESETS: [&str; 4] = ["standard", "minimal", "ptc", "cordis"];

/// Something wrong with a `cordis.patch.yml`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum PatchFault {
    /// DSH will not start with it.
    Invalid {
        patch: PathBuf,
        detail: String,
    },
    MissingPlugin {
        patch: PathBuf,
        plugin: PathBuf,
    },
}

impl Home {
    /// Whether DSH has run with this folder as its home, and so keeps its settings here.
    pub fn has_profiles(&self) -> bool {
        self.root().join("profiles").is_dir()
    }

    /// The encoding that DSH is set to write.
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

    pub fn patch_faults(&self) -> Vec<PatchFault> {
        let mut faults = Vec::new();
        for (patch, text) in self.patches() {
            if let Err(detail) = list_start(&text) {
                faults.push(PatchFault::Invalid { patch, detail });
                continue;
            }
            let is_path = |name: &String| {
                name.starts_with("./") || name.starts_with("../") || Path::new(name).is_absolute()
            };
            let plugins = values_of(&text, "name")
                .into_iter()
                .filter(is_path)
                .map(|name| patch.with_file_name("").join(name));
            faults.extend(
                plugins
                    .filter(|plugin| !plugin.exists())
                    .map(|plugin| PatchFault::MissingPlugin { patch: patch.clone(), plugin }),
            );
        }
        faults
    }

    /// The patches of the home, of its profiles, and of the plugin bundles installed in those.
    pub(crate) fn patches(&self) -> impl Iterator<Item = (PathBuf, String)> {
        let profiles = self.root().join("profiles");
        let mut patches = vec![self.root().join(PATCH)];
        for profile in
            files::names_in(&profiles).unwrap_or_default().iter().map(|name| profiles.join(name))
        {
            patches.push(profile.join(PATCH));
            for bundle in
                read_json(&profile.join("package.json"))["dsh"]["profile"]["bundles"].items()
            {
                let bundle = profile.join("node_modules").join(bundle.text());
                let declared = &read_json(&bundle.join("package.json"))["dsh"]["bundle"]["patch"];
                patches.extend(
                    declared
                        .items()
                        .iter()
                        .chain([declared])
                        .filter_map(Json::name)
                        .map(|file| bundle.join(file)),
                );
            }
        }
        let read = |patch: PathBuf| {
            let text = String::from_utf8_lossy(&fs::read(&patch).ok()?)
                .trim_start_matches('\u{feff}')
                .to_owned();
            Some((patch, text))
        };
        patches.into_iter().filter_map(read)
    }

    fn configured_values(&self, key: &str) -> HashSet<String> {
        self.patches().flat_map(|(_, text)| values_of(&text, key)).collect()
    }
}

pub(crate) fn read_json(path: &Path) -> Value {
    serde_json::from_slice(&fs::read(path).unwrap_or_default()).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patches_give_the_encoding_and_the_presets() {
        let scratch = tempfile::tempdir().unwrap();
        let home = Home::at(scratch.path().to_owned());
        let write = |name: &str, text: &str| {
            files::replace(&scratch.path().join("profiles/web").join(name), text.as_bytes())
                .unwrap()
        };
        assert_eq!(home.configured_encoding(), Encoding::Zstd);
        assert!(!home.agent_presets().contains("review"));

        write(
            PATCH,
            "\u{feff}- {id: session-persistence-jsonl, config: {compression: 'none'}}\r\n",
        );
        write("package.json", r#"{"dsh": {"profile": {"bundles": ["@me/presets"]}}}"#);
        write(
            "node_modules/@me/presets/package.json",
            r#"{"dsh": {"bundle": {"patch": ["./own.yml"]}}}"#,
        );
        write(
            "node_modules/@me/presets/own.yml",
            "- insert:\n  - disabled: !!js \"false\"\n    config:\n      id: review # mine\n",
        );
        assert_eq!(home.configured_encoding(), Encoding::Raw);
        assert!(home.agent_presets().contains("review"));
        assert_eq!(home.patch_faults(), []);
    }
}
