//! Notices that the last turns of a log all failed for one reason.

use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{is_hiding, start_of};
use crate::json::Json;
use crate::{Event, Kind};

/// One failure may be chance.
const FEWEST_FAILURES: u32 = 2;
const MESSAGE_BYTES: usize = 400;

// DSH has no code for a filter or an empty reply, and providers word them in these ways.
const FILTERED: &[&str] = &[
    "content exists risk",
    "content filter",
    "content_filter",
    "content policy",
    "content_policy",
    "content management policy",
    "moderation",
    "data_inspection_failed",
    "datainspectionfailed",
    "inappropriate content",
    "sensitive content",
    "sensitive words",
    "high risk",
    "flagged",
    "敏感",
    "违规",
];
const EMPTY_REPLY: &[&str] =
    &["content or tool_calls must be set", "role 'assistant' must not be empty"];
const TOO_LONG: &[&str] = &[
    "context length",
    "context window",
    "prompt is too long",
    "range of input length",
    "maximum number of tokens",
    "exceeded model token limit",
    "超长",
];

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum RefusalKind {
    TooLong,
    Filtered,
    /// A reply has only reasoning.
    EmptyReply,
    NoCredit,
    BadKey,
    /// The provider is down, busy or out of reach.
    Outage,
    Other,
}

impl RefusalKind {
    /// Whether the conversation is the cause, so that hiding some of it helps.
    pub fn is_of_messages(self) -> bool {
        matches!(self, Self::TooLong | Self::Filtered | Self::EmptyReply)
    }

    fn of(error: &Value) -> Self {
        let message = error["message"].text().to_lowercase();
        let says = |phrases: &[&str]| phrases.iter().any(|phrase| message.contains(phrase));
        match error["code"].text() {
            "CONTEXT_WINDOW_EXCEEDED" => Self::TooLong,
            "QUOTA" | "ACCOUNT_QUOTA" => Self::NoCredit,
            "RATE_LIMIT" | "TRANSPORT" | "TIMEOUT" | "STREAM_CLOSED" => Self::Outage,
            _ if says(FILTERED) => Self::Filtered,
            _ if says(EMPTY_REPLY) => Self::EmptyReply,
            _ if says(TOO_LONG) || error["status"] == 413 => Self::TooLong,
            "SERVER" | "EMPTY_RESPONSE" => Self::Outage,
            "AUTH"
            | "MISSING_CREDENTIAL"
            | "INVALID_CREDENTIAL"
            | "ACCOUNT_SIGN_IN_REQUIRED"
            | "ACCOUNT_TOKEN_INVALID" => Self::BadKey,
            _ => Self::Other,
        }
    }
}

/// Turns that failed for one reason, with no reply between them.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Refusal {
    pub kind: RefusalKind,
    /// The start of what the provider last said.
    pub message: String,
    pub turns: u32,
    pub(super) first_turn: u32,
    /// Something was hidden, and a turn failed all the same.
    pub(super) has_been_tried: bool,
}

/// The numbers of tokens that a refusal names.
#[derive(Debug, Default, PartialEq)]
pub(super) struct NamedTokens {
    pub limit: Option<u64>,
    pub requested: Option<u64>,
    /// The part of both that is kept for the reply.
    pub for_reply: u64,
}

impl Refusal {
    /// The most tokens that the model takes, if the provider said so.
    pub fn limit(&self) -> Option<u64> {
        self.named_tokens().limit.filter(|_| self.kind == RefusalKind::TooLong)
    }

    /// Providers name the limit and the request first, in either order.
    pub(super) fn named_tokens(&self) -> NamedTokens {
        static NUMBER: LazyLock<Regex> = LazyLock::new(|| {
            let pattern = r"([0-9A-Za-z_-]+(?:,[0-9]{3})*)( (?:in|for) the (?:completion|output))?";
            Regex::new(pattern).expect("the pattern is valid")
        });
        let (mut numbers, mut for_reply) = (Vec::new(), 0);
        for found in NUMBER.captures_iter(&self.message) {
            match found[1].replace(',', "").parse::<u64>() {
                Ok(number) if found.get(2).is_some() => for_reply = number,
                Ok(number @ 1000..100_000_000) => numbers.push(number),
                _ => {}
            }
        }
        match numbers[..] {
            [] => NamedTokens::default(),
            [limit] => NamedTokens { limit: Some(limit), requested: None, for_reply },
            [one, other, ..] => NamedTokens {
                limit: Some(one.min(other)),
                requested: Some(one.max(other)),
                for_reply,
            },
        }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct FailedTurns {
    refusal: Option<Box<Refusal>>,
    /// Since the last failure, the next request has become another.
    has_changed: bool,
    has_hidden: bool,
}

impl FailedTurns {
    /// `turn` is how many turns have begun.
    pub fn note(&mut self, event: &Event, turn: u32) {
        match event.kind {
            Kind::TurnEnd if event.data["reason"]["kind"] == "error" => {
                self.add(&event.data["reason"]["error"], turn)
            }
            _ if self.refusal.is_none() => {}
            Kind::AssistantMessage if event.data["interrupted"] != true => *self = Self::default(),
            _ if is_hiding(event) => (self.has_changed, self.has_hidden) = (true, true),
            Kind::ModelSelection | Kind::ImageOffload => self.has_changed = true,
            Kind::UserMessage | Kind::DeveloperMessage | Kind::ToolResult => {
                self.has_changed |= event.is_replacement()
            }
            _ => {}
        }
    }

    fn add(&mut self, error: &Value, turn: u32) {
        let kind = RefusalKind::of(error);
        let message = start_of(error["message"].text(), MESSAGE_BYTES).to_owned();
        match self.refusal.as_deref_mut() {
            Some(refusal) if refusal.kind == kind => {
                refusal.turns += 1;
                refusal.message = message;
                refusal.has_been_tried |= self.has_hidden;
            }
            // The provider did not get as far as to look at the messages.
            Some(refusal) if refusal.kind.is_of_messages() && kind == RefusalKind::Outage => return,
            _ => {
                let first_turn = turn;
                let refusal =
                    Refusal { kind, message, turns: 1, first_turn, has_been_tried: false };
                self.refusal = Some(refusal.into());
            }
        }
        (self.has_changed, self.has_hidden) = (false, false);
    }

    /// Why the next turn is likely to fail too.
    pub fn refusal(&self) -> Option<&Refusal> {
        self.refusal.as_deref().filter(|it| it.turns >= FEWEST_FAILURES && !self.has_changed)
    }

    /// The limit that the provider has named since the last reply.
    pub fn limit(&self) -> Option<u64> {
        self.refusal.as_ref()?.limit()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::RefusalKind::*;
    use super::*;

    fn after(errors: &[(&str, &str)]) -> FailedTurns {
        let mut failed = FailedTurns::default();
        for (turn, (code, message)) in (1..).zip(errors) {
            let reason = json!({"kind": "error", "error": {"code": code, "message": message}});
            failed.note(&Event::new(Kind::TurnEnd, 0, json!({"reason": reason})), turn);
        }
        failed
    }

    #[test]
    fn each_refusal_is_known_by_its_code_or_its_words() {
        for (code, message, kind) in [
            ("CONTEXT_WINDOW_EXCEEDED", "", TooLong),
            ("INVALID_REQUEST", "prompt is too long: 210000 tokens > 200000 maximum", TooLong),
            ("INVALID_REQUEST", "Content Exists Risk", Filtered),
            ("INVALID_REQUEST", "输入可能包含敏感内容", Filtered),
            ("AUTH", "Your input was flagged by moderation", Filtered),
            (
                "INVALID_REQUEST",
                "Invalid assistant message: content or tool_calls must be set",
                EmptyReply,
            ),
            ("QUOTA", "Insufficient Balance", NoCredit),
            ("AUTH", "Authentication Fails", BadKey),
            ("RATE_LIMIT", "maximum number of tokens per minute", Outage),
            ("SERVER", "Server busy", Outage),
            ("INVALID_REQUEST", "Model Not Exist", Other),
        ] {
            assert_eq!(after(&[(code, message); 2]).refusal().unwrap().kind, kind, "{message}");
        }
    }

    #[test]
    fn it_takes_two_failures_of_one_kind_and_an_outage_hides_no_refusal() {
        let (filter, credit, outage) = (("", "Content Exists Risk"), ("QUOTA", ""), ("SERVER", ""));
        assert_eq!(after(&[filter]).refusal(), None);
        assert_eq!(after(&[filter, filter, credit]).refusal(), None);
        let failed = after(&[credit, filter, outage, filter, outage]);
        let refusal = failed.refusal().unwrap();
        assert_eq!((refusal.kind, refusal.turns, refusal.first_turn), (Filtered, 2, 2));
    }

    #[test]
    fn the_numbers_of_a_refusal_are_told_apart() {
        for (message, limit, requested, for_reply) in [
            (
                "maximum context length is 131072 tokens. However, you requested 140000 tokens \
                 (132000 in the messages, 8000 in the completion).",
                Some(131_072),
                Some(140_000),
                8000,
            ),
            ("too long: 210,000 tokens > 200,000 maximum", Some(200_000), Some(210_000), 0),
            ("Range of input length should be [1, 30720]", Some(30_720), None, 0),
            ("gpt-2024-08-06 takes less (request id: 20270101093011)", None, None, 0),
        ] {
            let failed = after(&[("CONTEXT_WINDOW_EXCEEDED", message); 2]);
            let named = failed.refusal().unwrap().named_tokens();
            assert_eq!(named, NamedTokens { limit, requested, for_reply }, "{message}");
        }
    }
}
