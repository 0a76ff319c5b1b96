//! `drydock diffs`.

use console::style;
use drydock_core::api::{Diff, FileEdit, LineChange, Result};
use serde_json::json;

use crate::CommandContext;
use crate::language::{say, title};
use crate::output::{inert, learn_secrets, on_screen, time};

impl CommandContext {
    pub fn diffs(&self, path: &str) -> Result<()> {
        let edits = self.drydock.catalogue.file_history(path, &self.job)?.edits;
        if self.out.is_json {
            self.out.json(&json!({"edits": edits}));
        } else if edits.is_empty() {
            self.out.message(&say!("fileHistory.none"));
        } else {
            let ids = Vec::from_iter(edits.iter().map(|edit| edit.session_id.clone()));
            learn_secrets(&self.drydock, &ids, &self.job)?;
            edits.iter().flat_map(describe).all(|line| self.out.line(&line));
        }
        Ok(())
    }
}

fn describe(edit: &FileEdit) -> Vec<String> {
    let (when, turn) = (time(edit.time), say!("transcript.turn", turn = edit.turn));
    let heading = format!("── {when}  {}  {}  {turn}", edit.session_id, title(&edit.title));
    let mut lines = vec![style(inert(&heading)).bold().to_string()];
    lines.extend(edit.diffs.iter().flat_map(describe_diff));
    if edit.diffs.is_empty() {
        lines.push(say!("fileHistory.notRecorded"));
    }
    lines.push(String::new());
    lines
}

fn describe_diff(diff: &Diff) -> Vec<String> {
    // They are masked together, since a private key spans lines.
    let texts = Vec::from_iter(diff.lines.iter().map(|line| line.text.as_str())).join("\n");
    let shown = on_screen(&texts);
    let mut lines = vec![style(format!("@@ {}", inert(&diff.path))).cyan().to_string()];
    let has_same_lines = shown.split('\n').count() == diff.lines.len();
    for (line, text) in diff.lines.iter().zip(shown.split('\n').map(inert)) {
        let line = match line.change {
            LineChange::Added if has_same_lines => style(format!("+{text}")).green(),
            LineChange::Removed if has_same_lines => style(format!("-{text}")).red(),
            _ => style(format!(" {text}")),
        };
        lines.push(line.to_string());
    }
    lines
}
