//! `secrets` and `secrets erase`.

use clap::{ArgGroup, Args, Subcommand};
use drydock_core::api::{Error, Request, Result, Secret, SecretText};
use serde_json::json;

use crate::CommandContext;
use crate::arguments::OnRequest;
use crate::language::{badge, say, variant};
use crate::output::padded;

#[derive(Args)]
#[command(args_conflicts_with_subcommands = true)]
pub struct SecretsArgs {
    /// Only the secrets of these sessions [default: the whole home, its trash and its undo copies]
    #[arg(value_name = "ID")]
    ids: Vec<String>,
    #[command(subcommand)]
    command: Option<SecretsCommand>,
}

#[derive(Subcommand)]
enum SecretsCommand {
    /// Replace secrets in every session, and in all that Drydock keeps. This cannot be undone
    #[command(group(ArgGroup::new("secret").required(true).args(["ids", "stdin"])))]
    Erase {
        /// Whole ids, as `secrets` lists them. Never the secret itself
        #[arg(value_name = "SECRET-ID")]
        ids: Vec<String>,
        /// Read the text to erase from standard input, less the white space around it
        #[arg(long)]
        stdin: bool,
        /// Write this home's backups anew without it too
        #[arg(long)]
        backups: bool,
        #[command(flatten)]
        when: OnRequest,
    },
}

impl CommandContext {
    pub fn secrets(&self, SecretsArgs { ids, command }: SecretsArgs) -> Result<()> {
        if let Some(SecretsCommand::Erase { ids, stdin, backups, when }) = command {
            let text = stdin.then(read_secret).transpose()?;
            return self.change(Request::EraseSecrets { ids, text, backups }, when.apply);
        }
        let secrets = self.drydock.search.secrets(&ids, &self.job)?;
        if let Some(store) = self.drydock.sqlite_store(&self.job)? {
            self.out.message(&crate::language::messages().sqlite_store(&store));
        }
        let mut unreachable = self.drydock.journal.unreachable_trash()?;
        unreachable.retain(|_| ids.is_empty());
        for entry in &unreachable {
            let path = entry.folder.display().to_string();
            self.out.complain_of(&Error::TrashUnreachable { path }.into());
        }
        self.out.answer(&json!({"secrets": secrets}), || secrets.iter().flat_map(describe));
        if secrets.is_empty() && unreachable.is_empty() && !self.out.is_json {
            self.out.message(&say!("cli.secrets.none"));
        }
        Ok(())
    }
}

fn read_secret() -> Result<SecretText> {
    let text = std::io::read_to_string(std::io::stdin());
    let text = text.map_err(|error| Error::io("stdin".as_ref(), &error))?;
    // PowerShell may put a byte order mark before what it pipes.
    Ok(SecretText(text.trim_start_matches('\u{feff}').to_owned()))
}

fn describe(secret: &Secret) -> Vec<String> {
    let Secret { id, kind, preview, session_ids, only_in_versions_of } = secret;
    let heading = format!("{id}  {}  {preview}", padded(&variant("cli.masked", kind), 11));
    let sessions = session_ids.iter().map(|session| {
        format!("  {session}{}", badge(only_in_versions_of.contains(session), "secrets.inVersion"))
    });
    [heading].into_iter().chain(sessions).collect()
}
