//! The surface: the messages that the model sees, in order (rules 34 to 37, 39 and 44).

use std::collections::HashSet;
use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::harmless::has_list_as_text;
use super::request::RequestRules;
use super::{Check, broken, require};
use crate::Code::*;
use crate::attachment::ImageReference;
use crate::json::{self, Json};
use crate::{Event, Kind, SurfaceOp, rows};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Surface {
    pub nodes: Vec<Node>,
    /// What is left of the nodes before those, if any have been let go.
    past: Option<RequestRules>,
    /// The range that the last row named, if that was a summary or a prune.
    announced: Option<(u64, u64)>,
    /// The last row was [`rows::IMAGES_WITHHELD`].
    pub is_withholding: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Node {
    pub seq: u64,
    pub role: Role,
    images: Vec<SurfaceImage>,
    pub(super) has_unknown_block: bool,
    pub(super) has_lone_surrogate: bool,
}

/// Call ids are kept as fingerprints.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) enum Role {
    System,
    /// A developer message, or a reply with no content: neither takes a turn in the request.
    Aside,
    User,
    Reply {
        calls: Vec<u64>,
    },
    /// `envelope` is the fingerprint of all its data but the content.
    Result {
        call: u64,
        envelope: u64,
    },
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct SurfaceImage {
    reference: ImageReference,
    offloaded: bool,
    /// Drydock offloaded it, because its file was lost.
    withheld: bool,
}

/// An image that the next request would send, and its place.
pub(crate) struct SentImage<'a> {
    pub seq: u64,
    pub index: usize,
    pub reference: &'a ImageReference,
}

/// Whether DSH can send `block` to a model in a message of `role`.
pub(crate) fn can_send(role: &str, block: &Value) -> bool {
    match (role, block["type"].text()) {
        (_, "text") | ("assistant" | "user" | "tool", "reasoning") => block["text"].is_string(),
        ("assistant" | "user" | "tool", "tool-call") => true,
        ("user" | "tool", "image" | "file") => block["attachment"].is_object(),
        ("developer", "tool-addition" | "tool-removal") => true,
        _ => false,
    }
}

impl Node {
    fn of(event: &Event, role: &str) -> Self {
        let images = event.blocks().iter().filter(|block| block["type"] == "image");
        Self {
            seq: event.seq,
            role: match event.kind {
                Kind::SystemMessage => Role::System,
                Kind::UserMessage => Role::User,
                Kind::AssistantMessage if !event.blocks().is_empty() => Role::Reply {
                    calls: event.tool_calls().map(|call| call["id"].fingerprint()).collect(),
                },
                Kind::ToolResult => Role::Result {
                    call: event.message()["toolCallId"].fingerprint(),
                    envelope: envelope(event),
                },
                _ => Role::Aside,
            },
            images: images
                .map(|block| SurfaceImage {
                    reference: ImageReference::of(&block["attachment"]),
                    offloaded: block["offloaded"] == true,
                    withheld: false,
                })
                .collect(),
            has_unknown_block: !event.blocks().iter().all(|block| {
                can_send(role, block) || role == "assistant" && has_list_as_text(block)
            }),
            // A stream may split a pair between two chunks, and is never sent.
            has_lone_surrogate: event.data.has_lone_surrogate(Some(if role == "user" {
                "content"
            } else {
                "message"
            })),
        }
    }

    pub fn withheld_images(&self) -> impl Iterator<Item = &ImageReference> {
        self.images.iter().filter(|image| image.withheld).map(|image| &image.reference)
    }

    pub fn sent_images(&self) -> impl Iterator<Item = SentImage<'_>> {
        let sent = self.images.iter().enumerate().filter(|(_, image)| !image.offloaded);
        sent.map(|(index, image)| SentImage { seq: self.seq, index, reference: &image.reference })
    }
}

/// The first and the last seq that a summary or a prune names.
pub(crate) fn shadowed_range(data: &Value) -> Option<(u64, u64)> {
    let range = &data["shadowedRange"];
    range["start"].count().zip(range["end"].count())
}

fn envelope(result: &Event) -> u64 {
    let without = |value: &Value, left_out: &str| {
        json::fingerprint_fields(
            value.as_object().into_iter().flatten().filter(|(key, _)| *key != left_out),
        )
    };
    without(&result.data, "message") ^ without(result.message(), "content").rotate_left(1)
}

impl Surface {
    pub fn has_head(&self) -> bool {
        match &self.past {
            Some(past) => past.has_head == Some(true),
            None => self.nodes.first().is_some_and(|node| node.role == Role::System),
        }
    }

    fn covers_head(&self, span: &RangeInclusive<usize>) -> bool {
        *span.start() == 0 && self.past.is_none() && self.has_head()
    }

    pub fn position(&self, seq: u64) -> Option<usize> {
        // The nodes ascend, except where a replacement stands in the place of older ones.
        let by_halving = self.nodes.binary_search_by_key(&seq, |node| node.seq).ok();
        by_halving.or_else(|| self.nodes.iter().rposition(|node| node.seq == seq))
    }

    pub fn seqs(&self, span: RangeInclusive<usize>) -> Vec<u64> {
        self.nodes[span].iter().map(|node| node.seq).collect()
    }

    fn span(&self, start: u64, end: u64) -> Option<RangeInclusive<usize>> {
        let (first, last) = (self.position(start)?, self.position(end)?);
        (first <= last).then_some(first..=last)
    }

    pub fn sent_images(&self) -> impl Iterator<Item = SentImage<'_>> {
        self.nodes.iter().flat_map(Node::sent_images)
    }

    /// The image that a target of an offload names.
    pub fn image(&self, seq: u64, index: u64) -> Option<&ImageReference> {
        let images = &self.nodes[self.position(seq)?].images;
        Some(&images.get(usize::try_from(index).ok()?)?.reference)
    }

    pub(super) fn check(&self, event: &Event) -> Check {
        if event.kind == Kind::SystemMessage {
            let follows_head = self.nodes.is_empty() || self.has_head();
            require(follows_head, 36, TurnNumbering, "the first message was not a system message")?;
        }
        match (&event.kind, &event.surface_op) {
            (_, Some(SurfaceOp::Replace { start, end })) => {
                self.check_replacement(event, *start, *end)
            }
            (Kind::CompactionSummary | Kind::CompactionPrune, _) => self.check_shadow(&event.data),
            (Kind::ImageOffload, _) => require(
                self.can_offload(&event.data),
                44,
                StaleReference,
                "it names no image on the surface",
            ),
            _ => Ok(()),
        }
    }

    /// DSH's token meter takes a summary or a prune for the price of the very next replacement.
    pub fn differs_from_announced(&self, event: &Event) -> bool {
        let (Some(range), Some(SurfaceOp::Replace { start, end })) =
            (self.announced, &event.surface_op)
        else {
            return false;
        };
        event.kind.is_known() && (range != (*start, *end) || event.kind == Kind::SystemMessage)
    }

    fn check_replacement(&self, event: &Event, start: u64, end: u64) -> Check {
        let span = self.span(start, end).ok_or(broken(
            34,
            StaleReference,
            "it replaces rows that are not on the surface",
        ))?;
        let cited: HashSet<_> = event.sources.iter().flatten().collect();
        let replaced = &self.nodes[span.clone()];
        let cites_all = replaced.iter().all(|node| cited.contains(&node.seq));
        require(cites_all, 34, StaleReference, "it does not cite all that it replaces")?;
        if event.kind == Kind::ToolResult {
            let is_same = matches!(replaced, [Node { role: Role::Result { envelope: old, .. }, .. }] if *old == envelope(event));
            require(is_same, 35, StaleReference, "it changes more than the content of one result")?;
        }
        let is_as_announced = !self.differs_from_announced(event);
        require(is_as_announced, 39, StaleReference, "the row before it names another range")?;
        let spares_head =
            !self.covers_head(&span) || event.kind == Kind::SystemMessage && replaced.len() == 1;
        require(spares_head, 37, StaleReference, "it replaces the system prompt")
    }

    fn check_shadow(&self, data: &Value) -> Check {
        let span = shadowed_range(data).and_then(|(start, end)| self.span(start, end));
        let span =
            span.ok_or(broken(39, StaleReference, "it shadows rows that are not on the surface"))?;
        let listed: Option<Vec<_>> = data["shadowedSeqs"].items().iter().map(Json::count).collect();
        require(
            listed == Some(self.seqs(span.clone())),
            39,
            StaleReference,
            "shadowedSeqs is not its range",
        )?;
        require(!self.covers_head(&span), 37, StaleReference, "it shadows the system prompt")
    }

    fn can_offload(&self, data: &Value) -> bool {
        let has_keys =
            |value: &Value, count| value.as_object().is_some_and(|keys| keys.len() == count);
        let mut seen = HashSet::new();
        let mut is_valid = |target: &Value| {
            let node = &self.nodes[self.position(target["seq"].count()?)?];
            let indexes: Vec<_> =
                target["imageIndexes"].items().iter().map(Json::count).collect::<Option<_>>()?;
            let is_sent = |index: &u64| {
                node.images.get(*index as usize).is_some_and(|image| !image.offloaded)
            };
            Some(
                has_keys(target, 2)
                    && seen.insert(node.seq)
                    && matches!(node.role, Role::User | Role::Result { .. })
                    && !indexes.is_empty()
                    && indexes.is_sorted_by(|earlier, later| earlier < later)
                    && indexes.iter().all(is_sent),
            )
        };
        let targets = data["targets"].items();
        has_keys(data, 1)
            && !targets.is_empty()
            && targets.iter().all(|target| is_valid(target) == Some(true))
    }

    pub(super) fn record(&mut self, event: &Event) {
        let is_drydocks = self.is_withholding;
        self.is_withholding = event.kind.as_str() == rows::IMAGES_WITHHELD;
        self.announced = match event.kind {
            Kind::CompactionSummary | Kind::CompactionPrune => shadowed_range(&event.data),
            _ => None,
        };
        if let Some(role) = event.kind.role() {
            let node = Node::of(event, role);
            match event.surface_op {
                Some(SurfaceOp::Replace { start, end }) => {
                    if let Some(span) = self.span(start, end) {
                        self.nodes.splice(span, [node]);
                    }
                }
                _ => self.nodes.push(node),
            }
        } else if event.kind == Kind::ImageOffload {
            for target in event.data["targets"].items() {
                let Some(at) = target["seq"].count().and_then(|seq| self.position(seq)) else {
                    continue;
                };
                for index in target["imageIndexes"].items().iter().filter_map(Json::count) {
                    if let Some(image) = self.nodes[at].images.get_mut(index as usize) {
                        (image.offloaded, image.withheld) = (true, is_drydocks);
                    }
                }
            }
        }
    }

    /// Keeps only the newest `kept` nodes, once there are twice as many.
    pub(super) fn let_go(&mut self, kept: usize) {
        if self.nodes.len() >= kept.saturating_mul(2) {
            let past = self.past.get_or_insert_default();
            self.nodes.drain(..self.nodes.len() - kept).for_each(|node| past.push(&node));
        }
    }

    /// Whether `event` may name a node that has been let go.
    pub(super) fn cannot_judge(&self, event: &Event) -> bool {
        self.past.is_some() && self.check(event).is_err()
    }

    pub(super) fn next_request(&self) -> RequestRules {
        let mut request = self.past.clone().unwrap_or_default();
        self.nodes.iter().for_each(|node| request.push(node));
        request
    }
}
