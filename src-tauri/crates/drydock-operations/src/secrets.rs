//! Plans the erasing of secrets from everything that holds them.

use std::collections::HashSet;

use drydock_backup::{Backups, SecretSearch};
use drydock_base::api::{Error, Notice, Phase, Result, SecretText};
use drydock_journal::{PlanBuilder, SecretErasure};
use drydock_search::SearchIndex;
use dsh_log::erase::{MARK, TextEraser};

use crate::erase::{note_left_vaults, note_vault, remaining_copy};

/// In characters. A shorter text is part of too many other words and numbers.
const SHORTEST: usize = 6;
const SHORTEST_KEY_LINE: usize = 32;
/// Keys of OpenSSH share their first line, which starts so.
const OPENSSH_START: &str = "b3BlbnNzaC1r";

pub fn erase(
    draft: &mut PlanBuilder,
    backups: &Backups,
    search: &SearchIndex,
    ids: &[String],
    text: Option<SecretText>,
    in_backups: bool,
) -> Result<()> {
    let mut texts = Vec::from_iter(text.map(|SecretText(text)| text.trim().to_owned()));
    let mut known_from = HashSet::new();
    if !ids.is_empty() {
        let found = search.secrets_with_values(draft.job)?;
        let named = found.into_iter().filter(|(secret, _)| ids.contains(&secret.id));
        let (secrets, values): (Vec<_>, Vec<_>) = named.unzip();
        // After a crash, some of the ids may be of secrets that are gone.
        if secrets.is_empty() && texts.is_empty() {
            return Err(Error::NoSecret);
        } else if secrets.len() < HashSet::<&String>::from_iter(ids).len() {
            draft.skip("", None, Error::NoSecret);
        }
        known_from.extend(secrets.into_iter().flat_map(|secret| secret.session_ids));
        texts.extend(values.into_iter().map(|SecretText(value)| value));
    }
    if texts.is_empty() {
        return Err(Error::NothingSelected);
    }
    texts.iter().try_for_each(|text| check_can_be_replaced(text))?;
    let lines: Vec<_> = texts.iter().flat_map(|text| lines_of_private_key(text)).collect();
    texts.extend(lines);
    let eraser = TextEraser::new(&texts);

    let (known, mut failures) = (backups.known_to_erase(in_backups, draft.job), Vec::new());
    note_left_vaults(draft, &known);
    if in_backups {
        let mut search = SecretSearch::new(&eraser);
        failures = known.keeping_secret(draft.env(), &mut search, draft.job);
        for (done, backup) in known.own.iter().enumerate() {
            draft.job.report(Phase::Checking, done, known.own.len())?;
            let found = match search.look_in(backup, draft.job) {
                Ok(found) => found,
                Err(error) => {
                    failures.push(error);
                    continue;
                }
            };
            if found.is_in_users_files {
                let path =
                    backup.vault().map_or(backup.path.display().to_string(), |(place, _)| place);
                draft.add_notice(Notice::SecretInYourFile { path });
            }
            if found.can_be_erased() {
                draft.list_remaining_copies([remaining_copy(backup)]);
                note_vault(draft, backup);
            }
            failures.extend(found.failures);
        }
    } else if known.may_exist() {
        draft.add_notice(Notice::SecretMayBeInBackups);
    }
    failures.dedup();
    let texts = texts.into_iter().map(SecretText).collect();
    draft.erase_secrets(SecretErasure { texts, eraser, known_from, in_backups }, failures)
}

/// Tools number the lines of a file, or record them one by one, so each is erased alone too.
fn lines_of_private_key(text: &str) -> Vec<String> {
    if !text.contains("PRIVATE KEY") {
        return Vec::new();
    }
    let runs = text.split(|it: char| !it.is_ascii_alphanumeric() && !matches!(it, '+' | '/' | '='));
    let is_own = |run: &&str| run.len() >= SHORTEST_KEY_LINE && !run.starts_with(OPENSSH_START);
    runs.filter(is_own).map(str::to_owned).collect()
}

fn check_can_be_replaced(text: &str) -> Result<()> {
    // A letter outside ASCII, such as a Chinese one, tells about as much as two.
    let length: usize = text.chars().map(|letter| if letter.is_ascii() { 1 } else { 2 }).sum();
    if length < SHORTEST {
        Err(Error::SecretTooShort { limit: SHORTEST as u32 })
    } else if MARK.contains(text) || !text.contains(char::is_alphanumeric) {
        Err(Error::SecretInStructure)
    } else {
        Ok(())
    }
}
