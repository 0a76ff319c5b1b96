//! Hands on the events that a scan reads, so that nobody has to read and parse them again.

use dsh_log::{Ending, Event, Header, Mark};

use super::SessionEntry;

/// Is offered each log that a refresh reads from its start.
pub trait ScanListener: Sync {
    /// None if it has no use for this log. `entry` has no summary yet, and `mark` is the place
    /// before the first event.
    fn start(
        &self,
        entry: &SessionEntry,
        header: &Header,
        mark: Option<Mark>,
    ) -> Option<Box<dyn LogListener + '_>>;
}

/// Is told the events of one log. It is dropped unfinished if the scan gives up.
pub trait LogListener {
    /// `mark` is the place after `event`.
    fn add(&mut self, event: Event, mark: Option<Mark>);
    fn finish(self: Box<Self>, ending: &Ending);
}
