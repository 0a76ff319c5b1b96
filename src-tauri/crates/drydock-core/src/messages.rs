//! Sending a message to a session in a running DSH, and waiting for its reply.

use std::time::{Duration, Instant};

use drydock_base::api::{Error, Job, Reply, ReplyStatus, Result, Sender, SentMessage};
use drydock_catalogue::HomeView;
use dsh_home::link::{self, Link};
use sha2::{Digest, Sha256};

use crate::Drydock;

pub const MAX_WAIT_SECONDS: u32 = 600;
const MAX_MESSAGE_BYTES: usize = 256 << 10;
const MAX_REPLY_BYTES: usize = 65_536;
const POLL_INTERVAL: Duration = Duration::from_millis(200);

impl Drydock {
    /// DSH takes it as a prompt, after the turn that is running.
    pub fn send(&self, from: &Sender, to: &str, text: &str, job: &Job) -> Result<SentMessage> {
        self.journal.check_writable()?;
        // A newer DSH takes an empty prompt as a request to retry, and counts a BOM as white space.
        let is_blank = text.chars().all(|letter| letter.is_whitespace() || letter == '\u{feff}');
        if is_blank || text.len() > MAX_MESSAGE_BYTES {
            return Err(Error::BadMessage { limit: MAX_MESSAGE_BYTES as u32 });
        }
        let view = self.catalogue.view(job)?;
        let recipient = view.resolve(to)?;
        let (id, from) = (recipient.id(), resolve_sender(&view, from));
        if from == Sender::Session(id.clone()) {
            return Err(Error::SendToSelf { id });
        }
        if recipient.header().is_some_and(|header| header.subagent) {
            return Err(Error::IsSubagent { id });
        }
        if view.membership.is_archived(&id) {
            return Err(Error::SendToArchived { id });
        }
        // DSH would take the message, and lose it when the turn fails.
        if let Some(path) = recipient.cwd().filter(|cwd| view.resolve_folder(cwd).is_none()) {
            return Err(Error::FolderGone { id, path: path.to_owned() });
        }
        let link = only_host(&view)?;
        if view.presence.bars(&recipient) {
            return Err(Error::SessionHeld { id });
        }
        let request_id = request_id(&from, &id, &uuid::Uuid::new_v4().simple().to_string());
        link.send(&id, &request_id, &signed(&from, text))?;
        Ok(SentMessage { session_id: id, request_id })
    }

    /// Only looks: running out of time neither resends nor cancels anything.
    pub fn wait(
        &self,
        from: &Sender,
        to: &str,
        request: &str,
        seconds: u32,
        job: &Job,
    ) -> Result<Reply> {
        let deadline = Instant::now() + Duration::from_secs(seconds.min(MAX_WAIT_SECONDS).into());
        let view = self.catalogue.view(job)?;
        let (id, link) = (view.resolve(to)?.id(), only_host(&view)?);
        let serial = request.split('-').nth(1).unwrap_or_default();
        if request != request_id(&resolve_sender(&view, from), &id, serial) {
            return Err(Error::NotTheSender { id, request: request.to_owned() });
        }
        loop {
            let (status, mut text, reason) = match link.reply(&id, request, MAX_REPLY_BYTES)? {
                link::HostReply::NotDelivered => return Err(Error::NotDelivered { id }),
                link::HostReply::Running => (ReplyStatus::Running, String::new(), None),
                link::HostReply::Done { text, reason } => (ReplyStatus::Done, text, reason),
            };
            if status == ReplyStatus::Done || Instant::now() >= deadline {
                let truncated = text.len() > MAX_REPLY_BYTES;
                text.truncate(text.floor_char_boundary(MAX_REPLY_BYTES));
                return Ok(Reply { status, text, truncated, reason });
            }
            job.proceed()?;
            std::thread::sleep(POLL_INTERVAL);
        }
    }
}

fn only_host(view: &HomeView) -> Result<&Link> {
    match view.presence.hosts().collect::<Vec<_>>()[..] {
        [link] => Ok(link),
        _ => Err(Error::LinkNeeded),
    }
}

/// A session's id may be given in part.
fn resolve_sender(view: &HomeView, sender: &Sender) -> Sender {
    match sender {
        Sender::Session(id) => {
            Sender::Session(view.resolve(id).map_or_else(|_| id.clone(), |entry| entry.id()))
        }
        other => other.clone(),
    }
}

/// It ends in a digest of who sent it to whom, so that nothing need be stored to know the sender.
fn request_id(from: &Sender, to: &str, serial: &str) -> String {
    let from = match from {
        Sender::User => "user".to_owned(),
        Sender::Program => "program".to_owned(),
        Sender::Session(id) => format!("session {id}"),
    };
    let digest = Sha256::digest([from.as_str(), to, serial].join("\0"));
    format!("drydock-{serial}-{}", hex::encode(&digest[..8]))
}

/// DSH shows every prompt as the user's, so one that is not says whose it is.
fn signed(from: &Sender, text: &str) -> String {
    match from {
        Sender::User => text.to_owned(),
        Sender::Session(id) => format!("[Sent through Drydock by the agent of {id}]\n\n{text}"),
        Sender::Program => format!("[Sent through Drydock by another program]\n\n{text}"),
    }
}
