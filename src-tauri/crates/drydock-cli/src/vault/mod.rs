//! `vault`.

mod login;
mod sync;

use std::path::PathBuf;

use clap::{Args, Subcommand};
use drydock_core::api::*;
use drydock_core::{VaultRecord, new_recovery_phrase, path_of_vault};
use serde_json::json;

use self::login::PlaceArgs;
use self::sync::{ComputerCommand, SyncArgs};
use crate::CommandContext;
use crate::arguments::AtOnce;
use crate::backups::parse_mapping;
use crate::exporting::describe_files;
use crate::language::{badge, count, reason, say, title};
use crate::output::{size, time};

#[derive(Subcommand)]
pub enum VaultCommand {
    /// Make a vault, and print its recovery words
    ///
    /// A WebDAV login comes from DRYDOCK_WEBDAV_USER and DRYDOCK_WEBDAV_PASSWORD, and that of S3 from
    /// the AWS_* variables. A terminal is asked for what is not set. Later commands need neither.
    Init(PlaceArgs),
    /// Use a vault that exists, or change its login
    ///
    /// The phrase comes from DRYDOCK_RECOVERY_PHRASE or the terminal, and the login as for `init`.
    Join {
        #[command(flatten)]
        place: PlaceArgs,
        /// From now on, restore and sync what was in or under the folder OLD, of any OS, in NEW
        #[arg(long = "map", value_name = "OLD=NEW", value_parser = parse_mapping)]
        mappings: Vec<Mapping>,
    },
    /// Show each vault, and when it last had all of this home
    Status,
    /// Save what has changed in the home
    Snapshot {
        /// Do nothing unless the app would. For cron and the like
        #[arg(long)]
        if_due: bool,
        #[command(flatten)]
        vault: WhichVault,
    },
    /// Take a snapshot, and then take in what the other computers did
    Sync(SyncArgs),
    /// Show the other computers as the last sync found them, and what waits
    Computers {
        #[command(subcommand)]
        command: Option<ComputerCommand>,
    },
    /// List the snapshots of every computer, newest first
    List(WhichVault),
    /// List the sessions of all snapshots. `versions ID` leads to their text
    Sessions {
        /// Only those whose title has this
        text: Option<String>,
        /// Only those that are no longer in the home
        #[arg(long)]
        gone: bool,
        #[command(flatten)]
        vault: WhichVault,
    },
    /// Read every file of the vault, and report damage
    Check(WhichVault),
    /// Bring sessions back, under their own ids
    Restore(VaultRestoreArgs),
    /// Print the recovery words
    Phrase(OneVault),
    /// Stop using a vault. Its snapshots stay where they are
    Leave(OneVault),
}

#[derive(Args)]
pub struct WhichVault {
    /// Only the vault at this place [default: all]
    #[arg(long = "vault", value_name = "PLACE")]
    place: Option<String>,
}

#[derive(Args)]
pub struct OneVault {
    /// Its place, if there are several
    #[arg(long = "vault", value_name = "PLACE")]
    place: Option<String>,
}

#[derive(Args)]
pub struct VaultRestoreArgs {
    /// Its id, or the start of that [default: the newest sound copy of each session, from any computer]
    snapshot: Option<String>,
    /// Only this session and its subagents
    #[arg(long = "session", value_name = "ID")]
    sessions: Vec<String>,
    /// Also the project files that are not there
    #[arg(long)]
    files: bool,
    /// Put what was in or under the folder OLD, of any OS, in NEW [default: as given to `join`]
    #[arg(long = "map", value_name = "OLD=NEW", value_parser = parse_mapping)]
    mappings: Vec<Mapping>,
    #[command(flatten)]
    vault: WhichVault,
    #[command(flatten)]
    when: AtOnce,
}

impl CommandContext {
    pub fn vault(&self, command: VaultCommand) -> Result<()> {
        let backups = &self.drydock.backups;
        match command {
            VaultCommand::Init(place) => self.create_vault(place)?,
            VaultCommand::Join { place, mappings } => {
                let ((place, login), phrase) = (place.with_login()?, login::phrase_to_join()?);
                let vault =
                    backups.join_vault(&place, login, phrase.as_deref(), mappings, &self.job)?;
                self.out.answer(&json!({"place": vault.place}), || [say!("cli.vault.joined")]);
            }
            VaultCommand::Status => {
                let vaults = backups.status()?.vaults;
                let none = vaults.is_empty().then(|| say!("cli.vault.none"));
                self.out.answer(&json!({"vaults": vaults}), || {
                    vaults.iter().flat_map(describe_status).chain(none)
                });
            }
            VaultCommand::Snapshot { if_due, vault } => {
                let vaults = self.vaults(&vault)?;
                self.take_snapshots(&if if_due { backups.due_vaults(vaults) } else { vaults })?;
            }
            VaultCommand::Sync(arguments) => self.sync_vaults(arguments)?,
            VaultCommand::Computers { command } => self.computers(command)?,
            VaultCommand::List(vault) => {
                let (snapshots, skipped) =
                    backups.list_snapshots(&self.vaults(&vault)?, &self.job)?;
                let (mut answer, total) =
                    (json!({"snapshots": snapshots}), count("vault.snapshots", snapshots.len()));
                self.add_remarks(&mut answer, &skipped, &[]);
                self.out.answer(&answer, || snapshots.iter().map(describe_snapshot).chain([total]));
            }
            VaultCommand::Sessions { text, gone, vault } => {
                self.saved_sessions(&text.unwrap_or_default(), gone, &vault)?
            }
            VaultCommand::Check(vault) => self.check_vaults(&self.vaults(&vault)?)?,
            VaultCommand::Restore(arguments) => self.restore_from_vault(arguments)?,
            VaultCommand::Phrase(vault) => {
                let phrase = backups.recovery_phrase(&backups.vault_at(vault.place.as_deref())?)?;
                self.out.answer(&json!({"recoveryPhrase": phrase}), || [phrase.clone()]);
            }
            VaultCommand::Leave(vault) => {
                let record = backups.vault_at(vault.place.as_deref())?;
                backups.leave_vault(&record)?;
                let place = record.place.address;
                self.out
                    .answer(&json!({"place": place}), || [say!("cli.vault.left", place = place)]);
            }
        }
        Ok(())
    }

    fn vaults(&self, which: &WhichVault) -> Result<Vec<VaultRecord>> {
        self.drydock.backups.vaults_at(which.place.as_deref())
    }

    fn path_of(&self, which: &WhichVault) -> Result<PathBuf> {
        Ok(match &self.vaults(which)?[..] {
            [only] => path_of_vault(&only.id),
            _ => ALL_VAULTS.into(),
        })
    }

    fn create_vault(&self, place: PlaceArgs) -> Result<()> {
        let (backups, (place, login)) = (&self.drydock.backups, place.with_login()?);
        let mut phrase = login::given_phrase();
        if phrase.is_none()
            && login::has_terminal()
            && !backups.test_place(&place, login.clone(), &self.job)?.has_vault
        {
            let phrase = phrase.insert(new_recovery_phrase()?);
            self.out.message(&say!("vault.wordsLead"));
            self.out.message(&login::numbered(phrase));
            login::confirm(phrase)?;
        }
        let OpenedVault { place, recovery_phrase: phrase, .. } =
            backups.create_vault(&place, login, phrase.as_deref(), &self.job)?;
        let answer = json!({"place": place, "recoveryPhrase": phrase});
        self.out
            .answer(&answer, || [say!("cli.vault.made"), phrase.clone(), say!("cli.vault.next")]);
        Ok(())
    }

    fn take_snapshots(&self, vaults: &[VaultRecord]) -> Result<()> {
        let reports = self.drydock.backups.take_snapshots(vaults, &self.job)?;
        let mut skipped: Vec<_> = reports.iter().flat_map(|it| it.skipped.clone()).collect();
        if let Some(count @ 1..) = reports.iter().map(|report| report.gone).max() {
            skipped.push(Skipped::new("sessions", None, Error::SessionsGone { count }));
        }
        let mut answer = json!({"snapshots": reports});
        self.add_remarks(&mut answer, &skipped, &[]);
        let none = reports.is_empty().then(|| say!("cli.vault.notDue"));
        self.out.answer(&answer, || reports.iter().flat_map(describe_report).chain(none));
        Ok(())
    }

    fn saved_sessions(&self, text: &str, only_gone: bool, vault: &WhichVault) -> Result<()> {
        let (backups, text) =
            (self.drydock.backups.contents(&self.path_of(vault)?, &self.job)?, text.to_lowercase());
        let is_wanted = |row: &&BackupSession| {
            row.title.as_deref().unwrap_or_default().to_lowercase().contains(&text)
                && !(only_gone && row.in_home)
        };
        let sessions: Vec<_> = backups.iter().flat_map(|it| &it.rows).filter(is_wanted).collect();
        let describe = |row: &&BackupSession| {
            let (turns, gone) =
                (count("count.turns", row.turns), badge(!row.in_home, "vault.notInHome"));
            format!("{}  {turns:>10}  {}{gone}", row.id, title(&row.title))
        };
        let total = count("count.sessions", sessions.len());
        self.out.answer(&json!({"sessions": sessions}), || {
            sessions.iter().map(describe).chain([total])
        });
        Ok(())
    }

    fn check_vaults(&self, vaults: &[VaultRecord]) -> Result<()> {
        let check = |record| self.drydock.backups.check_vault(record, &self.job);
        let checks = vaults.iter().map(check).collect::<Result<Vec<_>>>()?;
        let failures = checks.iter().flat_map(|check| &check.failures);
        let skipped: Vec<_> =
            failures.map(|it| Skipped::new("vault", None, it.error.clone())).collect();
        let mut answer = json!({"vaults": checks});
        self.add_remarks(&mut answer, &skipped, &[]);
        let describe = |VaultCheck { place, snapshots, bytes, .. }: &VaultCheck| {
            let what = count("vault.snapshots", snapshots);
            say!("cli.vault.sound", place = place, what = what, size = size(*bytes))
        };
        self.out
            .answer(&answer, || checks.iter().filter(|it| it.failures.is_empty()).map(describe));
        Ok(())
    }

    fn restore_from_vault(&self, arguments: VaultRestoreArgs) -> Result<()> {
        let VaultRestoreArgs { snapshot, sessions, files, mut mappings, vault, when } = arguments;
        let vaults = self.vaults(&vault)?;
        let path = match snapshot {
            Some(id) => self.drydock.backups.find_snapshot(&vaults, &id, &self.job)?,
            None => self.path_of(&vault)?,
        };
        if mappings.is_empty() {
            mappings.extend(vaults.into_iter().flat_map(|vault| vault.mappings));
        }
        let only = Some(sessions).filter(|sessions| !sessions.is_empty());
        let request = RestoreRequest {
            paths: vec![path],
            only,
            files,
            mappings,
            ..RestoreRequest::default()
        };
        self.change(Request::RestoreBackup(request), !when.dry_run)
    }
}

fn describe_status(vault: &VaultStatus) -> Vec<String> {
    let when = vault.saved_at.map_or_else(|| say!("cli.schedule.never"), time);
    let mut lines = vec![say!(
        "cli.vault.status",
        place = vault.place.address,
        when = when,
        size = size(vault.bytes)
    )];
    lines.extend((!vault.protects_home).then(|| say!("vault.otherHomes")));
    lines.extend(vault.on_home_disk.then(|| say!("cli.schedule.sameDisk")));
    lines.extend(vault.erased_until.map(|until| say!("vault.erasedUntil", when = time(until))));
    lines.extend(vault.failures.iter().map(reason));
    lines
}

fn describe_snapshot(snapshot: &VaultSnapshot) -> String {
    let VaultSnapshot { id, computer_name, home, place, .. } = snapshot;
    let (when, sessions) = (time(snapshot.created_at), count("count.sessions", snapshot.sessions));
    format!("{id}  {when}  {sessions:>14}  {computer_name}  {home}  {place}")
}

fn describe_report(report: &SnapshotReport) -> Vec<String> {
    let SnapshotReport { place, id, removed, mended, .. } = report;
    let (what, size) = (count("count.sessions", report.sessions), size(report.uploaded_bytes));
    let mut lines = Vec::from_iter(match id {
        None => report.skipped.is_empty().then(|| say!("cli.backup.nothing")),
        Some(id) if report.unchanged => Some(say!("cli.vault.unchanged", place = place, id = id)),
        Some(id) => Some(say!("cli.vault.saved", place = place, id = id, what = what, size = size)),
    });
    lines.extend((*removed > 0).then(|| say!("cli.vault.removed", count = removed)));
    lines.extend(mended.iter().map(|detail| say!("cli.vault.mended", detail = detail)));
    lines.extend(report.asking.iter().flat_map(describe_files));
    lines
}
