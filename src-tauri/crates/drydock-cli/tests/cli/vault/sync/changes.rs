//! What travels, what stays, and conflicts.

use super::*;

#[test]
fn titles_marks_moves_and_rewinds_travel_and_an_undo_does_too() {
    let pair = TwoComputers::with_sessions(3);
    let TwoComputers { desktop, laptop, .. } = &pair;
    desktop.ok(&["rename", "session-0", "潮汐表"]);
    add_turn(laptop, "session-0", "Meanwhile");
    laptop.ok(&["pin", "session-0"]);
    laptop.ok(&["archive", "session-1"]);
    laptop.ok(&["move", "session-2", "--apply", "--to", text(&project(laptop, "other"))]);
    laptop.ok(&["workspace", "rename", text(&project(laptop, "other")), "Other work"]);
    sync(laptop);
    desktop.ok(&["vault", "sync", "--map", &mapping(laptop, desktop, "other")]);
    pair.settle();
    let row = desktop.row("session-0");
    assert_eq!(
        [&row["title"], &row["turns"], &row["pinned"]],
        [&json!("潮汐表"), &json!(2), &json!(true)]
    );
    assert_eq!(desktop.row("session-1")["archived"], true);
    assert_eq!(desktop.row("session-2")["cwd"], json!(project(desktop, "other")));
    assert!(desktop.registry().to_string().contains("Other work"));

    let renamed =
        desktop.ok(&["rename", "session-1", "For a moment"])["operation"]["id"].to_string();
    pair.settle();
    desktop.ok(&["undo", &renamed]);
    pair.settle();
    assert!(laptop.row("session-1")["title"].is_null());

    desktop.ok(&["rewind", "session-0", "--to-turn", "1", "--apply"]);
    pair.settle();
    assert_eq!(prompts(laptop, "session-0"), ["First of session-0"]);
    laptop.ok(&["undo"]);
    pair.settle();
    assert_eq!(prompts(desktop, "session-0"), ["First of session-0", "Meanwhile"]);
}

#[test]
fn only_a_real_conflict_makes_a_second_session_and_both_end_with_the_same_two() {
    let pair = TwoComputers::with_sessions(1);
    let TwoComputers { desktop, laptop, .. } = &pair;
    append(desktop, "session-0", [json!({"type": "session/end-seed", "data": {}})]);
    add_turn(laptop, "session-0", "Shared");
    pair.settle();
    assert_eq!(summary(desktop).len(), 1);

    add_turn(desktop, "session-0", "At the desk");
    add_turn(laptop, "session-0", "On the train");
    sync(desktop);
    let conflict = sync(laptop)["conflicts"][0].clone();
    add_turn(desktop, "session-0", "Still at the desk");
    pair.settle();
    assert_eq!((summary(desktop).len(), &conflict["turn"]), (2, &json!(3)));
    for computer in [desktop, laptop] {
        for (id, from) in [("id", "computer"), ("copyId", "copyComputer")] {
            let expected: &[&str] = if conflict[from] == "laptop" {
                &["On the train"]
            } else {
                &["At the desk", "Still at the desk"]
            };
            assert_eq!(prompts(computer, string(&conflict[id]))[2..], *expected);
        }
    }
}

#[test]
fn a_delete_goes_to_the_trash_unless_the_session_went_on_and_many_ask_first() {
    let pair = TwoComputers::with_sessions(13);
    let TwoComputers { desktop, laptop, .. } = &pair;
    desktop.ok(&["delete", "session-0", "session-1", "--apply"]);
    add_turn(laptop, "session-1", "Went on");
    fs::remove_dir_all(desktop.log_path("session-2").parent().unwrap()).unwrap();
    sync(desktop);
    assert_eq!(column(&sync(laptop)["trashed"], "id"), ["session-0"]);
    assert_eq!(items(&laptop.ok(&["trash", "list"])["entries"]).len(), 1);
    sync(desktop);
    assert_eq!(prompts(desktop, "session-1")[1], "Went on");
    assert!(desktop.row("session-2").is_null() && !laptop.row("session-2").is_null());

    let ids: Vec<_> = (3..13).map(|at| format!("session-{at}")).collect();
    let delete = [vec!["delete", "--apply"], ids.iter().map(String::as_str).collect()].concat();
    for (answer, left) in [("--keep-deleted", 12), ("--trash-deleted", 2)] {
        desktop.ok(&delete);
        sync(desktop);
        assert_eq!(column(&sync(laptop)["waiting"], "reason"), ["many-deletes"; 10]);
        laptop.ok(&["vault", "sync", answer]);
        sync(desktop);
        assert_eq!((summary(laptop).len(), summary(desktop).len()), (left, left - 1));
    }
}

#[test]
fn an_open_turn_stays_where_it_is_and_neither_a_queued_prompt_nor_a_permission_travels() {
    let pair = TwoComputers::with_sessions(2);
    let TwoComputers { desktop, laptop, .. } = &pair;
    let mode = |mode| json!({"type": "sandbox/mode", "data": {"mode": mode}});
    let queued = json!({"type": "agent/inbox/spliced", "data": {"target": "next-turn", "start": 0, "inserted": [prompt("Queued")]}});
    append(laptop, "session-0", [mode("read-only")]);
    append(desktop, "session-0", [mode("danger-full-access"), queued]);
    add_turn(desktop, "session-0", "Finished");
    start_turn(desktop, "session-0", 3, "Under way");
    add_turn(desktop, "session-1", "Finished too");
    start_turn(laptop, "session-1", 2, "Cut off");
    sync(desktop);
    let report = sync(laptop);
    assert_eq!(column(&report["waiting"], "reason"), ["turn-under-way"]);
    assert_eq!(prompts(laptop, "session-0"), ["First of session-0", "Finished"]);
    assert_eq!(prompts(laptop, "session-1")[1], "Finished too");
    assert_eq!(prompts(laptop, string(&report["conflicts"][0]["copyId"]))[1], "Cut off");

    // A log that is replaced whole keeps to the same.
    append(
        desktop,
        "session-0",
        [json!({"type": "turn/end", "data": {"turn": 3, "reason": {"kind": "completed"}}})],
    );
    desktop.ok(&["rewind", "session-0", "--to-turn", "1", "--apply"]);
    pair.settle();
    let mut modes = rows(&laptop.log("session-0"));
    modes.retain(|row| row["type"] == "sandbox/mode");
    assert_eq!(column(&json!(modes), "data"), [json!({"mode": "read-only"})]);
    assert!(!text_in(laptop).contains("Queued"));
}

#[test]
fn what_both_hid_is_no_conflict_and_undoing_a_conflict_takes_no_side_away() {
    let pair = TwoComputers::with_sessions(1);
    let TwoComputers { desktop, laptop, .. } = &pair;
    add_turn(desktop, "session-0", "Second");
    pair.settle();
    for computer in [desktop, laptop] {
        computer.ok(&["hide", "session-0", "--turns", "1"]);
    }
    pair.settle();
    assert_eq!(summary(desktop).len(), 1);

    // Either of the two has the side that loses the id.
    for (first, second, round) in [(desktop, laptop, 0), (laptop, desktop, 1)] {
        let id = format!("session-round{round}");
        add_session_saying(desktop, &id, "app", "First");
        pair.settle();
        add_turn(desktop, &id, "At the desk");
        add_turn(laptop, &id, "On the train");
        sync(first);
        sync(second);
        second.ok(&["undo"]);
        pair.settle();
        for computer in [desktop, laptop] {
            let logs = computer.logs().into_values().map(|log| json!(rows(&log)).to_string());
            let text: String = logs.collect();
            let count = |words| text.matches(words).count();
            assert_eq!([count("At the desk"), count("On the train")], [round + 1; 2]);
        }
    }
}

#[test]
fn notes_travel_and_two_wordings_of_one_are_both_kept() {
    let pair = TwoComputers::with_sessions(1);
    let TwoComputers { desktop, laptop, .. } = &pair;
    add_turn(desktop, "session-0", "Always store heights in centimetres.");
    let note = string(&desktop.ok(&["notes"])["notes"][0]["id"]).to_owned();
    desktop.ok(&["notes", "keep", &note]);
    pair.settle();
    // The desktop changes it more often, and so wins. Either may be the first to see that.
    for (first, second, round) in [(desktop, laptop, 1), (laptop, desktop, 2)] {
        for text in ["A draft".to_owned(), format!("At the desk {round}")] {
            desktop.ok(&["notes", "edit", &note, &text]);
            desktop.ok(&["vault", "snapshot"]);
        }
        laptop.ok(&["notes", "edit", &note, &format!("On the train {round}")]);
        second.ok(&["vault", "snapshot"]);
        sync(first);
        pair.settle();
        for computer in [desktop, laptop] {
            let texts = column(&computer.ok(&["notes", "--kept"])["notes"], "text");
            assert_eq!(texts.len(), round + 1);
            assert!(
                ["At the desk", "On the train"]
                    .iter()
                    .all(|it| texts.contains(&json!(format!("{it} {round}"))))
            );
        }
    }
}

#[test]
fn tags_travel_and_those_of_two_computers_are_joined() {
    let pair = TwoComputers::with_sessions(1);
    let TwoComputers { desktop, laptop, .. } = &pair;
    desktop.ok(&["tag", "add", "发布", "session-0"]);
    laptop.ok(&["tag", "add", "review", "session-0"]);
    pair.settle();
    assert_eq!(desktop.row("session-0")["tags"], json!(["review", "发布"]));
    desktop.ok(&["tag", "remove", "review", "session-0"]);
    laptop.ok(&["tag", "add", "later", "session-0"]);
    pair.settle();
    assert_eq!(laptop.row("session-0")["tags"], json!(["later", "发布"]));
}

#[test]
fn a_move_out_of_the_chosen_workspaces_arrives_once_all_are_chosen() {
    let pair = TwoComputers::with_sessions(1);
    let TwoComputers { desktop, laptop, .. } = &pair;
    laptop.ok(&["vault", "sync", "--only", text(&project(laptop, "app"))]);
    desktop.ok(&["move", "session-0", "--to", text(&project(desktop, "site")), "--apply"]);
    sync(desktop);
    laptop.ok(&["vault", "sync", "--map", &mapping(desktop, laptop, "site")]);
    assert_eq!(laptop.row("session-0")["cwd"], json!(project(laptop, "app")));
    laptop.ok(&["vault", "sync", "--all"]);
    assert_eq!(laptop.row("session-0")["cwd"], json!(project(laptop, "site")));
}

#[test]
fn an_undo_that_names_nothing_passes_over_a_sync_that_the_app_made_by_itself() {
    let pair = TwoComputers::with_sessions(2);
    let TwoComputers { desktop, laptop, .. } = &pair;
    laptop.ok(&["vault", "sync", "--on"]);
    laptop.ok(&["rename", "session-1", "Mistyped"]);
    add_turn(desktop, "session-0", "Meanwhile");
    sync(desktop);
    let env = drydock_core::Environment::under(&laptop.folder("own"));
    let app = drydock_core::Drydock::open(env, &laptop.home()).unwrap();
    fs::remove_file(laptop.home().join("drydock/sync/runs.json")).unwrap();
    let due = || app.sync_if_due(app.sync_vaults().unwrap(), &Default::default()).unwrap();
    assert_eq!(due().unwrap().received.len(), 1);
    laptop.ok(&["undo"]);
    assert!(laptop.row("session-1")["title"].is_null());
    assert_eq!(prompts(laptop, "session-0").len(), 2);
}
