//! The doctor: every fault of a home and of its sessions, graded.

mod attachments;
mod failed_turns;
mod home;
mod image_file;
mod images;
mod missing;
mod newer;
mod session;
mod store;

use std::sync::Arc;

use drydock_base::api::{
    Diagnosis, Frame, FrameState, Inspection, Job, LogGeneration, Result, Severity,
};
use dsh_home::{At, files};
use dsh_log::{Encoding, anatomy};

pub use self::home::{LeftoverKind, MisplacedLog, leftovers, misplaced_logs, misplaced_logs_by_id};
pub use self::image_file::ImageFile;
pub use self::images::ImageCache;
pub use self::missing::MissingSessions;
pub use self::session::{
    conflicts, in_full, in_log, in_placement, is_sound, is_ungrouped, lacks_title, needs_no_repair,
    of_session,
};
use crate::{Catalogue, HomeView, RefreshScope};

impl Catalogue {
    /// The home, with the logs and images of `ids` and their subagents read anew. With none, all.
    pub fn reread(&self, ids: &[String], job: &Job) -> Result<Arc<HomeView>> {
        if ids.is_empty() {
            let view = self.refresh(RefreshScope::EveryByte, job)?;
            view.read_images(view.sessions(), job)?;
            return Ok(view);
        }
        let view = self.view(job)?;
        let families = view.families(&view.resolve_all(ids).0);
        let locations = families.iter().flatten().map(|entry| entry.location.clone());
        let view = self.refresh(RefreshScope::EveryByteOf(locations.collect()), job)?;
        let entries = families.iter().flatten().filter_map(|entry| view.get(&entry.id()));
        view.read_images(entries, job)?;
        Ok(view)
    }

    /// Of the sessions `ids`, and of what in the home stops DSH. With no ids, of everything.
    pub fn diagnose(
        &self,
        view: &HomeView,
        missing: &MissingSessions,
        ids: &[String],
    ) -> Result<Diagnosis> {
        let mut findings = home::findings(view, self.env.now());

        let sessions = if ids.is_empty() {
            findings.extend(view.sessions().flat_map(|entry| in_full(view, &entry)));
            findings.extend(missing.findings(view));
            view.indexes().count()
        } else {
            findings.retain(|finding| finding.severity == Severity::StopsDsh);
            for id in ids {
                if missing.gone.contains(id) {
                    findings.push(missing::gone_finding(id));
                    continue;
                }
                let entry = view.resolve(id)?;
                view.ask_dsh(&entry);
                findings.extend(in_full(view, &entry));
            }
            ids.len()
        };
        findings.sort_by_key(|finding| std::cmp::Reverse(finding.severity));
        Ok(Diagnosis { sessions: sessions as u32, dsh: view.presence.status(), findings })
    }

    /// The files and the frames of one session.
    pub fn inspect(&self, id: &str) -> Result<Inspection> {
        let (view, entry) = self.find(id)?;
        view.ask_dsh(&entry);
        view.read_images([entry.clone()].into_iter(), &Job::default())?;
        let found = match entry.log.generation.encoding {
            Encoding::Zstd => files::open(&entry.file).and_then(anatomy::frames).at(&entry.file)?,
            Encoding::Raw => Vec::new(),
        };
        let ends = found.iter().skip(1).map(|next| next.offset).chain([entry.log.length]);
        let frames = found.iter().zip(ends).map(|(frame, end)| Frame {
            offset: frame.offset,
            bytes: end.saturating_sub(frame.offset),
            lines: frame.lines,
            state: match frame.state {
                anatomy::LogFrameState::Whole => FrameState::Whole,
                anatomy::LogFrameState::Torn => FrameState::Torn,
                anatomy::LogFrameState::Damaged => FrameState::Damaged,
            },
        });
        let generations = entry.folder.logs.iter().rev().map(|log| LogGeneration {
            name: log.generation.to_string(),
            format: log.generation.version,
            bytes: log.length,
            modified_at: log.modified_millis(),
        });
        Ok(Inspection {
            id: entry.id(),
            folder: entry.path.display().to_string(),
            events: entry.summary.events,
            generations: generations.collect(),
            frames: frames.collect(),
            findings: in_full(&view, &entry),
        })
    }
}
