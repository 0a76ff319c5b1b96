//! What the conversations have used, and what that is likely to have cost.

use jiff::civil::Date;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema, TS)]
#[serde(rename_all = "kebab-case")]
pub enum UsageGrouping {
    #[default]
    Day,
    Month,
    Model,
    Workspace,
    Session,
}

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
pub struct UsageReport {
    pub by: UsageGrouping,
    pub currency: Currency,
    /// Days and months in order; anything else, the dearest first.
    pub rows: Vec<UsageRow>,
    pub total: UsageRow,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct UsageRow {
    /// A day such as `2026-12-31`, a month such as `2026-12`, a model, the path of a workspace, or
    /// the id of a session. Empty for no model, or no workspace.
    pub key: String,
    /// Of a workspace or a session, with secrets masked.
    pub title: Option<String>,
    pub replies: u64,
    /// Without those that were read from the cache, or written to it.
    pub input_tokens: u64,
    pub cache_read_tokens: u64,
    pub cache_write_tokens: u64,
    /// With reasoning.
    pub output_tokens: u64,
    /// An estimate, of the tokens that have a price. None if none has.
    pub cost: Option<f64>,
    pub unpriced_tokens: u64,
    /// They may be billed, and record no tokens.
    pub web_searches: u64,
}

/// An estimate for a session and its subagents, without the turns that it inherited.
#[derive(Debug, Clone, PartialEq, Serialize, TS)]
pub struct SessionCost {
    /// None if none of its tokens has a price.
    pub cost: Option<f64>,
    pub currency: Currency,
}

impl UsageRow {
    pub fn tokens(&self) -> u64 {
        let counts = [
            self.input_tokens,
            self.cache_read_tokens,
            self.cache_write_tokens,
            self.output_tokens,
        ];
        counts.into_iter().fold(0, u64::saturating_add)
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "UPPERCASE")]
pub enum Currency {
    #[default]
    Cny,
    Usd,
}

/// For a million tokens.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Price {
    pub model: String,
    pub currency: Currency,
    /// The first day on which it holds, in UTC. None is from the start.
    #[ts(type = "string | null")]
    pub since: Option<Date>,
    pub input: f64,
    pub cache_read: f64,
    pub output: f64,
    /// It is halved outside DeepSeek's peak hours.
    pub has_off_peak: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Prices {
    /// That of every estimate.
    pub currency: Currency,
    /// The user's. Where one holds, it comes before those that are built in.
    pub own: Vec<Price>,
    pub built_in: Vec<Price>,
}

#[derive(Debug, Clone, Deserialize, TS)]
#[serde(tag = "change", rename_all = "kebab-case")]
pub enum PriceChange {
    Currency {
        currency: Currency,
    },
    /// In the place of any with the same model, currency and first day.
    Set {
        price: Price,
    },
    /// All of the user's for this model, in the chosen currency.
    Remove {
        model: String,
    },
}
