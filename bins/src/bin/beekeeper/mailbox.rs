//! Word from one process of beekeeper to a later one. It is a courtesy, so no failure is reported.

use std::fs::{self, DirBuilder, File};
use std::io::{self, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::PathBuf;
use std::time::Duration;

/// What nobody has fetched by then is dropped.
const KEPT: Duration = Duration::from_hours(24);

#[derive(Clone, Copy)]
pub enum Topic<'a> {
    /// That this line was last called for in the background, which only the hook is told.
    Background(&'a str),
    /// What this session must hear of builds that went on after their lines.
    Reports(&'a str),
}

impl Topic<'_> {
    fn path(self) -> Option<PathBuf> {
        let (kind, key) = match self {
            Self::Background(line) => ("background", line.trim()),
            Self::Reports(session) => ("reports", session),
        };
        let name = format!("mail/{kind}.{:.32}.v1", blake3::hash(key.as_bytes()).to_hex());
        Some(bee::places::state_dir("beekeeper").ok()?.join(name))
    }

    /// Adds to what waits.
    pub fn post(self, text: &str) -> Option<()> {
        let path = self.path()?;
        let dir = path.parent()?;
        DirBuilder::new().recursive(true).mode(0o700).create(dir).ok()?;
        for entry in fs::read_dir(dir).ok()?.flatten() {
            let age = || entry.metadata().ok()?.modified().ok()?.elapsed().ok();
            if age() > Some(KEPT) {
                let _ = fs::remove_file(entry.path());
            }
        }
        File::options().append(true).create(true).open(path).ok()?.write_all(text.as_bytes()).ok()
    }

    /// Takes what waits. Of racing callers one gets it.
    pub fn fetch(self) -> Option<String> {
        let path = self.path()?;
        let file = File::open(&path).ok()?;
        fs::remove_file(path).ok()?;
        io::read_to_string(file).ok()
    }
}
