//! Counts the lines that masking changes in the files whose paths come on standard input, and
//! prints each of them.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use redact::{RedactOptions, Redactor};

fn main() {
    let redactor = Redactor::new(RedactOptions::default());
    let (mut lines, mut changed, mut bytes, mut time) = (0, 0, 0, Duration::ZERO);
    for path in std::io::stdin().lines().map_while(Result::ok) {
        let Ok(text) = std::fs::read_to_string(&path) else { continue };
        let start = Instant::now();
        let masked = redactor.mask(&text);
        time += start.elapsed();
        lines += text.lines().count();
        bytes += text.len();
        if masked == text {
            continue;
        }
        let kept: HashSet<_> = masked.lines().collect();
        for (number, line) in text.lines().enumerate().filter(|(_, line)| !kept.contains(line)) {
            changed += 1;
            println!("{path}:{}: {}", number + 1, line.trim());
        }
    }
    eprintln!("{changed} of {lines} lines changed; {} MB in {time:.1?}", bytes / 1_000_000);
}
