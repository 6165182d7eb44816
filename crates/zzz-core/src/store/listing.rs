//! The runs of a store, and which of them a person means.

use std::path::Path;

use super::Run;
use crate::Error;

/// The runs of a store.
#[derive(Debug, Default)]
pub struct Listing {
    /// Those that could be read, newest first.
    pub runs: Vec<Run>,
    /// Those that could not.
    pub unreadable: Vec<Unreadable>,
}

/// A run that is damaged, or in a newer format.
#[derive(Debug)]
pub struct Unreadable {
    /// The name of its folder.
    pub id: String,
    /// Why it cannot be read.
    pub error: Error,
}

impl Listing {
    /// Keeps the runs that were started in, or work in, the work tree with this root. Any of the
    /// unreadable ones may be among them.
    pub fn within(mut self, root: &Path) -> Self {
        self.runs.retain(|run| run.repo_root == root || run.main_root.as_deref() == Some(root));
        self
    }

    /// An unreadable run that may be newer than all of [`runs`](Self::runs), by the day in its id.
    pub fn maybe_newest(&self) -> Option<&Unreadable> {
        let day = |id: &str| id.split('-').next()?.parse::<u32>().ok();
        let newest = self.runs.first().and_then(|run| day(&run.id));
        self.unreadable.iter().find(|unreadable| day(&unreadable.id) >= newest)
    }
}
