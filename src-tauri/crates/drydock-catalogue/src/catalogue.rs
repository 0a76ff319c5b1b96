//! The sessions of one home, kept up to date.

use std::fs;
use std::sync::{Arc, LazyLock};

use drydock_base::Environment;
use drydock_base::api::{Details, Error, HomeFolder, Image, Job, Result};
use dsh_home::{At, Folder, Home, attachments};
use dsh_log::attachment::Digest;
use parking_lot::Mutex;

use crate::health::ImageCache;
use crate::list::ListTable;
use crate::newer_dsh::{NewerDsh, VerdictCache};
use crate::scanner::{HomeContents, ScanListener, Scanner};
use crate::transcript::{LastConverted, LastPage};
use crate::trashed::ScannedSession;
use crate::{Erasure, HomeView, JournalReader, RefreshScope, SessionData, SessionEntry, health};

pub struct Catalogue {
    pub(crate) env: Environment,
    pub(crate) home: Home,
    pub(crate) folder: HomeFolder,
    pub(crate) journal: Box<dyn JournalReader>,
    pub(crate) scanner: Mutex<Scanner>,
    latest: Mutex<Option<Arc<HomeView>>>,
    pub(crate) list: ListTable,
    pub(crate) last_page: Mutex<Option<LastPage>>,
    pub(crate) last_converted: Mutex<Option<LastConverted>>,
    /// The session that was last read in the trash, which the scanner knows nothing of.
    pub(crate) last_trashed: Mutex<Option<ScannedSession>>,
    verdicts: Arc<Mutex<VerdictCache>>,
    images: ImageCache,
}

impl Catalogue {
    /// No log is read yet.
    pub fn new(
        env: &Environment,
        home: &Home,
        folder: &HomeFolder,
        journal: Box<dyn JournalReader>,
    ) -> Self {
        Self {
            env: env.clone(),
            home: home.clone(),
            folder: folder.clone(),
            journal,
            scanner: Mutex::new(Scanner::new(home, &env.cache_dir)),
            latest: Mutex::default(),
            list: ListTable::new(home, &env.cache_dir),
            last_page: Mutex::default(),
            last_converted: Mutex::default(),
            last_trashed: Mutex::default(),
            verdicts: Arc::default(),
            images: ImageCache::default(),
        }
    }

    /// The home as it is now.
    pub fn view(&self, job: &Job) -> Result<Arc<HomeView>> {
        self.refresh(RefreshScope::Everything, job)
    }

    /// As [`Self::view`], for a caller that only reads logs. Each log that has to be scanned is
    /// offered to `listener`, and DSH is not looked for until someone asks about it.
    pub fn view_to_read(
        &self,
        listener: Option<&dyn ScanListener>,
        job: &Job,
    ) -> Result<Arc<HomeView>> {
        let mut scanner = self.scanner.lock();
        let view =
            self.lazy_view_of(scanner.refresh(RefreshScope::EverythingToRead, listener, job)?);
        *self.latest.lock() = Some(view.clone());
        Ok(view)
    }

    /// The home as it is now within `scope`, and as last seen elsewhere.
    pub fn refresh(&self, scope: RefreshScope, job: &Job) -> Result<Arc<HomeView>> {
        let mut scanner = self.scanner.lock();
        let view = self.view_of_contents(scanner.refresh(scope, None, job)?);
        *self.latest.lock() = Some(view.clone());
        Ok(view)
    }

    /// DSH is looked for now, so that a later look can be compared with this one.
    pub(crate) fn view_of_contents(&self, contents: Arc<HomeContents>) -> Arc<HomeView> {
        let view = self.lazy_view_of(contents);
        LazyLock::force(&view.presence);
        view
    }

    fn lazy_view_of(&self, contents: Arc<HomeContents>) -> Arc<HomeView> {
        Arc::new(HomeView::new(
            &self.env,
            (&self.home, &self.folder),
            self.journal.pending_changes(),
            contents,
            NewerDsh::new(self.verdicts.clone()),
            self.images.clone(),
        ))
    }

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
                    .masked_title
                    .as_deref()
                    .or(summary.title.as_deref())
                    .and_then(dsh_log::title::normalise)
                    .unwrap_or(session.id.clone()),
            ),
            hidden_images: summary.hidden.images.iter().cloned().collect(),
            findings: health::in_full(&view, &entry),
            children: view.children(&session.id).iter().map(|child| view.row(child)).collect(),
            pages: page_index.starts.pages(),
            edition: format!("{:x}", page_index.edition),
            session,
        })
    }

    /// A stored image, by its attachment id.
    pub fn image(&self, id: &str) -> Result<Image> {
        stored_image(&self.home, id)
    }

    /// The home as last seen, which is as it is now while it is being watched.
    pub fn last_seen(&self, job: &Job) -> Result<Arc<HomeView>> {
        let latest = self.latest.lock().clone();
        // If the scanner is busy, a newer view is on its way, and the last one will do.
        let is_behind = self.scanner.try_lock().is_some_and(|scanner| scanner.has_followed());
        match latest {
            Some(latest) if !is_behind => Ok(latest),
            _ => self.refresh(RefreshScope::Only(Vec::new()), job),
        }
    }

    /// A session as it is now, without looking at the others again unless it has come or gone.
    pub fn find(&self, id: &str) -> Result<(Arc<HomeView>, Arc<SessionEntry>)> {
        let latest = self.latest.lock().clone();
        let known = latest.and_then(|view| Some((view.get(id)?, view)));
        let view = match known {
            None => self.view(&Job::default())?,
            Some((entry, view)) => match Folder::read(&entry.path) {
                Ok(folder) if folder == entry.folder => view,
                Ok(folder) if folder.current().is_some() => {
                    if let Some(grown) = self.scanner.lock().follow(&entry.location) {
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

impl SessionData for Catalogue {
    fn erase(&self, erasure: &mut Erasure) -> Result<()> {
        *self.last_page.lock() = None;
        *self.last_converted.lock() = None;
        *self.last_trashed.lock() = None;
        self.scanner.lock().erase_absent();
        if !self.list.erase_absent(erasure.view) {
            erasure.text_may_stay(self.list.path());
        }
        Ok(())
    }

    fn erase_old_text(&self, erasure: &mut Erasure) -> Result<()> {
        let entries = erasure.ids.iter().flat_map(|id| erasure.view.copies(id));
        let locations = entries.map(|entry| entry.location.clone()).collect();
        self.refresh_list(RefreshScope::EveryByteOf(locations), &Job::default())?;
        self.erase(erasure)
    }
}

/// An image of `home`, by its attachment id.
pub fn stored_image(home: &Home, id: &str) -> Result<Image> {
    let missing = || Error::NoAttachment { id: id.to_owned() };
    let path = home.image_path(&Digest::from_id(id).ok_or_else(missing)?);
    let bytes = fs::read(&path).if_exists(&path)?.ok_or_else(missing)?;
    Ok(Image { media_type: attachments::image_type(&bytes).ok_or_else(missing)?, bytes })
}
