//! Watching, from the start to the exit code.

use std::io::{self, Write};
use std::process::ExitCode;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use bee::failure::{Failure, Result};
use bee::process::Keeper;
use bee::signals::{Stop, on_stop};
use bee::terminal::say;
use watch::{Event, Mode, Outcome, Stopper, Watcher};

use crate::agent::AgentHandler;
use crate::settings::Config;
use crate::view::View;

/// What the signals, the handler and the events share.
#[derive(Default)]
pub struct Control {
    pub aborted: AtomicBool,
    stopper: OnceLock<Stopper>,
    is_busy: AtomicBool,
    /// Whether one pass would leave something undone.
    fell_short: AtomicBool,
    fatal: OnceLock<String>,
}

impl Control {
    /// Waits until the session has been set up.
    pub fn await_start(&self) {
        self.stopper.wait();
    }

    pub fn give_up(&self, why: &str) {
        self.fatal.get_or_init(|| why.to_owned());
        self.stop();
    }

    fn stop(&self) {
        self.fell_short.store(true, Ordering::Relaxed);
        self.stopper.wait().stop();
    }

    fn follow(&self, event: &Event) {
        match event {
            Event::Started(_) => self.is_busy.store(true, Ordering::Relaxed),
            Event::Finished(record) => {
                let was_ours = self.is_busy.swap(false, Ordering::Relaxed);
                let failed = was_ours && record.reply.outcome != Outcome::Done;
                self.fell_short.fetch_or(failed, Ordering::Relaxed);
            }
            _ => {}
        }
    }
}

pub fn run(config: Config, once: bool, json: bool) -> Result<ExitCode> {
    let (agent, timeout, mut options) = (config.agent()?, config.timeout(), config.options);
    if once {
        options.mode = Mode::Once;
    }
    let keeper = Keeper::new("beewatch")
        .map_err(|error| Failure::new(format!("cannot supervise the agent: {error}")))?;
    let control = Arc::new(Control::default());
    let signalled = control.clone();
    on_stop(move |stop| {
        signalled.stop();
        if stop == Stop::Now {
            signalled.aborted.store(true, Ordering::Relaxed);
        } else if signalled.is_busy.load(Ordering::Relaxed) {
            say("stopping after this request; press Ctrl-C again to stop now");
        }
    })
    .map_err(Failure::new)?;

    let view = View::new(&options, &agent, json);
    let followed = control.clone();
    let report = move |event| {
        followed.follow(&event);
        let mut stdout = io::stdout().lock();
        // With nobody to read the answers, no more requests are started.
        if stdout.write_all(view.show(&event).as_bytes()).and_then(|()| stdout.flush()).is_err() {
            followed.stop();
        }
    };
    let handler = AgentHandler {
        agent,
        timeout,
        keeper: keeper.clone(),
        control: control.clone(),
        shows_tools: !json,
    };
    let watcher = Watcher::start(options, handler, report).map_err(crate::failure)?;
    // While the watcher gets ready. The first request waits for it.
    keeper.end_orphans();
    control.stopper.get_or_init(|| watcher.stopper());
    watcher.wait().map_err(crate::failure)?;

    if let Some(why) = control.fatal.get() {
        return Err(Failure::new(format!("the agent cannot go on: {why}"))
            .hint("the markers that have not had their turn run when beewatch is started again"));
    }
    Ok(u8::from(once && control.fell_short.load(Ordering::Relaxed)).into())
}
