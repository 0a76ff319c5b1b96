//! What all readable formats share: the transcript, cut to its mode and masked.
//!
//! A style is handed only [`Heading`] and [`DocumentPart`], which are made here, so none can leak a secret.

use std::collections::BTreeSet;
use std::io::{self, BufWriter, Write};

use base64::Engine as _;
use drydock_base::Messages;
use drydock_base::api::*;
use drydock_catalogue::transcript::{SendState, SendStates, each_entry};
use drydock_catalogue::{SessionEntry, stored_image};
use dsh_home::At;
use dsh_log::rows::ABANDONED;
use redact::{MaskCounts, Redactor};

use super::title_masking::masked_cut_title;
use super::tool_masking::{maskable_output, masked_diff};
use super::{ExportSet, part};

/// What `compressed` keeps of tool text, reasoning and context.
const SHORT_BYTES: usize = 8192;

pub trait DocumentStyle {
    /// Whether it can show images.
    const EMBEDS: bool = false;
    /// Whether it shows an edit as a diff, in the place of the arguments.
    const SHOWS_DIFFS: bool = false;
    /// Whether it says what the model is sent. That takes reading each log twice.
    const MARKS: bool = false;

    /// `is_first` also starts the file.
    fn open(&mut self, out: &mut dyn Write, heading: &Heading, is_first: bool) -> io::Result<()>;
    /// Says how the next part is sent. `shortened` is sent in the place of a tool's result.
    fn mark(
        &mut self,
        _: &mut dyn Write,
        _: SendState,
        _shortened: Option<DocumentMessage>,
    ) -> io::Result<()> {
        Ok(())
    }
    fn add(&mut self, out: &mut dyn Write, part: DocumentPart) -> io::Result<()>;
    fn close(&mut self, _: &mut dyn Write) -> io::Result<()> {
        Ok(())
    }
    fn finish(&mut self, _: &mut dyn Write) -> io::Result<()> {
        Ok(())
    }
}

pub struct Heading {
    pub id: String,
    pub title: Option<String>,
    pub cwd: Option<String>,
    pub parent: Option<String>,
    pub is_subagent: bool,
    pub created_at: jiff::Timestamp,
}

impl Heading {
    pub fn title(&self, messages: &Messages) -> String {
        let title = self.title.clone().unwrap_or_else(|| messages.text("common.untitled"));
        one_line(&if self.is_subagent {
            format!("{}: {title}", messages.text("document.subagent"))
        } else {
            title
        })
    }

    pub fn facts(&self) -> String {
        let time = self.created_at.strftime("%Y-%m-%d %H:%M UTC").to_string();
        let facts = [Some(&time), self.cwd.as_ref(), Some(&self.id)];
        one_line(&facts.into_iter().flatten().map(String::as_str).collect::<Vec<_>>().join(" · "))
    }
}

pub enum DocumentPart {
    Prompt(DocumentMessage),
    Reply(DocumentMessage),
    Reasoning(String),
    Context {
        source: String,
        message: DocumentMessage,
    },
    Summary(String),
    Tool {
        name: String,
        /// Empty if there are `diffs`.
        arguments: String,
        diffs: Vec<Diff>,
        result: Option<DocumentMessage>,
        failed: bool,
    },
    /// A line about the conversation, in the document's language.
    Remark(String),
}

impl DocumentPart {
    /// What it gives the model to read.
    fn input_mut(&mut self) -> Option<&mut DocumentMessage> {
        match self {
            Self::Prompt(message) | Self::Context { message, .. } => Some(message),
            Self::Tool { result, .. } => result.as_mut(),
            _ => None,
        }
    }
}

pub struct DocumentMessage {
    pub text: String,
    pub attachments: Vec<Attached>,
}

impl DocumentMessage {
    fn mark_offloaded(&mut self, places: &[usize]) {
        for (place, attached) in self.attachments.iter_mut().enumerate() {
            attached.is_offloaded = places.binary_search(&place).is_ok();
        }
    }
}

pub struct Attached {
    pub name: String,
    /// A `data:` URL, for an image that is in the home and is to be shown.
    pub image: Option<String>,
    /// The model is no longer sent it. Only a style that `MARKS` is told.
    pub is_offloaded: bool,
}

pub fn write<S: DocumentStyle>(
    set: &ExportSet,
    out: impl Write,
    mut style: S,
    options: &ExportOptions,
    job: &Job,
) -> Result<ExportContents> {
    let (mut out, mut contents) = (BufWriter::new(out), ExportContents::default());
    let guests = set.sessions.iter().flat_map(|entry| &entry.summary.guests);
    let guests: BTreeSet<_> = guests.cloned().collect();
    let mut parts = PartMaker {
        set,
        options,
        redactor: set.exporter.redactor(options).map(|redactor| redactor.with_guests(guests)),
        embeds: S::EMBEDS && options.attachments,
        shows_diffs: S::SHOWS_DIFFS,
        found: MaskCounts::new(),
        embedded: 0,
    };
    for (done, entry) in set.sessions.iter().enumerate() {
        job.report(Phase::Writing, done, set.sessions.len())?;
        let session = set.view.row(entry);
        if let Some(redactor) = &mut parts.redactor {
            set.exporter.tell_secrets(redactor, entry, job);
        }
        style.open(&mut out, &parts.heading(&session, entry), done == 0).at(set.path)?;
        let mut written = Ok(());
        let mut add = |entry: TranscriptEntry, send_states: &mut SendStates| {
            if options.part.as_ref().is_some_and(|it| !part::holds(it, &entry, options.mode)) {
                return Ok(());
            }
            let Some(mut part) = parts.part(entry.body) else { return Ok(()) };
            if entry.hidden && !S::MARKS {
                let remark = Messages::of(options.language).text("document.hidden");
                style.add(&mut out, DocumentPart::Remark(remark))?;
            }
            let shortened = send_states.take_shortened(&entry.key);
            let mut shortened = shortened.map(|(text, files)| parts.aside(text, files));
            if let Some(sent) = shortened.as_mut().or(part.input_mut()) {
                sent.mark_offloaded(&send_states.offloaded(&entry.key));
            }
            style.mark(&mut out, send_states.get(&entry.key), shortened)?;
            style.add(&mut out, part)
        };
        let send_states = if S::MARKS { SendStates::of(entry) } else { Ok(SendStates::default()) };
        let read = send_states.and_then(|mut send_states| {
            each_entry(entry, |entry| {
                written = add(entry, &mut send_states);
                written.is_ok() && !job.is_cancelled()
            })
        });
        written.and_then(|()| style.close(&mut out)).at(set.path)?;
        match read {
            Ok(()) => contents.sessions.push(Subject::new(session.id, session.title)),
            Err(error) => contents.skipped.push(Skipped::new(&session.id, session.title, error)),
        }
    }
    job.proceed()?;
    style.finish(&mut out).and_then(|()| out.flush()).at(set.path)?;
    Ok(ExportContents { masked: Masked::all(parts.found), attachments: parts.embedded, ..contents })
}

struct PartMaker<'a> {
    set: &'a ExportSet<'a>,
    options: &'a ExportOptions,
    redactor: Option<Redactor>,
    embeds: bool,
    shows_diffs: bool,
    found: MaskCounts,
    embedded: u32,
}

impl PartMaker<'_> {
    fn heading(&mut self, session: &Session, entry: &SessionEntry) -> Heading {
        // A part is for other people, who have no use for the folder.
        let cwd = session.cwd.clone().filter(|_| self.options.part.is_none());
        Heading {
            id: session.id.clone(),
            title: session.title.clone().map(|title| self.mask_title(title, entry)),
            cwd: cwd.map(|cwd| self.mask(cwd)),
            parent: session.parent.clone(),
            is_subagent: session.kind == SessionKind::Subagent,
            created_at: jiff::Timestamp::from_millisecond(session.created_at).unwrap_or_default(),
        }
    }

    fn mask_title(&mut self, title: String, session: &SessionEntry) -> String {
        let cut = self.redactor.as_ref().and_then(|it| masked_cut_title(it, &title, session));
        cut.unwrap_or_else(|| self.mask(title))
    }

    fn part(&mut self, body: EntryBody) -> Option<DocumentPart> {
        let messages = Messages::of(self.options.language);
        let is_named = matches!(self.options.part, Some(SessionPart::Message { .. }));
        Some(match body {
            EntryBody::User { text, attachments } => {
                DocumentPart::Prompt(self.message(text, attachments))
            }
            EntryBody::Assistant { text, attachments } => {
                DocumentPart::Reply(self.message(text, attachments))
            }
            EntryBody::Gap => DocumentPart::Remark(messages.text("document.gap")),
            EntryBody::Compaction { summary } => DocumentPart::Summary(self.mask(summary)),
            // It holds prompts and answers, which no mode drops or cuts.
            EntryBody::Context { source, text, attachments } if source == ABANDONED => {
                DocumentPart::Context { source, message: self.message(text, attachments) }
            }
            _ if self.options.mode == Some(Mode::Compact) && !is_named => return None,
            EntryBody::Reasoning { text, .. } => {
                DocumentPart::Reasoning(self.aside(text, Vec::new()).text)
            }
            EntryBody::Context { source, text, attachments } => DocumentPart::Context {
                source: self.label(source),
                message: self.aside(text, attachments),
            },
            EntryBody::Timeline { text, .. } => DocumentPart::Context {
                source: "timeline".to_owned(),
                message: self.message(text, Vec::new()),
            },
            EntryBody::Tool(tool) => self.tool(tool),
            EntryBody::Subagent { session_id, label } => DocumentPart::Remark(format!(
                "{}: {}",
                messages.text("document.subagent"),
                self.label(label.unwrap_or(session_id))
            )),
            EntryBody::ForkPoint { .. } => {
                DocumentPart::Remark(messages.text("document.forkPoint"))
            }
            EntryBody::Stopped { reason, message } => DocumentPart::Remark(format!(
                "{} ({})",
                messages.text("document.stopped"),
                self.label(message.unwrap_or(reason))
            )),
        })
    }

    fn tool(&mut self, tool: ToolUse) -> DocumentPart {
        let ToolUse { name, arguments, output, failed, diffs, attachments, .. } = tool;
        let diffs = self.diffs(diffs).unwrap_or_default();
        let output = match &self.redactor {
            Some(redactor) => output.map(|output| maskable_output(redactor, output)),
            None => output,
        };
        DocumentPart::Tool {
            name: self.label(name),
            arguments: if diffs.is_empty() { self.arguments(arguments) } else { String::new() },
            diffs,
            result: output.map(|output| self.aside(output, attachments)),
            failed,
        }
    }

    /// None if the call is to be shown by its arguments.
    fn diffs(&mut self, diffs: Vec<Diff>) -> Option<Vec<Diff>> {
        let bytes: usize = diffs.iter().flat_map(|it| &it.lines).map(|it| it.text.len()).sum();
        let is_too_long = self.options.mode == Some(Mode::Compressed) && bytes > SHORT_BYTES;
        if !self.shows_diffs || is_too_long {
            return None;
        }
        let Some(redactor) = &self.redactor else { return Some(diffs) };
        diffs.into_iter().map(|diff| masked_diff(redactor, diff, &mut self.found)).collect()
    }

    fn mask(&mut self, text: String) -> String {
        match &self.redactor {
            Some(redactor) => redactor.mask_counting(&text, &mut self.found).into_owned(),
            None => text,
        }
    }

    fn label(&mut self, text: String) -> String {
        one_line(&self.mask(text))
    }

    /// They stay JSON, if they were.
    fn arguments(&mut self, mut text: String) -> String {
        if let Some(redactor) = &self.redactor {
            text = redactor.mask_json_text(&text, &mut self.found).into_owned();
        }
        match self.shorten(&text) {
            Some(start) => serde_json::json!({"text": start}).to_string(),
            None => text,
        }
    }

    fn message(&mut self, text: String, attachments: Vec<Attachment>) -> DocumentMessage {
        let attachments = attachments.into_iter().map(|it| self.attach(it)).collect();
        DocumentMessage { text: self.mask(text), attachments }
    }

    /// It is cut only once it is masked, or half a secret could slip through.
    fn aside(&mut self, text: String, attachments: Vec<Attachment>) -> DocumentMessage {
        let message = self.message(text, attachments);
        DocumentMessage { text: self.shorten(&message.text).unwrap_or(message.text), ..message }
    }

    fn shorten(&self, text: &str) -> Option<String> {
        (self.options.mode == Some(Mode::Compressed) && text.len() > SHORT_BYTES)
            .then(|| format!("{}…", &text[..text.floor_char_boundary(SHORT_BYTES)]))
    }

    fn attach(&mut self, attachment: Attachment) -> Attached {
        let (name, image) = match attachment {
            Attachment::File { name, .. } => (name, None),
            Attachment::Image { id, name, .. } => {
                let image =
                    self.embeds.then(|| stored_image(&self.set.view.home, &id).ok()).flatten();
                (name.unwrap_or(id), image)
            }
        };
        self.embedded += u32::from(image.is_some());
        let url = |Image { media_type, bytes }| {
            format!("data:{media_type};base64,{}", base64::prelude::BASE64_STANDARD.encode(bytes))
        };
        Attached { name: self.label(name), image: image.map(url), is_offloaded: false }
    }
}

pub fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// `text` with nothing in it that a terminal would obey when the file is printed.
pub fn inert(text: &str) -> String {
    let picture = |c: char| match c {
        '\n' | '\t' => c,
        '\0'..' ' => char::from_u32(0x2400 + u32::from(c)).unwrap_or(char::REPLACEMENT_CHARACTER),
        _ if c.is_control() => char::REPLACEMENT_CHARACTER,
        _ => c,
    };
    text.replace("\r\n", "\n").chars().map(picture).collect()
}

/// The heading of a tool call.
pub fn tool_label(messages: &Messages, name: &str, failed: bool) -> String {
    let verdict =
        if failed { format!(" ({})", messages.text("document.failed")) } else { String::new() };
    format!("{}: {name}{verdict}", messages.text("document.tool"))
}
