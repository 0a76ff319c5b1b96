//! `context`, and the arguments of the commands that change what the model is sent.

use clap::Args;
use drydock_core::api::{ContextChange, HeavyMessage, MessageChoice, Result, TurnRange};

use crate::CommandContext;
use crate::arguments::AtOnce;
use crate::language::{badge, count, say, variant};
use crate::output::padded;

#[derive(Args)]
pub struct MessageArgs {
    id: String,
    /// The id of a message or an image, as `show` and `context` print it
    #[arg(value_name = "MESSAGE", required_unless_present = "turns")]
    messages: Vec<String>,
    /// Every message of these turns, such as 4, 1-7 or 5-
    #[arg(long, value_name = "RANGE", value_parser = turn_range)]
    turns: Option<TurnRange>,
    #[command(flatten)]
    pub when: AtOnce,
}

impl MessageArgs {
    pub fn choice(&self) -> MessageChoice {
        MessageChoice { id: self.id.clone(), messages: self.messages.clone(), turns: self.turns }
    }
}

pub fn turn_range(text: &str) -> Result<TurnRange, std::num::ParseIntError> {
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    let last = if last.is_empty() { None } else { Some(last.parse()?) };
    Ok(TurnRange { first: first.parse()?, last })
}

impl CommandContext {
    pub fn context(&self, id: &str) -> Result<()> {
        let report = self.drydock.catalogue.context(id, &self.job)?;
        let tokens = round(report.tokens);
        let total = match report.limit {
            Some(limit) => say!("context.ofLimit", tokens = tokens, limit = round(limit)),
            None => say!("context.total", tokens = tokens),
        };
        let messages = say!("context.messages", count = report.messages, hidden = report.hidden);
        self.out.answer(&report, || {
            [total, messages].into_iter().chain(report.heaviest.iter().map(describe_message))
        });
        Ok(())
    }
}

fn describe_message(message: &HeavyMessage) -> String {
    let HeavyMessage { id, turn, role, tokens, start, tools, shortened } = message;
    let (turn, role) = (say!("transcript.turn", turn = turn), variant("cli.role", role));
    let text = format!("{} {start}", tools.join(" "));
    let shortened = badge(*shortened, "context.shortened");
    let (tokens, turn, role) = (round(*tokens), padded(&turn, 10), padded(&role, 9));
    format!("{tokens:>6}  {id:>9}  {turn}  {role}  {}{shortened}", text.trim())
}

pub fn describe_change(change: &ContextChange) -> Vec<String> {
    let counts = [
        ("context.change.hidden", change.hidden),
        ("context.change.shortened", change.shortened),
        ("context.change.shown", change.shown),
    ];
    let counts = counts.into_iter().filter(|(_, number)| *number > 0);
    let mut lines: Vec<_> = counts.map(|(key, number)| count(key, number)).collect();
    lines.extend(change.turns.map(|(first, last)| {
        let key = if first == last { "context.change.turn" } else { "context.change.turns" };
        say!(key, first = first, last = last)
    }));
    lines.extend(change.starts.iter().map(|start| format!("> {start}")));
    let (before, after) = (round(change.tokens_before), round(change.tokens_after));
    lines.push(say!("context.change.tokens", before = before, after = after));
    lines
}

/// Such as `172K`, since it is an estimate.
fn round(tokens: u64) -> String {
    match tokens {
        ..1000 => tokens.to_string(),
        1000..999_500 => format!("{:.0}K", tokens as f64 / 1e3),
        _ => format!("{:.1}M", tokens as f64 / 1e6).replace(".0", ""),
    }
}
