//! The log file, which must be safe to attach to a bug report.
//!
//! An error's sentence can quote a title, a query or a path, and so can a panic. So the log takes
//! only Drydock's own events, and of those only the fixed message and the fields named here.

use std::fs::{self, File, OpenOptions};
use std::io::{self, Write};
use std::panic::{self, PanicHookInfo};
use std::path::{Path, PathBuf};

use drydock_core::Environment;
use drydock_core::api::Error;
use tracing::{Level, Subscriber};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt::format::debug_fn;
use tracing_subscriber::layer::SubscriberExt;

use crate::window;

/// `cause` is for what the desktop reports, which knows nothing of conversations.
const SAFE_FIELDS: [&str; 6] = ["at", "call", "cause", "code", "literal", "version"];
/// A full log becomes the one older file.
const FULL_BYTES: u64 = 512 * 1024;

pub fn path(env: &Environment) -> PathBuf {
    env.data_dir.join("drydock.log")
}

pub fn start(env: &Environment) {
    // Drydock works without a log.
    let _ = window::create_private(&env.data_dir);
    let _ = tracing::subscriber::set_global_default(subscriber(path(env)));
    let print = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        record_panic(panic);
        print(panic);
    }));
}

pub fn failure(call: &'static str, error: &Error) {
    // Each key typed cancels a search.
    if !matches!(error, Error::Cancelled) {
        tracing::warn!(call, code = error.code(), "failed");
    }
}

fn record_panic(panic: &PanicHookInfo) {
    let literal = panic.payload().downcast_ref::<&'static str>();
    tracing::error!(at = panic.location().map(ToString::to_string), literal, "panicked");
}

fn subscriber(path: PathBuf) -> impl Subscriber + Send + Sync {
    let fields = debug_fn(|line, field, value| match field.name() {
        "message" => write!(line, "{value:?}"),
        name if SAFE_FIELDS.contains(&name) => write!(line, " {name}={value:?}"),
        _ => Ok(()),
    });
    let writer = move || -> Box<dyn Write> {
        match open(&path) {
            Ok(file) => Box::new(file),
            Err(_) => Box::new(io::sink()),
        }
    };
    let lines = tracing_subscriber::fmt().fmt_fields(fields).with_writer(writer).finish();
    lines.with(Targets::new().with_target("drydock", Level::INFO))
}

/// Once for each line, so that two running copies can share the file.
fn open(path: &Path) -> io::Result<File> {
    if path.metadata().is_ok_and(|file| file.len() >= FULL_BYTES) {
        #[expect(
            clippy::disallowed_methods,
            reason = "a line of the log must not wait for a file"
        )]
        fs::rename(path, path.with_extension("old.log"))?;
    }
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.create(true).append(true).open(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_log_says_what_went_wrong_and_quotes_nothing() {
        let scratch = tempfile::tempdir().unwrap();
        let env = Environment::under(scratch.path());
        start(&env);
        let title = "low water".to_owned();
        failure("open_home", &Error::NoHome { path: title.clone() });
        tracing::warn!(error = title, "the index is built again");
        tracing::warn!(target: "a_library", "{title}");
        panic::catch_unwind(|| panic!("{title}")).unwrap_err();

        let log = fs::read_to_string(path(&env)).unwrap();
        for words in [r#"call="open_home" code="no-home""#, "built again", "panicked", "log.rs:"] {
            assert!(log.contains(words), "{words} is not in {log}");
        }
        assert!(!log.contains(&title), "{log}");
    }

    #[test]
    fn the_log_never_outgrows_two_files() {
        let scratch = tempfile::tempdir().unwrap();
        let (log, line) = (scratch.path().join("drydock.log"), [b'.'; 4096]);
        for _ in 0..3 * FULL_BYTES / 4096 {
            open(&log).unwrap().write_all(&line).unwrap();
        }
        let files = fs::read_dir(scratch.path()).unwrap();
        let sizes: Vec<_> = files.map(|file| file.unwrap().metadata().unwrap().len()).collect();
        assert_eq!(sizes, [FULL_BYTES; 2]);
    }
}
