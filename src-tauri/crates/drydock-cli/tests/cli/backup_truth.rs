//! What the status of the backups, the doctor and a backup itself say is so.

use std::fs;
use std::path::Path;

use drydock_testkit::{Scratch, files_under, with_turn};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::archives::unzip;
use crate::backups::{archive_of, back_up};
use crate::{Drydock, HEIGHTS, OFFLINE, add_turn, failed, has_note, items, sample, string, text};

fn remove_session(scratch: &Scratch, id: &str) {
    fs::remove_dir_all(scratch.log_path(id).parent().unwrap()).unwrap();
}

fn count(findings: &Value, code: &str) -> usize {
    items(findings).iter().filter(|finding| finding["code"] == code).count()
}

#[test]
fn sessions_that_are_gone_are_a_fault_and_nothing_of_theirs_is_cleared() {
    let scratch = sample();
    back_up(&scratch, &[]);
    let (logs, registry) = (scratch.logs(), scratch.registry());
    fs::remove_dir_all(scratch.home().join("sessions")).unwrap();

    let diagnosis = failed(&scratch, &["doctor"]);
    assert_eq!(
        (count(&diagnosis["findings"], "session-gone"), items(&diagnosis["offers"]).len()),
        (11, 10)
    );
    assert_eq!(scratch.ok(&["list"])["problems"][0]["code"], "sessions-gone");
    scratch.ok(&["repair", "--apply"]);
    assert!(has_note(&scratch.ok(&["clean", "--apply"]), "attachments-kept-for-gone"));
    assert_eq!(
        (scratch.registry(), scratch.ok(&["trash", "list"])["entries"].take()),
        (registry.clone(), json!([]))
    );
    let titles = crate::column(&scratch.ok(&["forget", "--all"])["sessions"], "title");
    assert!(titles.len() == 11 && titles.iter().all(Value::is_string), "{titles:?}");
    let folder = scratch.folder("backups");
    for _ in 0..2 {
        scratch.refused(&["backup", "--to", text(&folder), "--keep", "1"], "sessions-gone");
    }
    scratch.ok(&["restore", text(&folder)]);
    assert!(scratch.logs() == logs && scratch.registry() == registry);
    scratch.ok(&["doctor"]);
    back_up(&scratch, &[]);
}

#[test]
fn a_session_that_is_gone_is_noticed_without_a_backup_and_can_be_forgotten() {
    let scratch = sample();
    remove_session(&scratch, OFFLINE);
    assert_eq!(count(&failed(&scratch, &["doctor"])["findings"], "session-gone"), 1);
    scratch.refused(&["forget", HEIGHTS, "--apply"], "session-exists");
    scratch.ok(&["forget", "--all", "--apply"]);
    assert_eq!(scratch.ok(&["doctor"])["findings"], json!([]));
    scratch.ok(&["undo"]);
    failed(&scratch, &["doctor"]);
}

#[test]
fn the_status_is_safe_only_while_every_session_has_a_sound_backup() {
    let scratch = sample();
    let status = || scratch.ok(&["schedule"]);
    scratch.ok(&["schedule", "daily", "--to", text(&scratch.folder("backups"))]);
    let harms: [fn(&str); 2] =
        [|path| fs::remove_file(path).unwrap(), |path| fs::write(path, "PK").unwrap()];
    for harm in harms {
        let path = back_up(&scratch, &[])["archives"][0]["path"].take();
        assert_eq!(status()["isSafe"], true);
        harm(string(&path));
        assert_eq!(
            json!([status()["isSafe"], status()["failures"][0]["code"]]),
            json!([false, "backup-lost"])
        );
    }
    back_up(&scratch, &[]);
    scratch.ok(&["import", &scratch.export(&[OFFLINE]), "--duplicates", "copy"]);
    assert_eq!(json!([status()["isSafe"], status()["unsaved"]]), json!([false, 1]));
}

#[test]
fn no_backup_goes_to_the_system_disk_in_place_of_a_drive() {
    let scratch = sample();
    let drive = scratch.folder("media").join("drive");
    let folder = drive.join("dsh");
    scratch.refused(&["backup", "--to", text(&folder)], "backup-folder-missing");
    scratch.refused(&["schedule", "daily", "--to", text(&folder)], "backup-folder-missing");
    assert!(!drive.exists());

    fs::create_dir(&drive).unwrap();
    scratch.ok(&["backup", "--to", text(&folder)]);
    // Unplugging it can leave the empty folder that it was mounted on.
    fs::remove_dir_all(&folder).unwrap();
    scratch.refused(&["backup", "--to", text(&folder)], "backup-folder-missing");
    scratch.refused(&["schedule", "daily", "--to", text(&folder)], "backup-folder-missing");
}

#[test]
fn the_schedule_and_the_backups_follow_a_home_that_moves_and_not_a_copy() {
    let scratch = sample();
    scratch.ok(&["schedule", "daily", "--to", text(&scratch.folder("backups"))]);
    scratch.ok(&["backup"]);
    let (copy, moved) =
        (scratch.copy_into("copy", &scratch.home()), scratch.home().with_file_name("moved"));
    let at =
        |home: &Path, command: &[&str]| scratch.ok(&[&["--home", text(home)], command].concat());
    assert_eq!(at(&copy, &["schedule"])["settings"]["schedule"], "off");

    fs::rename(scratch.home(), &moved).unwrap();
    for _ in 0..2 {
        let status = at(&moved, &["schedule"]);
        assert_eq!(
            json!([status["settings"]["schedule"], status["isSafe"]]),
            json!(["daily", true])
        );
        assert_eq!(at(&moved, &["delete", OFFLINE, "--permanent"])["traces"][0]["kind"], "backup");
        at(&moved, &["backup"]);
    }
    let settings = fs::read_to_string(scratch.folder("own").join("settings.json")).unwrap();
    assert_eq!(settings.parse::<Value>().unwrap()["backups"].as_object().unwrap().len(), 1);
}

#[test]
fn a_backup_made_during_moves_has_every_session() {
    let scratch = sample();
    let folders = ["north", "south"].map(|name| scratch.folder(name));
    std::thread::scope(|scope| {
        let moving = scope.spawn(|| {
            for folder in folders.iter().cycle().take(6) {
                scratch.ok(&["move", HEIGHTS, OFFLINE, "--to", text(folder), "--apply"]);
            }
        });
        while !moving.is_finished() {
            let archives = back_up(&scratch, &[])["archives"].take();
            assert_eq!(
                items(&archives).iter().flat_map(|it| it["sessions"].as_u64()).sum::<u64>(),
                11
            );
        }
    });
}

#[test]
fn retention_keeps_the_last_backup_of_a_trashed_session_and_of_a_plugins_file() {
    let scratch = sample();
    let spared = || {
        add_turn(&scratch, HEIGHTS, "One more.");
        items(&back_up(&scratch, &["--keep", "1"])["spared"]).len()
    };
    let marks = scratch.log_path(HEIGHTS).with_file_name("marks.json");
    assert_eq!([spared(), spared()], [0, 0]);
    scratch.ok(&["delete", OFFLINE, "--apply"]);
    fs::write(&marks, "{}").unwrap();
    assert_eq!([spared(), spared()], [1, 1]);
    fs::remove_file(marks).unwrap();
    assert_eq!(spared(), 2);
    scratch.ok(&["trash", "purge", OFFLINE, "--apply"]);
    assert_eq!(spared(), 1);
}

#[test]
fn spilled_tool_output_outlasts_dshs_sweep_comes_back_and_is_erased() {
    let scratch = sample();
    let name =
        format!("dsh-spill-abc123/session-{}/out.txt", &hex::encode(Sha256::digest(OFFLINE))[..12]);
    let (temporary, project) =
        (scratch.folder("tmp"), string(&scratch.row(OFFLINE)["cwd"]).to_owned());
    scratch.write_all([(temporary.join(&name), b"barnacle".into())]);
    back_up(&scratch, &[]);
    fs::remove_dir_all(temporary.join("dsh-spill-abc123")).unwrap();
    add_turn(&scratch, OFFLINE, "A month later.");
    let answer = back_up(&scratch, &["--keep", "1"]);
    assert_eq!(answer["spared"], json!([]));

    remove_session(&scratch, OFFLINE);
    scratch.ok(&["restore", text(&scratch.folder("backups"))]);
    assert_eq!(fs::read(temporary.join(name)).unwrap(), b"barnacle");
    scratch.ok(&["delete", OFFLINE, "--permanent", "--apply"]);
    scratch.ok(&["trash", "purge-backups", OFFLINE, "--apply"]);
    let entries = unzip(string(&archive_of(&answer, project.as_ref())["path"]));
    assert!(
        entries.iter().all(|(_, bytes)| bytes != b"barnacle") && files_under(&temporary).is_empty()
    );
}

#[test]
fn retention_goes_by_the_turns_of_a_conflict_copy_and_not_by_its_name() {
    let scratch = sample();
    let copy = scratch.log_path(HEIGHTS).with_file_name("session.v4.jsonl-LAPTOP.zstd");
    let spared = |log: Vec<u8>| {
        fs::write(&copy, log).unwrap();
        items(&back_up(&scratch, &["--keep", "1"])["spared"]).len()
    };
    let first = with_turn(scratch.log(HEIGHTS), "The first conflict.");
    assert_eq!([spared(first.clone()), spared(with_turn(first, "It goes on."))], [0, 0]);
    assert_eq!(spared(with_turn(scratch.log(HEIGHTS), "Another conflict.")), 1);
}

#[test]
fn a_project_that_has_only_litter_left_is_empty() {
    let scratch = sample();
    let project = scratch.folder("project");
    scratch.ok(&["move", OFFLINE, "--to", text(&project), "--apply"]);
    fs::write(project.join("a.txt"), "ebb").unwrap();
    back_up(&scratch, &[]);
    fs::rename(project.join("a.txt"), project.join(".DS_Store")).unwrap();
    assert_eq!(items(&back_up(&scratch, &["--keep", "1"])["spared"]).len(), 1);
    scratch.ok(&["restore", text(&scratch.folder("backups")), "--files"]);
    assert_eq!(fs::read(project.join("a.txt")).unwrap(), b"ebb");
}

#[test]
fn a_log_that_has_lost_turns_fails_the_doctor() {
    let scratch = sample();
    let older = scratch.log(OFFLINE);
    add_turn(&scratch, OFFLINE, "A sync tool takes this away.");
    back_up(&scratch, &[]);
    fs::write(scratch.log_path(OFFLINE), older).unwrap();
    assert_eq!(failed(&scratch, &["doctor"])["offers"][0]["sessionId"], OFFLINE);
}

#[test]
fn a_log_that_has_lost_turns_and_grown_again_fails_the_doctor_until_they_are_restored() {
    let scratch = sample();
    let older = scratch.log(OFFLINE);
    add_turn(&scratch, OFFLINE, "A sync tool takes this away.");
    back_up(&scratch, &[]);
    add_turn(&scratch, HEIGHTS, "This one only grows.");
    scratch.ok(&["move", HEIGHTS, "--to", text(&scratch.folder("elsewhere")), "--apply"]);
    scratch.ok(&["doctor"]);

    fs::write(scratch.log_path(OFFLINE), older).unwrap();
    add_turn(&scratch, OFFLINE, "And then it goes on,");
    add_turn(&scratch, OFFLINE, "past its old length.");
    let offers = failed(&scratch, &["doctor"])["offers"].take();
    assert_eq!(crate::column(&offers, "sessionId"), [OFFLINE]);
    assert_eq!(offers[0]["turnsLost"], 1);
    scratch.ok(&["restore", text(&scratch.folder("backups")), "--session", OFFLINE]);
    assert_eq!(scratch.ok(&["doctor"])["offers"], json!([]));
}

#[test]
fn a_backup_to_another_folder_counts_in_the_status_while_it_is_there() {
    let scratch = sample();
    back_up(&scratch, &[]);
    let status = scratch.ok(&["schedule"]);
    assert_eq!(status["elsewhere"]["folder"], text(&scratch.folder("backups")));
    assert_eq!(json!([status["isSafe"], status["unsaved"]]), json!([true, 0]));
    fs::remove_dir_all(scratch.folder("backups")).unwrap();
    let status = scratch.ok(&["schedule"]);
    assert_eq!(json!([status["isSafe"], status["elsewhere"]]), json!([false, null]));
}
