//! The steps of a turn.

use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::{Duration, SystemTime};

use super::calls::{self, Life, Open};
use super::glance::{self, Target};
use super::item::as_path;
use super::locks::Pulse;
use super::{
    Call, Captured, Limits, Scope, Session, Sight, blame, changes, journal, scan, tables, turns,
    undone,
};
use crate::{Result, Store, Transaction, Transcript};

/// How long a call may stay open before it is settled, and how long it is kept after that.
const PATIENCE: Duration = Duration::from_secs(2 * 3600);
/// How long an agent may take to report that a call has ended.
const REPORTING: Duration = Duration::from_secs(3);

/// Records the changes of tool calls in a store. Any number may work on one store at once.
#[derive(Clone, Copy, Debug)]
pub struct Recorder<'a> {
    store: &'a Store,
    limits: Limits,
}

/// A call that this process watches: see [`Recorder::start`].
#[derive(Debug)]
#[must_use = "a call that is not finished is recorded as uncertain"]
pub struct Running<'a> {
    recorder: Recorder<'a>,
    session: Session,
    call: Call,
    warnings: Vec<String>,
    _pulse: Pulse,
}

impl Running<'_> {
    /// Records what has changed since the start.
    pub fn finish(mut self) -> Result<Captured> {
        let mut captured = self.recorder.after(&self.session, &self.call)?;
        self.warnings.append(&mut captured.warnings);
        Ok(Captured { warnings: self.warnings, ..captured })
    }
}

impl<'a> Recorder<'a> {
    /// A recorder for the store's workspace.
    pub fn new(store: &'a Store, limits: Limits) -> Self {
        Self { store, limits }
    }

    /// Gathers the session's next calls under `prompt`. Their revision appears with the first
    /// change.
    pub fn begin_turn(&self, session: &Session, prompt: &str) -> Result<()> {
        self.settle_where(|call| is_left_by(call, session))?;
        self.store.write(|tx| turns::begin(tx, session, prompt))
    }

    /// Notes the agent's answer, settles the session's open calls, and names the turn's revision.
    pub fn end_turn(&self, session: &Session, response: &str) -> Result<Captured> {
        let Captured { warnings, .. } = self.settle_where(|call| is_left_by(call, session))?;
        self.store.write(|tx| {
            let revision = turns::end(tx, session)?;
            if let Some(revision) = revision.filter(|_| !response.is_empty()) {
                tx.set_transcript(
                    revision,
                    &Transcript { response: response.to_owned(), ..Transcript::default() },
                )?;
            }
            if let Some((revision, model)) = revision.zip(session.model.as_ref()) {
                tx.set_model(revision, model)?;
            }
            Ok(Captured { revision, changes: 0, warnings })
        })
    }

    /// Saves what `call` may change. What changed before this moment is nobody's.
    pub fn before(&self, session: &Session, call: &Call) -> Result<Captured> {
        self.open(session, call, Life::Awaited)
    }

    /// Records what `call` has changed, whether or not it succeeded.
    pub fn after(&self, session: &Session, call: &Call) -> Result<Captured> {
        self.close(session, call, None)
    }

    /// As [`after`](Self::after), for a call that waited for approval and then ran for only
    /// `ran_for`.
    ///
    /// A file that changed only during the wait goes into an
    /// [uncertain](crate::NewRevision::uncertain) revision.
    pub fn after_timed(
        &self,
        session: &Session,
        call: &Call,
        ran_for: Duration,
    ) -> Result<Captured> {
        self.close(session, call, SystemTime::now().checked_sub(ran_for.saturating_add(REPORTING)))
    }

    /// As [`before`](Self::before), for a call that this process sees to its end. If it dies, the
    /// next snapshot settles the call.
    pub fn start(&self, session: &Session, call: &Call) -> Result<Running<'a>> {
        let pulse = Pulse::start(self.store, &calls::key(session, call))?;
        let Captured { warnings, .. } = self.open(session, call, Life::Watched)?;
        Ok(Running {
            recorder: *self,
            session: session.clone(),
            call: call.clone(),
            warnings,
            _pulse: pulse,
        })
    }

    /// Settles the calls whose process has died, or that have waited longer than `patience` for
    /// their "after".
    ///
    /// What changed since such a call began may be the user's, so it goes into an
    /// [uncertain](crate::NewRevision::uncertain) revision. An "after" that is only late still
    /// works.
    pub fn settle(&self, patience: Duration) -> Result<Captured> {
        Pulse::sweep(self.store);
        self.settle_where(|call| self.is_abandoned(call, patience))
    }

    fn open(&self, session: &Session, call: &Call, life: Life) -> Result<Captured> {
        let key = calls::key(session, call);
        self.settle_where(|open| open.key == key && open.is_live())?;
        let paths = match &call.scope {
            Scope::Tree => None,
            Scope::Paths(paths) => Some(glance::targets(self.store, paths)),
        };
        self.look(paths.clone().as_deref(), |tx, Sight { checkouts, mut warnings }| {
            for open in calls::all(tx)? {
                if matches!(open.life, Life::Settled(time) if self.age(time) > PATIENCE) {
                    calls::remove(tx, &open)?;
                } else if paths.is_none() && self.is_abandoned(&open, PATIENCE) {
                    warnings.extend(self.give_up(tx, open)?.warnings);
                }
            }
            let (session, description) = (session.clone(), call.description.clone());
            let (cursor, began) = (journal::cursor(tx)?, tx.now().as_millisecond());
            let last_undo = undone::latest(tx)?;
            let call = Open {
                key,
                session,
                description,
                paths,
                cursor,
                checkouts,
                began,
                last_undo,
                life,
            };
            calls::save(tx, &call)?;
            Ok(Captured { warnings, ..Captured::default() })
        })
    }

    /// The call changed nothing before `earliest`.
    fn close(
        &self,
        session: &Session,
        call: &Call,
        earliest: Option<SystemTime>,
    ) -> Result<Captured> {
        let key = calls::key(session, call);
        let unseen = || {
            let warning = "nothing was saved before this call, so what it changed is not recorded";
            Ok(Captured { warnings: vec![warning.to_owned()], ..Captured::default() })
        };
        let Some(call) = self.open_calls()?.into_iter().find(|open| open.key == key) else {
            return unseen();
        };
        self.look(call.paths.as_deref(), |tx, sight| {
            let open = calls::all(tx)?;
            let Some(call) = open.iter().find(|open| open.key == key) else { return unseen() };
            let call = Open { session: session.clone(), ..call.clone() };
            let rows = blame::claim(&call, &open, journal::since(tx, call.cursor)?);
            rows.iter().try_for_each(|row| journal::remove(tx, row))?;
            let began = SystemTime::UNIX_EPOCH + Duration::from_millis(call.began.unsigned_abs());
            let earliest = earliest.filter(|earliest| *earliest > began && call.paths.is_none());
            let (early, own): (Vec<_>, Vec<_>) = blame::join(rows).into_iter().partition(|shift| {
                earliest.is_some_and(|time| {
                    is_untouched_since(tx.workspace(), as_path(&shift.path), time)
                })
            });
            changes::record(tx, &call, &early, || {
                turns::uncertain_revision(tx, &call, "While waiting for approval")
            })?;
            let mut captured = changes::record(tx, &call, &own, || turns::revision(tx, &call))?;
            calls::remove(tx, &call)?;
            captured.warnings.extend(sight.warnings);
            Ok(captured)
        })
    }

    fn settle_where(&self, is_due: impl Fn(&Open) -> bool) -> Result<Captured> {
        let due: Vec<_> = self.open_calls()?.into_iter().filter(is_due).collect();
        if due.is_empty() {
            return Ok(Captured::default());
        }
        let needs_snapshot = due.iter().any(|call| call.paths.is_none());
        self.look((!needs_snapshot).then_some(&[]), |tx, sight| {
            let mut all = Captured { warnings: sight.warnings, ..Captured::default() };
            let is_due = |call: &Open| {
                call.is_live()
                    && due.iter().any(|due| (&due.key, due.began) == (&call.key, call.began))
            };
            for call in calls::all(tx)?.into_iter().filter(is_due) {
                let one = self.give_up(tx, call)?;
                all.revision = one.revision.or(all.revision);
                all.changes += one.changes;
                all.warnings.extend(one.warnings);
            }
            Ok(all)
        })
    }

    /// For a command, the snapshot must be new. The rows stay in the journal for whoever can be
    /// sure of them.
    fn give_up(&self, tx: &Transaction<'_>, call: Open) -> Result<Captured> {
        if let Some(paths) = &call.paths {
            glance::look(tx, paths, self.limits, true)?;
        }
        let mut rows = blame::claim(&call, &calls::all(tx)?, journal::since(tx, call.cursor)?);
        rows.retain(|row| !row.doubted);
        rows.iter().try_for_each(|row| journal::doubt(tx, row))?;
        let revision = || turns::uncertain_revision(tx, &call, "Since a call that never ended");
        let mut captured = changes::record(tx, &call, &blame::join(rows), revision)?;
        if let Some(revision) = captured.revision {
            let warning = format!(
                "a call never ended; what changed since is revision {revision}, and may be your own work"
            );
            captured.warnings.push(warning);
        }
        match call.life {
            Life::Watched => calls::remove(tx, &call)?,
            _ => calls::save(tx, &Open { life: Life::Settled(tx.now().as_millisecond()), ..call })?,
        }
        Ok(captured)
    }

    /// Looks at `paths` or at the whole tree, and runs `then` in the same transaction.
    fn look<T>(
        &self,
        paths: Option<&[Target]>,
        then: impl FnOnce(&Transaction<'_>, Sight) -> Result<T>,
    ) -> Result<T> {
        match paths {
            None => scan::scan(self.store, self.limits, then),
            Some(paths) => self.store.write(|tx| {
                undone::catch_up(tx)?;
                let is_watched = !calls::all(tx)?.is_empty();
                then(tx, glance::look(tx, paths, self.limits, is_watched)?)
            }),
        }
    }

    /// Every step begins here, so this is where the tables are made.
    fn open_calls(&self) -> Result<Vec<Open>> {
        tables::create(self.store)?;
        calls::all(self.store)
    }

    fn is_abandoned(&self, call: &Open, patience: Duration) -> bool {
        match call.life {
            Life::Awaited => self.age(call.began) >= patience,
            Life::Watched => Pulse::has_stopped(self.store, &call.key),
            Life::Settled(_) => false,
        }
    }

    fn age(&self, time: i64) -> Duration {
        Duration::from_millis((self.store.now().as_millisecond() - time).try_into().unwrap_or(0))
    }
}

fn is_left_by(call: &Open, session: &Session) -> bool {
    call.life == Life::Awaited && call.session.id == session.id
}

/// Moving a folder stamps none of the files in it, and removing a file stamps only its folder, so
/// those count too.
fn is_untouched_since(root: &Path, path: &Path, time: SystemTime) -> bool {
    let stamps = path.ancestors().filter_map(|part| root.join(part).symlink_metadata().ok());
    let last = stamps.map(|meta| meta.ctime()).max().unwrap_or_default();
    SystemTime::UNIX_EPOCH + Duration::from_secs(last.unsigned_abs() + 1) < time
}
