//! Imports a large ChatGPT export and a large Claude Code log, each at two sizes.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use serde_json::{Value, json};
use xshell::{Shell, cmd};

use super::Cost;
use super::home::BenchHome;

const MOST_MEGABYTES: f64 = 300.0;
/// How much longer each byte may take in a file four times as large.
const MOST_SLOWDOWN: f64 = 1.5;
const TURNS_PER_CHAT: u64 = 25;

/// Writes a file of about that many bytes in a folder, and returns its path.
type Maker = fn(&Shell, &Path, usize) -> Result<PathBuf>;

pub fn run(sh: &Shell) -> Result<()> {
    println!("\n| Import | Time | Peak memory |\n|---|---|---|");
    let sources: [(_, _, Maker); 2] =
        [("ChatGPT export", 1000, chatgpt_export), ("Claude Code log", 200, claude_code_log)];
    for (name, full, make) in sources {
        let mut times = Vec::new();
        for megabytes in [full / 4, full] {
            let scratch = BenchHome::empty(sh, "import")?;
            let file = make(sh, &scratch.folder, megabytes * 1_000_000)?.display().to_string();
            let Cost { seconds, megabytes: peak } = scratch.run(&[
                "import",
                &file,
                "--workspace",
                &scratch.path("project"),
                "--json",
            ])?;
            println!("| {name}, {megabytes} MB | {seconds:.1} s | {peak:.0} MB |");
            ensure!(peak <= MOST_MEGABYTES, "That is more than {MOST_MEGABYTES} MB.");
            times.push(seconds / megabytes as f64);
        }
        ensure!(times[1] <= times[0] * MOST_SLOWDOWN, "Time grows faster than size.");
    }
    Ok(())
}

/// About `bytes` of prose that differs with `seed`.
fn prose(seed: u64, bytes: usize) -> String {
    const WORDS: [&str; 12] = [
        "the",
        "tide",
        "gauge",
        "reads",
        "潮汐",
        "Option<u8>",
        "key",
        "at",
        "noon",
        "and",
        "=",
        "\n",
    ];
    let (mut text, mut state) = (String::new(), seed);
    while text.len() < bytes {
        state =
            state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        text.extend([WORDS[(state >> 33) as usize % WORDS.len()], " "]);
    }
    text
}

/// Writes the lines that `line` numbers until there are `bytes` of them, and then `end`.
fn fill(file: &Path, bytes: usize, line: impl Fn(u64) -> String, end: &str) -> Result<()> {
    let (mut out, mut written) = (BufWriter::new(File::create(file)?), 0);
    for line in (0..).map(line) {
        writeln!(out, "{line}")?;
        written += line.len();
        if written >= bytes {
            break;
        }
    }
    Ok(out.write_all(end.as_bytes()).and_then(|()| out.flush())?)
}

fn chatgpt_export(sh: &Shell, folder: &Path, bytes: usize) -> Result<PathBuf> {
    let (list, export) = (folder.join("conversations.json"), folder.join("export.zip"));
    let member =
        |number| format!("{}{}", if number == 0 { '[' } else { ',' }, chatgpt_chat(number));
    fill(&list, bytes, member, "]")?;
    cmd!(sh, "zip -q -1 -j -m {export} {list}").quiet().run()?;
    Ok(export)
}

fn claude_code_log(_: &Shell, folder: &Path, bytes: usize) -> Result<PathBuf> {
    let log = folder.join("large.jsonl");
    fill(&log, bytes, |number| claude_code_line(number).to_string(), "").map(|()| log)
}

fn chatgpt_chat(number: u64) -> Value {
    let start = 1_700_000_000 + number * 3600;
    let node = |at: u64| {
        let (role, bytes) = if at.is_multiple_of(2) { ("user", 400) } else { ("assistant", 2600) };
        let content = json!({"content_type": "text", "parts": [prose(start + at, bytes)]});
        let message = json!({"author": {"role": role}, "create_time": start + at, "content": content, "recipient": "all", "metadata": {}});
        let parent = at.checked_sub(1).map(|parent| format!("n{parent}"));
        (format!("n{at}"), json!({"id": format!("n{at}"), "parent": parent, "message": message}))
    };
    let mapping: serde_json::Map<_, _> = (0..TURNS_PER_CHAT * 2).map(node).collect();
    let last = format!("n{}", mapping.len() - 1);
    json!({"id": format!("chat-{number}"), "title": format!("Chat {number}"), "create_time": start, "current_node": last, "mapping": mapping})
}

/// One line of turns that each have a prompt, a call, its result and a reply. Claude Code stores a
/// result twice, and here it is stored once, so that nearly all of the file has to be kept.
fn claude_code_line(number: u64) -> Value {
    let call = format!("call-{}", number / 4);
    let (role, block) = match number % 4 {
        0 => ("user", json!({"type": "text", "text": prose(number, 300)})),
        1 => (
            "assistant",
            json!({"type": "tool_use", "id": call, "name": "Read", "input": {"file_path": "tides.py"}}),
        ),
        2 => (
            "user",
            json!({"type": "tool_result", "tool_use_id": call, "content": prose(number, 9000)}),
        ),
        _ => ("assistant", json!({"type": "text", "text": prose(number, 1200)})),
    };
    json!({
        "type": role,
        "uuid": format!("u{number}"),
        "parentUuid": number.checked_sub(1).map(|parent| format!("u{parent}")),
        "sessionId": "large",
        "timestamp": 1_700_000_000 + number,
        "message": {"id": format!("m{number}"), "role": role, "content": [block]},
    })
}
