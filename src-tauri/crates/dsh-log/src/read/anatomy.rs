//! The frames of a zstd log, for people who want to see where it is damaged.

use std::io::{self, Read};

use super::frames::{FrameStep, Frames};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct LogFrame {
    pub offset: u64,
    /// How many lines end in what it decodes to.
    pub lines: u64,
    pub state: LogFrameState,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum LogFrameState {
    Whole,
    /// The file ends inside it, which is no damage.
    Torn,
    /// A bad frame, or bytes that are no frame.
    Damaged,
}

/// Each reaches to the next, and the last to the end of the file.
pub fn frames(source: impl Read) -> io::Result<Vec<LogFrame>> {
    let (mut walker, mut text, mut frames) = (Frames::new(source, 0)?, Vec::new(), Vec::new());
    let (mut offset, mut lines) = (0, 0);
    loop {
        let step = walker.decode(&mut text)?;
        lines += memchr::memchr_iter(b'\n', &text).count() as u64;
        text.clear();
        let (state, next) = match step {
            FrameStep::Text => continue,
            FrameStep::Boundary(next) => (LogFrameState::Whole, next),
            FrameStep::Fault { resume, .. } => (LogFrameState::Damaged, resume),
            FrameStep::End { torn } => {
                if torn {
                    frames.push(LogFrame { offset, lines, state: LogFrameState::Torn });
                }
                return Ok(frames);
            }
        };
        frames.push(LogFrame { offset, lines, state });
        (offset, lines) = (next, 0);
    }
}
