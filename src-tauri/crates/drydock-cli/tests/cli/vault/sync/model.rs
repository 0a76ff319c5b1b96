//! Three computers change sessions and sync in a seeded order, with kills, failed writes and a drive
//! that comes and goes. `MODEL_SEEDS=100..120` plays other seeds.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use drydock_testkit::{Scratch, fault_that_stops_dsh, files_under, needs_dsh};
use serde_json::{Value, json};

use super::{TwoComputers, add_session, add_turn, join, project, prompts, summary};
use crate::faults::build_injector;
use crate::vault::noise;
use crate::{Drydock, column, items, string, text};

const STEPS: usize = 70;
const FOLDERS: [&str; 2] = ["app", "other"];

fn seeds() -> std::ops::Range<u8> {
    let Ok(range) = std::env::var("MODEL_SEEDS") else { return 0..2 };
    let (first, end) = range.split_once("..").unwrap();
    first.parse().unwrap()..end.parse().unwrap()
}

/// Each session with its prompts and the name of its folder.
fn state(computer: &Scratch) -> Vec<Value> {
    let describe = |row: Value| {
        let (id, log) = (string(&row[0]), computer.log_path(string(&row[0])));
        let folder = FOLDERS.map(|name| text(&log).contains(&format!("-{name}--")));
        json!([prompts(computer, id), folder, row])
    };
    summary(computer).into_iter().map(describe).collect()
}

/// In a session, the trash or an undo copy.
fn text_of_logs(computer: &Scratch) -> String {
    let mut files = files_under(&computer.home());
    files.retain(|name, _| !name.starts_with("drydock/staging") && text(name).ends_with(".zstd"));
    files
        .values()
        .map(|log| String::from_utf8(zstd::decode_all(&log[..]).unwrap()).unwrap())
        .collect()
}

fn play(seed: u8) -> TwoComputers {
    let (pair, third) = (TwoComputers::with_sessions(3), Scratch::empty());
    join(&pair.place, &pair.phrase, &third, "third");
    let computers = [&pair.desktop, &pair.laptop, &third];
    let root =
        |computer: &Scratch| project(computer, "app").parent().unwrap().display().to_string();
    for here in computers {
        FOLDERS.iter().for_each(|name| _ = here.folder(name));
        let maps = computers.map(|there| format!("--map={}={}", root(there), root(here)));
        here.ok(&["vault", "sync", &maps[0], &maps[1], &maps[2]]);
    }
    let (injector, vault) = (build_injector(&third), Path::new(&pair.place));
    let (mut story, mut said) = (Vec::new(), BTreeSet::new());
    for (step, dice) in noise(seed, STEPS * 4).chunks(4).enumerate() {
        let [who, what, which, how] = [0, 1, 2, 3].map(|at| usize::from(dice[at]));
        let (here, name) = (computers[who % 3], format!("Step {step}."));
        let ids = column(&here.ok(&["list"])["sessions"], "id");
        let mut ids: Vec<_> = ids.iter().map(|id| string(id).to_owned()).collect();
        ids.sort();
        let id = ids.get(which % ids.len().max(1)).map_or("", |id| id);
        let folder = project(here, FOLDERS[how % 2]);
        let mut command = here.command();
        match what % 24 {
            _ if id.is_empty() => add_session(here, &format!("session-step{step}"), "app"),
            0..6 => {
                add_turn(here, id, &name);
                said.insert(name.clone());
            }
            6 => _ = command.args(["rename", id, &format!("Title {step}")]),
            7 => _ = command.args(["move", id, "--apply", "--to", text(&folder)]),
            8 => _ = command.args(["compact", id, "--keep-last-turns", "1", "--apply"]),
            9 => _ = command.args(["delete", id, "--apply"]),
            10 => {
                let trash = here.ok(&["trash", "list"]);
                command.args([
                    "trash",
                    "restore",
                    items(&trash["entries"]).first().map_or("", |it| string(&it["id"])),
                ]);
            }
            11 => _ = command.arg("undo"),
            12 => _ = command.args([["pin", "unpin", "archive", "unarchive"][how % 4], id]),
            13..17 => {
                let fault = ["kill", "full"][which % 2];
                command.env("LD_PRELOAD", &injector).env("FAULT", fault);
                command.env("FAULT_AT", (1 + how % 128).to_string()).args(["vault", "sync"]);
            }
            _ => _ = command.args(["vault", "sync"]),
        }
        let is_unplugged = what % 24 == 17;
        story.push(format!(
            "{step} on {}: {} {id} {:?}",
            who % 3,
            what % 24,
            Vec::from_iter(command.get_args())
        ));
        if command.get_args().next().is_some() {
            is_unplugged.then(|| fs::rename(vault, vault.with_extension("away")).unwrap());
            let output = command.output().unwrap();
            is_unplugged.then(|| fs::rename(vault.with_extension("away"), vault).unwrap());
            let messages = String::from_utf8_lossy(&output.stderr);
            assert!(!messages.contains("panicked"), "seed {seed}: {messages} {story:#?}");
            story.push(format!("  {}{messages}", String::from_utf8_lossy(&output.stdout)));
            assert_eq!(fault_that_stops_dsh(&here.home()), None, "seed {seed}: {story:#?}");
            here.ok(&["sync"]);
        }
    }

    let sync = |computer: &Scratch| computer.ok(&["vault", "sync", "--trash-deleted"]);
    computers.repeat(3).into_iter().for_each(|computer| _ = sync(computer));
    let before = files_under(vault);
    for computer in computers {
        let report = sync(computer);
        assert_eq!(
            [&report["operations"], &report["waiting"]],
            [&json!([]); 2],
            "seed {seed}: {story:#?}"
        );
        assert_eq!(state(computer), state(&third), "seed {seed}: {story:#?}");
    }
    assert!(files_under(vault) == before, "seed {seed}: {story:#?}");
    let kept = computers.map(text_of_logs).concat();
    said.retain(|prompt| !kept.contains(prompt));
    assert!(said.is_empty(), "seed {seed}: {said:?} {story:#?}");
    pair
}

#[test]
fn three_computers_end_equal_with_every_prompt_within_reach() {
    let last = Vec::from_iter(seeds().map(play)).pop().unwrap();
    needs_dsh!();
    last.laptop.check().accepted();
}
