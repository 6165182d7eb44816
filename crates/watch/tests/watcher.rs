//! The watcher as an embedder drives it, on a clock that the test moves.

#![cfg(test)]

use std::fs;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, TryRecvError, channel};
use std::time::Duration;

use tempfile::TempDir;
use watch::{Error, Event, Handler, ManualClock, Mode, Options, Outcome, Reply, Request, Watcher};

const DEADLINE: Duration = Duration::from_secs(60);
const SECOND: Duration = Duration::from_secs(1);

struct Scene {
    dir: TempDir,
    clock: ManualClock,
    options: Options,
}

impl Scene {
    fn new(mode: Mode) -> Self {
        let (dir, clock) = (tempfile::tempdir().unwrap(), ManualClock::default());
        let mut options = Options::new(dir.path().join("tree"), dir.path().join("state"));
        fs::create_dir(&options.root).unwrap();
        (options.mode, options.clock) = (mode, Arc::new(clock.clone()));
        Self { dir, clock, options }
    }

    /// Saves by renaming, so that no step of the save waits for the clock.
    fn write(&self, name: &str, text: &str) {
        let draft = self.dir.path().join("draft");
        fs::write(&draft, text).unwrap();
        fs::rename(draft, self.options.root.join(name)).unwrap();
    }

    /// The receiver gets the text of each request that has finished.
    fn start(&self, handler: impl Handler) -> (Watcher, Receiver<String>) {
        let (sender, finished) = channel();
        let report = move |event| {
            if let Event::Finished(record) = event {
                sender.send(record.text).ok();
            }
        };
        (Watcher::start(self.options.clone(), handler, report).unwrap(), finished)
    }

    /// Has a closing marker go through as the next request, so that earlier saves have been seen.
    #[track_caller]
    fn fence(&self, finished: &Receiver<String>) {
        self.write("z.py", "# fence ai!\n");
        assert_eq!(finished.recv_timeout(DEADLINE).unwrap(), "fence");
    }
}

fn accept(_: &Request) -> Reply {
    Reply::new(Outcome::Done, "")
}

#[test]
fn an_opening_token_settles_from_its_last_change() {
    let scene = Scene::new(Mode::Native);
    let (_watcher, finished) = scene.start(accept);
    scene.fence(&finished);
    for typed in ["# ai! del\n", "# ai! delete the\n", "# ai! delete the cache\n"] {
        scene.write("a.py", typed);
        scene.fence(&finished);
        scene.clock.advance(SECOND * 3 / 2);
        scene.fence(&finished);
    }
    // Typing elsewhere in the file does not put it off.
    scene.write("a.py", "x = 1\n# ai! delete the cache\n");
    scene.fence(&finished);
    scene.clock.advance(SECOND / 2);
    assert_eq!(finished.recv_timeout(DEADLINE).unwrap(), "delete the cache");
}

#[test]
fn polling_follows_the_clock() {
    let scene = Scene::new(Mode::Poll);
    scene.write("a.py", "# first ai!\n");
    let (_watcher, finished) = scene.start(accept);
    assert_eq!(finished.recv_timeout(DEADLINE).unwrap(), "first");
    scene.write("b.py", "# second ai!\n");
    scene.clock.advance(scene.options.poll_interval);
    assert_eq!(finished.recv_timeout(DEADLINE).unwrap(), "second");
}

#[test]
fn stop_waits_for_the_handler_and_then_it_is_gone() {
    let scene = Scene::new(Mode::Native);
    scene.write("a.py", "# one ai!\n# two ai!\n");
    let ((entered, calls), (go, gate)) = (channel(), channel());
    let (watcher, finished) = scene.start(move |request: &Request| {
        entered.send(()).unwrap();
        gate.recv().map(|()| accept(request)).unwrap()
    });
    calls.recv_timeout(DEADLINE).unwrap();
    let second = Watcher::start(scene.options.clone(), accept, drop);
    assert!(matches!(second, Err(Error::AlreadyWatched { .. })));

    watcher.stopper().stop();
    go.send(()).unwrap();
    watcher.stop().unwrap();
    assert_eq!(calls.try_recv(), Err(TryRecvError::Disconnected));
    assert_eq!(finished.iter().collect::<Vec<_>>(), ["one"]);

    let (_again, finished) = scene.start(accept);
    assert_eq!(finished.recv_timeout(DEADLINE).unwrap(), "two");
}

#[test]
fn a_panic_fails_only_its_request() {
    let scene = Scene::new(Mode::Once);
    scene.write("a.py", "# bad ai!\n# good ai!\n");
    let (watcher, _finished) = scene.start(|request: &Request| {
        assert_ne!(request.marker.text, "bad");
        accept(request)
    });
    watcher.wait().unwrap();
    let log = watch::history(&scene.options.root, &scene.options.state).unwrap();
    let outcomes: Vec<_> = log.iter().map(|record| record.reply.outcome).collect();
    assert_eq!(outcomes, [Outcome::Failed, Outcome::Done]);
}
