//! Where a row says that DSH saved long output. That temporary folder need not be this process's.

use std::sync::LazyLock;

use memchr::memmem::{self, Finder};

/// How the name of a folder of tools' results starts.
pub const RESULTS_PREFIX: &str = "dsh-spill-";
/// How the name of a folder of shell commands' output starts, and that of each file in it.
pub const COMMANDS_PREFIX: &str = "dsh-subprocess-";

static RESULTS: LazyLock<Finder> = LazyLock::new(|| Finder::new(RESULTS_PREFIX));
static COMMANDS: LazyLock<Finder> = LazyLock::new(|| Finder::new(COMMANDS_PREFIX));
const LONGEST_PATH: usize = 1024;

/// A result names its saved output after a colon, as in `full output: /tmp/dsh-spill-x/…`.
pub fn temporary_folders_in(row: &[u8]) -> impl Iterator<Item = String> {
    RESULTS.find_iter(row).chain(COMMANDS.find_iter(row)).filter_map(|end| {
        let before = &row[end.saturating_sub(LONGEST_PATH)..end];
        let escaped = &before[memmem::rfind(before, b": ")? + 2..];
        serde_json::from_slice(&[b"\"", escaped, b"\""].concat()).ok()
    })
}

/// The names of the files of shell commands' output.
pub fn command_files_in(row: &[u8]) -> impl Iterator<Item = String> {
    COMMANDS.find_iter(row).filter_map(|start| {
        let is_in_stem = |byte: &&u8| byte.is_ascii_alphanumeric() || b"-_".contains(byte);
        let length = row[start..].iter().take(LONGEST_PATH).take_while(is_in_stem).count();
        let name = row.get(start..start + length + ".log".len())?;
        name.ends_with(b".log").then(|| String::from_utf8_lossy(name).into_owned())
    })
}
