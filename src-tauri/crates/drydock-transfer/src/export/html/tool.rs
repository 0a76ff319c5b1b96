//! What a tool was given, and what it gave back.

use drydock_base::Messages;
use drydock_base::api::{Diff, LineChange};
use drydock_catalogue::transcript::coloured_pieces;
use serde_json::Value;

use super::{code_block, escape};

/// As DSH and other tools name their calls.
const SHELLS: [&str; 6] =
    ["bash", "shell", "run_shell_command", "execute_command", "pwsh", "powershell"];

/// A shell's command comes apart from its other arguments.
pub fn input(messages: &Messages, name: &str, arguments: &str) -> String {
    let block = |label: &str, text: &str| code_block(&messages.text(label), &escape(text));
    let Ok(Value::Object(mut fields)) = serde_json::from_str(arguments) else {
        return block("transcript.input", arguments);
    };
    let mut html = String::new();
    if SHELLS.contains(&name.to_lowercase().as_str())
        && let Some(Value::String(command)) = fields.get("command")
    {
        html = block("transcript.command", command);
        fields.shift_remove("command");
    }
    if !fields.is_empty() {
        html += &block("transcript.input", &format!("{:#}", Value::Object(fields)));
    }
    html
}

pub fn output(messages: &Messages, output: &str) -> String {
    let mut html = String::new();
    for (look, text) in coloured_pieces(output) {
        let classes: Vec<_> =
            look.colour.into_iter().chain(look.is_bold.then_some("bold")).collect();
        if classes.is_empty() {
            html += &escape(&text);
        } else {
            html += &format!("<span class=\"{}\">{}</span>", classes.join(" "), escape(&text));
        }
    }
    code_block(&messages.text("transcript.output"), &html)
}

pub fn diff(Diff { path, lines }: &Diff) -> String {
    let mut html = String::new();
    for line in lines {
        let (element, sign) = match line.change {
            LineChange::Kept => ("span", ' '),
            LineChange::Added => ("ins", '+'),
            LineChange::Removed => ("del", '-'),
        };
        html += &format!("<{element} class=\"line\">{sign} {}\n</{element}>", escape(&line.text));
    }
    code_block(path, &html)
}
