//! Where a path inside a project is once that project has moved.

use crate::names;

/// None unless `path` is the folder `from`, or lies in it. `from` may be of another OS.
pub fn path_after_move(path: &str, from: &str, to: &str) -> Option<String> {
    let is_windows = |path: &str| !path.starts_with('/');
    // Git writes a Windows path with forward slashes, and Windows ignores case.
    let separators: &[char] = if is_windows(from) { &['/', '\\'] } else { &['/'] };
    let is_same = |one: &str, other: &str| {
        one == other || is_windows(from) && names::without_case(one) == names::without_case(other)
    };
    let mut parts = path.split(separators);
    for part in from.trim_end_matches(separators).split(separators) {
        if !is_same(parts.next()?, part) {
            return None;
        }
    }
    let separator = if is_windows(to) { '\\' } else { '/' };
    let mut moved = to.to_owned();
    for part in parts.filter(|part| !part.is_empty()) {
        if !moved.ends_with(separator) {
            moved.push(separator);
        }
        moved.push_str(part);
    }
    Some(moved)
}

#[cfg(test)]
mod tests {
    use super::path_after_move;

    #[test]
    fn only_what_lies_in_the_folder_follows_it() {
        let cases = [
            ("/a/app", "/a/app", "/b", Some("/b")),
            ("/a/app/.agents/w", "/a/app", "/b", Some("/b/.agents/w")),
            ("/a/apple", "/a/app", "/b", None),
            ("/a/App", "/a/app", "/b", None),
            ("/a", "/a/app", "/b", None),
            ("c:/Work/app/w", r"C:\work\app", r"D:\", Some(r"D:\w")),
            (r"C:\项目\w", r"C:\", "/b", Some("/b/项目/w")),
        ];
        for (path, from, to, expected) in cases {
            assert_eq!(path_after_move(path, from, to).as_deref(), expected, "{path}");
        }
    }
}
