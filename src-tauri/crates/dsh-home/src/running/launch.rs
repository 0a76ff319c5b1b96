//! The ways of starting DSH, as a command line shows them.

use std::path::PathBuf;

/// What a source checkout of DSH runs.
pub(super) const SOURCE_SCRIPT: &str = "apps/cli/src/bin.ts";

#[derive(Debug, PartialEq)]
pub(super) enum Launch {
    /// The official desktop app and Cherry Studio name their home.
    WithHome { home: PathBuf, script: Option<PathBuf> },
    /// From npm, the Python package, the desktop app's command or a checkout. Its home is
    /// `DSH_HOME`, else the default.
    Command { program: PathBuf },
    /// Inside a desktop shell, which may choose a home without showing it.
    InShell,
}

/// One argument, and its spelling with forward slashes.
struct Argument<'a> {
    text: &'a str,
    path: String,
}

impl Launch {
    pub fn of(arguments: &[String]) -> Option<Self> {
        let arguments: Vec<_> =
            arguments.iter().map(|text| Argument { text, path: text.replace('\\', "/") }).collect();
        let first = arguments.first()?;
        let program = program_name(&first.path);
        let has = |wanted: &str| arguments.iter().any(|it| it.path.contains(wanted));

        if has("--utility-sub-type=node.mojom.NodeService") {
            // On Linux, Chromium joins its arguments into the first.
            let path = first.path.split(" --").next().unwrap_or_default();
            return is_desktop_app(&program_name(path)).then_some(Self::InShell);
        }
        let is_cherry = program.replace([' ', '-'], "").starts_with("cherrystudio");
        let runs_scripts = matches!(program.as_str(), "node" | "nodejs" | "bun" | "electron")
            || is_desktop_app(&program)
            || is_cherry
            || arguments.iter().any(|it| it.text == "--expose-internals");
        let scripts = &arguments[..if runs_scripts { arguments.len() } else { 1 }];
        let script = |ending: &str| scripts.iter().find(|it| it.path.ends_with(ending));

        if let Some(host) = script("/dsh-desktop-host/lib/index.js") {
            let home = arguments
                .iter()
                .find_map(|it| it.start(it.path.strip_suffix("/profiles/desktop")?));
            let script = Some(host.text.into());
            return Some(home.map_or(Self::InShell, |home| Self::WithHome { home, script }));
        }
        if is_cherry && let Some(home) = arguments.iter().find_map(Argument::home_of_composition) {
            return Some(Self::WithHome { home, script: None });
        }
        if script("/harness-node-entry.mjs").is_some() {
            return Some(Self::InShell);
        }
        let command = scripts.iter().find(|it| it.is_dsh_command())?;
        Some(Self::Command { program: command.text.into() })
    }
}

impl Argument<'_> {
    /// The part of the text that `start`, a start of its path, stands for.
    fn start(&self, start: &str) -> Option<PathBuf> {
        self.text.get(..start.len()).map(PathBuf::from)
    }

    fn home_of_composition(&self) -> Option<PathBuf> {
        let (home, file) = self.path.rsplit_once("/compositions/")?;
        if file.ends_with(".yml") { self.start(home) } else { None }
    }

    fn is_dsh_command(&self) -> bool {
        let name = program_name(&self.path);
        let scripts = ["/dsh/lib/bin.js", "/dsh-desktop-host/lib/cli.js", SOURCE_SCRIPT];
        matches!(name.as_str(), "dsh" | "dsh-tui")
            || name.starts_with("deepseek-harness-sdk-runtime") && !name.ends_with("-rg")
            || scripts.iter().any(|script| self.path.ends_with(script))
    }
}

/// In lower case, and without `.exe`.
pub(super) fn program_name(path: &str) -> String {
    let name = path.rsplit('/').next().unwrap_or_default().to_lowercase();
    name.trim_end_matches(".exe").to_owned()
}

/// Whether it is DSH's desktop app or another shell, or one of their helpers.
pub(super) fn is_desktop_app(program_name: &str) -> bool {
    let name = program_name.replace('-', " ");
    name.starts_with("dsh desktop")
        || name.starts_with("deepseek harness") && !name.contains("sdk runtime")
}

/// Whether it is Drydock, or a part of Windows.
pub(super) fn is_never_dsh(program_name: &str) -> bool {
    let of_windows = ["conhost", "csrss", "explorer", "lsass", "services", "svchost"];
    matches!(program_name, "drydock" | "drydock-app") || of_windows.contains(&program_name)
}

/// Whether it runs Linux containers whose processes and locks this system does not see.
pub(super) fn is_container_host(program_name: &str) -> bool {
    matches!(program_name, "com.docker.backend" | "orbstack" | "colima" | "limactl" | "gvproxy")
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Arguments are separated by `|`.
    fn launch(line: &str) -> Option<Launch> {
        Launch::of(&line.split('|').map(str::to_owned).collect::<Vec<_>>())
    }

    #[test]
    fn a_command_is_recognised_however_it_was_installed() {
        for (before, program, after) in [
            ("node|", "/usr/bin/dsh", "|web"),
            ("", "dsh", "|--profile|dsh-tui"),
            (r"C:\Program Files\NODE.EXE|", r"C:\n\.bin\..\@deepseek-ai\dsh\lib\bin.js", ""),
            ("", "/v/deepseek-harness-sdk-runtime-linux-x64", "|web"),
            ("", r"C:\v\deepseek-harness-sdk-runtime-win-x64.exe", "|web"),
            (r"C:\P\DeepSeek Harness.exe|", r"C:\P\dsh-desktop-host\lib\cli.js", "|web"),
            ("node|--import|tsx/esm|", "apps/cli/src/bin.ts", "|web"),
        ] {
            let expected = Launch::Command { program: program.into() };
            assert_eq!(launch(&format!("{before}{program}{after}")), Some(expected));
        }
    }

    #[test]
    fn the_desktop_app_and_cherry_studio_name_their_homes() {
        let host = r"C:\a\dsh-desktop-host\lib\index.js";
        assert_eq!(
            launch(&format!(
                r"Harness.exe|--expose-internals|{host}|C:\张三\.dsh\profiles\desktop"
            )),
            Some(Launch::WithHome { home: r"C:\张三\.dsh".into(), script: Some(host.into()) })
        );
        assert_eq!(
            launch("/A/Cherry Studio|/A/run.js|/D/Agents/.dsh/compositions/1.yml"),
            Some(Launch::WithHome { home: "/D/Agents/.dsh".into(), script: None })
        );
    }

    #[test]
    fn dsh_is_seen_inside_the_desktop_shells() {
        let utility = "--type=utility|--utility-sub-type=node.mojom.NodeService";
        for line in [
            format!(r"C:\P\DSH Desktop Beta.exe|{utility}"),
            format!("/Applications/DSH Desktop.app/MacOS/DSH Desktop Helper|{utility}"),
            format!("/opt/DSH Desktop/dsh-desktop|{utility}|--log=/tmp/a").replace('|', " "),
            r"C:\P\node.exe|C:\P\harness-node-entry.mjs|C:\P\dsh\lib\bin.js|web".to_owned(),
        ] {
            assert_eq!(launch(&line), Some(Launch::InShell), "{line}");
        }
    }

    #[test]
    fn a_program_that_only_names_dsh_is_not_dsh() {
        for line in [
            "vim|dsh",
            "drydock|--home|/srv/dsh|list",
            "node|server.js",
            "less|/a/dsh-desktop-host/lib/index.js",
            "less|/a/.dsh/compositions/1.yml",
            "/v/deepseek-harness-sdk-runtime-linux-x64-rg|dsh",
            "/A/Cherry Studio|--type=renderer",
            "/A/DSH Desktop Helper (Renderer)|--type=renderer",
            "/A/Code Helper|--type=utility|--utility-sub-type=node.mojom.NodeService",
        ] {
            assert_eq!(launch(line), None, "{line}");
        }
    }
}
