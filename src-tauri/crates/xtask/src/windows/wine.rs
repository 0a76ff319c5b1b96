//! Wine 10 or later, with a new Windows in it for each run. DSH does not start under an older one.

use std::path::Path;

use anyhow::{Context, Result};
use xshell::{Shell, TempDir, cmd};

use crate::system;

const FIRST_USABLE_VERSION: u32 = 10;
/// Debian 13's, with the C library that they were built for.
const PACKAGES: [&str; 5] =
    ["wine64/trixie", "libwine/trixie", "wine/trixie", "libc6/trixie", "libz-mingw-w64/trixie"];
const USER: &str = "张三";

/// Its programs end when this is dropped.
pub struct Wine<'a> {
    sh: &'a Shell,
    _second_drive: SecondDrive,
    _prefix: TempDir,
}

/// On another file system than `C:`, so that nothing can be renamed onto it.
struct SecondDrive(String);

impl<'a> Wine<'a> {
    /// Also sets what `sh` needs to run Windows programs, and Cargo to run tests.
    pub fn start(sh: &'a Shell, folder: &Path) -> Result<Self> {
        if !is_installed(sh) {
            let unpacked = folder.join("wine");
            if !unpacked.join("bin/wine").exists() {
                unpack(sh, &unpacked).context("This needs Wine 10 or later, or Debian 12.")?;
            }
            system::put_on_path(sh, &unpacked.join("bin"))?;
        }
        let scratch = sh.create_temp_dir()?;
        let prefix = scratch.path().to_owned();
        for (name, value) in [
            ("WINEDEBUG", "-all"),
            // Or Wine offers to download Mono and Gecko, and adds entries to the desktop's menu.
            ("WINEDLLOVERRIDES", "mscoree,mshtml=;winemenubuilder.exe=d"),
            ("LC_ALL", "C.UTF-8"),
            ("USER", USER),
            ("DISPLAY", ""),
            ("WAYLAND_DISPLAY", ""),
        ] {
            sh.set_var(name, value);
        }
        sh.set_var("WINEPREFIX", &prefix);
        system::put_on_path(sh, &sh.current_dir().join("tests/host"))?;
        sh.set_var("CARGO_TARGET_X86_64_PC_WINDOWS_GNU_RUNNER", "wine-test");
        let second_drive = SecondDrive(cmd!(sh, "mktemp -d /dev/shm/drydock-XXXXXX").read()?);
        let drive = second_drive.0.clone();
        let wine = Self { sh, _second_drive: second_drive, _prefix: scratch };

        // Debian's Wine 10 aborts if TMPDIR is set.
        cmd!(sh, "wineserver --persistent").env_remove("TMPDIR").run()?;
        let run = |arguments: &[&str]| {
            cmd!(sh, "wine {arguments...}")
                .env_remove("TMPDIR")
                .ignore_stdout()
                .ignore_stderr()
                .run()
        };
        run(&["wineboot", "--init"])?;
        // Wine lacks the call with which a process's arguments are read from Windows 8.1 on.
        for program in programs(sh, folder)? {
            let key = format!(r"HKCU\Software\Wine\AppDefaults\{program}");
            run(&["reg", "add", &key, "/v", "Version", "/d", "win8", "/f"])?;
        }
        cmd!(sh, "ln -s {drive} {prefix}/dosdevices/d:").run()?;
        // As `subst E: C:\mapped` does.
        let mapped = sh.create_dir(prefix.join("drive_c/mapped"))?;
        cmd!(sh, "ln -s {mapped} {prefix}/dosdevices/e:").run()?;
        Ok(wine)
    }
}

impl Drop for Wine<'_> {
    fn drop(&mut self) {
        for option in ["--kill", "--wait"] {
            let _ = cmd!(self.sh, "wineserver {option}").env_remove("TMPDIR").run();
        }
    }
}

impl Drop for SecondDrive {
    fn drop(&mut self) {
        let _ = std::fs::remove_dir_all(&self.0);
    }
}

/// The names of the command and the tests that have been built.
fn programs(sh: &Shell, folder: &Path) -> Result<Vec<String>> {
    let built = folder.with_file_name(super::TARGET).join("debug");
    let files = [sh.read_dir(&built)?, sh.read_dir(built.join("deps"))?].concat();
    let names = files.iter().filter_map(|file| file.file_name()?.to_str());
    Ok(names.filter(|name| name.ends_with(".exe")).map(str::to_owned).collect())
}

fn is_installed(sh: &Shell) -> bool {
    let about = cmd!(sh, "wine --version").quiet().ignore_stderr().read().unwrap_or_default();
    let major = about.trim_start_matches("wine-").split('.').next().unwrap_or_default();
    major.parse().is_ok_and(|major: u32| major >= FIRST_USABLE_VERSION)
}

/// Debian 12 has only Wine 8. This leaves the system's packages and sources as they are.
fn unpack(sh: &Shell, to: &Path) -> Result<()> {
    sh.remove_path(to)?;
    let apt = sh.create_dir(to.join("apt"))?;
    sh.create_dir(apt.join("lists/partial"))?;
    let filters = ["Codename: bookworm", "Origin: Debian"];
    let mirrors = cmd!(sh, "apt-get indextargets --format $(REPO_URI) {filters...}").read()?;
    let mirror = mirrors.lines().find(|it| !it.contains("security")).context("no Debian mirror")?;
    let key = "/usr/share/keyrings/debian-archive-keyring.gpg";
    sh.write_file(apt.join("list"), format!("deb [signed-by={key}] {mirror} trixie main\n"))?;
    let options = &[
        format!("-oDir::Etc::sourcelist={}/list", apt.display()),
        "-oDir::Etc::sourceparts=-".to_owned(),
        format!("-oDir::State::lists={}/lists", apt.display()),
        format!("-oDir::Cache={}", apt.display()),
    ];
    let _inside = sh.push_dir(&apt);
    cmd!(sh, "apt-get {options...} update").run()?;
    cmd!(sh, "apt-get {options...} download {PACKAGES...}").run()?;
    for file in sh.read_dir(&apt)? {
        if file.extension().is_some_and(|end| end == "deb") {
            cmd!(sh, "dpkg --extract {file} {to}").run()?;
        }
    }

    let (usr, libraries) = (to.join("usr"), to.join("usr/lib/x86_64-linux-gnu"));
    // Installing the package would mark this library as Wine's own.
    let mut zlib = sh.read_binary_file(usr.join("x86_64-w64-mingw32/lib/zlib1.dll"))?;
    let mark = zlib.get_mut(64..96).context("zlib1.dll is cut short")?;
    mark.fill(0);
    mark[..16].copy_from_slice(b"Wine builtin DLL");
    sh.write_file(libraries.join("wine/x86_64-windows/zlib1.dll"), zlib)?;
    let programs = usr.join("lib/wine");
    let loader = libraries.join("ld-linux-x86-64.so.2");
    for name in ["wine64", "wineserver64"] {
        cmd!(sh, "patchelf --set-interpreter {loader} --force-rpath --set-rpath {libraries}")
            .arg(programs.join(name))
            .run()?;
    }
    // The names under which Wine looks for itself and its data.
    cmd!(sh, "ln -s wine64 {programs}/wine").run()?;
    cmd!(sh, "ln -sf wineserver64 {programs}/wineserver").run()?;
    cmd!(sh, "ln -s . {usr}/share/wine/wine").run()?;
    let bin = sh.create_dir(to.join("bin"))?;
    cmd!(sh, "ln -s {programs}/wineserver {programs}/wine {bin}").run()?;
    Ok(sh.remove_path(apt)?)
}
