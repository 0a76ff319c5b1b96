//! A compaction runs from its start, through one summary, to its end (rule 38).

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::turns::Turns;
use super::{Check, Exemption, broken, require, unless};
use crate::Code::InvalidCompaction;
use crate::json::Json;
use crate::{Event, Kind};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Compactions {
    open: Option<Open>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Open {
    owner: (u64, u64),
    turn: Option<u64>,
    summarised: bool,
}

fn owner(data: &Value) -> (u64, u64) {
    (data["compactionId"].fingerprint(), data["sourceCommandId"].fingerprint())
}

fn names_turn(data: &Value, turn: Option<u64>) -> bool {
    data.get("turn")
        .is_some_and(|named| named.count() == turn && (turn.is_some() || named.is_null()))
}

impl Compactions {
    /// Whether `data` names the open compaction.
    pub fn owns(&self, data: &Value) -> bool {
        self.open.as_ref().is_some_and(|open| open.owner == owner(data))
    }

    pub(super) fn check(&self, event: &Event, turns: &Turns) -> Check {
        let data = &event.data;
        let rule = |holds, detail| require(holds, 38, InvalidCompaction, detail);
        let open = |named: &Value| {
            let matching = self.open.as_ref().filter(|_| self.owns(named));
            matching.ok_or(broken(38, InvalidCompaction, "it belongs to no open compaction"))
        };
        match event.kind {
            Kind::CompactionStart => {
                rule(self.open.is_none(), "another compaction is open")?;
                rule(data["compactionId"].name().is_some(), "it has no id")?;
                rule(names_turn(data, turns.open_turn()), "it does not name the open turn")
            }
            Kind::CompactionSummary => {
                let open = open(data)?;
                rule(
                    open.turn == turns.open_turn() && !open.summarised,
                    "it repeats, or left its turn",
                )
            }
            Kind::CompactionEnd => {
                let open = open(data)?;
                rule(
                    open.turn == turns.open_turn() && names_turn(data, open.turn),
                    "it left its turn",
                )?;
                rule(open.summarised || data.has("error"), "it succeeded without a summary")
            }
            Kind::UserMessage if event.is_checkpoint() => open(&data["source"]).map(drop),
            Kind::TurnStart | Kind::TurnEnd => unless(
                Exemption::EndSeed,
                rule(self.open.is_none(), "it crosses an open compaction"),
            ),
            _ => Ok(()),
        }
    }

    pub(super) fn record(&mut self, event: &Event, turns: &Turns) {
        match (&event.kind, &mut self.open) {
            (Kind::CompactionStart, open) => {
                *open = Some(Open {
                    owner: owner(&event.data),
                    turn: turns.open_turn(),
                    summarised: false,
                });
            }
            (Kind::CompactionSummary, Some(open)) => open.summarised = true,
            (Kind::CompactionEnd | Kind::EndSeed, open) => *open = None,
            _ => {}
        }
    }
}
