//! The little that a backup must know of a log, found by parsing only the rows that can tell it.

use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

use dsh_home::Location;
use dsh_home::names::Generation;
use dsh_log::json::Json;
use dsh_log::{Code, Encoding, Event, Header, Kind, Lines, Reader, ZSTD_MAGIC, attachment, json};
use memchr::memmem::Finder;

use crate::manifest::SessionFacts;

const TELLING_WORDS: [&str; 4] =
    ["\"turn/start\"", "\"session/title\"", "\"agent-preset/selected\"", "\"attachmentId\""];

/// Of the first `length` bytes of the log at `path`. `known` has the facts of some of its start, and
/// the length of that, which then need not be read again.
pub fn skim(
    path: &Path,
    length: u64,
    generation: Generation,
    location: &Location,
    known: Option<(&SessionFacts, u64)>,
) -> io::Result<SessionFacts> {
    let (mut file, encoding) = (dsh_home::files::open(path)?, generation.encoding);
    let known = known.filter(|(facts, end)| {
        facts.cwd.is_some()
            && !facts.corrupt
            && starts_rows(&mut file, *end, encoding).unwrap_or(false)
    });
    let start = file.seek(SeekFrom::Start(known.map_or(0, |(_, end)| end)))?;
    let mut lines = Lines::new(file.take(length - start), encoding)?;
    let mut facts = SessionFacts { id: location.id(), ..SessionFacts::default() };
    let read = match known {
        Some((known, _)) => {
            facts.clone_from(known);
            read_rows(&mut lines, &mut facts)
        }
        None => {
            facts.progress = Some(Default::default());
            read_header(&mut lines, generation.version, &mut facts)
                .and_then(|()| read_rows(&mut lines, &mut facts))
        }
    };
    match read {
        // A row that is too long to read can still be copied.
        Err(error) if error.kind() != io::ErrorKind::FileTooLarge => Err(error),
        _ => Ok(facts),
    }
}

/// Whether a frame, or in a log that is not packed a line, starts at `offset`.
fn starts_rows(file: &mut (impl Read + Seek), offset: u64, encoding: Encoding) -> io::Result<bool> {
    let mut around = [0; 1 + ZSTD_MAGIC.len()];
    file.seek(SeekFrom::Start(offset.saturating_sub(1)))?;
    file.read_exact(&mut around)?;
    Ok(match encoding {
        Encoding::Zstd => around[1..] == ZSTD_MAGIC,
        Encoding::Raw => around[0] == b'\n',
    })
}

fn read_header(
    lines: &mut Lines<impl Read>,
    version: u32,
    facts: &mut SessionFacts,
) -> io::Result<()> {
    let first = lines.next_line()?.unwrap_or_default();
    let reader = Reader::open(first, Encoding::Raw, version)?;
    let header = reader.header().filter(|header| !header.id.is_empty()).cloned();
    if let Some(Header { id, cwd, parent, subagent, agent_preset, .. }) = header
        && !reader.finish()?.findings.has(Code::CorruptHeader)
    {
        (facts.id, facts.cwd, facts.preset) = (id, cwd, agent_preset);
        facts.delegator = parent.filter(|_| subagent);
    }
    Ok(())
}

fn read_rows(lines: &mut Lines<impl Read>, facts: &mut SessionFacts) -> io::Result<()> {
    let finders = TELLING_WORDS.map(Finder::new);
    while let Some(line) = lines.next_line()? {
        let kind = type_of(line);
        facts.newer |= kind.is_newer();
        if let Some(progress) = &mut facts.progress {
            progress.note(&kind, line, || parse(line)["time"].as_i64().unwrap_or_default());
        }
        if finders.iter().any(|finder| finder.find(line).is_some()) {
            let row = parse(line);
            let text = |key| row["data"][key].name().map(str::to_owned);
            match Kind::from(row["type"].text()) {
                Kind::TurnStart => facts.turns += 1,
                Kind::Title => facts.title = text("title"),
                Kind::AgentPresetSelected => facts.preset = text("agentPreset"),
                kind => facts.attachments.extend(attachment::references(&Event::new(kind, 0, row))),
            }
        }
    }
    facts.corrupt = lines.has_corrupt_frame();
    Ok(())
}

/// Null if it is no JSON.
fn parse(line: &[u8]) -> serde_json::Value {
    json::parse(&String::from_utf8_lossy(line)).unwrap_or_default()
}

/// DSH writes the type of a row first, so only what another program wrote is parsed.
fn type_of(line: &[u8]) -> Kind {
    let Some(rest) = line.strip_prefix(br#"{"type":""#) else {
        return Kind::from(parse(line)["type"].text());
    };
    let name = rest.split(|byte| *byte == b'"').next().unwrap_or_default();
    Kind::from(str::from_utf8(name).unwrap_or_default())
}
