//! Real servers for a vault, and real restic. They run where real DSH can: see `needs_dsh!`.

use std::path::Path;

use crate::process::Process;

/// The user and the password of every [`Server`].
pub const LOGIN: (&str, &str) = ("harbourmaster", "slack-water-at-noon");

/// It is on loopback, and stops when this is dropped.
pub struct Server {
    process: Process,
    pub port: u16,
}

impl Server {
    pub fn webdav(folder: &Path) -> Self {
        Self::start(Process::start("webdav", folder, &[]))
    }

    pub fn s3(bucket: &str) -> Self {
        Self::start(Process::start("s3", bucket.as_ref(), &[]))
    }

    fn start(mut process: Process) -> Self {
        let port = process.read_line().unwrap_or_else(|| panic!("{}", process.wait().errors));
        Self { process, port: port.parse().unwrap() }
    }

    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}", self.port)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.process.wait();
    }
}

/// The output of a run that must succeed.
#[track_caller]
pub fn restic(repository: &Path, password: &str, arguments: &[&str]) -> Vec<u8> {
    let mut process = Process::start("restic", repository, arguments);
    process.write_line(password);
    process.wait().unwrap()
}
