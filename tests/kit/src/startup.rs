//! What stops DSH from listing any session, checked without any of the code under test.

use std::collections::HashSet;
use std::io::{BufRead, BufReader};
use std::path::Path;

use serde_json::Value;

use crate::{files_under, project_key};

/// Far quicker than asking DSH, for a home of zstd logs with short folders.
pub fn fault_that_stops_dsh(home: &Path) -> Option<String> {
    let mut owners = HashSet::new();
    for (path, log) in files_under(&home.join("sessions")) {
        let parts: Vec<_> = path.iter().map(|part| part.to_str().unwrap()).collect();
        let fault = match parts[..] {
            [_, name] if name.contains(".jsonl") => Some("a log lies in a project's folder"),
            [_, _, name] if name.ends_with(".jsonl") => Some("a log has the other encoding"),
            [_, _, name, _, ..] if name.contains(".jsonl") => Some("a folder is named like a log"),
            [project, id, name] if name.ends_with(".jsonl.zstd") => {
                owners.insert((id.to_owned(), project.to_owned()));
                misplacement(project, id, name, &log)
            }
            _ => None,
        };
        if let Some(fault) = fault {
            return Some(format!("{}: {fault}", path.display()));
        }
    }
    if !are_distinct(owners.iter().map(|(id, _)| id)) {
        return Some("one id is in two projects".to_owned());
    }
    let registry = std::fs::read(home.join("storages/workspace.json")).ok()?;
    let is_sound = serde_json::from_slice(&registry).ok().as_ref().and_then(is_consistent);
    (is_sound != Some(true)).then(|| "workspace.json is broken".to_owned())
}

fn misplacement(project: &str, id: &str, name: &str, log: &[u8]) -> Option<&'static str> {
    let line = BufReader::new(zstd::Decoder::new(log).ok()?.single_frame()).lines().next()?.ok()?;
    let header: Value = serde_json::from_str(&line).ok()?;
    let version =
        if header["version"] == 0 { String::new() } else { format!(".v{}", header["version"]) };
    let rules = [
        (header["id"] == id && project_key(header["cwd"].as_str()?) == project, "it is misplaced"),
        (name == format!("session{version}.jsonl.zstd"), "its name has another version"),
        (
            header["sandboxMode"].is_null() && header["approvalPolicy"].is_null(),
            "it has a retired field",
        ),
    ];
    rules.into_iter().find(|(holds, _)| !holds).map(|(_, fault)| fault)
}

fn is_consistent(registry: &Value) -> Option<bool> {
    let (global, records) = (&registry["global"], registry["tables"]["workspaces"].as_object()?);
    let ids: Vec<_> = global["workspaceIds"].as_array()?.iter().filter_map(Value::as_str).collect();
    let members = records.values().filter_map(|record| record["sessionIds"].as_array()).flatten();
    let keys = ["path", "title", "sessionIds", "createdAt", "updatedAt"];
    Some(
        registry["unit"]["version"] == 2
            && records.values().all(|record| keys.iter().all(|key| !record[key].is_null()))
            && ids.iter().all(|id| records.contains_key(*id))
            && (global["initialized"] == false || ids.len() == records.len())
            && !ids.iter().any(|id| global["pendingMutation"]["workspaceId"] == *id)
            && are_distinct(ids.iter())
            && are_distinct(records.values().map(|record| &record["path"]))
            && are_distinct(members),
    )
}

fn are_distinct<T: std::hash::Hash + Eq>(mut items: impl Iterator<Item = T>) -> bool {
    let mut seen = HashSet::new();
    items.all(|item| seen.insert(item))
}
