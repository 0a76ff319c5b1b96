//! Finds a DSH in the process table. It leaves no pid file, and an idle one holds no lock.

mod launch;
mod release;

use std::path::{Path, PathBuf};

use sysinfo::{Pid, Process, ProcessRefreshKind, ProcessesToUpdate, System, UpdateKind};

use self::launch::{
    Launch, SOURCE_SCRIPT, is_container_host, is_desktop_app, is_never_dsh, program_name,
};
use crate::{Home, files};

/// A DSH that uses a home, or may.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Dsh {
    /// Its process, and the one that started that.
    pub pid: Option<u32>,
    pub parent: Option<u32>,
    /// The sessions folder, as it spells it. None if its home could not be learned.
    pub sessions: Option<PathBuf>,
    pub release: Option<String>,
    /// Its release, if that is too old to open what Drydock writes.
    pub outdated_release: Option<String>,
    /// It would be in a container, whose locks cannot be seen from here.
    pub has_hidden_locks: bool,
}

/// `user_home` is the user's home directory, which holds DSH's default home.
pub fn find(home: &Home, user_home: &Path) -> Vec<Dsh> {
    let (Ok(mut system), Ok(mut afterwards)) = (System::new(), System::new()) else {
        return vec![Dsh::default()];
    };
    let names = ProcessRefreshKind::nothing().without_tasks();
    let command_line = names.with_cmd(UpdateKind::Always);
    if cfg!(windows) {
        // There a command line is read out of the process's memory, which is slow.
        system.refresh_processes_specifics(ProcessesToUpdate::All, true, names);
        let others = system.processes().values().filter(|it| !is_never_dsh(&name_of(it)));
        let others: Vec<_> = others.map(Process::pid).collect();
        system.refresh_processes_specifics(ProcessesToUpdate::Some(&others), true, command_line);
    } else {
        system.refresh_processes_specifics(ProcessesToUpdate::All, true, command_line);
    }
    let mut found = Vec::new();
    if system.processes().values().any(|it| is_container_host(&name_of(it)))
        && is_used_from_a_container(home)
    {
        found.push(Dsh { has_hidden_locks: true, ..Dsh::default() });
    }
    let is_dsh = |process: &&Process| launch_of(process).is_some();
    let pids: Vec<_> = system.processes().values().filter(is_dsh).map(Process::pid).collect();
    if pids.is_empty() {
        return found;
    }
    // Environments hold API keys, so only DSH's are read, and nothing of them is kept.
    let everything = command_line
        .with_environ(UpdateKind::Always)
        .with_cwd(UpdateKind::Always)
        .with_user(UpdateKind::Always);
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&pids), true, everything);
    afterwards.refresh_processes_specifics(ProcessesToUpdate::Some(&pids), true, command_line);
    // One that was quitting has no environment to read, and no command line by now.
    let alive = afterwards
        .processes()
        .values()
        .filter(is_dsh)
        .filter_map(|process| system.process(process.pid()));
    found.extend(alive.filter_map(|process| examine(process, home, user_home)));
    found.sort_by_key(|dsh| dsh.pid);
    found
}

fn name_of(process: &Process) -> String {
    program_name(&process.name().to_string_lossy())
}

fn launch_of(process: &Process) -> Option<Launch> {
    // Windows may show no more than the name of a program that runs as administrator.
    if cfg!(windows) && process.cmd().is_empty() && is_desktop_app(&name_of(process)) {
        return Some(Launch::InShell);
    }
    let arguments = process.cmd().iter().map(|argument| argument.to_string_lossy().into_owned());
    Launch::of(&arguments.collect::<Vec<_>>())
}

/// Whether a workspace has a path of Linux that this machine lacks.
fn is_used_from_a_container(home: &Home) -> bool {
    let is_of_container = |path: &str| {
        let is_of_macos = path.starts_with("/Users/") || path.starts_with("/Volumes/");
        path.starts_with('/') && !is_of_macos && !Path::new(path).exists()
    };
    let registry = home.read_registry().unwrap_or_default();
    registry.workspaces().any(|workspace| is_of_container(&workspace.path))
}

fn examine(process: &Process, home: &Home, user_home: &Path) -> Option<Dsh> {
    let launch = launch_of(process)?;
    let from_its_folder = |path: &Path| process.cwd().unwrap_or("".as_ref()).join(path);
    let program = match &launch {
        Launch::Command { program } | Launch::WithHome { script: Some(program), .. } => {
            Some(as_seen_from_here(process, &from_its_folder(program)))
        }
        _ => None,
    };
    if program.as_ref().is_some_and(|program| {
        program.ends_with(SOURCE_SCRIPT) && release::is_of_another_project(program)
    }) {
        return None;
    }
    let (pid, parent) = (Some(process.pid().as_u32()), process.parent().map(Pid::as_u32));
    let found = Dsh { pid, parent, ..Dsh::default() };

    let (its_home, is_known) = home_of(process, &launch, user_home);
    let its_home = from_its_folder(&its_home);
    let moved = variable(process, "DSH_TUI_SESSION_ROOT").map(|it| from_its_folder(it.as_ref()));
    let is_ours = |theirs: &Path, ours| files::is_same(&as_seen_from_here(process, theirs), ours);
    let mut its_sessions = moved.into_iter().chain([its_home.join("sessions")]);
    if let Some(sessions) = its_sessions.find(|it| is_known && is_ours(it, home.sessions())) {
        let release = program.as_deref().and_then(release::of);
        let outdated_release = release.clone().filter(|release| release::is_outdated(release));
        return Some(Dsh { sessions: Some(sessions), release, outdated_release, ..found });
    }
    // A shell, and a DSH's own settings, can put the sessions anywhere.
    let is_elsewhere = is_known && launch != Launch::InShell && !home.stands_alone();
    (!is_elsewhere && may_write(process, home)).then_some(found)
}

/// Its home, and false if that is only the default because nothing else could be read.
fn home_of(process: &Process, launch: &Launch, user_home: &Path) -> (PathBuf, bool) {
    let its_user_home = variable(process, if cfg!(windows) { "USERPROFILE" } else { "HOME" });
    let named = variable(process, "DSH_HOME");
    let folder = home_folder(named, its_user_home.map_or(user_home, Path::new));
    match launch {
        Launch::WithHome { home, .. } => (home.clone(), true),
        Launch::Command { .. } => (folder, !process.environ().is_empty()),
        Launch::InShell => (folder, named.is_some()),
    }
}

fn variable<'a>(process: &'a Process, name: &str) -> Option<&'a str> {
    process.environ().iter().find_map(|pair| {
        let (key, value) = pair.to_str()?.split_once('=')?;
        let is_named = key == name || cfg!(windows) && key.eq_ignore_ascii_case(name);
        (is_named && !value.trim().is_empty()).then_some(value)
    })
}

/// A process in a Linux container has other mounts, which its `root` leads to.
fn as_seen_from_here(process: &Process, path: &Path) -> PathBuf {
    let inside = Path::new("/proc").join(process.pid().to_string()).join("root");
    let mounts = |process: &str| std::fs::read_link(format!("/proc/{process}/ns/mnt")).ok();
    match path.strip_prefix("/") {
        Ok(rest)
            if cfg!(target_os = "linux")
                && mounts(&process.pid().to_string()) != mounts("self")
                && inside.join(rest).exists() =>
        {
            inside.join(rest)
        }
        _ => path.to_owned(),
    }
}

/// The home that DSH uses, given its `DSH_HOME`.
pub fn home_folder(variable: Option<&str>, user_home: &Path) -> PathBuf {
    let Some(value) = variable.filter(|value| !value.trim().is_empty()) else {
        return user_home.join(".dsh");
    };
    match Path::new(value).strip_prefix("~") {
        Ok(rest) => user_home.join(rest),
        Err(_) => value.into(),
    }
}

/// Another user's DSH cannot write to this home, which is private to its owner.
#[cfg(unix)]
fn may_write(process: &Process, home: &Home) -> bool {
    let owner = home.folder().metadata().map(|folder| std::os::unix::fs::MetadataExt::uid(&folder));
    process.user_id().zip(owner.ok()).is_none_or(|(user, owner)| **user == owner)
}

#[cfg(not(unix))]
fn may_write(_: &Process, _: &Home) -> bool {
    true
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dsh_home_is_read_as_dsh_reads_it() {
        let folder = |variable| home_folder(variable, Path::new("/u"));
        assert_eq!(
            [None, Some(" "), Some("~/work"), Some("~x")].map(folder),
            ["/u/.dsh", "/u/.dsh", "/u/work", "~x"].map(PathBuf::from)
        );
    }
}
