//! DeepSeek share links, against a server on loopback.
#![allow(clippy::unwrap_used)]

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::Command;
use std::sync::mpsc::{Receiver, channel};

use drydock_core::api::{EntryBody, ImportRequest, Job, Outcome, Request, Result};
use drydock_core::{Drydock, Environment};
use drydock_testkit::{Scratch, needs_dsh};
use serde_json::{Value, json};

fn share(messages: Value) -> String {
    json!({"code": 0, "msg": "", "data": {"biz_code": 0, "biz_data": {"title": "Tides", "messages": messages}}}).to_string()
}

fn in_fragments() -> String {
    let page = json!({"url": "https://tides.example/moon", "title": "The moon"});
    share(json!([
        {"message_id": 1, "role": "USER", "inserted_at": 1_780_000_000.5, "fragments": [{"id": 1, "type": "REQUEST", "content": "Why tides?"}]},
        {"message_id": 2, "parent_id": 1, "role": "ASSISTANT", "inserted_at": 1_780_000_003, "fragments": [
            {"id": 2, "type": "THINK", "content": "Gravity."},
            {"id": 3, "type": "TOOL_OPEN", "result": page},
            {"id": 4, "type": "RESPONSE", "content": "The moon.[reference:0]", "references": [{"id": 3}]},
        ]},
    ]))
}

fn answer(id: &str) -> (&'static str, String) {
    let flat = json!([
        {"message_id": 1, "role": "USER", "content": "Why waves?"},
        {"message_id": 2, "role": "ASSISTANT", "content": "Wind.", "thinking_content": "Friction."},
    ]);
    match id {
        "fragments" => ("200 OK", in_fragments()),
        "flat" => ("200 OK", share(flat)),
        "blank" => ("200 OK", share(json!([{"message_id": 1, "role": "USER", "fragments": []}]))),
        "private" => {
            ("200 OK", json!({"code": 0, "data": {"biz_code": 1, "biz_msg": "gone"}}).to_string())
        }
        "busy" => ("200 OK", json!({"code": 40029, "msg": "slow down"}).to_string()),
        "throttled" => ("429 Too Many Requests", String::new()),
        "moved" => ("302 Found\r\nLocation: /api/v0/share/content?share_id=flat", String::new()),
        "page" => ("200 OK", "<html>".to_owned()),
        "endless" => ("200 OK", " ".repeat(33 << 20) + &share(flat)),
        _ => ("404 Not Found", String::new()),
    }
}

/// What the next HTTP request asks for.
fn read_target(client: &TcpStream) -> String {
    let lines = BufReader::new(client).lines().map_while(Result::ok);
    let request: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
    request[0].split(' ').nth(1).unwrap().to_owned()
}

fn reply(mut client: &TcpStream, target: &str) {
    let (status, body) = answer(target.rsplit('=').next().unwrap());
    let _ = write!(client, "HTTP/1.1 {status}\r\nContent-Length: {}\r\n\r\n{body}", body.len());
}

/// A Drydock whose shares come from [`answer`], and the paths that it asks for.
fn open(scratch: &Scratch) -> (Drydock, Receiver<String>) {
    let (listener, (log, asked)) = (TcpListener::bind("127.0.0.1:0").unwrap(), channel());
    let share_origin = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for client in listener.incoming().flatten() {
            let path = read_target(&client);
            let _ = log.send(path.clone());
            reply(&client, &path);
        }
    });
    let env = Environment { share_origin, ..Environment::under(&scratch.folder("own")) };
    (Drydock::open(env, &scratch.home()).unwrap(), asked)
}

fn import(drydock: &Drydock, scratch: &Scratch, what: ImportRequest) -> Result<Outcome> {
    let what = ImportRequest { workspace: Some(scratch.folder("project")), ..what };
    drydock.perform(Request::Import(what), &Job::default())
}

fn link(link: &str) -> ImportRequest {
    ImportRequest { links: vec![link.to_owned()], ..ImportRequest::default() }
}

#[test]
fn both_shapes_arrive_with_thinking_and_citations_and_a_saved_reply_is_the_same_chat() {
    let scratch = Scratch::empty();
    let (drydock, asked) = open(&scratch);
    let words_of = |name: &str| {
        let id = import(&drydock, &scratch, link(name)).unwrap().effect.sessions.remove(0).id;
        let entries = drydock.catalogue.page(&id, 0).unwrap().entries.into_iter();
        let words = entries.filter_map(|entry| match entry.body {
            EntryBody::User { text, .. }
            | EntryBody::Assistant { text, .. }
            | EntryBody::Reasoning { text, .. } => Some(text),
            _ => None,
        });
        words.collect::<Vec<_>>()
    };
    assert_eq!(
        words_of("https://chat.deepseek.com/share/fragments/?from=copy#top"),
        ["Why tides?", "Gravity.", "The moon.[[0]](https://tides.example/moon)"]
    );
    assert_eq!(words_of("flat"), ["Why waves?", "Friction.", "Wind."]);
    assert_eq!(asked.recv().unwrap(), "/api/v0/share/content?share_id=fragments");
    needs_dsh!();
    assert_eq!(scratch.check().accepted().sessions().len(), 2);

    let saved = scratch.folder("saved").join("reply.json");
    std::fs::write(&saved, in_fragments()).unwrap();
    let again =
        import(&drydock, &scratch, ImportRequest { paths: vec![saved], ..Default::default() });
    assert_eq!(again.unwrap().effect.skipped[0].reason, "duplicate");
}

#[test]
fn each_failure_names_its_cause_and_only_a_share_is_ever_asked_for() {
    let scratch = Scratch::empty();
    let (drydock, asked) = open(&scratch);
    let cases = [
        ("blank", "share-blank"),
        ("private", "share-unavailable"),
        ("deleted", "share-unavailable"),
        ("busy", "share-rate-limited"),
        ("throttled", "share-rate-limited"),
        ("moved", "share-unreachable"),
        ("page", "share-unreachable"),
        ("endless", "share-unreachable"),
    ];
    let code = |name: &str| import(&drydock, &scratch, link(name)).unwrap_err().code();
    for (id, expected) in cases {
        assert_eq!(code(id), expected, "{id}");
    }
    for other in [
        "https://chat.deepseek.com.invalid/share/flat",
        "https://chat.deepseek.com/share/a/../b",
        "a&b=c",
        "",
    ] {
        assert_eq!(code(other), "not-a-share", "{other}");
    }
    assert_eq!(asked.try_iter().count(), cases.len());
}

/// Plays a proxy for one request, and answers it in the server's place.
fn serve_as_proxy(mut client: &TcpStream, scheme: &str) {
    if scheme == "socks5" {
        let mut greeting = [0; 2];
        client.read_exact(&mut greeting).unwrap();
        client.read_exact(&mut vec![0; greeting[1].into()]).unwrap();
        client.write_all(&[5, 0]).unwrap();
        let mut connect = [0; 10];
        client.read_exact(&mut connect).unwrap();
        assert_eq!(connect[..8], [5, 1, 0, 1, 127, 0, 0, 1]);
        client.write_all(&[5, 0, 0, 1, 127, 0, 0, 1, 0, 0]).unwrap();
    }
    let mut target = read_target(client);
    // A request for a tunnel names only the host.
    if !target.contains("share_id") {
        client.write_all(b"HTTP/1.1 200 OK\r\n\r\n").unwrap();
        target = read_target(client);
    }
    reply(client, &target);
}

/// The proxy is named by the environment, so this test runs itself again with one.
#[test]
fn a_share_is_fetched_through_the_proxy() {
    if std::env::var_os("DRYDOCK_TEST_HAS_PROXY").is_some() {
        let scratch = Scratch::empty();
        let (drydock, asked) = open(&scratch);
        assert_eq!(import(&drydock, &scratch, link("flat")).unwrap().effect.sessions.len(), 1);
        assert_eq!(asked.try_iter().count(), 0);
        return;
    }
    for scheme in ["socks5", "http"] {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = format!("{scheme}://{}", listener.local_addr().unwrap());
        let (log, served) = channel();
        std::thread::spawn(move || {
            for client in listener.incoming().flatten() {
                let _ = log.send(());
                serve_as_proxy(&client, scheme);
            }
        });
        let mut test = Command::new(std::env::current_exe().unwrap());
        test.args(["--exact", "a_share_is_fetched_through_the_proxy"]);
        test.env("DRYDOCK_TEST_HAS_PROXY", "1").env("ALL_PROXY", address);
        let output = test.env("NO_PROXY", "none.invalid").output().unwrap();
        assert!(output.status.success(), "{scheme}: {}", String::from_utf8_lossy(&output.stdout));
        assert!(served.try_recv().is_ok(), "{scheme}");
    }
}
