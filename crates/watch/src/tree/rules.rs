//! Git's ignore rules, and the names that are never looked at.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use gix_ignore::glob::pattern::Case;
use gix_ignore::glob::{Pattern, wildmatch};

/// The patterns of one ignore file, over those that it outranks.
pub(crate) struct Rules {
    base: PathBuf,
    patterns: Vec<Pattern>,
    case: Case,
    outer: Option<Arc<Rules>>,
}

impl Rules {
    pub fn none(ignore_case: bool) -> Arc<Self> {
        let case = if ignore_case { Case::Fold } else { Case::Sensitive };
        Arc::new(Self { base: PathBuf::new(), patterns: Vec::new(), case, outer: None })
    }

    /// Adds the patterns in `text`, which are relative to `base`.
    pub fn with(self: Arc<Self>, base: &Path, text: &[u8]) -> Arc<Self> {
        let patterns: Vec<_> = gix_ignore::parse(text, false).map(|(found, ..)| found).collect();
        if patterns.is_empty() {
            return self;
        }
        Arc::new(Self { base: base.into(), patterns, case: self.case, outer: Some(self) })
    }

    /// The verdict on `path`, whose folder is not ignored.
    pub fn ignores(&self, path: &Path, is_dir: bool) -> bool {
        let mut layers = std::iter::successors(Some(self), |rules| rules.outer.as_deref());
        layers.find_map(|rules| rules.verdict(path, is_dir)).unwrap_or(false)
    }

    fn verdict(&self, path: &Path, is_dir: bool) -> Option<bool> {
        let below = path.as_os_str().as_bytes().get(self.base.as_os_str().len()..)?;
        let below = below.strip_prefix(b"/").unwrap_or(below);
        let name_at = memchr::memrchr(b'/', below).map(|slash| slash + 1);
        let mode = wildmatch::Mode::NO_MATCH_SLASH_LITERAL;
        let matches = |pattern: &&Pattern| {
            pattern.matches_repo_relative_path(below.into(), name_at, Some(is_dir), self.case, mode)
        };
        self.patterns.iter().rev().find(matches).map(|pattern| !pattern.is_negative())
    }
}

/// Whether a folder belongs to version control, or holds an editor's copies.
pub(crate) fn is_private_folder(name: &OsStr) -> bool {
    matches!(name.as_bytes(), b".git" | b".hg" | b".jj" | b".svn" | b".history")
}

/// Whether a file is a backup or a working copy that an editor or a tool made of another.
pub(crate) fn is_backup(name: &OsStr) -> bool {
    const STARTS: [&str; 6] = ["#", ".#", ".goutputstream-", "flycheck_", ".conform.", ".null-ls_"];
    const ENDS: [&str; 11] =
        ["~", ".bak", ".orig", ".rej", ".old", ".save", ".swp", ".swo", ".tmp", ".temp", ".crswap"];
    const PARTS: [&str; 6] = [".tmp.", ".bak.", ".orig.", "___jb_", "_flymake.", ".sync-conflict-"];
    const MERGE_TOOL: [&str; 4] = ["_BACKUP_", "_BASE_", "_LOCAL_", "_REMOTE_"];
    let name = name.to_string_lossy();
    let is_numbered = |(_, rest): (&str, &str)| rest.starts_with(|c: char| c.is_ascii_digit());
    STARTS.iter().any(|start| name.starts_with(start))
        || ENDS.iter().any(|end| name.ends_with(end))
        || PARTS.iter().any(|part| name.contains(part))
        || MERGE_TOOL.iter().any(|part| name.split_once(part).is_some_and(is_numbered))
}
