//! The homes that DSH's releases wrote, each made once and then only copied.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::process::{Process, has_dsh};
use crate::{files_under, project_key, tests_folder};

/// Where the homes of `tests/homes` were written.
const COMMITTED_ROOT: &str = "/tmp/dsh-sample";

/// A folder as `dsh-host make-home` leaves it. Only on Linux can every release play every chat, so
/// elsewhere it is the committed one.
pub(crate) fn written_by(release: &str) -> PathBuf {
    let is_written_here = cfg!(target_os = "linux") && has_dsh();
    let homes = if is_written_here {
        tests_folder().with_file_name("target").join("tmp/dsh-homes")
    } else {
        dunce::canonicalize(std::env::temp_dir()).unwrap().join("drydock-homes")
    };
    let root = homes.join(release);
    fs::create_dir_all(&homes).unwrap();
    let lock = File::create(homes.join(format!("{release}.lock"))).unwrap();
    lock.lock().unwrap();
    if !root.join("expected.json").exists() {
        let _ = fs::remove_dir_all(&root);
        if is_written_here {
            Process::start_unchecked("make-home", &root, &["--version", release]).wait().unwrap();
        } else {
            copy_committed(release, &root);
        }
    }
    root
}

/// The copy names the project folders under `root`, wherever the original names its own.
fn copy_committed(release: &str, root: &Path) {
    let mut files = files_under(&tests_folder().join("homes").join(release));
    let expected = files.remove_entry(Path::new("expected.json")).unwrap();
    let sessions: Value = serde_json::from_slice(&expected.1).unwrap();
    let moved = |session: &Value| {
        let old = session["cwd"].as_str().unwrap();
        let inner = Path::new(old).strip_prefix(COMMITTED_ROOT).unwrap();
        let new: PathBuf = root.components().chain(inner.components()).collect();
        (old.to_owned(), new.to_str().unwrap().to_owned())
    };
    let folders: Vec<_> = sessions["sessions"].as_array().unwrap().iter().map(moved).collect();
    // `expected.json` goes last, since it marks the copy as whole.
    for (name, mut bytes) in files.into_iter().chain([expected]) {
        let mut name = name.to_str().unwrap().to_owned();
        for (old, new) in &folders {
            name = name.replace(&project_key(old), &project_key(new));
            if name.ends_with(".json") {
                bytes = with_folder(&bytes, old, new);
            } else if name.ends_with(".zstd") {
                bytes = log_with_folder(&bytes, old, new);
            }
        }
        let path = root.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }
}

fn with_folder(json: &[u8], old: &str, new: &str) -> Vec<u8> {
    let new = json!(new).to_string();
    str::from_utf8(json).unwrap().replace(old, new.trim_matches('"')).into_bytes()
}

/// Frames that do not name the folder keep DSH's bytes.
fn log_with_folder(log: &[u8], old: &str, new: &str) -> Vec<u8> {
    let frame = |frame: &[u8]| {
        let text = zstd::decode_all(frame).unwrap();
        let changed = with_folder(&text, old, new);
        if changed == text {
            return frame.to_vec();
        }
        crate::pack([str::from_utf8(&changed).unwrap().trim_end()])
    };
    crate::frames(log).into_iter().flat_map(frame).collect()
}
