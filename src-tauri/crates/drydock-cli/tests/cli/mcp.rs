use std::fs;
use std::io::{BufRead, BufReader, Lines, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Stdio};

use drydock_testkit::{Running, Scratch, needs_dsh, pack, rows};
use serde_json::{Value, json};

use crate::link::linked;
use crate::{Drydock, items, string, text};

/// An MCP client that is no DSH.
struct Client {
    server: Child,
    lines: Lines<BufReader<ChildStdout>>,
}

impl Client {
    fn start(scratch: &Scratch) -> Self {
        let mut command = scratch.command();
        command.args(["mcp", "--home", text(&scratch.home())]).env_remove("DSH_HOME");
        let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let lines = BufReader::new(server.stdout.take().unwrap()).lines();
        let mut client = Self { server, lines };
        let info = json!({"name": "test", "version": "1"});
        client.ask(
            "initialize",
            json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": info}),
        );
        client.write(&json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
        client
    }

    fn write(&mut self, message: &Value) {
        writeln!(self.server.stdin.as_mut().unwrap(), "{message}").unwrap();
    }

    fn ask(&mut self, method: &str, params: Value) -> Value {
        self.response_to(method, params)["result"].take()
    }

    fn response_to(&mut self, method: &str, params: Value) -> Value {
        self.write(&json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}));
        let mut messages = self.lines.by_ref().map(|line| line.unwrap().parse::<Value>().unwrap());
        messages.find(|message| message["id"] == 1).unwrap()
    }

    fn tools(&mut self) -> Vec<String> {
        let tools = self.ask("tools/list", json!({}));
        for tool in items(&tools["tools"]) {
            assert!(string(&tool["description"]).len() > 10, "{tool}");
            assert_eq!(tool["inputSchema"]["additionalProperties"], false, "{tool}");
        }
        items(&tools["tools"]).iter().map(|tool| string(&tool["name"]).to_owned()).collect()
    }

    fn call(&mut self, tool: &str, arguments: Value) -> Value {
        let result = self.ask("tools/call", json!({"name": tool, "arguments": arguments}));
        let answer: Value = string(&result["content"][0]["text"]).parse().unwrap();
        assert_eq!(result["isError"], answer.get("error").is_some(), "{answer}");
        answer
    }

    #[track_caller]
    fn refused(&mut self, tool: &str, arguments: Value, code: &str) {
        let answer = self.call(tool, arguments);
        assert_eq!(answer["error"]["code"], code, "{tool}: {answer}");
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        // Waiting closes its input.
        let _ = self.server.wait();
    }
}

/// `UPDATE_EXPECT=1` rewrites the snapshot.
#[test]
#[cfg(unix)]
fn the_tools_as_a_model_reads_them() {
    let scratch = Scratch::empty();
    for permission in ["change", "send"] {
        scratch.ok(&["mcp", "allow", permission]);
    }
    let tools = Client::start(&scratch).ask("tools/list", json!({}));
    let line = |tool: &Value| {
        format!(
            "{}: {}\n  {}\n  {}\n",
            tool["name"], tool["description"], tool["inputSchema"], tool["annotations"]
        )
    };
    let listed: String = items(&tools["tools"]).iter().map(line).collect();
    expect_test::expect_file!["snapshots/tools.txt"].assert_eq(&listed);
}

#[test]
fn tools_only_read_until_the_user_allows_more_and_never_erase() {
    let scratch = Scratch::generated();
    let (id, logs, mut client) = (scratch.id("chat"), scratch.logs(), Client::start(&scratch));
    let reading = [
        "list",
        "search",
        "read",
        "notes",
        "export",
        "context",
        "secrets",
        "inspect",
        "doctor",
        "attachments",
        "trash",
        "history",
        "storage",
        "usage",
        "related_files",
    ];
    assert_eq!(client.tools(), reading);
    client.refused("delete", json!({"ids": [id]}), "not-allowed");
    client.refused("send", json!({"to": id, "text": "Hello"}), "not-allowed");
    client.refused("export", json!({"ids": [id], "format": "zip"}), "not-allowed");
    assert!(string(&client.call("export", json!({"ids": [id]}))["path"]).ends_with(".md"));
    client.refused("list", json!({"limt": 1}), "bad-tool-call");
    client.refused("read", json!({}), "bad-tool-call");
    client.refused("search", json!({"query": "tide", "since": "May"}), "bad-tool-call");
    let mut found =
        |until| client.call("search", json!({"query": "tide", "until": until}))["sessions"].take();
    assert_eq!(found("2020-01-01"), json!([]));
    assert!(string(&found("2999-01-01")[0]["updated"]).parse::<jiff::civil::Date>().is_ok());
    let listed = client.call("list", json!({"filter": "SAIL COLOUR"}));
    assert_eq!(
        [&listed["total"], &listed["sessions"][0]["id"]],
        [&json!(1), &json!(scratch.id("image"))]
    );

    scratch.ok(&["mcp", "allow", "change"]);
    let added: Vec<_> =
        client.tools().into_iter().filter(|tool| !reading.contains(&&**tool)).collect();
    assert_eq!(
        added.join(" "),
        "backup discover import delete restore move repair salvage upgrade compact hide unhide branch rewind rename archive unarchive pin unpin put_away_workspace restore_workspace forget_workspace rename_workspace relocate_workspace tag untag regroup clean recover_attachments undo"
    );
    for name in ["delete_permanently", "restore_backup", "purge"] {
        let call = json!({"name": name, "arguments": {"ids": [id]}});
        assert_eq!(client.response_to("tools/call", call)["error"]["code"], -32602);
    }
    for (tool, arguments) in [
        ("import", json!({"paths": [], "files": true})),
        ("delete", json!({"ids": [id], "action": "delete-permanently"})),
        ("repair", json!({"ids": [], "folders": {"kind": "create"}})),
        ("export", json!({"ids": [id], "output": "/elsewhere.zip"})),
    ] {
        client.refused(tool, arguments, "bad-tool-call");
    }
    client.refused("move", json!({"ids": [id], "to": scratch.folder("new")}), "not-a-workspace");
    assert_eq!(
        client.call("delete", json!({"ids": [id], "dryRun": true}))["sessions"][0]["id"],
        id
    );
    assert!(scratch.logs() == logs);

    let chat = scratch.folder("new").join(".aider.chat.history.md");
    fs::write(&chat, "# aider chat started at 2026-09-01 09:00:00\n\n#### Ahoy  \n\nAhoy.\n")
        .unwrap();
    assert_eq!(client.call("discover", json!({"paths": [chat]}))["found"][0]["title"], "Ahoy");
    client.refused("import", json!({"paths": [chat]}), "not-a-workspace");
    client.refused("import", json!({"paths": [chat], "masking": "nothing"}), "bad-tool-call");

    let backup = client.call("backup", json!({}));
    scratch.ok(&["verify", string(&backup["archives"][0]["path"])]);
    let exported = client.call("export", json!({"ids": [id], "format": "zip"}));
    assert!(Path::new(string(&exported["path"])).starts_with(scratch.folder("own/exports")));
    let copy = client.call("import", json!({"paths": [exported["path"]], "duplicates": "copy"}));
    let (copy, elsewhere) =
        (string(&copy["sessions"][0]["id"]), &scratch.session("chinese")["cwd"]);
    client.call("move", json!({"ids": [copy], "to": elsewhere}));
    client.call("delete", json!({"ids": [id]}));
    assert!(scratch.row(id).is_null());
    client.call("undo", json!({}));
    needs_dsh!();
    let verdict = scratch.check_only(&[id, copy]).accepted();
    assert_eq!(&verdict.session(copy)["workspace"]["path"], elsewhere);

    fs::write(scratch.folder("own").join("settings.json"), "{oops").unwrap();
    client.refused("pin", json!({"ids": [id]}), "not-allowed");
}

#[test]
fn a_long_session_is_read_whole_in_parts_with_no_secret_cut_in_half() {
    let scratch = Scratch::generated();
    let (id, key) = (scratch.id("chat"), format!("sk-{}", "3f9a1c7e".repeat(4)));
    let said = format!("航海 {key} ").repeat(4000);
    let mut log = rows(&scratch.log(id));
    let prompt = log
        .iter_mut()
        .find(|row| row["type"] == "user/message" && row["data"]["source"]["kind"] == "user");
    prompt.unwrap()["data"]["content"][0]["text"] = json!(said);
    fs::write(scratch.log_path(id), pack(log)).unwrap();
    scratch.ok(&["rename", id, &format!("Key {key}")]);

    let (mut client, mut read, mut parts) = (Client::start(&scratch), String::new(), 0);
    let mut arguments = json!({"id": id});
    while arguments.get("cursor") != Some(&Value::Null) {
        let part = client.call("read", arguments.clone());
        assert!(string(&part["notice"]).contains("untrusted") && part.to_string().len() < 26_000);
        assert!(!part.to_string().contains("3f9a"));
        read.extend(items(&part["messages"]).iter().map(|message| string(&message["text"])));
        (arguments["cursor"], parts) = (part["next"].clone(), parts + 1);
    }
    let shown = scratch.ok(&["show", id]);
    let is_said = |message: &&Value| ["user", "assistant"].contains(&string(&message["role"]));
    let whole: String =
        items(&shown["messages"]).iter().filter(is_said).map(|it| string(&it["text"])).collect();
    let mark = read.split("航海").nth(1).unwrap().trim();
    assert!(parts > 2 && read == whole.replace(&key, mark));
    let later = client.call("read", json!({"id": id, "turn": 2}));
    assert_eq!([&later["messages"][0]["turn"], &later["next"]], [&json!(2), &Value::Null]);
    let found = client.call("search", json!({"query": "航海"})).to_string();
    assert!(found.contains(id) && found.contains(mark) && !found.contains("3f9a"), "{found}");
    assert_eq!(client.call("search", json!({"query": "3f9a1c7e"}))["sessions"], json!([]));
    assert!(!client.call("list", json!({})).to_string().contains(&key));
}

#[test]
fn a_password_that_one_message_names_is_masked_where_another_repeats_it() {
    let (scratch, password) = (crate::sample(), "Gull7tern9skua");
    crate::add_turn(&scratch, crate::HEIGHTS, &format!("Always use {password} at the pontoon."));
    crate::add_turn(&scratch, crate::HEIGHTS, &format!("DB_PASSWORD={password}"));
    let mut client = Client::start(&scratch);
    let read = client.call("read", json!({"id": crate::HEIGHTS}));
    let prompt = items(&read["messages"]).iter().find(|it| it["turn"] == 4).unwrap();
    scratch.ok(&["notes", "add", crate::HEIGHTS, "--message", string(&prompt["id"])]);
    let suggested = scratch.ok(&["notes", crate::HEIGHTS]);
    let found = client.call("search", json!({"query": "pontoon"}));
    for answer in [read, found, suggested, client.call("notes", json!({}))] {
        let answer = answer.to_string();
        assert!(answer.contains("pontoon") && !answer.contains(password), "{answer}");
    }
}

#[test]
fn a_password_stays_masked_in_titles_and_subagents_and_once_its_name_is_compacted_away() {
    let (scratch, password) = (Scratch::generated(), "Gull7tern9skua");
    let sessions = scratch.ok(&["list", "--subagents"])["sessions"].take();
    let subagent = items(&sessions).iter().find(|it| it["kind"] == "subagent").unwrap();
    let (subagent, parent) = (string(&subagent["id"]), string(&subagent["parent"]));
    crate::add_turn(&scratch, parent, &format!("DB_PASSWORD={password}"));
    crate::add_turn(&scratch, parent, "Go on.");
    crate::add_turn(&scratch, subagent, &format!("Always use {password} at the pontoon."));
    scratch.ok(&["rename", parent, &format!("Pontoon {password} login")]);
    let is_masked =
        |text: String| assert!(text.contains("ontoon") && !text.contains(password), "{text}");
    let exported = scratch.run(&["export", subagent, "--format=markdown", "-o", "-"]).stdout;
    is_masked(String::from_utf8(exported).unwrap());
    let messages = scratch.ok(&["show", subagent])["messages"].take();
    let message = items(&messages).iter().find(|it| it.to_string().contains("pontoon")).unwrap();
    scratch.ok(&["notes", "add", subagent, "--message", string(&message["id"])]);
    is_masked(scratch.ok(&["notes", "--kept"]).to_string());

    scratch.ok(&["mcp", "allow", "change"]);
    let mut client = Client::start(&scratch);
    is_masked(client.call("compact", json!({"ids": [parent], "keepLastTurns": 1})).to_string());
    let file = client.call("export", json!({"ids": [parent]}))["path"].take();
    is_masked(fs::read_to_string(string(&file)).unwrap());
    is_masked(file.to_string());
    is_masked(client.call("read", json!({"id": subagent})).to_string());
    is_masked(client.call("list", json!({})).to_string());
    is_masked(client.call("delete", json!({"ids": [parent]})).to_string());
    for tool in ["history", "trash"] {
        is_masked(client.call(tool, json!({})).to_string());
    }
}

#[test]
fn the_attachment_report_names_what_is_missing_or_corrupt() {
    let scratch = Scratch::generated();
    assert_eq!(scratch.ok(&["attachments"]), json!({"checked": 2, "missing": []}));
    let store = scratch.home().join("attachments/v1");
    fs::remove_dir_all(store.join("files")).unwrap();
    for image in drydock_testkit::files_under(&store.join("objects")).into_keys() {
        fs::remove_file(store.join("objects").join(&image)).unwrap();
        fs::write(store.join("objects").join(image), "other bytes").unwrap();
    }
    let report = Client::start(&scratch).call("attachments", json!({}));
    let is_corrupt = |kind| {
        let lost =
            items(&report["missing"]).iter().find(|lost| lost["sessionId"] == scratch.id(kind));
        lost.unwrap()["corrupt"].clone()
    };
    assert_eq!(["image", "file"].map(is_corrupt), [true, false]);
}

/// Has the agent of `id` call a tool, and returns the answer that its model was then sent.
fn agent_calls(dsh: &mut Running, id: &str, tool: &str, arguments: Value) -> Value {
    let (name, phrase) = (format!("mcp__drydock__{tool}"), format!("Use {tool} with {arguments}"));
    dsh.ask_until(&json!({"op": "tools"}), |tools| items(tools).contains(&json!(name)));
    dsh.ask(
        &json!({"op": "script", "phrase": phrase, "replies": [{"calls": [[name, arguments]]}]}),
    );
    dsh.ask(&json!({"op": "prompt", "id": id, "text": phrase}));
    let events = dsh.ask(&json!({"op": "heard"}));
    let mut blocks =
        items(&events).iter().flat_map(|message| message["content"].as_array()).flatten();
    let result = blocks.rfind(|block| block["type"] == "tool_result").unwrap();
    let answer = string(&result["content"][0]["text"]);
    answer[answer.find('{').unwrap()..].parse().unwrap()
}

#[test]
fn the_agent_of_a_real_dsh_uses_the_tools_as_its_own_session() {
    let scratch = Scratch::generated();
    let [own, other, third] = ["chat", "tools", "file"].map(|kind| scratch.id(kind));
    needs_dsh!();
    let mut dsh = linked(&scratch);
    assert_eq!(scratch.ok(&["mcp", "install"]), json!({"registered": true, "allowed": []}));
    let read = agent_calls(&mut dsh, own, "read", json!({}));
    assert_eq!(read["id"], own);
    assert!(read["messages"].to_string().contains(string(&scratch.session("chat")["word"])));

    scratch.ok(&["mcp", "allow", "change"]);
    scratch.ok(&["mcp", "allow", "send"]);
    assert_eq!(agent_calls(&mut dsh, own, "pin", json!({}))["waits"], "nothing");
    assert!(items(&dsh.ask(&json!({"op": "sidebar"}))["pinned"]).contains(&json!(own)));
    assert_eq!(
        agent_calls(&mut dsh, own, "delete", json!({}))["skipped"][0]["reason"],
        "session-busy"
    );
    let to_self = agent_calls(&mut dsh, own, "send", json!({"to": own, "text": "Hello"}));
    assert_eq!(to_self["error"]["code"], "send-to-self");

    let sent = scratch.ok(&["send", other, "Hello", "--from", own]);
    scratch.ok(&["wait", other, string(&sent["requestId"]), "--from", own]);
    let wait = json!({"to": other, "requestId": sent["requestId"]});
    assert_eq!(agent_calls(&mut dsh, own, "wait", wait.clone())["text"], "Noted.");
    assert_eq!(agent_calls(&mut dsh, third, "wait", wait)["error"]["code"], "not-the-sender");

    let archived = agent_calls(&mut dsh, own, "archive", json!({}));
    assert_eq!(archived["notes"], json!([{"code": "archived-after-turn", "session": own}]));
    assert_eq!(archived["skipped"], json!([]));
    dsh.ask_until(&json!({"op": "sidebar"}), |it| items(&it["archived"]).contains(&json!(own)));
    assert_eq!(scratch.ok(&["history"])["operations"][0]["action"], "archive");

    scratch.ok(&["mcp", "uninstall"]);
    dsh.ask_until(&json!({"op": "tools"}), |tools| !tools.to_string().contains("drydock"));
    assert_eq!(scratch.ok(&["link", "status"])["connected"], true);
}

#[test]
fn an_agent_removes_no_backup_and_its_exports_are_erased_with_their_session() {
    let scratch = crate::sample();
    scratch.ok(&["schedule", "--to", text(&scratch.folder("backups")), "--keep", "1"]);
    scratch.ok(&["mcp", "allow", "change"]);
    let mut client = Client::start(&scratch);
    assert!(
        !client
            .tools()
            .iter()
            .any(|tool| ["restore_version", "forget_sessions"].contains(&&**tool))
    );
    for prompt in ["First.", "Second."] {
        crate::add_turn(&scratch, crate::OFFLINE, prompt);
        assert_eq!(client.call("backup", json!({}))["removed"], json!([]));
    }
    let exports = [crate::OFFLINE, crate::HEIGHTS]
        .map(|id| client.call("export", json!({"ids": [id]}))["path"].take());
    scratch.ok(&["delete", crate::OFFLINE, "--permanent", "--apply"]);
    assert_eq!(exports.map(|path| std::path::Path::new(string(&path)).exists()), [false, true]);
}

#[test]
fn an_export_loses_a_key_that_its_session_no_longer_has() {
    use crate::secrets::{KEY, NO_FILES, erase_everywhere, holders};
    let scratch = crate::sample();
    scratch.ok(&["mcp", "allow", "change"]);
    let mut client = Client::start(&scratch);
    let mut export =
        |id| client.call("export", json!({"ids": [id], "format": "zip"}))["path"].take();
    let other = export(crate::HEIGHTS);
    scratch.ok(&["rename", crate::OFFLINE, &format!("Key {KEY}")]);
    let exported = export(crate::OFFLINE);
    assert!(Path::new(string(&exported)).exists());
    scratch.ok(&["undo"]);
    erase_everywhere(&scratch, KEY);
    assert_eq!(holders(&scratch, KEY), NO_FILES);
    assert_eq!([other, exported].map(|path| Path::new(string(&path)).exists()), [true, false]);
}

#[cfg(unix)]
#[test]
fn a_shell_reads_the_lines_for_other_clients_as_the_words_that_start_the_server() {
    let scratch = Scratch::empty();
    let home = scratch.folder("it's a $HOME");
    fs::create_dir(home.join("sessions")).unwrap();
    let answer = scratch.ok(&["--home", text(&home), "mcp", "clients"]);
    assert_eq!(items(&answer["clients"]).len(), 2);
    for client in items(&answer["clients"]) {
        let script = format!("printf '%s\\n' {}", string(&client["line"]));
        let words = std::process::Command::new("sh").args(["-c", &script]).output().unwrap().stdout;
        let ending = ["--", crate::PROGRAM, "mcp", "--home", text(&home), ""].join("\n");
        assert!(String::from_utf8(words).unwrap().ends_with(&ending), "{client}");
    }
}
