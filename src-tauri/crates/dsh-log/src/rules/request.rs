//! Whether DSH can make its next request of a run of messages (rules 36, 46 and 47).

use std::collections::{BTreeSet, HashSet};

use serde::{Deserialize, Serialize};

use super::surface::{Node, Role};
use super::turns::Turns;
use super::{Check, require};
use crate::Code::*;
use crate::attachment::ImageReference;
use crate::json;

/// All that these rules need of the messages so far, which is far less than the messages.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(super) struct RequestRules {
    /// Whether a system message comes first. None until the first message.
    pub has_head: Option<bool>,
    pub images: BTreeSet<ImageReference>,
    pub withheld_images: BTreeSet<ImageReference>,
    has_unknown_block: bool,
    has_lone_surrogate: bool,
    has_unpaired_call: bool,
    waiting_calls: HashSet<u64>,
    is_reply_answered: bool,
}

impl RequestRules {
    pub fn push(&mut self, node: &Node) {
        self.has_head.get_or_insert(node.role == Role::System);
        self.images.extend(node.sent_images().map(|image| image.reference.clone()));
        self.withheld_images.extend(node.withheld_images().cloned());
        self.has_unknown_block |= node.has_unknown_block;
        self.has_lone_surrogate |= node.has_lone_surrogate;
        self.has_unpaired_call = self.has_unpaired_call || !self.pair(&node.role);
    }

    /// DSH joins neighbours of one side, so results may come anywhere before the next reply.
    fn pair(&mut self, role: &Role) -> bool {
        match role {
            Role::Reply { .. } if self.is_reply_answered && !self.waiting_calls.is_empty() => {
                return false;
            }
            Role::Reply { calls } => {
                self.waiting_calls.extend(calls);
                self.is_reply_answered = false;
            }
            Role::Result { call, .. } if !self.waiting_calls.remove(call) => return false,
            Role::Result { .. } | Role::User => self.is_reply_answered = true,
            Role::System | Role::Aside => {}
        }
        true
    }

    /// What would make the next turn fail.
    pub fn check(&self, turns: &Turns) -> [Check; 4] {
        // DSH closes the calls of an open step when it resumes.
        let open_calls = turns.calls.keys().map(|id| json::fingerprint_text(id)).collect();
        [
            require(
                self.has_head != Some(false),
                36,
                MissingSystemHead,
                "no system message comes first",
            ),
            require(
                !self.has_unknown_block,
                46,
                UnknownBlock,
                "a message has a block that cannot be sent",
            ),
            require(
                !self.has_lone_surrogate,
                46,
                LoneSurrogate,
                "a message has half of a character",
            ),
            require(
                !self.has_unpaired_call && self.waiting_calls == open_calls,
                47,
                UnpairedToolCall,
                "a tool call is not followed by its result",
            ),
        ]
    }
}
