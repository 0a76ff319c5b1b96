//! Goes back to one of a session's turns: in a branch, or in the session itself.

use std::collections::{BTreeSet, HashSet};
use std::path::Path;

use drydock_base::api::{Affected, Error, Job, Notice, Result};
use drydock_catalogue::SessionEntry;
use drydock_journal::PlanBuilder;
use drydock_transfer::{CutLog, CutOptions, new_id, write_log};
use dsh_home::Location;
use dsh_home::registry::Intent;
use dsh_log::attachment::{Digest, Reference};
use dsh_log::{FORMAT, Header, title};

use super::{check_turn, session_to_change};
use crate::marks;
use crate::rewrite::{self, LogSource};

pub fn branch(draft: &mut PlanBuilder, id: &str, turn: u32, title: Option<&str>) -> Result<()> {
    let entry = &draft.session(id)?;
    if entry.delegator().is_some() {
        return Err(Error::IsSubagent { id: entry.id() });
    }
    let source = rewrite::sound_header(draft, entry)?;
    check_turn(entry, turn)?;
    let title = title.map_or_else(|| Ok(title_of_branch(draft, entry)), marks::typed_title)?;
    let header = Header {
        version: FORMAT,
        id: new_id(false),
        created_at: draft.time().try_into().unwrap_or_default(),
        parent: Some(entry.id()),
        seeded: true,
        side: false,
        ..source
    };
    let location = Location::of(&header).ok_or_else(|| Error::SessionDamaged { id: entry.id() })?;
    let log =
        CutLog::new(entry, options(draft, entry, &header, turn, Some(title.clone())), draft.job)?;
    let folder = header.cwd.as_deref().and_then(|cwd| draft.view.resolve_folder(cwd));
    draft.add_intents(folder.map(|folder| Intent::attach(&header.id, &folder)));
    draft.add_subject(&header.id, Some(&title));
    draft.list_session(Affected {
        title: Some(title),
        turns: turn,
        source_id: Some(entry.id()),
        context: Some(log.context.clone()),
        ..Affected::of_header(&header)
    });
    let (id, encoding) = (header.id.clone(), draft.view.encoding);
    let build_fn = move |folder: &Path, job: &Job| {
        write_log(folder, encoding, &id, |out| log.write(out, encoding, job))
    };
    draft.build(&header, location, Box::new(build_fn));
    Ok(())
}

pub fn rewind(draft: &mut PlanBuilder, id: &str, turn: u32) -> Result<()> {
    let (entry, header) = session_to_change(draft, id)?;
    draft.check_not_continued(&entry)?;
    rewrite::check_older_is_stale(&entry)?;
    check_turn(&entry, turn)?;
    draft.attempt_on(&entry, |draft| {
        let count @ 1.. = entry.summary.turns - turn else {
            return Err(Error::Unchanged { id: entry.id() });
        };
        let title = entry.summary.title.clone();
        let log = CutLog::new(&entry, options(draft, &entry, &header, turn, title), draft.job)?;
        let context = Some(log.context.clone());
        draft.list_session(Affected { turns: turn, context, ..entry.to_affected() });
        draft.add_notice(Notice::TurnsKeptAsVersion { count });
        draft.set_aside(&entry);
        let log = LogSource::written(move |out, encoding, job| log.write(out, encoding, job));
        rewrite::build(draft, &entry, &header, log, false);
        Ok(())
    })
}

fn options(
    draft: &PlanBuilder,
    entry: &SessionEntry,
    header: &Header,
    turn: u32,
    title: Option<String>,
) -> CutOptions {
    let lost_images = lost_images(draft, entry);
    CutOptions { header: header.clone(), turn, title, lost_images, time: draft.time() }
}

/// Going back past a compaction or a repair would send these again.
fn lost_images(draft: &PlanBuilder, entry: &SessionEntry) -> BTreeSet<Digest> {
    let home = &draft.view.home;
    let is_lost = |reference: &&Reference| {
        matches!(reference, Reference::Image { .. })
            && !home.stands_alone()
            && !home.has_intact(reference)
    };
    entry.summary.attachments.iter().filter(is_lost).map(|it| it.digest().clone()).collect()
}

/// As DSH names a fork, with the first number that no session has.
fn title_of_branch(draft: &PlanBuilder, entry: &SessionEntry) -> String {
    let title = entry.summary.title.as_deref().and_then(title::normalise).unwrap_or_default();
    let is_number = |end: &str| end.strip_suffix(')').is_some_and(|it| it.parse::<u16>().is_ok());
    let stem = match title.rsplit_once(" (") {
        Some((stem, end)) if entry.header().is_some_and(|it| it.seeded) && is_number(end) => stem,
        _ => &title,
    };
    let rows = draft.view.contents.entries.row_keys();
    let taken: HashSet<_> = rows.filter_map(|(_, row)| row.title.as_deref()).collect();
    let numbered = |number: usize| {
        let end = format!(" ({number})");
        let stem = &stem[..stem.floor_char_boundary(title::MAX_BYTES - end.len())];
        format!("{}{end}", stem.trim_end()).trim_start().to_owned()
    };
    (1..).map(numbered).find(|title| !taken.contains(title.as_str())).unwrap_or_default()
}
