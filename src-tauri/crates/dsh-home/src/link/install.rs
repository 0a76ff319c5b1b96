//! The two rows that Drydock adds to a home's patch on request: the link, and its MCP server.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::patch::PatchError;
use crate::{Home, files};

const SOURCES: [(&str, &str); 7] = [
    ("plugin.mjs", include_str!("plugin.mjs")),
    ("errors.mjs", include_str!("errors.mjs")),
    ("programs.mjs", include_str!("programs.mjs")),
    ("routes.mjs", include_str!("routes.mjs")),
    ("socket.mjs", include_str!("socket.mjs")),
    ("page.js", include_str!("page.js")),
    ("package.json", MANIFEST),
];
/// This is how DSH finds the script for its page.
const MANIFEST: &str = r#"{
  "name": "%EDITION%",
  "private": true,
  "exports": { "./client": "./page.js" },
  "dsh": { "client": { "platform": "web" } }
}
"#;
const SETTINGS: &str = "settings.json";
const LINK: &str = "drydock-link";
const MCP: &str = "drydock-mcp";
/// Longer than the longest wait for a reply.
const MCP_TIMEOUT_MS: u32 = 660_000;

/// A running DSH loads new code only under a new file name and a new row id.
static EDITION: LazyLock<String> = LazyLock::new(|| {
    let digest = Sha256::digest(SOURCES.map(|(_, text)| text).concat());
    format!("{LINK}-{}", hex::encode(&digest[..4]))
});

/// The name and the text of each file of the plugin.
static FILES: LazyLock<[(&str, String); SOURCES.len()]> =
    LazyLock::new(|| SOURCES.map(|(name, text)| (name, text.replace("%EDITION%", &EDITION))));

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Installed {
    No,
    /// By another release of Drydock, or its files have changed since.
    Outdated,
    Current,
}

/// What the link needs for the items that it adds to DSH's menu.
pub struct LinkSettings<'a> {
    pub command: &'a Path,
    pub app: &'a Path,
    /// `DRYDOCK_DIR` for both programs, if there is one.
    pub own_dir: Option<&'a Path>,
    /// The texts of the page, by language.
    pub words: Value,
}

impl Home {
    pub fn installed_link(&self) -> Installed {
        let is_intact = |(name, text): &(&str, String)| {
            fs::read(self.link_folder().join(name)).is_ok_and(|bytes| bytes == text.as_bytes())
        };
        match self.own_row(LINK) {
            None => Installed::No,
            Some(row) if row.contains(&*EDITION) && FILES.iter().all(is_intact) => {
                Installed::Current
            }
            Some(_) => Installed::Outdated,
        }
    }

    /// The `drydock` command that the link runs. It may be gone.
    pub fn command_of_link(&self) -> Option<PathBuf> {
        let settings = fs::read(self.link_folder().join(SETTINGS)).ok()?;
        Some(serde_json::from_slice::<Value>(&settings).ok()?["command"].as_str()?.into())
    }

    /// Also upgrades it.
    pub fn install_link(&self, settings: &LinkSettings) -> Result<(), PatchError> {
        let is_current = self.installed_link() == Installed::Current;
        let settings = json!({
            "command": settings.command.to_string_lossy(),
            "app": settings.app.to_string_lossy(),
            "ownDir": settings.own_dir.map(Path::to_string_lossy),
            "words": settings.words,
        });
        for (name, text) in FILES.iter().chain([&(SETTINGS, settings.to_string())]) {
            let path = self.link_folder().join(name);
            // DSH watches the page's script, and would load it again.
            if !fs::read(&path).is_ok_and(|bytes| bytes == text.as_bytes()) {
                files::replace(&path, text.as_bytes())?;
            }
        }
        if !is_current {
            self.set_own_row(LINK, Some(&self.new_link_row()))?;
        }
        self.remove_plugins(Some(&EDITION))
    }

    fn new_link_row(&self) -> String {
        let (edition, is_damaged) = (&*EDITION, damage_test());
        // After a repair of the files, a running DSH looks at them again only if the id is new.
        let is_taken =
            self.own_row(LINK).is_some_and(|row| row.contains(&format!("id: {edition},")));
        let id = if is_taken { format!("{edition}-repaired") } else { edition.clone() };
        format!(
            r#"{{id: {id}, name: ./drydock/{edition}/plugin.mjs, disabled: !!js "{is_damaged}"}}"#
        )
    }

    pub fn uninstall_link(&self) -> Result<(), PatchError> {
        self.set_own_row(LINK, None)?;
        self.remove_plugins(None)
    }

    fn link_folder(&self) -> PathBuf {
        self.own_folder().join(&*EDITION)
    }

    /// An edition is a folder. Earlier ones were a single file.
    fn remove_plugins(&self, except: Option<&String>) -> Result<(), PatchError> {
        let folder = self.own_folder();
        for name in files::names_in(&folder)? {
            if name.starts_with(LINK) && Some(&name) != except {
                files::remove(&folder.join(name))?;
            }
        }
        Ok(())
    }

    pub fn has_mcp_server(&self) -> bool {
        self.own_row(MCP).is_some()
    }

    /// Has DSH start `program`, which is the `drydock` command, with `DRYDOCK_DIR` if there is one.
    pub fn add_mcp_server(&self, program: &Path, own_dir: Option<&Path>) -> Result<(), PatchError> {
        // JSON is YAML. DSH keeps its own variables from the server, so the home is an argument.
        let command = json!(program.to_string_lossy());
        let env = own_dir.map_or(json!({}), |dir| json!({"DRYDOCK_DIR": dir.to_string_lossy()}));
        let row = format!(
            "{{id: {MCP}, name: '@deepseek-ai/dsh-mcp-client', config: {{transport: stdio, \
             serverName: drydock, command: {command}, args: [mcp, --home, !!js \"dshHomePath()\"], \
             env: {env}, toolCallTimeoutMs: {MCP_TIMEOUT_MS}}}}}"
        );
        self.set_own_row(MCP, Some(&row))
    }

    pub fn remove_mcp_server(&self) -> Result<(), PatchError> {
        self.set_own_row(MCP, None)
    }
}

/// JavaScript that is true unless every file of the plugin is as it was written. DSH does not start
/// if the page's script is missing, and shows no page if that script is cut short.
fn damage_test() -> String {
    let names = FILES.each_ref().map(|(name, _)| format!("'{name}'")).join(", ");
    let digest = Sha256::digest(FILES.each_ref().map(|(_, text)| text.as_str()).concat());
    let (id, digest) = (&*EDITION, hex::encode(&digest[..8]));
    format!(
        "(() => {{ try {{ const hash = process.getBuiltinModule('node:crypto').createHash('sha256'); \
         for (const name of [{names}]) hash.update(process.getBuiltinModule('node:fs')\
         .readFileSync(dshHomePath('drydock', '{id}', name))); \
         return !hash.digest('hex').startsWith('{digest}') }} catch {{ return true }} }})()"
    )
}
