//! The machine's build slots, and the queue for them.
//!
//! The slots are memcap's: `<i>.lock`, held with flock, and `<i>.holder` beside it. Whoever looks
//! at the slots or takes one first locks their folder, so that two runs cannot both count on the
//! same free memory. Every lock works on a file opened for reading, so a sandbox that may not
//! write still takes its turn.

pub(crate) mod admission;
pub(crate) mod queue;
mod record;

use std::fs::{self, File, TryLockError};
use std::io;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use serde::Serialize;

pub use self::admission::default_cap;
pub use self::record::{Holder, Live};
use crate::{Memory, files, os};

/// The most slots that there can be.
pub const MAX_SLOTS: u32 = 256;

/// A folder of slots, and how many of them to use.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Slots {
    /// memcap's is `$XDG_STATE_HOME/memcap/slots`.
    pub dir: PathBuf,
    /// From 1 to [`MAX_SLOTS`]. Slots beyond it that others hold still count for admission.
    pub count: u32,
}

/// One slot at one moment.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Slot {
    /// From 1.
    pub number: u32,
    /// Whether it is locked.
    pub held: bool,
    /// Who holds it. flock(1) and read-only sandboxes leave no record.
    pub holder: Option<Holder>,
    /// What the holder uses, if it says so.
    pub live: Option<Live>,
}

/// The slots, the queue and the memory at one moment.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Status {
    /// Those in use or on offer.
    pub slots: Vec<Slot>,
    /// Who waits, first in line first.
    pub queue: Vec<Holder>,
    /// `None` where it cannot be read.
    pub memory: Option<Memory>,
    /// The bytes that running builds may still claim under their caps.
    pub claimed: u64,
}

impl Slots {
    /// Creates the folder and the locks. A run does so itself; call this before one that may
    /// only read.
    pub fn prepare(&self) -> io::Result<()> {
        files::create_dir(&self.dir)?;
        let mut missing = self.numbers().map(|n| self.file(n, "lock")).filter(|f| !f.exists());
        missing.try_for_each(|lock| files::writing().open(lock).map(drop))
    }

    /// Looks, and changes nothing.
    pub fn status(&self) -> Status {
        let _gate = self.gate();
        let (slots, memory) = (self.survey(), os::memory());
        let claimed = memory.map_or(0, |memory| admission::claimed(&slots, memory.total));
        Status { slots, queue: queue::waiting(self), memory, claimed }
    }

    fn numbers(&self) -> impl Iterator<Item = u32> + use<> {
        1..=self.count.clamp(1, MAX_SLOTS)
    }

    fn file(&self, number: u32, extension: &str) -> PathBuf {
        self.dir.join(format!("{number}.{extension}"))
    }

    /// Locks the folder. It is held for microseconds, so one who keeps it has been suspended, and
    /// is not waited for.
    pub(crate) fn gate(&self) -> Option<Lock> {
        let dir = files::open(&self.dir).ok()?;
        let start = Instant::now();
        loop {
            match dir.try_lock() {
                Ok(()) => return Some(Lock(dir)),
                Err(TryLockError::WouldBlock) if start.elapsed() < Duration::from_secs(2) => {
                    std::thread::sleep(Duration::from_micros(200) + start.elapsed() / 8);
                }
                Err(_) => return None,
            }
        }
    }

    pub(crate) fn survey(&self) -> Vec<Slot> {
        let entries = fs::read_dir(&self.dir).into_iter().flatten().flatten();
        let found =
            entries.filter_map(|e| e.file_name().to_str()?.strip_suffix(".lock")?.parse().ok());
        let numbers: std::collections::BTreeSet<u32> = found.chain(self.numbers()).collect();
        let slots = numbers.into_iter().map(|number| {
            let held = files::open(&self.file(number, "lock")).is_ok_and(|lock| is_locked(&lock));
            let holder: Option<Holder> =
                held.then(|| files::read_json(&self.file(number, "holder"))).flatten();
            let live = holder.as_ref().and_then(|holder| {
                files::read_json(&self.file(number, "live")).filter(|live: &Live| live.is(holder))
            });
            Slot { number, held, holder, live }
        });
        slots.filter(|slot| slot.held || slot.number <= self.count).collect()
    }

    /// Locks the first free slot. It is an error if none can be locked at all.
    pub(crate) fn take(&self) -> io::Result<Option<Held>> {
        let mut outcome = Err(io::ErrorKind::NotFound.into());
        for number in self.numbers() {
            let path = self.file(number, "lock");
            // NFS locks only what is open for writing.
            let opened = files::writing().open(&path).or_else(|e| files::open(&path).or(Err(e)));
            match opened.map_err(TryLockError::Error).and_then(|f| f.try_lock().map(|()| f)) {
                Ok(file) => {
                    let (slots, lock) = (self.clone(), Lock(file));
                    return Ok(Some(Held { slots, number, live: None, owns_records: true, lock }));
                }
                Err(TryLockError::WouldBlock) => outcome = Ok(None),
                Err(TryLockError::Error(error)) => outcome = outcome.or(Err(error)),
            }
        }
        outcome
    }
}

fn is_locked(file: &File) -> bool {
    let probe = file.try_lock_shared();
    let _ = file.unlock();
    matches!(probe, Err(TryLockError::WouldBlock))
}

/// A locked file. Closing would not unlock it while a fork of this process has a copy.
#[derive(Debug)]
pub(crate) struct Lock(File);

impl Drop for Lock {
    fn drop(&mut self) {
        let _ = self.0.unlock();
    }
}

/// A slot that this process holds. Its records are a courtesy: none that fails stops a build.
#[derive(Debug)]
pub(crate) struct Held {
    slots: Slots,
    pub number: u32,
    live: Option<File>,
    owns_records: bool,
    lock: Lock,
}

impl Held {
    pub fn sign(&self, holder: &Holder) {
        let _ = files::write_json(&self.slots.file(self.number, "holder"), holder);
    }

    /// Names another process as the one to signal.
    pub fn pass_to(&self, pid: u32) {
        let holder = files::read_json(&self.slots.file(self.number, "holder"));
        holder.into_iter().for_each(|holder| self.sign(&Holder { pid, ..holder }));
    }

    /// Gives back a slot that a fork, now dead, may have given back already: its records are then
    /// the next holder's.
    pub fn abandon(mut self) {
        self.owns_records = self.lock.0.try_lock().is_ok();
    }

    pub fn publish(&mut self, live: &Live) {
        let create = || files::writing().open(self.slots.file(self.number, "live")).ok();
        self.live = self.live.take().or_else(create);
        if let (Some(file), Ok(json)) = (&self.live, serde_json::to_string(live)) {
            // Of one length, so that a single write replaces it.
            let _ = file.write_all_at(format!("{json:<255}\n").as_bytes(), 0);
        }
    }
}

impl Drop for Held {
    fn drop(&mut self) {
        for record in ["live", "holder"].into_iter().filter(|_| self.owns_records) {
            let _ = fs::remove_file(self.slots.file(self.number, record));
        }
    }
}
