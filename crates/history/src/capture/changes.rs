//! Turning the differences that a call has claimed into the changes of a revision.

use std::collections::HashMap;

use super::calls::Open;
use super::item::as_path;
use super::journal::Shift;
use super::repo::{Checkout, Moves, Returned, Verdict};
use super::{Captured, snapshot};
use crate::{FileState, NewChange, Result, RevisionId, Transaction};

/// Records `shifts` in the revision that `revision` gives, which is not asked if nothing is left of
/// them.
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
    // An edit tool moves no HEAD, and takes no snapshot that could tell.
    let ended = if call.paths.is_some() { &call.checkouts } else { &checkouts };
    let edits = judge(tx, &call.checkouts, ended, shifts, &mut captured.warnings)?;
    let items: Vec<_> = edits
        .iter()
        .flat_map(|(shift, _)| [&shift.before, &shift.after].map(|item| (&shift.path[..], item)))
        .collect();
    let returned = Returned::fetch(tx, call.checkouts.iter().chain(&checkouts), &items)?;

    let mut changes = Vec::new();
    for (shift, verdict) in edits {
        let (before, after) = (returned.state(&shift.before), returned.state(&shift.after));
        let mut add = |before: FileState, after: FileState, is_committed: bool| {
            if before != after || before.loss().is_some() {
                let checkouts = if is_committed { &call.checkouts } else { ended };
                let head =
                    Checkout::around(checkouts, &shift.path).and_then(|one| one.head.clone());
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

/// The shifts that are more than a checkout by git.
fn judge<'a>(
    tx: &Transaction<'_>,
    began: &[Checkout],
    ended: &[Checkout],
    shifts: &'a [Shift],
    warnings: &mut Vec<String>,
) -> Result<Vec<(&'a Shift, Verdict)>> {
    let mut moves = HashMap::new();
    for checkout in ended {
        match Moves::between(tx, began, checkout) {
            Ok(moved) => moves.extend(moved.map(|moved| (&checkout.prefix, moved))),
            Err(error) => warnings.push(format!("what git checked out counts as edits: {error}")),
        }
    }
    let mut edits = Vec::new();
    for shift in shifts {
        let moved = Checkout::around(ended, &shift.path).and_then(|one| moves.get(&one.prefix));
        match moved.map_or(Ok(Verdict::Edited), |moved| moved.judge(tx, shift))? {
            Verdict::CheckedOut => {}
            verdict => edits.push((shift, verdict)),
        }
    }
    Ok(edits)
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
