//! Tells from a log's events which files its tools have used.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use drydock_base::api::FileUse;
use dsh_log::json::Json;
use dsh_log::{Event, Kind, json};
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// The arguments in which tools name a file.
const PATH_KEYS: [&str; 8] =
    ["file_path", "filePath", "path", "notebook_path", "target", "targetPath", "dest", "destPath"];
/// A tool with one of these in its name changes the file that it is given.
const WRITING_WORDS: [&str; 5] = ["write", "edit", "patch", "replace", "create"];

/// Gets a file, what was done to it, and the name of the tool.
type OnUse<'a> = dyn FnMut(PathBuf, FileUse, &str) + 'a;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct FileUseFinder {
    /// What relative paths start from.
    base: String,
    finds_reads: bool,
    /// By id, those that have no result yet.
    calls: BTreeMap<String, ToolUse>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct ToolUse {
    tool: String,
    /// By its name and its arguments.
    writes: bool,
    /// Those that its arguments name, if they are wanted.
    files: Vec<String>,
}

impl FileUseFinder {
    pub fn of_all(cwd: Option<&str>) -> Self {
        Self { finds_reads: true, ..Self::of_changes(cwd) }
    }

    /// It parses the arguments of few calls, and so costs a scan little.
    pub fn of_changes(cwd: Option<&str>) -> Self {
        Self { base: cwd.unwrap_or_default().to_owned(), ..Self::default() }
    }

    pub fn note(&mut self, event: &Event, on_use: &mut OnUse) {
        let data = &event.data;
        match event.kind {
            Kind::WorkingDirectoryChange => self.base = data["cwd"].text().to_owned(),
            Kind::ToolCall => {
                _ = self.calls.insert(data["callId"].text().to_owned(), self.call_in(data))
            }
            Kind::Dispatch if data["isError"] != true => {
                self.note_success(&self.call_in(data), &data["meta"], on_use)
            }
            Kind::ToolResult => {
                let call = self.calls.remove(event.message()["toolCallId"].text());
                if let Some(call) = call.filter(|_| event.message()["isError"] != true) {
                    self.note_success(&call, &data["meta"], on_use);
                }
            }
            Kind::DeliverablesPresented if self.finds_reads => {
                for name in data["files"].items().iter().filter_map(name_of) {
                    on_use(Path::new(&self.base).join(name), FileUse::Presented, "present");
                }
            }
            _ => {}
        }
    }

    fn call_in(&self, data: &Value) -> ToolUse {
        let tool = data["name"].text().to_owned();
        let mut writes = is_writing_tool(&tool);
        let mut files = Vec::new();
        if writes || self.finds_reads {
            let parsed = data["arguments"].as_str().and_then(json::parse);
            let arguments = parsed.as_ref().unwrap_or(&data["arguments"]);
            let named =
                PATH_KEYS.iter().map(|key| &arguments[key]).chain(arguments["files"].items());
            files.extend(named.filter_map(name_of).map(str::to_owned));
            writes &= arguments["command"] != "view";
        }
        ToolUse { tool, writes, files }
    }

    /// What DSH recorded of the result counts before what the model asked for.
    fn note_success(&self, call: &ToolUse, meta: &Value, on_use: &mut OnUse) {
        let touch = match meta["operation"].text() {
            "create" => FileUse::Created,
            _ if meta.has("diffs") || call.writes => FileUse::Changed,
            _ if self.finds_reads => FileUse::Read,
            _ => return,
        };
        let mut names: Vec<_> = match name_of(meta) {
            Some(name) => vec![name],
            None => meta["diffs"].items().iter().filter_map(name_of).collect(),
        };
        if names.is_empty() {
            names.extend(call.files.iter().map(String::as_str));
        }
        for name in names {
            on_use(Path::new(&self.base).join(name), touch, &call.tool);
        }
    }
}

pub fn is_writing_tool(name: &str) -> bool {
    let lower_case = name.to_lowercase();
    WRITING_WORDS.iter().any(|word| lower_case.contains(word))
}

/// `file` is a path, or an object with one.
fn name_of(file: &Value) -> Option<&str> {
    file.name().or(file["path"].name()).filter(|name| !name.contains("://"))
}
