//! The starting point of the fuzz targets: see `fuzz/README.md`.

use std::fs;
use std::path::PathBuf;

use drydock_testkit::pack;

use crate::corpus::CORPUS;
use crate::old_formats::rarities;

#[test]
#[ignore = "writes to $FUZZ_CORPUS"]
fn write_the_fuzz_corpus() {
    let corpus = PathBuf::from(std::env::var_os("FUZZ_CORPUS").unwrap());
    let real = CORPUS.iter().map(|sample| pack(&sample.rows));
    for (at, log) in real.chain(rarities("/app".as_ref())).enumerate() {
        for (target, seed) in [("log", zstd::decode_all(&log[..]).unwrap()), ("frames", log)] {
            fs::create_dir_all(corpus.join(target)).unwrap();
            fs::write(corpus.join(target).join(format!("seed-{at}")), seed).unwrap();
        }
    }
}
