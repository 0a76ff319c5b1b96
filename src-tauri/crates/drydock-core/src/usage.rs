//! Usage as CSV, for a spreadsheet.

use std::path::Path;

use drydock_base::api::{Job, Result, UsageGrouping, UsageReport, When};
use dsh_home::At;
use serde_json::json;

use crate::Drydock;

/// Without it, Excel takes Chinese for the system's own encoding.
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();
const TEXT_COLUMNS: [&str; 2] = ["key", "title"];
const NUMBER_COLUMNS: [&str; 8] = [
    "replies",
    "inputTokens",
    "cacheReadTokens",
    "cacheWriteTokens",
    "outputTokens",
    "unpricedTokens",
    "webSearches",
    "cost",
];

impl Drydock {
    /// Replaces `file`, which may not be one of DSH's.
    pub fn save_usage(
        &self,
        by: UsageGrouping,
        since: Option<When>,
        file: &Path,
        job: &Job,
    ) -> Result<()> {
        let csv = usage_as_csv(&self.catalogue.usage(by, since, job)?).at(file)?;
        self.save_file(file, &csv)
    }
}

pub fn usage_as_csv(report: &UsageReport) -> std::io::Result<Vec<u8>> {
    let mut csv = csv::Writer::from_writer(BYTE_ORDER_MARK.to_vec());
    csv.write_record(TEXT_COLUMNS.iter().chain(&NUMBER_COLUMNS).chain(&["currency"]))?;
    for row in &report.rows {
        let row = json!(row);
        for column in TEXT_COLUMNS {
            csv.write_field(as_text(row[column].as_str().unwrap_or_default()))?;
        }
        for column in NUMBER_COLUMNS {
            csv.write_field(row[column].as_number().map(ToString::to_string).unwrap_or_default())?;
        }
        csv.write_record(json!(report.currency).as_str())?;
    }
    csv.into_inner().map_err(|error| error.into_error())
}

/// A spreadsheet would run a cell that starts like a formula.
fn as_text(cell: &str) -> String {
    let cell = cell.replace(char::is_control, " ");
    let is_formula = cell.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
    if is_formula { format!("'{cell}") } else { cell }
}
