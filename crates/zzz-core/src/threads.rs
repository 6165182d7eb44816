//! Overlapping two pieces of work.

/// Runs `here` on this thread and `there` on another. Unlike `rayon::join`, it keeps the pool's
/// threads free for scanning while one side only waits for git.
pub(crate) fn side_by_side<A, B: Send>(
    here: impl FnOnce() -> A,
    there: impl FnOnce() -> B + Send,
) -> (A, B) {
    std::thread::scope(|scope| {
        let there = scope.spawn(there);
        (here(), there.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}
