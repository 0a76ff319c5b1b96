//! Lets other computers find a secret that one has erased, without being told the secret.

use std::collections::{BTreeSet, HashMap};
use std::io::{self, Read};

use drydock_archive::{Blob, digest_of};
use drydock_base::api::{Job, Phase, Result, SecretText};
use drydock_base::versioned::{self, FileFormat};
use drydock_journal::{HomeLock, SecretErasure};
use dsh_log::{Encoding, Lines};
use serde::{Deserialize, Serialize};

use crate::{Backups, manifest};

pub(super) const FILE: &str = "erased.json";
/// In a log a text is escaped once, and in a tool's arguments twice.
const MOST_ESCAPES: u8 = 2;

/// One spelling of a secret.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ErasedSecret {
    salt: String,
    /// The SHA-256 of the salt and the spelling.
    hash: String,
    bytes: usize,
    /// The sum of its bytes, with which few places of a text need hashing.
    sum: u8,
    /// How often the spelling is escaped for JSON.
    escapes: u8,
    pub in_backups: bool,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct ErasedSecrets {
    pub done: Vec<ErasedSecret>,
    /// Another computer has erased them, and this one has yet to.
    pub pending: Vec<ErasedSecret>,
}

impl FileFormat for ErasedSecrets {
    const VERSION: u32 = 1;
}

impl ErasedSecrets {
    pub fn all(&self) -> Vec<ErasedSecret> {
        [&self.done[..], &self.pending].concat()
    }
}

fn sum_of(bytes: &[u8]) -> u8 {
    bytes.iter().fold(0, |sum, byte| sum.wrapping_add(*byte))
}

impl ErasedSecret {
    fn spellings_of(secret: &str, in_backups: bool) -> Vec<Self> {
        let (mut all, mut spelling) = (Vec::new(), secret.to_owned());
        for escapes in 0..=MOST_ESCAPES {
            let (salt, text) = (uuid::Uuid::new_v4().simple().to_string(), spelling.as_bytes());
            let (hash, bytes, sum) = (Self::hash(&salt, text), text.len(), sum_of(text));
            all.push(Self { salt, hash, bytes, sum, escapes, in_backups });
            let quoted = serde_json::json!(spelling).to_string();
            if quoted.len() == spelling.len() + 2 {
                break;
            }
            spelling = quoted[1..quoted.len() - 1].to_owned();
        }
        all
    }

    fn hash(salt: &str, text: &[u8]) -> String {
        digest_of(&[salt.as_bytes(), text].concat()).hex().to_owned()
    }

    /// The secret itself, if `text` has it.
    pub fn find_in(&self, text: &[u8]) -> Option<String> {
        let mut sum = sum_of(text.get(..self.bytes.checked_sub(1)?)?);
        for window in text.windows(self.bytes) {
            sum = sum.wrapping_add(window[self.bytes - 1]);
            if sum == self.sum && Self::hash(&self.salt, window) == self.hash {
                let mut secret = String::from_utf8(window.to_owned()).ok()?;
                for _ in 0..self.escapes.min(MOST_ESCAPES) {
                    secret = serde_json::from_str(&format!("\"{secret}\"")).ok()?;
                }
                return Some(secret);
            }
            sum = sum.wrapping_sub(window[0]);
        }
        None
    }
}

/// Those of `secrets` that a file has, packed or not, each with whether it is to leave backups too.
pub fn find_erased_secrets(
    secrets: &[ErasedSecret],
    file: &Blob,
    job: &Job,
) -> Result<BTreeSet<(String, bool)>> {
    let mut found = BTreeSet::new();
    if secrets.is_empty() {
        return Ok(found);
    }
    let is_packed = file.start(4, job)? == dsh_log::ZSTD_MAGIC;
    let mut look = |text: &[u8]| {
        found.extend(secrets.iter().filter_map(|it| Some((it.find_in(text)?, it.in_backups))));
    };
    file.read(job, |from: &mut dyn Read| -> io::Result<()> {
        if is_packed {
            let mut lines = Lines::new(from, Encoding::Zstd)?;
            while let Some(line) = lines.next_line()? {
                look(line);
            }
        } else {
            let mut bytes = Vec::new();
            from.read_to_end(&mut bytes)?;
            look(&bytes);
        }
        Ok(())
    })?;
    Ok(found)
}

impl Backups {
    pub fn erased_secrets(&self) -> Result<ErasedSecrets> {
        Ok(versioned::read(&self.sync_path(FILE))?.unwrap_or_default())
    }

    pub fn save_erased_secrets(&self, secrets: &ErasedSecrets, _: &HomeLock) -> Result<()> {
        versioned::write(&self.sync_path(FILE), secrets)
    }

    /// While the home is locked. A hash can confirm a guess, so a home that no other computer can
    /// read keeps none.
    pub fn note_erased_secrets(&self, erasure: &SecretErasure) -> Result<()> {
        let is_shared = self.own_vaults()?.iter().any(|it| it.place != self.default_vault_place());
        if !is_shared && self.sync_status()?.computers.is_empty() {
            return Ok(());
        }
        let mut secrets = self.erased_secrets()?;
        for SecretText(text) in &erasure.texts {
            if secrets.pending.iter().all(|pending| pending.find_in(text.as_bytes()).is_none()) {
                secrets.done.extend(ErasedSecret::spellings_of(text, erasure.in_backups));
            }
        }
        versioned::write(&self.sync_path(FILE), &secrets)
    }

    /// As [`find_erased_secrets`], in all that erasing them looks through.
    pub fn find_erased_secrets(
        &self,
        secrets: &[ErasedSecret],
        job: &Job,
    ) -> Result<BTreeSet<(String, bool)>> {
        let files = self.journal.files_with_text();
        let mut blobs: Vec<_> = files.iter().filter_map(|path| Blob::of_file(path).ok()).collect();
        if secrets.iter().any(|secret| secret.in_backups) {
            blobs.extend(self.files_in_own_backups(job));
        }
        // A file that cannot be read cannot travel either.
        let look = |blob: &Blob| find_erased_secrets(secrets, blob, job).unwrap_or_default();
        let found: Vec<_> = job.map_in_parallel(Phase::Checking, &blobs, |it| it.size, look)?;
        job.proceed().map(|()| found.into_iter().flatten().collect())
    }

    /// Each once, and none of a project. Erasing names a backup that cannot be read.
    fn files_in_own_backups(&self, job: &Job) -> Vec<Blob> {
        let mut by_checksum = HashMap::new();
        for backup in self.known_to_erase(true, job).own {
            let Ok(tree) = backup.tree() else { continue };
            for (name, checksum) in backup.index(&tree, job).unwrap_or_default().checksums {
                if !name.starts_with(manifest::PROJECT) {
                    by_checksum.extend(tree.files.get(&name).map(|file| (checksum, file.clone())));
                }
            }
        }
        by_checksum.into_values().collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_is_found_however_it_is_escaped_and_is_not_stored() {
        let secret = "pass \"口令\"\n42";
        let spellings = ErasedSecret::spellings_of(secret, false);
        assert!(!serde_json::json!(spellings).to_string().contains("pass"));
        let mut text = format!("It is {secret}");
        for _ in 0..=MOST_ESCAPES {
            let found = spellings.iter().find_map(|it| it.find_in(text.as_bytes()));
            assert_eq!(found.as_deref(), Some(secret), "{text}");
            text = serde_json::json!(text).to_string();
        }
        assert!(spellings.iter().all(|it| it.find_in(b"pass 42, and some more words").is_none()));
        assert_eq!(ErasedSecret::default().find_in(b"anything"), None);
    }
}
