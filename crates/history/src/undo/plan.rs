//! Deciding what an undo or a redo does to each file. Nothing here writes.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::committed::Commits;
use super::journal::{Step, Touched};
use super::merge::{self, Merge};
use super::{Action, Effect, Outcome, Reason};
use crate::tree::{Found, Location};
use crate::{Change, ChangeId, Error, FileState, Loss, Result, Store};

pub(super) struct Planner<'a> {
    store: &'a Store,
    action: Action,
    merge: bool,
    commits: Commits<'a>,
}

/// Changes that follow each other with no one else's edit between, in the direction of travel.
struct Leg<'a> {
    from: &'a FileState,
    to: &'a FileState,
    changes: &'a [Change],
}

impl<'a> Planner<'a> {
    pub fn new(store: &'a Store, action: Action, merge: bool, head: Option<String>) -> Self {
        Self { store, action, merge, commits: Commits::new(store, head) }
    }

    /// Walks one file through its `changes`, which are oldest first, for as long as that is safe.
    pub fn step(&mut self, path: PathBuf, changes: &[Change]) -> Result<Step> {
        let found = match self.store.inspect(&path) {
            Ok(found) => found,
            Err(reason) => return Ok(Step::skipped(path, reason)),
        };
        let (committed, mut open) = changes.split_at(self.committed_count(changes)?);
        let mut step = Step::new(path, found.clone().into_state());
        step.changes.superseded = committed.iter().map(|change| change.id).collect();

        if self.action == Action::Redo {
            step.changes.head = self.commits.head_for(&step.path)?;
        }

        let mut merged = false;
        let previous = self.store.last_step(changes[0].revision, &step.path)?;
        if let Some(previous) = &previous
            && let Some(rest) = self.after_reversing(previous, &step, open)
        {
            step.wanted = previous.found.clone();
            step.changes.done.clone_from(&previous.changes.done);
            (open, merged) = (rest, true);
        }

        let mut obstacle = (!committed.is_empty()).then_some(Reason::Committed);
        for leg in self.legs(open) {
            match self.travel(&mut step, &leg, &found)? {
                Ok(by_merge) => merged |= by_merge,
                Err(reason) => {
                    obstacle = Some(reason);
                    break;
                }
            }
            step.changes.done.extend(leg.changes.iter().map(|change| change.id));
        }

        step.new_folders = match (&step.wanted, self.action) {
            (FileState::Absent, Action::Undo) => {
                open.iter().map(|change| change.new_folders).max().unwrap_or(0)
            }
            (FileState::Absent, _) => previous.map_or(0, |previous| previous.new_folders),
            _ => self.store.tree.missing_folders(&step.path),
        };
        let effect = if merged && step.writes() { Effect::Merged } else { step.plain_effect() };
        step.outcome = match obstacle {
            None => Outcome::Done(effect),
            Some(reason) if step.changes.done.is_empty() => Outcome::Skipped(reason),
            Some(reason) => Outcome::Partly(effect, reason),
        };
        Ok(step)
    }

    /// How many of the oldest changes are in git: all up to the newest that is.
    fn committed_count(&mut self, changes: &[Change]) -> Result<usize> {
        if self.action == Action::Undo {
            for (index, change) in changes.iter().enumerate().rev() {
                if self.commits.hold(change)? {
                    return Ok(index + 1);
                }
            }
        }
        Ok(0)
    }

    /// If the file is just as a merge left it, that merge is reversed exactly. Gives the changes
    /// that then remain.
    fn after_reversing<'c>(
        &self,
        previous: &Step,
        step: &Step,
        open: &'c [Change],
    ) -> Option<&'c [Change]> {
        if previous.outcome.effect() != Some(Effect::Merged) || previous.wanted != step.found {
            return None;
        }
        let count = previous.changes.done.len();
        let (covered, rest) = match self.action {
            Action::Undo => open
                .split_at_checked(open.len().checked_sub(count)?)
                .map(|(old, new)| (new, old))?,
            _ => open.split_at_checked(count)?,
        };
        let done: HashSet<ChangeId> = previous.changes.done.iter().copied().collect();
        covered.iter().all(|change| done.contains(&change.id)).then_some(rest)
    }

    fn legs<'c>(&self, changes: &'c [Change]) -> Vec<Leg<'c>> {
        let runs = changes
            .chunk_by(Change::leads_to)
            .map(|run| (&run[0].before, &run[run.len() - 1].after, run));
        match self.action {
            Action::Undo => {
                runs.rev().map(|(to, from, changes)| Leg { from, to, changes }).collect()
            }
            _ => runs.map(|(from, to, changes)| Leg { from, to, changes }).collect(),
        }
    }

    /// Moves `step.wanted` along one leg, and says whether that took a merge.
    fn travel(
        &self,
        step: &mut Step,
        leg: &Leg<'_>,
        found: &Found,
    ) -> Result<Result<bool, Reason>> {
        let current = &step.wanted;
        if let Some(loss) = leg.to.loss().or(leg.from.loss()) {
            return Ok(Err(Reason::Unrecoverable(loss)));
        }
        if leg.from == leg.to {
            return Ok(Ok(false));
        }
        if *leg.from != FileState::Absent
            && step.changes.done.is_empty()
            && !matches!(found, Found::State(_))
        {
            return Ok(Err(Reason::Obstructed));
        }
        if current == leg.from || current == leg.to {
            step.wanted = leg.to.clone();
            step.merged = None;
            return Ok(Ok(false));
        }
        if !self.merge || [current, leg.from].contains(&&FileState::Absent) {
            return Ok(Err(staleness(leg.from, current)));
        }
        match self.merged(step, leg) {
            Err(Error::Damaged(_)) => Ok(Err(Reason::Damaged)),
            other => Ok(other?.map(|()| true)),
        }
    }

    fn merged(&self, step: &mut Step, leg: &Leg<'_>) -> Result<Result<(), Reason>> {
        use FileState::File;
        let (File { content: base, mode: base_mode }, File { content: ours, mode: our_mode }) =
            (leg.from, &step.wanted)
        else {
            return Ok(Err(Reason::Unmergeable));
        };
        let File { content: theirs, mode: their_mode } = leg.to else {
            return Ok(Err(if *leg.to == FileState::Absent {
                Reason::Conflict
            } else {
                Reason::Unmergeable
            }));
        };
        let Some(mode) = merge::pick(*base_mode, *our_mode, *their_mode) else {
            return Ok(Err(Reason::Conflict));
        };
        if let Some(content) = merge::pick(*base, *ours, *theirs) {
            step.merged.take_if(|_| content != *ours);
            step.wanted = File { content, mode };
            return Ok(Ok(()));
        }
        if [base, ours, theirs].iter().any(|blob| blob.size > merge::LIMIT) {
            return Ok(Err(Reason::Unmergeable));
        }
        let our_text = match &step.merged {
            Some(text) => text.clone(),
            None if step.found.content() != Some(*ours) => self.store.read(*ours)?,
            None => match self.store.tree.read(&step.path, *ours)? {
                Some(text) => text,
                None => return Ok(Err(Reason::Edited)),
            },
        };
        Ok(match merge::lines(&self.store.read(*base)?, &our_text, &self.store.read(*theirs)?) {
            Merge::Clean(text) => {
                step.wanted = File { content: crate::Blob::of(&text), mode };
                step.merged = Some(text);
                Ok(())
            }
            Merge::Conflict => Err(Reason::Conflict),
            Merge::Binary => Err(Reason::Unmergeable),
        })
    }
}

/// Says how `current` has come to differ from what was `recorded`.
pub(super) fn staleness(recorded: &FileState, current: &FileState) -> Reason {
    match (recorded, current) {
        (FileState::Absent, _) => Reason::Recreated,
        (_, FileState::Absent) => Reason::Deleted,
        _ => Reason::Edited,
    }
}

impl Store {
    /// What is at a recorded path, or why nothing may be written there.
    pub(super) fn inspect(&self, path: &Path) -> Result<Found, Reason> {
        match self.tree.locate(path).map_err(Reason::from)? {
            Location::Inside(inside) if inside == path => {}
            _ => return Err(Reason::Unrecoverable(Loss::Outside)),
        }
        match self.tree.identify(path).map_err(Reason::from)? {
            Found::State(FileState::Unrecoverable(Loss::Special)) => Err(Reason::Obstructed),
            Found::State(FileState::Unrecoverable(loss)) => Err(Reason::Failed(loss.to_string())),
            found => Ok(found),
        }
    }

    /// Skips the steps whose content is damaged, or whose place will still be taken after the
    /// removals.
    pub(super) fn check_steps(&self, steps: &mut [Step]) -> Result<()> {
        let removed: HashSet<PathBuf> =
            steps.iter().filter(|step| step.removes()).map(|s| s.path.clone()).collect();
        for step in steps.iter_mut().filter(|step| step.writes() && !step.removes()) {
            if let (Some(content), None) = (step.wanted.content(), &step.merged)
                && step.found.content() != Some(content)
                && !self.holds(content)?
            {
                step.skip(Reason::Damaged);
            } else if step.found == FileState::Absent
                && !self.tree.is_free_without(&step.path, &removed)
            {
                step.skip(Reason::Obstructed);
            }
        }
        // Where letter case does not count, a file renamed in case alone seems to be in place under
        // its old name, and goes with the removal of the new one. So it is written afterwards,
        // unless it is still there.
        let folded = |path: &Path| path.to_string_lossy().to_lowercase();
        let removed: HashSet<_> = removed.iter().map(|path| folded(path)).collect();
        for step in steps.iter_mut().filter(|step| step.outcome == Outcome::Done(Effect::Unchanged))
        {
            if step.found != FileState::Absent && removed.contains(&folded(&step.path)) {
                step.found = FileState::Absent;
                step.outcome = Outcome::Done(Effect::Restored);
            }
        }
        Ok(())
    }
}

impl From<Error> for Reason {
    fn from(error: Error) -> Self {
        match (&error, std::error::Error::source(&error)) {
            (Error::Damaged(_), _) => Self::Damaged,
            (_, Some(cause)) => Self::Failed(format!("{error}: {cause}")),
            (_, None) => Self::Failed(error.to_string()),
        }
    }
}

impl Step {
    pub fn new(path: PathBuf, found: FileState) -> Self {
        let (changes, outcome) = (Touched::default(), Outcome::Done(Effect::Unchanged));
        Self {
            id: 0,
            path,
            wanted: found.clone(),
            found,
            merged: None,
            new_folders: 0,
            changes,
            outcome,
        }
    }

    pub fn skipped(path: PathBuf, reason: Reason) -> Self {
        Self { outcome: Outcome::Skipped(reason), ..Self::new(path, FileState::Absent) }
    }

    pub fn skip(&mut self, reason: Reason) {
        self.changes.done.clear();
        self.wanted = self.found.clone();
        self.merged = None;
        self.outcome = Outcome::Skipped(reason);
    }

    pub fn writes(&self) -> bool {
        self.wanted != self.found
    }

    pub fn removes(&self) -> bool {
        self.writes() && self.wanted == FileState::Absent
    }

    pub fn plain_effect(&self) -> Effect {
        match (self.writes(), self.removes()) {
            (false, _) => Effect::Unchanged,
            (true, true) => Effect::Removed,
            (true, false) => Effect::Restored,
        }
    }
}
