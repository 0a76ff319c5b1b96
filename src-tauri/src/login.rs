//! The system's entry that starts Drydock at login.

use std::path::{Path, PathBuf};

use auto_launch::{AutoLaunch, AutoLaunchBuilder};
use tauri::{AppHandle, Manager};

/// With `home`, it opens that one: a terminal's `DSH_HOME` is not set at login.
pub fn entry(app: &AppHandle, home: Option<&Path>) -> auto_launch::Result<AutoLaunch> {
    let mut arguments = vec!["--tray".to_owned()];
    if let Some(home) = home {
        arguments.push(escape(&format!("--home={}", std::path::absolute(home)?.display())));
    }
    AutoLaunchBuilder::new()
        .set_app_name(&app.package_info().name)
        .set_app_path(&escape(&program(app)?.to_string_lossy()))
        .set_args(&arguments)
        .build()
}

fn program(app: &AppHandle) -> std::io::Result<PathBuf> {
    tauri::process::current_binary(&app.env())
}

/// `auto_launch` writes each word as it is given.
fn escape(word: &str) -> String {
    if cfg!(windows) {
        for_windows(word)
    } else if cfg!(target_os = "macos") {
        for_property_list(word)
    } else {
        for_desktop_entry(word)
    }
}

/// No path holds a quote, but the backslash that ends `D:\` would escape the closing one.
fn for_windows(word: &str) -> String {
    let ending = &word[word.trim_end_matches('\\').len()..];
    format!("\"{word}{ending}\"")
}

fn for_property_list(word: &str) -> String {
    word.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

/// Escaped once as an argument, and again as the value of `Exec`.
fn for_desktop_entry(word: &str) -> String {
    let mut quoted = String::from('"');
    for c in word.chars() {
        match c {
            '\\' => quoted.push_str(r"\\\\"),
            '"' | '`' | '$' => quoted.extend(['\\', '\\', c]),
            '%' => quoted.push_str("%%"),
            '\n' => quoted.push_str(r"\n"),
            _ => quoted.push(c),
        }
    }
    quoted + "\""
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_stays_one_word_on_each_system() {
        assert_eq!(for_windows(r"C:\Users\张 三\app.exe"), r#""C:\Users\张 三\app.exe""#);
        assert_eq!(for_windows(r"--home=D:\"), r#""--home=D:\\""#);
        assert_eq!(for_property_list("/R&D/<a>"), "/R&amp;D/&lt;a&gt;");
        assert_eq!(for_desktop_entry(r#"/a b/$1 "5%"\"#), r#""/a b/\\$1 \\"5%%\\"\\\\""#);
    }
}
