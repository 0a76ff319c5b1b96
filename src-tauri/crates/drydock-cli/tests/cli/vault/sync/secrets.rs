//! A secret that one computer has erased.

use super::*;

#[test]
fn no_computer_brings_an_erased_secret_back() {
    let pair = TwoComputers::with_sessions(1);
    let TwoComputers { desktop, laptop, .. } = &pair;
    add_turn(desktop, "session-0", &format!("Use {KEY}"));
    pair.settle();
    add_turn(laptop, "session-0", "Went on");
    add_session(laptop, "session-new", "app");
    add_turn(laptop, "session-new", &format!("Again {KEY}"));
    sync(laptop);
    let id = desktop.ok(&["secrets"])["secrets"][0]["id"].clone();
    // The laptop's snapshots are its own to erase.
    desktop.run(&["secrets", "erase", string(&id), "--backups", "--apply"]);
    assert_eq!(column(&sync(desktop)["waiting"], "reason"), ["holds-erased-secret"; 2]);
    assert!(!text_in(desktop).contains(KEY));
    assert_eq!(sync(laptop)["erasedSecrets"], 1);
    pair.settle();
    assert_eq!(prompts(desktop, "session-0")[1..], ["Use [redacted secret]", "Went on"]);
    assert_eq!(summary(desktop).len(), 2);
    let third = Scratch::empty();
    join(&pair.place, &pair.phrase, &third, "third");
    for snapshot in column(&third.ok(&["vault", "list"])["snapshots"], "id") {
        third.run(&["vault", "restore", string(&snapshot)]);
    }
    assert!(text_in(&third).contains("[redacted secret]"));
    assert!([desktop, laptop, &third].iter().all(|it| !text_in(it).contains(KEY)));
}

#[test]
fn an_erased_secret_leaves_the_backups_of_another_computer_and_does_not_return_from_a_restore() {
    let pair = TwoComputers::with_sessions(2);
    let TwoComputers { desktop, laptop, .. } = &pair;
    add_turn(desktop, "session-0", &format!("Use {KEY}"));
    pair.settle();
    let (with_key, id) =
        (laptop.log("session-0"), desktop.ok(&["secrets"])["secrets"][0]["id"].clone());
    let version_has_key = || {
        let versions = column(&laptop.ok(&["versions", "session-0"])["versions"], "id");
        versions.iter().any(|it| {
            laptop.ok(&["versions", "show", "session-0", string(it)]).to_string().contains(KEY)
        })
    };
    desktop.ok(&["secrets", "erase", string(&id), "--apply"]);
    pair.settle();
    assert!(version_has_key() && !text_in(laptop).contains(KEY));
    // It is erased again, now from the backups, where alone the laptop has it.
    add_turn(desktop, "session-1", KEY);
    desktop.refused(&["secrets", "erase", string(&id), "--backups", "--apply"], "secret-stays");
    pair.settle();
    assert!(!version_has_key());

    fs::write(laptop.log_path("session-0"), with_turn(with_key, "Went on")).unwrap();
    sync(laptop);
    assert_eq!(column(&sync(desktop)["waiting"], "reason"), ["holds-erased-secret"]);
    assert!(!text_in(desktop).contains(KEY));
}

#[test]
fn an_erased_text_that_stays_in_a_path_holds_no_session_back() {
    let pair = TwoComputers::with_sessions(1);
    let TwoComputers { desktop, laptop, .. } = &pair;
    add_turn(desktop, "session-0", "The password is quayside-lantern");
    erase_text(desktop, "quayside-lantern");
    add_session(laptop, "session-new", "quayside-lantern");
    laptop.run(&["vault", "sync"]);
    sync(desktop);
    laptop.run(&["vault", "sync"]);
    assert_eq!(prompts(desktop, "session-new"), ["First of session-new"]);
}

#[test]
fn a_note_and_an_attachment_wait_while_they_hold_an_erased_secret() {
    let pair = TwoComputers::of(Scratch::generated(), None);
    let TwoComputers { desktop, laptop, .. } = &pair;
    let files = files_under(&desktop.home().join("attachments/v1/files"));
    let content = String::from_utf8(files.into_values().next().unwrap()).unwrap();
    let (secret, with_file) = (content.lines().next().unwrap(), desktop.id("file"));
    add_session_saying(desktop, "session-noted", "app", "Always store heights in centimetres.");
    let notes = desktop.ok(&["notes"]);
    let note = items(&notes["notes"]).iter().find(|it| it.to_string().contains("centimetres"));
    let note = string(&note.unwrap()["id"]);
    desktop.ok(&["notes", "keep", note]);
    desktop.ok(&["notes", "edit", note, &format!("It opens with {secret}")]);
    desktop.ok(&["vault", "snapshot"]);

    add_session_saying(laptop, "session-own", "app", secret);
    erase_text(laptop, secret);
    let folder =
        format!("{}={}", string(&desktop.row(with_file)["cwd"]), text(&project(laptop, "work")));
    let mut waiting = laptop.ok(&["vault", "sync", "--map", &folder])["waiting"].take();
    waiting.as_array_mut().unwrap().retain(|it| it["reason"] == "holds-erased-secret");
    let ids = column(&waiting, "id");
    assert!(ids.contains(&json!(with_file)) && ids.contains(&json!("session-noted")), "{ids:?}");
    assert!(!text_in(laptop).contains(secret));

    assert_eq!(sync(desktop)["erasedSecrets"], 1);
    sync(laptop);
    assert_eq!(
        column(&laptop.ok(&["notes", "--kept"])["notes"], "text"),
        ["It opens with [redacted secret]"]
    );
    let files = files_under(&laptop.home().join("attachments/v1/files"));
    assert_eq!(
        Vec::from_iter(files.into_values()),
        [content.replace(secret, "[redacted secret]").into_bytes()]
    );
    assert!([desktop, laptop].iter().all(|it| !text_in(it).contains(secret)));
}

fn erase_text(computer: &Scratch, secret: &str) {
    let input = computer.folder("input").join("text");
    fs::write(&input, secret).unwrap();
    let input = fs::File::open(input).unwrap();
    answer_of(computer.command().args(["secrets", "erase", "--stdin", "--apply"]).stdin(input));
}
