//! Real DSH writes what is synced, runs beside it, and judges it.

use super::*;

#[test]
fn a_home_that_dsh_wrote_arrives_whole_and_grows_in_place_on_both() {
    needs_dsh!();
    let pair = TwoComputers::of(Scratch::generated(), None);
    let TwoComputers { desktop, laptop, .. } = &pair;
    sync(desktop);
    let folders = column(&desktop.ok(&["list"])["sessions"], "cwd");
    let root = PathBuf::from(string(&folders[0])).parent().unwrap().to_owned();
    let map = format!("{}={}", root.display(), project(laptop, "code").display());
    let report = laptop.ok(&["vault", "sync", "--map", &map]);
    // DSH was killed in the middle of that one.
    assert_eq!(column(&report["waiting"], "reason"), ["turn-under-way"]);
    let mut dsh = desktop.web();
    open(&mut dsh, string(&report["waiting"][0]["id"]));
    drop(dsh);
    pair.settle();

    laptop.check().accepted();

    let [chat, tools, parent] = ["chat", "tools", "parent"].map(|kind| desktop.id(kind));
    let type_in = |computer: &Scratch, ids: &[&str], text: &str| {
        let mut dsh = computer.web();
        ids.iter().for_each(|id| _ = dsh.ask(&json!({"op": "prompt", "id": id, "text": text})));
    };
    let ids = ["image", "compacted", "fork"].map(|kind| desktop.id(kind));
    let ids = [&ids[..], &[chat, tools, parent]].concat();
    for (here, there) in [(laptop, desktop), (desktop, laptop)] {
        let before = there.logs();
        type_in(here, &ids, "Go on.");
        sync(here);
        assert_eq!(items(&sync(there)["received"]).len(), ids.len());
        let after = there.logs();
        assert!(before.iter().all(|(name, bytes)| after[name].starts_with(bytes)));
        assert_eq!(summary(here), summary(there));
    }
    desktop.ok(&["compact", tools, "--mode", "compact", "--apply"]);
    laptop.ok(&["hide", chat, "--turns", "1"]);
    type_in(desktop, &[parent], "At the desk");
    type_in(laptop, &[parent], "On the train");
    let before = summary(desktop).len();
    pair.settle();
    assert!(rows(&laptop.log(tools)).iter().all(|row| row["type"] != "tool/result"));
    // The other side has a subagent of its own.
    assert_eq!(summary(desktop).len(), before + 2);
    for computer in [desktop, laptop] {
        let sent = computer.check().accepted().sent_to_model(chat);
        assert!(sent.contains("Some messages are left out") && sent.contains("Go on."));
    }
}

#[test]
fn a_turn_typed_in_one_linked_dsh_shows_in_the_other_and_is_continued_there() {
    needs_dsh!();
    let pair = TwoComputers::of(Scratch::generated(), None);
    let TwoComputers { desktop, laptop, .. } = &pair;
    let id = desktop.id("chat");
    let folder = string(&desktop.session("chat")["cwd"]);
    desktop.ok(&["vault", "sync", "--only", folder]);
    let [mut one, mut other] = [desktop, laptop].map(linked);
    laptop.ok(&[
        "vault",
        "sync",
        "--map",
        &format!("{folder}={}", project(laptop, "app").display()),
    ]);
    assert_eq!(
        shown(&mut other, id),
        json!([desktop.session("chat")["title"], project(laptop, "app")])
    );
    for (round, title) in
        ["From the laptop", "From the desktop", "And back"].into_iter().enumerate()
    {
        let ((here, typing), (there, showing)) = if round % 2 == 0 {
            ((laptop, &mut other), (desktop, &mut one))
        } else {
            ((desktop, &mut one), (laptop, &mut other))
        };
        open(showing, id);
        typing.ask(&json!({"op": "prompt", "id": id, "text": title}));
        here.ok(&["rename", id, title]);
        sync(here);
        let report = sync(there);
        assert_eq!(
            (&report["operations"][0]["state"], &report["conflicts"]),
            (&json!("done"), &json!([]))
        );
        assert_eq!(shown(showing, id)[0], title);
    }
    drop((one, other));
    let sent = desktop.check_only(&[id]).accepted().sent_to_model(id);
    assert!(["From the laptop", "From the desktop", "And back"].iter().all(|it| sent.contains(it)));
}

#[test]
fn what_dsh_holds_without_the_link_arrives_once_it_has_quit() {
    needs_dsh!();
    let pair = TwoComputers::of(Scratch::generated(), None);
    let (TwoComputers { desktop, laptop, .. }, id) = (&pair, pair.desktop.id("chat"));
    desktop.ok(&["vault", "sync", "--only", string(&desktop.session("chat")["cwd"])]);
    sync(laptop);
    let mut dsh = desktop.web();
    open(&mut dsh, id);
    add_turn(laptop, id, "From the laptop");
    add_session(laptop, "session-new", "app");
    desktop.ok(&["vault", "sync", "--all"]);
    sync(laptop);
    let (before, report) = (desktop.log(id), sync(desktop));
    assert_eq!(
        (column(&report["received"], "id"), column(&report["waiting"], "id")),
        (vec![json!("session-new")], vec![json!(id)])
    );
    assert_eq!(desktop.log(id), before);
    drop(dsh);
    desktop.ok(&["sync"]);
    assert_eq!(prompts(desktop, id).last().unwrap(), "From the laptop");
}

/// `cargo xtask windows` runs it, and says where the command for Windows is.
#[cfg(target_os = "linux")]
#[test]
#[ignore = "it needs Wine, and the build for Windows"]
fn the_linux_build_syncs_with_the_windows_one() {
    needs_dsh!();
    let pair = TwoComputers::of(Scratch::generated(), None);
    let (linux, windows, id) = (&pair.desktop, Scratch::empty(), pair.desktop.id("image"));
    let on_z = |path: PathBuf| format!("Z:{}", text(&path).replace('/', r"\"));
    let run = |arguments: &[&str]| {
        let mut command = std::process::Command::new("wine");
        command.arg(std::env::var_os("DRYDOCK_WINDOWS_COMMAND").unwrap()).env_remove("TMPDIR");
        command
            .env("DSH_HOME", on_z(windows.home()))
            .env("DRYDOCK_DIR", on_z(windows.folder("own")));
        answer_of(command.env("DRYDOCK_RECOVERY_PHRASE", &pair.phrase).args(arguments))
    };
    let (folder, code) = (string(&linux.session("image")["cwd"]), on_z(windows.folder("代码")));
    linux.ok(&["vault", "sync", "--only", folder]);
    run(&["vault", "join", &on_z(pair.place.clone().into()), "--map", &format!("{folder}={code}")]);
    let report = run(&["vault", "sync"]);
    assert!(
        items(&report["received"]).iter().any(|it| it["id"] == id && it["cwd"] == code),
        "{report}"
    );
    assert_eq!(run(&["doctor"])["findings"], json!([]));

    add_turn(&windows, id, "From Windows");
    let branch = string(&run(&["branch", id, "--at-turn", "1"])["sessionId"]).to_owned();
    run(&["vault", "sync"]);
    assert_eq!(column(&sync(linux)["received"], "cwd"), [folder; 2]);
    assert!(linux.check_only(&[id, &branch]).accepted().sent_to_model(id).contains("From Windows"));
    sync(linux);
    run(&["vault", "sync"]);
    assert_eq!(prompts(&windows, id), prompts(linux, id));
}
