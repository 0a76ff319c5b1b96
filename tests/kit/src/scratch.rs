//! A home that one test may do anything to.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use tempfile::TempDir;
use walkdir::WalkDir;

use crate::host::{Running, Verdict};
use crate::process::Process;
use crate::{RELEASES, homes, pack, project_key, tests_folder};

/// Where the sessions of `tests/damage` say they live.
const SAMPLE_FOLDER: &str = "/home/user/project";

pub struct Scratch {
    _guard: TempDir,
    root: PathBuf,
    expected: Value,
}

impl Scratch {
    /// A home with an empty `sessions` folder.
    pub fn empty() -> Self {
        Self::empty_in(&std::env::temp_dir())
    }

    pub fn empty_in(folder: &Path) -> Self {
        let guard = tempfile::tempdir_in(folder).unwrap();
        let root = dunce::canonicalize(guard.path()).unwrap();
        fs::create_dir_all(root.join("home").join("sessions")).unwrap();
        Self { _guard: guard, root, expected: Value::Null }
    }

    /// A copy of the home that the current DSH wrote. All copies share their project folders.
    pub fn generated() -> Self {
        Self::generated_by(RELEASES[0])
    }

    pub fn generated_by(release: &str) -> Self {
        let shared = homes::written_by(release);
        Self::copy_of(&shared.join("home"), &shared.join("expected.json"))
    }

    /// A home that the current DSH writes now, with project folders of its own under `work`.
    pub fn written_afresh() -> Self {
        let mut scratch = Self::empty();
        fs::remove_dir_all(scratch.home()).unwrap();
        Process::start("make-home", &scratch.root, &[]).wait().unwrap();
        scratch.expected =
            serde_json::from_slice(&fs::read(scratch.root.join("expected.json")).unwrap()).unwrap();
        scratch
    }

    /// The names of the folders in `tests/damage`.
    pub fn damage_cases() -> Vec<String> {
        let entries = fs::read_dir(tests_folder().join("damage")).unwrap().map(Result::unwrap);
        entries
            .filter(|entry| entry.path().is_dir())
            .map(|entry| entry.file_name().into_string().unwrap())
            .collect()
    }

    /// A copy of `tests/damage/<case>`.
    pub fn damaged(case: &str) -> Self {
        let sample = tests_folder().join("damage").join(case);
        Self::copy_of(&sample, &sample.join("case.json"))
    }

    fn copy_of(home: &Path, expected: &Path) -> Self {
        let mut scratch = Self::empty();
        scratch.write_all(
            files_under(home).into_iter().filter(|(name, _)| name != Path::new("case.json")),
        );
        scratch.expected = serde_json::from_slice(&fs::read(expected).unwrap()).unwrap();
        scratch
    }

    /// Writes files, named relative to the home.
    pub fn write_all(&self, files: impl IntoIterator<Item = (PathBuf, Vec<u8>)>) {
        for (name, bytes) in files {
            let path = self.home().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, bytes).unwrap();
        }
    }

    /// Adds the files under `from` to [`Self::folder`] `name`, and returns that.
    pub fn copy_into(&self, name: &str, from: &Path) -> PathBuf {
        let folder = self.folder(name);
        self.write_all(
            files_under(from).into_iter().map(|(name, bytes)| (folder.join(name), bytes)),
        );
        folder
    }

    /// A folder that nothing can be renamed into from a scratch home, if the system has one.
    pub fn other_volume() -> TempDir {
        let volume = if cfg!(windows) { r"D:\" } else { "/dev/shm" };
        tempfile::tempdir_in(volume).unwrap_or_else(|error| {
            assert_ne!(std::env::consts::OS, "linux", "{volume}: {error}");
            eprintln!("There is no {volume}, so this test stays on one volume.");
            tempfile::tempdir().unwrap()
        })
    }

    pub fn home(&self) -> PathBuf {
        self.root.join("home")
    }

    /// A folder beside the home, made on first use.
    pub fn folder(&self, name: &str) -> PathBuf {
        let path: PathBuf = self.root.join(name).components().collect();
        fs::create_dir_all(&path).unwrap();
        path
    }

    /// `expected.json` of a generated home, or `case.json` of a damaged one.
    pub fn expected(&self) -> &Value {
        &self.expected
    }

    /// The row of `expected.json` for a kind of session, such as `chat`, `fork` or `subagent`.
    #[track_caller]
    pub fn session(&self, kind: &str) -> &Value {
        let sessions = self.expected["sessions"].as_array().unwrap();
        sessions.iter().find(|session| session["kind"] == kind).unwrap()
    }

    #[track_caller]
    pub fn id(&self, kind: &str) -> &str {
        self.session(kind)["id"].as_str().unwrap()
    }

    /// The newest generation of a session's log.
    #[track_caller]
    pub fn log_path(&self, id: &str) -> PathBuf {
        let files = WalkDir::new(self.home().join("sessions")).sort_by_file_name().into_iter();
        let is_log = |path: &PathBuf| {
            path.parent().unwrap().ends_with(id)
                && path.extension().is_some_and(|end| end == "zstd" || end == "jsonl")
        };
        files.map(|file| file.unwrap().into_path()).filter(is_log).last().unwrap()
    }

    #[track_caller]
    pub fn log(&self, id: &str) -> Vec<u8> {
        fs::read(self.log_path(id)).unwrap()
    }

    /// Stores a zstd log where `header` says it belongs.
    pub fn add_log(&self, header: &Value, log: Vec<u8>) {
        let name = match header["version"].as_u64().unwrap() {
            0 => "session.jsonl.zstd".to_owned(),
            version => format!("session.v{version}.jsonl.zstd"),
        };
        let project = project_key(header["cwd"].as_str().unwrap());
        let path = ["sessions", &project, header["id"].as_str().unwrap(), &name].iter().collect();
        self.write_all([(path, log)]);
    }

    /// Real DSH's verdict on every session, reached on a copy of the home.
    pub fn check(&self) -> Verdict {
        self.check_only(&[])
    }

    /// The verdict on `ids`, which is quicker. The home as a whole is judged all the same.
    ///
    /// Under Wine DSH starts slowly, so there it only lists, opens and continues the sessions.
    pub fn check_only(&self, ids: &[&str]) -> Verdict {
        if cfg!(windows) { self.judge(&[ids, &["--quick"]].concat()) } else { self.judge(ids) }
    }

    /// As [`Self::check_only`], and on every system with the `sidebar_title` and `sandbox` that
    /// `dsh web` gives. No `ids` means all.
    pub fn check_in_web(&self, ids: &[&str]) -> Verdict {
        self.judge(ids)
    }

    fn judge(&self, arguments: &[&str]) -> Verdict {
        if self.home().join("sessions").join(project_key(SAMPLE_FOLDER)).exists() {
            let copy = self.with_sample_folder_here();
            return Verdict::of(&copy.home(), arguments);
        }
        Verdict::of(&self.home(), arguments)
    }

    /// DSH continues a session only if its folder exists, and tests make none under `/home`. So
    /// the judge gets a copy in which each header, and no other frame, names a temporary folder.
    fn with_sample_folder_here(&self) -> Self {
        let copy = Self::empty();
        let folder = copy.folder("project");
        let folder = folder.to_str().unwrap();
        let retarget = |text: &[u8]| {
            String::from_utf8_lossy(text)
                .replace(&json!(SAMPLE_FOLDER).to_string(), &json!(folder).to_string())
        };
        copy.write_all(files_under(&self.home()).into_iter().map(|(name, mut bytes)| {
            let name =
                name.to_str().unwrap().replace(&project_key(SAMPLE_FOLDER), &project_key(folder));
            if name.starts_with("storages") {
                bytes = retarget(&bytes).into_bytes();
            } else if let Ok(length) = zstd::zstd_safe::find_frame_compressed_size(&bytes)
                && let Ok(header) = zstd::decode_all(&bytes[..length])
            {
                bytes.splice(..length, pack([retarget(&header).trim_end()]));
            }
            (name.into(), bytes)
        }));
        copy
    }

    /// The events that DSH reads, after its own migration; or its refusal.
    pub fn events(&self, id: &str) -> Result<Vec<Value>, String> {
        let ended = Process::start("events", &self.home(), &[id]).wait();
        if !ended.succeeded {
            return Err(ended.errors);
        }
        Ok(serde_json::Deserializer::from_slice(&ended.output)
            .into_iter()
            .map(Result::unwrap)
            .collect())
    }

    /// As [`Self::events`], for every session at once: by id, a list or the refusal as a string.
    pub fn all_events(&self) -> Value {
        serde_json::from_slice(&Process::start("events", &self.home(), &[]).wait().unwrap())
            .unwrap()
    }

    /// A DSH that holds the lock of `id`, and adds a turn to it every second.
    pub fn hold(&self, id: &str) -> Running {
        Running::start(Process::start("hold", &self.home(), &[id]))
    }

    /// Whether `dsh web` starts with this home's settings.
    pub fn web_starts(&self) -> bool {
        Process::start("web", &self.home(), &[]).wait().succeeded
    }

    /// Whether a release's `sdk` profile starts with this home's settings.
    pub fn starts(&self, release: &str) -> bool {
        Process::start("boot", &self.home(), &["--version", release]).wait().succeeded
    }

    /// `dsh web`, running on this home.
    pub fn web(&self) -> Running {
        self.web_as(&self.home())
    }

    /// As [`Self::web`], by a DSH that has another name for the home.
    pub fn web_as(&self, home: &Path) -> Running {
        Running::start(Process::start("web", home, &[]))
    }
}

/// Every file under `root` but locks, by its path relative to `root`.
pub fn files_under(root: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let files = WalkDir::new(root).into_iter().filter_map(Result::ok);
    let files = files.filter(|file| {
        file.file_type().is_file() && !file.file_name().to_string_lossy().ends_with("lock")
    });
    files
        .map(|file| {
            (file.path().strip_prefix(root).unwrap().to_owned(), fs::read(file.path()).unwrap())
        })
        .collect()
}
