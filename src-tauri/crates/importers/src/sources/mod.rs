//! The tools whose chats can be read.

mod aider;
mod chatgpt;
mod cherry_studio;
mod claude_ai;
mod claude_code;
mod cline;
mod codex;
mod continue_dev;
mod copilot_chat;
mod copilot_cli;
mod crush;
mod cursor;
pub mod deepseek;
mod gemini;
mod kilo;
mod kimi;
mod openai;
mod openclaw;
mod opencode;
mod pi;
mod qoder;
mod qwen;
mod reasonix;
#[cfg(test)]
mod tests;
mod workbuddy;
mod zcode;

use std::path::PathBuf;

use crate::input::Input;
use crate::{Conversation, Machine, Result, Sink};

/// The first that claims a file reads it, so the more particular come first.
pub static SOURCES: &[Source] = &[
    qwen::SOURCE,
    qoder::SOURCE,
    claude_code::SOURCE,
    codex::SOURCE,
    gemini::SOURCE,
    zcode::SOURCE,
    kilo::SOURCE,
    opencode::SOURCE,
    cursor::SOURCE,
    aider::SOURCE,
    continue_dev::SOURCE,
    cline::SOURCE,
    copilot_chat::SOURCE,
    copilot_cli::SOURCE,
    kimi::SOURCE,
    workbuddy::SOURCE,
    pi::SOURCE,
    openclaw::SOURCE,
    reasonix::SOURCE,
    crush::SOURCE,
    cherry_studio::SOURCE,
    chatgpt::SOURCE,
    claude_ai::SOURCE,
    deepseek::SOURCE,
    openai::SOURCE,
];

pub struct Source {
    /// Stable: imported sessions record it.
    pub name: &'static str,
    pub label: &'static str,
    /// Its files on a machine, if it has usual places.
    pub(crate) files: fn(&Machine) -> Vec<PathBuf>,
    pub(crate) claims: fn(&Input) -> bool,
    pub(crate) read: fn(&Input, Sink) -> Result,
}

impl Source {
    pub fn named(name: &str) -> Option<&'static Self> {
        SOURCES.iter().find(|source| source.name == name)
    }

    pub(crate) fn claiming(input: &Input) -> Option<&'static Self> {
        SOURCES.iter().find(|source| (source.claims)(input))
    }
}

impl Conversation {
    /// Adds a subagent for each of `files`. One that cannot be read does not cost the parent.
    fn adopt(&mut self, input: &Input, files: Vec<PathBuf>, read: impl Fn(&Input) -> Result<Self>) {
        for file in files {
            match input.other(&file).and_then(|input| read(&input)) {
                Ok(subagent) => self.subagents.push(subagent),
                Err(_) => self.unreadable_record(),
            }
        }
    }
}
