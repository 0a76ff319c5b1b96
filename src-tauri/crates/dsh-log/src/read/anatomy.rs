//! The frames of a zstd log, for people who want to see where it is damaged.

use std::io::{self, Read};

use super::frames::{Frames, Step};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Frame {
    pub offset: u64,
    /// How many lines end in what it decodes to.
    pub lines: u64,
    pub state: FrameState,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FrameState {
    Whole,
    /// The file ends inside it, which is no damage.
    Torn,
    /// A bad frame, or bytes that are no frame.
    Damaged,
}

/// Each reaches to the next, and the last to the end of the file.
pub fn frames(source: impl Read) -> io::Result<Vec<Frame>> {
    let (mut walker, mut text, mut frames) = (Frames::new(source, 0)?, Vec::new(), Vec::new());
    let (mut offset, mut lines) = (0, 0);
    loop {
        let step = walker.decode(&mut text)?;
        lines += memchr::memchr_iter(b'\n', &text).count() as u64;
        text.clear();
        let (state, next) = match step {
            Step::Text => continue,
            Step::Boundary(next) => (FrameState::Whole, next),
            Step::Fault { resume, .. } => (FrameState::Damaged, resume),
            Step::End { torn } => {
                frames.extend(torn.then_some(Frame { offset, lines, state: FrameState::Torn }));
                return Ok(frames);
            }
        };
        frames.push(Frame { offset, lines, state });
        (offset, lines) = (next, 0);
    }
}
