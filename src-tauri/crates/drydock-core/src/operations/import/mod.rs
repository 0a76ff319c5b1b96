//! Imports archives. Sessions get new ids, so nothing is ever overwritten.

mod arrival;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use dsh_home::Location;
use dsh_home::registry::{Intent, Slot};
use dsh_log::attachment::{Digest, Reference};
use dsh_log::{Encoding, Header};

use self::arrival::{Arrival, Incoming};
use super::provenance::{ContentHasher, Provenance};
use super::rewrite;
use crate::api::{Affected, Duplicates, Error, Job, Note, Phase, Result, SessionKind};
use crate::archive::Archive;
use crate::change::Draft;

pub struct Options {
    pub workspace: Option<String>,
    pub fallback: Option<String>,
    pub duplicates: Duplicates,
}

pub fn plan(draft: &mut Draft, paths: &[PathBuf], options: &Options) -> Result<()> {
    let names: Vec<_> = paths
        .iter()
        .filter_map(|path| path.file_name())
        .map(|name| name.to_string_lossy())
        .collect();
    draft.plan.record.target = Some(names.join(", "));
    let imported = draft
        .snapshot
        .sessions()
        .flat_map(|entry| entry.summary.imports.iter().map(|source| (source.clone(), entry.id())));
    let mut import = Import { options, known: imported.collect(), created: HashMap::new() };
    match paths {
        [] => Err(Error::NothingSelected),
        [path] => import.add_archive(draft, path),
        _ => paths.iter().try_for_each(|path| {
            draft
                .attempt(&path.display().to_string(), None, |draft| import.add_archive(draft, path))
        }),
    }?;
    draft.plan.effect.sessions.sort_by_key(|session| import.created.get(&session.id).copied());
    Ok(())
}

struct Import<'a> {
    options: &'a Options,
    /// The session that holds each conversation imported before, or earlier in this plan.
    known: HashMap<Provenance, String>,
    /// When each new session was first created.
    created: HashMap<String, u64>,
}

impl Import<'_> {
    fn add_archive(&mut self, draft: &mut Draft, path: &Path) -> Result<()> {
        let archive = Arc::new(Archive::open(path, draft.job)?);
        let mut sessions = indexmap::IndexMap::new();
        for (done, row) in archive.sessions().iter().enumerate() {
            draft.job.report(Phase::Reading, done, archive.sessions().len())?;
            draft.attempt(&row.id, row.title.as_deref(), |draft| {
                let incoming = Incoming::survey(&archive, row, draft.job)?;
                match sessions.entry(incoming.header.id.clone()) {
                    indexmap::map::Entry::Vacant(slot) => _ = slot.insert(Arc::new(incoming)),
                    indexmap::map::Entry::Occupied(slot) => {
                        return Err(Error::Duplicate {
                            id: row.id.clone(),
                            existing: slot.key().clone(),
                        });
                    }
                }
                Ok(())
            })?;
        }
        sessions.sort_by_key(|_, incoming| incoming.header.created_at);

        // A fork may be older than its parent by a wrong clock, so all ids are settled first.
        let mut new_ids = HashMap::new();
        let (mut accepted, mut attachments) = (Vec::new(), BTreeSet::new());
        for family in families(&sessions) {
            let root = &family[0];
            draft.attempt(&root.header.id, root.title.as_deref(), |draft| {
                let cwd = self.accept(draft, &family, &mut new_ids);
                // The session that a duplicate stands for may have lost its attachments.
                if matches!(cwd, Ok(_) | Err(Error::Duplicate { .. })) {
                    attachments.extend(
                        family.iter().flat_map(|member| member.attachments.iter().cloned()),
                    );
                }
                accepted.push((family.clone(), cwd?));
                Ok(())
            })?;
        }
        let new_ids = Arc::new(new_ids);

        for (family, cwd) in accepted {
            let root = &family[0];
            draft.attempt(&root.header.id, root.title.as_deref(), |draft| {
                add_family(draft, &archive, &family, &cwd, &new_ids)
            })?;
        }
        add_attachments(draft, &archive, attachments);
        Ok(())
    }

    /// Gives a family its new ids and returns its folder, unless it is a duplicate or has none.
    fn accept(
        &mut self,
        draft: &Draft,
        family: &[Arc<Incoming>],
        new_ids: &mut HashMap<String, String>,
    ) -> Result<String> {
        let root = &family[0].header;
        if self.options.duplicates == Duplicates::Skip {
            let existing: Option<Vec<_>> =
                family.iter().map(|member| self.existing(draft, &member.provenance)).collect();
            if let Some(existing) = existing {
                // Its forks are then forks of the copy that is here.
                new_ids.insert(root.id.clone(), existing[0].clone());
                return Err(Error::Duplicate {
                    id: root.id.clone(),
                    existing: existing[0].clone(),
                });
            }
        }
        let own = root.cwd.as_deref().and_then(|cwd| draft.snapshot.resolve_folder(cwd));
        let own = own.filter(|folder| draft.drydock.check_outside(folder.as_ref()).is_ok());
        let cwd = self.options.workspace.clone().or(own).or_else(|| self.options.fallback.clone());
        let cwd = cwd.ok_or_else(|| Error::WorkspaceNeeded {
            id: root.id.clone(),
            path: root.cwd.clone().unwrap_or_default(),
        })?;
        for (at, member) in family.iter().enumerate() {
            let id = rewrite::new_id(at > 0);
            self.known.insert(member.provenance.clone(), id.clone());
            self.created.insert(id.clone(), member.header.created_at);
            new_ids.insert(member.header.id.clone(), id);
        }
        Ok(cwd)
    }

    /// The session of this home that was imported from `source`, or is that source itself.
    fn existing(&self, draft: &Draft, source: &Provenance) -> Option<String> {
        self.known.get(source).cloned().or_else(|| {
            let original = draft.snapshot.get(&source.source_id)?;
            let mut hasher = ContentHasher::default();
            rewrite::each_event(original, draft.job, |event| {
                hasher.note(&event);
                Ok(())
            })
            .ok()?;
            (hasher.finish() == source.content).then(|| original.id())
        })
    }
}

/// Each session with its subagents. A subagent whose parent is not there is a session of its own.
fn families(sessions: &indexmap::IndexMap<String, Arc<Incoming>>) -> Vec<Vec<Arc<Incoming>>> {
    let delegator = |session: &Incoming| {
        session
            .header
            .parent
            .clone()
            .filter(|parent| session.header.subagent && sessions.contains_key(parent))
    };
    let mut subagents = HashMap::<_, Vec<_>>::new();
    for session in sessions.values() {
        subagents.entry(delegator(session)).or_default().push(session.clone());
    }
    let mut placed = std::collections::HashSet::new();
    let mut families = Vec::new();
    // After the true roots come any that name each other as parents.
    for root in subagents.remove(&None).into_iter().flatten().chain(sessions.values().cloned()) {
        let (mut family, mut waiting) = (Vec::new(), std::collections::VecDeque::from([root]));
        while let Some(member) = waiting.pop_front() {
            if placed.insert(member.header.id.clone()) {
                waiting.extend(
                    subagents.remove(&Some(member.header.id.clone())).into_iter().flatten(),
                );
                family.push(member);
            }
        }
        families.extend(Some(family).filter(|family| !family.is_empty()));
    }
    families
}

fn add_family(
    draft: &mut Draft,
    archive: &Arc<Archive>,
    family: &[Arc<Incoming>],
    cwd: &str,
    new_ids: &Arc<HashMap<String, String>>,
) -> Result<()> {
    let snapshot = draft.snapshot;
    let is_missing = |reference: &&Reference| {
        !archive.has(reference.digest()) && !snapshot.home.has_intact(reference)
    };
    let mut arrivals = Vec::new();
    for (at, incoming) in family.iter().enumerate() {
        let arrival = Arrival {
            header: new_header(&incoming.header, at == 0, cwd, new_ids),
            archive: archive.clone(),
            incoming: incoming.clone(),
            new_ids: new_ids.clone(),
            missing: incoming
                .attachments
                .iter()
                .filter(is_missing)
                .map(|reference| reference.digest().clone())
                .collect(),
            unknown_presets: incoming
                .presets
                .iter()
                .filter(|preset| snapshot.lacks_preset(preset))
                .cloned()
                .collect(),
            time: draft.plan.record.time,
        };
        arrival
            .write(&mut std::io::sink(), Encoding::Raw, draft.job)
            .map_err(|stop| stop.explain(&incoming.header.id, archive.path()))?;
        arrivals.push(arrival);
    }
    let (root, row) = (arrivals[0].header.id.clone(), &family[0].row);
    let title =
        row.workspace_title.clone().filter(|_| family[0].header.cwd.as_deref() == Some(cwd));
    draft.intend([Intent::Attach {
        session: root.clone(),
        path: cwd.to_owned(),
        title,
        slot: Slot::First,
    }]);
    draft.intend(row.pinned.then(|| Intent::Pin { session: root.clone(), slot: Slot::First }));
    draft.intend(row.archived.then(|| Intent::Archive { session: root.clone() }));
    draft.concern(&root, family[0].title.as_deref());
    arrivals.into_iter().for_each(|arrival| add_session(draft, arrival));
    Ok(())
}

fn new_header(old: &Header, is_root: bool, cwd: &str, new_ids: &HashMap<String, String>) -> Header {
    let rename = |id: &String| new_ids.get(id).unwrap_or(id).clone();
    let mut header = Header {
        id: rename(&old.id),
        cwd: Some(cwd.to_owned()),
        parent: old.parent.as_ref().map(rename),
        ..old.clone()
    };
    // DSH hides a subagent, and this one has no parent to be reached from.
    if is_root && old.subagent {
        header = Header {
            subagent: false,
            depth: 0,
            parent: header.parent.filter(|_| old.seeded),
            ..header
        };
    }
    header
}

fn add_session(draft: &mut Draft, arrival: Arrival) {
    let (header, incoming, encoding) =
        (arrival.header.clone(), arrival.incoming.clone(), draft.snapshot.encoding);
    let Some(location) = Location::of(&header) else { return };
    for preset in &arrival.unknown_presets {
        draft.note(Note::PresetReplaced { session: header.id.clone(), preset: preset.clone() });
    }
    if !arrival.missing.is_empty() {
        draft.note(Note::AttachmentsMissing {
            session: header.id.clone(),
            count: arrival.missing.len() as u32,
        });
    }
    draft.affect(Affected {
        id: header.id.clone(),
        title: incoming.title.clone(),
        kind: SessionKind::of(&header),
        parent: header.parent.clone(),
        cwd: header.cwd.clone(),
        turns: incoming.turns,
        bytes: arrival.archive.stored_size(&incoming.row),
        bytes_after: None,
        source_id: Some(incoming.header.id.clone()),
        repair: None,
    });
    let recipe = move |folder: &Path, job: &Job| {
        rewrite::write_log(folder, encoding, &arrival.header.id, |out| {
            arrival.write(out, encoding, job)
        })
    };
    draft.build(&header, location, Box::new(recipe));
}

fn add_attachments(draft: &mut Draft, archive: &Arc<Archive>, references: BTreeSet<Reference>) {
    let mut wanted = BTreeMap::<Digest, Vec<_>>::new();
    for reference in references {
        if archive.has(reference.digest()) && !draft.snapshot.home.has_intact(&reference) {
            wanted.entry(reference.digest().clone()).or_default().push(reference);
        }
    }
    for (digest, references) in wanted {
        let archive = archive.clone();
        draft
            .plan
            .attachments
            .push((references, Box::new(move |file, job| archive.extract(&digest, file, job))));
    }
}
