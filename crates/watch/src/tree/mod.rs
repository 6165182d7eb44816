//! The files below the root: which count, and reading and rewriting them.
//!
//! Paths here are full ones. Links are never followed, and only regular files are opened.

mod read;
pub(crate) mod rewrite;
mod rules;
mod walk;
mod writers;

use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

pub(crate) use read::{Source, Stamp, Wanted};
use regex::bytes::Regex;
use rules::Rules;
pub(crate) use rules::is_private_folder;
pub(crate) use walk::Findings;
pub(crate) use writers::has_writer;

use crate::git::Repo;
use crate::{Error, Options, Result, Scanner, Trouble, Warning};

pub(crate) struct Tree {
    pub root: PathBuf,
    pub scanner: Scanner,
    max_file_size: u64,
    /// Finds the token at the end of a word, which every marker and note has.
    word: OnceLock<Option<Regex>>,
    user_ignore: Option<PathBuf>,
    settings: Mutex<HashMap<Repo, Arc<RepoSettings>>>,
}

/// What git said about a repository, kept until a file that it read changes.
struct RepoSettings {
    /// In rising precedence.
    exclude_files: Vec<PathBuf>,
    ignore_case: bool,
    sources: Vec<(PathBuf, Option<Stamp>)>,
}

impl Tree {
    pub fn open(options: &Options) -> Result<Self> {
        let root = options.root.canonicalize().and_then(|root| root.read_dir().map(|_| root));
        Ok(Self {
            root: root.map_err(|source| Error::Root { path: options.root.clone(), source })?,
            scanner: options.scanner.clone(),
            max_file_size: options.max_file_size,
            word: OnceLock::new(),
            user_ignore: options.user_ignore.clone(),
            settings: Mutex::default(),
        })
    }

    pub fn relative<'a>(&self, path: &'a Path) -> &'a Path {
        path.strip_prefix(&self.root).unwrap_or(path)
    }

    pub fn warning(&self, path: &Path, trouble: Trouble) -> Warning {
        Warning { path: self.relative(path).into(), trouble }
    }

    /// Whether the file counts, by the rules as they are now.
    pub fn keeps(&self, file: &Path) -> bool {
        let rules = file.parent().and_then(|folder| self.rules_inside(folder));
        rules.is_some_and(|rules| admits(&rules, file))
    }

    /// The files outside the walk on which the rules depend. Not all need exist.
    pub fn rule_files(&self) -> Vec<PathBuf> {
        let mut files = Vec::new();
        for (repo, settings) in &*self.known_settings() {
            files.extend(settings.exclude_files.iter().cloned());
            files.extend(settings.sources.iter().map(|(source, _)| source.clone()));
            let above = self.root.ancestors().skip(1).filter(|above| above.starts_with(&repo.top));
            files.extend(above.map(|above| above.join(".gitignore")));
        }
        let targets: Vec<_> = files.iter().filter_map(|file| file.canonicalize().ok()).collect();
        files.extend(targets);
        files.sort();
        files.dedup();
        files
    }

    fn rules_inside(&self, folder: &Path) -> Option<Arc<Rules>> {
        Some(self.enter(folder, self.rules_around(folder)?, true, true))
    }

    /// The rules that `folder` inherits. `None` if it is not one of the tree's.
    fn rules_around(&self, folder: &Path) -> Option<Arc<Rules>> {
        let below = folder.strip_prefix(&self.root).ok()?;
        let from_above = Repo::around(&self.root).and_then(|repo| {
            self.descend(&repo.top, self.root.strip_prefix(&repo.top).ok()?, Rules::none(false))
        });
        // Whoever names an ignored folder as the root wants it watched all the same.
        self.descend(&self.root, below, from_above.unwrap_or_else(|| Rules::none(false)))
    }

    fn descend(&self, from: &Path, steps: &Path, mut rules: Arc<Rules>) -> Option<Arc<Rules>> {
        let mut folder = from.to_owned();
        for step in steps {
            rules = self.enter(&folder, rules, true, true);
            folder.push(step);
            let is_folder = folder.symlink_metadata().is_ok_and(|meta| meta.is_dir());
            if !is_folder || is_private_folder(step) || rules.ignores(&folder, true) {
                return None;
            }
        }
        Some(rules)
    }

    /// The rules inside `folder`. The flags are false if it is known to lack those entries.
    fn enter(&self, folder: &Path, outer: Arc<Rules>, git: bool, gitignore: bool) -> Arc<Rules> {
        let mut rules = outer;
        // As for git, an outer repository's rules end where an inner one begins.
        if let Some(repo) = git.then(|| Repo::at(folder)).flatten() {
            let settings = self.settings_of(repo);
            rules = Rules::none(settings.ignore_case);
            for file in settings.exclude_files.iter().filter_map(|file| file.canonicalize().ok()) {
                rules = self.add_rules(rules, folder, &file);
            }
        }
        if gitignore { self.add_rules(rules, folder, &folder.join(".gitignore")) } else { rules }
    }

    fn add_rules(&self, rules: Arc<Rules>, base: &Path, file: &Path) -> Arc<Rules> {
        // git's own limit on such a file.
        match Source::read(file, 100 << 20) {
            Ok(Some(source)) => rules.with(base, &source.content),
            _ => rules,
        }
    }

    fn settings_of(&self, repo: Repo) -> Arc<RepoSettings> {
        let stamp = |file: &Path| Stamp::of(&file.canonicalize().ok()?);
        let known = self.known_settings().get(&repo).cloned();
        let holds = |known: &Arc<RepoSettings>| {
            known.sources.iter().all(|(source, then)| stamp(source) == *then)
        };
        known.filter(holds).unwrap_or_else(|| {
            let said = repo.ignore_settings();
            let global = said.excludes_file.or_else(|| self.user_ignore.clone());
            let settings = Arc::new(RepoSettings {
                exclude_files: global
                    .into_iter()
                    .chain([repo.common_dir().join("info/exclude")])
                    .collect(),
                ignore_case: said.ignore_case,
                sources: said.sources.iter().map(|file| (file.clone(), stamp(file))).collect(),
            });
            self.known_settings().insert(repo, settings.clone());
            settings
        })
    }

    fn known_settings(&self) -> MutexGuard<'_, HashMap<Repo, Arc<RepoSettings>>> {
        self.settings.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn admits(rules: &Rules, file: &Path) -> bool {
    !file.file_name().is_none_or(rules::is_backup) && !rules.ignores(file, false)
}

/// Whether the error says that nothing of the kind is at that path.
fn is_absent(error: &io::Error) -> bool {
    use rustix::io::Errno;
    let errno = Errno::from_io_error(error);
    matches!(errno, Some(Errno::NOENT | Errno::NOTDIR | Errno::LOOP | Errno::NXIO))
}
