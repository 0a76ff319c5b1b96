//! The first page of the help, with the commands grouped by task.

use std::fmt::Write;

use clap::builder::StyledStr;
use clap::{Command, CommandFactory};

use crate::arguments::CommandLine;

const GROUPS: [(&str, &str); 8] = [
    ("Read and find", "list show open search info files diffs notes mention usage prices"),
    ("Organise", "rename tag pin unpin archive unarchive move workspace"),
    ("Change what the model sees", "context hide unhide branch rewind compact secrets"),
    ("Bring in and take out", "import discover export"),
    ("Back up and sync", "vault backup backups schedule verify restore versions forget"),
    ("Repair", "doctor inspect repair salvage upgrade attachments"),
    ("Delete and undo", "delete trash storage clean history undo"),
    ("Set up, and work beside DSH", "homes settings link send wait sync mcp demo completions"),
];

pub fn command() -> Command {
    let command = CommandLine::command();
    let (header, literal) =
        (*command.get_styles().get_header(), *command.get_styles().get_literal());
    let mut template = StyledStr::from("{about-with-newline}\n{usage-heading} {usage}\n");
    for (group, names) in GROUPS {
        let _ = writeln!(template, "\n{header}{group}:{header:#}");
        for subcommand in names.split(' ').filter_map(|name| command.find_subcommand(name)) {
            let (name, about) =
                (subcommand.get_name(), subcommand.get_about().cloned().unwrap_or_default());
            let _ = writeln!(template, "  {literal}{name:12}{literal:#} {about}");
        }
    }
    let _ = write!(template, "\n{header}Options:{header:#}\n{{options}}");
    command.help_template(template)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_command_is_in_one_group() {
        let mut grouped: Vec<_> = GROUPS.iter().flat_map(|(_, names)| names.split(' ')).collect();
        let command = CommandLine::command();
        let mut all: Vec<_> = command.get_subcommands().map(Command::get_name).collect();
        grouped.sort();
        all.sort();
        assert_eq!(grouped, all);
    }
}
