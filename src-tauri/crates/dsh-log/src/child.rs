//! What the upgrade of an old log must know about its subagents.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::json::Json;
use crate::{Event, Header, Kind};

/// The version of `subagent/descriptor` that an upgrade from v0, v1 or v2 demands.
pub(crate) const DESCRIPTOR_VERSION: u64 = 3;

/// A subagent, as its parent's catalog lists it. Made from the subagent's own log.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Child {
    id: String,
    created_at: u64,
    format: u32,
    descriptors: u64,
    descriptor: Option<Descriptor>,
    refused: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
struct Descriptor {
    continuable: bool,
    label: Option<String>,
}

impl Child {
    pub fn new(header: &Header) -> Self {
        Self {
            id: header.id.clone(),
            created_at: header.created_at,
            format: header.version,
            descriptors: 0,
            descriptor: None,
            refused: false,
        }
    }

    /// Takes each event of the subagent's log in turn.
    pub fn note(&mut self, event: &Event) {
        if event.is_fork_point() {
            (self.descriptors, self.descriptor) = (0, None);
        } else if event.kind == Kind::SubagentDescriptor {
            self.descriptors += 1;
            self.descriptor = Descriptor::parse(&event.data);
            self.refused |=
                self.format < 3 && event.data["version"].count() != Some(DESCRIPTOR_VERSION);
        }
    }

    /// Says that DSH cannot read the subagent's log, and so lists it with an unknown mode.
    pub fn refuse(&mut self) {
        self.refused = true;
    }

    pub fn id(&self) -> &str {
        &self.id
    }

    /// The data of its `subagent/catalog` event.
    pub fn catalog_entry(&self) -> Value {
        let known = self.descriptor.as_ref().filter(|_| self.descriptors == 1 && !self.refused);
        let mut entry = json!({
            "version": u8::from(known.is_none()),
            "childId": self.id,
            "childCreatedAt": self.created_at,
            "mode": match known {
                Some(Descriptor { continuable: true, .. }) => "continuable",
                Some(_) => "one-shot",
                None => "unknown",
            },
        });
        if let Some(label) = known.and_then(|known| known.label.as_deref()) {
            entry.set("label", label);
        }
        entry
    }
}

impl Descriptor {
    fn parse(data: &Value) -> Option<Self> {
        let continuable = match (data["version"].count()?, data["mode"].text()) {
            (1, _) | (2 | 3, "continuable") => true,
            (2 | 3, "one-shot") => false,
            _ => return None,
        };
        let label = match data.get("label") {
            None if !continuable => None,
            label => Some(label?.as_str()?.to_owned()),
        };
        data["provider"].is_string().then_some(Self { continuable, label })
    }
}
