//! Rows that set something for the session. DSH reads each, and uses the last of its type
//! (rule 45).

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::payload::names_all;
use super::{Check, require};
use crate::Code::InvalidSetting;
use crate::json::Json;
use crate::{Event, Kind};

/// The types whose last row DSH cannot use.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(super) struct SettingRules(BTreeSet<String>);

/// Whether DSH can use the setting in `event`. None if it is no setting.
pub(crate) fn is_usable_setting(event: &Event) -> Option<bool> {
    let data = &event.data;
    let is_or_null = |key, test: fn(&Value) -> bool| {
        data.get(key).is_some_and(|value| value.is_null() || test(value))
    };
    Some(match event.kind {
        Kind::AgentPresetSelected => is_or_null("agentPreset", Value::is_string),
        Kind::ApprovalPolicy | Kind::PermissionPreset | Kind::SandboxMode => !data.is_null(),
        Kind::ModelSelection => data.is_null() || names_all(data, &["provider", "model"]),
        Kind::PlanMode => data["active"].is_boolean(),
        Kind::RequestContext => data.get("contextWindow").is_none_or(|size| size.count() > Some(0)),
        Kind::SubagentModelSelectionPolicy => data["allowedModels"].is_array(),
        Kind::TodoWrite => is_or_null("todos", Value::is_array),
        Kind::WorkingDirectoryChange => is_or_null("cwd", Value::is_string),
        _ => return None,
    })
}

impl SettingRules {
    pub fn check(event: &Event) -> Check {
        let is_empty = is_usable_setting(event) == Some(false) && event.data.is_null();
        require(!is_empty, 45, InvalidSetting, "its data is null")
    }

    pub fn record(&mut self, event: &Event) {
        match is_usable_setting(event) {
            Some(true) => drop(self.0.remove(event.kind.as_str())),
            Some(false) => drop(self.0.insert(event.kind.to_string())),
            // Each turn starts with an empty list.
            None if event.kind == Kind::TurnStart => drop(self.0.remove(Kind::TodoWrite.as_str())),
            None => {}
        }
    }

    pub fn check_end(&self) -> Check {
        require(self.0.is_empty(), 45, InvalidSetting, "a setting in force is malformed")
    }
}
