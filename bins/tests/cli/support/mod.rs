//! What the tests of every program share.

mod mcp;
mod process;
mod repo;
mod sandbox;
mod terminal;

use std::io::Write;
use std::time::{Duration, Instant};

pub use mcp::McpClient;
pub use process::{Output, Program, Running, is_alive};
pub use repo::Repo;
pub use sandbox::Sandbox;
pub use terminal::Terminal;

/// Only a failing test waits this long, so it can be generous to a loaded machine.
const DEADLINE: Duration = Duration::from_secs(60);

/// Polls until `condition` holds, and tells whether it did before the deadline.
fn eventually(mut condition: impl FnMut() -> bool) -> bool {
    let start = Instant::now();
    while !condition() {
        if start.elapsed() > DEADLINE {
            return false;
        }
        std::thread::sleep((start.elapsed() / 8).clamp(Duration::from_millis(1), DEADLINE / 2000));
    }
    true
}

/// Polls until `condition` holds, and fails the test if it never does.
#[track_caller]
pub fn wait_until(what: &str, condition: impl FnMut() -> bool) {
    assert!(eventually(condition), "gave up waiting until {what}");
}

/// Says that this test could not run, past the harness's capture of output.
pub fn cannot_run(why: &str) {
    let thread = std::thread::current();
    let test = thread.name().unwrap_or("a test");
    writeln!(std::io::stderr(), "NOT RUN: {test}: {why}").unwrap();
}

/// Asserts that `text` holds each of `words`, in any letter case.
#[track_caller]
pub fn assert_mentions(text: &str, words: &[&str]) {
    for word in words {
        let found = text.to_lowercase().contains(&word.to_lowercase());
        assert!(found, "expected {word:?} in:\n{text}");
    }
}
