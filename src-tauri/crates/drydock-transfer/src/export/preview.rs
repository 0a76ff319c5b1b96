//! What an export would hold, and its size in each mode. A small one is made and thrown away. The
//! sizes of a large one are estimated from samples.

use std::collections::{HashMap, HashSet};
use std::io::{self, Read};
use std::sync::Arc;

use drydock_archive::ByteCounter;
use drydock_base::api::*;
use drydock_catalogue::{SessionEntry, health};
use dsh_home::{At, files};
use dsh_log::attachment::Reference;
use dsh_log::{FORMAT, Lines};
use rayon::prelude::*;

use super::{ExportSet, Exporter, zip};

/// Up to this much text, sizes are exact.
const MAX_EXACT_BYTES: u64 = 16 << 20;
const SAMPLES: u64 = 32;
/// A sample is the start of a log. It has at least this size on the disk, or this share of the
/// bytes that it stands for.
const MIN_SAMPLE_BYTES: u64 = 96 << 10;
const SAMPLED_SHARE: u64 = 16;
const MODES: [Option<Mode>; 3] = [None, Some(Mode::Compact), Some(Mode::Compressed)];

/// One for each of [`MODES`].
type ModeSizes = [u64; 3];

impl Exporter<'_> {
    /// It writes nothing.
    pub fn preview(
        &self,
        selection: &Selection,
        options: &ExportOptions,
        job: &Job,
    ) -> Result<ExportPreview> {
        let mut set = self.select(selection, options, "export".as_ref(), job)?;
        let files: Vec<_> = set.projects.drain(..).map(|listing| listing.summary).collect();
        let is_estimate = options.part.is_none()
            && set.sessions.iter().map(text_bytes).sum::<u64>() > MAX_EXACT_BYTES;
        let (sizes, contents) = match (is_estimate, options.format) {
            (false, _) => set.measure(options, job)?,
            (true, Format::Zip) => set.estimate_zip(options, job)?,
            (true, _) => set.estimate_document(options, job)?,
        };
        let in_files: u64 = files.iter().map(|it| it.bytes).sum();
        let [full, compact, compressed] = sizes.map(|size| size + in_files);
        Ok(ExportPreview {
            sizes: Sizes { full, compact, compressed },
            is_estimate,
            contents: ExportContents { files, ..set.complete(contents)? },
        })
    }
}

impl ExportSet<'_> {
    /// The contents are those in the mode of `options`.
    fn measure(&self, options: &ExportOptions, job: &Job) -> Result<(ModeSizes, ExportContents)> {
        let in_mode = |mode| {
            let job = if mode == options.mode { job.clone() } else { job.silent() };
            self.measure_mode(&ExportOptions { mode, ..options.clone() }, &job)
        };
        let mut measured: Vec<_> = MODES.into_par_iter().map(in_mode).collect::<Result<_>>()?;
        let sizes = std::array::from_fn(|at| measured[at].0);
        Ok((sizes, measured.swap_remove(place_of(options.mode)).1))
    }

    fn measure_mode(&self, options: &ExportOptions, job: &Job) -> Result<(u64, ExportContents)> {
        let mut counter = ByteCounter::default();
        let contents = self.write_format(&mut counter, options, job)?;
        Ok((counter.length, contents))
    }

    /// The chosen mode is made whole, since only that tells what is masked.
    fn estimate_document(
        &self,
        options: &ExportOptions,
        job: &Job,
    ) -> Result<(ModeSizes, ExportContents)> {
        let (chosen, sizes) = rayon::join(
            || self.measure_mode(options, job),
            || self.estimate_sizes(&self.sessions, options, job),
        );
        let ((size, contents), mut sizes) = (chosen?, sizes?);
        sizes[place_of(options.mode)] = size;
        Ok((sizes, contents))
    }

    /// Sessions that may be skipped, or need a notice, are still packed whole.
    fn estimate_zip(
        &self,
        options: &ExportOptions,
        job: &Job,
    ) -> Result<(ModeSizes, ExportContents)> {
        let (view, misplaced) = (self.view, health::misplaced_logs_by_id(self.view));
        let goes_in_as_it_is = |entry: &Arc<SessionEntry>| {
            health::is_sound(entry)
                && entry.summary.format <= FORMAT
                && view.newer_dsh_reason(entry).is_none()
                && view.copies(&entry.id()).len() == 1
                && entry.folder.others.is_empty()
                && !entry.summary.older_has_grown
                && !misplaced.contains_key(&entry.id())
                && entry.summary.attachments.iter().all(|it| self.size_of(it).is_some())
        };
        let (plain, others): (Vec<_>, Vec<_>) =
            self.sessions.iter().cloned().partition(goes_in_as_it_is);
        let others =
            ExportSet { takes_misplaced_logs: self.takes_misplaced_logs, ..self.with(others) };
        let (exact, mut contents) = others.measure(options, job)?;
        let estimated = self.estimate_sizes(&plain, options, job)?;
        let sizes: ModeSizes = std::array::from_fn(|at| exact[at] + estimated[at]);

        let subjects = plain.iter().map(|it| Subject::new(it.id(), it.summary.title.clone()));
        contents.sessions.extend(subjects);
        let places: HashMap<_, _> = self.sessions.iter().map(|it| it.id()).zip(0..).collect();
        contents.sessions.sort_by_key(|it| places.get(&it.id).copied().unwrap_or(usize::MAX));
        if options.attachments {
            let counted: HashSet<_> = attachments_of(&others.sessions).collect();
            let more: HashSet<_> =
                attachments_of(&plain).filter(|it| !counted.contains(it)).collect();
            contents.attachments += more.len() as u32;
        }
        let entries = zip::count_entries(&contents);
        if zip::is_beyond_kit(self, entries, sizes[place_of(options.mode)])
            && !contents.notes.contains(&Notice::BeyondKit)
        {
            contents.notes.push(Notice::BeyondKit);
        }
        Ok((sizes, contents))
    }

    /// What `sessions` add to a file. Samples are taken at even steps through their bytes on the
    /// disk, so a large session gives more of them.
    fn estimate_sizes(
        &self,
        sessions: &[Arc<SessionEntry>],
        options: &ExportOptions,
        job: &Job,
    ) -> Result<ModeSizes> {
        let (mut total, mut counted) = (0, HashSet::new());
        let mut ends = Vec::new();
        for entry in sessions {
            let attachments = entry.summary.attachments.iter().filter(|it| counted.insert(*it));
            total += entry.log.length + self.bytes_of(attachments, options);
            ends.push(total);
        }
        let mut samples = HashMap::<usize, u64>::new();
        for step in (0..SAMPLES).filter(|_| total > 0) {
            let byte = total * (2 * step + 1) / (2 * SAMPLES);
            *samples.entry(ends.partition_point(|end| *end <= byte)).or_default() += 1;
        }
        let growths = samples.into_par_iter().map(|(at, times)| {
            let stands_for = total * times / SAMPLES;
            let wanted = MIN_SAMPLE_BYTES.max(stands_for / SAMPLED_SHARE);
            let growth = self.growth_of(&sessions[at], wanted, options, &job.silent())?;
            Ok(growth.map(|factor| factor * stands_for as f64))
        });
        let growths = growths.collect::<Result<Vec<_>>>()?;
        Ok(std::array::from_fn(|at| growths.iter().map(|it| it[at]).sum::<f64>() as u64))
    }

    /// In each mode, the bytes of export for each byte on the disk, in the first `wanted` of `entry`.
    fn growth_of(
        &self,
        entry: &SessionEntry,
        wanted: u64,
        options: &ExportOptions,
        job: &Job,
    ) -> Result<[f64; 3]> {
        let scratch = self.exporter.scratch.path()?;
        let mut start = tempfile::NamedTempFile::new_in(&scratch).at(&scratch)?;
        let length = end_of_frames(entry, wanted).at(&entry.file)?;
        let log = files::open(&entry.file).at(&entry.file)?;
        io::copy(&mut log.take(length), &mut start).at(&scratch)?;
        let sample = SessionEntry::of_file(start.path(), &entry.location, entry.log.generation);
        let sample = Arc::new(sample.ok_or_else(|| Error::SessionDamaged { id: entry.id() })?);
        let on_disk = sample.log.length + self.bytes_of(sample.summary.attachments.iter(), options);
        let mut growth = [0.0; 3];
        for (growth, mode) in growth.iter_mut().zip(MODES) {
            let options = ExportOptions { mode, ..options.clone() };
            let added = if options.format == Format::Zip {
                zip::size_of_session(self, &sample, &options, job)?
            } else {
                self.with(vec![sample.clone()]).measure_mode(&options, job)?.0
            };
            *growth = added as f64 / on_disk.max(1) as f64;
        }
        Ok(growth)
    }

    fn with(&self, sessions: Vec<Arc<SessionEntry>>) -> Self {
        let (projects, skipped) = Default::default();
        Self { sessions, takes_misplaced_logs: false, projects, skipped, ..*self }
    }

    fn bytes_of<'a>(
        &self,
        attachments: impl Iterator<Item = &'a Reference>,
        options: &ExportOptions,
    ) -> u64 {
        attachments.filter(|_| options.attachments).filter_map(|it| self.size_of(it)).sum()
    }

    fn size_of(&self, attachment: &Reference) -> Option<u64> {
        Some(self.view.home.find_attachment(attachment)?.metadata().ok()?.len())
    }
}

/// Where the first frame ends that reaches `byte`. Half of a long row would count for nothing.
fn end_of_frames(entry: &SessionEntry, byte: u64) -> io::Result<u64> {
    let mut lines = Lines::new(files::open(&entry.file)?, entry.log.generation.encoding)?;
    while byte < entry.log.length && lines.next_line()?.is_some() {
        if lines.frame_offset() >= byte {
            return Ok(lines.frame_offset());
        }
    }
    Ok(entry.log.length)
}

fn text_bytes(entry: &Arc<SessionEntry>) -> u64 {
    entry.summary.text_bytes
}

fn attachments_of(sessions: &[Arc<SessionEntry>]) -> impl Iterator<Item = &Reference> {
    sessions.iter().flat_map(|entry| &entry.summary.attachments)
}

fn place_of(mode: Option<Mode>) -> usize {
    MODES.iter().position(|it| *it == mode).unwrap_or_default()
}
