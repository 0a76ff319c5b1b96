//! Turns a log into the conversation that a person reads, a page at a time.

mod entries;
mod markdown;
mod outline;
mod page_reader;
mod page_starts;
mod passages;
mod secrets;
mod send_states;
mod terminal;
mod tools;

use drydock_base::api::{Page, Result, TranscriptEntry};
use dsh_home::{At, Location};
use dsh_log::Mark;

use self::entries::TranscriptBuilder;
pub use self::entries::{parse_key, position_of};
pub use self::markdown::shown_text;
pub use self::page_reader::LastConverted;
pub use self::page_starts::PageStarts;
pub use self::passages::{Passage, Passages};
pub use self::secrets::{FamilySecrets, secrets_in};
pub use self::send_states::{SendState, SendStates, Visibility};
pub use self::terminal::{TextLook, coloured_pieces, has_terminal_codes, without_terminal_codes};
use crate::{Catalogue, SessionEntry};

/// The last page that was read to the log's end, kept so that following a live session reads only
/// what is appended.
pub struct LastPage {
    page: (Location, u64, u32),
    entries: TranscriptBuilder,
    mark: Mark,
}

impl Catalogue {
    /// Pages count from 0. One past the end is empty.
    pub fn page(&self, id: &str, number: u32) -> Result<Page> {
        let (_, session, page_index) = self.find_to_read(id)?;
        let (pages, edition) = (page_index.starts.pages(), format!("{:x}", page_index.edition));
        let Some(start) = page_index.starts.start(number) else {
            return Ok(Page { number, entries: Vec::new(), secrets: Vec::new(), pages, edition });
        };
        let end = page_index.starts.start(number + 1).map(|next| next.row);
        let page = (session.location.clone(), page_index.edition, number);

        let tail = self
            .last_page
            .lock()
            .take_if(|tail| tail.page == page && end.is_none_or(|end| tail.mark.rows() <= end));
        let (mut entries, mark) = match tail {
            Some(tail) => (tail.entries, Some(tail.mark)),
            None => (TranscriptBuilder::new(&session, start.row, start.turn), start.mark),
        };
        let mut stopped = mark;
        if end != Some(entries.rows()) {
            stopped = self.read_from((&session, &page_index), (entries.rows(), mark), |event| {
                entries.push(&event);
                end != Some(entries.rows())
            })?;
        }

        let shown = entries.all().to_vec();
        if let Some(mark) = stopped.filter(|_| end.is_none()) {
            *self.last_page.lock() = Some(LastPage { page, entries, mark });
        }
        Ok(Page { number, secrets: secrets_in(&shown), entries: shown, pages, edition })
    }

    /// Hands the whole transcript to `visit`, in order and in bounded memory, until it says `false`.
    pub fn transcript(&self, id: &str, visit: impl FnMut(TranscriptEntry) -> bool) -> Result<()> {
        each_entry(self.find_anywhere(id)?.as_ref(), visit)
    }

    /// Hands each event to `visit` as a line of JSON, until it says `false`.
    pub fn events(&self, id: &str, mut visit: impl FnMut(&str) -> bool) -> Result<()> {
        let (_, session) = self.find(id)?;
        let mut reader = session.open()?;
        reader.all(|event| visit(&event.to_string()));
        Ok(reader.finish().map(drop).at(&session.file)?)
    }
}

pub fn each_entry(
    session: &SessionEntry,
    mut visit: impl FnMut(TranscriptEntry) -> bool,
) -> Result<()> {
    let (mut reader, mut entries) = (session.open()?, TranscriptBuilder::new(session, 0, 0));
    let is_wanted = reader.all(|event| {
        entries.push(&event);
        entries.take_settled().into_iter().all(&mut visit)
    });
    reader.finish().at(&session.file)?;
    let _ = is_wanted && entries.all().iter().cloned().all(visit);
    Ok(())
}

/// The start of `text`, with each run of white space as one space.
fn one_line(text: &str, max_chars: usize) -> String {
    let mut words =
        text.split_whitespace().flat_map(|word| [" ", word]).skip(1).flat_map(str::chars);
    let mut line: String = words.by_ref().take(max_chars).collect();
    line.extend(words.next().map(|_| '…'));
    line
}
