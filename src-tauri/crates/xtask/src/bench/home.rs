//! A copy of a home that a benchmark may change, and the command run on it.

use std::path::{Path, PathBuf};

use anyhow::Result;
use xshell::{Cmd, Shell, cmd};

use super::Cost;
use crate::target_dir;

pub struct BenchHome<'a> {
    sh: &'a Shell,
    pub folder: PathBuf,
}

impl<'a> BenchHome<'a> {
    pub fn empty(sh: &'a Shell, name: &str) -> Result<Self> {
        let folder = target_dir(sh).join("bench").join(name);
        sh.remove_path(&folder)?;
        for inner in ["home/sessions", "project", "elsewhere", "user"] {
            sh.create_dir(folder.join(inner))?;
        }
        Ok(Self { sh, folder })
    }

    /// `root` is what `dsh-host` made. Its sessions still name their folders there.
    pub fn copy_of(sh: &'a Shell, name: &str, root: &Path) -> Result<Self> {
        let scratch = Self::empty(sh, name)?;
        let (home, folder) = (root.join("home"), &scratch.folder);
        cmd!(sh, "cp -a {home} {folder}").quiet().run()?;
        Ok(scratch)
    }

    pub fn path(&self, name: &str) -> String {
        self.folder.join(name).display().to_string()
    }

    /// Any program, with the home and Drydock's own folder set to this copy's.
    pub fn on_home(&self, command: Cmd<'a>) -> Cmd<'a> {
        let folders = [("DSH_HOME", "home"), ("DRYDOCK_DIR", "own"), ("HOME", "user")];
        command.envs(folders.map(|(name, folder)| (name, self.path(folder)))).quiet()
    }

    pub fn drydock(&self) -> Cmd<'a> {
        self.on_home(self.sh.cmd(target_dir(self.sh).join("release/drydock")))
    }

    pub fn run(&self, arguments: &[&str]) -> Result<Cost> {
        let drydock = target_dir(self.sh).join("release/drydock");
        let run =
            |timed: Cmd<'a>| self.on_home(timed).arg(&drydock).args(arguments).ignore_stderr();
        Cost::of(self.sh, &self.folder.join("peak"), run)
    }
}

impl Drop for BenchHome<'_> {
    fn drop(&mut self) {
        let _ = self.sh.remove_path(&self.folder);
    }
}
