//! A repository: read with gix where that saves a process, and changed only by the user's git.

mod branches;
mod call;
mod diff;
mod head;
mod objects;
mod preflight;

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use gix::bstr::ByteSlice;

pub(crate) use call::{Git, Oversight};
pub(crate) use diff::{Change, Entry, parse_changes};
pub(crate) use head::Head;
pub(crate) use objects::Objects;

use crate::error::{Error, RefusalKind, Result};
use crate::threads::side_by_side;

/// A git work tree.
#[derive(Clone, Debug)]
pub struct Repository {
    pub(crate) git: Git,
    pub(crate) git_dir: PathBuf,
    pub(crate) common_dir: PathBuf,
    pub(crate) hash: gix::hash::Kind,
    config: BTreeMap<String, String>,
}

impl Repository {
    /// The work tree that contains `dir`.
    pub fn discover(dir: &Path) -> Result<Self> {
        Self::locate(Git { dir: dir.to_owned(), oversight: Oversight::default(), ceiling: None })
    }

    /// The work tree whose root is `root`, never one further out.
    pub(crate) fn open(root: &Path) -> Result<Self> {
        let ceiling = root.parent().map(Path::to_owned);
        Self::locate(Git { dir: root.to_owned(), oversight: Oversight::default(), ceiling })
    }

    /// A submodule or worktree of this one, under the same oversight.
    pub(crate) fn open_related(&self, root: &Path) -> Result<Self> {
        let mut related = Self::open(root)?;
        related.git.oversight = self.git.oversight.clone();
        Ok(related)
    }

    fn locate(mut git: Git) -> Result<Self> {
        let refuse = |detail: &str| {
            RefusalKind::NotARepository.error(
                format!(
                    "{} is not in a git repository with a work tree ({detail})",
                    git.dir.display()
                ),
                "run zzz inside a repository, or make one with `git init` and a first commit",
            )
        };
        if !git.dir.is_dir() {
            return Err(refuse("no such folder"));
        }
        let (places, config) = side_by_side(
            || {
                git.call("rev-parse --path-format=absolute --show-toplevel --git-dir")
                    .args(["--git-common-dir", "--show-object-format"])
                    .output()
            },
            || git.call("config --list -z").run(),
        );
        let places = places.map_err(|error| match error {
            Error::Io { cause, .. } if cause.kind() == std::io::ErrorKind::NotFound => {
                RefusalKind::NoGit.error("git is not on PATH", "install git 2.36 or newer")
            }
            error => error,
        })?;
        let lines: Vec<_> = places.data.split_str("\n").collect();
        let ([root, git_dir, common_dir, hash, _], true) = (&lines[..], places.succeeded()) else {
            return Err(refuse(&places.log));
        };
        git.dir = path_of(root).to_owned();
        git.ceiling = git.dir.parent().map(Path::to_owned);
        let setting = |record: &[u8]| {
            let record = record.to_str_lossy();
            let (key, value) = record.split_once('\n').unwrap_or((&record, "true"));
            (key.to_owned(), value.to_owned())
        };
        Ok(Self {
            git,
            git_dir: path_of(git_dir).to_owned(),
            common_dir: path_of(common_dir).to_owned(),
            hash: if *hash == b"sha256" { gix::hash::Kind::Sha256 } else { gix::hash::Kind::Sha1 },
            config: records(&config?).map(setting).collect(),
        })
    }

    /// The root of the work tree.
    pub fn root(&self) -> &Path {
        &self.git.dir
    }

    pub(crate) fn path(&self, relative: &[u8]) -> PathBuf {
        self.root().join(path_of(relative))
    }

    /// A setting as it was when the repository was opened. Section and name are in lower case.
    pub(crate) fn setting(&self, key: &str) -> Option<&str> {
        self.config.get(key).map(String::as_str)
    }

    pub(crate) fn flag(&self, key: &str) -> bool {
        let parse = |value: &str| gix::config::Boolean::try_from(value.as_bytes().as_bstr()).ok();
        self.setting(key).and_then(parse).is_some_and(bool::from)
    }

    pub(crate) fn locations(&self) -> Result<Locations> {
        const KEYS: &str = r"^(core\.excludesfile|core\.hookspath|hook\..*\.command)$";
        let mut locations = Locations {
            // The one read of the environment: it has to agree with the git that we start.
            ignore_file: gix::path::env::xdg_config("ignore", &mut gix::path::env::var),
            hooks_dir: self.common_dir.join("hooks"),
            has_configured_hooks: false,
        };
        let found = self.git.query("config -z --type=path --get-regexp").arg(KEYS).output()?;
        for (key, value) in records(&found.data).filter_map(|record| record.split_once_str("\n")) {
            match key {
                b"core.excludesfile" => locations.ignore_file = Some(self.path(value)),
                b"core.hookspath" => locations.hooks_dir = self.path(value),
                _ => locations.has_configured_hooks = true,
            }
        }
        Ok(locations)
    }
}

/// Settings that are read afresh for each scan, since a tool such as husky sets them in mid-run.
pub(crate) struct Locations {
    pub ignore_file: Option<PathBuf>,
    pub hooks_dir: PathBuf,
    /// Newer versions of git also take hooks from the configuration.
    pub has_configured_hooks: bool,
}

pub(crate) fn path_of(bytes: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(bytes))
}

/// The records of `-z` output.
pub(crate) fn records(output: &[u8]) -> impl Iterator<Item = &[u8]> {
    output.split_str("\0").filter(|record| !record.is_empty())
}

pub(crate) fn branch_ref(branch: &str) -> String {
    format!("refs/heads/{branch}")
}

/// Where a run's attempts are kept. No push of branches or tags reaches it.
pub(crate) fn attempts_prefix(run: &str) -> String {
    format!("refs/zzz/{run}/")
}

pub(crate) fn is_repository(folder: &Path) -> bool {
    let dot_git = folder.join(".git");
    dot_git.is_file() || dot_git.join("HEAD").is_file()
}
