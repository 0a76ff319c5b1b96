//! Where a user's tools keep things. The caller says what the machine is like.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use crate::{SOURCES, best_first};

const EDITORS: [&str; 5] = ["Code", "Code - Insiders", "VSCodium", "Cursor", "Windsurf"];

/// Every variable that moves a tool's folder. No other is kept: they hold keys.
const VARIABLES: &str = "APPDATA XDG_CONFIG_HOME XDG_DATA_HOME CLAUDE_CONFIG_DIR CODEX_HOME \
    GEMINI_CLI_HOME OPENCODE_DB CURSOR_CONFIG_DIR AIDER_CHAT_HISTORY_FILE CONTINUE_GLOBAL_DIR \
    CLINE_SESSION_DATA_DIR CLINE_DATA_DIR CLINE_DIR COPILOT_HOME KIMI_CODE_HOME KIMI_SHARE_DIR \
    OPENCLAW_STATE_DIR OPENCLAW_HOME REASONIX_HOME REASONIX_STATE_HOME QWEN_HOME QWEN_RUNTIME_DIR \
    QODER_CONFIG_DIR QODER_CLI_HOME QODERCN_CONFIG_DIR QODERCN_CLI_HOME KILO_DB \
    PI_CODING_AGENT_DIR PI_CODING_AGENT_SESSION_DIR CRUSH_GLOBAL_DATA LOCALAPPDATA";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Os {
    Linux,
    Mac,
    Windows,
}

#[derive(Debug, Clone)]
pub struct Machine {
    pub os: Os,
    /// The user's home directory.
    pub home: PathBuf,
    variables: BTreeMap<&'static str, PathBuf>,
}

impl Machine {
    pub fn new(home: PathBuf, variable: impl Fn(&'static str) -> Option<OsString>) -> Self {
        let os = match std::env::consts::OS {
            "macos" => Os::Mac,
            "windows" => Os::Windows,
            _ => Os::Linux,
        };
        let set = |name| Some((name, variable(name).filter(|value| !value.is_empty())?.into()));
        Self { os, home, variables: VARIABLES.split_whitespace().filter_map(set).collect() }
    }

    /// The files in every tool's usual places, in the order of [`best_first`].
    pub fn chat_files(&self) -> Vec<PathBuf> {
        best_first(SOURCES.iter().flat_map(|source| (source.files)(self)).collect())
    }

    /// Aider keeps its chats in each project, and no list of those.
    pub fn chat_file_in(project: &Path) -> Option<PathBuf> {
        Some(project.join(".aider.chat.history.md")).filter(|file| file.is_file())
    }

    pub(crate) fn variable(&self, name: &str) -> Option<PathBuf> {
        debug_assert!(VARIABLES.split_whitespace().any(|known| known == name), "{name}");
        self.variables.get(name).cloned()
    }

    /// The folder that the variable `name` gives, or else `usual` in the home directory.
    pub(crate) fn folder(&self, name: &str, usual: &str) -> PathBuf {
        self.variable(name).unwrap_or_else(|| self.home.join(usual))
    }

    /// The folder in which desktop apps keep their data.
    pub fn app_data(&self) -> PathBuf {
        match self.os {
            Os::Linux => self.folder("XDG_CONFIG_HOME", ".config"),
            Os::Mac => self.home.join("Library/Application Support"),
            Os::Windows => self.folder("APPDATA", "AppData/Roaming"),
        }
    }

    /// The files that match `patterns` in the `User` folder of each editor of VS Code's family.
    pub(crate) fn in_editors(&self, patterns: &[&str]) -> Vec<PathBuf> {
        let base = self.app_data();
        EDITORS
            .iter()
            .flat_map(|editor| matching(&base.join(editor).join("User"), patterns))
            .collect()
    }
}

/// The files under `folder` that match any of the glob `patterns`.
pub fn matching(folder: &Path, patterns: &[&str]) -> Vec<PathBuf> {
    let folder = PathBuf::from(glob::Pattern::escape(&folder.to_string_lossy()));
    let found =
        patterns.iter().flat_map(|pattern| glob::glob(&folder.join(pattern).to_string_lossy()));
    found.flatten().flatten().filter(|path| path.is_file()).collect()
}
