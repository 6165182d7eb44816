//! The watcher's loop: what to look at, and when.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, Sender};

use super::changes::Change;
use super::patches::Patches;
use super::scout::Report;
use super::turns::Turns;
use super::{Event, Message, Stopper};
use crate::git::Reach;
use crate::ledger::{Arrival, State};
use crate::store::{self, Store};
use crate::tracker::Tracker;
use crate::tree::{Source, Stamp, Tree, has_writer, is_private_folder};
use crate::{Error, Hold, Mode, Options, Request, Result, Trouble, Warning};

/// How long after a write a file is read if its closing is not heard of, or after it was caught in
/// mid-change.
pub(super) const AGAIN: Duration = Duration::from_millis(50);
/// How long requests wait for the first search, which finds the notes that go with them.
const HEAD_START: Duration = Duration::from_millis(100);
/// Messages taken in between two rounds of work.
const BATCH: usize = 4096;

pub(super) struct Links {
    pub inbox: Receiver<Message>,
    pub requests: Sender<Request>,
    pub errands: Sender<Vec<PathBuf>>,
    pub stopper: Stopper,
    pub report: Box<dyn FnMut(Event) + Send>,
}

pub(super) struct Engine {
    pub options: Options,
    pub tracker: Tracker,
    pub store: Store,
    pub links: Links,
    pub turns: Turns,
    pub patches: Patches,
    root: PathBuf,
    ready_at: Option<Instant>,
    /// The last entry of the first search, once that is done.
    first_search: Option<u64>,
    /// Files to look at, and when.
    looks: BTreeMap<PathBuf, Instant>,
    /// Folders to search.
    errands: BTreeSet<PathBuf>,
    /// When the scout set out, and whether for the whole tree.
    scouting: Option<(Instant, bool)>,
    /// When the last search of the whole tree began and ended.
    swept: (Instant, Instant),
    /// Whether the files being looked at may have changed more than once unseen.
    reach: Reach,
    has_releases: bool,
    rule_files: Vec<PathBuf>,
    warned: HashSet<Warning>,
}

impl Engine {
    pub fn new(options: Options, tree: Arc<Tree>, mut store: Store, links: Links) -> Result<Self> {
        let (root, now) = (tree.root.clone(), options.clock.now());
        Ok(Self {
            tracker: Tracker::new(tree, store.load(&root)?),
            turns: Turns::new(options.max_follow_ups),
            patches: match options.mode {
                Mode::Native => Patches::listen(&root),
                Mode::Poll | Mode::Once => Patches::default(),
            },
            errands: BTreeSet::from([root.clone()]),
            ready_at: None,
            first_search: None,
            looks: BTreeMap::new(),
            scouting: None,
            swept: (now, now),
            reach: Reach::Unwatched,
            has_releases: true,
            rule_files: Vec::new(),
            warned: HashSet::new(),
            options,
            store,
            links,
            root,
        })
    }

    pub fn run(mut self) -> Result<()> {
        let ended = self.watch();
        // After an error, the request in hand is still seen through.
        while self.turns.is_busy()
            && let Ok(message) = self.links.inbox.recv()
        {
            if let Message::Replied(reply) = message {
                let _ = self.finish(reply);
            }
        }
        self.rescue_saves(true);
        self.tell_of_warnings();
        ended
    }

    fn watch(&mut self) -> Result<()> {
        loop {
            let inbox = self.links.inbox.clone();
            let first = match self.next_wake() {
                Some(at) => inbox.recv_timeout(at.saturating_duration_since(self.now())).ok(),
                None => inbox.recv().ok(),
            };
            for message in first.into_iter().chain(inbox.try_iter().take(BATCH)) {
                self.receive(message)?;
            }
            if self.ready_at.is_some() {
                self.work()?;
            }
            let has_done = self.options.mode == Mode::Once
                && self.first_search.is_some()
                && self.scouting.is_none()
                && self.next_wake().is_none();
            if !self.turns.is_busy() && (has_done || self.links.stopper.is_stopped()) {
                return Ok(());
            }
        }
    }

    pub fn now(&self) -> Instant {
        self.options.clock.now()
    }

    pub fn report(&mut self, event: Event) {
        (self.links.report)(event);
    }

    fn receive(&mut self, message: Message) -> Result<()> {
        let now = self.now();
        match message {
            Message::Wake => {}
            Message::Change(change) => self.note(change, now),
            Message::Replied(reply) => self.finish(reply)?,
            Message::Scout(Report::Ready) => {
                self.ready_at = Some(now);
                self.patches.forget_start();
                self.report(Event::Ready);
                self.recover()?;
                self.tell_of_holds(|_| true);
            }
            Message::Scout(Report::Polling(why)) => {
                self.options.mode = Mode::Poll;
                self.report(Event::Polling(why));
            }
            Message::Scout(Report::Searched(found, rule_files)) => {
                self.rule_files = rule_files;
                self.tracker.warnings.extend(found.warnings);
                if let Some((began, true)) = self.scouting.take() {
                    (self.swept, self.reach) = ((began, now), Reach::Unwatched);
                    self.has_releases = true;
                    self.look_at_known();
                }
                found.files.iter().for_each(|file| drop(self.look(file)));
                self.first_search.get_or_insert(self.tracker.ledger.last_id());
            }
        }
        Ok(())
    }

    fn note(&mut self, change: Change, now: Instant) {
        let (path, at, may_be_folder) = match change {
            Change::Overflow => (self.root.clone(), now, true),
            Change::Writing(path) => (path, now + AGAIN, false),
            Change::Saved(path) => (path, now, false),
            Change::Created(path) => (path, now + AGAIN, true),
            Change::Altered(path) => (path, now, true),
            Change::Deleted(path) => {
                // Unless what has taken its place has been read already.
                if !self.tracker.has_read(&path) {
                    self.patches.note_deletion(&path);
                }
                (path, now, true)
            }
        };
        self.has_releases |= path.starts_with(self.store.releases());
        let is_rule_file =
            |file: &PathBuf| *file == path || (may_be_folder && file.starts_with(&path));
        if self.rule_files.iter().any(is_rule_file) {
            self.errands.insert(self.root.clone());
        }
        let Ok(below) = path.strip_prefix(&self.root) else { return };
        if path.ends_with(".gitignore") || path.ends_with(".git") {
            self.errands.extend(path.parent().map(PathBuf::from));
        }
        if below.iter().any(is_private_folder) {
            return;
        }
        if may_be_folder {
            if path.symlink_metadata().is_ok_and(|meta| meta.is_dir()) {
                self.errands.insert(path.clone());
            } else if path == self.root {
                self.errands.insert(self.root.clone());
            }
            let inside = self.tracker.ledger.files_below(&path).filter(|file| **file != path);
            self.looks.extend(inside.map(|file| (file.clone(), now)));
        }
        if self.tracker.tree.scanner.may_scan(&path) {
            self.look_at(path, at);
        }
    }

    pub fn look_at(&mut self, file: PathBuf, at: Instant) {
        self.looks.entry(file).and_modify(|planned| *planned = at.min(*planned)).or_insert(at);
    }

    pub fn is_planned(&self, file: &Path) -> bool {
        self.looks.contains_key(file)
    }

    pub fn look_at_known(&mut self) {
        let known: Vec<_> = self.tracker.ledger.files_below(&self.root).cloned().collect();
        known.iter().for_each(|file| drop(self.look(file)));
    }

    /// Reads a file into the ledger, and holds the comments that a patch has brought.
    pub fn look(&mut self, file: &Path) -> Option<Source> {
        if !self.patches.is_suspect(file) {
            return self.read(file);
        }
        // git makes the file, and only then writes it.
        let is_whole = file.metadata().is_ok_and(|meta| meta.len() > 0) && !has_writer(file);
        let known = self.tracker.ledger.last_id();
        let source = self.read(file);
        let is_news = |id| id > known;
        if is_whole {
            self.patches.close(file);
        } else if file.is_file() {
            self.look_at(file.into(), self.now() + AGAIN);
        }
        // Those of a file that is not whole yet are entered by that next look.
        self.tracker.ledger.revise(file, |entry| {
            if is_news(entry.id) {
                entry.state = State::Held(Hold::FromGit);
            }
            is_whole || !is_news(entry.id)
        });
        self.tell_of_holds(is_news);
        source
    }

    fn read(&mut self, file: &Path) -> Option<Source> {
        let (now, settle, turns) = (self.now(), self.options.settle, &self.turns);
        let is_first = self.first_search.is_none();
        self.tracker.look(file, |stamp| {
            // What was there before the watch has been settling since it was saved.
            let age = stamp.as_ref().filter(|_| is_first).map(Stamp::age).unwrap_or_default();
            let generation = stamp.map_or(0, |stamp| turns.lineage.generation(stamp.changed));
            Arrival { now, settle: settle.saturating_sub(age), generation }
        })
    }

    fn work(&mut self) -> Result<()> {
        let now = self.now();
        if self.next_sweep().is_some_and(|at| at <= now) {
            self.errands.insert(self.root.clone());
        }
        self.send_scout(now)?;
        self.patches.forget_old();
        let due: Vec<_> = self.looks.extract_if(.., |_, at| *at <= now).collect();
        due.iter().for_each(|(file, _)| drop(self.look(file)));

        loop {
            self.tracker.ledger.follow_moves();
            self.judge()?;
            self.clear_done()?;
            if !self.start_next()? {
                break;
            }
        }
        let sees_all = self.options.mode == Mode::Native && self.scouting.is_none();
        self.tracker.ledger.forget(now, if sees_all { now } else { self.swept.0 });
        self.store.save(&mut self.tracker.ledger)?;

        let again = self.now() + AGAIN;
        for file in std::mem::take(&mut self.tracker.unsteady) {
            // One pass does not wait for a file that some program keeps open.
            let has_new = self.tracker.ledger.of(&file).iter().any(|entry| entry.is(&State::New));
            if has_new || self.options.mode != Mode::Once {
                self.look_at(file, again);
            }
        }
        self.rescue_saves(false);
        self.tell_of_warnings();
        Ok(())
    }

    fn tell_of_warnings(&mut self) {
        use Trouble::{NotMended, TooLarge, Unclosed, Unreadable};
        for warning in std::mem::take(&mut self.tracker.warnings) {
            // Each poll meets the same files again.
            let recurs =
                matches!(warning.trouble, TooLarge(_) | Unreadable(_) | Unclosed(_) | NotMended(_));
            if !recurs || self.warned.insert(warning.clone()) {
                self.report(Event::Warning(warning));
            }
        }
    }

    fn judge(&mut self) -> Result<()> {
        let mut held = HashSet::new();
        if self.tracker.ledger.entries().any(|(_, entry)| entry.is(&State::New)) {
            held.extend(self.patches.apart(|| self.tracker.judge(self.reach, true)));
        }
        self.tell_of_holds(|id| held.contains(&id));
        if self.first_search.is_none() || !self.tracker.unsteady.is_empty() {
            return Ok(());
        }
        if self.options.mode == Mode::Native {
            self.reach = Reach::Watched;
        }
        if std::mem::take(&mut self.has_releases) {
            for (release, file, comment) in self.store.pending_releases(&self.root)? {
                self.tracker.ledger.release(&file, &comment);
                self.store.save(&mut self.tracker.ledger)?;
                store::remove(&release)?;
            }
        }
        Ok(())
    }

    pub fn tell_of_holds(&mut self, is_news: impl Fn(u64) -> bool) {
        for (file, entry) in self.tracker.ledger.markers().filter(|(_, entry)| is_news(entry.id)) {
            if let State::Held(hold) = &entry.state
                && let Some(marker) = entry.comment.marker(self.tracker.tree.relative(file))
            {
                (self.links.report)(Event::Held(marker, hold.clone()));
            }
        }
    }

    fn send_scout(&mut self, now: Instant) -> Result<()> {
        if self.scouting.is_some() || self.errands.is_empty() {
            return Ok(());
        }
        if !self.root.is_dir() {
            let source = io::Error::new(io::ErrorKind::NotFound, "it was deleted or moved");
            return Err(Error::Root { path: self.root.clone(), source });
        }
        let mut folders = Vec::from_iter(std::mem::take(&mut self.errands));
        folders.dedup_by(|inner, outer| inner.starts_with(outer));
        self.scouting = Some((now, folders[0] == self.root));
        let _ = self.links.errands.send(folders);
        Ok(())
    }

    /// When the whole tree is next searched, if nothing else tells of its changes.
    fn next_sweep(&self) -> Option<Instant> {
        match self.options.mode {
            _ if self.scouting.is_some() => None,
            Mode::Native => None,
            Mode::Poll => Some(self.swept.1 + self.options.poll_interval),
            Mode::Once => self.tracker.ledger.next_expiry(true),
        }
    }

    /// The waiting markers that may run, each with the time from which it may.
    pub fn queue(&self) -> impl Iterator<Item = (Instant, u64)> {
        let is_open = !self.turns.is_busy() && !self.links.stopper.is_stopped();
        let (last, opens) = match (self.options.mode, self.first_search) {
            (Mode::Once, last) => (last.unwrap_or(0), None),
            (_, None) => (u64::MAX, self.ready_at.map(|at| at + HEAD_START)),
            (_, Some(_)) => (u64::MAX, None),
        };
        let waiting = self.tracker.ledger.queue().map(|(_, entry)| entry);
        let waiting = waiting.filter(move |entry| is_open && entry.id <= last);
        waiting.filter_map(move |entry| Some((entry.due.max(opens)?, entry.id)))
    }

    fn next_wake(&self) -> Option<Instant> {
        self.ready_at?;
        let ledger = &self.tracker.ledger;
        let sees_all = self.options.mode == Mode::Native && self.scouting.is_none();
        let moves = ledger.next_expiry(true).filter(|_| sees_all);
        let timers = [self.next_sweep(), ledger.next_expiry(false), moves].into_iter().flatten();
        timers.chain(self.looks.values().copied()).chain(self.queue().map(|(at, _)| at)).min()
    }
}
