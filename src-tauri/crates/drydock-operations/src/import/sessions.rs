//! DSH's own sessions on their way in, each with its subagents.

use std::collections::{BTreeSet, HashMap, HashSet, VecDeque};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use drydock_archive::Bundle;
use drydock_backup::open_bundle;
use drydock_base::api::{Duplicates, Error, Notice, Phase, Result};
use drydock_catalogue::{ContentHasher, Provenance};
use drydock_journal::{CopyPolicy, PlanBuilder};
use drydock_transfer::{IncomingLog, TempStore, each_event, new_id};
use dsh_home::names;
use dsh_home::registry::{Intent, Slot};
use indexmap::IndexMap;

use super::{ImportOptions, ResolvedRequest, SessionImport, add_attachments};

pub struct SessionImporter<'a> {
    options: &'a ResolvedRequest,
    /// The session that holds each conversation imported before, or earlier in this plan.
    known: HashMap<Provenance, String>,
    store: TempStore,
}

impl<'a> SessionImporter<'a> {
    pub(super) fn new(draft: &PlanBuilder, options: &'a ResolvedRequest) -> Self {
        let store = TempStore::new_in(&draft.env().cache_dir);
        Self { options, known: Provenance::all_in(draft.view), store }
    }

    pub fn add(&mut self, draft: &mut PlanBuilder, path: &Path) -> Result<()> {
        let bundle = &open_bundle(path, draft.job)?;
        draft.note_stored_sessions(bundle);
        let mut versions = IndexMap::<_, Vec<_>>::new();
        let (logs, job) = (&bundle.bundled_logs, draft.job);
        let survey = |bundled| IncomingLog::survey(bundled, job);
        let surveys = job.map_in_parallel(Phase::Reading, logs, |it| it.log.blob.size, survey)?;
        for (bundled, incoming) in logs.iter().zip(surveys) {
            draft.attempt(&bundled.id, bundled.title.as_deref(), |_| {
                let incoming = incoming?;
                // Nearly every session has one log, and a `Vec` would make room for four.
                let others = versions.entry(incoming.header.id.clone());
                incoming.join(others.or_insert_with(|| Vec::with_capacity(1)));
                Ok(())
            })?;
        }
        // Logs that share an id, each with words of its own, come in one after another.
        while !versions.is_empty() {
            let next = versions.iter_mut().map(|(id, logs)| (id.clone(), Arc::new(logs.remove(0))));
            self.add_sessions(draft, bundle, next.collect())?;
            versions.retain(|_, logs| !logs.is_empty());
        }
        if self.options.asked.files {
            self.add_files(draft, path, bundle)?;
        } else if let count @ 1.. =
            bundle.projects.iter().map(|(_, it)| it.files.len() as u64).sum()
        {
            draft.add_notice(Notice::FilesNotAsked { count });
        }
        Ok(())
    }

    fn add_sessions(
        &mut self,
        draft: &mut PlanBuilder,
        bundle: &Bundle,
        mut sessions: IndexMap<String, Arc<IncomingLog>>,
    ) -> Result<()> {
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

        let options = accepted.iter().flat_map(|(family, cwd)| options_for(family, cwd, &new_ids));
        let members = accepted.iter().flat_map(|(family, _)| family);
        let members: Vec<_> = members.zip(options).collect();
        let imports = draft.job.map_in_parallel(
            Phase::Writing,
            &members,
            |(incoming, _)| incoming.bundled.log.blob.size,
            |(incoming, options)| {
                SessionImport::prepare(draft, bundle, incoming, options.clone(), &self.store)
            },
        )?;
        let mut imports = imports.into_iter();
        for (family, cwd) in &accepted {
            let (root, imports) = (&family[0], Vec::from_iter(imports.by_ref().take(family.len())));
            draft.attempt(&root.header.id, root.title.as_deref(), |draft| {
                add_family(draft, root, cwd, imports.into_iter().collect::<Result<_>>()?);
                Ok(())
            })?;
        }
        add_attachments(draft, bundle, attachments);
        Ok(())
    }

    /// A project's files go where its sessions go. Projects that would share a folder each get one
    /// of their own inside it.
    fn add_files(&self, draft: &mut PlanBuilder, path: &Path, bundle: &Bundle) -> Result<()> {
        let folders: Vec<_> = bundle
            .projects
            .iter()
            .map(|(root, _)| self.options.folder_for(draft, root, Some(root)).ok())
            .collect();
        let mut taken = HashSet::new();
        for ((root, packed), folder) in bundle.projects.iter().zip(&folders) {
            // Its sessions have said that they need one.
            let Some(folder) = folder else { continue };
            let mut to = PathBuf::from(folder);
            if folder != root
                && folders.iter().flatten().filter(|other| *other == folder).count() > 1
            {
                let name = names::safe_leaf(names::last_part(root));
                let names =
                    std::iter::once(name.clone()).chain((2..).map(|n| format!("{name}-{n}")));
                to.extend(names.into_iter().find(|name| taken.insert(name.to_lowercase())));
            }
            draft.attempt(root, None, |draft| {
                draft.copy_files(path, packed, &to, CopyPolicy::StrangersProject).map(drop)
            })?;
        }
        Ok(())
    }

    /// Gives a family its new ids and returns its folder, unless it is a duplicate or has none.
    fn accept(
        &mut self,
        draft: &PlanBuilder,
        family: &[Arc<IncomingLog>],
        new_ids: &mut HashMap<String, String>,
    ) -> Result<String> {
        let root = &family[0].header;
        if self.options.asked.duplicates != Duplicates::Copy {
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
        let cwd = self.options.folder_for(draft, &root.id, root.cwd.as_deref())?;
        for (at, member) in family.iter().enumerate() {
            let id = new_id(at > 0);
            self.known.insert(member.provenance.clone(), id.clone());
            new_ids.insert(member.header.id.clone(), id);
        }
        Ok(cwd)
    }

    /// The session of this home that was imported from `source`, or is that source itself.
    fn existing(&self, draft: &PlanBuilder, source: &Provenance) -> Option<String> {
        self.known.get(source).cloned().or_else(|| {
            let original = draft.view.get(&source.source_id)?;
            let mut hasher = ContentHasher::default();
            each_event(&original, draft.job, |event| {
                hasher.note(&event);
                Ok(())
            })
            .ok()?;
            (hasher.finish() == source.content).then(|| original.id())
        })
    }
}

/// Each session with its subagents. A subagent whose parent is not there is a session of its own.
fn families(sessions: &IndexMap<String, Arc<IncomingLog>>) -> Vec<Vec<Arc<IncomingLog>>> {
    let delegator = |session: &IncomingLog| {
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
    let mut placed = HashSet::new();
    let mut families = Vec::new();
    // After the true roots come any that name each other as parents.
    for root in subagents.remove(&None).into_iter().flatten().chain(sessions.values().cloned()) {
        let (mut family, mut waiting) = (Vec::new(), VecDeque::from([root]));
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

/// One for each member of `family`, in order.
fn options_for(
    family: &[Arc<IncomingLog>],
    cwd: &str,
    new_ids: &Arc<HashMap<String, String>>,
) -> Vec<ImportOptions> {
    let mut children = HashMap::<_, Vec<_>>::new();
    for member in family {
        children.entry(member.header.parent.as_ref()).or_default().extend(member.child.clone());
    }
    let options = |(at, member): (usize, &Arc<IncomingLog>)| ImportOptions {
        id: new_ids[&member.header.id].clone(),
        cwd: Some(cwd.to_owned()),
        title: None,
        stands_alone: at == 0,
        new_ids: new_ids.clone(),
        children: children.get(&Some(&member.header.id)).cloned().unwrap_or_default(),
        is_trusted: false,
        extras: Vec::new(),
        by_sync: None,
    };
    family.iter().enumerate().map(options).collect()
}

/// The first of `imports` is that of `source`, and the rest are its subagents.
fn add_family(
    draft: &mut PlanBuilder,
    source: &IncomingLog,
    cwd: &str,
    imports: Vec<SessionImport>,
) {
    let (root, bundled) = (imports[0].header().id.clone(), &source.bundled);
    let title =
        bundled.workspace_title.clone().filter(|_| source.header.cwd.as_deref() == Some(cwd));
    draft.add_intents([Intent::Attach {
        session: root.clone(),
        path: cwd.to_owned(),
        title,
        slot: Slot::First,
    }]);
    if bundled.pinned {
        draft.add_intents([Intent::Pin { session: root.clone(), slot: Slot::First }]);
    }
    if bundled.archived {
        draft.add_intents([Intent::Archive { session: root.clone() }]);
    }
    draft.add_subject(&root, source.title.as_deref());
    imports.into_iter().for_each(|import| import.add_to(draft));
}
