//! What the operating system must provide. Debian and Ubuntu get it installed; others get a list.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use xshell::{Shell, cmd};

pub const PYTHON: &str = if cfg!(windows) { "python" } else { "python3" };

/// Something that Linux must have: its name, its Debian packages, and a shell test for it.
struct Need {
    name: &'static str,
    packages: &'static [&'static str],
    probe: &'static str,
}

const fn need(name: &'static str, packages: &'static [&'static str], probe: &'static str) -> Need {
    Need { name, packages, probe }
}

const C_COMPILER: Need = need("a C compiler", &["build-essential"], "command -v cc");

const RESTIC: Need = need("restic", &["restic"], "command -v restic");
const RCLONE: Need = need("rclone", &["rclone"], "command -v rclone");

const TO_BUILD: &[Need] = &[
    C_COMPILER,
    need("pkg-config", &["pkg-config"], "command -v pkg-config"),
    need("WebKitGTK 4.1 headers", &["libwebkit2gtk-4.1-dev"], "pkg-config webkit2gtk-4.1"),
    need("OpenSSL headers", &["libssl-dev"], "pkg-config openssl"),
    need("D-Bus headers", &["libdbus-1-dev"], "pkg-config dbus-1"),
    need(
        "the AppIndicator library, for the tray",
        &["libayatana-appindicator3-1"],
        "PATH=$PATH:/sbin:/usr/sbin ldconfig -p | grep -q appindicator3",
    ),
];

const TO_TEST: &[Need] = &[
    need("WebKitWebDriver", &["webkit2gtk-driver"], "command -v WebKitWebDriver"),
    need("Xvfb", &["xvfb"], "command -v Xvfb"),
    need("xdotool", &["xdotool"], "command -v xdotool"),
    need("Openbox", &["openbox"], "command -v openbox"),
    need("a font for Chinese", &["fonts-noto-cjk"], "fc-list :lang=zh-cn | grep -q ."),
    RESTIC,
    RCLONE,
    need("dbus-daemon", &["dbus"], "command -v dbus-daemon"),
    need("Python's venv module", &["python3-venv"], "python3 -c 'import ensurepip'"),
    need(
        "PyGObject with GTK 3, for /usr/bin/python3",
        &["python3-gi", "gir1.2-gtk-3.0"],
        "/usr/bin/python3 -c 'import gi; gi.require_version(\"Gtk\", \"3.0\")'",
    ),
];

const FOR_CHROMIUM: &[Need] =
    &[need("Chromium and its driver", &["chromium", "chromium-driver"], "command -v chromedriver")];

const FOR_WINDOWS: &[Need] = &[
    need("MinGW-w64", &["gcc-mingw-w64-x86-64-win32"], "command -v x86_64-w64-mingw32-gcc"),
    RESTIC,
    RCLONE,
    need("patchelf", &["patchelf"], "command -v patchelf"),
    need(
        "libunwind",
        &["libunwind8"],
        "PATH=$PATH:/sbin:/usr/sbin ldconfig -p | grep -q libunwind.so.8",
    ),
    need("pip", &["python3-pip"], "python3 -m pip --version"),
];

const TO_BENCH: &[Need] = &[
    need("GNU time", &["time"], "test -x /usr/bin/time"),
    RESTIC,
    need("zstd", &["zstd"], "command -v zstd"),
    need("zip", &["zip"], "command -v zip"),
];

const TO_MAKE_A_DEB: &[Need] =
    &[need("dpkg-shlibdeps", &["dpkg-dev"], "command -v dpkg-shlibdeps")];

const TO_MAKE_AN_APPIMAGE: &[Need] = &[
    need(
        "AppIndicator headers",
        &["libayatana-appindicator3-dev"],
        "pkg-config ayatana-appindicator3-0.1",
    ),
    need("librsvg headers", &["librsvg2-dev"], "pkg-config librsvg-2.0"),
    need("xdg-open", &["xdg-utils"], "command -v xdg-open"),
];

pub fn prepare_to_make_an_installer(sh: &Shell) -> Result<()> {
    provide(sh, TO_MAKE_AN_APPIMAGE.iter())
}

/// False on a system that has no use for one.
pub fn prepare_to_make_a_deb(sh: &Shell) -> Result<bool> {
    let is_debian = cfg!(target_os = "linux") && shell_test(sh, "test -e /etc/debian_version");
    if is_debian {
        provide(sh, TO_MAKE_A_DEB.iter())?;
    }
    Ok(is_debian)
}

pub fn prepare_for_windows(sh: &Shell) -> Result<()> {
    require_node(sh)?;
    provide(sh, [&C_COMPILER].into_iter().chain(FOR_WINDOWS))
}

pub fn prepare_for_chromium(sh: &Shell) -> Result<()> {
    prepare_to_test(sh)?;
    provide(sh, FOR_CHROMIUM.iter())
}

pub fn put_on_path(sh: &Shell, folder: &Path) -> Result<()> {
    let path = sh.var_os("PATH").unwrap_or_default();
    let folders = [folder.to_owned()].into_iter().chain(std::env::split_paths(&path));
    sh.set_var("PATH", std::env::join_paths(folders)?);
    Ok(())
}

pub fn prepare_to_bench(sh: &Shell) -> Result<()> {
    provide(sh, TO_BENCH.iter())
}

pub fn prepare_to_build(sh: &Shell) -> Result<()> {
    require_node(sh)?;
    provide(sh, TO_BUILD.iter())
}

pub fn prepare_to_test(sh: &Shell) -> Result<()> {
    require_node(sh)?;
    let recent = "import sys; sys.exit(sys.version_info < (3, 10))";
    ensure!(succeeds(cmd!(sh, "{PYTHON} -c {recent}")), "The tests need Python 3.10 or later.");
    ensure!(
        succeeds(cmd!(sh, "cargo fmt --version")) && succeeds(cmd!(sh, "cargo clippy --version")),
        "The checks need rustfmt and Clippy: run `rustup component add rustfmt clippy`."
    );
    provide(sh, TO_BUILD.iter().chain(TO_TEST))
}

fn require_node(sh: &Shell) -> Result<()> {
    const NEEDED: &str = "Building the window needs Node.js 20.19 or later, with npm.";
    let version = cmd!(sh, "node --print process.versions.node").read().context(NEEDED)?;
    let numbers: Vec<u32> = version.split('.').map_while(|part| part.parse().ok()).collect();
    ensure!(numbers >= vec![20, 19], "{NEEDED} This is {version}.");
    Ok(())
}

fn provide<'a>(sh: &Shell, needs: impl Iterator<Item = &'a Need>) -> Result<()> {
    if !cfg!(target_os = "linux") {
        return Ok(());
    }
    let missing: Vec<_> = needs.filter(|Need { probe, .. }| !shell_test(sh, probe)).collect();
    if missing.is_empty() {
        return Ok(());
    }
    let list: String = missing
        .iter()
        .map(|need| format!("\n  {} (on Debian: {})", need.name, need.packages.join(" ")))
        .collect();
    if !shell_test(sh, "command -v apt-get") {
        bail!("Install these with your package manager, then try again:{list}");
    }
    let packages: Vec<_> = missing.iter().flat_map(|need| need.packages).copied().collect();
    apt_install(sh, &packages).with_context(|| format!("These could not be installed:{list}"))
}

fn apt_install(sh: &Shell, packages: &[&str]) -> Result<()> {
    let is_root = cmd!(sh, "id -u").read()? == "0";
    let sudo = (!is_root).then_some("sudo");
    let apt = |args: &[&str]| {
        cmd!(sh, "env {sudo...} env DEBIAN_FRONTEND=noninteractive apt-get {args...}")
    };
    // One unreachable source fails the update, though the others may hold all that is needed.
    apt(&["update"]).ignore_status().run()?;
    Ok(apt(&["install", "--yes", "--no-install-recommends"]).args(packages).run()?)
}

fn shell_test(sh: &Shell, script: &str) -> bool {
    succeeds(cmd!(sh, "sh -c {script}"))
}

fn succeeds(command: xshell::Cmd) -> bool {
    command.quiet().ignore_stdout().ignore_stderr().run().is_ok()
}
