//! Where sessions go.

use super::*;

#[test]
fn a_move_to_a_folder_that_is_not_here_waits_and_a_mistyped_choice_is_refused() {
    let pair = TwoComputers::with_sessions(1);
    let TwoComputers { desktop, laptop, .. } = &pair;
    let inner = project(desktop, "app/new");
    desktop.ok(&["move", "session-0", "--to", text(&inner), "--apply"]);
    add_turn(desktop, "session-0", "After the move");
    sync(desktop);
    fs::remove_dir(&inner).unwrap();
    assert_eq!(column(&sync(laptop)["waiting"], "reason"), ["no-place-here"]);
    let row = laptop.row("session-0");
    assert_eq!(json!([row["cwd"], row["turns"]]), json!([project(laptop, "app"), 2]));
    let here = project(laptop, "app/new");
    assert_eq!(column(&sync(laptop)["received"], "cwd"), [json!(here)]);
    laptop.refused(&["vault", "sync", "--only", "mistyped"], "no-workspace");
}

#[test]
fn folders_are_found_by_their_git_remote_and_one_that_is_not_waits() {
    let pair = TwoComputers::of(Scratch::empty(), None);
    let TwoComputers { desktop, laptop, .. } = &pair;
    let clone = |computer: &Scratch, name: &str, url: &str| {
        let config = computer.folder(&format!("{name}/.git")).join("config");
        fs::write(config, format!("[remote \"origin\"]\n\turl = {url}\n")).unwrap();
    };
    clone(desktop, "app", "https://ann:token-1234@example.com/acme/app.git");
    clone(laptop, "checkout", "git@example.com:acme/app");
    laptop.folder("checkout/ui");
    add_session(desktop, "session-ui", "app/ui");
    add_session(desktop, "session-lost", "gone");
    add_session(desktop, "session-private", "private");
    add_session(laptop, "session-own", "checkout");
    let [ui, gone] = ["app/ui", "gone"].map(|name| project(desktop, name));
    desktop.ok(&["vault", "sync", "--only", text(&ui), "--only", text(&gone)]);
    fs::remove_dir(&gone).unwrap();
    let report = sync(laptop);
    assert_eq!(column(&report["received"], "cwd"), [json!(project(laptop, "checkout/ui"))]);
    assert_eq!(report["waiting"][0]["failure"]["path"], json!(gone));
    assert!(!text_in(laptop).contains("token-1234") && !text_in(desktop).contains("token-1234"));

    let map = format!("{}={}", gone.display(), project(laptop, "found").display());
    assert_eq!(
        column(&laptop.ok(&["vault", "sync", "--map", &map])["received"], "id"),
        ["session-lost"]
    );
    sync(laptop);
    assert_eq!(sync(desktop)["received"], json!([]));
}
