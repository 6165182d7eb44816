//! Which folder a history is of.

use std::path::{Path, PathBuf};

use crate::git::Git;
use crate::{Error, Result};

/// The folder whose changes are recorded.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Workspace {
    root: PathBuf,
    is_git: bool,
}

impl Workspace {
    /// The nearest git work tree at or above `start`, or else `start` itself.
    ///
    /// `home`, the folders above it and `/` are refused, even if they are work trees. This starts
    /// no process and lists no folder.
    pub fn find(start: &Path, home: Option<&Path>) -> Result<Self> {
        let start = start.canonicalize().map_err(Error::io("find", start))?;
        let home = home.and_then(|home| home.canonicalize().ok());
        let may_be_project = |folder: &&Path| {
            folder.parent().is_some() && !home.as_ref().is_some_and(|home| home.starts_with(folder))
        };
        if !may_be_project(&start.as_path()) {
            return Err(Error::NotAProject(start));
        }
        let top = start.ancestors().take_while(may_be_project).find(|folder| Git::is_top(folder));
        Ok(Self { root: top.unwrap_or(&start).to_owned(), is_git: top.is_some() })
    }

    /// The folder, with symbolic links resolved.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Whether it is the top of a git work tree.
    pub fn is_git(&self) -> bool {
        self.is_git
    }
}
