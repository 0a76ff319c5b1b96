//! The login and the phrase of a vault. They come from variables or from the terminal, since other
//! programs can read a command's arguments.

use std::io::{self, IsTerminal};

use clap::Args;
use console::Term;
use drydock_core::api::{Error, Result, VaultLogin, VaultPlace};

use crate::language::say;

/// These words of a new phrase are asked for, counted from 1.
const ASKED_WORDS: [usize; 3] = [3, 7, 11];

#[derive(Args)]
pub struct PlaceArgs {
    /// A folder, https://… for WebDAV, or s3://BUCKET/PREFIX
    place: String,
    /// Send the login over plain http:// to another computer
    #[arg(long)]
    allow_http: bool,
}

fn variable(names: &[&str]) -> Option<String> {
    names.iter().find_map(|name| std::env::var(name).ok().filter(|value| !value.is_empty()))
}

pub fn has_terminal() -> bool {
    io::stdin().is_terminal() && io::stderr().is_terminal()
}

fn ask(question: &str, is_secret: bool) -> Result<String> {
    let terminal = Term::stderr();
    let answer = terminal
        .write_str(&format!("{question} "))
        .and_then(|()| if is_secret { terminal.read_secure_line() } else { terminal.read_line() });
    answer.map_err(|error| Error::io("stdin".as_ref(), &error))
}

/// With no terminal, one that is not set is empty.
fn variable_or_ask(name: &str, question: &str, is_secret: bool) -> Result<String> {
    match variable(&[name]) {
        None if has_terminal() => ask(&say!(question), is_secret),
        value => Ok(value.unwrap_or_default()),
    }
}

impl PlaceArgs {
    pub fn with_login(self) -> Result<(VaultPlace, VaultLogin)> {
        let mut place = VaultPlace { allow_http: self.allow_http, ..VaultPlace::at(self.place) };
        let mut login = VaultLogin::default();
        if place.address.trim().to_ascii_lowercase().starts_with("s3://") {
            place.endpoint = variable(&["AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL", "AWS_ENDPOINT"]);
            place.region = variable(&["AWS_REGION", "AWS_DEFAULT_REGION"]);
            login.user = variable_or_ask("AWS_ACCESS_KEY_ID", "cli.vault.askKeyId", false)?;
            login.password = variable_or_ask("AWS_SECRET_ACCESS_KEY", "cli.vault.askKey", true)?;
            login.session_token = variable(&["AWS_SESSION_TOKEN"]);
        } else if place.folder().is_none() {
            login.user = variable_or_ask("DRYDOCK_WEBDAV_USER", "cli.vault.askUser", false)?;
            login.password =
                variable_or_ask("DRYDOCK_WEBDAV_PASSWORD", "cli.vault.askPassword", true)?;
        }
        Ok((place, login))
    }
}

pub fn given_phrase() -> Option<String> {
    variable(&["DRYDOCK_RECOVERY_PHRASE"])
}

/// None leaves it to the one that this computer has kept.
pub fn phrase_to_join() -> Result<Option<String>> {
    let phrase = variable_or_ask("DRYDOCK_RECOVERY_PHRASE", "cli.vault.askPhrase", true)?;
    Ok(Some(phrase).filter(|phrase| !phrase.trim().is_empty()))
}

pub fn numbered(phrase: &str) -> String {
    let words = (1..).zip(phrase.split(' ')).map(|(number, word)| format!("{number}. {word}"));
    Vec::from_iter(words).join("  ")
}

/// Asks for some of its words, until each is right.
pub fn confirm(phrase: &str) -> Result<()> {
    for (number, word) in (1..).zip(phrase.split(' ')).filter(|it| ASKED_WORDS.contains(&it.0)) {
        loop {
            match ask(&say!("cli.vault.askWord", number = number), false)?.trim() {
                "" => return Err(Error::Cancelled),
                answer if answer.eq_ignore_ascii_case(word) => break,
                _ => {}
            }
        }
    }
    Ok(())
}
