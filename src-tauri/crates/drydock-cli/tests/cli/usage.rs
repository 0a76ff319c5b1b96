//! `usage` and `prices`.

use drydock_testkit::{first_turn, pack, rows};
use serde_json::{Value, json};

use crate::stored::stored;
use crate::*;

/// Tuesday the 1st of December 2026, at 02:00 UTC: a peak hour.
const PEAK: i64 = 1_796_090_400_000;
const HOUR: i64 = 3_600_000;

/// Each reply has a million tokens of each kind.
fn add_session(scratch: &Scratch, id: &str, replies: &[(&str, i64)]) {
    let header = json!({"type": "session", "version": 4, "id": id, "createdAt": 1, "cwd": scratch.folder("app"), "isSeeded": false, "delegationDepth": 0});
    let log = first_turn(&header, "When is high tide?");
    let mut events = Vec::new();
    for (turn, (model, time)) in (2..).zip(replies) {
        let step = json!({"turn": turn, "step": 1});
        let message = json!({"id": format!("{id}-{turn}"), "role": "assistant", "source": {"kind": "model", "provider": "deepseek", "model": model}, "content": [{"type": "text", "text": "At noon."}]});
        let usage = json!({"inputTokens": 1_000_000, "outputTokens": 1_000_000, "cacheReadTokens": 1_000_000});
        let own = [
            json!({"type": "turn/start", "data": {"turn": turn}}),
            json!({"type": "step/start", "data": step}),
            json!({"type": "assistant/message", "data": {"turn": turn, "step": 1, "message": message, "usage": usage, "stream": []}, "surfaceOp": "append"}),
            json!({"type": "web/deepseek-search-llm-request", "data": {"query": id}}),
            json!({"type": "step/end", "data": step}),
            json!({"type": "turn/end", "data": {"turn": turn, "reason": {"kind": "completed"}}}),
        ];
        events.extend(own.map(|event| (event, *time)));
    }
    let events = events.into_iter().zip(rows(&log).len() - 1..).map(|((mut event, time), seq)| {
        (event["seq"], event["time"]) = (seq.into(), time.into());
        event
    });
    scratch.add_log(&header, [log.clone(), pack(events)].concat());
}

fn by(scratch: &Scratch, grouping: &str, key: &str) -> Vec<Value> {
    column(&scratch.ok(&["usage", "--by", grouping])["rows"], key)
}

#[test]
fn the_cost_follows_the_model_the_hour_and_the_users_prices() {
    let scratch = Scratch::empty();
    add_session(
        &scratch,
        "session-a",
        &[("deepseek-flash", PEAK), ("deepseek-flash", PEAK + 240 * HOUR + 2 * HOUR)],
    );
    add_session(&scratch, "session-b", &[("=own-model", PEAK)]);
    let total = scratch.ok(&["usage"])["total"].take();
    assert_eq!(
        json!([total["inputTokens"], total["unpricedTokens"], total["webSearches"]]),
        json!([3_000_000, 3_000_000, 3])
    );
    assert!((total["cost"].as_f64().unwrap() - 10.04 * 1.5).abs() < 1e-9);
    assert_eq!(by(&scratch, "model", "key"), ["deepseek-flash", "=own-model"]);
    assert_eq!(by(&scratch, "session", "cost")[1], Value::Null);
    assert_eq!(scratch.ok(&["usage", "--since", "2026-12-05"])["total"]["replies"], 1);

    scratch.ok(&["prices", "currency", "USD"]);
    scratch.ok(&["prices", "set", "=Own-Model", "--input=1", "--cache-read=2", "--output=4"]);
    assert_eq!(by(&scratch, "session", "key"), ["session-b", "session-a"]);
    let csv = String::from_utf8(scratch.run(&["usage", "--by=model", "--csv"]).stdout).unwrap();
    assert!(csv.starts_with("\u{feff}key,title,"), "{csv}");
    assert_eq!(csv.lines().nth(1), Some("'=own-model,,1,1000000,1000000,0,1000000,0,1,7.0,USD"));
    scratch.refused(
        &["prices", "set", "x", "--input=-1", "--cache-read=NaN", "--output=1"],
        "bad-price",
    );
    scratch.refused(&["prices", "remove", "deepseek-flash"], "no-own-price");

    scratch.copy_into("own", &stored("v9").join("own"));
    assert_eq!(by(&scratch, "model", "cost")[0], 6.5);
}

#[test]
fn a_reply_counts_once_whatever_copies_it_and_also_when_only_a_fork_has_it() {
    let scratch = Scratch::generated();
    let (chat, by_id) = (scratch.id("chat"), &mut BTreeMap::new());
    for log in scratch.logs().into_values().filter(|bytes| !bytes.is_empty()) {
        for row in rows(&log).iter().filter(|row| !row["data"]["usage"].is_null()) {
            let key = row["data"]["message"]["id"]
                .as_str()
                .map_or_else(|| row.to_string(), str::to_owned);
            by_id.insert(key, row["data"]["usage"]["outputTokens"].as_u64().unwrap());
        }
    }
    let output = || scratch.ok(&["usage"])["total"]["outputTokens"].as_u64().unwrap();
    let (expected, sessions) = (by_id.values().sum::<u64>(), by(&scratch, "session", "key"));
    assert!(expected > 0);
    assert_eq!(output(), expected);
    assert!(!sessions.contains(&json!(scratch.id("subagent"))));

    scratch.ok(&["import", &scratch.export(&[chat, scratch.id("compacted")]), "--duplicates=copy"]);
    scratch.ok(&["branch", scratch.id("tools"), "--at-turn=2"]);
    scratch.ok(&["hide", scratch.id("chinese"), "--turns=1"]);
    scratch.ok(&["unhide", scratch.id("chinese"), "--turns=1"]);
    assert_eq!((output(), by(&scratch, "session", "key")), (expected, sessions));
    scratch.ok(&["delete", scratch.id("tools"), "--apply"]);
    assert_eq!(output(), expected);
}
