//! Threads for work that mostly waits for the disk.

/// A disk flushes several files in about the time of one.
const FEWEST_THREADS: usize = 8;
/// For fewer files, starting threads takes longer than it saves.
const FEWEST_FILES: usize = 64;

/// Runs `work`, whose parallel iterators write and flush about `files` files.
pub(super) fn with_disk_threads<T: Send>(files: usize, work: impl FnOnce() -> T + Send) -> T {
    if files >= FEWEST_FILES
        && rayon::current_num_threads() < FEWEST_THREADS
        && let Ok(pool) = rayon::ThreadPoolBuilder::new().num_threads(FEWEST_THREADS).build()
    {
        return pool.install(work);
    }
    work()
}
