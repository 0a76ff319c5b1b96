//! What real DSH says and does, through `dsh-host`.

use std::path::Path;
use std::time::{Duration, Instant};

use serde_json::Value;

use crate::process::Process;

/// What `dsh-host check --continue --json` said.
#[derive(Debug)]
pub struct Verdict(pub Value);

impl Verdict {
    pub(crate) fn of(home: &Path, arguments: &[&str]) -> Self {
        let arguments = [arguments, &["--continue", "--json"]].concat();
        let ended = Process::start("check", home, &arguments).wait();
        Self(serde_json::from_slice(&ended.output).unwrap_or_else(|_| panic!("{}", ended.errors)))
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
    process: Process,
    first_line: String,
}

impl Running {
    pub(crate) fn start(mut process: Process) -> Self {
        match process.read_line() {
            Some(first_line) => Self { process, first_line },
            None => panic!("DSH did not start: {}", process.wait().errors),
        }
    }

    /// The address of the page of `dsh-host web`, with its token.
    pub fn url(&self) -> String {
        self.first_line.parse::<Value>().unwrap()["url"].as_str().unwrap().to_owned()
    }

    /// Sends one request to `dsh-host web`, and returns its value.
    #[track_caller]
    pub fn ask(&mut self, request: &Value) -> Value {
        match self.try_ask(request) {
            Ok(value) => value,
            Err(error) => panic!("{request}: {error}"),
        }
    }

    /// Like `ask`, for a request that DSH or the model may refuse.
    pub fn try_ask(&mut self, request: &Value) -> Result<Value, Value> {
        self.process.write_line(&request.to_string());
        let mut answer: Value = serde_json::from_str(&self.process.read_line().unwrap()).unwrap();
        if !answer["error"].is_null() {
            return Err(answer["error"].take());
        }
        Ok(answer["value"].take())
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
}

impl Drop for Running {
    fn drop(&mut self) {
        eprint!("{}", self.process.wait().errors);
    }
}
