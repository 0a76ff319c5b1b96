//! How DSH names its folders and files. These are plain functions of text, the same on every OS.

use std::borrow::Cow;
use std::fmt;

use dsh_log::Encoding;
use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;

const MAX_PROJECT_KEY: usize = 251;
const MAX_LEAF_BYTES: usize = 255;

fn escape(unit: u16) -> String {
    match u8::try_from(unit) {
        Ok(byte) if byte.is_ascii_alphanumeric() || b"._-".contains(&byte) => {
            char::from(byte).into()
        }
        _ => format!("~{unit:04X}"),
    }
}

/// The name of a session's folder.
pub fn id_segment(id: &str) -> String {
    match id {
        "." | ".." => "~002E".repeat(id.len()),
        _ => id.encode_utf16().map(escape).collect(),
    }
}

/// The id that [`id_segment`] made `segment` from.
pub fn id_of_segment(segment: &str) -> String {
    let mut parts = segment.split('~');
    let mut units: Vec<_> = parts.next().unwrap_or_default().encode_utf16().collect();
    for part in parts {
        let escaped = part
            .split_at_checked(4)
            .and_then(|(hex, rest)| Some((u16::from_str_radix(hex, 16).ok()?, rest)));
        let (unit, rest) = escaped.unwrap_or((b'~'.into(), part));
        units.extend(std::iter::once(unit).chain(rest.encode_utf16()));
    }
    String::from_utf16_lossy(&units)
}

/// `path` with each run of separators as one `-`, and all else escaped.
pub fn flatten_path(path: &str) -> String {
    let is_separator = |unit: &u16| b"/\\:".iter().any(|separator| *unit == u16::from(*separator));
    let mut units: Vec<_> = path.encode_utf16().collect();
    units.dedup_by(|one, other| is_separator(one) && is_separator(other));
    units
        .iter()
        .map(|unit| if is_separator(unit) { "-".to_owned() } else { escape(*unit) })
        .collect()
}

/// The name of the folder for the sessions of `cwd`. It is lossy: two folders can share one.
pub fn project_key(cwd: Option<&str>) -> String {
    let Some(cwd) = cwd else { return "_no-cwd".to_owned() };
    let flat = flatten_path(cwd);
    let key = Some(flat.trim_start_matches('-')).filter(|key| !key.is_empty()).unwrap_or("root");
    format!("--{}--", &key[..key.len().min(MAX_PROJECT_KEY)])
}

pub fn is_project_key(name: &str) -> bool {
    name == "_no-cwd" || name.len() > 4 && name.starts_with("--") && name.ends_with("--")
}

/// Whether a file manager or a file server leaves files of this name wherever it looks.
pub fn is_litter(name: &str) -> bool {
    const NAMES: [&str; 7] = [
        ".DS_Store",
        ".localized",
        ".directory",
        "Thumbs.db",
        "ehthumbs.db",
        "desktop.ini",
        "@eaDir",
    ];
    name.starts_with("._") || NAMES.iter().any(|litter| litter.eq_ignore_ascii_case(name))
}

/// Whether DSH, finding it directly in a project's folder, refuses the whole root.
pub fn looks_like_log(name: &str) -> bool {
    name.ends_with(".jsonl") || name.ends_with(".jsonl.zstd")
}

/// Whether Node.js calls `path` absolute, on Windows or elsewhere. DSH hides a session otherwise.
pub fn is_absolute(path: &str, on_windows: bool) -> bool {
    match path.as_bytes() {
        [b'/', ..] => true,
        [b'\\', ..] => on_windows,
        [drive, b':', b'/' | b'\\', ..] => on_windows && drive.is_ascii_alphabetic(),
        _ => false,
    }
}

/// Whether `path` names one place on Windows or elsewhere, as DSH demands of a workspace. On
/// Windows that takes a drive or a share.
pub fn is_full_path(path: &str, on_windows: bool) -> bool {
    let is_separator = |byte: &u8| matches!(byte, b'/' | b'\\');
    match path.as_bytes() {
        [first, second, ..] if on_windows && is_separator(first) && is_separator(second) => {
            path.split(['/', '\\']).filter(|part| !part.is_empty()).nth(1).is_some()
        }
        [first, ..] if on_windows && is_separator(first) => false,
        _ => is_absolute(path, on_windows),
    }
}

pub fn is_full_path_here(path: &str) -> bool {
    is_full_path(path, cfg!(windows))
}

/// An absolute, normalised path of Windows, in the form that may pass 260 characters.
pub fn verbatim(path: &str) -> String {
    if path.starts_with(r"\\?\") || path.starts_with(r"\\.\") {
        return path.to_owned();
    }
    match path.strip_prefix(r"\\") {
        Some(share) => format!(r"\\?\UNC\{share}"),
        None => format!(r"\\?\{path}"),
    }
}

/// What is left of a name on a disk that ignores case. Those of macOS also ignore how an accent
/// is encoded.
pub fn without_case(name: &str) -> String {
    name.nfc().flat_map(char::to_lowercase).map(|c| if c == 'ς' { 'σ' } else { c }).collect()
}

/// `path` as Node.js gives a real path: without the `\\?\` that Rust keeps on network shares and
/// on long paths. To DSH, the other spelling would be another workspace.
pub fn plain(path: &str) -> Cow<'_, str> {
    match path.strip_prefix(r"\\?\") {
        Some(rest) if let Some(share) = rest.strip_prefix(r"UNC\") => format!(r"\\{share}").into(),
        Some(rest) if rest.get(1..2) == Some(":") => rest.into(),
        _ => path.into(),
    }
}

/// The last part of a path of any OS, or all of a root. It is the title that DSH gives a new
/// workspace.
pub fn last_part(path: &str) -> &str {
    match path.as_bytes() {
        [_, b':', b'/' | b'\\'] => path,
        _ => path.rsplit(['/', '\\']).find(|part| !part.is_empty()).unwrap_or(path),
    }
}

/// `name` as a file name that is safe on every OS. DSH stores attached files under these.
pub fn safe_leaf(name: &str) -> String {
    let leaf = name.rsplit(['/', '\\']).next().unwrap_or(name);
    let leaf = leaf
        .replace(|c: char| c.is_ascii_control(), "")
        .replace(['<', '>', ':', '"', '|', '?', '*'], "_");
    let leaf = leaf.trim().trim_end_matches(['.', ' ']);
    let leaf = if is_windows_device(leaf) { format!("_{leaf}") } else { leaf.to_owned() };
    let leaf = leaf[..leaf.floor_char_boundary(MAX_LEAF_BYTES)].trim_end_matches(['.', ' ']);
    if leaf.is_empty() { "file" } else { leaf }.to_owned()
}

/// Whether Windows would open a device in place of a file of this name.
pub fn is_windows_device(name: &str) -> bool {
    let stem = name.split('.').next().unwrap_or(name).trim_end().to_ascii_uppercase();
    matches!(stem.as_str(), "CON" | "PRN" | "AUX" | "NUL")
        || matches!(
            stem.as_bytes(),
            [b'C', b'O', b'M', b'1'..=b'9'] | [b'L', b'P', b'T', b'1'..=b'9']
        )
}

/// What the name of a log says. Of a session's generations, DSH reads only the highest version.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Generation {
    pub version: u32,
    pub encoding: Encoding,
}

impl Generation {
    pub fn current(encoding: Encoding) -> Self {
        Self { version: dsh_log::FORMAT, encoding }
    }

    /// For one of the files that DSH writes a log to before it publishes it.
    pub fn of_temporary(file_name: &str) -> Option<Self> {
        let name = file_name.strip_suffix(".tmp")?;
        match name.strip_prefix("session.migration.") {
            Some(rest) => Some(Self::current(
                Self::parse(&format!("session.{}", rest.split_once('.')?.1))?.encoding,
            )),
            None => Self::parse(name.rsplit_once('.')?.0),
        }
    }

    /// For the name that a sync tool gives to the other side of a conflict over a log. It marks
    /// the name before its extension, or adds the word "conflict".
    pub fn of_conflict_copy(file_name: &str) -> Option<Self> {
        let name = file_name.to_lowercase();
        let is_marked =
            name.ends_with(".zstd") || name.ends_with(".jsonl") || name.contains("conflict");
        let is_of_a_log = name.starts_with("session") && name.contains(".jsonl");
        if !is_marked || !is_of_a_log || Self::parse(file_name).is_some() || name.ends_with(".tmp")
        {
            return None;
        }
        Some(Self::current(if name.contains(".zstd") { Encoding::Zstd } else { Encoding::Raw }))
    }

    pub fn parse(file_name: &str) -> Option<Self> {
        let (rest, encoding) = match file_name.strip_suffix(".zstd") {
            Some(rest) => (rest, Encoding::Zstd),
            None => (file_name, Encoding::Raw),
        };
        let version = match rest.strip_prefix("session")?.strip_suffix(".jsonl")? {
            "" => 0,
            // DSH spells each number in one way only.
            rest => {
                rest.strip_prefix(".v").filter(|it| !it.starts_with(['0', '+']))?.parse().ok()?
            }
        };
        Some(Self { version, encoding })
    }
}

impl fmt::Display for Generation {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let suffix = if self.encoding == Encoding::Zstd { ".zstd" } else { "" };
        match self.version {
            0 => write!(out, "session.jsonl{suffix}"),
            version => write!(out, "session.v{version}.jsonl{suffix}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_conflict_copies_of_each_sync_tool_are_known_by_name() {
        for name in [
            "session.v4.jsonl-LAPTOP.zstd",
            "session.v4.jsonl (Ann's conflicted copy 2027-01-01).zstd",
            "session.v4.jsonl.sync-conflict-20270101-101010-ABCDEFG.zstd",
            "session.v4.jsonl 2.zstd",
            "session.v4 (1).jsonl.zstd",
            "session.jsonl(冲突副本).zstd",
            "session.v4.jsonl.zstd.conflict1",
            "session.v4-LAPTOP.jsonl",
        ] {
            assert!(Generation::of_conflict_copy(name).is_some(), "{name}");
        }
        for name in ["session.v4.jsonl.zstd", "session.v4.jsonl.zstd.bak", "export.jsonl"] {
            assert_eq!(Generation::of_conflict_copy(name), None, "{name}");
        }
    }

    #[test]
    fn project_keys_are_those_of_dsh() {
        let long_han = format!("--{}~--", "~9879".repeat(50));
        for (cwd, key) in [
            ("/home/ann/app", "--home-ann-app--"),
            ("/home/ann/app/", "--home-ann-app---"),
            ("/", "--root--"),
            ("/-x/.y", "--x-.y--"),
            ("/srv/a~b", "--srv-a~007Eb--"),
            ("/srv/🚢", "--srv-~D83D~DEA2--"),
            (r"C:\Users\Ann\My App", "--C-Users-Ann-My~0020App--"),
            (r"C:\", "--C---"),
            (r"\\srv\share\x", "--srv-share-x--"),
            (&format!("/{}", "项".repeat(60)), &long_han),
        ] {
            assert_eq!(project_key(Some(cwd)), key);
        }
        assert_eq!(project_key(None), "_no-cwd");
    }

    #[test]
    fn id_segments_are_reversible() {
        for (id, segment) in [
            ("..", "~002E~002E"),
            ("a/b c", "a~002Fb~0020c"),
            ("a~", "a~007E"),
            ("会话", "~4F1A~8BDD"),
        ] {
            assert_eq!((id_segment(id).as_str(), id_of_segment(segment).as_str()), (segment, id));
        }
    }

    #[test]
    fn only_dshs_own_spelling_names_a_generation() {
        let version = |name| Generation::parse(name).map(|generation| generation.version);
        assert_eq!(["session.jsonl", "session.v12.jsonl.zstd"].map(version), [Some(0), Some(12)]);
        let others = [
            "session.v0.jsonl",
            "session.v04.jsonl",
            "session.v+4.jsonl",
            "session.v4.jsonl.zstd.tmp",
        ];
        assert_eq!(others.map(version), [None; 4]);
    }

    #[test]
    fn absolute_paths_depend_on_the_os() {
        let paths = ["/a", r"C:\a", "c:/a", r"\\srv\a", "C:a", "a"];
        assert_eq!(
            paths.map(|path| is_absolute(path, true)),
            [true, true, true, true, false, false]
        );
        assert_eq!(
            paths.map(|path| is_absolute(path, false)),
            [true, false, false, false, false, false]
        );
    }

    #[test]
    fn a_workspace_on_windows_needs_a_drive_or_a_share() {
        for path in [r"C:\a", "d:/", r"\\srv\share", "//srv/share/a", r"\\?\C:\a"] {
            assert!(is_full_path(path, true), "{path}");
        }
        for path in ["/home/ann", r"\a", "/", r"\\srv", "C:a", "a", ""] {
            assert!(!is_full_path(path, true), "{path}");
        }
        assert!(is_full_path("/home/ann", false) && !is_full_path(r"C:\a", false));
    }

    #[test]
    fn names_that_a_disk_may_take_for_one_are_equal_without_case() {
        for (one, other) in [("README", "readme"), ("Été", "e\u{301}te\u{301}"), ("ΟΣ", "ος")]
        {
            assert_eq!(without_case(one), without_case(other));
        }
        assert_ne!(without_case("été"), without_case("ete"));
    }

    #[test]
    fn a_windows_path_has_one_spelling() {
        let long = format!(r"D:\{}", r"deep\".repeat(60));
        for (path, spelling, key) in [
            (r"\\?\C:\", r"C:\", "--C---"),
            (r"\\?\C:\Users\Ann", r"C:\Users\Ann", "--C-Users-Ann--"),
            (r"\\?\UNC\srv\share\x", r"\\srv\share\x", "--srv-share-x--"),
            (r"\\srv\share", r"\\srv\share", "--srv-share--"),
            (&format!(r"\\?\{long}"), &long, &format!("--D-{}deep--", "deep-".repeat(49))),
        ] {
            assert_eq!(plain(path), spelling);
            assert!(
                verbatim(spelling).starts_with(r"\\?\") && verbatim(path) == verbatim(spelling)
            );
            assert_eq!(project_key(Some(spelling)), key);
            assert!(is_absolute(path, true) && is_absolute(spelling, true), "{path}");
        }
        // A volume with no letter has no other name, and on Unix a backslash is a character.
        for path in [r"\\?\Volume{1}\a", r"\\?\项", r"/a/\\?\C:"] {
            assert_eq!(plain(path), path);
        }
    }

    #[test]
    fn a_workspace_is_named_after_its_last_part() {
        let paths = [r"C:\a\app\", r"\\srv\share", r"C:\", "/a/app/", "/"];
        assert_eq!(paths.map(last_part), ["app", "share", r"C:\", "app", "/"]);
    }

    #[test]
    fn devices_are_known_in_any_case_and_with_any_extension() {
        for name in ["CON", "prn", "Aux.tar.gz", "nul .txt", "com1", "LPT9.log"] {
            assert!(is_windows_device(name) && !is_windows_device(&safe_leaf(name)), "{name}");
        }
        for name in ["console", "com10", "a.nul", "lpt", ""] {
            assert!(!is_windows_device(name), "{name}");
        }
    }

    #[test]
    fn a_long_leaf_is_cut_between_characters() {
        assert_eq!(safe_leaf(&format!("a{}", "潮".repeat(100))), format!("a{}", "潮".repeat(84)));
        assert_eq!(safe_leaf(&format!("{}. b", "a".repeat(253))), "a".repeat(253));
    }

    #[test]
    fn a_leaf_never_leaves_its_folder() {
        let leaves =
            ["../../x.txt", r"..\y", "..", "a:b?. ", "nul.txt", "潮汐 table.csv"].map(safe_leaf);
        assert_eq!(leaves, ["x.txt", "y", "file", "a_b_", "_nul.txt", "潮汐 table.csv"]);
    }
}
