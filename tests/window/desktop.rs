//! A private X display with a window manager, a real pointer and a real keyboard.

use std::io::{BufRead, BufReader};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::thread::sleep;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process_group};

pub type Point = (i32, i32);

/// Where `drag_source.py` puts its window.
const DRAG_SOURCE: Point = (40, 40);

/// A process that ends, with all that it started, when this is dropped.
pub struct ProcessGroup(Child);

impl ProcessGroup {
    pub fn spawn(command: &mut Command) -> Self {
        let child = command.process_group(0).stdin(Stdio::null()).spawn();
        Self(child.unwrap_or_else(|error| panic!("{command:?}: {error}. Run `cargo xtask test`.")))
    }

    pub fn has_ended(&mut self) -> bool {
        self.0.try_wait().unwrap().is_some()
    }

    pub fn first_line(&mut self) -> String {
        BufReader::new(self.0.stdout.take().unwrap()).lines().next().unwrap().unwrap()
    }
}

impl Drop for ProcessGroup {
    fn drop(&mut self) {
        let _ = kill_process_group(Pid::from_child(&self.0), Signal::TERM);
        let _ = self.0.wait();
    }
}

pub struct Desktop {
    display: String,
    /// The window manager, then the X server: the order in which they must end.
    processes: Vec<ProcessGroup>,
}

impl Desktop {
    pub fn start() -> Self {
        let mut server = ProcessGroup::spawn(
            Command::new("Xvfb")
                .args(["-displayfd", "1", "-screen", "0", "1440x960x24"])
                .args(["-nolisten", "tcp", "-noreset"])
                .stdout(Stdio::piped())
                .stderr(Stdio::null()),
        );
        let mut desktop = Self { display: format!(":{}", server.first_line()), processes: vec![] };
        let mut manager = ProcessGroup::spawn(
            desktop
                .command("openbox")
                .args(["--sm-disable", "--startup", "echo ready"])
                .stdout(Stdio::piped())
                .stderr(Stdio::null()),
        );
        manager.first_line();
        desktop.processes = vec![manager, server];
        desktop
    }

    /// A program on this desktop, cut off from the one that the developer is using.
    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.env_clear().env("PATH", std::env::var_os("PATH").unwrap());
        command.envs([("DISPLAY", &*self.display), ("LANG", "C.UTF-8"), ("NO_AT_BRIDGE", "1")]);
        command
    }

    pub fn press(&self, keys: &str) {
        self.xdotool(&["key", keys]);
    }

    /// Answers the native dialog whose title matches `title`.
    pub fn choose_file(&self, title: &str, file: &Path) {
        self.answer_dialog(title, &["ctrl+a"], file);
    }

    /// GTK starts among recent files, where it accepts no typed folder.
    pub fn choose_folder(&self, title: &str, folder: &Path) {
        self.answer_dialog(title, &["alt+Home", "ctrl+l"], folder);
    }

    fn answer_dialog(&self, title: &str, keys_to_field: &[&str], path: &Path) {
        let find = ["search", "--sync", "--onlyvisible", "--name", title];
        self.xdotool(&[&find[..], &["windowfocus", "--sync"]].concat());
        for keys in keys_to_field {
            pause();
            self.press(keys);
        }
        self.xdotool(&["type", path.to_str().unwrap()]);
        pause();
        self.press("Return");
    }

    /// Drags `file` out of another program's window, and drops it in the middle of the screen.
    pub fn drop_file(&self, file: &Path) {
        let script = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/window/drag_source.py");
        let mut source = ProcessGroup::spawn(
            self.command("/usr/bin/python3").arg(script).arg(file).stdout(Stdio::piped()),
        );
        source.first_line();
        pause();
        self.drag(DRAG_SOURCE, (720, 480));
    }

    pub fn drag(&self, from: Point, to: Point) {
        const STEPS: i32 = 6;
        for step in 0..=STEPS {
            let along = |from: i32, to: i32| (from + (to - from) * step / STEPS).to_string();
            self.xdotool(&["mousemove", &along(from.0, to.0), &along(from.1, to.1)]);
            if step == 0 {
                self.xdotool(&["mousedown", "1", "mousemove_relative", "2", "2"]);
            }
            pause();
        }
        self.xdotool(&["mouseup", "1"]);
        pause();
    }

    pub fn shows_the_app(&self) -> bool {
        let find = ["search", "--onlyvisible", "--name", "^Drydock$"];
        self.command("xdotool").args(find).output().unwrap().status.success()
    }

    /// Where the app's window begins on the screen, inside its frame.
    pub fn app_origin(&self) -> Point {
        let corner = ["mousemove", "--window", "%1", "0", "0", "getmouselocation", "--shell"];
        pair(&self.on_the_app(&corner), "X", "Y")
    }

    /// With the menu bar, and without the frame.
    pub fn app_size(&self) -> Point {
        pair(&self.on_the_app(&["getwindowgeometry", "--shell"]), "WIDTH", "HEIGHT")
    }

    pub fn resize_app(&self, (width, height): Point) {
        self.on_the_app(&["windowsize", "--sync", "%1", &width.to_string(), &height.to_string()]);
    }

    fn on_the_app(&self, args: &[&str]) -> String {
        self.xdotool(
            &[&["search", "--sync", "--onlyvisible", "--name", "^Drydock$"], args].concat(),
        )
    }

    fn xdotool(&self, args: &[&str]) -> String {
        let output = self.command("timeout").args(["60", "xdotool"]).args(args).output().unwrap();
        assert!(output.status.success(), "xdotool {args:?}: {output:?}");
        String::from_utf8(output.stdout).unwrap()
    }
}

/// Two of the `NAME=number` lines that `xdotool` prints.
fn pair(lines: &str, first: &str, second: &str) -> Point {
    let number = |name: &str| {
        lines.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix('=')?.parse().ok())
    };
    (number(first).unwrap(), number(second).unwrap())
}

/// Native drags and dialogs give no sign of having caught up with the pointer.
fn pause() {
    sleep(Duration::from_millis(400));
}
