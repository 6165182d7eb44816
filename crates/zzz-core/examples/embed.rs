//! Drives the loop with a `Runner` of its own: this one ticks off a checklist, an item a turn.
//!
//! Run it in a clean repository that has a `TODO.md` with `- [ ]` items:
//! `cargo run -p zzz-core --example embed -- REPOSITORY STATE_DIR`

use std::error::Error;
use std::path::Path;
use std::{fs, io};

use zzz_core::{Ending, Event, Host, Plan, Reply, Runner, Session, Store, Turn};

struct Ticker;

impl Runner for Ticker {
    fn run(&mut self, turn: Turn<'_>) -> Reply {
        // A real agent would hand `turn.prompt` to a model here.
        match tick(&turn.dir.join("TODO.md")) {
            Ok(Some(item)) => Ending::Finished(format!("docs: tick off {item}")),
            Ok(None) => Ending::Finished("DONE: nothing is left".to_owned()),
            Err(error) => Ending::Fatal(format!("cannot edit TODO.md: {error}")),
        }
        .into()
    }
}

fn tick(path: &Path) -> io::Result<Option<String>> {
    let text = fs::read_to_string(path)?;
    let Some((before, after)) = text.split_once("- [ ] ") else { return Ok(None) };
    fs::write(path, format!("{before}- [x] {after}"))?;
    Ok(after.lines().next().map(str::to_owned))
}

fn main() -> Result<(), Box<dyn Error>> {
    let args: Vec<_> = std::env::args_os().skip(1).collect();
    let [repository, state] = &args[..] else {
        return Err("usage: embed REPOSITORY STATE_DIR".into());
    };
    let host = Host::new(Store::new(state)?);
    let session = Session::start(host, Plan::new("finish the checklist", repository))?;
    let run = session.drive(&mut Ticker, &mut |event: &Event<'_>| {
        if let Event::Iteration(iteration) = event {
            println!("{}: {:?}: {}", iteration.iter, iteration.outcome, iteration.subject);
        }
    });
    println!("{:?}, with {} commits on {}", run.status, run.commits.len(), run.branch);
    Ok(())
}
