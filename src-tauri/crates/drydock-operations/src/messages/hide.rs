//! Hides messages from the model, and shows them again.

use std::sync::Arc;

use drydock_base::api::{Affected, ContextChange, Error, MessageChoice, Result};
use drydock_catalogue::transcript::parse_key;
use drydock_catalogue::{SessionEntry, shown_start};
use drydock_journal::PlanBuilder;
use drydock_transfer::{HidingChange, read_context};
use dsh_log::Header;
use dsh_log::attachment::Digest;
use dsh_log::context::{Hiding, MessageGroup, MessageRole, ModelContext};

use super::{check_turn, session_to_change};
use crate::rewrite;

/// A preview quotes this many of the messages.
const QUOTED: usize = 3;

pub fn hide(draft: &mut PlanBuilder, choice: &MessageChoice, shortens: bool) -> Result<()> {
    change(draft, choice, |context, chosen, wanted| {
        let sent = context.groups();
        let is_sent = |row: u64| sent.iter().any(|group| group.row == row && group.open_calls == 0);
        let mut rows = Vec::new();
        for (message, row) in &chosen.messages {
            if context.group(*row).is_some_and(|group| group.role == MessageRole::Instructions) {
                return Err(Error::MessageMustStay { message_id: message.clone() });
            } else if !is_sent(*row) && !context.can_show(*row) {
                return Err(Error::MessageNotSent { message_id: message.clone() });
            } else if shortens && !context.group(*row).is_some_and(MessageGroup::is_long) {
                return Err(Error::NothingToShorten);
            }
            rows.push(*row);
        }
        let in_turns = sent.iter().filter(|it| chosen.has_turn(it.turn) && it.open_calls == 0);
        rows.extend(in_turns.map(|group| group.row));
        let is_in_turns =
            |row: &u64| context.group(*row).is_some_and(|it| chosen.has_turn(it.turn));
        if let Some((first, last)) = chosen.turns
            && !rows.iter().chain(&wanted.whole).any(is_in_turns)
        {
            return Err(Error::TurnsNotSent { first, last });
        }
        if shortens {
            rows.retain(|row| context.group(*row).is_some_and(MessageGroup::is_long));
            if rows.is_empty() || !chosen.images.is_empty() {
                return Err(Error::NothingToShorten);
            }
        }
        for row in rows {
            if shortens { wanted.shorten(row) } else { wanted.hide(row) }
        }
        for image in &chosen.images {
            let places = context.places_of_image(image);
            if places.is_empty() && !wanted.images.iter().any(|(id, _)| id == image) {
                return Err(Error::MessageNotSent { message_id: image.clone() });
            }
            wanted.images.extend(places);
        }
        Ok(())
    })
}

pub fn unhide(draft: &mut PlanBuilder, choice: &MessageChoice) -> Result<()> {
    change(draft, choice, |context, chosen, wanted| {
        // A message that is hidden as a whole comes back as it was, without its hidden image.
        let named: Vec<_> = chosen.messages.iter().filter(|it| !wanted.has(it.1)).collect();
        let is_chosen = |group: &MessageGroup| {
            chosen.has_turn(group.turn) || named.iter().any(|it| it.1 == group.row)
        };
        wanted.images.retain(|(id, seq)| {
            !chosen.images.contains(id) && !context.group_of_image(*seq).is_some_and(is_chosen)
        });
        let is_in_turns =
            |row: &&u64| context.group(**row).is_some_and(|it| chosen.has_turn(it.turn));
        let in_turns = wanted.whole.iter().chain(&wanted.shortened).filter(is_in_turns);
        let in_turns: Vec<_> = in_turns.map(|row| (format!("{row}.0"), *row)).collect();
        for (message, row) in chosen.messages.iter().chain(&in_turns) {
            if wanted.has(*row) && !context.can_show(*row) {
                return Err(Error::MessageCompacted { message_id: message.clone() });
            }
            wanted.show(*row);
        }
        Ok(())
    })
}

/// Hides the least that gets a session going whose every turn fails. Returns what the preview lists.
pub fn get_going(draft: &mut PlanBuilder, entry: &Arc<SessionEntry>) -> Result<Affected> {
    draft.check_not_held(entry)?;
    draft.check_not_continued(entry)?;
    let header = rewrite::sound_header(draft, entry)?;
    let remedy = remedy(draft, entry)?;
    let (change, context) = remedy.ok_or_else(|| Error::HidingCannotHelp { id: entry.id() })?;
    add_to_plan(draft, entry, header, change);
    Ok(Affected { context: Some(context), ..entry.to_affected() })
}

/// What it takes to get the sound log of `entry` going. None if it goes, or if hiding cannot help.
pub fn remedy(
    draft: &PlanBuilder,
    entry: &SessionEntry,
) -> Result<Option<(HidingChange, ContextChange)>> {
    let Some(refusal) = entry.summary.failed_turns.refusal() else { return Ok(None) };
    let context = read_context(entry, entry.summary.events, draft.job)?;
    let wanted = context.remedy(refusal);
    wanted.map(|wanted| work_out(draft, entry, context, &wanted)).transpose()
}

/// What a [`MessageChoice`] names in one log.
struct ChosenMessages {
    /// Each as it was named, with the row of its group.
    messages: Vec<(String, u64)>,
    images: Vec<String>,
    turns: Option<(u32, u32)>,
}

impl ChosenMessages {
    fn find(entry: &SessionEntry, context: &ModelContext, choice: &MessageChoice) -> Result<Self> {
        let turns = choice.turns.map(|it| (it.first, it.last.unwrap_or(entry.summary.turns)));
        if let Some((first, last)) = turns {
            check_turn(entry, first).and(check_turn(entry, last))?;
        } else if choice.messages.is_empty() {
            return Err(Error::NoMessageChosen);
        }
        let turns = turns.map(|(one, other)| (one.min(other), one.max(other)));
        let mut chosen = Self { messages: Vec::new(), images: Vec::new(), turns };
        for message in &choice.messages {
            let group = parse_key(message).and_then(|(row, part)| context.group_at(row, part));
            let is_attached =
                |digest| entry.summary.attachments.iter().any(|it| *it.digest() == digest);
            match group.filter(|group| group.role != MessageRole::Note) {
                Some(group) => chosen.messages.push((message.clone(), group.row)),
                None if Digest::from_id(message).is_some_and(is_attached) => {
                    chosen.images.push(message.clone())
                }
                None => {
                    return Err(Error::NoMessage { id: entry.id(), message_id: message.clone() });
                }
            }
        }
        Ok(chosen)
    }

    fn has_turn(&self, turn: u32) -> bool {
        self.turns.is_some_and(|(first, last)| (first..=last).contains(&turn))
    }
}

/// `edit` turns what is hidden into what is to be.
fn change(
    draft: &mut PlanBuilder,
    choice: &MessageChoice,
    edit: impl FnOnce(&ModelContext, &ChosenMessages, &mut Hiding) -> Result<()>,
) -> Result<()> {
    let (entry, header) = session_to_change(draft, &choice.id)?;
    let context = read_context(&entry, entry.summary.events, draft.job)?;
    let mut wanted = context.hiding();
    edit(&context, &ChosenMessages::find(&entry, &context, choice)?, &mut wanted)?;
    if wanted == context.hiding() {
        return draft.attempt_on(&entry, |_| Err(Error::Unchanged { id: entry.id() }));
    }
    let (change, context) = work_out(draft, &entry, context, &wanted)?;
    add_to_plan(draft, &entry, header, change);
    draft.add_subject(&entry.id(), entry.summary.title.as_deref());
    draft.list_session(Affected { context: Some(context), ..entry.to_affected() });
    Ok(())
}

fn work_out(
    draft: &PlanBuilder,
    entry: &SessionEntry,
    context: ModelContext,
    wanted: &Hiding,
) -> Result<(HidingChange, ContextChange)> {
    let (described, log) = (describe(&context, wanted), (context, entry.summary.events));
    let (change, after) = HidingChange::new(entry, log, wanted, draft.time(), draft.job)?;
    Ok((change, ContextChange { tokens_after: after.tokens(), ..described }))
}

fn add_to_plan(
    draft: &mut PlanBuilder,
    entry: &Arc<SessionEntry>,
    header: Header,
    HidingChange { cleared, added }: HidingChange,
) {
    if !cleared.is_empty() || !draft.try_append(entry, &added) {
        rewrite::carry_over(draft, entry, header, move |event| cleared.apply(event), added);
    }
}

fn describe(context: &ModelContext, wanted: &Hiding) -> ContextChange {
    let before = context.hiding();
    let hidden: Vec<_> = wanted.whole.difference(&before.whole).collect();
    let shortened: Vec<_> = wanted.shortened.difference(&before.shortened).collect();
    let shown: Vec<_> =
        before.whole.union(&before.shortened).filter(|it| !wanted.has(**it)).collect();
    let changed = hidden.iter().chain(&shortened).chain(&shown);
    let groups = changed.filter_map(|row| context.group(**row));
    let turns = groups.clone().map(|group| group.turn);
    let starts = groups.map(|group| format!("{} {}", group.tools.join(" "), shown_start(group)));
    let starts = starts.map(|it| it.trim().to_owned()).filter(|it| !it.is_empty());
    ContextChange {
        hidden: (hidden.len() + wanted.images.difference(&before.images).count()) as u32,
        shortened: shortened.len() as u32,
        shown: (shown.len() + before.images.difference(&wanted.images).count()) as u32,
        turns: turns.clone().min().zip(turns.max()),
        starts: starts.take(QUOTED).collect(),
        ..ContextChange::of_tokens(context.tokens(), 0)
    }
}
