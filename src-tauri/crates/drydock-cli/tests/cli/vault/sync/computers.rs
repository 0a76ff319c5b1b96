//! Computers that join, are cloned or retired, and what reading them costs.

use std::collections::BTreeMap;
use std::sync::Arc;

use drydock_core::api::{Job, VaultPlace};
use drydock_repository::{Access, NewFile, RepositoryPlace, VaultStorage};

use super::*;

#[test]
fn a_restore_on_a_new_computer_revives_nothing_and_what_is_changed_after_it_wins() {
    let pair = TwoComputers::with_sessions(2);
    let (TwoComputers { desktop, laptop, .. }, third) = (&pair, Scratch::empty());
    add_turn(desktop, "session-0", "Rewound");
    for title in ["One", "Two", "Three"] {
        desktop.ok(&["rename", "session-1", title]);
        sync(desktop);
    }
    desktop.ok(&["pin", "session-1"]);
    pair.settle();
    desktop.ok(&["rewind", "session-0", "--to-turn", "1", "--apply"]);
    pair.settle();
    let maps = [desktop, laptop].map(|from| format!("--map={}", mapping(from, &third, "app")));
    let mut join = with_login(&third);
    join.env("DRYDOCK_RECOVERY_PHRASE", &pair.phrase).args(["vault", "join", &pair.place]);
    answer_of(join.args(maps).arg(format!("--map=/of/no/session={}", text(&third.folder("app")))));
    third.ok(&["vault", "restore"]);
    third.ok(&["rename", "session-1", "Four"]);
    third.ok(&["unpin", "session-1"]);
    add_session(&third, "session-new", "app");
    sync(&third);
    let folder = project(&third, "app");
    fs::remove_dir(&folder).unwrap();
    sync(desktop);
    assert_eq!(summary(desktop), summary(&third));
    let row = desktop.row("session-1");
    assert_eq!(
        json!([row["title"], row["pinned"], desktop.row("session-0")["turns"]]),
        json!(["Four", false, 1])
    );
    assert_eq!(desktop.row("session-new")["cwd"], json!(project(desktop, "app")));
}

#[test]
fn the_stored_computers_of_version_7_go_on_syncing() {
    const PHRASE: &str =
        "legal winner thank year wave sausage worth useful legal winner thank yellow";
    let (laptop, third) = (Scratch::empty(), Scratch::empty());
    let [place, own, _] =
        ["vault", "own", "home"].map(|it| laptop.copy_into(it, &stored("v7").join(it)));
    let list = fs::read_to_string(own.join("vaults.json")).unwrap();
    fs::write(
        own.join("vaults.json"),
        list.replace("/home/user/drive/vault", &crate::escaped(&place)),
    )
    .unwrap();
    let status = laptop.ok(&["vault", "computers"]);
    assert_eq!(
        json!([status["name"], status["computers"][0]["name"], status["conflicts"][0]["turn"]]),
        json!(["laptop", "desktop", 3])
    );
    assert_eq!(sync(&laptop)["operations"], json!([]));

    add_session_saying(&third, "session-own", "app", "It was slack-water-42");
    join(text(&place), PHRASE, &third, "third");
    let map = format!("--map=/home/user/desktop/app={}", text(&project(&third, "app")));
    let report = third.ok(&["vault", "sync", &map]);
    assert_eq!(column(&report["received"], "title"), ["Tide tables", "Tide tables (laptop)"]);
    assert_eq!(prompts(&third, "session-own"), ["It was [redacted secret]"]);
}

#[test]
fn a_cloned_computer_gets_a_repository_of_its_own_and_a_retired_one_is_not_read() {
    let pair = TwoComputers::with_sessions(1);
    let TwoComputers { desktop, laptop, .. } = &pair;
    pair.settle();
    let clone = Scratch::empty();
    clone.write_all(files_under(&laptop.home()));
    clone.copy_into("own", &laptop.folder("own"));
    add_turn(laptop, "session-0", "On the laptop");
    sync(laptop);
    add_session(&clone, "session-1", "app");
    clone.ok(&["vault", "computers", "rename", "clone"]);
    assert_eq!(column(&sync(&clone)["received"], "turns"), [2]);
    assert_eq!(fs::read_dir(PathBuf::from(&pair.place).join("drydock")).unwrap().count(), 3);
    laptop.ok(&["vault", "check"]);

    sync(desktop);
    desktop.ok(&["vault", "computers", "retire", "clone"]);
    add_turn(&clone, "session-1", "Not read");
    sync(&clone);
    sync(desktop);
    assert_eq!(prompts(desktop, "session-1").len(), 1);
}

#[test]
fn nothing_new_costs_a_listing_of_each_computer_and_a_turn_costs_about_that_turn() {
    needs_dsh!();
    let files = Scratch::empty();
    let server = Server::webdav(&files.folder("server"));
    let proxy = Proxy::before(server.port);
    let pair = TwoComputers::of(Scratch::empty(), Some(format!("{}/vault", proxy.url)));
    let TwoComputers { desktop, laptop, .. } = &pair;
    add_session(desktop, "session-0", "app");
    add_turn(desktop, "session-0", &hex::encode(crate::vault::noise(1, 3 << 20)));
    for turn in ["One", "Two"] {
        add_turn(desktop, "session-0", turn);
        pair.settle();
    }
    proxy.pass();
    sync(laptop);
    let methods: Vec<_> = proxy.requests().into_iter().map(|request| request.method).collect();
    assert_eq!(methods, ["PROPFIND"; 2]);

    add_turn(desktop, "session-0", "Three");
    sync(desktop);
    let before = files_under(&files.folder("server"));
    for downloads in
        files_under(&laptop.folder("own")).keys().filter(|it| it.iter().any(|it| it == "downloads"))
    {
        fs::remove_file(laptop.folder("own").join(downloads)).unwrap();
    }
    proxy.pass();
    assert_eq!(column(&sync(laptop)["received"], "turns"), [5]);
    let mut fetched = proxy.requests();
    fetched.retain(|request| request.method == "GET");
    let bytes: usize = fetched
        .iter()
        .filter_map(|it| before.get(&PathBuf::from(&it.path[1..])))
        .map(Vec::len)
        .sum();
    assert!((1..600_000).contains(&bytes), "{bytes}");
}

/// Takes the desktop's next snapshot as a later Drydock might: with records of another version.
fn snapshot_as_newer_drydock(pair: &TwoComputers) {
    let (job, scratch) = (Job::default(), Scratch::empty());
    let desktop = &pair.laptop.ok(&["vault", "computers"])["computers"][0];
    let storage = VaultStorage::new(&VaultPlace::at(pair.place.clone()), &Default::default(), &job);
    let place = RepositoryPlace {
        storage: Arc::new(storage.unwrap()),
        folder: format!("drydock/{}", string(&desktop["id"])),
        ledger: scratch.folder("own").join("ledger.json"),
        cache: scratch.folder("cache"),
    };
    let mut repository = place.open(&place.unlock(&pair.phrase).unwrap(), Access::Write).unwrap();
    let mut label = repository.snapshots().unwrap().remove(0).label;
    let mut facts: Value = label.description.parse().unwrap();
    (facts["number"], facts["unknown"]) = (1000.into(), true.into());
    label.description = facts.to_string();
    let records = NewFile::of_bytes(br#"{"version": 2, "sessions": []}"#.into());
    let files = BTreeMap::from([("sync/records.json".to_owned(), records)]);
    repository.write_snapshot(&files, &label, None, &job).unwrap();
}

#[test]
fn a_computer_with_a_newer_drydock_is_named_and_costs_no_session() {
    let pair = TwoComputers::with_sessions(1);
    let (laptop, log) = (&pair.laptop, pair.laptop.log("session-0"));
    snapshot_as_newer_drydock(&pair);
    add_session(laptop, "session-own", "app");
    let report = sync(laptop);
    assert_eq!(column(&report["skipped"], "reason"), ["newer-computer"]);
    assert_eq!((&report["sent"], &report["operations"]), (&json!(true), &json!([])));
    assert_eq!(laptop.ok(&["vault", "computers"])["computers"][0]["isNewer"], true);
    assert_eq!(laptop.log("session-0"), log);
}

#[test]
fn a_session_with_a_damaged_header_is_said_to_wait_and_arrives_once_repaired() {
    let pair = TwoComputers::with_sessions(1);
    let TwoComputers { desktop, laptop, .. } = &pair;
    add_session(desktop, "session-new", "app");
    let mut lines: Vec<_> =
        rows(&desktop.log("session-new")).iter().map(Value::to_string).collect();
    lines[0].truncate(20);
    fs::write(desktop.log_path("session-new"), [pack(&lines[..1]), pack(&lines[1..])].concat())
        .unwrap();
    desktop.run(&["vault", "sync"]);
    let waiting = &sync(laptop)["waiting"][0];
    assert_eq!(
        json!([waiting["id"], waiting["reason"]]),
        json!(["session-new", "unreadable-there"])
    );
    desktop.ok(&["repair", "session-new", "--apply"]);
    pair.settle();
    assert_eq!(prompts(laptop, "session-new"), ["First of session-new"]);

    let mut log = laptop.log("session-0");
    log[20..28].fill(b'X');
    fs::write(laptop.log_path("session-0"), log).unwrap();
    desktop.ok(&["rename", "session-0", "Tide tables"]);
    sync(desktop);
    assert_eq!(column(&sync(laptop)["waiting"], "reason"), ["session-damaged"]);
}
