//! `backup`, `backups`, `schedule`, `verify` and `restore`.

use std::path::{Path, PathBuf};

use clap::{Args, Subcommand, ValueEnum};
use drydock_core::Environment;
use drydock_core::api::*;
use serde_json::json;

use crate::CommandContext;
use crate::arguments::AtOnce;
use crate::exporting::describe_files;
use crate::language::{badge, count, reason, reason_and_hint, say, title, variant};
use crate::output::{Output, padded, size, time};

#[derive(Subcommand)]
pub enum BackupCommand {
    /// Write a verified ZIP of each workspace that has changed
    ///
    /// Its flags apply to this backup alone, on top of what `schedule` has saved.
    Backup {
        #[command(flatten)]
        choices: Choices,
        /// Do nothing unless the schedule calls for a backup. For cron and the like
        #[arg(long, conflicts_with = "to")]
        if_due: bool,
        #[command(flatten)]
        when: AtOnce,
    },
    /// List the backups in a folder, or the sessions in one backup
    Backups {
        /// [default: the backup folder]
        path: Option<PathBuf>,
    },
    /// Show or save where backups go, what goes in, and how often the app makes them
    Schedule {
        #[arg(value_enum)]
        every: Option<Every>,
        #[command(flatten)]
        choices: Choices,
        /// Start from the defaults rather than from what is saved
        #[arg(long)]
        reset: bool,
    },
    /// Read backups or exports whole, and check every checksum
    Verify {
        /// A ZIP, or a folder of backups
        #[arg(value_name = "FILE", required = true)]
        paths: Vec<PathBuf>,
    },
    /// Bring back the sessions of backups, under their own ids
    Restore(RestoreArgs),
}

#[derive(Args)]
pub struct Choices {
    /// The backup folder [default: the saved one, else ~/Drydock Backups]
    #[arg(long, value_name = "DIR")]
    to: Option<PathBuf>,
    /// How many backups of each workspace stay [default: 10]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    keep: Option<u32>,
    /// Leave project files out
    #[arg(long)]
    no_files: bool,
    /// Take .git too
    #[arg(long, conflicts_with = "no_files")]
    git: bool,
    /// Leave out what matches, as in a .gitignore. With a leading !, take it after all
    #[arg(long, value_name = "PATTERN")]
    exclude: Vec<String>,
    /// Take the files of this workspace, though it is very large or your whole home directory
    #[arg(long, value_name = "DIR")]
    large: Vec<PathBuf>,
}

#[derive(Args)]
pub struct RestoreArgs {
    /// A backup, or a folder of which the newest sound copy of each session is taken
    #[arg(value_name = "FILE|DIR", required = true)]
    paths: Vec<PathBuf>,
    /// Only this session and its subagents
    #[arg(long = "session", value_name = "ID")]
    sessions: Vec<String>,
    /// Also the project files that are not there
    #[arg(long)]
    files: bool,
    /// Put what was in or under the folder OLD, of any OS, in NEW
    #[arg(long = "map", value_name = "OLD=NEW", value_parser = parse_mapping)]
    mappings: Vec<Mapping>,
    /// Trust a backup that another installation wrote, with its permissions, presets and skills
    #[arg(long)]
    mine: bool,
    /// Put the backup's copy in the place of a log that has lost turns, or of a broken workspace.json
    #[arg(long)]
    replace: bool,
    /// Only workspace.json, if it is broken
    #[arg(long, conflicts_with_all = ["sessions", "files"])]
    registry: bool,
    #[command(flatten)]
    when: AtOnce,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Every {
    Off,
    Hourly,
    Daily,
    Weekly,
}

pub fn parse_mapping(text: &str) -> Result<Mapping, &'static str> {
    let (from, to) = text
        .split_once('=')
        .filter(|(from, to)| !from.is_empty() && !to.is_empty())
        .ok_or("write it as OLD=NEW")?;
    // A shell leaves a tilde alone in the middle of a word.
    let to = match Path::new(to).strip_prefix("~") {
        Ok(rest) => std::env::home_dir().ok_or("there is no home directory for ~")?.join(rest),
        Err(_) => to.into(),
    };
    Ok(Mapping { from: from.to_owned(), to })
}

impl Choices {
    fn on_top_of(self, mut saved: BackupSettings) -> BackupSettings {
        let real =
            |folder: PathBuf| dunce::canonicalize(&folder).unwrap_or(folder).display().to_string();
        saved.exclude.extend(self.exclude);
        saved.large_folders.extend(self.large.into_iter().map(real));
        BackupSettings {
            folder: self.to.or(saved.folder),
            keep: self.keep.unwrap_or(saved.keep),
            files: saved.files && !self.no_files,
            git: saved.git || self.git,
            ..saved
        }
    }
}

impl CommandContext {
    pub fn run_backup_command(&self, command: BackupCommand) -> Result<()> {
        match command {
            BackupCommand::Backup { if_due: true, .. } if !self.drydock.backups.is_due()? => {
                self.out.answer(&json!({"archives": []}), || [say!("cli.backup.notDue")]);
                Ok(())
            }
            BackupCommand::Backup { choices, when, .. } => {
                self.back_up(&choices.on_top_of(self.drydock.backups.settings()?), when.dry_run)
            }
            BackupCommand::Backups { path: Some(path) } if !path.is_dir() => {
                self.backup_contents(&path)
            }
            BackupCommand::Backups { path } => {
                let archives = self.drydock.backups.list(path.as_deref(), &self.job)?;
                let total = count("backups.count", archives.len());
                self.out.answer(&json!({"archives": archives}), || {
                    archives.iter().map(describe).chain([total])
                });
                Ok(())
            }
            BackupCommand::Schedule { every, choices, reset } => {
                self.schedule(every, choices, reset)
            }
            BackupCommand::Restore(RestoreArgs {
                paths,
                sessions,
                files,
                mappings,
                mine,
                replace,
                registry,
                when,
            }) => {
                let only = Some(sessions).filter(|sessions| registry || !sessions.is_empty());
                let restoration = RestoreRequest {
                    paths,
                    only,
                    files,
                    mappings,
                    mine,
                    replace: replace || registry,
                };
                self.change(Request::RestoreBackup(restoration), !when.dry_run)
            }
            // It needs no home, and has been run.
            BackupCommand::Verify { .. } => Ok(()),
        }
    }

    fn back_up(&self, settings: &BackupSettings, dry_run: bool) -> Result<()> {
        let report = if dry_run {
            self.drydock.backups.preview(settings, &self.job)?
        } else {
            self.drydock.backups.back_up(settings, &self.job)?
        };
        let mut answer = json!(report);
        self.add_remarks(&mut answer, &report.skipped, &[]);
        let mut lines = Vec::new();
        for BackedUp { path, sessions, bytes, unchanged, files, .. } in &report.archives {
            let key = if *unchanged {
                "cli.backup.unchanged"
            } else if dry_run {
                "cli.backup.wouldWrite"
            } else {
                "cli.backup.written"
            };
            let (path, sessions) = (path.to_string_lossy(), count("count.sessions", sessions));
            lines.push(say!(key, path = path, sessions = sessions, size = size(*bytes)));
            lines.extend(
                files.iter().filter(|it| !unchanged || it.asks.is_some()).flat_map(describe_files),
            );
        }
        for path in &report.removed {
            lines.push(say!("cli.backup.removed", path = path.to_string_lossy()));
        }
        for path in &report.spared {
            lines.push(say!("cli.backup.spared", path = path.to_string_lossy()));
        }
        if report.archives.is_empty() {
            lines.push(say!("cli.backup.nothing"));
        }
        self.out.answer(&answer, || lines);
        Ok(())
    }

    fn backup_contents(&self, path: &Path) -> Result<()> {
        let backups = self.drydock.backups.contents(path, &self.job)?;
        let sessions: Vec<_> = backups.iter().flat_map(|backup| &backup.rows).collect();
        let row = |row: &&BackupSession| {
            let stale = badge(row.in_store, "cli.badge.inStore");
            format!(
                "{}  {:>10}  {}{stale}",
                row.id,
                count("count.turns", row.turns),
                title(&row.title)
            )
        };
        let files: Vec<_> = backups.iter().map(|backup| &backup.file).collect();
        let lines = sessions.iter().map(row).chain(files.iter().copied().map(describe));
        self.out.answer(&json!({"archives": files, "sessions": sessions}), || lines);
        Ok(())
    }

    fn schedule(&self, every: Option<Every>, choices: Choices, reset: bool) -> Result<()> {
        let saved = self.drydock.backups.settings()?;
        let mut settings =
            choices.on_top_of(if reset { BackupSettings::default() } else { saved.clone() });
        settings.schedule = every.map_or(settings.schedule, |every| match every {
            Every::Off => Schedule::Off,
            Every::Hourly => Schedule::Hourly,
            Every::Daily => Schedule::Daily,
            Every::Weekly => Schedule::Weekly,
        });
        let status = if settings == saved {
            self.drydock.backups.status()?
        } else {
            self.drydock.backups.set_settings(settings)?
        };
        self.out.answer(&status, || describe_status(&status));
        Ok(())
    }
}

fn describe_status(status: &BackupStatus) -> Vec<String> {
    let BackupStatus { settings, destination, .. } = status;
    let schedule = variant("cli.every", &settings.schedule);
    let when = status.backed_up_at.map_or_else(|| say!("cli.schedule.never"), time);
    let (folder, kept) =
        (destination.folder.to_string_lossy(), count("backups.count", settings.keep));
    let mut lines = vec![
        say!("cli.schedule.last", schedule = schedule, when = when),
        say!("cli.schedule.folder", folder = folder, kept = kept),
    ];
    if let Some(other) = &status.elsewhere {
        let folder = other.folder.to_string_lossy();
        lines.push(say!("cli.schedule.elsewhere", when = time(other.at), folder = folder));
    }
    let unsaved = count("count.sessions", status.unsaved);
    let remarks = [
        (status.is_safe, say!("cli.schedule.safe")),
        (status.unsaved > 0, say!("cli.schedule.unsaved", what = unsaved)),
        (status.overdue, say!("cli.schedule.overdue")),
        (destination.missing, say!("cli.schedule.missing")),
        (destination.on_home_disk, say!("cli.schedule.sameDisk")),
        (settings.schedule != Schedule::Off, say!("cli.schedule.keptBy")),
    ];
    lines.extend(remarks.into_iter().filter(|(applies, _)| *applies).map(|(_, remark)| remark));
    lines.extend(status.failures.iter().map(|it| say!("cli.schedule.failed", reason = reason(it))));
    lines
}

pub fn verify(env: &Environment, paths: &[PathBuf], out: &Output) {
    let (job, mut archives, mut failures) = (out.job(), Vec::new(), Vec::new());
    for path in paths {
        match drydock_core::verify_backups(env, path, &job) {
            Ok(found) => archives.extend(found),
            Err(error) => failures.push(Failure::from(error)),
        }
    }
    failures.extend(archives.iter().filter_map(|archive| archive.failure.clone()));
    failures.iter().for_each(|failure| out.complain(&reason_and_hint(failure)));
    let mut answer = json!({"archives": archives});
    failures.first().inspect(|first| answer["error"] = json!(first));
    out.answer(&answer, || archives.iter().map(describe));
}

fn describe(file: &BackupFile) -> String {
    let key = match (&file.failure, file.verified_at) {
        (Some(_), _) => "cli.backup.damaged",
        (None, Some(_)) => "backups.verified",
        (None, None) => "cli.backup.unchecked",
    };
    let state = padded(&say!(key), 9);
    let (when, sessions) = (time(file.created_at), count("count.sessions", file.sessions));
    format!("{when}  {state}  {:>9}  {sessions:>13}  {}", size(file.bytes), file.path.display())
}

pub fn describe_offer(offer: &BackupOffer) -> String {
    let (when, from) = (time(offer.backed_up_at), offer.restoration.paths[0].to_string_lossy());
    let Some(id) = &offer.session_id else {
        return say!("cli.offer.registry", when = when, from = from);
    };
    if offer.is_gone {
        say!("cli.offer.gone", id = id, when = when, from = from)
    } else if offer.messages_here >= offer.messages_there {
        let turns = count("count.turns", offer.turns_lost);
        say!("cli.offer.turnsLost", id = id, turns = turns, when = when, from = from)
    } else {
        let (here, there) = (count("import.messages", offer.messages_here), offer.messages_there);
        say!("cli.offer.shorter", id = id, here = here, there = there, when = when, from = from)
    }
}
