//! A vault's recovery phrase, key and login. They are in the system's keyring, or where there is
//! none, in a file that only the user can read.

use std::path::PathBuf;

use bip39::{Mnemonic, WordCount};
use drydock_base::api::{Error, Result, VaultLogin};
use drydock_base::{Environment, VaultRecord, versioned};
use drydock_repository::RepositoryKey;
use dsh_home::{At, files};
use serde::{Deserialize, Serialize};

const KEYRING_SERVICE: &str = "Drydock vault";

#[derive(Clone, Serialize, Deserialize)]
pub struct VaultKeys {
    /// It is the password of every repository of the vault.
    pub phrase: String,
    /// They all have this key.
    pub key: RepositoryKey,
    pub login: VaultLogin,
    /// Those of other vaults that were at its place, which the user may have nowhere else.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub former_phrases: Vec<String>,
}

impl versioned::FileFormat for VaultKeys {
    const VERSION: u32 = 1;
}

pub fn new_recovery_phrase() -> Result<String> {
    Mnemonic::generate(WordCount::Words12)
        .map(|words| words.to_string())
        .map_err(|_| Error::Internal)
}

/// As people copy it: in any case, numbered, with commas or on several lines.
pub fn parse_phrase(text: &str) -> Result<String> {
    let words = text.split(|letter: char| !letter.is_alphabetic()).filter(|word| !word.is_empty());
    let phrase = Mnemonic::parse(Vec::from_iter(words).join(" ").to_lowercase());
    phrase.map(|words| words.to_string()).map_err(|_| Error::BadPhrase)
}

fn file_of(env: &Environment, record: &VaultRecord) -> PathBuf {
    super::own_folder(env, record).join("keys.json")
}

/// None where all of Drydock's files are to stay in one folder, and where there is no keyring.
fn keyring_entry(env: &Environment, record: &VaultRecord) -> Option<keyring::Entry> {
    env.own_dir.is_none().then(|| keyring::Entry::new(KEYRING_SERVICE, &record.id).ok())?
}

impl VaultKeys {
    /// With a new key.
    pub fn new(phrase: String, login: VaultLogin) -> Self {
        Self { phrase, key: RepositoryKey::random(), login, former_phrases: Vec::new() }
    }

    pub fn all_phrases(self) -> Vec<String> {
        [vec![self.phrase], self.former_phrases].concat()
    }

    pub fn load(env: &Environment, record: &VaultRecord) -> Result<Option<Self>> {
        let locked = |detail| Error::VaultLocked { place: record.place.address.clone(), detail };
        // The parser's words may quote what it has read.
        let unreadable = || locked("they cannot be read".to_owned());
        if let Some(keys) = versioned::read(&file_of(env, record)).map_err(|_| unreadable())? {
            return Ok(Some(keys));
        }
        match keyring_entry(env, record).map(|entry| entry.get_secret()) {
            Some(Ok(secret)) => serde_json::from_slice(&secret).map_err(|_| unreadable()),
            None | Some(Err(keyring::Error::NoEntry)) => Ok(None),
            Some(Err(error)) => Err(locked(error.to_string())),
        }
    }

    pub fn save(&self, env: &Environment, record: &VaultRecord) -> Result<()> {
        let path = file_of(env, record);
        let secret = serde_json::to_vec(self).map_err(std::io::Error::from).at(&path)?;
        let is_kept = |entry: keyring::Entry| {
            entry.set_secret(&secret).is_ok() && entry.get_secret().is_ok_and(|it| it == secret)
        };
        if keyring_entry(env, record).is_some_and(is_kept) {
            Ok(files::remove(&path)?)
        } else {
            versioned::write(&path, self)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_phrase_is_read_as_people_copy_it_and_a_wrong_word_is_noticed() {
        let phrase = "legal winner thank year wave sausage worth useful legal winner thank yellow";
        let numbered = (1..).zip(phrase.split(' ')).map(|(at, word)| format!("{at}. {word}\r\n"));
        for copied in [
            format!("\u{feff} {} \n", phrase.to_uppercase()),
            phrase.replace(' ', "，\u{3000}"),
            numbered.collect(),
        ] {
            assert_eq!(parse_phrase(&copied).as_deref(), Ok(phrase));
        }
        for wrong in ["", &phrase.replace("yellow", "year"), &phrase.replace("wave ", "")] {
            assert_eq!(parse_phrase(wrong), Err(Error::BadPhrase));
        }
        let new = new_recovery_phrase().unwrap();
        assert_eq!((new.split(' ').count(), parse_phrase(&new)), (12, Ok(new)));
    }

    /// Elsewhere, the keyring would be the developer's own. These tests run under Wine.
    #[cfg(windows)]
    #[test]
    fn keys_go_to_the_keyring_and_not_to_a_file() {
        let scratch = tempfile::tempdir().unwrap();
        let env = Environment { own_dir: None, ..Environment::under(scratch.path()) };
        let record = VaultRecord { id: uuid::Uuid::new_v4().to_string(), ..VaultRecord::default() };
        assert!(VaultKeys::load(&env, &record).unwrap().is_none());
        let keys = VaultKeys::new(new_recovery_phrase().unwrap(), VaultLogin::default());
        keys.save(&env, &record).unwrap();
        let loaded = VaultKeys::load(&env, &record).unwrap().unwrap();
        keyring_entry(&env, &record).unwrap().delete_credential().unwrap();
        assert_eq!(loaded.phrase, keys.phrase);
        assert!(!file_of(&env, &record).exists());
    }
}
