//! Times every call once through the command, the window's dispatcher and MCP, on a small home and
//! on a large one. `calls.txt` is the script.

use std::collections::HashSet;
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Value, json};
use xshell::{Cmd, Shell};

use super::home::BenchHome;
use super::sessions_in;
use crate::target_dir;

const SCRIPT: &str = include_str!("calls.txt");

/// The lines of the script, each as its call and what follows the bar.
fn script() -> impl Iterator<Item = (&'static str, &'static str)> {
    let lines = SCRIPT.lines().filter(|line| !line.is_empty() && !line.starts_with('#'));
    lines.map(|line| line.split_once(" | ").unwrap_or((line, "")))
}

pub fn run(sh: &Shell, small: &Path, large: &Path) -> Result<()> {
    check_script_is_complete(sh)?;
    let mut rows: Vec<_> = play(sh, small)?.into_iter().zip(play(sh, large)?).collect();
    rows.sort_by(|(_, (_, one)), (_, (_, other))| other.total_cmp(one));
    println!("\n| Call | Small home | Large home |\n|---|---|---|");
    for ((call, small), (_, large)) in rows {
        println!("| {call} | {:.0} ms | {:.0} ms |", small * 1000.0, large * 1000.0);
    }
    Ok(())
}

/// The names come from generated files, which the tests keep current.
fn check_script_is_complete(sh: &Shell) -> Result<()> {
    let manual = sh.read_file("docs/cli.md")?;
    let commands: Vec<_> = manual.lines().filter_map(|it| it.strip_prefix("## drydock ")).collect();
    let is_group = |name: &&str| manual.contains(&format!("drydock {name} [OPTIONS] <COMMAND>"));
    let commands = commands.into_iter().filter(|name| !is_group(name) && *name != "mcp");
    let calls = sh.read_file("ui/src/api/generated/HomeCall.ts")?;
    let calls = calls.split(r#""name": ""#).skip(1).filter_map(|it| it.split('"').next());
    let tools = sh.read_file("src-tauri/crates/drydock-cli/tests/cli/snapshots/tools.txt")?;
    let tools = tools.lines().filter_map(|it| it.strip_prefix('"')?.split('"').next());

    let scripted: HashSet<_> = script().map(|(it, _)| it.trim_start_matches("untimed ")).collect();
    let all = (commands.map(|name| format!("command {name}")))
        .chain(calls.map(|name| format!("window {name}")))
        .chain(tools.map(|name| format!("agent {name}")));
    let missing: Vec<_> = all.filter(|call| !scripted.contains(call.as_str())).collect();
    ensure!(missing.is_empty(), "Not in bench/calls.txt: {}", missing.join(", "));
    Ok(())
}

/// Returns the seconds that each call took.
fn play(sh: &Shell, root: &Path) -> Result<Vec<(&'static str, f64)>> {
    let scratch = BenchHome::copy_of(sh, "calls", root)?;
    let prompt = json!({"role": "user", "content": "Always store heights in centimetres."});
    sh.write_file(scratch.path("chat.json"), json!([prompt]).to_string())?;
    // Reading and indexing the home for the first time have figures of their own.
    scratch.run(&["search", "tide"])?;
    let [small, largest] = sessions_in(sh, root)?;
    let mut values = vec![
        ("scratch", json!(scratch.folder)),
        ("project", largest["cwd"].clone()),
        ("largest", largest["id"].clone()),
        ("small", small["id"].clone()),
    ];
    let (mut window, mut agent, mut reply, mut times) = (None, None, Value::Null, Vec::new());
    for (call, arguments) in script() {
        let fill = |text: &str| {
            values.iter().rev().fold(text.to_owned(), |text, (name, value)| {
                text.replace(&format!("${name}"), value.as_str().unwrap_or_default())
            })
        };
        let object = || fill(if arguments.is_empty() { "{}" } else { arguments }).parse::<Value>();
        let (interface, name) = call.split_once(' ').context(call)?;
        match interface {
            "window" if window.is_none() => {
                window = Some(JsonLinesProcess::of_window(sh, &scratch)?)
            }
            "agent" if agent.is_none() => agent = Some(JsonLinesProcess::of_agents(&scratch)?),
            _ => {}
        }
        let start = Instant::now();
        reply = match (interface, &mut window, &mut agent) {
            ("untimed", ..) => continue,
            ("keep", ..) => {
                let value = reply.pointer(arguments).with_context(|| format!("{call}: {reply}"))?;
                values.push((name, value.clone()));
                continue;
            }
            ("window", Some(window), _) => window.ask(&json!({"name": name, "args": object()?}))?,
            ("agent", _, Some(agent)) => {
                let tool = json!({"name": name, "arguments": object()?});
                let result = agent.ask(&request("tools/call", tool))?;
                result["result"]["content"][0]["text"].as_str().context(call)?.parse()?
            }
            _ => {
                let command = scratch.drydock().arg("--json").args(name.split(' '));
                let command = command.args(arguments.split_whitespace().map(fill));
                let printed = command.ignore_status().ignore_stderr().output()?.stdout;
                times.push((call, start.elapsed().as_secs_f64()));
                reply = serde_json::from_slice(&printed).unwrap_or_default();
                ensure!(!printed.is_empty() && reply["error"].is_null(), "{call}: {reply}");
                continue;
            }
        };
        times.push((call, start.elapsed().as_secs_f64()));
        ensure!(reply["error"].is_null(), "{call}: {reply}");
    }
    Ok(times)
}

fn request(method: &str, params: Value) -> Value {
    json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
}

/// A process that answers each line of JSON with another.
struct JsonLinesProcess {
    process: Child,
    replies: BufReader<ChildStdout>,
}

impl JsonLinesProcess {
    fn start(command: Cmd) -> Result<Self> {
        let mut process =
            Command::from(command).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        Ok(Self { replies: BufReader::new(process.stdout.take().context("no output")?), process })
    }

    fn of_window(sh: &Shell, scratch: &BenchHome) -> Result<Self> {
        let program = sh.cmd(target_dir(sh).join("release/examples/answer_calls"));
        Self::start(
            scratch
                .on_home(program)
                .args(["home", "chat.json", "second-vault"].map(|it| scratch.path(it))),
        )
    }

    fn of_agents(scratch: &BenchHome) -> Result<Self> {
        let mut server = Self::start(scratch.drydock().arg("mcp"))?;
        let client = json!({"name": "bench", "version": "1"});
        let hello =
            json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client});
        server.ask(&request("initialize", hello))?;
        server.tell(&json!({"jsonrpc": "2.0", "method": "notifications/initialized"}))?;
        Ok(server)
    }

    fn tell(&mut self, message: &Value) -> Result<()> {
        Ok(writeln!(self.process.stdin.as_mut().context("no input")?, "{message}")?)
    }

    fn ask(&mut self, message: &Value) -> Result<Value> {
        self.tell(message)?;
        for line in (&mut self.replies).lines() {
            let reply: Value = line?.parse()?;
            // MCP's notifications come between the replies.
            if reply["method"].is_null() {
                return Ok(reply);
            }
        }
        bail!("No reply to {message}")
    }
}

impl Drop for JsonLinesProcess {
    fn drop(&mut self) {
        // Waiting closes its input, which is its signal to quit.
        let _ = self.process.wait();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_script_accounts_for_every_call() {
        let sh = Shell::new().unwrap();
        sh.change_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("../../.."));
        check_script_is_complete(&sh).unwrap();
    }
}
