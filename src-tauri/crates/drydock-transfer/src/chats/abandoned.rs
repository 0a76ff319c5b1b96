//! An abandoned branch of a chat, as a record in its session. DSH skips a record of a plugin's, so
//! no model is sent it.

use drydock_base::api::Language;
use dsh_log::json::Json;
use dsh_log::rows::ABANDONED;
use dsh_log::{Event, Kind};
use importers::Body;
use serde_json::{Value, json};

/// `id` is the branch's, so that it is written only once.
pub fn record(id: &str, blocks: Vec<Value>, time: i64) -> Event {
    Event::new(Kind::from(ABANDONED), time, json!({"version": 1, "id": id, "content": blocks}))
}

pub fn id_in(event: &Event) -> Option<&str> {
    (event.kind.as_str() == ABANDONED).then(|| event.data["id"].text())
}

pub fn label(tool: &str, language: Language) -> String {
    if language == Language::Zh {
        return format!("[已在 {tool} 中被编辑、重试或撤销，不会发送给模型]");
    }
    format!("[Edited, retried or undone in {tool}. The model is not sent this]")
}

/// The line above each entry of a branch.
pub fn heading(body: &Body, language: Language) -> &'static str {
    let (english, chinese) = match body {
        Body::Prompt(_) => ("User:", "用户："),
        Body::Reply(_) | Body::Model(_) => ("Assistant:", "助手："),
        Body::Reasoning(_) => ("Reasoning:", "思考："),
        Body::Call { .. } => ("Tool call:", "工具调用："),
        Body::Result { .. } => ("Tool result:", "工具结果："),
        Body::Context(_) => ("Context:", "上下文："),
        Body::Summary { .. } => ("Summary:", "摘要："),
    };
    if language == Language::Zh { chinese } else { english }
}
