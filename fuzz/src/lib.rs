//! What must hold for any input to the parsers. `cargo xtask fuzz` looks for inputs that break it,
//! and the tests replay those that once did, from `findings/`.

mod commands;
mod logs;
mod markers;
mod streams;

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

/// One parser under test.
pub struct Target {
    /// Also the name of its folder in `findings/`.
    pub name: &'static str,
    /// Panics if a promise is broken.
    pub check: fn(&[u8]),
    /// Real inputs to start from.
    pub seeds: fn() -> Vec<Vec<u8>>,
}

/// Every target.
pub const TARGETS: [Target; 4] = [markers::TARGET, commands::TARGET, streams::TARGET, logs::TARGET];

fn in_workspace(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path)
}

fn json_lines(path: &str) -> Vec<Value> {
    let text = fs::read_to_string(in_workspace(path)).expect("the cases are there");
    text.lines().map(|line| line.parse().expect("a case is JSON")).collect()
}

/// Each file below `dir`, with its content.
fn files(dir: &Path) -> Vec<(PathBuf, Vec<u8>)> {
    let paths = fs::read_dir(dir).into_iter().flatten().flatten().map(|entry| entry.path());
    paths
        .flat_map(|path| match fs::read(&path) {
            Ok(content) => vec![(path, content)],
            Err(_) => files(&path),
        })
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_seeds_and_past_findings_break_no_promise() {
        for target in TARGETS {
            let seeds = (target.seeds)();
            assert!(seeds.len() >= 5, "{} has only {} seeds", target.name, seeds.len());
            seeds.iter().for_each(|seed| (target.check)(seed));
            for (path, finding) in files(&in_workspace("fuzz/findings").join(target.name)) {
                println!("{}", path.display());
                (target.check)(&finding);
            }
        }
    }
}
