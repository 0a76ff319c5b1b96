//! Signs, outside the logs, of a DSH that is newer than the one Drydock is tested with.

use dsh_log::json::Json;
use dsh_log::newer::TESTED_RELEASE;

use crate::settings::read_json;
use crate::{Home, files};

const MARKER: &str = "newer-dsh-seen";

impl Home {
    /// Whether it has files that only a newer DSH writes, or [has had some](Self::remember_newer_dsh).
    pub fn has_newer_files(&self) -> bool {
        self.sqlite_folder().is_dir()
            || read_json(&self.schedule_path())["unit"]["version"].count() > Some(1)
            || self.own_folder().join(MARKER).exists()
    }

    /// For when the last sign is about to go, while logs of that DSH stay.
    pub fn remember_newer_dsh(&self) -> files::Result {
        files::replace(&self.own_folder().join(MARKER), b"")
    }
}

/// `release` is spelt as by npm, `0.2.2-rc.1`, or as by PyPI, `0.2.2rc1`.
pub fn is_newer_release(release: &str) -> bool {
    order_of(release) > order_of(TESTED_RELEASE)
}

/// The version's numbers, then its stage and the number within that.
fn order_of(release: &str) -> Option<(Vec<u64>, u8, u64)> {
    let release = release.split('+').next()?;
    let is_in_version = |letter: char| letter.is_ascii_digit() || letter == '.';
    let rest = release.trim_start_matches(is_in_version);
    let version = release.strip_suffix(rest)?.trim_end_matches('.').split('.');
    let version = version.map(|number| number.parse().ok()).collect::<Option<_>>()?;
    let rest = rest.trim_start_matches('-');
    let stage = match rest.trim_end_matches(is_in_version) {
        "" | "post" => 4,
        "rc" => 3,
        "beta" | "b" => 2,
        "alpha" | "a" => 1,
        _ => 0,
    };
    let number = rest.trim_start_matches(|letter: char| !letter.is_ascii_digit());
    Some((version, stage, number.parse().unwrap_or_default()))
}

#[cfg(test)]
mod tests {
    use super::is_newer_release;

    #[test]
    fn releases_are_ordered_in_both_spellings() {
        for release in ["0.2.1-rc.3", "0.2.1rc10", "0.2.1", "0.2.2-alpha.1", "0.2.10a1", "1.0.0"] {
            assert!(is_newer_release(release), "{release}");
        }
        for release in ["0.2.1-rc.2", "0.2.1rc2+abc", "0.2.1-alpha.9", "0.1.10", "dev", ""] {
            assert!(!is_newer_release(release), "{release}");
        }
    }
}
