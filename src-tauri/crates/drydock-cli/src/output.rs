//! Answers go to stdout; progress and messages to stderr. Text from logs never controls a terminal.

use std::borrow::Cow;
use std::cell::Cell;
use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;
use std::rc::Rc;
use std::sync::{LazyLock, OnceLock};

use drydock_core::api::{Error, Failure, Job, Result};
use drydock_core::{Drydock, Redactor};
use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;
use serde_json::json;

use crate::language::{join_sentences, messages, reason, say, variant};

#[derive(Clone)]
pub struct Output {
    pub is_json: bool,
    has_failed: Rc<Cell<bool>>,
    progress: ProgressBar,
}

impl Output {
    pub fn new(is_json: bool) -> Self {
        let style = ProgressStyle::with_template("{msg} {wide_bar} {pos}/{len}")
            .expect("the template is valid");
        Self { is_json, has_failed: Rc::default(), progress: ProgressBar::new(0).with_style(style) }
    }

    /// A job that draws its progress on a terminal, and that Ctrl-C cancels.
    pub fn job(&self) -> Job {
        let bar = self.progress.clone();
        let job = Job::new(move |progress| {
            if bar.is_hidden() {
                return;
            }
            bar.set_message(variant("cli.phase", &progress.phase));
            bar.set_length(progress.total);
            bar.set_position(progress.done);
        });
        let (cancelled, mut was_asked) = (job.clone(), false);
        // Without the handler Ctrl-C ends the process, which the journal also survives.
        let _ = ctrlc::set_handler(move || {
            if std::mem::replace(&mut was_asked, true) {
                std::process::exit(130);
            }
            cancelled.cancel();
        });
        job
    }

    /// Prints `value` for scripts, or else `lines` for people.
    pub fn answer<L: IntoIterator<Item = String>>(
        &self,
        value: &impl Serialize,
        lines: impl FnOnce() -> L,
    ) {
        if self.is_json {
            self.json(value);
        } else {
            lines().into_iter().all(|line| self.line(&one_line(&line)));
        }
    }

    /// The names of the columns that follow. A file or a program gets only the rows.
    pub fn heading(&self, text: impl FnOnce() -> String) {
        if !self.is_json && io::stdout().is_terminal() {
            self.line(&console::style(text()).bold().to_string());
        }
    }

    pub fn json(&self, value: &impl Serialize) {
        self.print(|out| {
            let mut out = io::BufWriter::new(out);
            serde_json::to_writer(&mut out, value)?;
            writeln!(out).and_then(|()| out.flush())
        });
    }

    /// Prints `text` as it is. False once stdout takes no more.
    pub fn line(&self, text: &str) -> bool {
        self.write(text) && self.write("\n")
    }

    pub fn write(&self, text: &str) -> bool {
        self.print(|mut out| out.write_all(text.as_bytes()))
    }

    /// Prints all of `file`, which need not be text.
    pub fn copy(&self, mut file: impl io::Read) -> bool {
        self.print(|mut out| io::copy(&mut file, &mut out).and_then(|_| out.flush()))
    }

    fn print(&self, write: impl FnOnce(io::Stdout) -> io::Result<()>) -> bool {
        if !self.progress.is_finished() {
            self.progress.finish_and_clear();
        }
        match write(io::stdout()) {
            Ok(()) => return true,
            // The reader has seen enough, as `head` does.
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => {}
            Err(error) => self.complain(&say!("cli.cannotWrite", detail = error.to_string())),
        }
        false
    }

    pub fn message(&self, text: &str) {
        self.progress.finish_and_clear();
        let _ = writeln!(io::stderr(), "{}", one_line(text));
    }

    pub fn mark_failed(&self) {
        self.has_failed.set(true);
    }

    /// Says something that makes the command exit with 1.
    pub fn complain(&self, text: &str) {
        self.mark_failed();
        self.message(text);
    }

    pub fn complain_of(&self, failure: &Failure) {
        // A message may end in another program's words.
        let sentence =
            say!("common.sentence", text = reason(failure).trim_end_matches(['.', '。']));
        self.complain(&join_sentences(&sentence, &messages().hint(&failure.error)));
        if let Error::ChangedSince { id, earlier: Some(version) } = &failure.error {
            self.message(&say!("cli.versions.restoreHint", id = id, version = version));
        }
    }

    pub fn fail(&self, failure: Failure) {
        self.complain_of(&failure);
        if self.is_json {
            self.json(&json!({"error": failure}));
        }
    }

    pub fn exit_code(&self) -> ExitCode {
        self.progress.finish_and_clear();
        if self.has_failed.get() { ExitCode::FAILURE } else { ExitCode::SUCCESS }
    }
}

/// `text` with every character that a terminal would obey spelt out, but newlines and tabs.
pub fn inert(text: &str) -> String {
    let is_active = |c: char| {
        c.is_control() && !matches!(c, '\n' | '\t')
            || matches!(c, '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}')
    };
    let mut inert = String::with_capacity(text.len());
    for c in text.replace("\r\n", "\n").chars() {
        if is_active(c) { inert.extend(c.escape_default()) } else { inert.push(c) }
    }
    inert
}

/// Whether people read the answer as it comes. A file or a program gets secrets as they are.
pub fn hides_secrets() -> bool {
    static IS_TERMINAL: LazyLock<bool> = LazyLock::new(|| io::stdout().is_terminal());
    *IS_TERMINAL
}

static REDACTOR: OnceLock<Redactor> = OnceLock::new();

/// Has [`on_screen`] mask the secrets of these sessions also where they are repeated bare.
pub fn learn_secrets(drydock: &Drydock, ids: &[String], job: &Job) -> Result<()> {
    if hides_secrets() && !ids.is_empty() {
        let known = drydock.search.known_secrets(ids, job)?;
        REDACTOR.get_or_init(|| known.redactor());
    }
    Ok(())
}

/// `text`, with its secrets masked if [`hides_secrets`].
pub fn on_screen(text: &str) -> Cow<'_, str> {
    match REDACTOR.get() {
        Some(redactor) => redactor.mask(text),
        None if hides_secrets() => drydock_core::mask_secrets(text),
        None => text.into(),
    }
}

fn one_line(text: &str) -> String {
    inert(text).replace(['\n', '\t'], " ")
}

pub fn size(bytes: u64) -> String {
    bytesize::ByteSize(bytes).display().si().to_string()
}

pub fn time(millis: i64) -> String {
    let local = jiff::Timestamp::from_millisecond(millis)
        .map(|time| time.to_zoned_datetime(jiff::tz::TimeZone::system()));
    local.map_or_else(|_| "?".to_owned(), |time| time.strftime("%Y-%m-%d %H:%M").to_string())
}

/// The spaces that fill `words` of the catalogue to `columns`. A Chinese character takes two.
pub fn padding(words: &str, columns: usize) -> String {
    let width = words.chars().map(|c| if c.is_ascii() { 1 } else { 2 }).sum();
    " ".repeat(columns.saturating_sub(width))
}

/// `words` of the catalogue, at the left of a column.
pub fn padded(words: &str, columns: usize) -> String {
    format!("{words}{}", padding(words, columns))
}
