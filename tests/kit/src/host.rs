//! Calls `dsh-host`.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;

pub(crate) fn command(name: &str, path: &Path) -> Command {
    let mut command = Command::new("python3");
    command.arg(crate::tests_folder().join("host/dsh-host")).arg(name).arg(path);
    command
}

/// What `dsh-host check --continue --json` said.
#[derive(Debug)]
pub struct Verdict(pub Value);

impl Verdict {
    pub(crate) fn of(home: &Path, ids: &[&str]) -> Self {
        let output =
            command("check", home).args(ids).args(["--continue", "--json"]).output().unwrap();
        let report = serde_json::from_slice(&output.stdout);
        Self(report.unwrap_or_else(|_| panic!("{}", String::from_utf8_lossy(&output.stderr))))
    }

    pub fn sessions(&self) -> &[Value] {
        self.0["sessions"].as_array().unwrap()
    }

    #[track_caller]
    pub fn session(&self, id: &str) -> &Value {
        let found = self.sessions().iter().find(|session| session["id"] == id);
        found.unwrap_or_else(|| panic!("DSH does not know {id}"))
    }

    /// Asserts that DSH lists, opens, continues and reopens every session it was asked about.
    #[track_caller]
    pub fn accepted(self) -> Self {
        let refused = self.sessions().iter().filter(|session| session["ok"] != true);
        let refusals: Vec<_> =
            refused.map(|session| format!("{}: {}", session["id"], session["errors"])).collect();
        assert!(self.0["ok"] == true, "DSH refuses: {} {refusals:#?}", self.0["errors"]);
        self
    }

    /// All text that the model was sent when `id` was continued.
    pub fn sent_to_model(&self, id: &str) -> String {
        fn gather(value: &Value, text: &mut String) {
            match value {
                Value::String(part) => text.extend([part, "\n"]),
                Value::Array(items) => items.iter().for_each(|item| gather(item, text)),
                Value::Object(fields) => fields.values().for_each(|field| gather(field, text)),
                _ => {}
            }
        }
        let mut text = String::new();
        gather(&self.session(id)["messages"], &mut text);
        text
    }
}

/// A DSH that is using a home. It quits when this is dropped.
pub struct Running {
    process: Child,
    output: BufReader<ChildStdout>,
}

impl Running {
    pub(crate) fn start(mut command: Command) -> Self {
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let output = BufReader::new(process.stdout.take().unwrap());
        let mut running = Self { process, output };
        assert!(!running.read_line().is_empty(), "DSH did not start");
        running
    }

    /// Sends one request to `dsh-host web`, and returns its value.
    #[track_caller]
    pub fn ask(&mut self, request: &Value) -> Value {
        writeln!(self.process.stdin.as_mut().unwrap(), "{request}").unwrap();
        let mut answer: Value = serde_json::from_str(&self.read_line()).unwrap();
        assert!(answer["error"].is_null(), "{request}: {answer}");
        answer["value"].take()
    }

    /// Asks until the answer is as `wanted`, for a minute at most.
    #[track_caller]
    pub fn ask_until(&mut self, request: &Value, wanted: impl Fn(&Value) -> bool) {
        let start = Instant::now();
        while !wanted(&self.ask(request)) {
            assert!(start.elapsed().as_secs() < 60, "{request}: {}", self.ask(request));
            std::thread::sleep(Duration::from_millis(100));
        }
    }

    fn read_line(&mut self) -> String {
        let mut line = String::new();
        self.output.read_line(&mut line).unwrap();
        line
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        // Waiting closes its input, which is its signal to quit.
        let _ = self.process.wait();
    }
}
