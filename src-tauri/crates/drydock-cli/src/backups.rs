//! `backup`, `backups`, `schedule`, `verify` and `restore`.

use std::path::{Path, PathBuf};

use clap::{Args, Subcommand, ValueEnum};
use drydock_core::Environment;
use drydock_core::api::*;
use serde_json::json;

use crate::CommandContext;
use crate::arguments::AtOnce;
use crate::exporting::describe_files;
use crate::output::{Output, count, size, time, title, words};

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

fn parse_mapping(text: &str) -> Result<Mapping, &'static str> {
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
                self.out.answer(&json!({"archives": []}), || ["No backup is due.".to_owned()]);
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
                let total = count(archives.len(), "backup");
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
            let state = if *unchanged {
                "Unchanged"
            } else if dry_run {
                "Would write"
            } else {
                "Written and verified"
            };
            lines.push(format!(
                "{state}: {} ({}, {})",
                path.display(),
                count(*sessions, "session"),
                size(*bytes)
            ));
            lines.extend(
                files.iter().filter(|it| !unchanged || it.asks.is_some()).flat_map(describe_files),
            );
        }
        lines.extend(
            report
                .removed
                .iter()
                .map(|path| format!("Removed an older backup: {}", path.display())),
        );
        lines.extend(report.spared.iter().map(|path| {
            format!("Kept, since it has what no newer backup has: {}", path.display())
        }));
        if report.archives.is_empty() {
            lines.push("Nothing was backed up.".to_owned());
        }
        self.out.answer(&answer, || lines);
        Ok(())
    }

    fn backup_contents(&self, path: &Path) -> Result<()> {
        let backups = self.drydock.backups.contents(path, &self.job)?;
        let sessions: Vec<_> = backups.iter().flat_map(|backup| &backup.rows).collect();
        let row = |row: &&BackupSession| {
            let stale = if row.in_store { " [continues in SQLite store]" } else { "" };
            format!("{}  {:>10}  {}{stale}", row.id, count(row.turns, "turn"), title(&row.title))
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
        let BackupStatus { settings, destination, .. } = &status;
        let unsaved = format!("Not in a sound backup: {}.", count(status.unsaved, "session"));
        let remarks = [
            (status.is_safe, "Every session has a sound backup."),
            (status.unsaved > 0, &unsaved),
            (status.overdue, "A backup is overdue."),
            (destination.missing, "That folder is not there. Is its drive plugged in?"),
            (destination.on_home_disk, "That is the disk that the home is on. Another is safer."),
            (
                settings.schedule != Schedule::Off,
                "The app keeps the schedule while it runs, and so does `drydock backup --if-due`.",
            ),
        ];
        let lines = [
            format!(
                "Schedule: {}. Last whole backup in this folder: {}.",
                words(&settings.schedule),
                status.backed_up_at.map_or("none".to_owned(), time)
            ),
            format!(
                "Folder: {}, with {} of each workspace.",
                destination.folder.display(),
                count(settings.keep, "backup")
            ),
        ];
        let elsewhere = status.elsewhere.iter().map(|it| {
            format!(
                "Last whole backup in another folder: {}, in {}.",
                time(it.at),
                it.folder.display()
            )
        });
        let remarks = remarks
            .into_iter()
            .filter(|(applies, _)| *applies)
            .map(|(_, remark)| remark.to_owned());
        let failures = status
            .failures
            .iter()
            .map(|failure| format!("The last backup is not whole: {}", failure.message));
        self.out
            .answer(&status, || lines.into_iter().chain(elsewhere).chain(remarks).chain(failures));
        Ok(())
    }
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
    failures
        .iter()
        .for_each(|failure| out.complain(&format!("{} {}", failure.message, failure.hint)));
    let mut answer = json!({"archives": archives});
    failures.first().inspect(|first| answer["error"] = json!(first));
    out.answer(&answer, || archives.iter().map(describe));
}

fn describe(file: &BackupFile) -> String {
    let state = match (&file.failure, file.verified_at) {
        (Some(_), _) => "DAMAGED",
        (None, Some(_)) => "verified",
        (None, None) => "unchecked",
    };
    let (when, sessions) = (time(file.created_at), count(file.sessions, "session"));
    format!("{when}  {state:9}  {:>9}  {sessions:>13}  {}", size(file.bytes), file.path.display())
}

pub fn describe_offer(offer: &BackupOffer) -> String {
    let (when, from) = (time(offer.backed_up_at), offer.restoration.paths[0].display());
    match &offer.session_id {
        None => format!(
            "The backups of {when} can mend workspace.json. Use `drydock restore --registry` on {from}"
        ),
        Some(id) if offer.is_gone => format!(
            "{id} is gone, and was backed up on {when}. Use `drydock restore --session ID` on {from}"
        ),
        Some(id) if offer.messages_here >= offer.messages_there => format!(
            "{id} has gone on without {} that it had on {when}. `drydock restore --session ID` on {from} brings that version back as a copy",
            count(offer.turns_lost, "turn")
        ),
        Some(id) => format!(
            "{id} has {}, and had {} on {when}. Use `drydock restore --replace --session ID` on {from}",
            count(offer.messages_here, "message"),
            offer.messages_there
        ),
    }
}
