//! The link refuses all but Drydock, and never harms the DSH that it is in.
#![cfg(unix)]

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::UnixStream;
use std::path::Path;

use drydock_testkit::{RELEASES, Scratch, files_under, needs_dsh};
use serde_json::{Value, json};

use crate::link::linked;
use crate::{Drydock, string};

#[test]
fn bad_requests_are_refused_and_dsh_stays_up() {
    needs_dsh!();
    let scratch = Scratch::generated();
    let (id, mut dsh, run) =
        (scratch.id("chat"), linked(&scratch), scratch.home().join("drydock/run"));
    let (name, record) = files_under(&run).pop_first().unwrap();
    let record: Value = serde_json::from_slice(&record).unwrap();
    let endpoint = Path::new(string(&record["endpoint"]));
    let mode = |path: &Path| path.metadata().unwrap().permissions().mode() & 0o777;
    assert_eq!([mode(&run.join(name)), mode(endpoint.parent().unwrap())], [0o600, 0o700]);

    let ask = |request: &[u8], proves: bool| {
        let mut stream = UnixStream::connect(endpoint).unwrap();
        let mut lines = BufReader::new(stream.try_clone().unwrap()).lines();
        let mut next = || lines.next().unwrap().unwrap().parse::<Value>().unwrap();
        let proof = run.join(format!("{}.proof", string(&next()["nonce"])));
        if proves {
            fs::write(proof, "").unwrap();
        }
        // A request that is too large is answered before it is all sent.
        let _ = stream.write_all(&[request, b"\n"].concat());
        next()
    };
    let request = |token: &Value, op: &str, params: Value| {
        json!({"token": token, "op": op, "params": params}).to_string().into_bytes()
    };
    let (token, pin) = (&record["token"], json!({"intents": [{"intent": "pin", "session": id}]}));
    let cases = [
        (request(&json!("0".repeat(64)), "amend", pin.clone()), true, "unauthorized"),
        (request(&Value::Null, "status", json!({})), true, "unauthorized"),
        (request(token, "amend", pin.clone()), false, "unauthorized"),
        (request(token, "constructor", json!({})), true, "unknown-op"),
        (b"{\"op\": ".to_vec(), true, "malformed"),
        (b"null".to_vec(), true, "malformed"),
        (vec![0xFF; 99], true, "malformed"),
        (vec![b'['; 3 << 20], true, "too-large"),
    ];
    for (request, proves, code) in cases {
        assert_eq!(ask(&request, proves)["error"]["code"], code);
    }
    for op in ["release", "refresh", "amend", "send", "reply"] {
        let answer = ask(&request(token, op, json!({"ids": 7, "intents": 7, "id": []})), true);
        assert!(answer["error"].is_object(), "{op}: {answer}");
    }
    // A caller that leaves without a word.
    drop(UnixStream::connect(endpoint).unwrap());
    assert_eq!(scratch.row(id)["pinned"], false);

    assert_eq!(ask(&request(token, "amend", pin), true), json!({"result": []}));
    assert_eq!(scratch.row(id)["pinned"], true);
    dsh.ask(&json!({"op": "prompt", "id": id, "text": "Still there?"}));
}

#[test]
fn every_release_starts_with_the_link_and_without_its_file() {
    let scratch = Scratch::empty();
    scratch.ok(&["link", "install"]);
    scratch.ok(&["mcp", "install"]);
    needs_dsh!();
    for has_file in [true, false] {
        for release in RELEASES {
            assert!(scratch.starts(release), "{release} {has_file}");
        }
        fs::remove_dir_all(scratch.home().join("drydock")).unwrap_or_default();
    }
    assert_eq!(scratch.ok(&["link", "status"])["outdated"], true);
    fs::write(scratch.home().join("cordis.patch.yml"), "- a: [").unwrap();
    assert!(!scratch.starts(RELEASES[1]));
    scratch.refused(&["link", "install"], "patch-not-editable");
}
