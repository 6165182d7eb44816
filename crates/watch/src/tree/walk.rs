//! Going through the tree on all cores.

use std::collections::HashSet;
use std::fs::File;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use rayon::prelude::*;

use super::read::{open, unreadable};
use super::rules::Rules;
use super::{Stamp, Tree, Wanted, admits, is_absent, is_private_folder};
use crate::{Trouble, Warning};

/// A file this young can change again without a new time stamp, on the coarsest file systems.
const RACY: Duration = Duration::from_secs(2);

/// What a walk found.
#[derive(Default)]
pub(crate) struct Findings {
    /// The files that are worth lexing.
    pub files: Vec<PathBuf>,
    pub warnings: Vec<Warning>,
    /// A hash of the name and stamp of each other file, if the search was given the last ones.
    pub dull: Vec<u64>,
}

impl Findings {
    pub fn join(mut self, other: Self) -> Self {
        self.files.extend(other.files);
        self.warnings.extend(other.warnings);
        self.dull.extend(other.dull);
        self
    }
}

/// A folder that is yet to be listed, and the rules that it inherits.
type Pending = (PathBuf, Arc<Rules>);

/// Looks at the files of one folder.
type Visit<'a> = &'a (dyn Fn(&Path, &Rules, Vec<PathBuf>) -> io::Result<Findings> + Sync);

impl Tree {
    /// Gives `announce` every folder from `start` down, each before it is listed.
    pub fn each_folder(&self, start: &Path, announce: &mut dyn FnMut(Vec<&Path>)) {
        self.walk(start, announce, None);
    }

    /// Finds the files from `start` down that hold the token. Those in `dull` are not read again.
    pub fn search(
        &self,
        start: &Path,
        wanted: Wanted,
        dull: Option<&HashSet<u64>>,
        announce: &mut dyn FnMut(Vec<&Path>),
    ) -> Findings {
        let visit = |folder: &Path, rules: &Rules, files: Vec<PathBuf>| {
            let folder = File::open(folder)?;
            let look = |found, file| self.examine(found, &folder, rules, file, wanted, dull);
            let parts = files.into_par_iter().with_min_len(16).fold(Findings::default, look);
            Ok(parts.reduce(Findings::default, Findings::join))
        };
        let mut findings = self.walk(start, announce, Some(&visit));
        findings.files.sort();
        findings
    }

    fn examine(
        &self,
        mut found: Findings,
        folder: &File,
        rules: &Rules,
        file: PathBuf,
        wanted: Wanted,
        dull: Option<&HashSet<u64>>,
    ) -> Findings {
        let Some(name) = file.file_name().filter(|_| self.scanner.may_scan(&file)) else {
            return found;
        };
        let stamp = dull.and_then(|_| Stamp::of(&file)).filter(|stamp| stamp.age() > RACY);
        let hasher = BuildHasherDefault::<DefaultHasher>::default();
        let hash = stamp.map(|stamp| hasher.hash_one((file.as_os_str(), stamp)));
        let verdict = match dull.zip(hash) {
            Some((dull, hash)) if dull.contains(&hash) => Ok(false),
            _ => self.sift(open(folder, name.as_ref()), &file, wanted),
        };
        // Matching the ignore rules costs as much as reading, and few files get this far.
        match verdict {
            Ok(false) => found.dull.extend(hash),
            _ if !admits(rules, &file) => {}
            Ok(true) => found.files.push(file),
            Err(trouble) => found.warnings.push(self.warning(&file, trouble)),
        }
        found
    }

    /// Goes down one level at a time, so that a level's folders can be watched in one batch.
    fn walk(
        &self,
        start: &Path,
        announce: &mut dyn FnMut(Vec<&Path>),
        visit: Option<Visit>,
    ) -> Findings {
        let mut level = Vec::from_iter(self.rules_around(start).map(|rules| (start.into(), rules)));
        let mut findings = Findings::default();
        while !level.is_empty() {
            announce(level.iter().map(|(folder, _): &Pending| folder.as_path()).collect());
            let list = |(folder, rules): Pending| {
                self.list(&folder, rules, visit).unwrap_or_else(|error| {
                    let trouble: Option<Trouble> = (!is_absent(&error)).then(|| unreadable(error));
                    let warnings = Vec::from_iter(trouble.map(|t| self.warning(&folder, t)));
                    (Vec::new(), Findings { warnings, ..Findings::default() })
                })
            };
            let (below, found): (Vec<_>, Vec<_>) =
                level.into_par_iter().with_max_len(1).map(list).unzip();
            level = below.into_iter().flatten().collect();
            findings = found.into_iter().fold(findings, Findings::join);
        }
        findings
    }

    fn list(
        &self,
        folder: &Path,
        outer: Arc<Rules>,
        visit: Option<Visit>,
    ) -> io::Result<(Vec<Pending>, Findings)> {
        let (mut folders, mut files) = (Vec::new(), Vec::new());
        let (mut git, mut gitignore) = (false, false);
        for entry in folder.read_dir()? {
            let entry = entry?;
            let (name, Ok(kind)) = (entry.file_name(), entry.file_type()) else { continue };
            git |= name == ".git";
            gitignore |= name == ".gitignore";
            if kind.is_dir() && !is_private_folder(&name) {
                folders.push(folder.join(name));
            } else if kind.is_file() && visit.is_some() {
                files.push(folder.join(name));
            }
        }
        let rules = self.enter(folder, outer, git, gitignore);
        let found = visit.map(|visit| visit(folder, &rules, files)).transpose()?;
        let kept = folders.into_iter().filter(|folder| !rules.ignores(folder, true));
        Ok((kept.map(|folder| (folder, rules.clone())).collect(), found.unwrap_or_default()))
    }
}
