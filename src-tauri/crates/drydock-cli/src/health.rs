//! `doctor` and `inspect`.

use drydock_core::api::*;

use crate::CommandContext;
use crate::backups::describe_offer;
use crate::language::{count, say, variant};
use crate::output::{padded, size, time};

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
            (stops_dsh && diagnosis.dsh != DshStatus::Stopped, "cli.doctor.quitFirst"),
            (has(|it| it.repairable && !it.cause.is_refusal()), "cli.doctor.repairable"),
            (has(|it| it.repairable && it.cause.is_refusal()), "cli.doctor.stuck"),
            (has(|finding| finding.cause == Cause::FolderMissing), "cli.doctor.folderMissing"),
            (has(|finding| finding.cause == Cause::SessionGone), "cli.doctor.sessionGone"),
            (has(|finding| finding.cause == Cause::FromNewerDsh), "cli.doctor.fromNewerDsh"),
            (has(|finding| finding.cause == Cause::NeedsNewerDsh), "cli.doctor.needsNewerDsh"),
            (has(|finding| finding.cause == Cause::DshRefuses), "cli.doctor.dshRefuses"),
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
        let verdict = say!(
            "cli.doctor.verdict",
            sessions = count("count.sessions", diagnosis.sessions),
            faults = count("cli.count.faults", serious + shrunk),
            harmless = findings.len() - serious
        );
        let mut answer = serde_json::json!(diagnosis);
        answer["offers"] = serde_json::json!(offers);
        self.out.answer(&answer, || {
            let headline = stops_dsh.then(|| say!("cli.doctor.stopsDsh"));
            let advice =
                advice.into_iter().filter(|(applies, _)| *applies).map(|(_, key)| say!(key));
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
            let state = say!(if lost.corrupt { "storage.corrupt" } else { "storage.missing" });
            format!("{}  {state}  {}", lost.session_id, lost.name.as_ref().unwrap_or(&lost.id))
        });
        let checked = count("cli.count.attachments", report.checked);
        let faults = count("cli.count.faults", report.missing.len());
        let verdict = say!("cli.attachments.verdict", checked = checked, faults = faults);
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
                "  {at:>6}  {} {:>10}  {:>9}  {:>10}  {}",
                say!("cli.inspect.atByte"),
                frame.offset,
                size(frame.bytes),
                count("cli.count.lines", frame.lines),
                variant("cli.frameState", &frame.state)
            )
        });
        let lines = [inspection.folder.clone()]
            .into_iter()
            .chain(generations)
            .chain([say!(
                "cli.inspect.amount",
                events = count("anatomy.events", inspection.events),
                frames = count("cli.count.frames", inspection.frames.len())
            )])
            .chain(frames)
            .chain([count("cli.count.findings", inspection.findings.len())])
            .chain(inspection.findings.iter().map(describe));
        self.out.answer(&inspection, || lines);
        Ok(())
    }
}

fn describe(finding: &Finding) -> String {
    let subject = finding.session_id.as_ref().or(finding.path.as_ref()).map_or("", String::as_str);
    let severity = padded(&variant("cli.severity", &finding.severity), 15);
    format!("{severity}  {subject}  {}", describe_fault(finding))
}

/// The detail is in English, so other languages give the cause as well.
pub fn describe_fault(Finding { code, detail, cause, session_id, .. }: &Finding) -> String {
    let is_stray = session_id.is_none() && matches!(cause, Cause::Misplaced | Cause::Unreadable);
    let cause = variant(if is_stray { "homeCause" } else { "cause" }, cause);
    say!("cli.fault", code = code, detail = detail, cause = cause)
}

/// For the preview of a repair. No line if the model is sent what it would have been.
pub fn describe_sent(sent: &SentChanges) -> Vec<String> {
    let counts = [
        ("cli.sent.added", "import.messages", sent.added),
        ("cli.sent.dropped", "import.messages", sent.dropped),
        ("cli.sent.altered", "import.messages", sent.altered),
        ("cli.sent.dropped", "count.images", sent.images),
        ("cli.sent.added", "count.images", sent.restored_images),
    ];
    let counts = counts.into_iter().filter(|(.., number)| *number > 0);
    let changes = counts.map(|(key, noun, number)| say!(key, what = count(noun, number)));
    let prompts = sent.queued_prompts.iter();
    changes
        .chain(prompts.map(|text| say!("cli.sent.queuedPrompt", text = format!("{text:?}"))))
        .map(|change| say!("cli.sent.changes", change = change))
        .collect()
}
