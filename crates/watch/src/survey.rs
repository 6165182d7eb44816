//! Listing the markers of a tree, and releasing those that are held.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use crate::git::Reach;
use crate::ledger::{Arrival, Comment, State};
use crate::store::Store;
use crate::tracker::Tracker;
use crate::tree::{Tree, Wanted};
use crate::{Hold, Marker, Options, Result, Warning};

/// The markers of a tree at one moment.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Survey {
    /// By file and line.
    pub markers: Vec<Listed>,
    /// What could not be scanned.
    pub warnings: Vec<Warning>,
}

/// A marker, and what a watcher would do about it.
#[derive(Clone, Debug)]
pub struct Listed {
    /// Its file is relative to the root.
    pub marker: Marker,
    /// How far it has got.
    pub status: Status,
    path: PathBuf,
    comment: Comment,
}

/// How far a marker has got.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Status {
    /// A watcher will run it.
    Waiting,
    /// It runs only after [`Listed::release`].
    Held(Hold),
    /// The handler has it, or had it when its watcher died.
    Running,
    /// It has run, and could not be cleared yet.
    Done,
    /// It failed or was interrupted, and is not retried.
    Failed,
}

impl Listed {
    /// Lets a held marker run: at once if its tree is being watched, or else when it next is. That
    /// is for these words in this file only.
    pub fn release(&self, options: &Options) -> Result<()> {
        let store = Store::new(&options.state)?;
        store.create()?;
        store.release(&self.path, &self.comment)
    }
}

/// Lists the markers below the root. It changes nothing, and may run beside a watcher.
pub fn survey(options: &Options) -> Result<Survey> {
    let tree = Arc::new(Tree::open(options)?);
    let mut store = Store::new(&options.state)?;
    let mut tracker = Tracker::new(tree.clone(), store.load(&tree.root)?);
    let arrival = Arrival { now: options.clock.now(), settle: Duration::ZERO, generation: 0 };
    let mut files: Vec<_> = tracker.ledger.files_below(&tree.root).cloned().collect();
    for wanted in [Wanted::Markers, Wanted::MarkersAndNotes] {
        let found = tree.search(&tree.root, wanted, None, &mut |_| ());
        tracker.warnings = found.warnings;
        files.extend(found.files);
        files.drain(..).for_each(|file| drop(tracker.look(&file, |_| arrival)));
        // Notes are dearer to find, and matter here only to a bare marker.
        if !tracker.ledger.entries().any(|(_, entry)| entry.comment.is_bare()) {
            break;
        }
    }
    tracker.unsteady.clear();
    tracker.ledger.follow_moves();
    tracker.judge(Reach::Unwatched, false);
    for (_, file, comment) in store.pending_releases(&tree.root)? {
        tracker.ledger.release(&file, &comment);
    }

    let listed = tracker.ledger.markers().filter_map(|(path, entry)| {
        let status = match &entry.state {
            State::New | State::Waiting => Status::Waiting,
            State::Held(hold) => Status::Held(hold.clone()),
            State::Running(_) => Status::Running,
            State::Done => Status::Done,
            State::Spent => Status::Failed,
        };
        let marker = entry.comment.marker(tree.relative(path))?;
        Some(Listed { marker, status, path: path.into(), comment: entry.comment.clone() })
    });
    let mut markers: Vec<_> = listed.collect();
    markers.sort_by(|a, b| (&a.path, a.marker.line).cmp(&(&b.path, b.marker.line)));
    let mut warnings = tracker.warnings;
    warnings.sort_by(|a, b| a.path.cmp(&b.path));
    warnings.dedup();
    Ok(Survey { markers, warnings })
}
