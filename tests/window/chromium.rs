//! Chromium in place of WebKit, as on Windows. `DRYDOCK_TEST_CHROMIUM` turns it on.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::window::APP;

pub fn is_used() -> bool {
    std::env::var_os("DRYDOCK_TEST_CHROMIUM").is_some()
}

/// The program of `browser_host.rs`.
pub fn host() -> PathBuf {
    Path::new(APP).with_file_name("examples").join("browser-host")
}

/// For a window like the app's, on a host that listens at `port`.
pub fn options(port: &str, profile: &Path) -> Value {
    let arguments = vec![
        "--app=http://tauri.localhost/".to_owned(),
        format!("--host-resolver-rules=MAP *.localhost 127.0.0.1:{port}, MAP * ~NOTFOUND"),
    ];
    with_common_options(arguments, profile)
}

/// For a browser that reaches only this machine, and asks for pages in `language`.
pub fn browser_options(language: &str, profile: &Path) -> Value {
    let arguments = vec!["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1".to_owned()];
    let mut options = with_common_options(arguments, profile);
    options["prefs"] = json!({ "intl.accept_languages": language });
    options
}

fn with_common_options(mut arguments: Vec<String>, profile: &Path) -> Value {
    arguments.push(format!("--user-data-dir={}", profile.display()));
    let fixed = "--window-size=1360,860 --disable-gpu --no-first-run --disable-component-update";
    arguments.extend(fixed.split(' ').map(str::to_owned));
    if rustix::process::geteuid().is_root() {
        arguments.push("--no-sandbox".to_owned());
    }
    json!({ "args": arguments, "excludeSwitches": ["enable-automation"] })
}
