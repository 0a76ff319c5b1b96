//! The calls that only look. They write nothing in the home and take no lock.

use std::fs;
use std::sync::Arc;

use dsh_home::{At, Folder, attachments};
use dsh_log::attachment::Digest;

use crate::api::*;
use crate::catalogue::{self, RefreshScope};
use crate::snapshot::HomeView;
use crate::{Drydock, health};

impl Drydock {
    pub fn details(&self, id: &str) -> Result<Details> {
        let (view, entry, page_index) = self.find_to_read(id)?;
        let (session, summary) = (view.row(&entry), &entry.summary);
        Ok(Details {
            log_path: entry.file.display().to_string(),
            model: summary.model.clone(),
            goal: summary.goal.clone(),
            agent_preset: summary.needs.agent_preset.clone(),
            tokens: summary.tokens,
            mention: dsh_home::mention(
                &session.id,
                &summary
                    .title
                    .as_deref()
                    .and_then(dsh_log::title::normalise)
                    .unwrap_or(session.id.clone()),
            ),
            findings: health::in_full(&view, &entry),
            children: view.children(&session.id).iter().map(|child| view.row(child)).collect(),
            pages: page_index.starts.pages(),
            edition: format!("{:x}", page_index.edition),
            session,
        })
    }

    /// A stored image, by its attachment id.
    pub fn image(&self, id: &str) -> Result<Image> {
        let missing = || Error::NoAttachment { id: id.to_owned() };
        let path = self.home.image_path(&Digest::from_id(id).ok_or_else(missing)?);
        let bytes = fs::read(&path).if_exists(&path)?.ok_or_else(missing)?;
        Ok(Image { media_type: attachments::image_type(&bytes).ok_or_else(missing)?, bytes })
    }

    /// The home as last seen, which is as it is now while it is being watched.
    pub(crate) fn last_seen(&self, job: &Job) -> Result<Arc<HomeView>> {
        let latest = self.latest.lock().clone();
        // If the scanner is busy, a newer view is on its way, and the last one will do.
        let is_behind = self.catalogue.try_lock().is_some_and(|catalogue| catalogue.has_followed());
        match latest {
            Some(latest) if !is_behind => Ok(latest),
            _ => self.refresh(RefreshScope::Only(Vec::new()), job),
        }
    }

    /// A session as it is now, without looking at the others again unless it has come or gone.
    pub(crate) fn find(&self, id: &str) -> Result<(Arc<HomeView>, Arc<catalogue::SessionEntry>)> {
        let latest = self.latest.lock().clone();
        let known = latest.and_then(|view| Some((view.get(id)?, view)));
        let view = match known {
            None => self.view(&Job::default())?,
            Some((entry, view)) => match Folder::read(&entry.path) {
                Ok(folder) if folder == entry.folder => view,
                Ok(folder) if folder.current().is_some() => {
                    if let Some(grown) = self.catalogue.lock().follow(&entry.location) {
                        return Ok((view, grown));
                    }
                    self.refresh(RefreshScope::Only(vec![entry.location.clone()]), &Job::default())?
                }
                _ => self.view(&Job::default())?,
            },
        };
        let entry = view.resolve(id)?;
        Ok((view, entry))
    }
}
