//! git's ignore rules, as a value that can outlive the files it came from.

use std::collections::BTreeMap;
use std::path::Path;

use gix::bstr::{BString, ByteSlice};
use gix::glob::pattern::Case;
use gix::ignore::Search;

use crate::error::{IoContext, Result};
use crate::files;
use crate::git::{Locations, Repository, path_of};

pub(super) const IGNORE_FILE: &[u8] = b".gitignore";

/// The key of the rules that come from outside the work tree. No folder has this name.
const OUTSIDE: &[u8] = b"/";

/// The rules of each folder, by its path with a final slash.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Rules {
    sources: BTreeMap<BString, (BString, Search)>,
    fold_case: bool,
}

impl Rules {
    pub fn new(repo: &Repository) -> Self {
        Self { sources: BTreeMap::new(), fold_case: repo.flag("core.ignorecase") }
    }

    /// Starts with the user's own ignore file and `info/exclude`.
    pub fn from_outside(repo: &Repository, locations: &Locations) -> Self {
        let paths = locations.ignore_file.clone().into_iter().chain([exclude_file(repo)]);
        let texts: Vec<_> = paths.map(|path| read_like_git(&path)).collect();
        let mut rules = Self::new(repo);
        rules.add(OUTSIDE, &texts.join(&b'\n'));
        rules
    }

    pub fn load_folder(&mut self, repo: &Repository, folder: &[u8]) {
        let path = repo.path(folder).join(path_of(IGNORE_FILE));
        if !path.is_symlink() {
            self.add(folder, &read_like_git(&path));
        }
    }

    pub fn add(&mut self, folder: &[u8], text: &[u8]) {
        let mut search = Search::default();
        if search.add_patterns_buffer(text, "", None, Default::default()).is_ok() {
            self.sources.insert(folder.into(), (text.into(), search));
        }
    }

    pub fn texts(&self) -> impl Iterator<Item = (&BString, &BString)> {
        self.sources.iter().map(|(folder, (text, _))| (folder, text))
    }

    /// Whether the path, or a folder above it, is ignored.
    pub fn ignores(&self, path: &[u8], is_dir: bool) -> bool {
        self.last_word(path, is_dir) == Some(true)
            || folders_above(path)
                .filter_map(|folder| folder.strip_suffix(b"/"))
                .any(|folder| self.last_word(folder, true) == Some(true))
    }

    /// Whether a rule such as `*` ignores any new name in the root.
    pub fn has_catch_all(&self) -> bool {
        self.ignores(b"Any0name", false)
    }

    /// Whether a `!` rule names the path.
    pub fn includes(&self, path: &[u8], is_dir: bool) -> bool {
        self.last_word(path, is_dir) == Some(false)
    }

    fn last_word(&self, path: &[u8], is_dir: bool) -> Option<bool> {
        let case = if self.fold_case { Case::Fold } else { Case::Sensitive };
        let inside = folders_above(path).map(|folder| (folder, &path[folder.len()..]));
        inside.chain([(OUTSIDE, path)]).find_map(|(folder, relative)| {
            let (_, search) = self.sources.get(folder.as_bstr())?;
            let found =
                search.pattern_matching_relative_path(relative.into(), Some(is_dir), case)?;
            Some(!found.pattern.is_negative())
        })
    }
}

/// The folders that contain a path, each with its slash, from the nearest to the root's "".
pub(super) fn folders_above(path: &[u8]) -> impl Iterator<Item = &[u8]> {
    memchr::memrchr_iter(b'/', path).map(|slash| &path[..=slash]).chain([&b""[..]])
}

/// git passes over an ignore file that it cannot read.
fn read_like_git(path: &Path) -> Vec<u8> {
    let text = if path.is_file() { std::fs::read(path).unwrap_or_default() } else { Vec::new() };
    text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&text).replace("\0", "")
}

fn exclude_file(repo: &Repository) -> std::path::PathBuf {
    repo.common_dir.join("info/exclude")
}

/// Has git ignore these paths from now on, and returns those that were not listed yet.
pub(super) fn exclude<'a>(repo: &Repository, paths: &'a [BString]) -> Result<Vec<&'a BString>> {
    if paths.is_empty() {
        return Ok(Vec::new());
    }
    let file = exclude_file(repo);
    let present = files::read_or_empty(&file)?;
    let present: std::collections::HashSet<_> = present.lines().collect();
    let new: Vec<_> = paths.iter().filter(|path| !present.contains(&pattern(path)[..])).collect();
    if !new.is_empty() {
        let mut text = b"\n# Added by zzz: these were ignored earlier in a run.\n".to_vec();
        text.extend(new.iter().flat_map(|path| [pattern(path), b"\n".to_vec()].concat()));
        std::fs::create_dir_all(repo.common_dir.join("info")).at("create the folder of", &file)?;
        files::append(&file, &text)?;
    }
    Ok(new)
}

/// The pattern that matches this one path.
fn pattern(path: &[u8]) -> Vec<u8> {
    let mut pattern = vec![b'/'];
    for &byte in path {
        match byte {
            b'\n' | b'\r' => pattern.push(b'?'),
            b'*' | b'?' | b'[' | b'\\' | b' ' => pattern.extend([b'\\', byte]),
            _ => pattern.push(byte),
        }
    }
    pattern
}
