//! Homes on the other side of WSL, where DSH's locks and processes cannot be seen.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System};

const HOSTS: [&str; 2] = ["wsl.localhost", "wsl$"];

/// Whether `path` is how Windows names a file of a WSL distribution.
pub fn is_in_distribution(path: &str) -> bool {
    let path = path.to_ascii_lowercase().replace('/', r"\");
    let prefixes = [r"\\?\unc\", r"\\.\unc\", r"\\"];
    let rest = prefixes.iter().find_map(|prefix| path.strip_prefix(prefix));
    rest.and_then(|rest| rest.split('\\').next()).is_some_and(|host| HOSTS.contains(&host))
}

/// The mounts of a Linux system, and which of them are folders of Windows.
#[derive(Debug, Clone, Default)]
pub struct Mounts(Vec<Mount>);

#[derive(Debug, Clone)]
struct Mount {
    folder: PathBuf,
    is_of_windows: bool,
}

impl Mounts {
    /// Empty on other systems.
    pub fn of_this_system() -> Self {
        if !cfg!(target_os = "linux") {
            return Self::default();
        }
        let table = std::fs::read("/proc/self/mounts").unwrap_or_default();
        Self::parse(&String::from_utf8_lossy(&table))
    }

    /// `table` is in the form of `/proc/self/mounts`.
    pub fn parse(table: &str) -> Self {
        Self(table.lines().filter_map(Mount::parse).collect())
    }

    pub fn is_on_windows(&self, path: &Path) -> bool {
        let around = self.0.iter().filter(|mount| path.starts_with(&mount.folder));
        // Of two mounts on one folder, the later hides the earlier.
        let innermost = around.max_by_key(|mount| mount.folder.components().count());
        innermost.is_some_and(|mount| mount.is_of_windows)
    }

    pub fn windows_folders(&self) -> impl Iterator<Item = &Path> {
        self.0.iter().filter(|mount| mount.is_of_windows).map(|mount| mount.folder.as_path())
    }
}

impl Mount {
    fn parse(line: &str) -> Option<Self> {
        let [source, folder, kind, options, ..] = line.split(' ').collect::<Vec<_>>()[..] else {
            return None;
        };
        let is_of_windows = match kind {
            "drvfs" => true,
            "9p" => options.contains("aname=drvfs"),
            "virtiofs" => source.starts_with("drvfs") || source.get(1..2) == Some(":"),
            _ => false,
        };
        let folder = folder.replace(r"\040", " ").replace(r"\011", "\t").replace(r"\134", r"\");
        Some(Self { folder: folder.into(), is_of_windows })
    }
}

/// On Windows, the root of each distribution that runs. To look into another would start it.
pub fn running_distributions() -> Vec<PathBuf> {
    // Where WSL is not installed, `wsl.exe` offers to install it and waits for an answer.
    if !cfg!(windows) || !is_running() {
        return Vec::new();
    }
    let mut command = Command::new("wsl.exe");
    command.args(["--list", "--running", "--quiet"]).env_remove("WSL_UTF8").stdin(Stdio::null());
    #[cfg(windows)]
    {
        const CREATE_NO_WINDOW: u32 = 0x0800_0000;
        std::os::windows::process::CommandExt::creation_flags(&mut command, CREATE_NO_WINDOW);
    }
    match command.output() {
        Ok(output) if output.status.success() => roots_in(&output.stdout),
        _ => Vec::new(),
    }
}

fn is_running() -> bool {
    let Ok(mut system) = System::new() else { return false };
    system.refresh_processes_specifics(ProcessesToUpdate::All, true, ProcessRefreshKind::nothing());
    system.processes().values().any(|process| process.name().eq_ignore_ascii_case("wslhost.exe"))
}

/// `list` is what `wsl.exe` prints: a name on each line, in UTF-16.
fn roots_in(list: &[u8]) -> Vec<PathBuf> {
    let units: Vec<_> = list.as_chunks().0.iter().copied().map(u16::from_le_bytes).collect();
    let list = String::from_utf16_lossy(&units);
    let names = list.trim_start_matches('\u{feff}').lines().map(str::trim);
    // Windows 10 knows only this name of the host, and later releases know both.
    names.filter(|name| !name.is_empty()).map(|name| format!(r"\\wsl$\{name}\").into()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_distribution_is_known_in_every_spelling() {
        for path in [
            r"\\wsl.localhost\Ubuntu\home\ann\.dsh",
            r"\\wsl$\Ubuntu\home\ann\.dsh",
            r"\\WSL.LocalHost\Ubuntu",
            r"\\?\UNC\wsl.localhost\Ubuntu\root\.dsh",
            r"\\?\UNC\wsl$\Ubuntu\root\.dsh",
            r"\\.\unc\WSL$\Ubuntu",
            "//wsl.localhost/Ubuntu/home/ann/.dsh",
        ] {
            assert!(is_in_distribution(path), "{path}");
        }
        for path in [r"\\wsl\share", r"\\nas\wsl$\x", r"C:\wsl$\x", r"\\?\C:\wsl$", "/wsl$/x", ""] {
            assert!(!is_in_distribution(path), "{path}");
        }
    }

    #[test]
    fn the_innermost_mount_says_whether_a_folder_is_on_windows() {
        let mounts = Mounts::parse(
            r"/dev/sdc / ext4 rw,relatime 0 0
drivers /usr/lib/wsl/drivers 9p ro,aname=drivers;fmask=222 0 0
C:\134 /mnt/c 9p rw,aname=drvfs;path=C:\;uid=1000 0 0
D: /mnt/my\040disk drvfs rw,noatime 0 0
drvfsE0 /mnt/e virtiofs rw 0 0
share /mnt/vm virtiofs rw 0 0
/dev/sdd /mnt/c/linux ext4 rw 0 0
cut short",
        );
        for (path, is_on_windows) in [
            ("/mnt/c/Users/张三/.dsh", true),
            ("/mnt/my disk/.dsh", true),
            ("/mnt/e/.dsh", true),
            ("/mnt/c/linux/.dsh", false),
            ("/mnt/cd/.dsh", false),
            ("/mnt/vm/.dsh", false),
            ("/usr/lib/wsl/drivers/x", false),
            ("/home/ann/.dsh", false),
        ] {
            assert_eq!(mounts.is_on_windows(path.as_ref()), is_on_windows, "{path}");
        }
    }

    #[test]
    fn the_list_of_distributions_is_utf_16() {
        let list = "\u{feff}Ubuntu-24.04\r\nDebian\r\n\r\n".encode_utf16();
        let list: Vec<_> = list.flat_map(u16::to_le_bytes).collect();
        assert_eq!(
            roots_in(&list),
            [r"\\wsl$\Ubuntu-24.04\", r"\\wsl$\Debian\"].map(PathBuf::from)
        );
    }
}
