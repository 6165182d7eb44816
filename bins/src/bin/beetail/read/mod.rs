//! Reading a log, for the commands and the MCP tools alike. What comes back displays as the text
//! that both show.

pub mod commands;

use std::path::PathBuf;

use bee::failure::{Failure, Result};
use logtail::{
    Bookmark, Bookmarks, Digest, Error, GrepOptions, Lines, Log, Matches, Pattern, Span, Syntax,
    Tail, View,
};

/// The lines of a tail, unless told otherwise.
pub const TAIL_LINES: u64 = 40;
/// How often a log that is truncated under a reading is opened again.
const ATTEMPTS: usize = 5;

/// A log that the caller may read.
pub enum Source {
    /// A job's log, in which every line is content.
    Job(PathBuf),
    File(PathBuf),
}

impl Source {
    /// Hands the lines that are new to `reader` to `deliver`, and moves the bookmark only if that
    /// says they have arrived.
    pub fn tail(
        &self,
        reader: &str,
        lines: u64,
        view: View,
        deliver: impl FnOnce(&Tail) -> Result<bool>,
    ) -> Result<Tail> {
        let (Self::Job(path) | Self::File(path)) = self;
        // What cannot be read gets no bookmark.
        self.read(|_| Ok(()))?;
        let mut held = match bookmarks()?.hold(path, reader) {
            Ok(held) => held,
            Err(error @ Error::Io { .. }) => {
                // As in a sandbox with a read-only home: repeating lines beats showing none.
                warn_of_repeats(&error);
                let tail = self.read(|log| log.tail(&mut Bookmark::default(), lines, view))?;
                return deliver(&tail).map(|_| tail);
            }
            Err(error) => return Err(failure(error)),
        };
        let tail = self.read(|log| log.tail(&mut held.bookmark, lines, view))?;
        if deliver(&tail)? {
            held.save().unwrap_or_else(|error| warn_of_repeats(&error));
        }
        Ok(tail)
    }

    /// Searches for `pattern`, or for common signs of failure.
    pub fn grep(
        &self,
        pattern: Option<&str>,
        syntax: Syntax,
        options: &GrepOptions,
    ) -> Result<Matches> {
        let syntax = Syntax { literal: syntax.literal && pattern.is_some(), ..syntax };
        let pattern =
            Pattern::new(pattern.unwrap_or(Pattern::FAILURES), syntax).map_err(failure)?;
        self.read(|log| log.grep(&pattern, options))
    }

    pub fn lines(&self, span: Span, view: View) -> Result<Lines> {
        self.read(|log| log.lines(span, view))
    }

    pub fn digest(&self) -> Result<Digest> {
        self.read(Log::digest)
    }

    pub fn read<T>(&self, mut reading: impl FnMut(&Log) -> logtail::Result<T>) -> Result<T> {
        let mut attempt = || match self {
            Self::Job(path) => reading(&Log::open_verbatim(path)?),
            Self::File(path) => reading(&Log::open(path)?),
        };
        for _ in 1..ATTEMPTS {
            match attempt() {
                Err(Error::Truncated { .. }) => {}
                outcome => return outcome.map_err(failure),
            }
        }
        attempt().map_err(failure)
    }
}

pub fn bookmarks() -> Result<Bookmarks> {
    Ok(Bookmarks::new(bee::places::state_dir("beetail")?.join("bookmarks")))
}

fn warn_of_repeats(error: &Error) {
    bee::terminal::say(&format!(
        "beetail: {error}\nhint: lines will be shown again until BEE_HOME can be written to"
    ));
}

/// Always exit 2, because to `grep` exit 1 means that nothing matched.
pub fn failure(error: Error) -> Failure {
    let failure = Failure::usage(&error);
    match error {
        Error::NotAFile { .. } => {
            failure.hint("name a file, or capture a command with `beetail run`")
        }
        Error::Pattern(_) => {
            failure.hint("escape special characters with \\, or search for plain text")
        }
        _ => failure,
    }
}
