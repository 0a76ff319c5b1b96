//! A Bloom filter of the byte triples in a text. A Chinese character is one triple by itself.

const MOST_BITS: usize = 1 << 16;
const FEWEST_BITS: usize = 64;

pub fn triples(text: &[u8]) -> impl Iterator<Item = usize> {
    text.array_windows().map(|&[first, second, third]| {
        let triple = u64::from(u32::from_le_bytes([first, second, third, 0]));
        (triple.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 40) as usize
    })
}

/// The smallest filter of `text` in which about a third of the bits are set, or fewer.
pub fn build(text: &[u8]) -> Vec<u8> {
    // A byte for each bit at first, since a plain store is quicker than setting a bit.
    let mut seen = vec![0_u8; (text.len() * 8).next_power_of_two().clamp(FEWEST_BITS, MOST_BITS)];
    let last = seen.len() - 1;
    triples(text).for_each(|triple| seen[triple & last] = 1);
    let set = seen.iter().map(|bit| u32::from(*bit)).sum::<u32>() as usize;
    // Places are taken modulo the length, so laying one half over the other gives a filter too.
    while seen.len() > FEWEST_BITS && set * 5 < seen.len() {
        let upper = seen.split_off(seen.len() / 2);
        seen.iter_mut().zip(upper).for_each(|(lower, upper)| *lower |= upper);
    }
    seen.chunks(8).map(|bits| bits.iter().rfold(0, |byte, bit| byte << 1 | bit)).collect()
}

pub fn may_hold(filter: &[u8], triples: &[usize]) -> bool {
    let last = filter.len().saturating_sub(1);
    triples.iter().all(|triple| {
        filter.get((triple >> 3) & last).is_some_and(|byte| byte & 1 << (triple & 7) != 0)
    })
}
