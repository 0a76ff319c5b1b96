//! The flags by which both `list` and `search` choose sessions.

use clap::Args;
use drydock_core::api::Inclusion;

#[derive(Args)]
pub struct MarkArgs {
    /// Only the sessions with this tag
    #[arg(long)]
    pub tag: Option<String>,
    /// Only archived sessions
    #[arg(long, conflicts_with = "no_archived")]
    archived: bool,
    /// Leave archived sessions out
    #[arg(long)]
    no_archived: bool,
}

impl MarkArgs {
    pub fn archived(&self) -> Option<Inclusion> {
        if self.archived {
            Some(Inclusion::Only)
        } else {
            self.no_archived.then_some(Inclusion::Without)
        }
    }
}
