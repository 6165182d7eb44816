//! Which of the journal's rows are a call's own, when several calls are open at once.

use std::collections::HashSet;

use super::calls::Open;
use super::item::split;
use super::journal::{Row, Shift};

/// A call, and the names of the files that its command line mentions.
struct Suspect<'a> {
    call: &'a Open,
    names: HashSet<&'a [u8]>,
}

impl<'a> Suspect<'a> {
    fn new(call: &'a Open) -> Self {
        let words = call.description.as_bytes().split(|byte| b" \t\n\"'`<>|&;()=,/".contains(byte));
        Self { call, names: words.filter(|_| call.paths.is_none()).collect() }
    }

    fn mentions(&self, path: &[u8]) -> bool {
        self.names.contains(split(path).1)
    }
}

/// The rows that `call` takes as it ends. What it leaves, one of the `open` calls takes later.
///
/// An edit tool takes its own paths. A command takes everything but what another session's edit
/// tool is at, and what only another session's command names. Its own session's calls may have been
/// denied, and share its revision.
pub(super) fn claim(call: &Open, open: &[Open], mut rows: Vec<Row>) -> Vec<Row> {
    let own = Suspect::new(call);
    let is_rival = |other: &&Open| other.is_live() && other.session.id != call.session.id;
    let rivals: Vec<_> = open.iter().filter(is_rival).map(Suspect::new).collect();
    rows.retain(|Row { id, shift: Shift { path, .. }, .. }| {
        let is_likelier = |rival: &Suspect<'_>| {
            *id > rival.call.cursor
                && (rival.call.edits(path) || rival.mentions(path) && !own.mentions(path))
        };
        match call.paths {
            Some(_) => call.edits(path),
            None => !path.starts_with(b"/") && !rivals.iter().any(is_likelier),
        }
    });
    rows
}

/// Joins the rows of a path that follow on from each other. A gap is where another call's change
/// was.
pub(super) fn join(mut rows: Vec<Row>) -> Vec<Shift> {
    rows.sort_by(|a, b| (&a.shift.path, a.id).cmp(&(&b.shift.path, b.id)));
    let mut shifts: Vec<Shift> = Vec::new();
    for Row { shift, .. } in rows {
        match shifts.last_mut() {
            Some(last) if last.path == shift.path && last.after.is_same(&shift.before) => {
                last.after = shift.after
            }
            _ => shifts.push(shift),
        }
    }
    shifts.retain(|shift| !shift.before.is_same(&shift.after));
    shifts
}
