//! Every place where an event holds a seq.

use serde_json::Value;

use crate::json::Json;
use crate::{Event, FORMAT, Kind, SurfaceOp};

/// Stands for a replaced row that is gone. It is on no surface.
const LOST: u64 = u64::MAX;

/// Translates the seqs that `event`, the row after `rows` others, cites. One that `new_seq` does
/// not know is left out of a list and invalid elsewhere, so the validator still sees the loss.
pub(crate) fn rebind(event: &mut Event, rows: u64, new_seq: impl Fn(u64) -> Option<u64>) {
    if let Some(sources) = &mut event.sources {
        *sources = sources.iter().filter_map(|seq| new_seq(*seq)).collect();
    }
    if let Some(SurfaceOp::Replace { start, end }) = &mut event.surface_op {
        (*start, *end) = (new_seq(*start).unwrap_or(LOST), new_seq(*end).unwrap_or(LOST));
    }
    let one = |holder: &mut Value, key| {
        if let Some(seq) = holder.get_mut(key) {
            *seq = seq.count().and_then(&new_seq).into();
        }
    };
    let list = |holder: &mut Value, key| {
        if let Some(Value::Array(seqs)) = holder.get_mut(key) {
            *seqs = seqs.iter().filter_map(|seq| Some(new_seq(seq.count()?)?.into())).collect();
        }
    };
    match event.kind {
        Kind::CompactionSummary | Kind::CompactionPrune => event.data.edit(|data| {
            list(data, "shadowedSeqs");
            if let Some(range) = data.get_mut("shadowedRange") {
                one(range, "start");
                one(range, "end");
            }
        }),
        Kind::Title | Kind::TitleRequest => event.data.edit(|data| list(data, "messageSeqs")),
        Kind::CommandDone => event.data.edit(|data| one(data, "sourceEventSeq")),
        Kind::DeveloperMessage => event.data.edit(|data| one(data, "headerSeq")),
        Kind::ImageOffload => event.data.edit(|data| {
            let targets = data.get_mut("targets").map(Json::items_mut).unwrap_or_default();
            targets.iter_mut().for_each(|target| one(target, "seq"));
        }),
        Kind::DeliveryAccepted
            if event.data["sessionFormatVersion"].count() == Some(FORMAT.into()) =>
        {
            let through =
                event.data["throughSeq"].count().and_then(&new_seq).or(rows.checked_sub(1));
            event.data.edit(|data| data.set("throughSeq", through));
        }
        _ => {}
    }
}

/// Gives `event` its seq, which a fork's result for an unstarted call repeats in its id.
pub(crate) fn number(event: &mut Event, seq: u64) {
    event.seq = seq;
    if event.kind != Kind::ToolResult || event.data["error"]["code"] != "TOOL_NOT_STARTED" {
        return;
    }
    let prefix = format!("forked-tool-result-{}-", event.message()["toolCallId"].text());
    if event.message()["id"].text().starts_with("forked-tool-result-") {
        let original = event.sources.iter().flatten().next().copied().unwrap_or(seq);
        event.edit_messages(|message| message.set("id", format!("{prefix}{original}")));
    }
}

impl Event {
    /// Translates the seqs that it cites, for a caller that leaves events out and renumbers the rest.
    pub fn rebind(&mut self, rows: u64, new_seq: impl Fn(u64) -> Option<u64>) {
        rebind(self, rows, new_seq);
    }
}
