//! The homes of other programs and other systems: finding them, and which are only read.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Output;

use drydock_core::api::{Job, ListQuery, Request};
use drydock_testkit::{Scratch, files_under};
use serde_json::{Value, json};

use crate::{Drydock, items, string, text};

/// A folder of the OS that these tests are not running on.
const FOREIGN: &str = if cfg!(windows) { "/home/ann/tides" } else { r"C:\Users\ann\tides" };

/// Where desktop apps keep their data, for [`run_as_user`].
fn app_data(scratch: &Scratch) -> PathBuf {
    dunce::simplified(&scratch.folder("user")).join("Library").join("Application Support")
}

/// With a default home that is not there.
fn run_as_user(scratch: &Scratch, arguments: &[&str]) -> Output {
    let mut command = scratch.command();
    command.env("DSH_HOME", scratch.folder("user").join(".dsh"));
    command.env("APPDATA", app_data(scratch)).env("XDG_CONFIG_HOME", app_data(scratch));
    command.env("DSH_TUI_SESSION_ROOT", scratch.folder("tui"));
    command.args(arguments).output().unwrap()
}

/// A copy of the sample home at `home`.
fn make_home(scratch: &Scratch, home: &Path) {
    let sample = scratch.folder("sample");
    let found = scratch.ok(&["demo", text(&sample)]);
    let files = files_under(Path::new(string(&found["home"])));
    let is_dshs = |name: &Path| name.starts_with("sessions") || name.starts_with("storages");
    let files = files.into_iter().filter(|(name, _)| is_dshs(name));
    scratch.write_all(files.map(|(name, bytes)| (home.join(name), bytes)));
}

/// Folders and locks too.
fn everything_in(root: &Path) -> Vec<(PathBuf, Option<Vec<u8>>)> {
    let found = walkdir::WalkDir::new(root).sort_by_file_name().into_iter().map(Result::unwrap);
    found.map(|entry| (entry.path().to_owned(), fs::read(entry.path()).ok())).collect()
}

#[test]
fn the_homes_of_desktop_apps_are_listed_and_offered_where_there_is_no_default() {
    let scratch = Scratch::empty();
    let data = app_data(&scratch);
    let chosen = dunce::simplified(&scratch.folder("chosen")).to_owned();
    let homes =
        [&chosen, &data.join("dsh-desktop/harness"), &data.join("CherryStudio/Data/Agents/.dsh")];
    homes.iter().for_each(|home| fs::create_dir_all(home.join("sessions")).unwrap());
    fs::create_dir_all(scratch.folder("tui").join("--a--")).unwrap();
    let state = json!({"activeHome": chosen}).to_string();
    scratch.write_all([(data.join("DSH Desktop/data-directory/state.json"), state.into())]);

    let listed: Value =
        serde_json::from_slice(&run_as_user(&scratch, &["homes", "--json"]).stdout).unwrap();
    let of_apps = items(&listed["homes"]).iter().filter(|home| home["app"].is_string());
    let found: Vec<_> = of_apps.map(|home| json!([home["app"], home["readOnly"]])).collect();
    assert_eq!(
        json!(found),
        json!([
            ["anywhere-labs", null],
            ["dataelement", null],
            ["cherry-studio", "cherry-studio"],
            ["tui", null]
        ])
    );

    let output = run_as_user(&scratch, &["list", "--json"]);
    let answer: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!((output.status.code(), &answer["error"]["code"]), (Some(1), &json!("no-home")));
    assert_eq!(answer["homes"], listed["homes"]);
    assert!(String::from_utf8_lossy(&output.stderr).contains(text(&chosen)));
}

#[test]
fn cherry_studios_home_is_read_and_nothing_is_written_in_it() {
    let scratch = Scratch::empty();
    let home = scratch.folder("cherry").join("Data").join("Agents").join(".dsh");
    make_home(&scratch, &home);
    let before = everything_in(&home);
    let (backups, export) = (scratch.folder("backups"), scratch.folder("out").join("all.zip"));
    let ok = |arguments: &[&str]| scratch.ok(&[&["--home", text(&home)], arguments].concat());

    let list = ok(&["list"]);
    assert_eq!(list["home"]["readOnly"], "cherry-studio");
    let (id, workspace) =
        (string(&list["sessions"][0]["id"]), string(&list["workspaces"][0]["path"]));
    assert!(!items(&ok(&["show", id])["messages"]).is_empty());
    ok(&["search", "the"]);
    ok(&["export", id, "-o", text(&export)]);
    assert!(!items(&ok(&["backup", "--to", text(&backups)])["archives"]).is_empty());

    let inside = home.join("all.zip");
    for command in [
        &["rename", id, "Other"][..],
        &["archive", id],
        &["pin", id],
        &["delete", id],
        &["delete", id, "--permanent", "--apply"],
        &["move", id, "--to", text(&backups), "--apply"],
        &["repair", "--apply"],
        &["clean", "--apply"],
        &["import", text(&export)],
        &["restore", text(&backups)],
        &["workspace", "rename", workspace, "Other"],
        &["undo"],
        &["link", "install"],
        &["link", "uninstall"],
        &["mcp", "install"],
        &["export", id, "-o", text(&inside)],
    ] {
        scratch.refused(&[&["--home", text(&home)], command].concat(), "read-only-home");
    }
    let by_other_names = [home.join("sessions"), home.join("sessions").join("..")];
    for name in &by_other_names {
        scratch.refused(&["--home", text(name), "archive", id], "read-only-home");
    }
    assert!(everything_in(&home) == before);
}

#[test]
#[cfg(unix)]
fn a_link_to_a_read_only_home_is_read_only_and_so_is_what_its_own_link_leads_to() {
    use std::os::unix::fs::symlink;
    let scratch = Scratch::empty();
    let real = scratch.folder("cherry").join("Data/Agents/.dsh");
    fs::create_dir_all(real.join("sessions")).unwrap();
    let (alias, borrower) = (scratch.folder("links").join("alias"), scratch.folder("borrower"));
    symlink(&real, &alias).unwrap();
    symlink(real.join("sessions"), borrower.join("sessions")).unwrap();
    let agents = app_data(&scratch).join("CherryStudio/Data/Agents");
    fs::create_dir_all(&agents).unwrap();
    symlink(scratch.home(), agents.join(".dsh")).unwrap();
    for home in [alias, borrower, scratch.home()] {
        let output = run_as_user(&scratch, &["--home", text(&home), "link", "install", "--json"]);
        let answer: Value = serde_json::from_slice(&output.stdout).unwrap();
        assert_eq!(answer["error"]["code"], "read-only-home", "{home:?}");
    }
}

#[test]
fn a_home_of_windows_is_read_only_from_inside_wsl() {
    let scratch = Scratch::empty();
    let drive = dunce::simplified(&scratch.folder("c")).to_owned();
    let home = drive.join(".dsh");
    make_home(&scratch, &home);
    let before = everything_in(&home);
    let mount = text(&drive).replace('\\', r"\134").replace(' ', r"\040");
    let mut env = drydock_core::Environment::under(&scratch.folder("own"));
    env.mounts = drydock_core::Mounts::parse(&format!(r"C:\134 {mount} 9p rw,aname=drvfs 0 0"));
    let (drydock, job) = (drydock_core::Drydock::open(env, &home).unwrap(), Job::default());
    let id = drydock.sessions(&ListQuery::everything(), &job).unwrap().remove(0).id;
    let refusal = drydock.perform(Request::Archive { ids: vec![id] }, &job).unwrap_err();
    assert_eq!(json!(refusal)["reason"], "across-wsl");
    assert!(everything_in(&home) == before);
}

#[test]
fn a_backup_from_another_os_needs_a_mapping() {
    let stored = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../tests/stored");
    let scratch = Scratch::empty();
    let (backups, old) = if cfg!(windows) {
        scratch.copy_into("own", &stored.join("v1/own"));
        (scratch.copy_into("backups", &stored.join("v1/backups")), "/home/user")
    } else {
        let header = json!({"type": "session", "version": 4, "id": "session-a", "createdAt": 1, "cwd": FOREIGN, "isSeeded": false, "delegationDepth": 0});
        let windows = Scratch::empty();
        let log = "sessions/--C-Users-ann-tides--/session-a/session.v4.jsonl.zstd";
        windows.write_all([(log.into(), drydock_testkit::pack([header]))]);
        windows.ok(&["backup", "--to", text(&scratch.folder("backups"))]);
        (scratch.folder("backups"), FOREIGN)
    };
    let restore = ["restore", text(&backups), "--mine", "--files"];
    scratch.refused(&restore, "mapping-needed");
    let list = scratch.ok(&["list"]);
    assert_eq!((&list["sessions"], &list["workspaces"]), (&json!([]), &json!([])));
    let map = format!("{old}={}", scratch.folder("new").display());
    assert!(!items(&scratch.ok(&[&restore[..], &["--map", &map]].concat())["sessions"]).is_empty());
}

#[test]
fn doctor_reports_a_workspace_of_another_os() {
    let scratch = Scratch::empty();
    make_home(&scratch, &scratch.home());
    let mut registry: Value =
        serde_json::from_slice(&fs::read(scratch.home().join("storages/workspace.json")).unwrap())
            .unwrap();
    let workspaces = registry["tables"]["workspaces"].as_object_mut().unwrap();
    workspaces.values_mut().next().unwrap()["path"] = json!(FOREIGN);
    scratch.write_all([("storages/workspace.json".into(), registry.to_string().into())]);
    let foreign = || {
        let report: Value =
            serde_json::from_slice(&scratch.run(&["doctor", "--json"]).stdout).unwrap();
        let findings = items(&report["findings"]).iter();
        let foreign = findings.filter(|finding| finding["code"] == "foreign-workspace");
        foreign.map(|finding| finding["path"].clone()).collect::<Vec<_>>()
    };
    assert_eq!(foreign(), [FOREIGN]);
    scratch.ok(&["workspace", "relocate", FOREIGN, text(&scratch.folder("here")), "--apply"]);
    assert!(foreign().is_empty());
}
