//! The window's part of `cargo xtask bench`. It prints figures, and is not among the tests.

use std::fs::{self, File, FileTimes};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, UNIX_EPOCH};

use drydock_testkit::{Scratch, files_under, more_turns, pack, rows};
use serde_json::{Value, json};
use tokio::time::sleep;

use crate::window::*;

const TURNS: usize = 100;
/// The unit of processor time in `/proc`.
const TICK_MS: f64 = 10.0;

/// Types into the search box, and notes how long the list takes to show that text marked.
const KEYSTROKE: &str = "const [text] = arguments, input = document.querySelector('.filter-box input');
    const start = performance.now();
    window.took = null;
    Object.getOwnPropertyDescriptor(HTMLInputElement.prototype, 'value').set.call(input, text);
    input.dispatchEvent(new Event('input', { bubbles: true }));
    const look = () => {
        const marks = [...document.querySelectorAll('.session-list mark')];
        if (marks.some((mark) => mark.textContent.toLowerCase() === text)) window.took = performance.now() - start;
        else requestAnimationFrame(look);
    };
    requestAnimationFrame(look);";

#[tokio::test]
#[ignore = "a benchmark, which `cargo xtask bench` runs"]
async fn window_figures() {
    let root = PathBuf::from(std::env::var_os("DRYDOCK_SCALE").unwrap());
    let expected: Value =
        serde_json::from_slice(&fs::read(root.join("expected.json")).unwrap()).unwrap();
    let sessions = expected["sessions"].as_array().unwrap();
    let scratch = Scratch::empty();
    scratch.write_all(files_under(&root.join("home")));

    let first = launch(&scratch, "nothing cached").await;
    search(&first, "needle7x").await;
    first.no_longer_sees(LIST_PANE, "Indexing").await;
    drop(first);
    let window = launch(&scratch, "warm").await;

    let mut times = Vec::new();
    for word in ["spinnaker", "needle1234x", "罗盘校准", "option<u8>"] {
        for (at, letter) in word.char_indices() {
            times.push(search(&window, &word[..at + letter.len_utf8()]).await);
        }
    }
    times.sort_by(f64::total_cmp);
    let (median, worst) = (times[times.len() / 2], times[times.len() - 1]);
    println!("| Keystroke to results | median {median:.0} ms, worst {worst:.0} ms |");

    let app = app_process(&scratch);
    for (name, session) in
        [("a small session", &sessions[0]), ("the largest", &sessions[sessions.len() - 1])]
    {
        let cost = cost_of_a_turn(&window, &scratch, session, &app).await;
        println!("| A turn appended to {name} while it is shown | {cost} |");
    }
    let family = [vec![app.clone()], children(&app)].concat();
    let total: u64 = family.iter().map(|process| megabytes(process)).sum();
    println!(
        "| Memory after all that | {total} MB, of which `drydock-app` {} MB |",
        megabytes(&app)
    );

    // The list catches up after a pause, and the index after another.
    sleep(Duration::from_secs(25)).await;
    let logs: Vec<_> = files_under(&scratch.home().join("sessions")).into_keys().collect();
    let logs: Vec<_> = logs.iter().map(|log| scratch.home().join("sessions").join(log)).collect();
    for log in &logs {
        File::open(log).unwrap().set_times(FileTimes::new().set_accessed(UNIX_EPOCH)).unwrap();
    }
    let was_read = |log: &&PathBuf| log.metadata().unwrap().accessed().unwrap() != UNIX_EPOCH;
    let before = processor_ms(&app);
    sleep(Duration::from_secs(60)).await;
    let (read, cost) = (logs.iter().filter(was_read).count(), processor_ms(&app) - before);
    fs::read(&logs[0]).unwrap();
    assert!(was_read(&&logs[0]), "this disk does not record reads");
    println!("| Idle for a minute | {read} logs read, {cost:.0} ms of processor |");
    drop(window);

    let small = Scratch::generated();
    let window = Window::on(&small).await;
    let cost = cost_of_a_turn(&window, &small, small.session("image"), &app_process(&small)).await;
    println!("| A turn appended in a home of 14 sessions | {cost} |");
}

async fn launch(scratch: &Scratch, state: &str) -> Window {
    let window = Window::start(scratch, Some(&scratch.home())).await;
    let seconds = |text: &str| text.split(' ').next().unwrap().parse::<f64>().unwrap();
    let started = stat(&app_process(scratch), 22) * TICK_MS / 1000.0;
    let deadline = Instant::now() + Duration::from_secs(600);
    while window.run("return !document.querySelector('.session-row')", &[]).await == true {
        assert!(Instant::now() < deadline, "no rows");
        sleep(Duration::from_millis(20)).await;
    }
    let took = seconds(&fs::read_to_string("/proc/uptime").unwrap()) - started;
    println!("| Launch to first rows, {state} | {took:.2} s |");
    window
}

/// In milliseconds.
async fn search(window: &Window, text: &str) -> f64 {
    window.run(KEYSTROKE, &[json!(text)]).await;
    let took = async || window.run("return window.took", &[]).await.as_f64();
    sleep(Duration::from_millis(300)).await;
    window.until(&format!("{text} is found"), async || took().await.is_some()).await;
    took().await.unwrap()
}

async fn cost_of_a_turn(window: &Window, scratch: &Scratch, session: &Value, app: &Path) -> String {
    let (id, turns) =
        (session["id"].as_str().unwrap(), session["turns"].as_u64().unwrap() as usize);
    search(window, session["word"].as_str().unwrap()).await;
    window.open(id).await;
    window.click(MAIN, "Close find").await;
    window.click(LIST_PANE, "Clear the search").await;
    let events = rows(&scratch.log(id)).len() - 1;
    let mut log = File::options().append(true).open(scratch.log_path(id)).unwrap();
    let spent = || [processor_ms(app), children(app).iter().map(|it| processor_ms(it)).sum()];
    let before = spent();
    for added in 0..TURNS {
        let prompt = |turn| format!("Turn {turn}.");
        let mut turn = rows(&more_turns(events + 3 * added, turns + added, 1, prompt));
        let now = UNIX_EPOCH.elapsed().unwrap().as_millis() as u64;
        turn.iter_mut().for_each(|event| event["time"] = now.into());
        log.write_all(&pack(turn)).unwrap();
        // The view stays at the match that opened it, until it is told to follow.
        window.run("document.querySelector('.jump-to-end button')?.click()", &[]).await;
        window.sees(TRANSCRIPT, &prompt(turns + added + 1)).await;
    }
    let after = spent();
    let [own, web] = [0, 1].map(|at| (after[at] - before[at]) / TURNS as f64);
    format!("{own:.1} ms of processor in `drydock-app`, {web:.0} ms in WebKit")
}

fn processes() -> impl Iterator<Item = PathBuf> {
    let folders = fs::read_dir("/proc").unwrap().flatten().map(|entry| entry.path());
    folders.filter(|folder| folder.join("stat").is_file())
}

fn app_process(scratch: &Scratch) -> PathBuf {
    let argument = format!("--home={}", scratch.home().display());
    let line = |process: &Path| fs::read_to_string(process.join("cmdline")).unwrap_or_default();
    processes().find(|process| line(process).contains(&argument)).unwrap()
}

fn children(parent: &Path) -> Vec<PathBuf> {
    processes().filter(|process| parent.ends_with(stat(process, 4).to_string())).collect()
}

/// A field of `stat`, numbered as in proc(5).
fn stat(process: &Path, field: usize) -> f64 {
    let line = fs::read_to_string(process.join("stat")).unwrap_or_default();
    let value = line.rsplit_once(") ").and_then(|(_, rest)| rest.split(' ').nth(field - 3));
    value.map_or(0.0, |value| value.parse().unwrap())
}

fn processor_ms(process: &Path) -> f64 {
    (stat(process, 14) + stat(process, 15)) * TICK_MS
}

/// Its proportional set, in which memory that processes share counts once.
fn megabytes(process: &Path) -> u64 {
    let totals = fs::read_to_string(process.join("smaps_rollup")).unwrap();
    let line = totals.lines().find_map(|line| line.strip_prefix("Pss:")).unwrap();
    line.trim().trim_end_matches(" kB").parse::<u64>().unwrap() * 1024 / 1_000_000
}
