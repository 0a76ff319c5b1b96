//! The sessions that the tray offers.

use std::cmp::Reverse;
use std::sync::atomic::{AtomicBool, Ordering};

use drydock_core::Drydock;
use drydock_core::api::{Job, ListQuery, Session, SessionKind};
use parking_lot::Mutex;

const MOST: usize = 5;

#[derive(Default)]
pub struct Recent {
    /// Last updated first.
    sessions: Mutex<Vec<Session>>,
    is_current: AtomicBool,
}

impl Recent {
    pub fn sessions(&self) -> Vec<Session> {
        self.sessions.lock().clone()
    }

    pub fn outdate(&self) {
        self.is_current.store(false, Ordering::Relaxed);
    }

    /// Takes in rows that have changed, which spares a look at the whole home unless one of its
    /// own has dropped back.
    pub fn note(&self, changed: &[Session]) {
        let mut sessions = self.sessions.lock();
        for session in changed {
            for was in sessions.extract_if(.., |was| was.id == session.id) {
                if !is_offered(session) || session.updated_at < was.updated_at {
                    self.outdate();
                }
            }
            if is_offered(session) {
                sessions.push(session.clone());
            }
        }
        sessions.sort_by_key(|session| Reverse(session.updated_at));
        sessions.truncate(MOST);
    }

    pub fn renew(&self, drydock: &Drydock) {
        let before = self.sessions();
        if !self.is_current.swap(true, Ordering::Relaxed)
            && let Ok(home) = drydock.list(&ListQuery::default(), &Job::default())
        {
            let latest = home.sessions.iter().filter(is_offered).take(MOST).collect();
            let mut noted_meanwhile = std::mem::replace(&mut *self.sessions.lock(), latest);
            noted_meanwhile.retain(|session| !before.contains(session));
            self.note(&noted_meanwhile);
        }
    }
}

fn is_offered(session: &Session) -> bool {
    session.kind != SessionKind::Subagent && !session.archived && session.turns > 0
}
