//! What the tests of the sources share.

use serde_json::Value;

use crate::{Body, Conversation, Entry, Replaced, Result};

/// The chats in a file at `path` that holds `bytes`.
pub fn read_file(path: &str, bytes: &[u8]) -> Result<Vec<Conversation>> {
    let (folder, mut chats) = (tempfile::tempdir()?, Vec::new());
    let file = folder.path().join(path);
    file.parent().map_or(Ok(()), std::fs::create_dir_all)?;
    std::fs::write(&file, bytes)?;
    crate::read(&file, folder.path(), None, |_, chat| {
        chats.push(chat);
        Ok(())
    })?;
    Ok(chats)
}

/// The one chat in a file with a line for each of `records`.
pub fn read_lines(records: &[Value]) -> Conversation {
    let lines: String = records.iter().map(|record| format!("{record}\n")).collect();
    let [chat] = read_file("chat.jsonl", lines.as_bytes()).unwrap().try_into().unwrap();
    chat
}

/// Such as `>prompt reply (>abandoned) {context} [summary -1]`, where the summary spares one entry.
pub fn outline(chat: &Conversation) -> String {
    let mut words = Vec::new();
    for at in 0..=chat.entries.len() {
        for branch in chat.abandoned.iter().filter(|branch| branch.position == at) {
            let inside: Vec<_> = branch.entries.iter().filter_map(word).collect();
            words.push(format!("({})", inside.join(" ")));
        }
        words.extend(chat.entries.get(at).and_then(word));
    }
    words.join(" ")
}

fn word(entry: &Entry) -> Option<String> {
    let parts = entry.body.texts().collect::<Vec<_>>().join("|");
    Some(match &entry.body {
        Body::Prompt(_) => format!(">{parts}"),
        Body::Context(_) => format!("{{{parts}}}"),
        Body::Reply(text) => text.clone(),
        Body::Call { name, .. } => format!("{name}?"),
        Body::Result { .. } => format!("={parts}"),
        Body::Summary { text, replaces: Replaced::AllButLast(kept) } => format!("[{text} -{kept}]"),
        Body::Summary { text, replaces: Replaced::Last(count) } => format!("[{text} {count}]"),
        Body::Model(_) | Body::Reasoning(_) => return None,
    })
}
