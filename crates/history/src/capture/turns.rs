//! The prompt that each session is working on, and the revision that gathers its calls.

use jiff::SignedDuration;

use super::Session;
use super::calls::Open;
use crate::{NewRevision, Result, RevisionId, Store, Transaction};

/// How long a turn's prompt is kept if it never ends.
const LONGEST: SignedDuration = SignedDuration::from_hours(7 * 24);
/// And after it has: another hook may send the agent back to work.
const AFTERLIFE: SignedDuration = SignedDuration::from_hours(12);

pub(super) fn begin(tx: &Transaction<'_>, session: &Session, prompt: &str) -> Result<()> {
    let now = tx.now().as_second();
    tx.sql().execute("DELETE FROM capture_turns WHERE expires < ?", [now])?;
    let key = format!("turn:{:032x}", fastrand::u128(..));
    let values = (&session.id, key, now + LONGEST.as_secs(), prompt);
    tx.sql().execute("REPLACE INTO capture_turns VALUES (?, ?, ?, ?)", values)?;
    Ok(())
}

/// The turn's revision, if it has changed anything.
pub(super) fn end(tx: &Transaction<'_>, session: &Session) -> Result<Option<RevisionId>> {
    let expires = tx.now().as_second() + AFTERLIFE.as_secs();
    tx.sql().execute(
        "UPDATE capture_turns SET expires = ? WHERE session = ?",
        (expires, &session.id),
    )?;
    current(tx, session)?.map_or(Ok(None), |(key, _)| tx.revision_by_key(&key))
}

/// The revision of the call's turn. A call that is part of none begins one.
pub(super) fn revision(tx: &Transaction<'_>, call: &Open) -> Result<RevisionId> {
    if current(tx, &call.session)?.is_none() {
        begin(tx, &call.session, &call.description)?;
    }
    let (key, instructions) = current(tx, &call.session)?.unwrap_or_default();
    tx.add_revision(&NewRevision { key: Some(key), ..new_revision(&call.session, instructions) })
}

/// A revision apart, for changes that may be the user's.
pub(super) fn uncertain_revision(
    tx: &Transaction<'_>,
    call: &Open,
    why: &str,
) -> Result<RevisionId> {
    let instructions = format!("{why}: {}", call.description);
    tx.add_revision(&NewRevision { uncertain: true, ..new_revision(&call.session, instructions) })
}

fn new_revision(session: &Session, instructions: String) -> NewRevision {
    let Session { id, agent, model } = session.clone();
    NewRevision { instructions, agent, session: Some(id), model, ..NewRevision::default() }
}

/// The revision's key, and the prompt.
fn current(store: &Store, session: &Session) -> Result<Option<(String, String)>> {
    let query = "SELECT revision_key, prompt FROM capture_turns WHERE session = ?";
    Ok(store.rows(query, [&session.id], |row| Ok((row.get(0)?, row.get(1)?)))?.pop())
}
