//! git's ignore rules, as they stand in one folder.

use std::fs::File;
use std::io::Read;
use std::os::fd::AsFd;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use gix::glob::pattern::Case;
use gix::ignore::Search;
use rustix::fs::{Mode, OFlags};

use super::stamp::digest;

pub(super) const IGNORE_FILE: &str = ".gitignore";
/// Outside git there is often no ignore file to keep these out.
const WITHOUT_GIT: &[u8] = b"node_modules/\n.venv/\n__pycache__/\n";

pub(super) struct Rules {
    outer: Option<Arc<Self>>,
    /// The length of the prefix that the patterns are relative to.
    base: usize,
    text: Vec<u8>,
    /// Most snapshots meet no new name, and parse nothing.
    patterns: OnceLock<Search>,
    case: Case,
    /// Changes with any rule here or further out.
    pub key: u64,
}

impl Rules {
    pub fn without_git() -> Arc<Self> {
        Self::outermost(b"", WITHOUT_GIT.to_vec(), Case::Sensitive)
    }

    pub fn outermost(prefix: &[u8], text: Vec<u8>, case: Case) -> Arc<Self> {
        Self::new(None, prefix, text, case)
    }

    /// Adds the rules of the ignore file at `path`, which lies in the folder `prefix`.
    pub fn within(self: Arc<Self>, prefix: &[u8], from: impl AsFd, path: &Path) -> Arc<Self> {
        let (text, case) = (read(from, path, OFlags::NOFOLLOW), self.case);
        if text.is_empty() { self } else { Self::new(Some(self), prefix, text, case) }
    }

    fn new(outer: Option<Arc<Self>>, prefix: &[u8], text: Vec<u8>, case: Case) -> Arc<Self> {
        let outer_key = outer.as_ref().map_or(case as u64, |outer| outer.key);
        let bytes = text.iter().map(|&byte| u64::from(byte));
        let key = digest([outer_key, prefix.len() as u64].into_iter().chain(bytes));
        Arc::new(Self { outer, base: prefix.len(), text, patterns: OnceLock::new(), case, key })
    }

    /// Whether the last rule that names `path` ignores it. The folders above it are not considered.
    pub fn ignore(&self, path: &[u8], is_folder: bool) -> bool {
        let patterns = self.patterns.get_or_init(|| {
            let mut patterns = Search::default();
            // It fails only on a source path, and none is given.
            let _ = patterns.add_patterns_buffer(&self.text, "", None, Default::default());
            patterns
        });
        match patterns.pattern_matching_relative_path(
            path[self.base..].into(),
            Some(is_folder),
            self.case,
        ) {
            Some(found) => !found.pattern.is_negative(),
            None => self.outer.as_ref().is_some_and(|outer| outer.ignore(path, is_folder)),
        }
    }
}

/// Like git, passes over an ignore file that cannot be read.
pub(super) fn read(from: impl AsFd, path: &Path, flags: OFlags) -> Vec<u8> {
    let flags = flags | OFlags::NONBLOCK | OFlags::CLOEXEC;
    let mut text = Vec::new();
    if let Ok(mut file) = rustix::fs::openat(from, path, flags, Mode::empty()).map(File::from)
        && file.metadata().is_ok_and(|meta| meta.is_file())
    {
        let _ = file.read_to_end(&mut text);
    }
    text.strip_prefix("\u{feff}".as_bytes()).map(Vec::from).unwrap_or(text)
}
