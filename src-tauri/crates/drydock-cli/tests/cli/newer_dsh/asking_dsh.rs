//! With the link, DSH's own word on a log outranks Drydock's.

use std::fs;
use std::path::Path;

use drydock_testkit::{Running, Scratch, needs_dsh};
use serde_json::{Value, json};

use super::{Log, append, findings};
use crate::link::{linked, open};
use crate::{Drydock, string};

/// `dsh web` with the link, and with a plugin whose `apply(ctx)` has the body `code`.
fn linked_with_plugin(scratch: &Scratch, code: &str) -> Running {
    let plugin = format!("export async function apply(ctx) {{ {code} }}");
    let patch = "- insert:\n  - {id: stand-in, name: ./stand-in.mjs}\n";
    scratch.write_all([
        ("stand-in.mjs".into(), plugin.into()),
        ("cordis.patch.yml".into(), patch.into()),
    ]);
    linked(scratch)
}

/// Each id that DSH is asked about becomes a line of `asked.txt` in the home.
const RECORD_QUESTIONS: &str = r#"
    const fs = await import("node:fs");
    ctx.inject(["sessionQuery"], (ctx) => {
        const query = ctx.get("sessionQuery"), observe = query.observeSession;
        query.observeSession = function (id, ...rest) {
            fs.appendFileSync(`${ctx.get("profileContext").home}/asked.txt`, `${id}\n`);
            return observe.call(this, id, ...rest);
        };
    });"#;

#[test]
fn a_type_that_dsh_knows_is_no_damage_and_one_that_it_lacks_is_a_plugins() {
    let scratch = Scratch::generated();
    let [known, lacked] = ["chat", "tools"].map(|kind| scratch.id(kind));
    append(&scratch, known, "session/mood", json!({}));
    append(&scratch, lacked, "session/weather", json!({}));
    let teach = r#"
        const session = await ctx.get("loader").import("@deepseek-ai/dsh-session");
        session.KNOWN_SESSION_EVENT_TYPES.add("session/mood");"#;
    needs_dsh!();
    let mut dsh = linked_with_plugin(&scratch, &format!("{teach}{RECORD_QUESTIONS}"));

    assert_eq!(findings(&scratch, &[], known), json!([["from-newer-dsh", "harmless", false]]));
    assert_eq!(
        findings(&scratch, &[], lacked),
        json!([["unknown-plugin-event", "will-not-open", true]])
    );
    // The list of types settles both, and the other logs are sound.
    assert!(!scratch.home().join("asked.txt").exists());
    let before = scratch.log(known);
    scratch.ok(&["repair", "--apply"]);
    assert!(scratch.log(known) == before);
    assert_eq!(findings(&scratch, &[known], known), json!([["from-newer-dsh", "harmless", false]]));
    assert_eq!(fs::read_to_string(scratch.home().join("asked.txt")).unwrap().trim(), known);
    open(&mut dsh, known);
    open(&mut dsh, lacked);
}

#[test]
fn a_log_that_dsh_opens_by_other_rules_is_no_damage() {
    let scratch = Scratch::generated();
    let id = scratch.id("chat");
    append(&scratch, id, "plan/mode", json!({"phase": "drafting"}));
    assert_eq!(scratch.row(id)["trouble"], "will-not-open");
    // Without projections, DSH does not look into that row.
    let relax = r#"ctx.inject(["sessionQuery"], (ctx) => {
        const query = ctx.get("sessionQuery"), observe = query.observeSession;
        query.observeSession = function (id) { return observe.call(this, id, { projectionMode: "none" }); };
    });"#;
    needs_dsh!();
    let _dsh = linked_with_plugin(&scratch, relax);
    assert_eq!(findings(&scratch, &[], id), json!([["from-newer-dsh", "harmless", false]]));
    assert_eq!(scratch.row(id)["trouble"], Value::Null);
    assert_eq!(scratch.ok(&["repair", "--apply"])["applied"], false);
}

#[test]
fn a_log_that_dsh_refuses_will_not_open_however_sound_it_looks() {
    let scratch = Scratch::generated();
    let [typed, side, odd, loaded] = ["chat", "fork", "tools", "file"].map(|kind| scratch.id(kind));
    append(&scratch, typed, "team/mode", json!({"enabled": true}));
    let mut log = Log::of(&scratch, side);
    log.rows[0]["origin"] = "side".into();
    log.save(&scratch);
    append(&scratch, odd, "todo/write", json!({"todos": [7]}));
    assert_eq!(scratch.ok(&["doctor"])["findings"], json!([]));

    needs_dsh!();
    let mut dsh = linked(&scratch);
    for id in [typed, side] {
        assert_eq!(
            findings(&scratch, &[], id),
            json!([["needs-newer-dsh", "will-not-open", false]])
        );
    }
    assert_eq!(findings(&scratch, &[odd], odd), json!([["dsh-refuses", "will-not-open", false]]));

    // What DSH has in memory says nothing of the file.
    open(&mut dsh, loaded);
    assert_eq!(findings(&scratch, &[loaded], loaded), json!([]));
    fs::write(scratch.log_path(loaded), [scratch.log(loaded), vec![0; 64]].concat()).unwrap();
    assert_eq!(findings(&scratch, &[], loaded), json!([["zero-fill-tail", "will-not-open", true]]));
}

#[test]
fn asking_writes_nothing_and_spares_a_sqlite_store() {
    let scratch = Scratch::generated();
    let id = scratch.id("chat");
    needs_dsh!();
    let _dsh = linked_with_plugin(&scratch, RECORD_QUESTIONS);
    let (run, asked) =
        (scratch.home().join(Path::new("drydock").join("run")), scratch.home().join("asked.txt"));
    let (changed_at, logs) = (run.metadata().unwrap().modified().unwrap(), scratch.logs());
    scratch.ok(&["doctor", id]);
    assert_eq!(run.metadata().unwrap().modified().unwrap(), changed_at);
    assert!(scratch.logs() == logs);

    fs::remove_file(&asked).unwrap();
    fs::create_dir(scratch.home().join("sessions").join(".segments")).unwrap();
    scratch.run(&["doctor", id]);
    assert!(!asked.exists());
}

#[test]
fn a_message_outlasts_a_closing_agent_and_is_never_empty() {
    let scratch = Scratch::generated();
    let id = scratch.id("chat");
    let close_twice = r#"ctx.inject(["sessionController"], (ctx) => {
        const controller = ctx.get("sessionController"), prompt = controller.prompt;
        let refusals = 2;
        controller.prompt = function (...request) {
            if (refusals-- > 0) throw Object.assign(new Error("closed"), { code: "AGENT_CLOSED" });
            return prompt.apply(this, request);
        };
    });"#;
    needs_dsh!();
    let _dsh = linked_with_plugin(&scratch, close_twice);
    scratch.refused(&["send", id, " \u{feff}\u{3000}"], "bad-message");
    let sent = scratch.ok(&["send", id, "Still there?"]);
    assert_eq!(scratch.ok(&["wait", id, string(&sent["requestId"])])["text"], "Noted.");
}
