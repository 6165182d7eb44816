//! The ledger: every comment that has been seen, and how far it has got.
//!
//! It decides from values alone. `tracker` shows it the files, and `store` keeps it.

mod comment;
mod entry;
mod lineage;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::ops::Bound;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

pub(crate) use comment::{Comment, Role, pair};
pub use entry::Hold;
pub(crate) use entry::{Absence, Entry, GRACE, State};
pub(crate) use lineage::Lineage;

use crate::Placement;

/// What a look at a file showed.
pub(crate) struct Sight {
    pub comments: Vec<Comment>,
    /// What it means for a known comment to be missing from them.
    pub absence: Absence,
    /// The entries that are hidden whatever that says.
    pub obscured: Vec<u64>,
}

/// The circumstances in which new comments are seen.
#[derive(Clone, Copy)]
pub(crate) struct Arrival {
    pub now: Instant,
    /// What is left of the settling time.
    pub settle: Duration,
    pub generation: u32,
}

#[derive(Default)]
pub(crate) struct Ledger {
    /// By full path.
    files: BTreeMap<PathBuf, Vec<Entry>>,
    changed: BTreeSet<PathBuf>,
    last_id: u64,
}

impl Ledger {
    /// Takes over what an earlier watcher knew of a file.
    pub fn restore(&mut self, file: PathBuf, mut entries: Vec<Entry>) {
        for entry in &mut entries {
            self.last_id += 1;
            entry.id = self.last_id;
        }
        self.files.insert(file, entries);
    }

    pub fn last_id(&self) -> u64 {
        self.last_id
    }

    pub fn of(&self, file: &Path) -> &[Entry] {
        self.files.get(file).map_or(&[], Vec::as_slice)
    }

    pub fn entries(&self) -> impl Iterator<Item = (&Path, &Entry)> {
        self.files.iter().flat_map(|(file, entries)| entries.iter().map(|entry| (&**file, entry)))
    }

    /// The known files at or below `path`.
    pub fn files_below<'a>(&'a self, path: &'a Path) -> impl Iterator<Item = &'a PathBuf> {
        let from = self.files.range::<Path, _>((Bound::Included(path), Bound::Unbounded));
        from.map(|(file, _)| file).take_while(move |file| file.starts_with(path))
    }

    pub fn find(&self, id: u64) -> Option<(&Path, &Entry)> {
        self.entries().find(|(_, entry)| entry.id == id)
    }

    /// Calls `change` on each entry of `file`, and drops those for which it says false.
    pub fn revise(&mut self, file: &Path, change: impl FnMut(&mut Entry) -> bool) {
        let Some(entries) = self.files.get_mut(file) else { return };
        entries.retain_mut(change);
        if entries.is_empty() {
            self.files.remove(file);
        }
        self.changed.insert(file.into());
    }

    pub fn update(&mut self, id: u64, change: impl FnOnce(&mut Entry)) {
        for (file, entries) in &mut self.files {
            if let Some(entry) = entries.iter_mut().find(|entry| entry.id == id) {
                self.changed.insert(file.clone());
                return change(entry);
            }
        }
    }

    /// The files whose entries may have changed since the last call.
    pub fn take_changed(&mut self) -> BTreeSet<PathBuf> {
        std::mem::take(&mut self.changed)
    }

    /// Finds the known comments of `file` in `sight`, and enters the others as new.
    pub fn observe(&mut self, file: &Path, sight: Sight, arrival: Arrival) {
        if sight.comments.is_empty() && !self.files.contains_key(file) {
            return;
        }
        let entries = self.files.entry(file.into()).or_default();
        // A request that is over and out of its file is not revived by the same words.
        let is_over =
            |entry: &Entry| entry.state == State::Done && entry.absence() == Some(Absence::Removed);
        let mut known: Vec<_> = entries.iter_mut().filter(|entry| !is_over(entry)).collect();
        let old: Vec<_> = known.iter().map(|entry| &entry.comment).collect();
        let partners = pair(&old, &sight.comments.iter().collect::<Vec<_>>());

        let mut found: Vec<_> = sight.comments.into_iter().map(Some).collect();
        for (entry, partner) in known.iter_mut().zip(partners) {
            match partner.and_then(|index| found[index].take()) {
                Some(comment) => {
                    // One that was restored, or whose token has moved, settles afresh.
                    if entry.due.is_none() || entry.comment.role != comment.role {
                        entry.due = Some(arrival.due(&comment));
                    }
                    (entry.comment, entry.gone, entry.is_adrift) = (comment, None, false);
                }
                None => {
                    let is_obscured = sight.obscured.contains(&entry.id);
                    let absence = if is_obscured { Absence::Hidden } else { sight.absence };
                    if entry.absence() != Some(absence) {
                        entry.gone = Some((absence, arrival.now));
                    }
                }
            }
        }
        for comment in found.into_iter().flatten() {
            self.last_id += 1;
            entries.push(Entry {
                state: State::New,
                generation: arrival.generation,
                id: self.last_id,
                seen: Some(arrival.now),
                due: Some(arrival.due(&comment)),
                gone: None,
                is_adrift: false,
                comment,
            });
        }
        self.changed.insert(file.into());
    }

    /// Follows comments from one file into another.
    pub fn follow_moves(&mut self) {
        let mut by_words: HashMap<_, Vec<_>> = HashMap::new();
        for (file, entry) in self.entries() {
            by_words.entry(entry.comment.words()).or_default().push((file, entry));
        }
        let (mut moves, mut copies) = (Vec::new(), Vec::new());
        for mut twins in by_words.into_values().filter(|twins| twins.len() > 1) {
            let original = twins.iter().find(|(_, entry)| entry.state != State::New).copied();
            let missing: Vec<_> = twins.extract_if(.., |(_, entry)| entry.gone.is_some()).collect();
            for (from, entry) in missing {
                let is_it = |(to, other): &(&Path, &Entry)| *to != from && entry.has_become(other);
                if let Some((to, other)) = twins.iter().position(is_it).map(|at| twins.remove(at)) {
                    moves.push((from.to_owned(), entry.clone(), to.to_owned(), other.id));
                }
            }
            // This may be the first half of a move, or a save's temporary copy.
            let is_copy = |(file, entry): &(&Path, &Entry)| {
                entry.state == State::New && original.is_some_and(|(other, _)| other != *file)
            };
            copies.extend(twins.into_iter().filter(is_copy).map(|(_, entry)| entry.id));
        }
        for (from, moved, to, id) in moves {
            self.revise(&from, |entry| entry.id != moved.id);
            self.revise(&to, |entry| {
                if entry.id == id {
                    let comment = entry.comment.clone();
                    *entry = Entry { comment, gone: None, is_adrift: false, ..moved.clone() };
                }
                true
            });
        }
        for id in copies {
            self.update(id, |entry| entry.due = entry.due.max(entry.seen.map(|at| at + GRACE)));
        }
    }

    /// The new entries that appeared while the handler was at work, with the words of one that came
    /// through git. The handler may have copied or moved them.
    pub fn echoes_of_held(&self) -> HashSet<u64> {
        let entries = || self.entries().map(|(_, entry)| entry);
        let held = entries().filter(|entry| entry.state == State::Held(Hold::FromGit));
        let held: HashSet<_> = held.map(|entry| entry.comment.words()).collect();
        let new = entries().filter(|entry| entry.state == State::New && entry.generation > 0);
        new.filter(|entry| held.contains(&entry.comment.words())).map(|entry| entry.id).collect()
    }

    /// Makes a held marker the user's own.
    pub fn release(&mut self, file: &Path, comment: &Comment) {
        let is_held = |entry: &&Entry| matches!(entry.state, State::Held(_));
        let held: Vec<_> = self.of(file).iter().filter(is_held).collect();
        let comments: Vec<_> = held.iter().map(|entry| &entry.comment).collect();
        if let Some(id) = pair(&[comment], &comments)[0].map(|index| held[index].id) {
            self.update(id, |entry| {
                (entry.state, entry.generation) = (State::Waiting, 0);
                entry.due = entry.seen.or(entry.due);
            });
        }
    }

    /// Gives what a handler may have moved the time to turn up, now that it has returned.
    pub fn await_moves(&mut self, now: Instant) {
        for entry in self.files.values_mut().flatten().filter(|entry| entry.is_followed()) {
            entry.gone = entry.gone.map(|(absence, _)| (absence, now));
        }
    }

    /// Drops what has been gone for long enough. Every change up to `horizon` has been seen.
    pub fn forget(&mut self, now: Instant, horizon: Instant) {
        let is_busy = self.is_busy();
        let has_expired = |entry: &Entry| {
            let expiry = entry.expiry(is_busy);
            expiry.is_some_and(|(at, may_move)| at <= if may_move { horizon } else { now })
        };
        let files = self.entries().filter(|(_, entry)| has_expired(entry));
        for file in files.map(|(file, _)| file.to_owned()).collect::<BTreeSet<_>>() {
            self.revise(&file, |entry| !has_expired(entry));
        }
    }

    /// When the next entry expires, of those that may have moved or of the others.
    pub fn next_expiry(&self, may_move: bool) -> Option<Instant> {
        let is_busy = self.is_busy();
        let expiries = self.entries().filter_map(|(_, entry)| entry.expiry(is_busy));
        expiries.filter(|expiry| expiry.1 == may_move).map(|(at, _)| at).min()
    }

    fn is_busy(&self) -> bool {
        self.entries().any(|(_, entry)| matches!(entry.state, State::Running(_)))
    }

    /// The user's notes that no request has taken along.
    pub fn notes(&self) -> impl Iterator<Item = (&Path, &Entry)> {
        let is_note = |entry: &Entry| entry.comment.kind().is_none();
        self.entries().filter(move |(_, entry)| is_note(entry) && entry.is(&State::Waiting))
    }

    /// The markers that are there. A bare one counts only while notes are waiting.
    pub fn markers(&self) -> impl Iterator<Item = (&Path, &Entry)> {
        let has_notes = self.notes().next().is_some();
        self.entries().filter(move |(_, Entry { comment, gone, .. })| {
            gone.is_none() && comment.kind().is_some() && (has_notes || !comment.is_bare())
        })
    }

    /// The markers that will run once they are due.
    pub fn queue(&self) -> impl Iterator<Item = (&Path, &Entry)> {
        self.markers().filter(|(_, entry)| entry.state == State::Waiting)
    }
}

impl Arrival {
    fn due(&self, comment: &Comment) -> Instant {
        // A bare token is also how every opening one begins.
        let is_whole = matches!(comment.role, Role::Marker(_, Placement::Closing));
        if is_whole { self.now } else { self.now + self.settle }
    }
}
