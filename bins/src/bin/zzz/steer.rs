//! Steering and watching a run from another terminal.

use std::process::ExitCode;
use std::time::{Duration, Instant};

use bee::failure::{Failure, Result};
use bee::terminal;
use zzz_core::Store;

use crate::view::{Display, FeedReader, Status, Steer, Style, Update};
use crate::{failure, night, pick};

const POLL: Duration = Duration::from_millis(100);

/// `words` is the text, after the run's id if there are two.
pub fn note(store: &Store, words: &[String]) -> Result<ExitCode> {
    let (id, text) = match words {
        [id, text] => (Some(id.as_str()), text.trim()),
        [text] if text.len() < 8 || store.load(text).is_err() => (None, text.trim()),
        _ => (None, ""),
    };
    if text.is_empty() {
        return Err(Failure::usage("the note has no text")
            .hint("for example: zzz note \"leave the parser alone\""));
    }
    let run = pick::steered(store, id)?;
    store.note(&run.id, text).map_err(failure)?;
    terminal::say(&match store.is_live(&run.id) {
        true => format!("zzz: run {} gets the note with its next prompt", run.id),
        false => {
            format!("zzz: run {0} is not running; the note waits for `zzz resume {0}`", run.id)
        }
    });
    Ok(ExitCode::SUCCESS)
}

pub fn stop(store: &Store, id: Option<&str>) -> Result<ExitCode> {
    let run = pick::steered(store, id)?;
    store.stop(&run.id).map_err(failure)?;
    terminal::say(&format!("zzz: run {} stops after this iteration", run.id));
    Ok(ExitCode::SUCCESS)
}

/// Returns once the run has let go of its work tree.
pub fn abort(store: &Store, id: Option<&str>) -> Result<ExitCode> {
    const PATIENCE: Duration = Duration::from_secs(60);
    let run = pick::steered(store, id)?;
    store.abort(&run.id).map_err(failure)?;
    let started = Instant::now();
    while started.elapsed() < PATIENCE {
        if !store.is_live(&run.id) {
            terminal::say(&format!("zzz: run {} has stopped", run.id));
            return Ok(ExitCode::SUCCESS);
        }
        std::thread::sleep(POLL / 10);
    }
    Err(Failure::new(format!("run {} was told to abort, and is still running", run.id))
        .hint("is it suspended?"))
}

pub fn attach(store: &Store, id: Option<&str>, plain: bool) -> Result<ExitCode> {
    let run = pick::steered(store, id)?;
    let (steer, steers) = crossbeam_channel::unbounded();
    let on_signal = steer.clone();
    bee::signals::on_stop(move |_| drop(on_signal.send(Steer::Leave))).map_err(Failure::new)?;
    let display =
        Display::open(Style::choose(false, plain), true, move |typed| drop(steer.send(typed)));
    display.show(Update::Status(Box::new(Status::of(&run, run.started_at))));
    for iteration in store.iterations(&run.id).unwrap_or_default() {
        display.show(Update::Ended { iter: iteration.iter, outcome: iteration.outcome });
    }
    let mut feed = FeedReader::new(&store.run_dir(&run.id));
    let has_ended = loop {
        let is_live = store.is_live(&run.id);
        feed.read().into_iter().for_each(|update| display.show(update));
        let sent = match steers.recv_timeout(if is_live { POLL } else { Duration::ZERO }) {
            Ok(Steer::Leave) => break false,
            Ok(Steer::Note(text)) => store.note(&run.id, &text),
            Ok(Steer::Stop) => store.stop(&run.id),
            Ok(Steer::Abort) => store.abort(&run.id),
            Err(_) if is_live => Ok(()),
            Err(_) => break true,
        };
        if let Err(error) = sent {
            display.voice()(&error.to_string());
        }
    };
    display.close();
    if !has_ended {
        terminal::say(&format!("zzz: run {} goes on", run.id));
        return Ok(ExitCode::SUCCESS);
    }
    Ok(night::conclude(&store.load(&run.id).map_err(failure)?, store, false))
}
