//! The lines that add Drydock's MCP server to other tools.

use drydock_base::api::McpSetupLine;

use crate::Drydock;

/// Claude Code would otherwise add it to the current project only.
const CLIENTS: [(&str, &str); 2] =
    [("Claude Code", "claude mcp add --scope user drydock"), ("Codex", "codex mcp add drydock")];

impl Drydock {
    /// For this home, quoted for this system's shell.
    pub fn mcp_setup_lines(&self) -> Vec<McpSetupLine> {
        let mut words = Vec::new();
        if let Some(folder) = &self.env.own_dir {
            words.extend(["--env".to_owned(), format!("DRYDOCK_DIR={}", folder.display())]);
        }
        let (command, home) =
            (self.env.command.to_string_lossy(), self.folder.path.to_string_lossy());
        words.extend(["--", &command, "mcp", "--home", &home].map(str::to_owned));
        let rest = if cfg!(windows) {
            Vec::from_iter(words.iter().map(|word| quote_for_windows(word))).join(" ")
        } else {
            shell_words::join(words)
        };
        let line = |(client, start): (&str, &str)| McpSetupLine {
            client: client.to_owned(),
            line: format!("{start} {rest}"),
        };
        CLIENTS.map(line).into()
    }
}

/// For PowerShell, and where one spelling suits both, for the Command Prompt too. PowerShell takes
/// a bare `--` for itself if the tool is a script, as npm installs it.
fn quote_for_windows(word: &str) -> String {
    if word != "--" && word.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '-') {
        return word.to_owned();
    }
    if !word.contains(['$', '`', '%', '"', '“', '”', '„']) {
        return format!("\"{word}\"");
    }
    let mut quoted = String::from("'");
    for letter in word.chars() {
        // PowerShell reads the curly ones as quotes too.
        if matches!(letter, '\'' | '‘'..='‛') {
            quoted.push(letter);
        }
        quoted.push(letter);
    }
    quoted + "'"
}

#[cfg(test)]
mod tests {
    use super::quote_for_windows;

    #[test]
    fn a_path_stays_one_word_of_text_on_windows() {
        let words = ["--home", "--", r"C:\Users\张 三\.dsh", r"C:\$x\it's"];
        let quoted = ["--home", r#""--""#, r#""C:\Users\张 三\.dsh""#, r"'C:\$x\it''s'"];
        assert_eq!(words.map(quote_for_windows), quoted);
    }
}
