//! ZCode: OpenCode's first tables, with a few more columns.

use super::{Source, opencode};
use crate::machine::matching;

pub const SOURCE: Source = Source {
    name: "zcode",
    label: "ZCode",
    files: |machine| matching(&machine.home, &[".zcode/cli/db/db.sqlite"]),
    claims: |input| input.has_column("session", "task_type") && opencode::has_tables(input),
    read: |input, emit| input.database.iter().try_for_each(|it| opencode::read_tables(it, emit)),
};
