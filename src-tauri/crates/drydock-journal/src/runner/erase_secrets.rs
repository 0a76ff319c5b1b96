//! Replaces each file that holds a secret with one that does not. No copy is kept.

use std::collections::{BTreeMap, HashSet};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use drydock_base::api::{Effect, Error, Job, Outcome, Phase, Result, Subject, WhySecretStays};
use drydock_catalogue::{Erasure, HomeView, SessionEntry, health};
use dsh_home::files::TemporaryFile;
use dsh_home::lock::Locks;
use dsh_home::{At, files};
use dsh_log::attachment::Reference;
use dsh_log::erase::TextEraser;

use super::Runner;
use crate::record::{Record, RecordState};
use crate::secrets::{
    FilePlace, FileWithSecret, SecretErasure, SecretSurvey, TextAttachment, TextFile,
};
use crate::{ContentStamp, HoldingArea, HomeLock, Plan};

/// How the name of a new file starts until it is whole. Other temporary files may be in use.
const TEMPORARY: &str = ".drydock-erasing-";

/// The stamp of a folder or a file before the secret was erased from it, and after.
type Restamp = (ContentStamp, ContentStamp);

impl Runner<'_> {
    pub(super) fn erase_secrets(
        &self,
        home_lock: &HomeLock,
        plan: Plan,
        (erasure, previewed): (SecretErasure, SecretSurvey),
        job: &Job,
    ) -> Result<Outcome> {
        // The user asked for every copy, also one that has been written since the preview.
        let view = self.catalogue.view(job)?;
        let survey = SecretSurvey::of(self.journal, &view, &erasure.eraser, Some(&previewed), job)?;
        if survey.is_in_structure {
            return Err(Error::SecretInStructure);
        }
        let staging = self.journal.holding_folder(&HoldingArea::Staging(plan.name));
        survey.attachments.iter().try_for_each(|it| self.store_replacement(it, &staging))?;

        let mut record = Record { id: self.journal.next_id()?, ..plan.record };
        let mut named: HashSet<_> = record.subjects.iter().map(|it| it.id.clone()).collect();
        for location in survey.holders.iter().filter_map(|holder| holder.file.location()) {
            if named.insert(location.id()) {
                record.subjects.push(Subject::new(location.id(), None));
            }
        }
        record.attachments.extend(survey.attachments.iter().map(|it| it.old.clone()));
        record.conflict = Some(Error::ErasingInterrupted.into());
        job.proceed()?;
        self.journal.save(home_lock, &record)?;

        let mut failures = Vec::from_iter(self.features.note_erased_secrets(&erasure).err());
        if erasure.in_backups {
            failures.extend(self.features.erase_secrets_from_backups(&erasure.eraser));
        }
        // The last look names any that stays.
        survey.exports.iter().for_each(|path| _ = files::remove(path));
        let (folders, mut restamps) = (self.folders_in_order(&survey, &erasure), Vec::new());
        let mut failed = HashSet::new();
        for (done, holders) in folders.iter().enumerate() {
            let known = failures.len();
            if let Err(error) =
                self.erase_in_folder(&view, &survey, holders, &mut restamps, &mut failures)
            {
                failures.push(error);
            }
            if failures.len() > known {
                failed.extend(holders.iter().map(|holder| holder.file.path.clone()));
            }
            // It is too late to cancel.
            let _ = job.report(Phase::Writing, done + 1, folders.len());
        }
        failures.extend(self.keep_undo_working(home_lock, &record, &restamps).err());

        record.conflict = None;
        let mut effect = plan.effect;
        self.conclude(home_lock, &mut record, &mut effect)?;
        let left =
            SecretSurvey::of(self.journal, &view, &erasure.eraser, Some(&survey), &Job::default())?;
        failures.extend(what_is_left(left, &failed, view.presence.is_running()));
        // All else that the preview left out has been tried again.
        effect.skipped.retain(|skipped| skipped.failure.error == Error::NoSecret);
        effect.skipped.extend(erasure.describe(failures));
        if let Some(first) = effect.skipped.first() {
            record.conflict = Some(first.failure.error.clone().into());
            self.journal.save(home_lock, &record)?;
        }
        Ok(Outcome { operation: Some(record.to_operation(self.journal)), effect })
    }

    /// Clears the caches of what they have of the sessions' old text. It needs no secret, so
    /// recovery can do it.
    pub(super) fn erase_old_text(
        &self,
        view: &HomeView,
        record: &Record,
        effect: &mut Effect,
    ) -> Vec<Result<()>> {
        let ids = record.subjects.iter().map(|subject| subject.id.clone()).collect();
        let mut erasure = Erasure { view, ids: &ids, notices: &mut effect.notes };
        let features = self.features.session_data().into_iter();
        features.map(|data| data.erase_old_text(&mut erasure)).collect()
    }

    /// It must be there before any log refers to it.
    fn store_replacement(&self, attachment: &TextAttachment, staging: &Path) -> Result<()> {
        let staged = staging.join(attachment.new.hex());
        files::replace(&staged, &attachment.bytes)?;
        let names = attachment.paths.iter().filter_map(|path| path.file_name()?.to_str());
        let mut names: Vec<_> = names.filter(|name| *name != attachment.old.hex()).collect();
        if names.is_empty() {
            names.push(attachment.new.hex());
        }
        for name in names {
            let file = Reference::File { digest: attachment.new.clone(), name: name.to_owned() };
            self.home.store_attachment(&file, &staged)?;
        }
        Ok(files::remove(staging)?)
    }

    /// The holders of each session's folder together, and any other alone. What the secrets' ids
    /// are known by comes last, so that they still lead to the secrets after a crash.
    fn folders_in_order<'s>(
        &self,
        survey: &'s SecretSurvey,
        erasure: &SecretErasure,
    ) -> Vec<Vec<&'s FileWithSecret>> {
        let (mut folders, undo_root) = (BTreeMap::<_, Vec<_>>::new(), self.journal.undo_root());
        for holder in &survey.holders {
            let (file, location) = (&holder.file, holder.file.location());
            let is_indexed = location.is_some() && !file.path.starts_with(&undo_root);
            let is_known = location.is_some_and(|it| erasure.known_from.contains(&it.id()));
            folders.entry((is_known, is_indexed, self.unit_of(file))).or_default().push(holder);
        }
        for holders in folders.values_mut() {
            holders.sort_by_key(|holder| holder.file.generation().map(|it| it.version));
        }
        folders.into_values().collect()
    }

    /// What a step would move it with: its session's folder, or else itself.
    fn unit_of(&self, file: &TextFile) -> PathBuf {
        match (&file.place, file.path.parent()) {
            (FilePlace::Session(location), _) => self.home.session_folder(location),
            (_, Some(folder)) if file.generation().is_some() => folder.to_owned(),
            _ => file.path.clone(),
        }
    }

    fn erase_in_folder(
        &self,
        view: &HomeView,
        survey: &SecretSurvey,
        holders: &[&FileWithSecret],
        restamps: &mut Vec<Restamp>,
        failures: &mut Vec<Error>,
    ) -> Result<()> {
        failures.extend(holders.iter().filter_map(|it| Some(it.stays?.at(&it.file.path))));
        let changing: Vec<_> =
            holders.iter().filter(|it| it.can_change).map(|it| &it.file).collect();
        let Some(last) = changing.last() else { return Ok(()) };
        let (unit, mut locks) = (self.unit_of(last), Locks::default());
        if last.place != FilePlace::Unshared {
            let presence = self.presence(view);
            survey.check_free(view, &presence, last)?;
            if let FilePlace::Session(location) = &last.place {
                presence.release(&[&location.id()])?;
                if !locks.take(&unit, location, presence.spellings())? {
                    return Err(Error::SessionHeld { id: location.id() });
                }
            }
        }
        let stamp = || match last.location() {
            Some(location) => Some(ContentStamp::of(&SessionEntry::read(&unit, &location).ok()??)),
            None => ContentStamp::of_file(&unit),
        };
        let before = stamp();
        failures.extend(changing.iter().filter_map(|file| replace(file, &survey.eraser).err()));
        restamps.extend(before.zip(stamp()));
        Ok(())
    }

    /// Undo knows a session by its stamp, so the records get the new ones. It knows appended rows
    /// by their bytes, so it ends for those that have changed, or that have moved and are not the last.
    fn keep_undo_working(
        &self,
        home_lock: &HomeLock,
        own: &Record,
        restamps: &[Restamp],
    ) -> Result<()> {
        for before in self.journal.records()?.filter(|record| record.id != own.id) {
            let mut record = before.clone();
            let can_be_undone = matches!(record.state, RecordState::Done | RecordState::Waiting);
            for step in &mut record.steps {
                let changed = restamps.iter().find(|(old, _)| step.stamp.as_ref() == Some(old));
                let folder = step.live_path(self.home);
                if let Some((_, new)) = changed {
                    step.stamp = Some(new.clone());
                    if let Some(moved) = step.rows.as_ref().and_then(|it| it.at_end_of(&folder)) {
                        step.rows = Some(moved);
                    }
                }
                if can_be_undone
                    && own.subjects.iter().any(|subject| subject.id == step.session)
                    && step.rows.as_ref().is_some_and(|rows| !rows.are_in(&folder))
                {
                    record.closed.insert(step.session.clone());
                }
            }
            if record.closed != before.closed {
                record.erased |= record.subjects.iter().all(|it| record.closed.contains(&it.id));
            }
            if record != before {
                self.journal.save(home_lock, &record)?;
            }
        }
        Ok(())
    }
}

/// What a last look found, less the files that have `failed` for a reason that is known.
fn what_is_left(left: SecretSurvey, failed: &HashSet<PathBuf>, is_dsh_running: bool) -> Vec<Error> {
    let holders = left.holders.iter().filter(|holder| !failed.contains(&holder.file.path));
    let holders =
        holders.map(|it| it.stays.unwrap_or(WhySecretStays::StillThere).at(&it.file.path));
    let reason =
        if is_dsh_running { WhySecretStays::DshRunning } else { WhySecretStays::StillThere };
    let attachments = left.attachments.iter().filter_map(|it| Some(reason.at(it.paths.last()?)));
    let exports = left.exports.iter().map(|path| WhySecretStays::StillThere.at(path));
    holders.chain(attachments).chain(exports).chain(left.failures).collect()
}

/// A crash leaves the old file or the new one.
fn replace(file: &TextFile, eraser: &TextEraser) -> Result<()> {
    let path = &file.path;
    let Some(bytes) = file.erased(eraser)?.bytes else { return Ok(()) };
    let (old, new) = (path.metadata().at(path)?, TemporaryFile::with_prefix(path, TEMPORARY)?);
    remove_leftovers_beside(new.path())?;
    new.as_file().write_all(&bytes).at(path)?;
    // The time orders the trash, and must still show that the file has changed. Not every file
    // system has it, or modes.
    let _ = old.modified().and_then(|it| new.as_file().set_modified(it + Duration::from_millis(1)));
    if cfg!(unix) {
        let _ = new.as_file().set_permissions(old.permissions());
    }
    if !is_as_sound(file, new.path()) {
        return Err(WhySecretStays::WouldBreakLog.at(path));
    }
    Ok(new.save_as(path)?)
}

fn remove_leftovers_beside(kept: &Path) -> Result<()> {
    let folder = kept.parent().unwrap_or(kept);
    for name in files::names_in(folder)? {
        if name.starts_with(TEMPORARY) && folder.join(&name) != kept {
            files::remove(&folder.join(name))?;
        }
    }
    Ok(())
}

/// Whether the log at `new` has every event of `old`, and no fault that that lacks.
fn is_as_sound(old: &TextFile, new: &Path) -> bool {
    let (Some(generation), Some(location)) = (old.generation(), old.location()) else {
        return true;
    };
    let read = |path| SessionEntry::of_file(path, &location, generation);
    let (Some(old), Some(new)) = (read(&old.path), read(new)) else { return false };
    let faults = health::in_log(&old);
    new.header() == old.header()
        && new.summary.events >= old.summary.events
        && health::in_log(&new).iter().all(|fault| faults.iter().any(|it| it.code == fault.code))
}
