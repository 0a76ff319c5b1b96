//! Whether each image and file that a session refers to is there, with the right bytes.

use std::collections::HashMap;

use drydock_base::api::{AttachmentReport, Job, LostAttachment, Phase, Result};
use dsh_log::attachment::Reference;

use crate::Catalogue;

impl Catalogue {
    pub fn attachments(&self, job: &Job) -> Result<AttachmentReport> {
        let view = self.view(job)?;
        let (mut verdicts, mut missing) = (HashMap::new(), Vec::new());
        let total = view.sessions().count();
        for (done, entry) in view.sessions().enumerate() {
            job.report(Phase::Checking, done, total)?;
            for reference in &entry.summary.attachments {
                let path = self.home.attachment_path(reference);
                let verdict = verdicts.entry(path.clone());
                if !*verdict.or_insert_with(|| self.home.has_intact(reference)) {
                    missing.push(LostAttachment {
                        session_id: entry.id(),
                        id: reference.digest().id(),
                        name: match reference {
                            Reference::File { name, .. } => Some(name.clone()),
                            Reference::Image { .. } => None,
                        },
                        corrupt: path.exists(),
                    });
                }
            }
        }
        Ok(AttachmentReport { checked: verdicts.len() as u32, missing })
    }
}
