//! The one validator: every rule that DSH applies to the events of a v4 log.
//!
//! Numbers in this module are those of the table in `docs/dsh-rules.md`. Rules 1 to 3 are about
//! how a row is written: the reader reports them, and the builder cannot break them.

mod compaction;
mod harmless;
mod inbox;
mod ledger;
mod payload;
mod request;
mod settings;
mod streams;
mod surface;
mod tokens;
mod turns;

use std::num::NonZeroUsize;

use serde::{Deserialize, Serialize};

pub(crate) use self::harmless::is_turn_reason;
pub(crate) use self::inbox::Splice;
pub(crate) use self::ledger::is_sandbox_mode;
pub(crate) use self::payload::{has_valid_surface_keys, is_request_reason};
use self::settings::SettingRules;
pub(crate) use self::settings::is_usable_setting;
pub(crate) use self::streams::is_usable_stream;
pub(crate) use self::surface::{Node, Role, can_send, shadowed_range};
use self::tokens::TokenRules;
pub(crate) use self::tokens::{is_usage, usage_of};
use self::{
    compaction::Compactions, inbox::Inbox, ledger::RecordRules, surface::Surface, turns::Turns,
};
use crate::attachment::ImageReference;
use crate::{Code, Event, Header, Kind, LogFinding, LogFindings};

/// One broken rule.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{detail} (rule {rule})")]
pub struct Violation {
    pub rule: u8,
    pub code: Code,
    pub detail: &'static str,
    excuse: Option<Exemption>,
}

/// A later event that makes a violation lawful after all.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Exemption {
    /// The row turns out to be inherited by a fork.
    ForkPoint,
    /// The open compaction turns out to be abandoned.
    EndSeed,
}

type Check = Result<(), Violation>;

fn broken(rule: u8, code: Code, detail: &'static str) -> Violation {
    Violation { rule, code, detail, excuse: None }
}

fn require(holds: bool, rule: u8, code: Code, detail: &'static str) -> Check {
    if holds { Ok(()) } else { Err(broken(rule, code, detail)) }
}

fn unless(excuse: Exemption, check: Check) -> Check {
    check.map_err(|violation| Violation { excuse: Some(excuse), ..violation })
}

impl Violation {
    /// Whether it stands, whatever follows in the log.
    pub(crate) fn is_final(&self) -> bool {
        self.excuse.is_none()
    }

    pub(crate) fn is_lawful_if_inherited(&self) -> bool {
        self.excuse == Some(Exemption::ForkPoint)
    }
}

/// What must exist outside the log for DSH to continue it (rules 45 and 46).
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Needs {
    pub agent_preset: Option<String>,
    /// The images that the next request sends.
    pub images: Vec<ImageReference>,
    /// Those that it would send, had Drydock not found them missing or damaged.
    pub withheld_images: Vec<ImageReference>,
}

/// Follows a log event by event. It can be stored, and taken up again when the log has grown.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Validator {
    pub(crate) turns: Turns,
    pub(crate) surface: Surface,
    pub(crate) compactions: Compactions,
    pub(crate) ledger: RecordRules,
    pub(crate) inbox: Inbox,
    settings: SettingRules,
    tokens: TokenRules,
    findings: LogFindings,
    unless_inherited: LogFindings,
    unless_abandoned: LogFindings,
    /// How many of the newest messages it is sure to remember. None is all.
    memory: Option<NonZeroUsize>,
    has_lost_track: bool,
}

impl Validator {
    pub fn new(header: &Header) -> Self {
        Self {
            turns: Turns::default(),
            surface: Surface::default(),
            compactions: Compactions::default(),
            ledger: RecordRules::new(header),
            inbox: Inbox::default(),
            settings: SettingRules::default(),
            tokens: TokenRules::default(),
            findings: LogFindings::default(),
            unless_inherited: LogFindings::default(),
            unless_abandoned: LogFindings::default(),
            memory: None,
            has_lost_track: false,
        }
    }

    /// One that keeps only a tally of what is before the model's newest `messages`, so that a log
    /// of any length takes it little room. It finds the same unless it [`Self::has_lost_track`].
    pub fn forgetful(header: &Header, messages: NonZeroUsize) -> Self {
        Self { memory: Some(messages), ..Self::new(header) }
    }

    /// Whether an event may have named a message that it had forgotten, which voids its findings.
    pub fn has_lost_track(&self) -> bool {
        self.has_lost_track
    }

    /// Whether `event` may name a message that it has forgotten.
    pub fn cannot_judge(&self, event: &Event) -> bool {
        self.surface.cannot_judge(event)
    }

    /// The first rule that `event` would break as the next row.
    pub fn check(&self, event: &Event) -> Result<(), Violation> {
        payload::check(event)?;
        if !event.kind.is_known() {
            return Ok(());
        }
        self.turns.check(event)?;
        self.surface.check(event)?;
        self.inbox.check(event)?;
        SettingRules::check(event)?;
        // These two come last: what they find may be excused, and must not hide what cannot.
        self.ledger.check(event, &self.turns)?;
        self.compactions.check(event, &self.turns)
    }

    /// Takes `event` as the next row. After a violation it goes on as the event claims things are.
    pub fn push(&mut self, event: &Event) {
        self.has_lost_track |= self.cannot_judge(event);
        let verdict = self.check(event);
        self.record(event, verdict);
        if let Some(messages) = self.memory {
            self.surface.let_go(messages.get());
        }
    }

    pub(crate) fn record(&mut self, event: &Event, verdict: Check) {
        if let Err(violation) = verdict {
            let finding =
                violation.code.with(format!("{} at seq {}: {violation}", event.kind, event.seq));
            match violation.excuse {
                None => self.findings.push(finding),
                Some(Exemption::ForkPoint) => self.unless_inherited.push(finding),
                Some(Exemption::EndSeed) => self.unless_abandoned.push(finding),
            }
        }
        self.findings.extend(harmless::find(event));
        match event.kind {
            Kind::EndSeed => self.unless_abandoned = LogFindings::default(),
            Kind::CompactionEnd => self.findings.extend(std::mem::take(&mut self.unless_abandoned)),
            _ => {}
        }
        if event.is_fork_point() {
            self.unless_inherited = LogFindings::default();
        }
        self.compactions.record(event, &self.turns);
        self.turns.record(event);
        self.surface.record(event);
        self.inbox.record(event);
        self.settings.record(event);
        self.tokens.record(event);
        self.ledger.record(event);
    }

    /// All that is wrong with the log if it ends here. An open turn is not wrong.
    pub fn findings(&self) -> Vec<LogFinding> {
        let request = self.surface.next_request().check(&self.turns);
        let at_end = self.ledger.check_end().into_iter().chain(request);
        let at_end = at_end.chain([self.settings.check_end(), self.tokens.check_end()]);
        let at_end = at_end.filter_map(Result::err).map(|rule| rule.code.with(rule.to_string()));
        let so_far = [&self.findings, &self.unless_inherited, &self.unless_abandoned];
        so_far.into_iter().flat_map(|findings| findings.iter().cloned()).chain(at_end).collect()
    }

    /// How many prompts a fork inherited that still wait. DSH sends them with the next turn.
    pub fn inherited_prompts(&self) -> usize {
        self.inbox.inherited_prompts().len()
    }

    pub fn needs(&self) -> Needs {
        let request = self.surface.next_request();
        Needs {
            agent_preset: self.ledger.agent_preset.clone(),
            images: request.images.into_iter().collect(),
            withheld_images: request.withheld_images.into_iter().collect(),
        }
    }
}
