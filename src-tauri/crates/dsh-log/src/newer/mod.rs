//! What DSH writes in releases after the one that the tests run. All of it is read and carried
//! through a rewrite. None of it is ever made up.

mod plugin_records;
mod traces;

use serde_json::Value;

pub use self::plugin_records::{PluginRecord, timeline_text};
pub use self::traces::{Traces, Unknown};

/// The newest release whose rules were checked against DSH itself.
pub const TESTED_RELEASE: &str = "0.2.1-rc.2";

/// Whether the data of a `subagent/catalog` gives a name to an agent, and lists no subagent.
pub fn only_names_a_subagent(entry: &Value) -> bool {
    entry["kind"] == "name" && entry["version"] == 3
}
