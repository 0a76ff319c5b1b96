//! Fetches a chat that someone has shared from DeepSeek's web app. The service is undocumented.

use std::time::Duration;

use crate::sources::deepseek;
use crate::{ChatError, Conversation, Result, Source, json};

/// The one host that is ever asked.
pub const ORIGIN: &str = "https://chat.deepseek.com";
const TIMEOUT: Duration = Duration::from_secs(60);
const MAX_BYTES: u64 = 32 << 20;

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum ShareError {
    #[error("it is not a link to a DeepSeek share")]
    NotALink,
    #[error("the share is private or deleted: {0}")]
    Unavailable(String),
    #[error("the share has no messages")]
    Blank,
    #[error("DeepSeek is limiting requests")]
    RateLimited,
    #[error("{0}")]
    Unreachable(String),
}

/// The id in a share's link, or the id itself.
pub fn id_of(link: &str) -> Option<&str> {
    let link = link.trim();
    let path = link.split(['?', '#']).next()?.trim_end_matches('/');
    let id =
        path.strip_prefix(ORIGIN).and_then(|path| path.strip_prefix("/share/")).unwrap_or(link);
    let is_id = |c: char| c.is_ascii_alphanumeric() || "_-".contains(c);
    Some(id).filter(|id| !id.is_empty() && id.chars().all(is_id))
}

/// `origin` is [`ORIGIN`], but in tests. A redirect is never followed.
pub fn fetch(origin: &str, link: &str, now: i64) -> Result<(&'static Source, Conversation)> {
    let id = id_of(link).ok_or(ChatError::Share(ShareError::NotALink))?;
    let reply =
        get(&format!("{origin}/api/v0/share/content?share_id={id}")).map_err(ChatError::Share)?;
    let reply = json::parse(&reply).map_err(|_| {
        ChatError::Share(ShareError::Unreachable("its answer is not JSON".to_owned()))
    })?;
    Ok((&deepseek::SOURCE, deepseek::shared(reply, now)?))
}

fn get(url: &str) -> std::result::Result<String, ShareError> {
    let agent = crate::http::config().timeout_global(Some(TIMEOUT)).build().new_agent();
    let unreachable = |error: ureq::Error| ShareError::Unreachable(error.to_string());
    let mut reply =
        agent.get(url).header("Accept", "application/json").call().map_err(unreachable)?;
    match reply.status().as_u16() {
        200 => {
            reply.body_mut().with_config().limit(MAX_BYTES).read_to_string().map_err(unreachable)
        }
        429 => Err(ShareError::RateLimited),
        status @ (401 | 403 | 404 | 410) => Err(ShareError::Unavailable(format!("HTTP {status}"))),
        status => Err(ShareError::Unreachable(format!("it answered HTTP {status}"))),
    }
}
