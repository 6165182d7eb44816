//! Watches a folder with a handler of its own: `cargo run -p zzz-watch --example embed -- DIR`.

use watch::{Event, Kind, Options, Outcome, Reply, Request, Watcher};

/// An agent would be given `request.prompt()` here. Only `Done` clears the marker.
fn handle(request: &Request) -> Reply {
    println!("{}", request.prompt());
    match request.marker.kind {
        Kind::Ask => Reply::new(Outcome::Done, "It has been noted."),
        Kind::Act => Reply::new(Outcome::Failed, "This example edits nothing."),
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let root = std::env::args_os().nth(1).ok_or("name a folder to watch")?;
    // A real program keeps this folder: it is what makes "once" hold across restarts.
    let state = tempfile::tempdir()?;
    let watcher = Watcher::start(Options::new(root, state.path()), handle, |event| match event {
        Event::Ready => println!("Save a comment that ends in `ai?`. Press Enter to stop."),
        Event::Held(marker, why) => println!("{} is held: {why}", marker.provenance()),
        Event::Finished(record) => println!("{}: {}", record.provenance(), record.reply.answer),
        Event::Warning(warning) => eprintln!("{warning}"),
        _ => {}
    })?;
    std::io::stdin().read_line(&mut String::new())?;
    Ok(watcher.stop()?)
}
