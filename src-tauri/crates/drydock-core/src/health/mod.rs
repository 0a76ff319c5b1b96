//! The doctor: every fault of a home and of its sessions, graded.

mod absent;
mod attachments;
mod home;
mod image_file;
mod images;
mod newer;
mod session;
mod store;

use std::sync::Arc;

use dsh_home::At;
use dsh_home::files;
use dsh_log::{Encoding, anatomy};

pub use self::home::{MisplacedLog, leftovers, misplaced_logs_by_id};
pub use self::image_file::ImageFile;
pub use self::images::ImageCache;
pub use self::session::{
    conflicts, in_full, in_log, in_placement, is_sound, is_ungrouped, lacks_title, of_session,
};
use crate::Drydock;
use crate::api::{Diagnosis, Frame, FrameState, Inspection, Job, LogGeneration, Result, Severity};
use crate::catalogue::RefreshScope;
use crate::snapshot::HomeView;

impl Drydock {
    /// Checks the sessions `ids`, and what in the home stops DSH. With none, checks everything.
    /// It reads their logs and images anew, and asks a linked DSH about each of `ids`, however sound it looks.
    pub fn doctor(&self, ids: &[String], job: &Job) -> Result<Diagnosis> {
        self.diagnose(&*self.reread(ids, job)?, ids)
    }

    /// As [`Self::doctor`] of everything, but it reads only the logs that have changed, and no image.
    pub fn quick_doctor(&self, job: &Job) -> Result<Diagnosis> {
        self.diagnose(&*self.view(job)?, &[])
    }

    /// The home, with the logs and images of `ids` and their subagents read anew. With none, all.
    pub(crate) fn reread(&self, ids: &[String], job: &Job) -> Result<Arc<HomeView>> {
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

    fn diagnose(&self, view: &HomeView, ids: &[String]) -> Result<Diagnosis> {
        let mut findings = home::findings(view, self.env.now());
        let absent = self.missing_sessions(view);
        let sessions = if ids.is_empty() {
            findings.extend(view.sessions().flat_map(|entry| in_full(view, &entry)));
            findings.extend(absent.findings(view));
            view.indexes().count()
        } else {
            findings.retain(|finding| finding.severity == Severity::StopsDsh);
            for id in ids {
                if absent.gone.contains(id) {
                    findings.push(absent::gone_finding(id));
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
