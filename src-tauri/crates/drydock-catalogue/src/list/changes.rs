//! Which changes are worth trying on some sessions, as far as their rows tell.

use drydock_base::api::ChangeBlockedReason::*;
use drydock_base::api::SessionChange::*;
use drydock_base::api::{
    Activity, ChangeBlockedReason, FormatAge, SelectionSummary, Session, SessionChange,
};

/// Each change, and what stands in its way. The first that applies is the one to tell.
const BLOCKED_WHEN: [(SessionChange, &[ChangeBlockedReason]); 12] = [
    (Repair, &[ReadOnly, InStore, Held, Busy]),
    (Salvage, &[ReadOnly, InStore, Held, Busy, Newer]),
    (Upgrade, &[ReadOnly, InStore, Held, Busy]),
    (Compact, &[ReadOnly, InStore, Held, Busy, Newer, Damaged]),
    (Move, &[ReadOnly, InStore, Busy, Subagent, Newer, Damaged]),
    (Rename, &[ReadOnly, InStore, Held, Busy, Newer, Damaged]),
    (Pin, &[ReadOnly, Subagent, Archived]),
    (Unpin, &[ReadOnly]),
    (Archive, &[ReadOnly, Busy, Subagent]),
    (Unarchive, &[ReadOnly]),
    (Tag, &[ReadOnly, Subagent]),
    (Delete, &[ReadOnly, InStore, Held, Busy]),
];

pub(super) fn summarise(sessions: &[Session], is_read_only: bool) -> SelectionSummary {
    let mut summary = SelectionSummary {
        count: sessions.len() as u32,
        bytes: sessions.iter().map(|session| session.bytes).sum(),
        old: sessions.iter().filter(|it| it.format_age == FormatAge::Old).count() as u32,
        title: if let [only] = sessions { only.title.clone() } else { None },
        ..SelectionSummary::default()
    };
    for (change, reasons) in BLOCKED_WHEN {
        if sessions.iter().any(|session| is_offered(change, session, sessions.len())) {
            summary.offered.push(change);
        }
        let reason = |session| reasons.iter().find(|it| applies(**it, session, is_read_only));
        if let Some(first) = sessions.first().and_then(reason)
            && sessions.iter().all(|session| reason(session).is_some())
        {
            summary.blocked.insert(change, *first);
        }
    }
    summary
}

fn is_offered(change: SessionChange, session: &Session, selected: usize) -> bool {
    match change {
        Repair => session.repairable,
        Upgrade => session.format_age == FormatAge::Old,
        Salvage => selected == 1 && (session.trouble.is_some() || session.needs_repair),
        Rename => selected == 1,
        Pin => !session.pinned,
        Unpin => session.pinned,
        Archive => !session.archived,
        Unarchive => session.archived,
        Compact | Move | Tag | Delete => true,
    }
}

fn applies(reason: ChangeBlockedReason, session: &Session, is_read_only: bool) -> bool {
    match reason {
        ReadOnly => is_read_only,
        InStore => session.in_store,
        Held => session.held,
        Busy => session.activity.is_some_and(|activity| activity != Activity::Idle),
        Subagent => session.has_parent,
        Archived => session.archived,
        Damaged => session.needs_repair,
        Newer => session.format_age == FormatAge::Newer,
    }
}
