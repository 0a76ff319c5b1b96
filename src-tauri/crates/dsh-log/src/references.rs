//! Every place where an event holds a seq.

use serde_json::Value;

use crate::json::Json;
use crate::newer::PluginRecord;
use crate::{Event, FORMAT, Kind, SurfaceOp};

/// Stands for a replaced row that is gone. It is on no surface.
const LOST: u64 = u64::MAX;
/// Bounds the search for a row that is still there, since a log may cite any seq.
const MAX_LOOK_BACK: usize = 4096;

/// Translates the seqs that `event`, the row after `rows` others, cites. One that `new_seq` does
/// not know is left out of a list and invalid elsewhere, so the validator still sees the loss.
pub(crate) fn rebind(event: &mut Event, rows: u64, new_seq: impl Fn(u64) -> Option<u64>) {
    if let Some(sources) = &mut event.sources {
        *sources = sources.iter().filter_map(|seq| new_seq(*seq)).collect();
    }
    if let Some(SurfaceOp::Replace { start, end }) = &mut event.surface_op {
        (*start, *end) = (new_seq(*start).unwrap_or(LOST), new_seq(*end).unwrap_or(LOST));
    }
    rebind_positions(event, rows, &new_seq);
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

/// Translates the seqs that say how far the log had come. If that row is gone, the nearest one
/// before it does as well.
fn rebind_positions(event: &mut Event, rows: u64, new_seq: impl Fn(u64) -> Option<u64>) {
    let own_seq = event.seq;
    let rebind = |position: Option<&mut Value>| {
        let Some((seq, position)) = position.and_then(|it| Some((it.count()?, it))) else { return };
        *position = match seq.checked_sub(own_seq) {
            Some(ahead) => rows + ahead,
            None => (0..=seq).rev().take(MAX_LOOK_BACK).find_map(&new_seq).unwrap_or_default(),
        }
        .into();
    };
    let is_card_status = |message: &Value| message["source"]["kind"] == "action-cards";
    if PluginRecord::of(event) == Some(PluginRecord::Timeline) {
        event.data.edit(|data| {
            rebind(data.get_mut("contextSeq"));
            rebind(data.pointer_mut("/report/contextSeq"));
        });
    } else if !matches!(event.kind, Kind::AssistantMessage | Kind::ToolResult)
        && event.messages().iter().any(is_card_status)
    {
        event.edit_messages(|message| {
            if is_card_status(message) {
                rebind(message.pointer_mut("/source/through"));
            }
        });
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
