//! What a folder inherits from those above it.

use std::sync::Arc;

use super::Origin;
use crate::capture::repo::{Checkout, Repo};
use crate::capture::rules::Rules;
use crate::capture::snapshot::{Entry, Node, Standing};

pub(super) struct Place {
    pub prefix: Vec<u8>,
    pub depth: usize,
    pub origin: Origin,
    pub is_ignored: bool,
    pub rules: Arc<Rules>,
    pub repo: Option<Arc<Repo>>,
    /// The repository is the one that lent files to the last snapshot.
    pub keeps_loans: bool,
    /// And it tracks the same files.
    pub keeps_index: bool,
}

impl Place {
    pub fn root() -> Self {
        Self {
            prefix: Vec::new(),
            depth: 0,
            origin: Origin::Unseen,
            is_ignored: false,
            rules: Rules::without_git(),
            repo: None,
            keeps_loans: false,
            keeps_index: true,
        }
    }

    /// The place of a subfolder, whose entry is still as the last snapshot had it.
    pub fn inner(&self, entry: &Entry) -> Self {
        let origin = match (self.origin, &entry.node) {
            (Origin::New(folders), _) => Origin::New(folders + 1),
            (Origin::Known, Node::File(_)) => Origin::New(1),
            _ => Origin::Unseen,
        };
        Self {
            prefix: [&self.prefix, &entry.name[..], b"/"].concat(),
            depth: self.depth + 1,
            origin,
            is_ignored: entry.standing != Standing::Plain,
            rules: self.rules.clone(),
            repo: self.repo.clone(),
            ..*self
        }
    }

    /// No rule from further out reaches into a repository. `earlier` are the last snapshot's.
    pub fn enter(&mut self, repo: Repo, earlier: &[Checkout]) {
        let then = repo.checkout.among(earlier);
        self.keeps_loans = then.is_some();
        self.keeps_index = then.is_some_and(|then| then.index.resembles(repo.checkout.index));
        self.is_ignored = false;
        self.rules = repo.rules.clone();
        self.repo = Some(Arc::new(repo));
    }

    pub fn standing(&self, name: &[u8], is_folder: bool) -> Standing {
        let path = [&self.prefix, name].concat();
        if !self.is_ignored && !self.rules.ignore(&path, is_folder) {
            Standing::Plain
        } else if self.repo.as_ref().is_some_and(|repo| repo.tracks(&path)) {
            Standing::Forced
        } else {
            Standing::Ignored
        }
    }
}
