//! `doctor` and `inspect`.

use drydock_core::Messages;
use drydock_core::api::*;

use crate::CommandContext;
use crate::backups::describe_offer;
use crate::output::{count, size, time, words};

/// `inspect` lists this many sound frames. Its JSON has them all.
const FRAMES_SHOWN: usize = 40;

impl CommandContext {
    pub fn doctor(&self, ids: &[String]) -> Result<()> {
        let diagnosis = self.drydock.doctor(ids, &self.job)?;
        let findings = &diagnosis.findings;
        let serious =
            findings.iter().filter(|finding| finding.severity > Severity::Harmless).count();
        let has = |test: fn(&Finding) -> bool| findings.iter().any(test);
        let stops_dsh = has(|finding| finding.severity == Severity::StopsDsh);
        let advice = [
            (stops_dsh && diagnosis.dsh != DshStatus::Stopped, "doctor.quitFirst"),
            (has(|finding| finding.repairable), "doctor.repairable"),
            (has(|finding| finding.cause == Cause::FolderMissing), "doctor.folderMissing"),
            (has(|finding| finding.cause == Cause::SessionGone), "doctor.sessionGone"),
            (has(|finding| finding.cause == Cause::FromNewerDsh), "doctor.fromNewerDsh"),
            (has(|finding| finding.cause == Cause::NeedsNewerDsh), "doctor.needsNewerDsh"),
            (has(|finding| finding.cause == Cause::DshRefuses), "doctor.dshRefuses"),
        ];
        let mut offers = self.drydock.backup_offers(&self.job)?;
        let is_asked = |id: &String| {
            ids.iter().any(|given| {
                id.trim_start_matches("session-").starts_with(given.trim_start_matches("session-"))
            })
        };
        offers.retain(|offer| ids.is_empty() || offer.session_id.as_ref().is_none_or(is_asked));
        // Such a log breaks no rule, and has lost messages all the same.
        let is_unreported = |id: &&String| {
            let mut its = findings.iter().filter(|it| it.session_id.as_ref() == Some(id));
            its.all(|finding| finding.severity == Severity::Harmless)
        };
        let shrunk = offers.iter().flat_map(|it| &it.session_id).filter(is_unreported).count();
        let verdict = format!(
            "Checked {}: {}, {} harmless.",
            count(diagnosis.sessions, "session"),
            count(serious + shrunk, "fault"),
            findings.len() - serious
        );
        let mut answer = serde_json::json!(diagnosis);
        answer["offers"] = serde_json::json!(offers);
        let say = |key| Messages::of(Language::En).text(key);
        self.out.answer(&answer, || {
            let headline = stops_dsh.then(|| say("doctor.stopsDsh"));
            let advice =
                advice.into_iter().filter(|(applies, _)| *applies).map(|(_, key)| say(key));
            headline
                .into_iter()
                .chain(findings.iter().map(describe))
                .chain([verdict])
                .chain(advice)
                .chain(offers.iter().map(describe_offer))
        });
        if serious + shrunk > 0 {
            self.out.mark_failed();
        }
        Ok(())
    }

    pub fn attachments(&self) -> Result<()> {
        let report = self.drydock.catalogue.attachments(&self.job)?;
        let rows = report.missing.iter().map(|lost| {
            let state = if lost.corrupt { "corrupt" } else { "missing" };
            format!("{}  {state}  {}", lost.session_id, lost.name.as_ref().unwrap_or(&lost.id))
        });
        let checked = count(report.checked, "attachment");
        let verdict = format!("{checked} checked; {}.", count(report.missing.len(), "fault"));
        self.out.answer(&report, || rows.chain([verdict]));
        Ok(())
    }

    pub fn inspect(&self, id: &str) -> Result<()> {
        let inspection = self.drydock.catalogue.inspect(id)?;
        let generations = inspection
            .generations
            .iter()
            .map(|log| format!("  {}  {}  {}", log.name, size(log.bytes), time(log.modified_at)));
        let shown = inspection
            .frames
            .iter()
            .enumerate()
            .filter(|(at, frame)| *at < FRAMES_SHOWN || frame.state != FrameState::Whole);
        let frames = shown.map(|(at, frame)| {
            format!(
                "  {at:>6}  at byte {:>10}  {:>9}  {:>10}  {}",
                frame.offset,
                size(frame.bytes),
                count(frame.lines, "line"),
                words(&frame.state)
            )
        });
        let lines = [inspection.folder.clone()]
            .into_iter()
            .chain(generations)
            .chain([format!(
                "{} in {}",
                count(inspection.events, "event"),
                count(inspection.frames.len(), "frame")
            )])
            .chain(frames)
            .chain([count(inspection.findings.len(), "finding")])
            .chain(inspection.findings.iter().map(describe));
        self.out.answer(&inspection, || lines);
        Ok(())
    }
}

fn describe(finding: &Finding) -> String {
    let subject = finding.session_id.as_ref().or(finding.path.as_ref()).map_or("", String::as_str);
    format!("{:15}  {subject}  {}: {}", words(&finding.severity), finding.code, finding.detail)
}

/// For the preview of a repair. No line if the model is sent what it would have been.
pub fn describe_sent(sent: &SentChanges) -> Vec<String> {
    let counts = [
        (sent.added, "message", "more"),
        (sent.dropped, "message", "fewer"),
        (sent.altered, "message", "in another role or form"),
        (sent.images, "image", "fewer"),
        (sent.restored_images, "image", "more"),
    ];
    let counts = counts.into_iter().filter(|(number, ..)| *number > 0);
    let changes = counts.map(|(number, noun, how)| format!("{} {how}", count(number, noun)));
    let prompts = sent.queued_prompts.iter();
    changes
        .chain(prompts.map(|text| format!("the inherited queued prompt {text:?} is dropped")))
        .map(|change| format!("  what the model is sent changes: {change}"))
        .collect()
}
