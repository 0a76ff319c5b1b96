//! Two computers, each with its own folder for the project. Real DSH judges what arrives.

use std::fs;
use std::path::PathBuf;

use drydock_testkit::{
    Proxy, Scratch, Server, files_under, first_turn, needs_dsh, pack, rows, with_turn,
};
use serde_json::{Value, json};

use super::{answer_of, with_login};
use crate::link::{linked, open, shown};
use crate::{Drydock, column, items, string, text};

const KEY: &str = "sk-4f9a1c7be2d84a6fb03e5d17c9a8b2e6";

pub struct Pair {
    pub desktop: Scratch,
    pub laptop: Scratch,
    pub place: String,
    pub phrase: String,
}

pub fn join(place: &str, phrase: &str, computer: &Scratch, name: &str) {
    answer_of(
        with_login(computer).env("DRYDOCK_RECOVERY_PHRASE", phrase).args(["vault", "join", place]),
    );
    computer.ok(&["vault", "computers", "rename", name]);
}

impl Pair {
    /// They have not synced yet.
    fn of(desktop: Scratch, place: Option<String>) -> Self {
        fs::write(desktop.folder("drive").join("other file"), "").unwrap();
        let place = place.unwrap_or(text(&desktop.folder("drive").join("vault")).to_owned());
        let made = answer_of(with_login(&desktop).args(["vault", "init", &place]));
        desktop.ok(&["vault", "computers", "rename", "desktop"]);
        let (phrase, laptop) = (string(&made["recoveryPhrase"]).to_owned(), Scratch::empty());
        join(&place, &phrase, &laptop, "laptop");
        Self { desktop, laptop, place, phrase }
    }

    /// With `count` sessions of one turn, which both have.
    pub fn with_sessions(count: usize) -> Self {
        let pair = Self::of(Scratch::empty(), None);
        (0..count).for_each(|at| add_session(&pair.desktop, &format!("session-{at}"), "app"));
        pair.desktop.ok(&["vault", "snapshot"]);
        pair.laptop.ok(&["vault", "sync", "--map", &mapping(&pair.desktop, &pair.laptop, "app")]);
        pair
    }

    /// Until both have all, after which a sync changes nothing.
    #[track_caller]
    fn settle(&self) {
        for computer in [&self.desktop, &self.laptop].repeat(2) {
            sync(computer);
        }
        for computer in [&self.desktop, &self.laptop] {
            let report = sync(computer);
            assert_eq!((&report["operations"], &report["waiting"]), (&json!([]), &json!([])));
        }
        assert_eq!(summary(&self.desktop), summary(&self.laptop));
    }
}

pub fn project(computer: &Scratch, name: &str) -> PathBuf {
    drydock_core::real_folder(text(&computer.folder(name))).unwrap().into()
}

fn mapping(from: &Scratch, to: &Scratch, name: &str) -> String {
    format!("{}={}", project(from, name).display(), project(to, name).display())
}

pub fn add_session(computer: &Scratch, id: &str, folder: &str) {
    add_session_saying(computer, id, folder, &format!("First of {id}"));
}

fn add_session_saying(computer: &Scratch, id: &str, folder: &str, prompt: &str) {
    let header = json!({"type": "session", "version": 4, "id": id, "createdAt": 1, "cwd": project(computer, folder), "isSeeded": false, "delegationDepth": 0});
    computer.add_log(&header, first_turn(&header, prompt));
}

pub fn add_turn(computer: &Scratch, id: &str, prompt: &str) {
    fs::write(computer.log_path(id), with_turn(computer.log(id), prompt)).unwrap();
}

fn append(computer: &Scratch, id: &str, events: impl IntoIterator<Item = Value>) {
    let log = computer.log(id);
    let events = events.into_iter().zip(rows(&log).len() - 1..).map(|(mut event, seq)| {
        (event["seq"], event["time"]) = (seq.into(), 2.into());
        event
    });
    fs::write(computer.log_path(id), [log, pack(events)].concat()).unwrap();
}

fn prompt(text: &str) -> Value {
    json!({"id": text, "role": "user", "source": {"kind": "user"}, "content": [{"type": "text", "text": text}]})
}

fn start_turn(computer: &Scratch, id: &str, turn: u32, text: &str) {
    let start = json!({"type": "turn/start", "data": {"turn": turn}});
    append(
        computer,
        id,
        [start, json!({"type": "user/message", "data": prompt(text), "surfaceOp": "append"})],
    );
}

#[track_caller]
fn sync(computer: &Scratch) -> Value {
    computer.ok(&["vault", "sync"])
}

pub fn prompts(computer: &Scratch, id: &str) -> Vec<String> {
    let mut rows = rows(&computer.log(id));
    rows.retain(|row| row["type"] == "user/message" && row["data"]["source"]["kind"] == "user");
    rows.iter().map(|row| string(&row["data"]["content"][0]["text"]).to_owned()).collect()
}

pub fn summary(computer: &Scratch) -> Vec<Value> {
    let list = computer.ok(&["list", "--subagents"]);
    let describe = |row: &Value| {
        json!(["id", "title", "turns", "pinned", "archived", "parent"].map(|key| &row[key]))
    };
    let mut rows: Vec<_> = items(&list["sessions"]).iter().map(describe).collect();
    rows.sort_by_key(Value::to_string);
    rows
}

fn text_in(computer: &Scratch) -> String {
    let files = files_under(&computer.home()).into_values();
    let unpacked = files.map(|bytes| zstd::decode_all(&bytes[..]).unwrap_or(bytes));
    unpacked.map(|bytes| String::from_utf8_lossy(&bytes).into_owned()).collect()
}

#[test]
fn a_home_that_dsh_wrote_arrives_whole_and_grows_in_place_on_both() {
    needs_dsh!();
    let pair = Pair::of(Scratch::generated(), None);
    let Pair { desktop, laptop, .. } = &pair;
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
fn titles_marks_moves_and_rewinds_travel_and_an_undo_does_too() {
    let pair = Pair::with_sessions(3);
    let Pair { desktop, laptop, .. } = &pair;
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

    desktop.ok(&["rewind", "session-0", "--to-turn", "1", "--apply"]);
    pair.settle();
    assert_eq!(prompts(laptop, "session-0"), ["First of session-0"]);
    laptop.ok(&["undo"]);
    pair.settle();
    assert_eq!(prompts(desktop, "session-0"), ["First of session-0", "Meanwhile"]);
}

#[test]
fn only_a_real_conflict_makes_a_second_session_and_both_end_with_the_same_two() {
    let pair = Pair::with_sessions(1);
    let Pair { desktop, laptop, .. } = &pair;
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
    let pair = Pair::with_sessions(13);
    let Pair { desktop, laptop, .. } = &pair;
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
    let pair = Pair::with_sessions(2);
    let Pair { desktop, laptop, .. } = &pair;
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
fn no_computer_brings_an_erased_secret_back() {
    let pair = Pair::with_sessions(1);
    let Pair { desktop, laptop, .. } = &pair;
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
    let pair = Pair::with_sessions(2);
    let Pair { desktop, laptop, .. } = &pair;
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
fn what_both_hid_is_no_conflict_and_undoing_a_conflict_takes_no_side_away() {
    let pair = Pair::with_sessions(1);
    let Pair { desktop, laptop, .. } = &pair;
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
            let mut kept = files_under(&computer.home());
            kept.retain(|name, _| {
                name.starts_with("sessions") || name.starts_with("drydock/trash")
            });
            let count = |words| {
                kept.values()
                    .filter(|log| {
                        String::from_utf8_lossy(&zstd::decode_all(&log[..]).unwrap_or_default())
                            .contains(words)
                    })
                    .count()
            };
            assert!(count("At the desk") > round && count("On the train") > round);
        }
    }
}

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
fn a_move_to_a_folder_that_is_not_here_waits_and_a_mistyped_choice_is_refused() {
    let pair = Pair::with_sessions(1);
    let Pair { desktop, laptop, .. } = &pair;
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
fn notes_travel_and_two_wordings_of_one_are_both_kept() {
    let pair = Pair::with_sessions(1);
    let Pair { desktop, laptop, .. } = &pair;
    add_turn(desktop, "session-0", "Always store heights in centimetres.");
    let note = string(&desktop.ok(&["notes"])["notes"][0]["id"]).to_owned();
    desktop.ok(&["notes", "keep", &note]);
    pair.settle();
    desktop.ok(&["notes", "edit", &note, "At the desk"]);
    laptop.ok(&["notes", "edit", &note, "On the train"]);
    pair.settle();
    for computer in [desktop, laptop] {
        let mut texts = column(&computer.ok(&["notes", "--kept"])["notes"], "text");
        texts.sort_by_key(Value::to_string);
        assert_eq!(texts, ["At the desk", "On the train"]);
    }
}

#[test]
fn folders_are_found_by_their_git_remote_and_one_that_is_not_waits() {
    let pair = Pair::of(Scratch::empty(), None);
    let Pair { desktop, laptop, .. } = &pair;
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
    add_turn(desktop, "session-0", &hex::encode(super::noise(1, 3 << 20)));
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

#[test]
fn a_turn_typed_in_one_linked_dsh_shows_in_the_other_and_is_continued_there() {
    needs_dsh!();
    let pair = Pair::of(Scratch::generated(), None);
    let Pair { desktop, laptop, .. } = &pair;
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
    let pair = Pair::of(Scratch::generated(), None);
    let (Pair { desktop, laptop, .. }, id) = (&pair, pair.desktop.id("chat"));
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
    let pair = Pair::of(Scratch::generated(), None);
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
