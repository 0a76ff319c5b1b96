//! The Cursor CLI's `store.db`: one chat, as blobs that name each other by hash.

use std::collections::{BTreeMap, HashMap};

use prost::Message;
use serde_json::{Value, json};

use crate::input::ChatDatabase;
use crate::json::ChatJson;
use crate::limits::{MAX_PIECES, MAX_RECORD_BYTES, check_pieces, record_too_long};
use crate::{ChatError, Conversation, LossReason, Original, Result, content};

/// The fields of Cursor's `ConversationStateStructure` that lead to messages.
#[derive(Message)]
struct CursorState {
    /// What the model is sent now.
    #[prost(bytes, repeated, tag = "1")]
    messages: Vec<Vec<u8>>,
    #[prost(string, repeated, tag = "9")]
    folders: Vec<String>,
    #[prost(bytes, repeated, tag = "13")]
    archives: Vec<Vec<u8>>,
}

/// The messages that one summary replaced.
#[derive(Message)]
struct SummarisedMessages {
    #[prost(bytes, repeated, tag = "1")]
    messages: Vec<Vec<u8>>,
}

pub fn read(database: &ChatDatabase) -> Result<Conversation> {
    let row = database.rows("SELECT value FROM meta WHERE key = '0'", [])?.pop();
    let meta = hex::decode(row.unwrap_or_default()["value"].text()).map_err(damaged)?;
    let meta = parsed(&meta);
    // One blob can be named any number of times, so the file's size is no bound.
    let mut allowance = MAX_RECORD_BYTES;
    let mut blob = |id: &str| {
        let blob = database.bytes("SELECT data FROM blobs WHERE id = ?", [id])?.unwrap_or_default();
        allowance =
            allowance.checked_sub((id.len() + blob.len()) as u64).ok_or_else(record_too_long)?;
        Ok::<_, ChatError>(blob)
    };
    let root = blob(meta["latestRootBlobId"].text())?;
    let state = CursorState::decode(&*root).map_err(damaged)?;
    let (mut ids, mut missing_lists) = (Vec::new(), u32::from(root.is_empty()));
    for archive in &state.archives {
        let archive = blob(&hex::encode(archive))?;
        missing_lists += u32::from(archive.is_empty());
        ids.extend(SummarisedMessages::decode(&*archive).map_err(damaged)?.messages);
    }
    let ids: Vec<_> = ids.iter().chain(&state.messages).map(hex::encode).collect();
    let messages = ids.iter().map(|id| Ok(parsed(&blob(id)?))).collect::<Result<Vec<_>>>()?;
    let mut rewound = BTreeMap::<_, Vec<_>>::new();
    for (position, id) in unlisted_blobs(database, &ids)? {
        let message = parsed(&blob(&id)?);
        if message["role"].is_string() {
            rewound.entry(position).or_default().push(message);
        }
    }

    let mut chat = Conversation {
        id: meta["agentId"].plain(),
        title: meta["name"].name().filter(|name| name != "New Agent"),
        folder: state.folders.last().and_then(|folder| json!(folder).folder()),
        ..Conversation::default()
    };
    chat.at(&meta["createdAt"]).model(&meta["lastUsedModel"]);
    let add =
        |chat: &mut Conversation, message| chat.record(message, |it| add_message(it, message));
    for position in 0..=messages.len() {
        if let Some(unlisted) = rewound.get(&position) {
            let add_all = |chat: &mut Conversation| unlisted.iter().for_each(|it| add(chat, it));
            // Only whole lists prove that a message was taken off them.
            if missing_lists == 0 {
                chat.add_abandoned(add_all);
            } else {
                add_all(&mut chat);
            }
        }
        if let Some(message) = messages.get(position) {
            add(&mut chat, message);
        }
    }
    (0..missing_lists).for_each(|_| chat.unreadable_record());
    let original = json!({"meta": meta, "messages": messages, "rewound": rewound});
    chat.original = Some(Original::Records(original.to_string()));
    Ok(chat)
}

/// The JSON blobs that are not `listed`, such as the messages that a rewind took off the list.
/// Each comes with how many listed ones precede it, going by the order in which they were stored.
fn unlisted_blobs(database: &ChatDatabase, listed: &[String]) -> Result<Vec<(usize, String)>> {
    let query = "SELECT id FROM blobs WHERE substr(CAST(data AS BLOB), 1, 1) = x'7b'
        ORDER BY rowid LIMIT ?";
    let rows = database.rows(query, [MAX_PIECES as i64 + 1])?;
    check_pieces(rows.len())?;
    // A blob that is listed twice was stored the first time.
    let places: HashMap<_, _> =
        listed.iter().enumerate().rev().map(|(at, id)| (&**id, at)).collect();
    let (mut unlisted, mut position) = (Vec::new(), 0);
    for id in rows.iter().map(|row| row["id"].text()) {
        match places.get(id) {
            Some(at) => position = position.max(at + 1),
            None => unlisted.push((position, id.to_owned())),
        }
    }
    Ok(unlisted)
}

fn add_message(chat: &mut Conversation, message: &Value) {
    let (content, extras) = (&message["content"], &message["providerOptions"]["cursor"]);
    match message["role"].text() {
        _ if extras["isSummary"] == true => chat.summary(content::words(content), 0),
        "system" => chat.leave_out(LossReason::Instructions),
        "user" => {
            // What is typed is always inside `user_query`, so any other element is Cursor's.
            let parts = chat.parts(content);
            chat.user_within(parts, "user_query", &["<"]);
        }
        "assistant" => chat.assistant(content),
        "tool" => {
            let failed = extras["highLevelToolCallResult"]["isError"] == true;
            for block in content.items() {
                chat.result(block["toolCallId"].text(), &block["result"], failed);
            }
        }
        _ => chat.lose(LossReason::UnreadableRecord, 1),
    }
}

fn parsed(blob: &[u8]) -> Value {
    crate::json::parse(&String::from_utf8_lossy(blob)).unwrap_or_default()
}

fn damaged(error: impl ToString) -> ChatError {
    ChatError::Damaged(error.to_string())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Body, Replaced};

    fn read_store(blobs: &[(u8, Vec<u8>)]) -> Result<Conversation> {
        let file = tempfile::NamedTempFile::new()?;
        let store = rusqlite::Connection::open(&file)?;
        store.execute_batch("CREATE TABLE meta (key, value); CREATE TABLE blobs (id, data)")?;
        let meta = json!({"agentId": "a", "name": "New Agent", "latestRootBlobId": "00"});
        store.execute("INSERT INTO meta VALUES ('0', ?)", [hex::encode(meta.to_string())])?;
        for (id, blob) in blobs {
            store.execute("INSERT INTO blobs VALUES (?, ?)", (hex::encode([*id]), blob))?;
        }
        let mut found = Conversation::default();
        crate::read(file.path(), &std::env::temp_dir(), None, |_, chat| {
            found = chat;
            Ok(())
        })?;
        Ok(found)
    }

    #[test]
    fn summarised_messages_come_before_those_that_the_model_still_sees() {
        let call = json!({"type": "tool-call", "toolCallId": "c", "toolName": "Shell", "args": {}});
        let messages = [
            json!({"role": "user", "content": "<user_info>linux</user_info><rules>be brief</rules>"}),
            json!({"role": "user", "content": "<user_query>Run it</user_query>"}),
            json!({"role": "assistant", "content": [call]}),
            json!({"role": "tool", "content": [{"toolCallId": "c", "result": "No."}],
                "providerOptions": {"cursor": {"highLevelToolCallResult": {"isError": true}}}}),
            json!({"role": "user", "content": "It failed.", "providerOptions": {"cursor": {"isSummary": true}}}),
            json!({"role": "assistant", "content": "Sorry."}),
        ];
        let mut blobs: Vec<_> = (1..).zip(messages.map(|it| it.to_string().into_bytes())).collect();
        // Message 7 is missing, and field 10 is none of ours.
        blobs.push((
            0,
            b"\x0a\x01\x05\x0a\x01\x06\x0a\x01\x07\x4a\x02/p\x50\x01\x6a\x01\x09".into(),
        ));
        blobs.push((9, b"\x0a\x01\x01\x0a\x01\x02\x0a\x01\x03\x0a\x01\x04".into()));

        let chat = read_store(&blobs).unwrap();
        assert_eq!([chat.title.unwrap(), chat.folder.unwrap()], ["Run it", "/p"]);
        assert_eq!(chat.losses, [(LossReason::UnreadableRecord, 1)].into());
        let context = ["<user_info>linux</user_info>", "<rules>be brief</rules>"];
        assert_eq!(
            chat.entries.into_iter().map(|entry| entry.body).collect::<Vec<_>>(),
            [
                Body::Context(context.map(Into::into).into()),
                Body::Prompt(vec!["Run it".into()]),
                Body::Call { id: "c".into(), name: "Shell".into(), arguments: "{}".into() },
                Body::Result { id: "c".into(), output: vec!["No.".into()], failed: true },
                Body::Summary { text: "It failed.".into(), replaces: Replaced::AllButLast(0) },
                Body::Reply("Sorry.".into()),
            ]
        );
    }

    #[test]
    fn messages_that_a_rewind_took_off_the_list_are_folded_where_they_were_said() {
        let said = ["a", "b", "c", "d", "e"].map(|it| json!({"role": "assistant", "content": it}));
        let mut blobs: Vec<_> = (1..).zip(said.map(|it| it.to_string().into_bytes())).collect();
        blobs.extend([(0, b"\x0a\x01\x01\x0a\x01\x04".into()), (9, br#"{"todos": []}"#.into())]);
        let chat = read_store(&blobs).unwrap();
        assert_eq!(crate::testing::outline(&chat), "a (b c) d (e)");
    }

    #[test]
    fn nothing_is_folded_when_a_list_of_messages_is_missing() {
        let said = ["a", "b", "c"].map(|it| json!({"role": "assistant", "content": it}));
        let without_root: Vec<_> = (1..).zip(said.map(|it| it.to_string().into_bytes())).collect();
        let without_archive =
            [&without_root[..], &[(0, b"\x0a\x01\x03\x6a\x01\x09".into())]].concat();
        for blobs in [without_root, without_archive] {
            let chat = read_store(&blobs).unwrap();
            assert_eq!(crate::testing::outline(&chat), "a b c");
            assert_eq!(chat.losses, [(LossReason::UnreadableRecord, 1)].into());
        }
    }

    #[test]
    fn a_blob_that_is_named_over_and_over_is_refused() {
        let blobs = [(0, b"\x0a\x01\x01".repeat(1000)), (1, vec![b'x'; 1 << 20])];
        assert!(matches!(read_store(&blobs), Err(ChatError::TooLarge(_))));
    }
}
