//! Turning the differences that a call has claimed into the changes of a revision.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use super::calls::Open;
use super::item::as_path;
use super::journal::Shift;
use super::repo::{Checkout, Moves, Objects, Verdict};
use super::{Captured, snapshot};
use crate::{FileState, NewChange, Result, RevisionId, Transaction};

/// Records `shifts` in the revision that `revision` gives, which is not asked if nothing is left of them.
pub(super) fn record(
    tx: &Transaction<'_>,
    call: &Open,
    shifts: &[Shift],
    revision: impl FnOnce() -> Result<RevisionId>,
) -> Result<Captured> {
    let mut captured = Captured::default();
    if shifts.is_empty() {
        return Ok(captured);
    }
    let checkouts = snapshot::checkouts(tx)?;
    let mut objects = Objects::new(call.checkouts.iter().chain(&checkouts));
    let mut moves = HashMap::new();
    let mut changes = Vec::new();
    for shift in shifts {
        let then = Checkout::around(&call.checkouts, &shift.path);
        // An edit tool moves no HEAD, and takes no snapshot that could tell.
        let now =
            if call.paths.is_some() { then } else { Checkout::around(&checkouts, &shift.path) };
        let moved = match now.map(|now| (now, moves.entry(&now.prefix))) {
            None => &None,
            Some((_, Entry::Occupied(known))) => &*known.into_mut(),
            Some((now, Entry::Vacant(unknown))) => {
                unknown.insert(Moves::between(tx, then, now).unwrap_or_else(|error| {
                    captured
                        .warnings
                        .push(format!("what git checked out is recorded as edits: {error}"));
                    None
                }))
            }
        };
        let verdict = moved.as_ref().map_or(Ok(Verdict::Edited), |moved| moved.judge(tx, shift))?;
        if matches!(verdict, Verdict::CheckedOut) {
            continue;
        }
        let before = objects.own(tx, &shift.path, &shift.before)?;
        let after = objects.own(tx, &shift.path, &shift.after)?;
        let mut add = |before: FileState, after: FileState, is_committed: bool| {
            if before != after || before.loss().is_some() {
                let head = if is_committed { then } else { now }
                    .and_then(|checkout| checkout.head.clone());
                changes.push((change(call, shift, before, after, head), is_committed));
            }
        };
        match verdict {
            Verdict::Edited | Verdict::CheckedOut => add(before, after, false),
            Verdict::Committed => add(before, after, true),
            Verdict::EditedFrom(checked_out) => add(checked_out, after, false),
            Verdict::CommittedAs(committed) => {
                add(before, committed.clone(), true);
                add(committed, after, false);
            }
        }
    }
    if !changes.is_empty() {
        let revision = *captured.revision.insert(revision()?);
        captured.changes = changes.len();
        for (change, is_committed) in changes {
            let id = tx.add_change(revision, &change)?;
            if is_committed {
                tx.supersede(id)?;
            }
        }
    }
    Ok(captured)
}

fn change(
    call: &Open,
    shift: &Shift,
    before: FileState,
    after: FileState,
    head: Option<String>,
) -> NewChange {
    NewChange {
        path: as_path(&shift.path).to_owned(),
        new_folders: if before == FileState::Absent { shift.new_folders } else { 0 },
        before,
        after,
        description: call.description.clone(),
        private: shift.before.private || shift.after.private,
        head,
        ..NewChange::default()
    }
}
