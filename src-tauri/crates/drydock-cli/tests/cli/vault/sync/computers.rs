//! Computers that join, are cloned or retired, and what reading them costs.

use super::*;

#[test]
fn a_restore_on_a_new_computer_revives_nothing_and_what_is_changed_after_it_wins() {
    let pair = Pair::with_sessions(2);
    let (Pair { desktop, laptop, .. }, third) = (&pair, Scratch::empty());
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
    let pair = Pair::with_sessions(1);
    let Pair { desktop, laptop, .. } = &pair;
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
    let pair = Pair::of(Scratch::empty(), Some(format!("{}/vault", proxy.url)));
    let Pair { desktop, laptop, .. } = &pair;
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
