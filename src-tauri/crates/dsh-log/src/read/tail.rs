//! The end of a log that DSH drops without a word.
//!
//! In an old or an uncompressed log, DSH takes a row that it cannot decode for a write that was
//! cut off. It opens the log without that row and all after it, unless a turn ends among them.
//! In a compressed log it does the same at a damaged frame that seems to run past the file's end.

use std::collections::HashSet;
use std::io::{self, Read};

use serde::{Deserialize, Serialize};

use super::Reader;
use super::envelope::{self, RowContext};
use super::fields::Parsing;
use super::lines::NO_LAST_NEWLINE;
use crate::json::{self, Json};
use crate::{Code, Event, FORMAT, Grade, Kind, LogFinding, SurfaceOp, Validator, rules, upgrade};

/// What is left of a log that DSH opens only in part.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct DroppedTail {
    /// False if DSH drops only blank lines and repeats of rows that it has read.
    pub loses_rows: bool,
    /// What is wrong with the rows that DSH keeps.
    pub findings: Vec<LogFinding>,
}

impl DroppedTail {
    /// None if DSH reads every row, or refuses the log. `reader` must be at the start of the log,
    /// and `found` is what an earlier reading found. Most logs need not be read again.
    pub fn of<R: Read>(mut reader: Reader<R>, found: &[LogFinding]) -> io::Result<Option<Self>> {
        let is_raw = reader.lines.is_raw();
        let drops_rows = reader.version < FORMAT || is_raw;
        let has_bad_frame = found.iter().any(|finding| finding.code == Code::CorruptMiddleFrame);
        let may_drop = reader.version <= FORMAT && (drops_rows || has_bad_frame);
        let Some(mut validator) = reader.header().filter(|_| may_drop).map(Validator::new) else {
            return Ok(None);
        };
        reader.tail = drops_rows.then(TailFilter::default);
        if let Some(frames) = reader.lines.frames() {
            frames.ends_like_dsh = true;
        }
        reader.by_ref().for_each(|event| validator.push(&event));
        let mut filter = reader.tail.take().unwrap_or_default();
        if reader.lines.frames().is_some_and(|frames| frames.has_ended_early) {
            filter.drop_unread();
        }
        let mut findings = reader.finish()?.findings.to_vec();
        findings.retain(|finding| !(is_raw && finding.detail == NO_LAST_NEWLINE));
        findings.extend(validator.findings());
        let is_refused = filter.ends_a_turn
            || findings.iter().any(|finding| finding.code.grade() == Grade::WillNotOpen);
        let tail = Self { loses_rows: filter.loses_rows, findings };
        Ok((filter.has_begun && !is_refused).then_some(tail))
    }

    /// The grade of a finding about the whole log.
    pub fn grade(&self, code: Code) -> Grade {
        if self.findings.iter().any(|finding| finding.code == code) {
            code.grade()
        } else if self.loses_rows {
            code.grade().min(Grade::OpensInPart)
        } else {
            Grade::Harmless
        }
    }
}

/// Lets through the rows that DSH reads.
#[derive(Default)]
pub(super) struct TailFilter {
    kept: HashSet<u64>,
    has_begun: bool,
    ends_a_turn: bool,
    loses_rows: bool,
}

impl TailFilter {
    pub fn keeps(&mut self, line: &str, format: u32, context: RowContext) -> bool {
        let row = json::parse(line).unwrap_or_default();
        let parsed = envelope::parse(line, format, context, Parsing::OnFirstUse);
        let is_decoded = match &parsed {
            Some((event, flaws)) => can_decode(event, flaws, format),
            // Before v2, the keys of a row are checked only later, by the upgrade.
            None => format < 2 && row["seq"].count().is_some(),
        };
        let event = parsed.map(|(event, _)| event);
        let seq = row.get("seq").unwrap_or(&row["seq0"]).count();
        let is_good = is_decoded
            && seq == Some(context.next_seq)
            && (format != 3 || event.as_ref().is_some_and(is_canonical_v3));
        if is_good && !self.has_begun {
            self.kept.extend(event.map(|event| event.identity()));
            return true;
        }
        self.has_begun = true;
        self.ends_a_turn |= row["type"] == "turn/end" && (is_decoded || format == FORMAT);
        let is_repeat = event.is_some_and(|event| self.kept.contains(&event.identity()));
        self.loses_rows |= !is_repeat && !line.trim_ascii().is_empty();
        false
    }

    /// For what DSH never looks into: a last line without a newline, or what follows a torn frame.
    pub fn drop_unread(&mut self) {
        (self.has_begun, self.loses_rows) = (true, true);
    }
}

/// A wrong seq does not count here: DSH decodes such a row, and then finds it out of place.
fn can_decode(event: &Event, flaws: &[String], format: u32) -> bool {
    let has_flaw = |key| flaws.contains(&envelope::flaw_of(key));
    if format >= 2 {
        let is_checked_later = |flaw: &String| {
            *flaw == envelope::flaw_of("surfaceOp") || *flaw == envelope::flaw_of("seq")
        };
        return flaws.iter().all(is_checked_later);
    }
    match upgrade::is_valid_packed_row(event) {
        Some(is_valid) => is_valid && flaws.is_empty(),
        None => !has_flaw("sourceEventSeqs"),
    }
}

/// What v3 checks while it decodes, and later formats only afterwards.
fn is_canonical_v3(event: &Event) -> bool {
    if !event.kind.is_known() {
        return true;
    }
    let data = &event.data;
    let has_fitting_data = match event.kind {
        Kind::RequestHeader => {
            data["header"]["tools"] != serde_json::json!([])
                && data["header"]["adapterDefaults"] != serde_json::json!({})
        }
        Kind::ToolResult => {
            data.is_object()
                && (!data.has("error") || matches!(event.blocks(), [it] if it["isError"] == true))
        }
        _ => true,
    };
    let replaces_later_rows = matches!(event.surface_op, Some(SurfaceOp::Replace { start, end }) if start.max(end) >= event.seq);
    has_fitting_data && !replaces_later_rows && rules::has_valid_surface_keys(event)
}
