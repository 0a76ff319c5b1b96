//! Finds a DSH in the process table. It leaves no pid file, and an idle one holds no lock.

use std::path::{Path, PathBuf};

use sysinfo::{Pid, Process, ProcessRefreshKind, ProcessesToUpdate, System, UpdateKind};

use crate::{FIRST_V4_RELEASE, Home, files};

/// A DSH that uses a home, or may.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Dsh {
    /// Its process, and the one that started that.
    pub pid: Option<u32>,
    pub parent: Option<u32>,
    /// False if its home could not be learned.
    pub is_certain: bool,
    /// Its release, if that is too old to open what Drydock writes.
    pub outdated_release: Option<String>,
}

/// `user_home` is the user's home directory, which holds DSH's default home.
pub fn find(home: &Home, user_home: &Path) -> Vec<Dsh> {
    let (Ok(mut system), Ok(mut afterwards)) = (System::new(), System::new()) else {
        return vec![Dsh::default()];
    };
    let command_line = ProcessRefreshKind::nothing().without_tasks().with_cmd(UpdateKind::Always);
    system.refresh_processes_specifics(ProcessesToUpdate::All, true, command_line);
    let is_dsh = |process: &&Process| Launch::of(&arguments(process)).is_some();
    let pids: Vec<_> = system.processes().values().filter(is_dsh).map(Process::pid).collect();
    if pids.is_empty() {
        return Vec::new();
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
    alive.filter_map(|process| examine(process, home, user_home)).collect()
}

fn arguments(process: &Process) -> Vec<String> {
    process.cmd().iter().map(|argument| argument.to_string_lossy().into_owned()).collect()
}

fn examine(process: &Process, home: &Home, user_home: &Path) -> Option<Dsh> {
    let launch = Launch::of(&arguments(process))?;
    let its_home = match &launch {
        // Any DSH may have been configured to keep its sessions there.
        _ if home.stands_alone() => None,
        Launch::Desktop { home } => home.clone(),
        Launch::Command { .. } if process.environ().is_empty() => None,
        Launch::Command { .. } => {
            let variable =
                process.environ().iter().find_map(|pair| pair.to_str()?.strip_prefix("DSH_HOME="));
            let folder = home_folder(variable, user_home);
            Some(process.cwd().map_or(folder.clone(), |cwd| cwd.join(folder)))
        }
    };
    let resolve = |path: &Path| dunce::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let (pid, parent) = (Some(process.pid().as_u32()), process.parent().map(Pid::as_u32));
    let found = Dsh { pid, parent, ..Dsh::default() };
    match its_home {
        Some(its_home) if resolve(&its_home) != resolve(home.root()) => None,
        Some(_) => Some(Dsh {
            is_certain: true,
            outdated_release: launch.release().filter(|release| is_outdated(release)),
            ..found
        }),
        None => may_write(process, home).then_some(found),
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

#[derive(Debug, PartialEq)]
enum Launch {
    Desktop {
        home: Option<PathBuf>,
    },
    /// From npm or the Python package.
    Command {
        program: PathBuf,
    },
}

impl Launch {
    fn of(arguments: &[String]) -> Option<Self> {
        let slashed: Vec<_> =
            arguments.iter().map(|argument| argument.replace('\\', "/")).collect();
        let name = |path: &str| {
            path.rsplit('/').next().unwrap_or_default().trim_end_matches(".exe").to_lowercase()
        };
        let is_script_host = matches!(name(slashed.first()?).as_str(), "node" | "nodejs" | "bun")
            || arguments.iter().any(|argument| argument == "--expose-internals");
        let programs = &slashed[..if is_script_host { slashed.len() } else { 1 }];
        if programs.iter().any(|path| path.ends_with("/dsh-desktop-host/lib/index.js")) {
            let home = slashed.iter().zip(arguments).find_map(|(path, original)| {
                original.get(..path.strip_suffix("/profiles/desktop")?.len())
            });
            return Some(Self::Desktop { home: home.map(PathBuf::from) });
        }
        let is_dsh = |path: &String| {
            let name = name(path);
            name == "dsh"
                || name.starts_with("deepseek-harness-sdk-runtime") && !name.ends_with("-rg")
                || path.ends_with("@deepseek-ai/dsh/lib/bin.js")
        };
        programs
            .iter()
            .position(is_dsh)
            .map(|at| Self::Command { program: PathBuf::from(&arguments[at]) })
    }

    /// From the package that the program was installed with.
    fn release(&self) -> Option<String> {
        let Self::Command { program } = self else { return None };
        let from_npm = |folder: &Path| {
            let package: serde_json::Value =
                serde_json::from_slice(&std::fs::read(folder.join("package.json")).ok()?).ok()?;
            package["version"]
                .as_str()
                .filter(|_| package["name"] == "@deepseek-ai/dsh")
                .map(str::to_owned)
        };
        let from_pip = |folder: &Path| {
            let release = |name: &String| {
                Some(
                    name.strip_prefix("deepseek_harness_runtime_bin-")?
                        .strip_suffix(".dist-info")?
                        .to_owned(),
                )
            };
            files::names_in(folder).ok()?.iter().find_map(release)
        };
        dunce::canonicalize(program)
            .ok()?
            .ancestors()
            .skip(1)
            .take(3)
            .find_map(|folder| from_npm(folder).or_else(|| from_pip(folder)))
    }
}

fn is_outdated(release: &str) -> bool {
    let numbers = |release: &str| -> Vec<u32> {
        release
            .split(|c: char| !c.is_ascii_digit())
            .take(3)
            .map_while(|number| number.parse().ok())
            .collect()
    };
    numbers(release).len() == 3 && numbers(release) < numbers(FIRST_V4_RELEASE)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn launch(line: &str) -> Option<Launch> {
        Launch::of(&line.split(' ').map(str::to_owned).collect::<Vec<_>>())
    }

    #[test]
    fn each_way_of_starting_dsh_is_recognised() {
        let command = |program: &str| Some(Launch::Command { program: program.into() });
        assert_eq!(launch("node /usr/bin/dsh web"), command("/usr/bin/dsh"));
        assert_eq!(
            launch(r"node.exe C:\n\@deepseek-ai\dsh\lib\bin.js"),
            command(r"C:\n\@deepseek-ai\dsh\lib\bin.js")
        );
        assert_eq!(
            launch("/v/deepseek-harness-sdk-runtime-linux-x64 web"),
            command("/v/deepseek-harness-sdk-runtime-linux-x64")
        );
        let desktop = launch(
            r"Harness.exe --expose-internals C:\a\dsh-desktop-host\lib\index.js C:\r C:\Ann\.dsh\profiles\desktop",
        );
        assert_eq!(desktop, Some(Launch::Desktop { home: Some(r"C:\Ann\.dsh".into()) }));
    }

    #[test]
    fn a_program_that_only_names_dsh_is_not_dsh() {
        for line in [
            "vim dsh",
            "drydock --home /srv/dsh list",
            "node server.js",
            "less /a/dsh-desktop-host/lib/index.js",
        ] {
            assert_eq!(launch(line), None, "{line}");
        }
    }

    #[test]
    fn dsh_home_is_read_as_dsh_reads_it() {
        let folder = |variable| home_folder(variable, Path::new("/u"));
        assert_eq!(
            [None, Some(" "), Some("~/work"), Some("~x")].map(folder),
            ["/u/.dsh", "/u/.dsh", "/u/work", "~x"].map(PathBuf::from)
        );
    }

    #[test]
    fn releases_before_v4_are_outdated() {
        let releases = ["0.1.5rc1", "0.1.6-rc.9", "0.1.7-rc.1", "0.1.10", "0.2.1rc2", "dev"];
        assert_eq!(releases.map(is_outdated), [true, true, false, false, false, false]);
    }
}
