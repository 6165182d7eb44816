//! A request's way through the engine: recorded, handed over, and cleared.
//!
//! The ledger says "running" before the handler hears of a marker, and "done" before its file is
//! touched. So wherever the process dies, the next one neither repeats a request nor loses a clear.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use jiff::Timestamp;

use super::Event;
use super::engine::{AGAIN, Engine};
use crate::handler::excerpt;
use crate::ledger::{Entry, Lineage, State};
use crate::store::Journal;
use crate::tree::{Source, Stamp, rewrite};
use crate::{Hold, Mode, Outcome, Record, Reply, Request, Result, Trouble};

/// How often in a row a clear may lose to another writer before it waits for the file to change.
const TRIES: u32 = 40;

pub(super) struct Turns {
    pub lineage: Lineage,
    running: Option<Running>,
    /// The files that could not be cleared.
    setbacks: HashMap<PathBuf, Setback>,
    replaced: rewrite::Replaced,
}

struct Running {
    id: u64,
    notes: Vec<u64>,
    record: Record,
}

enum Setback {
    /// It has lost this many races.
    Lost(u32),
    /// There is no use in trying while the file is like this.
    Stuck(Option<Stamp>),
}

impl Turns {
    pub fn new(max_follow_ups: u32) -> Self {
        Self {
            lineage: Lineage::new(max_follow_ups),
            running: None,
            setbacks: HashMap::new(),
            replaced: rewrite::Replaced::default(),
        }
    }

    pub fn is_busy(&self) -> bool {
        self.running.is_some()
    }
}

impl Engine {
    /// Takes up what an earlier watcher left.
    pub fn recover(&mut self) -> Result<()> {
        let mut interrupted = Vec::new();
        for (file, entry) in self.tracker.ledger.entries() {
            if let State::Running(started_at) = entry.state
                && let Some(marker) = entry.comment.marker(self.tracker.tree.relative(file))
            {
                interrupted.push((entry.id, entry.generation, Record::begin(marker, started_at)));
            }
        }
        for journal in self.store.journals(&self.tracker.tree.root)? {
            self.mend(&journal);
        }
        for (_, generation, record) in &interrupted {
            self.turns.lineage.begin(*generation, record.started_at.into());
            self.turns.lineage.end(SystemTime::now());
        }
        self.look_at_known();
        for (id, _, begun) in interrupted {
            let logged = self.store.ending_of(&self.tracker.tree.root, &begun)?;
            let record = logged.unwrap_or_else(|| {
                let reply =
                    Reply::new(Outcome::Interrupted, "the watcher died during this request");
                let record = Record { reply, ..begun };
                self.log(&record);
                record
            });
            self.tracker
                .ledger
                .update(id, |entry| entry.end(record.reply.outcome == Outcome::Done));
            self.report(Event::Finished(record));
        }
        self.store.save(&mut self.tracker.ledger)
    }

    /// Ends the journal's rewrite if it was cut short, and tells whether the file is sound.
    fn mend(&mut self, journal: &Journal) -> bool {
        let recovered = rewrite::recover(journal);
        let trouble = match &recovered {
            Ok(None) => return true,
            Ok(Some(kept)) => Trouble::Rescued(self.tracker.tree.relative(kept).into()),
            Err(error) => Trouble::NotMended(error.to_string()),
        };
        self.tracker.warn(&journal.file, trouble);
        recovered.is_ok()
    }

    /// Keeps the saves that went into a file after it was replaced.
    pub fn rescue_saves(&mut self, is_last: bool) {
        for (file, kept) in self.turns.replaced.rescue(is_last) {
            let trouble = match kept {
                Ok(kept) => Trouble::Rescued(self.tracker.tree.relative(&kept).into()),
                Err(error) => Trouble::SaveLost(error.to_string()),
            };
            self.tracker.warn(&file, trouble);
        }
    }

    /// Starts the oldest marker that is due. Returns whether another round of work may be needed.
    pub fn start_next(&mut self) -> Result<bool> {
        let now = self.now();
        let is_next =
            |engine: &Self| engine.queue().filter(|(due, _)| *due <= now).map(|(_, id)| id).min();
        let Some(id) = is_next(self) else { return Ok(false) };
        let Some(file) = self.tracker.ledger.find(id).map(|(file, _)| file.to_owned()) else {
            return Ok(false);
        };
        // One pass runs no marker that appears meanwhile, whosever it is.
        if self.options.mode != Mode::Once {
            std::thread::sleep(self.turns.lineage.pause(SystemTime::now()));
        }
        // The request is made of the files as they are now.
        let noted: BTreeSet<_> = self.tracker.ledger.notes().map(|(file, _)| file.into()).collect();
        noted.iter().for_each(|file: &PathBuf| drop(self.look(file)));
        let source = self.look(&file);
        if !noted.is_empty() {
            self.patches.apart(|| self.tracker.drop_committed_notes());
        }
        let (Some(source), true) = (source, is_next(self) == Some(id)) else { return Ok(true) };
        let Some((_, entry)) = self.tracker.ledger.find(id) else { return Ok(true) };

        if self.turns.lineage.admit(entry.generation) {
            self.start(&file, &entry.clone(), &source)?;
        } else {
            self.tracker.ledger.update(id, |entry| entry.state = State::Held(Hold::FollowUp));
            self.store.save(&mut self.tracker.ledger)?;
            self.tell_of_holds(|held| held == id);
        }
        Ok(true)
    }

    fn start(&mut self, file: &Path, entry: &Entry, source: &Source) -> Result<()> {
        let tree = self.tracker.tree.clone();
        let Some(marker) = entry.comment.marker(tree.relative(file)) else { return Ok(()) };
        let waiting = self.tracker.ledger.notes();
        let (note_ids, notes) =
            waiting.map(|(file, note)| (note.id, note.comment.note(tree.relative(file)))).unzip();
        let record = Record::begin(marker.clone(), Timestamp::now());
        // Apart, so that no other record's failure leaves this one running when it has not begun.
        self.store.save(&mut self.tracker.ledger)?;
        self.tracker
            .ledger
            .update(entry.id, |entry| entry.state = State::Running(record.started_at));
        self.store.save(&mut self.tracker.ledger)?;
        self.log(&record);

        self.turns.lineage.begin(entry.generation, SystemTime::now());
        self.turns.running = Some(Running { id: entry.id, notes: note_ids, record });
        self.report(Event::Started(marker.clone()));
        let excerpt = excerpt(&source.content, marker.line);
        let _ =
            self.links.requests.send(Request { root: tree.root.clone(), marker, excerpt, notes });
        // While the handler starts up, so that it does not wait for the disk.
        self.store.flush(file);
        Ok(())
    }

    pub fn finish(&mut self, reply: Reply) -> Result<()> {
        let Some(Running { id, notes, record }) = self.turns.running.take() else { return Ok(()) };
        self.turns.lineage.end(SystemTime::now());
        let is_done = reply.outcome == Outcome::Done;
        let record = Record { ended_at: Some(Timestamp::now()), reply, ..record };
        // Whether the handler has left the marker must be known while it still counts as running.
        if let Some(file) = self.tracker.ledger.find(id).map(|(file, _)| file.to_owned()) {
            self.look(&file);
        }
        let now = self.now();
        self.tracker.ledger.await_moves(now);
        for id in std::iter::once(id).chain(notes.into_iter().filter(|_| is_done)) {
            self.tracker.ledger.update(id, |entry| entry.end(is_done));
        }
        self.log(&record);
        let kept = self.store.save(&mut self.tracker.ledger).and_then(|()| self.clear_done());
        // On a full disk this is the only place where the answer is told.
        self.report(Event::Finished(record));
        kept
    }

    fn log(&mut self, record: &Record) {
        if let Err(error) = self.store.log(&self.tracker.tree.root, record) {
            self.tracker.warn(&record.file, Trouble::NotLogged(error.to_string()));
        }
    }

    fn files_to_clear(&self) -> BTreeSet<PathBuf> {
        let done = self.tracker.ledger.entries().filter(|(_, entry)| entry.is(&State::Done));
        done.map(|(file, _)| file.into()).collect()
    }

    /// Removes the comments that have been handled, unless the handler may be editing their files.
    pub fn clear_done(&mut self) -> Result<()> {
        if self.turns.is_busy() {
            return Ok(());
        }
        for file in self.files_to_clear() {
            let lost = match self.turns.setbacks.get(&file) {
                Some(Setback::Stuck(stamp)) if *stamp == Stamp::of(&file) => continue,
                Some(Setback::Lost(_)) if self.is_planned(&file) => continue,
                Some(Setback::Lost(lost)) => *lost,
                _ => 0,
            };
            let why = match self.clear(&file) {
                Ok(true) => {
                    self.turns.setbacks.remove(&file);
                    self.store.save(&mut self.tracker.ledger)?;
                    continue;
                }
                Ok(false) if lost < TRIES => {
                    self.turns.setbacks.insert(file.clone(), Setback::Lost(lost + 1));
                    self.look_at(file, self.now() + AGAIN);
                    continue;
                }
                Ok(false) => "another program keeps writing the file".to_owned(),
                Err(error) => error.to_string(),
            };
            self.tracker.warn(&file, Trouble::NotCleared(why));
            self.turns.setbacks.insert(file.clone(), Setback::Stuck(Stamp::of(&file)));
        }
        Ok(())
    }

    fn clear(&mut self, file: &Path) -> std::io::Result<rewrite::Written> {
        let journal = self.store.journal(file);
        if !self.mend(&journal) {
            return Err(std::io::Error::other("an earlier removal has not been ended"));
        }
        let Some(source) = self.look(file) else { return Ok(true) };
        let mut done: Vec<_> =
            self.tracker.ledger.of(file).iter().filter(|entry| entry.is(&State::Done)).collect();
        // From the end, so that the lines of the others hold.
        done.sort_by_key(|entry| std::cmp::Reverse(entry.comment.line));
        let scanner = &self.tracker.tree.scanner;
        let mut cleared: Option<Vec<u8>> = None;
        for Entry { comment, .. } in done {
            let content = cleared.as_ref().unwrap_or(&source.content);
            let without = match comment.marker(file) {
                Some(marker) => scanner.clear(content, &marker),
                None => scanner.clear_note(content, &comment.note(file)),
            };
            let stays = || std::io::Error::other("the code around it would change");
            cleared = Some(without.ok_or_else(stays)?);
        }
        let Some(cleared) = cleared else { return Ok(true) };
        let written = rewrite::rewrite(&journal, &source, &cleared, &mut self.turns.replaced);
        self.mend(&journal);
        if matches!(written, Ok(true)) {
            self.tracker.ledger.revise(file, |entry| !entry.is(&State::Done));
            self.look(file);
        }
        written
    }
}
