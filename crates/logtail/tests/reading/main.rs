//! Reading real files through the public API.

#![cfg(test)]

mod capped;
mod grep;
mod model;
mod rotation;
mod tail;

use std::fs::{self, File};
use std::io::Write;
use std::ops::RangeInclusive;
use std::path::PathBuf;

use logtail::{Bookmark, GrepOptions, Log, Matches, Pattern, Syntax, View};

/// A log file and one reader of it.
struct Scene {
    path: PathBuf,
    bookmark: Bookmark,
    folder: tempfile::TempDir,
}

impl Scene {
    fn new(contents: impl AsRef<[u8]>) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("app.log");
        fs::write(&path, contents).unwrap();
        Self { path, bookmark: Bookmark::default(), folder }
    }

    fn beside(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn append(&self, bytes: impl AsRef<[u8]>) {
        self.append_to("app.log", bytes);
    }

    fn append_to(&self, name: &str, bytes: impl AsRef<[u8]>) {
        let file = File::options().append(true).create(true).open(self.beside(name));
        file.unwrap().write_all(bytes.as_ref()).unwrap();
    }

    fn log(&self) -> Log {
        Log::open(&self.path).unwrap()
    }

    fn tail(&mut self, lines: u64) -> String {
        self.log().tail(&mut self.bookmark, lines, View::default()).unwrap().to_string()
    }

    fn search(&self, pattern: &str, context: u64) -> Matches {
        let pattern = Pattern::new(pattern, Syntax::default()).unwrap();
        self.log().grep(&pattern, &GrepOptions { context, ..GrepOptions::default() }).unwrap()
    }

    fn grep(&self, pattern: &str) -> String {
        self.search(pattern, 0).to_string()
    }

    fn lines(&self, span: &str) -> String {
        self.log().lines(span.parse().unwrap(), View::default()).unwrap().to_string()
    }
}

/// Lines that say their own numbers.
fn numbered(numbers: RangeInclusive<u64>) -> String {
    numbers.map(|number| format!("line {number}\n")).collect()
}
