//! Finds the temporary folder of the DSH that wrote a row, which need not be this process's.

use std::sync::LazyLock;

use memchr::memmem::{self, Finder};

/// How the names of DSH's folders of saved output start.
static OUTPUT_FOLDERS: LazyLock<[Finder; 2]> =
    LazyLock::new(|| ["dsh-spill-", "dsh-subprocess-"].map(Finder::new));
const LONGEST_PATH: usize = 1024;

/// A result names its saved output after a colon, as in `full output: /tmp/dsh-spill-x/…`.
pub fn folders_in(row: &[u8]) -> impl Iterator<Item = String> {
    OUTPUT_FOLDERS.iter().flat_map(|name| name.find_iter(row)).filter_map(|end| {
        let before = &row[end.saturating_sub(LONGEST_PATH)..end];
        let escaped = &before[memmem::rfind(before, b": ")? + 2..];
        serde_json::from_slice(&[b"\"", escaped, b"\""].concat()).ok()
    })
}
