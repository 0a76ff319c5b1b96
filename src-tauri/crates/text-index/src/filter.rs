//! A Bloom filter of the byte triples in a text. A Chinese character is one triple by itself.

const MOST_BYTES: usize = 1 << 14;
const FEWEST_BYTES: usize = 8;

pub fn triples(text: &[u8]) -> impl Iterator<Item = usize> {
    text.array_windows().map(|&[first, second, third]| {
        let triple = u64::from(u32::from_le_bytes([first, second, third, 0]));
        (triple.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 40) as usize
    })
}

/// The smallest filter of `text` in which about a third of the bits are set, or fewer.
pub fn build(text: &[u8]) -> Vec<u8> {
    let mut filter = vec![0; text.len().next_power_of_two().clamp(FEWEST_BYTES, MOST_BYTES)];
    let last = filter.len() - 1;
    for triple in triples(text) {
        filter[(triple >> 3) & last] |= 1 << (triple & 7);
    }
    let set: usize = filter.iter().map(|byte: &u8| byte.count_ones() as usize).sum();
    // Places are taken modulo the length, so laying one half over the other gives a filter too.
    while filter.len() > FEWEST_BYTES && set * 5 < filter.len() * 8 {
        let upper = filter.split_off(filter.len() / 2);
        filter.iter_mut().zip(upper).for_each(|(lower, upper)| *lower |= upper);
    }
    filter
}

pub fn may_hold(filter: &[u8], triples: &[usize]) -> bool {
    let last = filter.len().saturating_sub(1);
    triples.iter().all(|triple| {
        filter.get((triple >> 3) & last).is_some_and(|byte| byte & 1 << (triple & 7) != 0)
    })
}
