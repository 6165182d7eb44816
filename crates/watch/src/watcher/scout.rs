//! The thread that walks folders and puts watches on them.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crossbeam_channel::{Receiver, Sender};

use super::Message;
use super::changes::Events;
use crate::Mode;
use crate::tree::{Findings, Tree, Wanted};

pub(super) enum Report {
    Ready,
    /// Native events have failed for this reason.
    Polling(String),
    /// The answer to an errand, with the files outside the walk on which the ignore rules depend.
    Searched(Findings, Vec<PathBuf>),
}

pub(super) struct Scout {
    tree: Arc<Tree>,
    mode: Mode,
    releases: PathBuf,
    engine: Sender<Message>,
    events: Option<Events>,
    /// Why native events were given up, until the engine is told.
    failure: Option<String>,
    /// When polling, the files that need not be read again.
    dull: HashSet<u64>,
}

impl Scout {
    pub fn new(tree: Arc<Tree>, mode: Mode, releases: PathBuf, engine: Sender<Message>) -> Self {
        Self { tree, mode, releases, engine, events: None, failure: None, dull: HashSet::new() }
    }

    /// Each errand is some folders to search.
    pub fn run(mut self, errands: &Receiver<Vec<PathBuf>>) {
        let tree = self.tree.clone();
        if self.mode == Mode::Native {
            match Events::start(&tree.root, self.engine.clone()) {
                Ok(events) => self.events = Some(events),
                Err(why) => self.give_up(why),
            }
            tree.each_folder(&tree.root, &mut |level| self.watch(|e| e.watch_inside(level)));
            self.watch_outside();
        }
        self.tell(Report::Ready);
        for (count, folders) in errands.iter().enumerate() {
            let mut findings = Findings::default();
            for folder in folders {
                // The first errand is the whole tree, whose folders have just been watched.
                findings = findings.join(self.search(&folder, count > 0));
            }
            let rule_files = self.watch_outside();
            self.tell(Report::Searched(findings, rule_files));
        }
    }

    fn search(&mut self, folder: &Path, needs_watches: bool) -> Findings {
        let tree = self.tree.clone();
        let remembers = self.mode == Mode::Poll && folder == tree.root;
        let dull = remembers.then(|| std::mem::take(&mut self.dull));
        let mut found = tree.search(folder, Wanted::MarkersAndNotes, dull.as_ref(), &mut |level| {
            if needs_watches {
                self.watch(|events| events.watch_inside(level));
            }
        });
        drop(dull);
        self.dull.extend(std::mem::take(&mut found.dull));
        found
    }

    fn watch_outside(&mut self) -> Vec<PathBuf> {
        let (files, root) = (self.tree.rule_files(), self.tree.root.clone());
        let releases = self.releases.clone();
        // For a file whose folder is not there yet, the nearest that is.
        let near = files.iter().filter_map(|file| file.ancestors().skip(1).find(|up| up.is_dir()));
        let folders = near.chain([&*releases]).collect();
        self.watch(|events| events.watch_outside(&root, folders));
        files
    }

    fn watch(&mut self, add: impl FnOnce(&mut Events) -> Result<(), String>) {
        if let Some(Err(why)) = self.events.as_mut().map(add) {
            self.give_up(why);
        }
    }

    /// Dropping the watches gives them back to the user's other programs.
    fn give_up(&mut self, why: String) {
        (self.events, self.mode, self.failure) = (None, Mode::Poll, Some(why));
    }

    fn tell(&mut self, report: Report) {
        for report in [Some(report), self.failure.take().map(Report::Polling)].into_iter().flatten()
        {
            let _ = self.engine.send(Message::Scout(report));
        }
    }
}
