//! One run of `dsh-host`: a child on Linux, and under Wine a connection to `dsh-host serve`.

use std::cell::Cell;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{Shutdown, TcpStream};
use std::path::Path;
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};

const SERVER: &str = "DSH_HOST_SERVER";

thread_local! {
    static HAS_ASKED_FOR_DSH: Cell<bool> = const { Cell::new(false) };
}

/// Whether real DSH can be run. `DRYDOCK_TEST_WITHOUT_DSH` says no, as on Windows and macOS.
pub(crate) fn has_dsh() -> bool {
    let is_set = |name| std::env::var_os(name).is_some();
    (cfg!(target_os = "linux") || is_set(SERVER)) && !is_set("DRYDOCK_TEST_WITHOUT_DSH")
}

#[doc(hidden)]
pub fn may_go_on_with_dsh() -> bool {
    HAS_ASKED_FOR_DSH.set(true);
    if !has_dsh() {
        eprintln!("The rest of this test needs real DSH, and is passed over.");
    }
    has_dsh()
}

pub(crate) struct Process {
    peer: Peer,
    output: BufReader<Box<dyn Read + Send>>,
}

enum Peer {
    Child { child: Child, errors: tempfile::NamedTempFile },
    Server(TcpStream),
}

pub(crate) struct Ended {
    pub succeeded: bool,
    pub output: Vec<u8>,
    pub errors: String,
}

impl Process {
    /// It insists on `needs_dsh!()`, so that a test which passes here passes where DSH is absent.
    pub fn start(command: &str, path: &Path, more: &[&str]) -> Self {
        let is_test_thread = std::thread::current().name().is_some();
        assert!(HAS_ASKED_FOR_DSH.get() || !is_test_thread, "`needs_dsh!()` must come first");
        Self::start_unchecked(command, path, more)
    }

    pub fn start_unchecked(command: &str, path: &Path, more: &[&str]) -> Self {
        let arguments = [&[command, path.to_str().unwrap()], more].concat();
        if let Ok(port) = std::env::var(SERVER) {
            let mut server = TcpStream::connect(format!("127.0.0.1:{port}")).unwrap();
            writeln!(server, "{}", json!(arguments)).unwrap();
            let output = BufReader::new(Box::new(server.try_clone().unwrap()) as _);
            return Self { peer: Peer::Server(server), output };
        }
        let errors = tempfile::NamedTempFile::new().unwrap();
        let mut child = Command::new("python3")
            .arg(crate::tests_folder().join("host/dsh-host"))
            .args(arguments)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(errors.reopen().unwrap())
            .spawn()
            .unwrap();
        let output = BufReader::new(Box::new(child.stdout.take().unwrap()) as _);
        Self { peer: Peer::Child { child, errors }, output }
    }

    pub fn write_line(&mut self, line: &str) {
        let line = format!("{line}\n");
        match &mut self.peer {
            Peer::Child { child, .. } => child.stdin.as_mut().unwrap().write_all(line.as_bytes()),
            Peer::Server(server) => server.write_all(line.as_bytes()),
        }
        .unwrap();
    }

    /// None at the end of its output.
    pub fn read_line(&mut self) -> Option<String> {
        if matches!(self.output.fill_buf().unwrap(), [] | [0, ..]) {
            return None;
        }
        (&mut self.output).lines().next().map(Result::unwrap)
    }

    /// Closes its input, which is its signal to quit.
    pub fn wait(&mut self) -> Ended {
        let mut output = Vec::new();
        match &mut self.peer {
            Peer::Child { child, errors } => {
                drop(child.stdin.take());
                self.output.read_to_end(&mut output).unwrap();
                let succeeded = child.wait().unwrap().success();
                Ended { succeeded, output, errors: std::fs::read_to_string(errors).unwrap() }
            }
            Peer::Server(server) => {
                let _ = server.shutdown(Shutdown::Write);
                self.output.read_until(0, &mut output).unwrap();
                output.pop();
                let ending: Value = serde_json::from_reader(&mut self.output).unwrap();
                let errors = ending["errors"].as_str().unwrap().to_owned();
                Ended { succeeded: ending["status"] == 0, output, errors }
            }
        }
    }
}

impl Ended {
    /// The output of a run that must have succeeded.
    #[track_caller]
    pub fn unwrap(self) -> Vec<u8> {
        assert!(self.succeeded, "{}", self.errors);
        self.output
    }
}
