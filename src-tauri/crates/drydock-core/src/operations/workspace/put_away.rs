//! Takes a workspace out of DSH's sidebar, and brings it back. No file of a session moves.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use dsh_home::files;
use dsh_home::registry::{Intent, Registry, Slot};
use dsh_log::json::Json;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{members, named_by, registered};
use crate::Drydock;
use crate::api::{Affected, Error, PutAway, Result};
use crate::catalogue::Entry;
use crate::change::{Draft, versioned};

const FOLDER: &str = "workspaces";
const KIT_FOLDER: &str = "session-kit-workspace-archive";

/// A workspace as it was.
#[derive(Debug, Clone, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Receipt {
    pub path: String,
    title: String,
    put_away_at: i64,
    /// Among the paths of the other workspaces.
    slot: Slot,
    /// In the sidebar's order.
    sessions: Vec<Member>,
}

#[derive(Debug, Clone, Hash, Serialize, Deserialize)]
struct Member {
    id: String,
    archived: bool,
    pin: Option<Slot>,
}

impl Receipt {
    /// The same on a machine where each folder is at its `place`.
    pub fn moved(mut self, place: impl Fn(&str) -> String) -> Self {
        self.path = place(&self.path);
        if let Slot::Before { followers, .. } = &mut self.slot {
            followers.iter_mut().for_each(|folder| *folder = place(folder));
        }
        self
    }
}

type ReceiptFile = (PathBuf, Receipt);

impl Drydock {
    /// Last put away first, with those of dsh-session-kit.
    pub fn put_away_workspaces(&self) -> Result<Vec<PutAway>> {
        let describe = |(file, receipt): ReceiptFile| PutAway {
            from_kit: !file.starts_with(self.store.root()),
            missing: crate::snapshot::real_folder(&receipt.path).is_none(),
            sessions: receipt.sessions.len() as u32,
            put_away_at: receipt.put_away_at,
            path: receipt.path,
            title: receipt.title,
        };
        Ok(self.receipts()?.into_iter().map(describe).collect())
    }

    pub(crate) fn receipts(&self) -> Result<Vec<ReceiptFile>> {
        Ok(self.receipts_and_errors()?.0)
    }

    /// One that cannot be read hides no other.
    pub(crate) fn receipts_and_errors(&self) -> Result<(Vec<ReceiptFile>, Vec<Error>)> {
        let (own, kits) = (self.store.root().join(FOLDER), self.home.root().join(KIT_FOLDER));
        let (mut receipts, mut errors) = (Vec::new(), Vec::new());
        for name in files::names_in(&own)?.iter().filter(|name| name.ends_with(".json")) {
            let file = own.join(name);
            match versioned::read(&file) {
                Ok(receipt) => receipts.extend(receipt.map(|receipt| (file, receipt))),
                Err(error) => errors.push(error),
            }
        }
        let registry = self.home.read_registry().unwrap_or_default();
        for file in files::names_in(&kits)?.iter().map(|name| kits.join(name).join("record.json")) {
            let record = versioned::read::<Value>(&file).ok().flatten();
            receipts.extend(record.and_then(|it| of_kit(&it, &registry)).map(|it| (file, it)));
        }
        receipts.sort_by_key(|(_, receipt)| std::cmp::Reverse(receipt.put_away_at));
        Ok((receipts, errors))
    }
}

pub fn put_away(draft: &mut Draft, folder: &Path) -> Result<()> {
    let (path, registry) = (registered(draft, folder)?, &draft.snapshot.registry);
    let members = members(draft.snapshot, &path);
    members.iter().try_for_each(|entry| draft.check_idle(entry))?;
    // Those that are only in the SQLite store have no entry, and go with the others.
    let shown: HashSet<_> = members.iter().map(|entry| entry.id()).collect();
    let mut ids = registry.workspace_at(&path).map(|it| it.session_ids.clone()).unwrap_or_default();
    ids.retain(|id| {
        shown.contains(id) || draft.snapshot.get(id).is_none() && draft.snapshot.is_in_store(id)
    });
    let member = |id: String| Member {
        archived: draft.snapshot.membership.is_archived(&id),
        pin: Slot::of(registry.pinned(), &id),
        id,
    };
    let receipt = Receipt {
        title: registry.workspace_at(&path).map(|it| it.title.clone()).unwrap_or_default(),
        put_away_at: draft.plan.record.time,
        slot: registry.slot_of_workspace(&path).unwrap_or(Slot::First),
        sessions: ids.iter().cloned().map(member).collect(),
        path: path.clone(),
    };
    draft.write_own_file(&new_file(draft), Some(&receipt), "")?;
    draft.plan.record.target = Some(receipt.title);
    draft.intend(ids.into_iter().map(|session| Intent::Archive { session }));
    members.iter().for_each(|entry| draft.affect(Affected::of(entry)));
    draft.intend([Intent::RemoveWorkspace { path }]);
    Ok(())
}

/// Sessions that are not in the home now stay on a receipt, so that it can be tried again.
pub fn restore(draft: &mut Draft, folder: &Path) -> Result<()> {
    let snapshot = draft.snapshot;
    snapshot.registry_error.clone().map_or(Ok(()), Err)?;
    let mut receipt = take_receipt(draft, folder)?;
    let path = snapshot.resolve_folder(&receipt.path);
    let path = path.ok_or_else(|| Error::NoFolder { path: receipt.path.clone() })?;
    let (title, slot) = (receipt.title.clone(), receipt.slot.clone());
    draft.intend([
        Intent::AddWorkspace { path: path.clone(), title: title.clone() },
        Intent::RenameWorkspace { path: path.clone(), title },
        Intent::OrderWorkspace { path: path.clone(), slot },
    ]);
    let mut pins = Vec::new();
    for member in std::mem::take(&mut receipt.sessions) {
        let session = || member.id.clone();
        let entry = snapshot.get(&member.id);
        if entry.is_none() && !snapshot.is_in_store(&member.id) {
            draft.attempt(&member.id, None, |_| Err(Error::NoSession { id: session() }))?;
            receipt.sessions.push(member);
            continue;
        }
        // One that has been moved since stays where it is.
        let folder_of = |entry: &Entry| entry.cwd().and_then(|cwd| snapshot.resolve_folder(cwd));
        if entry.as_ref().is_none_or(|entry| folder_of(entry).as_ref() == Some(&path)) {
            let path = path.clone();
            draft.intend([Intent::Attach {
                session: session(),
                path,
                title: None,
                slot: Slot::LAST,
            }]);
        }
        if !member.archived {
            draft.intend([Intent::Unarchive { session: session() }]);
            pins.extend(member.pin.clone().map(|slot| Intent::Pin { session: session(), slot }));
        }
        if let Some(entry) = entry {
            draft.affect(Affected::of(&entry));
        }
    }
    draft.intend(pins);
    draft.write_own_file(&new_file(draft), Some(&receipt).filter(|it| !it.sessions.is_empty()), "")
}

/// Points the receipt of `from`, if there is one, at `to`. Returns whether there was.
pub(super) fn redirect(draft: &mut Draft, from: &str, to: &str) -> Result<bool> {
    let receipt = match take_receipt(draft, from.as_ref()) {
        Err(Error::NoWorkspace { .. }) => return Ok(false),
        receipt => receipt?,
    };
    let receipt = Receipt { path: to.to_owned(), ..receipt };
    draft.write_own_file(&new_file(draft), Some(&receipt), "").map(|()| true)
}

/// Takes in those of a backup, but for workspaces that the home knows of.
pub fn adopt(draft: &mut Draft, receipts: &[Receipt]) -> Result<()> {
    let mut known: HashSet<_> = draft.drydock.receipts()?.into_iter().map(|it| it.1.path).collect();
    known.extend(draft.snapshot.registry.workspaces().map(|it| it.path.clone()));
    let new = receipts.iter().filter(|receipt| known.insert(receipt.path.clone()));
    new.enumerate().try_for_each(|(number, receipt)| {
        let file = new_file(draft).with_extension(format!("{number}.json"));
        draft.write_own_file(&file, Some(receipt), "")
    })
}

/// Its sessions stay archived.
pub fn forget(draft: &mut Draft, folder: &Path) -> Result<()> {
    take_receipt(draft, folder).map(drop)
}

fn take_receipt(draft: &mut Draft, folder: &Path) -> Result<Receipt> {
    let receipts = draft.drydock.receipts()?;
    let path = named_by(folder, receipts.iter().map(|(_, receipt)| receipt.path.as_str()))?;
    let latest = receipts.into_iter().find(|(_, receipt)| receipt.path == path);
    let (file, receipt) = latest.ok_or(Error::NoWorkspace { path })?;
    draft.write_own_file(&file, None::<&Receipt>, "")?;
    draft.plan.record.target = Some(receipt.title.clone());
    Ok(receipt)
}

fn new_file(draft: &Draft) -> PathBuf {
    draft.store().root().join(FOLDER).join(format!("{}.json", draft.plan.name))
}

fn of_kit(record: &Value, registry: &Registry) -> Option<Receipt> {
    (record["kind"] == "dsh-session-kit-workspace-archive").then_some(())?;
    let (path, order) = (record["workspace"]["path"].name()?, &record["order"]);
    let follower = registry.workspace_with_id(order["beforeId"].text());
    let pending = record["pendingSessionIds"].as_array();
    let member = |row: &Value| {
        pending.is_none_or(|pending| pending.contains(&row["id"])).then_some(())?;
        let pin = (row["pinned"] == true).then_some(Slot::First);
        Some(Member { id: row["id"].name()?.to_owned(), archived: row["archived"] == true, pin })
    };
    let time = record["archivedAt"].text().parse::<jiff::Timestamp>().unwrap_or_default();
    Some(Receipt {
        path: path.to_owned(),
        title: record["workspace"]["title"]
            .name()
            .unwrap_or(dsh_home::names::last_part(path))
            .into(),
        put_away_at: time.as_millisecond(),
        slot: Slot::Before {
            followers: follower.map(|it| it.path.clone()).into_iter().collect(),
            index: order["index"].count().map(|index| index as usize),
        },
        sessions: record["sessions"].items().iter().filter_map(member).collect(),
    })
}
