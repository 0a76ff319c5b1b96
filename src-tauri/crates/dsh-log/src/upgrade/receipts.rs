//! Delivery markers. Each step of DSH's upgrade checks those that name its own format.

use super::fault;
use crate::json::Json;
use crate::{Code, Event, FORMAT, Header, Kind, LogFindings};

pub(super) struct Receipts {
    session: String,
    format: u64,
    has_parent: bool,
    unless_inherited: LogFindings,
}

impl Receipts {
    pub fn new(header: &Header) -> Self {
        Self {
            session: header.id.clone(),
            format: header.version.into(),
            has_parent: header.parent.is_some(),
            unless_inherited: LogFindings::default(),
        }
    }

    pub fn check(&mut self, event: &mut Event, findings: &mut LogFindings) {
        if event.is_fork_point() && self.has_parent {
            self.unless_inherited = LogFindings::default();
        }
        if event.kind != Kind::DeliveryAccepted {
            return;
        }
        let data = &event.data;
        let Some(format) = data.get("sessionFormatVersion").map_or(Some(0), Json::count) else {
            return;
        };
        let flaw = |detail| fault(Code::ForeignReceipt, event, detail);
        if format > self.format.max(2) && format <= FORMAT.into() {
            findings.push(flaw("it names a later format"));
            event.disarm();
        } else if (self.format..FORMAT.into()).contains(&format) {
            let cites_earlier = data["throughSeq"].count().is_some_and(|seq| seq < event.seq);
            if !cites_earlier || data["sessionId"].name().is_none() {
                findings.push(flaw("it is malformed"));
            } else if data["sessionId"] != self.session {
                self.unless_inherited.push(flaw("it names another session"));
            }
        }
    }

    pub fn end(&mut self) -> LogFindings {
        std::mem::take(&mut self.unless_inherited)
    }
}
