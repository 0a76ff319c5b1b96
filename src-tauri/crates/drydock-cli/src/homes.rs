//! `homes`, and what to say when there is none at the usual place.

use std::path::Path;

use drydock_core::Environment;
use drydock_core::api::{Failure, HomeFolder};
use serde_json::json;

use crate::language::{reason_and_hint, say, variant};
use crate::output::Output;

/// `chosen` is the home that the other commands would open.
pub fn list(env: &Environment, chosen: &Path, out: &Output) {
    let homes = env.known_homes(Some(chosen));
    let mut lines: Vec<_> = homes.iter().map(describe).collect();
    if lines.is_empty() {
        lines.push(say!("cli.homes.none"));
    }
    out.answer(&json!({"homes": homes}), || lines);
}

/// Fails with `failure`, and names the homes that can be opened instead.
pub fn offer_others(env: &Environment, failure: &Failure, out: &Output) {
    let homes = env.known_homes(None);
    out.complain(&reason_and_hint(failure));
    if !homes.is_empty() {
        out.message(&say!("cli.homes.others"));
    }
    homes.iter().for_each(|home| out.message(&format!("  {}", describe(home))));
    if out.is_json {
        out.json(&json!({"error": failure, "homes": homes}));
    }
}

fn describe(home: &HomeFolder) -> String {
    let mut line = home.path.display().to_string();
    if let Some(app) = home.app {
        line.push_str(&format!("  [{}]", variant("homeApp", &app)));
    }
    if let Some(reason) = home.read_only {
        let reason = variant("readOnly.clause", &reason);
        line.push_str(&format!("  [{}]", say!("cli.homes.readOnly", reason = reason)));
    }
    line
}
