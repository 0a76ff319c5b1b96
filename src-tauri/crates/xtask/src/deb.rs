//! The Debian package.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use xshell::{Shell, cmd};

use crate::target_dir;

const VERSION: &str = env!("CARGO_PKG_VERSION");
const PROGRAMS: [&str; 2] = ["drydock", "drydock-app"];

const COMPLETIONS: [(&str, &str); 3] = [
    ("bash", "bash-completion/completions/drydock"),
    ("fish", "fish/vendor_completions.d/drydock.fish"),
    ("zsh", "zsh/vendor-completions/_drydock"),
];

/// From the checkout to `/usr/share`.
const SHARED: [(&str, &str); 9] = [
    ("LICENSE", "doc/drydock/copyright"),
    ("NOTICE", "doc/drydock/NOTICE"),
    ("packaging/drydock-app.desktop", "applications/drydock-app.desktop"),
    ("icons/32x32.png", "icons/hicolor/32x32/apps/drydock-app.png"),
    ("icons/64x64.png", "icons/hicolor/64x64/apps/drydock-app.png"),
    ("icons/128x128.png", "icons/hicolor/128x128/apps/drydock-app.png"),
    ("icons/128x128@2x.png", "icons/hicolor/256x256/apps/drydock-app.png"),
    ("icons/icon.png", "icons/hicolor/512x512/apps/drydock-app.png"),
    ("icons/icon.svg", "icons/hicolor/scalable/apps/drydock-app.svg"),
];

/// Packs the two programs in `programs`, and returns the package.
pub fn build(sh: &Shell, programs: &Path) -> Result<PathBuf> {
    let work = target_dir(sh).join("deb");
    sh.remove_path(&work)?;
    let root = sh.create_dir(&work)?.join("root");
    // `install` sets the modes of files and folders whatever the umask is.
    let install = |mode: &str, from: &Path, to: &str| {
        let to = root.join(to);
        cmd!(sh, "install -D --mode {mode} {from} {to}").quiet().run()
    };
    let install_text = |text: String, to: &str| {
        let file = work.join("text");
        sh.write_file(&file, text + "\n").and_then(|()| install("644", &file, to))
    };

    for name in PROGRAMS {
        install("755", &programs.join(name), &format!("usr/bin/{name}"))?;
    }
    for (from, to) in SHARED {
        install("644", Path::new(from), &format!("usr/share/{to}"))?;
    }
    for (shell, to) in COMPLETIONS {
        let script = cmd!(sh, "{programs}/drydock completions {shell}").read()?;
        install_text(script, &format!("usr/share/{to}"))?;
    }

    let architecture = cmd!(sh, "dpkg --print-architecture").read()?;
    let usage = cmd!(sh, "du --summarize --apparent-size --block-size 1K {root}").read()?;
    let control = sh
        .read_file("packaging/control")?
        .replace("@VERSION@", VERSION)
        .replace("@ARCHITECTURE@", &architecture)
        .replace("@SIZE@", usage.split_whitespace().next().unwrap_or_default())
        .replace("@LIBRARIES@", &linked_libraries(sh, &work, &root)?);
    install_text(control.trim_end().to_owned(), "DEBIAN/control")?;

    let package = target_dir(sh).join(format!("drydock_{VERSION}_{architecture}.deb"));
    cmd!(sh, "dpkg-deb --root-owner-group --build {root} {package}").ignore_stdout().run()?;
    Ok(package)
}

/// The packages of the libraries that the programs link, with the versions that they need.
fn linked_libraries(sh: &Shell, work: &Path, root: &Path) -> Result<String> {
    let _inside = sh.push_dir(work);
    // The tool runs only in what looks like a source package.
    sh.write_file("debian/control", "Source: drydock\n")?;
    cmd!(sh, "install --directory {root}/DEBIAN").quiet().run()?;
    let programs = PROGRAMS.map(|name| root.join("usr/bin").join(name));
    // Cargo has pointed the library path at its own folders.
    let search = cmd!(sh, "dpkg-shlibdeps -O {programs...}").env_remove("LD_LIBRARY_PATH");
    let found = search.read()?;
    let depends = found.lines().find_map(|line| line.strip_prefix("shlibs:Depends="));
    depends.map(str::to_owned).context("dpkg-shlibdeps named no library")
}
