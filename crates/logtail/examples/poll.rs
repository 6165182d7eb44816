//! What an agent's own "show me the log" tool needs. Run it twice on a log that grows:
//!
//! ```sh
//! cargo run -p zzz-logtail --example poll -- build.log /tmp/bookmarks
//! ```

use std::path::PathBuf;

use logtail::{Bookmarks, GrepOptions, Log, Pattern, Row, Syntax, View};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut paths = std::env::args_os().skip(1).map(PathBuf::from);
    let (path, folder) = paths.next().zip(paths.next()).ok_or("usage: poll LOG BOOKMARKS")?;

    let mut held = Bookmarks::new(folder).hold(&path, "example")?;
    let log = Log::open(&path)?;
    let tail = log.tail(&mut held.bookmark, 20, View::default())?;
    print!("{tail}");
    // Only now that the lines have been handed on.
    held.save()?;

    if tail.rows.iter().any(|row| matches!(row, Row::Skipped { .. })) {
        let failures = Pattern::new(Pattern::FAILURES, Syntax::default())?;
        print!("{}", log.grep(&failures, &GrepOptions { context: 1, ..GrepOptions::default() })?);
    }
    Ok(())
}
