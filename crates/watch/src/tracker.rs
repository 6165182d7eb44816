//! Keeping the ledger true to the files, and to what git knows of them.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::git::{Reach, Repo, Suspect};
use crate::ledger::{Absence, Arrival, Comment, Entry, Ledger, Sight, State, pair};
use crate::tree::{Source, Stamp, Tree, has_writer};
use crate::{Hold, Trouble, Warning};

pub(crate) struct Tracker {
    pub tree: Arc<Tree>,
    pub ledger: Ledger,
    /// The known files as they were last read.
    stamps: HashMap<PathBuf, Stamp>,
    /// For the caller to take and report.
    pub warnings: Vec<Warning>,
    /// Files that were caught in mid-change, for the caller to take and look at again shortly.
    pub unsteady: BTreeSet<PathBuf>,
}

impl Tracker {
    pub fn new(tree: Arc<Tree>, ledger: Ledger) -> Self {
        let (stamps, warnings, unsteady) = Default::default();
        Self { tree, ledger, stamps, warnings, unsteady }
    }

    /// Reads a file into the ledger. Returns it unless it has nothing to do with the ledger.
    pub fn look(
        &mut self,
        file: &Path,
        arrival: impl Fn(Option<Stamp>) -> Arrival,
    ) -> Option<Source> {
        let file = &*self.first_name(file);
        let is_known = !self.ledger.of(file).is_empty();
        let worth_reading = if is_known { Ok(true) } else { self.tree.is_promising(file) };
        if worth_reading == Ok(false) {
            return None;
        }
        let (source, mut absence) = match worth_reading.and_then(|_| self.tree.read(file)) {
            Ok(None) => (None, Absence::Vanished),
            _ if !self.tree.keeps(file) => (None, Absence::Hidden),
            Ok(source) => (source, Absence::Removed),
            Err(trouble) => {
                self.warn(file, trouble);
                (None, Absence::Hidden)
            }
        };
        let stamp = source.as_ref().map(|source| source.stamp);
        let content = source.as_ref().map_or(&[][..], |source| &source.content);
        let (comments, hidden) = Comment::all(&self.tree.scanner, file, content);
        // What a save in progress has not written yet has not been removed.
        if stamp.is_some()
            && self.lacks_any(file, &comments)
            && (has_writer(file) || Stamp::of(file) != stamp)
        {
            absence = Absence::Hidden;
            self.unsteady.insert(file.into());
        }
        // A save in progress ends anywhere.
        if let Some(line) = hidden.filter(|_| !has_writer(file)) {
            self.warn(file, Trouble::Unclosed(line));
        }
        let obscured = self.obscured(file, content, &comments, hidden.is_some());
        self.ledger.observe(file, Sight { comments, absence, obscured }, arrival(stamp));
        match stamp.filter(|_| !self.ledger.of(file).is_empty()) {
            Some(stamp) => self.stamps.insert(file.into(), stamp),
            None => self.stamps.remove(file),
        };
        source
    }

    /// The markers whose words and token are still on a line that has no marker. A quote that is not
    /// closed yet does that, and closing it must not pass for typing them again. A failed marker
    /// stays in its file, so it needs no proof that something `is_unclosed`.
    fn obscured(
        &self,
        file: &Path,
        content: &[u8],
        comments: &[Comment],
        is_unclosed: bool,
    ) -> Vec<u64> {
        let may_hide = |entry: &&Entry| {
            (is_unclosed || entry.state == State::Spent) && entry.comment.kind().is_some()
        };
        let known: Vec<_> = self.ledger.of(file).iter().filter(may_hide).collect();
        if known.is_empty() {
            return Vec::new();
        }
        let taken: BTreeSet<_> = comments.iter().map(|comment| comment.line).collect();
        let lines = (1..).zip(content.split(|&byte| byte == b'\n'));
        let is_stray = |(number, line): &(usize, &[u8])| {
            !taken.contains(number) && self.tree.scanner.has_token(line)
        };
        let strays: Vec<_> = lines.filter(is_stray).collect();
        let is_there = |Entry { comment: Comment { text, .. }, .. }: &&Entry| {
            !text.is_empty()
                && strays
                    .iter()
                    .any(|(_, line)| memchr::memmem::find(line, text.as_bytes()).is_some())
        };
        known.into_iter().filter(is_there).map(|entry| entry.id).collect()
    }

    fn lacks_any(&self, file: &Path, comments: &[Comment]) -> bool {
        let entries = self.ledger.of(file).iter();
        let known = entries.filter(|entry| entry.absence() != Some(Absence::Removed));
        let known: Vec<_> = known.map(|entry| &entry.comment).collect();
        pair(&known, &comments.iter().collect::<Vec<_>>()).contains(&None)
    }

    /// The name under which the ledger knows the file, if it has several.
    fn first_name(&self, file: &Path) -> PathBuf {
        let shared = Stamp::of(file).filter(|stamp| stamp.links > 1);
        let other = shared.filter(|_| self.ledger.of(file).is_empty()).and_then(|shared| {
            let is_same = |stamp: Stamp| stamp.inode == shared.inode;
            let mut known = self.ledger.files_below(&self.tree.root);
            known.find(|known| {
                self.stamps.get(*known).is_none_or(|stamp| is_same(*stamp))
                    && Stamp::of(known).is_some_and(is_same)
            })
        });
        other.map_or(file, PathBuf::as_path).into()
    }

    /// Whether the file that is now at this path is the one that was last read there.
    pub fn has_read(&self, file: &Path) -> bool {
        let born = file.symlink_metadata().and_then(|meta| meta.created()).ok();
        born.zip(self.stamps.get(file)).is_some_and(|(born, read)| born <= read.changed)
    }

    pub fn warn(&mut self, path: &Path, trouble: Trouble) {
        self.warnings.push(self.tree.warning(path, trouble));
    }

    /// Decides whose the new comments are, and returns those that it holds. If `patient`, it leaves
    /// those whose file or repository is changing for later.
    pub fn judge(&mut self, reach: Reach, patient: bool) -> Vec<u64> {
        let (mut held, echoes) = (Vec::new(), self.ledger.echoes_of_held());
        let new = self.ledger.entries().filter(|(_, entry)| entry.is(&State::New));
        let files = new.map(|(file, _)| file).filter(|file| !self.unsteady.contains(*file));
        for (repo, files) in by_repository(files.collect()) {
            if patient && repo.as_ref().is_some_and(Repo::is_busy) {
                self.unsteady.extend(files);
                continue;
            }
            let mut verdicts = self.trace(repo.as_ref(), &files, reach);
            if patient && repo.is_some() {
                // git has read the files for itself. One that has changed may also have failed it.
                let has_changed =
                    |file: &PathBuf| Stamp::of(file) != self.stamps.get(file).copied();
                let changed: Vec<_> = files.iter().filter(|file| has_changed(file)).collect();
                for entry in changed.iter().flat_map(|file| self.ledger.of(file)) {
                    verdicts.remove(&entry.id);
                }
                if !changed.is_empty() {
                    verdicts.retain(|_, hold| !matches!(hold, Some(Hold::Untraced(_))));
                    self.unsteady.extend(files.iter().cloned());
                }
            }
            for file in files {
                self.ledger.revise(&file, |entry| {
                    if let Some(hold) = verdicts.remove(&entry.id).filter(|_| entry.is(&State::New))
                    {
                        let hold = echoes.contains(&entry.id).then_some(Hold::FromGit).or(hold);
                        held.extend(hold.is_some().then_some(entry.id));
                        entry.state = hold.map_or(State::Waiting, State::Held);
                    }
                    true
                });
            }
        }
        held
    }

    /// Takes the notes that have been committed since they were typed out of waiting.
    pub fn drop_committed_notes(&mut self) {
        let files = self.ledger.notes().map(|(file, _)| file).collect();
        for (repo, files) in by_repository(files) {
            let verdicts = self.trace(repo.as_ref(), &files, Reach::Head);
            for file in files {
                self.ledger.revise(&file, |entry| {
                    let is_note = entry.comment.kind().is_none() && entry.is(&State::Waiting);
                    if is_note && verdicts.get(&entry.id) == Some(&Some(Hold::FromGit)) {
                        entry.state = State::Held(Hold::FromGit);
                    }
                    true
                });
            }
        }
    }

    /// For each comment in `files`, by its entry's id, why it is not known to be the user's.
    fn trace(
        &self,
        repo: Option<&Repo>,
        files: &[PathBuf],
        reach: Reach,
    ) -> HashMap<u64, Option<Hold>> {
        let present = |file| self.ledger.of(file).iter().filter(|entry| entry.gone.is_none());
        let mut suspects = Vec::new();
        for path in files {
            let comments: Vec<_> = present(path).map(|entry: &Entry| &entry.comment).collect();
            suspects.push(Suspect { path, in_git: vec![false; comments.len()], comments });
        }
        let traced = repo.map(|repo| repo.trace(&mut suspects, reach, &self.tree.scanner));
        let failure = traced.and_then(Result::err).map(|error| Hold::Untraced(error.to_string()));
        let mut verdicts = HashMap::new();
        for suspect in &suspects {
            for (entry, in_git) in present(suspect.path).zip(&suspect.in_git) {
                verdicts.insert(entry.id, in_git.then_some(Hold::FromGit).or(failure.clone()));
            }
        }
        verdicts
    }
}

fn by_repository(files: BTreeSet<&Path>) -> HashMap<Option<Repo>, Vec<PathBuf>> {
    let mut groups: HashMap<_, Vec<_>> = HashMap::new();
    for file in files {
        groups.entry(Repo::around(file)).or_default().push(file.to_owned());
    }
    groups
}
