//! The key `reads`: another repository's instructions, on the first write there.

use std::path::Path;
use std::time::SystemTime;

use bee::places;
use guard::hook::Policy;
use guard::policy::Reads;
use guard::reads::Marker;

use crate::config::Config;

pub fn policy(config: &Config) -> Option<Box<dyn Policy>> {
    with(config, |session, repo| {
        let marker = places::state_dir("beekeeper").map(|dir| Marker { dir: dir.join("reads") });
        marker.is_ok_and(|marker| marker.first(session, repo, SystemTime::now()))
    })
}

/// For `explain`: takes every write for the first, and records none.
pub fn preview(config: &Config) -> Option<Box<dyn Policy>> {
    with(config, |_, _| true)
}

fn with(config: &Config, first: fn(&str, &Path) -> bool) -> Option<Box<dyn Policy>> {
    config.reads.unwrap_or(true).then_some(())?;
    let (project, home) = (places::from_env("CLAUDE_PROJECT_DIR"), places::from_env("HOME"));
    Some(Box::new(Reads { project, home, first }))
}

pub fn describe(config: &Config) -> String {
    match config.reads {
        Some(false) => "the config says `reads = false`",
        _ => "the first write in another repository brings its instructions",
    }
    .into()
}
