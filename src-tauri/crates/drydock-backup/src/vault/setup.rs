//! Makes a vault, joins one, and leaves one.

use std::path::Path;

use drydock_archive::digest_of;
use drydock_base::VaultRecord;
use drydock_base::api::{
    Error, Job, Mapping, OpenedVault, Result, TestedPlace, VaultLogin, VaultPlace,
};
use drydock_repository::{PlaceAddress, RepositoryKey};
use dsh_home::files;

use super::keys::{VaultKeys, new_recovery_phrase, parse_phrase};
use super::path::path_of_vault;
use super::state::VaultState;
use super::{FOLDER, Vault, VaultLock, cache_folder};
use crate::Backups;
use crate::key::BackupKey;
use crate::ledger::{BackupLock, BackupRun};

const DEFAULT_FOLDER: &str = "Drydock Vault";

pub(super) fn record_of(place: &VaultPlace) -> Result<VaultRecord> {
    let place = PlaceAddress::parse(place)?.to_place();
    let whole = format!("{}\n{}", place.address, place.endpoint.as_deref().unwrap_or_default());
    let id = digest_of(whole.as_bytes()).hex()[..8].to_owned();
    Ok(VaultRecord { id, place, ..VaultRecord::default() })
}

impl Vault {
    /// Those whose repository was made to its end.
    pub(super) fn computers_with_a_key(&self) -> Result<Vec<String>> {
        let mut found = Vec::new();
        for computer in self.list_computers()? {
            if self.repository_of(&computer).has_repository()? {
                found.push(computer);
            }
        }
        Ok(found)
    }

    /// With its phrase, from the first of `computers` that takes that.
    fn unlock(&self, computers: &[String]) -> Result<RepositoryKey> {
        let mut failure = None;
        for computer in computers {
            match self.repository_of(computer).unlock(&self.keys.phrase) {
                Ok(key) => return Ok(key),
                Err(error) => _ = failure.get_or_insert(error),
            }
        }
        Err(failure.unwrap_or(Error::VaultMissing { place: self.place() }))
    }
}

impl Backups {
    /// The place of the vault on this computer.
    pub fn default_vault_place(&self) -> VaultPlace {
        VaultPlace::at(
            files::resolve(&self.env.user_home.join(DEFAULT_FOLDER)).display().to_string(),
        )
    }

    /// Whether a vault can be written there. It makes the place if need be.
    pub fn test_place(
        &self,
        place: &VaultPlace,
        login: VaultLogin,
        job: &Job,
    ) -> Result<TestedPlace> {
        let record = record_of(place)?;
        let keys = VaultKeys::new(String::new(), login);
        let vault = Vault::with_keys(&self.env, &record, keys, job)?;
        self.prepare_place(&vault)?;
        let has_vault = !vault.computers_with_a_key()?.is_empty();
        Ok(TestedPlace { has_vault, on_home_disk: self.is_on_home_disk(&record) })
    }

    /// Without a `phrase`, it gets the one that this computer has had for the place, or else a new one.
    pub fn create_vault(
        &self,
        place: &VaultPlace,
        login: VaultLogin,
        phrase: Option<&str>,
        job: &Job,
    ) -> Result<OpenedVault> {
        let record = record_of(place)?;
        let phrase = phrase.map(parse_phrase).transpose()?;
        let lock = VaultLock::wait(&self.env, &record)?;
        let earlier = VaultKeys::load(&self.env, &record)?;
        let earlier = earlier.filter(|keys| phrase.as_ref().is_none_or(|it| *it == keys.phrase));
        let is_known = earlier.is_some();
        let keys = match earlier {
            Some(earlier) => VaultKeys { login, ..earlier },
            None => VaultKeys::new(phrase.map_or_else(new_recovery_phrase, Ok)?, login),
        };
        let mut vault = Vault::with_keys(&self.env, &record, keys, job)?;
        self.prepare_place(&vault)?;
        let computers = vault.computers_with_a_key()?;
        if !computers.is_empty() {
            let exists = || Error::VaultExists { place: record.place.address.clone() };
            if !is_known {
                return Err(exists());
            }
            vault.keys.key = match vault.unlock(&computers) {
                Err(Error::WrongPhrase { .. }) => return Err(exists()),
                unlocked => unlocked?,
            };
        }
        self.start_using(vault, computers, Vec::new(), &lock)
    }

    /// Joining again changes the login, and needs no phrase.
    pub fn join_vault(
        &self,
        place: &VaultPlace,
        login: VaultLogin,
        phrase: Option<&str>,
        mut mappings: Vec<Mapping>,
        job: &Job,
    ) -> Result<OpenedVault> {
        let record = record_of(place)?;
        let phrases = match phrase {
            Some(phrase) => vec![parse_phrase(phrase)?],
            None => VaultKeys::load(&self.env, &record)?.ok_or(Error::BadPhrase)?.all_phrases(),
        };
        let keys = VaultKeys::new(String::new(), login);
        let mut vault = Vault::with_keys(&self.env, &record, keys, job)?;
        self.check_outside_home(&record)?;
        let lock = vault.wait_for_lock()?;
        let computers = vault.computers_with_a_key()?;
        let mut unlocked = Err(Error::BadPhrase);
        for phrase in phrases {
            vault.keys.phrase = phrase;
            unlocked = vault.unlock(&computers);
            if !matches!(unlocked, Err(Error::WrongPhrase { .. })) {
                break;
            }
        }
        vault.keys.key = unlocked?;
        mappings.iter_mut().for_each(|mapping| mapping.to = files::resolve(&mapping.to));
        self.start_using(vault, computers, mappings, &lock)
    }

    /// The place stays as it is. So does the phrase, which the user may have nowhere else.
    pub fn leave_vault(&self, record: &VaultRecord) -> Result<()> {
        let _lock = VaultLock::wait(&self.env, record)?;
        if let Ok(Some(keys)) = VaultKeys::load(&self.env, record) {
            VaultKeys { login: VaultLogin::default(), ..keys }.save(&self.env, record)?;
        }
        self.env.leave_vault(record)?;
        Ok(files::remove(&cache_folder(&self.env, record))?)
    }

    pub fn recovery_phrase(&self, record: &VaultRecord) -> Result<String> {
        Ok(Vault::open(&self.env, record, &Job::default())?.keys.phrase)
    }

    /// From now on, snapshots of this home go to the vault.
    pub(crate) fn add_home_to(&self, record: &VaultRecord) -> Result<()> {
        self.store_identity()?;
        let home = self.home_name();
        if record.homes.contains(&home) {
            return Ok(());
        }
        self.env.change_vaults(|all| {
            for known in all.iter_mut().filter(|known| known.id == record.id) {
                known.homes.insert(home.clone());
            }
        })
    }

    /// The keys are saved first: a repository without them would be of no use.
    fn start_using(
        &self,
        mut vault: Vault,
        computers: Vec<String>,
        mappings: Vec<Mapping>,
        lock: &VaultLock,
    ) -> Result<OpenedVault> {
        let key = BackupKey::find_or_make(&self.env, &BackupLock::wait(&self.env)?)?;
        if vault.own_computer().is_some_and(|own| computers.contains(&own)) {
            vault.leave_shared_repository(lock)?;
        }
        let computer = vault.own_computer().unwrap_or_else(|| key.computer());
        // Joining again is also the way out if the saved keys cannot be read.
        if let Ok(Some(earlier)) = VaultKeys::load(&self.env, &vault.record) {
            let phrases = earlier.all_phrases().into_iter();
            vault.keys.former_phrases = phrases.filter(|it| *it != vault.keys.phrase).collect();
        }
        vault.keys.save(&self.env, &vault.record)?;
        match vault.repository_of(&computer).create(&vault.keys.key, &vault.keys.phrase) {
            // A place that is read-only or full can still be restored from.
            Err(Error::VaultReadOnly { .. } | Error::VaultFull { .. }) if !computers.is_empty() => {
            }
            created => created?,
        }
        let now = Some(self.env.now().as_millisecond());
        vault.change_state(lock, |state| {
            if !computers.contains(&computer) {
                *state =
                    VaultState { own_computer: state.own_computer.take(), ..Default::default() };
            }
            state.computers = computers.into_iter().chain([computer]).collect();
            (state.upkeep_at, state.pruned_at) = (now, state.pruned_at.or(now));
            // The next snapshot is due at once.
            for run in state.runs.values_mut() {
                (run.attempted_at, run.failures) = (None, Vec::new());
            }
        })?;
        self.env.change_vaults(|all| match all.iter_mut().find(|it| it.id == vault.record.id) {
            Some(known) => {
                known.place = vault.record.place.clone();
                if !mappings.is_empty() {
                    known.mappings = mappings;
                }
            }
            None => all.push(VaultRecord { mappings, ..vault.record.clone() }),
        })?;
        self.add_home_to(&vault.record)?;
        let (id, recovery_phrase) = (vault.record.id.clone(), vault.keys.phrase.clone());
        Ok(OpenedVault { path: path_of_vault(&id), id, place: vault.place(), recovery_phrase })
    }

    fn prepare_place(&self, vault: &Vault) -> Result<()> {
        self.check_outside_home(&vault.record)?;
        if let Some(folder) = vault.record.place.folder().filter(|folder| !folder.is_dir()) {
            let is_default = vault.record.place == self.default_vault_place();
            if !is_default && self.is_unplugged(folder, &BackupRun::default()) {
                let path = folder.parent().unwrap_or(folder).display().to_string();
                return Err(Error::BackupFolderMissing { path });
            }
            files::create_folder(folder)?;
        }
        vault.storage.test(FOLDER)
    }

    fn check_outside_home(&self, record: &VaultRecord) -> Result<()> {
        record.place.folder().map_or(Ok(()), |folder| self.check_can_hold_backups(folder))
    }

    pub(super) fn is_on_home_disk(&self, record: &VaultRecord) -> bool {
        let shares =
            |folder: &Path| folder.is_dir() && files::share_a_disk(folder, self.home.sessions());
        record.place.folder().is_some_and(shares)
    }
}
