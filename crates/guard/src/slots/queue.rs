//! First come, first served: each waiter keeps a numbered ticket locked in `queue/`.

use std::fs::{self, File};
use std::path::PathBuf;
use std::time::{Duration, Instant, SystemTime};

use super::{Holder, Lock, Slots, is_locked};
use crate::files;

const HEARTBEAT: Duration = Duration::from_millis(500);
/// A waiter that has been silent for this long is suspended, and is passed until it wakes.
const SILENCE: Duration = Duration::from_secs(3);
const SUFFIX: &str = ".v1";

/// A place in the queue.
pub(crate) struct Place {
    /// The tickets that were there first, in order.
    ahead: Vec<PathBuf>,
    /// Where the folder is read-only there is none: we let others go first, unseen by later ones.
    ticket: Option<(PathBuf, Lock)>,
    beat: Instant,
}

impl Place {
    /// The end of the queue. Call it with the gate locked.
    pub fn last(slots: &Slots) -> Self {
        let mut ahead = tickets(slots);
        ahead.retain(|path| {
            let abandoned = files::open(path).is_ok_and(|ticket| !is_locked(&ticket));
            !(abandoned && fs::remove_file(path).is_ok())
        });
        Self { ahead, ticket: None, beat: Instant::now() }
    }

    /// Makes later arrivals wait for this one. Call it with the gate still locked.
    pub fn keep(&mut self, slots: &Slots, waiter: &Holder) {
        // The time, so that no name comes back, but in order even if the clock is set back.
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_micros();
        let last = self.ahead.last().and_then(|path| path.file_stem()?.to_str()?.parse().ok());
        let number = now.max(last.unwrap_or(0_u128).saturating_add(1));
        let path = slots.dir.join(format!("queue/{number:020}{SUFFIX}"));
        let _ = files::create_dir(&slots.dir.join("queue"));
        let Ok(file) = files::writing().create_new(true).open(&path) else { return };
        if file.try_lock().is_ok() {
            let _ = files::write_line(&file, waiter);
        }
        self.ticket = Some((path, Lock(file)));
    }

    pub fn is_first(&mut self) -> bool {
        if let Some((_, Lock(ticket))) = &self.ticket
            && self.beat.elapsed() >= HEARTBEAT
        {
            let _ = ticket.set_modified(SystemTime::now());
            self.beat = Instant::now();
        }
        !self.ahead.iter().rev().any(|path| files::open(path).is_ok_and(|file| is_awake(&file)))
    }

    pub fn ahead(&self) -> usize {
        self.ahead.iter().filter(|path| files::open(path).is_ok_and(|f| is_awake(&f))).count()
    }
}

impl Drop for Place {
    fn drop(&mut self) {
        if let Some((path, _)) = &self.ticket {
            let _ = fs::remove_file(path);
        }
    }
}

fn is_awake(ticket: &File) -> bool {
    let silent = ticket.metadata().and_then(|meta| meta.modified()).map(|at| at.elapsed());
    is_locked(ticket) && !matches!(silent, Ok(Ok(silent)) if silent > SILENCE)
}

fn tickets(slots: &Slots) -> Vec<PathBuf> {
    let entries = fs::read_dir(slots.dir.join("queue")).into_iter().flatten().flatten();
    let ours = entries.filter(|entry| entry.file_name().to_string_lossy().ends_with(SUFFIX));
    let mut paths: Vec<_> = ours.map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

pub(super) fn waiting(slots: &Slots) -> Vec<Holder> {
    let held = |path: &PathBuf| files::open(path).is_ok_and(|ticket| is_locked(&ticket));
    tickets(slots).into_iter().filter(held).filter_map(|path| files::read_json(&path)).collect()
}
