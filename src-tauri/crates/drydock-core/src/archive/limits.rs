//! How much an archive or a log from outside may hold. All are far above real use.

use std::io;

const MAX_ENTRIES: usize = 1_000_000;
const MAX_NAME_BYTES: usize = 16 << 10;
const MAX_NAME_DEPTH: usize = 256;
/// A ZIP may unpack to this much, and [`MAX_RATIO`] times its own size more.
const FREE_UNPACKED_BYTES: u64 = 2 << 30;
const MAX_RATIO: u64 = 100;
pub const MAX_MANIFEST_BYTES: u64 = 256 << 20;
const MAX_LOG_BYTES: u64 = 4 << 30;
const MAX_LOG_ROWS: u64 = 20_000_000;
const MAX_NESTING: usize = 1000;
/// A parsed value takes some forty times the two bytes that it needs as text.
const MAX_VALUES_IN_ROW: usize = 4_000_000;

fn ensure(holds: bool, otherwise: impl FnOnce() -> String) -> io::Result<()> {
    if holds { Ok(()) } else { Err(io::Error::new(io::ErrorKind::FileTooLarge, otherwise())) }
}

pub fn check_entries(count: usize) -> io::Result<()> {
    ensure(count <= MAX_ENTRIES, || format!("it has more than {MAX_ENTRIES} entries"))
}

pub fn check_name(name: &str) -> io::Result<()> {
    ensure(name.len() <= MAX_NAME_BYTES && name.split('/').count() <= MAX_NAME_DEPTH, || {
        format!("a name in it is over {MAX_NAME_BYTES} bytes long or {MAX_NAME_DEPTH} folders deep")
    })
}

pub fn check_unpacked(unpacked: u64, packed: u64) -> io::Result<()> {
    let limit = packed.saturating_mul(MAX_RATIO).saturating_add(FREE_UNPACKED_BYTES);
    ensure(unpacked <= limit, || format!("it unpacks to more than {} GiB", limit >> 30))
}

pub fn check_manifest(bytes: u64) -> io::Result<()> {
    ensure(bytes <= MAX_MANIFEST_BYTES, || {
        format!("its manifest has more than {} MiB", MAX_MANIFEST_BYTES >> 20)
    })
}

pub fn check_log(rows: u64, bytes: u64) -> io::Result<()> {
    ensure(rows <= MAX_LOG_ROWS, || format!("a log has more than {MAX_LOG_ROWS} rows"))?;
    ensure(bytes <= MAX_LOG_BYTES, || format!("a log has more than {} GiB", MAX_LOG_BYTES >> 30))
}

/// Looks at JSON without parsing it.
pub fn check_shape(json: &[u8]) -> io::Result<()> {
    let is_plain = json.len() <= MAX_VALUES_IN_ROW
        && memchr::memchr2_iter(b'[', b'{', json).nth(MAX_NESTING).is_none();
    let (mut depth, mut values, mut in_string) = (0_usize, 0, false);
    let mut bytes = if is_plain { &[] } else { json }.iter();
    while let Some(byte) = bytes.next() {
        match (in_string, byte) {
            (_, b'"') => in_string = !in_string,
            (true, b'\\') => _ = bytes.next(),
            (false, b'[' | b'{') => (depth, values) = (depth + 1, values + 1),
            (false, b']' | b'}') => depth = depth.saturating_sub(1),
            (false, b',') => values += 1,
            _ => continue,
        }
        ensure(depth <= MAX_NESTING, || format!("it nests more than {MAX_NESTING} levels deep"))?;
        ensure(values <= MAX_VALUES_IN_ROW, || {
            format!("a row has more than {MAX_VALUES_IN_ROW} values")
        })?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_brackets_outside_strings_nest() {
        let deep = "[".repeat(MAX_NESTING + 1);
        assert!(check_shape(deep.as_bytes()).is_err());
        assert!(check_shape(&deep.as_bytes()[1..]).is_ok());
        assert!(check_shape(format!(r#"["\"{deep}"]"#).as_bytes()).is_ok());
        assert!(check_shape("[],".repeat(MAX_NESTING * 2).as_bytes()).is_ok());
    }
}
