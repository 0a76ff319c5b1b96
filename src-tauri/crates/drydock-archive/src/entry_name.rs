//! Between paths on a disk and names in a ZIP.
//!
//! A project may hold `aux.c`, or a name with a colon, which no archive may. These are written with
//! `%XX`, and so come back as they were on a system that allows them.

use std::ffi::{OsStr, OsString};
use std::path::{Component, Path, PathBuf};

use dsh_home::names;

/// On any OS. `name` has forward slashes.
pub fn leaves_its_folder(name: &str) -> bool {
    let has_drive = matches!(name.as_bytes(), [drive, b':', ..] if drive.is_ascii_alphabetic());
    has_drive
        || name.starts_with('/')
        || name.contains('\0')
        || name.split('/').any(|part| part.trim_end() == "..")
}

pub fn names_a_device(name: &str) -> bool {
    name.split(['/', ':']).any(names::is_windows_device)
}

/// Whether it is what a file manager leaves in a folder.
pub fn is_litter(name: &str) -> bool {
    names::is_litter(names::last_part(name))
}

/// The folders of a DSH home that hold neither its sessions nor its registry.
pub const HOME_FOLDERS: [&str; 7] =
    ["attachments", "cache", "drydock", "dsh-runtimes", "logs", "profiles", "session-kit-trash"];

/// Whether it lies among attachments, project files or trash, where a name means nothing. People
/// have folders called `files` or `workspaces` too, so what lies in the folder decides.
pub fn is_among_stored_files(name: &str) -> bool {
    let is_hex = |text: &str, length| {
        text.len() == length && text.bytes().all(|byte| byte.is_ascii_hexdigit())
    };
    let parts: Vec<_> = name.split('/').collect();
    (0..parts.len()).any(|at| match parts[at..] {
        ["node_modules" | "session-kit-trash", _, ..]
        | ["drydock", "trash" | "undo" | "staging", _, ..]
        | ["attachments", "v1", _, ..]
        | ["sessions", _, "original", _] => true,
        ["files", shard, digest, _] => is_hex(shard, 2) && is_hex(digest, 64),
        ["workspaces", key, _, ..] => {
            let is_the_kits = key.rsplit_once('-').is_some_and(|(_, hash)| is_hex(hash, 12));
            is_the_kits && !parts.iter().any(|part| names::is_project_key(part))
        }
        _ => false,
    })
}

pub fn escape(relative: &Path) -> String {
    relative.iter().map(escape_part).collect::<Vec<_>>().join("/")
}

fn escape_part(part: &OsStr) -> String {
    let is_reserved = part.to_string_lossy().split(':').any(names::is_windows_device)
        || part.to_string_lossy().trim_end() == "..";
    let mut name = String::new();
    for chunk in part.as_encoded_bytes().utf8_chunks() {
        for c in chunk.valid().chars() {
            if c.is_ascii_control()
                || r#"%\:"#.contains(c)
                || is_reserved && name.is_empty() && c.is_ascii()
            {
                name.push_str(percent_encoding::percent_encode_byte(c as u8))
            } else {
                name.push(c)
            }
        }
        name.extend(chunk.invalid().iter().copied().map(percent_encoding::percent_encode_byte));
    }
    name
}

/// The reverse of [`escape`]. None if that is not a plain relative path on this OS.
pub fn unescape(name: &str) -> Option<PathBuf> {
    name.split('/')
        .map(|part| one_part(percent_encoding::percent_decode_str(part).collect()))
        .collect()
}

/// For a name that another program wrote.
pub fn literal(name: &str) -> Option<PathBuf> {
    name.split('/').map(|part| one_part(part.into())).collect()
}

fn one_part(bytes: Vec<u8>) -> Option<OsString> {
    let is_clean = !bytes.contains(&0);
    #[cfg(unix)]
    let part: OsString = std::os::unix::ffi::OsStringExt::from_vec(bytes);
    #[cfg(not(unix))]
    let part: OsString =
        String::from_utf8(bytes).ok().filter(|part| names::safe_leaf(part) == *part)?.into();
    let is_plain = Path::new(&part).components().eq([Component::Normal(&part)]);
    (is_clean && is_plain).then_some(part)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    #[cfg(unix)]
    fn any_path_has_a_name_that_is_allowed_and_comes_back() {
        let not_unicode: &OsStr = std::os::unix::ffi::OsStrExt::from_bytes(b"\xcf\xee.txt");
        let paths =
            ["src/aux.c", "con/a", r"a\..\b", "c:x", "x:nul", "100%25", "潮汐\n.md", ".. /a"];
        for path in paths.map(Path::new).into_iter().chain([Path::new(not_unicode)]) {
            let name = escape(path);
            assert!(!leaves_its_folder(&name) && !names_a_device(&name) && !name.contains('\\'));
            assert_eq!(unescape(&name).as_deref(), Some(path), "{name}");
        }
    }

    #[test]
    fn no_escape_leads_out_of_a_folder() {
        for name in ["%2E%2E/a", "a%2F..%2F..%2Fb", "%2Fetc", "a//b", "a/./b", "a%00", ""] {
            assert_eq!(unescape(name), None, "{name}");
        }
    }
}
