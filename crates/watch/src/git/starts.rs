//! When a git command last started in a repository. Each one opens `HEAD`, which only Linux tells.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use super::Repo;

pub(crate) struct Starts {
    shared: Arc<Shared>,
    /// Closing it ends the thread.
    _alive: std::io::PipeWriter,
}

struct Shared {
    #[cfg(target_os = "linux")]
    opens: std::os::fd::OwnedFd,
    last: Mutex<Option<Instant>>,
}

impl Starts {
    #[cfg(target_os = "linux")]
    pub fn listen(repo: &Repo) -> Option<Self> {
        use rustix::event::{PollFd, PollFlags, poll};
        use rustix::fs::inotify::{CreateFlags, WatchFlags, add_watch, init};

        let opens = init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK).ok()?;
        add_watch(&opens, repo.git_dir(), WatchFlags::OPEN).ok()?;
        let (ended, _alive) = std::io::pipe().ok()?;
        let shared = Arc::new(Shared { opens, last: Mutex::new(None) });
        let own = shared.clone();
        // Events carry no time, so they are taken as they come.
        std::thread::spawn(move || {
            let mut both =
                [PollFd::new(&own.opens, PollFlags::IN), PollFd::new(&ended, PollFlags::IN)];
            while rustix::io::retry_on_intr(|| poll(&mut both, None)).is_ok()
                && both[1].revents().is_empty()
            {
                drop(own.catch_up());
            }
        });
        Some(Self { shared, _alive })
    }

    #[cfg(not(target_os = "linux"))]
    pub fn listen(_: &Repo) -> Option<Self> {
        None
    }

    /// The last start, which the caller may also set.
    pub fn last(&self) -> MutexGuard<'_, Option<Instant>> {
        self.shared.catch_up()
    }
}

impl Shared {
    fn catch_up(&self) -> MutexGuard<'_, Option<Instant>> {
        #[cfg_attr(not(target_os = "linux"), expect(unused_mut))]
        let mut last = self.last.lock().unwrap_or_else(PoisonError::into_inner);
        #[cfg(target_os = "linux")]
        {
            let mut buffer = [std::mem::MaybeUninit::uninit(); 4096];
            let mut events = rustix::fs::inotify::Reader::new(&self.opens, &mut buffer);
            while let Ok(event) = events.next() {
                if event.file_name() == Some(c"HEAD") {
                    *last = Some(Instant::now());
                }
            }
        }
        last
    }
}
