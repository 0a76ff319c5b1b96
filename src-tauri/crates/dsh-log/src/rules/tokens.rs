//! The token counts of replies (rule 45). DSH checks only their totals and the last one's size.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Check, require};
use crate::Code::InvalidSettlement;
use crate::json::{self, Json};
use crate::{Event, Kind};

const KEYS: [&str; 4] = ["inputTokens", "outputTokens", "cacheReadTokens", "cacheWriteTokens"];
/// These two must be given. The others count as 0 without.
const REQUIRED_KEYS: usize = 2;

/// Sums are floats, as in JavaScript, where a count that is no number spoils them for good.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(super) struct TokenRules {
    totals: [f64; KEYS.len()],
    /// The step of the last usage, and its counts, which a later usage of that step replaces.
    last: Option<(u64, [f64; KEYS.len()])>,
    is_last_unusable: bool,
}

/// Whether `usage` is as DSH writes it.
pub(crate) fn is_usage(usage: &Value) -> bool {
    let is_valid = |(at, key): (usize, &&str)| {
        usage[key].count().is_some() || at >= REQUIRED_KEYS && usage[key].is_null()
    };
    KEYS.iter().enumerate().all(is_valid)
}

/// The usage that DSH counts for a reply or an attempt: its own, or else its stream's last.
pub(crate) fn usage_of(event: &Event) -> Option<&Value> {
    if !matches!(event.kind, Kind::AssistantMessage | Kind::AssistantAttempt) {
        return None;
    }
    let own = event.data.get("usage").filter(|_| event.kind == Kind::AssistantMessage);
    own.or_else(|| {
        let is_it = |it: &&Value| it["type"] == "chunk" && it["chunk"]["type"] == "usage";
        event.data["stream"].items().iter().rfind(is_it)?["chunk"].get("usage")
    })
}

/// `total + count` in JavaScript, read as a number. Text, and a list, are joined to the digits.
fn add(total: f64, count: Option<&Value>) -> f64 {
    match count {
        Some(Value::Null) => total,
        Some(Value::Bool(flag)) => total + f64::from(*flag),
        Some(Value::Number(number)) => total + number.as_f64().unwrap_or(f64::NAN),
        Some(Value::String(text)) => format!("{total}{text}").parse().unwrap_or(f64::NAN),
        Some(Value::Array(items)) if items.is_empty() => total,
        _ => f64::NAN,
    }
}

fn is_count(number: f64) -> bool {
    number >= 0.0 && number.fract() == 0.0
}

impl TokenRules {
    pub fn record(&mut self, event: &Event) {
        let step = || json::fingerprint_list([&event.data["turn"], &event.data["step"]]);
        if event.kind == Kind::RetryStarted {
            self.last.take_if(|(last, _)| *last == step());
        }
        let Some(usage) = usage_of(event) else { return };
        let replaced = self.last.filter(|(last, _)| *last == step()).map(|(_, counts)| counts);
        let mut counts = [0.0; KEYS.len()];
        for (at, key) in KEYS.iter().enumerate() {
            let count = if at < REQUIRED_KEYS { usage.get(key) } else { Some(&usage[key]) };
            let before = self.totals[at] - replaced.unwrap_or_default()[at];
            (self.totals[at], counts[at]) = (add(before, count), add(0.0, count));
        }
        let [input, _, cache_read, cache_write] = counts;
        let has_text = KEYS.iter().any(|key| usage[key].is_string() || usage[key].is_array());
        self.is_last_unusable = has_text || !is_count(input + cache_read + cache_write);
        self.last = Some((step(), counts));
    }

    pub fn check_end(&self) -> Check {
        let add_up = !self.is_last_unusable && self.totals.into_iter().all(is_count);
        require(add_up, 45, InvalidSettlement, "the token counts do not add up")
    }
}
