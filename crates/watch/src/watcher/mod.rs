//! Watching a tree, and handing its markers to a handler.
//!
//! The engine thread alone decides. It hears from the system's file events, from the scout, which
//! walks folders, and from the handler's thread, and it waits for none of them.

mod changes;
mod engine;
mod patches;
mod scout;
mod turns;

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{self, JoinHandle};

use crossbeam_channel::{Receiver, Sender, unbounded};

use self::changes::Change;
use self::engine::Engine;
use self::scout::{Report, Scout};
use crate::store::Store;
use crate::tree::Tree;
use crate::{Handler, Hold, Marker, Options, Outcome, Record, Reply, Request, Result, Warning};

/// News from a watcher. Its files are relative to the root.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Event {
    /// Every save from now on is seen. This comes first; the markers already there follow.
    Ready,
    /// Native events have failed for this reason, and the watcher polls instead.
    Polling(String),
    /// This marker does not run unless it is [released](crate::Listed::release).
    Held(Marker, Hold),
    /// The handler is about to be called.
    Started(Marker),
    /// The handler has returned, and after a success its marker has been cleared if it can be. This
    /// also tells of a request that an earlier watcher died in.
    Finished(Record),
    /// Something was passed over.
    Warning(Warning),
}

enum Message {
    Change(Change),
    Scout(Report),
    Replied(Reply),
    /// The clock has jumped, or it is time to stop.
    Wake,
}

/// A running watch. Dropping it stops it.
pub struct Watcher {
    stopper: Stopper,
    engine: Option<JoinHandle<Result<()>>>,
}

/// Stops a [`Watcher`] from anywhere, its own handler included.
#[derive(Clone)]
pub struct Stopper {
    stopped: Arc<AtomicBool>,
    engine: Sender<Message>,
}

impl Stopper {
    /// Lets no further request start. It does not wait.
    pub fn stop(&self) {
        self.stopped.store(true, Ordering::SeqCst);
        let _ = self.engine.send(Message::Wake);
    }

    fn is_stopped(&self) -> bool {
        self.stopped.load(Ordering::SeqCst)
    }
}

impl Watcher {
    /// Takes the tree's lock and starts watching. `report` is called on the deciding thread, so it
    /// should be quick.
    pub fn start(
        options: Options,
        handler: impl Handler,
        report: impl FnMut(Event) + Send + 'static,
    ) -> Result<Self> {
        let tree = Arc::new(Tree::open(&options)?);
        let store = Store::new(&options.state)?;
        store.create()?;
        let lock = store.lock(&tree.root)?;

        let (outbox, inbox) = unbounded();
        let stopper = Stopper { stopped: Arc::default(), engine: outbox.clone() };
        let clock_outbox = outbox.clone();
        options.clock.on_jump(Box::new(move || drop(clock_outbox.send(Message::Wake))));
        let ((requests, turns), (errands, orders)) = (unbounded(), unbounded());
        let scout = Scout::new(tree.clone(), options.mode, store.releases(), outbox.clone());
        // Not waited for: it only reads, and ends after its walk.
        thread::spawn(move || scout.run(&orders));
        let links = engine::Links {
            inbox,
            requests,
            errands,
            stopper: stopper.clone(),
            report: Box::new(report),
        };
        let engine = Engine::new(options, tree, store, links)?;

        let engine = thread::spawn(move || {
            let _lock = lock;
            thread::scope(|scope| {
                scope.spawn(move || serve(handler, &turns, &outbox));
                engine.run()
            })
        });
        Ok(Self { stopper, engine: Some(engine) })
    }

    /// A handle for signal handlers and the like.
    pub fn stopper(&self) -> Stopper {
        self.stopper.clone()
    }

    /// Lets the request in hand finish, and ends the watch. Once this has returned, neither the
    /// handler nor `report` is running or is called again, and the tree's lock is free.
    pub fn stop(self) -> Result<()> {
        self.stopper.stop();
        self.wait()
    }

    /// Waits until it is stopped, fails, or in [`Mode::Once`](crate::Mode::Once) has done.
    pub fn wait(mut self) -> Result<()> {
        let ended = self.engine.take().map(JoinHandle::join);
        ended.map_or(Ok(()), |ended| ended.unwrap_or_else(|panic| resume_unwind(panic)))
    }
}

impl Drop for Watcher {
    fn drop(&mut self) {
        self.stopper.stop();
        let _ = self.engine.take().map(JoinHandle::join);
    }
}

fn serve(mut handler: impl Handler, requests: &Receiver<Request>, engine: &Sender<Message>) {
    for request in requests {
        let reply = catch_unwind(AssertUnwindSafe(|| handler.handle(&request)));
        let reply = reply.unwrap_or_else(|_| Reply::new(Outcome::Failed, "the handler panicked"));
        let _ = engine.send(Message::Replied(reply));
    }
}
