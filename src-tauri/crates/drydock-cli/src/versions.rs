//! `versions` and its subcommands.

use clap::{Args, Subcommand};
use drydock_core::api::{Request, Result, Version};

use crate::CommandContext;
use crate::arguments::AtOnce;
use crate::language::{count, say, title, variant};
use crate::output::time;

#[derive(Args)]
#[command(args_conflicts_with_subcommands = true, subcommand_negates_reqs = true)]
pub struct VersionsArgs {
    /// A session, which need not be in the home any more
    #[arg(required = true)]
    id: Option<String>,
    #[command(subcommand)]
    command: Option<VersionsCommand>,
}

#[derive(Subcommand)]
enum VersionsCommand {
    /// Print the conversation as it was in a version
    Show { id: String, version: String },
    /// Restore a version: in place if that loses nothing, and otherwise as a new session
    Restore {
        id: String,
        version: String,
        #[command(flatten)]
        when: AtOnce,
    },
}

impl CommandContext {
    pub fn versions(&self, options: VersionsArgs) -> Result<()> {
        match options.command {
            None => {
                let found = self.drydock.versions(&options.id.unwrap_or_default(), &self.job)?;
                let total = count("cli.count.versions", found.versions.len());
                self.out.answer(&found, || found.versions.iter().map(describe).chain([total]));
                for path in &found.out_of_reach {
                    self.out.message(&say!("versions.outOfReach", path = path));
                }
                Ok(())
            }
            Some(VersionsCommand::Show { id, version }) => {
                let opened = self.drydock.open_version(&id, &version, &self.job)?;
                self.show_in(&opened.drydock, &opened.id, &Default::default())
            }
            Some(VersionsCommand::Restore { id, version, when }) => {
                self.change(Request::RestoreVersion { id, version }, !when.dry_run)
            }
        }
    }
}

fn describe(version: &Version) -> String {
    let source = match (&version.path, &version.before) {
        (Some(backup), _) => say!("cli.versions.inBackup", path = backup.to_string_lossy()),
        (None, Some(action)) => say!("cli.versions.before", action = variant("cli.action", action)),
        (None, None) => say!("cli.versions.undoCopy"),
    };
    let (when, turns) = (time(version.time), count("count.turns", version.turns));
    format!("{:17}  {when}  {turns:>10}  {}  ({source})", version.id, title(&version.title))
}
