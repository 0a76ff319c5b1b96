//! Kilo Code: OpenCode's storage, in a folder of its own. The older extension's tasks are Cline's.

use super::{Source, opencode};
use crate::input::Input;

pub const SOURCE: Source = Source {
    name: "kilo-code",
    label: "Kilo Code",
    files: |machine| opencode::files(machine, "kilo", "KILO_DB"),
    claims: |input| (opencode::SOURCE.claims)(input) && is_kilos(input),
    read: opencode::SOURCE.read,
};

/// Earlier releases have no table of their own, so the file's place has to tell.
fn is_kilos(input: &Input) -> bool {
    if input.database.is_none() {
        return input.near(2, "").ends_with("kilo/storage/session");
    }
    input.has_table("kilo_board") || input.stem().split('-').next() == Some("kilo")
}
