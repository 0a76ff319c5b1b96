//! Plans the erasing of secrets.

use std::collections::BTreeSet;
use std::path::Path;

use drydock_base::api::{Affected, Error, Notice, Result, SingleFile, Subject, WhySecretStays};
use drydock_catalogue::SessionEntry;
use dsh_log::erase::TextEraser;

use super::PlanBuilder;
use crate::secrets::{FilePlace, FileWithSecret, SecretErasure, SecretSurvey};

impl PlanBuilder<'_> {
    /// Replaces the secrets in every file that holds them. Backups that do must be listed already,
    /// as remaining copies. `failures` are of the places that the caller found out of reach.
    pub fn erase_secrets(
        &mut self,
        erasure: SecretErasure,
        mut failures: Vec<Error>,
    ) -> Result<()> {
        let (view, eraser) = (self.view, &erasure.eraser);
        let survey = SecretSurvey::of(self.journal, view, eraser, None, self.job)?;
        if survey.is_in_structure {
            return Err(Error::SecretInStructure);
        }
        failures.extend(survey.failures.iter().cloned());
        let mut listed = BTreeSet::new();
        for FileWithSecret { file, can_change, stays } in &survey.holders {
            failures.extend(stays.map(|reason| reason.at(&file.path)));
            if !can_change {
                continue;
            }
            if let Err(error) = survey.check_free(view, &view.presence, file) {
                failures.push(error);
                continue;
            }
            if !matches!(file.place, FilePlace::Session(_)) || file.generation().is_none() {
                self.list_holder(eraser, &file.path, file.state.0);
            }
            let Some(location) = file.location().filter(|it| listed.insert(it.id())) else {
                continue;
            };
            let held = || SessionEntry::read(file.path.parent()?, &location).ok().flatten();
            let live = view.get(&location.id()).map(|entry| entry.to_affected());
            if let Some(session) = live.or_else(|| Some(held()?.to_affected())) {
                self.list_holding_session(eraser, session);
            }
        }
        for attachment in &survey.attachments {
            let Some(path) = attachment.paths.last() else { continue };
            self.list_holder(eraser, path, attachment.bytes.len() as u64);
            if view.presence.is_running() {
                failures.push(WhySecretStays::DshRunning.at(path));
            }
        }
        for path in &survey.exports {
            self.list_holder(eraser, path, path.metadata().map_or(0, |file| file.len()));
        }
        for path in &survey.settings {
            let path = eraser.hide_in(&path.to_string_lossy());
            self.add_notice(Notice::SecretInYourFile { path });
        }
        let effect = &mut self.plan.effect;
        effect.skipped.extend(erasure.describe(failures));
        if effect.sessions.len() + effect.single_files.len() + effect.traces.len() > 0 {
            effect.notes.insert(0, Notice::RevokeSecret);
            self.plan.secrets = Some((erasure, survey));
        }
        Ok(())
    }

    fn list_holder(&mut self, eraser: &TextEraser, path: &Path, bytes: u64) {
        let path = eraser.hide_in(&path.to_string_lossy()).into();
        self.plan.effect.single_files.push(SingleFile { path, bytes });
    }

    fn list_holding_session(&mut self, eraser: &TextEraser, session: Affected) {
        let hide = |text: Option<String>| text.map(|text| eraser.hide_in(&text));
        let session = Affected { title: hide(session.title), cwd: hide(session.cwd), ..session };
        self.plan.record.subjects.push(Subject::new(session.id.clone(), session.title.clone()));
        self.list_session(session);
    }
}
